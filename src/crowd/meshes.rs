//! Which meshes each character shows.

use super::Crowd;
use crate::base::error::Result;
use crate::state::character::Character;

impl Crowd {
    /// Whether a character shows one of [`Rig::meshes`](crate::Rig::meshes), by the parameters of the rig's
    /// [choices](crate::def::MeshRule::Choice). A write to one of those counts at once.
    ///
    /// # Errors
    /// If the character is stale, or there is no such mesh.
    pub fn shows_mesh(&self, character: Character, mesh: usize) -> Result<bool> {
        self.rig.0.check_mesh(mesh)?;
        let values = self.values(character)?;
        Ok(self.rig.0.shows_mesh(mesh, |field| values.field(field)))
    }

    /// [`Crowd::shows_mesh`] for every row; a vacant one shows nothing.
    ///
    /// # Errors
    /// If there is no such mesh, or the slice's length is not [`Crowd::rows`].
    pub fn rows_showing_mesh(&self, mesh: usize, out: &mut [bool]) -> Result<()> {
        self.rig.0.check_mesh(mesh)?;
        self.gather(out, false, |batch, place| {
            self.rig.0.shows_mesh(mesh, |field| batch.values(place.lane()).field(field))
        })
    }
}
