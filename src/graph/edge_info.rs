//! An edge as the host sees it.

use super::ids::LayerId;
use crate::def;

/// What an edge joins, and when it fires. See [`Rig::edges`](crate::Rig::edges).
#[derive(Clone, Debug)]
pub struct EdgeInfo {
    pub(crate) name: String,
    pub(crate) layer: LayerId,
    /// With one source, and with the whole path of each end.
    pub(crate) def: def::Edge,
    /// It is not one of the many that a selector or a random node stands for, or the way back from a clip.
    pub(crate) is_listed: bool,
}

impl EdgeInfo {
    /// Such as `base: ground/idle -> air/loop`. It is unique in its rig, and is the key of the edge's
    /// [events](crate::Crowd::watch_edges).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The layer that it is in.
    pub fn layer(&self) -> LayerId {
        self.layer
    }

    /// The state that it leaves, or a machine's `any` or `entry`. One within another is `outer/inner`.
    pub fn from(&self) -> &str {
        &self.def.from
    }

    /// The state that it leads to, or a machine's `exit`.
    pub fn to(&self) -> &str {
        &self.def.to
    }

    /// Its conditions, its moment and how it enters, each in a few words for people to read.
    pub fn terms(&self) -> Vec<String> {
        self.def.terms()
    }
}
