//! Reads time up a slot's timers: where each stands, and how long its parts take.

use wide::f64x2;

use super::slot::{SlotRef, weighted, weighted_in};
use super::walk::{Even, NOTHING, Pace};
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping, TICKS_A_SECOND, Ticks, TimeInfo};
use crate::graph::{Course, INTERVAL, IndependentMixer, Pick, Role, Segment, SyncNode, Timer};
use crate::state::clock::{ChildWeight, Clock};

/// The map from a timeline's positions to its child's time.
pub(super) struct TimelineMap {
    pub offset: Ticks,
    pub scale: f64,
}

impl TimelineMap {
    pub fn to_child(&self, position: Ticks) -> Ticks {
        self.offset + time::nearest((position as f64 * self.scale).min(1e18))
    }
}

impl SlotRef<'_> {
    pub fn info(&self, timer: usize) -> TimeInfo {
        match self.rig.graph.timers[timer] {
            Timer::Still => TimeInfo::STILL,
            Timer::Clip { clock, ref course, mixer_clock, .. } => {
                clock_info(self.clip_clock(clock, course, mixer_clock), course, &Even)
            }
            Timer::Timeline { clock, ref course, .. } => clock_info(self.clocks[clock], course, &Even),
            Timer::Sync(sync) => {
                let sync = &self.rig.graph.syncs[sync];
                clock_info(self.clocks[sync.clock], &sync.course, &SyncPace { slot: *self, sync })
            }
            Timer::Mixer(ref mixer) => self.pick(mixer).1,
            Timer::Machine { clock } => self.nested(clock).map_or(TimeInfo::STILL, |machine| machine.info()),
            Timer::Speed { child, factor, .. } => {
                let info = self.info(child);
                TimeInfo { speed: info.speed * self.speed(factor), ..info }
            }
        }
    }

    /// The time of a synchronised clip.
    pub fn member_info(&self, sync: usize, member: usize) -> TimeInfo {
        let sync = &self.rig.graph.syncs[sync];
        let (member, clock) = (&sync.members[member], self.clocks[sync.clock]);
        let whole = clock_info(clock, &sync.course, &SyncPace { slot: *self, sync });
        let Role::Clip(clip) = member.role else { return whole };
        let (length, points) = (self.rig.clips[clip.index()].length, &member.points);
        let (position, cycle) =
            (sync.member_position(member, clock.position), points[points.len() - 1] - points[0]);
        let loops = whole.looping == Looping::Loop && length > 0;
        let laps_a_cycle = u32::try_from(cycle.abs() / length.max(1)).unwrap_or(1);
        let laps_in_this = if loops { ((position - points[0]).abs() / length) as u32 } else { 0 };
        TimeInfo {
            length: time::seconds(length),
            position: time::seconds(if loops { position.rem_euclid(length) } else { position }),
            cycles: whole.cycles.saturating_mul(laps_a_cycle).saturating_add(laps_in_this),
            speed: time::seconds(cycle) / whole.length,
            ..whole
        }
    }

    /// The timer of the child that a mixer reports, with its time.
    pub(super) fn pick(
        &self,
        IndependentMixer { children, mix, pick, .. }: &IndependentMixer,
    ) -> (usize, TimeInfo) {
        if let Pick::Child(index) = *pick {
            return (children[index], self.info(children[index]));
        }
        let has_time = |timer: &usize| match self.rig.graph.timers[*timer] {
            Timer::Still => false,
            Timer::Machine { clock } => {
                self.nested(clock).is_some_and(|machine| machine.state(machine.newest()).pose.is_some())
            }
            _ => true,
        };
        let mut best: Option<(f64, usize, Option<TimeInfo>)> = None;
        for (child, weight) in weighted(self.list(mix.weights)) {
            let Some(timer) = children.get(child).copied().filter(has_time) else { continue };
            let info = matches!(pick, Pick::Longest | Pick::Shortest).then(|| self.info(timer));
            let measure = info.map_or(weight.into(), |info| info.period());
            let merit = if matches!(pick, Pick::Lightest | Pick::Shortest) { -measure } else { measure };
            if best.is_none_or(|best| merit > best.0) {
                best = Some((merit, timer, info));
            }
        }
        let first = || children.iter().copied().find(has_time).unwrap_or(Timer::STILL);
        let (_, timer, info) = best.unwrap_or_else(|| (0.0, first(), None));
        (timer, info.unwrap_or_else(|| self.info(timer)))
    }

    pub(super) fn timeline_map(&self, timer: usize) -> TimelineMap {
        match self.rig.graph.timers[timer] {
            Timer::Timeline { child, ref course, offset, stretch: true, .. } => TimelineMap {
                offset,
                scale: self.info(child).period() * TICKS_A_SECOND / course.length as f64,
            },
            Timer::Timeline { offset, .. } => TimelineMap { offset, scale: 1.0 },
            _ => TimelineMap { offset: 0, scale: 1.0 },
        }
    }
}

