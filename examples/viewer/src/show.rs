//! Runs a scene under a camera, whose distance and frustum set the level of detail.

use std::time::{Duration, Instant};

use anyhow::Result;
use throng::{Bands, Camera, Detail, Instance, Output, PoseBuffer, Space};

use crate::scenes::{Scene, Stage};

/// In characters' sizes: where poses come half as often, and where they are shared.
const MIDDLE: f32 = 14.0;
const FAR: f32 = 32.0;
/// For a far character that needs a pose of its own. Its priority sets it apart from the middle level.
const FAR_BUT_OWN: Detail = Detail::FULL.pose_every(2).priority(2);
/// Outputs are written in turn, so that none is changed while the last picture is drawn from it.
pub const OUTPUTS: usize = 2;

pub struct Buffers {
    pub poses: PoseBuffer,
    pub instances: Vec<Instance>,
}

pub struct Show {
    pub stage: Stage,
    pub scene: Box<dyn Scene>,
    pub outputs: [Buffers; OUTPUTS],
    /// The output that the last frame wrote, and how many of its records count.
    pub turn: usize,
    pub instance_count: usize,
    /// The wall time of the last frame's animation.
    pub took: Duration,
    bands: Bands,
}

impl Show {
    pub fn new((stage, scene): (Stage, Box<dyn Scene>)) -> Result<Self> {
        let empty = || -> Result<_> {
            Ok(Buffers { poses: stage.crowd.rig().pose_buffer(Space::Skinning, 0)?, instances: Vec::new() })
        };
        // Scenes steer on every frame, so everyone in view is stepped on every frame.
        let bands = Bands::new(Detail::FULL)
            .beyond(MIDDLE * stage.size, Detail::FULL.pose_every(2))
            .beyond(FAR * stage.size, Detail::SHARED)
            .beyond(f32::INFINITY, Detail::UNSEEN)
            .except(FAR_BUT_OWN);
        let outputs = [empty()?, empty()?];
        Ok(Self { stage, scene, outputs, turn: 0, instance_count: 0, took: Duration::ZERO, bands })
    }

    /// `aspect` is the picture's width over its height.
    pub fn frame(&mut self, dt: f32, aspect: f32) -> Result<()> {
        if dt > 0.0 {
            self.scene.direct(&mut self.stage, dt)?;
        }
        self.choose_details(aspect)?;
        let (crowd, turn) = (&mut self.stage.crowd, (self.turn + 1) % OUTPUTS);
        let Buffers { poses, instances } = &mut self.outputs[turn];
        if poses.len() < crowd.pose_count() * crowd.rig().pose_len(Space::Skinning) {
            *poses = crowd.rig().pose_buffer(Space::Skinning, crowd.pose_count() * 5 / 4)?;
        }
        if instances.len() < crowd.instance_count() {
            instances.resize(crowd.instance_count() * 5 / 4, Instance::NONE);
        }
        crowd.name_output(turn)?;
        let start = Instant::now();
        crowd.update(dt.into(), Output::from(poses).with_instances(instances))?;
        (self.took, self.turn, self.instance_count) = (start.elapsed(), turn, crowd.instance_count());
        // Scenes steer by these; drawing does not read them.
        Ok(crowd.worlds(&mut self.stage.worlds)?)
    }

    /// Whether a record's character is far enough for the cheaper shape.
    pub fn is_far(&self, instance: &Instance) -> bool {
        let crowd = &self.stage.crowd;
        let detail =
            crowd.character(instance.row as usize).and_then(|character| crowd.detail(character).ok());
        detail == Some(Detail::SHARED) || detail == Some(FAR_BUT_OWN)
    }

    fn choose_details(&mut self, aspect: f32) -> Result<()> {
        let Stage { crowd, characters, needs_own_pose, size, floor, camera, .. } = &mut self.stage;
        // An asset need not stand on its origin.
        let radius = 2.0 * *size + floor.abs();
        let camera = Camera::at(camera.eye().into()).seeing(camera.matrix(aspect).to_cols_array_2d(), radius);
        crowd.set_details_by_camera(&self.bands, &camera)?;
        for (&character, &needs_own_pose) in characters.iter().zip(&*needs_own_pose) {
            let (from, to) =
                if needs_own_pose { (Detail::SHARED, FAR_BUT_OWN) } else { (FAR_BUT_OWN, Detail::SHARED) };
            if crowd.detail(character)? == from {
                crowd.set_detail(character, to)?;
            }
        }
        Ok(())
    }
}
