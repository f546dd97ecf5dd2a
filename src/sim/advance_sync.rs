//! Plays a span on a synchronised node: at its own pace, or at that of its sync group's leader.

use super::events::EventCursor;
use super::group::{IN_PHASE, Lead, PAST_THE_CUT, way};
use super::slot::{EventContext, SlotMut, heaviest_part, weight_of};
use super::time_info::SyncPace;
use super::travel::sync_travel;
use super::walk::{Even, Leg, Span, Walk};
use crate::base::motion::Motion;
use crate::base::time::{self, TICKS_A_SECOND};
use crate::graph::SyncNode;
use crate::state::clock::Clock;

/// What the length of a span counts.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Ticks,
    Positions,
}

impl SlotMut<'_> {
    #[inline(always)]
    pub(super) fn advance_sync(&mut self, sync: &SyncNode, span: Span, context: EventContext, share: f32) {
        // A sweep has no other nodes to lead or follow.
        match sync.group.filter(|_| !self.leads.is_empty()) {
            Some(group) => self.advance_in_group(sync, group, span, context, share),
            None => _ = self.walk_sync(sync, span, Unit::Ticks, context, share),
        }
    }

    fn advance_in_group(
        &mut self,
        sync: &SyncNode,
        group: usize,
        span: Span,
        context: EventContext,
        share: f32,
    ) {
        let (mut lead, own) = (self.leads[group], Some((self.blank.slot, sync.clock)));
        let has_weight =
            |marker| heaviest_part(&sync.track, marker, self.list(sync.mix.weights)).1 * context.weight > 0.0;
        let can_raise = (0..sync.track.markers.len()).any(has_weight);
        let Some((distance, since)) = lead.ahead_of(self.piece) else {
            let in_piece = self.walk_sync(sync, span, Unit::Ticks, context, share);
            let (by, position) =
                (Some((self.piece.layer, self.piece.number)), self.clocks[sync.clock].position);
            let raiser = if can_raise { own } else { lead.raiser };
            self.leads[group] =
                Lead { by, position, in_piece, in_step: lead.in_step + in_piece, raiser, ..lead };
            return;
        };
        lead.raiser = lead.raiser.or(own.filter(|_| can_raise));
        self.leads[group] = lead;

        let (clock, start) = (self.clocks[sync.clock], lead.back(distance + since, sync));
        let is_in_phase = way(clock.position, start, 0.0, sync).abs() <= IN_PHASE;
        let is_fading_under_it = !context.has_regions && lead.by.is_some_and(|by| by.0 == self.piece.layer);
        let way = if !is_in_phase && is_fading_under_it {
            // It keeps its distance, as a jump would show.
            time::nearest(distance)
        } else {
            if !is_in_phase {
                self.set_phase(
                    sync,
                    Clock { position: start, flags: Clock::FRESH | Clock::MOVED, ..clock },
                    context,
                );
            }
            let past = if since == 0.0 { 0 } else { PAST_THE_CUT * since.signum() as i64 };
            way(self.clocks[sync.clock].position, lead.back(since, sync), distance, sync).saturating_add(past)
        };
        let chase = Span { stops_at_seam: span.stops_at_seam, ..Span::new(way) };
        let context = EventContext { raises_shared: lead.raiser == own, ..context.rescaled(span, chase) };
        self.walk_sync(sync, chase, Unit::Positions, context, share);
    }

    /// Returns the distance that the clock moved.
    #[inline(always)]
    fn walk_sync(
        &mut self,
        sync: &SyncNode,
        span: Span,
        unit: Unit,
        context: EventContext,
        share: f32,
    ) -> f64 {
        self.simd.compiled(
            #[inline(always)]
            || self.walk_legs(sync, span, unit, context, share),
        )
    }

    #[inline(always)]
    fn walk_legs(
        &mut self,
        sync: &SyncNode,
        span: Span,
        unit: Unit,
        context: EventContext,
        share: f32,
    ) -> f64 {
        let members = self.list(sync.mix.weights);
        let mut cursor = (!sync.track.is_empty())
            .then(|| EventCursor::begin(self, &sync.track, members, sync.clock, context));
        self.clocks[sync.clock].set(Clock::FRESH, false);
        let mut walk = Walk::new(&sync.course, self.values, self.piece.layer, span);
        let (mut travel, mut moved) = (Motion::NONE, 0.0);
        loop {
            let mut clock = self.clocks[sync.clock];
            let leg = match unit {
                Unit::Ticks => walk.next(&mut clock, &SyncPace { slot: self.as_ref(), sync }),
                Unit::Positions => walk.next(&mut clock, &Even),
            };
            let Some(leg) = leg else { break };
            self.clocks[sync.clock] = clock;
            if let Some(cursor) = &mut cursor {
                cursor.leg(self, &leg);
            }
            moved += (leg.to - leg.from) as f64 * leg.laps as f64;
            let mut own = if share == 0.0 {
                Motion::NONE
            } else {
                sync_travel(self.rig, sync, self.weights, leg.from, leg.to)
            };
            if leg.laps > 1 {
                own = own.repeated(leg.laps);
            }
            if !sync.timed_members.is_empty() {
                own = own.plus(self.travel_of(|slot| slot.advance_timed_members(sync, leg, context)), 1.0);
            }
            travel = travel.then(own);
        }
        self.travel = self.travel.plus(travel, share);
        moved
    }

    /// Takes the members that have timers of their own along a leg.
    #[inline(never)]
    fn advance_timed_members(&mut self, sync: &SyncNode, leg: Leg, context: EventContext) {
        for &(member, timer) in &sync.timed_members {
            let period = self.as_ref().info(timer).period() * TICKS_A_SECOND;
            let [from, to] =
                [leg.from, leg.to].map(|position| time::nearest(period * sync.cycle_share(position)));
            let forward = leg.forward != sync.members[member].is_reversed;
            let span = Span { forward, ..Span::new((to - from).saturating_mul(leg.laps as i64)) };
            let weight = context.weight * weight_of(self.list(sync.mix.weights), member);
            let share = weight_of(self.list(sync.mix.motions), member);
            self.advance(timer, span, EventContext { weight, ..context.over(&leg, span) }, share);
        }
    }
}
