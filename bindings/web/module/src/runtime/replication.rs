//! `Sender` and `Receiver`.

use js_sys::Uint8Array;
use serde::Deserialize;
use throng::{Character, Motion, replication};
use wasm_bindgen::prelude::*;

use super::column::Column;
use super::crowd::Crowd;
use super::events::Events;
use super::output::Output;
use super::parse;
use super::rig::Rig;
use crate::error::Result;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SenderOptions {
    packet_limit: Option<usize>,
    world_transforms: bool,
    departures: bool,
    reliable_events: Vec<String>,
    session: Option<u64>,
}

#[wasm_bindgen]
pub struct Sender(replication::Sender);

#[wasm_bindgen]
impl Sender {
    #[wasm_bindgen(constructor)]
    pub fn new(crowd: &mut Crowd, options: &str) -> Result<Self> {
        let options: SenderOptions = parse("the sender's options", options)?;
        Ok(Self(crowd.flat.sender(|sender| {
            sender.send_world_transforms(options.world_transforms);
            sender.send_departures(options.departures);
            options.reliable_events.iter().try_for_each(|key| sender.send_reliably(key))?;
            options.session.map_or(Ok(()), |session| sender.set_session(session))?;
            options.packet_limit.map_or(Ok(()), |bytes| sender.set_packet_limit(bytes))
        })?))
    }

    pub fn queue_events(&mut self, crowd: &Crowd) {
        self.0.queue_events(crowd.flat.inner.events());
    }

    pub fn write(&mut self, crowd: &mut Crowd, tick: u32, who: Option<Vec<u64>>) -> Result<Vec<Uint8Array>> {
        let ((crowd, characters), mut packets) = (crowd.flat.choose(who.as_deref())?, Vec::new());
        self.0.write(crowd, tick, characters, |packet| packets.push(packet.into()))?;
        Ok(packets)
    }

    pub fn set_budget(&mut self, bytes: Option<usize>) -> Result<()> {
        Ok(self.0.set_budget(bytes)?)
    }

    pub fn set_priorities(&mut self, priorities: &[f32]) -> Result<()> {
        Ok(self.0.set_priorities(priorities)?)
    }

    pub fn receive_acknowledgement(&mut self, acknowledgement: &[u8]) -> Result<()> {
        Ok(self.0.receive_acknowledgement(acknowledgement)?)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReceiverOptions {
    depth: Option<usize>,
    teleport_distance: Option<f32>,
}

#[wasm_bindgen]
pub struct Receiver {
    inner: replication::Receiver,
    rig: throng_flat::Rig,
    worlds: Column<Motion>,
    shown: Column<bool>,
    events: Events,
    due: Vec<(u32, throng::Event)>,
}

#[wasm_bindgen]
impl Receiver {
    #[wasm_bindgen(constructor)]
    pub fn new(rig: &Rig, pose_hash: u64, capacity: usize, options: &str) -> Result<Self> {
        let ReceiverOptions { depth, teleport_distance } = parse("the receiver's options", options)?;
        let rig = rig.flat.clone();
        let mut inner = match depth {
            Some(depth) => replication::Receiver::with_depth(&rig, pose_hash, capacity, depth),
            None => replication::Receiver::new(&rig, pose_hash, capacity),
        }?;
        teleport_distance.map_or(Ok(()), |distance| inner.set_teleport_distance(distance))?;
        let (worlds, shown, events, due) = Default::default();
        Ok(Self { inner, rig, worlds, shown, events, due })
    }

    pub fn receive(&mut self, packet: &[u8]) -> Result<()> {
        Ok(self.inner.receive(packet)?)
    }

    pub fn acknowledgement(&mut self) -> Uint8Array {
        self.inner.acknowledgement().into()
    }

    pub fn forget_before(&mut self, tick: u32) {
        self.inner.forget_before(tick);
    }

    pub fn rows(&self) -> usize {
        self.inner.rows()
    }

    pub fn newest_tick(&self) -> Option<u32> {
        self.inner.newest_tick()
    }

    pub fn character(&self, row: usize, tick: f64) -> Option<u64> {
        self.inner.character_at(row, tick).map(Character::to_bits)
    }

    pub fn pose(&mut self, tick: f64, out: &mut Output) -> Result<()> {
        let rows = self.inner.rows();
        out.write(&self.rig, rows, Some(rows), |out| self.inner.pose(tick, out))
    }

    pub fn worlds(&mut self, tick: f64) -> Result<usize> {
        self.worlds.fill(self.inner.rows(), |out| self.inner.worlds(tick, out))
    }

    pub fn mesh_count(&self) -> usize {
        self.rig.meshes().len()
    }

    pub fn shown_meshes(&mut self, tick: f64) -> Result<usize> {
        self.shown
            .by_mesh(&self.rig, self.inner.rows(), |mesh, out| self.inner.rows_showing_mesh(mesh, tick, out))
    }

    /// Asks for the events of a name, and returns the key that their records will have.
    pub fn event_key(&mut self, name: &str) -> usize {
        self.inner.event_key(name).index()
    }

    /// Returns how many there are at `events_address`.
    pub fn drain_due_events(&mut self, tick: f64) -> Result<usize> {
        self.due.clear();
        self.due.extend(self.inner.drain_due_events(tick));
        self.events.hold(self.due.iter().copied())
    }

    pub fn events_address(&self) -> usize {
        self.events.address()
    }
}
