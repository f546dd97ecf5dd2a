//! Writes recipes, world transforms, events and departures into packets.

use super::capture::Capture;
use super::difference::{self, Place};
use super::event_queue::EventQueue;
use super::records::{self, StateRecord};
use super::view::View;
use crate::base::error::{Error, Result, ensure};
use crate::base::profile::zone;
use crate::crowd::Crowd;
use crate::replication::link::{Allowance, Outbox, POSES, Turns};
use crate::rig::Rig;
use crate::state::character::Character;
use crate::state::event::Event;

/// A character's memory is asked for this many turns before its own.
const PREFETCHED_TURNS: usize = 4;

/// The counts of what one [`Sender::write`] sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sent {
    /// The number of packets sent.
    pub packets: usize,
    /// The size of all the packets together, in bytes.
    pub bytes: usize,
    /// The size of the recipes alone, in bytes, before they are turned into differences.
    pub recipe_bytes: usize,
    /// The size of the largest recipe, in bytes, before it is turned into differences.
    pub largest_recipe: usize,
    /// The number of characters sent. A [budget](Sender::set_budget) may leave some for later.
    pub characters: usize,
}

impl Sent {
    fn count_recipe(&mut self, len: usize) {
        self.characters += 1;
        (self.recipe_bytes, self.largest_recipe) = (self.recipe_bytes + len, self.largest_recipe.max(len));
    }
}

/// How far a write has got with its characters.
#[derive(Default)]
struct Progress {
    turn: usize,
    sent: Sent,
    /// Of the first that can never fit. It must not hold up the rest.
    misfit: Option<Error>,
}

/// The server's end of one connection, which writes characters' recipes and events into packets.
///
/// It is a *session*: a [`Receiver`](super::Receiver) that knew an earlier sender turns to this one. Until it is given
/// [acknowledgements](Sender::receive_acknowledgement), each of its packets decodes alone. After that, a clone of it
/// is a new session, unless the host [numbered](Sender::set_session) it.
///
/// ```
/// use throng::replication::Sender;
/// use throng::{Crowd, mannequin};
///
/// let mut crowd = Crowd::new(&mannequin::rig()?);
/// let characters = crowd.spawn_many(100)?;
/// let mut sender = Sender::new(&mut crowd);
///
/// crowd.step(0.05)?;
/// sender.queue_events(crowd.events());
/// let sent = sender.write(&crowd, 1, &characters, |packet| assert!(packet.len() <= 1_200))?;
/// assert_eq!(sent.characters, 100);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sender {
    rig: Rig,
    outbox: Outbox,
    view: View,
    turns: Turns,
    events: EventQueue,
    /// For a write straight from a crowd.
    capture: Capture,
    sends_worlds: bool,
    sends_departures: bool,
    tick: u32,
}

impl Sender {
    /// Creates a sender of a crowd's poses to one client.
    ///
    /// From now on the crowd rounds its recipes to what the wire carries, so that both ends pose the same numbers. That
    /// changes no clock or event. It moves a joint by under 0.2% of the skeleton's size, or by more for a knee or elbow
    /// that inverse kinematics holds nearly straight.
    pub fn new(crowd: &mut Crowd) -> Self {
        crowd.quantise_recipes();
        Self {
            rig: crowd.rig().clone(),
            outbox: Outbox::new(&POSES),
            view: View::default(),
            turns: Turns::default(),
            events: EventQueue::new(&crowd.rig().0.graph.names.list),
            capture: Capture::default(),
            sends_worlds: false,
            sends_departures: false,
            tick: 0,
        }
    }

    /// Sets the largest size of a packet, in bytes; by default 1,200.
    ///
    /// # Errors
    /// Fails if the size is not from 64 to 65,507.
    pub fn set_packet_limit(&mut self, bytes: usize) -> Result<()> {
        self.outbox.packer.set_limit(bytes)
    }

    /// Numbers the session, so that the same calls give the same packets. By default the number comes from the clock at
    /// the first write. Give each of a receiver's senders a higher one than the last.
    ///
    /// # Errors
    /// Fails if the number is 0, or the sender has already written.
    pub fn set_session(&mut self, session: u64) -> Result<()> {
        self.outbox.set_session(session)
    }

    /// Sets whether each character's [world transform](Crowd::world) and scale are sent too; by default they are not.
    /// They take fewest bytes if the crowd [rounds them](Crowd::round_world_transforms).
    pub fn send_world_transforms(&mut self, on: bool) {
        self.sends_worlds = on;
    }

