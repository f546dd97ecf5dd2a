//! Root motion: that of synchronised clips, and that of a character's layers together.

use super::slot::weighted;
use super::time_info::Blend;
use crate::base::BATCH;
use crate::base::motion::Motion;
use crate::base::operation::Operation;
use crate::base::time::{self, Ticks};
use crate::clip::ClipInfo;
use crate::graph::{Graph, INTERVAL, Role, SyncNode};
use crate::rig::Parts;
use crate::state::batch::Batch;
use crate::state::clock::ChildWeight;
use crate::state::lanes;

/// What one layer of one character did in a step.
#[derive(Clone, Copy)]
pub(super) struct LayerTravel {
    pub motion: Motion,
    /// The mean share of root motion that its states have which are not empty.
    pub presence: f32,
}

/// What one layer of a batch did.
#[derive(Clone)]
pub(super) struct LayerTravels {
    pub by_lane: [LayerTravel; BATCH],
    /// The lanes that may have done anything.
    pub lanes: u64,
}

impl LayerTravel {
    pub const NONE: Self = Self { motion: Motion::NONE, presence: 0.0 };
    /// That of a settled machine, before its clocks have added theirs.
    pub const SETTLED: Self = Self { presence: 1.0, ..Self::NONE };

    /// Adds the next piece of the step, which takes that share of it.
    #[inline(always)]
    pub fn then(self, next: Self, share: f32) -> Self {
        Self { motion: self.motion.then(next.motion), presence: self.presence + next.presence * share }
    }
}

/// Combines the layers' travels into each character's, moves it in the world, and resets them.
#[inline(always)]
pub(super) fn add_up_travel(graph: &Graph, batch: &mut Batch, travels: &mut [LayerTravels]) {
    let motions = &mut batch.motions[..batch.len];
    motions.fill(Motion::NONE);
    for (index, layer) in graph.layers.iter().enumerate().filter(|(_, layer)| layer.root_share > 0.0) {
        let hides = if layer.operation == Operation::Blend { 1.0 } else { 0.0 };
        let travels = &mut travels[index];
        for lane in lanes::each(std::mem::take(&mut travels.lanes)) {
            let own = std::mem::replace(&mut travels.by_lane[lane], LayerTravel::SETTLED);
            let weight = batch.parameters.values(lane).input(layer.weight) * layer.root_share;
            motions[lane] = Motion::NONE
                .plus(motions[lane], 1.0 - hides * weight * own.presence)
                .plus(own.motion, weight);
        }
    }
    if graph.scale.is_some() {
        for (lane, motion) in motions.iter_mut().enumerate() {
            let scale = batch.parameters.values(lane).scale(graph);
            motion.translation = motion.translation.map(|distance| distance * scale);
        }
    }
    for (world, motion) in batch.worlds.iter_mut().zip(motions) {
        world.advance(*motion);
    }
}

/// A distance of a synchronised clock, as a share of an interval.
#[inline(always)]
pub(super) fn share_of(distance: i64) -> f32 {
    distance as f32 * (1.0 / INTERVAL as f32)
}

/// The blended travel of a node's clips between two positions of its clock. `weights` are those of its slot.
#[inline(always)]
pub(super) fn sync_travel(
    rig: &Parts,
    sync: &SyncNode,
    weights: &[ChildWeight],
    from: i64,
    to: i64,
) -> Motion {
    let interval = sync.interval(from.min(to));
    let start = interval as i64 * INTERVAL;
    let members = &weights[sync.mix.motions.range()];
    if from.max(to) > start + INTERVAL {
        return weighted(members).fold(Motion::NONE, |sum, (member, weight)| {
            sum.plus(member_travel(rig, sync, member, from, to), weight)
        });
    }

    let (segments, covered, mut travel) = (sync.segments(interval), share_of(to - from), Motion::NONE);
    if !sync.has_keyed_travel {
        return Blend::of(members, segments).travel.times(covered);
    }
    let (first, last) = (share_of(from - start), share_of(to - start));
    for (member, weight) in weighted(members) {
        let segment = &segments[member];
        let own = match (segment.keys_start, &rig.clips[segment.clip.index()].root) {
            (None, _) | (_, None) => segment.travel.times(covered),
            _ if segment.overruns || (first > segment.seam) != (last > segment.seam) => {
                member_travel(rig, sync, member, from, to)
            }
            (Some(offset), Some(root)) => {
                root.between_keys(offset + segment.time_at(first), offset + segment.time_at(last))
            }
        };
        travel = travel.plus(own, weight);
    }
    travel
}

#[inline(never)]
fn member_travel(rig: &Parts, sync: &SyncNode, member: usize, from: i64, to: i64) -> Motion {
    let member = &sync.members[member];
    let Role::Clip(clip) = member.role else { return Motion::NONE };
    travel_over_laps(
        &rig.clips[clip.index()],
        sync.member_position(member, from),
        sync.member_position(member, to),
    )
}

/// A looping clip's root motion between two positions that may lie in other laps.
fn travel_over_laps(clip: &ClipInfo, from: Ticks, to: Ticks) -> Motion {
    let Some(root) = &clip.root else { return Motion::NONE };
    if let Some(velocity) = root.velocity {
        return velocity.times(time::seconds(to - from) as f32);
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
