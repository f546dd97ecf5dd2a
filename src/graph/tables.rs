//! The compiled graph as a whole: its layers, its states, and their poses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edge_info::EdgeInfo;
use super::edges::{Edge, EdgeTarget, Machine, OwnEdge, Start};
use super::event_track::EventTrack;
use super::ids::{EventKey, LayerId, Names, StateId};
use super::mixers::{Input, Mix, MixRule, WeightList};
use super::modifier_feeds::ModifierFeeds;
use super::outline::NodeInfo;
use super::schema::{Field, ParameterSet};
use super::sync::SyncNode;
use super::timers::{Factor, NodeTimers, Timer};
use crate::base::error::{Result, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::operation::Operation;
use crate::base::tag::Tag;

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub layers: Vec<Layer>,
    /// Each layer's, at that layer's index.
    pub instances: Vec<MachineInstance>,
    /// The machines beneath mixers, and the parameters that any of them reads.
    pub nests: Vec<Nest>,
    pub nest_inputs: ParameterSet,
    /// The instances' states, and from `clip_states` on one for each clip, for playing it directly.
    pub states: Vec<State>,
    pub clip_states: usize,
    pub machines: Vec<Machine>,
    /// Within a layer, a lower index is a higher priority.
    pub edges: Vec<Edge>,
    /// By edge.
    pub edge_infos: Vec<EdgeInfo>,
    pub timers: Vec<Timer>,
    pub syncs: Vec<SyncNode>,
    pub sync_groups: usize,
    /// The instances that have a state in a sync group, and so can lead or follow each other.
    pub grouped_instances: Vec<usize>,
    /// By clip.
    pub tracks: Vec<EventTrack>,
    pub outline: Vec<NodeInfo>,
    pub names: Names,
    /// The bounds of a recipe.
    pub cost: Cost,
    pub has_root_motion: bool,
    /// Each character's size, if the rig gives them any.
    pub scale: Option<Input>,
    /// The parameter of each choice of meshes, by the index of its rule.
    pub mesh_choices: BTreeMap<usize, Field>,
    /// The column of each character's seed, if anything is left to chance.
    pub seed: Option<usize>,
    pub modifiers: ModifierFeeds,
    /// The tag of its states' and nodes' ids.
    pub tag: Tag,
}

impl Graph {
    pub fn layer(&self, id: LayerId) -> Result<&Layer> {
        self.layers.get(id.index()).ok_or_else(|| error!(Stale, "{id:?} is not a layer of this rig"))
    }

    /// The machine instance that a layer plays.
    pub fn instance_of(&self, id: LayerId) -> Result<&MachineInstance> {
        self.layer(id).map(|_| &self.instances[id.index()])
    }

    /// The machines beneath the mixers of a state.
    #[inline(always)]
    pub fn nests_of<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Nest> {
        state.nests.iter().map(|&nest| &self.nests[nest])
    }

    /// The state that a target leads to if no edge from `entry` holds.
    pub fn first_state(&self, mut target: EdgeTarget) -> u16 {
        loop {
            match target {
                EdgeTarget::State(state) => return state,
                EdgeTarget::Enter(machine) | EdgeTarget::Exit(machine) => {
                    target = self.machines[machine].first
                }
            }
        }
    }

    pub fn state_id(&self, index: usize) -> StateId {
        StateId(index as u16, self.tag)
    }

    pub fn state(&self, id: StateId) -> Result<&State> {
        let found = self.states.get(usize::from(id.0)).filter(|_| id.1 == self.tag);
        found.ok_or_else(|| error!(Stale, "state {} is not a state of this rig", id.0))
    }

    /// Visits a timer, and then each of those beneath it.
    pub fn visit_timers<'a>(&'a self, timer: usize, visit: &mut impl FnMut(&'a Timer)) {
        visit(&self.timers[timer]);
        match self.timers[timer] {
            Timer::Still | Timer::Clip { .. } | Timer::Machine { .. } => {}
            Timer::Mixer(ref mixer) => {
                mixer.children.iter().for_each(|&child| self.visit_timers(child, visit))
            }
            Timer::Speed { child, .. } | Timer::Timeline { child, .. } => self.visit_timers(child, visit),
            Timer::Sync(sync) => {
                self.syncs[sync].timed_members.iter().for_each(|&(_, child)| self.visit_timers(child, visit))
            }
        }
    }

