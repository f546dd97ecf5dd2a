//! Fills packets with records, up to a packet's limit and a tick's budget.

use super::packet::{Context, Header, MOST_BYTES};
use crate::base::bits::{BitWriter, SLACK_BYTES};
use crate::base::bytes::BinaryFormat;
use crate::base::error::{Result, ensure, error};

/// Fits any path on the internet without being cut up.
const DEFAULT_BYTES: usize = 1_200;
const LEAST_BYTES: usize = 64;
/// No header is longer.
const HEADER_BYTES: usize = 40;

#[derive(Clone, Debug)]
pub(crate) struct Packer {
    pub(super) format: &'static BinaryFormat,
    /// That of the open packet, or of the next.
    header: Header,
    limit: usize,
    budget: usize,
    /// The open packet, and room after it.
    bytes: Vec<u8>,
    /// The bits of it that are filled; 0 if none is open.
    position: usize,
    context: Context,
    /// The bytes of the packets that have been sent in this tick.
    spent: usize,
    /// The packets of this write, and their bytes.
    pub sent: (usize, usize),
    /// The header as bytes.
    start: Vec<u8>,
}

impl Packer {
    pub fn new(format: &'static BinaryFormat) -> Self {
        Self {
            format,
            header: Header::default(),
            limit: DEFAULT_BYTES,
            budget: usize::MAX,
            bytes: vec![0; 2 * DEFAULT_BYTES],
            position: 0,
            context: Context::default(),
            spent: 0,
            sent: (0, 0),
            start: Vec::with_capacity(HEADER_BYTES),
        }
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

    pub fn set_budget(&mut self, bytes: Option<usize>) -> Result<()> {
        let bytes = bytes.unwrap_or(usize::MAX);
        ensure!(bytes >= LEAST_BYTES, Limit, "a budget has at least {LEAST_BYTES} bytes, not {bytes}");
        self.budget = bytes;
        Ok(())
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    pub fn has_budget(&self) -> bool {
        self.budget != usize::MAX
    }

    /// That of the open packet, which is how many have been sent.
    pub fn sequence(&self) -> u64 {
        self.header.sequence
    }

    pub(super) fn begin_write(&mut self, header: Header) {
        if header.tick != self.header.tick {
            self.spent = 0;
        }
        (self.header, self.sent, self.position) = (Header { sequence: self.sequence(), ..header }, (0, 0), 0);
    }

    /// Adds a record for a row, unless that would take the tick's bytes past `allowance`. Returns its packet's
    /// sequence.
    ///
    /// `write` fills at most `most_bytes`. If the packet is full, it is sent, and `write` is called again.
    #[inline(always)]
    pub fn add(
        &mut self,
        (row, most_bytes): (u32, usize),
        allowance: usize,
        send: &mut dyn FnMut(&[u8]),
        mut write: impl FnMut(&mut BitWriter, &mut Context),
    ) -> Result<Option<u64>> {
        let room = self.limit + most_bytes + SLACK_BYTES;
        if self.bytes.len() < room {
            self.bytes.resize(room.next_power_of_two(), 0);
        }
        loop {
            let is_first = self.position == 0;
            let (start, mut context) = if is_first { self.open() } else { (self.position, self.context) };
            let mut out = BitWriter::at(&mut self.bytes, start);
            write(&mut out, &mut context);
            let len = out.position().div_ceil(8) + BinaryFormat::TRAILER;
            if len <= self.limit && self.spent + len <= allowance {
                (self.position, self.context) = (out.position(), context);
                return Ok(Some(self.sequence()));
            }
            if is_first {
                return self.check_alone(row, len).map(|()| None);
            }
            if len <= self.limit {
                return Ok(None);
            }
            self.flush(send);
        }
    }

    fn open(&mut self) -> (usize, Context) {
        self.header.write(self.format, &mut self.start);
        self.bytes[..self.start.len()].copy_from_slice(&self.start);
        (8 * self.start.len(), Context::default())
    }

    /// A record that does not fit by itself would wait for ever.
    #[cold]
    fn check_alone(&self, row: u32, len: usize) -> Result<()> {
        let (most, what) = (self.limit, "limit").min((self.budget, "budget"));
        match len <= most {
            true => Ok(()),
            false => {
                Err(error!(Limit, "row {row} alone needs a packet of {len} bytes; the {what} is {most}"))
            }
        }
    }

    pub fn flush(&mut self, send: &mut dyn FnMut(&[u8])) {
        if self.position == 0 {
            return;
        }
        // This clears what a record that did not fit left in the last byte.
        let body = BitWriter::at(&mut self.bytes, self.position).position().div_ceil(8);
        let packet = &mut self.bytes[..body + BinaryFormat::TRAILER];
        BinaryFormat::seal_in_place(packet);
        (self.position, self.spent) = (0, self.spent + packet.len());
        self.sent = (self.sent.0 + 1, self.sent.1 + packet.len());
        self.header.sequence += 1;
        send(packet);
    }
}
