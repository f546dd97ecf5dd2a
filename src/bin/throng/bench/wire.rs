//! `--wire`: each frame is also encoded, decoded, and posed by a receiver.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use throng::replication::{Receiver, Sender};
use throng::{Execution, PoseBuffer, Snapshot, Space};

use super::workload::Workload;

struct Link {
    sender: Sender,
    receiver: Receiver,
    snapshot: Snapshot,
}

pub struct Wire {
    links: Vec<Link>,
    packets: Vec<u8>,
    ends: Vec<usize>,
    poses: PoseBuffer,
    /// As many bytes as the crowds hold, twice.
    plain: [Vec<u8>; 2],
    tick: u32,
    recipes: usize,
    recipe_bytes: usize,
    largest: usize,
    /// Nanoseconds a character in each frame: encoding, decoding, a snapshot, and a plain copy.
    times: [Vec<f64>; 4],
}

impl Wire {
    pub fn new(workload: &mut Workload, execution: &Execution) -> Result<Self> {
        let mut links = Vec::new();
        for crowd in workload.troupes.iter_mut().map(|troupe| &mut troupe.crowd) {
            ensure!(
                crowd.pose_count() == crowd.len(),
                "--wire compares every pose, so it needs a workload with no level of detail"
            );
            let mut receiver = Receiver::new(crowd.rig(), crowd.rig().pose_hash(), crowd.rows())?;
            receiver.set_execution(execution.clone());
            links.push(Link { sender: Sender::new(crowd), receiver, snapshot: Snapshot::default() });
        }
        let first = &workload.troupes[0].crowd;
        let (poses, plain, times) =
            (first.rig().pose_buffer(Space::Skinning, first.rows())?, Default::default(), Default::default());
        Ok(Self {
            links,
            packets: Vec::new(),
            ends: Vec::new(),
            poses,
            plain,
            tick: 0,
            recipes: 0,
            recipe_bytes: 0,
            largest: 0,
            times,
        })
    }

    pub fn frame(&mut self, workload: &Workload) -> Result<()> {
        self.tick += 1;
        let (mut took, mut wanted, mut count) = ([0.0; 4], &workload.poses[..], 0);
        for (link, troupe) in self.links.iter_mut().zip(&workload.troupes) {
            self.packets.clear();
            self.ends.clear();
            self.plain.iter_mut().for_each(|bytes| bytes.resize(troupe.crowd.state_bytes(), 1));
            let mut last = Instant::now();
            let mut lap = |part: usize| {
                took[part] += std::mem::replace(&mut last, Instant::now()).elapsed().as_nanos() as f64
            };
            let sent = link.sender.write(&troupe.crowd, self.tick, &troupe.characters, |packet| {
                self.packets.extend_from_slice(packet);
                self.ends.push(self.packets.len());
            })?;
            lap(0);
            self.ends
                .iter()
                .try_fold(0, |start, &end| link.receiver.receive(&self.packets[start..end]).map(|()| end))?;
            lap(1);
            troupe.crowd.snapshot(&mut link.snapshot);
            lap(2);
            let [from, to] = &mut self.plain;
            std::hint::black_box(to).copy_from_slice(from);
            lap(3);

            link.receiver.pose(self.tick.into(), &mut self.poses)?;
            let own;
            (own, wanted) =
                wanted.split_at(troupe.characters.len() * troupe.crowd.rig().pose_len(Space::Skinning));
            let is_same =
                bytemuck::cast_slice::<_, u8>(own) == bytemuck::cast_slice::<_, u8>(&self.poses[..own.len()]);
            ensure!(is_same, "the receiver's poses differ from the sender's at tick {}", self.tick);
            count += troupe.characters.len();
            (self.recipe_bytes, self.largest) =
                (self.recipe_bytes + sent.recipe_bytes, self.largest.max(sent.largest_recipe));
        }
        self.recipes += count;
        self.times.iter_mut().zip(took).for_each(|(times, took)| times.push(took / count.max(1) as f64));
        Ok(())
    }

    fn medians(&self) -> [f64; 4] {
        self.times.clone().map(|mut times| {
            times.sort_by(f64::total_cmp);
            (times[times.len() / 2] * 10.0).round() / 10.0
        })
    }

    fn mean_bytes(&self) -> f64 {
        (self.recipe_bytes as f64 / self.recipes.max(1) as f64 * 1e3).round() / 1e3
    }

    pub fn json(&self) -> Value {
        let [encode, decode, snapshot, copy] = self.medians();
        json!({
            "wire_ns_per_character": {"encode": encode, "decode": decode, "snapshot": snapshot, "plain_copy": copy},
            "wire_bytes_per_character": {"mean": self.mean_bytes(), "max": self.largest},
        })
    }

    pub fn lines(&self) -> [String; 2] {
        let ([encode, decode, snapshot, copy], mean, most) =
            (self.medians(), self.mean_bytes(), self.largest);
        [
            format!(
                "a recipe takes {mean:.1} bytes (at most {most}), {encode} ns to encode and {decode} ns to decode; the receiver's poses match"
            ),
            format!(
                "a snapshot takes {snapshot} ns a character, and a plain copy of as many bytes {copy} ns"
            ),
        ]
    }
}
