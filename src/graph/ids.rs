//! The ids of layers, states and event keys.

use std::collections::HashMap;

use crate::base::tag::Tag;

/// The id of a layer of one rig, from [`Rig::find_layer`](crate::Rig::find_layer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(pub(crate) u8);

impl LayerId {
    /// The bottom layer, which every rig has.
    pub const BASE: Self = Self(0);

    /// Returns the layer's position in its rig, counted from 0 at the bottom.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The id of a state of one rig, from [`Rig::find_state`](crate::Rig::find_state). A rig with other clips or another
/// graph refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateId(pub(crate) u16, pub(super) Tag);

/// An event's key, from [`Crowd::event_key`](crate::Crowd::event_key).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventKey(pub(crate) u32);

impl EventKey {
    /// Returns a small number that is unique to the key within its crowd.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The name of a marker or a region. Such names and event keys share one table.
pub(crate) type Name = EventKey;

/// The text of each key.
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
