//! `--wire`: each frame is also encoded, decoded, and posed by a receiver; and every third goes to a game's clients.

use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use throng::replication::{Receiver, Sender};
use throng::{Execution, PoseBuffer, Snapshot, Space};

use super::link::{self, Audience, Client, FRAMES_A_TICK, Packets};
use super::workload::Workload;

/// What each crowd has.
struct Ends {
    /// These two carry recipes alone, with no acknowledgements.
    sender: Sender,
    receiver: Receiver,
    snapshot: Snapshot,
    /// It sees everyone.
    client: Client,
}

pub struct Wire {
    ends: Vec<Ends>,
    /// That of the first crowd.
    audience: Audience,
    packets: Packets,
    poses: PoseBuffer,
    /// As many bytes as the crowds hold, twice.
    plain: [Vec<u8>; 2],
    frames: u32,
    ticks: u32,
    /// Those of the warm-up, in which the clients connect.
    untimed_ticks: u32,
    recipes: usize,
    recipe_bytes: usize,
    largest: usize,
    /// Nanoseconds a character in each frame: encoding, decoding, a snapshot, and a plain copy.
    times: [Vec<f64>; 4],
    /// The server's nanoseconds a character and client in each tick: for one client, and for the audience.
    server_times: [Vec<f64>; 2],
    /// The bytes of packets for a character and tick: at work, and idle.
    packet_bytes: [f64; 2],
}

impl Wire {
    pub fn new(workload: &mut Workload, execution: &Execution) -> Result<Self> {
        let mut ends = Vec::new();
        for troupe in &mut workload.troupes {
            let crowd = &mut troupe.crowd;
            ensure!(
                crowd.pose_count() == crowd.len(),
                "--wire compares every pose, so it needs a workload with no level of detail"
            );
            let mut receiver = Receiver::new(crowd.rig(), crowd.rig().pose_hash(), crowd.rows())?;
            let mut client = Client::new(crowd, troupe.characters.clone())?;
            [&mut receiver, &mut client.receiver]
                .into_iter()
                .for_each(|own| own.set_execution(execution.clone()));
            ends.push(Ends { sender: Sender::new(crowd), receiver, snapshot: Snapshot::default(), client });
        }
        let first = &mut workload.troupes[0].crowd;
        Ok(Self {
            ends,
            audience: Audience::new(first, &mut Rng::with_seed(1))?,
            packets: Packets::default(),
            poses: first.rig().pose_buffer(Space::Skinning, first.rows())?,
            plain: Default::default(),
            frames: 0,
            ticks: 0,
            untimed_ticks: 0,
            recipes: 0,
            recipe_bytes: 0,
            largest: 0,
            times: Default::default(),
            server_times: Default::default(),
            packet_bytes: [0.0; 2],
        })
    }

    pub fn frame(&mut self, workload: &Workload, is_timed: bool) -> Result<()> {
        let (frame, is_first) = (self.frames, is_timed && self.times[0].is_empty());
        self.frames += 1;
        if is_first {
            // The timed frames start with a tick, however few they are.
            (self.untimed_ticks, self.frames) = (self.ticks, 1);
            self.ends.iter_mut().for_each(|ends| ends.client.totals = [0; 2]);
            self.server_times = Default::default();
        }
        if is_timed {
            self.send_recipes(workload)?;
        }
        if is_first || frame.is_multiple_of(FRAMES_A_TICK) { self.tick(workload) } else { Ok(()) }
    }

    fn send_recipes(&mut self, workload: &Workload) -> Result<()> {
        let (frame, mut took, mut count) = (self.frames, [0.0; 4], 0);
        for (ends, troupe) in self.ends.iter_mut().zip(&workload.troupes) {
            self.plain.iter_mut().for_each(|bytes| bytes.resize(troupe.crowd.state_bytes(), 1));
            let mut last = Instant::now();
            let mut lap = |part: usize| {
                took[part] += std::mem::replace(&mut last, Instant::now()).elapsed().as_nanos() as f64
            };
            let sent = ends
                .sender
                .write(&troupe.crowd, frame, &troupe.characters, |packet| self.packets.push(packet))?;
            lap(0);
            self.packets.deliver(&mut ends.receiver)?;
            lap(1);
            troupe.crowd.snapshot(&mut ends.snapshot);
            lap(2);
            let [from, to] = &mut self.plain;
            std::hint::black_box(to).copy_from_slice(from);
            lap(3);
            count += troupe.characters.len();
            (self.recipe_bytes, self.largest) =
                (self.recipe_bytes + sent.recipe_bytes, self.largest.max(sent.largest_recipe));
        }
        self.recipes += count;
        self.times.iter_mut().zip(took).for_each(|(times, took)| times.push(took / count.max(1) as f64));
        self.compare(workload, frame, |ends| &mut ends.receiver)
    }

