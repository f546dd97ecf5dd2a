//! What the `drawn` workload adds: a camera that moves through the crowd, and a renderer's buffers.

use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use throng::{Bands, Camera, Crowd, Detail, Instance, Motion, Output, PoseBuffer, Space};

/// From the nearest out, and the metres at which the second and third start.
pub const LEVELS: [Detail; 3] = [Detail::FULL, Detail::FULL.pose_every(4), Detail::SHARED.step_every(8)];
const BOUNDARIES: [f32; 2] = [25.0, 80.0];
/// The side of the square that the crowd stands on, in metres.
const SIDE: f32 = 1_000.0;
/// The camera goes round a circle, so that it never leaves the crowd. These are in metres and seconds.
const CAMERA_SPEED: f32 = 10.0;
const CAMERA_RADIUS: f32 = 300.0;
const CAMERA_HEIGHT: f32 = 2.0;

pub struct View {
    bands: Bands,
    seconds: f64,
    pub instances: Vec<Instance>,
}

impl View {
    /// Scatters the crowd, and gives it its first levels.
    pub fn new(crowd: &mut Crowd, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(!seed);
        for character in crowd.characters().collect::<Vec<_>>() {
            let [x, z, turns] = [(); 3].map(|()| random.f32() - 0.5);
            crowd
                .set_world(character, Motion { translation: [x * SIDE, 0.0, z * SIDE], yaw: turns * TAU })?;
        }
        let bands = Bands::new(LEVELS[0]).beyond(BOUNDARIES[0], LEVELS[1]).beyond(BOUNDARIES[1], LEVELS[2]);
        let view = Self { bands, seconds: 0.0, instances: Vec::new() };
        crowd.set_details_by_camera(&view.bands, &view.camera())?;
        Ok(view)
    }

    fn camera(&self) -> Camera {
        let (sine, cosine) = libm::sincosf(self.seconds as f32 * CAMERA_SPEED / CAMERA_RADIUS);
        Camera::at([sine * CAMERA_RADIUS, CAMERA_HEIGHT, cosine * CAMERA_RADIUS])
    }

    pub fn frame(&mut self, crowd: &mut Crowd, dt: f64, poses: &mut PoseBuffer) -> Result<()> {
        self.seconds += dt;
        crowd.set_details_by_camera(&self.bands, &self.camera())?;
        if poses.len() < crowd.pose_count() * crowd.rig().pose_len(Space::Skinning) {
            *poses = crowd.rig().pose_buffer(Space::Skinning, crowd.pose_count() * 5 / 4)?;
        }
        self.instances.resize(crowd.instance_count(), Instance::NONE);
        Ok(crowd.update(dt, Output::from(poses).with_instances(&mut self.instances))?)
    }
}
