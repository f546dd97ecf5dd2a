//! An edge as the host sees it.

use super::ids::LayerId;
use crate::def;

/// A description of one of a rig's edges: what it joins, and when it fires. See [`Rig::edges`](crate::Rig::edges).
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
    /// Returns the edge's name, such as `base: ground/idle -> air/loop`. It is unique in its rig, and is the key of the
    /// edge's [events](crate::Crowd::watch_edges).
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the layer that the edge is in.
    pub fn layer(&self) -> LayerId {
        self.layer
    }

    /// Returns the name of the state that the edge leaves, or a machine's `any` or `entry`. A state within another is
    /// `outer/inner`.
    pub fn from(&self) -> &str {
        &self.def.from
    }

    /// Returns the name of the state that the edge leads to, or a machine's `exit`.
    pub fn to(&self) -> &str {
        &self.def.to
    }

    /// Returns the edge's conditions, region, moment and fade, and how it enters, each in a few words for people to
    /// read.
    pub fn terms(&self) -> Vec<String> {
        self.def.terms()
    }
}