    /// The edges that can leave a state of an instance, by priority. `any_edges` lists those to try of a machine's.
    #[inline(always)]
    pub fn edges_from<'a>(
        &'a self,
        instance: &'a MachineInstance,
        state: usize,
        any_edges: impl Fn(&'a Machine) -> &'a [u16],
    ) -> impl Iterator<Item = u16> {
        let mut own =
            if state < self.clip_states { &self.states[state].edges[..] } else { &instance.clip_edges };
        let (mut machines, mut shared) = (self.states[state].machines.iter(), &[][..]);
        std::iter::from_fn(move || {
            loop {
                while shared.is_empty()
                    && let Some(&machine) = machines.next()
                {
                    shared = any_edges(&self.machines[machine]);
                }
                let is_before =
                    |own: &&OwnEdge| shared.first().is_none_or(|&any| !own.comes_last && own.index < any);
                if own.first().filter(is_before).is_some() {
                    return own.split_off_first().map(|edge| edge.index);
                }
                let &index = shared.split_off_first()?;
                if !self.edges[usize::from(index)].spared.contains(&state) {
                    return Some(index);
                }
            }
        })
    }
}

/// The most tasks that part of a recipe has, and the most poses that it begins.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub tasks: usize,
    pub poses: usize,
}

/// How a layer's pose and travel combine with those beneath.
#[derive(Debug)]
pub(crate) struct Layer {
    pub name: String,
    pub weight: Input,
    /// If a parameter gives the weight, that parameter's column. Each step limits it to 0 and 1, into `weight`.
    pub weight_source: Option<usize>,
    pub mask: Option<MaskId>,
    /// Some of its states have masks of their own.
    pub has_state_masks: bool,
    /// The mask's weight at the joint that travels. If states have masks, it is 1, and the states have it.
    pub root_share: f32,
    pub operation: Operation,
    /// If it is muted while covered, the masks within which a layer above covers all of it.
    pub covering_masks: Option<Vec<MaskId>>,
}

impl Layer {
    /// The mask that it has while it plays a state.
    #[inline(always)]
    pub fn mask_in(&self, state: &State) -> Option<MaskId> {
        state.mask.or(self.mask)
    }

    /// Whether nothing beneath shows, when it has that weight and mask.
    #[inline(always)]
    pub fn hides_all(&self, weight: f32, mask: Option<MaskId>) -> bool {
        (weight == 1.0) & mask.is_none() & (self.operation == Operation::Blend)
    }
}

/// A state machine that each character runs, with slots of its own. A lone tree is a machine of one state. It knows
/// nothing of what its pose is used for.
#[derive(Debug)]
pub(crate) struct MachineInstance {
    /// The layer whose triggers it spends, and in whose name it raises events.
    pub layer: LayerId,
    pub most_slots: usize,
    /// Its own, each followed by those of the machines beneath its mixers.
    pub states: Range<usize>,
    pub entry: EdgeTarget,
    /// The edges that leave a clip which is played directly.
    pub clip_edges: Vec<OwnEdge>,
    /// The parameters that any of its states or edges reads.
    pub inputs: ParameterSet,
    pub has_entry_edges: bool,
    /// Its root motion counts.
    pub travels: bool,
    /// The [`State::root_share`] of a state that has no mask of its own.
    pub root_share: f32,
    /// Some state has machines beneath its mixers.
    pub has_nests: bool,
}

impl MachineInstance {
    /// How much a state's root motion counts, and how much of that beneath it hides.
    #[inline(always)]
    pub fn travel_share(&self, state: &State) -> f32 {
        if self.travels { state.root_share.unwrap_or(self.root_share) } else { 0.0 }
    }
}

/// A machine beneath a mixer. Each slot that plays its state has an instance of it, which keeps its own time.
#[derive(Debug)]
pub(crate) struct Nest {
    pub instance: MachineInstance,
    /// Its index in the outline.
    pub node: usize,
    /// The slot's clock whose cycles say where the instance is kept, and whose position is that of a speed's.
    pub clock: usize,
    /// The mixers above it, from the top of the state down.
    pub links: Vec<Link>,
    /// If its empty states let another node show, where the weight of its other states is kept.
    pub presence: Option<WeightList>,
    /// Its time is among those that its state can report. Beneath a synchronised mixer, it is not.
    pub reports_time: bool,
    /// One of its clips has a region, whose being open depends on the machine's weight.
    pub has_regions: bool,
    /// The sync groups that it has any node in, each with one such node.
    pub groups: Vec<(usize, usize)>,
}

