//! Writes a character's recipe: a pure function of its clocks and weights.

use crate::base::ids::ClipId;
use crate::base::operation::Operation;
use crate::base::time::TICKS_A_SECOND;
use crate::graph::{Chorus, Input, Layer, Pose, Stretch};
use crate::recipe::{RecipeList, Task};
use crate::rig::Parts;
use crate::sim::{self, Reader, interval_of};
use crate::state::batch::Batch;
use crate::state::lanes;

/// A reversed clip that is this share of its length before its start is at its start, not round at its end.
const ROUNDING: f32 = 1e-6;

/// Appends the recipe, as a receiver would decode it if `quantises`.
#[inline(always)]
pub(crate) fn write(rig: &Parts, batch: &Batch, lane: usize, quantises: bool, list: &mut RecipeList) {
    write_tasks(rig, batch, lane, &mut list.tasks);
    if quantises {
        rig.wire.quantise_open_recipe(list);
    }
    list.end_recipe();
}

#[inline(always)]
pub(crate) fn write_tasks(rig: &Parts, batch: &Batch, lane: usize, tasks: &mut Vec<Task>) {
    let start = tasks.len();
    for (index, layer) in rig.graph.layers.iter().enumerate() {
        let state = batch.layers[index][lane];
        match (state.count, pose_of(rig, batch, lane, layer, 0)) {
            (1, None) => {}
            (1, Some(pose)) if index == 0 && hides_all(layer, batch.values(lane).get(layer.weight)) => {
                write_pose(&Reader::new(rig, batch, lane, layer, 0), pose, 1.0, true, tasks);
            }
            _ => write_layer(rig, batch, lane, index, start, tasks),
        }
    }
}

/// The recipe so far begins at `start`.
fn write_layer(rig: &Parts, batch: &Batch, lane: usize, index: usize, start: usize, tasks: &mut Vec<Task>) {
    let (layer, state) = (&rig.graph.layers[index], batch.layers[index][lane]);
    let weights = sim::weights(batch, lane, layer, state, 0);
    let slots = (0..usize::from(state.count))
        .filter(|&slot| weights[slot] > 0.0)
        .filter_map(|slot| Some((slot, pose_of(rig, batch, lane, layer, slot)?)));
    let (shown, presence) =
        slots.clone().fold((0, 0.0), |(shown, sum), (slot, _)| (shown + 1, sum + weights[slot]));
    let is_whole = shown == (0..usize::from(state.count)).filter(|&slot| weights[slot] > 0.0).count();
    let weight = batch.values(lane).get(layer.weight) * if is_whole { 1.0 } else { f32::min(presence, 1.0) };
    if weight == 0.0 {
        return;
    }
    let hides_all = hides_all(layer, weight);
    if hides_all {
        tasks.truncate(start);
    } else {
        tasks.push(Task::Begin);
    }
    for (slot, pose) in slots {
        write_pose(&Reader::new(rig, batch, lane, layer, slot), pose, weights[slot], shown == 1, tasks);
    }
    if !hides_all {
        tasks.push(Task::Apply { operation: layer.operation, weight, mask: layer.mask });
    }
}

#[inline(always)]
pub(crate) fn pose_of<'a>(
    rig: &'a Parts,
    batch: &Batch,
    lane: usize,
    layer: &Layer,
    slot: usize,
) -> Option<&'a Pose> {
    rig.graph.states[usize::from(batch.slots[layer.slots.start + slot][lane].state)].pose.as_ref()
}

#[inline(always)]
pub(crate) fn hides_all(layer: &Layer, weight: f32) -> bool {
    weight == 1.0 && layer.mask.is_none() && layer.operation == Operation::Blend
}

/// `is_alone` says that nothing else goes into the top pose.
#[inline(always)]
fn write_pose(reader: &Reader, pose: &Pose, weight: f32, is_alone: bool, tasks: &mut Vec<Task>) {
    let Pose::Sum(terms) = pose else { return write_term(reader, pose, weight, is_alone, tasks) };
    for (share, term) in terms {
        let weight = weight * reader.values.get(*share);
        if weight > 0.0 {
            write_term(reader, term, weight, is_alone && *share == Input::ONE, tasks);
        }
    }
}

#[inline(always)]
fn write_term(reader: &Reader, pose: &Pose, weight: f32, is_alone: bool, tasks: &mut Vec<Task>) {
    let (clip, time) = match *pose {
        Pose::Still(clip) => (clip, 0.0),
        Pose::Clip { clip, clock } => {
            (clip, (reader.clock(clock).position as f64 * (1.0 / TICKS_A_SECOND)) as f32)
        }
        Pose::Follower { sync, member } => {
            let sync = &reader.graph.syncs[sync];
            let (interval, share) = interval_of(reader.clock(sync.clock).position, sync);
            along(&sync.members[member].stretches[interval], share as f32)
        }
        Pose::Chorus(ref chorus) => return write_chorus(reader, chorus, weight, tasks),
        Pose::Sum(_) | Pose::Apply { .. } => return write_nested(reader, pose, weight, is_alone, tasks),
    };
    tasks.push(Task::Sample { clip, time, weight });
}

#[inline(always)]
pub(crate) fn along(&Stretch { clip, start, length, seam }: &Stretch, share: f32) -> (ClipId, f32) {
    let time = start + length * share;
    let time = if time > seam { time - seam } else { time };
    (clip, if time < -ROUNDING * seam { time + seam } else { time })
}

/// Finds the terms with weight first, as a branch on each would be mispredicted.
#[inline(always)]
fn write_chorus(reader: &Reader, chorus: &Chorus, weight: f32, tasks: &mut Vec<Task>) {
    let sync = &reader.graph.syncs[chorus.sync];
    let (interval, share) = interval_of(reader.clock(sync.clock).position, sync);
    let stretches = &chorus.stretches[interval * chorus.columns.len()..][..chorus.columns.len()];
    let weight_of = |column: usize| weight * reader.values.get(Input::Column(column));
    let mut heard = 0;
    for (term, &column) in chorus.columns.iter().enumerate() {
        heard |= u64::from(weight_of(column) > 0.0) << term;
    }
    for term in lanes::each(heard) {
        let (clip, time) = along(&stretches[term], share as f32);
        tasks.push(Task::Sample { clip, time, weight: weight_of(chorus.columns[term]) });
    }
}

fn write_nested(reader: &Reader, pose: &Pose, share: f32, is_alone: bool, tasks: &mut Vec<Task>) {
    let &Pose::Apply { operation, weight, mask, ref operands } = pose else {
        return write_pose(reader, pose, share, is_alone, tasks);
    };
    let ([base, over], weight) = (&**operands, reader.values.get(weight));
    let unmixed = match operation {
        Operation::Difference => None,
        _ if weight == 0.0 => Some(base),
        Operation::Blend if weight == 1.0 && mask.is_none() => Some(over),
        _ => None,
    };
    tasks.extend((!is_alone).then_some(Task::Begin));
    write_operand(reader, unmixed.unwrap_or(base), tasks);
    if unmixed.is_none() {
        tasks.push(Task::Begin);
        write_operand(reader, over, tasks);
        tasks.push(Task::Apply { operation, weight, mask });
    }
    tasks.extend((!is_alone).then_some(Task::Merge { weight: share }));
}

fn write_operand(reader: &Reader, pose: &Pose, tasks: &mut Vec<Task>) {
    write_pose(reader, pose, 1.0, true, tasks);
}
