//! What the host can read of a character. Reading changes nothing.

use super::Crowd;
use crate::base::error::Result;
use crate::base::motion::Motion;
use crate::base::time::TimeInfo;
use crate::evaluator::Recipes;
use crate::graph::{LayerId, NodeId, NodeInfo, State, StateId, View};
use crate::recipe::{RecipeList, Task};
use crate::sim::{self, Reader, recipe};
use crate::simd::with_standard_floats;
use crate::state::detail::Detail;
use crate::state::event::SlotId;
use crate::state::storage::Character;

/// One slot of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The same as in its events.
    pub id: SlotId,
    /// The state that was entered.
    pub state: StateId,
    /// A layer's weights sum to 1.
    pub weight: f32,
    /// That of the state's tree.
    pub time: TimeInfo,
}

impl Crowd {
    /// A layer's slots, from the oldest to the newest, which is the current state.
    pub fn slots(
        &self,
        character: Character,
        layer: LayerId,
    ) -> Result<impl DoubleEndedIterator<Item = SlotInfo> + ExactSizeIterator + '_> {
        let (rig, (batch, lane)) = (&*self.rig.0, self.find(character)?);
        let (table, header) = (rig.graph.layer(layer)?, batch.layers[layer.index()][lane]);
        let weights = sim::weights(batch, lane, table, header, 0);
        Ok((0..usize::from(header.count)).map(move |index| {
            let slot = batch.slots[table.slots.start + index][lane];
            let time = Reader::new(rig, batch, lane, table, index)
                .info(rig.graph.states[usize::from(slot.state)].timer.outer);
            SlotInfo {
                id: SlotId { layer, serial: slot.serial },
                state: rig.graph.state_id(slot.state.into()),
                weight: weights[index],
                time,
            }
        }))
    }

    /// A node's time in the newest slot that plays it, or `None` if none does. A layer or a machine reports
    /// its current state's.
    pub fn time_info(&self, character: Character, node: NodeId) -> Result<Option<TimeInfo>> {
        let (rig, (batch, lane), (info, slot)) =
            (&*self.rig.0, self.find(character)?, self.slot_of(character, node)?);
        Ok(slot.map(|(slot, state)| {
            let reader = Reader::new(rig, batch, lane, &rig.graph.layers[info.layer().index()], slot);
            match info.view {
                View::States => reader.info(state.timer.outer),
                View::Timer(timer) => reader.info(timer.outer),
                View::Member { sync, member } => reader.member_info(sync, member),
            }
        }))
    }

    /// As of the last step: a node's weight within its mixer, a layer's weight, or the weight of a state's slots.
    pub fn weight(&self, character: Character, node: NodeId) -> Result<f32> {
        let ((batch, lane), (info, _)) = (self.find(character)?, self.slot_of(character, node)?);
        if info.kind() != "State" {
            return Ok(batch.values(lane).get(info.weight));
        }
        let slots =
            self.slots(character, info.layer())?.filter(|slot| info.states.contains(&slot.state.0.into()));
        Ok(slots.fold(0.0, |sum, slot| sum + slot.weight))
    }

    /// A node, with the newest slot that plays it and that slot's state.
    pub(super) fn slot_of(
        &self,
        character: Character,
        node: NodeId,
    ) -> Result<(&NodeInfo, Option<(usize, &State)>)> {
        let (graph, (batch, lane)) = (&self.rig.0.graph, self.find(character)?);
        let info = self.rig.node(node)?;
        let (layer, count) =
            (&graph.layers[info.layer().index()], batch.layers[info.layer().index()][lane].count);
        let states = (0..usize::from(count))
            .map(|slot| (slot, usize::from(batch.slots[layer.slots.start + slot][lane].state)));
        let newest = { states }.rfind(|(_, state)| info.parent().is_none() || info.states.contains(state));
        Ok((info, newest.map(|(slot, state)| (slot, &graph.states[state]))))
    }

    /// The tasks that make its pose as it stands.
    pub fn recipe(&self, character: Character) -> Result<Vec<Task>> {
        let (batch, lane) = self.find(character)?;
        let mut list = RecipeList::default();
        with_standard_floats(|| recipe::write(&self.rig.0, batch, lane, self.quantises, &mut list));
        Ok(list.tasks)
    }

    /// Appends the recipes of some characters, to be posed elsewhere or later.
    ///
    /// # Errors
    /// If the list is for another rig.
    pub fn write_recipes(&self, characters: &[Character], out: &mut Recipes) -> Result<()> {
        out.check_rig(&self.rig)?;
        characters.iter().try_for_each(|&character| self.find(character).map(drop))?;
        for &character in characters {
            let (batch, lane) = self.find(character)?;
            with_standard_floats(|| recipe::write(&self.rig.0, batch, lane, self.quantises, &mut out.list));
        }
        out.most_poses = out.most_poses.max(self.rig.0.graph.cost.poses);
        Ok(())
    }

    /// Its travel in the last step, in its own frame at the start of that step.
    pub fn root_motion(&self, character: Character) -> Result<Motion> {
        self.find(character).map(|(batch, lane)| batch.motions.get(lane).copied().unwrap_or_default())
    }

    /// [`Crowd::root_motion`] for every row.
    ///
    /// # Errors
    /// If the slice's length is not [`Crowd::rows`].
    pub fn root_motions(&self, out: &mut [Motion]) -> Result<()> {
        self.gather(out, Motion::NONE, |batch, place| {
            batch.motions.get(place.lane()).copied().unwrap_or_default()
        })
    }

    /// Its position and heading, with yaw from -pi to pi.
    ///
    /// # Errors
    /// If the crowd does not [keep them](Crowd::keep_world_transforms).
    pub fn world(&self, character: Character) -> Result<Motion> {
        self.check_worlds()?;
        self.find(character).map(|(batch, lane)| batch.worlds[lane].into())
    }

    /// [`Crowd::world`] for every row.
    ///
    /// # Errors
    /// As [`Crowd::world`], and if the slice's length is not [`Crowd::rows`].
    pub fn worlds(&self, out: &mut [Motion]) -> Result<()> {
        self.check_worlds()?;
        self.gather(out, Motion::NONE, |batch, place| batch.worlds[place.lane()].into())
    }

    /// Its level of detail.
    pub fn detail(&self, character: Character) -> Result<Detail> {
        self.find(character).map(|(batch, _)| batch.schedule.detail)
    }
}
