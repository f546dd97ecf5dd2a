//! What a receiver sends back: which of a session's latest packets it has taken in.

use std::ops::Range;

use super::window::Window;
use crate::base::bytes::{BinaryFormat, Writer};
use crate::base::error::{Result, ensure};

const FORMAT: BinaryFormat = BinaryFormat { name: "receiver's acknowledgement", tag: b"A", version: 1 };
/// One covers at most this many packets, so that it fits in a datagram.
const MOST_PACKETS: u64 = 8_192;
pub(super) const MOST_BYTES: usize = MOST_PACKETS as usize / 8 + 64;

pub(super) struct Acknowledgement<'a> {
    pub session: u64,
    /// When this changes, all that earlier ones acknowledged is gone.
    pub receiver: u64,
    /// One more than the newest packet's sequence.
    pub end: u64,
    /// A bit for each packet, from the newest back.
    bits: &'a [u8],
}

impl<'a> Acknowledgement<'a> {
    /// Replaces `out` with one for those packets of a range that are in a window.
    pub fn write(
        of: &BinaryFormat,
        [session, receiver]: [u64; 2],
        range: Range<u64>,
        packets: &Window,
        out: &mut Vec<u8>,
    ) {
        FORMAT.begin(out);
        out.extend_from_slice(of.tag);
        [session, receiver, range.end].into_iter().for_each(|number| out.number(number));
        let first = out.len();
        for (age, sequence) in range.rev().take(MOST_PACKETS as usize).enumerate() {
            out.resize(first + age / 8 + 1, 0);
            out[first + age / 8] |= u8::from(packets.contains(sequence)) << (age % 8);
        }
        BinaryFormat::seal(out);
    }

    pub fn read(of: &BinaryFormat, bytes: &'a [u8]) -> Result<Self> {
        let len = bytes.len();
        ensure!(len <= MOST_BYTES, Limit, "an acknowledgement of {len} bytes; the limit is {MOST_BYTES}");
        let mut input = FORMAT.open(bytes)?;
        let is_ours = input.take(of.tag.len()).is_ok_and(|tag| tag == of.tag);
        ensure!(
            is_ours,
            Mismatch,
            "the acknowledgement is not of {}s; each sender takes those of its own receiver",
            of.name
        );
        let mut number =
            || input.number().map_err(|error| input.locate(error).about("in the acknowledgement"));
        let (session, receiver, end) = (number()?, number()?, number()?);
        let read = Self { session, receiver, end, bits: input.rest() };
        ensure!(
            read.ages().all(|age| age < end),
            Invalid,
            "the acknowledgement is of a packet before its session's first"
        );
        Ok(read)
    }

    fn ages(&self) -> impl Iterator<Item = u64> {
        (0..8 * self.bits.len()).filter(|age| self.bits[age / 8] >> (age % 8) & 1 != 0).map(|age| age as u64)
    }

    /// The sequences of the packets that arrived.
    pub fn sequences(&self) -> impl Iterator<Item = u64> {
        self.ages().map(|age| self.end - 1 - age)
    }
}
