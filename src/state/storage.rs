//! Where each character is kept. Those of one level of detail fill their batches with no gaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::batch::{Batch, Schedule};
use super::character::Character;
use super::world::World;
use crate::base::error::{Error, Result, ensure, error};
use crate::base::time::Ticks;
use crate::base::{BATCH, limits, memory};
use crate::graph::schema::Schema;
use crate::state::detail::{Detail, Posing};

/// A list of batches, a batch in it, and a lane of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(u32);

impl Place {
    const NOWHERE: Self = Self(u32::MAX);
    const LIST_BIT: u32 = 31;

    pub fn new(list: usize, batch: usize, lane: usize) -> Self {
        Self((list as u32) << Self::LIST_BIT | (batch * BATCH + lane) as u32)
    }

    #[inline(always)]
    pub fn list(self) -> usize {
        (self.0 >> Self::LIST_BIT) as usize
    }

    /// Counting every lane of the list.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !(1 << Self::LIST_BIT)) as usize
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.index() % BATCH
    }
}

/// Where the character of one row is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub generation: u32,
    place: Place,
}

impl Row {
    pub fn vacant(generation: u32) -> Self {
        Self { generation, place: Place::NOWHERE }
    }

    #[inline(always)]
    pub fn place(self) -> Option<Place> {
        Some(self.place).filter(|&place| place != Place::NOWHERE)
    }
}

/// The batches of one level of detail. Only the last has room.
#[derive(Debug, Default)]
struct Level {
    detail: Detail,
    batches: Vec<u32>,
}

impl Clone for Level {
    fn clone(&self) -> Self {
        Self { detail: self.detail, batches: self.batches.clone() }
    }

    fn clone_from(&mut self, from: &Self) {
        self.detail = from.detail;
        self.batches.clone_from(&from.batches);
    }
}

/// Emptied batches that are kept, so that a crowd whose size wavers allocates nothing.
const SPARE_BATCHES: usize = 64;

/// The list of batches with poses of their own. Its order is that of the output.
pub(crate) const POSED: usize = 0;

#[derive(Debug, Default)]
pub(crate) struct Storage {
    pub rows: Vec<Row>,
    pub len: usize,
    /// [`POSED`], and the rest. No batch in them is empty.
    pub lists: [Vec<Batch>; 2],
    /// A character goes through here on its way between batches.
    pub transit: Batch,
    free_rows: BinaryHeap<Reverse<u32>>,
    /// Emptied batches, kept for their memory.
    spare: Vec<Batch>,
    levels: Vec<Level>,
}

impl Storage {
    pub fn new(transit: Batch) -> Self {
        Self { transit, ..Self::default() }
    }

    #[inline(always)]
    pub fn place(&self, character: Character) -> Result<Place> {
        #[cold]
        fn stale(Character { row, generation }: Character) -> Error {
            error!(
                Stale,
                "the character of row {row}, generation {generation}, is not in this crowd; it may have been despawned"
            )
        }
        let row = self.rows.get(character.row()).filter(|row| row.generation == character.generation);
        row.and_then(|row| row.place()).ok_or_else(|| stale(character))
    }

    #[inline(always)]
    pub fn batch(&self, place: Place) -> &Batch {
        &self.lists[place.list()][place.index() / BATCH]
    }

    #[inline(always)]
    pub fn batch_mut(&mut self, place: Place) -> &mut Batch {
        &mut self.lists[place.list()][place.index() / BATCH]
    }

