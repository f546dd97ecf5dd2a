//! Compiles a definition's layers, and their states.

use super::compiler::{Compiler, Scope, unit_weight};
use super::subtree::Context;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::ClipId;
use crate::base::limits;
use crate::base::operation::Operation;
use crate::base::time::Looping;
use crate::def::{self, Node, Value};
use crate::graph::ids::LayerId;
use crate::graph::mixers::Input;
use crate::graph::outline::NodeWeight;
use crate::graph::sugar;
use crate::graph::tables::{Cost, Instance, Layer, Pose, State};
use crate::graph::timers::NodeTimers;

const MACHINE_SLOTS: usize = 4;
const TREE_SLOTS: usize = 2;

impl Compiler<'_> {
    pub(super) fn layer(&mut self, def: &def::Layer, place: &str, node_place: &str) -> Result<()> {
        let id = LayerId(self.graph.layers.len() as u8);
        ensure!(!def.name.is_empty(), Invalid, at place, "a layer needs a name");
        let outline = self.outline("Layer", Some(&def.name), None, id).at(place)?;
        let weight = self.value(def.weight.as_ref().unwrap_or(&Value::Number(1.0)), outline);
        let (weight, weight_source) = match weight.and_then(unit_weight).at("weight").at(place)? {
            Input::Column(source) => (Input::Column(self.schema.add_columns([0]).start), Some(source)),
            constant => (constant, None),
        };
        let mask = self.mask(def.mask.as_deref()).at(place)?;
        let layer = Layer {
            name: def.name.clone(),
            weight,
            weight_source,
            mask,
            root_share: self.root_share(mask),
            operation: if def.additive { Operation::Add } else { Operation::Blend },
        };

        let is_machine = sugar::machine(&def.node).at(node_place)?.is_some();
        let slots = match def.slots {
            0 if is_machine => MACHINE_SLOTS,
            0 => TREE_SLOTS,
            slots => slots,
        };
        let fits = (2..=limits::SLOTS).contains(&slots);
        ensure!(fits, Limit, at format!("{place}.slots"), "a layer has from 2 to {} slots", limits::SLOTS);
        self.most_cost = Cost { tasks: 1, poses: 0 };
        let scope =
            Scope { layer: def, id, path: "", parent: outline, looping: Looping::Loop, place: node_place };
        let instance = self.instance(&scope, slots, self.graph.has_root_motion && layer.root_share > 0.0)?;
        self.add_cost(&layer, &instance).at(place)?;

        let node = &mut self.graph.outline[outline.index()];
        (node.states, node.weight) = (instance.states.clone(), NodeWeight::Layer);
        self.graph.layers.push(layer);
        self.graph.instances.push(instance);
        Ok(())
    }

    /// Adds the most that a layer can put in a recipe to the graph's cost.
    fn add_cost(&mut self, layer: &Layer, instance: &Instance) -> Result<()> {
        let (graph, slots) = (&mut self.graph, instance.most_slots);
        let has_empty_state = graph.states[instance.states.clone()].iter().any(|state| state.pose.is_none());
        // A layer that lets anything beneath it show needs a pose of its own, as does one in a fade with an empty state.
        let hides_all = layer.weight == Input::ONE && layer.hides_all(1.0) && !has_empty_state;
        let own_poses = usize::from(instance.layer != LayerId::BASE || !hides_all);
        graph.cost.tasks += slots * self.most_cost.tasks + 2 * own_poses;
        graph.cost.poses += slots * self.most_cost.poses + own_poses;
        let (Cost { tasks, poses }, most_tasks, most_poses) =
            (graph.cost, limits::TASKS, limits::RECIPE_POSES);
        ensure!(
            tasks <= most_tasks && poses <= most_poses,
            Limit,
            "with {slots} slots here a recipe could have {tasks} tasks and {poses} poses; the limits are {most_tasks} and {most_poses}"
        );
        Ok(())
    }

    /// Compiles a tree as a state, and returns its index.
    pub(super) fn tree_state(&mut self, node: &Node, scope: &Scope) -> Result<u16> {
        let first_draft = self.drafts.len();
        self.inputs = 0;
        self.played.push(Vec::new());
        let mut tree = self.tree(node, &Context::new(scope)).at(scope.place)?;
        let (additive, name) = (scope.layer.additive, &scope.layer.name);
        let (kind, advice) = if additive {
            ("a whole pose", "give its clips an `additive` reference")
        } else {
            ("an additive pose", "make the layer `additive`")
        };
        let fits = tree.settle(additive);
        ensure!(fits, Invalid, at scope.place, "this gives {kind}, which layer {name:?} cannot use; {advice}");
        self.most_cost.tasks = self.most_cost.tasks.max(tree.cost.tasks);
        self.most_cost.poses = self.most_cost.poses.max(tree.cost.poses);
        let is_lone = scope.path.is_empty();
        self.graph.states.push(State {
            name: if is_lone { name } else { scope.path }.to_owned(),
            key: (!is_lone).then(|| self.graph.names.intern(scope.path)),
            timers: tree.timers,
            pose: (*node != Node::Empty).then_some(tree.pose),
            tree_inputs: self.inputs,
            grouped: (first_draft..self.drafts.len()).collect(),
            ..std::mem::take(&mut self.state)
        });
        Ok(self.graph.states.len() as u16 - 1)
    }

    /// Gives each clip a state, in which any layer can play it directly.
    pub(super) fn clip_states(&mut self) -> Result<()> {
        self.graph.clip_states = self.graph.states.len();
        let edges = self.graph.instances.iter().flat_map(|instance| &instance.clip_edges);
        let edge_inputs =
            edges.fold(0, |inputs, edge| inputs | self.graph.edges[usize::from(edge.index)].inputs);
        for (index, info) in self.library.clips.iter().enumerate() {
            let clip = ClipId::new(index, self.library.tag);
            let (clock, timer) = self.clip_timer(clip, info.looping.unwrap_or(Looping::Loop), None)?;
            self.graph.states.push(State {
                name: info.name().to_owned(),
                key: Some(self.graph.names.intern(info.name())),
                timers: NodeTimers::both(timer),
                pose: Some(Pose::Clip { clip, clock }),
                edge_inputs,
                ..std::mem::take(&mut self.state)
            });
        }
        Ok(())
    }
}