    fn tick(&mut self, workload: &Workload) -> Result<()> {
        let (tick, mut took) = (self.ticks, 0.0);
        let count: usize = workload.troupes.iter().map(|troupe| troupe.characters.len()).sum();
        self.ticks += 1;
        for (ends, troupe) in self.ends.iter_mut().zip(&workload.troupes) {
            took += ends.client.tick(&troupe.crowd, tick)?.as_nanos() as f64;
        }
        self.compare(workload, tick, |ends| &mut ends.client.receiver)?;
        self.server_times[0].push(took / count.max(1) as f64);
        self.server_times[1].push(self.audience.tick(&workload.troupes[0].crowd, tick)?);
        Ok(())
    }

    /// Fails unless one receiver of each crowd has the bits of its last frame.
    fn compare(
        &mut self,
        workload: &Workload,
        tick: u32,
        receiver: fn(&mut Ends) -> &mut Receiver,
    ) -> Result<()> {
        let mut wanted = &workload.poses[..];
        for (ends, troupe) in self.ends.iter_mut().zip(&workload.troupes) {
            receiver(ends).pose(tick.into(), &mut self.poses)?;
            let own;
            (own, wanted) =
                wanted.split_at(troupe.characters.len() * troupe.crowd.rig().pose_len(Space::Skinning));
            let is_same =
                bytemuck::cast_slice::<_, u8>(own) == bytemuck::cast_slice::<_, u8>(&self.poses[..own.len()]);
            ensure!(is_same, "the receiver's poses differ from the sender's at tick {tick}");
        }
        Ok(())
    }

    /// Replicates idle crowds for as long as the busy ones were.
    pub fn finish(&mut self, workload: &Workload) -> Result<()> {
        let (ticks, mut random) = (self.untimed_ticks..self.ticks, Rng::with_seed(1));
        let idle = workload
            .troupes
            .iter()
            .map(|troupe| link::idle_totals(&troupe.crowd, ticks.clone(), &mut random));
        let totals =
            [self.ends.iter().map(|ends| ends.client.totals).collect(), idle.collect::<Result<Vec<_>>>()?];
        self.packet_bytes = totals.map(|totals| {
            let [bytes, characters] = [0, 1].map(|part| totals.iter().map(|own| own[part]).sum());
            mean(bytes, characters)
        });
        Ok(())
    }

    pub fn json(&self) -> Value {
        let ([encode, decode, snapshot, copy], [alone, shared]) =
            (medians(&self.times), medians(&self.server_times));
        json!({
            "wire_ns_per_character": {"encode": encode, "decode": decode, "snapshot": snapshot, "plain_copy": copy},
            "wire_bytes_per_character": {"mean": mean(self.recipe_bytes, self.recipes), "max": self.largest},
            "packet_bytes_per_character": {"mean": self.packet_bytes[0], "idle": self.packet_bytes[1]},
            "server_ns_per_character": {"one_client": alone, "many_clients": shared},
        })
    }

    pub fn lines(&self) -> [String; 4] {
        let ([encode, decode, snapshot, copy], [alone, shared]) =
            (medians(&self.times), medians(&self.server_times));
        let (recipe, most, [busy, idle]) =
            (mean(self.recipe_bytes, self.recipes), self.largest, self.packet_bytes);
        [
            format!(
                "a recipe takes {recipe:.1} bytes (at most {most}), {encode} ns to encode and {decode} ns to decode; the receiver's poses match"
            ),
            format!(
                "with acknowledgements, packets take {busy:.1} bytes a character and tick, or {idle:.1} idle"
            ),
            format!(
                "the server takes {alone} ns a character for one client, and {shared} ns for each of many"
            ),
            format!(
                "a snapshot takes {snapshot} ns a character, and a plain copy of as many bytes {copy} ns"
            ),
        ]
    }
}

fn mean(bytes: usize, count: usize) -> f64 {
    (bytes as f64 / count.max(1) as f64 * 1e3).round() / 1e3
}

fn medians<const N: usize>(lists: &[Vec<f64>; N]) -> [f64; N] {
    lists.clone().map(|mut times| {
        times.sort_by(f64::total_cmp);
        (times[times.len() / 2] * 10.0).round() / 10.0
    })
}
