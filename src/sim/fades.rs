//! The weights that fades give a machine's slots.

use crate::base::limits;
use crate::base::time::{TICKS_A_SECOND, Ticks};
use crate::state::machines::Slot;

/// How long a slot takes to make room: 50 ms.
pub(crate) const LEAVING_TICKS: u32 = (TICKS_A_SECOND / 20.0) as u32;

/// A sum of weights under this is nothing to divide by.
const NO_WEIGHT: f32 = 1e-20;

/// From the oldest slot.
pub(crate) type SlotWeights = [f32; limits::SLOTS];

/// Each slot's weight, `ahead` ticks from now. `leaving` gives the ticks until a slot that is leaving has gone.
#[inline(always)]
pub(super) fn slot_weights(slots: &[Slot], leaving: impl FnOnce() -> u32, ahead: Ticks) -> SlotWeights {
    let mut weights = fade_weights(slots, ahead);
    if let Some(leaver) = slots.iter().position(|slot| slot.is_leaving) {
        let kept = (Ticks::from(leaving()) - ahead).max(0) as f32 / LEAVING_TICKS as f32;
        share_out(&mut weights[..slots.len()], leaver, kept);
    }
    weights
}

/// The weights as if no slot were leaving. The newest has its progress, and the older ones share the rest in the
/// same way.
#[inline(always)]
pub(super) fn fade_weights(slots: &[Slot], ahead: Ticks) -> SlotWeights {
    let (mut weights, mut rest) = (SlotWeights::default(), 1.0);
    for (slot, weight) in slots.iter().zip(&mut weights).skip(1).rev() {
        let left = if slot.remaining > ahead { (slot.remaining - ahead) as f32 / slot.length } else { 0.0 };
        *weight = rest * (slot.from + (1.0 - slot.from) * slot.curve.at(1.0 - left.min(1.0)));
        rest -= *weight;
    }
    weights[0] = rest;
    weights
}

/// Leaves one slot the share `kept` of its weight, and gives the rest to the others.
#[cold]
fn share_out(weights: &mut [f32], leaver: usize, kept: f32) {
    let kept = weights[leaver] * kept;
    let freed = std::mem::take(&mut weights[leaver]) - kept;
    let others: f32 = weights.iter().sum();
    if others > NO_WEIGHT {
        weights.iter_mut().for_each(|weight| *weight += freed * (*weight / others));
    } else {
        weights[weights.len() - 1] += freed;
    }
    weights[leaver] = kept;
}

/// Restarts the fades from slot `first` up, over the time that each has left, so that they give these weights.
pub(super) fn refit(slots: &mut [Slot], weights: &SlotWeights, first: usize) {
    let mut beneath = 0.0;
    for (index, (slot, &weight)) in slots.iter_mut().zip(weights).enumerate() {
        beneath += weight;
        if index >= first {
            slot.from = if beneath > NO_WEIGHT { (weight / beneath).min(1.0) } else { 1.0 };
            slot.length = slot.remaining as f32;
        }
    }
    slots[0].remaining = 0;
}
