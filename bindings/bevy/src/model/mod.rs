//! What Bevy needs to draw a rig: its meshes at each level of detail, and their materials.

pub(crate) mod shapes;
pub(crate) mod simplify;

use bevy::prelude::*;
use bevy::render::render_resource::Buffer;

use simplify::LEVELS;

#[derive(Clone)]
pub(crate) struct Model {
    pub parts: Vec<ModelPart>,
    /// The offsets of every morph target.
    pub offsets: Buffer,
    /// The least and greatest corners of the rest pose.
    pub rest: [Vec3; 2],
}

#[derive(Clone)]
pub(crate) struct ModelPart {
    pub meshes: [Handle<Mesh>; LEVELS],
    pub material: Handle<StandardMaterial>,
}
