//! Writes a character's recipe: a pure function of its clocks, weights and parameters.

use std::ops::Range;

use super::machine::MachineRef;
use super::modifier_inputs;
use super::slot::{SlotRef, weight_of, weighted, weighted_in};
use crate::base::BATCH;
use crate::base::ids::{ClipId, MaskId};
use crate::base::operation::Operation;
use crate::base::time::TICKS_A_SECOND;
use crate::graph::{INTERVAL, Layer, Pose, Role, Segment, State, SyncNode};
use crate::recipe::{RecipeList, Task};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::lanes;

/// Fills an empty list with the recipes of some lanes as they are drawn, and as a receiver would decode them if
/// `quantises`.
#[inline(always)]
pub(crate) fn write_lanes(
    rig: &Parts,
    simd: Backend,
    batch: &Batch,
    lanes: Range<usize>,
    quantises: bool,
    list: &mut RecipeList,
) {
    if !rig.tables.modifiers.is_empty() {
        modifier_inputs::fill_columns(rig, simd, batch, lanes.clone(), true, list);
        list.first_lane = (!quantises).then_some(lanes.start);
    }
    // Most layers above the bottom one are idle in most lanes.
    let mut layers = [1_u32; BATCH];
    for (index, machines) in batch.machines[..rig.graph.layers.len()].iter().enumerate().skip(1) {
        lanes::each(machines.playing_lanes()).for_each(|lane| layers[lane] |= 1 << index);
    }
    for lane in lanes {
        write_layers(rig, batch, lane, layers[lane % BATCH].into(), &mut list.tasks);
        if quantises {
            push_inputs(rig, lane, list);
            rig.wire.quantise_open_recipe(list);
        }
        list.end_recipe();
    }
}

/// Appends one character's recipe, which is the same at every level of detail.
#[inline(always)]
pub(crate) fn write(rig: &Parts, batch: &Batch, lane: usize, quantises: bool, list: &mut RecipeList) {
    write_pose(rig, batch, lane, &mut list.tasks);
    if !rig.tables.modifiers.is_empty() {
        modifier_inputs::fill_columns(rig, Backend::PORTABLE, batch, lane..lane + 1, false, list);
        push_inputs(rig, lane, list);
    }
    if quantises {
        rig.wire.quantise_open_recipe(list);
    }
    list.end_recipe();
}

/// Appends the tasks of one character's pose, without its modifiers.
#[inline(always)]
pub(crate) fn write_pose(rig: &Parts, batch: &Batch, lane: usize, tasks: &mut Vec<Task>) {
    write_layers(rig, batch, lane, lanes::first(rig.graph.layers.len()), tasks);
}

/// Appends one lane of the list's columns as tasks.
#[inline(always)]
fn push_inputs(rig: &Parts, lane: usize, RecipeList { columns, tasks, .. }: &mut RecipeList) {
    rig.wire.inputs.push_tasks(|input| columns[input][lane], tasks);
}

/// `layers` has a bit for each that may be playing.
#[inline(always)]
fn write_layers(rig: &Parts, batch: &Batch, lane: usize, layers: u64, tasks: &mut Vec<Task>) {
    let start = tasks.len();
    for index in lanes::each(layers) {
        let machines = &batch.machines[index];
        let layer = &rig.graph.layers[index];
        if lanes::has(machines.unsettled_lanes(), lane) {
            write_fading_layer(MachineRef::new(rig, batch, index, lane), start, tasks);
            continue;
        }
        let state = &rig.graph.states[machines.state(lane)];
        let (weight, mask) = (batch.values(lane).input(layer.weight), layer.mask_in(state));
        if let Some(pose) = &state.pose
            && begin_layer(layer, weight, mask, start, tasks)
        {
            let (clocks, weights) = machines.slot_data(&rig.graph, lane, 0);
            SlotRef { rig, values: batch.values(lane), clocks, weights, home: Some((batch, lane)) }
                .write_pose(pose, 1.0, true, tasks);
            end_layer(layer, weight, mask, tasks);
        }
    }
}

/// Makes way for a layer over the recipe so far, which begins at `start`. Returns whether the layer shows.
#[inline(always)]
fn begin_layer(
    layer: &Layer,
    weight: f32,
    mask: Option<MaskId>,
    start: usize,
    tasks: &mut Vec<Task>,
) -> bool {
    if layer.hides_all(weight, mask) {
        tasks.truncate(start);
    } else if weight != 0.0 {
        tasks.push(Task::Begin);
    }
    weight != 0.0
}

