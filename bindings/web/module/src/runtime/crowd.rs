//! `Crowd` and `Snapshot`. A call that fills a column returns its address.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use throng::{Character, Event, Looping, Motion, Phase, Task, TimeInfo};
use throng_flat::records::fade_curve;
use wasm_bindgen::prelude::*;

use super::column::Column;
use super::events::Events;
use super::output::Output;
use super::rig::Rig;
use crate::error::Result;

#[wasm_bindgen]
pub struct Snapshot(throng::Snapshot);

#[wasm_bindgen]
pub struct Crowd {
    pub(crate) flat: throng_flat::Crowd,
    pub(crate) worlds: Column<Motion>,
    pub(crate) root_motions: Column<Motion>,
    /// By parameter.
    pub(crate) values: BTreeMap<u32, Column<i32>>,
    phases: BTreeMap<u32, Column<f32>>,
    pose_indices: Column<u32>,
    written: Column<[u32; 2]>,
    shown: Column<bool>,
    events: Events,
    /// That of its last output, as it left it.
    stamp: u64,
}

fn handles(characters: impl IntoIterator<Item = Character>) -> Vec<u64> {
    characters.into_iter().map(Character::to_bits).collect()
}

fn time_json(time: TimeInfo) -> Value {
    let looping = match time.looping {
        Looping::Loop => "loop",
        Looping::PingPong => "pingPong",
        _ => "once",
    };
    // JSON has no infinity, which is what remains of a clock that stands still.
    json!({
        "length": time.length,
        "position": time.position,
        "speed": time.speed,
        "remaining": time.remaining().min(f64::MAX),
        "cycles": time.cycles,
        "looping": looping,
        "ended": time.ended,
    })
}

#[wasm_bindgen]
impl Snapshot {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self(throng::Snapshot::default())
    }
}

#[wasm_bindgen]
impl Crowd {
    #[wasm_bindgen(constructor)]
    pub fn new(rig: &Rig) -> Self {
        let (worlds, root_motions, values, phases, pose_indices, written, shown, events, stamp) =
            Default::default();
        let flat = throng_flat::Crowd::new(&rig.flat);
        Self { flat, worlds, root_motions, values, phases, pose_indices, written, shown, events, stamp }
    }

    pub fn size(&self) -> usize {
        self.flat.inner.len()
    }

    pub fn rows(&self) -> usize {
        self.flat.inner.rows()
    }

    pub fn pose_count(&self) -> usize {
        self.flat.inner.pose_count()
    }

    pub fn spawn(&mut self, count: usize) -> Result<Vec<u64>> {
        Ok(handles(self.flat.inner.spawn_many(count)?))
    }

    pub fn despawn(&mut self, who: &[u64]) -> Result<()> {
        Ok(self.flat.despawn(Some(who))?)
    }

    pub fn has(&self, character: u64) -> bool {
        self.flat.inner.contains(Character::from_bits(character))
    }

    pub fn character(&self, row: usize) -> Option<u64> {
        self.flat.inner.character(row).map(Character::to_bits)
    }

    pub fn characters(&self) -> Vec<u64> {
        handles(self.flat.inner.characters())
    }

    pub fn step(&mut self, dt: f64) -> Result<()> {
        Ok(self.flat.inner.step(dt)?)
    }

    /// With no `dt`, it only poses.
    pub fn frame(&mut self, dt: Option<f64>, out: &mut Output) -> Result<()> {
        let throng_flat::Crowd { inner: crowd, rig, .. } = &mut self.flat;
        out.reserve(crowd.pose_count())?;
        if out.stamp() != self.stamp {
            crowd.rewrite_poses();
        }
        out.write(rig, crowd.pose_count(), Some(crowd.instance_count()), |out| match dt {
            Some(dt) => crowd.update(dt, out),
            None => crowd.pose(out),
        })?;
        self.stamp = out.stamp();
        Ok(())
    }

    pub fn pose_indices(&mut self) -> Result<usize> {
        self.pose_indices.fill(self.flat.inner.rows(), |out| self.flat.inner.pose_indices(out))
    }

    pub fn written_runs(&self) -> usize {
        self.flat.inner.written_poses().len()
    }

    pub fn written_poses(&mut self) -> Result<usize> {
        let runs = self.flat.inner.written_poses();
        for (pair, run) in self.written.first(runs.len())?.iter_mut().zip(runs) {
            *pair = [run.start as u32, run.end as u32];
        }
        Ok(self.written.address())
    }

    pub fn mesh_count(&self) -> usize {
        self.flat.rig.meshes().len()
    }

    pub fn shown_meshes(&mut self) -> Result<usize> {
        let crowd = &self.flat.inner;
        self.shown.by_mesh(crowd.rig(), crowd.rows(), |mesh, out| crowd.rows_showing_mesh(mesh, out))
    }

    pub fn stats(&self) -> String {
        let stats = self.flat.inner.stats();
        let seconds = Phase::ALL.iter().map(|&phase| (phase.name(), stats.time(phase).as_secs_f64()));
        let seconds = Value::from_iter(seconds);
        json!({"stepped": stats.stepped, "posed": stats.posed, "samples": stats.samples, "seconds": seconds})
            .to_string()
    }

    /// Returns how many there are at `events_address`.
    pub fn hold_events(&mut self, only: Option<u64>) -> Result<usize> {
        let is_wanted = |event: &&Event| only.is_none_or(|bits| event.character.to_bits() == bits);
        self.events.hold(self.flat.inner.events().iter().filter(is_wanted).map(|&event| (0, event)))
    }

