//! Finding the parts of a humanoid.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3};
use serde_json::json;
use throng::def::*;
use throng::*;

use crate::bodies::*;
use crate::common::*;

/// Each has the names of the trunk; of the left leg and arm; and of the left thumb's and index finger's first joints,
/// where `#` counts along the finger. `{}` is the side, in the spellings at the end.
const CONVENTIONS: [(&str, [&str; 2]); 12] = [
    (
        "mixamorig7:Hips Spine Spine1 Spine2 Neck Head {}UpLeg {}Leg {}Foot {}ToeBase {}Shoulder {}Arm {}ForeArm {}Hand {}HandThumb# {}HandIndex#",
        ["Left", "Right"],
    ),
    (
        "Wright_Hips Spine Spine1 Spine2 Neck Head Wright_{}UpLeg Wright_{}Leg Wright_{}Foot {}ToeBase {}Shoulder R2_{}Arm R2_{}ForeArm R2_{}Hand {}HandThumb# {}HandIndex#",
        ["Left", "Right"],
    ),
    (
        "mixamorighips spine spine1 spine2 neck head mixamorig{}upleg mixamorig{}leg mixamorig{}foot {}toebase {}shoulder mixamorig{}arm mixamorig{}forearm mixamorig{}hand thumb# index#",
        ["left", "right"],
    ),
    (
        "pelvis spine_01 spine_02 spine_03 neck_01 head thigh_{} calf_{} foot_{} ball_{} clavicle_{} upperarm_{} lowerarm_{} hand_{} thumb_0#_{} index_0#_{}",
        ["l", "r"],
    ),
    (
        "Hips Spine Chest UpperChest Neck Head {}UpperLeg {}LowerLeg {}Foot {}Toes {}Shoulder {}UpperArm {}LowerArm {}Hand {}ThumbProximal# {}IndexProximal#",
        ["Left ", "Right "],
    ),
    (
        "DEF-spine DEF-spine.001 DEF-spine.002 DEF-spine.003 DEF-spine.004 DEF-spine.006 DEF-thigh.{} DEF-shin.{} DEF-foot.{} DEF-toe.{} DEF-shoulder.{} DEF-upper_arm.{} DEF-forearm.{} DEF-hand.{} DEF-thumb.0#.{} DEF-f_index.0#.{}",
        ["L", "R"],
    ),
    (
        "CC_Base_Hip CC_Base_Waist CC_Base_Spine01 CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head CC_Base_{}_Thigh CC_Base_{}_Calf CC_Base_{}_Foot CC_Base_{}_ToeBase CC_Base_{}_Clavicle CC_Base_{}_Upperarm CC_Base_{}_Forearm CC_Base_{}_Hand CC_Base_{}_Thumb# CC_Base_{}_Index#",
        ["L", "R"],
    ),
    (
        "Bip01~Pelvis Bip01~Spine Bip01~Spine1 Bip01~Spine2 Bip01~Neck Bip01~Head Bip01~{}~Thigh Bip01~{}~Calf Bip01~{}~Foot Bip01~{}~Toe0 Bip01~{}~Clavicle Bip01~{}~UpperArm Bip01~{}~Forearm Bip01~{}~Hand Bip01~{}~Finger0# Bip01~{}~Finger1#",
        ["L", "R"],
    ),
    (
        "Hips Chest Chest2 Chest3 Neck Head {}Hip {}Knee {}Ankle {}Toe {}Collar {}Shoulder {}Elbow {}Wrist {}Finger0# {}Finger1#",
        ["Left", "Right"],
    ),
    (
        "root lowerback upperback thorax lowerneck head {}femur {}tibia {}foot {}toes {}clavicle {}humerus {}radius {}wrist {}thumb# index#",
        ["l", "r"],
    ),
    (
        "hip abdomenLower abdomenUpper chest neck head {}ThighBend {}Shin {}Foot {}Toe {}Collar {}ShldrBend {}ForearmBend {}Hand {}Thumb# {}Index#",
        ["l", "r"],
    ),
    (
        "Hips Spine Chest Chest2 Neck Head {}leg {}knee {}ankle {}toe {}shoulder {}arm {}elbow {}wrist Thumb# IndexFinger#",
        ["Left ", "Right "],
    ),
];

