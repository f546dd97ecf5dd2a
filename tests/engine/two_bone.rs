//! Limbs that reach for a target.

use glam::{Mat4, Quat, Vec3, vec3};
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;
use crate::reference::config;

fn places(pose: &Pose, joints: [usize; 3]) -> [Vec3; 3] {
    joints.map(|joint| at(pose[joint]))
}

fn lengths([upper, middle, end]: [Vec3; 3]) -> [f32; 2] {
    [upper.distance(middle), middle.distance(end)]
}

/// The axis that a limb is bent about, in the upper joint's own frame, times the sine of the bend.
fn bend(pose: &Pose, joints: [usize; 3]) -> Vec3 {
    let [upper, middle, end] =
        places(pose, joints).map(|point| pose[joints[0]].inverse().transform_point3(point));
    (middle - upper).normalize().cross((end - middle).normalize())
}

fn direction(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| random.f32() - 0.5)).normalize()
}

/// The joints of a rig's first modifier, as the compiler found them.
fn chain_of(rig: &Rig) -> [usize; 3] {
    let Modifier::TwoBone(TwoBone { upper, middle, end, .. }) = &rig.definition().modifiers[0] else {
        panic!()
    };
    [upper.as_ref().unwrap(), middle.as_ref().unwrap(), end].map(|name| rig.skeleton().find(name).unwrap())
}

/// Returns the largest miss, as a share of the limb's length.
fn reach_everywhere(solo: &mut Solo, own_way: Option<Vec3>, about: &str) -> f32 {
    let (joints, mut random, mut worst) = (chain_of(&solo.rig), fastrand::Rng::with_seed(5), 0.0_f32);
    for _ in 0..40 {
        let animated = model_pose(solo.set("weight", 0.0).step(0.13));
        let [upper, lower] = lengths(places(&animated, joints));
        let (least, length) = ((upper - lower).abs().max(0.2 * (upper + lower)), upper + lower);
        let goal =
            at(animated[joints[0]]) + direction(&mut random) * (least + (length - least) * random.f32());
        let pose = model_pose(solo.set("weight", 1.0).set("goal", goal.to_array()));
        worst = worst.max(at(pose[joints[2]]).distance(goal) / length);
        for (before, after) in [upper, lower].into_iter().zip(lengths(places(&pose, joints))) {
            assert!((before - after).abs() < 1e-3 * length, "{about}: a bone went from {before} to {after}");
        }
        if let Some(own_way) = own_way.filter(|_| bend(&pose, joints).length() > 0.5) {
            let off = degrees(bend(&pose, joints), own_way);
            // A clip's own bend may be off the hinge, and is kept.
            let allowed = 60_f32.max(degrees(bend(&animated, joints), own_way).min(110.0) + 5.0);
            assert!(off < allowed, "{about}: it bends {off} degrees from its own way");
        }
    }
    worst
}

fn reaching(end: &str) -> TwoBone {
    TwoBone::new(end).target("goal").weight("weight")
}

#[test]
fn two_bone_reaches_its_target() {
    let built_in = [mannequin::asset(), with_arms_out(90.0), with_other_axes(&mannequin::asset(), 2, 37.0)];
    let mut bodies: Vec<_> = built_in.into_iter().map(|asset| ("built in", asset, "")).collect();
    for (file, clip, _) in HUMANOIDS {
        bodies.extend(real(file).map(|path| (file, Asset::load(path).unwrap(), clip)));
    }
    for (file, asset, clip) in bodies {
        // The built-in run bends every elbow and knee the way that a body does.
        let runner = Figure::new(rig_of(retargeted("run", MANNEQUIN), &asset));
        let run = poses(&runner.rig, "run", 9);
        let own = (!clip.is_empty()).then(|| RigDef::new().clip(ClipDef::new("own").source(clip)));
        for part in ["left_hand", "right_hand", "left_foot", "right_foot"] {
            // A body with no such hand ends its arm at a tip.
            let above = runner.parts.joint(&part.replace("hand", "lower_arm")).unwrap();
            let tip = asset.skeleton.joints().iter().position(|joint| joint.parent == Some(above));
            let Some(end) = runner.parts.joint(part).or(tip) else { continue };
            let (def, about) =
                (own.clone().unwrap_or(RigDef::new().graph(Node::Empty)), format!("{file} {part}"));
            let mut solo = Solo::new(&def.modifier(reaching(&format!("#{end}"))), &asset);
            let own_way = run.iter().map(|pose| bend(pose, chain_of(&solo.rig))).sum();
            let miss = reach_everywhere(&mut solo, Some(own_way), &about);
            assert!(miss < 1e-3, "{about}: it misses by {miss} of its length");
        }
    }
}

