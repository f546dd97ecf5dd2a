//! The `throng` command line. It uses the library's public API and nothing else.

mod bake;
mod bench;
mod demo;
mod export;
mod input;
mod inspect;
mod output;
#[path = "../../base/output_file.rs"]
mod output_file;
mod pose;
mod render;
mod run;
mod script;
mod show;
mod stage;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A data-oriented, job-parallel crowd animation engine.
///
/// With no command it animates 10,000 built-in characters, times each phase, and saves crowd.png.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Show what an asset or a rig holds: joints, the parts of a humanoid, clips, parameters and the graph.
    Inspect(inspect::Arguments),
    /// Print a clip's joints and skinning matrices at given times.
    Pose(pose::Arguments),
    /// Step a crowd from a script, and print its weights, time, events and recipes.
    Run(run::Arguments),
    /// Draw a crowd to a PNG or a GIF, with no GPU. A humanoid with no clips gets the built-in ones.
    Render(render::Arguments),
    /// Write an animated crowd as a glTF file, for Blender, three.js or any engine.
    Export(export::Arguments),
    /// Compile a rig or an asset into one file that loads at once.
    Bake(bake::Arguments),
    /// Time a workload.
    Bench(bench::Arguments),
}

/// Zones are sent only while a profiler listens. A run that is to be captured whole waits for one.
#[cfg(feature = "tracy")]
fn start_profiler() -> tracy_client::Client {
    let client = tracy_client::Client::start();
    while std::env::var_os("TRACY_NO_EXIT").is_some_and(|value| value == "1")
        && !tracy_client::Client::is_connected()
    {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    client
}

fn main() -> ExitCode {
    #[cfg(feature = "tracy")]
    let _client = start_profiler();
    let result = match Arguments::parse().command {
        None => demo::run(),
        Some(Command::Inspect(arguments)) => inspect::run(&arguments),
        Some(Command::Pose(arguments)) => pose::run(&arguments),
        Some(Command::Run(arguments)) => run::run(&arguments),
        Some(Command::Render(arguments)) => render::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::Bake(arguments)) => bake::run(&arguments),
        Some(Command::Bench(arguments)) => bench::run(&arguments),
    };
    match result {
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_none_or(|cause| cause.kind() != ErrorKind::BrokenPipe) =>
        {
            output::complain("error", &format!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
