//! The clock of synchronised nodes.

use super::hearing::Hearing;
use super::player::Player;
use super::player::Voice;
use super::reader::Reader;
use super::walk::Even;
use super::walk::Leg;
use super::walk::NOTHING;
use super::walk::Pace;
use super::walk::Span;
use super::walk::Walk;
use super::walk::placed;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, TICKS_A_SECOND, Ticks};
use crate::clip::ClipInfo;
use crate::graph::{INTERVAL, Input, Member, Role, SyncNode};
use crate::state::batch::Clock;

/// Each interval takes the weighted mean of its members' times.
#[derive(Clone, Copy)]
pub(crate) struct Phased<'a> {
    pub reader: Reader<'a>,
    pub sync: &'a SyncNode,
}

impl Phased<'_> {
    #[inline(always)]
    fn own_duration(&self, member: &Member, interval: usize) -> f64 {
        let at_constant_speed = match member.role {
            Role::Clip(_) => member.durations[interval],
            Role::Opaque(timer) => {
                let share = self.sync.shares[interval + 1] - self.sync.shares[interval];
                self.reader.info(timer).period() * TICKS_A_SECOND * share / member.speed.0
            }
        };
        match member.speed.1 {
            Input::ONE => at_constant_speed,
            speed => {
                at_constant_speed / f64::from(self.reader.values.get(speed).abs()).max(limits::SLOWEST_SPEED)
            }
        }
    }

    /// Members that take no time, such as a still pose, have no say.
    #[inline(always)]
    fn mean(&self, interval: usize, weight_of: impl Fn(&Member) -> f32) -> Option<f64> {
        let (mut sum, mut total) = (0.0, 0.0);
        for member in &self.sync.members {
            let duration = self.own_duration(member, interval);
            let weight = if duration > 0.0 { f64::from(weight_of(member)) } else { 0.0 };
            (sum, total) = (sum + weight * duration, total + weight);
        }
        (total > 0.0).then(|| sum / total)
    }

    #[inline(always)]
    fn duration(&self, interval: usize) -> f64 {
        match self.sync.first_pace.and_then(|first| self.reader.paces.get(first + interval)) {
            Some(paces) => paces.durations[self.reader.values.lane],
            None => self.weighted_duration(interval),
        }
    }

    fn weighted_duration(&self, interval: usize) -> f64 {
        let weighted = self.mean(interval, |member| self.reader.values.get(member.weight));
        weighted.or_else(|| self.mean(interval, |_| 1.0)).unwrap_or(0.0).max(1.0)
    }
}

impl Pace for Phased<'_> {
    #[inline(always)]
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64) {
        if from == stop {
            return (stop, 0.0);
        }
        let interval = if from < stop { from } else { from - 1 } / INTERVAL;
        let end = (interval + i64::from(from < stop)) * INTERVAL;
        let (duration, distance) = (self.duration(interval as usize), (end - from).abs());
        match reach(duration, distance, left) {
            Some(reach) => (if from < stop { from + reach } else { from - reach }, left),
            None => (end, (distance as f64 * (duration * (1.0 / INTERVAL as f64))).min(left)),
        }
    }

    fn between(&self, from: i64, to: i64) -> f64 {
        let (low, high) = (from.min(to), from.max(to));
        let parts = (low / INTERVAL..(high + INTERVAL - 1) / INTERVAL).map(|interval| {
            let covered = high.min((interval + 1) * INTERVAL) - low.max(interval * INTERVAL);
            self.duration(interval as usize) * (covered as f64 / INTERVAL as f64)
        });
        parts.fold(0.0, |sum, part| sum + part)
    }

    fn position_at(&self, ticks: Ticks) -> i64 {
        let mut left = ticks as f64;
        for interval in 0..self.sync.course.length / INTERVAL {
            let duration = self.duration(interval as usize);
            if left < duration - 0.5 {
                return interval * INTERVAL + (left.max(0.0) / duration * INTERVAL as f64) as i64;
            }
            left -= duration;
        }
        self.sync.course.length
    }
}

/// How far a clock goes in `left` ticks, unless that is `distance` or more.
#[inline(always)]
pub(crate) fn reach(duration: f64, distance: i64, left: f64) -> Option<i64> {
    let each = duration * (1.0 / INTERVAL as f64);
    // Rounded up, so that steps which add up to a period reach its end.
    let reach = ((left / each) as i64).saturating_add(1);
    ((distance as f64 * each > left + NOTHING) & (reach < distance)).then_some(reach)
}

/// The interval that holds a position, and how far into it that is.
#[inline(always)]
pub(crate) fn interval_of(position: i64, sync: &SyncNode) -> (usize, f64) {
    let interval = position.min(sync.course.length - 1) >> INTERVAL.trailing_zeros();
    (interval as usize, (position - interval * INTERVAL) as f64 * (1.0 / INTERVAL as f64))
}

/// A clip member's position, counted on past its seam.
pub(crate) fn member_position(member: &Member, position: i64, sync: &SyncNode) -> Ticks {
    let (interval, share) = interval_of(position, sync);
    member.points[interval]
        + time::nearest(share * (member.points[interval + 1] - member.points[interval]) as f64)
}

fn cycle_share(position: i64, sync: &SyncNode) -> f64 {
    let (interval, share) = interval_of(position, sync);
    sync.shares[interval] + (sync.shares[interval + 1] - sync.shares[interval]) * share
}

