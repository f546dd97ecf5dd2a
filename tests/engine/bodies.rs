//! Humanoids of many builds, made from the built-in one, and the means to measure their poses.

use std::path::{Path, PathBuf};

use base64::Engine;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use throng::def::*;
use throng::*;

pub const MANNEQUIN: &str = "@mannequin";
pub const LIBRARY: &str = "gltf/AnimationLibrary_Godot_Standard.gltf";
pub const AVATAR: &str = "characters/valid-avatar.glb";
pub const KNIGHT: &str = "gltf/Knight.glb";

/// Every humanoid among the real files, with a clip of its own if it has one, and whether +Z is up in that.
pub const HUMANOIDS: [(&str, &str, bool); 18] = [
    ("gltf/UAL_Core.glb", "Punch_Cross", false),
    (KNIGHT, "1H_Melee_Attack_Chop", false),
    ("gltf/GodotRobot.glb", "run", false),
    ("gltf/CesiumMan.glb", "#0", false),
    ("gltf/RobotExpressive.glb", "Dance", false),
    ("gltf/Kenney_fbx_via_blender.glb", "#0", false),
    ("gltf/pab_run_via_blender.glb", "#0", false),
    ("fbx/maya_kenney_character_7700_binary.fbx", "#0", false),
    ("fbx/pab_run.fbx", "#0", false),
    ("bvh/accad_Male1_C11_RunTurnLeft90.bvh", "#0", false),
    ("bvh/cmu_12_01_walk.bvh", "#0", false),
    ("bvh/cmu_131_01_max.bvh", "#0", false),
    ("bvh/pybvh_test2.bvh", "#0", false),
    ("bvh/pybvh_test3.bvh", "#0", true),
    ("bvh/blender_ual_roll.bvh", "#0", true),
    ("characters/human-male.glb", "", false),
    ("characters/human-sintel.glb", "", false),
    (AVATAR, "", false),
];

/// Every joint's model matrix.
pub type Pose = Vec<Mat4>;

pub fn at(matrix: Mat4) -> Vec3 {
    matrix.w_axis.truncate()
}

pub fn degrees(a: Vec3, b: Vec3) -> f32 {
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}

pub fn rest_pose(skeleton: &Skeleton) -> Pose {
    let mut pose = Pose::new();
    for joint in skeleton.joints() {
        pose.push(joint.parent.map_or(Mat4::IDENTITY, |parent| pose[parent]) * Mat4::from(joint.rest));
    }
    pose
}

/// That many poses, evenly from a clip's start to its end.
pub fn poses(rig: &Rig, clip: &str, count: usize) -> Vec<Pose> {
    let (clip, mut recipes) = (rig.find_clip(clip).unwrap(), Recipes::new(rig));
    for frame in 0..count {
        let time = rig.clip(clip).unwrap().length() * frame as f64 / (count - 1) as f64;
        recipes.push(&[Task::Sample { clip, time: time as f32, weight: 1.0 }]).unwrap();
    }
    let mut out = rig.pose_buffer(Space::Model, count).unwrap();
    Evaluator::new(rig).evaluate(&recipes, &mut out).unwrap();
    (0..count).map(|frame| out.matrices(frame).iter().map(|&matrix| matrix.into()).collect()).collect()
}

pub fn model_pose(solo: &mut crate::common::Solo) -> Pose {
    solo.pose(Space::Model).matrices(0).iter().map(|&matrix| matrix.into()).collect()
}

pub fn retargeted(name: &str, file: impl AsRef<Path>) -> ClipDef {
    ClipDef::new(name).file(file.as_ref()).retarget(Retarget::Humanoid)
}

pub fn rig_of(clip: ClipDef, asset: &Asset) -> Rig {
    RigDef::new().clip(clip).build_on(asset).unwrap()
}

/// A rig whose parts can be looked up in its poses.
pub struct Figure {
    pub rig: Rig,
    pub parts: Humanoid,
    pub rest: Pose,
}