    /// The batch of a place, if a character is there.
    pub fn occupied(&self, place: Place) -> Option<&Batch> {
        self.lists[place.list()].get(place.index() / BATCH).filter(|batch| place.lane() < batch.len)
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.lists.iter().flatten()
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut Batch> {
        self.lists.iter_mut().flatten()
    }

    pub fn batch_count(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }

    pub fn has_shared_poses(&self) -> bool {
        self.levels.iter().any(|level| level.detail.posing == Posing::Shared && !level.batches.is_empty())
    }

    /// Lanes of [`POSED`] up to its last character.
    pub fn posed_lanes(&self) -> usize {
        let list = &self.lists[POSED];
        list.last().map_or(0, |last| (list.len() - 1) * BATCH + last.len)
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let (total, most) = (self.len.saturating_add(count), limits::CHARACTERS);
        ensure!(total <= most, Limit, "{total} characters; the limit is {most}");
        let more = count.saturating_sub(self.free_rows.len());
        // Characters that come a few at a time are asked for a stride at a time.
        let (rows, stride) = (self.rows.len(), 64 * BATCH);
        if (rows + more) / stride > rows / stride {
            let indices = 2 * (rows + more) * (size_of::<Row>() + size_of::<Batch>() / BATCH + 1);
            memory::check(
                self.bytes_for(more + stride).saturating_add(indices),
                format_args!("{count} more characters"),
            )?;
        }
        if more > self.rows.len() {
            self.rows.reserve_exact(more);
            self.lists[POSED].reserve_exact(more.div_ceil(BATCH));
        }
        Ok(())
    }

    /// About how many bytes that many characters take.
    pub fn bytes_for(&self, characters: usize) -> usize {
        (characters / BATCH).saturating_mul(self.transit.bytes() + BATCH * size_of::<Row>())
    }

    /// Refuses unless there is the memory to make `copy` the same as this.
    pub fn check_copy(&self, copy: Option<&Self>, what: &str) -> Result<()> {
        let held = copy.map_or(0, |copy| copy.bytes_for(copy.len));
        memory::check(
            self.bytes_for(self.len).saturating_sub(held),
            format_args!("{what} of {} characters", self.len),
        )
    }

    /// Puts each list's batches in the order of a key.
    pub fn sort_batches(&mut self, key: impl Fn(&Batch) -> usize) {
        for (list, batches) in self.lists.iter_mut().enumerate() {
            batches.sort_by_key(&key);
            for (index, batch) in batches.iter().enumerate() {
                for (lane, &row) in batch.rows[..batch.len].iter().enumerate() {
                    self.rows[row as usize].place = Place::new(list, index, lane);
                }
                let level = self.levels.iter_mut().find(|level| level.detail == batch.schedule.detail);
                level
                    .into_iter()
                    .for_each(|level| level.batches[batch.schedule.turn as usize] = index as u32);
            }
        }
    }

    /// Takes the lowest free row.
    pub fn take_row(&mut self) -> Character {
        let row = self.free_rows.pop().map_or(self.rows.len() as u32, |Reverse(row)| row);
        if row as usize == self.rows.len() {
            // From 1, so that neither a zeroed handle nor a bare row passes for a character.
            self.rows.push(Row::vacant(1));
        }
        Character { row, generation: self.rows[row as usize].generation }
    }

    pub fn free_row(&mut self, row: u32) {
        let entry = &mut self.rows[row as usize];
        *entry = Row::vacant(entry.generation.wrapping_add(1));
        self.free_rows.push(Reverse(row));
    }

    /// Lists the vacant rows anew.
    pub fn gather_free_rows(&mut self) {
        let vacant = self.rows.iter().zip(0..).filter(|(entry, _)| entry.place().is_none());
        self.free_rows = vacant.map(|(_, row)| Reverse(row)).collect();
    }

    /// Puts the character in lane 0 of the transit batch among those of a level of detail.
    pub fn insert(&mut self, detail: Detail, now: Ticks) -> Place {
        let list = usize::from(!detail.has_own_pose());
        let level = self.level(detail);
        let (level, batches) = (&mut self.levels[level], &mut self.lists[list]);
        if level.batches.last().is_none_or(|&last| batches[last as usize].len == BATCH) {
            let index = batches.len();
            batches.push(self.spare.pop().unwrap_or_else(|| self.transit.clone()));
            let batch = &mut batches[index];
            batch.schedule =
                Schedule { detail, turn: level.batches.len() as u32, stepped_at: now, ..Schedule::default() };
            batch.ahead.clear();
            batch.shared.resize(if detail.posing == Posing::Shared { BATCH } else { 0 }, 0);
            level.batches.push(index as u32);
        }
        let index = level.batches[level.batches.len() - 1] as usize;
        let batch = &mut batches[index];
        let place = Place::new(list, index, batch.len);
        batch.copy_lane(batch.len, &self.transit, 0);
        batch.len += 1;
        self.rows[self.transit.rows[0] as usize].place = place;
        self.len += 1;
        place
    }

    /// Moves a character to lane 0 of the transit batch, and fills its place with the last of its level.
    pub fn take_out(&mut self, place: Place) {
        let (list, level) = (place.list(), self.level(self.batch(place).schedule.detail));
        let (level, batches) = (&mut self.levels[level], &mut self.lists[list]);
        let (index, last) = (place.index() / BATCH, level.batches[level.batches.len() - 1] as usize);
        batches[last].len -= 1;
        batches[last].schedule.recorded = 0;
        let filler = batches[last].len;
        self.transit.copy_lane(1, &batches[last], filler);
        self.transit.copy_lane(0, &batches[index], place.lane());
        if (last, filler) != (index, place.lane()) {
            batches[index].copy_lane(place.lane(), &self.transit, 1);
            self.rows[self.transit.rows[1] as usize].place = place;
        }
        if filler == 0 {
            level.batches.pop();
            self.retire(list, last);
        }
        self.len -= 1;
    }

    fn level(&mut self, detail: Detail) -> usize {
        self.levels.iter().position(|level| level.detail == detail).unwrap_or_else(|| {
            self.levels.push(Level { detail, batches: Vec::new() });
            self.levels.len() - 1
        })
    }

    /// Takes an emptied batch off its list, and moves the list's last batch into its place.
    fn retire(&mut self, list: usize, index: usize) {
        let emptied = self.lists[list].swap_remove(index);
        self.spare.extend((self.spare.len() < SPARE_BATCHES).then_some(emptied));
        let from = self.lists[list].len() as u32;
        let Some(moved) = self.lists[list].get_mut(index) else { return };
        (moved.schedule.stale, moved.schedule.recorded) = (u64::MAX, 0);
        for (lane, &row) in moved.rows[..moved.len].iter().enumerate() {
            self.rows[row as usize].place = Place::new(list, index, lane);
        }
        let level = self.levels.iter_mut().find(|level| level.detail == moved.schedule.detail);
        level
            .and_then(|level| level.batches.iter_mut().rfind(|batch| **batch == from))
            .into_iter()
            .for_each(|batch| *batch = index as u32);
    }

    /// Gives every batch the columns that the template has and it lacks.
    pub fn widen(&mut self, schema: &Schema, has_worlds: bool) {
        for batch in self.lists.iter_mut().flatten().chain(&mut self.spare).chain([&mut self.transit]) {
            batch.parameters.add_columns(schema);
            batch.worlds.resize(if has_worlds { BATCH } else { 0 }, World::ORIGIN);
        }
    }

    pub fn bytes(&self) -> usize {
        let spare: usize =
            self.lists.iter().map(|list| (list.capacity() - list.len()) * size_of::<Batch>()).sum();
        let indices = self.levels.iter().map(|level| level.batches.capacity()).sum::<usize>()
            + self.free_rows.capacity();
        self.batches().chain(&self.spare).map(Batch::bytes).sum::<usize>()
            + spare
            + self.rows.capacity() * size_of::<Row>()
            + 4 * indices
    }
}

impl Clone for Storage {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps its memory, so that a snapshot taken again allocates nothing.
    fn clone_from(&mut self, from: &Self) {
        let Self { rows, len, lists, transit, free_rows, spare: _, levels } = from;
        self.len = *len;
        self.rows.clone_from(rows);
        self.lists.clone_from(lists);
        self.transit.clone_from(transit);
        self.free_rows.clone_from(free_rows);

        self.levels.clone_from(levels);
    }
}
