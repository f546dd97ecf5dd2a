//! Where each character's pose is in the output.

use std::ops::Range;

use super::Crowd;
use crate::base::error::{Result, ensure};
use crate::base::{BATCH, limits};
use crate::schedule::posing::Budget;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::storage::{POSED, Place};

impl Crowd {
    /// The pose index of a character that has no pose.
    pub const NO_POSE: u32 = u32::MAX;

    /// Returns the number of poses that the output must have room for. Until a level of detail is used, it is
    /// [`Crowd::len`].
    pub fn pose_count(&self) -> usize {
        self.output.first_own() + self.state.storage.posed_lanes()
    }

    /// Returns the index of a character's pose in the output, or `None` if the character is
    /// [unseen](crate::Detail::UNSEEN). The index is the row until any character is despawned or given another level of
    /// detail; after that, ask again each frame.
    pub fn pose_index(&self, character: Character) -> Result<Option<usize>> {
        let place = self.state.storage.place(character)?;
        let index = self.index_at(self.state.storage.batch(place), place);
        Ok((index != Self::NO_POSE).then_some(index as usize))
    }

    /// Fills a slice by row with each character's [pose index](Crowd::pose_index). A row with no pose gets
    /// [`Crowd::NO_POSE`].
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`].
    pub fn pose_indices(&self, out: &mut [u32]) -> Result<()> {
        self.gather(out, Self::NO_POSE, |batch, place| self.index_at(batch, place))
    }

    #[inline]
    fn index_at(&self, batch: &Batch, place: Place) -> u32 {
        match place.list() {
            POSED => (self.output.first_own() + place.index()) as u32,
            _ => batch.shared.get(place.lane()).copied().unwrap_or(Self::NO_POSE),
        }
    }

    /// Returns the ranges of pose indices that the last frame with an output wrote, in order, for a partial upload.
    pub fn written_poses(&self) -> &[Range<usize>] {
        &self.output.written
    }

    /// Returns the number of [instance records](crate::Output::with_instances) that the output must have room for, all
    /// of which are to be drawn. It is a multiple of 64, and exceeds [`Crowd::len`] by less than 64 for each level of
    /// detail in use.
    pub fn instance_count(&self) -> usize {
        self.state.storage.batch_count() * BATCH
    }

    /// Returns the ranges of instance records that the last frame wrote, in order, for a partial upload. Ask before the
    /// crowd is changed.
    pub fn written_instances(&self) -> impl Iterator<Item = Range<usize>> {
        let [posed, others] = &self.state.storage.lists;
        let written =
            others.iter().chain(posed).enumerate().filter(|(_, batch)| self.output.instances.wrote(batch));
        let mut positions = written.map(|(position, _)| position).peekable();
        std::iter::from_fn(move || {
            let start = positions.next()?;
            let end = (start + 1..usize::MAX).find(|end| positions.next_if_eq(end).is_none())?;
            Some(start * BATCH..end * BATCH)
        })
    }

    /// Makes the next frame write every pose and instance record.
    ///
    /// Reduced rates and shared poses rely on the output keeping what was written. A crowd notices another
    /// [`PoseBuffer`](crate::PoseBuffer), or a slice at another address, but not one that was overwritten or allocated
    /// again.
    pub fn rewrite_poses(&mut self) {
        self.output.forget();
    }

    /// Names the output that frames write from now on, for a host that uses several buffers in turn. At first the name
    /// is 0.
    ///
    /// The crowd remembers what each buffer holds. A buffer gets the palette once, and after that only the poses that
    /// have changed since it was last written, so it is never behind a single buffer. A [budget](Crowd::set_budget)
    /// counts a new pose once, though each output has to be given it. Without names, every change of buffer writes
    /// every pose.
    ///
    /// ```
    /// # use throng::{Crowd, Space};
    /// # let rig = throng::mannequin::rig()?;
    /// # let mut crowd = Crowd::new(&rig);
    /// # crowd.spawn_many(100)?;
    /// let mut buffers = [rig.pose_buffer(Space::Skinning, 100)?, rig.pose_buffer(Space::Skinning, 100)?];
    /// for frame in 0..10 {
    ///     crowd.name_output(frame % 2)?;
    ///     crowd.update(1.0 / 60.0, &mut buffers[frame % 2])?;
    /// }
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the name is not below [`limits::OUTPUTS`].
    pub fn name_output(&mut self, name: usize) -> Result<()> {
        ensure!(
            name < limits::OUTPUTS,
            Limit,
            "an output's name is from 0 to {}, not {name}",
            limits::OUTPUTS - 1
        );
        self.output.name_output(name);
        Ok(())
    }

    /// Limits the posing in each frame; by default there is no limit. A character whose pose index changed is posed
    /// even so.
    pub fn set_budget(&mut self, budget: Budget) {
        self.output.budget = budget;
    }
}
