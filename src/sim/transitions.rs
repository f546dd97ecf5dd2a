//! Takes slots for the states that a machine enters, and gives them up.

use super::fades::{LEAVING_TICKS, fade_weights, refit};
use super::machine::{MachineMut, MachineRef};
use super::starts::Phases;
use crate::base::time::{self, Ticks};
use crate::def::FadeCurve;
use crate::graph::{Edge, EdgeTarget, Start};
use crate::state::clock::Clock;
use crate::state::event::EventKind;
use crate::state::machines::{Head, Request, Slot};

impl<'a> MachineMut<'a> {
    /// Asks for a state, which the next step enters.
    pub fn request(&mut self, state: u16, seconds: f32, curve: FadeCurve) {
        self.head_mut().arrival &= !Head::SEEKS_REQUEST;
        self.change_pending(|pending| pending.request = Some(Request::ByHost { state, seconds, curve }));
    }

    /// Enters the state that is asked for, or else leaves the request waiting for a slot.
    pub(super) fn admit(&mut self, request: Request) {
        let is_admitted = match request {
            Request::ByEdge { state, edge } => {
                let edge = &self.rig.graph.edges[usize::from(edge)];
                let own_fade = || self.as_ref().slot(self.as_ref().newest()).length as Ticks;
                self.enter(state, if edge.is_return { own_fade() } else { edge.fade.unwrap_or(0) }, edge)
            }
            Request::ByHost { state, seconds, curve } => self.enter_for_host(state, seconds, curve),
        };
        self.change_pending(|pending| {
            pending.request = (!is_admitted).then_some(request);
            pending.latched = pending.latched.filter(|_| !is_admitted);
        });
    }

    /// The state may be that of a machine beneath a mixer. Returns false if it has to wait for a slot.
    fn enter_for_host(&mut self, state: u16, seconds: f32, curve: FadeCurve) -> bool {
        let (graph, nested_in) = (&self.rig.graph, self.state(0).nested_in);
        // A state comes just before those that it holds.
        let own =
            (0..=state).rfind(|&own| graph.states[usize::from(own)].nested_in == nested_in).unwrap_or(state);
        let stays = own != state && usize::from(own) == self.as_ref().machines.state(self.lane);
        if !stays
            && !self.enter(own, time::key_ticks(seconds), &Edge { curve, ..Edge::to(EdgeTarget::State(own)) })
        {
            return false;
        }
        let mut nests = graph.nests_of(&graph.states[usize::from(own)]);
        if let Some(nest) = nests.find(|nest| nest.instance.states.contains(&state.into())) {
            let request = Request::ByHost { state, seconds: if stays { seconds } else { 0.0 }, curve };
            self.with_nested(self.as_ref().newest(), nest, |nested| nested.admit(request));
        }
        true
    }

    /// Enters a state in the way that `edge` says. Returns false if it has to wait for a slot.
    fn enter(&mut self, state: u16, fade: Ticks, edge: &Edge) -> bool {
        let machine = self.as_ref();
        let is_resumable = |slot: Slot| edge.resume && slot.state == state && !slot.is_leaving;
        let resumed = (0..machine.newest()).rfind(|&slot| is_resumable(machine.slot(slot)));
        let is_full = machine.slot_count() == machine.instance.most_slots;
        if resumed.is_none() && fade > 0 && is_full && !self.make_room(edge.cut_in) {
            return false;
        }
        self.close_regions();
        if let Some(slot) = resumed {
            self.resume(slot);
        } else {
            let phases = self.phases_for(state, |_| true);
            let replaced = if fade == 0 { self.as_ref().slot_count() } else { 0 };
            (0..replaced).for_each(|slot| self.announce(slot, EventKind::StateExit, false));
            self.push(state, edge.start, &phases);
            self.drop_oldest(replaced);
        }
        if let Some(newest) = self.slots_mut().last_mut() {
            *newest = Slot {
                remaining: fade,
                length: fade as f32,
                curve: edge.curve,
                guard: edge.guard,
                ..*newest
            };
        }
        self.release_covered();
        self.batch.machines[self.index].calm[self.lane] = 0;
        true
    }

    /// Takes out the lightest of the older slots if that can be done at once, and otherwise starts to fade it out.
    fn make_room(&mut self, cuts_in: bool) -> bool {
        let weights = self.as_ref().weights(0);
        let lightest =
            (0..self.as_ref().newest()).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
        if cuts_in || weights[lightest] <= 0.0 {
            self.remove(lightest);
            return true;
        }
        if self.as_ref().pending().leaving == 0 {
            self.change_pending(|pending| pending.leaving = LEAVING_TICKS);
            self.slots_mut()[lightest].is_leaving = true;
        }
        false
    }

    /// The slots, which have to be [settled](MachineMut::settle) after any change.
    pub fn slots_mut(&mut self) -> &mut [Slot] {
        self.batch.machines[self.index].unsettle(self.lane);
        self.batch.machines[self.index].listed_slots_mut(self.lane)
    }

