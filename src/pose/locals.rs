//! The local poses of a block of recipes, which the kernels pass from one to the next.

use super::spread::{Centres, Groups};
use super::tables::{PoseTables, Window};
use crate::simd::{F32x8, Line};

/// What is known of one pose of a recipe before it is sampled.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    /// The sum of its samples' and merges' weights.
    pub total: f32,
    pub is_delta: bool,
    /// Whether an `Apply` later makes it one.
    pub ends_as_delta: bool,
    pub is_started: bool,
    /// The [sides](super::Spread::sides) that its samples so far share.
    pub sides: Centres,
    /// The pose that it combines into.
    pub beneath: u32,
    /// Its weight in that pose, if it is merged.
    pub merged: f32,
}

/// The pose buffers of a block of recipes: one for each pose that they begin.
pub(super) struct LocalPoses {
    /// In [`F32x8`]s. It is even, so that each pose starts a cache line.
    pub pose_len: usize,
    /// Each recipe's first pose, where its result ends up; then the count of all poses.
    pub firsts: Vec<usize>,
    pub runs: Vec<Run>,
    pub poses: Vec<Line>,
    /// The samples that have weight.
    pub reads: Vec<Read>,
    /// The sums whose terms may disagree, by pose, and working memory for one.
    pub disputes: Vec<Dispute>,
    pub terms: Vec<Term>,
    /// Working memory of a pose's length, for the weights of a blend that is taken with others.
    pub shares: Vec<F32x8>,
}

impl LocalPoses {
    #[inline(always)]
    pub fn recipes(&self) -> usize {
        self.firsts.len() - 1
    }

    /// The result of a recipe.
    #[inline(always)]
    pub fn pose(&self, recipe: usize) -> &[F32x8] {
        &bytemuck::cast_slice(&self.poses)[self.firsts[recipe] * self.pose_len..][..self.pose_len]
    }

    #[inline(always)]
    pub fn pose_mut(&mut self, recipe: usize) -> &mut [F32x8] {
        &mut bytemuck::cast_slice_mut(&mut self.poses)[self.firsts[recipe] * self.pose_len..][..self.pose_len]
    }
}

/// One sample, and the pose that it goes into.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub keys: u32,
    pub pose: u32,
    pub time: f32,
    pub weight: f32,
    pub entry: SampleMode,
}

/// How a sample goes into its pose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SampleMode {
    /// It overwrites the pose.
    First,
    /// Its rotations are known to have the sign of those before it.
    Aligned,
    /// Each rotation takes the sign that is nearer to the sum so far.
    Nearer,
}

impl Run {
    /// Notes one more sample that has weight.
    #[inline(always)]
    pub fn enter(&mut self, window: &Window) -> SampleMode {
        let is_first = !std::mem::replace(&mut self.is_started, true);
        self.sides = if is_first { window.sides } else { self.sides & window.sides };
        match (is_first, self.sides) {
            (true, _) => SampleMode::First,
            (false, 0) => SampleMode::Nearer,
            (false, _) => SampleMode::Aligned,
        }
    }
}

impl Read {
    #[inline(always)]
    pub fn new(window: &Window, time: f32, weight: f32, pose: usize, entry: SampleMode) -> Self {
        let time = if time > 0.0 { window.start + time } else { window.start };
        Self {
            keys: window.keys as u32,
            pose: pose as u32,
            time: if time < window.end { time } else { window.end },
            weight,
            entry,
        }
    }

    #[inline(always)]
    pub fn pose(&self) -> usize {
        self.pose as usize
    }

    #[inline(always)]
    pub fn centres(&self, tables: &PoseTables) -> Centres {
        tables.spreads[self.keys as usize].centres
    }

    /// The groups in which it may be over a half turn from other samples.
    #[inline(always)]
    pub fn strays(&self, tables: &PoseTables) -> Groups {
        let keys = self.keys as usize;
        tables.spreads[keys].strays[tables.keys[keys].times.bracket(self.time).0]
    }
}

/// A pose of three or more terms, one of which may stray.
#[derive(Clone, Copy)]
pub(super) struct Dispute {
    pub pose: usize,
    /// The pose's recipe, among those that are laid out, and that recipe's first read.
    pub recipe: usize,
    pub first_read: usize,
    /// The last pose that is merged into it, if any is. It can be settled only after that.
    pub last_merged: Option<usize>,
}

/// One term of a sum: eight unit quaternions, and their weight.
pub(super) type Term = ([F32x8; 4], f32);
