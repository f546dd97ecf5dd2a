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
}

/// One sample, and the pose that it goes into.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub keys: u32,
    pub pose: u32,
    pub time: f32,
    pub weight: f32,
    /// It overwrites the pose.
    pub is_first: bool,
}

impl Read {
    #[inline(always)]
    pub fn new(window: &Window, time: f32, weight: f32, pose: usize, is_first: bool) -> Self {
        let time = if time > 0.0 { window.start + time } else { window.start };
        Self {
            keys: window.keys as u32,
            pose: pose as u32,
            time: if time < window.end { time } else { window.end },
            weight,
            is_first,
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
