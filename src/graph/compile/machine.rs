//! Flattens the machines that are within one another's states into one list of states.

use std::collections::HashMap;

use super::compiler::{Compiler, Scope};
use super::subtree::Common;
use super::vertex::MachineVertex;
use crate::base::error::{At, Result, ensure};
use crate::base::time::Looping;
use crate::def::{self, Node, ParameterType};
use crate::graph::edges::{EdgeTarget, Machine};
use crate::graph::outline::NodeWeight;
use crate::graph::sugar;
use crate::graph::tables::{MachineInstance, NodeStart};

const MACHINE_SLOTS: usize = 4;
const TREE_SLOTS: usize = 2;

impl Compiler<'_> {
    /// Compiles a layer's node, or a machine beneath a mixer.
    pub(super) fn instance(&mut self, node: &Node, scope: &Scope) -> Result<MachineInstance> {
        let first_machine = self.graph.machines.len();
        let MachineVertex { target: entry, states, .. } = self.vertex(node, scope)?;
        if let Some(edge) = self.work.unresolved.drain(..).next() {
            return Err(edge.error);
        }
        self.warn_of_staying();
        self.warnings.extend(std::mem::take(&mut self.work.reach).warnings());
        let graph = &mut self.graph;
        // Until the clips have their states, every state is an instance's.
        graph.clip_states = graph.states.len();

        let all = &graph.states[states.clone()];
        let instance = MachineInstance {
            layer: scope.id,
            most_slots: match scope.layer.slots {
                0 if node.is_machine() => MACHINE_SLOTS,
                0 => TREE_SLOTS,
                slots => slots,
            },
            states,
            entry,
            clip_edges: Vec::new(),
            inputs: all.iter().fold(0, |inputs, state| inputs | state.tree_inputs | state.edge_inputs),
            has_entry_edges: graph.machines[first_machine..]
                .iter()
                .any(|machine| !machine.entry_edges.is_empty()),
            travels: graph.has_root_motion,
            root_share: 1.0,
            has_nests: all.iter().any(|state| !state.nests.is_empty()),
        };
        self.refuse_instant_cycles(&instance).at(scope.place)?;
        Ok(instance)
    }

    fn vertex(&mut self, node: &Node, scope: &Scope) -> Result<MachineVertex> {
        if let Some(machine) = sugar::machine(node).at(scope.place)? {
            return self.machine(node, &machine, scope);
        }
        let state = self.tree_state(node, scope)?;
        Ok(MachineVertex::plain(EdgeTarget::State(state as u16), state..self.graph.states.len()))
    }

    fn machine(&mut self, node: &Node, def: &def::Machine, scope: &Scope) -> Result<MachineVertex> {
        let kind = Common::of(node).kind;
        let looping = if matches!(node, Node::OneShot(_)) { Looping::Once } else { scope.looping };
        ensure!(!def.states.is_empty(), Invalid, at scope.place, "a {kind} needs something to play");
        let outline = self.outline(kind, None, Some(scope.parent), scope.id)?;
        let (index, first_state) = (self.graph.machines.len(), self.graph.states.len());
        // Its edges are numbered before those of the machines within it, which gives them priority.
        let edges = self.reserve_edges(def.edges.iter().map(|edge| 1 + edge.also_from.len()).sum(), scope)?;
        self.graph.machines.push(Machine {
            entry_edges: Vec::new(),
            first: EdgeTarget::Exit(index),
            any_edges: Vec::new(),
            exit_edges: Vec::new(),
            edges,
            selector: None,
            odds: None,
        });

        let (scope, first_unresolved) =
            (&Scope { parent: outline, looping, ..*scope }, self.work.unresolved.len());
        let inner = self.vertices(node, def, scope)?;
        let has_exit = def.edges.iter().any(|edge| edge.to == "exit");
        let ending = if has_exit {
            vec![index]
        } else {
            inner.values().flat_map(|vertex| vertex.ending.clone()).collect()
        };
        let states = first_state..self.graph.states.len();
        let whole = MachineVertex { target: EdgeTarget::Enter(index), states, has_exit, ending, inner };
        self.graph.outline[outline.index()].states = whole.states.clone();
        self.graph.machines[index].first = whole.inner[&def.states[0].name].target;
        self.graph.machines[index].edges.end = self.graph.edges.len();

        self.resolve_edges(first_unresolved, &whole, scope)?;
        self.connect_all(node, def, (index, &whole), scope)?;
        self.add_choice(node, index, scope).at(scope.place)?;
        self.add_start(node, &whole, scope).at(scope.place)?;
        Ok(whole)
    }

    /// Compiles a machine's states, and returns them by name.
    fn vertices(
        &mut self,
        node: &Node,
        def: &def::Machine,
        scope: &Scope,
    ) -> Result<HashMap<String, MachineVertex>> {
        let (written, mut vertices) = (node.children(), HashMap::new());
        for (number, state) in def.states.iter().enumerate() {
            let (name, state_place) = (state.name.as_str(), format!("{}.states[{number}]", scope.place));
            let place = format!("{state_place}.name");
            let is_usable = !["", "any", "entry", "exit"].contains(&name) && !name.contains('/');
            ensure!(is_usable, Invalid, at place, "a state cannot be named {name:?}: not any, entry or exit, and with no /");
            ensure!(!vertices.contains_key(name), Invalid, at place, "two states are named {name:?}");
            let advice = "give the mask to a `Blend` or an `Add` above it";
            ensure!(state.mask.is_none() || scope.nest_depth == 0, Invalid, at format!("{state_place}.mask"), "a state beneath a mixer cannot have a mask; {advice}");
            let (path, mask) = (scope.path_of(name), self.mask(state.mask.as_deref()).at(state_place)?);
            let full_name = format!("{}/{path}", scope.layer.name);
            let parent = self.outline("State", Some(&full_name), Some(scope.parent), scope.id).at(place)?;
            let place = format!("{}.{}", scope.place, written[number.min(written.len() - 1)].0);
            let inner = Scope { path: &path, parent, place: &place, mask: mask.or(scope.mask), ..*scope };
            let vertex = self.vertex(&state.node, &inner)?;
            let info = &mut self.graph.outline[parent.index()];
            (info.states, info.weight) = (vertex.states.clone(), NodeWeight::Slots);
            vertices.insert(state.name.clone(), vertex);
        }
        Ok(vertices)
    }

    /// Gives a selector or a random node the means to pick a child.
    fn add_choice(&mut self, node: &Node, machine: usize, scope: &Scope) -> Result<()> {
        match node {
            Node::Selector(selector) => {
                self.graph.machines[machine].selector =
                    Some(self.parameter(&selector.parameter, ParameterType::Int(0), None)?);
            }
            Node::Random(random) => self.graph.machines[machine].odds = Some(self.odds(random, scope)?),
            _ => {}
        }
        Ok(())
    }

    /// Gives a machine's `enter` to each of its states.
    fn add_start(&mut self, node: &Node, whole: &MachineVertex, scope: &Scope) -> Result<()> {
        let Some(enter) = Common::of(node).enter else { return Ok(()) };
        let start = self.start(enter, &format!("{} enter", scope.name()), scope.parent)?;
        self.check_start(enter, &whole.states)?;
        let except_after = if matches!(node, Node::Random(_)) { whole.states.clone() } else { 0..0 };
        for state in self.own_states(&whole.states) {
            let state = &mut self.graph.states[state];
            let start =
                NodeStart { node: None, timers: state.timers, start, except_after: except_after.clone() };
            state.starts.insert(0, start);
        }
        Ok(())
    }
}