/// The built-in body in another convention. Its other fingers are named after its index finger.
fn renamed((names, sides): (&str, [&str; 2])) -> Vec<(String, Option<usize>, Mat4)> {
    let (names, mut joints): (Vec<&str>, _) = (names.split(' ').collect(), joints_of(&mannequin::asset()));
    for (index, joint) in joints.iter_mut().enumerate().skip(1) {
        let (side, within) = index.checked_sub(7).map_or((0, 0), |beyond| (beyond / 23, beyond % 23));
        let name = match within.checked_sub(8) {
            _ if index < 7 => names[index - 1].to_owned(),
            None => names[6 + within].to_owned(),
            Some(bone) => {
                let finger = ["Index", "Index", "Middle", "Ring", "Pinky"][bone / 3];
                let name = names[14 + usize::from(bone >= 3)].replace('#', &(bone % 3 + 1).to_string());
                name.replace("Index", finger).replace("index", &finger.to_lowercase())
            }
        };
        joint.0 = name.replace("{}", sides[side]).replace('~', " ");
    }
    joints[0].0 = "Armature".into();
    joints
}

fn parts(asset: &Asset) -> Vec<(String, usize)> {
    asset.find_humanoid().unwrap().parts().collect()
}

fn given(parts: &[(&str, &str)]) -> BTreeMap<String, String> {
    parts.iter().map(|&(part, joint)| (part.to_owned(), joint.to_owned())).collect()
}

#[test]
fn every_convention_of_names_gives_the_same_parts() {
    let wanted = parts(&mannequin::asset());
    assert_eq!(wanted.len(), 52);
    for convention in CONVENTIONS {
        let asset = body(&renamed(convention));
        assert_eq!(parts(&asset), wanted, "{}", convention.0);
        assert_eq!(asset.find_humanoid().unwrap().warnings(), [""; 0], "{}", convention.0);
    }
}

#[test]
fn shape_alone_gives_the_parts_with_a_warning() {
    for (angle, facing) in [(0.0, 0.0), (45.0, 3.0), (90.0, 1.5)] {
        let mut joints = joints_of(&bent(&with_arms_out(angle), "root", glam::Quat::from_rotation_y(facing)));
        joints.iter_mut().enumerate().for_each(|(index, joint)| joint.0 = format!("Bone.{index:03}"));
        assert_eq!(parts(&body(&joints)), parts(&mannequin::asset()));
        let warnings = rig_of(retargeted("walk", MANNEQUIN), &body(&joints)).warnings().join("\n");
        assert!(warnings.contains("guessed from its shape") && warnings.contains("`humanoid`"), "{warnings}");
    }
}

/// Rigify's bones hang from controls, have a second joint each, and are repeated under other prefixes.
#[test]
fn loose_bones_and_twist_joints_are_followed() {
    let plain = renamed(CONVENTIONS[5]);
    let controls = plain.iter().map(|joint| (joint.0.replace("DEF-", "ORG-"), joint.1, joint.2));
    let (mut joints, mut moved): (Vec<_>, Vec<usize>) = (controls.collect(), vec![0]);
    for (name, parent, model) in plain.iter().skip(1).cloned() {
        let (above, is) = (parent.unwrap(), |words: &[&str]| words.iter().any(|word| name.contains(word)));
        let mut parent = if is(&["thigh", "shoulder", "upper_arm", ".01."]) { above } else { moved[above] };
        if is(&["shin", "foot", "forearm", "hand"]) {
            let middle = Mat4::from_translation(at(model).midpoint(at(plain[above].2)));
            joints.push((format!("{}.001", plain[above].0), Some(parent), middle));
            parent = joints.len() - 1;
        }
        moved.push(joints.len());
        joints.push((name, Some(parent), model));
    }
    let wanted: Vec<_> =
        parts(&mannequin::asset()).into_iter().map(|(part, joint)| (part, moved[joint])).collect();
    assert_eq!(parts(&body(&joints)), wanted);
    let own = poses(&rig_of(ClipDef::new("combo"), &mannequin::asset()), "combo", 16);
    for (own, carried) in
        own.iter().zip(poses(&rig_of(retargeted("combo", MANNEQUIN), &body(&joints)), "combo", 16))
    {
        assert!((1..own.len()).all(|joint| at(own[joint]).distance(at(carried[moved[joint]])) < 3e-3));
    }
}

