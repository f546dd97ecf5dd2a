//! A picture of a crowd as it stands, of its meshes or of its skeletons.

use anyhow::{Context, Result};
use glam::{Mat4, Vec3};
use throng::{Crowd, Instance, Mesh, Output, PoseBuffer, Space};
use tiny_skia::Pixmap;

use super::lens::{Camera, Lens};
use super::meshes::Meshes;
use super::sticks::Sticks;
use crate::stage::{self, Stage};

/// What is drawn of each character.
pub enum Style {
    Skeleton,
    /// With how much of its own colour tints them, from 0 to 1.
    Meshes(f32),
    /// The built-in character's meshes, whose shirt takes its own colour.
    Shirts,
}

enum Subject {
    Bones(Vec<[usize; 2]>),
    Meshes(Meshes),
}

/// Draws a crowd whose characters all have full detail. They stand in rows, or follow their root motion from there.
pub struct Painter {
    stage: Stage,
    subject: Subject,
    poses: PoseBuffer,
}

impl Painter {
    /// A rig with no meshes gets its skeleton, whatever the style.
    pub fn new(crowd: &Crowd, style: &Style, scatter: f32) -> Result<Self> {
        let rig = crowd.rig();
        let has_meshes = !matches!(style, Style::Skeleton) && stage::has_meshes(rig);
        let poses = rig.pose_buffer(if has_meshes { Space::Skinning } else { Space::Model }, crowd.len())?;
        let tint = |mesh: &Mesh| match *style {
            Style::Meshes(tint) => tint,
            _ => f32::from(mesh.name == "shirt"),
        };
        let subject = if has_meshes {
            Subject::Meshes(Meshes::new(rig, tint)?)
        } else {
            Subject::Bones(stage::bones(rig))
        };
        Ok(Self { stage: Stage::new(crowd, has_meshes, scatter)?, subject, poses })
    }

    pub fn draw(&mut self, crowd: &mut Crowd, camera: &Camera) -> Result<Pixmap> {
        let Self { stage, subject, poses } = self;
        let mut records = vec![Instance::NONE; crowd.instance_count()];
        // The records are new, which the crowd cannot tell if they have the address of the last.
        crowd.rewrite_poses();
        crowd.pose(Output::from(&mut *poses).with_instances(&mut records))?;
        let places = (0..crowd.len()).map(|index| Mat4::from_translation(stage.place(index)));
        let worlds: Vec<Mat4> =
            places.zip(&records).map(|(place, record)| place * Mat4::from(record.matrix())).collect();

        let ([width, height], lens) = (camera.pixels, &Lens::new(stage, camera));
        let mut pixmap = Pixmap::new(width, height).context("the picture's size must be at least 1x1")?;
        let middle: Vec3 = stage.centre + camera.shift;
        match subject {
            Subject::Bones(bones) => Sticks { stage, lens, bones }.draw(&mut pixmap, poses, &worlds, middle),
            Subject::Meshes(meshes) => meshes.draw(&mut pixmap, (stage, lens), crowd, poses, &worlds)?,
        }
        Ok(pixmap)
    }
}
