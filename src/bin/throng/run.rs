//! `throng run`: the debugger.

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use throng::{Character, Crowd, Event, EventKind, NodeId, PoseBuffer, Rig, Space, Task, TimeInfo};

use crate::input::{self, Input};
use crate::output::{self, number, numbers};
use crate::script::{self, Script};
use crate::{inspect, pose};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// For an asset: the clip to play; by default the first.
    #[arg(long)]
    clip: Option<String>,
    #[command(flatten)]
    script: script::Arguments,
    /// How many steps to take.
    #[arg(long, default_value_t = 60)]
    frames: usize,
    /// Steps a second.
    #[arg(long, default_value_t = 60.0)]
    fps: f64,
    /// Print every Nth frame, with the events since the last one printed.
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// How many characters to step.
    #[arg(long, default_value_t = 1)]
    characters: usize,
    /// The rows of the characters to print.
    #[arg(long, value_delimiter = ',', default_value = "0")]
    show: Vec<usize>,
    /// Print joints in model space too: those named, or all.
    #[arg(long, value_delimiter = ',', num_args = 0.., value_name = "NAME")]
    joints: Option<Vec<String>>,
    /// Say which edges fire, and why the others do not: in each frame that is printed, and each that has a write.
    #[arg(long)]
    why: bool,
    /// Print a JSON object a line, for each frame and character.
    #[arg(long)]
    json: bool,
}

/// An edge that did not fire in the step that began at `time`.
struct Held {
    character: Character,
    time: f64,
    edge: String,
    reason: String,
}

/// One character at the end of one frame.
struct Report<'a> {
    crowd: &'a Crowd,
    character: Character,
    frame: usize,
    time: f64,
    /// Each with its time since the start.
    events: Vec<(f64, Event)>,
    /// With `--why`.
    held: Option<Vec<&'a Held>>,
    joints: &'a [usize],
    poses: &'a PoseBuffer,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { frames, fps, every, .. } = *arguments;
    ensure!(fps > 0.0 && fps.is_finite(), "--fps must be above 0");
    ensure!(every > 0, "--every must be at least 1");
    let rig = arguments.input.rig(|asset| input::lone_clip(asset, arguments.clip.as_deref()))?;
    let is_asset = arguments.input.file.as_ref().is_some_and(|file| !Rig::is_rig_file(file));
    ensure!(is_asset || arguments.clip.is_none(), "--clip is for an asset; a rig plays its own graph");
    let mut crowd = Crowd::new(&rig);
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(arguments.characters)?;
    let find = |&row: &usize| {
        characters
            .get(row)
            .copied()
            .ok_or_else(|| anyhow!("--show {row}: there are {} characters", characters.len()))
    };
    let shown: Vec<Character> = arguments.show.iter().map(find).collect::<Result<_>>()?;
    let joints: Vec<usize> = match arguments.joints.as_deref() {
        Some([]) => (0..rig.skeleton().joints().len()).collect(),
        names => names.into_iter().flatten().map(|name| rig.find_joint(name)).collect::<Result<_, _>>()?,
    };
    let mut script = Script::new(&arguments.script, &mut crowd)?;
    let mut poses = rig.pose_buffer(Space::Model, if joints.is_empty() { 0 } else { characters.len() })?;
    let (mut events, mut held) = (Vec::new(), Vec::new());
    if arguments.why {
        crowd.watch_edges();
    }
    for frame in 1..=frames {
        let start = (frame - 1) as f64 / fps;
        let (has_written, is_printed) =
            (script.apply(start, &mut crowd, &characters)?, frame % every == 0 || frame == frames);
        let asked = if arguments.why && (has_written || is_printed) { &shown[..] } else { &[] };
        held.extend(step_and_explain(&mut crowd, asked, start, 1.0 / fps)?);
        let heard = crowd.events().iter().filter(|event| shown.contains(&event.character));
        events.extend(heard.map(|&event| (start + f64::from(event.time), event)));
        if !is_printed {
            continue;
        }
        if !joints.is_empty() {
            crowd.pose(&mut poses)?;
        }
        for &character in &shown {
            let events = events.iter().copied().filter(|(_, event)| event.character == character).collect();
            let report = Report {
                crowd: &crowd,
                character,
                frame,
                time: frame as f64 / fps,
                events,
                held: arguments.why.then(|| held.iter().filter(|held| held.character == character).collect()),
                joints: &joints,
                poses: &poses,
            };
            if arguments.json {
                output::print_json(&report.json()?)
            } else {
                output::print(report.lines()?)
            }?;
        }
        events.clear();
        held.clear();
    }
    output::warn(
        script
            .next_time()
            .map(|time| format!("the run ended before the write at {time} s; give more --frames"))
            .as_slice(),
    );
    Ok(())
}

