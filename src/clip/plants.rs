//! Finds the moments at which a foot is planted, and the velocity at which planted feet stand still.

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

/// A foot is on the ground while it is within this share of its range of heights from the lowest.
const GROUNDED: f64 = 0.05;
/// A low foot may be skimming the ground. So a velocity counts as at most this share of the median away from it.
const MOST_STRAY: f64 = 0.5;

/// The times of the plants, in order. A swing may cross the seam of a loop.
pub(crate) fn foot_plants(source: &Source, foot: usize, loops: bool) -> Vec<f64> {
    let length = f64::from(source.length);
    let frames = (length * RATE) as usize + 1;
    let time = |frame: usize| length * frame as f64 / frames as f64;
    let model = |frame| {
        source.skeleton.to_model(source.whole_pose(time(frame) as f32, Side::After).joints.into_iter())
    };
    let heights: Vec<f64> = (0..frames).map(|frame| model(frame)[foot].translation.y).collect();
    let (low, high) = range(heights.iter().copied());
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

/// The velocity along the ground that cancels that of the feet while they are planted.
pub(crate) fn velocity_from_feet(source: &Source, feet: &[usize]) -> [f64; 3] {
    let length = f64::from(source.length);
    let frames = (length * RATE) as usize + 1;
    let joints = source.skeleton.joints();
    let is_part = |joint: usize, foot: usize| joint == foot || joints[joint].parent == Some(foot);
    let parts = (0..joints.len()).filter(|&joint| feet.iter().any(|&foot| is_part(joint, foot)));
    let mut paths: Vec<_> = parts.map(|joint| (joint, Vec::new())).collect();
    for frame in 0..=frames {
        let pose = source.whole_pose((length * frame as f64 / frames as f64) as f32, Side::After);
        let model = source.skeleton.to_model(pose.joints.into_iter());
        paths.iter_mut().for_each(|(joint, path)| path.push(model[*joint].translation));
    }
    let mut velocities = Vec::new();
    for &foot in feet {
        // An ankle goes on moving as the foot rolls, so a toe that comes lower stands for it.
        let own = paths.iter().filter(|&&(joint, _)| is_part(joint, foot));
        let lowest = own
            .map(|(_, path)| (range(path.iter().map(|at| at.y)), path))
            .min_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let Some(((low, high), path)) = lowest else { continue };
        let grounded =
            path.windows(2).filter(|pair| pair[0].y.max(pair[1].y) <= low + GROUNDED * (high - low));
        velocities.extend(
            grounded.map(|pair| (pair[0] - pair[1]).with_y(0.0) * (frames as f64 / length.max(1e-9))),
        );
    }
    let median = DVec3::from_array([0, 1, 2].map(|axis| {
        let mut speeds: Vec<f64> = velocities.iter().map(|velocity| velocity[axis]).collect();
        speeds.sort_unstable_by(f64::total_cmp);
        speeds.get(speeds.len() / 2).copied().unwrap_or(0.0)
    }));
    let strays =
        velocities.iter().map(|&velocity| (velocity - median).clamp_length_max(MOST_STRAY * median.length()));
    (median + strays.sum::<DVec3>() / velocities.len().max(1) as f64).to_array()
}

/// The least and the greatest.
fn range(heights: impl Iterator<Item = f64>) -> (f64, f64) {
    heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)))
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
