//! A sender's end of a link: its session, and what has become of its packets.

use super::acknowledgement::Acknowledgement;
use super::packer::Packer;
use super::packet::Header;
use super::session::{self, NO_SESSION};
use super::window::{self, Window};
use crate::base::bytes::BinaryFormat;
use crate::base::error::{Result, ensure};

/// What is not acknowledged is sent again after 1, 2, 4 and more writes, up to 2 to this power.
const MOST_DOUBLINGS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Unknown,
    Arrived,
    /// A later packet was acknowledged, and it was not. It may only be late.
    Lost,
}

#[derive(Debug)]
pub(crate) struct Outbox {
    pub packer: Packer,
    /// Counts the writes, from 1.
    pub write: u64,
    /// It is drawn at the first write, so that the clones of an unused sender differ.
    session: u64,
    /// The host chose that.
    is_numbered: bool,
    /// The one whose acknowledgements count, if any has come.
    receiver: Option<u64>,
    arrived: Window,
    /// Packets before this one were sent to an earlier receiver.
    first: u64,
}

impl Outbox {
    pub fn new(format: &'static BinaryFormat) -> Self {
        let packer = Packer::new(format);
        Self {
            packer,
            write: 0,
            session: NO_SESSION,
            is_numbered: false,
            receiver: None,
            arrived: Window::new(),
            first: 0,
        }
    }

    pub fn set_session(&mut self, session: u64) -> Result<()> {
        ensure!(self.write == 0, Invalid, "the session has begun; set it before the first write");
        ensure!(session != NO_SESSION, Invalid, "a session's number is above 0");
        (self.session, self.is_numbered) = (session, true);
        Ok(())
    }

    /// Returns whether it begins a session, whose receiver has nothing yet.
    pub fn begin_write(&mut self, hash: u64, tick: u32, setting: u32) -> bool {
        let is_new = self.session == NO_SESSION;
        if is_new {
            self.session = session::new_id();
        }
        self.write += 1;
        self.packer.begin_write(Header {
            hash: hash as u32,
            session: self.session,
            sequence: 0,
            tick,
            setting,
        });
        is_new
    }

    /// Whether the other end has ever answered.
    pub fn is_answered(&self) -> bool {
        self.receiver.is_some()
    }

    #[inline]
    pub fn fate(&self, sequence: u64) -> Fate {
        if sequence >= self.arrived.end().max(self.first) {
            Fate::Unknown
        } else if self.arrived.contains(sequence) {
            Fate::Arrived
        } else {
            Fate::Lost
        }
    }

    /// Takes in an acknowledgement, whole or not at all, and calls `arrive` for each packet that is new in it. Returns
    /// whether it is of a receiver that replaces another, and so has nothing of what that acknowledged.
    pub fn acknowledge(&mut self, bytes: &[u8], mut arrive: impl FnMut(u64)) -> Result<bool> {
        let (read, sent) = (Acknowledgement::read(self.packer.format, bytes)?, self.packer.sequence());
        // A receiver that has heard no one yet must still be told from the last, or a quiet sender would leave it
        // empty.
        if read.session != self.session && (read.session, read.end) != (NO_SESSION, 0) {
            return Ok(false);
        }
        ensure!(
            read.end <= sent,
            Invalid,
            "the acknowledgement is of {} packets, but {sent} were sent",
            read.end
        );
        if self.receiver.replace(read.receiver).is_some_and(|earlier| earlier != read.receiver) {
            self.arrived.clear();
            self.first = sent;
            return Ok(true);
        }
        read.sequences().filter(|&sequence| self.note_arrival(sequence)).for_each(&mut arrive);
        Ok(false)
    }

    /// Takes in one packet's [number](session::packet_number). Returns its sequence, if that is new.
    pub fn acknowledge_number(&mut self, number: u32) -> Option<u64> {
        let sent = self.packer.sequence();
        let age = u64::from(session::packet_number(self.session, sent).wrapping_sub(number));
        let sequence = sent.checked_sub(age).filter(|_| (1..=window::WIDTH).contains(&age))?;
        self.note_arrival(sequence).then_some(sequence)
    }

    fn note_arrival(&mut self, sequence: u64) -> bool {
        sequence >= self.first && self.arrived.insert(sequence)
    }
}

impl Clone for Outbox {
    /// A copy that went on with an acknowledged session would give other contents to packets that its receiver has, so
    /// it begins one of its own.
    fn clone(&self) -> Self {
        let mut copy = Self { packer: self.packer.clone(), arrived: self.arrived.clone(), ..*self };
        if self.is_answered() && !self.is_numbered {
            (copy.session, copy.receiver, copy.first) = (NO_SESSION, None, self.packer.sequence());
            copy.arrived.clear();
        }
        copy
    }
}

/// The progress of something that is sent again until it is acknowledged.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Delivery {
    /// The packet whose acknowledgement is waited for. The copies in later ones only make it arrive sooner.
    awaited: Option<u64>,
    /// The write in which it is next sent.
    due: u64,
    pub sends: u32,
    pub has_arrived: bool,
}

impl Delivery {
    /// Catches up with the acknowledgements.
    #[inline]
    pub fn update(&mut self, outbox: &Outbox) {
        match self.awaited.map(|sequence| outbox.fate(sequence)) {
            Some(Fate::Arrived) => (self.awaited, self.has_arrived) = (None, true),
            Some(Fate::Lost) => (self.awaited, self.due) = (None, 0),
            Some(Fate::Unknown) | None => {}
        }
    }

    #[inline]
    pub fn is_due(&self, write: u64) -> bool {
        !self.has_arrived && self.due <= write
    }

    pub fn note_sent(&mut self, sequence: u64, write: u64) {
        self.awaited.get_or_insert(sequence);
        self.due = write + (1 << self.sends.min(MOST_DOUBLINGS));
        self.sends = self.sends.saturating_add(1);
    }
}
