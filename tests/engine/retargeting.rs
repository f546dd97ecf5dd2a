//! Clips of one humanoid on another.

use glam::{Mat4, Quat, Vec3};
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;
use crate::reference::config;

const LIMBS: [[&str; 2]; 4] =
    [["upper_arm", "lower_arm"], ["lower_arm", "hand"], ["upper_leg", "lower_leg"], ["lower_leg", "foot"]];

/// Takes a direction in a body's file to one with +Y up and +X to the left of its rest pose.
fn squared(figure: &Figure, is_z_up: bool) -> Quat {
    let left = figure.bone(&figure.rest, "right_upper_leg", "left_upper_leg").unwrap().normalize().round();
    let up = if is_z_up { Vec3::Z } else { Vec3::Y };
    Quat::from_mat3(&glam::Mat3::from_cols(left, up, left.cross(up))).inverse()
}

/// The largest angle between the two bodies' limbs, and between their rows of knuckles.
fn gaps(
    [(source, their_clip), (target, our_clip)]: [(&Figure, &str); 2],
    turns: [Quat; 2],
    frames: usize,
) -> [f32; 2] {
    let mut most = [0.0_f32; 2];
    for (theirs, ours) in
        poses(&source.rig, their_clip, frames).iter().zip(poses(&target.rig, our_clip, frames))
    {
        for side in ["left", "right"] {
            let bone = |figure: &Figure, pose: &Pose, [from, to]: [&str; 2]| {
                figure.bone(pose, &format!("{side}_{from}"), &format!("{side}_{to}"))
            };
            let gap = |ends| {
                Some(degrees(turns[0] * bone(source, theirs, ends)?, turns[1] * bone(target, &ours, ends)?))
            };
            most[0] = LIMBS.into_iter().filter_map(gap).fold(most[0], f32::max);
            let knuckles = |figure: &Figure, pose: &Pose| {
                let along =
                    bone(figure, pose, ["hand", "middle_1"])? + bone(figure, pose, ["hand", "ring_1"])?;
                Some(bone(figure, pose, ["little_1", "index_1"])?.reject_from(along))
            };
            let rows = knuckles(source, theirs).zip(knuckles(target, &ours));
            most[1] = rows
                .map_or(most[1], |(theirs, ours)| degrees(turns[0] * theirs, turns[1] * ours).max(most[1]));
        }
    }
    most
}

