//! The states that a client has been asked to keep.
//!
//! Each character has at most two. The *baseline* has been acknowledged, and records are differences from it. The
//! *offer* is on its way, and becomes the baseline when it is acknowledged in turn. So memory does not grow with
//! latency.

use super::capture::CapturedCharacter;
use super::cells::Cells;
use super::difference::Place;
use super::records::Baseline;
use crate::base::error::Result;
use crate::replication::link::{Fate, Outbox};
use crate::simd::prefetch;

/// A baseline that has not been renewed in this many writes is dropped, in case the receiver does not have it.
const BASELINE_WRITES: u32 = 512;
/// Offers are at least this many ticks apart, so that the few baselines which a receiver keeps still serve late
/// packets. It also tells them apart by their ticks.
const TICKS_BETWEEN_OFFERS: u32 = 4;

/// One character's. Each is a tick, a place and a shape here, and a body in a cell.
#[derive(Clone, Copy, Debug, Default)]
struct States {
    ticks: [u32; 2],
    places: [Place; 2],
    shapes: [u64; 2],
    /// The packet that has the offer.
    offered_in: u64,
    /// The low bits of the write in which the baseline was acknowledged.
    baseline_since: u32,
    /// The tick of the slot's latest offer, whoever it was of.
    offered_at: Option<u32>,
    has_baseline: bool,
    has_offer: bool,
    /// Which of the two is the baseline.
    side: bool,
}

impl States {
    fn forget(&mut self) {
        (self.has_baseline, self.has_offer) = (false, false);
    }
}

/// By the slots of a [`View`](super::view::View). A client that never answers takes no memory here.
#[derive(Clone, Debug, Default)]
pub(super) struct OfferedBaselines {
    states: Vec<States>,
    /// Two for each slot.
    cells: Cells,
}

impl OfferedBaselines {
    /// Makes room for that many slots, with bodies of that many bytes.
    #[inline(always)]
    pub fn reserve(&mut self, slots: usize, len: usize) -> Result<()> {
        if self.states.len() < slots {
            self.states.resize(slots, States::default());
        }
        self.cells.reserve(2 * slots, len)
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: u32) {
        if let Some(states) = self.states.get(slot as usize) {
            prefetch(std::slice::from_ref(states));
            self.cells.prefetch(2 * slot as usize..2 * slot as usize + 2);
        }
    }

    /// Catches up with the acknowledgements. Returns whether the character's next record should be an offer.
    #[inline(always)]
    pub fn update(&mut self, slot: u32, outbox: &Outbox, tick: u32) -> bool {
        let (states, write) = (&mut self.states[slot as usize], outbox.write as u32);
        match states.has_offer.then(|| outbox.fate(states.offered_in)) {
            Some(Fate::Arrived) => {
                (states.side, states.has_offer) = (!states.side, false);
                (states.has_baseline, states.baseline_since) = (true, write);
            }
            Some(Fate::Lost) => states.has_offer = false,
            Some(Fate::Unknown) | None => {}
        }
        states.has_baseline &= write.wrapping_sub(states.baseline_since) < BASELINE_WRITES;
        !states.has_offer && states.offered_at.is_none_or(|last| tick - last >= TICKS_BETWEEN_OFFERS)
    }

    #[inline(always)]
    pub fn baseline(&self, slot: u32, tick: u32) -> Option<Baseline<'_>> {
        let states = self.states.get(slot as usize).filter(|states| states.has_baseline)?;
        let side = usize::from(states.side);
        let body = self.cells.get(2 * slot as usize + side);
        Some(Baseline {
            age: tick - states.ticks[side],
            place: &states.places[side],
            shape: states.shapes[side],
            body,
        })
    }

    #[inline(always)]
    pub fn note_offer(&mut self, slot: u32, (sequence, tick): (u64, u32), entry: CapturedCharacter) {
        let states = &mut self.states[slot as usize];
        let side = usize::from(!states.side);
        (states.has_offer, states.offered_in, states.offered_at) = (true, sequence, Some(tick));
        (states.ticks[side], states.places[side], states.shapes[side]) = (tick, *entry.place, entry.shape);
        self.cells.set(2 * slot as usize + side, entry.body.own());
    }

    /// For a slot whose character has gone.
    pub fn forget(&mut self, slot: usize) {
        self.states.get_mut(slot).into_iter().for_each(States::forget);
    }

    /// For a receiver that has nothing.
    pub fn forget_all(&mut self) {
        self.states.iter_mut().for_each(States::forget);
    }
}
