//! The types of the compiled graph.

use std::ops::Range;

use super::{EventKey, Input, LayerId, Name, Names, NodeInfo, Score, StateId, SyncNode, WeightStep};
use crate::base::error::{Result, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::operation::Operation;
use crate::base::tag::Tag;
use crate::base::time::{Looping, Ticks};
use crate::def::FadeCurve;

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub weights: Vec<WeightStep>,
    pub timers: Vec<Timer>,
    pub syncs: Vec<SyncNode>,
    /// By clip.
    pub scores: Vec<Score>,
    pub layers: Vec<Layer>,
    /// The layers' states, and from `clip_states` on one for each clip, for playing it directly.
    pub states: Vec<State>,
    pub clip_states: usize,
    pub machines: Vec<Machine>,
    /// Within a layer, a lower index is a higher priority.
    pub edges: Vec<Edge>,
    pub outline: Vec<NodeInfo>,
    pub names: Names,
    pub sync_groups: usize,
    /// Intervals of synchronised nodes that are worked out across characters.
    pub paces: usize,
    /// A character's, over all layers.
    pub slots: usize,
    pub clocks: usize,
    /// The bounds of a recipe.
    pub cost: Cost,
    pub has_root_motion: bool,
    /// Of its states' and nodes' ids.
    pub tag: Tag,
}

impl Graph {
    pub fn layer(&self, id: LayerId) -> Result<&Layer> {
        self.layers.get(id.index()).ok_or_else(|| error!(Stale, "{id:?} is not a layer of this rig"))
    }

    pub fn state_id(&self, index: usize) -> StateId {
        StateId(index as u16, self.tag)
    }

    pub fn state(&self, id: StateId) -> Result<&State> {
        let found = self.states.get(usize::from(id.0)).filter(|_| id.1 == self.tag);
        found.ok_or_else(|| error!(Stale, "state {} is not a state of this rig", id.0))
    }
}

/// The most tasks that part of a recipe has, and the most poses that it begins.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub tasks: usize,
    pub poses: usize,
}

#[derive(Debug)]
pub(crate) struct Layer {
    pub name: String,
    pub weight: Input,
    pub mask: Option<MaskId>,
    /// The mask's weight at the joint that travels.
    pub root_share: f32,
    pub operation: Operation,
    /// Its columns of slots.
    pub slots: Range<usize>,
    pub first_clock: usize,
    /// The clocks of each slot.
    pub clocks: usize,
    pub states: Range<usize>,
    pub entry: Target,
    /// The edges that leave a clip which is played directly.
    pub clip_edges: Vec<u16>,
}

#[derive(Debug)]
pub(crate) struct State {
    pub name: String,
    /// `None` for a lone tree, which raises no state events.
    pub key: Option<EventKey>,
    pub timer: Timed,
    /// `None` if the state is empty.
    pub pose: Option<Pose>,
    /// By priority.
    pub edges: Vec<u16>,
    /// Its synchronised nodes that are in a named group.
    pub grouped: Vec<usize>,
    /// The innermost machine that has an `exit`, and an edge out of this state. Such a machine, and those round
    /// it, do not end just because the state does.
    pub waits_in: Option<usize>,
    pub coast: Coast,
    /// The edges that it cannot coast past if their tests pass.
    pub blockers: Vec<u16>,
}

/// A node's timers: `outer` takes the parent's time, and `inner`, beneath any speed, the node's own.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timed {
    pub outer: usize,
    pub inner: usize,
}

/// A node of the tree that time flows down. Clocks are numbered within a slot.
#[derive(Debug)]
pub(crate) enum Timer {
    Still,
    Clip { clip: ClipId, clock: usize, course: Course },
    Sync(usize),
    Mixer { children: Vec<Child>, pick: Pick },
    Speed { child: usize, clock: usize, factor: Factor },
    Timeline { child: usize, clock: usize, course: Course, offset: Ticks, stretch: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Child {
    pub timer: usize,
    pub weight: Input,
    /// Its share of root motion, which a mask can make differ from its weight.
    pub motion: Input,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pick {
    Heaviest,
    Lightest,
    Longest,
    Shortest,
    Child(usize),
}

/// A speed. A constant keeps double precision, so that 0.1 plays a second in exactly ten.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Factor {
    Constant(f64),
    Column(usize),
}

/// What a clock runs along.
#[derive(Clone, Debug)]
pub(crate) struct Course {
    pub length: i64,
    pub looping: Looping,
    pub holds: Vec<Hold>,
}

impl Course {
    pub fn new(length: i64, looping: Looping) -> Self {
        Self { length, looping: if length == 0 { Looping::Once } else { looping }, holds: Vec::new() }
    }
}

/// A loop region, or with no length a pause point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hold {
    pub start: Ticks,
    pub end: Ticks,
    pub release: Release,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Release {
    Host,
    /// Also while this column of bools is true.
    While(usize),
    /// Also once when this column of triggers is set.
    Trigger(usize),
}

/// A node of the tree that writes a recipe.
#[derive(Debug)]
pub(crate) enum Pose {
    Still(ClipId),
    Clip {
        clip: ClipId,
        clock: usize,
    },
    Follower {
        sync: usize,
        member: usize,
    },
    /// Never directly holds another sum.
    Sum(Vec<(Input, Pose)>),
    Chorus(Chorus),
    Apply {
        operation: Operation,
        weight: Input,
        mask: Option<MaskId>,
        operands: Box<[Pose; 2]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    State(u16),
    Enter(usize),
    Exit(usize),
}

#[derive(Debug)]
pub(crate) struct Machine {
    /// Its edges from `entry`, and where it starts if none holds.
    pub entries: Vec<u16>,
    pub first: Target,
    /// The edges of the machines above that an exit from this one goes on by.
    pub exits: Vec<u16>,
    /// Its own edges, and those of the machines within it.
    pub edges: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub tests: Vec<Test>,
    /// Columns of triggers that must be set.
    pub triggers: Vec<usize>,
    pub goal: Option<Goal>,
    pub during: Option<Name>,
    pub target: Target,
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
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Test {
    Float { column: usize, low: f32, high: f32 },
    Int { column: usize, low: i32, high: i32, inside: bool },
}

/// A moment in a timer's time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    End {
        lead: Ticks,
        break_loop: bool,
    },
    Time(Ticks),
    Marker(Name),
    /// Any time within the region.
    Region(Name),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Start {
    Beginning,
    Time(Ticks),
    Marker(Name),
}

/// How a state can be stepped when nothing happens in it, which is nearly always.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Coast {
    #[default]
    Never,
    Empty,
    /// While it stays short of `limit`.
    Clip {
        clip: ClipId,
        limit: Ticks,
    },
    Sync(usize),
}

/// A sum of up to 64 followers of one synchronised node, laid out to be written quickly.
#[derive(Debug)]
pub(crate) struct Chorus {
    pub sync: usize,
    /// Each term's column of weights.
    pub columns: Vec<usize>,
    /// Each term's, for one interval after another.
    pub stretches: Vec<Stretch>,
}

/// Where a follower is during one interval, in seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub clip: ClipId,
    pub start: f32,
    /// Negative if it plays backwards.
    pub length: f32,
    /// Where it wraps round; nowhere, if the node does not loop.
    pub seam: f32,
}
