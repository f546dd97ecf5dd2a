//! One skeleton and one clip, written as different exporters would, and played across the files.

use glam::{Mat4, Quat, Vec3};
use proptest::prelude::*;
use throng::def::*;
use throng::*;

use crate::any_rig::pick;
use crate::common::*;
use crate::reference::config;

/// Each bone's name, parent and offset in metres.
const BONES: [(&str, Option<usize>, [f32; 3]); 5] = [
    ("Hips", None, [0.0, 1.0, 0.0]),
    ("Spine", Some(0), [0.0, 0.3, 0.0]),
    ("Head", Some(1), [0.0, 0.4, 0.05]),
    ("Leg", Some(0), [0.1, -0.5, 0.0]),
    ("Foot", Some(3), [0.0, -0.45, 0.1]),
];
const KEYS: [f64; 3] = [0.0, 0.4, 1.0];

/// A bone's true local transform at a key of the clip, or at rest.
fn local(bone: usize, key: Option<usize>) -> (Quat, Vec3) {
    let (rest, moved) = (Quat::from_rotation_z(0.2 * bone as f32), key.map_or(0.0, |key| 0.3 + key as f32));
    let travel = if bone == 0 { Vec3::new(0.2, -0.1, 0.7) * moved } else { Vec3::ZERO };
    (
        rest * Quat::from_axis_angle(Vec3::new(1.0, bone as f32, 0.5).normalize(), 0.4 * moved),
        Vec3::from(BONES[bone].2) + travel,
    )
}

/// How one file writes the character.
#[derive(Clone, Copy, Debug)]
struct Style {
    /// The file's units in a metre.
    units: f32,
    /// A node above the hips: its name, turn and scale.
    armature: Option<(&'static str, Quat, f32)>,
    /// The bone whose offset and rest rotation are on a node of their own, and whether that node has the keys.
    helper: Option<(usize, bool)>,
    /// A mesh comes before the head, with its name.
    has_namesake: bool,
    prefix: &'static str,
    has_skin: bool,
}

const PLAIN: Style =
    Style { units: 1.0, armature: None, helper: None, has_namesake: false, prefix: "", has_skin: true };

impl Style {
    fn random(random: &mut fastrand::Rng) -> Self {
        let quarter = std::f32::consts::FRAC_PI_2;
        let turn = pick(
            random,
            &[
                Quat::IDENTITY,
                Quat::from_rotation_x(quarter),
                Quat::from_rotation_x(-quarter),
                Quat::from_rotation_y(2.0 * quarter),
            ],
        );
        Self {
            units: pick(random, &[1.0, 1.0, 100.0, 1_000.0, 39.37]),
            armature: random
                .bool()
                .then(|| (pick(random, &["Armature", "Rig"]), turn, pick(random, &[1.0, 0.01, 100.0, 2.0]))),
            helper: random.bool().then(|| (random.usize(..5), random.bool())),
            has_namesake: random.bool(),
            prefix: pick(random, &["", "mixamorig:"]),
            has_skin: true,
        }
    }

