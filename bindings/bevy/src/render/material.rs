//! The standard material, with the vertex shader that skins a character.

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use super::drawing::Drawing;
use super::shapes::{JOINTS, SOURCE, WEIGHTS};
use super::upload::{FrameBuffers, Sections};

const SHADER: &str = "embedded://bevy_throng/render/skinning.wgsl";

pub(super) type CharacterMaterial = ExtendedMaterial<StandardMaterial, Skinning>;

/// Bevy leaves the bindings from 100 up to extensions.
#[derive(Asset, AsBindGroup, Clone, TypePath)]
pub(super) struct Skinning {
    #[uniform(100)]
    sections: Sections,
    #[storage(101, read_only, buffer, visibility(vertex))]
    this_frame: Buffer,
    #[storage(102, read_only, buffer, visibility(vertex))]
    last_frame: Buffer,
    #[storage(103, read_only, buffer, visibility(vertex))]
    offsets: Buffer,
}

impl MaterialExtension for Skinning {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let standard =
            [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL, Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_COLOR];
        let attributes = standard.into_iter().chain([JOINTS, WEIGHTS, SOURCE]).zip(0..);
        let located: Vec<_> =
            attributes.map(|(attribute, location)| attribute.at_shader_location(location)).collect();
        descriptor.vertex.buffers = vec![layout.0.get_layout(&located)?];
        Ok(())
    }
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
