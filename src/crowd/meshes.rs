//! Which meshes each character shows.

use super::Crowd;
use crate::base::error::Result;
use crate::state::character::Character;

impl Crowd {
    /// Returns whether a character shows one of [`Rig::meshes`](crate::Rig::meshes). The parameters of the rig's
    /// [choices](crate::def::MeshRule::Choice) decide that, and a write to one of them counts at once.
    ///
    /// # Errors
    /// Fails if the character is stale, or there is no such mesh.
    pub fn shows_mesh(&self, character: Character, mesh: usize) -> Result<bool> {
        self.rig.0.check_mesh(mesh)?;
        let values = self.values(character)?;
        Ok(self.rig.0.shows_mesh(mesh, |field| values.field(field)))
    }

    /// Fills a slice by row with whether each character [shows a mesh](Crowd::shows_mesh). A vacant row gets `false`.
    ///
    /// # Errors
    /// Fails if there is no such mesh, or the slice's length is not [`Crowd::rows`].
    pub fn rows_showing_mesh(&self, mesh: usize, out: &mut [bool]) -> Result<()> {
        self.rig.0.check_mesh(mesh)?;
        self.gather(out, false, |batch, place| {
            self.rig.0.shows_mesh(mesh, |field| batch.values(place.lane()).field(field))
        })
    }
}
