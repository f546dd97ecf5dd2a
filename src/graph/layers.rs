//! Compiles a definition's layers, and holds what the compilers of machines and trees share.

use super::machine::Scope;
use super::sync::{self, Draft};
use super::tree::Context;
use super::weights::Weights;
use super::{
    Coast, Cost, Graph, Input, Layer, Library, NodeId, NodeInfo, Pose, Score, State, Timed, Timer, View,
    sugar,
};
use crate::base::error::{At, Result, ensure};
use crate::base::ids::{ClipId, MaskId};
use crate::base::operation::Operation;
use crate::base::tag::Tag;
use crate::base::time::Looping;
use crate::base::{limits, names};
use crate::def::{self, Node, ParameterType, RigDef, Value};
use crate::graph::LayerId;
use crate::graph::parameter::Schema;

const MACHINE_SLOTS: usize = 4;
const TREE_SLOTS: usize = 2;

pub(super) struct Compiler<'a> {
    pub library: &'a Library<'a>,
    pub graph: Graph,
    pub weights: Weights,
    pub drafts: Vec<Draft>,
    pub warnings: &'a mut Vec<String>,
    /// The clocks that the current state has taken.
    pub clocks: usize,
    /// The most that any state of the current layer needs.
    pub most_clocks: usize,
    pub most_cost: Cost,
    /// For each state, the clips that it plays.
    pub played: Vec<Vec<ClipId>>,
}

/// Refuses a graph that is too deep or too large, before anything recurses into it.
pub(crate) fn check_size(def: &RigDef) -> Result<()> {
    let layers =
        def.layers.iter().enumerate().map(|(index, layer)| (format!("layers[{index}].node"), &layer.node));
    let roots = def.graph.iter().map(|node| ("graph".to_owned(), node)).chain(layers);
    let mut pending: Vec<_> = roots.map(|(place, node)| (place, node, 1)).collect();
    ensure!(pending.len() <= limits::LAYERS, Limit, at "layers", "the limit is {} layers", limits::LAYERS);
    let mut count = 0;
    while let Some((place, node, depth)) = pending.pop() {
        count += 1;
        ensure!(
            count <= limits::NODES,
            Limit,
            "the graph has over {} nodes, which is the limit",
            limits::NODES
        );
        ensure!(depth <= limits::DEPTH, Limit, at place, "nodes are nested over {} deep, which is the limit", limits::DEPTH);
        pending.extend(
            node.children().into_iter().map(|(inner, child)| (format!("{place}.{inner}"), child, depth + 1)),
        );
    }
    Ok(())
}

pub(crate) fn compile(
    def: &RigDef,
    library: &Library,
    warnings: &mut Vec<String>,
) -> Result<(Graph, Schema)> {
    check_size(def)?;
    let mut graph = Graph { timers: vec![Timer::Still], ..Graph::default() };
    graph.scores = library.clips.iter().map(|clip| Score::of_clip(clip, &mut graph.names)).collect();
    graph.has_root_motion = library.clips.iter().any(|clip| clip.root.is_some());
    graph.cost.poses = 1;
    let mut compiler = Compiler {
        library,
        graph,
        weights: Weights::default(),
        drafts: Vec::new(),
        warnings,
        clocks: 0,
        most_clocks: 0,
        most_cost: Cost::default(),
        played: Vec::new(),
    };
    for (index, parameter) in def.parameters.iter().enumerate() {
        compiler.weights.schema.declare(parameter).at(format_args!("parameters[{index}]"))?;
    }
    compiler.weights.schema.frozen = def.frozen;

    let first_clip = library.clips[ClipId::BUILT_IN..].iter().find(|clip| !clip.is_additive());
    let fallback = || first_clip.map_or(Node::Empty, |clip| clip.name().into());
    if let Some(node) = def.graph.clone().or_else(|| def.layers.is_empty().then(fallback)) {
        compiler.layer(&def::Layer::new("base", node), "graph", "graph")?;
    }
    for (index, layer) in def.layers.iter().enumerate() {
        compiler.layer(layer, &format!("layers[{index}]"), &format!("layers[{index}].node"))?;
    }
    compiler.clip_states()?;

    let Compiler { mut graph, weights, drafts, .. } = compiler;
    (graph.syncs, graph.sync_groups) = sync::finish(drafts, library.clips, &graph.scores, &graph.names)?;
    for state in &mut graph.states {
        state.grouped.retain(|&sync| graph.syncs[sync].group.is_some());
    }
    graph.weights = weights.steps;
    graph.tag = super::outline::tag_nodes(&mut graph.outline, library.tag);
    super::shortcuts::find(&mut graph, library.clips);
    Ok((graph, weights.schema))
}