#[inline(always)]
fn end_layer(layer: &Layer, weight: f32, mask: Option<MaskId>, tasks: &mut Vec<Task>) {
    if !layer.hides_all(weight, mask) {
        tasks.push(Task::Apply { operation: layer.operation, weight, mask });
    }
}

/// The weight of an empty slot goes to the layers beneath.
#[inline(never)]
fn write_fading_layer(machine: MachineRef, start: usize, tasks: &mut Vec<Task>) {
    let (graph, lane) = (&machine.rig.graph, machine.lane);
    let layer = &graph.layers[machine.instance.layer.index()];
    let (weights, mut shown, mut presence, mut is_whole, mut mask) = (machine.weights(0), 0, 0.0, true, None);
    for (slot, &weight) in
        machine.machines.listed_slots(lane).iter().zip(&weights).filter(|&(_, &weight)| weight > 0.0)
    {
        let state = &graph.states[usize::from(slot.state)];
        if state.pose.is_none() {
            is_whole = false;
        } else if shown > 0 && layer.mask_in(state) != mask {
            return write_each_mask(machine, layer, tasks);
        } else {
            (shown, presence, mask) = (shown + 1, presence + weight, layer.mask_in(state));
        }
    }
    let weight = machine.values().input(layer.weight) * if is_whole { 1.0 } else { f32::min(presence, 1.0) };
    if begin_layer(layer, weight, mask, start, tasks) {
        for ((state, slot), &weight) in machine.slot_refs().zip(&weights) {
            if let Some(pose) = state.pose.as_ref().filter(|_| weight > 0.0) {
                slot.write_pose(pose, weight, shown == 1, tasks);
            }
        }
        end_layer(layer, weight, mask, tasks);
    }
}

/// Lays each slot of a fade between masks over the layers beneath. At each joint, those keep what the slots leave.
#[inline(never)]
fn write_each_mask(machine: MachineRef, layer: &Layer, tasks: &mut Vec<Task>) {
    let layer_weight = machine.values().input(layer.weight);
    let slots =
        machine.slot_refs().zip(machine.weights(0)).filter(|&(_, weight)| weight * layer_weight > 0.0);
    let mut shown = slots.filter(|((state, _), _)| state.pose.is_some()).peekable();
    while let Some(((state @ State { pose: Some(pose), .. }, slot), weight)) = shown.next() {
        let is_taken_with_next = layer.operation == Operation::Blend && shown.peek().is_some();
        let operation = if is_taken_with_next { Operation::BlendWithNext } else { layer.operation };
        tasks.push(Task::Begin);
        slot.write_pose(pose, 1.0, true, tasks);
        tasks.push(Task::Apply { operation, weight: weight * layer_weight, mask: layer.mask_in(state) });
    }
}

/// A sample has some weight, however small the product that gives it.
#[inline(always)]
fn some(weight: f32) -> f32 {
    if weight > f32::MIN_POSITIVE { weight } else { f32::MIN_POSITIVE }
}

