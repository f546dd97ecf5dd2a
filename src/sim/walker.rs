//! The general way to step a machine. It cuts the step wherever an edge fires or a fade ends.

use super::edges::Next;
use super::lookahead::Wait;
use super::machine::MachineMut;
use super::nested_step::Played;
use super::slot::EventContext;
use super::travel::LayerTravel;
use super::walk::{SEAM_SLACK, Span};
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::Ticks;
use crate::graph::{Edge, EdgeTarget, Goal, Machine, Start};
use crate::state::event::EventKind;
use crate::state::machines::Request;

impl<'a> MachineMut<'a> {
    /// Plays a whole step. `is_calm` says that no edge can fire in it, and that no request waits.
    #[inline(always)]
    pub(super) fn step(&mut self, span: Span, is_calm: bool) -> LayerTravel {
        if is_calm && !self.is_fading() {
            self.play_settled(span)
        } else {
            self.step_in_pieces(span, is_calm)
        }
    }

    #[inline(always)]
    fn is_fading(&self) -> bool {
        self.as_ref().machines.listed_slots(self.lane).len() > 1
    }

    #[inline(never)]
    fn step_in_pieces(&mut self, span: Span, is_calm: bool) -> LayerTravel {
        if !is_calm {
            self.arrive();
        }
        let (mut travel, mut instant) = (LayerTravel::NONE, 0);
        loop {
            if !is_calm && let Some(request) = self.as_ref().pending().request {
                self.admit(request);
            }
            let left = Span { ticks: span.ticks - self.elapsed, ..span };
            let may_take = !is_calm && self.taken < limits::EDGES_A_STEP && instant < limits::INSTANT_EDGES;
            let due = if may_take { self.next_edge(left) } else { None };
            // A machine beneath a mixer stays as it is when the state round it is about to be left at its end.
            let due =
                due.filter(|(_, wait)| !span.stops_at_seam || (left.ticks - wait.ticks) as f64 > SEAM_SLACK);
            let wait = due.map_or(Wait { ticks: left.ticks, arrives: false }, |(_, wait)| wait);
            let ticks = wait.ticks.min(self.until_fade_ends());
            let firing = due.map(|(edge, _)| edge).filter(|_| wait.arrives && wait.ticks == ticks);
            if ticks > 0 || firing.is_none() {
                let stops_at_seam = firing
                    .is_some_and(|edge| self.edge(edge).goal.is_some_and(Goal::is_at_seam))
                    || (span.stops_at_seam && ticks == left.ticks);
                let share_of_step = if ticks == span.ticks { 1.0 } else { ticks as f32 / span.ticks as f32 };
                self.piece.left[1] = (left.ticks - ticks) as f64 / span.ticks.max(1) as f64;
                let piece = Span { ticks, stops_at_seam, ..span };
                travel = travel.then(
                    if self.is_fading() { self.play_fading(piece) } else { self.play_settled(piece) },
                    share_of_step,
                );
                (instant, self.piece) = (0, self.piece.next());
            }
            match firing.filter(|&edge| self.edges().is_in_region(self.edge(edge), span)) {
                Some(edge) => self.fire(edge),
                None if self.elapsed == span.ticks && (is_calm || !self.has_room_for_request()) => {
                    return travel;
                }
                None => {}
            }
            self.taken += usize::from(due.is_some());
            instant += usize::from(firing.is_some());
        }
    }

