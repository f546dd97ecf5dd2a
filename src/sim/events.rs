//! Raises the events that a playhead passes.

use super::slot::{EventContext, SlotMut, heaviest_part, weight_of};
use super::walk::Leg;
use crate::graph::{Cue, CueKind, EventKey, EventTrack, MarkerPart};
use crate::state::clock::{ChildWeight, Clock};
use crate::state::event::{Event, EventKind};

/// Follows one clock along its event track, over the legs of one span.
pub(super) struct EventCursor<'a> {
    track: &'a EventTrack,
    members: &'a [ChildWeight],
    clock: usize,
    context: EventContext,
    /// The position whose regions are open. A loop never rests on its end, so this can lag the clock.
    position: i64,
    is_fresh: bool,
}

impl<'a> EventCursor<'a> {
    /// Opens or closes the regions of members that gained or lost weight.
    #[inline(always)]
    pub fn begin(
        slot: &mut SlotMut,
        track: &'a EventTrack,
        members: &'a [ChildWeight],
        clock: usize,
        context: EventContext,
    ) -> Self {
        let now = slot.clocks[clock];
        let cursor =
            Self { track, members, clock, context, position: now.position, is_fresh: now.has(Clock::FRESH) };
        if !track.with_regions.is_empty()
            && !slot.as_ref().has_right_regions(
                track,
                members,
                clock,
                if context.has_regions { context.weight } else { 0.0 },
            )
        {
            cursor.follow_weights(slot);
        }
        cursor
    }

    fn follow_weights(&self, slot: &mut SlotMut) {
        for (bit, &member) in self.track.with_regions.iter().enumerate() {
            let weight = self.weight(member);
            let opens = self.context.has_regions && weight > 0.0;
            if opens != self.bit(slot, bit) {
                let kind = if opens { EventKind::RegionEnter } else { EventKind::RegionExit };
                for span in
                    self.track.spans.iter().filter(|span| span.bit == bit && span.holds(self.position))
                {
                    let event = self.event(slot, kind, span.key, weight, 0.0, 1);
                    slot.events.push(Event { interrupted: !opens, ..event });
                }
                self.set_bit(slot, bit, opens);
            }
        }
    }

    /// Raises what lies along a leg.
    #[inline(always)]
    pub fn leg(&mut self, slot: &mut SlotMut, leg: &Leg) {
        let starts_on = std::mem::take(&mut self.is_fresh) || leg.jumped;
        if leg.jumped && !self.track.spans.is_empty() {
            self.jump(slot, leg);
        }
        let rests = if leg.will_jump && leg.forward { self.position.max(leg.to - 1) } else { leg.to };
        let (low, high) = (leg.from.min(leg.to), leg.from.max(leg.to));
        let cues = &self.track.cues;
        let ahead = &cues[self.track.cues_before(low)..];
        let passed = &ahead[..ahead.iter().take_while(|cue| cue.at <= high).count()];
        for index in 0..passed.len() {
            self.cue(
                slot,
                leg,
                &passed[if leg.forward { index } else { passed.len() - 1 - index }],
                starts_on,
                rests,
            );
        }
        self.position = rests;
        if !self.track.drifting.is_empty() {
            self.drifting(slot, leg, starts_on);
        }
    }

    #[inline(always)]
    fn cue(&self, slot: &mut SlotMut, leg: &Leg, cue: &Cue, starts_on: bool, rests: i64) {
        let (index, is_start) = match cue.kind {
            CueKind::Marker(_) if cue.at == leg.from && !starts_on => return,
            CueKind::Marker(marker) => return self.marker(slot, leg, marker),
            CueKind::Start(span) => (span, true),
            CueKind::End(span) => (span, false),
        };
        if self.position.min(rests) < cue.at && cue.at <= self.position.max(rests) {
            self.region(slot, leg, index, is_start == leg.forward, cue.at);
        }
    }