impl Figure {
    pub fn new(rig: Rig) -> Self {
        Self { parts: rig.find_humanoid().unwrap(), rest: rest_pose(rig.skeleton()), rig }
    }

    pub fn place(&self, pose: &Pose, part: &str) -> Option<Vec3> {
        Some(at(pose[self.parts.joint(part)?]))
    }

    pub fn bone(&self, pose: &Pose, from: &str, to: &str) -> Option<Vec3> {
        Some(self.place(pose, to)? - self.place(pose, from)?)
    }

    pub fn leg_length(&self) -> f32 {
        let length = |from, to| self.bone(&self.rest, from, to).unwrap().length();
        length("left_upper_leg", "left_lower_leg") + length("left_lower_leg", "left_foot")
    }

    /// Where a direction of the rest pose has been turned to by a part.
    pub fn turned(&self, pose: &Pose, part: &str, direction: Vec3) -> Option<Vec3> {
        let joint = self.parts.joint(part)?;
        Some((pose[joint] * self.rest[joint].inverse()).transform_vector3(direction))
    }
}

/// A skeleton with its joints at those model matrices, and no clips.
pub fn body(joints: &[(String, Option<usize>, Mat4)]) -> Asset {
    let local = |(name, parent, model): &(String, Option<usize>, Mat4)| {
        let local = parent.map_or(*model, |parent| joints[parent].2.inverse() * *model);
        let (scale, rotation, translation) = local.to_scale_rotation_translation();
        let rest =
            Transform { translation: translation.into(), rotation: rotation.to_array(), scale: scale.into() };
        Joint::new(name, *parent, rest)
    };
    let mut asset = Asset::new(Skeleton::new(joints.iter().map(local).collect()).unwrap());
    asset.skins.push(Skin::new(joints.iter().map(|joint| joint.2.inverse().into()).enumerate()));
    asset
}

pub fn joints_of(asset: &Asset) -> Vec<(String, Option<usize>, Mat4)> {
    let joints = asset.skeleton.joints().iter().zip(rest_pose(&asset.skeleton));
    joints.map(|(joint, model)| (joint.name.clone(), joint.parent, model)).collect()
}

/// The same body with random axes at every joint, in other units, beneath a last-added armature that is turned and
/// scaled. Its joints come one later.
pub fn with_other_axes(asset: &Asset, seed: u64, units: f32) -> Asset {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut turn = || Quat::from_array([(); 4].map(|()| random.f32() - 0.5)).normalize();
    let scale = Vec3::splat([1.0, 0.01, 100.0][seed as usize % 3]);
    let mut joints =
        vec![("Armature".to_owned(), None, Mat4::from_scale_rotation_translation(scale, turn(), Vec3::ZERO))];
    for (name, parent, model) in joints_of(asset) {
        let model = Mat4::from_scale_rotation_translation(scale, turn(), at(model) * units);
        joints.push((name, Some(parent.map_or(0, |parent| parent + 1)), model));
    }
    body(&joints)
}

/// The built-in body, with a joint and all beneath it turned about that joint.
pub fn bent(asset: &Asset, name: &str, turn: Quat) -> Asset {
    let (mut joints, pivot) = (joints_of(asset), asset.skeleton.find(name).unwrap());
    let centre = Mat4::from_translation(at(joints[pivot].2));
    let mut is_beneath = vec![false; joints.len()];
    for (index, joint) in joints.iter_mut().enumerate() {
        is_beneath[index] = index == pivot || joint.1.is_some_and(|parent| is_beneath[parent]);
        if is_beneath[index] {
            joint.2 = centre * Mat4::from_quat(turn) * centre.inverse() * joint.2;
        }
    }
    body(&joints)
}

/// The built-in body with its arms raised sideways by that many degrees: 90 is a T pose.
pub fn with_arms_out(angle: f32) -> Asset {
    let left = bent(&mannequin::asset(), "upper_arm_left", Quat::from_rotation_z(angle.to_radians()));
    bent(&left, "upper_arm_right", Quat::from_rotation_z(-angle.to_radians()))
}