/// Takes a step, and returns the edges of some characters that did not fire in it.
fn step_and_explain(crowd: &mut Crowd, characters: &[Character], time: f64, dt: f64) -> Result<Vec<Held>> {
    let mut held = Vec::new();
    for &character in characters {
        let reasons = crowd.explain_edges(character)?.into_iter();
        held.extend(reasons.map(|(edge, reason)| Held {
            character,
            time,
            edge: edge.name().to_owned(),
            reason,
        }));
    }
    crowd.step(dt)?;
    for event in crowd.events().iter().filter(|event| event.kind == EventKind::Edge) {
        held.retain(|held| held.character != event.character || held.edge != crowd.event_name(event.key));
    }
    Ok(held)
}

impl Report<'_> {
    /// The nodes that are playing, with their weights and times.
    fn playing(&self) -> Result<Vec<(NodeId, f32, TimeInfo)>> {
        let mut playing = Vec::new();
        for (id, _) in self.crowd.rig().nodes() {
            if let Some(time) = self.crowd.time_info(self.character, id)? {
                playing.push((id, self.crowd.weight(self.character, id)?, time));
            }
        }
        Ok(playing)
    }

    fn joints(&self) -> impl Iterator<Item = (&str, throng::Matrix)> {
        let names = self.crowd.rig().skeleton().joints();
        self.joints
            .iter()
            .map(|&joint| (names[joint].name.as_str(), self.poses.matrices(self.character.row())[joint]))
    }

    fn lines(&self) -> Result<Vec<String>> {
        let (crowd, rig, character) = (self.crowd, self.crowd.rig(), self.character);
        let mut rows = Vec::new();
        let mut silent_below = usize::MAX;
        for (id, weight, time) in self.playing()? {
            let (node, depth) = (rig.node(id)?, inspect::depth(rig, rig.node(id)?));
            if depth > silent_below || (weight == 0.0 && node.kind() == "Clip") {
                continue;
            }
            silent_below = if weight == 0.0 { depth } else { usize::MAX };
            rows.push(vec![
                "  ".repeat(depth) + &inspect::label(rig, node),
                format!("{weight:.3}"),
                describe_time(&time),
            ]);
            for slot in crowd.slots(character, node.layer())?.filter(|_| depth == 0) {
                let title = format!("  slot {} {}", slot.id.serial(), rig.state_name(slot.state)?);
                rows.push(vec![title, format!("{:.3}", slot.weight), describe_time(&slot.time)]);
            }
        }
        let mut lines =
            vec![format!("frame {}  time {:.3}  character {}", self.frame, self.time, character.row())];
        lines.extend(output::table("  ", &rows));
        let recipe: Vec<String> =
            crowd.recipe(character)?.iter().map(|task| describe_task(rig, task)).collect();
        lines.push(format!("  recipe  {}", recipe.join("; ")));
        for (time, event) in &self.events {
            let (kind, key, slot, weight) =
                (event.kind, crowd.event_name(event.key), event.slot.serial(), event.weight);
            let notes = [
                (event.count > 1).then(|| format!(" x{}", event.count)),
                event.interrupted.then(|| " interrupted".to_owned()),
            ];
            lines.push(format!(
                "  event   {kind:?} {key} at {time:.3}, slot {slot}, weight {weight:.3}{}",
                notes.into_iter().flatten().collect::<String>()
            ));
        }
        let held = self.held.iter().flatten();
        lines.extend(
            held.map(|Held { time, edge, reason, .. }| format!("  held    {edge} at {time:.3}: {reason}")),
        );
        let world = crowd.world(character)?;
        if world != throng::Motion::NONE {
            lines.push(format!(
                "  world   {:.3?}, yaw {:.1} degrees",
                world.translation,
                world.yaw.to_degrees()
            ));
        }
        lines.extend(
            self.joints().map(|(name, model)| format!("  joint   {name} {:.4?}", model.translation())),
        );
        Ok(lines)
    }

    fn json(&self) -> Result<Value> {
        let (crowd, rig, character) = (self.crowd, self.crowd.rig(), self.character);
        let (mut layers, mut nodes) = (Vec::new(), Vec::new());
        for (layer, name) in rig.layers() {
            let slots = crowd.slots(character, layer)?.map(|slot| {
                json!({"slot": slot.id.serial(), "state": rig.state_name(slot.state).ok(), "weight": number(slot.weight), "time": slot.time})
            });
            layers.push(json!({"name": name, "slots": slots.collect::<Value>()}));
        }
        for (id, weight, time) in self.playing()? {
            let node = rig.node(id)?;
            let (name, clip) =
                (Some(node.name()).filter(|name| !name.is_empty()), inspect::clip_name(rig, node));
            nodes.push(json!({"index": id.index(), "kind": node.kind(), "name": name, "clip": clip, "weight": number(weight), "time": time}));
        }
        let events = self.events.iter().map(|(time, event)| {
            json!({
                "kind": format!("{:?}", event.kind), "key": crowd.event_name(event.key), "time": time, "weight": number(event.weight),
                "count": event.count, "layer": event.slot.layer().index(), "slot": event.slot.serial(), "interrupted": event.interrupted,
            })
        });
        let motion = |motion: throng::Motion| json!({"translation": numbers(&motion.translation), "yaw": number(motion.yaw)});
        let mut report = json!({
            "frame": self.frame, "time": self.time, "character": character.row(), "layers": layers, "nodes": nodes,
            "recipe": crowd.recipe(character)?.iter().map(|task| task_json(rig, task)).collect::<Value>(),
            "events": events.collect::<Value>(),
            "root_motion": motion(crowd.root_motion(character)?),
            "world": motion(crowd.world(character)?),
            "joints": self.joints().map(|(name, model)| json!({"name": name, "model": pose::columns(&model)})).collect::<Value>(),
        });
        if let Some(held) = &self.held {
            let each = held
                .iter()
                .map(|Held { time, edge, reason, .. }| json!({"edge": edge, "time": time, "reason": reason}));
            report["held_edges"] = each.collect();
        }
        Ok(report)
    }
}

