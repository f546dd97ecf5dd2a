//! The header of every packet, and the characters that records of whole bytes start with.

use super::session::NO_SESSION;
use crate::base::bytes::{BinaryFormat, Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::state::character::Character;

/// The most that UDP carries.
pub(super) const MOST_BYTES: usize = 65_507;

pub(crate) const POSES: BinaryFormat = BinaryFormat { name: "pose packet", tag: b"P", version: 2 };
pub(crate) const PARAMETERS: BinaryFormat = BinaryFormat { name: "parameter packet", tag: b"V", version: 2 };

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Header {
    /// The low half of the pose hash or the schema hash.
    pub hash: u32,
    pub session: u64,
    /// Counts the packets of the session.
    pub sequence: u64,
    pub tick: u32,
    /// For poses, the rounding of world transforms. For parameters, the ticks that a trigger lasts.
    pub setting: u32,
}

impl Header {
    /// Empties `out` and starts a packet there.
    pub(super) fn write(&self, format: &BinaryFormat, out: &mut Vec<u8>) {
        format.begin(out);
        out.word(self.hash);
        [self.session, self.sequence, self.tick.into(), self.setting.into()]
            .into_iter()
            .for_each(|number| out.number(number));
    }

    fn read(hash: u32, input: &mut Reader) -> Result<Self> {
        if input.version == 1 {
            let (sequence, tick) = (input.word()?.into(), input.word()?);
            return Ok(Self { hash, session: NO_SESSION, sequence, tick, setting: 0 });
        }
        let (session, sequence) = (input.number()?, input.number::<i64>()?.cast_unsigned());
        Ok(Self { hash, session, sequence, tick: input.number()?, setting: input.number()? })
    }
}

/// What the last records of a packet said, as the next is sent as differences from that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    pub row: u32,
    pub baseline_age: u32,
    pub event: u32,
}

/// Checks that a packet is whole, and for this pose hash or schema hash. Its records are left to read.
pub(crate) fn open<'a>(
    format: &BinaryFormat,
    bytes: &'a [u8],
    (hash, hash_name): (u64, &str),
) -> Result<(Header, Reader<'a>)> {
    ensure!(bytes.len() <= MOST_BYTES, Limit, "a packet of {} bytes; the limit is {MOST_BYTES}", bytes.len());
    let mut input = format.open(bytes)?;
    ensure!(
        input.word()? == hash as u32,
        Mismatch,
        "the packet is for another rig: its {hash_name} is not this one's"
    );
    let header = Header::read(hash as u32, &mut input);
    Ok((header.map_err(|error| input.locate(error).about("in the packet"))?, input))
}

/// The records of a parameter packet, or of a pose packet of version 1.
pub(crate) struct Records<'a> {
    pub input: Reader<'a>,
    row: i64,
}

impl<'a> Records<'a> {
    pub fn new(input: Reader<'a>) -> Self {
        Self { input, row: 0 }
    }

    /// Replaces `out` with the start of a record of kind 0.
    pub fn write_start(character: Character, context: &mut Context, out: &mut Vec<u8>) {
        let last_row = std::mem::replace(&mut context.row, character.row);
        out.clear();
        out.signed(i64::from(character.row) - i64::from(last_row));
        out.number(u64::from(character.generation) << 2);
    }

    /// The next record's character, whose row is below `rows`, and its kind from 0 to 3.
    #[inline]
    pub fn next(&mut self, rows: usize) -> Result<Option<(Character, u8)>> {
        if self.input.rest().is_empty() {
            return Ok(None);
        }
        self.row = self.row.saturating_add(self.input.signed()?);
        let (row, code) = (Self::check_row(self.row, rows)?, self.input.number::<u64>()?);
        let generation =
            u32::try_from(code >> 2).map_err(|_| error!(Invalid, "a generation is out of range"))?;
        Ok(Some((Character { row, generation }, code as u8 & 3)))
    }

    #[inline]
    pub fn check_row(row: i64, rows: usize) -> Result<u32> {
        let fits = (0..rows as i64).contains(&row);
        ensure!(fits, Limit, "row {row} is not among the {rows} that the receiver has room for");
        Ok(row as u32)
    }
}
