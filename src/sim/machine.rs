//! One machine instance of one character, to read or to change.

use super::cover::is_muted;
use super::fades::{SlotWeights, slot_weights};
use super::group::{Lead, Piece};
use super::slot::{EventContext, SlotMut, SlotRef};
use crate::base::motion::Motion;
use crate::base::time::{Ticks, TimeInfo};
use crate::graph::schema::Field;
use crate::graph::{EventKey, MachineInstance, State};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::event::{Event, EventKind, SlotId};
use crate::state::machines::{Head, Machines, Pending, Slot};
use crate::state::parameters::Values;

/// Its slots are numbered from the oldest, and there is always at least one.
#[derive(Clone, Copy)]
pub(crate) struct MachineRef<'a> {
    pub rig: &'a Parts,
    pub batch: &'a Batch,
    pub instance: &'a MachineInstance,
    pub machines: &'a Machines,
    pub lane: usize,
}

impl<'a> MachineRef<'a> {
    /// `index` is a layer's, or that of the place where a machine beneath a mixer is kept.
    #[inline(always)]
    pub fn new(rig: &'a Parts, batch: &'a Batch, index: usize, lane: usize) -> Self {
        let (graph, machines) = (&rig.graph, &batch.machines[index]);
        let nested =
            || &graph.nests[graph.states[machines.state(lane)].nested_in.unwrap_or_default()].instance;
        Self { rig, batch, instance: graph.instances.get(index).unwrap_or_else(nested), machines, lane }
    }

    #[inline(always)]
    pub fn values(self) -> Values<'a> {
        self.batch.values(self.lane)
    }

    #[inline(always)]
    pub fn head(self) -> Head {
        self.machines.head(self.lane)
    }

    #[inline(always)]
    pub fn pending(self) -> Pending {
        self.machines.pending(self.lane)
    }

    #[inline(always)]
    pub fn slot_count(self) -> usize {
        self.machines.slot_count(self.lane)
    }

    #[inline(always)]
    pub fn newest(self) -> usize {
        self.slot_count() - 1
    }

    #[inline(always)]
    pub fn slot(self, slot: usize) -> Slot {
        self.machines.slot(self.lane, slot)
    }

    #[inline(always)]
    pub fn state(self, slot: usize) -> &'a State {
        &self.rig.graph.states[usize::from(self.slot(slot).state)]
    }

    #[inline(always)]
    pub fn slot_ref(self, slot: usize) -> SlotRef<'a> {
        let (clocks, weights) = self.machines.slot_data(&self.rig.graph, self.lane, slot);
        SlotRef { rig: self.rig, values: self.values(), clocks, weights, home: Some((self.batch, self.lane)) }
    }

    /// Each slot with its state, from the oldest, if it is not settled.
    #[inline(always)]
    pub fn slot_refs(self) -> impl Iterator<Item = (&'a State, SlotRef<'a>)> {
        let (mut newer_clocks, mut newer_weights) = self.machines.slot_data(&self.rig.graph, self.lane, 0);
        self.machines.listed_slots(self.lane).iter().map(move |slot| {
            let (state, clocks, weights);
            state = &self.rig.graph.states[usize::from(slot.state)];
            (clocks, newer_clocks) = newer_clocks.split_at(state.clocks);
            (weights, newer_weights) = newer_weights.split_at(state.weights);
            (
                state,
                SlotRef {
                    rig: self.rig,
                    values: self.values(),
                    clocks,
                    weights,
                    home: Some((self.batch, self.lane)),
                },
            )
        })
    }

    /// The time of its current state.
    pub fn info(self) -> TimeInfo {
        self.slot_ref(self.newest()).info(self.state(self.newest()).timers.outer)
    }

    /// Each slot's weight, `ahead` ticks from now.
    #[inline(always)]
    pub fn weights(self, ahead: Ticks) -> SlotWeights {
        slot_weights(self.machines.listed_slots(self.lane), || self.pending().leaving, ahead)
    }

    /// The weight that its layer gives its events.
    #[inline(always)]
    fn layer_weight(self) -> f32 {
        let (graph, layer) = (&self.rig.graph, self.instance.layer.index());
        if is_muted(graph, self.batch, layer, self.lane) {
            0.0
        } else {
            self.values().input(graph.layers[layer].weight)
        }
    }

    /// What the events of a slot have in common. The character's generation is filled in later.
    #[inline(always)]
    pub(super) fn blank_event(self, slot: usize) -> Event {
        Event {
            character: Character { row: self.batch.rows[self.lane], generation: 0 },
            slot: SlotId { layer: self.instance.layer, serial: self.slot(slot).serial },
            ..Event::BLANK
        }
    }
}

/// What a machine beneath a mixer has from the slot that holds it.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    /// That of events at the start of its span, with the weight that the mixers above give it.
    pub context: EventContext,
    /// That of the slot, and of any that hold that one.
    pub weight: f32,
    /// The product of all the speeds above it is not negative.
    pub is_forward: bool,
}

