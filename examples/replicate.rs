//! A server and two clients over UDP on loopback: 2,000 characters at 20 Hz, with a tenth of all datagrams lost.
//!
//! Each client sees half of the crowd, and the second has a budget. Half way, the server restarts. The clients run no
//! graph. All three take turns on one thread, so that the clients can be checked against what the server really had.

use std::collections::HashSet;
use std::net::UdpSocket;
use std::ops::Range;

use fastrand::Rng;
use throng::replication::{Capture, Receiver, Sender};
use throng::{Character, Crowd, Motion, NodeId, PoseBuffer, Rig, Space, Trigger, mannequin};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CHARACTERS: usize = 2_000;
const RATE: f64 = 20.0;
/// Each life of the server has this many ticks of play, and then stands still while the last hits get through.
const PLAYED_TICKS: u32 = 60;
const TICKS: u32 = PLAYED_TICKS + 20;
const LOSS: f32 = 0.1;
/// A client shows a time this many ticks behind the newest, so that a lost packet seldom shows.
const DELAY: f64 = 2.5;
/// The rows that each client sees, and its bytes a tick.
const CLIENTS: [(Range<usize>, Option<usize>); 2] = [(0..1_000, None), (500..1_500, Some(6_000))];

/// A socket that never waits, and loses some of what it is given.
struct Socket(UdpSocket, Rng);

impl Socket {
    fn pair(random: &mut Rng) -> Result<(Self, Self)> {
        let (one, other) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
        one.connect(other.local_addr()?).and(other.connect(one.local_addr()?))?;
        one.set_nonblocking(true).and(other.set_nonblocking(true))?;
        Ok((Self(one, random.fork()), Self(other, random.fork())))
    }

    fn send(&mut self, bytes: &[u8]) {
        if self.1.f32() >= LOSS {
            // A datagram that cannot be sent is one more that is lost.
            _ = self.0.send(bytes);
        }
    }

    fn receive_all(&self, mut take: impl FnMut(&[u8]) -> throng::Result<()>) -> Result<()> {
        let mut datagram = [0; 1_500];
        while let Ok(len) = self.0.recv(&mut datagram) {
            take(&datagram[..len])?;
        }
        Ok(())
    }
}

struct Server {
    crowd: Crowd,
    characters: Vec<Character>,
    capture: Capture,
    senders: Vec<Sender>,
}

impl Server {
    fn start(rig: &Rig, random: &mut Rng) -> Result<Self> {
        let mut crowd = Crowd::new(rig);
        crowd.keep_world_transforms();
        crowd.round_world_transforms(0.001)?;
        let (characters, mut senders) = (crowd.spawn_many(CHARACTERS)?, Vec::new());
        characters
            .iter()
            .try_for_each(|&character| crowd.seek(character, NodeId::BASE, random.f64() * 2.0))?;
        for (_, budget) in CLIENTS {
            let mut sender = Sender::new(&mut crowd);
            sender.send_world_transforms(true);
            sender.send_departures(true);
            sender.send_reliably("hit")?;
            sender.set_budget(budget)?;
            // A game would give the highest to those nearest the player.
            sender.set_priorities(&(0..CHARACTERS).map(|row| 1.0 + (row % 4) as f32).collect::<Vec<_>>())?;
            senders.push(sender);
        }
        Ok(Self { crowd, characters, capture: Capture::default(), senders })
    }

