//! Runs a scene under a camera, whose distance and frustum set the level of detail.

use std::time::{Duration, Instant};

use anyhow::Result;
use glam::Vec3;
use throng::{Bands, Detail, PoseBuffer, Space};

use crate::scenes::{Scene, Stage};

/// In characters' sizes: where poses come half as often, and where they are shared.
const MIDDLE: f32 = 14.0;
pub const FAR: f32 = 32.0;

pub struct Show {
    pub stage: Stage,
    pub scene: Box<dyn Scene>,
    pub poses: PoseBuffer,
    /// By row: from the eye in characters' sizes, or infinite if out of view.
    pub distances: Vec<f32>,
    pub pose_indices: Vec<u32>,
    /// The wall time of the last frame's animation.
    pub took: Duration,
    wanted: Vec<f32>,
}

impl Show {
    pub fn new((stage, scene): (Stage, Box<dyn Scene>)) -> Result<Self> {
        let (poses, count) = (stage.crowd.rig().pose_buffer(Space::Skinning, 0)?, stage.characters.len());
        Ok(Self {
            stage,
            scene,
            poses,
            distances: vec![0.0; count],
            pose_indices: vec![0; count],
            took: Duration::ZERO,
            wanted: Vec::new(),
        })
    }

    /// `aspect` is the picture's width over its height.
    pub fn frame(&mut self, dt: f32, aspect: f32) -> Result<()> {
        if dt > 0.0 {
            self.scene.direct(&mut self.stage, dt)?;
        }
        self.choose_details(aspect)?;
        let crowd = &mut self.stage.crowd;
        if self.poses.len() < crowd.pose_count() * crowd.rig().pose_len(Space::Skinning) {
            self.poses = crowd.rig().pose_buffer(Space::Skinning, crowd.pose_count() * 5 / 4)?;
            crowd.rewrite_poses();
        }
        let start = Instant::now();
        crowd.update(dt.into(), &mut self.poses)?;
        self.took = start.elapsed();
        crowd.pose_indices(&mut self.pose_indices)?;
        Ok(crowd.worlds(&mut self.stage.worlds)?)
    }

    fn choose_details(&mut self, aspect: f32) -> Result<()> {
        let Stage { crowd, worlds, needs_own_pose, size, floor, camera, .. } = &mut self.stage;
        let (matrix, eye) = (camera.matrix(aspect), camera.eye());
        for (distance, world) in self.distances.iter_mut().zip(worlds) {
            let centre = Vec3::from(world.translation) + Vec3::Y * (*floor + *size / 2.0);
            let clip = matrix * centre.extend(1.0);
            let is_in_view = clip.x.abs().max(clip.y.abs()) < clip.w + 3.0 * *size;
            *distance = if is_in_view { centre.distance(eye) / *size } else { f32::INFINITY };
        }
        let nearer = |(&distance, &is_needed): (&f32, &bool)| {
            if is_needed && distance.is_finite() { distance.min(MIDDLE * 1.5) } else { distance }
        };
        self.wanted.clear();
        self.wanted.extend(self.distances.iter().zip(&*needs_own_pose).map(nearer));
        // Scenes steer on every frame, so everyone in view is stepped on every frame.
        let bands =
            Bands::new(Detail::FULL).beyond(MIDDLE, Detail::FULL.pose_every(2)).beyond(FAR, Detail::SHARED);
        Ok(crowd.set_details_by_distance(&bands.beyond(f32::INFINITY, Detail::UNSEEN), &self.wanted)?)
    }
}
