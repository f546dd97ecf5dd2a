//! Clips that are their own reflections.

use glam::{Mat4, Quat, Vec3};
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;
use crate::reference::config;

fn other_side(name: &str) -> String {
    if name.contains("left") { name.replace("left", "right") } else { name.replace("right", "left") }
}

/// The farthest that a joint is from its partner's reflection in the plane across `normal`.
fn gap(rig: &Rig, partners: &[Option<usize>], normal: Vec3) -> f32 {
    let frames = poses(rig, "own", 23).into_iter().zip(poses(rig, "mirrored", 23));
    let gaps = frames.flat_map(|(own, mirrored)| {
        let pairs = partners.iter().enumerate().filter_map(|(joint, &partner)| Some((joint, partner?)));
        pairs.map(move |(joint, partner)| at(mirrored[joint]).distance(at(own[partner]).reflect(normal)))
    });
    gaps.fold(0.0, f32::max)
}

fn both(clip: ClipDef) -> RigDef {
    let mirrored = ClipDef::new("mirrored").source("own").mirror(true);
    RigDef::new().clip(clip).clip(mirrored).tolerance(1e-4)
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn mirroring_twice_changes_nothing(seed: u64, clip in prop::sample::select(vec!["combo", "walk_left", "throw"]), has_names: bool) {
        let mut asset = with_clip(with_other_axes(&mannequin::asset(), seed, 1.0), clip);
        let partners: Vec<_> = asset.skeleton.joints().iter().map(|joint| asset.skeleton.find(&other_side(&joint.name)).ok()).collect();
        let mut joints = asset.skeleton.joints().to_vec();
        joints.iter_mut().filter(|_| !has_names).for_each(|joint| joint.name.clear());
        asset.skeleton = Skeleton::new(joints).unwrap();
        let rig = both(ClipDef::new("own").source(clip)).build_on(&asset).unwrap();
        prop_assert!(gap(&rig, &partners, Vec3::X) < 1e-3 && rig.warnings().is_empty());

        // The reflection's own keys, reflected again.
        let (length, frames) = (f64::from(asset.clips[0].length), asset.clips[0].tracks[0].times().len());
        asset.clips = vec![baked("once", &asset, &poses(&rig, "mirrored", frames), length)];
        let twice = rig_of(ClipDef::new("once").mirror(true), &asset);
        for (own, twice) in poses(&rig, "own", frames).concat().into_iter().zip(poses(&twice, "once", frames).concat()) {
            let turn = |matrix: Mat4| matrix.to_scale_rotation_translation().1;
            prop_assert!(at(own).distance(at(twice)) < 2e-3 && turn(own).angle_between(turn(twice)) < 0.01);
        }
    }
}

