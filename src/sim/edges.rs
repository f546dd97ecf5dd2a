//! Finds the edge that a machine takes next, or how long it is until one can fire.

use super::group::{Lead, Piece};
use super::lookahead::{Lookahead, Wait};
use super::machine::{MachineMut, MachineRef};
use super::walk::Span;
use crate::base::time::{TICKS_A_SECOND, Ticks};
use crate::graph::{Edge, Foresight, Goal, Machine, State, Test};
use crate::state::machines::{CALM_UNIT, CALM_UNTIL_INPUT, Pending, Slot};

/// How far ahead an edge's moment is looked for.
const HORIZON: Ticks = 3 * TICKS_A_SECOND as Ticks;

/// What comes next of a state's edges.
pub(super) enum Next {
    /// This edge fires after the wait, or has to be looked at again then.
    Due(u16, Wait),
    /// This edge's trigger has come, and is to be remembered until its moment.
    Latch(u16),
    Nothing,
}

/// What a look ahead found.
pub(super) struct Outlook {
    /// No edge can fire in this step.
    pub is_clear: bool,
    /// The new value of [`Machines::calm`](crate::state::machines::Machines::calm).
    pub calm: u16,
}

/// The edges out of a machine's newest slot, at some point of a step.
pub(super) struct Edges<'a> {
    pub machine: MachineRef<'a>,
    pub state: &'a State,
    slot: Slot,
    pub pending: Pending,
    leads: &'a [Lead],
    piece: Piece,
}

impl MachineMut<'_> {
    #[inline(always)]
    pub(super) fn edges(&self) -> Edges<'_> {
        Edges { leads: self.leads, piece: self.piece, ..Edges::new(self.as_ref()) }
    }
}

impl<'a> Edges<'a> {
    /// The edges at the start of a step.
    #[inline(always)]
    pub fn new(machine: MachineRef<'a>) -> Self {
        let (newest, piece) = (machine.newest(), Piece::whole(machine.instance.layer));
        Self {
            machine,
            state: machine.state(newest),
            slot: machine.slot(newest),
            pending: machine.pending(),
            leads: &[],
            piece,
        }
    }

