//! `throng export`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use glam::Vec3;
use serde_json::json;
use throng::export::Recorder;

use crate::output;
use crate::show::{self, Show};
use crate::stage::{self, Stage};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    show: show::Arguments,
    /// A .glb file.
    #[arg(long, short, default_value = "crowd.glb")]
    output: PathBuf,
    /// How many characters, in rows.
    #[arg(long, default_value_t = 25)]
    characters: usize,
    /// How many frames.
    #[arg(long, default_value_t = 120)]
    frames: usize,
    /// Frames a second.
    #[arg(long, default_value_t = 30.0)]
    fps: f64,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { characters, frames, fps, ref output, .. } = *arguments;
    // A pipe or a device has no extension.
    let is_glb =
        output.extension().map_or(output.exists(), |extension| extension.eq_ignore_ascii_case("glb"));
    ensure!(is_glb, "{}: the output must end in .glb; the Python package writes USD", output.display());
    ensure!(frames > 0, "--frames must be at least 1");
    let rig = arguments.show.rig(output)?;
    let mut recorder = Recorder::new(&rig, fps).map_err(|error| anyhow!("--fps: {error}"))?;
    output::warn(recorder.warnings());
    let estimate = recorder
        .estimate_glb(characters, frames)
        .map_err(|error| anyhow!("{}: {error}", output.display()))?;
    let mut show = Show::new(&arguments.show, &rig, characters)?;
    if !arguments.json {
        output::tell(&format!(
            "{characters} characters and {frames} frames make about {}",
            output::size(estimate)
        ));
    }

    let stage = Stage::new(&show.crowd, stage::has_meshes(&rig), arguments.show.scatter)?;
    for (index, &character) in show.characters.iter().enumerate() {
        let mut world = show.crowd.world(character)?;
        world.translation = (Vec3::from(world.translation) + stage.place(index)).into();
        show.crowd.set_world(character, world)?;
    }
    for frame in output::progress("playing", frames).wrap_iter(0..frames) {
        show.play_to(arguments.show.time + frame as f64 / fps)?;
        recorder.record(&show.crowd, &show.characters)?;
    }

    let glb = recorder.glb().map_err(|error| anyhow!("{}: {error}", output.display()))?;
    let (bytes, progress) =
        (glb.size(), output::progress("writing, in MB", (glb.size() / 1_000_000) as usize));
    glb.save(output, |done| {
        progress.set_position(done / 1_000_000);
        Ok(())
    })?;
    drop(progress);
    if arguments.json {
        let file = output.to_string_lossy();
        return output::print_json(
            &json!({"file": file, "bytes": bytes, "characters": characters, "frames": frames, "fps": fps}),
        );
    }
    output::tell(&format!("saved {} ({})", output.display(), output::size(bytes)));
    Ok(())
}
