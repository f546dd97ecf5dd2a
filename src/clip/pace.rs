//! Finds the velocity at which planted feet stand still.

use glam::DVec3;

use super::source::Source;
use crate::asset::Side;

/// Feet are sampled this many times a second.
pub(super) const RATE: f64 = 120.0;
/// A foot is on the ground while it is within this share of its range of heights from the lowest.
const GROUNDED: f64 = 0.05;
/// A low foot may be skimming the ground. So a velocity counts as at most this share of the median away from it.
const MOST_STRAY: f64 = 0.5;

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
    let median = median(&velocities);
    let strays =
        velocities.iter().map(|&velocity| (velocity - median).clamp_length_max(MOST_STRAY * median.length()));
    (median + strays.sum::<DVec3>() / velocities.len().max(1) as f64).to_array()
}

/// The least and the greatest.
pub(super) fn range(heights: impl Iterator<Item = f64>) -> (f64, f64) {
    heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)))
}

/// The median along each axis, or zero if there are none.
pub(super) fn median(velocities: &[DVec3]) -> DVec3 {
    DVec3::from_array(
        [0, 1, 2].map(|axis| middle(velocities.iter().map(|velocity| velocity[axis]).collect())),
    )
}

pub(super) fn middle(mut speeds: Vec<f64>) -> f64 {
    speeds.sort_unstable_by(f64::total_cmp);
    speeds.get(speeds.len() / 2).copied().unwrap_or(0.0)
}
