//! What a `Crowd` writes for a renderer: poses, sockets and instance records.

use pyo3::prelude::*;

use crate::arrays::{Any, filled};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::output::{Format, Poses, SocketsOut};
use crate::sockets::Sockets;

impl Crowd {
    fn frame<'py>(&mut self, py: Python<'py>, dt: Option<f64>, poses: Poses<'_, 'py>) -> Result<Any<'py>> {
        let throng_flat::Crowd { inner, rig, .. } = &mut self.flat;
        inner.set_execution(self.threads.execution()?);
        let joints = poses.write(py, (rig, inner.pose_count()), |out| match dt {
            Some(dt) => inner.update(dt, out),
            None => inner.pose(out),
        })?;
        self.written.keep(&joints, &poses);
        Ok(joints)
    }
}

#[pymethods]
impl Crowd {
    /// The number of poses that `out` must have room for.
    #[getter]
    fn pose_count(&self) -> usize {
        self.flat.inner.pose_count()
    }

    /// The number of records that `instances` must have room for: a multiple of 64, a little over the characters.
    #[getter]
    fn instance_count(&self) -> usize {
        self.flat.inner.instance_count()
    }

    /// Steps the crowd by `dt` seconds and returns the poses, in `out` if it is given. Pose `i` is that of row `i`
    /// until a character is despawned or given a level of detail; from then on, see `pose_indices`.
    ///
    /// `space` is by default "skinning". `sockets` is a `Sockets` and an array for those of each pose. `instances` is
    /// an array of `INSTANCE`, for each character's pose index and place.
    #[pyo3(signature = (dt, *, space = Format::SKINNING, out = None, curves = None, sockets = None, instances = None))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn update<'py>(
        &mut self,
        py: Python<'py>,
        dt: f64,
        space: Format,
        out: Option<&Any<'py>>,
        curves: Option<&Any<'py>>,
        sockets: Option<SocketsOut<'py>>,
        instances: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        let instances = instances.zip(Some(self.instance_count()));
        self.frame(py, Some(dt), Poses { space, out, curves, sockets, instances })
    }

    /// Returns the poses as of the last step, without stepping. The arguments are as for `update`.
    #[pyo3(signature = (*, space = Format::SKINNING, out = None, curves = None, sockets = None, instances = None))]
    fn pose<'py>(
        &mut self,
        py: Python<'py>,
        space: Format,
        out: Option<&Any<'py>>,
        curves: Option<&Any<'py>>,
        sockets: Option<SocketsOut<'py>>,
        instances: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        let instances = instances.zip(Some(self.instance_count()));
        self.frame(py, None, Poses { space, out, curves, sockets, instances })
    }

    /// Returns every row's sockets, from its exact pose at its last step, however it is drawn. They are in model space
    /// by default, or in world space.
    #[pyo3(signature = (sockets, *, space = Format::MODEL, out = None))]
    fn sockets<'py>(
        &mut self,
        py: Python<'py>,
        sockets: &Sockets,
        space: Format,
        out: Option<&Any<'py>>,
    ) -> Result<Any<'py>> {
        let crowd = &mut self.flat.inner;
        crowd.set_execution(self.threads.execution()?);
        let shape = space.shape(crowd.rows(), sockets.0.len());
        filled(py, out, &shape, |out| crowd.sockets(&sockets.0, space.inner, out))
    }

    /// Returns each row's pose index: where its pose is in the output, or `NO_POSE`.
    #[pyo3(signature = (*, out = None))]
    fn pose_indices<'py>(&self, py: Python<'py>, out: Option<&Any<'py>>) -> Result<Any<'py>> {
        filled(py, out, &[self.flat.inner.rows()], |out| self.flat.inner.pose_indices(out))
    }

    /// Returns the (start, stop) of each run of poses that the last frame wrote.
    fn written_poses(&self) -> Vec<(usize, usize)> {
        self.flat.inner.written_poses().iter().map(|range| (range.start, range.end)).collect()
    }

    /// Returns the (start, stop) of each run of instance records that the last frame wrote. Ask before the crowd is
    /// changed.
    fn written_instances(&self) -> Vec<(usize, usize)> {
        self.flat.inner.written_instances().map(|range| (range.start, range.end)).collect()
    }

    /// Makes the next frame write every pose and instance record. Call it if you have overwritten `out` and use levels
    /// of detail.
    fn rewrite_poses(&mut self) {
        self.flat.inner.rewrite_poses();
    }

    /// Names the `out` that frames write from now on, from 0 to 7, for a host that uses several arrays in turn. Each
    /// then gets only the poses that have changed since it was last written.
    fn name_output(&mut self, name: usize) -> Result<()> {
        self.flat.inner.name_output(name)?;
        self.written.name = name;
        Ok(())
    }
}
