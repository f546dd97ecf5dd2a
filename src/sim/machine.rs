//! Steps a character's layers, cutting the step wherever an edge fires or a fade ends.

use super::Paces;
use super::group::Lead;
use super::group::Piece;
use super::player::Voice;
use super::reader::Wait;
use super::slots::Actor;
use super::slots::Entry;
use super::walk::Span;
use crate::base::motion::Motion;
use crate::base::operation::Operation;
use crate::base::time::{self, Ticks};
use crate::base::{BATCH, limits};
use crate::def::FadeCurve;
use crate::graph::{Edge, Goal, Start, StateId, Target};
use crate::rig::Parts;
use crate::state::batch::{Batch, LayerState, Slot, floats, words_mut};
use crate::state::event::sort_by_time;
use crate::state::lanes;

/// The time phase of one batch.
pub(crate) struct Step<'a> {
    pub rig: &'a Parts,
    /// For each edge, a bit for each character whose parameters pass its tests.
    pub passing: &'a [u64],
    /// For each of the layers' states, a bit for each character that an edge may take out of it.
    pub blocked: &'a [u64],
    pub paces: &'a [Paces],
    pub now: Ticks,
}

/// What one layer of a batch did in a step.
#[derive(Clone)]
pub(crate) struct Travel {
    pub(crate) motions: [Motion; BATCH],
    /// The mean weight of its states that are not empty.
    pub(crate) presences: [f32; BATCH],
    /// The lanes that could not coast; and of those, the ones that may only have a marker to cross.
    pub(crate) busy: u64,
    pub(crate) crossing: u64,
}

impl Travel {
    pub const NONE: Self =
        Self { motions: [Motion::NONE; BATCH], presences: [0.0; BATCH], busy: 0, crossing: 0 };

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, (motion, presence): (Motion, f32)) {
        (self.motions[lane], self.presences[lane]) = (motion, presence);
    }
}

impl Step<'_> {
    /// There is a `Travel` for each layer.
    pub fn run(&self, batch: &mut Batch, travels: &mut [Travel]) {
        let graph = &self.rig.graph;
        let mut ticks = [self.now.wrapping_sub(batch.schedule.stepped_at); BATCH];
        ticks.iter_mut().zip(&batch.ahead).for_each(|(ticks, &ahead)| *ticks = ticks.wrapping_sub(ahead));
        travels.iter_mut().enumerate().for_each(|(index, travel)| self.coast(batch, index, &ticks, travel));

        // A character at a time, so that its events stay together.
        let mut leads = [Lead::default(); limits::SYNC_GROUPS];
        let leads = &mut leads[..graph.sync_groups];
        for lane in lanes::each(travels.iter().fold(0, |busy, travel| busy | travel.busy)) {
            let (first_event, ticks) = (batch.events.len(), ticks[lane]);
            leads.fill(Lead::default());
            for (index, (layer, travel)) in graph.layers.iter().zip(&mut *travels).enumerate() {
                if travel.busy >> lane & 1 == 0 {
                    continue;
                }
                let (rig, paces, piece) = (self.rig, self.paces, Piece::whole(index));
                let mut actor = Actor { rig, batch, lane, index, layer, leads, paces, elapsed: 0, piece };
                let crossed = if travel.crossing >> lane & 1 != 0 { actor.cross(ticks) } else { None };
                let own = crossed.map(|motion| (motion, 1.0));
                travel.set(lane, own.unwrap_or_else(|| actor.step(Span::new(ticks), self.passing)));
            }
            if batch.events.len() > first_event + 1 {
                sort_by_time(&mut batch.events[first_event..]);
            }
        }
        if graph.has_root_motion {
            self.add_up_travel(batch, travels);
        }
    }

    fn add_up_travel(&self, Batch { motions, worlds, columns, len, .. }: &mut Batch, travels: &[Travel]) {
        let motions = &mut motions[..*len];
        motions.fill(Motion::NONE);
        let layers = self.rig.graph.layers.iter().zip(travels);
        for (layer, travel) in layers.filter(|(layer, _)| layer.root_share > 0.0) {
            let (weights, hides) = (floats(columns, layer.weight), layer.operation == Operation::Blend);
            let own = travel.motions.iter().zip(&travel.presences).zip(&weights);
            for (motion, ((&own, presence), weight)) in motions.iter_mut().zip(own) {
                let weight = weight * layer.root_share;
                let hidden = if hides { weight * presence } else { 0.0 };
                *motion = Motion::NONE.plus(*motion, 1.0 - hidden).plus(own, weight);
            }
        }
        worlds.iter_mut().zip(motions).for_each(|(world, motion)| world.advance(*motion));
    }
}

