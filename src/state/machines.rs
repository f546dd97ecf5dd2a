//! One machine instance of each of a batch's characters: its slots, and each slot's clocks and weights.
//!
//! What every character has is in columns. The rest is in pools, so a character pays for the states that it is in.

use std::ops::Range;

use thin_vec::ThinVec;

use super::clock::{ChildWeight, Clock};
use super::lanes;
use super::pool::{Item, Pool};
use crate::base::BATCH;
use crate::base::time::Ticks;
use crate::def::FadeCurve;
use crate::graph::{Graph, State};

/// The part of an instance that is in columns. While it is settled in one state, it has nothing else of its slot.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed)]
pub(crate) struct Head {
    /// The newest slot's.
    pub serial: u16,
    pub next_serial: u16,
    /// The flags below, until the character's first step.
    pub arrival: u8,
}

impl Head {
    /// The character has not yet been stepped, so its state has not been announced.
    pub const NEW: u8 = 2;
    /// The host has moved one of its nodes, which an edge from `entry` must not undo.
    pub const SOUGHT: u8 = 4;
    /// It did so after asking for a state, so the [seek](Pending::seek) is for that state too.
    pub const SEEKS_REQUEST: u8 = 16;

    #[inline(always)]
    pub fn is_new(self) -> bool {
        self.arrival & Self::NEW != 0
    }
}

/// One entry into a state. An instance's slots run from the oldest to the newest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    /// What is left of its fade in.
    pub remaining: Ticks,
    /// The fade's whole length in ticks, and the progress that it started from.
    pub length: f32,
    pub from: f32,
    pub serial: u16,
    pub state: u16,
    /// See [`Edge::guard`](crate::graph::Edge::guard).
    pub guard: u16,
    pub curve: FadeCurve,
    /// It is being faded out to make room.
    pub is_leaving: bool,
}

impl Slot {
    /// A slot with no fade.
    #[inline(always)]
    pub fn new(state: u16, serial: u16) -> Self {
        Self { state, serial, guard: u16::MAX, ..Self::default() }
    }
}

/// What an instance is waiting to do. Nearly always, that is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pending {
    pub request: Option<Request>,
    /// An edge whose trigger came, and whose moment has not.
    pub latched: Option<u16>,
    /// Ticks until the leaving slot is gone.
    pub leaving: u32,
    /// The position that the host gave a new character, for whichever state it starts in.
    pub seek: Option<Ticks>,
}

/// A state to enter as soon as there is a slot for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    ByEdge { state: u16, edge: u16 },
    ByHost { state: u16, seconds: f32, curve: FadeCurve },
}

/// The value of [`Machines::calm`] while no edge's conditions hold.
pub(crate) const CALM_UNTIL_INPUT: u16 = u16::MAX;
/// The ticks in one of its units, which is a tenth of a millisecond.
pub(crate) const CALM_UNIT: Ticks = 1 << 16;

/// A step in those units, rounded up. One that is too long to count, or that goes backwards, outlasts any calm.
#[inline(always)]
pub(crate) fn calm_units(ticks: Ticks) -> u16 {
    u16::try_from(ticks.cast_unsigned().div_ceil(CALM_UNIT as u64)).unwrap_or(u16::MAX)
}

/// What is left of a calm after that many units.
#[inline(always)]
pub(crate) fn calm_after(calm: u16, units: u16) -> u16 {
    if calm == CALM_UNTIL_INPUT { CALM_UNTIL_INPUT } else { calm.saturating_sub(units) }
}

// Larger steps make a new high rarer, but each instance of a batch leaves half a step unused.
impl Item for Clock {
    const GROWTH: usize = 48;
}

impl Item for ChildWeight {
    const GROWTH: usize = 16;
}

impl Item for Slot {
    const GROWTH: usize = 40;
}