/// What is the same for all the machines of a step.
#[derive(Clone, Copy)]
pub(super) struct StepOptions<'a> {
    pub simd: Backend,
    /// Every edge is looked at in every step.
    pub walks_all: bool,
    /// If edges are watched, each one's key.
    pub edge_keys: &'a [EventKey],
}

pub(crate) struct MachineMut<'a> {
    pub rig: &'a Parts,
    pub batch: &'a mut Batch,
    /// As for [`MachineRef::new`].
    pub index: usize,
    pub lane: usize,
    pub(super) options: &'a StepOptions<'a>,
    pub(super) holder: Option<&'a Holder>,
    /// The edges that its layer has taken in this step.
    pub(super) taken: usize,
    pub(super) events: &'a mut Vec<Event>,
    /// By sync group. It is empty between steps.
    pub(super) leads: &'a mut [Lead],
    /// The ticks of the step that have been played.
    pub(super) elapsed: Ticks,
    pub(super) piece: Piece,
}

impl<'a> MachineMut<'a> {
    /// The machine as it is at the start of a step.
    #[inline(always)]
    pub(super) fn in_step(
        rig: &'a Parts,
        options: &'a StepOptions<'a>,
        batch: &'a mut Batch,
        [index, lane]: [usize; 2],
        events: &'a mut Vec<Event>,
        leads: &'a mut [Lead],
    ) -> Self {
        let piece = Piece::whole(rig.graph.instances[index].layer);
        Self { rig, options, holder: None, taken: 0, batch, index, lane, events, leads, elapsed: 0, piece }
    }

    /// The machine for the host to change. The next step looks at its edges afresh.
    pub fn between_steps(
        rig: &'a Parts,
        batch: &'a mut Batch,
        [index, lane]: [usize; 2],
        events: &'a mut Vec<Event>,
    ) -> Self {
        batch.machines[index].calm[lane] = 0;
        const OPTIONS: StepOptions =
            StepOptions { simd: Backend::PORTABLE, walks_all: false, edge_keys: &[] };
        Self::in_step(rig, &OPTIONS, batch, [index, lane], events, &mut [])
    }

    #[inline(always)]
    pub fn as_ref(&self) -> MachineRef<'_> {
        MachineRef::new(self.rig, self.batch, self.index, self.lane)
    }

    pub fn head_mut(&mut self) -> &mut Head {
        &mut self.batch.machines[self.index].heads[self.lane]
    }

    #[inline(always)]
    pub fn state(&self, slot: usize) -> &'a State {
        &self.rig.graph.states[usize::from(self.as_ref().slot(slot).state)]
    }

    /// A slot whose events have that share of their layer's weight.
    #[inline(always)]
    pub fn slot_mut(&mut self, slot: usize, weight: f32) -> SlotMut<'_> {
        let weight = self.holder.map_or(weight, |holder| holder.weight * weight);
        let blank = Event { weight, ..self.as_ref().blank_event(slot) };
        let (clocks, weights) =
            self.batch.machines[self.index].slot_data_mut(&self.rig.graph, self.lane, slot);
        SlotMut {
            rig: self.rig,
            simd: self.options.simd,
            values: self.batch.parameters.values(self.lane),
            clocks,
            weights,
            events: self.events,
            blank,
            leads: self.leads,
            piece: self.piece,
            travel: Motion::NONE,
            released_by: None,
        }
    }

    #[inline]
    pub fn change_pending(&mut self, change: impl FnOnce(&mut Pending)) {
        let mut pending = self.as_ref().pending();
        change(&mut pending);
        self.batch.machines[self.index].set_pending(self.lane, pending);
    }

    /// Takes triggers away from its layer, and leaves them to the others.
    #[inline]
    pub(super) fn spend(&mut self, triggers: impl IntoIterator<Item = Field>) {
        for trigger in triggers {
            self.batch.parameters.spend(trigger, self.piece.layer, self.lane);
        }
    }

    /// The context of events from this point of the step on.
    #[inline(always)]
    pub fn event_context(&self) -> EventContext {
        match self.holder {
            None => EventContext::new(self.as_ref().layer_weight(), self.elapsed),
            Some(&Holder { context, .. }) => {
                EventContext { start: context.start + self.elapsed as f64 * context.tick, ..context }
            }
        }
    }

    pub fn raise(&mut self, slot: usize, kind: EventKind, key: EventKey, interrupted: bool) {
        let time = self.event_context().start as f32;
        self.events.push(Event { kind, key, time, interrupted, ..self.as_ref().blank_event(slot) });
    }

    /// Raises an event for a slot's state, unless the character has yet to arrive in it. The machines beneath the
    /// state's mixers exit before it.
    pub fn announce(&mut self, slot: usize, kind: EventKind, interrupted: bool) {
        if kind == EventKind::StateExit {
            self.each_nested(slot, |nested| nested.announce_exits(interrupted));
        }
        if let Some(key) = self.state(slot).key.filter(|_| !self.as_ref().head().is_new()) {
            self.raise(slot, kind, key, interrupted);
        }
    }

    pub(super) fn announce_exits(&mut self, interrupted: bool) {
        (0..self.as_ref().slot_count())
            .for_each(|slot| self.announce(slot, EventKind::StateExit, interrupted));
    }
}
