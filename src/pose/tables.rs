//! What the kernels read of a rig.

use super::format::{Format, Space};
use super::plan::Plan;
use super::reduced::Plans;
use super::skins::SkinLayout;
use super::spread::{Centres, Spread};
use crate::clip::Layout;
use crate::clip::keys::Keys;
use crate::modifier::Modifiers;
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
    pub modifiers: Modifiers,
    pub skins: SkinLayout,
    /// For the whole skeleton.
    pub plans: Plans,
}

/// A clip as a stretch of keys, which slices share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub keys: usize,
    pub start: f32,
    pub end: f32,
    pub is_delta: bool,
    /// Its keys' [`Spread::centres`] and [`Spread::sides`].
    pub centres: Centres,
    pub sides: Centres,
}

impl PoseTables {
    pub fn plan(&self, format: Format) -> &Plan {
        self.plans.of(format)
    }

    /// The joints in one pose.
    pub fn joints(&self, format: Format) -> usize {
        self.plan(format).outputs
    }

    /// Floats in one character's joints.
    pub fn stride(&self, format: Format) -> usize {
        self.joints(format) * if format.space == Space::Local { 10 } else { format.encoding.floats() }
    }
}
