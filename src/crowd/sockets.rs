//! A few joints of every character.

use super::Crowd;
use crate::base::error::Result;
use crate::evaluator::Evaluator;
use crate::pose::{Format, JointSet, Output};
use crate::sim::recipe;

impl Crowd {
    /// Writes every row's sockets as of the last step, in model or world space: those of row `i` start at
    /// `i * sockets.len() * encoding.floats()`. A vacant row gets the rest pose at the origin.
    ///
    /// They come from each character's exact pose, however it is drawn, as hit boxes should. One that is
    /// [stepped seldom](crate::Detail::step_every) is as of its own last step. For sockets that follow what is drawn,
    /// see [`Output::with_sockets`].
    ///
    /// # Errors
    /// Fails if the sockets are of another rig, the format cannot hold them, the slice is too short, or the space is
    /// the world's and the crowd keeps no [world transforms](Crowd::keep_world_transforms).
    pub fn sockets(&mut self, sockets: &JointSet, format: impl Into<Format>, out: &mut [f32]) -> Result<()> {
        let out = Output::of_sockets(sockets, format.into(), out)?;
        out.format.check_scale(|| self.rig.0.graph.scale.is_some())?;
        let is_in_world = out.format.space.is_in_world();
        if is_in_world {
            self.check_worlds()?;
        }
        let (rig, storage) = (&self.rig.0, &self.state.storage);
        let (quantises, rounding) = (self.quantises, self.rounding);
        let evaluator = self.evaluator.get_or_insert_with(|| Evaluator::new(&self.rig));
        evaluator.set_execution(self.workers.execution.clone());
        evaluator.expected_tasks = rig.graph.cost.tasks;
        evaluator.run(storage.rows.len(), rig.graph.cost.poses, out, |rows, list| {
            for row in &storage.rows[rows] {
                let found = row.place().map(|place| (storage.batch(place), place.lane()));
                match found {
                    Some((batch, lane)) => recipe::write(rig, batch, lane, quantises, list),
                    None => list.end_recipe(),
                }
                if is_in_world {
                    list.placements.push(
                        found
                            .map(|(batch, lane)| batch.placement(&rig.graph, lane, rounding))
                            .unwrap_or_default(),
                    );
                }
            }
        })
    }
}