impl Compiler<'_> {
    fn layer(&mut self, def: &def::Layer, place: &str, node_place: &str) -> Result<()> {
        let id = LayerId(self.graph.layers.len() as u8);
        ensure!(!def.name.is_empty(), Invalid, at place, "a layer needs a name");
        let outline = self.outline("Layer", Some(&def.name), None, id).at(place)?;
        let weight = self.value(def.weight.as_ref().unwrap_or(&Value::Number(1.0)), outline);
        let weight = weight.and_then(|weight| self.weights.clamped(weight)).at("weight").at(place)?;
        let mask = self.mask(def.mask.as_deref()).at(place)?;
        let is_machine = sugar::machine(&def.node).at(node_place)?.is_some();
        let slots =
            [def.slots, if is_machine { MACHINE_SLOTS } else { TREE_SLOTS }][usize::from(def.slots == 0)];
        let fits = (2..=limits::SLOTS).contains(&slots);
        ensure!(fits, Limit, at format!("{place}.slots"), "a layer has from 2 to {} slots", limits::SLOTS);

        (self.most_clocks, self.most_cost) = (1, Cost { tasks: 1, poses: 0 });
        let (first_state, first_edge) = (self.graph.states.len(), self.graph.edges.len());
        let scope =
            Scope { layer: def, id, path: "", parent: outline, looping: Looping::Loop, place: node_place };
        let (entry, clip_edges) = self.layer_node(&scope)?;
        let states = first_state..self.graph.states.len();
        self.refuse_instant_cycles(states.clone(), first_edge).at(node_place)?;

        let graph = &mut self.graph;
        let has_empty_state = graph.states[states.clone()].iter().any(|state| state.pose.is_none());
        graph.outline[outline.index()].states = states.clone();
        graph.outline[outline.index()].weight = weight;
        graph.layers.push(Layer {
            name: def.name.clone(),
            weight,
            mask,
            root_share: mask.map_or(1.0, |mask| self.library.masks[mask.index()].root),
            operation: if def.additive { Operation::Add } else { Operation::Blend },
            slots: graph.slots..graph.slots + slots,
            first_clock: graph.clocks,
            clocks: self.most_clocks,
            states,
            entry,
            clip_edges,
        });
        graph.slots += slots;
        graph.clocks += slots * self.most_clocks;
        // A layer that lets anything beneath it show needs a pose of its own, as does one in a fade with an empty state.
        let hides_all = !def.additive && mask.is_none() && weight == Input::ONE && !has_empty_state;
        let own = usize::from(id != LayerId::BASE || !hides_all);
        graph.cost.tasks += slots * self.most_cost.tasks + 2 * own;
        graph.cost.poses += slots * self.most_cost.poses + own;
        let (Cost { tasks, poses }, most) = (graph.cost, [limits::TASKS, limits::RECIPE_POSES]);
        ensure!(
            tasks <= most[0] && poses <= most[1],
            Limit,
            at place,
            "with {slots} slots here a recipe could have {tasks} tasks and {poses} poses; the limits are {} and {}",
            most[0],
            most[1]
        );
        Ok(())
    }

    /// Compiles a tree as a state.
    pub fn state(&mut self, node: &Node, scope: &Scope) -> Result<u16> {
        let index = self.graph.states.len();
        let first_draft = self.drafts.len();
        self.clocks = 0;
        self.played.push(Vec::new());
        let context = Context::new(scope);
        let mut tree = self.tree(node, &context).at(scope.place)?;
        let (additive, name) = (scope.layer.additive, &scope.layer.name);
        let advice =
            if additive { "give its clips an `additive` reference" } else { "make the layer `additive`" };
        let kind = if additive { "a whole pose" } else { "an additive pose" };
        let fits = tree.settle(additive);
        ensure!(fits, Invalid, at scope.place, "this gives {kind}, which layer {name:?} cannot use; {advice}");
        self.most_clocks = self.most_clocks.max(self.clocks);
        self.most_cost.tasks = self.most_cost.tasks.max(tree.cost.tasks);
        self.most_cost.poses = self.most_cost.poses.max(tree.cost.poses);
        let is_lone = scope.path.is_empty();
        let is_empty = *node == Node::Empty;
        self.graph.states.push(State {
            name: if is_lone { name } else { scope.path }.to_owned(),
            key: (!is_lone).then(|| self.graph.names.intern(scope.path)),
            timer: tree.timer,
            pose: (!is_empty).then_some(tree.pose),
            edges: Vec::new(),
            grouped: (first_draft..self.drafts.len()).collect(),
            waits_in: None,
            coast: Coast::Never,
            blockers: Vec::new(),
        });
        Ok(index as u16)
    }

    /// Gives each clip a state, in which any layer can play it directly.
    fn clip_states(&mut self) -> Result<()> {
        self.graph.clip_states = self.graph.states.len();
        for (index, info) in self.library.clips.iter().enumerate() {
            let clip = ClipId::new(index, self.library.tag);
            let course = self.course(clip, info.looping.unwrap_or(Looping::Loop), None)?;
            let timer = self.timer(Timer::Clip { clip, clock: 0, course });
            self.graph.states.push(State {
                name: info.name().to_owned(),
                key: Some(self.graph.names.intern(info.name())),
                timer: Timed { outer: timer, inner: timer },
                pose: Some(Pose::Clip { clip, clock: 0 }),
                edges: Vec::new(),
                grouped: Vec::new(),
                waits_in: None,
                coast: Coast::Never,
                blockers: Vec::new(),
            });
        }
        Ok(())
    }

    pub fn timer(&mut self, timer: Timer) -> usize {
        self.graph.timers.push(timer);
        self.graph.timers.len() - 1
    }

    /// Lists a node, as part of the state that is being compiled.
    pub fn outline(
        &mut self,
        kind: &'static str,
        name: Option<&str>,
        parent: Option<NodeId>,
        layer: LayerId,
    ) -> Result<NodeId> {
        let outline = &mut self.graph.outline;
        let name = name.unwrap_or_default().to_owned();
        let is_free = name.is_empty() || outline.iter().all(|node| node.name != name);
        ensure!(is_free, Invalid, at "name", "two layers or nodes are named {name:?}");
        let state = self.graph.states.len();
        let (states, parameters) = (state..state + 1, Vec::new());
        outline.push(NodeInfo {
            name,
            kind,
            parent,
            clip: None,
            parameters,
            layer,
            states,
            weight: Input::ONE,
            view: View::States,
        });
        Ok(NodeId::new(outline.len() - 1, Tag::ANY))
    }

    /// The first column of a parameter that `user` reads.
    pub fn parameter(&mut self, key: &str, wanted: ParameterType, user: NodeId) -> Result<usize> {
        let column = self.weights.parameter(key, wanted)?;
        let keys = &mut self.graph.outline[user.index()].parameters;
        keys.extend((!keys.iter().any(|known| known == key)).then(|| key.to_owned()));
        Ok(column)
    }

    pub fn value(&mut self, value: &Value, user: NodeId) -> Result<Input> {
        match value {
            Value::Key(key) => self.parameter(key, ParameterType::Float(0.0), user).map(Input::Column),
            &Value::Number(number) => {
                ensure!(
                    number.abs() <= f64::from(limits::MAGNITUDE),
                    Invalid,
                    "{number} is not finite, or is too large"
                );
                Ok(Input::Constant(number as f32))
            }
        }
    }

    pub fn mask(&self, name: Option<&str>) -> Result<Option<MaskId>> {
        let find = |name| names::find("mask", name, self.library.masks.iter().map(|mask| mask.name.as_str()));
        name.map(|name| find(name).map(|index| MaskId::new(index, self.library.tag))).transpose().at("mask")
    }
}
