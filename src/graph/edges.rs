//! Compiled state machines: their edges, and the order in which those are tried.

use std::ops::Range;

use super::ids::Name;
use super::schema::{Field, ParameterSet};
use super::timers::Factor;
use crate::base::chance::Purpose;
use crate::base::time::Ticks;
use crate::def::FadeCurve;

/// Where an edge leads: to a state, or into or out of the machine of that index.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EdgeTarget {
    State(u16),
    Enter(usize),
    Exit(usize),
}

/// One machine of a definition. The states of nested machines are all in one list.
#[derive(Debug)]
pub(crate) struct Machine {
    /// Its edges from `entry`, and where it starts if none holds.
    pub entry_edges: Vec<u16>,
    pub first: EdgeTarget,
    /// Its edges from `any`, which all its states share.
    pub any_edges: Vec<u16>,
    /// The edges of the machines above that an exit from this one goes on by.
    pub exit_edges: Vec<u16>,
    /// Its own edges, and those of the machines within it.
    pub edges: Range<usize>,
    /// For a selector, its int. That is an index into the edges from `entry` and from `any`, as no other can hold.
    pub selector: Option<Field>,
    /// For a random node, how it picks among the edges from `entry`.
    pub odds: Option<Odds>,
}

#[derive(Debug)]
pub(crate) struct Odds {
    /// By child.
    pub odds: Vec<f64>,
    pub purpose: Purpose,
    /// If it never repeats, the column that remembers its last pick.
    pub last_pick: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub tests: Vec<Test>,
    /// The triggers that must be set.
    pub triggers: Vec<Field>,
    /// The parameters whose change can open it.
    pub inputs: ParameterSet,
    /// The states that it does not leave, although it is from `any`.
    pub spared: Range<usize>,
    pub goal: Option<Goal>,
    pub during: Option<Name>,
    pub target: EdgeTarget,
    pub fade: Option<Ticks>,
    pub curve: FadeCurve,
    pub start: Start,
    pub resume: bool,
    pub cut_in: bool,
    /// Edges from this index on may not interrupt its fade.
    pub guard: u16,
    /// It leaves a clip that is played directly, with the fade that the clip came in by.
    pub is_return: bool,
    /// The machine whose end it looks ahead to, if it fires before that.
    pub precedes_end_of: Option<usize>,
    /// The random node that it picks again in. It is closed while an edge above would go on from that one's exit.
    pub repicks: Option<usize>,
}

impl Edge {
    /// An edge that fires at once, with no fade.
    pub fn to(target: EdgeTarget) -> Self {
        Self {
            tests: Vec::new(),
            triggers: Vec::new(),
            inputs: 0,
            spared: 0..0,
            goal: None,
            during: None,
            target,
            fade: None,
            curve: FadeCurve::Linear,
            start: Start::Beginning,
            resume: false,
            cut_in: false,
            guard: u16::MAX,
            is_return: false,
            precedes_end_of: None,
            repicks: None,
        }
    }

    /// Whether its moment depends on more than where one clock goes.
    pub fn has_compound_moment(&self) -> bool {
        self.precedes_end_of.is_some() || (self.goal.is_some() && self.during.is_some())
    }
}

/// Whether a parameter is within a range, ends included. A bool is an int.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Float { column: usize, low: f32, high: f32 },
    Int { field: Field, low: i32, high: i32, inside: bool },
}

/// A moment in a timer's time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    End {
        lead: Ticks,
        break_loop: bool,
    },
    Time(Ticks),
    Share(f64),
    Marker(Name),
    /// Any time within the region.
    Region(Name),
}

impl Goal {
    /// Whether a loop reaches it just as a lap ends.
    pub fn is_at_seam(self) -> bool {
        match self {
            Self::End { lead, .. } => lead == 0,
            Self::Share(share) => share > 0.0 && share == libm::floor(share),
            _ => false,
        }
    }
}

/// Where a state or a node starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    Beginning,
    Time(Ticks),
    Marker(Name),
    Share(Factor),
    Random(Purpose),
}

/// An edge out of one state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnEdge {
    pub index: u16,
    /// It waits for the end of a machine that the state is in, so the edges within that machine come before it.
    pub comes_last: bool,
}
