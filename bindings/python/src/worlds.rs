//! Where a crowd's characters stand.

use pyo3::prelude::*;
use throng_flat::Placing;

use crate::arrays::{Any, In, handles};
use crate::crowd::Crowd;
use crate::errors::Result;

impl Crowd {
    fn place(&mut self, py: Python, worlds: &Any, characters: Option<&Any>, how: Placing) -> Result<()> {
        let who = handles(characters)?;
        let (who, worlds) =
            (who.as_deref(), &*In::<f32>::new("worlds", worlds, &[self.count(who.as_deref()), Some(4)])?);
        Ok(py.detach(|| how(&mut self.flat, who, bytemuck::cast_slice(worlds)))?)
    }
}

#[pymethods]
impl Crowd {
    /// Sets the world transforms that root motion adds to: x, y, z, and a heading about +Y in radians. They are for
    /// some characters, or by default for all by row.
    #[pyo3(signature = (worlds, characters = None))]
    fn set_worlds(&mut self, py: Python, worlds: &Any, characters: Option<&Any>) -> Result<()> {
        self.place(py, worlds, characters, throng_flat::Crowd::set_worlds)
    }

    /// Sets world transforms as `set_worlds` does, but as jumps: a receiver never shows the characters on the way.
    #[pyo3(signature = (worlds, characters = None))]
    fn teleport(&mut self, py: Python, worlds: &Any, characters: Option<&Any>) -> Result<()> {
        self.place(py, worlds, characters, throng_flat::Crowd::teleport)
    }

    /// Rounds the world transforms that the crowd gives out from now on, so that a sender needs few bytes for them and
    /// both ends still have the same bits. Positions go to the largest power of two that is at most `step`, in the
    /// asset's units; 0 ends the rounding.
    fn round_world_transforms(&mut self, step: f32) -> Result<()> {
        Ok(self.flat.inner.round_world_transforms(step)?)
    }
}
