//! Root motion's yaw, while a body is not upright.

use glam::{Mat4, Quat};
use throng::def::*;
use throng::*;

use crate::common::*;

fn pitch(degrees: f32) -> Quat {
    Quat::from_rotation_x(degrees.to_radians())
}

fn yaw(degrees: f32) -> Quat {
    Quat::from_rotation_y(degrees.to_radians())
}

fn roll(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

fn lean(degrees: f32, t: f32) -> Quat {
    roll(degrees * (std::f32::consts::PI * t).sin())
}

/// Plays hips that turn so over a second, on two rest poses, and holds their heading to `wanted` degrees.
#[track_caller]
fn assert_heading(turn: impl Fn(f32) -> Quat, wanted: impl Fn(f32) -> f32, within: f32) {
    for (rest, keys) in [(Quat::IDENTITY, 30), (pitch(-90.0) * yaw(40.0), 12)] {
        let times: Vec<f64> = (0..=keys).map(|key| f64::from(key) / f64::from(keys)).collect();
        let values: Vec<f32> = times.iter().flat_map(|&t| (turn(t as f32) * rest).to_array()).collect();
        let hips = Joint::new("hips", None, Transform { rotation: rest.to_array(), ..Transform::IDENTITY });
        let mut asset = Asset::new(Skeleton::new(vec![hips]).unwrap());
        asset.clips.push(RawClip::new("x", vec![track(Target::Rotation(0), &times, &values)]));
        let clip = ClipDef::new("x").root_motion(RootMotion::new("hips").yaw(true));
        let mut solo = Solo::new(&RigDef::new().clip(clip).graph(once("x")), &asset);
        for &time in &times[1..] {
            let (t, world) = (time as f32, solo.step(time - solo.time).world());
            let gap =
                yaw(wanted(t) - wanted(0.0)).angle_between(Quat::from_rotation_y(world.yaw)).to_degrees();
            assert!(gap <= within, "at {t} s the heading is {} degrees", world.yaw.to_degrees());
            let shown = Mat4::from(Matrix::from(world)) * Mat4::from(solo.pose(Space::Model).matrices(0)[0]);
            assert!(
                shown.abs_diff_eq(Mat4::from_quat(yaw(-wanted(0.0)) * turn(t) * rest), 0.01),
                "the pose at {t} s"
            );
        }
    }
}

#[test]
fn rolls_and_flips_keep_their_heading() {
    for sign in [1.0, -1.0] {
        assert_heading(|t| lean(5.0, t) * pitch(360.0 * sign * t), |_| 0.0, 4.0);
        assert_heading(|t| lean(25.0, t) * pitch(360.0 * sign * t), |_| 0.0, 15.0);
        assert_heading(|t| pitch(4.0 * t) * roll(360.0 * sign * t), |_| 0.0, 4.0);
        assert_heading(|t| yaw(70.0) * lean(5.0, t) * pitch(720.0 * sign * t), |_| 70.0, 6.0);
    }
}

#[test]
fn turn_within_a_flip_is_kept() {
    assert_heading(|t| yaw(90.0 * t) * pitch(360.0 * t), |t| 90.0 * t, 2.0);
    assert_heading(|t| yaw(400.0 * t) * pitch(-180.0 * t), |t| 400.0 * t, 2.0);
}

#[test]
fn lying_down_and_getting_up_keep_their_heading() {
    assert_heading(|t| yaw(30.0) * pitch(-90.0 * t), |_| 30.0, 0.5);
    assert_heading(|t| yaw(30.0) * pitch(180.0 * (1.0 - t)), |_| 30.0, 0.5);
    assert_heading(
        |t| roll(180.0 * (2.0 * t - 1.0).max(0.0)) * pitch(90.0 * (2.0 * t).min(1.0)),
        |_| 0.0,
        0.5,
    );
}

#[test]
fn body_that_is_never_upright_has_a_heading() {
    assert_heading(|t| roll(360.0 * t) * pitch(90.0 - 0.01 * (1.0 - t)), |_| 0.0, 0.5);
    assert_heading(|t| yaw(20.0 + 90.0 * t) * pitch(85.0), |t| 20.0 + 90.0 * t, 0.5);
    assert_heading(|t| yaw(20.0 + 90.0 * t) * pitch(180.0), |t| 20.0 + 90.0 * t, 0.5);
}
