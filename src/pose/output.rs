//! Where poses go.

use std::ops::{Deref, DerefMut};

use rayon::prelude::*;

use super::{BATCH, PoseTables};
use crate::error::{Result, ensure};
use crate::simd::Line;
use crate::{Matrix, Transform};

/// Outputs of more floats than this would only push everything else out of the cache.
const STREAMED_FLOATS: usize = 1 << 19;

/// The form in which joints are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// A [`Transform`] for each joint of the skeleton, relative to its parent.
    Local,
    /// A [`Matrix`] for each joint of the skeleton, relative to the character.
    Model,
    /// A [`Matrix`] for each joint of each skin, in the order that meshes' joint indices use: model times
    /// inverse bind. With no skin, the same as [`Space::Model`].
    Skinning,
}

/// The caller's buffers for a set of poses. Pose `i` starts at `i * rig.pose_len(space)`.
#[derive(Debug)]
pub struct Output<'a> {
    space: Space,
    joints: &'a mut [f32],
    curves: Option<&'a mut [f32]>,
}

impl<'a> Output<'a> {
    /// Writes joints to any `f32` buffer. What lies past the last pose is left alone.
    pub fn new(space: Space, joints: &'a mut [f32]) -> Self {
        Self { space, joints, curves: None }
    }

    /// Also writes each pose's curves, in the order of [`Rig::curves`](crate::Rig::curves).
    #[must_use]
    pub fn with_curves(self, curves: &'a mut [f32]) -> Self {
        Self { curves: Some(curves), ..self }
    }

    /// Checks the buffers' sizes and cuts them into one portion a batch.
    pub(crate) fn portions(
        self,
        tables: &PoseTables,
        poses: usize,
    ) -> Result<Portions<'a>> {
        let (stride, curve_stride) = (tables.stride(self.space), tables.layout.curves.len());
        let fit = |buffer: &'a mut [f32], stride: usize, what: &str| {
            let (has, needs) = (buffer.len(), poses * stride);
            ensure!(has >= needs, BufferSize, "{poses} poses need {needs} floats of {what}, but the buffer has {has}");
            Ok(&mut buffer[..needs])
        };
        let joints = fit(self.joints, stride, "joints")?;
        let curves = self.curves.map(|curves| fit(curves, curve_stride, "curves")).transpose()?;
        Ok(Portions { space: self.space, joints, curves: curves.unwrap_or_default(), stride, curve_stride })
    }
}

impl<'a> From<&'a mut PoseBuffer> for Output<'a> {
    fn from(buffer: &'a mut PoseBuffer) -> Self {
        let joints = &mut bytemuck::cast_slice_mut(&mut buffer.lines)[..buffer.len];
        Self::new(buffer.space, joints).with_curves(&mut buffer.curves)
    }
}

/// An [`Output`] of the right size.
pub(crate) struct Portions<'a> {
    space: Space,
    joints: &'a mut [f32],
    curves: &'a mut [f32],
    stride: usize,
    curve_stride: usize,
}

/// One batch's part of an [`Output`].
pub(crate) struct Portion<'a> {
    pub space: Space,
    pub joints: &'a mut [f32],
    /// Empty if curves are not wanted.
    pub curves: &'a mut [f32],
    pub stream: bool,
}

impl<'a> Portions<'a> {
    /// Calls `work` with each item and its portion, on rayon's current pool or else in order on this thread.
    pub fn zip<T: Send>(self, items: &mut [T], parallel: bool, work: impl Fn(&mut T, Portion) + Sync) {
        let Self { space, joints, curves, stride, curve_stride } = self;
        let stream = joints.len() > STREAMED_FLOATS;
        let work = |(item, joints), curves| work(item, Portion { space, joints, curves, stream });
        let (size, curves_size) = (BATCH * stride, BATCH * curve_stride.max(1));
        if !parallel {
            let mut curves = curves.chunks_mut(curves_size);
            let pairs = items.iter_mut().zip(joints.chunks_mut(size));
            return pairs.for_each(|pair| work(pair, curves.next().unwrap_or_default()));
        }
        // Small jobs, so that a thread that is held up does not hold up the frame.
        let pairs = items.par_iter_mut().zip(joints.par_chunks_mut(size)).with_max_len(4);
        if curves.is_empty() {
            pairs.for_each(|pair| work(pair, &mut []));
        } else {
            pairs.zip(curves.par_chunks_mut(curves_size)).for_each(|(pair, curves)| work(pair, curves));
        }
    }
}

/// A cache-aligned buffer for the joints and curves of many poses, from
/// [`Rig::pose_buffer`](crate::Rig::pose_buffer). It dereferences to the joints' floats.
#[derive(Clone, Debug)]
pub struct PoseBuffer {
    space: Space,
    lines: Vec<Line>,
    len: usize,
    stride: usize,
    curves: Vec<f32>,
    curve_stride: usize,
}

impl PoseBuffer {
    pub(crate) fn new(tables: &PoseTables, space: Space, poses: usize) -> Result<Self> {
        let (stride, curve_stride) = (tables.stride(space), tables.layout.curves.len());
        let len = poses.saturating_mul(stride);
        let lines = bytemuck::try_zeroed_vec(len.div_ceil(16));
        match (lines, bytemuck::try_zeroed_vec(poses.saturating_mul(curve_stride))) {
            (Ok(lines), Ok(curves)) => Ok(Self { space, lines, len, stride, curves, curve_stride }),
            _ => Err(crate::error::error!(Limit, "no memory for {poses} poses of {} bytes", 4 * stride)),
        }
    }

    fn pose(&self, index: usize) -> &[f32] {
        &self[index * self.stride..][..self.stride]
    }

    /// The matrices of one pose.
    ///
    /// # Panics
    /// If there is no such pose, or the buffer holds [`Space::Local`].
    pub fn matrices(&self, pose: usize) -> &[Matrix] {
        assert!(self.space != Space::Local, "a buffer of local transforms holds no matrices");
        bytemuck::cast_slice(self.pose(pose))
    }

    /// The local transforms of one pose.
    ///
    /// # Panics
    /// If there is no such pose, or the buffer does not hold [`Space::Local`].
    pub fn transforms(&self, pose: usize) -> &[Transform] {
        assert!(self.space == Space::Local, "a buffer of matrices holds no local transforms");
        bytemuck::cast_slice(self.pose(pose))
    }

    /// The curves of one pose.
    ///
    /// # Panics
    /// If there is no such pose.
    pub fn curves(&self, pose: usize) -> &[f32] {
        &self.curves[pose * self.curve_stride..][..self.curve_stride]
    }
}

impl Deref for PoseBuffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for PoseBuffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}
