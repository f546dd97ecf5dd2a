//! A receiver's end of a link: which sender it listens to, and what it has had from it.

use super::acknowledgement::{self, Acknowledgement};
use super::packet::Header;
use super::session::{self, NO_SESSION};
use super::window::Window;
use crate::base::bytes::BinaryFormat;

/// The sessions whose packets and events are still known when they come again. Each takes 16 KB.
const REMEMBERED_SESSIONS: usize = 8;
/// A receiver that never answers remembers more, as they may all be writing.
const SESSIONS_SIDE_BY_SIDE: usize = 64;
/// A session with a lower number is heard once it alone has spoken in this many ticks. A server's clock may be behind
/// that of the one it replaces, but a few late packets must not bring back the dead.
const TICKS_TO_TAKE_OVER: u32 = 32;
/// Senders that write side by side are first heard at most this many ticks apart, however their packets are reordered.
const TICKS_OF_REORDERING: u32 = 2;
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
    /// The newest that was heard.
    tick: u32,
    /// It was replaced, but went on writing beside the current one.
    is_alongside: bool,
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
    /// It is of the current sender, of one that writes beside it, or of the first.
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
    /// The tick at which the current session was first heard.
    first_tick: u32,
    challenger: Option<Challenger>,
    /// An acknowledgement is for one session, so after the first no other is heard beside it.
    has_answered: bool,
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
            first_tick: 0,
            challenger: None,
            has_answered: false,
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
            self.listen_to(header);
            return Admission::Heard;
        };
        if current == header.session {
            self.challenger = None;
            return Admission::Heard;
        }
        if self.writes_alongside(header, current) {
            let session = Session { is_alongside: true, ..self.take_session(header.session) };
            self.sessions.insert(self.sessions.len() - 1, session);
            return Admission::Heard;
        }
        let is_news = self.known(header.session).is_none_or(|known| header.sequence >= known.packets.end());
        if is_news && (header.session > current || self.challenge(header) >= TICKS_TO_TAKE_OVER) {
            self.listen_to(header);
            self.id = None;
            return Admission::Replaces;
        }
        Admission::Ignored
    }

    fn known(&self, id: u64) -> Option<&Session> {
        self.sessions.iter().rfind(|known| known.id == id)
    }

    /// Whether an earlier sender has written on past the tick at which the current one began. One that has stopped
    /// cannot, unless ticks began again; and then it is known to have been further on.
    fn writes_alongside(&self, header: &Header, current: u64) -> bool {
        let known = self.known(header.session);
        let goes_on = (1..=TICKS_TO_TAKE_OVER).contains(&header.tick.saturating_sub(self.first_tick));
        let was_in_step =
            known.is_none_or(|known| known.tick.saturating_sub(self.first_tick) <= TICKS_OF_REORDERING);
        let has_joined = known.is_some_and(|known| known.is_alongside);
        !self.has_answered && (has_joined || (header.session < current && goes_on && was_in_step))
    }

    /// Returns the ticks in which the packet's session has now been heard.
    fn challenge(&mut self, &Header { session: id, tick, .. }: &Header) -> u32 {
        let challenger = match self.challenger.filter(|known| known.id == id) {
            Some(known) if tick <= known.tick => known,
            known => Challenger { id, tick, ticks: known.map_or(1, |known| known.ticks + 1) },
        };
        self.challenger.insert(challenger).ticks
    }

    fn listen_to(&mut self, header: &Header) {
        let session = self.take_session(header.session);
        self.sessions.push(session);
        self.sessions.iter_mut().for_each(|known| known.is_alongside = false);
        (self.first_tick, self.challenger, self.lowest) = (header.tick, None, [u64::MAX; REPEATS]);
    }

    /// Takes a session out of the list, or makes a new one and room for it.
    fn take_session(&mut self, id: u64) -> Session {
        if let Some(index) = self.sessions.iter().position(|known| known.id == id) {
            return self.sessions.remove(index);
        }
        let most = if self.has_answered { REMEMBERED_SESSIONS } else { SESSIONS_SIDE_BY_SIDE };
        self.sessions.drain(..self.sessions.len().saturating_sub(most - 1));
        Session { id, packets: Window::new(), events: Window::new(), tick: 0, is_alongside: false }
    }

    /// Notes that an admitted packet was taken in. Returns whether it is new.
    pub fn take_packet(&mut self, header: &Header) -> bool {
        self.lowest[0] = self.lowest[0].min(header.sequence);
        self.sessions.iter_mut().rfind(|known| known.id == header.session).is_some_and(|known| {
            known.tick = known.tick.max(header.tick);
            known.packets.insert(header.sequence)
        })
    }

    /// Notes a reliable event of an admitted packet. Returns whether it is new.
    pub fn take_event(&mut self, header: &Header, id: u64) -> bool {
        let session = self.sessions.iter_mut().rfind(|known| known.id == header.session);
        session.is_some_and(|known| known.events.insert(id))
    }

    pub fn acknowledgement(&mut self) -> &[u8] {
        self.has_answered = true;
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
