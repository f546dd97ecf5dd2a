//! Looks ahead to the end of a nested machine, for an edge that fires before it.

use super::edges::Edges;
use super::lookahead::{Lookahead, Wait};
use super::walk::Span;
use crate::graph::{Goal, Target};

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
    fn exits_by(&self, mut target: Target, index: u16) -> bool {
        while let Target::Exit(machine) = target {
            match self.first_open(&self.machine.rig.graph.machines[machine].exit_edges) {
                Some(next) if next == index => return true,
                Some(next) => target = self.edge(next).target,
                None => break,
            }
        }
        false
    }
}
