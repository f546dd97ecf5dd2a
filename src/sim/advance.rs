//! Hands a span of time down a slot's timers, which raise its events and add up its root motion.

use super::events::EventCursor;
use super::sleep::with_others;
use super::slot::{EventContext, LONE_MEMBER, SlotMut, weight_of};
use super::walk::{Even, Leg, Span, Walk};
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping};
use crate::graph::{Course, IndependentMixer, Timer};
use crate::state::clock::Clock;

impl SlotMut<'_> {
    /// Plays a span. That `share` of the timer's root motion is added to the slot's travel.
    pub fn advance(&mut self, index: usize, span: Span, context: EventContext, share: f32) {
        let graph = &self.rig.graph;
        let (span, context) =
            if span.rewinds_from > 0 { self.after_wait(index, span, context) } else { (span, context) };
        match graph.timers[index] {
            Timer::Still | Timer::Machine { .. } => {}
            Timer::Clip { clip, clock, ref course, .. } => {
                self.wake(&graph.timers[index]);
                self.advance_clip(clip, clock, course, span, context, share);
            }
            Timer::Sync(sync) => self.advance_sync(&graph.syncs[sync], span, context, share),
            Timer::Mixer(ref mixer) => self.advance_mixer(mixer, span, context, share),
            Timer::Speed { child, clock, factor } => {
                let (scaled, remainder) = self.as_ref().scaled(clock, factor, span);
                self.clocks[clock].position = remainder;
                self.advance(child, scaled, context.rescaled(span, scaled), share);
            }
            Timer::Timeline { .. } => self.advance_timeline(index, span, context, share),
        }
    }

    /// The travel that `play` adds, kept apart from the slot's.
    pub(super) fn travel_of(&mut self, play: impl FnOnce(&mut Self)) -> Motion {
        let outer = std::mem::take(&mut self.travel);
        play(self);
        std::mem::replace(&mut self.travel, outer)
    }

    /// A clock that ended before its timeline did waits until the timeline has come back to it.
    #[cold]
    fn after_wait(&self, timer: usize, span: Span, context: EventContext) -> (Span, EventContext) {
        let info = self.as_ref().info(timer);
        let has_clock = !matches!(self.rig.graph.timers[timer], Timer::Mixer(_) | Timer::Speed { .. });
        let waits = if has_clock && info.ended {
            (span.rewinds_from - time::ticks(info.length)).clamp(0, span.ticks)
        } else {
            0
        };
        let start = context.start + waits as f64 * context.tick;
        (Span { ticks: span.ticks - waits, ..span }, EventContext { start, ..context })
    }

    #[inline(always)]
    fn advance_clip(
        &mut self,
        clip: ClipId,
        clock: usize,
        course: &Course,
        span: Span,
        context: EventContext,
        share: f32,
    ) {
        let (info, track) = (&self.rig.clips[clip.index()], &self.rig.graph.tracks[clip.index()]);
        let mut cursor =
            (!track.is_empty()).then(|| EventCursor::begin(self, track, LONE_MEMBER, clock, context));
        self.clocks[clock].set(Clock::FRESH, false);
        let mut walk = Walk::new(course, self.values, self.piece.layer, span);
        let mut travel = Motion::NONE;
        while let Some(leg) = walk.next(&mut self.clocks[clock], &Even) {
            if let Some(cursor) = &mut cursor {
                cursor.leg(self, &leg);
            }
            if share != 0.0 {
                travel = travel.then(repeated(info.motion(leg.from, leg.to), &leg, course));
            }
        }
        self.released_by = walk.released_by.or(self.released_by);
        self.travel = self.travel.plus(travel, share);
    }

    fn advance_mixer(&mut self, mixer: &IndependentMixer, span: Span, context: EventContext, share: f32) {
        let (weights, motions) = (self.list(mixer.mix.weights), self.list(mixer.mix.motions));
        let mixer_clock = mixer.clock.filter(|_| span.lets_sleep());
        let others =
            mixer_clock.map_or(&mixer.with_time[..], |clock| self.as_ref().maybe_awake(mixer, clock));
        let play = |(child, weight): (usize, f32)| {
            let Some(&timer) = mixer.children.get(child) else { return };
            let sleeper =
                self.rig.graph.timers[timer].sleeper_clock().zip(mixer_clock).filter(|_| weight == 0.0);
            if sleeper.is_some_and(|(clock, _)| self.clocks[clock].has(Clock::ASLEEP)) {
                return;
            }
            let context = EventContext { weight: context.weight * weight, ..context };
            self.advance(timer, span, context, share * weight_of(motions, child));
            if let Some((clock, mixer_clock)) = sleeper.filter(|_| span.ticks > 0) {
                self.fall_asleep(clock, mixer_clock, span);
            }
        };
        with_others(weights, others).for_each(play);
        if let Some(clock) = mixer_clock {
            self.clocks[clock].position = self.clocks[clock].position.wrapping_add(span.ticks);
            if span.ticks > 0 {
                self.note_awake(clock, weights);
            }
        }
    }

    fn advance_timeline(&mut self, timer: usize, span: Span, context: EventContext, share: f32) {
        let Timer::Timeline { child, clock, ref course, .. } = self.rig.graph.timers[timer] else { return };
        let mut walk = Walk::new(course, self.values, self.piece.layer, span);
        let mut travel = None;
        while let Some(leg) = walk.next(&mut self.clocks[clock], &Even) {
            let map = self.as_ref().timeline_map(timer);
            let (from, to) = (map.to_child(leg.from), map.to_child(leg.to));
            let stops_at_seam = leg.to == if leg.forward { course.length } else { 0 };
            let rewinds_from = if leg.forward { 0 } else { from };
            let span = Span { forward: leg.forward, stops_at_seam, rewinds_from, ..Span::new(to - from) };
            let once = context.over(&leg, span);
            let context = EventContext { laps: context.laps.saturating_mul(leg.laps), ..once };
            if travel.is_none() && walk.is_done {
                // One leg has no turns to add up, so its travel goes the way that the lanes' does.
                return self.advance(child, span, context, share);
            }
            if leg.jumped {
                self.place(child, from, true, once);
            }
            let own = repeated(self.travel_of(|slot| slot.advance(child, span, context, 1.0)), &leg, course);
            travel = Some(travel.unwrap_or(Motion::NONE).then(own));
            if leg.laps > 1 && course.looping == Looping::Loop {
                // Each of those laps opened these regions, and its seam closed them.
                self.close_regions(child, context);
            }
        }
        self.travel = self.travel.plus(travel.unwrap_or_default(), share);
    }
}

/// The travel of all the laps that a leg stands for. A ping-pong's laps undo themselves; its loop regions' do not.
#[inline(always)]
fn repeated(motion: Motion, leg: &Leg, course: &Course) -> Motion {
    if leg.laps == 1 || (course.looping == Looping::PingPong && !leg.jumped) {
        motion
    } else {
        motion.repeated(leg.laps)
    }
}