fn assert_same_joints(original: &Rig, copy: &Rig, units: f32, is_compared: impl Fn(usize) -> bool) {
    let rest = rest_pose(original.skeleton());
    let (low, high) = rest
        .iter()
        .fold((Vec3::MAX, Vec3::MIN), |(low, high), &joint| (low.min(at(joint)), high.max(at(joint))));
    for (theirs, ours) in poses(original, "clip", 47).iter().zip(poses(copy, "clip", 47)) {
        for joint in (0..rest.len()).filter(|&joint| is_compared(joint)) {
            let gap = at(theirs[joint]).distance(at(ours[joint + 1]) / units) / low.distance(high);
            assert!(gap < 1e-3, "{} is off by {gap}", original.skeleton().joints()[joint].name);
        }
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn retargeting_undoes_other_axes(seed: u64, clip in 0_usize..16, units in prop::sample::select(vec![1.0_f32, 100.0, 39.37]), has_names: bool) {
        let (asset, source) = (mannequin::asset(), format!("#{clip}"));
        let mut joints = joints_of(&with_other_axes(&asset, seed, units));
        joints.iter_mut().filter(|_| !has_names).for_each(|joint| joint.0.clear());
        let copy = rig_of(retargeted("clip", MANNEQUIN).source(&source), &body(&joints));
        assert_same_joints(&rig_of(ClipDef::new("clip").source(source), &asset), &copy, units, |_| true);
    }
}

#[test]
fn retargeting_undoes_other_axes_of_real_files() {
    for (seed, (file, clip)) in [
        (LIBRARY, "Walk_Loop"),
        (LIBRARY, "Roll_RM"),
        (LIBRARY, "Sword_Attack"),
        ("gltf/Kenney_fbx_via_blender.glb", "#0"),
        ("bvh/pybvh_test2.bvh", "#0"),
    ]
    .into_iter()
    .enumerate()
    {
        let Some(path) = real(file) else { return };
        let asset = Asset::load(&path).unwrap();
        let original = rig_of(ClipDef::new("clip").source(clip), &asset);
        let mut copy = with_other_axes(&asset, seed as u64, 100.0);
        // Motion capture rests with its hips on the floor, which only a clip can show.
        if file.ends_with("bvh") {
            let own = poses(&original, "clip", 61);
            let moved = |pose: &Pose| -> Pose {
                let (theirs, ours) = (rest_pose(&asset.skeleton), rest_pose(&copy.skeleton));
                let units = Mat4::from_scale(Vec3::splat(100.0));
                let joints = (0..pose.len()).map(|joint| {
                    units * pose[joint] * theirs[joint].inverse() * units.inverse() * ours[joint + 1]
                });
                [ours[0]].into_iter().chain(joints).collect()
            };
            copy.clips = vec![baked("own", &copy, &own.iter().map(moved).collect::<Vec<_>>(), 0.5)];
        }
        // Kenney's clip changes the lengths of its hands, and moves a control above its hips.
        let is_left_out = |joint: usize| {
            ["HandIndex", "HandThumb", "HipsCtrl"]
                .iter()
                .any(|word| asset.skeleton.joints()[joint].name.contains(word))
        };
        assert_same_joints(
            &original,
            &rig_of(retargeted("clip", &path).source(clip), &copy),
            100.0,
            |joint| !is_left_out(joint),
        );
    }
}

#[test]
fn limbs_point_the_same_way() {
    let folder = tempfile::tempdir().unwrap();
    let t_pose = with_clip(with_arms_out(90.0), "combo");
    let file = save(folder.path(), "t.gltf", gltf_of(&t_pose));
    let source = Figure::new(rig_of(ClipDef::new("clip").source("combo"), &t_pose));
    let a_pose = bent(
        &with_arms_out(45.0),
        "forearm_left",
        Quat::from_axis_angle(Vec3::new(-1.0, -1.0, 0.0).normalize(), 0.6),
    );
    let a_pose =
        bent(&a_pose, "forearm_right", Quat::from_axis_angle(Vec3::new(-1.0, 1.0, 0.0).normalize(), 0.6));
    let target = Figure::new(rig_of(retargeted("clip", file), &with_other_axes(&a_pose, 3, 1.0)));
    let [limbs, knuckles] = gaps([(&source, "clip"), (&target, "clip")], [Quat::IDENTITY; 2], 40);
    assert!(limbs < 0.5 && knuckles < 0.5, "{limbs} and {knuckles} degrees");

    let Some(root) = real("") else { return };
    let assets = HUMANOIDS.map(|(file, ..)| Asset::load(root.join(file)).unwrap());
    let sources: Vec<_> =
        HUMANOIDS.iter().zip(&assets).filter(|(humanoid, _)| !humanoid.1.is_empty()).collect();
    // A second of each is enough, and keeps the test quick.
    let part =
        |asset: &Asset, clip| [0.0, f64::from(asset.clips[asset.find_clip(clip).unwrap()].length).min(1.0)];
    let mut all = RigDef::new();
    for &(&(file, clip, _), asset) in &sources {
        all = all.clip(retargeted(file, root.join(file)).source(clip).trim(part(asset, clip)));
    }
    let originals = sources.iter().map(|&(&(_, clip, _), asset)| {
        Figure::new(rig_of(ClipDef::new("clip").source(clip).trim(part(asset, clip)), asset))
    });
    let originals: Vec<Figure> = originals.collect();
    for (&(name, _, is_z_up), asset) in HUMANOIDS.iter().zip(&assets) {
        let target = Figure::new(all.build_on(asset).unwrap());
        for (&(&(file, _, source_is_z_up), _), source) in sources.iter().zip(&originals) {
            let turns = [squared(source, source_is_z_up), squared(&target, is_z_up)];
            let [limbs, knuckles] = gaps([(source, "clip"), (&target, file)], turns, 13);
            // One source cups its palms, by up to 9 degrees, with joints that are no parts.
            assert!(limbs < 1.0 && knuckles < 10.0, "{file} on {name}: {limbs} and {knuckles} degrees");
        }
    }
}

/// On bodies that rest in a T pose with their palms and soles down, the rest pose itself says which way those face.
#[test]
fn hands_and_feet_do_not_roll() {
    let Some(root) = real("") else { return };
    let files = [
        ("gltf/UAL_Core.glb", "Punch_Cross"),
        (KNIGHT, "Running_A"),
        ("gltf/Kenney_fbx_via_blender.glb", "#0"),
    ];
    for (file, clip) in files {
        let source =
            Figure::new(rig_of(ClipDef::new("clip").source(clip), &Asset::load(root.join(file)).unwrap()));
        for name in [AVATAR, KNIGHT, "characters/human-sintel.glb", "gltf/UAL_Core.glb"] {
            let asset = Asset::load(root.join(name)).unwrap();
            let target = Figure::new(rig_of(retargeted("clip", root.join(file)).source(clip), &asset));
            for (theirs, ours) in poses(&source.rig, "clip", 13).iter().zip(poses(&target.rig, "clip", 13)) {
                for (part, most) in
                    [("left_hand", 15.0), ("right_hand", 15.0), ("left_foot", 12.0), ("right_foot", 12.0)]
                {
                    let gap = degrees(
                        source.turned(theirs, part, Vec3::Y).unwrap(),
                        target.turned(&ours, part, Vec3::Y).unwrap(),
                    );
                    assert!(gap < most, "{file} on {name}: {part} is off by {gap} degrees");
                }
            }
        }
    }
}

/// Hips at 1 and shins of 0.5, times `size`.
fn stick_figure(size: f32, spine_joints: usize) -> Asset {
    let mut joints = vec![("Hips".to_owned(), None, Mat4::from_translation(Vec3::Y * size))];
    let mut add = |name: String, parent: usize, place: [f32; 3]| {
        joints.push((name, Some(parent), Mat4::from_translation(Vec3::from(place) * size)));
        joints.len() - 1
    };
    let height = |joint: usize| 1.0 + 0.4 * (joint + 1) as f32 / spine_joints as f32;
    let chest = (0..spine_joints)
        .fold(0, |parent, joint| add(format!("Spine{joint}"), parent, [0.0, height(joint), 0.0]));
    let neck = add("Neck".into(), chest, [0.0, 1.55, 0.0]);
    add("Head".into(), neck, [0.0, 1.65, 0.0]);
    for (side, x) in [("Left", 1.0), ("Right", -1.0)] {
        let arm = [("Arm", 0.2), ("ForeArm", 0.5), ("Hand", 0.75)];
        arm.into_iter()
            .fold(chest, |parent, (name, out)| add(format!("{side}{name}"), parent, [x * out, 1.5, 0.0]));
        let leg = [("UpLeg", 1.0), ("Leg", 0.5), ("Foot", 0.0)];
        leg.into_iter().fold(0, |parent, (name, y)| add(format!("{side}{name}"), parent, [x * 0.1, y, 0.0]));
    }
    body(&joints)
}

#[test]
fn body_keeps_its_proportions() {
    let (folder, mut tall) = (tempfile::tempdir().unwrap(), stick_figure(1.0, 3));
    let moved = |way: Vec3| {
        rest_pose(&tall.skeleton).iter().map(|&joint| Mat4::from_translation(way) * joint).collect()
    };
    tall.clips = vec![baked("glide", &tall, &[moved(Vec3::ZERO), moved(Vec3::Z * 2.0)], 1.0)];
    let (file, small) = (save(folder.path(), "tall.gltf", gltf_of(&tall)), stick_figure(0.5, 3));

    let figure = Figure::new(rig_of(retargeted("glide", &file), &small));
    for (pose, ahead) in poses(&figure.rig, "glide", 3).iter().zip([0.0, 0.5, 1.0]) {
        assert!(figure.place(pose, "hips").unwrap().distance(Vec3::new(0.0, 0.5, ahead)) < 1e-3);
        assert!(figure.bone(pose, "left_foot", "left_lower_leg").unwrap().distance(Vec3::Y * 0.25) < 1e-3);
    }
    let by_hips = retargeted("glide", &file).root_motion(RootMotion::new("Hips"));
    for clip in [by_hips, retargeted("glide", &file).velocity([0.0, 0.0, 2.0])] {
        let rig = rig_of(clip, &small);
        assert_near(travel(&rig, "glide").translation[2], 1.0);
        assert_eq!(travel(&rig.definition().build_on(&small).unwrap(), "glide"), travel(&rig, "glide"));
    }
}

/// The least height of the lower ankle over its height at rest, as a share of a leg's length; and how far a toe that is
/// planted in `plants` slides, as a share of the way that the body goes meanwhile.
fn footwork(figure: &Figure, plants: &mut Vec<(usize, usize)>) -> [f32; 2] {
    let (all, way) = (poses(&figure.rig, "walk", 121), Vec3::from(travel(&figure.rig, "walk").translation));
    let heights = all
        .iter()
        .flat_map(|pose| ["left_foot", "right_foot"].map(|foot| figure.place(pose, foot).unwrap().y));
    let lowest = heights.fold(f32::MAX, f32::min) - figure.place(&figure.rest, "left_foot").unwrap().y;
    let toe = |side: usize, frame: usize| {
        figure.place(&all[frame], ["left_toes", "right_toes"][side]).unwrap() + way * frame as f32 / 120.0
    };
    if plants.is_empty() {
        let floor =
            (0..120).map(|frame| toe(0, frame).y).fold(f32::MAX, f32::min) + 0.01 * figure.leg_length();
        let frames = (0..2).flat_map(|side| (0..120).map(move |frame| (side, frame)));
        plants.extend(frames.filter(|&(side, frame)| toe(side, frame).y.max(toe(side, frame + 1).y) < floor));
    }
    let slide: f32 = plants
        .iter()
        .map(|&(side, frame)| (toe(side, frame + 1) - toe(side, frame)).with_y(0.0).length())
        .sum();
    [lowest / figure.leg_length(), slide / (way.length() * plants.len() as f32 / 120.0)]
}

#[test]
fn retargeted_feet_stay_on_the_ground() {
    let Some(root) = real("") else { return };
    let feet = [("left", "left_foot"), ("right", "right_foot")]
        .map(|(name, foot)| (name.to_owned(), foot.to_owned()));
    let in_place = |clip: &str| {
        ClipDef::new("walk").source(clip).foot_plants(feet.clone().into()).velocity_from_feet(true)
    };
    let captured =
        |part| ClipDef::new("walk").source("#0").trim(part).root_motion(RootMotion::new("Hips").steady(true));
    let walks = [
        (MANNEQUIN.into(), ClipDef::new("walk").velocity([0.0, 0.0, 1.4])),
        (root.join(LIBRARY), in_place("Walk_Loop")),
        (root.join("bvh/accad_Male1_B3_Walk.bvh"), captured([3.45, 4.58])),
        (root.join("bvh/cmu_12_01_walk.bvh"), captured([1.0, 2.3])),
    ];
    for (file, clip) in walks {
        let mut plants = Vec::new();
        let [_, own] = footwork(
            &Figure::new(RigDef::new().asset(&file).clip(clip.clone()).build().unwrap()),
            &mut plants,
        );
        // The Knight's foot is half as long as its leg, so its two feet cannot both hold while both are down.
        for (name, more) in [(KNIGHT, 0.12), (AVATAR, 0.03)] {
            let clip = clip.clone().file(&file).retarget(Retarget::Humanoid);
            let figure = Figure::new(rig_of(clip, &Asset::load(root.join(name)).unwrap()));
            let [height, slide] = footwork(&figure, &mut plants);
            println!("{} on {name}: height {height:.3}, slide {slide:.3} from {own:.3}", file.display());
            assert!(height.abs() < 0.03 && slide < own + more);
        }
    }
}

#[test]
fn missing_spine_joints_fold_in() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [(5, 2), (2, 5), (3, 1)] {
        let mut source = stick_figure(1.0, from);
        let turning = (1..from + 3).map(|joint| {
            let end = Quat::from_euler(glam::EulerRot::YXZ, 0.9 / from as f32, 0.1 * joint as f32, -0.1);
            track(
                Target::Rotation(joint),
                &[0.0, 1.0],
                [Quat::IDENTITY, end].map(<[f32; 4]>::from).as_flattened(),
            )
        });
        source.clips = vec![RawClip::new("twist", turning.collect())];
        let file = save(folder.path(), "twist.gltf", gltf_of(&source));
        let theirs = poses(&rig_of(ClipDef::new("twist"), &source), "twist", 7);
        let ours = poses(&rig_of(retargeted("twist", file), &stick_figure(0.8, to)), "twist", 7);
        for (theirs, ours) in theirs.iter().zip(&ours) {
            // The top of the back, and the head.
            for (above, axis) in [(0, Vec3::Z), (0, Vec3::Y), (2, Vec3::Z), (2, Vec3::Y)] {
                let gap = degrees(
                    theirs[from + above].transform_vector3(axis),
                    ours[to + above].transform_vector3(axis),
                );
                assert!(gap < 0.3, "{from} to {to}: {gap} degrees");
            }
        }
        let turned = |joint: usize| degrees(ours[6][joint].transform_vector3(Vec3::Z), Vec3::Z);
        assert!(
            (0..to).all(|joint| turned(joint) + 2.0 < turned(joint + 1)),
            "each joint takes a part of the turn"
        );
    }
}

