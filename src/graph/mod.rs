//! The compiled graph: tables that the crowd's phases read and never change.
//!
//! One definition becomes three things: [`WeightStep`]s, which run across characters; a tree of
//! [`Timer`]s for each state, which time flows down; and a tree of [`Pose`]s, which writes the recipe.

mod dot;
mod geometry;
mod layers;
mod machine;
mod outline;
pub(crate) mod parameter;
mod score;
mod shortcuts;
mod sugar;
mod sync;
mod tables;
mod tree;
mod weights;

use std::collections::HashMap;

pub(crate) use dot::dot;
pub(crate) use geometry::{Compass, Triangles, angle_series};
pub(crate) use layers::{check_size, compile};
pub(crate) use outline::View;
pub use outline::{NodeId, NodeInfo};
pub(crate) use score::{Cue, CueKind, Part, Score};
pub(crate) use sync::{INTERVAL, Member, Role, SyncNode};
pub(crate) use tables::*;
pub(crate) use tree::CLOCK_BITS;
pub(crate) use weights::{Input, WeightStep};

use crate::base::tag::Tag;
use crate::clip::ClipInfo;

/// A layer of one rig, from [`Rig::find_layer`](crate::Rig::find_layer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(pub(crate) u8);

impl LayerId {
    /// The bottom layer, which every rig has.
    pub const BASE: Self = Self(0);

    /// Its position, from the bottom.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A state of one rig, from [`Rig::find_state`](crate::Rig::find_state). A rig with other clips or another graph
/// refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(pub(crate) u16, Tag);

/// An event's key, from [`Crowd::event_key`](crate::Crowd::event_key).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventKey(pub(crate) u32);

impl EventKey {
    /// A small number that is the key's alone within its crowd.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The name of a marker or a region. Such names and event keys share one table.
pub(crate) type Name = EventKey;

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub list: Vec<String>,
    indices: HashMap<String, EventKey>,
}

impl Names {
    pub fn get(&self, name: &str) -> Option<EventKey> {
        self.indices.get(name).copied()
    }

    pub fn intern(&mut self, name: &str) -> EventKey {
        self.get(name).unwrap_or_else(|| {
            let key = EventKey(self.list.len() as u32);
            self.list.push(name.to_owned());
            self.indices.insert(name.to_owned(), key);
            key
        })
    }
}

#[derive(Debug)]
pub(crate) struct MaskInfo {
    pub name: String,
    pub joints: Vec<f32>,
    /// Its weight at the joint that travels.
    pub root: f32,
}

/// What a graph can name.
pub(crate) struct Library<'a> {
    pub clips: &'a [ClipInfo],
    pub masks: &'a [MaskInfo],
    /// Of the ids of those.
    pub tag: Tag,
    /// Clips of the asset that were not compiled, for suggestions.
    pub other_clips: &'a [&'a str],
}
