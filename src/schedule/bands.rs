//! Levels of detail by distance.

use std::ops::Range;

use crate::base::error::{Result, ensure};
use crate::state::detail::Detail;

const DEFAULT_HYSTERESIS: f32 = 0.1;

/// A list of levels of detail by distance, from the nearest out, for
/// [`Crowd::set_details_by_camera`](crate::Crowd::set_details_by_camera) and
/// [`Crowd::set_details_by_distance`](crate::Crowd::set_details_by_distance).
///
/// ```
/// use throng::{Bands, Crowd, Detail, mannequin};
///
/// let mut crowd = Crowd::new(&mannequin::rig()?);
/// let (near, far) = (crowd.spawn()?, crowd.spawn()?);
/// let bands = Bands::new(Detail::FULL).beyond(25.0, Detail::FULL.pose_every(2)).beyond(80.0, Detail::SHARED);
///
/// crowd.set_details_by_distance(&bands, &[5.0, 100.0])?;
/// assert_eq!(crowd.detail(near)?, Detail::FULL);
/// assert_eq!(crowd.detail(far)?, Detail::SHARED);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Bands {
    /// Each with the distance at which it starts.
    levels: Vec<(f32, Detail)>,
    hysteresis: f32,
    exception: Option<Detail>,
}

impl Bands {
    /// Creates bands that give one level of detail at every distance, until [`Bands::beyond`] adds more.
    pub fn new(nearest: Detail) -> Self {
        Self { levels: vec![(f32::NEG_INFINITY, nearest)], hysteresis: DEFAULT_HYSTERESIS, exception: None }
    }

    /// Adds a level of detail that holds from a distance on. A level from infinity on is for characters that are out of
    /// view.
    #[must_use]
    pub fn beyond(mut self, distance: f32, detail: Detail) -> Self {
        self.levels.push((distance, detail));
        self
    }

    /// Sets how far past a boundary a character keeps its level, as a share of the boundary's distance from 0 to 0.5;
    /// by default 0.1.
    #[must_use]
    pub fn hysteresis(self, share: f32) -> Self {
        Self { hysteresis: share, ..self }
    }

    /// Leaves alone the characters that have this level, which the host gives to those that matter at any distance. The
    /// level cannot be one of the bands' own; a [priority](Detail::priority) sets it apart.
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