    fn write(self) -> Asset {
        let transform = |(rotation, translation): (Quat, Vec3), scale: f32| Transform {
            translation: translation.into(),
            rotation: rotation.to_array(),
            scale: [scale; 3],
        };
        let (mut joints, mut bones, mut tracks) = (Vec::new(), Vec::new(), Vec::new());
        let (_, turn, scale) = self.armature.unwrap_or(("", Quat::IDENTITY, 1.0));
        joints.extend(
            self.armature.map(|(name, ..)| Joint::new(name, None, transform((turn, Vec3::ZERO), scale))),
        );
        let top = self.armature.map(|_| 0);
        joints.extend(self.has_namesake.then(|| Joint::new("Head", top, Transform::IDENTITY)));
        for (bone, (name, parent, _)) in BONES.into_iter().enumerate() {
            let written = |key| {
                let ((rotation, translation), above) =
                    (local(bone, key), if bone == 0 { turn.inverse() } else { Quat::IDENTITY });
                (above * rotation, above * translation * self.units / scale)
            };
            let (mut parent, mut rest) = (parent.map_or(top, |parent| Some(bones[parent])), written(None));
            let (mut keyed, mut keys) = (joints.len(), [0, 1, 2].map(|key| written(Some(key))));
            if let Some((_, has_keys)) = self.helper.filter(|helper| helper.0 == bone) {
                joints.push(Joint::new(
                    format!("{name}_$AssimpFbx$_{has_keys}"),
                    parent,
                    transform(rest, 1.0),
                ));
                if !has_keys {
                    (keyed, keys) = (
                        keyed + 1,
                        keys.map(|key| (rest.0.inverse() * key.0, rest.0.inverse() * (key.1 - rest.1))),
                    );
                }
                (parent, rest) = (Some(joints.len() - 1), (Quat::IDENTITY, Vec3::ZERO));
            }
            bones.push(joints.len());
            joints.push(Joint::new(format!("{}{name}", self.prefix), parent, transform(rest, 1.0)));
            tracks.push(track(
                Target::Rotation(keyed),
                &KEYS,
                keys.map(|key| key.0.to_array()).as_flattened(),
            ));
            tracks.extend((bone == 0).then(|| {
                track(Target::Translation(keyed), &KEYS, keys.map(|key| key.1.to_array()).as_flattened())
            }));
        }
        let mut asset = Asset::new(Skeleton::new(joints).unwrap());
        asset.skins.extend(
            self.has_skin.then(|| Skin::new(bones.into_iter().map(|joint| (joint, Matrix::IDENTITY)))),
        );
        asset.clips.push(RawClip::new("own", tracks));
        asset
    }
}

/// The body, with the other file's first clip as `other`, and what it reported.
fn with_clip_of(mut body: Asset, other: &Asset) -> (Asset, Vec<String>) {
    let (mut clip, report) = body.retarget(other, 0, &Default::default()).unwrap();
    clip.name = "other".into();
    body.clips.push(clip);
    (body, report)
}

/// The largest difference in the skinning matrices of two graphs, in each column as a share of its size.
fn gap(asset: &Asset, graphs: [Node; 2], size: f32) -> f32 {
    let [mut got, mut wanted] = graphs.map(|graph| Solo::new(&RigDef::new().graph(graph), asset));
    let gaps = [0.0, 0.23, 0.17, 0.5].map(|dt| {
        let (got, wanted) = (got.step(dt).pose(Space::Skinning), wanted.step(dt).pose(Space::Skinning));
        let each = got.matrices(0).iter().zip(wanted.matrices(0)).map(|(&got, &wanted)| {
            let (gap, scale) = (Mat4::from(got) - Mat4::from(wanted), Mat4::from(wanted).x_axis.length());
            (0..3).map(|axis| gap.col(axis).length() / scale).fold(gap.w_axis.length() / size, f32::max)
        });
        each.fold(0.0, f32::max)
    });
    gaps.into_iter().fold(0.0, f32::max)
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn clip_from_another_file_plays_as_the_bodys_own(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (ours, theirs) = (Style::random(&mut random), Style { has_skin: random.bool(), ..Style::random(&mut random) });
        let (asset, report) = with_clip_of(ours.write(), &theirs.write());
        prop_assert!(report.is_empty(), "{report:?}: {theirs:?} onto {ours:?}");
        let alone = gap(&asset, ["other".into(), "own".into()], 2.0 * ours.units);
        prop_assert!(alone < 3e-3, "off by {alone}: {theirs:?} onto {ours:?}");
        // Where the body's own keys are on a helper, the two clips share a turn between two joints.
        if ours.helper.is_none_or(|(_, has_keys)| !has_keys) {
            let blended = gap(&asset, [Blend::new("own", "other").weight(0.5).into(), "own".into()], 2.0 * ours.units);
            prop_assert!(blended < 3e-3, "the blend is off by {blended}: {theirs:?} onto {ours:?}");
        }
    }
}

#[test]
fn armature_that_carries_the_travel_may_be_turned_too() {
    let travelling = |turn: Quat, scale: f32| {
        let mut asset = Style { armature: Some(("Armature", turn, scale)), ..PLAIN }.write();
        let turns = [0.0, 1.0].map(|yaw| (Quat::from_rotation_y(yaw) * turn).to_array());
        asset.clips[0].tracks.push(track(Target::Rotation(0), &[0.0, 1.0], turns.as_flattened()));
        asset.clips[0].tracks.push(track(
            Target::Translation(0),
            &[0.0, 1.0],
            &[0.0, 0.0, 0.0, 1.0, 0.0, 2.0],
        ));
        asset
    };
    let files = [
        travelling(Quat::IDENTITY, 1.0),
        travelling(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2), 0.01),
    ];
    for (body, other) in [(0, 1), (1, 0)] {
        let (asset, report) = with_clip_of(files[body].clone(), &files[other]);
        let blended = gap(&asset, [Blend::new("own", "other").weight(0.5).into(), "own".into()], 2.0);
        assert!(report.is_empty() && blended < 3e-3, "off by {blended}: {report:?}");
    }
}

