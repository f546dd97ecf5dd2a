//! The clocks that a batch plays in one step, as columns, and the kernel that advances them all.

use std::ops::Range;

use wide::f64x4;

use super::travel::{LayerTravels, share_of, sync_travel};
use super::walk::NOTHING;
use crate::base::BATCH;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time;
use crate::graph::INTERVAL;
use crate::rig::Parts;
use crate::state::lanes;
use crate::state::machines::Machines;

/// A batch with more clocks than this leaves the rest to the walker.
const MOST: usize = 4_096;
const WIDTH: usize = 4;

/// How far a clock goes in a step of `ticks`, if [`INTERVAL`] positions take `sum / total` ticks. That is rounded down,
/// and then `extra` is added.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub ticks: f64,
    pub sum: f64,
    pub total: f64,
    pub extra: f64,
}

impl Rate {
    /// The rate of a clock whose positions are ticks.
    #[inline(always)]
    pub fn even(ticks: i64) -> Self {
        Self { ticks: ticks as f64, sum: INTERVAL as f64, total: 1.0, extra: 0.0 }
    }

    /// A synchronised clock rounds up, so that steps which add up to a period reach its end.
    #[inline(always)]
    pub fn synchronised(ticks: i64, sum: f64, total: f64) -> Self {
        Self { ticks: ticks as f64, sum, total, extra: 1.0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Playhead {
    /// The index of its clock among all those of its instance.
    pub clock: u32,
    pub lane: u8,
    pub forward: bool,
    /// Its share of its machine's root motion, and where that comes from.
    pub share: f32,
    pub source: PlayheadSource,
}

#[derive(Clone, Copy)]
pub(super) enum PlayheadSource {
    /// The travel in an interval.
    Steady(Motion),
    Clip(ClipId),
    /// The index of the node, and that of its slot's first weight among all those of its instance.
    Sync(u32, u32),
}

/// A clock that only counts, and so has no boundary: that of a speed, or of a mixer with sleepers.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub clock: u32,
    pub lane: u8,
    /// Its position after the step.
    pub position: i64,
}

/// The playheads and the counts of one instance.
#[derive(Clone, Default)]
pub(super) struct Part {
    pub playheads: Range<usize>,
    counts: Range<usize>,
}

pub(super) struct Playheads {
    len: usize,
    playheads: Box<[Playhead; MOST]>,
    columns: Box<Columns>,
    counts: Vec<Count>,
}

/// A little longer than it need be, so that one playhead's numbers do not all fall in the same set of the cache.
type Column = [f64; MOST + 4 * WIDTH];

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Columns {
    /// The parts of each one's [`Rate`].
    ticks: Column,
    sum: Column,
    total: Column,
    extra: Column,
    /// The distance to its next boundary, until the kernel puts here the distance that it goes.
    distance: Column,
}

impl Playheads {
    pub fn new() -> Self {
        let blank = Playhead {
            clock: 0,
            lane: 0,
            forward: true,
            share: 0.0,
            source: PlayheadSource::Steady(Motion::NONE),
        };
        Self {
            len: 0,
            playheads: Box::new([blank; MOST]),
            columns: bytemuck::zeroed_box(),
            counts: Vec::with_capacity(MOST),
        }
    }

    pub fn clear(&mut self) {
        self.len = 0;
        self.counts.clear();
    }

    /// Returns the playhead's index, if there is room for it.
    #[inline(always)]
    pub fn push(&mut self, playhead: Playhead, rate: Rate, room: i64) -> Option<usize> {
        let (index, columns) = (Some(self.len).filter(|&index| index < MOST)?, &mut *self.columns);
        (columns.ticks[index], columns.sum[index], columns.total[index]) = (rate.ticks, rate.sum, rate.total);
        (columns.extra[index], columns.distance[index]) = (rate.extra, room as f64);
        (self.playheads[index], self.len) = (playhead, index + 1);
        Some(index)
    }

    #[inline(always)]
    pub fn push_count(&mut self, count: Count) -> Option<()> {
        (self.counts.len() < self.counts.capacity()).then(|| self.counts.push(count))
    }

    /// A playhead's direction and rate.
    #[inline(always)]
    pub fn get(&self, index: usize) -> (bool, Rate) {
        let Columns { ticks, sum, total, extra, .. } = &*self.columns;
        let rate = Rate { ticks: ticks[index], sum: sum[index], total: total[index], extra: extra[index] };
        (self.playheads[index].forward, rate)
    }

    /// Works out how far each goes of those that came after `before`. Returns them, with the lanes in which one
    /// reaches a boundary.
    #[inline(always)]
    pub fn measure(&mut self, before: &Part) -> (Part, u64) {
        /// Adding this rounds a smaller number to a whole one.
        const WHOLE: f64 = (1_u64 << 52) as f64;
        let first = before.playheads.end.next_multiple_of(WIDTH);
        let part = Part { playheads: first..self.len, counts: before.counts.end..self.counts.len() };
        self.len = self.len.next_multiple_of(WIDTH);
        let (columns, mut reached) = (&mut *self.columns, 0);
        for (group, playheads) in
            (first / WIDTH..MOST / WIDTH).zip(self.playheads[part.playheads.clone()].chunks(WIDTH))
        {
            let load = |column: &Column| f64x4::from(column.as_chunks::<WIDTH>().0[group]);
            let (ticks, room) = (load(&columns.ticks), load(&columns.distance));
            let each =
                (load(&columns.sum) / load(&columns.total)).fast_max(f64x4::ONE) * (1.0 / INTERVAL as f64);
            let exact = ticks / each;
            let nearest = exact + WHOLE - WHOLE;
            let distance = nearest - (nearest.simd_gt(exact) & f64x4::ONE) + load(&columns.extra);
            columns.distance.as_chunks_mut().0[group] = distance.to_array();

            let stays = distance.simd_lt(room) & (room * each).simd_gt(ticks + NOTHING);
            for at in lanes::each(u64::from(!stays.to_bitmask() & 0b1111)) {
                reached |= playheads.get(at).map_or(0, |playhead| 1 << playhead.lane);
            }
        }
        (part, reached)
    }

    /// Moves the clocks of the lanes that are not `walked`, and adds up their root motion.
    #[inline(always)]
    pub fn advance(
        &self,
        part: &Part,
        rig: &Parts,
        machines: &mut Machines,
        walked: u64,
        travels: &mut LayerTravels,
    ) {
        let (clocks, weights) = machines.all_data_mut();
        for count in
            self.counts[part.counts.clone()].iter().filter(|count| !lanes::has(walked, count.lane.into()))
        {
            clocks[count.clock as usize].position = count.position;
        }
        for (playhead, &distance) in
            self.playheads[part.playheads.clone()].iter().zip(&self.columns.distance[part.playheads.clone()])
        {
            let (lane, distance) = (usize::from(playhead.lane) % BATCH, time::nearest_small(distance));
            if lanes::has(walked, lane) || distance == 0 {
                continue;
            }
            let clock = &mut clocks[playhead.clock as usize];
            let (from, to) =
                (clock.position, clock.position + if playhead.forward { distance } else { -distance });
            clock.move_to(to);
            if playhead.share != 0.0 {
                let motion = match playhead.source {
                    PlayheadSource::Steady(travel) => travel.times(share_of(to - from)),
                    PlayheadSource::Clip(clip) => rig.clips[clip.index()].motion(from, to),
                    PlayheadSource::Sync(sync, first) => sync_travel(
                        rig,
                        &rig.graph.syncs[sync as usize],
                        &weights[first as usize..],
                        from,
                        to,
                    ),
                };
                let total = &mut travels.by_lane[lane].motion;
                *total = total.plus(motion, playhead.share);
            }
        }
    }
}
