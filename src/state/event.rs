//! What happened in a step.

use crate::graph::{EventKey, LayerId};
use crate::state::character::Character;

/// One entry into a state. A self transition gives the state a new one. Ids come round again after 65,536
/// entries in a layer of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotId {
    pub(crate) layer: LayerId,
    pub(crate) serial: u16,
}

impl SlotId {
    /// The layer that the slot is in.
    pub fn layer(self) -> LayerId {
        self.layer
    }

    /// Counts the entries into states of that layer.
    pub fn serial(self) -> u16 {
        self.serial
    }
}

/// What an [`Event`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A playhead reached a marker.
    Marker,
    /// A playhead entered a region.
    RegionEnter,
    /// It left the region, or the region was interrupted.
    RegionExit,
    /// A state took a slot. The key is the state's name.
    StateEnter,
    /// The state has faded out and given up that slot.
    StateExit,
    /// A [watched](crate::Crowd::watch) parameter has a new value. The key is the parameter's.
    Changed,
    /// An edge fired, in a crowd that [watches them](crate::Crowd::watch_edges). The key is its
    /// [name](crate::EdgeInfo::name), and the slot is the one that it left.
    Edge,
}

/// Something that happened to one character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The character that it happened to.
    pub character: Character,
    /// What kind of thing happened.
    pub kind: EventKind,
    /// The key of the marker, region, state or parameter.
    pub key: EventKey,
    /// Seconds from the start of the character's step. What the host caused between steps is at 0.
    pub time: f32,
    /// The clip's weight, times its slot's and its layer's; 1 for a state or a parameter.
    pub weight: f32,
    /// How many times it happened: above 1 only past [`limits::LAPS`](crate::limits::LAPS) in one step.
    pub count: u32,
    /// The slot that raised it; for a parameter, the bottom layer's newest.
    pub slot: SlotId,
    /// An exit that playing did not reach: a transition, seek or despawn caused it, or a loss of weight.
    pub interrupted: bool,
}

impl Event {
    /// What other events are made from.
    pub(crate) const BLANK: Self = Self {
        character: Character { row: 0, generation: 0 },
        kind: EventKind::Marker,
        key: EventKey(0),
        time: 0.0,
        weight: 1.0,
        count: 1,
        slot: SlotId { layer: LayerId::BASE, serial: 0 },
        interrupted: false,
    };
}

/// Sorts one character's events by time, keeping the order of those at one time. They are few and nearly
/// in order, and the standard stable sort allocates.
pub(crate) fn sort_by_time(events: &mut [Event]) {
    for index in 1..events.len() {
        let time = events[index].time;
        if time < events[index - 1].time {
            let place = events[..index].partition_point(|earlier| earlier.time <= time);
            events[place..=index].rotate_right(1);
        }
    }
}
