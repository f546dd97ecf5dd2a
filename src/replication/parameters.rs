//! Parameters without their keys, sent until the other end acknowledges them.

use std::collections::VecDeque;

use super::packet::{self, Kind, PARAMETERS, Packer, Records, Stamp};
use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::crowd::Crowd;
use crate::def::ParameterType;
use crate::graph::parameter::MOST_WORDS;
use crate::graph::schema::Schema;
use crate::state::character::Character;

/// An acknowledgement counts while its packet's records are among this many times the crowd's rows.
const REMEMBERED_WRITES: usize = 16;

fn frozen_hash(crowd: &Crowd) -> Result<u64> {
    ensure!(
        crowd.schema().frozen,
        Invalid,
        "replicating parameters needs a frozen schema; call `freeze`, or give the rig `frozen: true`"
    );
    Ok(crowd.schema_hash())
}

/// What is known of a row's character. Ticks are kept plus one, so that 0 is never.
#[derive(Clone, Copy, Debug, Default)]
struct Baseline {
    generation: Option<u32>,
    tick: u64,
}

impl Baseline {
    fn of(self, character: Character) -> u64 {
        if self.generation == Some(character.generation) { self.tick } else { 0 }
    }
}

/// Sends a crowd's parameters to one other crowd that runs the same graph. Write before each step, while
/// triggers are still set.
#[derive(Clone, Debug)]
pub struct ParameterSender {
    hash: u64,
    /// Tells the schema again without hashing it.
    shape: (usize, usize),
    packer: Packer,
    /// By row: the last tick that was acknowledged.
    baselines: Vec<Baseline>,
    /// By row and word: the values last seen.
    words: Vec<u32>,
    /// By row and parameter: when it last changed, or a trigger was last set.
    changes: Vec<u64>,
    /// Each record's packet, character and tick, from the oldest.
    in_flight: VecDeque<(u32, Character, u64)>,
    tick: Option<u32>,
}

fn shape(schema: &Schema) -> (usize, usize) {
    (schema.entries.len(), schema.entries.iter().map(|entry| entry.words).sum())
}

impl ParameterSender {
    /// One for a crowd's schema.
    ///
    /// # Errors
    /// If that is not [frozen](Crowd::freeze).
    pub fn new(crowd: &Crowd) -> Result<Self> {
        let (hash, shape, packer) = (frozen_hash(crowd)?, shape(crowd.schema()), Packer::new());
        Ok(Self {
            hash,
            shape,
            packer,
            baselines: Vec::new(),
            words: Vec::new(),
            changes: Vec::new(),
            in_flight: VecDeque::new(),
            tick: None,
        })
    }

    /// As [`Sender::set_packet_limit`](super::Sender::set_packet_limit).
    ///
    /// # Errors
    /// As that.
    pub fn set_packet_limit(&mut self, bytes: usize) -> Result<()> {
        self.packer.set_limit(bytes)
    }

    /// Calls `send` with packets of the values that have changed since each character's last acknowledged
    /// packet.
    ///
    /// # Errors
    /// If `tick` has not gone up, a handle is stale or the schema is another; or if one character's values do not fit a packet.
    pub fn write(
        &mut self,
        crowd: &Crowd,
        tick: u32,
        characters: &[Character],
        mut send: impl FnMut(&[u8]),
    ) -> Result<()> {
        ensure!(shape(crowd.schema()) == self.shape, Mismatch, "the crowd's schema is not the sender's");
        characters.iter().try_for_each(|&character| crowd.check(character))?;
        ensure!(Some(tick) > self.tick, Invalid, "tick {tick} is not after the last one written");
        self.tick = Some(tick);
        let (rows, now) = (crowd.rows().max(self.baselines.len()), u64::from(tick) + 1);
        self.baselines.resize(rows, Baseline::default());
        self.changes.resize(rows * self.shape.0, 0);
        self.words.resize(rows * self.shape.1, 0);
        self.in_flight.drain(..self.in_flight.len().saturating_sub((REMEMBERED_WRITES - 1) * rows));
        self.in_flight.reserve(REMEMBERED_WRITES * rows - self.in_flight.len());
        for &character in characters {
            self.notice_changes(crowd, character, now)?;
            if self.write_values(crowd.schema(), character, now) {
                self.packer.add(
                    Stamp { format: &PARAMETERS, hash: self.hash, tick },
                    character,
                    Kind::Plain,
                    &mut send,
                )?;
                self.in_flight.push_back((self.packer.sequence, character, now));
            }
        }
        self.packer.flush(&mut send);
        Ok(())
    }

