//! What happened in a step.

use crate::graph::{EventKey, LayerId};
use crate::state::character::Character;

/// The id of a slot, which stands for one entry into a state. A self transition gives the state a new id. Ids come
/// round again after 65,536 entries in a layer of a character.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotId {
    pub(crate) layer: LayerId,
    pub(crate) serial: u16,
}

impl SlotId {
    /// Returns the layer that the slot is in.
    pub fn layer(self) -> LayerId {
        self.layer
    }

    /// Returns the slot's serial number, which counts the character's entries into states of its layer.
    pub fn serial(self) -> u16 {
        self.serial
    }
}

/// The kind of thing that an [`Event`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A playhead reached a marker.
    Marker,
    /// A playhead entered a region.
    RegionEnter,
    /// A playhead left a region, or the region was interrupted.
    RegionExit,
    /// A state took a slot. The key is the state's name.
    StateEnter,
    /// A state has faded out and given up its slot. The key is the state's name.
    StateExit,
    /// A [watched](crate::Crowd::watch) parameter has a new value. The key is the parameter's.
    Changed,
    /// An edge fired, in a crowd that [watches them](crate::Crowd::watch_edges). The key is its
    /// [name](crate::EdgeInfo::name), and the slot is the one that it left.
    Edge,
}

/// Something that happened to one character in a step, such as a marker that it reached or a state that it entered.
///
/// ```
/// use throng::{Crowd, EventKind, mannequin};
///
/// let mut crowd = Crowd::new(&mannequin::rig()?);
/// let walker = crowd.spawn()?;
/// let footstep = crowd.event_key("footstep")?;
/// crowd.set_by_key(walker, "speed", 1.4_f32)?;
///
/// let mut footsteps = 0;
/// for _ in 0..180 {
///     crowd.step(1.0 / 60.0)?;
///     footsteps += crowd.events_of(footstep).filter(|event| event.kind == EventKind::Marker).count();
/// }
/// assert!(footsteps > 0);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The character that the event happened to.
    pub character: Character,
    /// The kind of thing that happened.
    pub kind: EventKind,
    /// The key of the marker, region, state, parameter or edge.
    pub key: EventKey,
    /// The time of the event, in seconds from the start of the character's step. What the host caused between steps is
    /// at 0.
    pub time: f32,
    /// The event's weight: its clip's, times its slot's and its layer's. It is 1 for a state or a parameter.
    pub weight: f32,
    /// The number of times that the event happened. It is above 1 only past [`limits::LAPS`](crate::limits::LAPS) in
    /// one step.
    pub count: u32,
    /// The slot that raised the event; for a parameter, the bottom layer's newest.
    pub slot: SlotId,
    /// Whether the event is an exit that playing did not reach: a transition, seek or despawn caused it, or a loss of
    /// weight.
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
