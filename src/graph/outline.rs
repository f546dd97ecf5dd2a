//! The graph as the host sees it.

use std::hash::Hash;
use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use super::ids::LayerId;
use super::mixers::WeightList;
use super::timers::NodeTimers;
use crate::base::ids::ClipId;
use crate::base::tag::Tag;

/// The id of a layer, state or node of one rig, from [`Rig::find_node`](crate::Rig::find_node). A rig with other clips
/// or another graph refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32, Tag);

impl NodeId {
    /// The bottom layer, which every rig has.
    pub const BASE: Self = Self(0, Tag::ANY);

    pub(crate) fn new(index: usize, tag: Tag) -> Self {
        if index == 0 { Self::BASE } else { Self(index as u32, tag) }
    }

    /// Returns the node's position in [`Rig::nodes`](crate::Rig::nodes).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A description of one layer, state or node of a rig's graph.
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
    pub(crate) weight: NodeWeight,
    pub(crate) view: View,
}

/// The tag of a graph's ids, which it also gives to the ids that the nodes hold. `clips` is that of its clips.
pub(super) fn tag_nodes(outline: &mut [NodeInfo], clips: Tag) -> Tag {
    let mut hasher = Xxh3::new();
    clips.hash(&mut hasher);
    for node in &*outline {
        (&node.name, node.kind, node.parent, node.clip, &node.parameters).hash(&mut hasher);
    }
    let tag = Tag::of(hasher.digest());
    for parent in outline.iter_mut().filter_map(|node| node.parent.as_mut()) {
        *parent = NodeId::new(parent.index(), tag);
    }
    tag
}

/// Where a node's weight within its parent is found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NodeWeight {
    One,
    Layer,
    /// It is that of its state's slots.
    Slots,
    Child(WeightList, usize),
}

/// Where a node's time is found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum View {
    /// That of the newest of its states.
    States,
    Timer(NodeTimers),
    Member {
        sync: usize,
        member: usize,
    },
}

impl NodeInfo {
    /// Returns the node's name, which is empty if it has none. A state's name is `layer/state`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the node's kind: `Layer`, `State`, or the kind of [`Node`](crate::def::Node) as a rig file spells it.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// Returns the node's parent, or `None` for a layer.
    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    /// Returns the layer that the node is in.
    pub fn layer(&self) -> LayerId {
        self.layer
    }

    /// Returns the clip that the node plays, if it plays one.
    pub fn clip(&self) -> Option<ClipId> {
        self.clip
    }

    /// Returns the keys of the parameters that the node reads. For a machine, they are those of its edges.
    pub fn parameters(&self) -> &[String] {
        &self.parameters
    }
}
