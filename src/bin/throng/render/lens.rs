//! A camera that frames a stage, and its perspective.

use glam::{Vec2, Vec3, vec3};

use crate::stage::{SPACING, Stage};

const FIELD_OF_VIEW: f32 = 0.6;
/// Beyond this many a side, the camera stays with the nearest and the rest recede.
const MOST_FRAMED: f32 = 16.0;

pub struct Camera {
    /// Degrees round from the front, and down.
    pub angles: [f32; 2],
    /// How many times nearer it is than it would be to frame everyone.
    pub zoom: f32,
    pub pixels: [u32; 2],
    /// How far the camera has followed the characters.
    pub shift: Vec3,
}

#[derive(Clone, Copy)]
pub struct Lens {
    pub eye: Vec3,
    /// Right, up and back.
    pub axes: [Vec3; 3],
    /// In pixels.
    pub focal: f32,
    pub middle: Vec2,
    /// To what it is aimed at.
    pub distance: f32,
}

impl Lens {
    pub fn new(
        stage: &Stage,
        &Camera { angles: [round, down], zoom, pixels: [width, height], shift }: &Camera,
    ) -> Self {
        let [across, deep] = [stage.columns, stage.rows].map(|count| (count as f32).min(MOST_FRAMED));
        let target =
            stage.centre + shift - Vec3::Z * stage.size * SPACING * (deep - 1.0) * 0.4 / zoom.max(1.0);
        let (round, down) = (round.to_radians(), down.to_radians());
        let focal = height as f32 / 2.0 / (FIELD_OF_VIEW / 2.0).tan();
        let wide = (across * round.cos().abs() + deep * round.sin().abs()) * SPACING + 0.4;
        let tall = 1.5 + (deep - 1.0) * SPACING * down.sin().abs();
        let distance =
            stage.size * (focal * (wide / width as f32).max(tall / height as f32) + 0.15 * deep) / zoom;
        let back = vec3(round.sin() * down.cos(), down.sin(), round.cos() * down.cos());
        let right = vec3(round.cos(), 0.0, -round.sin());
        let middle = Vec2::new(width as f32, height as f32) / 2.0;
        Self {
            eye: target + back * distance,
            axes: [right, back.cross(right), back],
            focal,
            middle,
            distance,
        }
    }

    /// The same view, on that many times the pixels a side.
    pub fn finer(self, times: f32) -> Self {
        Self { focal: self.focal * times, middle: self.middle * times, ..self }
    }

    pub fn depth(&self, point: Vec3) -> f32 {
        (self.eye - point).dot(self.axes[2])
    }

    /// A point's pixel, and in z its nearness: one over its depth, which is not positive behind the camera.
    pub fn project(&self, point: Vec3) -> Vec3 {
        let (offset, nearness) = (point - self.eye, self.depth(point).recip());
        let across = Vec2::new(offset.dot(self.axes[0]), -offset.dot(self.axes[1]));
        (self.middle + across * self.focal * nearness).extend(nearness)
    }

    /// The direction through a pixel, at a depth of 1.
    pub fn ray(&self, pixel: Vec2) -> Vec3 {
        let across = (pixel - self.middle) / self.focal;
        self.axes[0] * across.x - self.axes[1] * across.y - self.axes[2]
    }

    /// Whether any of a ball may be in the picture.
    pub fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let (offset, slopes) = (centre - self.eye, self.middle / self.focal);
        let aside = Vec2::new(offset.dot(self.axes[0]), offset.dot(self.axes[1])).abs();
        (aside - slopes * self.depth(centre)).cmplt((slopes + 1.0) * radius).all()
    }
}
