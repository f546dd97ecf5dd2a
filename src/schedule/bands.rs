//! Levels of detail by distance.

use std::ops::Range;

use crate::base::error::{Result, ensure};
use crate::state::detail::Detail;

const DEFAULT_HYSTERESIS: f32 = 0.1;

/// Levels of detail from the nearest out, for [`Crowd::set_details_by_camera`](crate::Crowd::set_details_by_camera)
/// and [`Crowd::set_details_by_distance`](crate::Crowd::set_details_by_distance).
#[derive(Clone, Debug, PartialEq)]
pub struct Bands {
    /// Each with the distance at which it starts.
    levels: Vec<(f32, Detail)>,
    hysteresis: f32,
    exception: Option<Detail>,
}

impl Bands {
    /// One level at every distance.
    pub fn new(nearest: Detail) -> Self {
        Self { levels: vec![(f32::NEG_INFINITY, nearest)], hysteresis: DEFAULT_HYSTERESIS, exception: None }
    }

    /// Adds the level from a distance on. One from infinity on is for characters that are out of view.
    #[must_use]
    pub fn beyond(mut self, distance: f32, detail: Detail) -> Self {
        self.levels.push((distance, detail));
        self
    }

    /// A character keeps its level until it is this share of the distance past a boundary; by default 0.1.
    #[must_use]
    pub fn hysteresis(self, share: f32) -> Self {
        Self { hysteresis: share, ..self }
    }

    /// Leaves alone the characters that have this level, which the host gives to those that matter at any distance.
    /// It cannot be one of the bands' own; a [priority](Detail::priority) sets it apart.
    #[must_use]
    pub fn except(self, detail: Detail) -> Self {
        Self { exception: Some(detail), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(self.levels.is_sorted_by(|a, b| a.0 < b.0), Invalid, "the bands' distances must go up");
        let hysteresis = self.hysteresis;
        ensure!(
            (0.0..=0.5).contains(&hysteresis),
            Invalid,
            "a hysteresis of {hysteresis} is not from 0 to 0.5"
        );
        let is_apart = self.details().all(|&detail| Some(detail) != self.exception);
        ensure!(
            is_apart,
            Invalid,
            "the level that is left alone is also that of a band, so no one would leave it"
        );
        Ok(())
    }

    pub(crate) fn details(&self) -> impl Iterator<Item = &Detail> {
        self.levels.iter().map(|level| &level.1)
    }

    /// The distances at which a character keeps a level, for each band that has it.
    #[inline]
    pub(super) fn ranges(&self, detail: Detail) -> impl Iterator<Item = Range<f32>> {
        let ends = self.levels[1..].iter().map(|next| next.0).chain([f32::INFINITY]);
        let own = self.levels.iter().zip(ends).filter(move |(level, _)| level.1 == detail);
        own.map(|(level, end)| level.0 * (1.0 - self.hysteresis)..end * (1.0 + self.hysteresis))
    }

    #[inline]
    pub(crate) fn choose(&self, distance: f32, current: Detail) -> Detail {
        if self.exception == Some(current) || self.ranges(current).any(|range| range.contains(&distance)) {
            return current;
        }
        self.levels[self.levels[1..].iter().filter(|level| level.0 <= distance).count()].1
    }
}
