//! A `Crowd`'s ground.

use pyo3::prelude::*;
use throng::{Ground, HeightGrid};
use throng_flat::error;

use crate::arrays::{Any, In};
use crate::crowd::Crowd;
use crate::errors::Result;
use crate::records::{floats, is};

impl Crowd {
    fn on_grid(
        &mut self,
        grid: &Any,
        work: impl FnOnce(&mut throng::Crowd, HeightGrid) -> throng::Result<()> + Send,
    ) -> Result<()> {
        if !is(grid, "HeightGrid")? {
            return Err(error!(WrongType, "the ground must be a HeightGrid, not {}", grid.get_type()).into());
        }
        let heights = In::<f32>::new("heights", &grid.getattr("heights")?, &[None, None])?;
        let checked =
            HeightGrid::new(&heights, heights.shape()[1], floats(grid, "origin")?, floats(grid, "spacing")?)?;
        self.flat.inner.set_execution(self.threads.execution()?);
        Ok(grid.py().detach(|| work(&mut self.flat.inner, checked))?)
    }
}

#[pymethods]
impl Crowd {
    /// Puts the feet of the rig's `Feet` on a `HeightGrid`, looking ahead to where each will land. Call it before each
    /// frame.
    fn follow_ground(&mut self, grid: &Any) -> Result<()> {
        self.on_grid(grid, |crowd, grid| crowd.follow_ground(|point| grid.height(point)))
    }

    /// Sets the y of every character's world transform to a `HeightGrid`'s height there, where it has one.
    fn place_on_ground(&mut self, grid: &Any) -> Result<()> {
        self.on_grid(grid, |crowd, grid| crowd.place_on_ground(|point| grid.height(point)))
    }

    /// Gives each foot a ground that you have found yourself: the point under it and the normal there, in the world.
    /// Both are (rows, feet, 3), or (feet, 3) for all. Unless a normal points upwards, there is no ground.
    fn set_ground(&mut self, py: Python, points: &Any, normals: &Any) -> Result<()> {
        let mut grounds = Vec::new();
        // With no feet, it is the library that says why.
        if let feet @ 1.. = self.flat.rig.feet() {
            let shape = [self.count(None), Some(feet), Some(3)];
            let (points, normals) =
                (In::new("points", points, &shape)?, In::new("normals", normals, &shape)?);
            let pairs = points.as_chunks().0.iter().zip(normals.as_chunks().0);
            grounds.extend(pairs.map(|(&point, &normal)| Ground { point, normal }));
        }
        self.flat.inner.set_execution(self.threads.execution()?);
        Ok(py.detach(|| self.flat.inner.set_ground(&grounds))?)
    }
}
