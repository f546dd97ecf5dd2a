//! A server and a client over UDP on loopback: 2,000 characters at 20 Hz, with a tenth of the packets lost.
//! The client runs no graph, and checks its poses against checksums that the server passes it on the side.

use std::net::UdpSocket;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use throng::replication::{Receiver, Sender};
use throng::{Crowd, NodeId, PoseBuffer, Rig, Space, Trigger, mannequin};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const CHARACTERS: usize = 2_000;
const TICKS: u32 = 60;
const RATE: u32 = 20;
const LOSS: f32 = 0.1;
/// A rotation and a translation, as seven floats.
const RAW_JOINT_BYTES: usize = 28;

fn checksums(poses: &PoseBuffer) -> Vec<u64> {
    (0..CHARACTERS).map(|row| xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(poses.matrices(row)))).collect()
}

fn serve(rig: &Rig, socket: &UdpSocket, truth: &mpsc::Sender<(u32, Vec<u64>)>) -> Result<usize> {
    let (mut crowd, mut random) = (Crowd::new(rig), fastrand::Rng::with_seed(1));
    let characters = crowd.spawn_many(CHARACTERS)?;
    characters.iter().try_for_each(|&character| crowd.seek(character, NodeId::BASE, random.f64() * 2.0))?;
    let (mut sender, mut poses) = (Sender::new(&mut crowd), rig.pose_buffer(Space::Skinning, CHARACTERS)?);
    let (start, mut bytes) = (Instant::now(), 0);
    for tick in 0..TICKS {
        for &character in &characters {
            match random.u32(..4 * RATE) {
                0 | 1 => crowd.set_by_key(character, "speed", 4.0 * random.f32())?,
                2 => crowd.set_by_key(character, "direction", [random.f32() - 0.5, random.f32()])?,
                3 => crowd.set_by_key(
                    character,
                    ["jump", "attack", "wave"][random.usize(..3)],
                    Trigger(true),
                )?,
                _ => {}
            }
        }
        crowd.update(1.0 / f64::from(RATE), &mut poses)?;
        let mut outcome = Ok(0);
        let send = |packet: &[u8]| {
            if outcome.is_ok() && random.f32() >= LOSS {
                outcome = socket.send(packet);
            }
        };
        bytes += sender.write(&crowd, tick, &characters, send)?.bytes;
        outcome?;
        truth.send((tick, checksums(&poses)))?;
        std::thread::sleep((Duration::from_secs(1) * (tick + 1) / RATE).saturating_sub(start.elapsed()));
    }
    Ok(bytes)
}

/// Returns how many poses were those of the newest tick, and how many were older ones.
fn watch(rig: &Rig, socket: &UdpSocket, truth: &mpsc::Receiver<(u32, Vec<u64>)>) -> Result<(usize, usize)> {
    // A real client would get the server's hash in its handshake.
    let mut receiver = Receiver::new(rig, rig.pose_hash(), CHARACTERS)?;
    let (mut poses, mut packet) = (rig.pose_buffer(Space::Skinning, CHARACTERS)?, [0; 1_500]);
    let (mut history, mut fresh, mut stale) = (Vec::new(), 0, 0);
    socket.set_nonblocking(true)?;
    for (tick, sums) in truth {
        while let Ok(len) = socket.recv(&mut packet) {
            receiver.receive(&packet[..len])?;
        }
        history.push(sums);
        // A packet of a later tick may be here already, and then this tick could be an interpolation.
        if receiver.newest_tick() != Some(tick) {
            continue;
        }
        receiver.pose(tick.into(), &mut poses)?;
        for (row, sum) in
            checksums(&poses).into_iter().enumerate().filter(|(row, _)| receiver.character(*row).is_some())
        {
            match history.iter().rev().position(|sums| sums[row] == sum) {
                Some(0) => fresh += 1,
                Some(_) => stale += 1,
                None => {
                    return Err(
                        format!("at tick {tick}, row {row} has a pose that the server never had").into()
                    );
                }
            }
        }
    }
    Ok((fresh, stale))
}

fn main() -> Result<()> {
    let rig = mannequin::rig()?;
    let (server, client) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    server.connect(client.local_addr()?)?;
    client.connect(server.local_addr()?)?;
    let (truth_out, truth_in) = mpsc::channel();
    let serving = std::thread::spawn({
        let rig = rig.clone();
        move || serve(&rig, &server, &truth_out)
    });
    let (fresh, stale) = watch(&rig, &client, &truth_in)?;
    let bytes = serving.join().map_err(|_| "the server panicked")??;

    let megabits = |bytes_a_tick: usize| (bytes_a_tick * 8 * RATE as usize) as f64 / 1e6;
    let (sent, raw) = (bytes / TICKS as usize, CHARACTERS * rig.skeleton().joints().len() * RAW_JOINT_BYTES);
    println!(
        "recipes:    {:6.1} Mbit/s, {:.1} bytes a character with headers",
        megabits(sent),
        sent as f64 / CHARACTERS as f64
    );
    println!("raw joints: {:6.1} Mbit/s, {} times as much", megabits(raw), raw / sent);
    println!(
        "{fresh} poses were the server's, bit for bit; {stale} were its earlier ones, held over a lost packet"
    );
    if fresh == 0 { Err("no packet arrived".into()) } else { Ok(()) }
}
