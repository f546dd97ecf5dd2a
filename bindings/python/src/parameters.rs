//! A `Crowd`'s parameters.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use throng_flat::records::{PARAMETER_FLOAT, PARAMETER_INT, PARAMETER_VEC2, PARAMETER_VEC3};
use throng_flat::{Values, ValuesMut};

use crate::arrays::{Any, In, filled, handles};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::records::{PARAMETER_TYPES, choice};
use crate::rig::parameter_types;

#[pymethods]
impl Crowd {
    /// The type of each of the crowd's parameters, by key.
    #[getter]
    fn parameters<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        parameter_types(py, self.flat.inner.parameters())
    }

    /// Declares a parameter of the type `kind`: "float", "vec2", "vec3", "int", "bool" or "trigger". A key that the rig
    /// lacks comes into being, unless the schema is frozen.
    fn declare(&mut self, key: &str, kind: &str) -> Result<()> {
        self.flat.parameter(key, choice("kind", kind, &PARAMETER_TYPES)?)?;
        Ok(())
    }

    /// Freezes the crowd's schema, so that from now on it refuses any key that does not exist. Returns a hash of the
    /// parameters' keys and types.
    fn freeze(&mut self) -> u64 {
        self.flat.inner.freeze();
        self.flat.inner.schema_hash()
    }

    /// Writes a parameter for some characters, by default for all by row: a value each, or one for all. With `snap`, a
    /// smoothed parameter is at the values at once.
    #[pyo3(signature = (key, values, characters = None, *, snap = false))]
    fn set(
        &mut self,
        py: Python,
        key: &str,
        values: &Any,
        characters: Option<&Any>,
        snap: bool,
    ) -> Result<()> {
        let ((number, kind), who) = (self.flat.find_parameter(key)?, handles(characters)?);
        let (who, count) = (who.as_deref(), self.count(who.as_deref()));
        with_values(key, kind, values, count, |values| py.detach(|| self.flat.set(number, who, values, snap)))
    }

    /// Writes a parameter for the characters in some rows: a value each, or one for all. A long write is shared among
    /// the crowd's threads.
    fn set_rows(&mut self, py: Python, key: &str, values: &Any, rows: &Any) -> Result<()> {
        let ((number, kind), rows) = (self.flat.find_parameter(key)?, In::<u32>::new("rows", rows, &[None])?);
        let rows = &*rows;
        self.flat.inner.set_execution(self.threads.execution()?);
        with_values(key, kind, values, Some(rows.len()), |values| {
            py.detach(|| self.flat.set_rows(number, rows, values))
        })
    }

    /// Returns the values that were last written to a parameter, by row.
    fn get<'py>(&mut self, py: Python<'py>, key: &str) -> Result<Any<'py>> {
        let ((number, kind), rows) = (self.flat.find_parameter(key)?, self.flat.inner.rows());
        let mut floats =
            |shape: &[usize]| filled(py, None, shape, |out| self.flat.get(number, ValuesMut::Floats(out)));
        match kind {
            PARAMETER_FLOAT => return floats(&[rows]),
            PARAMETER_VEC2 => return floats(&[rows, 2]),
            PARAMETER_VEC3 => return floats(&[rows, 3]),
            _ => {}
        }
        let ints = filled(py, None, &[rows], |out| self.flat.get(number, ValuesMut::Ints(out)))?;
        Ok(if kind == PARAMETER_INT { ints } else { ints.call_method1("astype", ("bool",))? })
    }

    /// Watches a parameter: from now on, a step that finds a character's value changed raises an event. Returns those
    /// events' key.
    fn watch(&mut self, key: &str) -> Result<u32> {
        Ok(self.flat.watch(self.flat.find_parameter(key)?.0)?)
    }
}

/// Hands `write` the values of `count` characters, as the parameter's type has them.
fn with_values(
    key: &str,
    kind: u32,
    values: &Any,
    count: Option<usize>,
    write: impl FnOnce(Values) -> throng_flat::Result<()>,
) -> Result<()> {
    Ok(match kind {
        PARAMETER_FLOAT => write(Values::Floats(&In::new(key, values, &[count])?)),
        PARAMETER_VEC2 => write(Values::Floats(&In::new(key, values, &[count, Some(2)])?)),
        PARAMETER_VEC3 => write(Values::Floats(&In::new(key, values, &[count, Some(3)])?)),
        PARAMETER_INT => write(Values::Ints(&In::new(key, values, &[count])?)),
        _ => {
            let flags = In::<bool>::new(key, values, &[count])?;
            write(Values::Ints(&flags.iter().map(|&on| on.into()).collect::<Vec<_>>()))
        }
    }?)
}
