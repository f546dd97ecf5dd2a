//! What replication needs of a crowd.

use super::Crowd;
use crate::base::error::Result;
use crate::base::motion::Motion;
use crate::graph::parameter::{Entry, Schema};
use crate::recipe::RecipeList;
use crate::sim::recipe;
use crate::simd::with_standard_floats;
use crate::state::storage::Character;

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

    pub(crate) fn world_or_origin(&self, character: Character) -> Result<Motion> {
        self.find(character)
            .map(|(batch, lane)| batch.worlds.get(lane).map_or(Motion::NONE, |&world| world.into()))
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A character's word in any column.
    pub(crate) fn words(&self, character: Character) -> Result<impl Fn(usize) -> u32 + '_> {
        self.find(character).map(|(batch, lane)| move |column| batch.values(lane).word(column))
    }

    /// Whether a trigger is set, and no step has yet run its buffer down.
    pub(crate) fn is_newly_set(&self, trigger: &Entry, word: &impl Fn(usize) -> u32) -> bool {
        let is_full =
            trigger.def.buffer.is_none_or(|seconds| word(trigger.extra.start) == (seconds as f32).to_bits());
        word(trigger.written.start) == u32::MAX && is_full
    }
}