#[derive(Clone, Debug)]
pub(crate) struct Machines {
    /// The lanes that are in any state. For a layer, that is all.
    pub live: u64,
    /// The newest slot's.
    states: [u16; BATCH],
    pub heads: [Head; BATCH],
    /// The time within which no edge can fire, unless an input changes. 0 says that it is not known.
    pub calm: [u16; BATCH],
    /// If the rig leaves anything to chance, a number that is another at each entry into a state. Slots' serials would
    /// not do, as machines side by side take those in an order that depends on how time is cut into steps.
    occasions: ThinVec<u32>,
    /// Those of each slot in turn.
    clocks: Pool<Clock>,
    weights: Pool<ChildWeight>,
    /// The list of a lane that is settled is empty.
    slots: Pool<Slot, u16>,
    /// The lanes that wait for anything, and in their order what for.
    waiting: u64,
    pending: Vec<Pending>,
}

impl Default for Machines {
    /// They are in no state yet.
    fn default() -> Self {
        let ((clocks, weights, slots), pending) = (Default::default(), Vec::new());
        Self {
            live: 0,
            states: [0; BATCH],
            heads: [Head::default(); BATCH],
            calm: [0; BATCH],
            occasions: ThinVec::new(),
            clocks,
            weights,
            slots,
            waiting: 0,
            pending,
        }
    }
}

impl Machines {
    #[inline(always)]
    pub fn head(&self, lane: usize) -> Head {
        self.heads[lane % BATCH]
    }

    /// The state of the newest slot.
    #[inline(always)]
    pub fn state(&self, lane: usize) -> usize {
        self.states[lane % BATCH].into()
    }

    /// Divides some lanes by that state.
    #[inline(always)]
    pub fn by_state(&self, lanes: u64) -> impl Iterator<Item = (usize, u64)> + use<> {
        lanes::groups(self.states, lanes)
    }

    /// The lanes that have a list of slots.
    #[inline(always)]
    pub fn unsettled_lanes(&self) -> u64 {
        self.slots.occupied
    }

    /// The lanes that have a slot which is not empty.
    #[inline(always)]
    pub fn playing_lanes(&self) -> u64 {
        self.clocks.occupied | self.weights.occupied
    }

    /// The slots of a lane that is not settled; otherwise none.
    #[inline(always)]
    pub fn listed_slots(&self, lane: usize) -> &[Slot] {
        if lanes::has(self.slots.occupied, lane) { self.slots.get(lane) } else { &[] }
    }

    #[inline(always)]
    pub fn listed_slots_mut(&mut self, lane: usize) -> &mut [Slot] {
        self.slots.get_mut(lane)
    }

    /// Takes each lane's ticks off its fades, none of which they end.
    #[inline(always)]
    pub fn run_fades(&mut self, lanes: u64, ticks: &[Ticks; BATCH]) {
        for lane in lanes::each(lanes & self.unsettled_lanes()) {
            self.listed_slots_mut(lane).iter_mut().skip(1).for_each(|slot| slot.remaining -= ticks[lane]);
        }
    }

    /// The lanes whose state has machines beneath its mixers, and those in a fade, whose older states may.
    pub fn holding_lanes(&self, graph: &Graph) -> u64 {
        lanes::mask(|lane| !graph.states[self.state(lane)].nests.is_empty()) | self.unsettled_lanes()
    }

    #[inline(always)]
    pub fn slot_count(&self, lane: usize) -> usize {
        self.slots.range(lane).len().max(1)
    }

    #[inline(always)]
    pub fn slot(&self, lane: usize, slot: usize) -> Slot {
        let settled = || Slot::new(self.states[lane % BATCH], self.head(lane).serial);
        self.listed_slots(lane).get(slot).copied().unwrap_or_else(settled)
    }

    /// Lists the slot of a settled lane. That has to come before any change to its slots.
    #[inline]
    pub fn unsettle(&mut self, lane: usize) {
        if !lanes::has(self.slots.occupied, lane) {
            self.slots.set(lane, &[self.slot(lane, 0)]);
        }
    }

