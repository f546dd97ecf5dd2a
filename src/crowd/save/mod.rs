//! Saved games: bytes that name parameters, layers and states, and so outlive columns and compiled clips.
//! `docs/formats.md` gives the layout.

mod clocks;
mod codes;
mod events;
mod layer;
mod read;
mod write;

use super::{Crowd, State};
use crate::base::BATCH;
use crate::base::error::Result;
use crate::simd::with_standard_floats;
use crate::state::character::Character;
use crate::state::event::Event;
use crate::state::storage::{Row, Storage};
use crate::state::world::World;
use read::{Loaded, Saved};

impl Crowd {
    /// Returns the whole crowd as bytes, for [`Crowd::load`]. They open in any later release, and with any rig that
    /// still has these parameters, layers and states.
    ///
    /// # Panics
    /// Panics if memory runs out. [`Crowd::try_save`] returns an error instead.
    pub fn save(&self) -> Vec<u8> {
        self.try_save().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Returns the whole crowd as bytes as [`Crowd::save`] does, or an error if the crowd is too large to copy.
    ///
    /// # Errors
    /// Fails if there is not enough memory.
    pub fn try_save(&self) -> Result<Vec<u8>> {
        let rows = self.state.storage.rows.iter().map(|row| (row.generation, row.place()));
        with_standard_floats(|| self.write(rows, &self.state.pending))
    }

    /// Returns some characters as bytes, in the format of [`Crowd::save`]. Events that the host has caused since the
    /// last step are not kept.
    ///
    /// # Errors
    /// Fails if a character is stale, or there is not enough memory.
    pub fn save_characters(&self, characters: &[Character]) -> Result<Vec<u8>> {
        characters.iter().try_for_each(|&character| self.check(character))?;
        let rows = characters.iter().map(|&character| (0, self.state.storage.place(character).ok()));
        with_standard_floats(|| self.write(rows, &[]))
    }

    /// Replaces every character with those of a save. Handles from the saved crowd are valid again, and on the
    /// same rig the same calls then give the same bits.
    ///
    /// Where a state's tree has changed shape, the state is put at its saved position. The next step raises the
    /// exits of regions and slots that the rig no longer has, and enters the regions that it now has.
    ///
    /// # Errors
    /// Fails if the bytes are damaged or from a later version; if they name a layer or state that the rig lacks, or a
    /// parameter that cannot be created with its type; or if there is not enough memory.
    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        let mut loaded = self.parse(bytes)?;
        let mut storage = Storage::new(self.template.clone());
        storage.rows = loaded.rows.iter().copied().map(Row::vacant).collect();
        let pending = std::mem::take(&mut loaded.pending);
        self.state = State { storage, carry: loaded.carry, steps: loaded.steps, pending, ..State::default() };
        self.events.clear();
        self.output.forget();
        self.output.frames = loaded.frames;

        let saved = loaded.characters.clone();
        let mut order: Vec<usize> = (0..saved.len()).collect();
        order.sort_by_key(|&index| (saved[index].turn, saved[index].place));
        self.admit(loaded, order, |_, row| row)?;
        let place_of = |row: u32| saved[saved.partition_point(|other| other.row < row)].place as usize;
        self.state.storage.sort_batches(|batch| place_of(batch.rows[0]));
        self.state.storage.gather_free_rows();
        Ok(())
    }

    /// Spawns the characters of a save beside those that are there, and returns them in their saved order.
    ///
    /// # Errors
    /// Fails as [`Crowd::load`] or [`Crowd::spawn_many`] does.
    pub fn load_characters(&mut self, bytes: &[u8]) -> Result<Vec<Character>> {
        let loaded = self.parse(bytes)?;
        let count = loaded.characters.len();
        self.state.storage.reserve(count)?;
        self.admit(loaded, 0..count, |storage, _| storage.take_row().row)
    }

    /// Stores the loaded characters in the given order, and returns them in their saved one.
    fn admit(
        &mut self,
        loaded: Loaded,
        order: impl IntoIterator<Item = usize>,
        row_for: impl Fn(&mut Storage, u32) -> u32,
    ) -> Result<Vec<Character>> {
        (self.schema, self.names) = (loaded.schema, loaded.keys);
        if loaded.has_worlds {
            self.template.worlds.resize(BATCH, World::ORIGIN);
        }
        self.widen();
        let mut characters = vec![Character::from_bits(0); loaded.characters.len()];
        for index in order {
            let (Saved { row, detail, .. }, batch) =
                (loaded.characters[index], &loaded.batches[index / BATCH]);
            self.output.prepare(&self.rig.0, detail)?;
            let State { storage, now, .. } = &mut self.state;
            let row = row_for(storage, row);
            storage.transit.copy_lane(0, batch, index % BATCH);
            storage.transit.set_own_time(0, now.wrapping_add(batch.own_time(index % BATCH)));
            storage.transit.rows[0] = row;
            storage.insert(detail, *now);
            characters[index] = Character { row, generation: storage.rows[row as usize].generation };
        }
        let addressed = |event: Event| Event { character: characters[event.character.row()], ..event };
        self.state.pending.extend(loaded.repairs.into_iter().map(addressed));
        Ok(characters)
    }
}
