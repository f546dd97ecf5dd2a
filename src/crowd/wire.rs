//! What replication needs of a crowd.

use super::Crowd;
use crate::base::bytes::Writer;
use crate::base::error::Result;
use crate::base::motion::{Motion, Placement};
use crate::base::rounding::Rounding;
use crate::graph::schema::Schema;
use crate::recipe::{Numbers, RecipeList};
use crate::sim::recipe;
use crate::simd::{Backend, prefetch};
use crate::state::character::Character;
use crate::state::machines::Machines;
use crate::state::parameters::Values;

/// What a receiver is told of a character, apart from its bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Description {
    pub placement: Placement,
    pub teleports: u8,
    /// How many of the bytes are its recipe.
    pub recipe_len: usize,
}

impl Crowd {
    /// Rounds every [world transform](Crowd::world) that the crowd gives out from now on, so that a
    /// [`Sender`](crate::replication::Sender) needs few bytes for them and both ends still have the same bits.
    ///
    /// Positions are rounded to the largest power of two that is at most `step`, in the asset's units, and headings to
    /// 4,096ths of a radian. Root motion adds up as before, so nothing drifts; but a host that reads a transform,
    /// adds to it and sets it again loses what is under half a step. A step of 0 ends the rounding.
    ///
    /// # Errors
    /// Fails if the step is neither 0 nor from 1e-6 to 1,000.
    pub fn round_world_transforms(&mut self, step: f32) -> Result<()> {
        self.rounding = Rounding::with_step(step)?;
        self.output.forget();
        Ok(())
    }

    /// Sets a character's world transform as [`Crowd::set_world`] does, and marks the move as a jump. A
    /// [`Receiver`](crate::replication::Receiver) never shows the character on the way, however short that is.
    ///
    /// # Errors
    /// Fails as [`Crowd::set_world`] does.
    pub fn teleport(&mut self, character: Character, world: Motion) -> Result<()> {
        self.set_world(character, world)?;
        let (rows, teleports) = (self.rows(), &mut self.state.teleports);
        teleports.resize(rows, 0);
        teleports[character.row()] = teleports[character.row()].wrapping_add(1);
        Ok(())
    }

    pub(crate) fn quantise_recipes(&mut self) {
        self.quantises = true;
        self.output.forget();
    }

    pub(crate) fn simd(&self) -> Backend {
        self.workers.execution.simd
    }

    pub(crate) fn rounding(&self) -> Rounding {
        self.rounding
    }

    /// Appends a character's recipe, and then its choices of meshes. Its place is not yet rounded. Call it with
    /// standard floats; `scratch` is left as it may be.
    #[inline(always)]
    pub(crate) fn describe(
        &self,
        character: Character,
        scratch: &mut RecipeList,
        out: &mut Vec<u8>,
        numbers: &mut impl Numbers,
    ) -> Result<Description> {
        let ((batch, lane), rig, start) = (self.find(character)?, &*self.rig.0, out.len());
        scratch.clear();
        recipe::write(rig, batch, lane, false, scratch);
        rig.wire.encode(&scratch.tasks, out, numbers);
        let recipe_len = out.len() - start;
        for choice in rig.graph.mesh_choices.values().map(|&field| batch.values(lane).field(field)) {
            numbers.note_shape(choice);
            out.number(choice);
        }
        Ok(Description {
            placement: batch.placement(&rig.graph, lane, Rounding::default()),
            teleports: self.state.teleports.get(character.row()).copied().unwrap_or(0),
            recipe_len,
        })
    }

    /// If a character is the first of its batch, asks for all that the batch's recipes are written from.
    #[inline(always)]
    pub(crate) fn prefetch_recipes(&self, character: Character) {
        if let Ok((batch, 0)) = self.find(character) {
            prefetch(&batch.machines);
            prefetch(&batch.worlds);
            batch.machines.iter().for_each(Machines::prefetch_pools);
        }
    }

    #[inline]
    pub(crate) fn check(&self, character: Character) -> Result<()> {
        self.state.storage.place(character).map(drop)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn values(&self, character: Character) -> Result<Values<'_>> {
        self.find(character).map(|(batch, lane)| batch.values(lane))
    }

    /// A number that changes when a character is stepped.
    pub(crate) fn step_mark(&self, character: Character) -> Result<u64> {
        let (batch, lane) = self.find(character)?;
        // A step may take no time, but the crowd's count of them says nothing of a character that skips some.
        Ok(if batch.schedule.detail.step_every == 1 {
            self.state.steps
        } else {
            batch.own_time(lane).cast_unsigned()
        })
    }
}
