//! The children of an independent mixer that have no weight, and so are not stepped.
//!
//! A sleeping clip's clock holds its position less that of its mixer's clock. So it keeps up with no work, for as
//! long as time simply goes forwards.

use super::slot::{SlotMut, SlotRef, weighted};
use super::walk::Span;
use crate::base::time::{Looping, Ticks};
use crate::graph::{Course, IndependentMixer, Timer};
use crate::state::clock::{ChildWeight, Clock};

/// A longer span wakes the sleepers, which keeps their positions far from overflowing.
const LONGEST_SPAN: Ticks = 1 << 32;

impl Span {
    /// Whether a plain clip would do no more than go forwards by it.
    #[inline(always)]
    pub(super) fn lets_sleep(self) -> bool {
        self.forward && !self.stops_at_seam && self.rewinds_from == 0 && self.ticks < LONGEST_SPAN
    }
}

/// The children that have weight and some others, in order, each with its weight.
#[inline(always)]
pub(super) fn with_others(list: &[ChildWeight], others: &[usize]) -> impl Iterator<Item = (usize, f32)> {
    let (mut weighted, mut others) = (weighted(list).peekable(), others.iter().copied().peekable());
    std::iter::from_fn(move || {
        let next_weighted = weighted.peek().map_or(usize::MAX, |item| item.0);
        match others.next_if(|&other| other <= next_weighted) {
            Some(other) if other < next_weighted => Some((other, 0.0)),
            _ => weighted.next(),
        }
    })
}

impl SlotRef<'_> {
    /// A clip's clock as it would be had it never slept.
    #[inline(always)]
    pub fn clip_clock(&self, clock: usize, course: &Course, mixer_clock: Option<usize>) -> Clock {
        let mut clock = self.clocks[clock];
        let Some(mixer_clock) = mixer_clock.filter(|_| clock.has(Clock::ASLEEP)) else { return clock };
        let played = clock.position.wrapping_add(self.clocks[mixer_clock].position);
        clock.set(Clock::ASLEEP, false);
        if course.looping == Looping::Loop {
            let laps = u32::try_from(played / course.length).unwrap_or(u32::MAX);
            Clock { position: played % course.length, cycles: clock.cycles.saturating_add(laps), ..clock }
        } else {
            clock.set(Clock::ENDED, played >= course.length);
            Clock { position: played.min(course.length), ..clock }
        }
    }

    /// How many of a mixer's children are asleep.
    #[inline(always)]
    pub(super) fn asleep(&self, mixer: &IndependentMixer) -> u32 {
        mixer.clock.map_or(0, |clock| self.clocks[clock].cycles)
    }

    /// The children that a walk has to visit, besides those with weight.
    pub(super) fn maybe_awake<'a>(&self, mixer: &'a IndependentMixer, clock: usize) -> &'a [usize] {
        let known = self.clocks[clock].flags as usize;
        if known == 0 || !mixer.always_awake.is_empty() {
            return &mixer.with_time;
        }
        let [start, end] = [known >> 16, known & 0xffff]
            .map(|bound| mixer.with_time.partition_point(|&child| child < bound));
        &mixer.with_time[start..end]
    }
}

impl SlotMut<'_> {
    /// This has to come before any change to a clip's clock.
    #[inline(always)]
    pub(super) fn wake(&mut self, timer: &Timer) {
        if let Timer::Clip { clock, ref course, mixer_clock: Some(mixer_clock), .. } = *timer
            && self.clocks[clock].has(Clock::ASLEEP)
        {
            self.clocks[clock] = self.as_ref().clip_clock(clock, course, Some(mixer_clock));
            (self.clocks[mixer_clock].cycles, self.clocks[mixer_clock].flags) =
                (self.clocks[mixer_clock].cycles - 1, 0);
        }
    }

    /// Notes that the only sleepers awake are those with weight. A mixer's clock has the range of those as its flags,
    /// or 0 if that is not known.
    pub(super) fn note_awake(&mut self, mixer_clock: usize, weights: &[ChildWeight]) {
        let mut children = weighted(weights).map(|(child, _)| child as u32);
        let first = children.next().unwrap_or(0);
        self.clocks[mixer_clock].flags = first << 16 | (children.last().unwrap_or(first) + 1);
    }

    /// Puts a clip to sleep that has just played `span`, which its mixer's clock has yet to count.
    pub(super) fn fall_asleep(&mut self, clock: usize, mixer_clock: usize, span: Span) {
        let counted = self.clocks[mixer_clock].position.wrapping_add(span.ticks);
        self.clocks[clock].position = self.clocks[clock].position.wrapping_sub(counted);
        self.clocks[clock].set(Clock::ASLEEP, true);
        self.clocks[mixer_clock].cycles += 1;
    }
}
