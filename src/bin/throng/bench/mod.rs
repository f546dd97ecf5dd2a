//! `throng bench`.

mod link;
pub mod measure;
mod orders;
mod sweep;
mod terrain;
mod view;
mod wire;
pub mod workload;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use throng::limits::CHILDREN;
use throng::{Asset, Execution, Rig, Simd, Space, mannequin};

use crate::input::{Input, Loaded};
use crate::output;
use workload::{Kind, Workload};

const MOST_THREADS: usize = 1_024;
/// A search stops here, at some gigabytes of poses.
const MOST_FITTED: usize = 4_000_000;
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
    /// How many characters; by default 10,000, or 1,000,000 for million and drawn. A list sweeps.
    #[arg(long, value_delimiter = ',')]
    characters: Vec<usize>,
    /// How many threads; by default one a core. A list sweeps.
    #[arg(long, value_delimiter = ',')]
    threads: Vec<usize>,
    /// For the blend workload: the clips that each character samples; by default 4. A list sweeps.
    #[arg(long, value_delimiter = ',')]
    depth: Vec<usize>,
    /// Find the largest crowd whose median frame takes at most this many milliseconds.
    #[arg(long, value_name = "MS", conflicts_with = "characters")]
    budget: Option<f64>,
    /// Write a row for each run to this file.
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Plot the runs in this file.
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Frames to time.
    #[arg(long, default_value_t = 120)]
    frames: usize,
    /// Frames to run first; by default 20, or 120 for game, million, drawn and rig.
    #[arg(long)]
    warm_up: Option<u16>,
    /// Chooses phases, parameters and orders.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The instructions to use.
    #[arg(long, value_enum, default_value = "auto")]
    simd: SimdChoice,
    /// Also replicate the crowd, pose a receiver and compare, and time a snapshot.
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
    Avx2,
    Avx512,
}

