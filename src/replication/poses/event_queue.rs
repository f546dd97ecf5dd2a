//! The events that a sender has yet to send, or to hear back about.

use std::collections::VecDeque;

use super::records::{self, EVENT_KINDS, EventRecord};
use crate::base::error::{Result, ensure};
use crate::base::{limits, names};
use crate::replication::link::{Allowance, Delivery, Outbox, Packer};
use crate::state::character::Character;
use crate::state::event::Event;

#[derive(Clone, Copy, Debug)]
struct Key {
    hash: u32,
    is_reliable: bool,
}

#[derive(Clone, Copy, Debug)]
struct Reliable {
    event: Event,
    id: u64,
    tick: u32,
    delivery: Delivery,
}

#[derive(Clone, Debug)]
pub(super) struct EventQueue {
    /// By [`EventKey`](crate::EventKey).
    keys: Vec<Key>,
    /// The first `passed_over` were of no one in an earlier write's set. They wait for another write of that tick.
    queued: Vec<Event>,
    passed_over: usize,
    /// During a write, those that are sent once and have not been.
    unsent: VecDeque<Event>,
    /// Those that are not yet acknowledged, from the oldest.
    reliable: VecDeque<Reliable>,
    next_id: u64,
    /// More were unacknowledged than a receiver can tell apart, so the link is at its end.
    has_overflowed: bool,
}

impl EventQueue {
    pub fn new(keys: &[String]) -> Self {
        let keys = keys.iter().map(|key| Key { hash: records::key_hash(key), is_reliable: false }).collect();
        Self {
            keys,
            queued: Vec::new(),
            passed_over: 0,
            unsent: VecDeque::new(),
            reliable: VecDeque::new(),
            next_id: 0,
            has_overflowed: false,
        }
    }

    pub fn make_reliable(&mut self, key: &str, keys: &[String]) -> Result<()> {
        self.keys[names::find("event key", key, keys.iter().map(String::as_str))?].is_reliable = true;
        Ok(())
    }

    pub fn queue<'a>(&mut self, events: impl IntoIterator<Item = &'a Event>) {
        let is_sent =
            |event: &&Event| EVENT_KINDS.contains(&event.kind) && event.key.index() < self.keys.len();
        if !self.has_overflowed {
            self.queued.extend(events.into_iter().filter(is_sent));
        }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.has_overflowed,
            Limit,
            "the client is over {} reliable events behind with its acknowledgements; drop it, or give it a new sender",
            limits::RELIABLE_EVENTS
        );
        Ok(())
    }

    /// Forgets what has arrived, and gives this tick to the queued events of characters that the client sees.
    pub fn admit(
        &mut self,
        outbox: &Outbox,
        (tick, is_new_tick): (u32, bool),
        sees: impl Fn(Character) -> bool,
    ) -> Result<()> {
        self.reliable.retain_mut(|waiting| {
            waiting.delivery.update(outbox);
            !waiting.delivery.has_arrived
        });
        self.queued.drain(..if is_new_tick { self.passed_over } else { 0 });
        self.unsent.clear();
        for event in self.queued.extract_if(.., |event| sees(event.character)) {
            if self.keys[event.key.index()].is_reliable {
                self.reliable.push_back(Reliable {
                    event,
                    id: self.next_id,
                    tick,
                    delivery: Delivery::default(),
                });
                self.next_id += 1;
            } else {
                self.unsent.push_back(event);
            }
        }
        self.passed_over = self.queued.len();
        if self
            .reliable
            .front()
            .is_some_and(|oldest| self.next_id - oldest.id > limits::RELIABLE_EVENTS as u64)
        {
            (self.has_overflowed, self.reliable) = (true, VecDeque::new());
        }
        self.check()
    }

    /// Adds those that are due, reliable ones first, as far as they are allowed. One that is sent once has no later
    /// write.
    pub fn write(
        &mut self,
        packer: &mut Packer,
        (write, tick): (u64, u32),
        allowance: &mut Allowance,
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<()> {
        let mut add = |event: Event, age, id| {
            let record = EventRecord { event, key_hash: self.keys[event.key.index()].hash, age, id };
            let room = (event.character.row, records::MOST_BYTES);
            packer.add(room, allowance.next(), send, |out, context| record.put(out, context))
        };
        for waiting in self.reliable.iter_mut().filter(|waiting| waiting.delivery.is_due(write)) {
            let Some(sequence) = add(waiting.event, tick - waiting.tick, Some(waiting.id))? else {
                return Ok(());
            };
            waiting.delivery.note_sent(sequence, write);
        }
        while let Some(&event) = self.unsent.front()
            && add(event, 0, None)?.is_some()
        {
            self.unsent.pop_front();
        }
        Ok(())
    }
}
