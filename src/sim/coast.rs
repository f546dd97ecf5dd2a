//! The steps of a layer in which little happens: no edge is due and no fade ends, and a clock reaches nothing, or
//! only the next marker of synchronised clips. Nearly every step is one, and needs none of the general machinery.

use super::Step;
use super::machine::Travel;
use super::phase::reach;
use super::slots::Actor;
use super::slots::weights;
use super::walk::NOTHING;
use crate::base::ids::ClipId;
use crate::base::motion::Motion;
use crate::base::time::{Looping, TICKS_A_SECOND, Ticks};
use crate::base::{BATCH, limits};
use crate::graph::{Coast, CueKind, INTERVAL, Layer, Score, SyncNode};
use crate::state::batch::{Batch, Clock, Slot, Values};
use crate::state::event::Event;
use crate::state::lanes::{self, Groups};

/// Where a slot's one clock would get to, and its travel.
type Glide = Option<(i64, Motion)>;

impl Step<'_> {
    /// Steps the lanes that raise no event, a state at a time so that branches are predictable.
    #[inline(always)]
    pub(crate) fn coast(&self, batch: &mut Batch, index: usize, ticks: &[Ticks; BATCH], travel: &mut Travel) {
        let (graph, layer) = (&self.rig.graph, &self.rig.graph.layers[index]);
        let (headers, slots) = (&batch.layers[index], &batch.slots[layer.slots.start]);
        let is_idle = |lane: usize| {
            (headers[lane].request_kind == 0) & (headers[lane].latched == 0) & (ticks[lane] > 0)
        };
        let idle = lanes::mask(is_idle) & lanes::first(batch.len);
        let lone = lanes::mask(|lane| (headers[lane].count == 1) & (slots[lane].flags == 0));
        let fading = lanes::mask(|lane| headers[lane].count > 1);
        (travel.busy, travel.crossing) = (lanes::first(batch.len), 0);
        if graph.has_root_motion {
            travel.presences.fill(1.0);
        }
        for (state, group) in Groups::new(idle & lone, |lane| slots[lane].state) {
            let group = group & !self.blocked.get(state).copied().unwrap_or(u64::MAX);
            let Batch { clocks, columns, .. } = batch;
            let coasted = match graph.states[state].coast {
                Coast::Never => 0,
                Coast::Empty => {
                    if graph.has_root_motion {
                        lanes::each(group).for_each(|lane| travel.set(lane, (Motion::NONE, 0.0)));
                    }
                    group
                }
                Coast::Clip { clip, limit } => {
                    glide_all(group, &mut clocks[layer.first_clock], travel, |lane, clock| {
                        let has_regions = Values { columns, lane }.get(layer.weight) > 0.0;
                        self.glide_clip(clip, limit, clock, has_regions, ticks[lane])
                    })
                }
                Coast::Sync(sync) => {
                    let sync = &graph.syncs[sync];
                    let glide = |lane, clock| self.glide_sync(sync, clock, lane, ticks[lane]);
                    let coasted = glide_all(group, &mut clocks[layer.first_clock], travel, glide);
                    travel.crossing |= group & !coasted;
                    coasted
                }
            };
            travel.busy &= !coasted;
        }
        for lane in lanes::each(idle & fading) {
            if let Some(own) = self.coast_fading(batch, lane, index, layer, ticks[lane]) {
                travel.set(lane, own);
                travel.busy &= !(1 << lane);
            }
        }
    }

    /// Returns the layer's root motion and presence; or `None`, having changed nothing.
    fn coast_fading(
        &self,
        batch: &mut Batch,
        lane: usize,
        index: usize,
        layer: &Layer,
        ticks: Ticks,
    ) -> Option<(Motion, f32)> {
        let (graph, header) = (&self.rig.graph, batch.layers[index][lane]);
        let slots = &batch.slots[layer.slots.start..][..header.count.into()];
        let (count, newest) = (slots.len(), slots[slots.len() - 1][lane]);
        let is_blocked = self.blocked.get(usize::from(newest.state))? >> lane & 1 != 0;
        let lasts = |slot: &[Slot; BATCH]| slot[lane].remaining > ticks;
        if is_blocked || newest.flags != 0 || header.leaving > 0 || !slots[1..].iter().all(lasts) {
            return None;
        }
        let weights = weights(batch, lane, layer, header, ticks / 2);
        let (mut positions, mut motion, mut presence) = ([0; limits::SLOTS], Motion::NONE, 0.0);
        for slot in (0..count).rev() {
            let clock = || batch.clocks[layer.first_clock + slot * layer.clocks][lane];
            let (position, travel) = match graph.states[usize::from(slots[slot][lane].state)].coast {
                Coast::Never => return None,
                Coast::Empty => continue,
                Coast::Clip { clip, limit } if slot + 1 == count => {
                    self.glide_clip(clip, limit, clock(), batch.values(lane).get(layer.weight) > 0.0, ticks)?
                }
                Coast::Clip { clip, .. } => {
                    self.glide_clip(clip, self.rig.clips[clip.index()].length, clock(), false, ticks)?
                }
                Coast::Sync(sync) => self.glide_sync(&graph.syncs[sync], clock(), lane, ticks)?,
            };
            (positions[slot], motion) = (position, motion.plus(travel, weights[slot]));
            presence += weights[slot];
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

    #[inline(always)]
    fn glide_clip(&self, clip: ClipId, limit: Ticks, clock: Clock, has_regions: bool, ticks: Ticks) -> Glide {
        let (info, score) = (&self.rig.clips[clip.index()], &self.rig.graph.scores[clip.index()]);
        let (from, to) = (clock.position, clock.position + ticks);
        let is_settled = score.spans.is_empty() || clock.has(1 << Clock::FIRST_BIT) == has_regions;
        let is_clear = to < limit && !clock.has(Clock::FRESH | Clock::BACK);
        (is_clear && is_settled && !has_cue(score, from, to)).then(|| (to, info.motion(from, to)))
    }

    #[inline(always)]
    fn glide_sync(&self, sync: &SyncNode, clock: Clock, lane: usize, ticks: Ticks) -> Glide {
        let (from, interval) = (clock.position, (clock.position as u64 / INTERVAL as u64) as usize);
        if clock.has(Clock::FRESH) | (from >= sync.course.length) {
            return None;
        }
        let paces = &self.paces[sync.first_pace? + interval];
        let step = reach(paces.durations[lane], INTERVAL - (from & (INTERVAL - 1)), ticks as f64)?;
        let is_clear = !sync.has_inner_cues || !has_cue(&sync.score, from, from + step);
        is_clear.then(|| (from + step, paces.motion(lane, share(step))))
    }
}

impl Actor<'_> {
    /// Takes a lone synchronised clock into its next interval, and raises the markers between the two. Returns its
    /// travel; or `None`, having changed nothing.
    #[inline(always)]
    pub(crate) fn cross(&mut self, ticks: Ticks) -> Option<Motion> {
        let Coast::Sync(sync) = self.state(0).coast else { return None };
        let (sync, lane, loudness) = (&self.rig.graph.syncs[sync], self.lane, self.voice().weight);
        let mut player = self.player(0, 1.0);
        let (clock, length) = (*player.clock(sync.clock), sync.course.length);
        let end = (clock.position | (INTERVAL - 1)) + 1;
        let wraps = end == length && sync.course.looping == Looping::Loop;
        if clock.has(Clock::FRESH) || sync.has_inner_cues || (end >= length && !wraps) {
            return None;
        }
        let (start, paces) = (if wraps { 0 } else { end }, &player.paces[sync.first_pace?..]);
        let [old, new] = [clock.position, start].map(|position| &paces[(position / INTERVAL) as usize]);
        let took = (end - clock.position) as f64 * (old.durations[lane] * (1.0 / INTERVAL as f64));
        let left = Some(ticks as f64 - took).filter(|&left| left > NOTHING)?;
        let step = reach(new.durations[lane], INTERVAL, left)?;
        let motion = Motion::NONE.then(old.motion(lane, share(end - clock.position)));

        // At a seam, a marker at the end fires and then one at 0.
        let cues = sync.score.cues.iter();
        for cue in cues.clone().filter(|cue| cue.at == end && wraps).chain(cues.filter(|cue| cue.at == start))
        {
            let CueKind::Marker(marker) = cue.kind else { continue };
            let (part, weight) = player.reader().heaviest(&sync.score, marker);
            if weight * loudness > 0.0 {
                let time = (took * (1.0 / TICKS_A_SECOND)) as f32;
                player.events.push(Event { key: part.key, time, weight: weight * loudness, ..player.blank });
            }
        }
        let clock = player.clock(sync.clock);
        moved(clock, start + step);
        clock.cycles = clock.cycles.saturating_add(wraps.into());
        Some(motion.then(new.motion(lane, share(step))))
    }
}

/// Moves the clocks that can glide, and returns their lanes.
#[inline(always)]
fn glide_all(
    group: u64,
    clocks: &mut [Clock; BATCH],
    travel: &mut Travel,
    glide: impl Fn(usize, Clock) -> Glide,
) -> u64 {
    let mut coasted = 0;
    for lane in lanes::each(group) {
        if let Some((position, motion)) = glide(lane, clocks[lane]) {
            moved(&mut clocks[lane], position);
            (travel.motions[lane], coasted) = (motion, coasted | 1 << lane);
        }
    }
    coasted
}

/// Of an interval.
#[inline(always)]
fn share(distance: i64) -> f32 {
    distance as f32 * (1.0 / INTERVAL as f32)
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