impl<'a> Actor<'a> {
    /// Returns the layer's root motion, and the mean weight of its states that are not empty.
    #[inline(never)]
    fn step(&mut self, span: Span, passing: &[u64]) -> (Motion, f32) {
        if self.slot(0).flags & Slot::UNANNOUNCED != 0 {
            self.arrive(passing);
        }
        let (mut motion, mut presence) = (Motion::NONE, 0.0);
        let (mut taken, mut instant) = (0, 0);
        loop {
            if self.header().request_kind != 0 {
                self.admit_request();
            }
            let left = Span { ticks: span.ticks - self.elapsed, ..span };
            let may_take = taken < limits::EDGES_A_STEP && instant < limits::INSTANT_EDGES;
            let due = if may_take { self.next_edge(left, passing) } else { None };
            let (edge, wait) = due.unwrap_or((0, Wait { ticks: left.ticks, arrives: false }));
            let ticks = wait.ticks.min(self.until_weights_turn());
            let firing = (wait.arrives && wait.ticks == ticks).then_some(edge);
            if ticks > 0 || firing.is_none() {
                let stops_at_seam = firing
                    .is_some_and(|edge| matches!(self.edge(edge).goal, Some(Goal::End { lead: 0, .. })));
                self.piece.left[1] = (left.ticks - ticks) as f64 / span.ticks.max(1) as f64;
                let (travel, share) = self.play(Span { ticks, stops_at_seam, ..span });
                motion = if self.piece.number == 0 { travel } else { motion.then(travel) };
                presence +=
                    if ticks == span.ticks { share } else { share * (ticks as f32 / span.ticks as f32) };
                (instant, self.piece) = (0, self.piece.next());
            }
            match firing.filter(|&edge| self.is_in_window(edge, span)) {
                Some(edge) => self.fire(edge, passing),
                None if self.elapsed == span.ticks && !self.has_room_for_request() => {
                    return (motion, presence);
                }
                None => {}
            }
            taken += usize::from(due.is_some());
            instant += usize::from(firing.is_some());
        }
    }

