//! What pose packets and parameter packets share: a header, and records that each start with a character.

use crate::base::bytes::{Format, Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::state::character::Character;

/// Fits any path on the internet without being cut up.
pub(super) const DEFAULT_BYTES: usize = 1_200;
const LEAST_BYTES: usize = 64;
/// The most that UDP carries.
pub(super) const MOST_BYTES: usize = 65_507;

pub(super) const POSES: Format = Format { name: "pose packet", tag: b"P", version: 2 };
/// Version 2 only adds a scale to each world transform, so a sender that has none to send keeps to version 1.
pub(super) const UNSCALED_POSES: Format = Format { version: 1, ..POSES };
pub(super) const PARAMETERS: Format = Format { name: "parameter packet", tag: b"V", version: 1 };

/// What a record holds, in the low bits of its character's generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A recipe; in a parameter packet, values.
    Plain,
    WithWorld,
    Gone,
    Event,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub sequence: u32,
    pub tick: u32,
}

/// Checks that a packet is whole, and for this pose hash or schema hash.
pub(super) fn open<'a>(
    format: &Format,
    bytes: &'a [u8],
    (hash, hash_name): (u64, &str),
) -> Result<(Header, Records<'a>)> {
    ensure!(bytes.len() <= MOST_BYTES, Limit, "a packet of {} bytes; the limit is {MOST_BYTES}", bytes.len());
    let mut input = format.open(bytes)?;
    ensure!(
        input.word()? == hash as u32,
        Mismatch,
        "the packet is for another rig: its {hash_name} is not this one's"
    );
    Ok((Header { sequence: input.word()?, tick: input.word()? }, Records { input, row: 0 }))
}

#[derive(Clone)]
pub(super) struct Records<'a> {
    pub input: Reader<'a>,
    row: i64,
}

impl Records<'_> {
    /// The start of the next record. Its row is below `rows`.
    #[inline]
    pub fn next(&mut self, rows: usize) -> Result<Option<(Character, Kind)>> {
        if self.input.rest().is_empty() {
            return Ok(None);
        }
        self.row = self.row.saturating_add(self.input.signed()?);
        ensure!(
            (0..rows as i64).contains(&self.row),
            Limit,
            "row {} is not among the {rows} that the receiver has room for",
            self.row
        );
        let code: u64 = self.input.number()?;
        let generation =
            u32::try_from(code >> 2).map_err(|_| error!(Invalid, "a generation is out of range"))?;
        Ok(Some((
            Character { row: self.row as u32, generation },
            [Kind::Plain, Kind::WithWorld, Kind::Gone, Kind::Event][code as usize & 3],
        )))
    }
}

/// Fills packets with records, up to a limit.
#[derive(Clone, Debug)]
pub(super) struct Packer {
    pub sequence: u32,
    /// The body of the next record.
    pub body: Vec<u8>,
    packet: Vec<u8>,
    limit: usize,
    row: i64,
}

/// What every packet of one write says.
#[derive(Clone, Copy)]
pub(super) struct Stamp<'a> {
    pub format: &'a Format,
    pub hash: u64,
    pub tick: u32,
}

impl Packer {
    pub fn new() -> Self {
        let room = || Vec::with_capacity(2 * DEFAULT_BYTES);
        Self { sequence: 0, body: room(), packet: room(), limit: DEFAULT_BYTES, row: 0 }
    }

    pub fn set_limit(&mut self, bytes: usize) -> Result<()> {
        ensure!(
            (LEAST_BYTES..=MOST_BYTES).contains(&bytes),
            Limit,
            "a packet has from {LEAST_BYTES} to {MOST_BYTES} bytes, not {bytes}"
        );
        self.limit = bytes;
        Ok(())
    }

    /// Adds a record of `body`, and empties that. If the packet is full, it is sent first.
    #[inline]
    pub fn add(
        &mut self,
        stamp: Stamp,
        character: Character,
        kind: Kind,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<()> {
        loop {
            let before = self.packet.len();
            if before == 0 {
                stamp.format.begin(&mut self.packet);
                [stamp.hash as u32, self.sequence, stamp.tick]
                    .into_iter()
                    .for_each(|word| self.packet.word(word));
                self.row = 0;
            }
            self.packet.signed(i64::from(character.row) - self.row);
            self.packet.number(u64::from(character.generation) << 2 | kind as u64);
            let len = self.packet.len() + self.body.len() + Format::TRAILER;
            if len <= self.limit {
                self.packet.append(&mut self.body);
                self.row = character.row.into();
                return Ok(());
            }
            self.packet.truncate(before);
            if before == 0 {
                self.body.clear();
                return Err(error!(
                    Limit,
                    "row {} alone needs a packet of {len} bytes; the limit is {}", character.row, self.limit
                ));
            }
            self.flush(send);
        }
    }

    pub fn flush(&mut self, send: &mut impl FnMut(&[u8])) {
        if !self.packet.is_empty() {
            Format::seal(&mut self.packet);
            send(&self.packet);
            self.packet.clear();
            self.sequence = self.sequence.wrapping_add(1);
        }
    }
}
