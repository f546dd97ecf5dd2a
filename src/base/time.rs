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

/// What a clock does at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Looping {
    /// It holds there.
    Once,
    /// It starts again.
    Loop,
    /// It turns round; there and back is one cycle.
    PingPong,
}

/// Where a node stands in its own time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimeInfo {
    /// In seconds at normal speed; one way, for a ping-pong.
    pub length: f64,
    /// From 0 to the length.
    pub position: f64,
    /// What happens at the end.
    pub looping: Looping,
    /// Cycles completed, in either direction.
    pub cycles: u32,
    /// It does not loop, and has reached the end that it was playing towards.
    pub ended: bool,
    /// How fast the position moves against the parent's time; negative when playing backwards.
    pub speed: f64,
}

impl TimeInfo {
    pub(crate) const STILL: Self =
        Self { length: 0.0, position: 0.0, looping: Looping::Once, cycles: 0, ended: true, speed: 1.0 };

    /// The parent's seconds until the end of the current cycle at this speed; infinite at speed 0.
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
