//! Whose turn it is, when a budget has no room for everyone.

use crate::base::error::{Result, ensure};

/// A character that has been passed over in this many writes goes before all that have not, whatever their priorities.
const OVERDUE_WRITES: u32 = 64;

/// How many of a tick's bytes may be spent once a departure or an event is added.
pub(crate) struct Allowance {
    next: usize,
    later: usize,
}

impl Allowance {
    /// The first may take the whole budget, so that even a small one lets them all through in time.
    pub fn new(budget: usize, later: usize) -> Self {
        Self { next: budget, later }
    }

    pub fn next(&mut self) -> usize {
        std::mem::replace(&mut self.next, self.later)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Turns {
    /// By row; those past the end have 1.
    priorities: Vec<f32>,
    /// By row: the writes that have passed it over since it was last sent.
    waits: Vec<u32>,
    /// Working memory: an urgency above the index of each candidate.
    order: Vec<u64>,
}

impl Turns {
    pub fn set_priorities(&mut self, by_row: &[f32]) -> Result<()> {
        let bad = by_row.iter().position(|priority| !(0.0..=f32::MAX).contains(priority));
        ensure!(
            bad.is_none(),
            Invalid,
            at format_args!("priorities[{}]", bad.unwrap_or(0)),
            "it is {}; a priority is finite, and not negative",
            by_row[bad.unwrap_or(0)]
        );
        by_row.clone_into(&mut self.priorities);
        Ok(())
    }

    /// Puts the candidates of a write in order, and counts each as passed over until it is [sent](Turns::note_sent).
    /// With no budget they keep their own order, as near rows cost fewer bits.
    pub fn arrange(&mut self, has_budget: bool, rows: impl ExactSizeIterator<Item = usize>) {
        self.order.clear();
        if !has_budget {
            return self.order.extend(0..rows.len() as u64);
        }
        for (row, index) in rows.zip(0..) {
            self.waits.resize(self.waits.len().max(row + 1), 0);
            let waits = self.waits[row].saturating_add(1);
            self.waits[row] = waits;
            // The bits of floats that are not negative have the order of their values, and leave the top one free.
            let urgency = match waits > OVERDUE_WRITES {
                true => 1 << 31 | waits,
                false => (waits as f32 * self.priorities.get(row).map_or(1.0, |own| own.abs())).to_bits(),
            };
            self.order.push(u64::from(!urgency) << 32 | index);
        }
        self.order.sort_unstable();
    }

    /// The index of the candidate that has that turn.
    #[inline]
    pub fn candidate(&self, turn: usize) -> usize {
        self.order[turn] as u32 as usize
    }

    #[inline]
    pub fn note_sent(&mut self, row: usize) {
        if let Some(waits) = self.waits.get_mut(row) {
            *waits = 0;
        }
    }
}