#[test]
fn markers_plants_and_travel_carry_over() {
    let track = MarkerTrack::new().marker(Marker::new("look", 0.25));
    // Joints may go by the clip's own names, the rig's, or the parts'.
    let feet = [("left", "foot_left"), ("right", "RightFoot")]
        .map(|(name, foot)| (name.to_owned(), foot.to_owned()));
    let clip = retargeted("walk", MANNEQUIN).track(track).foot_plants(feet.into()).velocity_from_feet(true);
    let turned = bent(&stick_figure(0.42, 2), "Hips", Quat::from_rotation_y(std::f32::consts::FRAC_PI_2));
    let rig = rig_of(clip.clone(), &turned);
    let feet = [("left", "foot_left"), ("right", "right_foot")]
        .map(|(name, foot)| (name.to_owned(), foot.to_owned()));
    let own = rig_of(clip.foot_plants(feet.into()), &mannequin::asset());
    assert_eq!(markers(&rig, "walk"), markers(&own, "walk"));
    assert_eq!(markers(&rig, "walk").len(), 3);
    // It has half the leg, and faces +X.
    let wanted = Vec3::X * travel(&own, "walk").translation[2] / 2.0;
    assert!(Vec3::from(travel(&rig, "walk").translation).distance(wanted) < 0.01 && wanted.x > 0.65);
    assert_eq!(Rig::from_baked(&rig.to_baked()).unwrap().pose_hash(), rig.pose_hash());
}