#[test]
fn bare_hips_in_the_armatures_space_stay_there() {
    let body = Style {
        armature: Some(("Armature", Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2), 0.01)),
        ..PLAIN
    }
    .write();
    let mut joints = body.skeleton.joints().to_vec();
    (joints[0].name, joints[0].rest) = ("Scene".into(), Transform::IDENTITY);
    let mut z_up_in_centimetres = body.clone();
    z_up_in_centimetres.skeleton = Skeleton::new(joints).unwrap();
    let (asset, report) = with_clip_of(body, &z_up_in_centimetres);
    assert!(report.is_empty() && gap(&asset, ["other".into(), "own".into()], 2.0) < 1e-6, "{report:?}");

    let (_, report) = with_clip_of(PLAIN.write(), &z_up_in_centimetres);
    assert!(
        report.len() == 1 && report[0].contains("tilted 90 degrees") && report[0].contains("up axis"),
        "{report:?}"
    );
}

#[test]
fn body_of_another_build_keeps_the_clips_translations() {
    let hips_at_end = |units: f32| {
        let (asset, report) = with_clip_of(PLAIN.write(), &Style { units, ..PLAIN }.write());
        (
            Solo::new(&RigDef::new().graph(once("other")), &asset).step(1.0).joint(0).translation[2]
                / local(0, Some(2)).1.z,
            report,
        )
    };
    for (units, wanted, warns) in
        [(1.12, 1.12, false), (2.0, 2.0, true), (112.0, 1.12, true), (17.7, 1.0, true)]
    {
        let (got, report) = hips_at_end(units);
        assert_near(got, wanted);
        assert_eq!(report.iter().any(|line| line.contains("times as long")), warns, "{report:?}");
    }
}

#[test]
fn mirror_written_on_another_axis_blends_as_the_same_pose() {
    let written = |rest_axis: usize, keyed_axis: Option<usize>| {
        let mirrored = |axis: usize| {
            let (scale, third) = (Vec3::ONE - 2.0 * Vec3::AXES[axis], Vec3::AXES[(3 - axis) % 3]);
            (
                if axis == 0 { Quat::IDENTITY } else { Quat::from_axis_angle(third, std::f32::consts::PI) },
                scale,
            )
        };
        let (turn, scale) = mirrored(rest_axis);
        let arm = Joint::new(
            "arm",
            None,
            Transform { rotation: turn.to_array(), scale: scale.into(), ..Transform::IDENTITY },
        );
        let mut asset = Asset::new(
            Skeleton::new(vec![
                arm,
                Joint::new("hand", Some(0), Transform::from_translation([1.0, 2.0, 3.0])),
            ])
            .unwrap(),
        );
        let (turn, scale) = mirrored(keyed_axis.unwrap_or(rest_axis));
        let keys = [0.0, 1.0].map(|angle| (Quat::from_rotation_y(angle) * turn).to_array());
        let mut tracks = vec![track(Target::Rotation(0), &[0.0, 1.0], keys.as_flattened())];
        tracks.extend(keyed_axis.map(|_| track(Target::Scale(0), &[0.0], &scale.to_array())));
        asset.clips.push(RawClip::new("own", tracks));
        asset
    };
    let styles = (0..3).flat_map(|rest| [None, Some(0), Some(1), Some(2)].map(|keyed| (rest, keyed)));
    for (ours, theirs) in styles.clone().flat_map(|ours| styles.clone().map(move |theirs| (ours, theirs))) {
        let (asset, _) = with_clip_of(written(ours.0, ours.1), &written(theirs.0, theirs.1));
        let blend = RigDef::new().graph(Blend::new("own", "other").weight(0.5));
        let hand =
            Vec3::from(Solo::new(&blend, &asset).step(0.5).pose(Space::Model).matrices(0)[1].translation());
        assert!(
            hand.abs_diff_eq(Quat::from_rotation_y(0.5) * Vec3::new(-1.0, 2.0, 3.0), 3e-3),
            "{hand}: {theirs:?} onto {ours:?}"
        );
    }
}
