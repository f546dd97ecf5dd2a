//! The kernels that turn recipes into poses. They know nothing of graphs or crowds.
//!
//! Sampling and blending run with lanes across eight joints of one character, so loads are contiguous
//! whatever it plays. The hierarchy runs with lanes across eight characters, so no lane waits for a parent.

mod blend;
mod consensus;
mod cook;
mod hierarchy;
mod locals;
mod output;
mod plan;
mod sample;
mod spread;

pub(crate) use cook::PoseScratch;
pub(crate) use output::Portion;
pub use output::{Output, PoseBuffer, Space};
pub(crate) use plan::{Plan, Reduced};
pub(crate) use spread::Spread;

use crate::clip::Layout;
use crate::clip::keys::Keys;
use crate::simd::F32x8;

/// Everything of a rig that the kernels read.
#[derive(Debug)]
pub(crate) struct PoseTables {
    pub layout: Layout,
    pub keys: Vec<Keys>,
    /// One for each of those.
    pub spreads: Vec<Spread>,
    /// By [`ClipId`](crate::ClipId).
    pub clips: Vec<Window>,
    /// Pose buffers of weights.
    pub masks: Vec<Vec<F32x8>>,
    pub model: Plan,
    pub skinning: Plan,
}

/// A clip as a stretch of keys, which slices share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub keys: usize,
    pub start: f32,
    pub end: f32,
    pub is_delta: bool,
    /// Its keys' [`Spread::centres`].
    pub centres: spread::Centres,
}

impl PoseTables {
    /// Floats in one character's joints.
    pub fn stride(&self, space: Space) -> usize {
        match space {
            Space::Local => 10 * self.layout.base.len(),
            Space::Model => 12 * self.model.outputs,
            Space::Skinning => 12 * self.skinning.outputs,
        }
    }
}
