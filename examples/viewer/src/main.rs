//! A viewer for throng's crowds, and an example of drawing them.

mod camera;
#[cfg(test)]
#[path = "../../../tests/common/flag.rs"]
mod flag;
mod gpu;
mod offscreen;
#[path = "../../../src/base/output_file.rs"]
mod output_file;
mod scenes;
mod show;
mod window;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use throng::Trigger;
use throng::def::ParameterType;

use scenes::Kind;
use show::Show;

/// Shows a crowd in a window; with --output, draws it to files instead.
#[derive(Clone, Parser)]
struct Arguments {
    /// For the gallery or the plaza: an asset, a rig file or a baked rig; by default the built-in character.
    file: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "gallery")]
    scene: Kind,
    /// By default, the scene's own count.
    #[arg(long)]
    characters: Option<usize>,
    /// Give everyone a parameter, as KEY=VALUE, KEY=X,Y[,Z] or a trigger's KEY.
    #[arg(long)]
    set: Vec<String>,
    /// Seconds to play first.
    #[arg(long, default_value_t = 0)]
    skip: u16,
    /// A .gif, or a .png; several PNG frames are numbered.
    #[arg(long, short)]
    output: Option<PathBuf>,
    /// Only run the scene, and print its figures.
    #[arg(long, conflicts_with = "output")]
    no_render: bool,
    /// How many frames to draw or to run.
    #[arg(long, default_value_t = 1, default_value_if("no_render", "true", "500"), value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Frames a second, with no window.
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u16).range(1..=100))]
    fps: u16,
    /// In pixels.
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
}

fn size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| text.parse().ok().filter(|pixels| (16..=4_096).contains(pixels));
    text.split_once('x')
        .and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .context("expected a size like 1280x720, from 16 to 4096 a side")
}

impl Arguments {
    fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    fn open(&self) -> Result<Show> {
        let mut show = Show::new(scenes::open(self.scene, self.file.as_deref(), self.characters)?)?;
        for setting in &self.set {
            set(&mut show, setting).with_context(|| format!("--set {setting}"))?;
        }
        Ok(show)
    }
}

fn set(show: &mut Show, setting: &str) -> Result<()> {
    let ((key, value), crowd) = (setting.split_once('=').unwrap_or((setting, "")), &mut show.stage.crowd);
    let keys = || crowd.parameters().map(|def| def.key.as_str()).collect::<Vec<_>>().join(", ");
    let kind = crowd
        .parameters()
        .find(|def| def.key == key)
        .with_context(|| format!("the rig's keys are: {}", keys()))?
        .value;
    let parts: Vec<&str> = value.split(',').collect();
    for &character in &show.stage.characters {
        match (kind, &parts[..]) {
            (ParameterType::Float(_), _) => crowd.set_by_key(character, key, value.parse::<f32>()?),
            (ParameterType::Vec2(..), [x, y]) => {
                crowd.set_by_key(character, key, [x.parse::<f32>()?, y.parse()?])
            }
            (ParameterType::Vec3(..), [x, y, z]) => {
                crowd.set_by_key(character, key, [x.parse::<f32>()?, y.parse()?, z.parse()?])
            }
            (ParameterType::Int(_), _) => crowd.set_by_key(character, key, value.parse::<i32>()?),
            (ParameterType::Bool(_), _) => crowd.set_by_key(character, key, value.parse::<bool>()?),
            (ParameterType::Trigger, _) => crowd.set_by_key(character, key, Trigger(true)),
            _ => bail!("{value:?} is not a {kind}"),
        }?;
    }
    // Entry edges may now choose another state, which would start everyone in step.
    crowd.step(0.0)?;
    show.stage.stagger()
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let opens_files = matches!(arguments.scene, Kind::Gallery | Kind::Plaza);
    ensure!(arguments.file.is_none() || opens_files, "only the gallery and the plaza open a file");
    let (mut show, dt) = (arguments.open()?, 1.0 / f32::from(arguments.fps));
    for _ in 0..u32::from(arguments.skip) * u32::from(arguments.fps) {
        show.frame(dt, arguments.aspect())?;
    }
    match &arguments.output {
        Some(path) => offscreen::record(&mut show, &arguments, path)?,
        None if arguments.no_render => {
            let mut took = Duration::ZERO;
            for _ in 0..arguments.frames {
                show.frame(dt, arguments.aspect())?;
                took += show.took;
            }
            println!(
                "{} characters: animation takes {:.2?} a frame",
                show.stage.characters.len(),
                took / arguments.frames
            );
        }
        None => return window::run(show, arguments),
    }
    println!("{}", show.scene.figures());
    Ok(())
}