    #[inline(always)]
    pub(crate) fn edge(&self, index: u16) -> &'a Edge {
        &self.rig.graph.edges[usize::from(index)]
    }

    /// Asks for a state; the next step enters it.
    pub fn request(&mut self, state: StateId, fade: f32, curve: FadeCurve) {
        self.slot(0).flags &= !Slot::SEEKS_REQUEST;
        let header = self.header();
        (header.request_kind, header.request_state, header.request) =
            (LayerState::BY_HOST + curve as u8, state.0, fade.to_bits());
    }

    #[inline(always)]
    pub(crate) fn holds(&self, index: u16, passing: &[u64]) -> bool {
        let is_unspent = |&column: &usize| self.batch.values(self.lane).word(column) >> self.index & 1 != 0;
        passing.get(usize::from(index)).is_some_and(|lanes| lanes >> self.lane & 1 != 0)
            && self.edge(index).triggers.iter().all(is_unspent)
    }

    /// Whether an edge's trigger came earlier, and is remembered until its moment.
    pub(crate) fn is_latched(&self, index: u16) -> bool {
        self.batch.layers[self.index][self.lane].latched == index + 1
    }

    /// The edge that an entry or an exit goes on by.
    pub(crate) fn first_open(&self, edges: &[u16], passing: &[u64]) -> Option<u16> {
        edges.iter().copied().find(|&index| self.is_latched(index) || self.holds(index, passing))
    }

    fn spend_triggers(&mut self, edge: u16) {
        self.spend(self.edge(edge).triggers.iter().copied());
    }

    /// Takes triggers away from this layer, and leaves them to the others.
    fn spend(&mut self, columns: impl IntoIterator<Item = usize>) {
        for column in columns {
            words_mut(&mut self.batch.columns[column])[self.lane] &= !(1 << self.index);
        }
    }

    /// The edge that fires soonest within the span; of those at one time, the first.
    #[inline(always)]
    fn next_edge(&mut self, span: Span, passing: &[u64]) -> Option<(u16, Wait)> {
        let newest = self.count() - 1;
        let (slot, header) = (*self.slot(newest), *self.header());
        let is_clip = usize::from(slot.state) >= self.rig.graph.clip_states;
        let edges = if is_clip { &self.layer.clip_edges } else { &self.state(newest).edges };
        let mut soonest: Option<(u16, Wait)> = None;
        for &index in edges {
            let is_latched = header.latched == index + 1;
            if !is_latched && !self.holds(index, passing) {
                continue;
            }
            let is_guarded = slot.remaining > 0 && index >= slot.guard;
            // While a request waits for a slot, only a new trigger may replace it.
            if is_guarded || (header.request_kind != 0 && self.edge(index).triggers.is_empty()) {
                continue;
            }
            match self.wait_for(index, is_latched, span, passing) {
                Some(wait) if wait.ticks == 0 => return Some((index, wait)),
                Some(wait) if soonest.is_none_or(|(_, best)| wait.ticks < best.ticks) => {
                    soonest = Some((index, wait))
                }
                _ => {}
            }
        }
        soonest
    }

    /// For an edge whose conditions hold. One that has both a trigger and a moment is latched here.
    fn wait_for(&mut self, index: u16, is_latched: bool, span: Span, passing: &[u64]) -> Option<Wait> {
        let (edge, newest) = (self.edge(index), self.count() - 1);
        let timer = self.state(newest).timer.outer;
        let window = |actor: &Self| {
            edge.during
                .map_or(Some(Wait::NONE), |name| actor.reader(newest).until(timer, Goal::Region(name), span))
        };
        let Some(mut goal) = edge.goal else { return window(self) };
        if !edge.triggers.is_empty() && !is_latched {
            let opens = window(self).filter(|_| self.header().latched == 0)?;
            if opens.ticks > 0 {
                return Some(Wait { arrives: false, ..opens });
            }
            self.spend_triggers(index);
            self.header().latched = index + 1;
        }
        if edge.is_return {
            goal = Goal::End { lead: self.slot(newest).length as Ticks, break_loop: false };
        }
        let wait = match edge.precedes_end_of {
            Some(machine) => self.until_machine_ends(index, machine, span, passing)?,
            None => self.reader(newest).until(timer, goal, span)?,
        };
        let is_shut = wait.ticks == 0 && !self.is_in_window(index, span);
        if is_shut { window(self).map(|opens| Wait { arrives: false, ..opens }) } else { Some(wait) }
    }

    /// An edge with a trigger met its region when the trigger came; any other must be in it as it fires.
    #[inline]
    fn is_in_window(&mut self, index: u16, span: Span) -> bool {
        let (edge, newest) = (self.edge(index), self.count() - 1);
        let Some(name) = edge.during.filter(|_| edge.goal.is_some() && edge.triggers.is_empty()) else {
            return true;
        };
        let timer = self.state(newest).timer.outer;
        self.reader(newest).until(timer, Goal::Region(name), Span { ticks: 0, ..span }).is_some()
    }

    fn fire(&mut self, index: u16, passing: &[u64]) {
        if !self.is_latched(index) {
            self.spend_triggers(index);
        }
        let (state, via) = self.route(self.edge(index).target, Some(index), passing);
        let header = self.header();
        (header.request_kind, header.request_state, header.request) =
            (LayerState::BY_EDGE, state, via.unwrap_or(index).into());
        header.latched = 0;
    }

    /// Follows exits and entries to a state. Also returns the last edge on the way that says how to enter.
    pub(crate) fn route(
        &mut self,
        mut target: Target,
        mut via: Option<u16>,
        passing: &[u64],
    ) -> (u16, Option<u16>) {
        let machines = &self.rig.graph.machines;
        loop {
            let (edges, otherwise) = match target {
                Target::State(state) => return (state, via),
                Target::Enter(machine) => (&machines[machine].entries, machines[machine].first),
                Target::Exit(machine) => (&machines[machine].exits, Target::Enter(machine)),
            };
            target = otherwise;
            if let Some(index) = self.first_open(edges, passing) {
                let edge = self.edge(index);
                self.spend_triggers(index);
                via = if edge.fade.is_some() || edge.start != Start::Beginning { Some(index) } else { via };
                target = edge.target;
            }
        }
    }

    #[inline(always)]
    fn has_room_for_request(&mut self) -> bool {
        self.header().request_kind != 0 && self.count() < self.layer.slots.len()
    }

    pub(crate) fn admit_request(&mut self) {
        let LayerState { request, request_state, request_kind, .. } = *self.header();
        let plain = Entry::at_once(request_state);
        let entry = if request_kind == LayerState::BY_EDGE {
            let &Edge { fade, curve, start, guard, resume, cut_in, is_return, .. } =
                self.edge(request as u16);
            let fade =
                if is_return { self.slot(self.count() - 1).length as Ticks } else { fade.unwrap_or(0) };
            Entry { fade, curve, start, guard, resume, cut_in, ..plain }
        } else {
            let curve = FadeCurve::ALL[usize::from(request_kind - LayerState::BY_HOST)];
            Entry { fade: time::key_ticks(f32::from_bits(request)), curve, ..plain }
        };
        if self.enter(entry) {
            self.header().request_kind = 0;
        }
    }

    /// The ticks until a fade ends or a slot has left.
    #[inline(always)]
    fn until_weights_turn(&mut self) -> Ticks {
        let (count, leaving) = (self.count(), self.header().leaving);
        let fades = (1..count).map(|slot| self.slot(slot).remaining);
        fades.fold(if leaving > 0 { leaving.into() } else { Ticks::MAX }, Ticks::min)
    }

    /// Plays every slot, the newest first so that it leads its sync groups.
    #[inline(always)]
    fn play(&mut self, span: Span) -> (Motion, f32) {
        let (count, voice) = (self.count(), self.voice());
        self.elapsed += span.ticks;
        if count == 1 {
            let state = self.state(0);
            if state.pose.is_none() {
                return (Motion::NONE, 0.0);
            }
            let mut player = self.player(0, 1.0);
            let (motion, released_by) = (player.advance(state.timer.outer, span, voice), player.released_by);
            self.spend(released_by);
            return (motion, 1.0);
        }
        self.play_fading(span, voice)
    }

    fn play_fading(&mut self, span: Span, voice: Voice) -> (Motion, f32) {
        let (count, weights) = (self.count(), self.weights(span.ticks / 2));
        let (mut motion, mut presence, mut released_by) = (Motion::NONE, 0.0, [None; limits::SLOTS]);
        for slot in (0..count).rev() {
            let (state, is_newest, weight) = (self.state(slot), slot + 1 == count, weights[slot]);
            let span = Span { stops_at_seam: span.stops_at_seam && is_newest, ..span };
            let is_repeat = (slot + 1..count).any(|newer| self.slot(newer).state == self.slot(slot).state);
            let mut player = self.player(slot, weight);
            let travel =
                player.advance(state.timer.outer, span, Voice { has_regions: is_newest, is_repeat, ..voice });
            released_by[slot] = player.released_by;
            motion = motion.plus(travel, weight);
            presence += if state.pose.is_some() { weight } else { 0.0 };
            self.slot(slot).remaining = (self.slot(slot).remaining - span.ticks).max(0);
        }
        self.spend(released_by.into_iter().flatten());
        if let leaving @ 1.. = self.header().leaving {
            self.header().leaving = leaving - span.ticks as u32;
            let is_gone = self.header().leaving == 0;
            if let Some(leaver) =
                (0..count).find(|&slot| is_gone && self.slot(slot).flags & Slot::LEAVING != 0)
            {
                self.remove(leaver);
            }
        }
        self.release_covered();
        (motion, presence)
    }
}
