//! FBX takes, against their curves' own formulas.

use throng::def::*;
use throng::*;

use crate::common::*;
use crate::fbx_text::{CUBIC, Curve, Fbx, HOLDS, TAKES_NEXT, curve};

const NODES: [&str; 3] = ["hub", "arm", "tip"];

fn load(fbx: &Fbx) -> Asset {
    Asset::from_bytes(fbx.text().as_bytes(), &ImportOptions::default()).unwrap()
}

fn one_curve(range: [f64; 2], curve: Curve) -> Asset {
    load(&Fbx::chain(&NODES, false).take("take", range, &[curve]))
}

/// A joint's model matrix, some seconds into the rig's first clip.
fn model(rig: &Rig, joint: &str, time: f64) -> Matrix {
    let sample = Sample { clip: rig.clips().next().unwrap().0, time: time as f32, weight: 1.0 };
    let mut poses = rig.pose_buffer(Space::Model, 1).unwrap();
    Evaluator::new(rig).blend(&[sample], 1, &mut poses).unwrap();
    poses.matrices(0)[rig.skeleton().find(joint).unwrap()]
}

/// Holds the hub's X to a formula, on frames at 24 Hz and between them.
#[track_caller]
fn assert_x(asset: &Asset, wanted: impl Fn(f64) -> f64) {
    let rig = RigDef::new().build_on(asset).unwrap();
    assert_eq!(rig.warnings(), [""; 0]);
    for time in (0..=(asset.clips[0].length * 72.0) as u32).map(|third| f64::from(third) / 72.0) {
        let got = f64::from(model(&rig, "hub", time).translation()[0]);
        assert!((got - wanted(time)).abs() < 2e-3, "at {time} s it is {got}, not {}", wanted(time));
    }
}

#[test]
fn curves_go_on_past_their_keys_as_the_file_says() {
    let keys = [(0.0, 0.0), (0.125, 2.0), (0.5, 1.0)];
    let within = |time: f64| if time < 0.125 { 16.0 * time } else { 2.0 - (time - 0.125) / 0.375 };
    let with = |after| one_curve([0.0, 2.9], Curve { after, ..curve(0, "Translation", 'X', &keys) });
    assert_x(&with('C'), |time| within(time.min(0.5)));
    assert_x(&with('R'), |time| if time == 0.5 { 1.0 } else { within(time % 0.5) });
    assert_x(&with('M'), |time| within(0.5 - (time % 1.0 - 0.5).abs()));
    assert_x(&with('A'), |time| within(time % 0.5) + (time / 0.5).floor());
}

#[test]
fn steps_keep_their_value_on_each_frame() {
    let keys = [(0.0, 1.0), (0.25, 5.0), (0.5, 2.0)];
    let with = |flags| one_curve([0.0, 1.0], Curve { flags, ..curve(0, "Translation", 'X', &keys) });
    assert_x(&with(HOLDS), |time| keys[((time * 4.0) as usize).min(2)].1);
    assert_x(&with(TAKES_NEXT), |time| keys[((time * 4.0).ceil() as usize).min(2)].1);
}

#[test]
fn rotations_follow_their_angles_through_whole_turns_and_between_frames() {
    type DegreesAt<'a> = &'a dyn Fn(f64) -> f64;
    let ease = |t: f64| t * t * (3.0 - 2.0 * t);
    let (long, quick) = ([(0.0, 0.0), (10.0, 3_600.0)], [(0.0, 0.0), (1.0 / 24.0, 170.0)]);
    let cases: [(Curve, f64, DegreesAt); 2] = [
        (curve(0, "Rotation", 'Z', &long), 10.0, &|share| 3_600.0 * share),
        (Curve { flags: CUBIC, ..curve(0, "Rotation", 'Z', &quick) }, 1.0 / 24.0, &|share| {
            170.0 * ease(share)
        }),
    ];
    for (curve, length, degrees) in cases {
        let rig = RigDef::new().build_on(&one_curve([0.0, length], curve)).unwrap();
        for share in (0..=97).map(|step| f64::from(step) / 97.0) {
            let ([x, y, _], (sine, cosine)) =
                (model(&rig, "tip", share * length).translation(), degrees(share).to_radians().sin_cos());
            let gap = (f64::from(x) - 2.0 * cosine).hypot(f64::from(y) - 2.0 * sine) / 2.0;
            assert!(
                gap < 5e-4 || rig.warnings().iter().any(|warning| warning.contains("is off by up to")),
                "{gap} at {share}"
            );
            assert!(gap < 2e-3, "{gap} at {share}");
        }
    }
}

