//! The tree that time flows down within a state.

use super::mixers::Mix;
use super::schema::Field;
use crate::base::ids::ClipId;
use crate::base::time::{Looping, Ticks};

/// A node's timers: `outer` takes the parent's time, and `inner`, beneath any speed, the node's own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeTimers {
    pub outer: usize,
    pub inner: usize,
}

impl NodeTimers {
    pub fn both(timer: usize) -> Self {
        Self { outer: timer, inner: timer }
    }
}

/// A node of that tree. A `child` is the index of another timer, and a `clock` is numbered within a slot.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Timer {
    /// It has no time. This is always the timer of index [`Timer::STILL`].
    Still,
    Clip {
        clip: ClipId,
        clock: usize,
        course: Course,
        /// If it sleeps while it has no weight, its mixer's [clock](IndependentMixer::clock).
        mixer_clock: Option<usize>,
    },
    /// The index of a [`SyncNode`](super::SyncNode).
    Sync(usize),
    Mixer(IndependentMixer),
    Speed {
        child: usize,
        clock: usize,
        factor: Factor,
    },
    Timeline {
        child: usize,
        clock: usize,
        course: Course,
        offset: Ticks,
        stretch: bool,
    },
    /// It only reports the time of the [machine](super::Nest) that has this clock, which is stepped apart.
    Machine {
        clock: usize,
    },
}

impl Timer {
    pub const STILL: usize = 0;

    /// The clock of a clip that can sleep.
    #[inline(always)]
    pub fn sleeper_clock(&self) -> Option<usize> {
        if let Self::Clip { clock, mixer_clock: Some(_), .. } = *self { Some(clock) } else { None }
    }
}

/// A mixer whose children keep their own time.
///
/// A plain clip with no weight is not stepped: it *sleeps*. The mixer counts the time that it hands down, and the
/// clip's position follows from that whenever it is needed.
#[derive(Debug)]
pub(crate) struct IndependentMixer {
    pub children: Vec<usize>,
    pub mix: Mix,
    pub pick: Pick,
    /// If any child can sleep: the clock whose position counts that time, and whose cycles count the sleepers.
    pub clock: Option<usize>,
    /// How many children can sleep.
    pub sleepers: u32,
    /// The children that have time, and those of them that cannot sleep.
    pub with_time: Vec<usize>,
    pub always_awake: Vec<usize>,
}

/// Which child's time an independent mixer reports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pick {
    Heaviest,
    Lightest,
    Longest,
    Shortest,
    Child(usize),
}

/// A speed or a share. A constant keeps double precision, so that a speed of 0.1 plays a second in exactly ten.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Factor {
    Constant(f64),
    Column(usize),
}

/// The range of positions that a clock runs along, and what it does at the end.
#[derive(Clone, Debug)]
pub(crate) struct Course {
    pub length: i64,
    pub looping: Looping,
    pub holds: Vec<Hold>,
}

impl Course {
    pub fn new(length: i64, looping: Looping) -> Self {
        Self { length, looping: if length == 0 { Looping::Once } else { looping }, holds: Vec::new() }
    }
}

/// A loop region, or with no length a pause point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hold {
    pub start: Ticks,
    pub end: Ticks,
    pub release: Release,
}

/// What lets a clock past a hold. The host always can.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Release {
    Host,
    /// A bool does, while it is true.
    While(Field),
    /// A trigger does, once.
    Trigger(Field),
}
