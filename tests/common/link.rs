//! A seeded link that loses, delays, reorders and repeats what it carries.

#![allow(dead_code, reason = "each test binary uses a part")]

use fastrand::Rng;
use throng::replication::{Receiver, Sender};
use throng::*;

/// One way of a link. Time is in ticks.
pub struct Link {
    random: Rng,
    pub loss: f32,
    pub duplicates: f32,
    pub delay: std::ops::RangeInclusive<u32>,
    /// While it is down, everything is lost.
    pub is_down: bool,
    in_flight: Vec<(u32, Vec<u8>)>,
}

impl Link {
    /// It loses nothing, and takes that many ticks.
    pub fn clean(delay: u32) -> Self {
        let random = Rng::with_seed(0);
        Self {
            random,
            loss: 0.0,
            duplicates: 0.0,
            delay: delay..=delay,
            is_down: false,
            in_flight: Vec::new(),
        }
    }

    /// It loses 30%, repeats 10%, and takes from 0 to 4 ticks.
    pub fn bad(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), loss: 0.3, duplicates: 0.1, delay: 0..=4, ..Self::clean(0) }
    }

    pub fn send(&mut self, tick: u32, bytes: &[u8]) {
        if !self.is_down && self.random.f32() >= self.loss {
            for _ in 0..1 + usize::from(self.random.f32() < self.duplicates) {
                self.in_flight.push((tick + self.random.u32(self.delay.clone()), bytes.to_vec()));
            }
        }
    }

    /// What has arrived by a tick, in any order.
    pub fn arrivals(&mut self, tick: u32) -> Vec<Vec<u8>> {
        let mut due: Vec<_> =
            self.in_flight.extract_if(.., |(due, _)| *due <= tick).map(|(_, bytes)| bytes).collect();
        self.random.shuffle(&mut due);
        due
    }
}

/// A sender and a receiver of poses, with a link each way.
pub struct Connection {
    pub sender: Sender,
    pub receiver: Receiver,
    pub down: Link,
    pub up: Link,
}

impl Connection {
    pub fn new(crowd: &mut Crowd, capacity: usize, [down, up]: [Link; 2]) -> Self {
        let (mut sender, rig) = (Sender::new(crowd), crowd.rig());
        let mut receiver = Receiver::with_depth(rig, rig.pose_hash(), capacity, 8).unwrap();
        receiver.set_execution(Execution::default().threads(1).unwrap());
        sender.send_world_transforms(true);
        Self { sender, receiver, down, up }
    }

    /// One tick at both ends, with the events of the crowd's last step. Returns the packets that were sent.
    pub fn tick(&mut self, crowd: &Crowd, tick: u32, seen: &[Character]) -> Vec<Vec<u8>> {
        self.up.arrivals(tick).iter().for_each(|bytes| self.sender.receive_acknowledgement(bytes).unwrap());
        let mut packets = Vec::new();
        self.sender.queue_events(crowd.events());
        self.sender.write(crowd, tick, seen, |packet| packets.push(packet.to_vec())).unwrap();
        packets.iter().for_each(|packet| self.down.send(tick, packet));
        self.down.arrivals(tick).iter().for_each(|packet| self.receiver.receive(packet).unwrap());
        self.up.send(tick, self.receiver.acknowledgement());
        packets
    }
}

pub fn bytes(packets: &[Vec<u8>]) -> usize {
    packets.iter().map(Vec::len).sum()
}

/// All that a client can know of a character, to the bit.
pub type Likeness = (Vec<Task>, [u32; 4]);

pub fn likeness(crowd: &Crowd, character: Character) -> Likeness {
    (crowd.recipe(character).unwrap(), bytemuck::cast(crowd.world(character).unwrap()))
}

pub fn likeness_at(receiver: &Receiver, rig: &Rig, character: Character, tick: f64) -> Likeness {
    let mut recipes = Recipes::new(rig);
    receiver.write_recipes(&[character], tick, &mut recipes).unwrap();
    (recipes.get(0).unwrap().to_vec(), bytemuck::cast(receiver.world(character, tick).unwrap()))
}

/// Later than any tick, so that a receiver gives the latest that it has.
pub const LATEST: f64 = 1e12;
