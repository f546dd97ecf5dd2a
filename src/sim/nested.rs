//! The machines beneath a slot's mixers: finding them, making them and ending them.
//!
//! Each is kept in one of its batch's places for machines, and a clock of the slot says which.

use super::group::{Lead, Piece};
use super::machine::{Holder, MachineMut, MachineRef};
use super::slot::{EventContext, SlotRef, weight_of};
use crate::base::chance::first_occasion;
use crate::graph::{Link, Nest, Start};
use crate::state::clock::ChildWeight;

impl<'a> SlotRef<'a> {
    /// The machine that has this clock, once it has begun.
    #[inline(always)]
    pub fn nested(&self, clock: usize) -> Option<MachineRef<'a>> {
        let ((batch, lane), index) = (self.home?, self.clocks[clock].cycles as usize);
        (index > 0).then(|| MachineRef::new(self.rig, batch, index, lane))
    }

    /// The weight that some mixers, each above the next, give to what is beneath the last.
    #[inline(always)]
    pub(super) fn weight_through(&self, links: &[Link]) -> f32 {
        links.iter().fold(1.0, |weight, link| weight * weight_of(self.list(link.mix.weights), link.child))
    }

    /// The part of a share of root motion that they give to it.
    #[inline(always)]
    pub(super) fn share_through(&self, links: &[Link], share: f32) -> f32 {
        links.iter().fold(share, |share, link| share * weight_of(self.list(link.mix.motions), link.child))
    }

    /// The product of their speeds, if any has one.
    #[inline(always)]
    pub(super) fn speed_through(&self, links: &[Link]) -> Option<f64> {
        let speeds = links.iter().filter_map(|link| link.speed).map(|speed| self.speed(speed));
        speeds.reduce(|product, speed| (product * speed).clamp(-1e15, 1e15))
    }
}

impl<'a> MachineRef<'a> {
    /// The machines beneath a slot's mixers.
    pub fn nested(self, slot: usize) -> impl Iterator<Item = (&'a Nest, MachineRef<'a>)> {
        let nests = self.rig.graph.nests_of(self.state(slot));
        nests.filter_map(move |nest| Some((nest, self.slot_ref(slot).nested(nest.clock)?)))
    }

    /// The machine that a state belongs to, if that is this one or is being played within it. Of several, it is the newest.
    pub fn owner_of(self, state: usize) -> Option<Self> {
        match self.way_to(state) {
            Way::Here => Some(self),
            Way::Through(slot, nest) => {
                self.slot_ref(slot).nested(self.rig.graph.nests[nest].clock)?.owner_of(state)
            }
            Way::None => None,
        }
    }

    fn way_to(self, state: usize) -> Way {
        let graph = &self.rig.graph;
        if graph.states[state].nested_in == self.state(0).nested_in {
            return Way::Here;
        }
        let through = |slot| {
            let mut nests = self.state(slot).nests.iter().copied();
            nests
                .find(|&nest| graph.nests[nest].instance.states.contains(&state))
                .map(|nest| Way::Through(slot, nest))
        };
        (0..self.slot_count()).rev().find_map(through).unwrap_or(Way::None)
    }

    /// The weight of the slots that are not empty. With no empty one, it is exactly 1.
    fn presence(self) -> f32 {
        let (mut shown, mut is_whole) = (0.0, true);
        for (slot, weight) in (0..self.slot_count()).zip(self.weights(0)).filter(|&(_, weight)| weight > 0.0)
        {
            if self.state(slot).pose.is_some() { shown += weight } else { is_whole = false }
        }
        if is_whole { 1.0 } else { f32::min(shown, 1.0) }
    }
}

/// The first step from a machine to the one that a state belongs to.
enum Way {
    Here,
    /// A slot, and the index of a machine beneath its mixers.
    Through(usize, usize),
    None,
}

