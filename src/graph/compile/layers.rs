//! Compiles a definition's layers, and their states.

use super::compiler::{Compiler, Scope, Work, unit_weight};
use super::subtree::Context;
use crate::base::error::{At, Result, ensure};
use crate::base::ids::{ClipId, MaskId};
use crate::base::limits;
use crate::base::operation::Operation;
use crate::base::time::Looping;
use crate::def::{self, Node, Value};
use crate::graph::ids::LayerId;
use crate::graph::mixers::Input;
use crate::graph::outline::NodeWeight;
use crate::graph::tables::{Cost, Layer, MachineInstance, Pose, State};
use crate::graph::timers::NodeTimers;

impl Compiler<'_> {
    pub(super) fn layer(&mut self, def: &def::Layer, place: &str, node_place: &str) -> Result<()> {
        let id = LayerId(self.graph.layers.len() as u8);
        ensure!(!def.name.is_empty(), Invalid, at place, "a layer needs a name");
        let outline = self.outline("Layer", Some(&def.name), None, id).at(place)?;
        self.place = format!("{place}.weight");
        let weight = self.value(def.weight.as_ref().unwrap_or(&Value::Number(1.0)), outline);
        let (weight, weight_source) = match weight.and_then(unit_weight).at("weight").at(place)? {
            Input::Column(source) => (Input::Column(self.schema.add_columns([0]).start), Some(source)),
            constant => (constant, None),
        };
        let mask = self.mask(def.mask.as_deref()).at(place)?;
        let fits = def.slots == 0 || (2..=limits::SLOTS).contains(&def.slots);
        ensure!(fits, Limit, at format!("{place}.slots"), "a layer has from 2 to {} slots", limits::SLOTS);
        self.work = Work::default();
        let scope = Scope {
            layer: def,
            id,
            path: "",
            parent: outline,
            looping: Looping::Loop,
            place: node_place,
            mask: None,
            nest_depth: 0,
        };
        let mut instance = self.instance(&def.node, &scope)?;
        self.connect_clips(&mut instance, &scope);

        let states = self.own_states(&instance.states).into_iter().map(|state| &self.graph.states[state]);
        let has_state_masks = states.clone().any(|state| state.mask.is_some());
        let masks: Vec<_> =
            states.filter(|state| state.pose.is_some()).map(|state| state.mask.or(mask)).collect();
        let layer = Layer {
            name: def.name.clone(),
            weight,
            weight_source,
            mask,
            has_state_masks,
            root_share: if has_state_masks { 1.0 } else { self.root_share(mask) },
            operation: if def.additive { Operation::Add } else { Operation::Blend },
            covering_masks: def.mute_when_covered.then(|| self.masks_that_cover(&masks)),
        };
        instance.travels &= layer.root_share > 0.0;
        instance.root_share = if has_state_masks { self.root_share(mask) } else { 1.0 };
        self.add_cost(&layer, &instance).at(place)?;

        let node = &mut self.graph.outline[outline.index()];
        (node.states, node.weight) = (instance.states.clone(), NodeWeight::Layer);
        self.graph.layers.push(layer);
        self.graph.instances.push(instance);
        Ok(())
    }

    /// The masks that have all their weight wherever one of `covered` has any. `None` has weight everywhere.
    fn masks_that_cover(&self, covered: &[Option<MaskId>]) -> Vec<MaskId> {
        let masks = self.library.masks;
        let joints = masks.first().map_or(0, |mask| mask.joints.len());
        let is_moved = |joint: &usize| {
            covered.iter().any(|mask| mask.is_none_or(|mask| masks[mask.index()].joints[*joint] > 0.0))
        };
        let moved: Vec<usize> = (0..joints).filter(is_moved).collect();
        let covering =
            (0..masks.len()).filter(|&mask| moved.iter().all(|&joint| masks[mask].joints[joint] == 1.0));
        covering.map(|mask| MaskId::new(mask, self.library.tag)).collect()
    }

    /// Adds the most that a layer can put in a recipe to the graph's cost.
    fn add_cost(&mut self, layer: &Layer, instance: &MachineInstance) -> Result<()> {
        let has_empty_state =
            self.own_states(&instance.states).iter().any(|&state| self.graph.states[state].pose.is_none());
        let (graph, slots, most) = (&mut self.graph, instance.most_slots, self.work.most_cost);
        // A layer that lets anything beneath it show needs a pose of its own, as does one in a fade with an empty state.
        let hides_all = layer.weight == Input::ONE && layer.hides_all(1.0, layer.mask) && !has_empty_state;
        let own_poses = if layer.has_state_masks {
            slots
        } else {
            usize::from(instance.layer != LayerId::BASE || !hides_all)
        };
        graph.cost.tasks += slots * most.tasks + 2 * own_poses;
        graph.cost.poses += slots * most.poses + own_poses;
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
    pub(super) fn tree_state(&mut self, node: &Node, scope: &Scope) -> Result<usize> {
        // It comes before the states of any machines beneath its mixers.
        let (index, nested_in) = (self.graph.states.len(), self.work.nest);
        self.graph.states.push(State { nested_in, ..State::default() });
        self.played.push(Vec::new());
        (self.work.state_index, self.work.inputs) = (index, 0);
        self.work.nest_triggers.clear();
        let mut tree = self.tree(node, &Context::new(scope)).at(scope.place)?;
        let (additive, name) = (scope.layer.additive, &scope.layer.name);
        let (kind, advice) = if additive {
            ("a whole pose", "give its clips an `additive` reference")
        } else {
            ("an additive pose", "make the layer `additive`")
        };
        let fits = nested_in.is_some() || tree.settle(additive);
        ensure!(fits, Invalid, at scope.place, "this gives {kind}, which layer {name:?} cannot use; {advice}");
        self.work.kinds.push((index, tree.is_delta));
        let most = &mut self.work.most_cost;
        (most.tasks, most.poses) = (most.tasks.max(tree.cost.tasks), most.poses.max(tree.cost.poses));
        let is_lone = scope.path.is_empty();
        self.graph.states[index] = State {
            name: if is_lone { name } else { scope.path }.to_owned(),
            key: (!is_lone).then(|| self.graph.names.intern(scope.path)),
            timers: tree.timers,
            pose: (*node != Node::Empty).then_some(tree.pose),
            tree_inputs: self.work.inputs,
            mask: scope.mask,
            root_share: scope.mask.map(|_| self.root_share(scope.mask)),
            nested_in,
            ..std::mem::take(&mut self.work.state)
        };
        Ok(index)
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
                ..std::mem::take(&mut self.work.state)
            });
        }
        Ok(())
    }
}
