//! The layout of a crowd's buffer, which the material hands to the shader.

use bevy::render::render_resource::ShaderType;

/// Where things are in the buffer, counted in words, as in the shader.
#[derive(Clone, Copy, ShaderType)]
pub(super) struct Sections {
    pub words_a_record: u32,
    pub first_curve: u32,
    pub curves_a_pose: u32,
    pub first_matrix: u32,
    pub words_a_pose: u32,
    /// How many there is room for.
    pub rows: u32,
    pub poses: u32,
}
