//! What the compilers of layers, machines and trees share.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::sync::Draft;
use super::vertex::{Reach, Unresolved};
use crate::asset::Skeleton;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::{ClipId, MaskId};
use crate::base::tag::Tag;
use crate::base::time::Looping;
use crate::base::warning::Warning;
use crate::base::{limits, names};
use crate::clip::ClipInfo;
use crate::def::{self, ParameterDef, ParameterType, Value};
use crate::graph::event_track::EventTrack;
use crate::graph::ids::LayerId;
use crate::graph::mixers::{Input, MixRule, WeightList};
use crate::graph::outline::{NodeId, NodeInfo, NodeWeight, View};
use crate::graph::schema::{Field, ParameterSet, Schema};
use crate::graph::tables::{Cost, Graph, Nest, State};
use crate::graph::timers::{Factor, Timer};
use crate::modifier::Modifiers;

#[derive(Debug)]
pub(crate) struct MaskInfo {
    pub name: String,
    pub joints: Vec<f32>,
    /// Its weight at the joint that travels.
    pub root: f32,
}

/// What a graph can name.
pub(crate) struct Library<'a> {
    pub clips: &'a [ClipInfo],
    pub masks: &'a [MaskInfo],
    pub modifiers: &'a Modifiers,
    pub skeleton: &'a Skeleton,
    /// Of the ids of its clips and masks.
    pub tag: Tag,
    /// Clips of the asset that were not compiled, for suggestions.
    pub other_clips: &'a [&'a str],
}

/// Where in the definition a state is.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub layer: &'a def::Layer,
    pub id: LayerId,
    /// The state's name; empty at the top of a layer.
    pub path: &'a str,
    pub parent: NodeId,
    /// For clips that do not say.
    pub looping: Looping,
    pub place: &'a str,
    /// That of the innermost state round it that has one.
    pub mask: Option<MaskId>,
    /// How many machines beneath mixers it is within.
    pub nest_depth: usize,
}

impl Scope<'_> {
    /// That of the state, after its layer's; or at the top of a layer, the layer's.
    pub fn name(&self) -> String {
        if self.path.is_empty() {
            self.layer.name.clone()
        } else {
            format!("{}/{}", self.layer.name, self.path)
        }
    }

    /// The path of something within the state.
    pub fn path_of(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }
}

/// What is gathered while one machine instance is compiled. A machine beneath a mixer sets its holder's aside.
#[derive(Default)]
pub(super) struct Work {
    /// The machine beneath a mixer that it is, if it is one.
    pub nest: Option<usize>,
    /// The state that is being compiled, and its index.
    pub state: State,
    pub state_index: usize,
    /// The parameters that have been read since this was last cleared.
    pub inputs: ParameterSet,
    /// The most that any of its states costs.
    pub most_cost: Cost,
    /// Each of its states, with [whether it is a delta](super::subtree::Subtree::is_delta).
    pub kinds: Vec<(usize, Option<bool>)>,
    /// The triggers that it reads, and those that the machines beneath the current state's mixers do.
    pub triggers: Vec<Field>,
    pub nest_triggers: Vec<Field>,
    /// The edges whose targets are in none of the machines that are finished.
    pub unresolved: Vec<Unresolved>,
    /// The children of random nodes that have no length, and so never exit. Each has its machine, and that one's place.
    pub staying: BTreeMap<usize, (usize, String)>,
    pub reach: Reach,
}