    pub fn settle(&mut self) {
        self.batch.machines[self.index].settle(&self.rig.graph, self.lane);
    }

    /// [`MachineMut::push`] for a state that has played for a time, and so joins no sync group.
    pub fn push_at(&mut self, state: u16, elapsed: Ticks) {
        self.push(state, Start::Time(elapsed), &Phases::default());
    }

    /// Takes a fresh slot on top, with no fade yet.
    pub(super) fn push(&mut self, state: u16, start: Start, phases: &Phases) {
        self.batch.machines[self.index].push_slot(&self.rig.graph, self.lane, state);
        self.announce(self.as_ref().newest(), EventKind::StateEnter, false);
        self.start_newest(start, phases);
    }

    /// Where a state that is about to start joins its groups. Only the instances that pass `may_lead` count.
    pub(super) fn phases_for(&self, state: u16, may_lead: impl Fn(usize) -> bool) -> Phases {
        let (graph, mut phases) = (&self.rig.graph, Phases::default());
        for group in
            graph.states[usize::from(state)].grouped.iter().filter_map(|&sync| graph.syncs[sync].group)
        {
            let mut instances =
                graph.grouped_instances.iter().copied().filter(|&instance| may_lead(instance));
            let machine = |instance| MachineRef::new(self.rig, self.batch, instance, self.lane);
            phases[group] = instances.find_map(|instance| machine(instance).phase_of(group));
        }
        phases
    }

    /// Closes the newest slot's open regions, as interrupted.
    pub(super) fn close_regions(&mut self) {
        let (newest, context) = (self.as_ref().newest(), self.event_context());
        let (timer, weight) = (self.state(newest).timers.outer, self.as_ref().weights(0)[newest]);
        self.slot_mut(newest, weight).close_regions(timer, context);
        self.each_nested(newest, |nested| nested.close_regions());
    }

    /// Lets each clip of the current state go on past its next hold.
    pub fn release(&mut self) {
        let newest = self.as_ref().newest();
        let timer = self.state(newest).timers.outer;
        self.slot_mut(newest, 1.0).release(timer);
        self.each_nested(newest, |nested| nested.release());
    }

    /// Raises the exits of all that is open, for a character that is going.
    pub fn abandon(&mut self) {
        self.close_regions();
        self.announce_exits(true);
    }

    /// Makes an older slot the newest, with all weights as they are.
    fn resume(&mut self, slot: usize) {
        let (count, mut weights) = (self.slots_mut().len(), fade_weights(self.slots_mut(), 0));
        self.batch.machines[self.index].make_newest(&self.rig.graph, self.lane, slot);
        weights[slot..count].rotate_left(1);
        refit(self.slots_mut(), &weights, slot);
    }

    /// Takes out a slot that is not the newest. The others share its weight.
    pub(super) fn remove(&mut self, slot: usize) {
        let mut weights = fade_weights(self.slots_mut(), 0);
        self.announce(slot, EventKind::StateExit, false);
        self.drop_slot(slot);
        weights[slot..].rotate_left(1);
        refit(self.slots_mut(), &weights, slot);
    }

    /// Gives up the slots beneath one whose fade is over, and settles the rest.
    pub(super) fn release_covered(&mut self) {
        let covered = self.slots_mut().iter().rposition(|slot| slot.remaining == 0).unwrap_or(0);
        (0..covered).for_each(|slot| self.announce(slot, EventKind::StateExit, false));
        self.drop_oldest(covered);
        self.settle();
    }

    /// Gives up that many slots, and raises nothing.
    pub fn drop_oldest(&mut self, count: usize) {
        (0..count).for_each(|_| self.drop_slot(0));
    }

    fn drop_slot(&mut self, slot: usize) {
        if self.as_ref().slot(slot).is_leaving {
            self.change_pending(|pending| pending.leaving = 0);
        }
        self.end_nested(slot);
        self.batch.machines[self.index].remove_slot(&self.rig.graph, self.lane, slot);
    }
}

impl MachineRef<'_> {
    /// Where a node starts that joins the newest of this machine's nodes in a sync group.
    fn phase_of(self, group: usize) -> Option<i64> {
        (0..self.slot_count()).rev().find_map(|slot| {
            let mut syncs = self.state(slot).grouped.iter().map(|&sync| &self.rig.graph.syncs[sync]);
            let Some(sync) = syncs.find(|sync| sync.group == Some(group)) else {
                let mut arrived = self.nested(slot).filter(|(_, nested)| !nested.head().is_new());
                return arrived.find_map(|(_, nested)| nested.phase_of(group));
            };
            let clock = self.slot_ref(slot).clocks[sync.clock];
            // It starts just past the leader, which has raised any marker that it stands on.
            let past = clock.position + i64::from(!clock.has(Clock::FRESH));
            Some(if clock.position >= sync.course.length { 0 } else { past })
        })
    }
}
