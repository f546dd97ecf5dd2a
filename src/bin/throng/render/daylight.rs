//! The sun, the sky and the paved ground.

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};

use super::lens::Lens;
use crate::stage::Stage;

/// The way to the sun.
const SUN: Vec3 = vec3(-0.4, 0.72, 0.567);
const SUNLIGHT: Vec3 = vec3(0.92, 0.85, 0.74);
const SKY: Vec3 = vec3(0.62, 0.72, 0.84);
/// The light that the ground throws back.
const BOUNCE: Vec3 = vec3(0.3, 0.27, 0.23);
const PAVING: Vec3 = vec3(0.4, 0.37, 0.32);
/// In characters' sizes: the side of a paving stone, and the depth beyond what is framed over which haze takes 63%.
const STONE: f32 = 0.6;
const HAZE: f32 = 90.0;

pub struct Daylight<'a> {
    pub stage: &'a Stage,
    pub lens: Lens,
}

impl Daylight<'_> {
    /// The colour that the camera sees of a matt surface.
    pub fn lit(&self, colour: Vec3, normal: Vec3, sunshine: f32, depth: f32) -> Vec3 {
        let ambient = BOUNCE.lerp(0.62 * SKY, 0.5 + 0.5 * normal.y);
        let clearness = ((self.lens.distance - depth).min(0.0) / (HAZE * self.stage.size)).exp();
        SKY.lerp(colour * (SUNLIGHT * sunshine * normal.dot(SUN).max(0.0) + ambient), clearness)
    }

    /// Where a point's shadow falls.
    pub fn on_ground(&self, point: Vec3) -> Vec3 {
        point - SUN * (point.y - self.stage.floor) / SUN.y
    }

    /// The ground's joints stay put, so that travel shows. They fade where a stone is only a few samples deep.
    pub fn background(&self, sample: Vec2, is_shadowed: bool) -> Vec3 {
        let ray = self.lens.ray(sample);
        let depth = (self.stage.floor - self.lens.eye.y) / ray.y;
        if !(depth > 0.0 && depth.is_finite()) {
            return SKY;
        }
        let side = STONE * self.stage.size;
        let (stone, blur) =
            ((self.lens.eye + ray * depth).xz() / side, depth / (self.lens.focal * side * ray.y.abs()));
        let joint = (1.0 - (stone - stone.round()).abs().min_element() / (0.012 + 0.5 * blur)).max(0.0);
        let colour = PAVING * (1.0 - 0.3 * joint * (1.0 - 6.0 * blur).max(0.0));
        self.lit(colour, Vec3::Y, if is_shadowed { 0.0 } else { 1.0 }, depth)
    }
}