/// A clip of those poses, evenly over its length, with every channel of every joint.
pub fn baked(name: &str, asset: &Asset, poses: &[Pose], length: f64) -> RawClip {
    let times: Vec<f64> =
        (0..poses.len()).map(|frame| length * frame as f64 / (poses.len() - 1) as f64).collect();
    let mut tracks = Vec::new();
    for (index, joint) in asset.skeleton.joints().iter().enumerate() {
        let local =
            |pose: &Pose| joint.parent.map_or(pose[index], |parent| pose[parent].inverse() * pose[index]);
        let keys: Vec<_> = poses.iter().map(|pose| local(pose).to_scale_rotation_translation()).collect();
        let mut add = |target, values: Vec<f32>| tracks.push(crate::common::track(target, &times, &values));
        add(Target::Scale(index), keys.iter().flat_map(|key| key.0.to_array()).collect());
        add(Target::Rotation(index), keys.iter().flat_map(|key| key.1.to_array()).collect());
        add(Target::Translation(index), keys.iter().flat_map(|key| key.2.to_array()).collect());
    }
    RawClip::new(name, tracks)
}

/// The asset, with one of the built-in clips as its own.
pub fn with_clip(mut asset: Asset, clip: &str) -> Asset {
    let rig = rig_of(retargeted(clip, MANNEQUIN), &asset);
    let length = rig.clips().next().unwrap().1.length();
    asset.clips.push(baked(clip, &asset, &poses(&rig, clip, (length * 30.0).round() as usize + 1), length));
    asset
}

/// A glTF of the skeleton and its clips, which must be linear.
pub fn gltf_of(asset: &Asset) -> Value {
    let (mut bytes, mut accessors) = (Vec::<u8>::new(), Vec::new());
    let mut add = |numbers: &[f32], width: usize| {
        let shape = ["SCALAR", "", "VEC3", "VEC4"][width - 1];
        let (offset, count) = (bytes.len(), numbers.len() / width);
        accessors.push(json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": shape}));
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        accessors.len() - 1
    };
    let mut animations = Vec::new();
    for clip in &asset.clips {
        let (mut samplers, mut channels) = (Vec::new(), Vec::new());
        for track in &clip.tracks {
            let (path, width) = match track.target() {
                Target::Translation(_) => ("translation", 3),
                Target::Rotation(_) => ("rotation", 4),
                _ => ("scale", 3),
            };
            channels.push(
                json!({"sampler": samplers.len(), "target": {"node": track.target().joint(), "path": path}}),
            );
            samplers.push(json!({"input": add(track.times(), 1), "output": add(track.values(), width)}));
        }
        animations.push(json!({"name": clip.name, "samplers": samplers, "channels": channels}));
    }
    let joints = asset.skeleton.joints();
    let nodes = joints.iter().enumerate().map(|(index, Joint { name, rest, .. })| {
        let children: Vec<usize> = (0..joints.len()).filter(|&child| joints[child].parent == Some(index)).collect();
        json!({"name": name, "children": children, "translation": rest.translation, "rotation": rest.rotation, "scale": rest.scale})
    });
    let uri =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    json!({
        "asset": {"version": "2.0"}, "nodes": nodes.collect::<Value>(), "animations": animations, "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}], "buffers": [{"byteLength": bytes.len(), "uri": uri}],
    })
}

pub fn save(folder: &Path, name: &str, text: impl ToString) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, text.to_string()).unwrap();
    path
}

pub fn markers(rig: &Rig, clip: &str) -> Vec<(String, f64)> {
    let clip = rig.clip(rig.find_clip(clip).unwrap()).unwrap();
    clip.markers().iter().map(|marker| (marker.name.clone(), marker.time)).collect()
}

pub fn travel(rig: &Rig, clip: &str) -> Motion {
    rig.clip(rig.find_clip(clip).unwrap()).unwrap().travel()
}
