//! Refuses graphs that cannot work, and warns of those that will not do what they seem to.

use super::compiler::Compiler;
use crate::base::error::{Result, ensure, error};
use crate::base::warning::Warning;
use crate::base::{limits, names};
use crate::def::{self, Moment, RigDef};
use crate::graph::edges::EdgeTarget;
use crate::graph::tables::MachineInstance;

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

impl Compiler<'_> {
    /// Warns of an edge whose moment its source may never reach.
    pub(super) fn warn_of_missed_moment(&mut self, edge: &def::Edge, from: EdgeTarget, place: &str) {
        let loops = |state: u16| !self.may_end(self.graph.states[usize::from(state)].timers.outer);
        let is_random = |machine: usize| self.graph.machines[machine].odds.is_some();
        let cause = match (from, &edge.at) {
            (EdgeTarget::State(state), Moment::End | Moment::BeforeEnd(_))
                if !edge.break_loop && loops(state) =>
            {
                "loops, so it never ends; give the clip `looping: Once`, or the edge `break_loop: true`"
            }
            (EdgeTarget::Enter(machine), Moment::Time(_)) if is_random(machine) => {
                "starts its time again at each pick"
            }
            (EdgeTarget::Enter(machine), &Moment::Share(share)) if is_random(machine) && share > 1.0 => {
                "picks again after one lap, so it never gets there"
            }
            _ => return,
        };
        self.warnings.push(Warning::at(place, &format!("state {:?} {cause}", edge.from)));
    }

    /// Warns of each key that is not declared, and is nearly one that is.
    pub(super) fn warn_of_slips(&mut self, def: &RigDef) {
        let declared = || def.parameters.iter().map(|parameter| &parameter.key);
        let undeclared = self.schema.entries.iter().skip(def.parameters.len()).map(|entry| &entry.def.key);
        for (used, place) in undeclared.filter_map(|used| Some((used, self.first_uses.get(used)?))) {
            let meant = declared()
                .find(|key| names::is_slip(used, key))
                .filter(|_| declared().all(|key| key != used));
            let text = meant.map(|key| format!("parameter {used:?} is not declared; did you mean {key:?}?"));
            self.warnings.extend(text.map(|text| Warning::about(place, text)));
        }
    }

    /// Refuses states that lead back to themselves by edges that nothing holds up.
    pub(super) fn refuse_instant_cycles(&self, instance: &MachineInstance) -> Result<()> {
        let states = instance.states.clone();
        let successors: Vec<_> =
            states.clone().map(|state| self.instant_successor(instance, state)).collect();
        let next = |state: &usize| successors[state - states.start];
        let is_on_cycle = |state: &usize| {
            std::iter::successors(next(state), next).take(states.len()).any(|at| at == *state)
        };
        let Some(state) = self.own_states(&states).into_iter().find(is_on_cycle) else { return Ok(()) };
        let (name, advice) = (&self.graph.states[state].name, "give one a `when` or an `at`");
        Err(error!(
            Invalid,
            "state {name:?} leads back to itself by edges with no condition and no moment; {advice}"
        ))
    }

    /// The state that always follows this one at once.
    fn instant_successor(&self, instance: &MachineInstance, state: usize) -> Option<usize> {
        let graph = &self.graph;
        let first = graph.edges_from(instance, state, |machine| &machine.any_edges).next()?;
        let edge = &graph.edges[usize::from(first)];
        let is_instant =
            edge.tests.is_empty() && edge.triggers.is_empty() && edge.goal.is_none() && edge.during.is_none();
        let mut target = is_instant.then_some(edge.target)?;
        loop {
            target = match target {
                EdgeTarget::State(state) => return Some(usize::from(state)),
                EdgeTarget::Enter(machine) if graph.machines[machine].entry_edges.is_empty() => {
                    graph.machines[machine].first
                }
                EdgeTarget::Exit(machine) if graph.machines[machine].exit_edges.is_empty() => {
                    EdgeTarget::Enter(machine)
                }
                _ => return None,
            };
        }
    }
}
