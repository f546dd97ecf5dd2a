//! A `Rig`'s calls that make, lay out or measure poses.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use throng::Space;
use throng_flat::Evaluator;

use crate::arrays::{Any, In, Out, filled};
use crate::errors::Result;
use crate::output::{Format, Poses, SocketsOut};
use crate::records::record;
use crate::rig::Rig;
use crate::threads::Threads;

#[pymethods]
impl Rig {
    /// Returns where each skin's joints are in a skinning pose of the format `space`.
    #[pyo3(signature = (space = Format::SKINNING))]
    fn skin_places<'py>(&self, py: Python<'py>, space: Format) -> Result<Vec<Any<'py>>> {
        let place = |place: throng::SkinPlace| {
            let rows =
                PyArray1::from_slice(py, place.vertex_transform.rows.as_flattened()).reshape([3, 4])?;
            record(py, "SkinPlace", (place.start, rows))
        };
        self.0.skin_places(space.inner).into_iter().map(place).collect()
    }

    /// Returns a zeroed, cache-aligned array of `count` poses, for use as `out`: (count, joints, 3, 4), or as the
    /// format has it.
    #[pyo3(signature = (count, space = Format::SKINNING))]
    fn pose_buffer<'py>(&self, py: Python<'py>, count: usize, space: Format) -> Result<Any<'py>> {
        // An empty buffer checks the format.
        self.0.pose_buffer(space.inner, 0)?;
        Ok(Out::<f32>::new(py, "out", None, &space.pose_shape(&self.0, count))?.into_any())
    }

    /// Returns the least and greatest corners of a box round the meshes in each skinning pose: (poses, 2, 3). The poses
    /// are 3x4 matrices with repeated skins.
    fn bounds<'py>(&self, poses: &Any<'py>) -> Result<Any<'py>> {
        let (py, floats) = (poses.py(), self.0.pose_len(Space::Skinning));
        let poses = &*In::<f32>::new("poses", poses, &[None, Some(floats / 12), Some(3), Some(4)])?;
        filled(py, None, &[poses.len() / floats, 2, 3], |out: &mut [f32]| {
            self.0.bounds_of(poses, bytemuck::cast_slice_mut(out))
        })
    }

    /// Returns a batch of poses sampled from clips, with no graph. `times` is in seconds, and is (poses,), or (poses,
    /// samples) for blends. `clips`, by name or number, and `weights` have that shape, or are one row for all. A pose's
    /// weights are scaled to sum to 1.
    #[pyo3(signature = (clips, times, weights = None, *, space = Format::SKINNING, out = None, curves = None, sockets = None, threads = None))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn evaluate<'py>(
        this: &Bound<'py, Self>,
        clips: &Any<'py>,
        times: &Any<'py>,
        weights: Option<Any<'py>>,
        space: Format,
        out: Option<&Any<'py>>,
        curves: Option<&Any<'py>>,
        sockets: Option<SocketsOut<'py>>,
        threads: Option<usize>,
    ) -> Result<Any<'py>> {
        let (py, rig) = (this.py(), &this.get().0);
        let numbered =
            py.import("throng._arrays")?.call_method1("as_samples", (this, clips, times, weights))?;
        let (shape, clips, times, weights): (Vec<usize>, Any, Any, Any) = numbered.extract()?;
        let (count, per_pose) = (shape[0], shape.get(1).copied().unwrap_or(1));
        let shape: Vec<_> = shape.into_iter().map(Some).collect();
        let (clips, times) = (&*In::new("clips", &clips, &shape)?, &*In::new("times", &times, &shape)?);
        let (weights, mut evaluator) = (&*In::new("weights", &weights, &shape)?, Evaluator::new(rig));
        evaluator.inner.set_execution(Threads::new(threads)?.execution()?);
        Poses { space, out, curves, sockets, instances: None }
            .write(py, (rig, count), |out| evaluator.blend(clips, times, weights, per_pose, out))
    }
}
