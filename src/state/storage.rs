//! Where each character is kept. Those of one level of detail fill their batches with no gaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::error::{Error, Result, ensure, error};
use crate::base::time::Ticks;
use crate::base::{BATCH, limits, memory};
use crate::state::batch::{Batch, Schedule, World};
use crate::state::detail::{Detail, Posing};

/// A generational handle: once its character is despawned it is refused, even if the row is used again. It
/// carries over to a receiver or a loaded save, so a crowd cannot tell another's handle from its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Character {
    pub(crate) row: u32,
    pub(crate) generation: u32,
}

impl Character {
    /// Its index in every bulk read and write, fixed for its life.
    pub fn row(self) -> usize {
        self.row as usize
    }

    /// The handle as one number, for a host that stores it.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.row)
    }

    /// Undoes [`Character::to_bits`]. Any other number gives a handle that a crowd refuses or that is another's.
    pub fn from_bits(bits: u64) -> Self {
        Self { row: bits as u32, generation: (bits >> 32) as u32 }
    }
}

/// A shelf, a batch on it, and a lane of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(u32);

impl Place {
    const NOWHERE: Self = Self(u32::MAX);
    const SHELF_BIT: u32 = 31;

    pub fn new(shelf: usize, batch: usize, lane: usize) -> Self {
        Self((shelf as u32) << Self::SHELF_BIT | (batch * BATCH + lane) as u32)
    }

    #[inline(always)]
    pub fn shelf(self) -> usize {
        (self.0 >> Self::SHELF_BIT) as usize
    }

    /// Counting every lane of the shelf.
    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !(1 << Self::SHELF_BIT)) as usize
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.index() % BATCH
    }
}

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

/// The shelf of batches with poses of their own. Its order is that of the output.
pub(crate) const POSED: usize = 0;

#[derive(Debug, Default)]
pub(crate) struct Storage {
    pub rows: Vec<Row>,
    pub len: usize,
    /// [`POSED`], and the rest. No batch on them is empty.
    pub shelves: [Vec<Batch>; 2],
    /// A character goes through here on its way between batches.
    pub carrier: Batch,
    free_rows: BinaryHeap<Reverse<u32>>,
    /// Emptied batches, kept for their memory.
    spare: Vec<Batch>,
    levels: Vec<Level>,
}

impl Storage {
    pub fn new(carrier: Batch) -> Self {
        Self { carrier, ..Self::default() }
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
        &self.shelves[place.shelf()][place.index() / BATCH]
    }