    /// Brings the head up to date after such changes, and drops the list if the head says it all.
    #[inline]
    pub fn settle(&mut self, graph: &Graph, lane: usize) {
        let Some((&newest, older)) = self.listed_slots(lane).split_last() else { return };
        // A clip that is played directly leaves by the fade that it came in by.
        if older.is_empty() && usize::from(newest.state) < graph.clip_states {
            self.slots.remove(lane, 0..1);
        }
        (self.states[lane], self.heads[lane].serial) = (newest.state, newest.serial);
    }

    /// Gives a lane that is in no state yet its first slot.
    pub fn begin(&mut self, graph: &Graph, lane: usize, state: u16, serial: u16) {
        self.heads[lane] = Head { serial, next_serial: serial.wrapping_add(1), arrival: Head::NEW };
        (self.states[lane], self.calm[lane], self.live) = (state, 0, self.live | 1 << lane);
        self.extend_data(graph, lane, state);
    }

    pub fn occasion(&self, lane: usize) -> u32 {
        self.occasions.get(lane).copied().unwrap_or(0)
    }

    #[inline]
    pub fn set_occasion(&mut self, lane: usize, occasion: u32) {
        if occasion != self.occasion(lane) {
            self.occasions.resize(BATCH, 0);
            self.occasions[lane] = occasion;
        }
    }

    /// Leaves a lane in no state.
    pub fn end(&mut self, lane: usize) {
        self.live &= !(1 << lane);
        self.slots.set(lane, &[]);
        self.set_pending(lane, Pending::default());
        self.clocks.set(lane, &[]);
        self.weights.set(lane, &[]);
    }

    /// Adds a newest slot with no fade, and with its clocks and weights at zero.
    pub fn push_slot(&mut self, graph: &Graph, lane: usize, state: u16) {
        let newest = Slot::new(state, self.heads[lane].next_serial);
        if lanes::has(self.slots.occupied, lane) {
            self.slots.extend(lane, 1).fill(newest);
        } else {
            self.slots.set(lane, &[self.slot(lane, 0), newest]);
        }
        self.heads[lane].next_serial = newest.serial.wrapping_add(1);
        if graph.seed.is_some() {
            self.set_occasion(lane, self.occasion(lane).wrapping_add(1));
        }
        self.extend_data(graph, lane, state);
    }

    fn extend_data(&mut self, graph: &Graph, lane: usize, state: u16) {
        let state = &graph.states[usize::from(state)];
        self.clocks.extend(lane, state.clocks);
        self.weights.extend(lane, state.weights);
    }

    pub fn remove_slot(&mut self, graph: &Graph, lane: usize, slot: usize) {
        let ([clock, weight], state) =
            (self.offsets(graph, lane, slot), &graph.states[usize::from(self.slot(lane, slot).state)]);
        self.slots.remove(lane, slot..slot + 1);
        self.clocks.remove(lane, clock..clock + state.clocks);
        self.weights.remove(lane, weight..weight + state.weights);
    }

    pub fn make_newest(&mut self, graph: &Graph, lane: usize, slot: usize) {
        let ([clock, weight], state) =
            (self.offsets(graph, lane, slot), &graph.states[usize::from(self.slot(lane, slot).state)]);
        self.listed_slots_mut(lane)[slot..].rotate_left(1);
        self.clocks.get_mut(lane)[clock..].rotate_left(state.clocks);
        self.weights.get_mut(lane)[weight..].rotate_left(state.weights);
    }

    /// Where a slot's clocks and its weights start, among those of its lane.
    #[inline(always)]
    fn offsets(&self, graph: &Graph, lane: usize, slot: usize) -> [usize; 2] {
        let older = if slot == 0 { &[] } else { &self.slots.get(lane)[..slot] };
        let states = older.iter().map(|slot| &graph.states[usize::from(slot.state)]);
        states.fold([0, 0], |[clocks, weights], state| [clocks + state.clocks, weights + state.weights])
    }

    /// Where a lane's clocks and weights are in [`Machines::all_data`], until some slot comes or goes.
    #[inline(always)]
    pub fn ranges(&self, lane: usize) -> [Range<usize>; 2] {
        [self.clocks.range(lane), self.weights.range(lane)]
    }