/// Joints `root`, `upper`, `middle` and `end`, straight along X.
fn arm(lengths: [f32; 2], scales: [[f32; 3]; 3]) -> Asset {
    let offsets = [0.0, 0.25, lengths[0], lengths[1]];
    let joints = ["root", "upper", "middle", "end"].into_iter().enumerate().map(|(index, name)| {
        let scale = scales.get(index).copied().unwrap_or([1.0; 3]);
        Joint::new(
            name,
            index.checked_sub(1),
            Transform { scale, ..Transform::from_translation([offsets[index], 0.0, 0.0]) },
        )
    });
    Asset::new(Skeleton::new(joints.collect()).unwrap())
}

const UNSCALED: [[f32; 3]; 3] = [[1.0; 3]; 3];
const SHOULDER: Vec3 = vec3(0.25, 0.0, 0.0);

fn solo_arm(two_bone: TwoBone, asset: &Asset) -> Solo {
    Solo::new(&RigDef::new().modifier(two_bone.target("goal")), asset)
}

#[test]
fn two_bone_survives_its_edge_cases() {
    let offsets = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Z, vec3(-0.6, 0.0, 0.8)];
    for bones in [[1.0, 1.0], [1.0, 0.25], [0.25, 1.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
        for two_bone in [TwoBone::new("end"), TwoBone::new("end").pole("pole")] {
            let mut solo = solo_arm(two_bone, &arm(bones, UNSCALED));
            for (offset, distance) in
                offsets.iter().flat_map(|&way| [0.0, 1e-6, 0.1, 0.9, 2.0, 50.0, 1e14].map(|far| (way, far)))
            {
                let goal = SHOULDER + offset * distance;
                // The pole is on the line to the target.
                let pose =
                    model_pose(solo.set("goal", goal.to_array()).set("pole", (SHOULDER + offset).to_array()));
                assert!(pose.iter().all(Mat4::is_finite), "{bones:?} to {goal}");
                let nearest = distance.clamp((bones[0] - bones[1]).abs(), bones[0] + bones[1]);
                let end = at(pose[3]) - SHOULDER;
                let miss = if distance < 0.01 {
                    (end.length() - nearest).abs()
                } else {
                    end.distance(offset * nearest)
                };
                assert!(miss < 1e-3, "{bones:?} to {goal}: it is {miss} from the nearest point");
            }
        }
    }
    for joint in 0..3 {
        let mut scales = UNSCALED;
        scales[joint] = [0.0; 3];
        let pose =
            model_pose(solo_arm(TwoBone::new("end"), &arm([1.0, 1.0], scales)).set("goal", [0.25, 3.0, 0.0]));
        assert!(pose.iter().all(Mat4::is_finite));
        let nearest = [Vec3::ZERO, SHOULDER, SHOULDER + Vec3::Y][joint];
        assert!(
            at(pose[3]).distance(nearest) < 1e-3,
            "with joint {joint} at no scale, it is at {}",
            at(pose[3])
        );
    }
    let warnings = |bones| solo_arm(TwoBone::new("end"), &arm(bones, UNSCALED)).rig.warnings().join("\n");
    assert!(warnings([1.0, 1.0]).contains("give a `hinge`") && warnings([0.0, 1.0]).contains("no length"));
}