    fn notice_changes(&mut self, crowd: &Crowd, character: Character, now: u64) -> Result<()> {
        let (row, values) = (character.row(), crowd.values(character)?);
        let is_new = self.baselines[row].generation != Some(character.generation);
        if is_new {
            self.baselines[row] = Baseline { generation: Some(character.generation), tick: 0 };
        }
        let mut seen = self.words[row * self.shape.1..].iter_mut();
        for (entry, changed) in crowd.schema().entries.iter().zip(&mut self.changes[row * self.shape.0..]) {
            let differs = (0..entry.words).zip(&mut seen).fold(is_new, |differs, (index, seen)| {
                differs | (std::mem::replace(seen, values.written(entry, index)) != *seen)
            });
            *changed = match entry.def.value {
                ParameterType::Trigger if values.is_newly_set(entry) => now,
                ParameterType::Trigger if is_new => 0,
                ParameterType::Trigger => *changed,
                _ if differs => now,
                _ => *changed,
            };
        }
        crowd.schema().unsent.iter().for_each(|index| self.changes[row * self.shape.0 + index] = 0);
        Ok(())
    }

    /// Returns whether there are any.
    fn write_values(&mut self, schema: &Schema, character: Character, now: u64) -> bool {
        let (row, out) = (character.row(), &mut self.packer.body);
        let (changes, baseline) =
            (&self.changes[row * self.shape.0..][..self.shape.0], self.baselines[row].tick);
        if changes.iter().all(|&changed| changed <= baseline) {
            return false;
        }
        out.extend(changes.chunks(8).map(|eight| {
            eight.iter().rev().fold(0, |bits, &changed| bits << 1 | u8::from(changed > baseline))
        }));
        let mut words = &self.words[row * self.shape.1..];
        for (entry, &changed) in schema.entries.iter().zip(changes) {
            let own;
            (own, words) = words.split_at(entry.words);
            match entry.def.value {
                _ if changed <= baseline => {}
                ParameterType::Trigger => out.number(now.saturating_sub(changed)),
                ParameterType::Int(_) | ParameterType::Bool(_) => out.signed(own[0].cast_signed().into()),
                _ => own.iter().for_each(|&word| out.word(word)),
            }
        }
        true
    }

    /// Takes a number that [`ParameterReceiver::receive`] returned at the other end. One that is unknown or too
    /// old does nothing.
    pub fn acknowledge(&mut self, packet: u32) {
        let first = self.in_flight.partition_point(|record| record.0.wrapping_sub(packet).cast_signed() < 0);
        for &(_, character, tick) in self.in_flight.range(first..).take_while(|record| record.0 == packet) {
            let baseline = &mut self.baselines[character.row()];
            if baseline.generation == Some(character.generation) {
                baseline.tick = baseline.tick.max(tick);
            }
        }
    }
}

/// Writes the values that a [`ParameterSender`] sends into a crowd.
#[derive(Clone, Debug)]
pub struct ParameterReceiver {
    hash: u64,
    shape: (usize, usize),
    /// By the sender's row: the newest tick that was applied.
    applied: Vec<Baseline>,
}

