//! Which rows were in each packet that may yet be acknowledged.

use std::collections::VecDeque;

use crate::replication::link::{Fate, Outbox};

/// An acknowledgement counts while its packet is of one of this many latest writes.
const REMEMBERED_WRITES: u64 = 256;

#[derive(Clone, Copy, Debug)]
struct Flight {
    sequence: u64,
    write: u64,
    tick: u32,
    /// Its first row, counting all that there have ever been; and how many it has.
    first: u64,
    len: usize,
}

/// Both lists go from the oldest.
#[derive(Clone, Debug, Default)]
pub(super) struct Flights {
    packets: VecDeque<Flight>,
    rows: VecDeque<u32>,
    /// How many rows have been taken off the front.
    forgotten: u64,
}

impl Flights {
    pub fn note(&mut self, row: u32, sequence: u64, (write, tick): (u64, u32)) {
        match self.packets.back_mut().filter(|last| last.sequence == sequence) {
            Some(last) => last.len += 1,
            None => {
                let first = self.forgotten + self.rows.len() as u64;
                self.packets.push_back(Flight { sequence, write, tick, first, len: 1 });
            }
        }
        self.rows.push_back(row);
    }

    pub fn forget_settled(&mut self, outbox: &Outbox) {
        let is_settled = |flight: &&Flight| {
            outbox.write - flight.write >= REMEMBERED_WRITES || outbox.fate(flight.sequence) == Fate::Arrived
        };
        while let Some(&Flight { len, .. }) = self.packets.front().filter(is_settled) {
            self.packets.pop_front();
            self.rows.drain(..len);
            self.forgotten += len as u64;
        }
    }

    /// The rows of a packet, each with its tick.
    pub fn of(&self, sequence: u64) -> impl Iterator<Item = (usize, u32)> {
        let found = self.packets.binary_search_by_key(&sequence, |flight| flight.sequence);
        found.into_iter().flat_map(|index| {
            let Flight { tick, first, len, .. } = self.packets[index];
            let first = (first - self.forgotten) as usize;
            self.rows.range(first..first + len).map(move |&row| (row as usize, tick))
        })
    }
}