#[test]
fn names_on_the_wrong_sides_are_exchanged() {
    let swapped = body(&renamed((CONVENTIONS[3].0, ["r", "l"])));
    assert_eq!(parts(&swapped), parts(&mannequin::asset()));
    assert!(swapped.find_humanoid().unwrap().warnings()[0].contains("\"thigh_l\" is on its right"));
}

#[test]
fn vrm_tables_name_the_parts() {
    let (folder, mut joints) = (tempfile::tempdir().unwrap(), joints_of(&mannequin::asset()));
    joints.iter_mut().for_each(|joint| joint.0 = "node".into());
    let mut table =
        vec![("hips", 1), ("spine", 2), ("chest", 4), ("head", 6), ("leftThumbDistal", 17), ("jaw", 999)];
    table.extend([("leftUpperLeg", 7), ("leftLowerLeg", 8), ("leftUpperArm", 12), ("leftLowerArm", 13)]);
    table.extend([
        ("rightUpperLeg", 30),
        ("rightLowerLeg", 31),
        ("rightUpperArm", 35),
        ("rightLowerArm", 36),
    ]);
    let listed: Vec<_> = table.iter().map(|(bone, node)| json!({"bone": bone, "node": node})).collect();
    let keyed: serde_json::Map<_, _> =
        table.iter().map(|(bone, node)| (bone.to_string(), json!({"node": node}))).collect();
    for (extension, bones) in
        [("VRM", json!(listed)), ("VRMC_vrm", json!(keyed)), ("VRMC_vrm_animation", json!(keyed))]
    {
        let mut asset = body(&joints);
        asset.clips =
            vec![RawClip::new("wave", vec![track(Target::Rotation(36), &[0.0], &[0.0, 0.0, 0.0, 1.0])])];
        let mut gltf = gltf_of(&asset);
        let plain = Rig::load(save(folder.path(), "plain.gltf", gltf.clone())).unwrap();
        gltf["extensions"] = json!({extension: {"humanoid": {"humanBones": bones}}});
        let rig = Rig::load(save(folder.path(), "avatar.vrm", gltf)).unwrap();
        // The table adds joints, and moves none.
        let [few, all] = [&plain, &rig].map(|rig| rig.skeleton().joints());
        assert!(few.len() < all.len() && all.starts_with(few));
        for rig in [Rig::from_baked(&rig.to_baked()).unwrap(), rig] {
            let humanoid = rig.find_humanoid().unwrap();
            let node = |part| humanoid.joint(part).and_then(|joint| rig.skeleton().joints()[joint].node);
            let found = ["chest", "upper_chest", "right_lower_leg", "left_thumb_3"].map(node);
            assert_eq!(
                (found, humanoid.warnings()),
                ([Some(4), None, Some(31), Some(17)], &[][..]),
                "{extension}"
            );
        }
    }
}

