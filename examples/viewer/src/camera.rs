//! An orbit camera.

use glam::camera::rh;
use glam::{Mat4, Vec3, vec3};

const FIELD_OF_VIEW: f32 = 0.75;

#[derive(Clone, Copy)]
pub struct Camera {
    pub target: Vec3,
    pub distance: f32,
    /// In radians.
    pub round: f32,
    pub down: f32,
}

impl Camera {
    pub fn eye(&self) -> Vec3 {
        self.target
            + self.distance
                * vec3(
                    self.round.sin() * self.down.cos(),
                    self.down.sin(),
                    self.round.cos() * self.down.cos(),
                )
    }

    /// From the world to clip space.
    pub fn matrix(&self, aspect: f32) -> Mat4 {
        let projection = rh::proj::directx::perspective(
            FIELD_OF_VIEW,
            aspect,
            self.distance / 30.0,
            self.distance * 300.0,
        );
        projection * rh::view::look_at_mat4(self.eye(), self.target, Vec3::Y)
    }
}
