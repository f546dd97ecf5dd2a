//! Where a frame's poses, sockets and instance records go.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use throng::JointSet;
use throng_flat::formats::format;
use throng_flat::{Result, error};

use crate::pointers::{In, Out, StartsWithSize};

/// The buffers that poses are written to, and their format. Pose `i` starts at `i` times `throng_rig_pose_len`.
#[repr(C)]
pub struct Output {
    /// The poses' format: one of the `SPACE_` numbers, perhaps joined by `|` with an `AS_` number and
    /// `WITHOUT_REPEATED_SKINS`.
    pub space: u32,
    /// The buffer for the poses' joints. Any buffer works; one aligned to 64 bytes is the fastest.
    pub joints: Out<f32>,
    /// The length of `joints`, in floats.
    pub joints_len: usize,
    /// The buffer for each pose's curves, or null if they are not wanted.
    pub curves: Out<f32>,
    /// The length of `curves`, in floats.
    pub curves_len: usize,
}

impl Output {
    pub fn resolve(&mut self) -> Result<throng::Output<'_>> {
        check_apart(&self.spans())?;
        let output = throng::Output::new(format(self.space)?, self.joints.array(self.joints_len, "joints")?);
        let curves = self.curves.optional_array(self.curves_len, "curves")?;
        Ok(curves.into_iter().fold(output, throng::Output::with_curves))
    }

    fn spans(&self) -> [(&'static str, Range<usize>); 2] {
        [("joints", self.joints.span(self.joints_len)), ("curves", self.curves.span(self.curves_len))]
    }
}

/// An instance record, which is what a renderer needs to draw one character: 32 bytes that a shader reads as they are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// The position of the character's origin in the world.
    pub position: [f32; 3],
    /// The character's size against the rig's: 1, or 0 in a record that stands for no one.
    pub scale: f32,
    /// The sine of the character's heading, which is a turn about +Y.
    pub sine: f32,
    /// The cosine of the character's heading.
    pub cosine: f32,
    /// The character's pose index, or `THRONG_NO_POSE` if it is not to be drawn.
    pub pose: u32,
    /// The character's row, or `UINT32_MAX` in a record that stands for no one.
    pub row: u32,
}

/// The buffers for poses, and for the sockets and instance records that are written beside them. A buffer that is null,
/// with a length of 0, is not wanted.
#[repr(C)]
pub struct Outputs {
    /// The size of this struct: set it to `sizeof(ThrongOutputs)`.
    pub size: usize,
    /// The buffers that the poses are written to, and their format.
    pub poses: Output,
    /// The set of sockets to write, or null for none.
    pub socket_set: In<JointSet>,
    /// The buffer for the sockets of each pose, which therefore follow what is drawn. They have the poses' encoding,
    /// and are in the world if the poses are, and otherwise in model space.
    pub sockets: Out<f32>,
    /// The length of `sockets`, in floats.
    pub sockets_len: usize,
    /// The buffer for instance records. A crowd writes `throng_crowd_instance_count` of them in its own order, and like
    /// poses only when they change; it must keep world transforms. A receiver writes one for each row.
    pub instances: Out<Instance>,
    /// The length of `instances`, in records.
    pub instances_len: usize,
}

impl StartsWithSize for Outputs {}

impl Outputs {
    pub fn resolve(&mut self) -> Result<throng::Output<'_>> {
        let [joints, curves] = self.poses.spans();
        let sockets = ("sockets", self.sockets.span(self.sockets_len));
        check_apart(&[joints, curves, sockets, ("instances", self.instances.span(self.instances_len))])?;
        let mut output = self.poses.resolve()?;
        let sockets = self.sockets.optional_array(self.sockets_len, "sockets")?;
        if sockets.is_some() || self.socket_set.optional("socket_set")?.is_some() {
            output = output.with_sockets(self.socket_set.get("socket_set")?, sockets.unwrap_or_default());
        }
        if let Some(instances) = self.instances.optional_array(self.instances_len, "instances")? {
            output = output.with_instances(bytemuck::cast_slice_mut(instances));
        }
        Ok(output)
    }
}

/// Whether two spans of addresses share a byte.
pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

fn check_apart(spans: &[(&str, Range<usize>)]) -> Result<()> {
    for (index, (name, span)) in spans.iter().enumerate() {
        if let Some((earlier, _)) = spans[..index].iter().find(|(_, other)| overlap(span, other)) {
            return Err(error!(Invalid, "`{earlier}` and `{name}` overlap"));
        }
    }
    Ok(())
}
