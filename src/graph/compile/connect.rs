//! Joins a machine's edges to the states at their ends, and lists each where it has to be tried, in order of priority.

use std::ops::Range;

use super::compiler::{Compiler, Scope};
use super::vertex::{MachineVertex, Unresolved};
use crate::base::error::{At, Result, ensure};
use crate::base::limits;
use crate::def::{self, Moment, Node};
use crate::graph::edge_info::EdgeInfo;
use crate::graph::edges::{Edge, EdgeTarget, Goal, OwnEdge};
use crate::graph::schema::ParameterSet;
use crate::graph::tables::MachineInstance;

const SOURCES: [&str; 2] = ["any", "entry"];

/// An edge as it leaves one of its sources.
struct Branch<'a> {
    /// With that source as `from`.
    def: def::Edge,
    index: usize,
    /// The index of the edge's first branch.
    rank: usize,
    place: &'a str,
    /// Where that source is written, within the edge.
    source_place: String,
}

impl Compiler<'_> {
    /// Makes room for edges that are compiled later.
    pub(super) fn reserve_edges(&mut self, count: usize, scope: &Scope) -> Result<Range<usize>> {
        let (first, most) = (self.graph.edges.len(), limits::EDGES);
        ensure!(first + count <= most, Limit, at scope.place, "the limit is {most} edges");
        (0..count)
            .for_each(|_| self.push_edge(Edge::to(EdgeTarget::State(0)), def::Edge::new("", ""), scope));
        Ok(first..first + count)
    }

    fn push_edge(&mut self, edge: Edge, def: def::Edge, scope: &Scope) {
        self.graph.edges.push(edge);
        self.graph.edge_infos.push(EdgeInfo { name: String::new(), layer: scope.id, def, is_listed: false });
    }

    /// Gives a layer the edges that leave a clip which is played directly.
    pub(super) fn connect_clips(&mut self, instance: &mut MachineInstance, scope: &Scope) {
        let graph = &self.graph;
        let any_edges = match instance.entry {
            EdgeTarget::Enter(machine) => &graph.machines[machine].any_edges[..],
            _ => &[],
        };
        let triggered =
            any_edges.iter().copied().filter(|&edge| !graph.edges[usize::from(edge)].triggers.is_empty());
        let back = graph.edges.len();
        instance.clip_edges =
            triggered.chain([back as u16]).map(|index| OwnEdge { index, comes_last: false }).collect();
        let goal = Some(Goal::End { lead: 0, break_loop: false });
        let edge = Edge { goal, is_return: true, ..Edge::to(instance.entry) };
        self.push_edge(edge, def::Edge::new("a clip", "entry").at(Moment::End), scope);
        self.name_edge(back, scope);
    }

    /// Names an edge after its ends.
    fn name_edge(&mut self, index: usize, scope: &Scope) {
        let info = &mut self.graph.edge_infos[index];
        let name = format!("{}: {} -> {}", scope.layer.name, info.def.from, info.def.to);
        let count = self.edge_names.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        info.name = if *count == 1 { name } else { format!("{name} ({count})") };
    }

    /// Compiles the edges of `machine`, whose states are those of `whole`.
    pub(super) fn connect_all(
        &mut self,
        node: &Node,
        def: &def::Machine,
        (machine, whole): (usize, &MachineVertex),
        scope: &Scope,
    ) -> Result<()> {
        self.work.reach.add_machine(scope.path_of(""), scope.place, def);
        let is_written = matches!(node, Node::Machine(_));
        let mut index = self.graph.machines[machine].edges.start;
        for (number, edge) in def.edges.iter().enumerate() {
            let place =
                if is_written { format!("{}.edges[{number}]", scope.place) } else { scope.place.to_owned() };
            let rank = index;
            for (nth, from) in [&edge.from].into_iter().chain(&edge.also_from).enumerate() {
                let source_place =
                    if edge.also_from.is_empty() { "from".into() } else { format!("from[{nth}]") };
                let is_alone = edge.also_from.is_empty() || !SOURCES.contains(&from.as_str());
                ensure!(is_alone, Invalid, at format!("{place}.{source_place}"), "{from:?} cannot be one of several sources");
                let def = def::Edge { from: from.clone(), also_from: Vec::new(), ..edge.clone() };
                let branch = Branch { def, index, rank, place: &place, source_place };
                self.connect(node, branch, (machine, whole), scope).at(&place)?;
                index += 1;
            }
        }
        self.share_any_edges(machine, &whole.states);
        Ok(())
    }

    fn connect(
        &mut self,
        node: &Node,
        branch: Branch,
        (machine, whole): (usize, &MachineVertex),
        scope: &Scope,
    ) -> Result<()> {
        let Branch { mut def, index, rank, place, source_place } = branch;
        let own = MachineVertex::plain(EdgeTarget::Exit(machine), whole.states.clone());
        let is_from_state = !SOURCES.contains(&def.from.as_str());
        let from = if is_from_state { whole.find(&def.from) } else { Some(&own) };
        let from = from.ok_or_else(|| whole.unknown(&def.from, &SOURCES)).at(source_place)?;
        let to = if def.to == "exit" { Some(&own) } else { whole.find(&def.to) };
        let is_random = matches!(node, Node::Random(_));
        if is_random && is_from_state && self.joins_a_group(&from.states) {
            def.at = Moment::End;
        }

        let (def, info) = (&def, &mut self.graph.edge_infos[index]);
        info.def = def::Edge { from: scope.path_of(&def.from), ..def.clone() };
        info.is_listed = matches!(node, Node::Machine(_) | Node::OneShot(_));
        let purpose = format!("{}: {} -> {}", scope.layer.name, info.def.from, def.to);
        place.clone_into(&mut self.place);
        let mut edge = self.edge(def, (&purpose, rank as u16), &from.states, own.target, scope.parent)?;
        if is_random {
            edge.repicks = def.fade.map(|_| machine);
            // Otherwise a child that is shorter than the fade would be picked and left at once, again and again.
            edge.guard = self.graph.machines[machine].edges.start as u16;
        }
        if let (EdgeTarget::Enter(inner), Moment::BeforeEnd(_)) = (from.target, &def.at) {
            edge.precedes_end_of = Some(inner);
            // When that machine ends depends on other edges too.
            edge.inputs = ParameterSet::MAX;
        }
        self.graph.edges[index] = edge;

        match to {
            Some(to) => self.aim(index, def, to, scope)?,
            None if def.from == "entry" => return Err(whole.unknown(&def.to, &[]).at("to")),
            None => {
                let error = whole.unknown(&def.to, &["exit"]).at("to").at(place);
                self.work.unresolved.push(Unresolved {
                    index,
                    def: def.clone(),
                    place: place.to_owned(),
                    error,
                });
            }
        }
        if let EdgeTarget::State(state) = from.target
            && is_random
            && !self.has_length(self.graph.states[usize::from(state)].timers.outer)
        {
            self.work.staying.insert(state.into(), (machine, place.to_owned()));
            return Ok(());
        }
        if matches!(node, Node::Machine(_)) {
            self.warn_of_missed_moment(def, from.target, place);
        }
        if whole.has_exit && is_from_state {
            for state in self.own_states(&from.states) {
                self.graph.states[state].waits_in.get_or_insert(machine);
            }
        }
        self.list(def, index as u16, from, machine)
    }

    /// Gives an edge its target, which is a state of the machine of `scope`, or its exit.
    fn aim(&mut self, index: usize, def: &def::Edge, to: &MachineVertex, scope: &Scope) -> Result<()> {
        self.check_start(&def.enter, &to.states)?;
        let (edge, info) = (&mut self.graph.edges[index], &mut self.graph.edge_infos[index]);
        (edge.target, info.def.to) = (to.target, scope.path_of(&def.to));
        // Without a trigger, an edge from `any` would start its own target again on every step.
        if def.from == "any" && def.to != "exit" && edge.triggers.is_empty() {
            edge.spared = to.states.clone();
        }
        let from = (!SOURCES.contains(&def.from.as_str())).then_some(&info.def.from[..]);
        self.work.reach.add_edge(from, &info.def.to);
        self.name_edge(index, scope);
        Ok(())
    }

    /// Looks among a machine's states for the targets that the machines within it lack, from the `first` of those on.
    pub(super) fn resolve_edges(&mut self, first: usize, whole: &MachineVertex, scope: &Scope) -> Result<()> {
        for edge in self.work.unresolved.split_off(first) {
            match whole.find(&edge.def.to) {
                Some(to) => self.aim(edge.index, &edge.def, to, scope).at(&edge.place)?,
                None if edge.def.to.contains('/') => {
                    let error = whole.unknown(&edge.def.to, &[]).at("to").at(&edge.place);
                    self.work.unresolved.push(Unresolved { error, ..edge });
                }
                None => self.work.unresolved.push(edge),
            }
        }
        Ok(())
    }

    /// Lists an edge of `machine` wherever it has to be tried.
    fn list(&mut self, def: &def::Edge, index: u16, from: &MachineVertex, machine: usize) -> Result<()> {
        let Edge { goal, during, inputs, .. } = self.graph.edges[usize::from(index)];
        let is_at_end = matches!(goal, Some(Goal::End { .. }));
        let only_follows_exit = from.has_exit && def.at == Moment::End;
        if only_follows_exit || (is_at_end && during.is_none()) {
            from.ending.iter().for_each(|&inner| self.graph.machines[inner].exit_edges.push(index));
            // Whether it is open decides when a random node's child is left.
            if from.ending.iter().any(|&inner| self.graph.machines[inner].odds.is_some()) {
                self.own_states(&from.states)
                    .into_iter()
                    .for_each(|state| self.graph.states[state].edge_inputs |= inputs);
            }
        }
        if def.from == "entry" {
            let is_plain = goal.is_none() && during.is_none() && def.to != "exit";
            ensure!(is_plain, Invalid, "an edge from `entry` goes to a state, at once");
            self.graph.machines[machine].entry_edges.push(index);
        } else if def.from == "any" {
            self.graph.machines[machine].any_edges.push(index);
        } else {
            let ends_machine = is_at_end && matches!(from.target, EdgeTarget::Enter(_));
            for state in self.own_states(&from.states) {
                if only_follows_exit && !self.work.staying.contains_key(&state) {
                    continue;
                }
                let state = &mut self.graph.states[state];
                // A machine ends only when its current state has no edge of its own to take.
                let has_inner_edges =
                    || !state.machines.is_empty() || state.edges.iter().any(|own| own.index > index);
                let comes_last = ends_machine && has_inner_edges();
                let outranks = |own: &OwnEdge| comes_last || (own.index < index && !own.comes_last);
                state.edges.insert(state.edges.partition_point(outranks), OwnEdge { index, comes_last });
                state.edge_inputs |= inputs;
            }
        }
        Ok(())
    }

    fn share_any_edges(&mut self, machine: usize, states: &Range<usize>) {
        let edges =
            self.graph.machines[machine].any_edges.iter().map(|&edge| &self.graph.edges[usize::from(edge)]);
        let Some(inputs) = edges.map(|edge| edge.inputs).reduce(|all, own| all | own) else { return };
        for state in self.own_states(states) {
            self.graph.states[state].machines.insert(0, machine);
            self.graph.states[state].edge_inputs |= inputs;
        }
    }
}
