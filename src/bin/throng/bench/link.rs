//! `--wire`, as a game would replicate: 20 ticks a second, with world transforms and acknowledgements.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use throng::replication::{Capture, Receiver, Sender};
use throng::{Character, Crowd, NodeId};

use super::workload::DT;

pub const FRAMES_A_TICK: u32 = 3;
/// A tick's acknowledgement is on time for the next tick's write, and comes this many later than that.
const LATE_TICKS: usize = 2;
/// Positions are rounded to this, in the asset's units.
const WORLD_STEP: f32 = 0.001;
const CLIENTS: usize = 64;
/// Each of those clients sees a tenth of at most this many characters.
const MOST_SHARED: usize = 10_000;

fn has_worlds(crowd: &Crowd) -> bool {
    crowd.characters().next().is_some_and(|first| crowd.world(first).is_ok())
}

/// Packets, end to end.
#[derive(Default)]
pub struct Packets {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Packets {
    pub fn push(&mut self, packet: &[u8]) {
        self.bytes.extend_from_slice(packet);
        self.ends.push(self.bytes.len());
    }

    /// Gives them all to a receiver, and returns their bytes.
    pub fn deliver(&mut self, receiver: &mut Receiver) -> Result<usize> {
        let len = self
            .ends
            .drain(..)
            .try_fold(0, |start, end| receiver.receive(&self.bytes[start..end]).map(|()| end))?;
        self.bytes.clear();
        Ok(len)
    }
}

/// Both ends of one connection, and the characters that it carries.
pub struct Client {
    sender: Sender,
    pub receiver: Receiver,
    seen: Vec<Character>,
    has_worlds: bool,
    packets: Packets,
    acknowledgements: VecDeque<Vec<u8>>,
    /// The bytes of its packets, and the characters in them.
    pub totals: [usize; 2],
}

impl Client {
    pub fn new(crowd: &mut Crowd, seen: Vec<Character>) -> Result<Self> {
        let (mut sender, rig) = (Sender::new(crowd), crowd.rig());
        let rows = seen.last().map_or(0, |last| last.row() + 1);
        let receiver = Receiver::with_depth(rig, rig.pose_hash(), rows, 1)?;
        let has_worlds = has_worlds(crowd);
        sender.send_world_transforms(has_worlds);
        crowd.round_world_transforms(WORLD_STEP)?;
        Ok(Self {
            sender,
            receiver,
            seen,
            has_worlds,
            packets: Packets::default(),
            acknowledgements: VecDeque::new(),
            totals: [0; 2],
        })
    }

    /// The server's work for a tick, from a capture if there is one.
    fn write(&mut self, crowd: &Crowd, tick: u32, capture: Option<&Capture>) -> Result<()> {
        if self.acknowledgements.len() > LATE_TICKS {
            self.acknowledgements
                .pop_front()
                .iter()
                .try_for_each(|own| self.sender.receive_acknowledgement(own))?;
        }
        let send = |packet: &[u8]| self.packets.push(packet);
        let sent = match capture {
            Some(capture) => self.sender.write_captured(capture, &self.seen, send),
            None => self.sender.write(crowd, tick, &self.seen, send),
        };
        self.totals[1] += sent?.characters;
        Ok(())
    }

    fn read(&mut self, crowd: &Crowd, tick: u32) -> Result<()> {
        self.totals[0] += self.packets.deliver(&mut self.receiver)?;
        self.acknowledgements.push_back(self.receiver.acknowledgement().to_vec());
        for &character in self.seen.iter().filter(|_| self.has_worlds) {
            let [own, sent] = [self.receiver.world(character, tick.into())?, crowd.world(character)?]
                .map(bytemuck::cast::<_, [u32; 4]>);
            ensure!(own == sent, "the receiver's world transforms differ from the sender's at tick {tick}");
        }
        Ok(())
    }

    /// One tick, at both ends. Returns the time that the server took.
    pub fn tick(&mut self, crowd: &Crowd, tick: u32) -> Result<Duration> {
        let start = Instant::now();
        self.write(crowd, tick, None)?;
        let took = start.elapsed();
        self.read(crowd, tick).map(|()| took)
    }
}

/// Many clients of one crowd, each of which sees a part of it at random.
pub struct Audience {
    clients: Vec<Client>,
    characters: Vec<Character>,
    capture: Capture,
}

impl Audience {
    pub fn new(crowd: &mut Crowd, random: &mut Rng) -> Result<Self> {
        let characters: Vec<_> = crowd.characters().take(MOST_SHARED).collect();
        let client = |_| {
            let mut seen = random.choose_multiple(characters.iter().copied(), characters.len().div_ceil(10));
            seen.sort();
            Client::new(crowd, seen)
        };
        Ok(Self {
            clients: (0..CLIENTS).map(client).collect::<Result<_>>()?,
            characters,
            capture: Capture::default(),
        })
    }

    /// One tick. Returns the server's nanoseconds for each character of each client, the capture included.
    pub fn tick(&mut self, crowd: &Crowd, tick: u32) -> Result<f64> {
        let start = Instant::now();
        self.capture.take(crowd, tick, &self.characters)?;
        self.clients.iter_mut().try_for_each(|client| client.write(crowd, tick, Some(&self.capture)))?;
        let took = start.elapsed().as_nanos() as f64;
        self.clients.iter_mut().try_for_each(|client| client.read(crowd, tick))?;
        Ok(took / self.clients.iter().map(|client| client.seen.len()).sum::<usize>().max(1) as f64)
    }
}

/// [`Client::totals`] for a crowd like this one and in its places, with no orders and every parameter at its default.
pub fn idle_totals(busy: &Crowd, timed: Range<u32>, random: &mut Rng) -> Result<[usize; 2]> {
    let mut crowd = Crowd::new(busy.rig());
    if has_worlds(busy) {
        crowd.keep_world_transforms();
    }
    let characters = crowd.spawn_many(busy.len())?;
    for (&character, like) in characters.iter().zip(busy.characters()) {
        busy.world(like).into_iter().try_for_each(|world| crowd.set_world(character, world))?;
        let length = crowd.time_info(character, NodeId::BASE)?.map_or(0.0, |time| time.length);
        crowd.seek(character, NodeId::BASE, random.f64() * length)?;
    }
    let mut client = Client::new(&mut crowd, characters)?;
    for tick in 0..timed.end {
        if tick == timed.start {
            client.totals = [0; 2];
        }
        crowd.step(DT * f64::from(FRAMES_A_TICK))?;
        client.tick(&crowd, tick)?;
    }
    Ok(client.totals)
}