#[test]
fn two_bone_reaches_through_scales_and_mirrors() {
    let [one, mirror, squash] = [[1.0; 3], [-1.0, 1.0, 1.0], [1.0, 1.4, 0.7]];
    let stretch = [1.1, 0.95, 0.95];
    for scales in [
        [squash, one, one],
        [mirror, one, one],
        [one, mirror, one],
        [one, one, mirror],
        [[2.0; 3], [0.5; 3], [3.0; 3]],
        [one, stretch, stretch],
    ] {
        let two_bone = TwoBone::new("end").hinge([0.0, 0.0, 1.0]).keep_rotation(true).weight("weight");
        let mut solo = solo_arm(two_bone, &arm([1.0, 0.8], scales));
        let (rest, mut random) = (model_pose(&mut solo), fastrand::Rng::with_seed(1));
        let [upper, lower] = lengths(places(&rest, [1, 2, 3]));
        for _ in 0..20 {
            let goal = at(rest[1]) + direction(&mut random) * (0.6 * (upper + lower));
            let pose = model_pose(solo.set("weight", 1.0).set("goal", goal.to_array()));
            assert!(
                at(pose[3]).distance(goal) < 1e-3 * (upper + lower),
                "{scales:?}: {} for {goal}",
                at(pose[3])
            );
            let is_sheared = scales.contains(&squash) || scales.contains(&stretch);
            assert!(
                is_sheared || degrees(pose[3].y_axis.truncate(), rest[3].y_axis.truncate()) < 0.1,
                "{scales:?}"
            );
        }
    }
}

#[test]
fn pole_turns_the_elbow_and_hinge_sets_its_way() {
    let mut solo =
        solo_arm(TwoBone::new("end").pole("pole").hinge([0.0, 0.0, 1.0]), &arm([1.0, 1.0], UNSCALED));
    for step in 0..8 {
        let way = Quat::from_rotation_x(step as f32 * std::f32::consts::FRAC_PI_4) * Vec3::Y;
        let pose = model_pose(solo.set("goal", [1.5, 0.0, 0.0]).set("pole", (way * 5.0).to_array()));
        assert!(degrees(at(pose[2]).with_x(0.0), way) < 0.1 && at(pose[3]).distance(1.5 * Vec3::X) < 1e-3);
        assert!(degrees(bend(&pose, [1, 2, 3]), Vec3::Z) < 0.1);
    }
}

#[test]
fn softness_eases_the_limb_straight() {
    let mut solo = solo_arm(TwoBone::new("end").softness(0.1), &arm([1.0, 1.0], UNSCALED));
    let mut reached = |distance: f32| at(model_pose(solo.set("goal", [0.25, distance, 0.0]))[3]).y;
    assert_near(reached(1.75), 1.75);
    let beyond = [1.9, 2.0, 2.5, 9.0].map(&mut reached);
    assert!(
        beyond.is_sorted() && beyond[0] < 1.9 && beyond[1] < 1.95 && (1.999..=2.0001).contains(&beyond[3]),
        "{beyond:?}"
    );
}

#[test]
fn weight_moves_the_end_in_a_straight_line() {
    let mut solo = Solo::new(&mannequin::def().modifier(reaching("left_hand")), &mannequin::asset());
    let (hand, goal) = (chain_of(&solo.rig)[2], vec3(0.3, 1.3, 0.4));
    let from = at(model_pose(solo.set("goal", goal.to_array()))[hand]);
    for (weight, share) in [(0.25, 0.25), (0.5, 0.5), (7.0, 1.0), (-1.0, 0.0)] {
        assert!(at(model_pose(solo.set("weight", weight))[hand]).distance(from.lerp(goal, share)) < 1e-4);
    }
}

