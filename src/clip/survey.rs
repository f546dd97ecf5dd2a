//! A first pass over a clip: how large the skeleton is, and what changes by more than noise.

use glam::DVec3;

use super::source::{ExactPose, Source};
use crate::asset::Side;
use crate::base::error::{Result, ensure};
use crate::base::exact::{self, Exact};

/// A joint this far out, or scaled this much, would overflow when poses combine.
const LARGEST_NUMBER: f64 = 1e18;
/// Up to this many joints make a toy, whose size says nothing of its units.
const TOY_JOINTS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Change {
    /// From the rest pose, or for a delta from no change.
    pub differs: bool,
    /// Within the clip.
    pub moves: bool,
}

pub(crate) struct Survey {
    /// For each joint: translation, rotation, scale.
    pub joints: Vec<[Change; 3]>,
    pub curves_move: Vec<bool>,
    pub frames: usize,
    /// The longest bounding-box diagonal of any frame.
    pub size: f64,
    /// The largest model-space scale of each joint.
    pub scales: Vec<f64>,
}

impl Survey {
    /// `used` marks the joints that count towards the size. Changes up to `noise`, as a share of the
    /// size, are ignored.
    pub fn new(source: &Source, rest: &ExactPose, used: &[bool], noise: f64) -> Result<Self> {
        let count = rest.joints.len();
        let neutral = if source.reference.is_some() { &rest.no_change() } else { rest };
        let first = source.sample(0.0, Side::After);
        let mut size: f64 = if used.iter().filter(|&&used| used).count() <= TOY_JOINTS { 1.0 } else { 0.0 };
        let mut scales = vec![0.0; count];
        let mut gaps = vec![[DVec3::ZERO; 2]; count];
        let mut curves_move = vec![false; rest.curves.len()];

        let after = source.telling_times().into_iter().map(|time| (time, Side::After));
        for (time, side) in after.chain(source.jumps.iter().map(|&time| (time, Side::Before))) {
            let pose = source.sample(time, side);
            let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
            for (index, model) in source.to_model(pose.joints.iter().copied()).iter().enumerate() {
                let name = &source.skeleton.joints()[index].name;
                let fits = model.to_cols_array().iter().all(|number| number.abs() < LARGEST_NUMBER);
                ensure!(
                    fits,
                    Limit,
                    "at {time} s, joint {name:?} is moved or scaled beyond {LARGEST_NUMBER:e}"
                );
                scales[index] = exact::largest_scale(model).max(scales[index]);
                if used[index] {
                    (low, high) = (low.min(model.translation), high.max(model.translation));
                }
                for (gap, other) in gaps[index].iter_mut().zip([neutral, &first]) {
                    *gap = gap.max(difference(&pose.joints[index], &other.joints[index]));
                }
            }
            size = size.max(low.distance(high));
            for (moves, (value, first)) in curves_move.iter_mut().zip(pose.curves.iter().zip(&first.curves)) {
                *moves |= value != first;
            }
        }

        let size = if size > 0.0 { size } else { 1.0 };
        let joints = source.skeleton.joints().iter().zip(gaps).map(|(joint, [from_neutral, from_first])| {
            let parent_scale = joint.parent.map_or(1.0, |parent| scales[parent]);
            let allowed = [noise * size / parent_scale.max(f64::MIN_POSITIVE), noise, noise * SCALE_NOISE];
            [0, 1, 2]
                .map(|i| Change { differs: from_neutral[i] > allowed[i], moves: from_first[i] > allowed[i] })
        });
        Ok(Self { joints: joints.collect(), curves_move, frames: source.key_times.len(), size, scales })
    }
}

/// Exporters leave this many times more noise in scales than in rotations.
pub(super) const SCALE_NOISE: f64 = 10.0;

/// How far apart two joints are in translation, rotation and relative scale.
fn difference(a: &Exact, b: &Exact) -> DVec3 {
    DVec3::new(
        a.translation.distance(b.translation),
        (exact::nearer_sign(a.rotation, b.rotation) - b.rotation).length(),
        ((a.scale - b.scale).abs() / b.scale.abs().max(DVec3::splat(f64::MIN_POSITIVE))).max_element(),
    )
}