#[test]
fn travel_of_a_root_reaches_a_body_with_none() {
    let Some(root) = real("") else { return };
    let clip = ClipDef::new("roll").source("Roll_RM").root_motion(RootMotion::new("root"));
    let source = Figure::new(rig_of(clip.clone(), &Asset::load(root.join(LIBRARY)).unwrap()));
    let clip = clip.file(root.join(LIBRARY)).retarget(Retarget::Humanoid);
    let target = Figure::new(rig_of(clip, &Asset::load(root.join(AVATAR)).unwrap()));
    let scaled = travel(&source.rig, "roll").translation[2] * target.leg_length() / source.leg_length();
    assert!((travel(&target.rig, "roll").translation[2] - scaled).abs() < 0.02 && scaled > 4.0);
    assert!(
        poses(&target.rig, "roll", 20).iter().all(|pose| target.place(pose, "hips").unwrap().length() < 1.5)
    );
}

#[test]
fn delta_from_rest_is_from_the_clips_own_rest() {
    let (folder, mut source) = (tempfile::tempdir().unwrap(), with_arms_out(90.0));
    let head = source.skeleton.find("head").unwrap();
    source.clips = vec![RawClip::new(
        "nod",
        vec![track(Target::Rotation(head), &[0.0], &Quat::from_rotation_x(0.5).to_array())],
    )];
    let nod = retargeted("nod", save(folder.path(), "t.gltf", gltf_of(&source))).additive(Reference::Rest);
    let def = RigDef::new().clip(nod).graph(Node::Empty).layer(Layer::new("nod", "nod").additive(true));
    let mut solo = Solo::new(&def, &mannequin::asset());
    let arm = solo.rig.skeleton().find("upper_arm_left").unwrap();
    assert!(Quat::from_array(solo.joint(arm).rotation).angle_between(Quat::IDENTITY) < 0.01);
    assert!(Quat::from_array(solo.joint(head).rotation).angle_between(Quat::from_rotation_x(0.5)) < 0.01);
}

