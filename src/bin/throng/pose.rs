//! `throng pose`.

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use throng::def::{ClipDef, RigDef};
use throng::{ClipId, Evaluator, Matrix, Operation, RawClip, Recipes, Rig, Space, Task};

use crate::input::{Input, Loaded};
use crate::output::{self, number, numbers};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The clip's name.
    #[arg(long, group = "which")]
    clip: Option<String>,
    /// The clip's index, from 0.
    #[arg(long, group = "which")]
    clip_index: Option<usize>,
    /// Seconds, which are clamped to the clip's keys. For an asset they are those of the file's timeline.
    #[arg(long, value_delimiter = ',', default_value = "0", allow_hyphen_values = true)]
    time: Vec<f64>,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

struct Subject {
    rig: Rig,
    clip: ClipId,
    name: String,
    index: usize,
    /// The joints that are listed.
    shown: Vec<bool>,
    /// Where the clip starts, in the seconds of `--time`.
    start: f64,
}

/// The clip's own range, and as much of its keys outside that as the times ask for.
fn range_for(clip: &RawClip, times: &[f64]) -> [f64; 2] {
    let [first, last] = clip.key_range().map(f64::from);
    let within = times.iter().map(|time| (time - clip.exact_start()).clamp(first, last));
    within.fold([0.0, clip.length.into()], |[start, end], time| [start.min(time), end.max(time)])
}

fn subject(arguments: &Arguments, loaded: Loaded) -> Result<Subject> {
    let no_such =
        |count: usize| anyhow!("there is no clip {}; it has {count}", arguments.clip_index.unwrap_or(0));
    match loaded {
        Loaded::Asset(asset) => {
            let index = arguments
                .clip
                .as_ref()
                .map(|name| asset.find_clip(name))
                .transpose()?
                .or(arguments.clip_index)
                .unwrap_or(0);
            let name = asset.clips.get(index).ok_or_else(|| no_such(asset.clips.len()))?.name.clone();
            let [from, to] = range_for(&asset.clips[index], &arguments.time);
            let own = if name.is_empty() { format!("#{index}") } else { name.clone() };
            let mut def = ClipDef::new(&own).source(format!("#{index}"));
            def.trim = (from < to).then_some([from, to]);
            let (rig, start) =
                (RigDef::new().clip(def).build_on(&asset)?, asset.clips[index].exact_start() + from);
            Ok(Subject { clip: rig.find_clip(&own)?, rig, name, index, shown: asset.used_joints(), start })
        }
        Loaded::Rig(rig) => {
            let named = arguments.clip.as_ref().map(|name| rig.find_clip(name)).transpose()?;
            let index =
                rig.clips().position(|(id, _)| Some(id) == named).or(arguments.clip_index).unwrap_or(0);
            let (clip, info) = rig.clips().nth(index).ok_or_else(|| no_such(rig.clips().len()))?;
            let (name, shown) = (info.name().to_owned(), vec![true; rig.skeleton().joints().len()]);
            Ok(Subject { rig, clip, name, index, shown, start: 0.0 })
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.time.iter().all(|time| time.is_finite()), "--time must be finite");
    let Subject { rig, clip, name, index, shown, start } =
        subject(arguments, arguments.input.load()?).map_err(|error| arguments.input.blame(error))?;
    output::warn(rig.warnings());
    let info = rig.clip(clip)?;
    let mut recipes = Recipes::new(&rig);
    for &time in &arguments.time {
        // Not clamped to the length here, as a key at the very end may lie a rounding beyond it.
        let sample = Task::Sample { clip, time: (time - start).clamp(0.0, 1e9) as f32, weight: 1.0 };
        let on_rest =
            [Task::Begin, sample, Task::Apply { operation: Operation::Add, weight: 1.0, mask: None }];
        recipes.push(if info.is_additive() { &on_rest } else { &on_rest[1..2] })?;
    }
    let (mut models, mut skinning) =
        (rig.pose_buffer(Space::Model, recipes.len())?, rig.pose_buffer(Space::Skinning, recipes.len())?);
    let mut evaluator = Evaluator::new(&rig);
    evaluator.evaluate(&recipes, &mut models)?;
    evaluator.evaluate(&recipes, &mut skinning)?;

    let joints = |pose| {
        rig.skeleton()
            .joints()
            .iter()
            .zip(models.matrices(pose))
            .zip(&shown)
            .filter(|item| *item.1)
            .map(|item| item.0)
    };
    if !arguments.json {
        return arguments.time.iter().enumerate().try_for_each(|(pose, time)| {
            let rows = joints(pose).map(|(joint, model)| {
                [joint.name.clone()]
                    .into_iter()
                    .chain(model.translation().map(|v| format!("{v:10.4}")))
                    .collect()
            });
            let curves = rig
                .curves()
                .iter()
                .zip(models.curves(pose))
                .map(|(curve, value)| vec![curve.name.clone(), format!("{value:10.4}")]);
            let heading = format!(
                "{} at {} s: positions in model space",
                info.name(),
                time.clamp(start, start + info.length())
            );
            output::print(
                [heading].into_iter().chain(output::table("  ", &rows.chain(curves).collect::<Vec<_>>())),
            )
        });
    }
    let samples = arguments.time.iter().enumerate().map(|(pose, time)| {
        let joints = joints(pose).map(|(joint, model)| {
            json!({"name": Some(&joint.name).filter(|name| !name.is_empty()), "node": joint.node, "model": columns(model)})
        });
        let mut matrices = skinning.matrices(pose).iter().map(|matrix| numbers(matrix.rows.as_flattened()));
        let skins = rig.skins().iter().filter(|skin| !skin.is_for_props);
        let skins: Value = skins.map(|skin| matrices.by_ref().take(skin.joints.len()).collect::<Value>()).collect();
        let curves = rig.curves().iter().zip(models.curves(pose)).map(|(curve, &value)| (curve.name.clone(), number(value)));
        json!({
            "clip": Some(&name).filter(|name| !name.is_empty()),
            "clip_index": index,
            "time": time,
            "joints": joints.collect::<Value>(),
            "skins": skins,
            "curves": curves.collect::<Value>(),
        })
    });
    output::print_json(&json!({"samples": samples.collect::<Value>()}))
}

/// The 16 numbers of a matrix, column by column.
pub fn columns(matrix: &Matrix) -> Value {
    numbers(&glam::Mat4::from(*matrix).to_cols_array())
}
