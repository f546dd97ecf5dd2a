//! Saves that are loaded into a changed rig, or into a crowd that must then keep up with the saved one.

use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::any_rig::{any_order, any_rig, any_step};
use crate::common::*;
use crate::reference::config;
use crate::replication::resealed;

fn rig(regions: &[(&str, f64, f64)], slots: usize, tree: &Node) -> Rig {
    let track = regions
        .iter()
        .fold(MarkerTrack::new(), |track, &(name, start, end)| track.region(Region::new(name, start, end)));
    let graph = machine([("A", tree.clone())]).edge(on("again", "A", "A").fade(5.0));
    let def =
        RigDef::new().clip(ClipDef::new("x").track(track)).layer(Layer::new("base", graph).slots(slots));
    def.build_on(&toy([ramp("x", 1.0)])).unwrap()
}

/// Goes on in another rig, with the events heard so far under that one's keys.
fn moved(solo: &Solo, rig: Rig) -> Solo {
    let mut next = Solo::of(rig);
    next.crowd.load(&solo.crowd.save()).unwrap();
    for &(time, mut event) in &solo.heard {
        event.key = next.crowd.event_key(solo.crowd.event_name(event.key)).unwrap();
        next.heard.push((time, event));
    }
    next
}

#[test]
fn enters_and_exits_pair_across_a_change_of_rig() {
    let trees = [Node::from("x"), Direct::new().sync(SyncMode::Phase).child(1.0, "x").child(1.0, "x").into()];
    let region_sets: [&[(&str, f64, f64)]; 5] = [
        &[],
        &[("hit", 0.2, 0.6)],
        &[("hit", 0.5, 0.9)],
        &[("swing", 0.2, 0.6)],
        &[("hit", 0.2, 0.6), ("all", 0.1, 0.9)],
    ];
    let rigs: Vec<Rig> = trees
        .iter()
        .flat_map(|tree| {
            region_sets.iter().flat_map(move |regions| [2, 4].map(|slots| rig(regions, slots, tree)))
        })
        .collect();
    for (before, after) in rigs.iter().flat_map(|before| rigs.iter().map(move |after| (before, after))) {
        let mut solo = Solo::of(before.clone());
        solo.step(0.1).fire("again").step(0.1).fire("again").step(0.1).fire("again").step(0.4);
        moved(&solo, after.clone()).step(0.05).step(1.0).assert_paired();
    }
}

#[test]
fn load_into_the_same_rig_raises_only_what_was_waiting() {
    let same = rig(&[("hit", 0.2, 0.6)], 4, &"x".into());
    let mut solo = Solo::of(same.clone());
    assert!(moved(solo.step(0.4), same.clone()).step(0.0).crowd.events().is_empty());
    let mut next = moved(solo.seek(0.9), same.clone());
    assert_eq!(next.step(0.0).crowd.events(), solo.step(0.0).crowd.events());
    next.assert_paired();
}

#[test]
fn seek_after_a_spawn_is_saved() {
    let mut solo = Solo::graph(Selector::new("clip").child(Node::Empty).child("x"), [ramp("x", 2.0)]);
    let rig = solo.rig.clone();
    assert_near(moved(solo.set("clip", 1).seek(-0.5), rig).step(0.1).value(), 1.6);
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn loaded_crowd_keeps_up_after_despawns_at_reduced_rates(seed: u64) {
        let details = [Detail::FULL.step_every(8), Detail::FULL.step_every(3).pose_every(2), Detail::SHARED.step_every(8), Detail::UNSEEN];
        let churn = |crowd: &mut Crowd, random: &mut fastrand::Rng| {
            let characters: Vec<Character> = crowd.characters().collect();
            crowd.set_detail(characters[random.usize(..characters.len())], details[random.usize(..4)]).unwrap();
            crowd.despawn(characters[random.usize(..characters.len())]).unwrap();
            (0..random.usize(..2)).for_each(|_| _ = crowd.spawn().unwrap());
            stir(crowd, random, 10);
        };
        let (mut random, (mut crowd, characters)) = (fastrand::Rng::with_seed(seed), game_crowd(640, pool(1)));
        characters.iter().for_each(|&one| crowd.set_detail(one, details[random.usize(..6) % 4]).unwrap());
        for _ in 0..random.usize(10..30) {
            crowd.step(1.0 / 60.0).unwrap();
            churn(&mut crowd, &mut random);
        }
        let mut twin = Crowd::new(&game_rig());
        twin.load(&crowd.save()).unwrap();
        for _ in 0..20 {
            for each in [&mut crowd, &mut twin] {
                churn(each, &mut random.clone());
                each.step(1.0 / 60.0).unwrap();
            }
            random = random.fork();
            prop_assert!(crowd.events() == twin.events() && crowd.save() == twin.save());
            prop_assert!(crowd.characters().all(|one| crowd.recipe(one).ok() == twin.recipe(one).ok() && crowd.pose_index(one).ok() == twin.pose_index(one).ok()));
        }
    }
}

/// Gives everyone an order and takes a step, some times over.
fn run(crowd: &mut Crowd, random: &mut fastrand::Rng, steps: usize) {
    for _ in 0..steps {
        let all: Vec<Character> = crowd.characters().collect();
        all.into_iter().for_each(|one| any_order(crowd, one, random.u64(..), 2));
        crowd.step(any_step(random)).unwrap();
    }
}

proptest! {
    #![proptest_config(config(30))]

    #[test]
    fn damaged_save_of_any_rig_is_an_error_or_a_crowd_that_runs(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let [mut crowd, mut stranger] = [(); 2].map(|()| Crowd::new(&any_rig(&mut random).1));
        for each in [&mut crowd, &mut stranger] {
            each.set_execution(pool(1));
            each.spawn_many(2).unwrap();
            run(each, &mut random, 20);
        }
        let saved = crowd.save();
        // The names come first, and damage to one is soon refused.
        let names = Crowd::new(crowd.rig()).save().len() - 8;
        for round in 0..200 {
            let mut damaged = if round == 0 { stranger.save() } else { saved.clone() };
            if round > 0 {
                damaged[random.usize(names..saved.len())] ^= 1 << random.u8(..8);
            }
            let before = crowd.save();
            if crowd.load(&resealed(damaged)).is_err() {
                prop_assert!(crowd.save() == before);
                continue;
            }
            run(&mut crowd, &mut random, 3);
            let mut poses = crowd.rig().pose_buffer(Space::Model, crowd.pose_count()).unwrap();
            crowd.pose(&mut poses).and(crowd.load(&crowd.save())).unwrap();
            prop_assert!(poses.iter().all(|number| number.is_finite()));
        }
    }
}