/// The asset, and the indices of the clips to use.
fn subject(arguments: &Arguments) -> Result<(Asset, Vec<usize>)> {
    let is_plain = arguments.input.file.is_none() && arguments.clips.is_empty();
    ensure!(
        is_plain || !arguments.workload.is_game(),
        "game, million and drawn use the built-in character, with no FILE and no --clips"
    );
    let (asset, names) = match arguments.input.file.is_some().then(|| arguments.input.load()).transpose()? {
        Some(Loaded::Asset(asset)) => (*asset, arguments.clips.clone()),
        Some(Loaded::Rig(_)) => bail!(
            "{}: this workload has a graph of its own, and takes an asset; to time a rig, give --workload rig",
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

/// The rig whose own graph is timed.
fn own_rig(arguments: &Arguments) -> Result<Rig> {
    ensure!(arguments.clips.is_empty(), "--clips is not for --workload rig, whose graph names its clips");
    arguments.input.rig(|_| bail!("--workload rig takes a rig file or a baked rig, and this is an asset"))
}

/// One measurement, as JSON and as lines.
fn run_one(
    arguments: &Arguments,
    rigs: &[Rig],
    characters: usize,
    threads: usize,
    depth: usize,
) -> Result<(Value, Vec<String>)> {
    let Arguments { workload: kind, frames, seed, .. } = *arguments;
    let simd = match arguments.simd {
        SimdChoice::Auto => Simd::Auto,
        SimdChoice::Portable => Simd::Portable,
        SimdChoice::Avx2 => Simd::Avx2,
        SimdChoice::Avx512 => Simd::Avx512,
    };
    ensure!(
        simd.is_available(),
        "this processor lacks that back end; the widest that it has is {}",
        Simd::Auto.name()
    );
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?);
    let execution = Execution::default().pool(pool.clone()).simd(simd);
    let mut workload = Workload::new(kind, rigs, characters, &execution, seed, Space::Skinning)?;
    let mut wire = arguments.wire.then(|| wire::Wire::new(&mut workload, &execution)).transpose()?;
    // Orders take a while to spread the characters over the states.
    let warm_up = arguments.warm_up.map_or(if kind.has_orders() { 120 } else { 20 }, usize::from);
    let after_frame =
        |workload: &Workload, is_timed| wire.as_mut().map_or(Ok(()), |wire| wire.frame(workload, is_timed));
    // The host's thread is one of the pool's, so that exactly that many threads work.
    let measurement = pool.install(|| measure::measure(&mut workload, warm_up, frames, after_frame))?;

    wire.iter_mut().try_for_each(|wire| wire.finish(&workload))?;

    let (name, joints) = (format!("{kind:?}").to_lowercase(), rigs[0].pose_len(Space::Skinning) / 12);
    let title = format!(
        "{name}: {characters} characters of {joints} joints, threads {threads}, {}, {frames} frames",
        simd.name()
    );
    let lines = [title].into_iter().chain(measurement.lines()).chain(wire.iter().flat_map(wire::Wire::lines));
    let mut report = json!({"workload": name, "characters": characters, "joints": joints, "threads": threads, "simd": simd.name()});
    let depth = (kind == Kind::Blend).then(|| json!({"depth": depth}));
    for mut more in depth.into_iter().chain([measurement.json()]).chain(wire.as_ref().map(wire::Wire::json)) {
        report
            .as_object_mut()
            .zip(more.as_object_mut())
            .into_iter()
            .for_each(|(report, more)| report.append(more));
    }
    Ok((report, lines.collect()))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let kind = arguments.workload;
    let or = |given: &[usize], default: usize| if given.is_empty() { vec![default] } else { given.to_vec() };
    let threads = or(&arguments.threads, std::thread::available_parallelism().map_or(1, usize::from));
    let characters = or(&arguments.characters, if kind.has_levels() { 1_000_000 } else { 10_000 });
    ensure!(
        threads.iter().all(|threads| (1..=MOST_THREADS).contains(threads)),
        "--threads must be from 1 to {MOST_THREADS}"
    );
    ensure!((1..=MOST_FRAMES).contains(&arguments.frames), "--frames must be from 1 to {MOST_FRAMES}");
    ensure!(arguments.depth.is_empty() || kind == Kind::Blend, "--depth is for --workload blend");
    ensure!(
        arguments.depth.iter().all(|depth| (1..=CHILDREN).contains(depth)),
        "--depth must be from 1 to {CHILDREN}"
    );
    ensure!(
        arguments.budget.is_none_or(|budget| budget > 0.0 && budget <= 1e3),
        "--budget must be above 0, and at most 1,000 ms"
    );
    arguments.csv.iter().chain(&arguments.svg).try_for_each(|path| output::check_writable(path))?;
    let subject = (kind != Kind::Rig).then(|| subject(arguments)).transpose()?;

    let (mut runs, mut lines) = (Vec::new(), Vec::new());
    for depth in or(&arguments.depth, 4) {
        let rigs = match &subject {
            Some((asset, clips)) => {
                kind.rigs(asset, clips, depth).map_err(|error| arguments.input.blame(error))?
            }
            None => vec![own_rig(arguments)?],
        };
        for &threads in &threads {
            let frame_ms = |count| {
                Ok(run_one(arguments, &rigs, count, threads, depth)?.0["frame_ms"]["median"]
                    .as_f64()
                    .unwrap_or(0.0))
            };
            let fitted = arguments
                .budget
                .map(|budget| sweep::largest_fit(budget, MOST_FITTED, frame_ms))
                .transpose()?;
            for count in fitted.map_or(characters.clone(), |count| vec![count]) {
                let report;
                (report, lines) = run_one(arguments, &rigs, count, threads, depth)?;
                runs.push(report);
            }
        }
    }
    let rows = sweep::rows(&runs);
    let csv = || rows.iter().map(|row| row.join(",") + "\n").collect::<String>();
    for (path, text) in [(&arguments.csv, csv()), (&arguments.svg, sweep::svg(&runs))] {
        path.iter()
            .try_for_each(|path| output::write_file(path, |file| Ok(file.write_all(text.as_bytes())?)))?;
    }
    match (&runs[..], arguments.json) {
        ([only], true) => output::print_json(only),
        (_, true) => output::print_json(&json!({"runs": runs})),
        (_, false) => {
            let heading = arguments.budget.map(|budget| format!("the largest crowd that fits {budget} ms:"));
            output::print(heading.into_iter().chain(if runs.len() == 1 {
                lines
            } else {
                output::table("", &rows)
            }))
        }
    }
}
