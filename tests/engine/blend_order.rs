//! A blend of three or more poses is the same in any order.

use glam::Quat;
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::common::*;
use crate::reference::config;

const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn about_y(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

/// The blend of clips named by number, in each order, with and without a pose of its own for each child.
fn blends(rotations: [Quat; 3], weights: [f64; 3]) -> Vec<Quat> {
    let asset = toy([0, 1, 2].map(|index| turned(&index.to_string(), rotations[index])));
    let cases = ORDERS.into_iter().flat_map(|order| [(order, false), (order, true)]);
    let each = cases.map(|(order, is_nested)| {
        let mixer = order.into_iter().fold(Direct::new(), |mixer, index| {
            let clip = Node::from(index.to_string().as_str());
            let nested = Blend::new(clip.clone(), clip.clone()).weight(0.5).into();
            mixer.child(weights[index], if is_nested && index > 0 { nested } else { clip })
        });
        Quat::from_array(Solo::new(&RigDef::new().graph(mixer), &asset).step(0.0).joint(0).rotation)
    });
    each.collect()
}

#[track_caller]
fn assert_all_are(got: &[Quat], wanted: Quat) {
    assert!(got.iter().all(|got| got.dot(wanted).abs() > 0.999_999), "{got:?} are not all {wanted}");
}

#[test]
fn wide_fan_blends_to_its_middle_in_any_order() {
    for (middle, spread) in [(0.0, 60.0), (0.0, 100.0), (0.0, 120.0), (170.0, 100.0), (-90.0, 110.0)] {
        let fan = [middle - spread, middle, middle + spread].map(about_y);
        assert_all_are(&blends(fan, [1.0; 3]), about_y(middle));
    }
}

#[test]
fn near_rotations_blend_the_same_whatever_their_signs() {
    for negated in 0..8 {
        let sign = |index: usize| if negated >> index & 1 == 1 { -1.0 } else { 1.0 };
        let fan = [0, 1, 2].map(|index| about_y(10.0 + 20.0 * index as f32) * sign(index));
        assert_all_are(&blends(fan, [1.0; 3]), about_y(30.0));
        assert_all_are(&blends(fan, [1.0, 1.0, 0.0]), about_y(20.0));
    }
}

#[test]
fn tied_blends_pick_one_side_in_any_order() {
    for (spread, middle_weight) in [(135.0, 1.0), (150.0, 1.0), (100.0, 0.1), (90.0, 1.0), (180.0, 1.0)] {
        let got = blends([-spread, 0.0, spread].map(about_y), [1.0, middle_weight, 1.0]);
        assert_all_are(&got, got[0]);
    }
}

#[test]
fn third_pose_with_little_weight_leaves_two_on_their_short_way() {
    assert_all_are(&blends([-100.0, 0.0, 100.0].map(about_y), [1.0, 1e-4, 1.0]), about_y(180.0));
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn any_samples_blend_the_same_in_any_order(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let joints = (0..11).map(|joint| Joint::new(joint.to_string(), None, Transform::IDENTITY));
        let mut asset = Asset::new(Skeleton::new(joints.collect()).unwrap());
        for clip in 0..5 {
            let tracks = (0..11).map(|joint| {
                let keys: Vec<f32> = (0..8).map(|_| random.f32() - 0.5).collect();
                track(Target::Rotation(joint), &[0.0, 1.0][..1 + clip % 2], &keys[..4 + 4 * (clip % 2)])
            });
            asset.clips.push(RawClip::new(clip.to_string(), tracks.collect()));
        }
        let rig = RigDef::new().build_on(&asset).unwrap();
        let mut samples: Vec<Sample> = rig.clips().take(random.usize(3..=5)).map(|(clip, _)| Sample { clip, time: random.f32(), weight: 0.1 + random.f32() }).collect();
        let shuffled: Vec<Sample> = (0..9).flat_map(|_| { random.shuffle(&mut samples); samples.clone() }).collect();
        let [portable, narrow, poses] = BACK_ENDS.map(|simd| {
            let (mut poses, mut evaluator) = (rig.pose_buffer(Space::Model, 9).unwrap(), Evaluator::new(&rig));
            evaluator.set_execution(pool(1).simd(simd));
            evaluator.blend(&shuffled, samples.len(), &mut poses).unwrap();
            poses
        });
        prop_assert!(bits(&narrow) == bits(&poses));
        prop_assert_eq!(bits(&poses), bits(&portable));
        let first = poses[..rig.pose_len(Space::Model)].iter().cycle();
        prop_assert!(poses.iter().zip(first).all(|(a, b)| (a - b).abs() < 1e-3));
    }
}
