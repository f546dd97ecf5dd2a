//! The graph as the host sees it.

use std::ops::Range;

use super::{Input, Timed};
use crate::{ClipId, LayerId};

/// A layer, state or node of one rig, from [`Rig::find_node`](crate::Rig::find_node).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// The bottom layer, which every rig has.
    pub const BASE: Self = Self(0);

    /// Its position in [`Rig::nodes`](crate::Rig::nodes).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a layer, state or node is.
#[derive(Clone, Debug)]
pub struct NodeInfo {
    pub(crate) name: String,
    pub(crate) kind: &'static str,
    pub(crate) parent: Option<NodeId>,
    pub(crate) clip: Option<ClipId>,
    pub(crate) parameters: Vec<String>,
    pub(crate) layer: LayerId,
    /// It runs while one of these states has a slot.
    pub(crate) states: Range<usize>,
    /// Within its parent.
    pub(crate) weight: Input,
    pub(crate) view: View,
}

/// Where a node's time is found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum View {
    /// That of the newest of its states.
    States,
    Timer(Timed),
    Member {
        sync: usize,
        member: usize,
    },
}

impl NodeInfo {
    /// Empty if it has none. A state is `layer/state`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `Layer`, `State`, or the kind of [`Node`](crate::def::Node) as a rig file spells it.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// `None` for a layer.
    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    /// The layer that it is in.
    pub fn layer(&self) -> LayerId {
        self.layer
    }

    /// The clip, if it plays one.
    pub fn clip(&self) -> Option<ClipId> {
        self.clip
    }

    /// The keys that it reads; for a machine, those of its edges.
    pub fn parameters(&self) -> &[String] {
        &self.parameters
    }
}