    #[inline(always)]
    fn edge(&self, index: u16) -> &'a Edge {
        &self.rig.graph.edges[usize::from(index)]
    }

    fn next_edge(&mut self, span: Span) -> Option<(u16, Wait)> {
        loop {
            match self.edges().next(span) {
                Next::Due(edge, wait) => return Some((edge, wait)),
                Next::Nothing => return None,
                Next::Latch(edge) => {
                    self.spend_triggers(edge);
                    self.change_pending(|pending| pending.latched = Some(edge));
                }
            }
        }
    }

    fn spend_triggers(&mut self, edge: u16) {
        self.spend(self.edge(edge).triggers.iter().copied());
    }

    fn fire(&mut self, edge: u16) {
        if self.as_ref().pending().latched != Some(edge) {
            self.spend_triggers(edge);
        }
        self.report(edge);
        let (state, via) = self.route(self.edge(edge).target, Some(edge));
        self.change_pending(|pending| pending.latched = None);
        self.admit(Request::ByEdge { state, edge: via.unwrap_or(edge) });
    }

    fn report(&mut self, edge: u16) {
        if let Some(&key) = self.options.edge_keys.get(usize::from(edge)) {
            self.raise(self.as_ref().newest(), EventKind::Edge, key, false);
        }
    }

    /// Follows exits and entries to a state. Also returns the last edge on the way that says how to enter.
    pub(super) fn route(&mut self, mut target: EdgeTarget, mut via: Option<u16>) -> (u16, Option<u16>) {
        let machines = &self.rig.graph.machines;
        loop {
            let taken;
            (taken, target) = match target {
                EdgeTarget::State(state) => return (state, via),
                EdgeTarget::Enter(index) => (self.entry_edge(&machines[index]), machines[index].first),
                EdgeTarget::Exit(index) => {
                    (self.edges().first_open(&machines[index].exit_edges), EdgeTarget::Enter(index))
                }
            };
            if let Some(index) = taken {
                let edge = self.edge(index);
                self.spend_triggers(index);
                self.report(index);
                via = if edge.fade.is_some() || edge.start != Start::Beginning { Some(index) } else { via };
                target = edge.target;
            }
        }
    }

    fn entry_edge(&mut self, machine: &Machine) -> Option<u16> {
        if let Some(odds) = &machine.odds {
            return Some(machine.entry_edges[self.pick(odds)]);
        }
        let edges = self.edges();
        edges.first_open(edges.selected(machine, &machine.entry_edges))
    }

    fn has_room_for_request(&self) -> bool {
        let machine = self.as_ref();
        machine.pending().request.is_some() && machine.slot_count() < machine.instance.most_slots
    }

    /// The ticks until a fade ends or a slot has left.
    #[inline(always)]
    fn until_fade_ends(&self) -> Ticks {
        let [_, fading @ ..] = self.batch.machines[self.index].listed_slots(self.lane) else {
            return Ticks::MAX;
        };
        let until_gone =
            Some(self.as_ref().pending().leaving).filter(|&ticks| ticks > 0).map_or(Ticks::MAX, Ticks::from);
        fading.iter().map(|slot| slot.remaining).fold(until_gone, Ticks::min)
    }

    /// One of `count` slots, in a piece of the step.
    #[inline(always)]
    pub(super) fn played(
        &self,
        slot: usize,
        count: usize,
        span: Span,
        context: EventContext,
        weight: f32,
    ) -> Played<'a> {
        let (state, is_newest, instance) = (self.state(slot), slot + 1 == count, self.as_ref().instance);
        let is_repeat =
            context.is_repeat || (slot + 1..count).any(|newer| std::ptr::eq(self.state(newer), state));
        Played {
            slot,
            state,
            span: Span { stops_at_seam: span.stops_at_seam && is_newest, ..span },
            context: EventContext { has_regions: context.has_regions && is_newest, is_repeat, ..context },
            weight,
            share: weight * instance.travel_share(state),
        }
    }

    #[inline(always)]
    fn play_settled(&mut self, span: Span) -> LayerTravel {
        let played = self.played(0, 1, span, self.event_context(), 1.0);
        let mut slot = self.slot_mut(0, 1.0);
        slot.advance(played.state.timers.outer, span, played.context, played.share);
        let (mut motion, released_by) = (slot.travel, slot.released_by);
        self.play_nested(&played, 0, &mut motion);
        self.spend(released_by);
        self.elapsed += span.ticks;
        LayerTravel { motion, presence: if played.state.pose.is_some() { played.share } else { 0.0 } }
    }

    /// Plays every slot, the newest first so that it leads its sync groups.
    fn play_fading(&mut self, span: Span) -> LayerTravel {
        let (machine, context) = (self.as_ref(), self.event_context());
        let (count, weights) = (machine.slot_count(), machine.weights(span.ticks / 2));
        let (mut motion, mut nested, mut presence) = (Motion::NONE, Motion::NONE, 0.0);
        let mut released_by = [None; limits::SLOTS];
        for index in (0..count).rev() {
            let played = self.played(index, count, span, context, weights[index]);
            let mut slot = self.slot_mut(index, played.weight);
            slot.travel = motion;
            slot.advance(played.state.timers.outer, played.span, played.context, played.share);
            (motion, released_by[index]) = (slot.travel, slot.released_by);
            self.play_nested(&played, 0, &mut nested);
            presence += if played.state.pose.is_some() { played.share } else { 0.0 };
        }
        self.spend(released_by[..count].iter().flatten().copied());
        self.elapsed += span.ticks;
        self.run_fades(span.ticks);
        LayerTravel { motion: motion.plus(nested, 1.0), presence }
    }

    fn run_fades(&mut self, ticks: Ticks) {
        self.slots_mut().iter_mut().for_each(|slot| slot.remaining = (slot.remaining - ticks).max(0));
        if let Some(leaver) = self.slots_mut().iter().position(|slot| slot.is_leaving) {
            self.change_pending(|pending| pending.leaving -= ticks as u32);
            if self.as_ref().pending().leaving == 0 {
                self.remove(leaver);
            }
        }
        self.release_covered();
    }
}
