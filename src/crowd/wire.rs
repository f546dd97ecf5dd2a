//! What replication needs of a crowd.

use super::Crowd;
use crate::base::error::Result;
use crate::base::motion::Placement;
use crate::graph::schema::Schema;
use crate::recipe::RecipeList;
use crate::sim::recipe;
use crate::simd::with_standard_floats;
use crate::state::character::Character;
use crate::state::parameters::Values;

impl Crowd {
    pub(crate) fn quantise_recipes(&mut self) {
        self.quantises = true;
        self.output.forget();
    }

    /// Appends the recipe's bytes; `scratch` is left as it may be.
    #[inline]
    pub(crate) fn encode_recipe(
        &self,
        character: Character,
        scratch: &mut RecipeList,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (batch, lane) = self.find(character)?;
        scratch.clear();
        with_standard_floats(|| {
            recipe::write(&self.rig.0, batch, lane, false, scratch);
            self.rig.0.wire.encode(&scratch.tasks, out);
        });
        Ok(())
    }

    #[inline]
    pub(crate) fn check(&self, character: Character) -> Result<()> {
        self.state.storage.place(character).map(drop)
    }

    pub(crate) fn placement(&self, character: Character) -> Result<Placement> {
        self.find(character).map(|(batch, lane)| batch.placement(&self.rig.0.graph, lane))
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn values(&self, character: Character) -> Result<Values<'_>> {
        self.find(character).map(|(batch, lane)| batch.values(lane))
    }
}
