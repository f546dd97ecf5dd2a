//! Synchronised clips: one clock counts intervals, and a table maps it into each clip.
//!
//! By phase, a cycle is one interval. By markers, an interval runs from one marker to the next.

use super::event_track::EventTrack;
use super::mixers::Mix;
use super::timers::Course;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time::{self, Ticks};
use crate::clip::ClipInfo;

/// One interval, in the units of a synchronised clock.
pub(crate) const INTERVAL: i64 = 1 << 44;

#[derive(Debug)]
pub(crate) struct SyncNode {
    pub clock: usize,
    pub course: Course,
    pub members: Vec<Member>,
    /// The weights of the members.
    pub mix: Mix,
    /// By interval, and then by member.
    pub segments: Vec<Vec<Segment>>,
    /// At each interval's start, and at the end: the share of a cycle for members without markers.
    pub shares: Vec<f64>,
    pub track: EventTrack,
    pub group: Option<usize>,
    /// The members that have [timers](Role::Timer) of their own, each with that timer.
    pub timed_members: Vec<(usize, usize)>,
    /// Every member takes the time that its segments say, whatever the parameters are.
    pub has_fixed_durations: bool,
    /// Some member's root motion has to be read from keys.
    pub has_keyed_travel: bool,
    /// A step of it needs nothing but its tables: it has fixed durations, and no marker that drifts.
    pub is_plain: bool,
}

impl SyncNode {
    /// Each member's segment of one interval.
    #[inline(always)]
    pub fn segments(&self, interval: usize) -> &[Segment] {
        &self.segments[interval]
    }

    /// The interval that holds a position.
    #[inline(always)]
    pub fn interval(&self, position: i64) -> usize {
        (position.min(self.course.length - 1) >> INTERVAL.trailing_zeros()) as usize
    }

    /// That interval, and how far into it the position is.
    #[inline(always)]
    pub fn locate(&self, position: i64) -> (usize, f64) {
        let interval = self.interval(position);
        (interval, (position - interval as i64 * INTERVAL) as f64 * (1.0 / INTERVAL as f64))
    }

    /// A position as a share of the cycle, for a member without markers.
    pub fn cycle_share(&self, position: i64) -> f64 {
        let (interval, share) = self.locate(position);
        self.shares[interval] + (self.shares[interval + 1] - self.shares[interval]) * share
    }

    /// A clip member's own position, counted on past its seam.
    pub fn member_position(&self, member: &Member, position: i64) -> Ticks {
        let (interval, share) = self.locate(position);
        let length = member.points[interval + 1] - member.points[interval];
        member.points[interval] + time::nearest(share * length as f64)
    }
}

/// A leaf of the tree beneath a synchronised mixer.
#[derive(Debug)]
pub(crate) struct Member {
    pub role: Role,
    /// The magnitude of the constant part of its speed.
    pub speed: f64,
    /// The columns of the parameters that multiply that.
    pub speed_columns: Vec<usize>,
    pub is_reversed: bool,
    /// For a clip, its position at each interval's start and at the end, counted on past its seam.
    pub points: Vec<Ticks>,
}

impl Member {
    pub(super) fn clip<'a>(&self, clips: &'a [ClipInfo]) -> Option<&'a ClipInfo> {
        if let Role::Clip(clip) = self.role { Some(&clips[clip.index()]) } else { None }
    }

    /// Converts between a position in the clip and the time that it takes to get there.
    pub(super) fn played(&self, position: Ticks, length: Ticks) -> Ticks {
        if self.is_reversed { length - position } else { position }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// An empty node, which takes no time.
    Empty,
    Clip(ClipId),
    /// A timer with clocks of its own, which is given spans in proportion to its period.
    Timer(usize),
    /// The machine that has this clock. It keeps its own time, so here it takes none.
    Machine(usize),
}

/// The part of a member's clip that it plays in one interval.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Segment {
    pub clip: ClipId,
    /// In seconds: its start, and for after its clip's seam, that start in the next lap's terms.
    pub starts: [f32; 2],
    /// It is negative if it plays backwards.
    pub length: f32,
    /// The share of the way through at which it passes that seam, if it does.
    pub seam: f32,
    /// The ticks that it takes at its constant speed. If that is none, its weight has no say in the node's pace.
    pub duration: f64,
    pub say: f64,
    /// Its root motion, unless that has to be read from keys.
    pub travel: Motion,
    /// If it has, the seconds into its root track at which its clip starts.
    pub keys_start: Option<f32>,
    /// It reaches past an end of a clip that is played once, as lining up their markers can make it.
    pub overruns: bool,
}

impl Segment {
    /// The segment of a member that takes no time.
    pub fn still(clip: ClipId) -> Self {
        Self {
            clip,
            starts: [0.0; 2],
            length: 0.0,
            seam: f32::MAX,
            duration: 0.0,
            say: 0.0,
            travel: Motion::NONE,
            keys_start: None,
            overruns: false,
        }
    }

    /// The clip's time, that share of the way through.
    #[inline(always)]
    pub fn time_at(&self, share: f32) -> f32 {
        self.starts[usize::from(share > self.seam)] + self.length * share
    }
}
