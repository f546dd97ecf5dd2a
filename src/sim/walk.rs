//! Moves a clock along a course, one straight leg at a time.

use crate::base::limits;
use crate::base::time::{Looping, Ticks};
use crate::graph::schema::Field;
use crate::graph::{Course, Hold, LayerId, Release};
use crate::state::clock::Clock;
use crate::state::parameters::Values;

/// A span that was meant to end on a seam may overshoot it by this much, through speeds' rounding.
pub(super) const SEAM_SLACK: f64 = 65_536.0;
/// Less of a tick than this is rounding.
pub(super) const NOTHING: f64 = 1e-3;

/// Time that a parent hands down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// Its length, which is not negative.
    pub ticks: Ticks,
    pub forward: bool,
    /// A loop that the span takes just to its end stays there: what comes next is not its next lap.
    pub stops_at_seam: bool,
    /// If a timeline above is running backwards, the time that it has given its child so far; otherwise 0.
    pub rewinds_from: Ticks,
}

impl Span {
    /// Doubles count whole ticks up to here.
    pub(super) const LONGEST: Ticks = 1 << 53;

    #[inline(always)]
    pub(super) fn forwards(ticks: Ticks) -> Self {
        Self { ticks, forward: true, stops_at_seam: false, rewinds_from: 0 }
    }

    #[inline(always)]
    pub fn new(signed: Ticks) -> Self {
        Self {
            ticks: signed.saturating_abs().min(Self::LONGEST),
            forward: signed >= 0,
            stops_at_seam: false,
            rewinds_from: 0,
        }
    }
}

/// How long the parts of a course take.
pub(super) trait Pace {
    /// Goes from `from` towards `stop` for at most `left` ticks. Returns where it got, and the ticks taken.
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64);
    /// The time between two positions, in the node's own ticks.
    fn between(&self, from: i64, to: i64) -> f64;
    /// The same in ticks of the span, which differ where another node sets the pace.
    fn takes(&self, from: i64, to: i64) -> f64 {
        self.between(from, to)
    }
    /// The position that many ticks from the start.
    fn position_at(&self, ticks: Ticks) -> i64;
}

/// The pace of a clock whose positions are ticks.
pub(super) struct Even;

impl Pace for Even {
    #[inline(always)]
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64) {
        let distance = (stop - from).abs().min(left as i64);
        (if stop < from { from - distance } else { from + distance }, distance as f64)
    }

    fn between(&self, from: i64, to: i64) -> f64 {
        (to - from).abs() as f64
    }

    fn position_at(&self, ticks: Ticks) -> i64 {
        ticks
    }
}

/// A part of a span in which a clock goes one way, at one pace, with no jump.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    pub from: i64,
    pub to: i64,
    pub forward: bool,
    /// The clock jumped to `from` over a seam.
    pub jumped: bool,
    pub will_jump: bool,
    /// When it began and how long it took, in ticks of the span.
    pub began: f64,
    pub took: f64,
    /// How many times it stands for.
    pub laps: u64,
}

impl Leg {
    /// Whether the playhead arrives at a position: by moving on to it, or by jumping there.
    #[inline]
    pub fn reaches(&self, at: i64) -> bool {
        let passes =
            if self.forward { self.from < at && at <= self.to } else { self.to <= at && at < self.from };
        passes || (self.jumped && at == self.from)
    }
}

/// The legs of one span.
///
/// Going forwards, a clock that reaches a seam jumps at once; going backwards, only when it has to go on.
/// So it rests within its loop, start included and end not, as in a region.
pub(super) struct Walk<'a> {
    course: &'a Course,
    values: Values<'a>,
    layer: LayerId,
    /// A trigger that released a hold, for the layer to spend.
    pub released_by: Option<Field>,
    span: Span,
    left: f64,
    spent: f64,
    /// Where the last jump left from.
    jumped_from: Option<i64>,
    laps: u32,
    /// The laps of a ping-pong's last leg out, which the way back repeats.
    laps_out: u64,
    pub is_done: bool,
}

impl<'a> Walk<'a> {
    #[inline(always)]
    pub fn new(course: &'a Course, values: Values<'a>, layer: LayerId, span: Span) -> Self {
        let left = span.ticks as f64;
        Self {
            course,
            values,
            layer,
            released_by: None,
            span,
            left,
            spent: 0.0,
            jumped_from: None,
            laps: 0,
            laps_out: 1,
            is_done: false,
        }
    }

    /// There is always a first leg, even if it goes nowhere.
    #[inline(always)]
    pub fn next(&mut self, clock: &mut Clock, pace: &impl Pace) -> Option<Leg> {
        if self.is_done {
            return None;
        }
        let (from, forward) = (clock.position, self.span.forward != clock.has(Clock::BACK));
        let jumped_from = self.jumped_from.take();
        let jumped = jumped_from.is_some();
        let mut leg =
            Leg { from, to: from, forward, jumped, will_jump: false, began: self.spent, took: 0.0, laps: 1 };
        let hold = if self.course.holds.is_empty() { None } else { self.next_hold(clock, forward, jumped) };
        if self.left == 0.0 {
            self.is_done = true;
            return Some(leg);
        }
        let (start, end) = hold.map_or((0, self.course.length), |hold| (hold.start, hold.end));
        let stop = if forward { end } else { start };
        if self.laps >= limits::LAPS {
            leg.laps =
                self.laps_to_fold(clock, pace, &leg, jumped_from.filter(|&end| end == stop), hold.is_some());
        }
        (leg.to, leg.took) = match leg.laps {
            1 => pace.run(from, stop, self.left),
            laps => (stop, pace.takes(from, stop) * laps as f64),
        };
        self.spent += leg.took;
        self.left = if self.left - leg.took > NOTHING { self.left - leg.took } else { 0.0 };
        if leg.to != from {
            clock.move_to(leg.to);
        }
        if leg.to == stop {
            self.arrive(clock, &mut leg, hold);
        }
        self.is_done |= self.left == 0.0 && !leg.will_jump;
        Some(leg)
    }