#[test]
fn parts_can_be_corrected_or_all_given() {
    let corrected =
        RigDef::new().humanoid(given(&[("Head", "neck"), ("left_toes", ""), ("leftIndex1", "#21")]));
    let humanoid = corrected.build_on(&mannequin::asset()).unwrap().find_humanoid().unwrap();
    let found = ["head", "neck", "left_toes", "left_index_1", "right_toes"].map(|part| humanoid.joint(part));
    assert_eq!(found, [Some(5), None, None, Some(21), Some(33)]);

    // With no names, and every joint a root, only a whole map can tell.
    let own = joints_of(&mannequin::asset());
    let loose: Vec<_> =
        own.iter().enumerate().map(|(index, joint)| (format!("j{index}"), None, joint.2)).collect();
    let map =
        parts(&mannequin::asset()).into_iter().map(|(part, joint)| (part, format!("j{joint}"))).collect();
    let def = RigDef::new().clip(retargeted("combo", MANNEQUIN));
    assert_refused(def.build_on(&body(&loose)), ErrorKind::Invalid, &["not a humanoid"]);
    let rig = def.humanoid(map).build_on(&body(&loose)).unwrap();
    let wanted = poses(&rig_of(ClipDef::new("combo"), &mannequin::asset()), "combo", 16).concat();
    let gaps = wanted.into_iter().zip(poses(&rig, "combo", 16).concat()).map(|(a, b)| at(a).distance(at(b)));
    assert_eq!(gaps.enumerate().find(|(_, gap)| *gap > 3e-3), None);

    let slip = RigDef::new().humanoid(given(&[("left_hand", "hand_right")])).build_on(&mannequin::asset());
    assert!(slip.unwrap().warnings()[0].contains("faces away from its toes"));
    let paired = retargeted("walk", MANNEQUIN).joint_names(given(&[("neck", "head")]));
    assert_refused(
        RigDef::new().clip(paired).build_on(&mannequin::asset()),
        ErrorKind::Invalid,
        &["`humanoid`"],
    );

    let refused = |parts: &[(&str, &str)], kind, words: &[&str]| {
        assert_refused(RigDef::new().humanoid(given(parts)).build_on(&mannequin::asset()), kind, words);
    };
    refused(&[("left_hnad", "hand_left")], ErrorKind::UnknownName, &["humanoid.left_hnad", "\"left_hand\""]);
    refused(&[("left_hand", "hand_lfet")], ErrorKind::UnknownName, &["humanoid.left_hand", "\"hand_left\""]);
    refused(&[("hips", "")], ErrorKind::Invalid, &["humanoid.hips", "every humanoid has"]);
    refused(&[("head", "neck"), ("neck", "neck")], ErrorKind::Invalid, &["also given as head"]);
    refused(
        &[("left_upper_arm", "forearm_left"), ("left_lower_arm", "upper_arm_left")],
        ErrorKind::Invalid,
        &["beneath it"],
    );
}

#[test]
fn non_humanoid_is_refused() {
    let walk = RigDef::new().clip(retargeted("walk", MANNEQUIN));
    let words =
        ["asset: ", "not a humanoid", "left_upper_arm, left_lower_arm", "`humanoid: {\"left_upper_arm\": "];
    assert_refused(walk.build_on(&toy([])), ErrorKind::Invalid, &words);
    let mut one_armed = joints_of(&mannequin::asset());
    one_armed.truncate(34);
    assert_refused(
        walk.build_on(&body(&one_armed)),
        ErrorKind::Invalid,
        &["found: right_upper_arm, right_lower_arm."],
    );

    for file in ["gltf/Fox.glb", "gltf/SketchfabFox_draco.glb", "gltf/RecursiveSkeletons.glb"] {
        let Some(path) = real(file) else { return };
        assert_refused(walk.clone().asset(&path).build(), ErrorKind::Invalid, &words);
        let from_it =
            RigDef::new().clip(retargeted("walk", &path).source("#0")).build_on(&mannequin::asset());
        assert_refused(from_it, ErrorKind::Invalid, &["clips[0]: ", file, words[1], words[2]]);
    }
    // One who insists is believed.
    let forelegs = given(&[("left_upper_arm", "b_LeftUpperArm_09")]);
    assert!(walk.asset(real("gltf/Fox.glb").unwrap()).humanoid(forelegs).build().is_ok());
}

#[test]
fn real_files_have_their_parts_found() {
    let cases = [
        (KNIGHT, "hips head upperarm.l lowerarm.l hand.l upperleg.l lowerleg.l foot.l"),
        (AVATAR, "Hips Head LeftArm LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot"),
        ("gltf/GodotRobot.glb", "hip head r-arm r-forearm - r-thigh r-leg r-foot"),
        ("gltf/RobotExpressive.glb", "Body Head UpperArm.L LowerArm.L - UpperLeg.L LowerLeg.L Foot.L"),
        ("fbx/pab_run.fbx", "Pelvis Head LeftArm LeftForeArm Lefthand LeftUpLeg LeftLeg LeftFoot"),
        ("bvh/cmu_131_01_max.bvh", "Hips Head LeftShoulder LeftElbow lhand LeftHip LeftKnee LeftAnkle"),
    ];
    let parts = [
        "hips",
        "head",
        "left_upper_arm",
        "left_lower_arm",
        "left_hand",
        "left_upper_leg",
        "left_lower_leg",
        "left_foot",
    ];
    for (file, wanted) in cases {
        let Some(path) = real(file) else { return };
        let asset = Asset::load(path).unwrap();
        let humanoid = asset.find_humanoid().unwrap();
        let names =
            parts.map(|part| humanoid.joint(part).map_or("-", |joint| &asset.skeleton.joints()[joint].name));
        assert_eq!(names.join(" "), wanted);
    }
    // It has no names, and its feet point along +X.
    let figure = Figure::new(Rig::load(real("gltf/CesiumMan.glb").unwrap()).unwrap());
    assert!(degrees(figure.bone(&figure.rest, "right_hand", "left_hand").unwrap(), Vec3::NEG_Z) < 5.0);
}

