//! Turns a rig's shapes into Bevy's assets.

use bevy::prelude::*;
use bevy::render::render_resource::{BufferInitDescriptor, BufferUsages, Face};
use bevy::render::renderer::RenderDevice;
use throng::Alpha;

use crate::asset::RigAsset;
use crate::model::shapes::{Shapes, Surface};
use crate::model::{Model, ModelPart};

pub(super) fn add_models(
    mut rigs: ResMut<Assets<RigAsset>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut images: ResMut<Assets<Image>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    device: Res<RenderDevice>,
) {
    let bare: Vec<_> = rigs.iter().filter(|(_, asset)| asset.model.is_none()).map(|(id, _)| id).collect();
    for id in bare {
        let Some(asset) = rigs.get_mut_untracked(id) else { continue };
        // A rig that was built in code has not been through the loader.
        let shapes = asset.shapes.take().map_or_else(|| Shapes::of(asset.rig()), Ok);
        let mut shapes =
            shapes.inspect_err(|error| error!("a rig cannot be drawn: {error}")).unwrap_or_default();
        let textures: Vec<_> =
            shapes.images.into_iter().map(|(texture, image)| (texture, images.add(image))).collect();
        let parts = shapes.parts.into_iter().map(|(surface, levels)| {
            let image = textures.iter().find(|(texture, _)| Some(*texture) == surface.texture);
            let material = materials.add(material(surface, image.map(|(_, image)| image.clone())));
            ModelPart { meshes: levels.map(|mesh| meshes.add(mesh)), material }
        });
        // A binding cannot be empty.
        shapes.offsets.push([0; 8]);
        let offsets = device.create_buffer_with_data(&BufferInitDescriptor {
            label: Some("throng morph offsets"),
            contents: bytemuck::cast_slice(&shapes.offsets),
            usage: BufferUsages::STORAGE,
        });
        asset.model = Some(Model { parts: parts.collect(), offsets, rest: shapes.rest });
    }
}

fn material(surface: Surface, base_color_texture: Option<Handle<Image>>) -> StandardMaterial {
    StandardMaterial {
        base_color: Color::linear_rgba(1.0, 1.0, 1.0, surface.opacity),
        base_color_texture,
        alpha_mode: match surface.alpha {
            Alpha::Cutout(cutoff) => AlphaMode::Mask(cutoff),
            Alpha::Blend => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: surface.is_double_sided,
        cull_mode: (!surface.is_double_sided).then_some(Face::Back),
        ..default()
    }
}
