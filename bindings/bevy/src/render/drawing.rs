//! What is kept for each crowd that is drawn.

use std::ops::Range;

use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use throng::{PoseBuffer, Rig};

use super::material::CharacterMaterial;
use crate::crowds::CrowdRig;
use crate::model::Model;
use crate::poses::Poses;

/// Fewer poses than this are not worth a task.
const POSES_A_TASK: usize = 1_024;

#[derive(Component)]
pub(super) struct Drawing {
    pub model: Model,
    /// One for each of the model's parts.
    pub materials: Vec<Handle<CharacterMaterial>>,
    /// The poses that have been written since the last frame was drawn.
    pub fresh: Vec<Range<usize>>,
    /// The least and greatest corners of a box round each pose.
    pub boxes: Vec<[Vec3; 2]>,
}

/// An entity that draws one of a crowd's parts.
#[derive(Component)]
pub(super) struct Part {
    pub crowd: Entity,
    /// Among the model's parts.
    pub index: usize,
    pub mesh_level: usize,
}

pub(super) fn measure_poses(mut crowds: Query<(&CrowdRig, &mut Poses, &mut Drawing)>) {
    for (CrowdRig { rig, .. }, mut poses, drawing) in &mut crowds {
        let Drawing { fresh, boxes, model, .. } = drawing.into_inner();
        poses.take_fresh(fresh);
        boxes.resize(poses.count, model.rest);
        let (Some(buffer), fresh) = (&poses.buffer, &*fresh) else { continue };
        if boxes.len() <= POSES_A_TASK {
            measure(rig, buffer, fresh, 0, boxes);
            continue;
        }
        ComputeTaskPool::get().scope(|scope| {
            for (boxes, first) in boxes.chunks_mut(POSES_A_TASK).zip((0..).step_by(POSES_A_TASK)) {
                scope.spawn(async move { measure(rig, buffer, fresh, first, boxes) });
            }
        });
    }
}

/// Measures those of the fresh poses that `boxes` stands for, which starts at pose `first`.
fn measure(rig: &Rig, buffer: &PoseBuffer, fresh: &[Range<usize>], first: usize, boxes: &mut [[Vec3; 2]]) {
    let end = first + boxes.len();
    for pose in fresh.iter().flat_map(|range| range.start.max(first)..range.end.min(end)) {
        if let Ok(corners) = rig.bounds(buffer.matrices(pose)) {
            boxes[pose - first] = corners.map(Vec3::from);
        }
    }
}
