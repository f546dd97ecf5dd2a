//! A buffer of poses that the library owns.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::format::{Encoding, Format, Space};
use super::tables::PoseTables;
use crate::base::error::{Result, error};
use crate::base::transform::{Matrix, Transform};
use crate::simd::Line;

/// A cache-aligned buffer for the joints and curves of many poses, from
/// [`Rig::pose_buffer`](crate::Rig::pose_buffer). It dereferences to the joints' floats.
///
/// ```
/// use throng::{Crowd, Space, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// crowd.spawn_many(10)?;
/// let mut poses = rig.pose_buffer(Space::Model, crowd.pose_count())?;
/// crowd.update(1.0 / 60.0, &mut poses)?;
///
/// assert_eq!(poses.matrices(9).len(), rig.skeleton().joints().len());
/// assert_eq!(poses.len(), 10 * rig.pose_len(Space::Model)); // all the floats, for one upload
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PoseBuffer {
    pub(super) format: Format,
    lines: Vec<Line>,
    len: usize,
    stride: usize,
    curves: Vec<f32>,
    curve_stride: usize,
    pub(super) serial: Serial,
}

/// Tells a new object from an old one whose address it was given.
#[derive(Debug)]
pub(super) struct Serial(pub usize);

impl Serial {
    pub fn new() -> Self {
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
    pub(crate) fn new(tables: &PoseTables, format: Format, poses: usize) -> Result<Self> {
        tables.plan(format).check_format(format)?;
        let (stride, curve_stride) = (tables.stride(format), tables.layout.curves.len());
        let len = poses.saturating_mul(stride);
        let lines = bytemuck::try_zeroed_vec(len.div_ceil(16));
        match (lines, bytemuck::try_zeroed_vec(poses.saturating_mul(curve_stride))) {
            (Ok(lines), Ok(curves)) => {
                Ok(Self { format, lines, len, stride, curves, curve_stride, serial: Serial::new() })
            }
            _ => Err(error!(Limit, "no memory for {poses} poses of {} bytes", 4 * stride)),
        }
    }

    pub(super) fn joints_and_curves(&mut self) -> (&mut [f32], &mut [f32]) {
        (&mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len], &mut self.curves)
    }

    /// Returns the floats of one pose's joints, in any format.
    ///
    /// # Panics
    /// Panics if there is no such pose.
    pub fn joints(&self, pose: usize) -> &[f32] {
        &self[pose * self.stride..][..self.stride]
    }

    /// Returns the 3x4 matrices of one pose.
    ///
    /// # Panics
    /// Panics if there is no such pose, or the buffer holds [`Space::Local`] or another encoding than 3x4 matrices.
    pub fn matrices(&self, pose: usize) -> &[Matrix] {
        assert!(self.format.space != Space::Local, "a buffer of local transforms holds no matrices");
        assert!(
            self.format.encoding == Encoding::Matrix3x4,
            "the buffer holds no 3x4 matrices; use `joints`"
        );
        bytemuck::cast_slice(self.joints(pose))
    }

    /// Returns the local transforms of one pose.
    ///
    /// # Panics
    /// Panics if there is no such pose, or the buffer does not hold [`Space::Local`].
    pub fn transforms(&self, pose: usize) -> &[Transform] {
        assert!(self.format.space == Space::Local, "a buffer of matrices holds no local transforms");
        bytemuck::cast_slice(self.joints(pose))
    }

    /// Returns the curves' values for every pose, end to end.
    pub fn all_curves(&self) -> &[f32] {
        &self.curves
    }

    /// Returns the curves' values for one pose, in the order of [`Rig::curves`](crate::Rig::curves).
    ///
    /// # Panics
    /// Panics if there is no such pose, unless the rig has no curves.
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
        self.joints_and_curves().0
    }
}
