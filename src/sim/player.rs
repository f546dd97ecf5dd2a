//! Hands time down one slot's timers: a span to play, or a place to seek.

use super::Paces;
use super::group::Lead;
use super::group::Piece;
use super::hearing::Hearing;
use super::reader::Reader;
use super::walk::Even;
use super::walk::Leg;
use super::walk::Span;
use super::walk::Walk;
use super::walk::placed;
use crate::base::BATCH;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping, TICKS_A_SECOND, Ticks};
use crate::clip::ClipInfo;
use crate::graph::{Course, Graph, Role, Timer};
use crate::state::batch::{Clock, Values};
use crate::state::event::Event;

/// How a timer's events are to be raised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Voice {
    /// With none, nothing is heard.
    pub weight: f32,
    /// The seconds into the step at which the span starts, and those that one of its ticks takes.
    pub start: f64,
    pub tick: f64,
    /// How many times the span stands for.
    pub laps: u64,
    /// Only a layer's newest slot has open regions.
    pub has_regions: bool,
    /// It raises the markers that its sync group shares.
    pub speaks: bool,
    /// A newer slot plays the same state, so in a sync group all its markers are shared.
    pub is_repeat: bool,
}

impl Voice {
    /// For ticks that are the step's own, from `start` on.
    #[inline(always)]
    pub fn new(weight: f32, start: Ticks) -> Self {
        Self {
            weight,
            start: time::seconds(start),
            tick: 1.0 / TICKS_A_SECOND,
            laps: 1,
            has_regions: true,
            speaks: true,
            is_repeat: false,
        }
    }

    /// For a child whose span fills a leg.
    pub(crate) fn over(self, leg: &Leg, span: Span) -> Self {
        Self {
            start: self.start + leg.began * self.tick,
            tick: self.tick * leg.took / span.ticks.max(1) as f64,
            ..self
        }
    }
}

/// One slot of one character.
pub(crate) struct Player<'a> {
    pub graph: &'a Graph,
    pub clips: &'a [ClipInfo],
    pub values: Values<'a>,
    pub clocks: &'a mut [[Clock; BATCH]],
    pub paces: &'a [Paces],
    pub events: &'a mut thin_vec::ThinVec<Event>,
    /// What all its events share: the character, the slot, and the slot's weight.
    pub blank: Event,
    pub(crate) leads: &'a mut [Lead],
    pub piece: Piece,
    /// The column of a trigger that released a hold.
    pub released_by: Option<usize>,
}

