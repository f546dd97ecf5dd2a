//! `Empty`, wherever a node can stand.

use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::any_rig::pick;
use crate::common::*;
use crate::reference::config;

#[test]
fn base_layer_fades_from_and_to_empty_in_every_lane() {
    let shot = OneShot::new("go", "x").fade_in(0.5).fade_out(0.2);
    let rig = RigDef::new().graph(shot).build_on(&toy([slide("x", 2.0, 2.0, 2.0)])).unwrap();
    for (count, every) in [(1, 1), (64, 1), (64, 64), (65, 1), (130, 3)] {
        let mut crowd = Crowd::new(&rig);
        let (characters, mut poses) =
            (crowd.spawn_many(count).unwrap(), rig.pose_buffer(Space::Local, count).unwrap());
        let fires = |row: usize| (row + 1).is_multiple_of(every);
        for &one in characters.iter().filter(|one| fires(one.row())) {
            crowd.set_by_key(one, "go", Trigger(true)).unwrap();
        }
        for (dt, wanted) in [(0.25, 1.0), (0.75, 2.0), (0.9, 1.0), (0.2, 0.0)] {
            crowd.update(dt, &mut poses).unwrap();
            for row in 0..count {
                assert_near(poses.transforms(row)[0].translation[0], if fires(row) { wanted } else { 0.0 });
            }
        }
    }
}

/// A tree of whole poses or of deltas, and its twin with a clip that does nothing in place of each `Empty`.
fn twin_trees(random: &mut fastrand::Rng, depth: u32, is_delta: bool) -> [Node; 2] {
    let (neutral, clip) = if is_delta { ("nothing", "delta") } else { ("rest", "whole") };
    let (kind, sync) = (
        random.u8(..if depth == 0 { 2 } else { 7 }),
        pick(random, &[SyncMode::Independent, SyncMode::Phase]),
    );
    match kind {
        0 => return [Node::Empty, neutral.into()],
        1 => return [clip.into(), clip.into()],
        _ => {}
    }
    let (a, b) =
        (twin_trees(random, depth - 1, is_delta), twin_trees(random, depth - 1, is_delta || kind >= 5));
    [0, 1].map(|twin| {
        let (a, b) = (a[twin].clone(), b[twin].clone());
        match kind {
            2 => Direct::new().sync(sync).child("mix", a).child(0.5, b).into(),
            3 => Mixer1d::new().parameter("mix").sync(sync).child(0.0, a).child(1.0, b).into(),
            4 => Blend::new(a, b).weight("mix").into(),
            5 => Add::new(a, b).weight("mix").into(),
            _ => Subtract::new(a, Direct::new().child(1.0, b).child(1.0, "delta")).weight("mix").into(),
        }
    })
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn empty_beneath_a_mixer_is_the_rest_pose_or_no_change(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let asset = toy([constant("whole", 3.0), constant("delta", 1.0), constant("rest", 0.0), constant("nothing", 0.0)]);
        let def = ["delta", "nothing"].into_iter().fold(RigDef::new().all_clips(true), |def, name| def.clip(ClipDef::new(name).additive(Reference::Rest)));
        let trees = [false, false, true, true].map(|is_delta| twin_trees(&mut random, 2, is_delta));
        let mut crowds = [0, 1].map(|twin| {
            let selector = |key: &str, first: usize| Selector::new(key).fade(0.3).child(Node::Empty).child(trees[first][twin].clone()).child(trees[first + 1][twin].clone());
            let rig = def.clone().graph(selector("lower", 0)).layer(Layer::new("upper", selector("upper", 2)).additive(true)).build_on(&asset).unwrap();
            let mut crowd = Crowd::new(&rig);
            crowd.spawn_many(65).unwrap();
            (crowd, rig.pose_buffer(Space::Model, 65).unwrap())
        });
        for _ in 0..12 {
            let (picks, mix) = ([(); 2].map(|()| (0..65).map(|_| random.i32(0..3)).collect::<Vec<_>>()), vec![random.f32(); 65]);
            let dt = 0.2 * random.f64();
            for (crowd, poses) in &mut crowds {
                let (lower, upper, mixed) = (crowd.parameter("lower").unwrap(), crowd.parameter("upper").unwrap(), crowd.parameter("mix").unwrap());
                crowd.set_all(lower, &picks[0]).and(crowd.set_all(upper, &picks[1])).and(crowd.set_all(mixed, &mix)).unwrap();
                crowd.update(dt, &mut *poses).unwrap();
            }
            prop_assert!(crowds[0].1.iter().zip(crowds[1].1.iter()).all(|(a, b)| (a - b).abs() < 1e-4), "{trees:?}");
        }
    }
}