    /// Sets whether the client is told when a character leaves its set, as if that were a despawn; by default it is
    /// not. The character then stays there as it was last sent, until the client
    /// [forgets](super::Receiver::forget_before) it.
    pub fn send_departures(&mut self, on: bool) {
        self.sends_departures = on;
    }

    /// Makes the events of a key reliable: from now on they are sent until they are acknowledged, and each arrives
    /// exactly once.
    ///
    /// # Errors
    /// Fails if the rig has no marker, region or state with that key.
    pub fn send_reliably(&mut self, key: &str) -> Result<()> {
        self.events.make_reliable(key, &self.rig.0.graph.names.list)
    }

    /// Limits the bytes of all the packets of a tick; by default there is no limit.
    ///
    /// Characters take turns by their [priorities](Sender::set_priorities). Departures and events come before them, up
    /// to half the budget, and get what they leave. An event that is not reliable is dropped if there is no room for
    /// it.
    ///
    /// # Errors
    /// Fails if the budget is under 64 bytes.
    pub fn set_budget(&mut self, bytes: Option<usize>) -> Result<()> {
        self.outbox.packer.set_budget(bytes)
    }

    /// Sets each row's share of the [budget](Sender::set_budget); rows past the slice's end have 1.
    ///
    /// A character with twice the priority is sent about twice as often. None is starved: after 64 writes without a
    /// turn, it goes before all that have waited less.
    ///
    /// # Errors
    /// Fails if a priority is negative or not finite.
    pub fn set_priorities(&mut self, by_row: &[f32]) -> Result<()> {
        self.turns.set_priorities(by_row)
    }