#[test]
fn copying_other_bones_warns_of_the_fix() {
    let copied = |asset: &Asset| rig_of(ClipDef::new("walk").file(MANNEQUIN), asset).warnings().join("\n");
    let mut long_legs = joints_of(&mannequin::asset());
    let is_in_leg = |name: &str| ["shin", "foot", "toe"].iter().any(|bone| name.starts_with(bone));
    long_legs.iter_mut().filter(|joint| is_in_leg(&joint.0)).for_each(|joint| joint.2.w_axis.y -= 0.15);
    for (asset, what) in
        [(with_other_axes(&mannequin::asset(), 0, 1.0), "axes"), (body(&long_legs), "lengths")]
    {
        let warnings = copied(&asset);
        assert!(
            warnings.contains(&format!("in their {what},")) && warnings.contains("`retarget: Humanoid`"),
            "{warnings}"
        );
    }
    assert_eq!(copied(&with_arms_out(45.0)), "");
    let unrelated = RigDef::new().clip(ClipDef::new("walk").file(MANNEQUIN)).build_on(&toy([]));
    assert_refused(unrelated, ErrorKind::Invalid, &["`retarget: Humanoid`"]);
}

#[test]
fn retargeting_gives_one_hash_on_any_threads() {
    let def = RigDef::new()
        .clip_set(ClipSet::new(MANNEQUIN).retarget(Retarget::Humanoid))
        .clip(ClipDef::new("other").source("combo").mirror(true));
    let body = stick_figure(0.7, 4);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let hashes =
        [def.build_on(&body), pool.install(|| def.build_on(&body))].map(|rig| rig.unwrap().pose_hash());
    assert_eq!(hashes[0], hashes[1]);
}