#[test]
fn overhead_reach_fades_in_round_the_shoulder() {
    let mut solo = Solo::new(&mannequin::def().modifier(reaching("left_hand")), &mannequin::asset());
    let shoulder = chain_of(&solo.rig)[0];
    solo.set("goal", [0.19, 1.88, 0.0]);
    let turn = |step: u8| Quat::from_mat4(&model_pose(solo.set("weight", f32::from(step) / 36.0))[shoulder]);
    let turns: Vec<Quat> = (0..=36).map(turn).collect();
    let largest =
        turns.windows(2).map(|pair| pair[0].angle_between(pair[1]).to_degrees()).fold(0.0, f32::max);
    assert!(largest < 25.0, "{largest}");
}

#[test]
fn target_and_rotation_can_be_in_the_world() {
    let two_bone = TwoBone::new("left_hand").target("goal").rotation("turn").space(TargetSpace::World);
    let mut solo = Solo::new(&mannequin::def().scale(2.0).modifier(two_bone), &mannequin::asset());
    solo.crowd.set_world(solo.one, Motion { translation: [100.0, 5.0, -30.0], yaw: 2.0 }).unwrap();
    let (goal, turn) = (vec3(100.5, 7.6, -30.6), vec3(0.3, -1.1, 2.0));
    let poses = solo.set("goal", goal.to_array()).set("turn", turn.to_array()).pose(Space::World);
    let (_, rotation, place) =
        Mat4::from(poses.matrices(0)[chain_of(&solo.rig)[2]]).to_scale_rotation_translation();
    assert!(place.distance(goal) < 1e-3 && rotation.angle_between(Quat::from_scaled_axis(turn)) < 2e-3);
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn second_hand_holds_on_to_the_first(seed in 0_u64..1_000) {
        let asset = with_clip(with_other_axes(&mannequin::asset(), seed, 1.0), "run");
        let rest = rest_pose(&asset.skeleton)[asset.skeleton.find("hand_right").unwrap()];
        let (grip, turn) = (rest.inverse().transform_vector3(vec3(0.05, -0.05, 0.0)), vec3(0.4, 0.2, -0.9));
        let first = TwoBone::new("right_hand").target([0.0, 1.25, 0.3]);
        let second = TwoBone::new("left_hand").target_joint("right_hand").target(grip.to_array()).rotation(turn.to_array());
        let mut solo = Solo::new(&RigDef::new().modifier(first).modifier(second), &asset);
        let [right, left] = ["hand_right", "hand_left"].map(|name| asset.skeleton.find(name).unwrap());
        for _ in 0..10 {
            let pose = model_pose(solo.step(0.07));
            prop_assert!(at(pose[right]).distance(vec3(0.0, 1.25, 0.3)) < 5e-4);
            prop_assert!(at(pose[left]).distance(pose[right].transform_point3(grip)) < 5e-4);
            let within = (pose[right].inverse() * pose[left]).to_scale_rotation_translation().1;
            prop_assert!(within.angle_between(Quat::from_scaled_axis(turn)) < 3e-3);
        }
    }
}

#[test]
fn hinge_comes_from_the_clips_of_any_skeleton() {
    for axis in [Vec3::Y, Vec3::NEG_Z, vec3(0.0, 0.6, 0.8)] {
        let mut asset = arm([1.0, 1.0], UNSCALED);
        let keys = [Quat::IDENTITY, Quat::from_axis_angle(axis, 1.0)].map(|key| key.to_array()).concat();
        asset.clips.push(RawClip::new("flex", vec![track(Target::Rotation(2), &[0.0, 1.0], &keys)]));
        let mut solo = Solo::new(&RigDef::new().modifier(reaching("end")), &asset);
        assert!(solo.rig.warnings().is_empty() && reach_everywhere(&mut solo, Some(axis), "toy") < 1e-3);
    }
}
