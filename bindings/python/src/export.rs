//! `Recorder`.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use throng::{Character, Transform};

use crate::arrays::{Any, handles};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::meshes::image_record;
use crate::recipes::Recipes;
use crate::records::record;
use crate::rig::Rig;
use crate::threads::Threads;

/// A recording of what a crowd did, to be played at `fps` frames a second. `save_glb` writes it, and so does
/// `throng.usd.save`. A broken image is a `UserWarning`, and is left out.
#[pyclass(module = "throng")]
pub struct Recorder {
    inner: throng::export::Recorder,
    /// The rig of the characters that are recorded.
    #[pyo3(get)]
    rig: Py<Rig>,
    threads: Threads,
}

#[pymethods]
impl Recorder {
    #[new]
    #[pyo3(signature = (rig, fps = 30.0, *, threads = None))]
    fn new(py: Python, rig: Py<Rig>, fps: f64, threads: Option<usize>) -> Result<Self> {
        let inner = py.detach(|| throng::export::Recorder::new(&rig.get().0, fps))?;
        for warning in inner.warnings() {
            py.import("warnings")?.call_method1("warn", (warning,))?;
        }
        Ok(Self { inner, rig, threads: Threads::new(threads)? })
    }

    /// The rate at which the recording is played, in frames a second.
    #[getter]
    fn fps(&self) -> f64 {
        self.inner.fps()
    }

    /// The number of frames that have been recorded.
    #[getter]
    fn frames(&self) -> usize {
        self.inner.frames()
    }

    /// Records a frame of some characters, by default all, as they stand. They may come and go from frame to frame.
    #[pyo3(signature = (crowd, characters = None))]
    fn record(&mut self, py: Python, crowd: &mut Crowd, characters: Option<&Any>) -> Result<()> {
        let (crowd, characters) = crowd.flat.choose(handles(characters)?.as_deref())?;
        Ok(py.detach(move || self.inner.record(crowd, characters))?)
    }

    /// Records a frame from a recipe for each character, as from a receiver. Any numbers that tell them apart do as
    /// `characters`; by default they count from 0.
    #[pyo3(signature = (recipes, characters = None))]
    fn record_recipes(&mut self, recipes: &Recipes, characters: Option<&Any>) -> Result<()> {
        let recipes = &recipes.0.inner;
        let numbers =
            handles(characters)?.map_or_else(|| (0..recipes.len() as u64).collect(), |given| given.to_vec());
        Ok(self
            .inner
            .record_recipes(recipes, &numbers.into_iter().map(Character::from_bits).collect::<Vec<_>>())?)
    }

    /// Keeps only the first `frames` frames of the recording, as after a rollback.
    fn truncate(&mut self, frames: usize) {
        self.inner.truncate(frames);
    }

    /// Returns a copy of all that has been recorded, as a list of `Appearance`, for a writer of another format.
    fn appearances<'py>(&self, py: Python<'py>) -> Result<Vec<Any<'py>>> {
        let each = self.inner.appearances().iter().map(|appearance| {
            let (places, mut recipes): (Vec<Transform>, _) =
                (appearance.places().collect(), throng_flat::Recipes::new(&self.rig.get().0));
            let places =
                PyArray1::<f32>::from_slice(py, bytemuck::cast_slice(&places)).reshape([places.len(), 10])?;
            recipes.inner.clone_from(appearance.recipes());
            let (character, frames) =
                (appearance.character().to_bits(), PyArray1::from_slice(py, appearance.frames()));
            record(py, "Appearance", (character, appearance.meshes(), frames, places, Recipes(recipes)))
        });
        each.collect()
    }

    /// Returns each of the rig's images as a PNG or a JPEG, or None if it is broken.
    fn images<'py>(&self, py: Python<'py>) -> Result<Vec<Option<Any<'py>>>> {
        self.inner
            .images()
            .iter()
            .map(|image| image.as_ref().map(|image| image_record(py, image)).transpose())
            .collect()
    }

    /// Estimates the size in bytes of a GLB file with the given numbers of characters and frames. It needs nothing
    /// recorded, and raises `LimitError` if no such file could hold them.
    fn estimate_glb(&self, characters: usize, frames: usize) -> Result<u64> {
        Ok(self.inner.estimate_glb(characters, frames)?)
    }

    /// Writes the recording as a binary glTF file, whole or not at all. `progress` is called with the bytes done, and
    /// those in all.
    #[pyo3(signature = (path, *, progress = None))]
    fn save_glb(&mut self, py: Python, path: PathBuf, progress: Option<Py<PyAny>>) -> Result<()> {
        self.inner.set_execution(self.threads.execution()?);
        let (glb, mut raised) = (py.detach(|| self.inner.glb())?, None);
        let total = glb.size();
        let tell = |done: u64| {
            let told = Python::attach(|py| {
                py.check_signals()?;
                progress.iter().try_for_each(|progress| progress.call1(py, (done, total)).map(drop))
            });
            raised = told.err();
            if raised.is_some() { Err(std::io::Error::other("it was stopped")) } else { Ok(()) }
        };
        let saved = py.detach(|| glb.save(path, tell));
        raised.map_or_else(|| Ok(saved?), |raised| Err(raised.into()))
    }
}
