//! Joints that aim at a target.

use glam::{Mat4, Quat, Vec3, vec3};
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;

fn looking() -> LookAt {
    LookAt::new().joint("neck").joint("head").target("goal")
}

/// The direction at that many degrees to the left, and up.
fn towards(yaw: f32, pitch: f32) -> Vec3 {
    Quat::from_rotation_y(yaw.to_radians()) * Quat::from_rotation_x(-pitch.to_radians()) * Vec3::Z
}

/// The mannequin at rest.
fn still(look: LookAt) -> (Solo, Figure) {
    let solo = Solo::new(&RigDef::new().graph(Node::Empty).modifier(look), &mannequin::asset());
    let figure = Figure::new(solo.rig.clone());
    (solo, figure)
}

#[test]
fn aim_holds_while_the_body_moves() {
    let library = real(LIBRARY).map(|path| (Asset::load(path).unwrap(), ["Idle_Loop", "Sprint_Loop"]));
    let knight = real(KNIGHT).map(|path| (Asset::load(path).unwrap(), ["Idle", "Running_A"]));
    let other = with_clip(with_clip(with_other_axes(&mannequin::asset(), 1, 1.0), "idle"), "run");
    for (asset, clips) in [(mannequin::asset(), ["idle", "run"]), (other, ["idle", "run"])]
        .into_iter()
        .chain(library)
        .chain(knight)
    {
        let long = LookAt::new().joint("spine").joint("chest").joint("neck").joint("head").target("goal");
        for (clip, look) in clips.into_iter().flat_map(|clip| [(clip, looking()), (clip, long.clone())]) {
            let mut solo = Solo::new(&RigDef::new().graph(clip).modifier(look), &asset);
            let figure = Figure::new(solo.rig.clone());
            for goal in [vec3(0.0, 1.6, 9.0), vec3(2.0, 2.2, 3.0), vec3(-0.8, 0.7, 1.4)] {
                for _ in 0..12 {
                    let pose = model_pose(solo.set("goal", goal.to_array()).step(0.061));
                    let sight = goal - figure.place(&pose, "head").unwrap();
                    let off = degrees(figure.turned(&pose, "head", Vec3::Z).unwrap(), sight);
                    assert!(off < 0.1, "{clip}: {off} degrees from {goal}");
                }
            }
        }
    }
}

#[test]
fn look_is_shared_limited_and_upright() {
    let (mut solo, figure) =
        still(looking().share(1.0).share(3.0).max_yaw_degrees(60.0).max_pitch_degrees(30.0));
    let head = figure.place(&figure.rest, "head").unwrap();
    let mut look = |yaw, pitch| model_pose(solo.set("goal", (head + towards(yaw, pitch) * 1e3).to_array()));
    let facing = |pose: &Pose, part| figure.turned(pose, part, Vec3::Z).unwrap();
    assert!(degrees(facing(&look(40.0, 0.0), "neck"), towards(10.0, 0.0)) < 0.3);
    for ([yaw, pitch], wanted) in [
        ([50.0, 25.0], [50.0, 25.0]),
        ([-100.0, 0.0], [-60.0, 0.0]),
        ([0.0, -70.0], [0.0, -30.0]),
        ([180.0, 0.0], [0.0, 0.0]),
    ] {
        let pose = look(yaw, pitch);
        assert!(degrees(facing(&pose, "head"), towards(wanted[0], wanted[1])) < 0.1, "{yaw}, {pitch}");
        assert!(
            figure.turned(&pose, "head", Vec3::X).unwrap().y.abs() < 2e-3,
            "the head rolls at {yaw}, {pitch}"
        );
    }
}

#[test]
fn turret_turns_all_the_way_round() {
    let joints = [("base", None), ("gun", Some(0))]
        .map(|(name, parent)| Joint::new(name, parent, Transform::from_translation([0.0, 1.0, 0.0])));
    let look = LookAt::new().joint("gun").target("goal").forward([1.0, 0.0, 0.0]).max_yaw_degrees(180.0);
    let mut solo =
        Solo::new(&RigDef::new().modifier(look), &Asset::new(Skeleton::new(joints.into()).unwrap()));
    for yaw in (-180..180).step_by(15) {
        let way = towards(yaw as f32, 20.0);
        let pose = model_pose(solo.set("goal", (2.0 * Vec3::Y + 4.0 * way).to_array()));
        assert!(degrees(pose[1].x_axis.truncate(), way) < 0.05, "{yaw}");
    }
}

#[test]
fn weapon_is_aimed_from_its_muzzle_by_the_spine() {
    let (forward, muzzle) = (vec3(0.0, -0.6, 0.8), vec3(0.02, -0.3, 0.25));
    let look = LookAt::new()
        .joint("spine")
        .joint("upper_chest")
        .joint("right_hand")
        .share(1.0)
        .share(2.0)
        .share(0.0);
    let look = look.target("goal").forward(forward.to_array()).origin(muzzle.to_array());
    let mut solo =
        Solo::new(&RigDef::new().graph("walk").modifier(look.weight("aiming")), &mannequin::asset());
    let hand = solo.rig.skeleton().find("hand_right").unwrap();
    for goal in [vec3(0.0, 1.4, 20.0), vec3(1.5, 0.5, 2.5), vec3(-2.0, 2.0, 3.0)] {
        let held = solo.step(0.2).set("aiming", 0.0).joint(hand);
        let pose: Mat4 = model_pose(solo.set("aiming", 1.0).set("goal", goal.to_array()))[hand];
        assert!(degrees(pose.transform_vector3(forward), goal - pose.transform_point3(muzzle)) < 0.05);
        assert_eq!(solo.joint(hand), held);
    }
}

#[test]
fn target_in_the_head_is_let_go() {
    let (mut solo, figure) = still(looking());
    for part in ["head", "neck"] {
        let pose = model_pose(solo.set("goal", figure.place(&figure.rest, part).unwrap().to_array()));
        assert!(pose.iter().all(Mat4::is_finite));
        assert!(part == "neck" || degrees(figure.turned(&pose, "head", Vec3::Z).unwrap(), Vec3::Z) < 0.1);
    }
}

#[test]
fn every_humanoid_looks_where_it_faces() {
    for (file, ..) in HUMANOIDS {
        let Some(path) = real(file) else { return };
        let def = mannequin::clips_def().graph("idle").modifier(looking().weight("looks"));
        let mut solo = Solo::of(mannequin::build_on(&def, &Asset::load(path).unwrap()).unwrap());
        let head = solo.rig.find_humanoid().unwrap().joint("head").unwrap();
        let (idle, way) = (model_pose(&mut solo)[head], towards(50.0, 20.0));
        let looks = model_pose(solo.set("looks", 1.0).set("goal", (way * 1e6).to_array()))[head];
        // The built-in idle looks about straight ahead.
        let off = degrees((looks * idle.inverse()).transform_vector3(Vec3::Z), way);
        assert!(off < 5.0, "{file}: {off} degrees");
    }
}