impl MachineMut<'_> {
    /// Works on the machine that [`MachineRef::owner_of`] finds, if there is one.
    pub fn with_owner_of(&mut self, state: usize, change: &mut dyn FnMut(&mut MachineMut)) {
        self.batch.machines[self.index].calm[self.lane] = 0;
        match self.as_ref().way_to(state) {
            Way::Here => change(self),
            Way::Through(slot, nest) => {
                self.with_nested(slot, &self.rig.graph.nests[nest], |nested| {
                    nested.with_owner_of(state, change)
                });
            }
            Way::None => {}
        }
    }

    /// Gives the newest slot its machines, each new and in its first state.
    pub(super) fn begin_nested(&mut self) {
        let (graph, newest) = (&self.rig.graph, self.as_ref().newest());
        for nest in graph.nests_of(self.state(newest)) {
            let (index, serial) = (self.batch.vacant_machine(self.lane), self.as_ref().head().next_serial);
            let state = graph.first_state(nest.instance.entry);
            // In a new character, the layers above have yet to start.
            let (is_new, layer) = (self.as_ref().head().is_new(), self.piece.layer.index());
            let phases = self.phases_for(state, |other| !is_new || other <= layer);
            self.batch.machines[index].begin(graph, self.lane, state, serial);
            let occasion = first_occasion(self.as_ref().machines.occasion(self.lane));
            self.batch.machines[index].set_occasion(self.lane, occasion);
            self.head_mut().next_serial = serial.wrapping_add(1);
            self.slot_mut(newest, 0.0).clocks[nest.clock].cycles = index as u32;
            self.with_nested(newest, nest, |nested| nested.start_newest(Start::Beginning, &phases));
        }
    }

    /// Gives up the places of a slot's machines, and raises nothing.
    #[inline]
    pub(super) fn end_nested(&mut self, slot: usize) {
        for nest in self.rig.graph.nests_of(self.state(slot)) {
            let index = self.with_nested(slot, nest, |nested| {
                (0..nested.as_ref().slot_count()).for_each(|slot| nested.end_nested(slot));
                nested.index
            });
            self.batch.machines[index].end(self.lane);
        }
    }

    #[inline]
    pub fn each_nested(&mut self, slot: usize, mut change: impl FnMut(&mut MachineMut)) {
        for nest in self.rig.graph.nests_of(self.state(slot)) {
            self.with_nested(slot, nest, &mut change);
        }
    }

    /// Works on one of a slot's machines at the present moment. Its next step looks at its edges afresh.
    #[inline(never)]
    pub fn with_nested<T>(
        &mut self,
        slot: usize,
        nest: &Nest,
        change: impl FnOnce(&mut MachineMut) -> T,
    ) -> T {
        let (machine, mut context) = (self.as_ref(), self.event_context());
        context.weight *= machine.slot_ref(slot).weight_through(&nest.links);
        context.has_regions &= slot == machine.newest();
        let holder = self.holder_of(
            context,
            machine.weights(0)[slot],
            machine.slot_ref(slot).speed_through(&nest.links),
        );
        let index = machine.slot_ref(slot).clocks[nest.clock].cycles as usize;
        self.batch.machines[index].calm[self.lane] = 0;
        self.within(slot, nest, (index, &holder), &mut [], change)
    }

    /// `weight` is that of a slot among this machine's, and `speed` that of the mixers within it.
    #[inline(always)]
    pub(super) fn holder_of(&self, context: EventContext, weight: f32, speed: Option<f64>) -> Holder {
        let (above, is_forward) =
            self.holder.map_or((1.0, true), |holder| (holder.weight, holder.is_forward));
        Holder {
            context,
            weight: above * weight,
            is_forward: is_forward != speed.is_some_and(|speed| speed < 0.0),
        }
    }

    /// Works on the machine that is kept at `index`. It shares its layer's count of slots, and of edges.
    #[inline(always)]
    pub(super) fn within<T>(
        &mut self,
        slot: usize,
        nest: &Nest,
        (index, holder): (usize, &Holder),
        leads: &mut [Lead],
        change: impl FnOnce(&mut MachineMut) -> T,
    ) -> T {
        let (next_serial, &mut Self { rig, options, lane, taken, piece, .. }) =
            (self.head_mut().next_serial, &mut *self);
        let (batch, events, piece) = (&mut *self.batch, &mut *self.events, Piece::whole(piece.layer));
        let mut nested = MachineMut {
            rig,
            options,
            holder: Some(holder),
            taken,
            batch,
            index,
            lane,
            events,
            leads,
            elapsed: 0,
            piece,
        };
        nested.head_mut().next_serial = next_serial;
        let result = change(&mut nested);
        let (next_serial, taken) = (nested.head_mut().next_serial, nested.taken);
        (self.head_mut().next_serial, self.taken) = (next_serial, taken);
        if let Some(list) = nest.presence {
            self.note_presence(slot, list.range().start, index);
        }
        result
    }

    /// Keeps the presence of the machine at `index` as that one of the slot's weights, and the others in line with it.
    #[inline(never)]
    fn note_presence(&mut self, slot: usize, at: usize, index: usize) {
        let weight = MachineRef::new(self.rig, self.batch, index, self.lane).presence();
        let kept = &mut self.batch.machines[self.index].slot_data_mut(&self.rig.graph, self.lane, slot).1[at];
        if { kept.weight } != weight {
            *kept = ChildWeight { weight, child: 0 };
            self.weigh(slot);
        }
    }
}