    fn give_orders(&mut self, random: &mut Rng) -> Result<()> {
        let crowd = &mut self.crowd;
        for character in &mut self.characters {
            match random.u32(..2_000) {
                0..40 => crowd.set_by_key(*character, "speed", 4.0 * random.f32())?,
                40..60 => crowd.set_by_key(*character, "direction", [random.f32() - 0.5, random.f32()])?,
                60..90 => crowd.set_by_key(*character, "attack", Trigger(true))?,
                90 => crowd
                    .teleport(*character, Motion { translation: [5.0 * random.f32(), 0.0, 0.0], yaw: 0.0 })?,
                91 => *character = crowd.despawn(*character).and_then(|()| crowd.spawn())?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns the bytes and the characters that each client was sent.
    fn send(&mut self, tick: u32, sockets: &mut [Socket]) -> Result<Vec<[usize; 2]>> {
        self.capture.take(&self.crowd, tick, &self.characters)?;
        let mut totals = Vec::new();
        for ((sender, socket), (rows, _)) in self.senders.iter_mut().zip(sockets).zip(CLIENTS) {
            socket.receive_all(|acknowledgement| sender.receive_acknowledgement(acknowledgement))?;
            sender.queue_events(self.crowd.events());
            let sent =
                sender.write_captured(&self.capture, &self.characters[rows], |packet| socket.send(packet))?;
            totals.push([sent.bytes, sent.characters]);
        }
        Ok(totals)
    }
}

struct Client {
    socket: Socket,
    receiver: Receiver,
    poses: PoseBuffer,
    hits: usize,
}

impl Client {
    fn new(rig: &Rig, socket: Socket) -> Result<Self> {
        // A real client would get the server's hash in its handshake.
        let mut receiver = Receiver::new(rig, rig.pose_hash(), CHARACTERS)?;
        receiver.event_key("hit");
        Ok(Self { socket, receiver, poses: rig.pose_buffer(Space::World, CHARACTERS)?, hits: 0 })
    }

    fn show(&mut self) -> Result<()> {
        self.socket.receive_all(|packet| self.receiver.receive(packet))?;
        self.socket.send(self.receiver.acknowledgement());
        if let Some(newest) = self.receiver.newest_tick() {
            let shown = f64::from(newest) - DELAY;
            self.receiver.pose(shown, &mut self.poses)?;
            self.hits +=
                self.receiver.drain_due_events(shown).filter(|(_, event)| !event.interrupted).count();
        }
        Ok(())
    }

    /// Fails unless the latest pose of each character is one that the server had. Returns how many there are.
    fn check(&mut self, truth: &HashSet<(Character, u64)>) -> Result<usize> {
        self.receiver.pose(self.receiver.newest_tick().map_or(0.0, f64::from), &mut self.poses)?;
        let there: Vec<_> =
            (0..self.receiver.rows()).filter_map(|row| self.receiver.character(row)).collect();
        match there.iter().find(|&&one| !truth.contains(&(one, checksum(&self.poses, one.row())))) {
            Some(wrong) => Err(format!("row {} has a pose that the server never had", wrong.row()).into()),
            None => Ok(there.len()),
        }
    }
}

fn checksum(poses: &PoseBuffer, index: usize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(poses.matrices(index)))
}

fn main() -> Result<()> {
    let (rig, mut random) = (mannequin::rig()?, Rng::with_seed(1));
    let (mut sockets, mut clients) = (Vec::new(), Vec::new());
    for _ in CLIENTS {
        let (servers, own) = Socket::pair(&mut random)?;
        sockets.push(servers);
        clients.push(Client::new(&rig, own)?);
    }
    let (mut poses, mut truth) = (rig.pose_buffer(Space::World, CHARACTERS)?, HashSet::new());
    // For each client: bytes, characters sent, hits raised in its sight, and poses checked.
    let mut totals = [[0; 4]; CLIENTS.len()];
    for _life in 0..2 {
        let mut server = Server::start(&rig, &mut random)?;
        let hit = server.crowd.event_key("hit")?;
        for tick in 0..TICKS {
            if tick < PLAYED_TICKS {
                server.give_orders(&mut random)?;
            }
            server.crowd.update(if tick < PLAYED_TICKS { 1.0 / RATE } else { 0.0 }, &mut poses)?;
            for &one in &server.characters {
                truth.extend(server.crowd.pose_index(one)?.map(|index| (one, checksum(&poses, index))));
            }
            for (index, [bytes, sent]) in server.send(tick, &mut sockets)?.into_iter().enumerate() {
                let (client, (rows, _)) = (&mut clients[index], &CLIENTS[index]);
                let hits = server.crowd.events_of(hit).filter(|event| !event.interrupted);
                let hits = hits.filter(|event| rows.contains(&event.character.row())).count();
                client.show()?;
                let more = [bytes, sent, hits, client.check(&truth)?];
                totals[index].iter_mut().zip(more).for_each(|(total, more)| *total += more);
            }
        }
    }
    for (client, ([bytes, sent, hits, checked], (_, budget))) in
        clients.iter().zip(totals.into_iter().zip(CLIENTS))
    {
        let (ticks, budget) =
            (2 * TICKS as usize, budget.map_or("no budget".into(), |bytes| format!("{bytes} bytes a tick")));
        println!(
            "with {budget}: {} characters a tick, in {:.1} bytes each",
            sent / ticks,
            bytes as f64 / sent as f64
        );
        println!(
            "  {checked} poses were the server's, bit for bit; {} of {hits} hit events arrived",
            client.hits
        );
        if client.hits != hits || checked == 0 {
            return Err("the client did not hear all that it should".into());
        }
    }
    Ok(())
}