impl Player<'_> {
    #[inline(always)]
    pub fn reader(&self) -> Reader<'_> {
        Reader {
            graph: self.graph,
            clips: self.clips,
            values: self.values,
            clocks: self.clocks,
            paces: self.paces,
            leads: self.leads,
            piece: self.piece,
        }
    }

    #[inline(always)]
    pub fn clock(&mut self, index: usize) -> &mut Clock {
        &mut self.clocks[index][self.values.lane % BATCH]
    }

    /// Plays a span, and returns the root motion.
    pub fn advance(&mut self, timer: usize, span: Span, voice: Voice) -> Motion {
        let graph = self.graph;
        let (span, voice) =
            if span.rewinds_from > 0 { self.after_wait(timer, span, voice) } else { (span, voice) };
        match &graph.timers[timer] {
            Timer::Still => Motion::NONE,
            Timer::Clip { clip, clock, course } => self.advance_clip(*clip, *clock, course, span, voice),
            Timer::Sync(sync) => self.advance_sync(&graph.syncs[*sync], span, voice),
            Timer::Mixer { children, .. } => children.iter().fold(Motion::NONE, |motion, child| {
                let voice = Voice { weight: voice.weight * self.values.get(child.weight), ..voice };
                motion.plus(self.advance(child.timer, span, voice), self.values.get(child.motion))
            }),
            &Timer::Speed { child, clock, factor } => {
                let (scaled, remainder) = self.reader().scaled(clock, factor, span);
                self.clock(clock).position = remainder;
                self.advance(
                    child,
                    scaled,
                    Voice { tick: voice.tick * span.ticks as f64 / scaled.ticks.max(1) as f64, ..voice },
                )
            }
            Timer::Timeline { .. } => self.advance_timeline(timer, span, voice),
        }
    }

    /// A clock that ended before its timeline did waits until the timeline has come back to it.
    #[cold]
    fn after_wait(&self, timer: usize, span: Span, voice: Voice) -> (Span, Voice) {
        let (info, has_clock) = (
            self.reader().info(timer),
            !matches!(self.graph.timers[timer], Timer::Mixer { .. } | Timer::Speed { .. }),
        );
        let waits = if has_clock && info.ended {
            (span.rewinds_from - time::ticks(info.length)).clamp(0, span.ticks)
        } else {
            0
        };
        (
            Span { ticks: span.ticks - waits, ..span },
            Voice { start: voice.start + waits as f64 * voice.tick, ..voice },
        )
    }

    #[inline(always)]
    fn advance_clip(
        &mut self,
        clip: ClipId,
        clock: usize,
        course: &Course,
        span: Span,
        voice: Voice,
    ) -> Motion {
        let (info, score) = (&self.clips[clip.index()], &self.graph.scores[clip.index()]);
        let mut hearing = (!score.is_silent()).then(|| Hearing::begin(self, score, clock, voice));
        self.clock(clock).set(Clock::FRESH, false);
        let mut walk = Walk::new(course, self.values, self.piece.layer, span);
        let mut motion = Motion::NONE;
        while let Some(leg) = walk.next(self.clock(clock), &Even) {
            if let Some(hearing) = &mut hearing {
                hearing.leg(self, &leg);
            }
            if info.root.is_some() {
                motion = motion.then(repeated(info.motion(leg.from, leg.to), &leg, course));
            }
        }
        self.released_by = walk.released_by.or(self.released_by);
        motion
    }

    fn advance_timeline(&mut self, timer: usize, span: Span, voice: Voice) -> Motion {
        let Timer::Timeline { child, clock, course, .. } = &self.graph.timers[timer] else {
            return Motion::NONE;
        };
        let mut walk = Walk::new(course, self.values, self.piece.layer, span);
        let mut motion = Motion::NONE;
        while let Some(leg) = walk.next(self.clock(*clock), &Even) {
            let map = self.reader().timeline_map(timer);
            let (from, to) = (map.to_child(leg.from), map.to_child(leg.to));
            let stops_at_seam = leg.to == if leg.forward { course.length } else { 0 };
            let rewinds_from = if leg.forward { 0 } else { from };
            let span = Span { forward: leg.forward, stops_at_seam, rewinds_from, ..Span::new(to - from) };
            let voice = Voice { laps: voice.laps.saturating_mul(leg.laps), ..voice.over(&leg, span) };
            if leg.jumped {
                self.place(*child, from, true, Voice { laps: voice.laps / leg.laps, ..voice });
            }
            motion = motion.then(repeated(self.advance(*child, span, voice), &leg, course));
            if leg.laps > 1 && course.looping == Looping::Loop {
                // Each of those laps opened these regions, and its seam closed them.
                self.hush(*child, voice);
            }
        }
        motion
    }

    /// [`Player::place`], by the position that the timer reports. A mixer reports a child's, at that one's speed.
    pub fn seek(&mut self, timer: usize, position: Ticks, voice: Voice) {
        self.place(timer, 0, true, voice);
        let info = self.reader().info(timer);
        let played = if info.speed < 0.0 { time::ticks(info.length) - position } else { position };
        let speed = if info.speed == 0.0 { 1.0 } else { info.speed.abs() };
        self.place(
            timer,
            if speed == 1.0 { played } else { time::nearest((played as f64 / speed).clamp(-1e18, 1e18)) },
            true,
            voice,
        );
    }

    /// Puts the timers where they would be after playing for `elapsed`, with no event but regions' exits.
    pub fn place(&mut self, timer: usize, elapsed: Ticks, forward: bool, voice: Voice) {
        let graph = self.graph;
        match &graph.timers[timer] {
            Timer::Still => {}
            Timer::Clip { clip, clock, course } => {
                Hearing::hush(self, &graph.scores[clip.index()], *clock, voice);
                *self.clock(*clock) = placed(course.length, course.looping, elapsed, forward);
            }
            Timer::Sync(sync) => self.place_sync(&graph.syncs[*sync], elapsed, forward, voice),
            Timer::Mixer { children, .. } => {
                children.iter().for_each(|child| self.place(child.timer, elapsed, forward, voice))
            }
            &Timer::Speed { child, clock, factor } => {
                let speed = self.reader().factor(factor);
                *self.clock(clock) = Clock::default();
                let scaled = time::nearest((elapsed as f64 * speed.abs()).clamp(-1e18, 1e18));
                self.place(child, scaled, forward != (speed < 0.0), voice);
            }
            Timer::Timeline { child, clock, course, .. } => {
                let own = placed(course.length, course.looping, elapsed, forward);
                *self.clock(*clock) = own;
                self.place(*child, self.reader().timeline_map(timer).to_child(own.position), true, voice);
            }
        }
    }

    /// Closes every open region, as interrupted.
    pub fn hush(&mut self, timer: usize, voice: Voice) {
        let graph = self.graph;
        self.visit(timer, &mut |player, timer| match timer {
            Timer::Clip { clip, clock, .. } => {
                Hearing::hush(player, &graph.scores[clip.index()], *clock, voice)
            }
            Timer::Sync(sync) => {
                Hearing::hush(player, &graph.syncs[*sync].score, graph.syncs[*sync].clock, voice)
            }
            _ => {}
        });
    }

    /// Releases the next hold of every clip.
    pub fn release(&mut self, timer: usize) {
        self.visit(timer, &mut |player, timer| {
            if let Timer::Clip { clock, course, .. } = timer {
                player.clock(*clock).set(Clock::PERMIT, !course.holds.is_empty());
            }
        });
    }

    fn visit(&mut self, timer: usize, visitor: &mut impl FnMut(&mut Self, &Timer)) {
        let graph = self.graph;
        visitor(self, &graph.timers[timer]);
        match &graph.timers[timer] {
            Timer::Still | Timer::Clip { .. } => {}
            Timer::Mixer { children, .. } => {
                children.iter().for_each(|child| self.visit(child.timer, visitor))
            }
            Timer::Speed { child, .. } | Timer::Timeline { child, .. } => self.visit(*child, visitor),
            Timer::Sync(sync) => {
                for member in &graph.syncs[*sync].members {
                    if let Role::Opaque(child) = member.role {
                        self.visit(child, visitor);
                    }
                }
            }
        }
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
