//! A `Crowd`'s levels of detail.

use std::array::from_fn;

use pyo3::prelude::*;
use throng::Camera;
use throng_flat::Levels;
use throng_flat::records::Detail;

use crate::arrays::{Any, In, handles};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::records;

impl Crowd {
    fn bands<'py>(&self, levels: &[Any], boundaries: &Any<'py>) -> Result<(Vec<Detail>, In<'py, f32>)> {
        let details =
            levels.iter().map(|level| records::detail(&self.flat.rig, level)).collect::<Result<_>>()?;
        Ok((details, In::new("boundaries", boundaries, &[Some(levels.len().saturating_sub(1))])?))
    }
}

#[pymethods]
impl Crowd {
    /// Gives some characters, by default all, a level of detail. Pose indices change.
    #[pyo3(signature = (detail, characters = None))]
    fn set_detail(&mut self, py: Python, detail: &Any, characters: Option<&Any>) -> Result<()> {
        let (detail, who) = (records::detail(&self.flat.rig, detail)?, handles(characters)?);
        let who = who.as_deref();
        Ok(py.detach(|| self.flat.set_detail(who, detail))?)
    }

    /// Chooses each row's level of detail from its distance. There is one boundary fewer than there are levels, and a
    /// character keeps its level until it is past a boundary by the share `hysteresis`.
    #[pyo3(signature = (levels, boundaries, distances, *, hysteresis = 0.1))]
    fn set_details_by_distance(
        &mut self,
        levels: Vec<Any>,
        boundaries: &Any,
        distances: &Any,
        hysteresis: f32,
    ) -> Result<()> {
        let (py, (details, boundaries)) = (distances.py(), self.bands(&levels, boundaries)?);
        let levels = Levels { details: &details, boundaries: &boundaries, hysteresis, exception: None };
        let distances = &*In::new("distances", distances, &[self.count(None)])?;
        Ok(py.detach(|| self.flat.set_details_by_distance(levels, distances))?)
    }

    /// Chooses levels of detail by distance from a camera's `position`, for the characters that the next step will
    /// step. `levels`, `boundaries` and `hysteresis` are as for `set_details_by_distance`. Call it before each frame,
    /// and then size the output. Those that you have given the level `exception` are left alone.
    ///
    /// `world_to_clip @ [x, y, z, 1]` is in clip space. A character that is beyond a side of that view by more than
    /// `radius` is infinitely far, so a last boundary of `inf` starts the level for those.
    #[pyo3(signature = (levels, boundaries, position, *, world_to_clip = None, radius = 0.0, hysteresis = 0.1, exception = None))]
    #[allow(clippy::too_many_arguments, reason = "most are keywords")]
    fn set_details_by_camera(
        &mut self,
        levels: Vec<Any>,
        boundaries: &Any,
        position: &Any,
        world_to_clip: Option<&Any>,
        radius: f32,
        hysteresis: f32,
        exception: Option<&Any>,
    ) -> Result<()> {
        let (py, (details, boundaries)) = (position.py(), self.bands(&levels, boundaries)?);
        let exception = exception.map(|detail| records::detail(&self.flat.rig, detail)).transpose()?;
        let levels = Levels { details: &details, boundaries: &boundaries, hysteresis, exception };
        let position = In::<f32>::new("position", position, &[Some(3)])?;
        let mut camera = Camera::at(from_fn(|axis| position[axis]));
        if let Some(matrix) = world_to_clip {
            let rows = In::<f32>::new("world_to_clip", matrix, &[Some(4), Some(4)])?;
            camera = camera.seeing(from_fn(|column| from_fn(|row| rows[4 * row + column])), radius);
        }
        self.flat.inner.set_execution(self.threads.execution()?);
        Ok(py.detach(|| self.flat.set_details_by_camera(levels, &camera))?)
    }

    /// Limits each frame's posing to about `poses` poses, or `seconds` seconds added up over threads. With neither
    /// there is no limit, which is the default.
    #[pyo3(signature = (*, poses = None, seconds = None))]
    fn set_budget(&mut self, poses: Option<usize>, seconds: Option<f64>) -> Result<()> {
        self.flat.inner.set_budget(throng_flat::budget(poses, seconds)?);
        Ok(())
    }
}