    pub fn events_address(&self) -> usize {
        self.events.address()
    }

    pub fn event_names(&self) -> Vec<String> {
        self.flat.inner.event_keys().map(|(_, name)| name.to_owned()).collect()
    }

    pub fn watch_edges(&mut self) {
        self.flat.inner.watch_edges();
    }

    pub fn explain_edges(&self, character: u64) -> Result<String> {
        let reasons = self.flat.inner.explain_edges(Character::from_bits(character))?;
        let each = reasons.into_iter().map(|(edge, reason)| json!({"edge": edge.name(), "reason": reason}));
        Ok(Value::from_iter(each).to_string())
    }

    pub fn find_clip(&self, name: &str) -> Result<u32> {
        Ok(self.flat.rig.clip_number(self.flat.rig.find_clip(name)?))
    }

    pub fn find_layer(&self, name: &str) -> Result<usize> {
        Ok(self.flat.rig.find_layer(name)?.index())
    }

    pub fn find_node(&self, name: &str) -> Result<usize> {
        Ok(self.flat.rig.find_node(name)?.index())
    }

    pub fn find_state(&self, layer: u32, name: &str) -> Result<u32> {
        Ok(self.flat.rig.state_number(self.flat.rig.find_state(self.flat.rig.layer_id(layer)?, name)?))
    }

    pub fn play(&mut self, who: Option<Vec<u64>>, state: u32, fade: f64, curve: u32) -> Result<()> {
        Ok(self.flat.play(who.as_deref(), state, fade, fade_curve(curve)?)?)
    }

    pub fn play_clip(
        &mut self,
        who: Option<Vec<u64>>,
        layer: u32,
        clip: u32,
        fade: f64,
        curve: u32,
    ) -> Result<()> {
        Ok(self.flat.play_clip(who.as_deref(), layer, clip, fade, fade_curve(curve)?)?)
    }

    pub fn move_to(
        &mut self,
        who: Option<Vec<u64>>,
        node: u32,
        positions: &[f64],
        sweeps: bool,
    ) -> Result<()> {
        let how = if sweeps { throng::Crowd::sweep } else { throng::Crowd::seek };
        Ok(self.flat.move_to(who.as_deref(), node, positions, how)?)
    }

    pub fn phases(&mut self, node: u32) -> Result<usize> {
        let (crowd, id) = (&self.flat.inner, self.flat.rig.node_id(node)?);
        self.phases.entry(node).or_default().fill(crowd.rows(), |out| crowd.phases(id, out))
    }

    pub fn move_phases(&mut self, node: u32, phases: &[f32], sweeps: bool) -> Result<()> {
        let how = if sweeps { throng::Crowd::sweep_phases } else { throng::Crowd::seek_phases };
        Ok(how(&mut self.flat.inner, self.flat.rig.node_id(node)?, phases)?)
    }

    pub fn release(&mut self, who: Option<Vec<u64>>) -> Result<()> {
        Ok(self.flat.each(who.as_deref(), throng::Crowd::release)?)
    }

    pub fn time_info(&self, character: u64, node: u32) -> Result<Option<String>> {
        let time =
            self.flat.inner.time_info(Character::from_bits(character), self.flat.rig.node_id(node)?)?;
        Ok(time.map(|time| time_json(time).to_string()))
    }

    pub fn weight(&self, character: u64, node: u32) -> Result<f32> {
        Ok(self.flat.inner.weight(Character::from_bits(character), self.flat.rig.node_id(node)?)?)
    }

    pub fn slots(&self, character: u64, layer: u32) -> Result<String> {
        let rig = &self.flat.rig;
        let each = self.flat.inner.slots(Character::from_bits(character), rig.layer_id(layer)?)?.map(|slot| {
            let state = rig.state_name(slot.state)?;
            Ok(json!({"serial": slot.id.serial(), "state": state, "weight": slot.weight, "time": time_json(slot.time)}))
        });
        Ok(each.collect::<Result<Value>>()?.to_string())
    }

    pub fn samples(&self, character: u64) -> Result<String> {
        let tasks = self.flat.inner.recipe(Character::from_bits(character))?;
        let each = tasks.into_iter().filter_map(|task| match task {
            Task::Sample { clip, time, weight } => {
                Some(json!({"clip": self.flat.rig.clip(clip).ok()?.name(), "time": time, "weight": weight}))
            }
            _ => None,
        });
        Ok(Value::from_iter(each).to_string())
    }

    pub fn snapshot(&self, into: &mut Snapshot) -> Result<()> {
        Ok(self.flat.inner.try_snapshot(&mut into.0)?)
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        Ok(self.flat.inner.restore(&snapshot.0)?)
    }

    pub fn save(&mut self, who: Option<Vec<u64>>) -> Result<Vec<u8>> {
        let Some(who) = who else { return Ok(self.flat.inner.try_save()?) };
        let (crowd, characters) = self.flat.choose(Some(&who))?;
        Ok(crowd.save_characters(characters)?)
    }

    pub fn load(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.flat.inner.load(bytes)?)
    }

    pub fn load_characters(&mut self, bytes: &[u8]) -> Result<Vec<u64>> {
        Ok(handles(self.flat.inner.load_characters(bytes)?))
    }
}