fn describe_time(time: &TimeInfo) -> String {
    let state =
        if time.ended { "ended".to_owned() } else { format!("{:?}, cycles {}", time.looping, time.cycles) };
    let speed = if time.speed == 1.0 { String::new() } else { format!(", speed {:.2}", time.speed) };
    format!("{:.3} / {:.3} s  {state}{speed}", time.position, time.length)
}

fn task_json(rig: &Rig, task: &Task) -> Value {
    match *task {
        Task::Sample { clip, time, weight } => {
            json!({"task": "Sample", "clip": rig.clip(clip).ok().map(|clip| clip.name()), "time": number(time), "weight": number(weight)})
        }
        Task::Merge { weight } => json!({"task": "Merge", "weight": number(weight)}),
        Task::Apply { operation, weight, mask } => {
            let mask = mask.and_then(|mask| rig.masks().nth(mask.index()).map(|(_, name)| name));
            json!({"task": "Apply", "operation": format!("{operation:?}"), "weight": number(weight), "mask": mask})
        }
        Task::Input { index, value } => {
            json!({"task": "Input", "input": rig.modifier_inputs().get(index as usize), "value": number(value)})
        }
        other => json!({"task": format!("{other:?}")}),
    }
}

fn describe_task(rig: &Rig, task: &Task) -> String {
    let json = task_json(rig, task);
    let name =
        ["clip", "operation", "input", "task"].iter().find_map(|key| json[key].as_str()).unwrap_or_default();
    let time = json["time"].as_f64().map(|time| format!(" at {time:.3}"));
    let weight = json["weight"].as_f64().map(|weight| format!(" x {weight:.3}"));
    let mask = json["mask"].as_str().map(|mask| format!(" in {mask}"));
    let value = json["value"].as_f64().map(|value| format!(" = {value:.3}"));
    [Some(name.to_owned()), time, weight, mask, value].into_iter().flatten().collect()
}