#[test]
fn travel_yaw_and_markers_change_sides() {
    let mut asset = mannequin::asset();
    let turn = [Quat::IDENTITY, Quat::from_rotation_y(1.0)].map(<[f32; 4]>::from);
    asset.clips[0].tracks.push(track(Target::Rotation(0), &[0.0, 1.0], turn.as_flattened()));
    asset.clips[0].tracks.push(track(Target::Translation(0), &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.5, 0.0, 1.0]));
    let marks = MarkerTrack::new()
        .marker(Marker::new("Foot.L", 0.1).key("step_left"))
        .marker(Marker::new("bright", 0.2));
    let feet = [("left".to_owned(), "foot_left".to_owned())];
    let turning = ClipDef::new("own").source("walk").root_motion(RootMotion::new("root").yaw(true));
    let stepping = ClipDef::new("own").source("walk_left").velocity([0.9, 0.0, 0.1]);
    let folder = tempfile::tempdir().unwrap();
    let file = save(folder.path(), "turning.gltf", gltf_of(&asset));
    let carried = turning.clone().file(file).retarget(Retarget::Humanoid);
    for clip in [turning, stepping, carried] {
        let again = ClipDef::new("again").source("mirrored").mirror(true);
        let def = both(clip.track(marks.clone()).foot_plants(feet.clone().into())).clip(again);
        let rig = def.build_on(&asset).unwrap();
        for rig in
            [rig.definition().build_on(&asset).unwrap(), Rig::from_baked(&rig.to_baked()).unwrap(), rig]
        {
            let ([x, _, z], yaw) = (travel(&rig, "own").translation, travel(&rig, "own").yaw);
            let mirrored = travel(&rig, "mirrored");
            assert!(x > 0.4 && Vec3::from(mirrored.translation).distance(Vec3::new(-x, 0.0, z)) < 1e-4);
            assert_near(mirrored.yaw, -f64::from(yaw));
            let renamed =
                |(name, time): (String, f64)| (name.replace("left", "right").replace(".L", ".R"), time);
            assert_eq!(
                markers(&rig, "mirrored"),
                markers(&rig, "own").into_iter().map(renamed).collect::<Vec<_>>()
            );
            assert_eq!(markers(&rig, "own").len(), 3);
            assert_eq!(
                (markers(&rig, "again"), travel(&rig, "again")),
                (markers(&rig, "own"), travel(&rig, "own"))
            );
        }
    }
    let marks = marks
        .region(Region::new("RightHit", 0.3, 0.4).slice(Looping::Once))
        .region(Region::new("all", 0.0, 1.0).slice(Looping::Loop));
    let rig =
        both(ClipDef::new("own").source("walk").track(marks)).graph("mirrored").build_on(&asset).unwrap();
    let names: Vec<&str> = rig.clips().map(|(_, clip)| clip.name()).collect();
    assert_eq!(names, ["own", "mirrored", "all", "RightHit", "LeftHit"]);
    assert_eq!(Solo::of(rig).step(0.5).count("step_right"), 1);
}

#[test]
fn splines_scales_and_curves_are_reflected() {
    let joint =
        |name: &str, parent, place: [f32; 3]| Joint::new(name, parent, Transform::from_translation(place));
    let mut joints = vec![
        joint("body", None, [0.0, 1.0, 0.0]),
        joint("wing.L", Some(0), [0.0, 0.0, 1.0]),
        joint("wing.R", Some(0), [0.0, 0.0, -1.0]),
    ];
    joints.extend([joint("tip.L", Some(1), [0.0, 0.0, 1.0]), joint("tip.R", Some(2), [0.0, 0.0, 1.0])]);
    // Riggers often make one side from the other with a negative scale.
    joints[2].rest.scale = [1.0, 1.0, -1.0];
    let mut asset = Asset::new(Skeleton::new(joints).unwrap());
    let slide = [[0.0; 3], [0.0, 0.0, 1.0], [1.0, 2.0, 3.0], [2.0, 0.0, -1.0], [0.3, 0.2, 1.4], [0.0; 3]];
    asset.curves = vec![Curve::new("blinkLeft", 0.0), Curve::new("blinkRight", 0.0)];
    asset.clips = vec![RawClip::new(
        "own",
        vec![
            Track::new(Target::Translation(1), Interpolation::CubicSpline, [0.0, 1.0], slide.as_flattened())
                .unwrap(),
            track(
                Target::Rotation(1),
                &[0.0, 1.0],
                [Quat::IDENTITY, Quat::from_euler(glam::EulerRot::XYZ, 0.5, 0.6, 0.7)]
                    .map(<[f32; 4]>::from)
                    .as_flattened(),
            ),
            track(Target::Scale(1), &[0.0, 1.0], &[1.0, 1.0, 1.0, 1.0, 0.5, 2.0]),
            track(Target::Curve("blinkLeft".into()), &[0.0], &[1.0]),
        ],
    )];
    let rig = both(ClipDef::new("own")).graph("mirrored").build_on(&asset).unwrap();
    assert!(gap(&rig, &[0, 2, 1, 4, 3].map(Some), Vec3::Z) < 2e-3);
    assert_eq!(Solo::of(rig).pose(Space::Local).curves(0), [0.0, 1.0]);
}

