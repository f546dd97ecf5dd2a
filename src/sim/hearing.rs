//! Raises the events that a playhead passes.

use super::player::Player;
use super::player::Voice;
use super::walk::Leg;
use crate::graph::{CLOCK_BITS, Cue, CueKind, EventKey, Part, Score};
use crate::state::batch::Clock;
use crate::state::event::{Event, EventKind};

/// One score being listened to, over the legs of one span.
pub(crate) struct Hearing<'a> {
    score: &'a Score,
    clock: usize,
    voice: Voice,
    /// The position whose regions are open. A loop never rests on its end, so this can lag the clock.
    cursor: i64,
    is_fresh: bool,
}

impl<'a> Hearing<'a> {
    /// Opens or closes the regions of voices that gained or lost weight.
    #[inline]
    pub fn begin(player: &mut Player, score: &'a Score, clock: usize, voice: Voice) -> Self {
        let now = player.clock(clock);
        let hearing = Self { score, clock, voice, cursor: now.position, is_fresh: now.has(Clock::FRESH) };

        for (bit, &spanned) in score.spanned.iter().enumerate() {
            let is_heard = voice.has_regions && hearing.weight(player, spanned) > 0.0;
            if is_heard != hearing.bit(player, bit) {
                let kind = if is_heard { EventKind::RegionEnter } else { EventKind::RegionExit };
                for span in score.spans.iter().filter(|span| span.bit == bit && span.holds(hearing.cursor)) {
                    let event =
                        hearing.event(player, kind, span.key, hearing.weight(player, spanned), 0.0, 1);
                    player.events.push(Event { interrupted: !is_heard, ..event });
                }
                hearing.set_bit(player, bit, is_heard);
            }
        }
        hearing
    }

    /// Closes every open region.
    pub fn hush(player: &mut Player, score: &'a Score, clock: usize, voice: Voice) {
        Self::begin(player, score, clock, Voice { has_regions: false, ..voice });
    }

    #[inline]
    pub fn leg(&mut self, player: &mut Player, leg: &Leg) {
        let starts_on = std::mem::take(&mut self.is_fresh) || leg.jumped;
        if leg.jumped && !self.score.spans.is_empty() {
            self.jump(player, leg);
        }
        let rests = if leg.will_jump && leg.forward { self.cursor.max(leg.to - 1) } else { leg.to };
        let (low, high) = (leg.from.min(leg.to), leg.from.max(leg.to));
        let cues = &self.score.cues;
        let first = cues.partition_point(|cue| cue.at < low);
        if cues.get(first).is_some_and(|cue| cue.at <= high) {
            let passed = &cues[first..cues.partition_point(|cue| cue.at <= high)];
            let mut hear = |cue: &Cue| self.cue(player, leg, cue, starts_on, rests);
            if leg.forward {
                passed.iter().for_each(&mut hear)
            } else {
                passed.iter().rev().for_each(&mut hear)
            }
        }
        self.cursor = rests;
        if !self.score.drifting.is_empty() {
            self.drifting(player, leg, starts_on);
        }
    }

    fn cue(&self, player: &mut Player, leg: &Leg, cue: &Cue, starts_on: bool, rests: i64) {
        let (index, is_start) = match cue.kind {
            CueKind::Marker(_) if cue.at == leg.from && !starts_on => return,
            CueKind::Marker(marker) => return self.marker(player, leg, marker),
            CueKind::Start(span) => (span, true),
            CueKind::End(span) => (span, false),
        };
        if self.cursor.min(rests) < cue.at && cue.at <= self.cursor.max(rests) {
            self.region(player, leg, index, is_start == leg.forward, cue.at);
        }
    }

    /// A region that holds both sides of the seam stays open.
    fn jump(&mut self, player: &mut Player, leg: &Leg) {
        let landing = if leg.forward { leg.from } else { leg.from - 1 };
        let spans = &self.score.spans;
        for (here, there, enters) in [(self.cursor, landing, false), (landing, self.cursor, true)] {
            for (index, span) in spans.iter().enumerate().filter(|(_, span)| span.holds(here)) {
                if !spans
                    .iter()
                    .any(|other| (other.bit, other.region) == (span.bit, span.region) && other.holds(there))
                {
                    self.region(player, leg, index, enters, leg.from);
                }
            }
        }
        self.cursor = landing;
    }

    /// A marker that lies wherever its heaviest voice has it. A bit remembers which side the playhead is
    /// on, so that a change of weights can neither skip it nor repeat it.
    fn drifting(&self, player: &mut Player, leg: &Leg, starts_on: bool) {
        for (bit, &marker) in (self.score.spanned.len()..).zip(&self.score.drifting) {
            let at = player.reader().heaviest(self.score, marker).0.at;
            let was_behind = match starts_on {
                true => at < leg.from || (at == leg.from && !leg.forward),
                false => self.bit(player, bit),
            };
            let is_reached =
                if leg.forward { !was_behind && at <= leg.to } else { was_behind && at >= leg.to };
            let fires = is_reached && (starts_on || leg.from != leg.to);
            if fires {
                self.marker(player, leg, marker);
            }
            self.set_bit(player, bit, was_behind != fires);
        }
    }

    fn marker(&self, player: &mut Player, leg: &Leg, marker: usize) {
        let (Part { at, key, .. }, share) = player.reader().heaviest(self.score, marker);
        let weight = share * self.voice.weight;
        let is_shared = self.voice.is_repeat || self.score.markers[marker].is_grouped;
        if weight > 0.0 && (self.voice.speaks || !is_shared) {
            let event = self.event(player, EventKind::Marker, key, weight, ticks_to(leg, at), leg.laps);
            player.events.push(event);
        }
    }

    fn region(&self, player: &mut Player, leg: &Leg, index: usize, enters: bool, at: i64) {
        let span = &self.score.spans[index];
        if self.bit(player, span.bit) {
            let kind = if enters { EventKind::RegionEnter } else { EventKind::RegionExit };
            let weight = self.weight(player, self.score.spanned[span.bit]);
            let event = self.event(player, kind, span.key, weight, ticks_to(leg, at), leg.laps);
            player.events.push(event);
        }
    }

    fn event(
        &self,
        player: &Player,
        kind: EventKind,
        key: EventKey,
        weight: f32,
        ticks: f64,
        laps: u64,
    ) -> Event {
        let voice = &self.voice;
        Event {
            kind,
            key,
            time: (voice.start + ticks * voice.tick) as f32,
            weight: weight * player.blank.weight,
            count: u32::try_from(voice.laps.saturating_mul(laps)).unwrap_or(u32::MAX),
            ..player.blank
        }
    }

    fn weight(&self, player: &Player, voice: usize) -> f32 {
        self.voice.weight * player.values.get(self.score.voices[voice])
    }

    fn bit(&self, player: &mut Player, bit: usize) -> bool {
        player.clock(self.clock + bit / CLOCK_BITS).has(1 << (Clock::FIRST_BIT + bit % CLOCK_BITS))
    }

    fn set_bit(&self, player: &mut Player, bit: usize, on: bool) {
        player.clock(self.clock + bit / CLOCK_BITS).set(1 << (Clock::FIRST_BIT + bit % CLOCK_BITS), on);
    }
}

/// How far into the span the playhead is at a position.
fn ticks_to(leg: &Leg, at: i64) -> f64 {
    let share = if leg.to == leg.from { 0.0 } else { (at - leg.from) as f64 / (leg.to - leg.from) as f64 };
    leg.began + leg.took * share.clamp(0.0, 1.0)
}
