//! Looks ahead into the machines within a state and beneath its mixers, for an edge that waits on them.

use super::edges::{Edges, Next};
use super::lookahead::{Lookahead, Wait};
use super::machine::MachineRef;
use super::walk::Span;
use crate::graph::{EdgeTarget, Factor, Goal};

impl Edges<'_> {
    /// The wait for edge `index`, which fires some time before `machine` ends. A machine ends when it takes an
    /// edge to its exit, or when its state ends with nowhere to go.
    #[cold]
    pub(super) fn until_machine_ends(&self, index: u16, machine: usize, span: Span) -> Option<Wait> {
        let Some(Goal::End { lead, break_loop }) = self.edge(index).goal else { return None };
        // A sync group's leader has been played only for this step, so beyond it a node goes at its own pace.
        let lookahead = Lookahead { leads: &[], ..self.lookahead() };
        let until =
            |goal| lookahead.until(self.state.timers.outer, goal, Span { ticks: span.ticks + lead, ..span });
        let state_end = |machine: usize, break_loop| {
            let may_end = self.state.waits_in.is_none_or(|waits_in| waits_in < machine);
            until(Goal::End { lead: 0, break_loop }).filter(|_| may_end)
        };

        let own_edges = &self.machine.rig.graph.machines[machine].edges;
        let due = self.all().filter(|&own| own_edges.contains(&own.into())).filter_map(|own| {
            let edge = self.edge(own);
            let is_open = self.is_latched(own) || (edge.triggers.is_empty() && self.is_open(own));
            let wait = match (edge.precedes_end_of, edge.goal.or(edge.during.map(Goal::Region))) {
                _ if !is_open => None,
                (Some(inner), Some(Goal::End { break_loop, .. })) => state_end(inner, break_loop),
                (_, Some(goal)) => until(goal),
                (_, None) => Some(Wait::NONE),
            };
            Some((wait?, self.exits_by(edge.target, index)))
        });
        let ends = state_end(machine, break_loop).map(|wait| (wait, true));
        let (wait, is_end) = due.chain(ends).min_by_key(|(wait, _)| wait.ticks)?;
        if !wait.arrives {
            return Some(wait).filter(|wait| wait.ticks <= span.ticks);
        }
        is_end.then_some(Wait { ticks: (wait.ticks - lead).max(0), arrives: true })
    }

    /// Whether going to `target` leads through exits to edge `index`.
    fn exits_by(&self, mut target: EdgeTarget, index: u16) -> bool {
        while let EdgeTarget::Exit(machine) = target {
            match self.first_open(&self.machine.rig.graph.machines[machine].exit_edges) {
                Some(next) if next == index => return true,
                Some(next) => target = self.edge(next).target,
                None => break,
            }
        }
        false
    }

    /// Whether going to `target` leads through exits out of the whole instance.
    fn exits_instance(&self, mut target: EdgeTarget) -> bool {
        while let EdgeTarget::Exit(machine) = target {
            match self.first_open(&self.machine.rig.graph.machines[machine].exit_edges) {
                Some(next) => target = self.edge(next).target,
                None => return self.machine.instance.entry == EdgeTarget::Enter(machine),
            }
        }
        false
    }
}

impl MachineRef<'_> {
    /// When the current state of a machine beneath a mixer reaches a goal. The machine ends as one in a state does.
    pub(super) fn until(self, goal: Goal, span: Span) -> Option<Wait> {
        let edges = Edges::new(self);
        let in_state = edges.lookahead().until(edges.state.timers.outer, goal, span);
        let Goal::End { lead, .. } = goal else { return in_state };
        let in_state = in_state.filter(|_| edges.state.waits_in.is_none());
        match edges.next(Span { ticks: span.ticks.saturating_add(lead).min(Span::LONGEST), ..span }) {
            Next::Due(_, wait) if in_state.is_some_and(|end| end.ticks.saturating_add(lead) < wait.ticks) => {
                in_state
            }
            Next::Due(edge, wait) => (wait.arrives && edges.exits_instance(edges.edge(edge).target))
                .then_some(Wait { ticks: (wait.ticks - lead).max(0), ..wait }),
            Next::Latch(_) => None,
            Next::Nothing => in_state,
        }
    }

    /// A wait, cut short where a machine whose time the current state can report takes an edge.
    #[inline(never)]
    pub(super) fn sooner_if_nested_changes(self, mut wait: Option<Wait>, span: Span) -> Option<Wait> {
        let slot = self.slot_ref(self.newest());
        for (nest, nested) in self.nested(self.newest()).filter(|(nest, _)| nest.reports_time) {
            let speed = Factor::Constant(slot.speed_through(&nest.links).unwrap_or(1.0));
            let scaled = |ticks| slot.scaled(nest.clock, speed, Span { ticks, ..span }).0;
            let own = match Edges::new(nested).next(scaled(span.ticks)) {
                Next::Due(_, own) => Some(own),
                Next::Latch(_) => Some(Wait::NONE),
                Next::Nothing => None,
            };
            let change = nested.sooner_if_nested_changes(own, scaled(span.ticks));
            let change =
                change.map(|own| own.for_parent(span.ticks, |ticks| scaled(ticks).ticks).to_ask_again());
            wait = wait.into_iter().chain(change).min_by_key(|wait| wait.ticks);
        }
        wait
    }
}
