//! Starts and stops the drawing of a crowd, and keeps its materials current.

use bevy::ecs::lifecycle::Discard;
use bevy::prelude::*;

use super::detail::Distances;
use super::drawing::Drawing;
use super::material::{CharacterMaterial, Skinning};
use super::records::Records;
use super::upload::FrameBuffers;
use crate::asset::RigAsset;
use crate::crowds::CrowdRig;
use crate::poses::Poses;

pub(super) fn start_drawing(
    mut crowds: Query<(Entity, &CrowdRig, &mut Poses), Added<CrowdRig>>,
    rigs: Res<Assets<RigAsset>>,
    materials: Res<Assets<CharacterMaterial>>,
    mut commands: Commands,
) {
    for (crowd, rig, mut poses) in &mut crowds {
        let model = rigs.get(rig.asset).and_then(|asset| asset.model.clone());
        let Some(model) = model.filter(|model| !model.parts.is_empty()) else {
            warn!("{}: it has no meshes, so its characters are not drawn", rig.name);
            continue;
        };
        poses.is_drawn = true;
        let materials = model.parts.iter().map(|_| materials.reserve_handle()).collect();
        let drawing = Drawing { model, materials, fresh: Vec::new(), boxes: Vec::new() };
        commands.entity(crowd).insert((drawing, Records::new(&rig.rig), Distances::default()));
    }
}

pub(super) fn stop_drawing(ending: On<Discard, CrowdRig>, mut commands: Commands) {
    commands.entity(ending.entity).try_remove::<(Drawing, Records, Distances, FrameBuffers)>();
}

/// Makes a crowd's materials again when it has new buffers, or the app has changed one of the rig's.
pub(super) fn refresh_materials(
    crowds: Query<(&Drawing, Ref<FrameBuffers>)>,
    mut changes: MessageReader<AssetEvent<StandardMaterial>>,
    standard: Res<Assets<StandardMaterial>>,
    mut extended: ResMut<Assets<CharacterMaterial>>,
) -> Result {
    let changes: Vec<_> = changes.read().collect();
    for (drawing, buffers) in &crowds {
        for (part, own) in drawing.model.parts.iter().zip(&drawing.materials) {
            let is_stale =
                buffers.is_changed() || changes.iter().any(|change| change.is_modified(&part.material));
            let Some(base) = standard.get(&part.material).filter(|_| is_stale) else { continue };
            let extension = Skinning {
                sections: buffers.sections,
                this_frame: buffers.this_frame.clone(),
                last_frame: buffers.last_frame.as_ref().unwrap_or(&buffers.this_frame).clone(),
                offsets: drawing.model.offsets.clone(),
            };
            extended.insert(own, CharacterMaterial { base: base.clone(), extension })?;
        }
    }
    Ok(())
}
