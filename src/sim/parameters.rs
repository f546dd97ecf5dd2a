//! The parameter phase of one batch: change reports, smoothing, and the weights that follow from what changed.

use super::machine::MachineRef;
use super::mixers::weigh;
use super::presence;
use super::smoothing::smooth;
use crate::base::BATCH;
use crate::base::time::{self, Ticks};
use crate::graph::schema::{Entry, SMOOTHED_SET, Schema};
use crate::graph::{Graph, Input};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::event::{Event, EventKind};
use crate::state::lanes;
use crate::state::machines::{CALM_UNTIL_INPUT, Machines};
use crate::state::parameters::Parameters;

/// What comes before the time phase of a step of `ticks`.
pub(crate) fn update(
    rig: &Parts,
    schema: &Schema,
    simd: Backend,
    batch: &mut Batch,
    ticks: &[Ticks; BATCH],
    events: &mut Vec<Event>,
) {
    schema.watched.iter().for_each(|&index| report_changes(rig, &schema.entries[index], batch, events));
    if batch.parameters.active & SMOOTHED_SET != 0 {
        smooth(schema, simd, &mut batch.parameters, ticks);
    }
    limit_layer_weights(&rig.graph, batch);
    presence::fade(&rig.graph, batch, ticks);
    let Batch { parameters, machines, len, .. } = batch;
    let changed = parameters.changed.iter().fold(0, |any, changed| any | changed);
    let inputs = rig
        .graph
        .instances
        .iter()
        .map(|instance| instance.inputs)
        .chain(std::iter::repeat(rig.graph.nest_inputs));
    for (machines, inputs) in machines.iter_mut().zip(inputs).filter(|(_, inputs)| inputs & changed != 0) {
        let concerned =
            lanes::first(*len) & machines.live & lanes::mask(|lane| parameters.changed[lane] & inputs != 0);
        simd.compiled(
            #[inline(always)]
            || follow_changes(&rig.graph, simd, parameters, machines, concerned),
        );
    }
    parameters.changed = [0; BATCH];
}

/// What comes after it. A trigger lasts through every step that begins within its buffer time, and at least one.
pub(crate) fn expire_triggers(schema: &Schema, parameters: &mut Parameters, ticks: &[Ticks; BATCH]) {
    let (active, mut lasting) = (parameters.active & !SMOOTHED_SET, parameters.active & SMOOTHED_SET);
    let triggers = if active == 0 { &[] } else { &schema.triggers[..] };
    for entry in triggers.iter().map(|&index| &schema.entries[index]).filter(|entry| entry.bit & active != 0)
    {
        let (column, bits) = (entry.written.column, entry.written.mask << entry.written.shift);
        if entry.def.buffer.is_none() {
            parameters.columns[column].0.iter_mut().for_each(|word| *word &= !bits);
            continue;
        }
        let words = &parameters.columns[column].0;
        for lane in lanes::each(lanes::mask(|lane| words[lane] & bits != 0)) {
            let left = &mut parameters.columns[entry.extra.start].floats_mut()[lane];
            *left = (*left - time::seconds(ticks[lane]).abs() as f32).max(0.0);
            if *left < 1e-6 {
                parameters.columns[column].0[lane] &= !bits;
            } else {
                lasting |= entry.bit;
            }
        }
    }
    parameters.active = lasting;
}

fn report_changes(rig: &Parts, entry: &Entry, batch: &mut Batch, events: &mut Vec<Event>) {
    let Some((reported, key)) = entry.watch else { return };
    let is_float = entry.def.value.is_floats();
    let mut changed = 0;
    for index in 0..entry.words {
        let now = batch.parameters.written_column(entry, index);
        let before = std::mem::replace(&mut batch.parameters.columns[reported + index], now);
        let differs = |a: u32, b: u32| if is_float { f32::from_bits(a) != f32::from_bits(b) } else { a != b };
        changed |= lanes::mask(|lane| differs(now.0[lane], before.0[lane]));
    }
    for lane in lanes::each(changed & lanes::first(batch.len)) {
        let base = MachineRef::new(rig, batch, 0, lane);
        events.push(Event { kind: EventKind::Changed, key, ..base.blank_event(base.newest()) });
    }
}

pub(crate) fn limit_layer_weights(graph: &Graph, batch: &mut Batch) {
    for layer in &graph.layers {
        if let (Some(source), Input::Column(column)) = (layer.weight_source, layer.weight) {
            let columns = &mut batch.parameters.columns;
            columns[column].0 = columns[source].0.map(|word| f32::from_bits(word).clamp(0.0, 1.0).to_bits());
        }
    }
}

/// Weighs again the slots whose inputs have changed, and ends the calm of the machines that those may move.
#[inline(always)]
fn follow_changes(
    graph: &Graph,
    simd: Backend,
    parameters: &Parameters,
    machines: &mut Machines,
    concerned: u64,
) {
    let mut slots = [(0, 0); BATCH];
    for (state, group) in machines.by_state(concerned) {
        let (state, mut count) = (&graph.states[state], 0);
        for lane in lanes::each(group) {
            let (changed, calm) = (parameters.changed[lane], machines.calm[lane]);
            // The tree's inputs set its pace, and so the time until any moment.
            let inputs = state.edge_inputs | if calm == CALM_UNTIL_INPUT { 0 } else { state.tree_inputs };
            machines.calm[lane] = if changed & inputs != 0 { 0 } else { calm };
            slots[count % BATCH] = (lane as u32, machines.newest_weights(lane, state) as u32);
            count += usize::from(changed & state.tree_inputs != 0);
        }
        if count > 0 {
            weigh(simd, state, parameters, &slots[..count], machines.all_data_mut().1);
        }
    }
    for lane in lanes::each(concerned & machines.unsettled_lanes()) {
        for slot in 0..machines.slot_count(lane) - 1 {
            let state = &graph.states[usize::from(machines.slot(lane, slot).state)];
            if parameters.changed[lane] & state.tree_inputs != 0 {
                weigh(
                    simd,
                    state,
                    parameters,
                    &[(lane as u32, 0)],
                    machines.slot_data_mut(graph, lane, slot).1,
                );
            }
        }
    }
}