proptest! {
    #![proptest_config(config(200))]

    /// Joints are moved, flattened, reversed and hung elsewhere.
    #[test]
    fn damaged_bodies_are_posed_or_refused(seed: u64) {
        let (mut random, asset) = (fastrand::Rng::with_seed(seed), mannequin::asset());
        let (mut joints, has_names) = (asset.skeleton.joints().to_vec(), random.bool());
        joints.iter_mut().filter(|_| !has_names).for_each(|joint| joint.name.clear());
        for _ in 0..random.usize(1..8) {
            let (index, other) = (random.usize(1..joints.len()), random.usize(..joints.len()));
            match random.u8(..6) {
                0 => joints[index].rest.translation = [0.0; 3],
                1 => joints[index].rest.scale[random.usize(..3)] = [0.0, -1.0, 1e6][random.usize(..3)],
                2 => joints[index].parent = (other < index).then_some(other),
                3 => joints[index].name = joints[other].name.clone(),
                4 => joints[index].rest.translation = [(); 3].map(|()| random.f32() - 0.5),
                _ => joints[index].rest.rotation = [(); 4].map(|()| random.f32() - 0.5),
            }
        }
        let mut damaged = asset.clone();
        damaged.skeleton = Skeleton::new(joints).unwrap();
        damaged.clips.truncate(1);
        let folder = tempfile::tempdir().unwrap();
        let file = save(folder.path(), "damaged.gltf", gltf_of(&damaged));
        let cases = [(retargeted("walk", MANNEQUIN), &damaged), (retargeted("walk", file).mirror(random.bool()), &asset), (ClipDef::new("walk").mirror(true), &damaged)];
        for (clip, body) in cases {
            if let Ok(rig) = RigDef::new().clip(clip).build_on(body) {
                prop_assert!(poses(&rig, "walk", 5).concat().iter().all(Mat4::is_finite));
            }
        }
    }
}

