//! Sends each value until the other end acknowledges it.

use super::changes::Changes;
use super::flights::Flights;
use super::shape::{Shape, frozen_hash};
use crate::base::error::{Result, ensure};
use crate::crowd::Crowd;
use crate::graph::schema::Schema;
use crate::replication::link::{Outbox, PARAMETERS, Records, Turns};
use crate::state::character::Character;

const DEFAULT_TRIGGER_TICKS: u32 = 100;
/// A record's row and generation take at most this many bytes.
const START_BYTES: usize = 10;

/// The sending end of a connection that carries a crowd's parameters to one other crowd, which runs the same graph.
/// Write before each step, while triggers are still set.
///
/// Like a [`Sender`](crate::replication::Sender) it is a session, so a receiver that knew an earlier one turns to it.
///
/// ```
/// use throng::replication::{ParameterReceiver, ParameterSender};
/// use throng::{Crowd, mannequin};
///
/// let rig = mannequin::rig()?;
/// let (mut server, mut client) = (Crowd::new(&rig), Crowd::new(&rig));
/// server.freeze();
/// client.freeze();
/// let (original, copy) = (server.spawn()?, client.spawn()?);
/// let mut sender = ParameterSender::new(&server)?;
/// let mut receiver = ParameterReceiver::new(&client, server.schema_hash(), 1)?;
///
/// server.set_by_key(original, "speed", 1.5_f32)?;
/// let mut packets = Vec::new();
/// sender.write(&server, 1, &[original], |packet| packets.push(packet.to_vec()))?;
/// for packet in &packets {
///     receiver.receive(packet, &mut client, |_| Some(copy))?;
/// }
/// sender.receive_acknowledgement(receiver.acknowledgement())?;
///
/// let speed = client.parameter::<f32>("speed")?;
/// assert_eq!(client.get(copy, speed)?, 1.5);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ParameterSender {
    hash: u64,
    outbox: Outbox,
    turns: Turns,
    changes: Changes,
    flights: Flights,
    trigger_ticks: u32,
    tick: Option<u32>,
    /// Working memory: the characters that have something to send, and the two parts of one's record.
    due: Vec<Character>,
    start: Vec<u8>,
    values: Vec<u8>,
}

impl ParameterSender {
    /// Creates a sender for the parameters in a crowd's schema.
    ///
    /// # Errors
    /// Fails if the schema is not [frozen](Crowd::freeze).
    pub fn new(crowd: &Crowd) -> Result<Self> {
        Ok(Self {
            hash: frozen_hash(crowd)?,
            outbox: Outbox::new(&PARAMETERS),
            turns: Turns::default(),
            changes: Changes::new(Shape::of(crowd.schema())),
            flights: Flights::default(),
            trigger_ticks: DEFAULT_TRIGGER_TICKS,
            tick: None,
            due: Vec::new(),
            start: Vec::with_capacity(START_BYTES),
            values: Vec::new(),
        })
    }

    /// Sets the largest size of a packet, in bytes; by default 1,200.
    ///
    /// # Errors
    /// Fails if the size is not from 64 to 65,507.
    pub fn set_packet_limit(&mut self, bytes: usize) -> Result<()> {
        self.outbox.packer.set_limit(bytes)
    }

    /// Numbers the session, as [`Sender::set_session`](crate::replication::Sender::set_session) does.
    ///
    /// # Errors
    /// Fails if the number is 0, or the sender has already written.
    pub fn set_session(&mut self, session: u64) -> Result<()> {
        self.outbox.set_session(session)
    }

    /// Limits the bytes of all the packets of a tick; by default there is no limit. Characters take turns by their
    /// [priorities](ParameterSender::set_priorities).
    ///
    /// # Errors
    /// Fails if the budget is under 64 bytes.
    pub fn set_budget(&mut self, bytes: Option<usize>) -> Result<()> {
        self.outbox.packer.set_budget(bytes)
    }

    /// Sets each row's share of the budget, as [`Sender::set_priorities`](crate::replication::Sender::set_priorities)
    /// does.
    ///
    /// # Errors
    /// Fails if a priority is negative or not finite.
    pub fn set_priorities(&mut self, by_row: &[f32]) -> Result<()> {
        self.turns.set_priorities(by_row)
    }