pub(super) struct Compiler<'a> {
    pub library: &'a Library<'a>,
    pub graph: Graph,
    pub schema: Schema,
    pub drafts: Vec<Draft>,
    pub warnings: &'a mut Vec<Warning>,
    pub work: Work,
    /// The machines beneath mixers. Each has its index before those within it, and is filled in after them.
    pub nests: Vec<Option<Nest>>,
    /// The node or edge that is being compiled, and for each key the first that read it.
    pub place: String,
    pub first_uses: HashMap<String, String>,
    /// How many edges have each pair of ends.
    pub edge_names: HashMap<String, usize>,
    /// For each state, the clips that it plays.
    pub played: Vec<Vec<ClipId>>,
    node_names: HashSet<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(library: &'a Library, schema: Schema, warnings: &'a mut Vec<Warning>) -> Self {
        let mut graph = Graph { timers: vec![Timer::Still], ..Graph::default() };
        graph.tracks = library.clips.iter().map(|clip| EventTrack::of_clip(clip, &mut graph.names)).collect();
        graph.has_root_motion = library.clips.iter().any(|clip| clip.root.is_some());
        graph.cost.poses = 1;
        Self {
            library,
            graph,
            schema,
            drafts: Vec::new(),
            warnings,
            work: Work::default(),
            nests: Vec::new(),
            place: String::new(),
            first_uses: HashMap::new(),
            edge_names: HashMap::new(),
            played: Vec::new(),
            node_names: HashSet::new(),
        }
    }

    pub fn timer(&mut self, timer: Timer) -> usize {
        self.graph.timers.push(timer);
        self.graph.timers.len() - 1
    }

    /// Takes the current state's next clock.
    pub fn clock(&mut self) -> usize {
        self.work.state.clocks += 1;
        self.work.state.clocks - 1
    }

    /// Gives the current state a list of weights that `rule` fills, unless it has that list already.
    pub fn weight_list(&mut self, rule: MixRule, room: usize) -> WeightList {
        if let Some(&(_, list)) = self.work.state.mixes.iter().find(|(known, _)| *known == rule) {
            return list;
        }
        let list = self.weights(room);
        self.work.state.mixes.push((rule, list));
        list
    }

    /// Takes the current state's next weights.
    pub fn weights(&mut self, room: usize) -> WeightList {
        self.work.state.weights += room;
        WeightList { start: (self.work.state.weights - room) as u32, room: room as u32 }
    }

    /// Those of some states that are the current instance's, and not those of a machine beneath a mixer.
    pub fn own_states(&self, states: &Range<usize>) -> Vec<usize> {
        states.clone().filter(|&state| self.graph.states[state].nested_in == self.work.nest).collect()
    }

    /// Lists a node, as part of the state that is being compiled.
    pub fn outline(
        &mut self,
        kind: &'static str,
        name: Option<&str>,
        parent: Option<NodeId>,
        layer: LayerId,
    ) -> Result<NodeId> {
        let name = name.unwrap_or_default().to_owned();
        let is_free = name.is_empty() || self.node_names.insert(name.clone());
        ensure!(is_free, Invalid, at "name", "two layers or nodes are named {name:?}");
        let state = self.work.state_index;
        self.graph.outline.push(NodeInfo {
            name,
            kind,
            parent,
            clip: None,
            parameters: Vec::new(),
            layer,
            states: state..state + 1,
            weight: NodeWeight::One,
            view: View::States,
        });
        Ok(NodeId::new(self.graph.outline.len() - 1, Tag::ANY))
    }

    /// The first word of a parameter as the graph sees it. It is listed among those that `user` reads.
    pub fn parameter(
        &mut self,
        key: &str,
        wanted: ParameterType,
        user: impl Into<Option<NodeId>>,
    ) -> Result<Field> {
        let index = self.schema.resolve(key, wanted)?;
        if let Some(user) = user.into() {
            let keys = &mut self.graph.outline[user.index()].parameters;
            if !keys.iter().any(|known| known == key) {
                keys.push(key.to_owned());
            }
        }
        self.first_uses.entry(key.to_owned()).or_insert_with(|| self.place.clone());
        let entry = &self.schema.entries[index];
        if wanted == ParameterType::Trigger && !self.work.triggers.contains(&entry.written) {
            self.work.triggers.push(entry.written);
        }
        self.work.inputs |= entry.bit;
        Ok(entry.seen())
    }

    /// The column of a parameter that the graph keeps for itself. It may be declared, or else it is created, even in a
    /// frozen schema.
    pub fn own_input(&mut self, key: &str, default: ParameterType, user: NodeId) -> Result<usize> {
        if self.schema.position(key).is_none() {
            self.schema.declare(&ParameterDef::new(key, default))?;
        }
        Ok(self.parameter(key, default, user)?.column)
    }

    pub fn factor(&mut self, value: &Value, user: NodeId) -> Result<Factor> {
        Ok(match (value, self.value(value, user)?) {
            (_, Input::Column(column)) => Factor::Column(column),
            (&Value::Number(exact), _) => Factor::Constant(exact),
            (_, Input::Constant(number)) => Factor::Constant(number.into()),
        })
    }

    pub fn value(&mut self, value: &Value, user: NodeId) -> Result<Input> {
        match value {
            Value::Key(key) => {
                Ok(Input::Column(self.parameter(key, ParameterType::Float(0.0), user)?.column))
            }
            &Value::Number(number) => {
                let is_sound = number.abs() <= f64::from(limits::MAGNITUDE);
                ensure!(is_sound, Invalid, "{number} is not finite, or is too large");
                Ok(Input::Constant(number as f32))
            }
        }
    }

    pub fn mask(&self, name: Option<&str>) -> Result<Option<MaskId>> {
        let find = |name| names::find("mask", name, self.library.masks.iter().map(|mask| mask.name.as_str()));
        name.map(|name| find(name).map(|index| MaskId::new(index, self.library.tag))).transpose().at("mask")
    }

    /// A mask's weight at the joint that travels.
    pub fn root_share(&self, mask: Option<MaskId>) -> f32 {
        mask.map_or(1.0, |mask| self.library.masks[mask.index()].root)
    }

    pub fn may_end(&self, timer: usize) -> bool {
        match &self.graph.timers[timer] {
            Timer::Still | Timer::Machine { .. } => true,
            Timer::Clip { course, .. } | Timer::Timeline { course, .. } => course.looping == Looping::Once,
            Timer::Sync(draft) => !self.drafts[*draft].loops,
            Timer::Mixer(mixer) => {
                mixer.children.iter().any(|&child| child != Timer::STILL && self.may_end(child))
            }
            Timer::Speed { child, .. } => self.may_end(*child),
        }
    }
}

/// Refuses a constant weight that is not from 0 to 1. A parameter's is limited to that range as it is read.
pub(super) fn unit_weight(input: Input) -> Result<Input> {
    if let Input::Constant(weight) = input {
        ensure!((0.0..=1.0).contains(&weight), Invalid, "the weight is {weight}; it must be from 0 to 1");
    }
    Ok(input)
}