#[test]
fn swimmer_is_not_stood_up() {
    let (folder, face_down) =
        (tempfile::tempdir().unwrap(), Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    // Its file rests in its first frame.
    let mut swimmer = bent(&with_arms_out(90.0), "hips", face_down);
    let kicking = rest_pose(&bent(&swimmer, "thigh_left", Quat::from_rotation_x(0.3)).skeleton);
    swimmer.clips = vec![baked("swim", &swimmer, &[rest_pose(&swimmer.skeleton), kicking], 1.0)];
    let file = save(folder.path(), "swim.gltf", gltf_of(&swimmer));
    let figure = Figure::new(rig_of(retargeted("swim", file), &stick_figure(0.84, 3)));
    let pose = &poses(&figure.rig, "swim", 2)[0];
    assert!(
        degrees(figure.bone(pose, "hips", "head").unwrap(), Vec3::Z) < 2.0
            && figure.rig.warnings().is_empty()
    );
    assert!((0.75..1.0).contains(&figure.place(pose, "hips").unwrap().y));

    let figure = Figure::new(rig_of(retargeted("idle", MANNEQUIN), &swimmer));
    assert!(degrees(figure.bone(&poses(&figure.rig, "idle", 2)[0], "hips", "head").unwrap(), Vec3::Y) < 5.0);
}

#[test]
fn sparse_steps_and_splines_are_followed() {
    let (folder, mut source) = (tempfile::tempdir().unwrap(), stick_figure(1.0, 5));
    let turns =
        [Quat::IDENTITY, Quat::from_euler(glam::EulerRot::YXZ, 0.9, 0.3, 0.0), Quat::from_rotation_z(0.4)];
    let turning =
        |joint| track(Target::Rotation(joint), &[0.0, 1.0, 2.5], turns.map(<[f32; 4]>::from).as_flattened());
    source.clips = vec![RawClip::new("clip", [1, 3, 5, 8].map(turning).into())];
    for interpolation in ["LINEAR", "STEP", "CUBICSPLINE"] {
        let mut written = source.clone();
        if interpolation == "CUBICSPLINE" {
            let keys = turns.map(|turn| [[0.1, 0.0, 0.2, 0.0], turn.into(), [0.1, 0.0, 0.2, 0.0]]);
            let values = keys.as_flattened().as_flattened();
            let spline = |joint| {
                Track::new(Target::Rotation(joint), Interpolation::CubicSpline, [0.0, 1.0, 2.5], values)
            };
            written.clips[0].tracks = [1, 3, 5, 8].map(|joint| spline(joint).unwrap()).into();
        }
        let mut gltf = gltf_of(&written);
        let samplers = gltf["animations"][0]["samplers"].as_array_mut().unwrap();
        samplers.iter_mut().for_each(|sampler| sampler["interpolation"] = interpolation.into());
        let file = save(folder.path(), "clip.gltf", gltf);
        let own = RigDef::new().asset(&file).build().unwrap();
        let carried = Figure::new(rig_of(retargeted("clip", &file), &stick_figure(0.8, 2)));
        let [elbow, hand] = ["LeftForeArm", "LeftHand"].map(|name| own.skeleton().find(name).unwrap());
        for (theirs, ours) in poses(&own, "clip", 60).iter().zip(poses(&carried.rig, "clip", 60)) {
            let gap = degrees(
                at(theirs[hand]) - at(theirs[elbow]),
                carried.bone(&ours, "left_lower_arm", "left_hand").unwrap(),
            );
            assert!(gap < 0.5, "{interpolation}: {gap} degrees");
        }
    }
}
