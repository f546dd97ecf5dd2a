//! The compiled graph as a whole: its layers, its states, and their poses.

use std::ops::Range;

use super::edges::{Edge, Machine, OwnEdge, Target};
use super::event_track::EventTrack;
use super::ids::{EventKey, LayerId, Names, StateId};
use super::mixers::{Input, MixRule, WeightList};
use super::outline::NodeInfo;
use super::schema::ParameterSet;
use super::sync::SyncNode;
use super::timers::{NodeTimers, Timer};
use crate::base::error::{Result, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::operation::Operation;
use crate::base::tag::Tag;

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub layers: Vec<Layer>,
    /// Each layer's, at that layer's index.
    pub instances: Vec<Instance>,
    /// The instances' states, and from `clip_states` on one for each clip, for playing it directly.
    pub states: Vec<State>,
    pub clip_states: usize,
    pub machines: Vec<Machine>,
    /// Within a layer, a lower index is a higher priority.
    pub edges: Vec<Edge>,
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
    /// The tag of its states' and nodes' ids.
    pub tag: Tag,
}

impl Graph {
    pub fn layer(&self, id: LayerId) -> Result<&Layer> {
        self.layers.get(id.index()).ok_or_else(|| error!(Stale, "{id:?} is not a layer of this rig"))
    }

    /// The machine instance that a layer plays.
    pub fn instance_of(&self, id: LayerId) -> Result<&Instance> {
        self.layer(id).map(|_| &self.instances[id.index()])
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
            Timer::Still | Timer::Clip { .. } => {}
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
        instance: &'a Instance,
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
    /// The mask's weight at the joint that travels.
    pub root_share: f32,
    pub operation: Operation,
}

impl Layer {
    /// Whether nothing beneath shows, when it has that weight.
    #[inline(always)]
    pub fn hides_all(&self, weight: f32) -> bool {
        (weight == 1.0) & self.mask.is_none() & (self.operation == Operation::Blend)
    }
}

/// A state machine that each character runs, with slots of its own. A lone tree is a machine of one state. It knows
/// nothing of what its pose is used for.
#[derive(Debug)]
pub(crate) struct Instance {
    /// The layer whose triggers it spends, and in whose name it raises events.
    pub layer: LayerId,
    pub most_slots: usize,
    pub states: Range<usize>,
    pub entry: Target,
    /// The edges that leave a clip which is played directly.
    pub clip_edges: Vec<OwnEdge>,
    /// The parameters that any of its states or edges reads.
    pub inputs: ParameterSet,
    pub has_entry_edges: bool,
    /// Its root motion counts.
    pub travels: bool,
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
}

/// How far ahead a state's time can be known, while its parameters stay as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Foresight {
    #[default]
    Far,
    /// A hold may be released, or one of its nodes may follow another.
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
    Sum {
        weights: WeightList,
        children: Vec<Pose>,
    },
    /// The operation's weight is that of the second operand.
    Apply {
        operation: Operation,
        weights: WeightList,
        mask: Option<MaskId>,
        operands: Box<[Pose; 2]>,
    },
}
