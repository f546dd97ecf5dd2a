//! Finds the moments at which a foot is planted.

use glam::DVec3;

use super::source::Source;
use crate::asset::Side;

const RATE: f64 = 120.0;
/// A foot that rises less than this share of the skeleton's size is standing.
const LEAST_LIFT: f64 = 0.005;
/// A swing rises and falls by at least this share of the foot's range of heights.
const LEAST_SWING: f64 = 0.35;
/// A foot is planted when it has this share of its fall left. Each fall is measured alone, as a captured
/// floor is seldom level.
const PLANTED: f64 = 0.12;

/// The times of the plants, in order. A swing may cross the seam of a loop.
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
    let laps = if loops { 3 } else { 1 };
    let landings = landings(&heights.repeat(laps), LEAST_SWING * (high - low));
    landings
        .into_iter()
        .filter(|frame| frame / frames == laps / 2)
        .map(|frame| time(frame % frames))
        .collect()
}

fn landings(heights: &[f64], swing: f64) -> Vec<usize> {
    let (mut peak, mut trough, mut is_falling, mut landings) = (0, 0, false, Vec::new());
    for (frame, &height) in heights.iter().chain([&f64::INFINITY]).enumerate() {
        if is_falling && height > heights[trough] + swing {
            let level = heights[trough] + PLANTED * (heights[peak] - heights[trough]);
            landings.extend((peak..=trough).find(|&frame| heights[frame] <= level));
            (peak, is_falling) = (frame, false);
        } else if !is_falling && height > heights[peak] {
            peak = frame;
        } else if height < if is_falling { heights[trough] } else { heights[peak] - swing } {
            (trough, is_falling) = (frame, true);
        }
    }
    landings
}