    #[inline(always)]
    pub fn edge(&self, index: u16) -> &'a Edge {
        &self.machine.rig.graph.edges[usize::from(index)]
    }

    /// Whether an edge's conditions hold, or its trigger came earlier.
    #[inline(always)]
    pub fn is_open(&self, index: u16) -> bool {
        let edge = self.edge(index);
        let holds = || self.has_triggers(edge) && edge.tests.iter().all(|test| self.passes(test));
        self.is_latched(index) || (holds() && edge.repicks.is_none_or(|machine| !self.leads_on(machine)))
    }

    /// Whether an exit from a machine would go on by an edge of one above.
    #[inline(never)]
    fn leads_on(&self, machine: usize) -> bool {
        self.first_open(&self.machine.rig.graph.machines[machine].exit_edges).is_some()
    }

    #[inline(always)]
    pub fn passes(&self, test: &Test) -> bool {
        let values = self.machine.values();
        match *test {
            Test::Float { column, low, high } => (low..=high).contains(&values.float(column)),
            Test::Int { field, low, high, inside } => {
                (low..=high).contains(&values.field(field).cast_signed()) == inside
            }
        }
    }

    /// Whether all of an edge's triggers are set, if it has any.
    #[inline(always)]
    fn has_triggers(&self, edge: &Edge) -> bool {
        edge.triggers.iter().all(|&trigger| self.machine.values().has_trigger(trigger, self.piece.layer))
    }

    #[inline(always)]
    pub fn is_latched(&self, index: u16) -> bool {
        self.pending.latched == Some(index)
    }

    /// The edge that an entry or an exit goes on by.
    pub fn first_open(&self, edges: &[u16]) -> Option<u16> {
        edges.iter().copied().find(|&index| self.is_open(index))
    }

    /// Those of a machine's edges from `any` or from `entry` that are worth testing.
    #[inline(always)]
    pub fn selected(&self, machine: &Machine, edges: &'a [u16]) -> &'a [u16] {
        let Some(selector) = machine.selector else { return edges };
        let chosen = self.machine.values().field(selector).cast_signed().max(0) as usize;
        std::slice::from_ref(&edges[chosen.min(edges.len() - 1)])
    }

    /// The edges that can leave the state, by priority.
    #[inline(always)]
    pub fn all(&self) -> impl Iterator<Item = u16> {
        let any_edges = |machine: &'a Machine| self.selected(machine, &machine.any_edges);
        self.machine.rig.graph.edges_from(self.machine.instance, self.slot.state.into(), any_edges)
    }

    /// Whether the fade into the state keeps an edge from firing.
    #[inline(always)]
    pub fn is_guarded(&self, index: u16) -> bool {
        self.slot.remaining > 0 && index >= self.slot.guard
    }

    pub fn lookahead(&self) -> Lookahead<'a> {
        Lookahead { slot: self.machine.slot_ref(self.machine.newest()), leads: self.leads, piece: self.piece }
    }

    /// The edge that fires soonest within the span; of those at one time, the first.
    pub fn next(&self, span: Span) -> Next {
        let mut soonest = Next::Nothing;
        for index in self.all().filter(|&index| self.is_open(index) && !self.is_guarded(index)) {
            let edge = self.edge(index);
            // While a request waits for a slot, only a new trigger may replace it.
            if self.pending.request.is_some() && edge.triggers.is_empty() {
                continue;
            }
            let wait = if edge.goal.is_some() && !edge.triggers.is_empty() && !self.is_latched(index) {
                match self.until_region(edge, span).filter(|_| self.pending.latched.is_none()) {
                    Some(opens) if opens.ticks == 0 => return Next::Latch(index),
                    opens => opens.map(Wait::to_ask_again),
                }
            } else {
                self.wait_for(index, span)
            };
            match (wait, &soonest) {
                (Some(wait), _) if wait.ticks == 0 => return Next::Due(index, wait),
                (Some(wait), Next::Due(_, best)) if wait.ticks >= best.ticks => {}
                (Some(wait), _) => soonest = Next::Due(index, wait),
                (None, _) => {}
            }
        }
        soonest
    }

    /// Looks ahead from the start of a step of `ticks` forwards, so that later steps need not.
    pub fn outlook(&self, ticks: Ticks) -> Outlook {
        const UNCLEAR: Outlook = Outlook { is_clear: false, calm: 0 };
        if self.pending.request.is_some() || self.pending.leaving > 0 || self.machine.head().is_new() {
            return UNCLEAR;
        }
        let mut calm = Ticks::from(CALM_UNTIL_INPUT) * CALM_UNIT;
        for index in self.all().filter(|&index| self.has_triggers(self.edge(index)) || self.is_latched(index))
        {
            let edge = self.edge(index);
            let own = if !self.is_open(index) {
                // A buffered trigger may last until the tests pass.
                calm = if edge.triggers.is_empty() { calm } else { 0 };
                continue;
            } else if self.is_guarded(index) {
                self.slot.remaining.min(HORIZON)
            } else if self.state.foresight == Foresight::None
                || !(edge.triggers.is_empty() || self.is_latched(index))
            {
                return UNCLEAR;
            } else if self.state.foresight == Foresight::OneStep || edge.has_compound_moment() {
                if self.wait_for(index, Span::new(ticks)).is_some() {
                    return UNCLEAR;
                }
                calm = 0;
                continue;
            } else {
                // Many short steps round otherwise than one long one, so the last part is left to a later look.
                let wait = self.wait_for(index, Span::new(HORIZON)).map_or(HORIZON, |wait| wait.ticks);
                wait - wait / 64 - 1_024
            };
            if own <= ticks {
                return UNCLEAR;
            }
            calm = calm.min(own);
        }
        Outlook { is_clear: true, calm: (calm / CALM_UNIT) as u16 }
    }

    /// For an edge that is open, and that has nothing left to latch.
    #[inline(always)]
    fn wait_for(&self, index: u16, span: Span) -> Option<Wait> {
        let wait = self.wait_in_these_states(index, span);
        if self.state.nests.is_empty() { wait } else { self.machine.sooner_if_nested_changes(wait, span) }
    }

    /// The same, if the machines beneath the state's mixers take no edge before.
    pub fn wait_in_these_states(&self, index: u16, span: Span) -> Option<Wait> {
        let edge = self.edge(index);
        let wait = match (edge.goal, edge.precedes_end_of) {
            (None, _) => return self.until_region(edge, span),
            (_, Some(machine)) => self.until_machine_ends(index, machine, span)?,
            (Some(_), _) if edge.is_return => {
                self.until(Goal::End { lead: self.slot.length as Ticks, break_loop: false }, span)?
            }
            (Some(goal), _) => self.until(goal, span)?,
        };
        if wait.ticks == 0 && !self.is_in_region(edge, span) {
            return self.until_region(edge, span).map(Wait::to_ask_again);
        }
        Some(wait)
    }

    fn until(&self, goal: Goal, span: Span) -> Option<Wait> {
        self.lookahead().until(self.state.timers.outer, goal, span)
    }

    /// The wait for the region that an edge is confined to, if it is to any.
    #[inline]
    pub fn until_region(&self, edge: &Edge, span: Span) -> Option<Wait> {
        edge.during.map_or(Some(Wait::NONE), |name| self.until(Goal::Region(name), span))
    }

    /// An edge with a trigger met its region when the trigger came. Any other must be in it at its moment.
    #[inline]
    pub fn is_in_region(&self, edge: &Edge, span: Span) -> bool {
        edge.goal.is_none()
            || !edge.triggers.is_empty()
            || self.until_region(edge, Span { ticks: 0, ..span }).is_some()
    }
}
