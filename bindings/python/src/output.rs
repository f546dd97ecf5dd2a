//! The arguments that say where poses go, and in what form.

use pyo3::prelude::*;
use throng::limits::OUTPUTS;
use throng::{Encoding, Output, Space};
use throng_flat::{Rig, error, formats};

use crate::arrays::{Any, Out, instance_words};
use crate::errors::{Error, Result};
use crate::records::{choice, is};
use crate::sockets::Sockets;

/// In the order of their numbers.
const SPACES: [&str; 5] = ["local", "model", "skinning", "world", "world_skinning"];
const ENCODINGS: [(&str, u32); 4] = [
    ("matrix3x4", 0),
    ("matrix4x4", formats::AS_MATRIX_4X4),
    ("dual_quaternion", formats::AS_DUAL_QUATERNION),
    ("scaled_dual_quaternion", formats::AS_SCALED_DUAL_QUATERNION),
];

/// A `space` argument: a space's name, or a `Format`.
#[derive(Clone, Copy)]
pub struct Format {
    pub inner: throng::Format,
    space_name: &'static str,
}

impl Format {
    pub const MODEL: Self = Self { inner: Space::Model.encoded(Encoding::Matrix3x4), space_name: "model" };
    pub const SKINNING: Self =
        Self { inner: Space::Skinning.encoded(Encoding::Matrix3x4), space_name: "skinning" };

    fn new(value: &Any) -> Result<Self> {
        let (space, flags) = match value.extract::<String>() {
            Ok(space) => (space, 0),
            Err(_) if is(value, "Format")? => {
                let encoding: String = value.getattr("encoding")?.extract()?;
                let encoding =
                    ENCODINGS[choice("encoding", &encoding, &ENCODINGS.map(|known| known.0))? as usize].1;
                let repeats = value.getattr("repeated_skins")?.is_truthy()?;
                let skins = if repeats { 0 } else { formats::WITHOUT_REPEATED_SKINS };
                (value.getattr("space")?.extract()?, encoding | skins)
            }
            Err(_) => return Err(error!(WrongType, "space must be a name or a Format, not {value}").into()),
        };
        let space = choice("space", &space, &SPACES)?;
        Ok(Self { inner: formats::format(space | flags)?, space_name: SPACES[space as usize] })
    }

    /// That of an array of `count` times `joints`.
    pub fn shape(self, count: usize, joints: usize) -> Vec<usize> {
        match (self.inner.space(), self.inner.encoding()) {
            (Space::Local, _) => vec![count, joints, 10],
            (_, encoding) => vec![count, joints, encoding.floats() / 4, 4],
        }
    }

    pub fn pose_shape(self, rig: &Rig, poses: usize) -> Vec<usize> {
        let floats: usize = self.shape(1, 1).iter().product();
        self.shape(poses, rig.pose_len(self.inner) / floats)
    }
}

impl FromPyObject<'_, '_> for Format {
    type Error = Error;

    fn extract(value: Borrowed<PyAny>) -> Result<Self> {
        Self::new(&value)
    }
}

/// A `sockets` argument: which to write, and where.
pub type SocketsOut<'py> = (Bound<'py, Sockets>, Any<'py>);

/// The arguments of a call that poses.
pub struct Poses<'a, 'py> {
    pub space: Format,
    pub out: Option<&'a Any<'py>>,
    pub curves: Option<&'a Any<'py>>,
    pub sockets: Option<SocketsOut<'py>>,
    /// With how many records are written.
    pub instances: Option<(&'a Any<'py>, usize)>,
}

impl<'py> Poses<'_, 'py> {
    /// Calls `work` with the GIL released, and returns the joints.
    pub fn write<E: Send>(
        &self,
        py: Python<'py>,
        (rig, count): (&Rig, usize),
        work: impl FnOnce(Output) -> std::result::Result<(), E> + Send,
    ) -> Result<Any<'py>>
    where
        Error: From<E>,
    {
        let (space, curve_shape) = (self.space, [count, rig.curves().len()]);
        let mut curves =
            self.curves.map(|out| Out::new(py, "curves", Some(out), &curve_shape)).transpose()?;
        let name = format!("out for {} space", space.space_name);
        let mut joints = Out::new(py, &name, self.out, &space.pose_shape(rig, count))?;
        let mut instances = self.instances.map(|(out, count)| instance_words(out, count)).transpose()?;
        if self.sockets.as_ref().is_some_and(|(_, out)| out.is_none()) {
            return Err(error!(WrongType, "sockets must be a set and an array to write to, not None").into());
        }
        let sockets = self.sockets.as_ref().map(|(set, out)| {
            let (set, space) =
                (&set.get().0, if space.inner.space() == Space::Local { Format::MODEL } else { space });
            Out::new(py, "sockets", Some(out), &space.shape(count, set.len())).map(|out| (set, out))
        });
        let mut sockets = sockets.transpose()?;

        let mut output = Output::new(space.inner, joints.items());
        if let Some(curves) = &mut curves {
            output = output.with_curves(curves.items());
        }
        if let Some((set, sockets)) = &mut sockets {
            output = output.with_sockets(set, sockets.items());
        }
        if let Some(words) = &mut instances {
            output = output.with_instances(bytemuck::cast_slice_mut(words.items()));
        }
        py.detach(|| work(output))?;
        Ok(joints.into_any())
    }
}

/// By output, the arrays that were last written. While they live, no new array can be mistaken for them.
#[derive(Default)]
pub struct Written {
    pub name: usize,
    poses: [[Option<Py<PyAny>>; 3]; OUTPUTS],
    instances: [Option<Py<PyAny>>; OUTPUTS],
}

impl Written {
    pub fn keep<'py>(&mut self, joints: &Any<'py>, poses: &Poses<'_, 'py>) {
        let arrays = [Some(joints), poses.curves, poses.sockets.as_ref().map(|(_, out)| out)];
        self.poses[self.name] = arrays.map(|array| array.map(|array| array.clone().unbind()));
        // The crowd remembers these through frames that write none.
        if let Some((instances, _)) = poses.instances {
            self.instances[self.name] = Some(instances.clone().unbind());
        }
    }
}
