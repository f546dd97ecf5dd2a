//! Finds the layers that raise no events because one above hides them.

use crate::base::ids::MaskId;
use crate::base::operation::Operation;
use crate::graph::Graph;
use crate::state::batch::Batch;

/// Layers are stepped from the bottom up, so in a step this is as it was at the start.
#[inline(always)]
pub(super) fn is_muted(graph: &Graph, batch: &Batch, layer: usize, lane: usize) -> bool {
    graph.layers[layer]
        .covering_masks
        .as_ref()
        .is_some_and(|masks| is_covered(graph, batch, layer, masks, lane))
}

#[inline(never)]
fn is_covered(graph: &Graph, batch: &Batch, layer: usize, masks: &[MaskId], lane: usize) -> bool {
    graph.layers.iter().zip(&batch.machines).skip(layer + 1).any(|(upper, machines)| {
        let mut states = (0..machines.slot_count(lane))
            .map(|slot| &graph.states[usize::from(machines.slot(lane, slot).state)]);
        upper.operation == Operation::Blend
            && batch.values(lane).input(upper.weight) == 1.0
            && states.all(|state| {
                state.pose.is_some() && upper.mask_in(state).is_none_or(|mask| masks.contains(&mask))
            })
    })
}
