//! What the host can read of a character. Reading changes nothing.

use super::Crowd;
use crate::base::error::Result;
use crate::base::motion::Motion;
use crate::base::time::TimeInfo;
use crate::evaluator::Recipes;
use crate::graph::{LayerId, NodeId, NodeInfo, NodeWeight, StateId, View};
use crate::recipe::{RecipeList, Task};
use crate::sim::{MachineRef, recipe, weigh, weight_of};
use crate::simd::{Backend, with_standard_floats};
use crate::state::character::Character;
use crate::state::clock::ChildWeight;
use crate::state::detail::Detail;
use crate::state::event::SlotId;

/// A report on one slot of a character's layer: a state that is playing or fading out. [`Crowd::slots`] gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlotInfo {
    /// The slot's id, which its events carry too.
    pub id: SlotId,
    /// The state that plays in the slot.
    pub state: StateId,
    /// The slot's weight, from 0 to 1. The weights of a layer's slots sum to 1.
    pub weight: f32,
    /// The time of the state's tree of nodes.
    pub time: TimeInfo,
}

impl Crowd {
    /// Returns the slots of a character's layer, from the oldest to the newest, which is the current state. For a
    /// machine beneath a mixer, ask for the [weight](Crowd::weight) and the [time](Crowd::time_info) of its states'
    /// nodes.
    pub fn slots(
        &self,
        character: Character,
        layer: LayerId,
    ) -> Result<impl DoubleEndedIterator<Item = SlotInfo> + ExactSizeIterator + '_> {
        self.check(character).and(self.rig.0.graph.layer(layer))?;
        let machine = self.machine(character, layer.index())?;
        let weights = machine.weights(0);
        Ok((0..machine.slot_count()).map(move |index| SlotInfo {
            id: SlotId { layer, serial: machine.slot(index).serial },
            state: machine.rig.graph.state_id(machine.slot(index).state.into()),
            weight: weights[index],
            time: machine.slot_ref(index).info(machine.state(index).timers.outer),
        }))
    }

    /// Returns a node's time in the character's newest slot that plays it, or `None` if no slot does. A layer or a
    /// machine reports the time of its current state.
    pub fn time_info(&self, character: Character, node: NodeId) -> Result<Option<TimeInfo>> {
        let (layer, info) = self.layer_of(character, node)?;
        Ok(time_info(layer, info))
    }

    /// Returns a node's weight within its mixer, a layer's weight, or the weight of a state's slots, as of the
    /// character's last step. A mixer that is not playing has the weights that the parameters would give it now.
    pub fn weight(&self, character: Character, node: NodeId) -> Result<f32> {
        let (graph, (layer, info)) = (&self.rig.0.graph, self.layer_of(character, node)?);
        Ok(match (info.weight, slot_of(layer, info)) {
            (NodeWeight::One, _) => 1.0,
            (NodeWeight::Layer, _) => layer.values().input(graph.layers[info.layer().index()].weight),
            (NodeWeight::Slots, None) => 0.0,
            (NodeWeight::Slots, Some((machine, _))) => {
                let slots = (0..machine.slot_count()).zip(machine.weights(0));
                let own = slots.filter(|&(slot, _)| info.states.contains(&machine.slot(slot).state.into()));
                own.fold(0.0, |sum, (_, weight)| sum + weight)
            }
            (NodeWeight::Child(list, child), Some((machine, slot))) => {
                weight_of(machine.slot_ref(slot).list(list), child)
            }
            (NodeWeight::Child(list, child), None) => {
                let state = &graph.states[info.states.start];
                let mut weights = vec![ChildWeight::default(); state.weights];
                with_standard_floats(|| {
                    weigh(
                        Backend::PORTABLE,
                        state,
                        &layer.batch.parameters,
                        &[(layer.lane as u32, 0)],
                        &mut weights,
                    )
                });
                weight_of(&weights[list.range()], child)
            }
        })
    }

    /// A node, and the character's machine of its layer.
    pub(super) fn layer_of(&self, character: Character, node: NodeId) -> Result<(MachineRef<'_>, &NodeInfo)> {
        self.check(character)?;
        let info = self.rig.node(node)?;
        Ok((self.machine(character, info.layer().index())?, info))
    }

    /// Returns a character's recipe: the tasks that make its pose as it stands.
    pub fn recipe(&self, character: Character) -> Result<Vec<Task>> {
        let (batch, lane) = self.find(character)?;
        let mut list = RecipeList::default();
        with_standard_floats(|| recipe::write(&self.rig.0, batch, lane, self.quantises, &mut list));
        Ok(list.tasks)
    }

    /// Appends the recipes of some characters, to be posed elsewhere or later.
    ///
    /// # Errors
    /// Fails if a character is stale, or the list is for another rig.
    pub fn write_recipes(&self, characters: &[Character], out: &mut Recipes) -> Result<()> {
        out.check_rig(&self.rig)?;
        characters.iter().try_for_each(|&character| self.find(character).map(drop))?;
        for &character in characters {
            let (batch, lane) = self.find(character)?;
            with_standard_floats(|| recipe::write(&self.rig.0, batch, lane, self.quantises, &mut out.list));
            out.list.placements.push(batch.placement(&self.rig.0.graph, lane, self.rounding));
        }
        out.most_poses = out.most_poses.max(self.rig.0.graph.cost.poses);
        Ok(())
    }

    /// Returns a character's travel in the last step, in its own frame at the start of that step, times its scale.
    pub fn root_motion(&self, character: Character) -> Result<Motion> {
        self.find(character).map(|(batch, lane)| batch.motions.get(lane).copied().unwrap_or_default())
    }

    /// Fills a slice by row with each character's [root motion](Crowd::root_motion). A vacant row gets
    /// [`Motion::NONE`].
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`].
    pub fn root_motions(&self, out: &mut [Motion]) -> Result<()> {
        self.gather(out, Motion::NONE, |batch, place| {
            batch.motions.get(place.lane()).copied().unwrap_or_default()
        })
    }

    /// Returns a character's world transform: its position and heading, with yaw in radians from -pi to pi.
    ///
    /// # Errors
    /// Fails if the crowd keeps no [world transforms](Crowd::keep_world_transforms).
    pub fn world(&self, character: Character) -> Result<Motion> {
        self.check_worlds()?;
        self.find(character).map(|(batch, lane)| self.rounding.round(batch.worlds[lane].into()))
    }

    /// Fills a slice by row with each character's [world transform](Crowd::world). A vacant row gets [`Motion::NONE`].
    ///
    /// # Errors
    /// Fails as [`Crowd::world`] does, or if the slice's length is not [`Crowd::rows`].
    pub fn worlds(&self, out: &mut [Motion]) -> Result<()> {
        self.check_worlds()?;
        self.gather(out, Motion::NONE, |batch, place| self.rounding.round(batch.worlds[place.lane()].into()))
    }

    /// Returns a character's level of detail.
    pub fn detail(&self, character: Character) -> Result<Detail> {
        self.find(character).map(|(batch, _)| batch.schedule.detail)
    }
}

/// The newest slot that plays a node, and its machine: that of the layer, or one beneath a mixer.
pub(super) fn slot_of<'a>(layer: MachineRef<'a>, node: &NodeInfo) -> Option<(MachineRef<'a>, usize)> {
    let machine = layer.owner_of(node.states.start)?;
    let plays_it =
        |&slot: &usize| node.parent().is_none() || node.states.contains(&machine.slot(slot).state.into());
    (0..machine.slot_count()).rfind(plays_it).map(|slot| (machine, slot))
}

pub(super) fn time_info(layer: MachineRef, node: &NodeInfo) -> Option<TimeInfo> {
    slot_of(layer, node).map(|(machine, slot)| match node.view {
        View::States => machine.slot_ref(slot).info(machine.state(slot).timers.outer),
        View::Timer(timers) => machine.slot_ref(slot).info(timers.outer),
        View::Member { sync, member } => machine.slot_ref(slot).member_info(sync, member),
    })
}
