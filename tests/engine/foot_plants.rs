//! Where `foot_plants` puts its markers.

use std::f64::consts::PI;

use throng::def::*;
use throng::*;

use crate::common::*;

#[test]
fn foot_plants_are_found_where_the_feet_land() {
    let feet = [("left", "toe_left"), ("right", "toe_right")]
        .map(|(name, joint)| (name.to_owned(), joint.to_owned()));
    let def = ["run", "walk_back", "idle"]
        .into_iter()
        .fold(RigDef::new(), |def, clip| def.clip(ClipDef::new(clip).foot_plants(feet.clone().into())));
    let rig = def.build_on(&mannequin::asset()).unwrap();
    for (_, clip) in rig.clips().take(2) {
        assert_eq!(clip.markers().len(), 2, "{}", clip.name());
        for (foot, phase) in [("left", 1.0), ("right", 0.5)] {
            let gap = (clip.marker(foot).unwrap().time / clip.length() - phase).abs();
            assert!(gap.min(1.0 - gap) < 0.1, "{} {foot}: {gap}", clip.name());
        }
    }
    assert!(rig.clips().last().unwrap().1.markers().is_empty());
}

/// Joint `a` takes a step of 1 m for each lift. Each second, it swings for the first half and stands for the second.
/// Like a real foot it rises early, and is down to the ground while it still has its top speed.
fn captured_steps(lifts: &[f64], ground_speed: f64) -> Vec<[f64; 3]> {
    let place = |frame: usize| {
        let (step, swung) = (frame / 60, (frame % 60) as f64 / 30.0);
        let lift = lifts.get(step).unwrap_or(&0.0) * (PI * (swung / 0.55).min(1.0)).sin();
        let covered = step as f64 + 0.5 - 0.5 * (PI * swung.min(1.0)).cos();
        [0.0, lift, covered - ground_speed * frame as f64 / 60.0]
    };
    (0..=60 * lifts.len()).map(place).collect()
}

fn plants(path: &[[f64; 3]], clip: ClipDef) -> Vec<f64> {
    let times: Vec<f64> = (0..path.len()).map(|frame| frame as f64 / 60.0).collect();
    let values: Vec<f32> = path.as_flattened().iter().map(|&value| value as f32).collect();
    // Joint `b` gives the skeleton a size.
    let head = track(Target::Translation(1), &[0.0], &[0.0, 1.0, 0.0]);
    let asset = toy([RawClip::new("x", vec![track(Target::Translation(0), &times, &values), head])]);
    let clip = clip.foot_plants([("foot".to_owned(), "a".to_owned())].into());
    let rig = RigDef::new().clip(clip).build_on(&asset).unwrap();
    rig.clips().next().unwrap().1.markers().iter().map(|marker| marker.time).collect()
}

fn assert_close(found: &[f64], wanted: &[f64]) {
    let is_close = found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.08);
    assert!(is_close && found.len() == wanted.len(), "{found:?} is not {wanted:?}");
}

#[test]
fn foot_that_skims_the_ground_is_planted_when_it_stops() {
    let (travelling, on_the_spot) = (captured_steps(&[0.15; 2], 0.0), captured_steps(&[0.15; 2], 1.0));
    assert_close(&plants(&travelling, ClipDef::new("x")), &[0.5, 1.5]);
    assert_close(&plants(&on_the_spot, ClipDef::new("x")), &[0.5, 1.5]);
    assert_close(&plants(&travelling, ClipDef::new("x").root_motion(RootMotion::new("a"))), &[0.5, 1.5]);
}

#[test]
fn low_step_is_found_beside_a_high_one() {
    assert_close(&plants(&captured_steps(&[0.5, 0.05, 0.5], 0.0), ClipDef::new("x")), &[0.5, 1.5, 2.5]);
}

#[test]
fn foot_that_only_slides_is_not_planted() {
    assert_close(&plants(&captured_steps(&[0.15, 0.002, 0.15], 0.0), ClipDef::new("x")), &[0.5, 2.5]);
}

#[test]
fn first_frame_far_from_the_rest_hides_no_step() {
    let mut path = captured_steps(&[0.15; 2], 0.0);
    path[0] = [3.0, 0.0, 3.0];
    assert_close(&plants(&path, ClipDef::new("x")), &[0.5, 1.5]);
}

/// The times are those at which each ankle has slowed to about 1 m/s.
#[test]
fn captured_footfalls_are_all_found() {
    let Some(folder) = real("bvh") else { return };
    let takes: [(_, _, &[f64]); 4] = [
        ("B3_Walk", "LeftFoot", &[0.48, 1.6, 2.7, 3.83, 4.96]),
        ("B3_Walk", "RightFoot", &[1.03, 2.13, 3.25, 4.38, 5.53]),
        ("C11_RunTurnLeft90", "LeftFoot", &[0.52, 0.9, 1.4, 2.05]),
        ("C11_RunTurnLeft90", "RightFoot", &[0.22, 0.7, 1.14, 1.73]),
    ];
    for (take, foot, wanted) in takes {
        let clip = ClipDef::new("take").source("#0").looping(Looping::Once);
        let clip = clip.root_motion(RootMotion::new("Hips").yaw(true));
        let def = RigDef::new().clip(clip.foot_plants([("foot".to_owned(), foot.to_owned())].into()));
        let rig = def.asset(folder.join(format!("accad_Male1_{take}.bvh"))).build().unwrap();
        let markers = rig.clips().next().unwrap().1.markers();
        assert_close(&markers.iter().map(|marker| marker.time).collect::<Vec<_>>(), wanted);
    }
}
