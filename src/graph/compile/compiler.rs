//! What the compilers of layers, machines and trees share.

use std::collections::HashSet;

use super::sync::Draft;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::{ClipId, MaskId};
use crate::base::tag::Tag;
use crate::base::time::Looping;
use crate::base::{limits, names};
use crate::clip::ClipInfo;
use crate::def::{self, ParameterType, Value};
use crate::graph::event_track::EventTrack;
use crate::graph::ids::LayerId;
use crate::graph::mixers::{Input, MixRule, WeightList};
use crate::graph::outline::{NodeId, NodeInfo, NodeWeight, View};
use crate::graph::schema::{Field, ParameterSet, Schema};
use crate::graph::tables::{Cost, Graph, State};
use crate::graph::timers::Timer;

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
    /// Of the ids of those.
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
}

pub(super) struct Compiler<'a> {
    pub library: &'a Library<'a>,
    pub graph: Graph,
    pub schema: Schema,
    pub drafts: Vec<Draft>,
    pub warnings: &'a mut Vec<String>,
    /// The state that is being compiled.
    pub state: State,
    /// The parameters that have been read since this was last cleared.
    pub inputs: ParameterSet,
    /// The most that any state of the current layer costs.
    pub most_cost: Cost,
    /// For each state, the clips that it plays.
    pub played: Vec<Vec<ClipId>>,
    node_names: HashSet<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(library: &'a Library, schema: Schema, warnings: &'a mut Vec<String>) -> Self {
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
            state: State::default(),
            inputs: 0,
            most_cost: Cost::default(),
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
        self.state.clocks += 1;
        self.state.clocks - 1
    }

    /// Gives the current state a list of weights that `rule` fills, unless it has that list already.
    pub fn weight_list(&mut self, rule: MixRule, room: usize) -> WeightList {
        if let Some(&(_, list)) = self.state.mixes.iter().find(|(known, _)| *known == rule) {
            return list;
        }
        let list = WeightList { start: self.state.weights as u32, room: room as u32 };
        self.state.weights += room;
        self.state.mixes.push((rule, list));
        list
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
        let state = self.graph.states.len();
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
        self.inputs |= self.schema.entries[index].bit;
        Ok(self.schema.entries[index].seen())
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
            Timer::Still => true,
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
