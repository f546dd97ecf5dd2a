//! What the shader knows of each character besides its pose and its transform.

use bevy::prelude::*;
use throng::Rig;
use throng::def::MeshRule;

use crate::crowds::{CrowdRig, HostAccess, Simulation};
use crate::members::CrowdMember;
use crate::parameters::ParameterWrites;
use crate::poses::Poses;
use crate::replicated::ReplicatedCrowd;

/// A component with a colour that multiplies those of one character, as for a team. Its alpha is not used.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct Tint(pub Color);

// The words of a record, as in the shader. After the tint comes a bit for each mesh that is hidden.
const POSE: usize = 0;
const SCALE: usize = 1;
const TINT: usize = 2;
const HIDDEN: usize = 5;

/// A record for each row.
#[derive(Component)]
pub(super) struct Records {
    pub words: Vec<u32>,
    pub words_a_record: usize,
    /// All of the rig's if it chooses among them, and otherwise none.
    chosen_meshes: usize,
}

impl Records {
    pub fn new(rig: &Rig) -> Self {
        let chooses = rig.definition().meshes.iter().any(|rule| matches!(rule, MeshRule::Choice { .. }));
        let chosen_meshes = if chooses { rig.meshes().len() } else { 0 };
        Self { words: Vec::new(), words_a_record: HIDDEN + chosen_meshes.div_ceil(32), chosen_meshes }
    }

    pub fn rows(&self) -> usize {
        self.words.len() / self.words_a_record
    }

    fn record(&mut self, row: usize) -> &mut [u32] {
        let end = (row + 1) * self.words_a_record;
        self.words.resize(self.words.len().max(end), 0);
        &mut self.words[end - self.words_a_record..end]
    }

    fn show(&mut self, row: usize, mesh: usize, is_shown: bool) {
        let (word, bit) = (&mut self.record(row)[HIDDEN + mesh / 32], 1 << (mesh % 32));
        *word = if is_shown { *word & !bit } else { *word | bit };
    }
}

pub(super) fn write_records(mut crowds: Query<(&Poses, &mut Records), Changed<Poses>>) {
    for (poses, mut records) in &mut crowds {
        for (row, &(pose, scale)) in poses.by_row.iter().enumerate() {
            let record = records.record(row);
            (record[POSE], record[SCALE]) = (pose, scale.to_bits());
        }
    }
}

type Repainted = Or<(Added<CrowdMember>, Changed<Tint>)>;

pub(super) fn write_tints(
    changed: Query<Entity, Repainted>,
    mut removed: RemovedComponents<Tint>,
    characters: Query<(&CrowdMember, Option<&Tint>)>,
    mut crowds: Query<&mut Records>,
) {
    for (member, tint) in characters.iter_many(changed.iter().chain(removed.read())) {
        if let Ok(mut records) = crowds.get_mut(member.crowd) {
            let colour = tint.map_or(LinearRgba::WHITE, |tint| tint.0.into()).to_f32_array_no_alpha();
            records.record(member.character().row())[TINT..HIDDEN].copy_from_slice(&colour.map(f32::to_bits));
        }
    }
}

type Source<'a> = AnyOf<(&'a Simulation, &'a ReplicatedCrowd)>;

pub(super) fn write_choices(
    written: Query<&CrowdMember, Changed<ParameterWrites>>,
    mut crowds: Query<(&CrowdRig, Source, Option<Ref<HostAccess>>, &mut Records)>,
    mut shown: Local<Vec<bool>>,
) {
    for member in &written {
        let Ok((_, (Some(simulation), _), _, mut records)) = crowds.get_mut(member.crowd) else { continue };
        for mesh in 0..records.chosen_meshes {
            let is_shown = simulation.shows_mesh(member.character(), mesh).unwrap_or(false);
            records.show(member.character().row(), mesh, is_shown);
        }
    }
    // There is no telling what the app has written through the crowd, or what a packet has brought.
    let unknown = crowds.iter_mut().filter(|(_, _, access, _)| access.as_ref().is_none_or(Ref::is_changed));
    for (rig, source, _, mut records) in unknown {
        for mesh in 0..records.chosen_meshes {
            match rows_showing(source, mesh, &mut shown) {
                Ok(()) => {
                    shown.iter().enumerate().for_each(|(row, &is_shown)| records.show(row, mesh, is_shown))
                }
                Err(error) => error_once!("{}: {error}", rig.name),
            }
        }
    }
}

fn rows_showing(
    source: (Option<&Simulation>, Option<&ReplicatedCrowd>),
    mesh: usize,
    shown: &mut Vec<bool>,
) -> throng::Result<()> {
    match source {
        (Some(simulation), _) => {
            shown.resize(simulation.rows(), false);
            simulation.rows_showing_mesh(mesh, shown)
        }
        (_, Some(ReplicatedCrowd { receiver, tick, .. })) => {
            shown.resize(receiver.rows(), false);
            receiver.rows_showing_mesh(mesh, *tick, shown)
        }
        (None, None) => Ok(()),
    }
}
