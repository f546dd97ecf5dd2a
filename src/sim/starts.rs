//! Decides where a state starts, and which child a random node plays.

use super::machine::MachineMut;
use super::mixers::weigh;
use super::slot::{EventContext, SlotMut};
use crate::base::chance::Purpose;
use crate::base::limits;
use crate::base::time::Ticks;
use crate::graph::{Name, NodeTimers, Odds, Start};
use crate::state::clock::Clock;

/// For each sync group, where a node that joins it starts.
pub(super) type Phases = [Option<i64>; limits::SYNC_GROUPS];

/// A place in a node's time.
#[derive(Clone, Copy, Debug)]
pub(super) enum Spot {
    Time(Ticks),
    Marker(Name),
    /// A share of the way through, and whether the way is forwards.
    Share(f64, bool),
}

impl SlotMut<'_> {
    /// Puts a node at a spot. Returns false if it has no such marker.
    fn put(&mut self, timers: NodeTimers, spot: Spot, context: EventContext) -> bool {
        match spot {
            Spot::Time(ticks) => self.place(timers.inner, ticks, true, context),
            Spot::Share(share, forward) => self.place_at_share(timers.outer, share, forward, context),
            Spot::Marker(name) => {
                let Some(ticks) = self.as_ref().locate(timers.inner, name) else { return false };
                self.place(timers.inner, ticks, true, context);
            }
        }
        true
    }
}

impl MachineMut<'_> {
    /// Works out the weights of a fresh slot, puts its clocks where they start, and gives it its machines.
    pub(super) fn start_newest(&mut self, start: Start, phases: &Phases) {
        let (graph, newest, context) = (&self.rig.graph, self.as_ref().newest(), self.event_context());
        let state = self.state(newest);
        self.weigh(newest);
        // Until it is settled, it has the state that it is leaving.
        let previous = (!self.as_ref().head().is_new()).then(|| self.as_ref().machines.state(self.lane));
        let (spot, forward) = (self.spot(start), self.is_forward());
        if !spot.is_some_and(|spot| self.slot_mut(newest, 0.0).put(state.timers, spot, context)) {
            self.slot_mut(newest, 0.0).place(state.timers.outer, 0, forward, context);
            for own in state.starts.iter().filter(|own| own.applies_after(previous)) {
                self.spot(own.start).map(|spot| self.slot_mut(newest, 0.0).put(own.timers, spot, context));
            }
            for sync in state.grouped.iter().map(|&sync| &graph.syncs[sync]) {
                if let Some(position) = sync.group.and_then(|group| phases[group]) {
                    let clock = Clock { position, cycles: 0, flags: Clock::FRESH | Clock::MOVED };
                    self.slot_mut(newest, 0.0).set_phase(sync, clock, context);
                }
            }
        }
        if !state.nests.is_empty() {
            self.begin_nested();
            if previous.is_some() {
                self.arrive_nested(Some(start), previous);
            }
        }
    }

    pub(super) fn weigh(&mut self, slot: usize) {
        let state = self.state(slot);
        let weights = self.batch.machines[self.index].slot_data_mut(&self.rig.graph, self.lane, slot).1;
        weigh(self.options.simd, state, &self.batch.parameters, &[(self.lane as u32, 0)], weights);
    }

    /// Has the newest slot's machines take their entries. With a `start`, they then go where the slot's own nodes went.
    pub(super) fn arrive_nested(&mut self, start: Option<Start>, previous: Option<usize>) {
        let newest = self.as_ref().newest();
        self.each_nested(newest, |nested| nested.arrive());
        match start.map(|start| self.spot(start)) {
            None => {}
            Some(Some(spot)) => self.put_nested(newest, None, spot),
            Some(None) => {
                for own in self.state(newest).starts.iter().filter(|own| own.applies_after(previous)) {
                    self.spot(own.start).into_iter().for_each(|spot| self.put_nested(newest, own.node, spot));
                }
            }
        }
    }

    /// Puts the current state of each machine beneath a node at a spot. `None` stands for the whole slot.
    pub(super) fn put_nested(&mut self, slot: usize, node: Option<usize>, spot: Spot) {
        for nest in self.rig.graph.nests_of(self.state(slot)).filter(|nest| nest.links_from(node).is_some()) {
            self.with_nested(slot, nest, |nested| {
                let (newest, context) = (nested.as_ref().newest(), nested.event_context());
                let timers = nested.state(newest).timers;
                let spot = if let Spot::Share(share, _) = spot {
                    Spot::Share(share, nested.is_forward())
                } else {
                    spot
                };
                nested.slot_mut(newest, 1.0).put(timers, spot, context);
                nested.put_nested(newest, None, spot);
                if let Spot::Time(position) = spot {
                    nested.remember_seek(Some(position));
                }
            });
        }
    }

    /// Where the newest slot is to start, if not at its beginning.
    #[inline]
    fn spot(&self, start: Start) -> Option<Spot> {
        let machine = self.as_ref();
        match start {
            Start::Beginning => None,
            Start::Time(ticks) => Some(Spot::Time(ticks)),
            Start::Marker(name) => Some(Spot::Marker(name)),
            Start::Share(share) => {
                Some(Spot::Share(machine.slot_ref(machine.newest()).speed(share), self.is_forward()))
            }
            Start::Random(purpose) => Some(Spot::Share(self.draw(purpose), true)),
        }
    }

    fn draw(&self, purpose: Purpose) -> f64 {
        let seed = self.rig.graph.seed.map_or(0, |column| self.as_ref().values().word(column));
        purpose.draw(seed, self.as_ref().machines.occasion(self.lane))
    }

    /// Beneath a negative speed, its states start at their ends.
    fn is_forward(&self) -> bool {
        self.holder.is_none_or(|holder| holder.is_forward)
    }

    /// The child that a random node plays next.
    pub(super) fn pick(&mut self, Odds { odds, purpose, last_pick }: &Odds) -> usize {
        let last = last_pick.map(|column| self.as_ref().values().word(column) as usize);
        let possible = odds.iter().enumerate().filter(|&(child, &own)| own > 0.0 && Some(child) != last);
        let total: f64 = possible.clone().map(|(_, own)| own).sum();
        let (mut left, mut picked) = (total * self.draw(*purpose), 0);
        for (child, own) in possible {
            (picked, left) = (child, left - own);
            if left < 0.0 {
                break;
            }
        }
        if let &Some(column) = last_pick {
            self.batch.parameters.columns[column].0[self.lane] = picked as u32;
        }
        picked
    }
}
