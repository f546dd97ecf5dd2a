//! Poses and parameters, from a host to its clients.

use fastrand::Rng;
use throng::replication::{Capture, ParameterReceiver, ParameterSender, Receiver};
use throng::*;

use crate::host::{Host, MOST};

/// It loses and repeats packets.
fn post(late: &mut Vec<Vec<u8>>, packet: &[u8], random: &mut Rng) {
    late.extend(std::iter::repeat_n(packet.to_vec(), [0, 1, 1, 2][random.usize(..4)]));
}

/// It delays and reorders them.
fn arrivals<'a>(late: &'a mut Vec<Vec<u8>>, random: &mut Rng) -> std::vec::Drain<'a, Vec<u8>> {
    random.shuffle(late);
    late.drain(late.len() / 3..)
}

pub fn send_badly(
    server: &mut Host,
    client: &mut Receiver,
    late: &mut Vec<Vec<u8>>,
    tick: u32,
    random: &mut Rng,
) -> Result<()> {
    let characters: Vec<_> = server.crowd.characters().collect();
    server.sender.set_budget(Some(600).filter(|_| random.bool()))?;
    let mut capture = Capture::default();
    capture.take(&server.crowd, tick, &characters)?;
    server.sender.write_captured(&capture, &characters, |packet| post(late, packet, random))?;
    arrivals(late, random).try_for_each(|packet| client.receive(&packet))?;
    if random.bool() { server.sender.receive_acknowledgement(client.acknowledgement()) } else { Ok(()) }
}

/// After one tick that all gets through, the client has the pose of everyone on the server.
pub fn send_well_and_compare(
    server: &mut Host,
    client: &mut Receiver,
    tick: u32,
    exact: &PoseBuffer,
) -> Result<()> {
    let characters: Vec<_> = server.crowd.characters().collect();
    server.sender.set_budget(None)?;
    server.sender.write(&server.crowd, tick, &characters, |packet| client.receive(packet).unwrap())?;
    let (mut shown, mut has_mesh) =
        (client.rig().pose_buffer(Space::World, MOST)?, vec![false; client.rows()]);
    client.pose(tick.into(), &mut shown).and(client.rows_showing_mesh(0, tick.into(), &mut has_mesh))?;
    for (index, &one) in characters.iter().enumerate() {
        assert_eq!(client.character(one.row()), Some(one), "tick {tick}");
        assert_eq!(shown.joints(one.row()), exact.joints(index), "tick {tick}: row {}", one.row());
        assert_eq!(has_mesh[one.row()], server.crowd.shows_mesh(one, 0)?, "tick {tick}");
    }
    server.sender.receive_acknowledgement(client.acknowledgement())
}

/// A client that runs the graph itself, on the server's parameters.
pub struct Follower {
    crowd: Crowd,
    sender: ParameterSender,
    receiver: ParameterReceiver,
    late: Vec<Vec<u8>>,
    /// By the server's row: its character, and this crowd's.
    pairs: [Option<(Character, Character)>; MOST],
}

impl Follower {
    pub fn new(rig: &Rig, server: &Crowd) -> Result<Self> {
        let mut crowd = Crowd::new(rig);
        crowd.freeze();
        let (sender, receiver) =
            (ParameterSender::new(server)?, ParameterReceiver::new(&crowd, server.schema_hash(), MOST)?);
        Ok(Self { crowd, sender, receiver, late: Vec::new(), pairs: [None; MOST] })
    }

    pub fn tick(&mut self, server: &Crowd, tick: u32, is_bad: bool, random: &mut Rng) -> Result<()> {
        let Self { crowd, sender, receiver, late, pairs } = self;
        for (row, pair) in pairs.iter_mut().enumerate() {
            if pair.map(|(original, _)| original) != server.character(row) {
                pair.take().map_or(Ok(()), |(_, copy)| crowd.despawn(copy))?;
                *pair = server
                    .character(row)
                    .map(|original| Ok::<_, Error>((original, crowd.spawn()?)))
                    .transpose()?;
            }
        }
        let (characters, mut arrived): (Vec<_>, _) = (server.characters().collect(), Vec::new());
        sender.write(server, tick, &characters, |packet| {
            if is_bad { post(late, packet, random) } else { arrived.push(packet.to_vec()) }
        })?;
        let local = |one: Character| pairs[one.row()].filter(|pair| pair.0 == one).map(|pair| pair.1);
        for packet in arrived.into_iter().chain(arrivals(late, random)) {
            receiver.receive(&packet, crowd, local)?;
        }
        if !is_bad || random.bool() {
            sender.receive_acknowledgement(receiver.acknowledgement())?;
        }
        crowd.step(1.0 / 30.0)
    }

    pub fn compare(&mut self, server: &mut Crowd, tick: u32) -> Result<()> {
        let values = |crowd: &mut Crowd, one| -> Result<(f32, [f32; 3], i32)> {
            let (speed, goal, mood) =
                (crowd.parameter("speed")?, crowd.parameter("goal")?, crowd.parameter("mood")?);
            Ok((crowd.get(one, speed)?, crowd.get(one, goal)?, crowd.get(one, mood)?))
        };
        for &(original, copy) in self.pairs.iter().flatten() {
            assert_eq!(
                values(&mut self.crowd, copy)?,
                values(server, original)?,
                "tick {tick}: row {}",
                original.row()
            );
        }
        Ok(())
    }
}
