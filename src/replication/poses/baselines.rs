//! The states that a sender has asked a receiver to keep, as later records may be differences from them.

use super::cells::{Body, Cells};
use super::difference::Place;
use crate::base::error::{Result, error};

/// One is in use, one is on offer, and the one before them serves packets that come late.
const KEPT_A_ROW: usize = 3;

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub(super) struct Kept {
    pub tick: u32,
    pub generation: u32,
    pub place: Place,
    is_there: bool,
}

#[derive(Debug)]
pub(super) struct Baselines {
    kept: Vec<Kept>,
    cells: Cells,
    /// One more than the highest row that has any.
    rows: usize,
}

impl Baselines {
    pub fn new(capacity: usize) -> Result<Self> {
        let kept = bytemuck::try_zeroed_vec(KEPT_A_ROW * capacity)
            .map_err(|()| error!(Limit, "no memory for the baselines of {capacity} characters"))?;
        Ok(Self { kept, cells: Cells::default(), rows: 0 })
    }

    pub fn reserve(&mut self, len: usize) -> Result<()> {
        self.cells.reserve(self.kept.len(), len)
    }

    fn of(&self, row: u32) -> impl Iterator<Item = (usize, Option<u32>)> + Clone {
        let first = KEPT_A_ROW * row as usize;
        (first..)
            .zip(&self.kept[first..][..KEPT_A_ROW])
            .map(|(cell, kept)| (cell, kept.is_there.then_some(kept.tick)))
    }

    #[inline]
    pub fn find(&self, row: u32, tick: u32) -> Option<(&Kept, Body<'_>)> {
        let (cell, _) = self.of(row).find(|&(_, own)| own == Some(tick))?;
        Some((&self.kept[cell], self.cells.get(cell)))
    }

    /// Keeps a state in place of the oldest, unless that is the one `in_use`: the sender goes on using it until it
    /// hears of a newer one, however many offers that takes.
    #[inline]
    pub fn keep(
        &mut self,
        (row, generation): (u32, u32),
        (tick, in_use): (u32, Option<u32>),
        place: Place,
        body: &[u8],
    ) {
        let same = self.of(row).find(|&(_, own)| own == Some(tick));
        let spare =
            self.of(row).filter(|&(_, own)| own.is_none() || own != in_use).min_by_key(|&(_, own)| own);
        if let Some((cell, _)) = same.or(spare.filter(|&(_, own)| own < Some(tick))) {
            self.kept[cell] = Kept { tick, generation, place, is_there: true };
            self.cells.set(cell, body);
            self.rows = self.rows.max(row as usize + 1);
        }
    }

    pub fn clear(&mut self) {
        self.kept[..KEPT_A_ROW * self.rows].iter_mut().for_each(|kept| kept.is_there = false);
    }
}
