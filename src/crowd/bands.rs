//! Levels of detail by distance.

use super::Crowd;
use crate::base::error::{Result, ensure};
use crate::state::detail::Detail;

const DEFAULT_HYSTERESIS: f32 = 0.1;

/// Levels of detail from the nearest out, for [`Crowd::set_details_by_distance`].
#[derive(Clone, Debug, PartialEq)]
pub struct Bands {
    /// Each with the distance at which it starts.
    levels: Vec<(f32, Detail)>,
    hysteresis: f32,
}

impl Bands {
    /// One level at every distance.
    pub fn new(nearest: Detail) -> Self {
        Self { levels: vec![(f32::NEG_INFINITY, nearest)], hysteresis: DEFAULT_HYSTERESIS }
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

    #[inline]
    fn choose(&self, distance: f32, current: Detail) -> Detail {
        let band = |distance: f32| self.levels.iter().filter(|level| level.0 <= distance).count().max(1) - 1;
        let near =
            &self.levels[band(distance / (1.0 + self.hysteresis))..=band(distance / (1.0 - self.hysteresis))];
        if near.iter().any(|level| level.1 == current) { current } else { self.levels[band(distance)].1 }
    }
}

impl Crowd {
    /// Sets every character's level of detail from its distance, given by row.
    ///
    /// # Errors
    /// If the slice's length is not [`Crowd::rows`], a character's distance is negative or NaN, the bands'
    /// distances do not go up, or the hysteresis is not from 0 to 0.5.
    pub fn set_details_by_distance(&mut self, bands: &Bands, distances: &[f32]) -> Result<()> {
        self.check_rows(distances.len())?;
        ensure!(bands.levels.is_sorted_by(|a, b| a.0 < b.0), Invalid, "the bands' distances must go up");
        ensure!(
            (0.0..=0.5).contains(&bands.hysteresis),
            Invalid,
            "a hysteresis of {} is not from 0 to 0.5",
            bands.hysteresis
        );
        let is_bad =
            |&row: &usize| (distances[row] < 0.0 || distances[row].is_nan()) && self.character(row).is_some();
        let bad = (0..distances.len()).find(is_bad);
        ensure!(bad.is_none(), Invalid, "the distance in row {} is negative or NaN", bad.unwrap_or(0));
        self.check_masks(bands.levels.iter().map(|level| &level.1))?;
        for (row, &distance) in distances.iter().enumerate().rev() {
            if let Some(character) = self.character(row) {
                self.set_detail(character, bands.choose(distance, self.detail(character)?))?;
            }
        }
        Ok(())
    }
}
