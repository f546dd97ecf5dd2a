//! What a random node has beyond the machine that it stands for.

use std::collections::HashMap;
use std::ops::Range;

use super::compiler::{Compiler, Scope};
use crate::base::chance::Purpose;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::base::warning::Warning;
use crate::def::{self, ParameterType};
use crate::graph::edges::Odds;
use crate::graph::timers::Timer;

impl Compiler<'_> {
    pub(super) fn odds(&mut self, random: &def::Random, scope: &Scope) -> Result<Odds> {
        let odds: Vec<f64> = random.children.iter().map(|child| child.0).collect();
        for (index, own) in odds.iter().enumerate() {
            let is_sound = (0.0..=f64::from(limits::MAGNITUDE)).contains(own);
            ensure!(is_sound, Invalid, at format!("children[{index}]"), "odds of {own} are below 0, or too large");
        }
        let possible = odds.iter().filter(|&&own| own > 0.0).count();
        ensure!(possible > 0, Invalid, at "children", "some child needs odds above 0");
        ensure!(possible > 1 || !random.never_repeat, Invalid, at "never_repeat", "it needs two children with odds above 0");
        self.schema.need_seed()?;
        let name = scope.name();
        let key = format!("@last/{name}");
        let remember = || self.own_input(&key, ParameterType::Int(-1), scope.parent);
        let last_pick = random.never_repeat.then(remember).transpose()?;
        self.schema.unsent.extend(last_pick.and(self.schema.position(&key)));
        Ok(Odds { odds, purpose: Purpose::named(&name), last_pick })
    }

    /// Whether any of the states joins a sync group. One that did so before the seam would be left again at once.
    pub(super) fn joins_a_group(&self, states: &Range<usize>) -> bool {
        self.graph.states[states.clone()]
            .iter()
            .flat_map(|state| &state.grouped)
            .any(|&sync| self.drafts[sync].is_grouped())
    }

    /// Warns of each child with no length that nothing leads on from, in a node whose other children come and go.
    pub(super) fn warn_of_staying(&mut self) {
        let mut stills = HashMap::<usize, usize>::new();
        self.work.staying.values().for_each(|&(machine, _)| *stills.entry(machine).or_default() += 1);
        for (&state, (machine, place)) in &self.work.staying {
            let own = &self.graph.machines[*machine];
            if own.exit_edges.is_empty() && stills[machine] < own.entry_edges.len() {
                let name = &self.graph.states[state].name;
                let cause = format!(
                    "child {name:?} has no length, so once it is picked it stays; give it a `timeline`"
                );
                self.warnings.push(Warning::at(place, &cause));
            }
        }
    }

    /// Whether a timer takes any time.
    pub(super) fn has_length(&self, timer: usize) -> bool {
        match &self.graph.timers[timer] {
            Timer::Still => false,
            Timer::Clip { course, .. } | Timer::Timeline { course, .. } => course.length > 0,
            Timer::Sync(draft) => self.drafts[*draft].has_length(self.library.clips),
            Timer::Mixer(mixer) => mixer.children.iter().any(|&child| self.has_length(child)),
            Timer::Speed { child, .. } => self.has_length(*child),
            Timer::Machine { .. } => true,
        }
    }
}
