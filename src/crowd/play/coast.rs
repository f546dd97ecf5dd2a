//! The step of a layer in which nothing happens: no edge is due, no fade ends, and no clock reaches a
//! marker, a region or a seam. Nearly every step is one, and it needs none of the general machinery.

use super::Step;
use super::phase::reach;
use super::slots::weights;
use crate::crowd::batch::{Batch, Clock, Slot};
use crate::graph::{Coast, INTERVAL, Layer, Score};
use crate::pose::BATCH;
use crate::time::Ticks;
use crate::{Motion, limits};

impl Step<'_> {
    /// Returns the layer's root motion and presence; or `None`, having changed nothing.
    #[inline(always)]
    pub(super) fn coast(
        &self,
        batch: &mut Batch,
        lane: usize,
        index: usize,
        layer: &Layer,
        ticks: Ticks,
    ) -> Option<(Motion, f32)> {
        let lane = lane % BATCH;
        let header = &batch.layers[index][lane];
        let newest = usize::from(header.count) - 1;
        let slot = &batch.slots[layer.slots.start + newest][lane];
        let is_blocked = self.blocked.get(usize::from(slot.state)).is_none_or(|lanes| lanes >> lane & 1 != 0);
        if is_blocked | (header.request_kind != 0) | (header.latched != 0) | (slot.flags != 0) | (ticks <= 0)
        {
            return None;
        }
        if newest > 0 {
            return self.coast_fading(batch, lane, index, layer, ticks);
        }
        let (position, motion, presence) = self.glide(batch, lane, layer, 0, true, ticks)?;
        if presence > 0.0 {
            moved(&mut batch.clocks[layer.first_clock][lane], position);
        }
        Some((motion, presence))
    }

    fn coast_fading(
        &self,
        batch: &mut Batch,
        lane: usize,
        index: usize,
        layer: &Layer,
        ticks: Ticks,
    ) -> Option<(Motion, f32)> {
        let header = batch.layers[index][lane];
        let count = usize::from(header.count);
        let lasts = |slot: &[Slot; BATCH]| slot[lane].remaining > ticks;
        if header.leaving > 0 || !batch.slots[layer.slots.start..][1..count].iter().all(lasts) {
            return None;
        }
        let weights = weights(batch, lane, layer, header, ticks / 2);
        let (mut positions, mut motion, mut presence) = ([0; limits::SLOTS], Motion::NONE, 0.0);
        for slot in (0..count).rev() {
            let (position, travel, share) = self.glide(batch, lane, layer, slot, slot + 1 == count, ticks)?;
            (positions[slot], motion, presence) =
                (position, motion.plus(travel, weights[slot]), presence + share * weights[slot]);
        }
        for (slot, &position) in positions[..count].iter().enumerate() {
            let remaining = &mut batch.slots[layer.slots.start + slot][lane].remaining;
            *remaining = (*remaining - ticks).max(0);
            if position > 0 {
                moved(&mut batch.clocks[layer.first_clock + slot * layer.clocks][lane], position);
            }
        }
        Some((motion, presence))
    }

    /// Where a slot's one clock would get to, its travel, and 1 unless the state is empty.
    #[inline(always)]
    fn glide(
        &self,
        batch: &Batch,
        lane: usize,
        layer: &Layer,
        slot: usize,
        is_newest: bool,
        ticks: Ticks,
    ) -> Option<(i64, Motion, f32)> {
        let graph = &self.rig.graph;
        let clock = || &batch.clocks[layer.first_clock + slot * layer.clocks][lane];
        match graph.states[usize::from(batch.slots[layer.slots.start + slot][lane].state)].coast {
            Coast::Never => None,
            Coast::Empty => Some((0, Motion::NONE, 0.0)),
            Coast::Clip { clip, limit } => {
                let (clock, info, score) =
                    (clock(), &self.rig.clips[clip.index()], &graph.scores[clip.index()]);
                let (from, to) = (clock.position, clock.position + ticks);
                let has_regions = || is_newest && batch.values(lane).get(layer.weight) > 0.0;
                let is_settled = score.spans.is_empty() || clock.has(1 << Clock::FIRST_BIT) == has_regions();
                let is_clear = to < if is_newest { limit } else { info.length }
                    && !clock.has(Clock::FRESH | Clock::BACK);
                (is_clear && is_settled && !has_cue(score, from, to))
                    .then(|| (to, info.motion(from, to), 1.0))
            }
            Coast::Sync(sync) => {
                let (clock, sync) = (clock(), &graph.syncs[sync]);
                let (from, interval) = (clock.position, (clock.position as u64 / INTERVAL as u64) as usize);
                if clock.has(Clock::FRESH) | (from >= sync.course.length) {
                    return None;
                }
                let paces = &self.paces[sync.first_pace? + interval];
                let step = reach(paces.durations[lane], INTERVAL - (from & (INTERVAL - 1)), ticks as f64)?;
                let is_clear = !sync.has_inner_cues || !has_cue(&sync.score, from, from + step);
                is_clear
                    .then(|| (from + step, paces.motion(lane, step as f32 * (1.0 / INTERVAL as f32)), 1.0))
            }
        }
    }
}

#[inline(always)]
fn moved(clock: &mut Clock, position: i64) {
    clock.position = position;
    clock.flags = clock.flags & !(Clock::PASSED | Clock::ENDED) | Clock::MOVED;
}

#[inline(always)]
fn has_cue(score: &Score, from: i64, to: i64) -> bool {
    score.cues.get(score.cues.partition_point(|cue| cue.at <= from)).is_some_and(|cue| cue.at <= to)
}