    #[inline(always)]
    pub fn batch_mut(&mut self, place: Place) -> &mut Batch {
        &mut self.shelves[place.shelf()][place.index() / BATCH]
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.shelves.iter().flatten()
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut Batch> {
        self.shelves.iter_mut().flatten()
    }

    /// Lanes of [`POSED`] up to its last character.
    pub fn posed_lanes(&self) -> usize {
        let shelf = &self.shelves[POSED];
        shelf.last().map_or(0, |last| (shelf.len() - 1) * BATCH + last.len)
    }

    pub fn reserve(&mut self, count: usize) -> Result<()> {
        let (total, most) = (self.len.saturating_add(count), limits::CHARACTERS);
        ensure!(total <= most, Limit, "{total} characters; the limit is {most}");
        let more = count.saturating_sub(self.free_rows.len());
        // Characters that come a few at a time are asked for a stride at a time.
        let (rows, stride) = (self.rows.len(), 64 * BATCH);
        if (rows + more) / stride > rows / stride {
            let lists = 2 * (rows + more) * (size_of::<Row>() + size_of::<Batch>() / BATCH + 1);
            memory::check(
                self.bytes_for(more + stride).saturating_add(lists),
                format_args!("{count} more characters"),
            )?;
        }
        if more > self.rows.len() {
            self.rows.reserve_exact(more);
            self.shelves[POSED].reserve_exact(more.div_ceil(BATCH));
        }
        Ok(())
    }

    /// About how many bytes that many characters take.
    pub fn bytes_for(&self, characters: usize) -> usize {
        (characters / BATCH).saturating_mul(self.carrier.bytes() + BATCH * size_of::<Row>())
    }

    /// Refuses unless there is the memory to make `copy` the same as this.
    pub fn check_copy(&self, copy: Option<&Self>, what: &str) -> Result<()> {
        let held = copy.map_or(0, |copy| copy.bytes_for(copy.len));
        memory::check(
            self.bytes_for(self.len).saturating_sub(held),
            format_args!("{what} of {} characters", self.len),
        )
    }

    /// Puts each shelf's batches in the order of a key.
    pub fn sort_batches(&mut self, key: impl Fn(&Batch) -> usize) {
        for (shelf, batches) in self.shelves.iter_mut().enumerate() {
            batches.sort_by_key(&key);
            for (index, batch) in batches.iter().enumerate() {
                for (lane, &row) in batch.rows[..batch.len].iter().enumerate() {
                    self.rows[row as usize].place = Place::new(shelf, index, lane);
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

    /// Puts the character in lane 0 of the carrier among those of a level of detail.
    pub fn put_down(&mut self, detail: Detail, now: Ticks) -> Place {
        let shelf = usize::from(!detail.has_own_pose());
        let level = self.level(detail);
        let (level, batches) = (&mut self.levels[level], &mut self.shelves[shelf]);
        if level.batches.last().is_none_or(|&last| batches[last as usize].len == BATCH) {
            let index = batches.len();
            batches.push(self.spare.pop().unwrap_or_else(|| self.carrier.clone()));
            let batch = &mut batches[index];
            batch.schedule =
                Schedule { detail, turn: level.batches.len() as u32, stepped_at: now, ..Schedule::default() };
            batch.ahead.clear();
            batch.shared.resize(if detail.posing == Posing::Shared { BATCH } else { 0 }, 0);
            level.batches.push(index as u32);
        }
        let index = level.batches[level.batches.len() - 1] as usize;
        let batch = &mut batches[index];
        let place = Place::new(shelf, index, batch.len);
        batch.copy_lane(batch.len, &self.carrier, 0);
        batch.len += 1;
        self.rows[self.carrier.rows[0] as usize].place = place;
        self.len += 1;
        place
    }

    /// Moves a character to lane 0 of the carrier, and fills its place with the last of its level.
    pub fn pick_up(&mut self, place: Place) {
        let (shelf, level) = (place.shelf(), self.level(self.batch(place).schedule.detail));
        let (level, batches) = (&mut self.levels[level], &mut self.shelves[shelf]);
        let (index, last) = (place.index() / BATCH, level.batches[level.batches.len() - 1] as usize);
        batches[last].len -= 1;
        let filler = batches[last].len;
        self.carrier.copy_lane(1, &batches[last], filler);
        self.carrier.copy_lane(0, &batches[index], place.lane());
        if (last, filler) != (index, place.lane()) {
            batches[index].copy_lane(place.lane(), &self.carrier, 1);
            self.rows[self.carrier.rows[1] as usize].place = place;
        }
        if filler == 0 {
            level.batches.pop();
            self.retire(shelf, last);
        }
        self.len -= 1;
    }

    fn level(&mut self, detail: Detail) -> usize {
        self.levels.iter().position(|level| level.detail == detail).unwrap_or_else(|| {
            self.levels.push(Level { detail, batches: Vec::new() });
            self.levels.len() - 1
        })
    }

    /// Takes an emptied batch off its shelf, and moves the shelf's last batch into its place.
    fn retire(&mut self, shelf: usize, index: usize) {
        let emptied = self.shelves[shelf].swap_remove(index);
        self.spare.extend((self.spare.len() < SPARE_BATCHES).then_some(emptied));
        let from = self.shelves[shelf].len() as u32;
        let Some(moved) = self.shelves[shelf].get_mut(index) else { return };
        moved.schedule.stale = u64::MAX;
        for (lane, &row) in moved.rows[..moved.len].iter().enumerate() {
            self.rows[row as usize].place = Place::new(shelf, index, lane);
        }
        let level = self.levels.iter_mut().find(|level| level.detail == moved.schedule.detail);
        level
            .and_then(|level| level.batches.iter_mut().rfind(|batch| **batch == from))
            .into_iter()
            .for_each(|batch| *batch = index as u32);
    }

    /// Gives every batch the columns that the template has and it lacks.
    pub fn widen(&mut self, defaults: &[u32], has_worlds: bool) {
        for batch in self.shelves.iter_mut().flatten().chain(&mut self.spare).chain([&mut self.carrier]) {
            batch.add_columns(defaults);
            batch.worlds.resize(if has_worlds { BATCH } else { 0 }, World::ORIGIN);
        }
    }

    pub fn bytes(&self) -> usize {
        let spare: usize =
            self.shelves.iter().map(|shelf| (shelf.capacity() - shelf.len()) * size_of::<Batch>()).sum();
        let lists = self.levels.iter().map(|level| level.batches.capacity()).sum::<usize>()
            + self.free_rows.capacity();
        self.batches().chain(&self.spare).map(Batch::bytes).sum::<usize>()
            + spare
            + self.rows.capacity() * size_of::<Row>()
            + 4 * lists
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
        let Self { rows, len, shelves, carrier, free_rows, spare: _, levels } = from;
        self.len = *len;
        self.rows.clone_from(rows);
        self.shelves.clone_from(shelves);
        self.carrier.clone_from(carrier);
        self.free_rows.clone_from(free_rows);

        self.levels.clone_from(levels);
    }
}
