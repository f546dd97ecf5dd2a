//! What a renderer needs to draw one character.

use bytemuck::{Pod, Zeroable};

use crate::base::motion::{Placement, sin_cos};
use crate::base::transform::Matrix;

/// A character's pose index and place in the world: 32 bytes that a shader reads as they are. See
/// [`Output::with_instances`](crate::Output::with_instances).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The position of the character's origin in the world.
    pub position: [f32; 3],
    /// The character's [size](crate::def::RigDef::scale) against the asset's; 0 in a record that stands for no one.
    pub scale: f32,
    /// The sine of the character's heading. It faces along `[sine, 0, cosine]` if the rig faces +Z.
    pub sine: f32,
    /// The cosine of the character's heading.
    pub cosine: f32,
    /// The character's [pose index](crate::Crowd::pose_index), or [`Crowd::NO_POSE`](crate::Crowd::NO_POSE) if it is
    /// not to be drawn.
    pub pose: u32,
    /// The character's [row](crate::Character::row), by which a host finds its own data; `u32::MAX` in a record that
    /// stands for no one.
    pub row: u32,
}

impl Instance {
    /// The record that stands for no one.
    pub const NONE: Self =
        Self { position: [0.0; 3], scale: 0.0, sine: 0.0, cosine: 1.0, pose: u32::MAX, row: u32::MAX };

    pub(crate) fn new(Placement { world, scale }: Placement, pose: u32, row: u32) -> Self {
        let (sine, cosine) = sin_cos(world.yaw);
        Self { position: world.translation, scale, sine, cosine, pose, row }
    }

    /// Returns the matrix that takes the character from model space to the world.
    pub fn matrix(&self) -> Matrix {
        let ([x, y, z], sine, cosine) = (self.position, self.sine * self.scale, self.cosine * self.scale);
        Matrix { rows: [[cosine, 0.0, sine, x], [0.0, self.scale, 0.0, y], [-sine, 0.0, cosine, z]] }
    }
}

impl Default for Instance {
    fn default() -> Self {
        Self::NONE
    }
}