#[test]
fn take_runs_over_its_range_at_any_timecode() {
    for start in [-1.0, 0.0, 3_600.0, 36_000.0 + 1.0 / 24.0] {
        let asset = one_curve(
            [start, start + 2.0],
            curve(0, "Translation", 'X', &[(start, 0.0), (start + 2.0, 2.0)]),
        );
        assert!((asset.clips[0].exact_start() - start).abs() < 1e-6 && asset.clips[0].length == 2.0);
        assert_x(&asset, |time| time);
    }
}

#[test]
fn take_that_is_too_long_or_repeats_too_often_is_refused() {
    let refusal = |range, curve| {
        Asset::from_bytes(
            Fbx::chain(&NODES, false).take("take", range, &[curve]).text().as_bytes(),
            &ImportOptions::default(),
        )
    };
    assert_refused(
        refusal([0.0, 1e6], curve(0, "Rotation", 'Z', &[(0.0, 0.0), (1e6, 1.0)])),
        ErrorKind::Limit,
        &["\"take\"", "14400 s"],
    );
    let buzz = Curve { after: 'R', ..curve(0, "Rotation", 'Z', &[(0.0, 0.0), (1e-6, 1.0)]) };
    assert_refused(refusal([0.0, 1e4], buzz), ErrorKind::Limit, &["\"hub\"", "repeats"]);
    assert_eq!(
        one_curve([0.0, 1e6], curve(0, "Rotation", 'Z', &[(0.0, 0.0), (2.0, 1.0)])).clips[0].length,
        2.0
    );
}

#[test]
fn only_take_that_moves_is_the_default() {
    let fbx = Fbx::chain(&NODES, false)
        .take("Take 001", [0.0, 3.0], &[curve(0, "Translation", 'X', &[(0.0, 7.0), (3.0, 7.0)])])
        .take("mixamo.com", [0.0, 1.0], &[curve(0, "Translation", 'X', &[(0.0, 0.0), (1.0, 1.0)])]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("walk.fbx");
    std::fs::write(&path, fbx.text()).unwrap();
    let body = load(&Fbx::chain(&NODES, false));
    let rigs = [
        Rig::load(&path),
        RigDef::new().build_on(&load(&fbx)),
        RigDef::new().clip(ClipDef::new("walk").file(&path)).build_on(&body),
    ];
    for rig in rigs.map(Result::unwrap) {
        assert_near(Solo::of(Rig::from_baked(&rig.to_baked()).unwrap()).step(0.25).value(), 0.25);
    }
}

#[test]
fn scale_that_children_ignore_plays_from_another_file() {
    let (stretch, bend) = ([(0.0, 1.0), (1.0, 3.0)], [(0.0, 0.0), (1.0, 60.0)]);
    let curves = [
        curve(0, "Scaling", 'X', &stretch),
        curve(1, "Rotation", 'Z', &bend),
        curve(1, "Scaling", 'Y', &stretch),
    ];
    let fbx = Fbx::chain(&NODES, true).take("take", [0.0, 1.0], &curves);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stretch.fbx");
    std::fs::write(&path, fbx.text()).unwrap();
    let mut body = load(&Fbx::chain(&NODES, true));
    body.skins.push(Skin::new((0..3).map(|joint| (joint, Matrix::IDENTITY))));
    let mut solo = Solo::new(&RigDef::new().clip(ClipDef::new("take").file(&path)), &body);
    assert_eq!(solo.rig.warnings(), [""; 0]);

    let bent = glam::Quat::from_rotation_z(30_f32.to_radians());
    let arm = glam::Vec3::new(2.0, 0.0, 0.0);
    let wanted = [
        ([2.0, 1.0, 1.0], glam::Quat::IDENTITY, glam::Vec3::ZERO),
        ([1.0, 2.0, 1.0], bent, arm),
        ([1.0; 3], bent, arm + bent * glam::Vec3::X),
    ];
    for (&got, (scale, rotation, place)) in
        solo.step(0.5).pose(Space::Skinning).matrices(0).iter().zip(wanted)
    {
        let wanted = glam::Mat4::from_scale_rotation_translation(scale.into(), rotation, place);
        assert!(glam::Mat4::from(got).abs_diff_eq(wanted, 3e-3), "{got:?} is not {wanted}");
    }
}
