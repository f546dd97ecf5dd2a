//! The standard material, with the vertex shader that skins a character.

use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use super::sections::Sections;
use crate::model::shapes::{JOINTS, SOURCE, WEIGHTS};

const SHADER: &str = "embedded://bevy_throng/render/skinning.wgsl";

pub(super) type CharacterMaterial = ExtendedMaterial<StandardMaterial, Skinning>;

/// Bevy leaves the bindings from 100 up to extensions.
#[derive(Asset, AsBindGroup, Clone, TypePath)]
pub(super) struct Skinning {
    #[uniform(100)]
    pub sections: Sections,
    #[storage(101, read_only, buffer, visibility(vertex))]
    pub this_frame: Buffer,
    #[storage(102, read_only, buffer, visibility(vertex))]
    pub last_frame: Buffer,
    #[storage(103, read_only, buffer, visibility(vertex))]
    pub offsets: Buffer,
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