#[test]
fn huge_skeletons_are_searched_to_the_end() {
    let joint = |name: &str, parent| Joint::new(name, parent, Transform::from_translation([0.1, 0.2, 0.0]));
    let name = |index: usize| ["LeftArm", "RightLeg", "LeftForeArm", "Head", "hips", "LeftHand"][index % 6];
    for parent in [
        |index: usize| index.checked_sub(1),
        |index: usize| (index > 0).then_some(0),
        |index: usize| Some(index.checked_sub(1)? / 2),
    ] {
        let joints = (0..limits::JOINTS).map(|index| joint(name(index), parent(index)));
        let mut asset = Asset::new(Skeleton::new(joints.collect()).unwrap());
        assert_refused(asset.find_humanoid(), ErrorKind::Invalid, &["not a humanoid"]);
        asset.clips = vec![turned("turn", glam::Quat::from_rotation_y(1.0))];
        assert_eq!(rig_of(ClipDef::new("turn").mirror(true), &asset).clips().len(), 1);
    }
}

/// SMPL and Kinect have an `ankle` before the `foot`, which is their toes, and a `wrist` before the palm.
#[test]
fn ankle_and_wrist_come_before_foot_and_hand() {
    let mut joints = joints_of(&mannequin::asset());
    for (name, ..) in &mut joints {
        *name = name
            .replace("foot", "ankle")
            .replace("toe", "foot")
            .replace("hand", "wrist")
            .replace("middle_3", "hand");
    }
    let humanoid = body(&joints).find_humanoid().unwrap();
    let found = ["left_foot", "left_toes", "left_hand"].map(|part| humanoid.joint(part));
    assert_eq!((found, humanoid.warnings()), ([Some(9), Some(10), Some(14)], &[][..]));

    // A correction anywhere in a limb settles which side is which.
    let swapped = body(&renamed((CONVENTIONS[3].0, ["r", "l"])));
    let rig = RigDef::new().humanoid(given(&[("left_toes", "ball_l")])).build_on(&swapped).unwrap();
    assert_eq!(rig.find_humanoid().unwrap().joint("left_upper_leg"), swapped.skeleton.find("thigh_l").ok());
}

/// Biped hangs its thighs from the spine, and its twist links beside the bones that they are in.
#[test]
fn parts_that_hang_elsewhere_move_and_are_masked_as_in_a_body() {
    let mut joints = renamed(CONVENTIONS[7]);
    (joints[7].1, joints[30].1) = (Some(2), Some(2));
    let [start, middle] =
        [0.0, 0.5].map(|share| Mat4::from_translation(at(joints[12].2).lerp(at(joints[13].2), share)));
    joints.extend([
        ("Bip01 LUpArmTwist".into(), Some(11), start),
        ("Bip01 LUpArmTwist1".into(), Some(53), middle),
    ]);
    let rig = mannequin::build_on(&mannequin::def(), &body(&joints)).unwrap();
    for pose in poses(&rig, "combo", 12) {
        assert!(at(pose[54]).distance(at(pose[12]).midpoint(at(pose[13]))) < 2e-3);
    }
    let [mut waving, mut idle] = [(); 2].map(|()| Solo::of(rig.clone()));
    [&mut waving, &mut idle].into_iter().for_each(|solo| _ = solo.set("speed", 4.0_f32).step(2.0));
    waving.fire("wave").step(0.7);
    idle.step(0.7);
    assert_eq!(waving.joint(8), idle.joint(8));
    assert_ne!(waving.joint(36), idle.joint(36));
}
