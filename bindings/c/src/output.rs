//! Where a frame's poses, sockets and instance records go.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use throng::JointSet;
use throng_flat::formats::format;
use throng_flat::{Result, error};

use crate::pointers::{In, Out, StartsWithSize};

/// Where poses go. Pose `i` starts at `i` times `throng_rig_pose_len`.
#[repr(C)]
pub struct Output {
    /// One of the `SPACE_` numbers, perhaps joined with an `AS_` number and `WITHOUT_REPEATED_SKINS`.
    pub space: u32,
    /// Any buffer works; one aligned to 64 bytes is the fastest.
    pub joints: Out<f32>,
    /// In floats.
    pub joints_len: usize,
    /// Each pose's curves; null if they are not wanted.
    pub curves: Out<f32>,
    /// In floats.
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

/// What a renderer needs to draw one character: 32 bytes that a shader reads as they are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// Where its origin is.
    pub position: [f32; 3],
    /// Its size against the rig's: 1, or 0 in a record that stands for no one.
    pub scale: f32,
    /// The sine of its heading, which is a turn about +Y.
    pub sine: f32,
    /// The cosine of its heading.
    pub cosine: f32,
    /// Its pose index, or `THRONG_NO_POSE` if it is not to be drawn.
    pub pose: u32,
    /// Its row, or `UINT32_MAX` for no one.
    pub row: u32,
}

/// Poses, and what is written beside them. What is null and 0 is not wanted.
#[repr(C)]
pub struct Outputs {
    /// `sizeof(ThrongOutputs)`.
    pub size: usize,
    /// Where the poses go.
    pub poses: Output,
    /// Which sockets to write.
    pub socket_set: In<JointSet>,
    /// Those of each pose, so they follow what is drawn. They have the poses' encoding, and are in the world if the
    /// poses are, and otherwise in model space.
    pub sockets: Out<f32>,
    /// In floats.
    pub sockets_len: usize,
    /// A crowd writes `throng_crowd_instance_count` of them in its own order, and like poses only when they change.
    /// It needs world transforms. A receiver writes one for each row.
    pub instances: Out<Instance>,
    /// In records.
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
