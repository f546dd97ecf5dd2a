//! Finds the moments at which a foot is planted.

use glam::DVec3;

use super::raw::Side;
use super::source::Source;

const RATE: f64 = 120.0;
/// A foot that rises less than this share of the skeleton's size is standing.
const LEAST_LIFT: f64 = 0.005;
/// A foot is planted when it falls to the first share of its range of heights, having risen past the second.
const PLANTED: f64 = 0.12;
const LIFTED: f64 = 0.55;

/// The times of the plants, in order. In a loop, a foot that is lifted at the end is so at the start.
pub(crate) fn foot_plants(source: &Source, foot: usize, loops: bool) -> Vec<f64> {
    let length = f64::from(source.length);
    let frames = (length * RATE) as usize + 1;
    let time = |frame: usize| length * frame as f64 / frames as f64;
    let model = |frame| {
        source.skeleton.to_model(source.whole_pose(time(frame) as f32, Side::After).joints.into_iter())
    };
    let heights: Vec<f64> = (0..frames).map(|frame| model(frame)[foot].translation.y).collect();
    let (low, high) = heights.iter().fold((f64::MAX, f64::MIN), |(low, high), &y| (low.min(y), high.max(y)));
    let corners = model(0).iter().fold((DVec3::MAX, DVec3::MIN), |(low, high), joint| {
        (low.min(joint.translation), high.max(joint.translation))
    });
    if high - low <= LEAST_LIFT * corners.0.distance(corners.1) {
        return Vec::new();
    }
    let shares = heights.iter().map(|height| (height - low) / (high - low));
    let decisive = shares.clone().rfind(|share| !(PLANTED..=LIFTED).contains(share));
    let mut is_lifted = loops && decisive.is_some_and(|share| share > LIFTED);
    let mut plants = Vec::new();
    for (frame, share) in shares.enumerate() {
        if is_lifted && share < PLANTED {
            plants.push(time(frame));
        }
        is_lifted = share > LIFTED || (is_lifted && share >= PLANTED);
    }
    plants
}
