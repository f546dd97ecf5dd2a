//! A receiver's end of a link: which sender it listens to, and what it has had from it.

use super::acknowledgement::{self, Acknowledgement};
use super::packet::Header;
use super::session::{self, NO_SESSION};
use super::window::Window;
use crate::base::bytes::BinaryFormat;

/// The sessions whose packets and events are still known when they come again.
const REMEMBERED_SESSIONS: usize = 8;
/// A session with a lower number is heard once it alone has spoken in this many ticks. A server's clock may be behind
/// that of the one it replaces, but a few late packets must not bring back the dead.
const TICKS_TO_TAKE_OVER: u32 = 32;
/// A packet is in this many acknowledgements, as they get lost too.
const REPEATS: usize = 8;
/// However often they are asked for, they cover this many packets.
const LEAST_PACKETS: u64 = 64;

#[derive(Clone, Debug)]
struct Session {
    id: u64,
    packets: Window,
    /// The reliable events that have been handed over.
    events: Window,
}

/// A session with a lower number than the current one's, which has been heard in that many ticks up to that one.
#[derive(Clone, Copy, Debug)]
struct Challenger {
    id: u64,
    tick: u32,
    ticks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    /// The packet is of a sender that has been replaced.
    Ignored,
    /// It is of the current sender, or the first.
    Heard,
    /// It is of a new sender, so what the last one said no longer holds.
    Replaces,
}

#[derive(Clone, Debug)]
pub(crate) struct Inbox {
    /// That of its packets.
    format: &'static BinaryFormat,
    /// The current one is last.
    sessions: Vec<Session>,
    challenger: Option<Challenger>,
    /// It is drawn when it is first needed, and again when a session is replaced, as all that was kept goes with that.
    id: Option<u64>,
    /// The lowest sequence taken in since the last acknowledgement, and before each of those before it.
    lowest: [u64; REPEATS],
    acknowledgement: Vec<u8>,
}

impl Inbox {
    pub fn new(format: &'static BinaryFormat) -> Self {
        let acknowledgement = Vec::with_capacity(acknowledgement::MOST_BYTES);
        Self {
            format,
            sessions: Vec::new(),
            challenger: None,
            id: None,
            lowest: [u64::MAX; REPEATS],
            acknowledgement,
        }
    }

    pub fn is_current(&self, session: u64) -> bool {
        self.sessions.last().is_some_and(|current| current.id == session)
    }

    /// Decides whom to listen to, given a sound packet.
    pub fn admit(&mut self, header: &Header) -> Admission {
        let Some(current) = self.sessions.last().map(|current| current.id) else {
            self.listen_to(header.session);
            return Admission::Heard;
        };
        if current == header.session {
            self.challenger = None;
            return Admission::Heard;
        }
        let known = self.sessions.iter().find(|known| known.id == header.session);
        let is_news = known.is_none_or(|known| header.sequence >= known.packets.end());
        if is_news && (header.session > current || self.challenge(header) >= TICKS_TO_TAKE_OVER) {
            self.listen_to(header.session);
            self.id = None;
            return Admission::Replaces;
        }
        Admission::Ignored
    }

    /// Returns the ticks in which the packet's session has now been heard.
    fn challenge(&mut self, &Header { session: id, tick, .. }: &Header) -> u32 {
        let challenger = match self.challenger.filter(|known| known.id == id) {
            Some(known) if tick <= known.tick => known,
            known => Challenger { id, tick, ticks: known.map_or(1, |known| known.ticks + 1) },
        };
        self.challenger.insert(challenger).ticks
    }

    fn listen_to(&mut self, id: u64) {
        let session = match self.sessions.iter().position(|known| known.id == id) {
            Some(index) => self.sessions.remove(index),
            None => Session { id, packets: Window::new(), events: Window::new() },
        };
        if self.sessions.len() == REMEMBERED_SESSIONS {
            self.sessions.remove(0);
        }
        self.sessions.push(session);
        (self.challenger, self.lowest) = (None, [u64::MAX; REPEATS]);
    }

    /// Notes that a packet of the current session was taken in. Returns whether it is new.
    pub fn take_packet(&mut self, sequence: u64) -> bool {
        self.lowest[0] = self.lowest[0].min(sequence);
        self.sessions.last_mut().is_some_and(|current| current.packets.insert(sequence))
    }

    /// Notes a reliable event of the current session. Returns whether it is new.
    pub fn take_event(&mut self, id: u64) -> bool {
        self.sessions.last_mut().is_some_and(|current| current.events.insert(id))
    }

    pub fn acknowledgement(&mut self) -> &[u8] {
        let (session, packets) = match self.sessions.last() {
            Some(current) => (current.id, &current.packets),
            None => (NO_SESSION, &Window::EMPTY),
        };
        let first = self.lowest.into_iter().fold(packets.end().saturating_sub(LEAST_PACKETS), u64::min);
        let ids = [session, *self.id.get_or_insert_with(session::new_id)];
        Acknowledgement::write(self.format, ids, first..packets.end(), packets, &mut self.acknowledgement);
        self.lowest.rotate_right(1);
        self.lowest[0] = u64::MAX;
        &self.acknowledgement
    }
}