impl SlotRef<'_> {
    /// The seconds of a clip's own clock. A clip that has weight is awake.
    #[inline(always)]
    pub fn clip_time(&self, clock: usize) -> f32 {
        (self.clocks[clock].position as f64 * (1.0 / TICKS_A_SECOND)) as f32
    }

    /// A synchronised node's segments of the interval that it is in, and how far through that it is.
    #[inline(always)]
    fn segments<'a>(&self, sync: &'a SyncNode) -> (&'a [Segment], f32) {
        let position = self.clocks[sync.clock].position;
        let interval = sync.interval(position);
        (sync.segments(interval), (position - interval as i64 * INTERVAL) as f32 * (1.0 / INTERVAL as f32))
    }

    /// The clip and the seconds of a member of a synchronised node.
    #[inline(always)]
    pub fn member_time(&self, sync: &SyncNode, member: usize) -> (ClipId, f32) {
        let (segments, share) = self.segments(sync);
        (segments[member].clip, segments[member].time_at(share))
    }

    /// `is_alone` says that nothing else goes into the top pose.
    #[inline(always)]
    fn write_pose(&self, pose: &Pose, weight: f32, is_alone: bool, tasks: &mut Vec<Task>) {
        let syncs = &self.rig.graph.syncs;
        let (clip, time) = match *pose {
            Pose::Still(clip) => (clip, 0.0),
            Pose::Clip { clip, clock } => (clip, self.clip_time(clock)),
            Pose::Member { sync, member } => self.member_time(&syncs[sync], member),
            Pose::SyncedSum(sync) => return self.write_synced_sum(&syncs[sync], weight, tasks),
            Pose::SyncedSumWithMachines(sync) => {
                return self.write_synced_with_machines(&syncs[sync], weight, tasks);
            }
            Pose::Machine { clock, neutral } => {
                return self.write_machine(clock, neutral, weight, is_alone, tasks);
            }
            Pose::Sum { .. } | Pose::Apply { .. } => return self.write_mixer(pose, weight, is_alone, tasks),
        };
        tasks.push(Task::Sample { clip, time, weight });
    }

    #[inline(always)]
    fn write_synced_sum(&self, sync: &SyncNode, weight: f32, tasks: &mut Vec<Task>) {
        let (segments, share) = self.segments(sync);
        for (segment, own) in weighted_in(self.list(sync.mix.weights), segments) {
            tasks.push(Task::Sample {
                clip: segment.clip,
                time: segment.time_at(share),
                weight: some(weight * own),
            });
        }
    }

    #[inline(never)]
    fn write_synced_with_machines(&self, sync: &SyncNode, weight: f32, tasks: &mut Vec<Task>) {
        let (segments, share) = self.segments(sync);
        for (member, own) in weighted(self.list(sync.mix.weights)) {
            let (segment, weight) = (&segments[member], some(weight * own));
            match sync.members[member].role {
                Role::Machine(clock) => self.write_machine(clock, Some(segment.clip), weight, false, tasks),
                _ => tasks.push(Task::Sample { clip: segment.clip, time: segment.time_at(share), weight }),
            }
        }
    }

    /// An empty state is the clip `neutral`, or else is left out.
    #[inline(never)]
    fn write_machine(
        &self,
        clock: usize,
        neutral: Option<ClipId>,
        share: f32,
        is_alone: bool,
        tasks: &mut Vec<Task>,
    ) {
        let Some((batch, lane)) = self.home else { return };
        let (graph, index) = (&self.rig.graph, self.clocks[clock].cycles as usize);
        let mut write = |state: &State, slot: SlotRef, weight, is_alone| match (&state.pose, neutral) {
            (Some(pose), _) => slot.write_pose(pose, weight, is_alone, tasks),
            (None, neutral) => tasks.extend(neutral.map(|clip| Task::Sample { clip, time: 0.0, weight })),
        };
        let machines = &batch.machines[index];
        if !lanes::has(machines.unsettled_lanes(), lane) {
            let (clocks, weights) = machines.slot_data(graph, lane, 0);
            return write(
                &graph.states[machines.state(lane)],
                SlotRef { clocks, weights, ..*self },
                share,
                is_alone,
            );
        }
        let machine = MachineRef::new(self.rig, batch, index, lane);
        for ((state, slot), own) in machine.slot_refs().zip(machine.weights(0)).filter(|&(_, own)| own > 0.0)
        {
            write(state, slot, some(share * own), false);
        }
    }

    #[inline(never)]
    fn write_mixer(self, pose: &Pose, share: f32, is_alone: bool, tasks: &mut Vec<Task>) {
        match *pose {
            Pose::Sum { weights, ref children } => {
                for (child, own) in weighted(self.list(weights)).filter(|&(_, own)| share * own > 0.0) {
                    self.write_pose(&children[child], share * own, false, tasks);
                }
            }
            Pose::Apply { operation, weights, mask, ref operands } => {
                let ([base, over], weight) = (&**operands, weight_of(self.list(weights), 1));
                let unmixed = match operation {
                    Operation::Difference => None,
                    _ if weight == 0.0 => Some(base),
                    Operation::Blend if weight == 1.0 && mask.is_none() => Some(over),
                    _ => None,
                };
                tasks.extend((!is_alone).then_some(Task::Begin));
                self.write_mixer(unmixed.unwrap_or(base), 1.0, true, tasks);
                if unmixed.is_none() {
                    tasks.push(Task::Begin);
                    self.write_mixer(over, 1.0, true, tasks);
                    tasks.push(Task::Apply { operation, weight, mask });
                }
                tasks.extend((!is_alone).then_some(Task::Merge { weight: share }));
            }
            _ => self.write_pose(pose, share, is_alone, tasks),
        }
    }
}
