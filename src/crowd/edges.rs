//! Help with a graph that misbehaves: which edges fire, and why the others do not.

use super::Crowd;
use crate::base::error::Result;
use crate::graph::EdgeInfo;
use crate::sim::explain;
use crate::simd::with_standard_floats;
use crate::state::character::Character;

impl Crowd {
    /// Makes each edge that fires from now on raise an [`Edge`](crate::EventKind::Edge) event, whose key is the edge's
    /// [name](EdgeInfo::name). A [`Sender`](crate::replication::Sender) does not send these events.
    pub fn watch_edges(&mut self) {
        self.schema.edge_keys =
            self.rig.0.graph.edge_infos.iter().map(|edge| self.names.intern(edge.name())).collect();
    }

    /// Returns the edges out of a character's current states, by priority, each with what keeps it from firing. The
    /// words are for people, and may change.
    ///
    /// Ask between your writes and the step, as a trigger is gone after it.
    ///
    /// ```
    /// # let mut crowd = throng::Crowd::new(&throng::mannequin::rig()?);
    /// # let character = crowd.spawn()?;
    /// let (edge, reason) = &crowd.explain_edges(character)?[0];
    /// assert_eq!(format!("{}: {reason}", edge.name()), "base: locomotion -> jump: jump is not set");
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn explain_edges(&self, character: Character) -> Result<Vec<(&EdgeInfo, String)>> {
        let mut reasons = Vec::new();
        for layer in 0..self.rig.0.graph.layers.len() {
            let machine = self.machine(character, layer)?;
            with_standard_floats(|| explain(machine, &mut reasons));
        }
        Ok(reasons)
    }
}
