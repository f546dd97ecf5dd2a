//! Integer time, and what every node reports of it.

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, ensure};
use crate::base::limits;

/// Flicks, which every common frame rate divides.
pub(crate) type Ticks = i64;

pub(crate) const TICKS_A_SECOND: f64 = 705_600_000.0;

/// Rounds without the library call that `f64::round` is on plain x86-64.
#[inline(always)]
pub(crate) fn nearest(number: f64) -> i64 {
    (number + 0.5_f64.copysign(number)) as i64
}

/// [`nearest`] for a number within 2^51, with halves going to the even side. It takes a third of the instructions.
#[inline(always)]
pub(crate) fn nearest_small(number: f64) -> i64 {
    /// Adding this leaves the nearest whole number in the low bits.
    const WHOLE: f64 = (3_u64 << 51) as f64;
    (number + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()).cast_signed()
}

pub(crate) fn ticks(seconds: f64) -> Ticks {
    nearest(seconds * TICKS_A_SECOND)
}

#[inline(always)]
pub(crate) fn seconds(ticks: Ticks) -> f64 {
    ticks as f64 / TICKS_A_SECOND
}

/// The ticks of a key time. Files round 31/30 to `f32`; the clock should not.
pub(crate) fn key_ticks(seconds: f32) -> Ticks {
    const GRID: f64 = 36_000.0;
    let exact = f64::from(seconds);
    let snapped = nearest(exact * GRID) as f64 / GRID;
    ticks(if (snapped - exact).abs() <= exact * 2.0 * f64::from(f32::EPSILON) { snapped } else { exact })
}

/// The ticks of a length that a user gave.
pub(crate) fn duration(seconds: f64) -> Result<Ticks> {
    ensure!(seconds >= 0.0, Invalid, "{seconds} s is not a length of time");
    ensure!(seconds <= limits::SECONDS, Limit, "{seconds} s is past the limit of {} s", limits::SECONDS);
    Ok(ticks(seconds))
}

/// What the clock of a clip or a timeline does at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Looping {
    /// The clock plays once, and holds at its end.
    Once,
    /// The clock starts again each time that it reaches its end.
    Loop,
    /// The clock turns round at each end; there and back is one cycle.
    PingPong,
}

/// Where a node stands in its own time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimeInfo {
    /// The node's length, in seconds at normal speed. For a ping-pong, it is the length one way.
    pub length: f64,
    /// The node's position in seconds, from 0 to its length.
    pub position: f64,
    /// What the node does at its end.
    pub looping: Looping,
    /// The number of cycles that the node has completed, in either direction.
    pub cycles: u32,
    /// Whether the node does not loop, and has reached the end that it was playing towards.
    pub ended: bool,
    /// The rate at which the position moves against the parent's time. It is negative when playing backwards.
    pub speed: f64,
}

impl TimeInfo {
    pub(crate) const STILL: Self =
        Self { length: 0.0, position: 0.0, looping: Looping::Once, cycles: 0, ended: true, speed: 1.0 };

    /// Returns the time until the end of the current cycle at this speed, in the parent's seconds. It is 0 at the end,
    /// and otherwise infinite at speed 0.
    pub fn remaining(&self) -> f64 {
        let distance = match (self.speed < 0.0, self.looping) {
            (true, _) => self.position,
            (false, Looping::PingPong) => 2.0 * self.length - self.position,
            (false, _) => self.length - self.position,
        };
        if self.ended || distance == 0.0 { 0.0 } else { distance / self.speed.abs() }
    }

    /// The parent's seconds for one whole cycle.
    pub(crate) fn period(&self) -> f64 {
        let there_and_back = if self.looping == Looping::PingPong { 2.0 } else { 1.0 };
        self.length * there_and_back / self.speed.abs().max(limits::SLOWEST_SPEED)
    }
}