impl Nest {
    /// The links from a node down, if the machine is that node or is beneath it. `None` stands for the top of its state.
    pub fn links_from(&self, node: Option<usize>) -> Option<&[Link]> {
        let Some(node) = node else { return Some(&self.links) };
        let first = self.links.iter().position(|link| link.node == node);
        first.map(|first| &self.links[first..]).or((node == self.node).then_some(&[]))
    }
}

/// A mixer on the way down to a machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// Its index in the outline.
    pub node: usize,
    pub speed: Option<Factor>,
    /// Its weights, and the child that the way goes on by.
    pub mix: Mix,
    pub child: usize,
}

/// Where one node of a state starts, if the edge into the state does not say.
#[derive(Clone, Debug)]
pub(crate) struct NodeStart {
    /// Its index in the outline, or `None` for the whole state.
    pub node: Option<usize>,
    pub timers: NodeTimers,
    pub start: Start,
    /// It does not apply on coming from one of these states.
    pub except_after: Range<usize>,
}

impl NodeStart {
    /// Whether it applies on coming from that state, or from none.
    pub fn applies_after(&self, previous: Option<usize>) -> bool {
        previous.is_none_or(|previous| !self.except_after.contains(&previous))
    }
}

#[derive(Debug, Default)]
pub(crate) struct State {
    pub name: String,
    /// `None` for a lone tree, which raises no state events.
    pub key: Option<EventKey>,
    pub timers: NodeTimers,
    /// `None` if the state is empty.
    pub pose: Option<Pose>,
    /// The rules that fill a slot's weights, in order.
    pub mixes: Vec<(MixRule, WeightList)>,
    /// How many clocks and weights a slot needs.
    pub clocks: usize,
    pub weights: usize,
    /// The parameters that its tree reads, and those that its edges do.
    pub tree_inputs: ParameterSet,
    pub edge_inputs: ParameterSet,
    /// By priority.
    pub edges: Vec<OwnEdge>,
    /// The machines round it that have edges from `any`, from the outermost in.
    pub machines: Vec<usize>,
    /// Its synchronised nodes that are in a named group.
    pub grouped: Vec<usize>,
    /// The innermost machine that has an `exit`, and an edge out of this state. Such a machine, and those round
    /// it, do not end just because the state does.
    pub waits_in: Option<usize>,
    pub foresight: Foresight,
    /// Its own mask, and that mask's weight at the joint that travels.
    pub mask: Option<MaskId>,
    pub root_share: Option<f32>,
    /// From the top of its tree down.
    pub starts: Vec<NodeStart>,
    /// The machine beneath a mixer that it is a state of, and those beneath its own mixers.
    pub nested_in: Option<usize>,
    pub nests: Vec<usize>,
    /// The triggers that two or more of those read.
    pub shared_triggers: Vec<Field>,
    /// One of those has a node in a sync group, which only the walker can keep in phase.
    pub has_grouped_nests: bool,
}

/// How far ahead a state's time can be known, while its parameters stay as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Foresight {
    #[default]
    Far,
    /// A hold may be released, one of its nodes may follow another, or a machine beneath a mixer may change state.
    OneStep,
    /// It may follow a lower layer, which has to be stepped first.
    None,
}

/// A node of the tree that writes a recipe.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Pose {
    Still(ClipId),
    Clip {
        clip: ClipId,
        clock: usize,
    },
    /// One clip of a synchronised node.
    Member {
        sync: usize,
        member: usize,
    },
    /// All the clips of a synchronised node, which holds nothing but clips and sums.
    SyncedSum(usize),
    /// The same, if it also holds machines.
    SyncedSumWithMachines(usize),
    Sum {
        weights: WeightList,
        children: Vec<Pose>,
    },
    /// The slots of the [machine](Nest) that has this clock. An empty one is the clip `neutral`, or else is left out.
    Machine {
        clock: usize,
        neutral: Option<ClipId>,
    },
    /// The operation's weight is that of the second operand.
    Apply {
        operation: Operation,
        weights: WeightList,
        mask: Option<MaskId>,
        operands: Box<[Pose; 2]>,
    },
}
