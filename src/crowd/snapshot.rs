//! Copies of a crowd in memory, for rollback.

use super::Crowd;
use super::State;
use crate::base::error::{Result, ensure};
use crate::base::time::Ticks;
use crate::base::{BATCH, memory};
use crate::state::batch::Batch;
use crate::state::character::Character;

/// A copy in memory of a crowd's state, or of some of its characters', for rollback. Only the crowd that it came from
/// can restore it; for anything longer-lived, see [`Crowd::save`]. Taken again, it reuses its memory.
///
/// ```
/// use throng::{Crowd, Snapshot, mannequin};
///
/// let mut crowd = Crowd::new(&mannequin::rig()?);
/// let character = crowd.spawn()?;
/// let mut snapshot = Snapshot::default();
/// crowd.snapshot(&mut snapshot);
///
/// crowd.despawn(character)?;
/// crowd.restore(&snapshot)?;
/// assert!(crowd.contains(character));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    crowd: Option<u64>,
    whole: Option<State>,
    frames: u64,
    /// Otherwise, characters in the order of the lanes of `batches`, and the crowd's time then.
    characters: Vec<Character>,
    batches: Vec<Batch>,
    now: Ticks,
}

impl Crowd {
    /// Copies every character, and the rows, into `snapshot`. Like a clone, it aborts if memory runs out;
    /// [`Crowd::try_snapshot`] does not.
    pub fn snapshot(&self, snapshot: &mut Snapshot) {
        (snapshot.crowd, snapshot.frames) = (Some(self.identity), self.output.frames);
        snapshot.whole.get_or_insert_default().clone_from(&self.state);
    }

    /// Copies the whole crowd into `snapshot` as [`Crowd::snapshot`] does, but returns an error if the crowd is too
    /// large to copy.
    ///
    /// # Errors
    /// Fails if there is not enough memory.
    pub fn try_snapshot(&self, snapshot: &mut Snapshot) -> Result<()> {
        self.state.storage.check_copy(snapshot.whole.as_ref().map(|state| &state.storage), "a snapshot")?;
        self.snapshot(snapshot);
        Ok(())
    }

    /// Copies some characters into `snapshot`.
    ///
    /// # Errors
    /// Fails if a character is stale, or there is not enough memory.
    pub fn snapshot_characters(&self, characters: &[Character], snapshot: &mut Snapshot) -> Result<()> {
        characters.iter().try_for_each(|&character| self.find(character).map(drop))?;
        let (count, held) = (characters.len(), snapshot.batches.len() * BATCH);
        memory::check(
            self.state.storage.bytes_for(count.saturating_sub(held)),
            format_args!("a snapshot of {count} characters"),
        )?;
        (snapshot.crowd, snapshot.whole, snapshot.now) = (Some(self.identity), None, self.state.now);
        characters.clone_into(&mut snapshot.characters);
        snapshot.batches.resize_with(characters.len().div_ceil(BATCH), Batch::default);
        for (copy, characters) in snapshot.batches.iter_mut().zip(characters.chunks(BATCH)) {
            copy.clone_from(&self.template);
            for (lane, &character) in characters.iter().enumerate() {
                let (batch, from) = self.find(character)?;
                copy.copy_lane(lane, batch, from);
            }
        }
        Ok(())
    }

    /// Puts the crowd back as it was in a snapshot; from there, the same calls give the same bits.
    ///
    /// Only a snapshot of the whole crowd undoes spawns, despawns and changes of detail, and puts back the fraction of
    /// a nanosecond that steps carry. Parameters created since return to their defaults, and a pose that a reduced rate
    /// was holding is written afresh.
    ///
    /// # Errors
    /// Fails if the snapshot is from another crowd, if it is of some characters and one of those has been despawned, or
    /// if there is not enough memory.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        ensure!(snapshot.crowd == Some(self.identity), Stale, "the snapshot was not taken of this crowd");
        if let Some(state) = &snapshot.whole {
            state.storage.check_copy(Some(&self.state.storage), "a crowd")?;
            let known = state.storage.transit.parameters.columns.len();
            self.state.clone_from(state);
            self.widen();
            self.state
                .storage
                .batches_mut()
                .for_each(|batch| batch.parameters.settle_watches(&self.schema, known));
            self.events.clear();
            self.output.forget();
            self.output.frames = snapshot.frames;
            return Ok(());
        }
        snapshot.characters.iter().try_for_each(|&character| self.find(character).map(drop))?;
        for (index, &character) in snapshot.characters.iter().enumerate() {
            let (copy, from) = (&snapshot.batches[index / BATCH], index % BATCH);
            let own_time = self.state.now.wrapping_sub(snapshot.now.wrapping_sub(copy.own_time(from)));
            let place = self.state.storage.place(character)?;
            let batch = self.state.storage.batch_mut(place);
            batch.copy_lane(place.lane(), &self.template, 0);
            batch.copy_lane(place.lane(), copy, from);
            batch.set_own_time(place.lane(), own_time);
        }
        Ok(())
    }
}