    /// A region that holds both sides of the seam stays open.
    fn jump(&mut self, slot: &mut SlotMut, leg: &Leg) {
        let landing = if leg.forward { leg.from } else { leg.from - 1 };
        let spans = &self.track.spans;
        for (here, there, enters) in [(self.position, landing, false), (landing, self.position, true)] {
            for (index, span) in spans.iter().enumerate().filter(|(_, span)| span.holds(here)) {
                if !spans
                    .iter()
                    .any(|other| (other.bit, other.region) == (span.bit, span.region) && other.holds(there))
                {
                    self.region(slot, leg, index, enters, leg.from);
                }
            }
        }
        self.position = landing;
    }

    /// A marker that lies wherever its heaviest member has it. A bit remembers which side the playhead is
    /// on, so that a change of weights can neither skip it nor repeat it.
    fn drifting(&self, slot: &mut SlotMut, leg: &Leg, starts_on: bool) {
        for (bit, &marker) in (self.track.with_regions.len()..).zip(&self.track.drifting) {
            let at = heaviest_part(self.track, marker, self.members).0.at;
            let was_behind = match starts_on {
                true => at < leg.from || (at == leg.from && !leg.forward),
                false => self.bit(slot, bit),
            };
            let is_reached =
                if leg.forward { !was_behind && at <= leg.to } else { was_behind && at >= leg.to };
            let fires = is_reached && (starts_on || leg.from != leg.to);
            if fires {
                self.marker(slot, leg, marker);
            }
            self.set_bit(slot, bit, was_behind != fires);
        }
    }

    #[inline(always)]
    fn marker(&self, slot: &mut SlotMut, leg: &Leg, marker: usize) {
        let (MarkerPart { at, key, .. }, share) = heaviest_part(self.track, marker, self.members);
        let weight = share * self.context.weight;
        let is_shared = self.context.is_repeat || self.track.markers[marker].is_grouped;
        if weight > 0.0 && (self.context.raises_shared || !is_shared) {
            let event = self.event(slot, EventKind::Marker, key, weight, ticks_to(leg, at), leg.laps);
            slot.events.push(event);
        }
    }

    fn region(&self, slot: &mut SlotMut, leg: &Leg, index: usize, enters: bool, at: i64) {
        let span = &self.track.spans[index];
        if self.bit(slot, span.bit) {
            let kind = if enters { EventKind::RegionEnter } else { EventKind::RegionExit };
            let weight = self.weight(self.track.with_regions[span.bit]);
            let event = self.event(slot, kind, span.key, weight, ticks_to(leg, at), leg.laps);
            slot.events.push(event);
        }
    }

    #[inline(always)]
    fn event(
        &self,
        slot: &SlotMut,
        kind: EventKind,
        key: EventKey,
        weight: f32,
        ticks: f64,
        laps: u64,
    ) -> Event {
        let context = &self.context;
        Event {
            kind,
            key,
            time: (context.start + ticks * context.tick) as f32,
            weight: weight * slot.blank.weight,
            count: u32::try_from(context.laps.saturating_mul(laps)).unwrap_or(u32::MAX),
            ..slot.blank
        }
    }

    fn weight(&self, member: usize) -> f32 {
        self.context.weight * weight_of(self.members, member)
    }

    fn bit(&self, slot: &SlotMut, bit: usize) -> bool {
        slot.as_ref().track_bit(self.clock, bit)
    }

    fn set_bit(&self, slot: &mut SlotMut, bit: usize, on: bool) {
        let (clock, flag) = Clock::track_bit(self.clock, bit);
        slot.clocks[clock].set(flag, on);
    }
}

/// How far into the span the playhead is at a position.
fn ticks_to(leg: &Leg, at: i64) -> f64 {
    let share = if leg.to == leg.from { 0.0 } else { (at - leg.from) as f64 / (leg.to - leg.from) as f64 };
    leg.began + leg.took * share.clamp(0.0, 1.0)
}
