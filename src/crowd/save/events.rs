//! The events that the host has caused since the last step, in a save.

use super::layer;
use crate::base::bytes::{Reader, Writer};
use crate::base::error::Result;
use crate::graph::{LayerId, Names};
use crate::state::character::Character;
use crate::state::event::{Event, EventKind, SlotId};

/// In the order of their numbers in a save.
const KINDS: [EventKind; 6] = [
    EventKind::Marker,
    EventKind::RegionEnter,
    EventKind::RegionExit,
    EventKind::StateEnter,
    EventKind::StateExit,
    EventKind::Changed,
];

pub(super) fn write(event: &Event, keys: &Names, out: &mut Vec<u8>) {
    out.number(event.character.to_bits());
    out.number(event.kind as u8);
    out.text(&keys.list[event.key.index()]);
    out.float(event.weight);
    [event.count, event.slot.layer.0.into(), event.slot.serial.into(), event.interrupted.into()]
        .into_iter()
        .for_each(|small: u32| out.number(small));
}

pub(super) fn read(input: &mut Reader, names: &layer::Names, keys: &mut Names) -> Result<Event> {
    Ok(Event {
        character: Character::from_bits(input.number()?),
        kind: KINDS[input.index(KINDS.len(), "kind of event")?],
        key: keys.intern(input.text()?),
        time: 0.0,
        weight: input.float(f32::MAX)?,
        count: input.number()?,
        slot: SlotId { layer: LayerId(names.layer(input)? as u8), serial: input.number()? },
        interrupted: input.index(2, "flag")? == 1,
    })
}
