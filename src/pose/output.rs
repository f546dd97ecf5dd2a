//! Where poses go.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::PoseTables;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure};
use crate::base::transform::{Matrix, Transform};
use crate::simd::Line;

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
    /// The matrices in a pose, if they are not the whole skeleton's.
    selected: Option<usize>,
    /// That of its [`PoseBuffer`], or 0.
    serial: usize,
    /// All the floats that its pass writes, if there are other outputs.
    pass_floats: usize,
}

impl<'a> Output<'a> {
    /// Writes joints to any `f32` buffer. What lies past the last pose is left alone.
    pub fn new(space: Space, joints: &'a mut [f32]) -> Self {
        Self { space, joints, curves: None, selected: None, serial: 0, pass_floats: 0 }
    }

    pub(crate) fn of_joints(selected: usize, matrices: &'a mut [Matrix]) -> Self {
        Self { selected: Some(selected), ..Self::new(Space::Model, bytemuck::cast_slice_mut(matrices)) }
    }

    pub(crate) fn stride(&self, tables: &PoseTables) -> usize {
        self.selected.map_or_else(|| tables.stride(self.space), |matrices| 12 * matrices)
    }

    /// Also writes each pose's curves, in the order of [`Rig::curves`](crate::Rig::curves).
    #[must_use]
    pub fn with_curves(self, curves: &'a mut [f32]) -> Self {
        Self { curves: Some(curves), ..self }
    }

    /// The same buffers, as one of several outputs that take `pass_floats` in all.
    pub(crate) fn within_pass(&mut self, pass_floats: usize) -> Output<'_> {
        Output {
            space: self.space,
            joints: self.joints,
            curves: self.curves.as_deref_mut(),
            selected: self.selected,
            serial: self.serial,
            pass_floats,
        }
    }

    /// What tells it from another buffer.
    pub(crate) fn identity(&self) -> (Space, [usize; 3]) {
        (
            self.space,
            [
                self.joints.as_ptr().addr(),
                self.curves.as_ref().map_or(0, |curves| curves.as_ptr().addr()),
                self.serial,
            ],
        )
    }

    /// How many poses it holds.
    pub(crate) fn room(&self, tables: &PoseTables) -> usize {
        let for_curves =
            self.curves.as_ref().and_then(|curves| curves.len().checked_div(tables.layout.curves.len()));
        (self.joints.len() / self.stride(tables)).min(for_curves.unwrap_or(usize::MAX))
    }

    pub(crate) fn check(&self, tables: &PoseTables, poses: usize) -> Result<()> {
        let curves = self.curves.as_ref().map(|curves| (curves.len(), tables.layout.curves.len(), "curves"));
        for (has, stride, what) in
            [(self.joints.len(), self.stride(tables), "joints")].into_iter().chain(curves)
        {
            let needs = poses.saturating_mul(stride);
            ensure!(
                has >= needs,
                BufferSize,
                "{poses} poses need {needs} floats of {what}, but the buffer has {has}"
            );
        }
        Ok(())
    }

    /// The room for that many poses, which [`Output::check`] has found to be there.
    pub(crate) fn portion(self, tables: &PoseTables, poses: usize) -> Portion<'a> {
        let strides = [self.stride(tables), tables.layout.curves.len()];
        let stream = self.pass_floats.max(poses * strides[0]) > STREAMED_FLOATS;
        let curves = self.curves.unwrap_or_default();
        Portion { space: self.space, joints: self.joints, curves, strides, stream }.split_at(poses).0
    }
}

impl<'a> From<&'a mut PoseBuffer> for Output<'a> {
    fn from(buffer: &'a mut PoseBuffer) -> Self {
        let joints = &mut bytemuck::cast_slice_mut(&mut buffer.lines)[..buffer.len];
        Self { serial: buffer.serial.0, ..Self::new(buffer.space, joints).with_curves(&mut buffer.curves) }
    }
}

/// A part of an [`Output`].
pub(crate) struct Portion<'a> {
    pub space: Space,
    pub joints: &'a mut [f32],
    /// Empty if curves are not wanted.
    pub curves: &'a mut [f32],
    pub strides: [usize; 2],
    pub stream: bool,
}

impl Portion<'_> {
    fn split_at(self, poses: usize) -> (Self, Self) {
        let Self { space, joints, curves, strides, stream } = self;
        let (joints, more_joints) = joints.split_at_mut(joints.len().min(poses * strides[0]));
        let (curves, more_curves) = curves.split_at_mut(curves.len().min(poses * strides[1]));
        (
            Self { space, joints, curves, strides, stream },
            Self { space, joints: more_joints, curves: more_curves, strides, stream },
        )
    }

    pub fn skip(self, poses: usize) -> Self {
        self.split_at(poses).1
    }
}

impl Divisible for Portion<'_> {
    fn batches(&self) -> usize {
        self.joints.len().div_ceil(BATCH * self.strides[0])
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        self.split_at(batches * BATCH)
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
    serial: Serial,
}

/// Tells a new buffer from an old one whose address it was given.
#[derive(Debug)]
struct Serial(usize);

impl Serial {
    fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Serial {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl PoseBuffer {
    pub(crate) fn new(tables: &PoseTables, space: Space, poses: usize) -> Result<Self> {
        let (stride, curve_stride) = (tables.stride(space), tables.layout.curves.len());
        let len = poses.saturating_mul(stride);
        let lines = bytemuck::try_zeroed_vec(len.div_ceil(16));
        match (lines, bytemuck::try_zeroed_vec(poses.saturating_mul(curve_stride))) {
            (Ok(lines), Ok(curves)) => {
                Ok(Self { space, lines, len, stride, curves, curve_stride, serial: Serial::new() })
            }
            _ => {
                Err(crate::base::error::error!(Limit, "no memory for {poses} poses of {} bytes", 4 * stride))
            }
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
