//! Giving characters their levels of detail.

use super::Crowd;
use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure};
use crate::base::profile::zone;
use crate::schedule::bands::Bands;
use crate::schedule::camera::{Camera, Sight};
use crate::schedule::work::Scratch;
use crate::sim::presence;
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::detail::Detail;
use crate::state::lanes;
use crate::state::storage::Place;

/// Looking at a batch is quick, and most are not due.
const BATCHES_A_JOB: usize = 256;

impl Crowd {
    /// Sets a character's level of detail. Its pose index changes, and so may another character's.
    pub fn set_detail(&mut self, character: Character, detail: Detail) -> Result<()> {
        self.move_to_level(self.state.storage.place(character)?, detail)
    }

    fn move_to_level(&mut self, place: Place, detail: Detail) -> Result<()> {
        if self.state.storage.batch(place).schedule.detail != detail {
            self.output.prepare(&self.rig.0, detail)?;
            self.state.storage.take_out(place);
            let place = self.state.storage.insert(detail, self.state.now);
            presence::arrive(&self.rig.0.graph, self.state.storage.batch_mut(place), place.lane());
        }
        Ok(())
    }

    fn check_masks<'a>(&self, details: impl Iterator<Item = &'a Detail>) -> Result<()> {
        let rig = &self.rig.0;
        details
            .filter_map(|detail| detail.joints)
            .try_for_each(|mask| mask.check(rig.masks.len(), rig.pose_tag))
    }

    /// Sets every character's [level of detail](Crowd::set_detail) from a slice by row. Items in vacant rows are
    /// ignored.
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`], or a level has a mask from another rig.
    pub fn set_details(&mut self, details: &[Detail]) -> Result<()> {
        self.check_rows(details.len())?;
        self.check_masks(details.iter())?;
        // From the top, as the last character of a level leaves no gap to fill.
        for (row, &detail) in details.iter().enumerate().rev() {
            self.character(row).map_or(Ok(()), |character| self.set_detail(character, detail))?;
        }
        Ok(())
    }

    /// Sets every character's level of detail from its distance, given by row.
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`], or a character's distance is negative or NaN. It also fails
    /// if the bands' distances do not go up, their hysteresis is not from 0 to 0.5, their [exception](Bands::except) is
    /// one of their own levels, or a level has a mask from another rig.
    pub fn set_details_by_distance(&mut self, bands: &Bands, distances: &[f32]) -> Result<()> {
        self.check_rows(distances.len())?;
        bands.check()?;
        let is_bad =
            |&row: &usize| (distances[row] < 0.0 || distances[row].is_nan()) && self.character(row).is_some();
        let bad = (0..distances.len()).find(is_bad);
        ensure!(bad.is_none(), Invalid, "the distance in row {} is negative or NaN", bad.unwrap_or(0));
        self.check_masks(bands.details())?;
        for (row, &distance) in distances.iter().enumerate().rev() {
            if let Some(character) = self.character(row) {
                let (batch, lane) = self.find(character)?;
                self.set_detail(character, self.level_at(distance, bands, batch, lane))?;
            }
        }
        Ok(())
    }

    /// Sets levels of detail by distance from a camera. Call it before each frame, and then size the output.
    ///
    /// It looks only at the characters that the next step will step, in parallel. So one that is
    /// [stepped seldom](Detail::step_every) costs little, and has the right level whenever it is stepped.
    ///
    /// # Errors
    /// Fails if the crowd keeps no [world transforms](Crowd::keep_world_transforms), the bands are wrong as for
    /// [`Crowd::set_details_by_distance`], or the camera has a number that is not finite, a negative radius or a matrix
    /// with no view.
    pub fn set_details_by_camera(&mut self, bands: &Bands, camera: &Camera) -> Result<()> {
        zone!("levels");
        self.check_worlds()?;
        bands.check()?;
        self.check_masks(bands.details())?;
        let sight = with_standard_floats(|| Sight::new(camera))?;
        self.find_misplaced(bands, &sight);
        let mut rows = std::mem::take(&mut self.misplaced.rows);
        // From the last, as the last character of a level leaves no gap to fill.
        let done = with_standard_floats(|| {
            rows.drain(..).rev().try_for_each(|row| self.follow_camera(row, bands, &sight))
        });
        self.misplaced.rows = rows;
        done
    }

    /// The level that a character is to have next.
    fn level_at(&self, distance: f32, bands: &Bands, batch: &Batch, lane: usize) -> Detail {
        presence::on_the_way(&self.rig.0.graph, batch, lane, bands.choose(distance, batch.schedule.detail))
    }

    fn find_misplaced(&mut self, bands: &Bands, sight: &Sight) {
        let (lists, step, Misplaced { masks, rows }) =
            (&mut self.state.storage.lists, self.state.steps + 1, &mut self.misplaced);
        masks.clear();
        masks.resize(lists[0].len() + lists[1].len(), 0);
        let (jobs, execution) = (masks.len().div_ceil(BATCHES_A_JOB), self.workers.execution.clone());
        let ([posed, others], look) =
            (&mut *lists, |(batches, masks): (&mut [Batch], &mut [u64]), _: &mut Scratch| {
                let due = batches.iter().zip(masks).filter(|(batch, _)| batch.schedule.steps_in(step));
                due.for_each(|(batch, mask)| *mask = sight.misplaced(bands, batch));
            });
        let (of_posed, of_others) = masks.as_mut_slice().divide(posed.len());
        self.workers.run(
            &execution,
            jobs,
            || Scratch::new(&self.rig.0),
            |team| {
                team.spread((&mut posed[..], of_posed), BATCHES_A_JOB, &look);
                team.spread((&mut others[..], of_others), BATCHES_A_JOB, &look);
            },
        );
        for (batch, &mask) in lists.iter().flatten().zip(&*masks) {
            rows.extend(lanes::each(mask).map(|lane| batch.rows[lane]));
        }
    }

    /// Moves a character. The one that fills its place may not have been looked at, and is now due, so it is next.
    fn follow_camera(&mut self, row: u32, bands: &Bands, sight: &Sight) -> Result<()> {
        let Some(place) = self.state.storage.rows[row as usize].place() else { return Ok(()) };
        while let Some(batch) = self.state.storage.occupied(place) {
            let wanted =
                self.level_at(sight.distance(&batch.worlds[place.lane()]), bands, batch, place.lane());
            if wanted == batch.schedule.detail {
                break;
            }
            self.move_to_level(place, wanted)?;
        }
        Ok(())
    }
}

/// Working memory for [`Crowd::set_details_by_camera`].
#[derive(Default)]
pub(super) struct Misplaced {
    /// For each batch, the lanes that are to move.
    masks: Vec<u64>,
    rows: Vec<u32>,
}
