//! What a node of a tree inherits from its parent, and what it compiles to.

use super::compiler::Scope;
use crate::base::ids::ClipId;
use crate::base::operation::Operation;
use crate::def::{Enter, Estimate, Node, SyncMode, Timeline, Value};
use crate::graph::mixers::{Mix, WeightList};
use crate::graph::outline::NodeId;
use crate::graph::tables::{Cost, Link, Pose};
use crate::graph::timers::{Factor, NodeTimers};

/// What a node inherits.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub scope: &'a Scope<'a>,
    pub parent: NodeId,
    /// That of `parent`.
    pub speed: Option<Factor>,
    /// The path to the node, for errors that are found after the tree is built.
    pub place: &'a str,
    pub clock_depth: usize,
    /// This is set beneath a synchronised mixer.
    pub sync: Option<SyncContext<'a>>,
    /// Whether any node above is synchronised, even if one between keeps its own time; and whether any has a timeline.
    pub is_beneath_sync: bool,
    pub is_beneath_timeline: bool,
    /// For a machine: the mixers above it, and [where its presence goes](crate::graph::tables::Nest::presence).
    pub links: &'a [Link],
    pub presence: Option<WeightList>,
}

impl<'a> Context<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self {
            scope,
            parent: scope.parent,
            speed: None,
            place: scope.place,
            clock_depth: 0,
            sync: None,
            is_beneath_sync: false,
            is_beneath_timeline: false,
            links: &[],
            presence: None,
        }
    }
}

/// The synchronised mixer that a node follows.
#[derive(Clone, Copy)]
pub(super) struct SyncContext<'a> {
    pub draft: usize,
    pub timer: usize,
    /// The speeds of the nodes on the way down from it.
    pub speeds: &'a [Factor],
}

/// A compiled node.
pub(super) struct Subtree {
    pub pose: Pose,
    pub timers: NodeTimers,
    pub cost: Cost,
    /// `None` while it rests on empty nodes alone, which can be either.
    pub is_delta: Option<bool>,
    pub id: NodeId,
    /// For a mixer that follows a synchronised one, the weights of the members beneath it.
    pub members: Option<Mix>,
}

impl Subtree {
    /// Makes it a delta or a whole pose if it can be either, and says whether it is then that.
    pub fn settle(&mut self, is_delta: bool) -> bool {
        if self.is_delta.is_none() && is_delta {
            as_no_change(&mut self.pose);
        }
        *self.is_delta.get_or_insert(is_delta) == is_delta
    }
}

/// The clip that an empty node stands for.
pub(super) fn neutral_clip(is_delta: Option<bool>) -> ClipId {
    if is_delta == Some(true) { ClipId::NO_CHANGE } else { ClipId::REST }
}

pub(super) fn as_no_change(pose: &mut Pose) {
    match pose {
        Pose::Sum { children, .. } => children.iter_mut().for_each(as_no_change),
        Pose::Apply { operation: Operation::Blend, operands, .. } => {
            operands.iter_mut().for_each(as_no_change)
        }
        // What is added or taken away is a delta already.
        Pose::Apply { operands, .. } => as_no_change(&mut operands[0]),
        _ => *pose = Pose::Still(ClipId::NO_CHANGE),
    }
}

/// The fields that several kinds of node share.
#[derive(Default)]
pub(super) struct Common<'a> {
    pub kind: &'static str,
    pub name: Option<&'a str>,
    pub speed: Option<&'a Value>,
    pub timeline: Option<&'a Timeline>,
    pub group: Option<&'a String>,
    pub enter: Option<&'a Enter>,
    pub sync: Option<SyncMode>,
    pub estimate: Option<&'a Estimate>,
    pub markers: &'a [String],
}

impl<'a> Common<'a> {
    pub fn of(node: &'a Node) -> Self {
        macro_rules! common {
            ($kind:literal, $node:ident) => {{
                let (name, speed, timeline) =
                    ($node.name.as_deref(), $node.speed.as_ref(), $node.timeline.as_ref());
                Self {
                    kind: $kind,
                    name,
                    speed,
                    timeline,
                    group: $node.sync_group.as_ref(),
                    enter: $node.enter.as_ref(),
                    ..Self::default()
                }
            }};
            (mixer $kind:literal, $node:ident) => {
                Self {
                    sync: $node.sync,
                    estimate: Some(&$node.estimate),
                    markers: &$node.sync_markers,
                    ..common!($kind, $node)
                }
            };
        }
        match node {
            Node::Empty => Self { kind: "Empty", ..Self::default() },
            Node::Clip(node) => common!("Clip", node),
            Node::Direct(node) => common!(mixer "Direct", node),
            Node::Mixer1d(node) => common!(mixer "Mixer1d", node),
            Node::Mixer2d(node) => common!(mixer "Mixer2d", node),
            Node::Blend(node) => common!(mixer "Blend", node),
            Node::Add(node) => common!(mixer "Add", node),
            Node::Subtract(node) => common!(mixer "Subtract", node),
            Node::Machine(_) => Self { kind: "Machine", ..Self::default() },
            Node::OneShot(_) => Self { kind: "OneShot", ..Self::default() },
            Node::Selector(node) => Self { kind: "Selector", enter: node.enter.as_ref(), ..Self::default() },
            Node::Random(node) => Self { kind: "Random", enter: node.enter.as_ref(), ..Self::default() },
        }
    }
}
