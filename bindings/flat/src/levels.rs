//! Levels of detail by distance, and budgets, from plain records.

use std::time::Duration;

use throng::{Bands, Budget};

use crate::records::{Detail, POSING_OWN, POSING_SHARED, POSING_UNSEEN, POSING_WITHOUT_MODIFIERS};
use crate::rig::Rig;
use crate::{Result, check_len, error};

impl Detail {
    /// Returns the library's own form of the level.
    pub fn resolve(self, rig: &Rig) -> Result<throng::Detail> {
        let own = throng::Detail::FULL.pose_every(self.pose_every);
        let detail = match self.posing {
            POSING_OWN => own,
            POSING_SHARED => throng::Detail::SHARED,
            POSING_UNSEEN => throng::Detail::UNSEEN,
            POSING_WITHOUT_MODIFIERS => own.without_modifiers(),
            other => return Err(error!(Invalid, "there is no kind of posing {other}; there are 4")),
        };
        let detail = detail.step_every(self.step_every).priority(self.priority);
        Ok(if self.has_mask == 0 { detail } else { detail.joints(rig.mask_id(self.mask.into())?) })
    }
}

/// A budget of that many poses or seconds a frame; with neither, no limit.
pub fn budget(poses: Option<usize>, seconds: Option<f64>) -> Result<Budget> {
    match (poses, seconds.map(Duration::try_from_secs_f64)) {
        (None, None) => Ok(Budget::Unlimited),
        (Some(poses), None) => Ok(Budget::Poses(poses)),
        (None, Some(Ok(time))) => Ok(Budget::Time(time)),
        _ => Err(error!(Invalid, "a budget is either poses or seconds, finite and not negative")),
    }
}

/// What [`Bands`] are made from.
#[derive(Clone, Copy, Debug)]
pub struct Levels<'a> {
    /// From the nearest out.
    pub details: &'a [Detail],
    /// Level `i + 1` starts at boundary `i`.
    pub boundaries: &'a [f32],
    /// See [`Bands::hysteresis`].
    pub hysteresis: f32,
    /// See [`Bands::except`].
    pub exception: Option<Detail>,
}

/// The last bands, with the records that they were made from, so that a steady frame makes none.
#[derive(Debug, Default)]
pub(crate) struct KeptBands(Option<Kept>);

#[derive(Debug)]
struct Kept {
    details: Vec<Detail>,
    boundaries: Vec<f32>,
    exception: Option<Detail>,
    bands: Bands,
}

impl KeptBands {
    pub fn get(&mut self, rig: &Rig, levels: Levels) -> Result<&Bands> {
        let Levels { details, boundaries, hysteresis, exception } = levels;
        check_len("levels", details.len(), boundaries.len() + 1)?;
        let is_same = |kept: &Kept| {
            kept.details == details && kept.boundaries == boundaries && kept.exception == exception
        };
        let kept = self.0.take().filter(is_same).map_or_else(|| Kept::new(rig, levels), Ok)?;
        Ok(&self.0.insert(Kept { bands: kept.bands.hysteresis(hysteresis), ..kept }).bands)
    }
}

impl Kept {
    fn new(rig: &Rig, Levels { details, boundaries, exception, .. }: Levels) -> Result<Self> {
        let mut bands = Bands::new(details[0].resolve(rig)?);
        for (&distance, detail) in boundaries.iter().zip(&details[1..]) {
            bands = bands.beyond(distance, detail.resolve(rig)?);
        }
        if let Some(detail) = exception {
            bands = bands.except(detail.resolve(rig)?);
        }
        Ok(Self { details: details.to_vec(), boundaries: boundaries.to_vec(), exception, bands })
    }
}
