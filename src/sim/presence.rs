//! Fades modifiers in and out of what is drawn, as a character's level of detail changes.

use crate::base::BATCH;
use crate::base::time::{TICKS_A_SECOND, Ticks};
use crate::graph::{Graph, NOT_DRAWN};
use crate::state::batch::Batch;
use crate::state::detail::{Detail, Posing};

const FADE_SECONDS: f64 = 0.3;

/// The presences of a batch whose rig has modifiers, and what its level of detail takes them to.
fn presences<'a>(graph: &Graph, batch: &'a mut Batch) -> Option<(&'a mut [f32; BATCH], f32)> {
    let Detail { has_modifiers, posing, .. } = batch.schedule.detail;
    let wanted = if has_modifiers && posing != Posing::Shared { 1.0 } else { 0.0 };
    Some((batch.parameters.columns[graph.modifiers.presence?].floats_mut(), wanted))
}

/// Moves them on by a step.
pub(super) fn fade(graph: &Graph, batch: &mut Batch, ticks: &[Ticks; BATCH]) {
    let Some((presences, wanted)) = presences(graph, batch) else { return };
    if presences.iter().fold(true, |have_arrived, &presence| have_arrived & (presence == wanted)) {
        return;
    }
    for (presence, ticks) in presences.iter_mut().zip(ticks).filter(|(presence, _)| **presence >= 0.0) {
        let step = (ticks.unsigned_abs() as f64 / (TICKS_A_SECOND * FADE_SECONDS)) as f32;
        *presence = wanted.clamp(*presence - step, *presence + step);
    }
}

/// Notes that a batch is about to be drawn. A character that has not been is shown as its level has it.
pub(crate) fn draw(graph: &Graph, batch: &mut Batch) {
    if let Some((presences, wanted)) = presences(graph, batch) {
        *presences = presences.map(|presence| if presence < 0.0 { wanted } else { presence });
    }
}

/// Notes that a character has come to its batch's level of detail.
pub(crate) fn arrive(graph: &Graph, batch: &mut Batch, lane: usize) {
    let posing = batch.schedule.detail.posing;
    match (presences(graph, batch), posing) {
        (Some((presences, _)), Posing::Shared) => presences[lane] = 0.0,
        (Some((presences, _)), Posing::Never) => presences[lane] = NOT_DRAWN,
        _ => {}
    }
}

/// The level to give a character that is wanted at another. A shared pose has no modifiers, so they fade out first.
pub(crate) fn on_the_way(graph: &Graph, batch: &Batch, lane: usize, wanted: Detail) -> Detail {
    let current = batch.schedule.detail;
    let shows_any = graph.modifiers.presence.is_some_and(|column| batch.values(lane).float(column) > 0.0);
    if shows_any && wanted.posing == Posing::Shared && current.has_own_pose() {
        current.without_modifiers()
    } else {
        wanted
    }
}
