//! The buffers that a crowd's frame is written to.

use std::ops::Range;

use bevy::prelude::*;
use throng::{Format, Instance, JointSet, Matrix, Output, PoseBuffer, Rig, Space};

/// Poses are marked as fresh in runs of this many, as a crowd writes them in batches.
const POSES_A_RUN: usize = 64;
const MATRIX_FLOATS: usize = 12;

pub(crate) fn format() -> Format {
    Format::from(Space::Skinning).without_repeated_skins()
}

/// Room for a count that may go on rising.
pub(crate) fn with_headroom(count: usize) -> usize {
    count + count / 4
}

#[derive(Component, Default)]
pub(crate) struct Poses {
    pub is_drawn: bool,
    pub buffer: Option<PoseBuffer>,
    /// How many poses are in use, and how many there is room for.
    pub count: usize,
    capacity: usize,
    /// For each run of poses, whether it was written since it was last drawn.
    fresh: Vec<bool>,
    instances: Vec<Instance>,
    /// Each character's pose index and scale, by row.
    pub by_row: Vec<(u32, f32)>,
    /// The joints that have had riders, and their matrices in every pose.
    ridden: Vec<usize>,
    socket_set: Option<JointSet>,
    sockets: Vec<f32>,
}

impl Poses {
    pub fn are_wanted(&self) -> bool {
        self.is_drawn || self.socket_set.is_some()
    }

    /// Makes room for a frame.
    pub fn output(&mut self, rig: &Rig, poses: usize, instances: usize) -> throng::Result<Output<'_>> {
        let buffer = match self.buffer.take().filter(|_| poses <= self.capacity) {
            Some(buffer) => buffer,
            None => rig
                .pose_buffer(format(), with_headroom(poses))
                .inspect(|_| self.capacity = with_headroom(poses))?,
        };
        self.count = poses;
        self.fresh.resize(self.capacity.div_ceil(POSES_A_RUN), false);
        self.sockets.resize(self.capacity * self.ridden.len() * MATRIX_FLOATS, 0.0);
        if self.instances.len() < instances {
            self.instances.resize(with_headroom(instances), Instance::NONE);
        }
        let output = Output::from(self.buffer.insert(buffer)).with_instances(&mut self.instances);
        Ok(match &self.socket_set {
            Some(set) => output.with_sockets(set, &mut self.sockets),
            None => output,
        })
    }

    /// Takes note of what a frame wrote.
    pub fn note(
        &mut self,
        rows: usize,
        poses: &[Range<usize>],
        instances: impl Iterator<Item = Range<usize>>,
    ) {
        for range in poses {
            self.fresh[range.start / POSES_A_RUN..range.end.div_ceil(POSES_A_RUN)].fill(true);
        }
        self.by_row.resize(rows, (Instance::NONE.pose, 0.0));
        for instance in instances.flat_map(|range| &self.instances[range]) {
            if let Some(own) = self.by_row.get_mut(instance.row as usize) {
                *own = (instance.pose, instance.scale);
            }
        }
    }

    /// Replaces `ranges` with the poses that were written since the last call.
    #[cfg(feature = "render")]
    pub fn take_fresh(&mut self, ranges: &mut Vec<Range<usize>>) {
        ranges.clear();
        for (start, is_fresh) in (0..self.count).step_by(POSES_A_RUN).zip(&mut self.fresh) {
            let end = self.count.min(start + POSES_A_RUN);
            match ranges.last_mut() {
                _ if !std::mem::take(is_fresh) => {}
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
    }

    /// The index of a joint's socket, which is written from the next frame on.
    pub fn add_socket(&mut self, rig: &Rig, joint: &str) -> throng::Result<usize> {
        let joint = rig.find_joint(joint)?;
        if let Some(known) = self.ridden.iter().position(|&known| known == joint) {
            return Ok(known);
        }
        self.socket_set = Some(rig.select_joints(&[&self.ridden[..], &[joint]].concat())?);
        self.ridden.push(joint);
        Ok(self.ridden.len() - 1)
    }

    /// A socket's matrix in its character's frame, with that one's scale; `None` if the character has no pose.
    pub fn socket(&self, row: usize, socket: usize) -> Option<Mat4> {
        let &(pose, scale) = self.by_row.get(row).filter(|(pose, _)| (*pose as usize) < self.count)?;
        let start = (pose as usize * self.ridden.len() + socket) * MATRIX_FLOATS;
        let floats: &[[f32; 4]] = self.sockets.get(start..start + MATRIX_FLOATS)?.as_chunks().0;
        Some(Mat4::from_scale(Vec3::splat(scale)) * to_mat4(&Matrix { rows: *floats.first_chunk()? }))
    }
}

pub(crate) fn to_mat4(matrix: &Matrix) -> Mat4 {
    let [x, y, z] = matrix.rows.map(Vec4::from);
    Mat4::from_cols(x, y, z, Vec4::W).transpose()
}