    #[inline(always)]
    pub fn all_data(&self) -> (&[Clock], &[ChildWeight]) {
        (self.clocks.items(), self.weights.items())
    }

    #[inline(always)]
    pub fn all_data_mut(&mut self) -> (&mut [Clock], &mut [ChildWeight]) {
        (self.clocks.items_mut(), self.weights.items_mut())
    }

    /// A slot's clocks and weights. Each slice runs on past them, which saves finding its end.
    #[inline(always)]
    pub fn slot_data(&self, graph: &Graph, lane: usize, slot: usize) -> (&[Clock], &[ChildWeight]) {
        let [clock, weight] = self.offsets(graph, lane, slot);
        (
            &self.clocks.items()[self.clocks.start(lane) + clock..],
            &self.weights.items()[self.weights.start(lane) + weight..],
        )
    }

    #[inline(always)]
    pub fn slot_data_mut(
        &mut self,
        graph: &Graph,
        lane: usize,
        slot: usize,
    ) -> (&mut [Clock], &mut [ChildWeight]) {
        let [clock, weight] = self.offsets(graph, lane, slot);
        let (clock, weight) = (self.clocks.start(lane) + clock, self.weights.start(lane) + weight);
        (&mut self.clocks.items_mut()[clock..], &mut self.weights.items_mut()[weight..])
    }

    /// Where the weights of the newest slot start in [`Machines::all_data`]. It plays `state`.
    #[inline(always)]
    pub fn newest_weights(&self, lane: usize, state: &State) -> usize {
        self.weights.range(lane).end - state.weights
    }

    fn pending_index(&self, lane: usize) -> usize {
        (self.waiting & !(u64::MAX << lane)).count_ones() as usize
    }

    #[inline(always)]
    pub fn pending(&self, lane: usize) -> Pending {
        if lanes::has(self.waiting, lane) {
            self.pending[self.pending_index(lane)]
        } else {
            Pending::default()
        }
    }

    #[inline]
    pub fn set_pending(&mut self, lane: usize, pending: Pending) {
        if lanes::has(self.waiting, lane) {
            self.pending.remove(self.pending_index(lane));
            self.waiting ^= 1 << lane;
        }
        if pending != Pending::default() {
            self.pending.insert(self.pending_index(lane), pending);
            self.waiting |= 1 << lane;
        }
    }

    /// Overwrites one character's machine with another's.
    pub fn copy_lane(&mut self, lane: usize, from: &Self, from_lane: usize) {
        (self.heads[lane], self.calm[lane]) = (from.heads[from_lane], from.calm[from_lane]);
        self.live = self.live & !(1 << lane) | (from.live >> from_lane & 1) << lane;
        self.slots.set(lane, from.slots.get(from_lane));
        self.states[lane] = from.states[from_lane];
        self.set_occasion(lane, from.occasion(from_lane));
        self.set_pending(lane, from.pending(from_lane));
        self.clocks.set(lane, from.clocks.get(from_lane));
        self.weights.set(lane, from.weights.get(from_lane));
    }

    /// Becomes the same as `from`, and keeps its memory.
    pub fn copy_from(&mut self, from: &Self) {
        (self.live, self.states, self.heads, self.calm, self.waiting) =
            (from.live, from.states, from.heads, from.calm, from.waiting);
        self.occasions.clear();
        self.occasions.extend_from_slice(&from.occasions);
        self.slots.copy_from(&from.slots);
        self.pending.reserve_exact(from.pending.capacity().saturating_sub(self.pending.len()));
        self.pending.clone_from(&from.pending);
        self.clocks.copy_from(&from.clocks);
        self.weights.copy_from(&from.weights);
    }

    pub fn prefetch_pools(&self) {
        self.clocks.prefetch_items();
        self.weights.prefetch_items();
        self.slots.prefetch_items();
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.slots.bytes()
            + self.occasions.capacity() * size_of::<u32>()
            + self.pending.capacity() * size_of::<Pending>()
            + self.clocks.bytes()
            + self.weights.bytes()
    }
}
