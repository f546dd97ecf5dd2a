//! `throng bench`.

pub mod measure;
mod wire;
pub mod workload;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde_json::json;
use throng::{Asset, Execution, Simd, Space, mannequin};

use crate::input::{Input, Loaded};
use crate::output;
use workload::{Kind, Workload};

const MOST_THREADS: usize = 1_024;
const MOST_FRAMES: usize = 10_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The work in a frame.
    #[arg(long, value_enum, default_value = "blend2")]
    workload: Kind,
    /// The clips to use; by default the first three.
    #[arg(long, value_delimiter = ',')]
    clips: Vec<String>,
    /// How many characters; by default 10,000, or 1,000,000 for million.
    #[arg(long)]
    characters: Option<usize>,
    /// How many threads; by default one a core.
    #[arg(long)]
    threads: Option<usize>,
    /// For the blend workload: the clips that each character samples.
    #[arg(long, default_value_t = 4)]
    depth: usize,
    /// Frames to time, after some to warm up.
    #[arg(long, default_value_t = 120)]
    frames: usize,
    /// Chooses phases, parameters and orders.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The instructions to use.
    #[arg(long, value_enum, default_value = "auto")]
    simd: SimdChoice,
    /// Also encode and decode every frame, pose a receiver and compare, and time a snapshot.
    #[arg(long)]
    wire: bool,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SimdChoice {
    Auto,
    Portable,
}

/// The asset, and the indices of the clips to use.
fn subject(arguments: &Arguments) -> Result<(Asset, Vec<usize>)> {
    let is_plain = arguments.input.file.is_none() && arguments.clips.is_empty();
    ensure!(
        is_plain || !arguments.workload.is_game(),
        "game and million use the built-in character, with no FILE and no --clips"
    );
    let (asset, names) = match arguments.input.file.is_some().then(|| arguments.input.load()).transpose()? {
        Some(Loaded::Asset(asset)) => (*asset, arguments.clips.clone()),
        Some(Loaded::Rig(_)) => bail!(
            "{}: bench takes an asset, as each workload has its own graph",
            arguments.input.name().display()
        ),
        None if is_plain => (mannequin::asset(), ["walk", "run", "run_left"].map(String::from).into()),
        None => (mannequin::asset(), arguments.clips.clone()),
    };
    output::warn(&asset.warnings);
    let named =
        names.iter().map(|name| asset.find_clip(name).map_err(|error| arguments.input.blame(error.into())));
    let clips = if names.is_empty() {
        (0..asset.clips.len().min(3)).collect()
    } else {
        named.collect::<Result<_>>()?
    };
    Ok((asset, clips))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { workload: kind, frames, seed, depth, .. } = *arguments;
    let threads =
        arguments.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let characters = arguments.characters.unwrap_or(if kind == Kind::Million { 1_000_000 } else { 10_000 });
    ensure!((1..=MOST_THREADS).contains(&threads), "--threads must be from 1 to {MOST_THREADS}");
    ensure!((1..=MOST_FRAMES).contains(&frames), "--frames must be from 1 to {MOST_FRAMES}");
    let (asset, clips) = subject(arguments)?;
    let rigs = kind.rigs(&asset, &clips, depth).map_err(|error| arguments.input.blame(error))?;
    let simd = if arguments.simd == SimdChoice::Auto { Simd::Auto } else { Simd::Portable };
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?);
    let execution = Execution::default().pool(pool.clone()).simd(simd);
    let mut workload = Workload::new(kind, &rigs, characters, &execution, seed, Space::Skinning)?;
    let mut wire = arguments.wire.then(|| wire::Wire::new(&mut workload, &execution)).transpose()?;
    // The game's orders take a while to spread its characters over its states.
    let warm_up = if kind.is_game() { 120 } else { 20 };
    // The host's thread is one of the pool's, so that exactly that many threads work.
    let measurement = pool.install(|| {
        measure::measure(&mut workload, warm_up, frames, |workload| {
            wire.as_mut().map_or(Ok(()), |wire| wire.frame(workload))
        })
    })?;

    let (name, joints) = (format!("{kind:?}").to_lowercase(), rigs[0].pose_len(Space::Skinning) / 12);
    if !arguments.json {
        let title = format!(
            "{name}: {characters} characters of {joints} joints, threads {threads}, {}, {frames} frames",
            simd.name()
        );
        return output::print(
            [title].into_iter().chain(measurement.lines()).chain(wire.iter().flat_map(wire::Wire::lines)),
        );
    }
    let mut report = json!({"workload": name, "characters": characters, "joints": joints, "threads": threads, "simd": simd.name()});
    for mut more in [measurement.json()].into_iter().chain(wire.as_ref().map(wire::Wire::json)) {
        report
            .as_object_mut()
            .zip(more.as_object_mut())
            .into_iter()
            .for_each(|(report, more)| report.append(more));
    }
    output::print_json(&report)
}