#[test]
fn real_files_are_reflected() {
    let cases = [
        (LIBRARY, "Sword_Attack", 1e-3),
        (KNIGHT, "1H_Melee_Attack_Chop", 1e-3),
        ("fbx/maya_kenney_character_7700_binary.fbx", "#0", 0.01),
        // These rest in no symmetric pose, or have bones of unequal lengths.
        ("fbx/pab_run.fbx", "#0", 0.03),
        ("bvh/cmu_12_01_walk.bvh", "#0", 0.06),
    ];
    for (file, clip, most) in cases {
        let Some(path) = real(file) else { return };
        let figure = Figure::new(both(ClipDef::new("own").source(clip)).asset(path).build().unwrap());
        let mut partners = vec![None; figure.rest.len()];
        for (part, joint) in figure.parts.parts() {
            partners[joint] = figure.parts.joint(&other_side(&part));
        }
        let gap = gap(&figure.rig, &partners, Vec3::X) / (2.0 * figure.leg_length());
        println!("{file}: {gap} {:?}", figure.rig.warnings());
        assert!(gap < most, "{file}: {gap}");
    }
    let rig = both(ClipDef::new("own").source("Run")).asset(real("gltf/Fox.glb").unwrap()).build().unwrap();
    let [left, right] =
        ["b_LeftFoot02_018", "b_RightFoot02_022"].map(|name| rig.skeleton().find(name).unwrap());
    let mut partners = vec![None; rig.skeleton().joints().len()];
    (partners[left], partners[right]) = (Some(right), Some(left));
    assert!(gap(&rig, &partners, Vec3::X) < 0.5, "the fox is 150 long");
}

#[test]
fn reflections_in_a_ring_are_refused() {
    let of = |name: &str, source: &str| ClipDef::new(name).source(source).mirror(true);
    let ring = RigDef::new().clip(of("a", "b")).clip(of("b", "a")).build_on(&mannequin::asset());
    assert_refused(ring, ErrorKind::Invalid, &["clips[0].source", "in a ring"]);
}

#[test]
fn delta_is_from_the_reflected_reference() {
    let delta = ClipDef::new("own").source("wave").additive(Reference::Clip("combo".into(), 0.25));
    for delta in [delta.clone(), delta.file(MANNEQUIN).retarget(Retarget::Humanoid)] {
        let [own, mirrored] = ["own", "mirrored"].map(|clip| {
            let def = both(delta.clone()).graph(Node::Empty).layer(Layer::new("delta", clip).additive(true));
            Solo::new(&def, &mannequin::asset()).step(0.6).pose(Space::Model).matrices(0).to_vec()
        });
        for (left, right) in [(14, 37), (37, 14), (9, 32)] {
            let [own, mirrored] = [own[left], mirrored[right]].map(|joint| Vec3::from(joint.translation()));
            assert!(own.reflect(Vec3::X).distance(mirrored) < 2e-3);
        }
    }
}

/// Unreal's `ik_hand_gun` rests at the right hand, and holds a control for each.
#[test]
fn joint_beside_its_pair_changes_sides() {
    let mut joints = joints_of(&with_arms_out(90.0));
    let (left, right) = (joints[14].2, joints[37].2);
    joints.extend([
        ("gun".into(), Some(0), right),
        ("ik_left".into(), Some(53), left),
        ("ik_right".into(), Some(53), right),
    ]);
    let mut asset = body(&joints);
    let turn = [Quat::IDENTITY, Quat::from_rotation_y(1.0)].map(<[f32; 4]>::from);
    asset.clips =
        vec![RawClip::new("own", vec![track(Target::Rotation(53), &[0.0, 1.0], turn.as_flattened())])];
    let partners: Vec<_> = [None; 53].into_iter().chain([53, 55, 54].map(Some)).collect();
    assert!(gap(&both(ClipDef::new("own")).build_on(&asset).unwrap(), &partners, Vec3::X) < 1e-3);
}

#[test]
fn captured_turn_is_reflected_exactly() {
    let Some(path) = real("bvh/accad_Male1_C11_RunTurnLeft90.bvh") else { return };
    let turn = retargeted("own", path).root_motion(RootMotion::new("Hips").yaw(true));
    let rig = both(turn).build_on(&mannequin::asset()).unwrap();
    let [own, mirrored] = ["own", "mirrored"].map(|clip| Vec3::from(travel(&rig, clip).translation));
    assert!(degrees(own.reflect(Vec3::X), mirrored) < 0.2 && own.x > 2.0, "{own} and {mirrored}");
}
