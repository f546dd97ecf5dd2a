//! The records of a pose packet, as bits. `docs/formats.md` gives the grammar.

use super::capture::CapturedCharacter;
use super::cells::Body;
use super::difference::{self, Place};
use crate::base::bits::{BitReader, BitWriter};
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::graph::{EventKey, LayerId};
use crate::replication::link::{Context, Records};
use crate::state::character::Character;
use crate::state::event::{Event, EventKind, SlotId};

pub(super) const EVENT_KINDS: [EventKind; 5] = [
    EventKind::Marker,
    EventKind::RegionEnter,
    EventKind::RegionExit,
    EventKind::StateEnter,
    EventKind::StateExit,
];
const EVENT_KIND_BITS: u32 = 4;
/// No record takes more than this, apart from a recipe.
pub(super) const MOST_BYTES: usize = 64;

/// A key goes by a hash of its text, as a receiver's rig need not have the same graph.
pub(super) fn key_hash(key: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(key.as_bytes()) as u32
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    State,
    Departure,
    Event,
}

impl Kind {
    /// Starts a record.
    #[inline(always)]
    fn put(self, row: u32, out: &mut BitWriter, context: &mut Context) {
        let (code, bits): (u32, _) = match self {
            Self::State => (0b1, 1),
            Self::Departure => (0b010, 3),
            Self::Event => (0b110, 3),
        };
        out.put(code, bits);
        out.put_near(row, std::mem::replace(&mut context.row, row + 1));
    }

    /// The start of the next record, whose row is below `rows`. The zeros that pad a packet are none.
    #[inline(always)]
    pub fn take(input: &mut BitReader, context: &mut Context, rows: usize) -> Result<Option<(Self, u32)>> {
        let (len, own) = (input.len(), input.bytes.len());
        ensure!(len.is_some(), Invalid, "the data ends too soon");
        let kind = if input.take_flag() {
            Self::State
        } else if input.take_flag() {
            if input.take_flag() { Self::Event } else { Self::Departure }
        } else {
            ensure!(len == Some(own), Invalid, "a record is of no kind");
            return Ok(None);
        };
        let row = Records::check_row(input.take_near(context.row).into(), rows)?;
        context.row = row + 1;
        Ok(Some((kind, row)))
    }
}

/// A state that both ends have, and how many ticks ago it was.
#[derive(Clone, Copy)]
pub(super) struct Baseline<'a> {
    pub age: u32,
    pub place: &'a Place,
    pub shape: u64,
    pub body: Body<'a>,
}

/// A character as it stands.
pub(super) struct StateRecord<'a> {
    pub character: Character,
    pub entry: CapturedCharacter<'a>,
    /// The receiver is to keep it, as later ones may be differences from it.
    pub is_offered: bool,
    pub baseline: Option<Baseline<'a>>,
}

impl StateRecord<'_> {
    #[inline(always)]
    pub fn put(&self, out: &mut BitWriter, context: &mut Context) {
        let CapturedCharacter { place, shape, numbers, body, .. } = self.entry;
        let of_same_shape = self.baseline.filter(|baseline| baseline.shape == shape);
        Kind::State.put(self.character.row, out, context);
        let flags = [self.is_offered, self.baseline.is_some(), of_same_shape.is_some()].map(u32::from);
        out.put(flags[0] | flags[1] << 1 | flags[2] << 2, 2 + flags[1]);
        match self.baseline {
            Some(baseline) => {
                out.put_near(baseline.age, std::mem::replace(&mut context.baseline_age, baseline.age))
            }
            None => out.put_word(self.character.generation),
        }
        place.put(self.baseline.map_or(&Place::ORIGIN, |baseline| baseline.place), out);
        match of_same_shape {
            Some(baseline) => difference::put_differences(body, numbers, baseline.body, out),
            None => difference::put_whole(body, out),
        }
    }
}

/// Says that a character left its row that many ticks ago.
pub(super) fn put_departure(character: Character, age: u32, out: &mut BitWriter, context: &mut Context) {
    Kind::Departure.put(character.row, out, context);
    [character.generation, age].into_iter().for_each(|word| out.put_word(word));
}

/// An event, whose own key means nothing here.
#[derive(Clone, Copy, Debug)]
pub(super) struct EventRecord {
    pub event: Event,
    pub key_hash: u32,
    /// How many ticks ago it was.
    pub age: u32,
    /// Its place among the session's reliable events, if it is one.
    pub id: Option<u64>,
}

impl EventRecord {
    pub fn put(&self, out: &mut BitWriter, context: &mut Context) {
        let Event { character, kind, time, weight, count, slot, interrupted, .. } = self.event;
        Kind::Event.put(character.row, out, context);
        out.put(self.id.is_some(), 1);
        if let Some(id) = self.id {
            out.put_word((id >> 32) as u32);
            out.put_near(id as u32, std::mem::replace(&mut context.event, (id as u32).wrapping_add(1)));
        }
        out.put(kind as u8 * 2 + u8::from(interrupted), EVENT_KIND_BITS);
        out.put(self.key_hash, u32::BITS);
        out.put_word(time.to_bits());
        out.put_near(weight.to_bits(), 1_f32.to_bits());
        out.put_near(count, 1);
        [character.generation, self.age, slot.layer.0.into(), slot.serial.into()]
            .into_iter()
            .for_each(|word| out.put_word(word));
    }

    /// Undoes [`EventRecord::put`], after the record's start.
    pub fn take(row: u32, input: &mut BitReader, context: &mut Context) -> Result<Self> {
        let id = input.take_flag().then(|| {
            let (high, low) = (input.take_word(), input.take_near(context.event));
            context.event = low.wrapping_add(1);
            u64::from(high) << 32 | u64::from(low)
        });
        ensure!(id != Some(u64::MAX), Invalid, "an event's number is out of range");
        let (code, key_hash) = (input.take(EVENT_KIND_BITS), input.take(u32::BITS));
        let floats = [input.take_word(), input.take_near(1_f32.to_bits())].map(f32::from_bits);
        let count = input.take_near(1);
        let [generation, age, layer, serial] = [(); 4].map(|()| input.take_word());
        let event = checked_event(Character { row, generation }, code, floats, [count, layer, serial])?;
        Ok(Self { event, key_hash, age, id })
    }
}

/// An event with no key yet, from what a packet says.
pub(super) fn checked_event(
    character: Character,
    code: u32,
    [time, weight]: [f32; 2],
    [count, layer, serial]: [u32; 3],
) -> Result<Event> {
    let kind =
        *EVENT_KINDS.get(code as usize / 2).ok_or_else(|| error!(Invalid, "an event is of kind {code}"))?;
    ensure!(time.is_finite() && weight.is_finite(), Invalid, "an event has time {time} and weight {weight}");
    let is_sound = (layer as usize) < limits::LAYERS && serial <= u16::MAX.into();
    ensure!(is_sound, Invalid, "an event is of slot {serial} in layer {layer}");
    let slot = SlotId { layer: LayerId(layer as u8), serial: serial as u16 };
    Ok(Event { character, kind, key: EventKey(0), time, weight, count, slot, interrupted: code % 2 == 1 })
}
