//! A new character. It waits in its machines' default states until its first step shows where it starts.

use super::machine::MachineMut;
use super::parameters::limit_layer_weights;
use super::starts::Spot;
use crate::base::BATCH;
use crate::base::time::Ticks;
use crate::graph::Start;
use crate::graph::schema::Schema;
use crate::rig::Parts;
use crate::state::batch::Batch;
use crate::state::event::EventKind;
use crate::state::machines::Head;

/// A batch with a new character in every lane, none of which is counted yet.
pub(crate) fn new_batch(rig: &Parts, schema: &Schema) -> Batch {
    let (graph, mut batch, mut events) = (&rig.graph, Batch::new(&rig.graph, schema), Vec::new());
    limit_layer_weights(graph, &mut batch);
    for (machines, instance) in batch.machines.iter_mut().zip(&graph.instances) {
        (0..BATCH).for_each(|lane| machines.begin(graph, lane, graph.first_state(instance.entry), 0));
    }
    for (index, instance) in graph.instances.iter().enumerate() {
        let state = graph.first_state(instance.entry);
        for lane in 0..BATCH {
            let mut machine = MachineMut::between_steps(rig, &mut batch, [index, lane], &mut events);
            machine.start_newest(Start::Beginning, &machine.phases_for(state, |other| other < index));
        }
    }
    batch
}

impl MachineMut<'_> {
    /// Notes that the host has moved a node. If that was the whole layer, `position` is where to.
    pub fn remember_seek(&mut self, position: Option<Ticks>) {
        let machine = self.as_ref();
        if !machine.head().is_new() {
            return;
        }
        let seeks_request = position.is_some() && machine.pending().request.is_some();
        // Otherwise it starts in the state that it is in, and a position would take room for nothing.
        let may_start_elsewhere = seeks_request || machine.instance.has_entry_edges;
        self.head_mut().arrival |= Head::SOUGHT | if seeks_request { Head::SEEKS_REQUEST } else { 0 };
        if position.is_some() && may_start_elsewhere {
            self.change_pending(|pending| pending.seek = position);
        }
    }

    /// If it is new, takes the entry that the character's parameters choose, and keeps any seek made since its spawn.
    #[inline(always)]
    pub(super) fn arrive(&mut self) {
        if self.as_ref().head().is_new() {
            self.take_entry();
        }
    }

    #[cold]
    fn take_entry(&mut self) {
        let (head, pending) = (self.as_ref().head(), self.as_ref().pending());
        let (state, via) = self.route(self.as_ref().instance.entry, None);
        let start = via.map_or(Start::Beginning, |edge| self.rig.graph.edges[usize::from(edge)].start);
        let has_start =
            start != Start::Beginning || !self.rig.graph.states[usize::from(state)].starts.is_empty();
        let restarts = usize::from(state) != self.as_ref().machines.state(self.lane)
            || (has_start && head.arrival & Head::SOUGHT == 0);
        if restarts {
            // A sweep may have opened regions.
            self.close_regions();
            self.push(state, start, &self.phases_for(state, |other| other != self.index));
            self.drop_oldest(1);
            self.settle();
            self.seek_newest(pending.seek);
        }
        self.head_mut().arrival = 0;
        self.change_pending(|pending| pending.seek = None);
        self.announce(0, EventKind::StateEnter, false);
        self.arrive_nested((restarts && pending.seek.is_none()).then_some(start), None);
        if let Some(request) = pending.request.filter(|_| head.arrival & Head::SEEKS_REQUEST != 0) {
            self.admit(request);
            self.seek_newest(pending.seek);
        }
    }

    fn seek_newest(&mut self, position: Option<Ticks>) {
        let Some(position) = position else { return };
        let newest = self.as_ref().newest();
        self.seek(newest, (self.state(newest).timers.inner, None), position);
    }

    /// Puts one of a slot's nodes at a position, and the machines beneath it. `None` stands for the whole slot.
    pub fn seek(&mut self, slot: usize, (timer, node): (usize, Option<usize>), position: Ticks) {
        let context = self.event_context();
        self.slot_mut(slot, 1.0).seek(timer, position, context);
        self.put_nested(slot, node, Spot::Time(position));
    }
}
