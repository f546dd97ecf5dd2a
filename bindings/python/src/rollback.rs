//! `Snapshot`, and a `Crowd`'s saves.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use crate::arrays::{Any, handles};
use crate::crowd::{Crowd, Handles, handle_array};
use crate::errors::Result;

/// A copy of a crowd's state in memory, which only that crowd can restore.
#[pyclass(module = "throng")]
pub struct Snapshot(throng::Snapshot);

#[pymethods]
impl Crowd {
    fn __getstate__<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        self.save(py, None)
    }

    fn __setstate__(&mut self, py: Python, state: PyBackedBytes) -> Result<()> {
        self.load(py, state)
    }

    /// Returns a copy of the whole crowd, or of some characters, for `restore`. Pass an old snapshot as `out` to reuse
    /// its memory.
    #[pyo3(signature = (characters = None, *, out = None))]
    fn snapshot<'py>(
        &mut self,
        py: Python<'py>,
        characters: Option<&Any>,
        out: Option<Bound<'py, Snapshot>>,
    ) -> Result<Bound<'py, Snapshot>> {
        let out = out.map_or_else(|| Bound::new(py, Snapshot(throng::Snapshot::default())), Ok)?;
        let mut borrowed = out.try_borrow_mut().map_err(PyErr::from)?;
        let snapshot = &mut borrowed.0;
        match handles(characters)? {
            None => py.detach(|| self.flat.inner.try_snapshot(snapshot))?,
            Some(who) => {
                let (crowd, characters) = self.flat.choose(Some(&who))?;
                py.detach(|| crowd.snapshot_characters(characters, snapshot))?;
            }
        }
        drop(borrowed);
        Ok(out)
    }

    /// Takes the crowd back to a snapshot; from there, the same calls give the same bits.
    fn restore(&mut self, py: Python, snapshot: &Snapshot) -> Result<()> {
        Ok(py.detach(|| self.flat.inner.restore(&snapshot.0))?)
    }

    /// Returns the whole crowd, or some characters, as bytes that open in any later release.
    #[pyo3(signature = (characters = None))]
    fn save<'py>(&mut self, py: Python<'py>, characters: Option<&Any>) -> Result<Bound<'py, PyBytes>> {
        let saved = match handles(characters)? {
            None => py.detach(|| self.flat.inner.try_save())?,
            Some(who) => {
                let (crowd, characters) = self.flat.choose(Some(&who))?;
                py.detach(|| crowd.save_characters(characters))?
            }
        };
        // A plain conversion would panic where this raises `MemoryError`.
        Ok(PyBytes::new_with(py, saved.len(), |bytes| {
            bytes.copy_from_slice(&saved);
            Ok(())
        })?)
    }

    /// Replaces every character with those of a save. Handles from the saved crowd are valid again.
    fn load(&mut self, py: Python, data: PyBackedBytes) -> Result<()> {
        Ok(py.detach(|| self.flat.inner.load(&data))?)
    }

    /// Spawns the characters of a save beside those that are there, and returns their handles.
    fn load_characters<'py>(&mut self, py: Python<'py>, data: PyBackedBytes) -> Result<Handles<'py>> {
        Ok(handle_array(py, py.detach(|| self.flat.inner.load_characters(&data))?))
    }
}
