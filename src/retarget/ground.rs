//! Finds where a body's floor is in its file: which way is up, which way it faces, and how high its ankles stand.

use glam::{DQuat, DVec3};

use super::t_pose::snapped;
use crate::humanoid::part::{BodySide, Bone, LEG};
use crate::humanoid::posture::{Posture, frame};

/// How much more likely +Y is to be up than another axis, where a pose that stands on the floor counts 1.
const Y_BY_CUSTOM: f64 = 0.3;
/// As shares of a leg's length: an ankle is on the floor between these heights, and usually at the last.
const ANKLE_HEIGHTS: [f64; 2] = [-0.1, 0.55];
const USUAL_ANKLE: f64 = 0.1;
/// A back is upright within this cosine.
const UPRIGHT: f64 = 0.7;
/// This share of poses may have an ankle below its standing height, as a captured floor is seldom level.
const SUNKEN: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Floor {
    /// Takes +Y to the file's up, and +Z to the way that the body faces at rest.
    pub space: DQuat,
    /// The point beneath the hips at the height of the ankles, when it stands at home.
    pub origin: DVec3,
    /// That height is a guess from its clips, as it does not rest on the floor.
    pub is_guessed: bool,
}

impl Floor {
    /// `motion` has poses from the file's clips, if it has any.
    pub fn new(rest: Posture, motion: &[Posture]) -> Self {
        let up = up_axis(rest, motion);
        let left = rest.across(Bone::UpperLeg).reject_from_normalized(up);
        // A body that rests on its side shows no way of facing.
        let left = if left.length() > 0.5 { snapped(left.normalize()) } else { up.any_orthonormal_vector() };
        let stands = rest.is_neutral() && rest.back().dot(up) > UPRIGHT;
        let is_guessed = !(stands && (motion.is_empty() || is_on_floor(rest, up)));
        let origin = match is_guessed {
            true => up * standing_ankle(rest, motion, up),
            false => rest.middle(Bone::UpperLeg).reject_from_normalized(up) + up * lower_ankle(rest, up),
        };
        Self { space: frame(left, up), origin, is_guessed }
    }

    pub fn up(&self) -> DVec3 {
        self.space * DVec3::Y
    }
}

pub(super) fn is_on_floor(pose: Posture, up: DVec3) -> bool {
    (ANKLE_HEIGHTS[0]..=ANKLE_HEIGHTS[1]).contains(&(lower_ankle(pose, up) / pose.leg_length()))
}

fn lower_ankle(pose: Posture, up: DVec3) -> f64 {
    BodySide::BOTH.map(|side| pose.limb(side, LEG)[2].dot(up)).into_iter().fold(f64::INFINITY, f64::min)
}

/// The axis along which the body best stands on the origin's plane, at rest and in its clips. The two can disagree,
/// and a clip may be spent lying down.
fn up_axis(rest: Posture, motion: &[Posture]) -> DVec3 {
    let standing = |pose: Posture, up: DVec3| {
        let feet = BodySide::BOTH.map(|side| pose.limb(side, LEG)[2]);
        let body = pose.middle(Bone::UpperArm) - feet[0].midpoint(feet[1]);
        // Off the floor, a body that lies along another axis is more likely to be swimming.
        let credit = match is_on_floor(pose, up) {
            true => 1.0,
            false if up == DVec3::Y => 0.5,
            false => 0.0,
        };
        body.normalize_or_zero().dot(up).max(0.0) * credit
    };
    let score = |up: DVec3| {
        let in_motion =
            motion.iter().map(|&pose| standing(pose, up)).sum::<f64>() / motion.len().max(1) as f64;
        // A mesh may have an up axis of its own, so it speaks only for the usual one.
        let by_custom = Y_BY_CUSTOM
            + rest.tree.bind.as_deref().map_or(0.0, |models| standing(Posture { models, ..rest }, up));
        standing(rest, up) + in_motion + if up == DVec3::Y { by_custom } else { 0.0 }
    };
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    axes.max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(DVec3::Y)
}

/// From the clips, for a body that does not rest on the floor.
fn standing_ankle(rest: Posture, motion: &[Posture], up: DVec3) -> f64 {
    let poses = if motion.is_empty() { &[rest][..] } else { motion };
    let upright = poses.iter().filter(|pose| pose.back().dot(up) > UPRIGHT);
    let mut heights: Vec<f64> = upright.map(|&pose| lower_ankle(pose, up)).collect();
    heights.sort_unstable_by(f64::total_cmp);
    let lowest = heights.get((heights.len() as f64 * SUNKEN) as usize).copied();
    // One who hangs, lies or swims throughout never shows the floor.
    lowest
        .filter(|&lowest| lowest <= ANKLE_HEIGHTS[1] * rest.leg_length())
        .unwrap_or(USUAL_ANKLE * rest.leg_length())
}
