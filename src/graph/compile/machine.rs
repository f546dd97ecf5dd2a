//! Flattens nested machines into states, each with its edges in order of priority.

use std::collections::HashMap;
use std::ops::Range;

use super::compiler::{Compiler, Scope};
use crate::base::error::{At, Result, ensure};
use crate::base::time::Looping;
use crate::base::{limits, names};
use crate::def::{self, Moment, Node, ParameterType};
use crate::graph::edges::{Edge, Goal, Machine, OwnEdge, Target};
use crate::graph::outline::{NodeId, NodeWeight};
use crate::graph::schema::ParameterSet;
use crate::graph::sugar;
use crate::graph::tables::Instance;

/// A compiled state of a machine, which may itself be a machine.
struct Vertex {
    target: Target,
    states: Range<usize>,
    has_exit: bool,
    /// The machines whose exit is its end: itself if it has one, and otherwise those that end its states.
    ending: Vec<usize>,
}

impl Vertex {
    fn plain(target: Target, states: Range<usize>) -> Self {
        Self { target, states, has_exit: false, ending: Vec::new() }
    }
}

impl Compiler<'_> {
    /// Compiles a layer's node.
    pub(super) fn instance(&mut self, scope: &Scope, most_slots: usize, travels: bool) -> Result<Instance> {
        let first_machine = self.graph.machines.len();
        let Vertex { target: entry, states, .. } = self.vertex(&scope.layer.node, scope)?;
        let graph = &mut self.graph;
        let any_edges = match entry {
            Target::Enter(machine) => &graph.machines[machine].any_edges[..],
            _ => &[],
        };
        let triggered =
            any_edges.iter().copied().filter(|&edge| !graph.edges[usize::from(edge)].triggers.is_empty());
        let clip_edges = triggered
            .chain([graph.edges.len() as u16])
            .map(|index| OwnEdge { index, comes_last: false })
            .collect();
        let goal = Some(Goal::End { lead: 0, break_loop: false });
        graph.edges.push(Edge { goal, is_return: true, ..Edge::to(entry) });
        // Until the clips have their states, every state is an instance's.
        graph.clip_states = graph.states.len();

        let inputs = graph.states[states.clone()]
            .iter()
            .fold(0, |inputs, state| inputs | state.tree_inputs | state.edge_inputs);
        let has_entry_edges =
            graph.machines[first_machine..].iter().any(|machine| !machine.entry_edges.is_empty());
        let instance = Instance {
            layer: scope.id,
            most_slots,
            states,
            entry,
            clip_edges,
            inputs,
            has_entry_edges,
            travels,
        };
        self.refuse_instant_cycles(&instance).at(scope.place)?;
        Ok(instance)
    }

    fn vertex(&mut self, node: &Node, scope: &Scope) -> Result<Vertex> {
        if let Some(machine) = sugar::machine(node).at(scope.place)? {
            return self.machine(node, &machine, scope);
        }
        let state = self.tree_state(node, scope)?;
        Ok(Vertex::plain(Target::State(state), usize::from(state)..usize::from(state) + 1))
    }

    fn machine(&mut self, node: &Node, def: &def::Machine, scope: &Scope) -> Result<Vertex> {
        let (kind, looping) = match node {
            Node::Selector(_) => ("Selector", scope.looping),
            Node::OneShot(_) => ("OneShot", Looping::Once),
            _ => ("Machine", scope.looping),
        };
        ensure!(!def.states.is_empty(), Invalid, at scope.place, "a {kind} needs something to play");
        let outline = self.outline(kind, None, Some(scope.parent), scope.id)?;
        let graph = &mut self.graph;
        let (index, first_edge, first_state) = (graph.machines.len(), graph.edges.len(), graph.states.len());
        ensure!(first_edge + def.edges.len() <= limits::EDGES, Limit, at scope.place, "the limit is {} edges", limits::EDGES);
        // Its edges are numbered before those of the machines within it, which gives them priority.
        graph.edges.extend(def.edges.iter().map(|_| Edge::to(Target::Exit(index))));
        graph.machines.push(Machine {
            entry_edges: Vec::new(),
            first: Target::Exit(index),
            any_edges: Vec::new(),
            exit_edges: Vec::new(),
            edges: first_edge..first_edge,
            selector: None,
        });

        let vertices = self.vertices(node, def, &Scope { parent: outline, looping, ..*scope })?;
        let whole = Vertex::plain(Target::Exit(index), first_state..self.graph.states.len());
        self.graph.outline[outline.index()].states = whole.states.clone();
        self.graph.machines[index].first = vertices[def.states[0].name.as_str()].target;
        self.graph.machines[index].edges.end = self.graph.edges.len();

        let has_exit = def.edges.iter().any(|edge| edge.to == "exit");
        let find = |name: &str, specials: &[&str]| {
            let known = def.states.iter().map(|state| state.name.as_str()).chain(specials.iter().copied());
            let special = specials.contains(&name).then_some(&whole);
            vertices.get(name).or(special).ok_or_else(|| names::unknown("state", name, known))
        };
        for (number, edge) in def.edges.iter().enumerate() {
            let is_written = kind == "Machine";
            let place =
                if is_written { format!("{}.edges[{number}]", scope.place) } else { scope.place.to_owned() };
            let from = find(&edge.from, &["any", "entry"]).at("from").at(&place)?;
            let to = find(&edge.to, &["exit"]).at("to").at(&place)?;
            self.connect(edge, (first_edge + number) as u16, [from, to], index, outline).at(&place)?;
            if has_exit && !["any", "entry"].contains(&edge.from.as_str()) {
                for state in &mut self.graph.states[from.states.clone()] {
                    state.waits_in.get_or_insert(index);
                }
            }
            if is_written {
                self.warn_of_endless_loop(edge, from.target, &place);
            }
        }
        if let Node::Selector(selector) = node {
            self.graph.machines[index].selector =
                Some(self.parameter(&selector.parameter, ParameterType::Int(0), None)?);
        }
        self.share_any_edges(index, whole.states.clone());
        self.warn_of_unreachable(def, scope.place);
        let ending = if has_exit {
            vec![index]
        } else {
            vertices.into_values().flat_map(|vertex| vertex.ending).collect()
        };
        Ok(Vertex { target: Target::Enter(index), states: whole.states, has_exit, ending })
    }

    /// Compiles a machine's states, and returns them by name.
    fn vertices<'d>(
        &mut self,
        node: &Node,
        def: &'d def::Machine,
        scope: &Scope,
    ) -> Result<HashMap<&'d str, Vertex>> {
        let (written, mut vertices) = (node.children(), HashMap::new());
        for (number, state) in def.states.iter().enumerate() {
            let (name, place) = (state.name.as_str(), format!("{}.states[{number}].name", scope.place));
            let is_usable = !["", "any", "entry", "exit"].contains(&name) && !name.contains('/');
            ensure!(is_usable, Invalid, at place, "a state cannot be named {name:?}: not any, entry or exit, and with no /");
            ensure!(!vertices.contains_key(name), Invalid, at place, "two states are named {name:?}");
            let path = if scope.path.is_empty() { name.to_owned() } else { format!("{}/{name}", scope.path) };
            let full_name = format!("{}/{path}", scope.layer.name);
            let parent = self.outline("State", Some(&full_name), Some(scope.parent), scope.id).at(place)?;
            let place = format!("{}.{}", scope.place, written[number.min(written.len() - 1)].0);
            let vertex = self.vertex(&state.node, &Scope { path: &path, parent, place: &place, ..*scope })?;
            let info = &mut self.graph.outline[parent.index()];
            (info.states, info.weight) = (vertex.states.clone(), NodeWeight::Slots);
            vertices.insert(name, vertex);
        }
        Ok(vertices)
    }

    /// Compiles an edge of `machine`, and lists it wherever it has to be tried.
    fn connect(
        &mut self,
        def: &def::Edge,
        index: u16,
        [from, to]: [&Vertex; 2],
        machine: usize,
        user: NodeId,
    ) -> Result<()> {
        let mut edge = self.edge(def, index, [&from.states, &to.states], to.target, user)?;
        if let (Target::Enter(inner), Moment::BeforeEnd(_)) = (from.target, &def.at) {
            edge.precedes_end_of = Some(inner);
            // When that machine ends depends on other edges too.
            edge.inputs = ParameterSet::MAX;
        }
        let is_at_end = matches!(edge.goal, Some(Goal::End { .. }));
        let only_follows_exit = from.has_exit && def.at == Moment::End;
        if only_follows_exit || (is_at_end && edge.during.is_none()) {
            from.ending.iter().for_each(|&inner| self.graph.machines[inner].exit_edges.push(index));
        }
        if def.from == "entry" {
            let is_plain = edge.goal.is_none() && edge.during.is_none() && def.to != "exit";
            ensure!(is_plain, Invalid, "an edge from `entry` goes to a state, at once");
            self.graph.machines[machine].entry_edges.push(index);
        } else if def.from == "any" {
            // Without a trigger, it would start its own target again on every step.
            if def.to != "exit" && edge.triggers.is_empty() {
                edge.spared = to.states.clone();
            }
            self.graph.machines[machine].any_edges.push(index);
        } else if !only_follows_exit {
            let ends_machine = is_at_end && matches!(from.target, Target::Enter(_));
            for state in &mut self.graph.states[from.states.clone()] {
                // A machine ends only when its current state has no edge of its own to take.
                let has_inner_edges =
                    || !state.machines.is_empty() || state.edges.iter().any(|own| own.index > index);
                let comes_last = ends_machine && has_inner_edges();
                let outranks = |own: &OwnEdge| comes_last || (own.index < index && !own.comes_last);
                state.edges.insert(state.edges.partition_point(outranks), OwnEdge { index, comes_last });
                state.edge_inputs |= edge.inputs;
            }
        }
        self.graph.edges[usize::from(index)] = edge;
        Ok(())
    }

    fn share_any_edges(&mut self, machine: usize, states: Range<usize>) {
        let graph = &mut self.graph;
        let edges = graph.machines[machine].any_edges.iter().map(|&edge| &graph.edges[usize::from(edge)]);
        let Some(inputs) = edges.map(|edge| edge.inputs).reduce(|all, own| all | own) else { return };
        for state in &mut graph.states[states] {
            state.machines.insert(0, machine);
            state.edge_inputs |= inputs;
        }
    }
}