impl Player<'_> {
    #[inline(always)]
    pub(crate) fn advance_sync(&mut self, sync: &SyncNode, span: Span, voice: Voice) -> Motion {
        match sync.group.filter(|_| !self.leads.is_empty()) {
            Some(group) => self.advance_in_group(sync, group, span, voice),
            // A sweep has no other nodes to lead or follow.
            None => self.walk_sync(sync, span, voice, true).0,
        }
    }

    /// The span is in ticks if `is_timed`, and otherwise in positions. Also returns the distance moved.
    #[inline]
    pub(crate) fn walk_sync(
        &mut self,
        sync: &SyncNode,
        span: Span,
        voice: Voice,
        is_timed: bool,
    ) -> (Motion, f64) {
        let mut hearing =
            (!sync.score.is_silent()).then(|| Hearing::begin(self, &sync.score, sync.clock, voice));
        self.clock(sync.clock).set(Clock::FRESH, false);
        let mut walk = Walk::new(&sync.course, self.values, self.piece.layer, span);
        let (mut motion, mut moved) = (Motion::NONE, 0.0);
        loop {
            let mut clock = *self.clock(sync.clock);
            let leg = if is_timed {
                walk.next(&mut clock, &Phased { reader: self.reader(), sync })
            } else {
                walk.next(&mut clock, &Even)
            };
            let Some(leg) = leg else { return (motion, moved) };
            *self.clock(sync.clock) = clock;
            if let Some(hearing) = &mut hearing {
                hearing.leg(self, &leg);
            }
            moved += (leg.to - leg.from) as f64 * leg.laps as f64;
            if sync.has_opaque || self.graph.has_root_motion {
                motion = motion
                    .then(self.tabled_travel(sync, &leg).unwrap_or_else(|| self.follow(sync, &leg, voice)));
            }
        }
    }

    #[inline(always)]
    fn tabled_travel(&self, sync: &SyncNode, leg: &Leg) -> Option<Motion> {
        let first =
            sync.first_pace.filter(|_| leg.laps == 1 && sync.strides.is_some() && !self.paces.is_empty())?;
        let (interval, _) = interval_of(leg.from.min(leg.to), sync);
        let is_within = leg.from.max(leg.to) <= (interval as i64 + 1) * INTERVAL;
        is_within.then(|| {
            self.paces[first + interval]
                .motion(self.values.lane, (leg.to - leg.from) as f32 * (1.0 / INTERVAL as f32))
        })
    }

    /// Takes the members along a leg, and returns their blended travel.
    fn follow(&mut self, sync: &SyncNode, leg: &Leg, voice: Voice) -> Motion {
        let (mut of_clips, mut of_others) = (Motion::NONE, Motion::NONE);
        for member in &sync.members {
            let share = self.values.get(member.motion);
            match member.role {
                Role::Clip(clip) if share != 0.0 => {
                    let [from, to] =
                        [leg.from, leg.to].map(|position| member_position(member, position, sync));
                    of_clips = of_clips.plus(travel(&self.clips[clip.index()], from, to), share);
                }
                Role::Clip(_) => {}
                Role::Opaque(timer) => {
                    let period = self.reader().info(timer).period() * TICKS_A_SECOND;
                    let [from, to] = [leg.from, leg.to]
                        .map(|position| time::nearest(period * cycle_share(position, sync)));
                    let ticks = Span::new((to - from).saturating_mul(leg.laps as i64)).ticks;
                    let span = Span { forward: leg.forward != member.is_reversed, ..Span::new(ticks) };
                    let voice = Voice {
                        weight: voice.weight * self.values.get(member.weight),
                        ..voice.over(leg, span)
                    };
                    of_others = of_others.plus(self.advance(timer, span, voice), share);
                }
            }
        }
        of_clips.repeated(leg.laps).plus(of_others, 1.0)
    }

    pub(crate) fn place_sync(&mut self, sync: &SyncNode, elapsed: Ticks, forward: bool, voice: Voice) {
        let pace = Phased { reader: self.reader(), sync };
        let clock =
            placed(time::nearest(pace.between(0, sync.course.length)), sync.course.looping, elapsed, forward);
        self.set_phase(sync, Clock { position: pace.position_at(clock.position), ..clock }, voice);
    }

    pub(crate) fn set_phase(&mut self, sync: &SyncNode, clock: Clock, voice: Voice) {
        Hearing::hush(self, &sync.score, sync.clock, voice);
        *self.clock(sync.clock) = clock;
        for member in &sync.members {
            if let Role::Opaque(timer) = member.role {
                let elapsed = self.reader().info(timer).period() * cycle_share(clock.position, sync);
                self.place(timer, time::ticks(elapsed), !member.is_reversed, voice);
            }
        }
    }
}

/// A looping clip's root motion between two positions that may lie in other laps.
#[inline]
fn travel(clip: &ClipInfo, from: Ticks, to: Ticks) -> Motion {
    let Some(root) = clip.root.as_ref().filter(|_| from != to) else { return Motion::NONE };
    if let Some(velocity) = root.velocity {
        return Motion::NONE.plus(velocity, time::seconds(to - from) as f32);
    }
    let (length, forward) = (clip.length, from < to);
    let (mut motion, mut at) = (Motion::NONE, from);
    while at != to {
        let lap = (at - i64::from(!forward)).div_euclid(length) * length;
        let next = to.clamp(lap, lap + length);
        (motion, at) = (motion.then(clip.motion(at - lap, next - lap)), next);
    }
    motion
}