impl ParameterReceiver {
    /// One for the sender's rows below `capacity`. `schema_hash` is the sender's [`Crowd::schema_hash`].
    ///
    /// # Errors
    /// If the crowd's schema is not frozen, or is not the sender's.
    pub fn new(crowd: &Crowd, schema_hash: u64, capacity: usize) -> Result<Self> {
        let hash = frozen_hash(crowd)?;
        ensure!(
            hash == schema_hash,
            Mismatch,
            "the sender has other parameters: its schema hash is {schema_hash:016x}, and this one's is {hash:016x}"
        );
        ensure!(
            capacity <= limits::CHARACTERS,
            Limit,
            "{capacity} characters; the limit is {}",
            limits::CHARACTERS
        );
        Ok(Self { hash, shape: shape(crowd.schema()), applied: vec![Baseline::default(); capacity] })
    }

    /// Applies a packet, whole or not at all; `local` gives this crowd's character for each of the sender's.
    /// An older value never overwrites a newer, and each trigger is set once. Returns the number to
    /// [acknowledge](ParameterSender::acknowledge), or `None` if a character was unknown and must come again.
    ///
    /// # Errors
    /// If the packet is damaged, or of a later version or another schema.
    pub fn receive(
        &mut self,
        packet: &[u8],
        crowd: &mut Crowd,
        local: impl Fn(Character) -> Option<Character>,
    ) -> Result<Option<u32>> {
        ensure!(shape(crowd.schema()) == self.shape, Mismatch, "the crowd's schema is not the receiver's");
        let (header, records) = packet::open(&PARAMETERS, packet, (self.hash, "schema hash"))?;
        let (now, mut trial) = (u64::from(header.tick) + 1, records.clone());
        self.apply(&mut trial, now, crowd, |_| None)
            .map_err(|error| trial.input.locate(error).about("in the packet"))?;
        Ok(self.apply(&mut { records }, now, crowd, local)?.then_some(header.sequence))
    }

    /// Returns whether every character was known.
    fn apply(
        &mut self,
        records: &mut Records,
        now: u64,
        crowd: &mut Crowd,
        local: impl Fn(Character) -> Option<Character>,
    ) -> Result<bool> {
        let mut is_whole = true;
        while let Some((character, kind)) = records.next(self.applied.len())? {
            ensure!(kind == Kind::Plain, Invalid, "a record is not of values");
            let (target, applied) =
                (local(character).filter(|&own| crowd.contains(own)), &mut self.applied[character.row()]);
            let (is_news, since) = (now > applied.tick, applied.of(character));
            let present = records.input.take(self.shape.0.div_ceil(8))?;
            for index in (0..self.shape.0).filter(|index| present[index / 8] >> (index % 8) & 1 != 0) {
                let mut words = [0; MOST_WORDS];
                let age =
                    read_value(crowd.schema().entries[index].def.value, &mut words, &mut records.input)?;
                if let Some(target) = target.filter(|_| is_news && now.saturating_sub(age) > since) {
                    crowd.set_words(target, crowd.schema().typed::<()>(index).id, |word| words[word])?;
                }
            }
            if target.is_some() && is_news {
                *applied = Baseline { generation: Some(character.generation), tick: now };
            }
            is_whole &= target.is_some();
        }
        Ok(is_whole)
    }
}

/// Returns how many ticks ago a trigger was set; 0 for any other value.
fn read_value(value: ParameterType, words: &mut [u32], input: &mut Reader) -> Result<u64> {
    match value {
        ParameterType::Trigger => {
            words[0] = u32::MAX;
            return input.number();
        }
        ParameterType::Int(_) | ParameterType::Bool(_) => {
            words[0] = i32::try_from(input.signed()?)
                .map_err(|_| error!(Invalid, "an int is out of range"))?
                .cast_unsigned();
        }
        _ => words[..value.words()].iter_mut().try_for_each(|word| input.word().map(|read| *word = read))?,
    }
    ensure!(
        words[..value.words()].iter().all(|&word| value.accepts(word)),
        Invalid,
        "a {value} is out of range"
    );
    Ok(0)
}
