//! `Crowd`: its characters, its step, and what that gives.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use throng::{Character, Phase};

use crate::arrays::{Any, filled, handles};
use crate::errors::Result;
use crate::output::Written;
use crate::recipes::Recipes;
use crate::records::{self, record};
use crate::rig::Rig;
use crate::threads::Threads;

pub type Handles<'py> = Bound<'py, PyArray1<u64>>;

pub fn handle_array(py: Python<'_>, characters: impl IntoIterator<Item = Character>) -> Handles<'_> {
    PyArray1::from_iter(py, characters.into_iter().map(Character::to_bits))
}

/// Characters that share a rig, each with its own parameters, states and clocks. `threads` is by default one for
/// each core. With `world_transforms`, each character's root motion adds up to a position and a heading.
#[pyclass(module = "throng")]
pub struct Crowd {
    pub flat: throng_flat::Crowd,
    /// The rig that the crowd's characters share.
    #[pyo3(get)]
    pub rig: Py<Rig>,
    pub threads: Threads,
    pub written: Written,
}

impl Crowd {
    /// The length of an array that goes with these characters.
    pub fn count(&self, who: Option<&[u64]>) -> Option<usize> {
        Some(who.map_or(self.flat.inner.rows(), <[_]>::len))
    }
}

#[pymethods]
impl Crowd {
    #[new]
    #[pyo3(signature = (rig, *, threads = None, world_transforms = false))]
    fn new(rig: Py<Rig>, threads: Option<usize>, world_transforms: bool) -> Result<Self> {
        let mut flat = throng_flat::Crowd::new(&rig.get().0);
        if world_transforms {
            flat.inner.keep_world_transforms();
        }
        Ok(Self { flat, rig, threads: Threads::new(threads)?, written: Written::default() })
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> Result<((Py<Rig>,), Bound<'py, PyDict>)> {
        Ok(((self.rig.clone_ref(py),), [("threads", self.threads.count)].into_py_dict(py)?))
    }

    fn __repr__(&self) -> String {
        format!("<throng.Crowd of {} characters>", self.flat.inner.len())
    }

    fn __len__(&self) -> usize {
        self.flat.inner.len()
    }

    fn __contains__(&self, character: &Any) -> bool {
        character.extract().is_ok_and(|bits| self.flat.inner.contains(Character::from_bits(bits)))
    }

    /// The length of every array by row: one more than the highest row ever used.
    #[getter]
    fn rows(&self) -> usize {
        self.flat.inner.rows()
    }

    /// Returns every living character's handle, in order of rows.
    fn characters<'py>(&self, py: Python<'py>) -> Handles<'py> {
        handle_array(py, self.flat.inner.characters())
    }

    /// Adds characters in the lowest free rows, and returns their handles.
    #[pyo3(signature = (count = 1))]
    fn spawn<'py>(&mut self, py: Python<'py>, count: usize) -> Result<Handles<'py>> {
        Ok(handle_array(py, py.detach(|| self.flat.inner.spawn_many(count))?))
    }

    /// Removes characters. Others may take over their pose indices.
    fn despawn(&mut self, py: Python, characters: &Any) -> Result<()> {
        let who = handles(Some(characters))?;
        let who = who.as_deref();
        Ok(py.detach(|| self.flat.despawn(who))?)
    }

    /// Steps the crowd by `dt` seconds without posing it, as on a server: parameters, time, events and root motion
    /// alone.
    fn step(&mut self, py: Python, dt: f64) -> Result<()> {
        self.flat.inner.set_execution(self.threads.execution()?);
        Ok(py.detach(|| self.flat.inner.step(dt))?)
    }

    /// Returns the counts and times of the last update, step or pose, as a `Stats`.
    fn stats<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        let stats = self.flat.inner.stats();
        let seconds = Phase::ALL.iter().map(|&phase| (phase.name(), stats.time(phase).as_secs_f64()));
        record(py, "Stats", (stats.stepped, stats.posed, stats.samples, seconds.into_py_dict(py)?))
    }

    /// Returns the events of the last step, as an array with the dtype `EVENT`.
    fn events<'py>(&self, py: Python<'py>) -> Result<Any<'py>> {
        records::events(py, self.flat.inner.events())
    }

    /// Returns the `key` that the events of a marker, region or state carry. A name that the rig lacks comes into
    /// being, unless the schema is frozen.
    fn event_key(&mut self, name: &str) -> Result<usize> {
        Ok(self.flat.inner.event_key(name)?.index())
    }

    /// The text of each event key, indexed by an event's `key`.
    #[getter]
    fn event_names(&self) -> Vec<&str> {
        self.flat.inner.event_keys().map(|(_, name)| name).collect()
    }

    /// Returns each row's root motion in the last step, in its own frame, as (rows, 4): x, y, z, and a turn about +Y in
    /// radians.
    #[pyo3(signature = (*, out = None))]
    fn root_motions<'py>(&self, py: Python<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let crowd = &self.flat.inner;
        filled(py, out, &[crowd.rows(), 4], |out: &mut [f32]| {
            crowd.root_motions(bytemuck::cast_slice_mut(out))
        })
    }

    /// Returns each row's world transform, as (rows, 4): x, y, z, and a heading about +Y in radians. The crowd must
    /// have been made with `world_transforms`.
    #[pyo3(signature = (*, out = None))]
    fn worlds<'py>(&self, py: Python<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        let crowd = &self.flat.inner;
        filled(py, out, &[crowd.rows(), 4], |out: &mut [f32]| crowd.worlds(bytemuck::cast_slice_mut(out)))
    }

    /// Returns the recipes of some characters, by default all, as they stand, whatever their level of detail, to be
    /// posed whole or for a few joints.
    #[pyo3(signature = (characters = None))]
    fn recipes(&mut self, py: Python, characters: Option<&Any>) -> Result<Recipes> {
        let mut recipes = throng_flat::Recipes::new(&self.flat.rig);
        let (crowd, characters) = self.flat.choose(handles(characters)?.as_deref())?;
        py.detach(|| crowd.write_recipes(characters, &mut recipes.inner))?;
        Ok(Recipes(recipes))
    }
}
