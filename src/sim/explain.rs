//! Says, for people, what keeps each edge out of a current state from firing.

use super::edges::Edges;
use super::machine::MachineRef;
use super::walk::Span;
use crate::base::limits;
use crate::base::time;
use crate::def::Condition;
use crate::graph::{EdgeInfo, Goal, Test};

/// Adds the edges of a machine and of those beneath its current state's mixers, by priority.
pub(crate) fn explain<'a>(machine: MachineRef<'a>, out: &mut Vec<(&'a EdgeInfo, String)>) {
    let (edges, infos) = (Edges::new(machine), &machine.rig.graph.edge_infos);
    out.extend(edges.all().map(|index| (&infos[usize::from(index)], edges.obstacle(index))));
    machine.nested(machine.newest()).for_each(|(_, nested)| explain(nested, out));
}

impl Edges<'_> {
    fn obstacle(&self, index: u16) -> String {
        let (edge, def) = (self.edge(index), &self.machine.rig.graph.edge_infos[usize::from(index)].def);
        let ahead = Span::new(time::ticks(limits::SECONDS));
        let takes_trigger = !edge.triggers.is_empty() && !self.is_latched(index);
        if !self.is_open(index) && edge.repicks.is_some() {
            return "an edge of the machine above goes on from this child's end".to_owned();
        }
        if !self.is_open(index) {
            return self.failures(index, &def.when).join(", and ");
        }
        if self.is_guarded(index) {
            return "the fade into this state may not be interrupted".to_owned();
        }
        if self.pending.request.is_some() && !takes_trigger {
            return "another state has been asked for first".to_owned();
        }
        let is_outside = self.until_region(edge, Span::new(0)).is_none();
        if let Some(region) =
            def.during.as_ref().filter(|_| is_outside && (takes_trigger || edge.goal.is_none()))
        {
            return format!("the state is not in its region {region}");
        }
        if takes_trigger && edge.goal.is_some() && self.pending.latched.is_some() {
            return "another edge's trigger came first, and waits for its moment".to_owned();
        }
        match self.wait_in_these_states(index, ahead) {
            Some(wait) if wait.ticks == 0 && wait.arrives => {
                "it is ready, unless an earlier edge fires".to_owned()
            }
            Some(wait) if wait.arrives => {
                format!("it fires {}, in {:.3} s", def.at, time::seconds(wait.ticks))
            }
            None if self.machine.info().speed == 0.0 => format!("it fires {}, but the speed is 0", def.at),
            _ if matches!(edge.goal, Some(Goal::End { break_loop: false, .. }))
                && self.machine.info().looping != time::Looping::Once =>
            {
                format!("it fires {}, but the state loops", def.at)
            }
            _ => format!("it fires {}, which is not in sight", def.at),
        }
    }

    /// Each condition that does not hold.
    fn failures(&self, index: u16, conditions: &[Condition]) -> Vec<String> {
        let (edge, values) = (self.edge(index), self.machine.values());
        let (mut triggers, mut tests) = (edge.triggers.iter(), edge.tests.iter());
        let failure = |condition: &Condition| {
            if let Condition::Trigger(key) = condition {
                let trigger = *triggers.next()?;
                let cause =
                    if values.field(trigger) == 0 { "is not set" } else { "has been spent in this layer" };
                return (!values.has_trigger(trigger, self.machine.instance.layer))
                    .then(|| format!("{key} {cause}"));
            }
            Some(match (*tests.next().filter(|test| !self.passes(test))?, condition) {
                (_, Condition::Is(key)) => format!("{key} is false"),
                (_, Condition::Not(key)) => format!("{key} is true"),
                (Test::Float { column, .. }, _) => format!("{condition} fails at {}", values.float(column)),
                (Test::Int { field, .. }, _) => {
                    format!("{condition} fails at {}", values.field(field).cast_signed())
                }
            })
        };
        conditions.iter().filter_map(failure).collect()
    }
}