    /// The nearest hold ahead. A trigger that releases it is taken at the start of a span.
    fn next_hold(&mut self, clock: &mut Clock, forward: bool, jumped: bool) -> Option<Hold> {
        let hold = nearest_hold(self.course, *clock, forward, self.values)?;
        let is_first_leg = self.spent == 0.0 && !jumped && !clock.has(Clock::PASSED);
        if let Release::Trigger(trigger) = hold.release
            && is_first_leg
            && self.values.has_trigger(trigger, self.layer)
        {
            clock.set(Clock::PERMIT, true);
            self.released_by = Some(trigger);
        }
        Some(hold)
    }

    /// How many laps one leg can stand for. `lap_end` is set if it runs a whole loop.
    #[cold]
    fn laps_to_fold(
        &mut self,
        clock: &mut Clock,
        pace: &impl Pace,
        leg: &Leg,
        lap_end: Option<i64>,
        holds: bool,
    ) -> u64 {
        let whole = |period: f64| ((self.left / period) as u64).max(1);
        let laps = if let Some(end) = lap_end {
            whole(pace.takes(leg.from, end))
        } else if self.course.looping != Looping::PingPong || holds {
            1
        } else if leg.from == 0 && leg.forward {
            self.laps_out = whole(2.0 * pace.takes(0, self.course.length));
            return self.laps_out;
        } else {
            std::mem::replace(&mut self.laps_out, 1)
        };
        clock.cycles = clock.cycles.saturating_add(u32::try_from(laps - 1).unwrap_or(u32::MAX));
        laps
    }

    fn arrive(&mut self, clock: &mut Clock, leg: &mut Leg, hold: Option<Hold>) {
        let goes_on = leg.forward || self.left > 0.0;
        let stays = self.span.stops_at_seam && self.left <= SEAM_SLACK;
        let (start, end) = match (hold, self.course.looping) {
            (Some(hold), _) if hold.start < hold.end && !goes_on => return,
            (Some(_), _) if clock.has(Clock::PERMIT) => {
                clock.flags = clock.flags & !Clock::PERMIT | Clock::PASSED;
                return;
            }
            (Some(hold), _) if hold.start < hold.end => (hold.start, hold.end),
            (None, Looping::Loop) if goes_on && !stays => (0, self.course.length),
            (None, Looping::PingPong) => {
                clock.flags ^= Clock::BACK;
                if !leg.forward {
                    self.count_lap(clock);
                }
                return;
            }
            (_, looping) => {
                clock.set(Clock::ENDED, hold.is_none() && looping == Looping::Once);
                self.is_done = true;
                return;
            }
        };
        leg.will_jump = true;
        self.jumped_from = Some(leg.to);
        clock.position = if leg.forward { start } else { end };
        clock.set(Clock::PASSED, false);
        self.count_lap(clock);
    }

    /// Starting on a seam and going straight over it completes no cycle.
    fn count_lap(&mut self, clock: &mut Clock) {
        self.laps += 1;
        clock.cycles = clock.cycles.saturating_add(clock.has(Clock::MOVED).into());
    }
}

/// The nearest hold ahead that no bool releases.
pub(super) fn nearest_hold(course: &Course, clock: Clock, forward: bool, values: Values) -> Option<Hold> {
    let (position, waits_here) = (clock.position, !clock.has(Clock::PASSED));
    let ahead = course.holds.iter().filter(|hold| {
        let is_released = matches!(hold.release, Release::While(bool) if values.field(bool) != 0);
        let (is_beyond, is_here) = if forward {
            (hold.end > position, hold.end == position && hold.start == position)
        } else {
            (hold.start < position, hold.start == position)
        };
        !is_released && (is_beyond || (is_here && waits_here))
    });
    ahead.min_by_key(|hold| if forward { hold.end } else { -hold.start }).copied()
}

/// The clock of a course of `length` ticks that has played for `elapsed`, from its start or from its end.
pub(super) fn placed(length: Ticks, looping: Looping, elapsed: Ticks, forward: bool) -> Clock {
    let mut clock = Clock { flags: Clock::FRESH, ..Clock::default() };
    let (cycles, position) = match looping {
        Looping::Loop if length > 0 && elapsed > 0 => ((elapsed - 1) / length, (elapsed - 1) % length + 1),
        Looping::Loop if length > 0 => (0, elapsed.rem_euclid(length)),
        Looping::PingPong if length > 0 => {
            let within = elapsed.rem_euclid(2 * length);
            clock.set(Clock::BACK, within > length);
            (elapsed.max(0) / (2 * length), within.min(2 * length - within))
        }
        _ => {
            clock.set(Clock::ENDED, elapsed >= length);
            (0, elapsed.clamp(0, length))
        }
    };
    clock.set(Clock::MOVED, position > 0);
    let cycles = u32::try_from(cycles).unwrap_or(u32::MAX);
    Clock { position: if forward { position } else { length - position }, cycles, ..clock }
}
