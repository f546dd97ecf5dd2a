//! `Recipes`.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use throng::Evaluator;

use crate::arrays::{Any, filled};
use crate::errors::Result;
use crate::output::{Format, Poses, SocketsOut};
use crate::records;
use crate::rig::Rig;
use crate::sockets::Sockets;
use crate::threads::Threads;

/// A list of valid recipes for one rig. Each is a list of `Sample`, `Begin`, `Merge` and `Apply` tasks: a postfix
/// program over a stack of poses, which starts with one and must end with one. Any `Input` tasks come last.
#[pyclass(module = "throng", sequence)]
pub struct Recipes(pub throng_flat::Recipes);

impl Recipes {
    fn evaluator(&self, threads: Option<usize>) -> Result<Evaluator> {
        let mut evaluator = Evaluator::new(&self.0.rig);
        evaluator.set_execution(Threads::new(threads)?.execution()?);
        Ok(evaluator)
    }
}

#[pymethods]
impl Recipes {
    #[new]
    fn new(rig: &Rig) -> Self {
        Self(throng_flat::Recipes::new(&rig.0))
    }

    /// Checks a recipe and appends it.
    fn append(&mut self, tasks: Vec<Any>) -> Result<()> {
        let tasks: Vec<_> =
            tasks.iter().map(|task| records::task(&self.0.rig, task)).collect::<Result<_>>()?;
        Ok(self.0.push(&tasks)?)
    }

    fn __len__(&self) -> usize {
        self.0.inner.len()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> Result<Vec<Any<'py>>> {
        let from_start =
            if index < 0 { self.0.inner.len().wrapping_add_signed(index) } else { index as usize };
        let tasks = self.0.get(from_start).map_err(|_| PyIndexError::new_err("recipe index out of range"))?;
        tasks.map(|task| records::task_object(py, &self.0.rig, task?)).collect()
    }

    /// Returns a pose for each recipe, by default in skinning space.
    #[pyo3(signature = (*, space = Format::SKINNING, out = None, curves = None, sockets = None, threads = None))]
    fn pose<'py>(
        &self,
        py: Python<'py>,
        space: Format,
        out: Option<&Any<'py>>,
        curves: Option<&Any<'py>>,
        sockets: Option<SocketsOut<'py>>,
        threads: Option<usize>,
    ) -> Result<Any<'py>> {
        let (mut evaluator, throng_flat::Recipes { inner, rig, .. }) = (self.evaluator(threads)?, &self.0);
        Poses { space, out, curves, sockets, instances: None }
            .write(py, (rig, inner.len()), |out| evaluator.evaluate(inner, out))
    }

    /// Returns each recipe's sockets, in model space by default or in world space. A recipe from a crowd or a receiver
    /// has its character's place in the world.
    #[pyo3(signature = (sockets, *, space = Format::MODEL, out = None, threads = None))]
    fn sockets<'py>(
        &self,
        py: Python<'py>,
        sockets: &Sockets,
        space: Format,
        out: Option<&Any<'py>>,
        threads: Option<usize>,
    ) -> Result<Any<'py>> {
        let (mut evaluator, recipes) = (self.evaluator(threads)?, &self.0.inner);
        let shape = space.shape(recipes.len(), sockets.0.len());
        filled(py, out, &shape, |out| evaluator.sockets(recipes, &sockets.0, space.inner, out))
    }

    /// Returns the model matrices of the named joints alone, for each recipe: (recipes, joints, 3, 4).
    #[pyo3(signature = (names, *, out = None, threads = None))]
    fn joints<'py>(
        &self,
        py: Python<'py>,
        names: &Any<'py>,
        out: Option<&Any<'py>>,
        threads: Option<usize>,
    ) -> Result<Any<'py>> {
        let (mut evaluator, throng_flat::Recipes { inner, rig, .. }) = (self.evaluator(threads)?, &self.0);
        let names: Vec<String> = names.extract().map(|one| vec![one]).or_else(|_| names.extract())?;
        let joints: Vec<_> = names.iter().map(|name| rig.find_joint(name)).collect::<throng::Result<_>>()?;
        let joints = rig.select_joints(&joints)?;
        filled(py, out, &[inner.len(), joints.len(), 3, 4], |out: &mut [f32]| {
            evaluator.joints(inner, &joints, bytemuck::cast_slice_mut(out))
        })
    }
}