    /// Sets how many ticks late a trigger may still be played; by default 100. One that takes longer to get through is
    /// dropped.
    pub fn set_trigger_lifetime(&mut self, ticks: u32) {
        self.trigger_ticks = ticks;
    }

    /// Calls `send` with packets of the values that have changed since each character's last acknowledged
    /// packet. A character that was not in the last write's set is sent all its values.
    ///
    /// # Errors
    /// Fails if `tick` has not gone up, a handle is stale, or the crowd's schema is not the sender's. It also fails if
    /// one character's values do not fit a packet or the budget, after the others have been sent.
    pub fn write(
        &mut self,
        crowd: &Crowd,
        tick: u32,
        characters: &[Character],
        mut send: impl FnMut(&[u8]),
    ) -> Result<()> {
        ensure!(
            Shape::of(crowd.schema()) == self.changes.shape,
            Mismatch,
            "the crowd's schema is not the sender's"
        );
        characters.iter().try_for_each(|&character| crowd.check(character))?;
        ensure!(Some(tick) > self.tick, Invalid, "tick {tick} is not after the last one written");
        self.tick = Some(tick);
        if self.outbox.begin_write(self.hash, tick, self.trigger_ticks) {
            self.changes.forget_acknowledgements();
        }
        self.flights.forget_settled(&self.outbox);
        self.changes.make_room(crowd.rows());
        self.due.clear();
        self.due.reserve(characters.len());
        for &character in characters {
            if self.changes.notice(crowd, character, (self.outbox.write, tick), self.trigger_ticks)? {
                self.due.push(character);
            }
        }
        self.turns.arrange(self.outbox.packer.has_budget(), self.due.iter().map(|character| character.row()));
        let outcome = self.write_records(crowd.schema(), tick, &mut send);
        self.outbox.packer.flush(&mut send);
        outcome
    }

    fn write_records(&mut self, schema: &Schema, tick: u32, send: &mut dyn FnMut(&[u8])) -> Result<()> {
        let Outbox { packer, write, .. } = &mut self.outbox;
        let mut outcome = Ok(());
        for turn in 0..self.due.len() {
            let character = self.due[self.turns.candidate(turn)];
            self.changes.write(schema, character.row(), tick, &mut self.values);
            let room = (character.row, START_BYTES + self.values.len());
            let added = packer.add(room, packer.budget(), send, |out, context| {
                Records::write_start(character, context, &mut self.start);
                [&self.start, &self.values].into_iter().for_each(|bytes| out.copy(bytes, 0..8 * bytes.len()));
            });
            match added {
                Ok(Some(sequence)) => self.flights.note(character.row, sequence, (*write, tick)),
                Ok(None) => break,
                // One that can never fit must not hold up the rest.
                Err(error) => outcome = outcome.and(Err(error)),
            }
            self.turns.note_sent(character.row());
        }
        outcome
    }

    /// Takes in an acknowledgement that
    /// [`ParameterReceiver::acknowledgement`](super::ParameterReceiver::acknowledgement) gave at the other end. They
    /// may come in any order, and one that is for another session does nothing.
    ///
    /// # Errors
    /// Fails if the acknowledgement is damaged, or is of packets that were never sent; then nothing changes.
    pub fn receive_acknowledgement(&mut self, acknowledgement: &[u8]) -> Result<()> {
        let arrive = |sequence| self.flights.of(sequence).for_each(|record| self.changes.acknowledge(record));
        if self.outbox.acknowledge(acknowledgement, arrive)? {
            self.changes.forget_acknowledgements();
        }
        Ok(())
    }

    /// Acknowledges one packet, by the number that [`ParameterReceiver::receive`](super::ParameterReceiver::receive)
    /// returned at the other end. One that is unknown, or over 256 writes old, does nothing.
    pub fn acknowledge(&mut self, packet: u32) {
        if let Some(sequence) = self.outbox.acknowledge_number(packet) {
            self.flights.of(sequence).for_each(|record| self.changes.acknowledge(record));
        }
    }
}
