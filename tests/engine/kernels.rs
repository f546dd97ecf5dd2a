use proptest::prelude::*;
use throng::def::RigDef;
use throng::*;

use crate::common::*;
use crate::reference::{self, config, distance};

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn kernels_match_the_reference(seed: u64, joints in prop::sample::select(vec![1_usize, 2, 7, 8, 9, 17, 40]), count in prop::sample::select(vec![0_usize, 1, 7, 8, 9, 65])) {
        let mut random = fastrand::Rng::with_seed(seed);
        let asset = reference::random_asset(&mut random, joints);
        let rig = RigDef::new().build_on(&asset).unwrap();
        prop_assert!(rig.warnings().is_empty(), "{:?}", rig.warnings());
        let clips: Vec<ClipId> = rig.clips().map(|(id, _)| id).collect();
        let picks: Vec<(usize, f32, f32)> = (0..3 * count).map(|_| (random.usize(..3), random.f32() * 2.0 - 0.1, random.f32() + 0.01)).collect();
        let samples: Vec<Sample> = picks.iter().map(|&(clip, time, weight)| Sample { clip: clips[clip], time, weight }).collect();
        let [model, skinning, portable] = [(Space::Model, Simd::Auto), (Space::Skinning, Simd::Auto), (Space::Skinning, Simd::Portable)].map(|(space, simd)| {
            let mut poses = rig.pose_buffer(space, count).unwrap();
            let mut evaluator = Evaluator::new(&rig);
evaluator.set_execution(Execution::default().simd(simd));
evaluator.blend(&samples, 3, &mut poses).unwrap();
            poses
        });
        prop_assert_eq!(bits(&skinning), bits(&portable));
        for (pose, picks) in picks.chunks(3).enumerate() {
            let terms: Vec<_> = picks.iter().map(|&(clip, time, weight)| (weight.into(), reference::sample(&asset, clip, time.into()))).collect();
            let wanted = reference::mix(&terms);
            prop_assert!(distance(model.matrices(pose), &reference::models(&asset, &wanted)) < 5e-3);
            prop_assert!(distance(skinning.matrices(pose), &reference::skinning(&asset, &wanted)) < 5e-3);
        }
    }
}

#[test]
fn step_keys_keep_their_exact_times() {
    let times = [0.0, 0.123_457, 0.9];
    let steps = Track::new(
        Target::Translation(0),
        Interpolation::Step,
        times,
        [1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 3.0, 0.0, 0.0],
    )
    .unwrap();
    let rig = RigDef::new().build_on(&toy([RawClip::new("x", vec![steps])])).unwrap();
    let samples = [times[1].next_down(), times[1], times[2].next_down(), times[2]].map(|time| Sample {
        clip: rig.find_clip("x").unwrap(),
        time,
        weight: 1.0,
    });
    let mut poses = rig.pose_buffer(Space::Local, 4).unwrap();
    Evaluator::new(&rig).blend(&samples, 1, &mut poses).unwrap();
    assert_eq!([0, 1, 2, 3].map(|pose| poses.transforms(pose)[0].translation[0]), [1.0, 2.0, 2.0, 3.0]);
}

#[test]
fn any_buffer_gets_the_same_bits_and_nothing_past_the_end() {
    for count in [1, 9, 1_003] {
        let (mut crowd, _) = game_crowd(count, Execution::default());
        let mut aligned = crowd.rig().pose_buffer(Space::Skinning, count).unwrap();
        crowd.update(0.1, &mut aligned).unwrap();
        for offset in 1..4 {
            let mut plain = vec![7.0_f32; aligned.len() + 20];
            crowd.pose(Output::new(Space::Skinning, &mut plain[offset..])).unwrap();
            assert!(bits(&plain[offset..][..aligned.len()]) == bits(&aligned));
            assert!(
                plain[..offset].iter().chain(&plain[offset + aligned.len()..]).all(|&number| number == 7.0)
            );
        }
    }
}

#[test]
fn bad_recipes_and_samples_are_refused() {
    let rig = game_rig();
    let sample = |clip, time, weight| Task::Sample { clip, time, weight };
    let (walk, add) =
        (rig.find_clip("walk").unwrap(), Task::Apply { operation: Operation::Add, weight: 1.0, mask: None });
    let mut recipes = Recipes::new(&rig);
    assert_refused(recipes.push(&[sample(walk, f32::NAN, 1.0)]), ErrorKind::Invalid, &["tasks[0]", "time"]);
    assert_refused(recipes.push(&[sample(walk, 0.0, -1.0)]), ErrorKind::Invalid, &["weight"]);
    assert_refused(recipes.push(&[Task::Begin]), ErrorKind::Invalid, &["2 poses"]);
    assert_refused(recipes.push(&[add]), ErrorKind::Invalid, &["no pose beneath"]);
    assert_refused(
        recipes.push(&[Task::Begin, sample(walk, 0.0, 1.0), add]),
        ErrorKind::Invalid,
        &["tasks[2]", "additive"],
    );
    assert!(recipes.is_empty());

    let other = RigDef::new().build_on(&toy([ramp("x", 1.0)])).unwrap();
    let mut out = vec![0.0; rig.pose_len(Space::Model)];
    let samples = [
        Sample { clip: ClipId::REST, time: 0.0, weight: 1.0 },
        Sample { clip: walk, time: 0.0, weight: f32::NAN },
    ];
    assert_refused(
        Evaluator::new(&other).evaluate(&recipes, Output::new(Space::Model, &mut out)),
        ErrorKind::Mismatch,
        &["another rig"],
    );
    assert_refused(
        Evaluator::new(&rig).blend(&samples, 2, Output::new(Space::Model, &mut out)),
        ErrorKind::Invalid,
        &["samples[1]", "NaN"],
    );
    assert_refused(
        Evaluator::new(&rig).blend(&[samples[0]; 2], 1, Output::new(Space::Model, &mut out)),
        ErrorKind::BufferSize,
        &["1272", "636"],
    );
}

#[test]
fn reference_input_compiles_small_and_within_tolerance() {
    let Some(path) = real("gltf/AnimationLibrary_Godot_Standard.gltf") else { return };
    let asset = Asset::load(path).unwrap();
    let rig = RigDef::new().build_on(&asset).unwrap();
    assert_eq!(rig.clips().len(), 46);
    assert!(rig.clips().map(|(_, clip)| clip.bytes()).sum::<usize>() <= 2 * 338_000);
    let (mut poses, mut evaluator) = (rig.pose_buffer(Space::Skinning, 1).unwrap(), Evaluator::new(&rig));
    for (index, (clip, info)) in rig.clips().enumerate() {
        assert!(info.error() <= 5e-4);
        for time in [0.13, 0.5, 0.871].map(|share| (share * info.length()) as f32) {
            evaluator.blend(&[Sample { clip, time, weight: 1.0 }], 1, &mut poses).unwrap();
            assert!(
                distance(
                    poses.matrices(0),
                    &reference::skinning(&asset, &reference::sample(&asset, index, time.into()))
                ) < 1e-3
            );
        }
    }
}