pub(super) fn clock_info(clock: Clock, course: &Course, pace: &impl Pace) -> TimeInfo {
    TimeInfo {
        length: pace.between(0, course.length) / TICKS_A_SECOND,
        position: pace.between(0, clock.position) / TICKS_A_SECOND,
        looping: course.looping,
        cycles: clock.cycles,
        ended: clock.has(Clock::ENDED),
        speed: if clock.has(Clock::BACK) { -1.0 } else { 1.0 },
    }
}

/// The members of a synchronised node in one interval, added up by weight.
pub(super) struct Blend {
    /// The ticks that the interval takes are `sum / total`.
    pub sum: f64,
    pub total: f64,
    /// The part of the travel that is steady.
    pub travel: Motion,
}

impl Blend {
    #[inline(always)]
    pub fn of(weights: &[ChildWeight], segments: &[Segment]) -> Self {
        let (mut sums, mut travel) = (f64x2::ZERO, Motion::NONE);
        for (segment, weight) in weighted_in(weights, segments) {
            sums += f64x2::from_array([segment.duration, segment.say]) * f64::from(weight);
            travel = travel.plus(segment.travel, weight);
        }
        let [sum, total] = sums.to_array();
        Self { sum, total, travel }
    }
}

/// The pace of a synchronised node. Each interval takes the weighted mean of its members' times.
#[derive(Clone, Copy)]
pub(super) struct SyncPace<'a> {
    pub slot: SlotRef<'a>,
    pub sync: &'a SyncNode,
}

impl SyncPace<'_> {
    /// The ticks that an interval takes.
    #[inline(always)]
    pub fn duration(&self, interval: usize) -> f64 {
        let Blend { sum, total, .. } =
            Blend::of(self.slot.list(self.sync.mix.weights), self.sync.segments(interval));
        let duration = if self.sync.has_fixed_durations && total > 0.0 {
            sum / total
        } else {
            self.varying_duration(interval)
        };
        if duration > 1.0 { duration } else { 1.0 }
    }

    /// If no member with weight takes any time, all count alike.
    #[inline(never)]
    fn varying_duration(self, interval: usize) -> f64 {
        let duration = |member| self.member_duration(member, interval);
        let alike = || mean((0..self.sync.members.len()).map(|member| (member, 1.0)), duration);
        mean(weighted(self.slot.list(self.sync.mix.weights)), duration).or_else(alike).unwrap_or(0.0)
    }

    fn member_duration(&self, index: usize, interval: usize) -> f64 {
        let (Self { slot, sync }, member) = (self, &self.sync.members[index]);
        let at_constant_speed = match member.role {
            Role::Timer(timer) => {
                let share = sync.shares[interval + 1] - sync.shares[interval];
                slot.info(timer).period() * TICKS_A_SECOND * share / member.speed
            }
            _ => sync.segments(interval)[index].duration,
        };
        let speeds = member.speed_columns.iter().map(|&column| slot.values.float(column).abs());
        let speed = speeds.fold(1.0, |product, speed| f32::min(product * speed, limits::MAGNITUDE));
        at_constant_speed / f64::from(speed).max(limits::SLOWEST_SPEED)
    }
}

/// Members that take no time, such as a still pose, have no say.
#[inline(always)]
fn mean(weights: impl Iterator<Item = (usize, f32)>, duration: impl Fn(usize) -> f64) -> Option<f64> {
    let (mut sum, mut total) = (0.0, 0.0);
    for (member, weight) in weights {
        let duration = duration(member);
        let weight = if duration > 0.0 { f64::from(weight) } else { 0.0 };
        (sum, total) = (sum + weight * duration, total + weight);
    }
    (total > 0.0).then(|| sum / total)
}

impl Pace for SyncPace<'_> {
    #[inline(always)]
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64) {
        if from == stop {
            return (stop, 0.0);
        }
        let interval = if from < stop { from } else { from - 1 } >> INTERVAL.trailing_zeros();
        let end = (interval + i64::from(from < stop)) * INTERVAL;
        let (each, distance) =
            (self.duration(interval as usize) * (1.0 / INTERVAL as f64), (end - from).abs());
        // Rounded up, so that steps which add up to a period reach its end.
        let reach = ((left / each) as i64).saturating_add(1);
        if distance as f64 * each > left + NOTHING && reach < distance {
            (if from < stop { from + reach } else { from - reach }, left)
        } else {
            (end, (distance as f64 * each).min(left))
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
