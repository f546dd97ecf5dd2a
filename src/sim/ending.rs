//! Looks ahead to the end of a nested machine, for an edge that fires before it.

use super::reader::Reader;
use super::reader::Wait;
use super::slots::Actor;
use super::walk::Span;
use crate::graph::{Goal, Target};

impl Actor<'_> {
    /// The wait for edge `index`, which fires some time before `machine` ends. A machine ends when it takes an
    /// edge to its exit, or when its state ends with nowhere to go.
    #[cold]
    pub(crate) fn until_machine_ends(
        &mut self,
        index: u16,
        machine: usize,
        span: Span,
        passing: &[u64],
    ) -> Option<Wait> {
        let Some(Goal::End { lead, break_loop }) = self.edge(index).goal else { return None };
        let (graph, newest) = (&self.rig.graph, self.count() - 1);
        let state = self.state(newest);
        // A sync group's leader has been played only for this step, so beyond it a node goes at its own pace.
        let reader = Reader { leads: &[], ..self.reader(newest) };
        let until = |goal| reader.until(state.timer.outer, goal, Span { ticks: span.ticks + lead, ..span });
        let state_end = |machine: usize, break_loop| {
            let may_end = state.waits_in.is_none_or(|waits_in| waits_in < machine);
            until(Goal::End { lead: 0, break_loop }).filter(|_| may_end)
        };

        let own_edges =
            state.edges.iter().filter(|&&own| graph.machines[machine].edges.contains(&own.into()));
        let due = own_edges.filter_map(|&own| {
            let edge = self.edge(own);
            let is_open = self.is_latched(own) || (edge.triggers.is_empty() && self.holds(own, passing));
            let wait = match (edge.precedes_end_of, edge.goal.or(edge.during.map(Goal::Region))) {
                _ if !is_open => None,
                (Some(inner), Some(Goal::End { break_loop, .. })) => state_end(inner, break_loop),
                (_, Some(goal)) => until(goal),
                (_, None) => Some(Wait::NONE),
            };
            Some((wait?, self.exits_by(edge.target, index, passing)))
        });
        let ends = state_end(machine, break_loop).map(|wait| (wait, true));
        let (wait, is_end) = due.chain(ends).min_by_key(|(wait, _)| wait.ticks)?;
        if !wait.arrives {
            return Some(wait).filter(|wait| wait.ticks <= span.ticks);
        }
        is_end.then_some(Wait { ticks: (wait.ticks - lead).max(0), arrives: true })
    }

    /// Whether going to `target` leads through exits to edge `index`.
    fn exits_by(&self, mut target: Target, index: u16, passing: &[u64]) -> bool {
        while let Target::Exit(machine) = target {
            match self.first_open(&self.rig.graph.machines[machine].exits, passing) {
                Some(next) if next == index => return true,
                Some(next) => target = self.edge(next).target,
                None => break,
            }
        }
        false
    }
}
