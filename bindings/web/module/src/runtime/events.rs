//! Events as records that JavaScript reads.

use bytemuck::{Pod, Zeroable};
use throng_flat::records;

use super::column::Column;
use crate::error::Result;

/// The package's `src/events.ts` has the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    event: records::Event,
    tick: u64,
}

#[derive(Default)]
pub struct Events(Column<Record>);

impl Events {
    /// Holds these, each with its tick, and returns how many they are.
    pub fn hold(&mut self, events: impl Iterator<Item = (u32, throng::Event)> + Clone) -> Result<usize> {
        let records = self.0.first(events.clone().count())?;
        for (record, (tick, event)) in records.iter_mut().zip(events) {
            *record = Record { event: (&event).try_into()?, tick: tick.into() };
        }
        Ok(records.len())
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }
}
