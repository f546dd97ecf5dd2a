//! `Sockets`.

use pyo3::prelude::*;
use throng::{JointSet, Transform};
use throng_flat::error;

use crate::arrays::Any;
use crate::errors::Result;
use crate::records::{floats, is};
use crate::rig::Rig;

/// A set of sockets: a few joints of a rig, as for weapons, riders and hit boxes. Each is a name, or a `Socket` with an
/// offset.
#[pyclass(module = "throng", frozen)]
pub struct Sockets(pub JointSet);

fn socket(value: &Any) -> Result<(String, Transform)> {
    if let Ok(name) = value.extract() {
        return Ok((name, Transform::IDENTITY));
    }
    if !is(value, "Socket")? {
        return Err(error!(WrongType, "{value} is not a joint's name or a Socket").into());
    }
    let offset = Transform {
        translation: floats(value, "translation")?,
        rotation: floats(value, "rotation")?,
        scale: floats(value, "scale")?,
    };
    Ok((value.getattr("joint")?.extract()?, offset))
}

#[pymethods]
impl Sockets {
    #[new]
    fn new(rig: &Rig, sockets: Vec<Any>) -> Result<Self> {
        Ok(Self(rig.0.select_sockets(&sockets.iter().map(socket).collect::<Result<Vec<_>>>()?)?))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}