    /// Keeps events for the next write, which gives them its tick, and sends those of the characters that the client
    /// sees. Unless its key is [reliable](Sender::send_reliably), an event is sent once. Changes of parameters are left
    /// out.
    pub fn queue_events<'a>(&mut self, events: impl IntoIterator<Item = &'a Event>) {
        self.events.queue(events);
    }

    /// Takes in an acknowledgement that [`Receiver::acknowledgement`](super::Receiver::acknowledgement) gave at the
    /// other end. They may come in any order, and one that is for another session does nothing.
    ///
    /// # Errors
    /// Fails if the acknowledgement is damaged, or is of packets that were never sent; then nothing changes.
    pub fn receive_acknowledgement(&mut self, acknowledgement: &[u8]) -> Result<()> {
        if self.outbox.acknowledge(acknowledgement, |_| {})? {
            self.view.offers.forget_all();
        }
        Ok(())
    }

    /// Writes a tick's packets, and calls `send` with each. They carry `characters`, which are those that the client
    /// sees, as they stand; the despawns of any that the client was sent before; and the queued events.
    ///
    /// # Errors
    /// Fails, and sends nothing, if `tick` has gone down, a handle is stale, the crowd is of another rig, or it keeps
    /// no world transforms and they are to be sent. It also fails if one character does not fit a packet or the budget,
    /// after the others have been sent. Past [`limits::RELIABLE_EVENTS`](crate::limits::RELIABLE_EVENTS), this and
    /// every later write fails.
    pub fn write(
        &mut self,
        crowd: &Crowd,
        tick: u32,
        characters: &[Character],
        mut send: impl FnMut(&[u8]),
    ) -> Result<Sent> {
        let mut capture = std::mem::take(&mut self.capture);
        let sent = capture.take_listed(crowd, tick, characters, self.outbox.is_answered()).and_then(|()| {
            self.write_from(&capture, characters, |character| crowd.contains(character), &mut send)
        });
        self.capture = capture;
        sent
    }

    /// Writes packets as [`Sender::write`] does, from a [`Capture`] and at its tick. The capture has done the work that
    /// is the same for every client.
    ///
    /// # Errors
    /// Fails as [`Sender::write`] does, or if the capture has not been taken or lacks one of the characters.
    pub fn write_captured(
        &mut self,
        capture: &Capture,
        characters: &[Character],
        mut send: impl FnMut(&[u8]),
    ) -> Result<Sent> {
        ensure!(capture.pose_hash.is_some(), Invalid, "the capture has not been taken");
        characters.iter().try_for_each(|&character| capture.check(character))?;
        self.write_from(capture, characters, |character| capture.contains(character), &mut send)
    }

    fn write_from(
        &mut self,
        capture: &Capture,
        characters: &[Character],
        is_alive: impl Fn(Character) -> bool,
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<Sent> {
        zone!("encode");
        let (hash, tick) = (self.rig.pose_hash(), capture.tick);
        ensure!(capture.pose_hash == Some(hash), Mismatch, "the crowd's pose hash is not the sender's");
        ensure!(
            tick >= self.tick,
            Invalid,
            "tick {tick} is before {}, and receivers would drop it as late",
            self.tick
        );
        ensure!(
            capture.has_worlds || !self.sends_worlds || characters.is_empty(),
            Invalid,
            "{}",
            Crowd::NO_WORLDS
        );
        self.events.check()?;

        let is_new_tick = std::mem::replace(&mut self.tick, tick) < tick;
        if self.outbox.begin_write(hash, tick, capture.rounding.0.into()) {
            self.view.offers.forget_all();
        }
        self.view.choose(characters, (&self.outbox, tick), self.sends_departures, is_alive);
        self.events.admit(&self.outbox, (tick, is_new_tick), |character| {
            self.view.sees(character, self.outbox.write)
        })?;
        self.turns.arrange(
            self.outbox.packer.has_budget(),
            self.view.chosen.iter().map(|(character, _)| character.row()),
        );

        let mut progress = Progress::default();
        let outcome = self.write_records(capture, &mut progress, send);
        self.outbox.packer.flush(send);
        let (packets, bytes) = self.outbox.packer.sent;
        outcome.and(progress.misfit.map_or(Ok(Sent { packets, bytes, ..progress.sent }), Err))
    }

    /// In every other write one character goes first, so that neither they nor events starve on the smallest budget.
    fn write_records(
        &mut self,
        capture: &Capture,
        progress: &mut Progress,
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let (count, budget) = (self.view.chosen.len(), self.outbox.packer.budget());
        for (turns, share) in [(count.min(self.outbox.write as usize % 2), budget / 2), (count, budget)] {
            capture.simd.compiled(
                #[inline(always)]
                || self.write_characters(capture, turns, progress, send),
            )?;
            self.write_notices(&mut Allowance::new(budget, share), send)?;
        }
        Ok(())
    }

    /// Adds departures and events, as far as they are allowed.
    fn write_notices(&mut self, allowance: &mut Allowance, send: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (Outbox { packer, write, .. }, tick) = (&mut self.outbox, self.tick);
        while let Some(departure) =
            self.view.leaving.last().copied().and_then(|slot| self.view.departure(slot))
        {
            let (character, age) = (departure.character, tick - departure.tick);
            let added = packer.add(
                (character.row, records::MOST_BYTES),
                allowance.next(),
                send,
                |out, context| records::put_departure(character, age, out, context),
            )?;
            let Some(sequence) = added else { break };
            departure.delivery.note_sent(sequence, *write);
            self.view.leaving.pop();
        }
        self.events.write(packer, (*write, tick), allowance, send)
    }

    /// Goes on with the characters in their turns, until `count` have had theirs or the next does not fit the budget.
    #[inline(always)]
    fn write_characters(
        &mut self,
        capture: &Capture,
        count: usize,
        progress: &mut Progress,
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let Self { outbox, view, turns, sends_worlds, .. } = self;
        let (tick, budget) = (capture.tick, outbox.packer.budget());
        while progress.turn < count {
            if progress.turn + PREFETCHED_TURNS < count {
                let (later, slot) = view.chosen[turns.candidate(progress.turn + PREFETCHED_TURNS)];
                capture.prefetch(later.row());
                view.offers.prefetch(slot);
            }
            let (character, slot) = view.chosen[turns.candidate(progress.turn)];
            let mut entry = capture.entry(character.row());
            if !*sends_worlds {
                entry.place = &Place::ORIGIN;
            }
            let mut is_offered = false;
            if outbox.is_answered() {
                view.offers.reserve(view.slot_count(), entry.body.len)?;
                is_offered = view.offers.update(slot, outbox, tick);
            }
            let record =
                StateRecord { character, entry, is_offered, baseline: view.offers.baseline(slot, tick) };
            let room = (character.row, records::MOST_BYTES + difference::most_bytes(entry.body.len));
            let added = outbox.packer.add(
                room,
                budget,
                send,
                #[inline(always)]
                |out, context| record.put(out, context),
            );
            match added {
                Ok(Some(sequence)) => {
                    if is_offered {
                        view.offers.note_offer(slot, (sequence, tick), entry);
                    }
                    progress.sent.count_recipe(entry.recipe_len);
                }
                Ok(None) => break,
                Err(error) => _ = progress.misfit.get_or_insert(error),
            }
            turns.note_sent(character.row());
            progress.turn += 1;
        }
        Ok(())
    }
}
