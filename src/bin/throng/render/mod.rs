//! `throng render`.

pub mod picture;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use throng::def::{FadeCurve, ParameterType};
use throng::{Asset, Character, Crowd, LayerId, Matrix, NodeId, PoseBuffer, RawClip, Rig, Space, mannequin};
use tiny_skia::Pixmap;

use crate::input::{self, Input};
use crate::output;
use crate::script::{self, Script};
use picture::{Camera, Stage, pose_in_world};

const MOST_PIXELS: u32 = 8_192;
/// The `speed` at which the built-in graph walks.
const WALKING_SPEED: f32 = 1.4;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A .png or .gif file.
    #[arg(long, short, default_value = "crowd.png")]
    output: PathBuf,
    /// Play this clip, in place of the rig's graph or an asset's first clip.
    #[arg(long)]
    clip: Option<String>,
    #[command(flatten)]
    script: script::Arguments,
    /// How many characters, in rows. By default 25; or 1 with a script or several frames in a PNG.
    #[arg(long)]
    characters: Option<usize>,
    /// How many frames. A PNG shows them side by side. By default 1, or 50 for a GIF.
    #[arg(long)]
    frames: Option<usize>,
    /// Frames a second.
    #[arg(long, default_value_t = 25.0)]
    fps: f64,
    /// Seconds to play before the first frame.
    #[arg(long, default_value_t = 0.0)]
    time: f64,
    /// The size in pixels.
    #[arg(long, value_name = "WxH", default_value = "960x540")]
    size: String,
    /// Degrees round from the front.
    #[arg(long, default_value_t = 30.0, allow_hyphen_values = true)]
    angle: f32,
    /// Chooses each character's phase; the first starts at 0.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Show {
    crowd: Crowd,
    characters: Vec<Character>,
    script: Script,
    poses: PoseBuffer,
    worlds: Vec<Matrix>,
    time: f64,
}

impl Show {
    /// Plays on to a time, in steps no longer than a game's.
    fn play_to(&mut self, end: f64) -> Result<()> {
        loop {
            self.script.apply(self.time, &mut self.crowd, &self.characters)?;
            let dt = (end - self.time).min(if self.script.is_empty() && end - self.time > 60.0 {
                end - self.time - 10.0
            } else {
                1.0 / 60.0
            });
            self.crowd.step(dt)?;
            self.time += dt;
            if self.time >= end - 1e-9 {
                self.worlds = pose_in_world(&mut self.crowd, &mut self.poses)?;
                return Ok(());
            }
        }
    }

    /// With the camera following the first character.
    fn draw(&self, stage: &Stage, angle: f32, pixels: [u32; 2]) -> Result<Pixmap> {
        let worlds = &self.worlds;
        let shift = Vec3::from(worlds[0].translation()).with_y(0.0);
        stage.draw(
            &Camera { angles: [angle, if worlds.len() > 1 { 20.0 } else { 10.0 }], pixels, shift },
            &self.poses,
            worlds,
        )
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fps, time, angle, ref output, .. } = *arguments;
    let is_gif =
        match output.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("gif") => true,
            Some("png") => false,
            _ => bail!("{}: the output must end in .png or .gif", output.display()),
        };
    let side = |text: &str| text.parse().ok().filter(|pixels| (16..=MOST_PIXELS).contains(pixels));
    let size =
        arguments.size.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    let size = size
        .with_context(|| format!("--size must be like 960x540, with each side from 16 to {MOST_PIXELS}"))?;
    let frames = arguments.frames.unwrap_or(if is_gif { 50 } else { 1 });
    ensure!(
        (1..=if is_gif { 10_000 } else { 144 }).contains(&frames),
        "--frames must be from 1 to 144, or to 10,000 for a GIF"
    );
    ensure!((0.1..=100.0).contains(&fps), "--fps must be from 0.1 to 100");
    ensure!(
        (0.0..=throng::limits::SECONDS).contains(&time),
        "--time must be from 0 to {}",
        throng::limits::SECONDS
    );
    ensure!(angle.is_finite(), "--angle must be finite");

    output::check_writable(output)?;
    let mut show = prepare(arguments, !is_gif && frames > 1)?;
    show.play_to(time)?;
    let count = show.characters.len();
    let stage = Stage::new(show.crowd.rig(), &show.poses, count, (count as f64).sqrt().ceil() as usize);
    let progress = output::progress("drawing", frames);
    let mut draw = |frame: usize, pixels: [u32; 2]| {
        progress.inc(1);
        show.play_to(time + frame as f64 / fps)?;
        show.draw(&stage, angle, pixels)
    };
    output::write_file(output, |file| {
        if !is_gif {
            return Ok(file.write_all(&contact_sheet(frames, size, draw)?.encode_png()?)?);
        }
        let [width, height] = size.map(|pixels| pixels as u16);
        let mut encoder = gif::Encoder::new(file, width, height, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for frame in 0..frames {
            let picture = gif::Frame::from_rgba_speed(width, height, draw(frame, size)?.data_mut(), 20);
            encoder.write_frame(&gif::Frame { delay: (100.0 / fps).round() as u16, ..picture })?;
        }
        encoder.into_inner()?;
        Ok(())
    })?;
    drop(progress);
    output::print([format!("saved {}", output.display())])
}

/// One that loops a clip. A humanoid with none that moves walks by the built-in character's graph.
fn rig_of_asset(input: &Input, asset: &Asset, clip: Option<&str>) -> Result<Rig> {
    let has_own =
        asset.clips.iter().any(RawClip::moves) || clip.is_some_and(|name| asset.find_clip(name).is_ok());
    if has_own || asset.find_humanoid().is_err() {
        return input.build(&input::lone_clip(asset, clip).map_err(|error| input.blame(error))?, asset);
    }
    let mut def = mannequin::varied_def();
    for speed in def.parameters.iter_mut().filter(|parameter| parameter.key == "speed") {
        speed.value = ParameterType::Float(WALKING_SPEED);
    }
    input.compile(|| mannequin::build_on(&def, asset))
}

fn prepare(arguments: &Arguments, is_sheet: bool) -> Result<Show> {
    let clip = arguments.clip.as_deref();
    let rig = arguments.input.rig_by(|asset| rig_of_asset(&arguments.input, asset, clip))?;
    let count = arguments.characters.unwrap_or(if is_sheet || arguments.script.is_given() { 1 } else { 25 });
    ensure!(count > 0, "--characters must be at least 1");
    let poses = rig.pose_buffer(Space::Model, count)?;
    let mut crowd = Crowd::new(&rig);
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(count)?;
    if let Some(name) = clip.filter(|_| rig.nodes().len() > 2 || rig.clips().len() > 1) {
        let clip = rig.find_clip(name)?;
        characters.iter().try_for_each(|&character| {
            crowd.play_clip(character, LayerId::BASE, clip, 0.0, FadeCurve::Linear)
        })?;
        crowd.step(0.0)?;
    }
    let mut random = fastrand::Rng::with_seed(arguments.seed);
    for &character in &characters[1..] {
        let length = crowd.time_info(character, NodeId::BASE)?.map_or(0.0, |time| time.length);
        crowd.seek(character, NodeId::BASE, random.f64() * length)?;
    }
    Ok(Show {
        script: Script::new(&arguments.script, &mut crowd)?,
        crowd,
        characters,
        poses,
        worlds: Vec::new(),
        time: 0.0,
    })
}

/// The frames in rows, from the top left.
fn contact_sheet(
    frames: usize,
    [width, height]: [u32; 2],
    mut draw: impl FnMut(usize, [u32; 2]) -> Result<Pixmap>,
) -> Result<Pixmap> {
    let rows =
        ((frames as f32 * height as f32 / width as f32 * 0.75).sqrt().round() as u32).clamp(1, frames as u32);
    let columns = (frames as u32).div_ceil(rows);
    let tile = [(width / columns).max(1), (height / rows).max(1)];
    let mut sheet = Pixmap::new(width, height).context("the picture has no area")?;
    sheet.fill(tiny_skia::Color::BLACK);
    for frame in 0..frames as u32 {
        let (x, y) = (frame % columns * tile[0], frame / columns * tile[1]);
        let (paint, transform) = (tiny_skia::PixmapPaint::default(), tiny_skia::Transform::identity());
        sheet.draw_pixmap(x as i32, y as i32, draw(frame as usize, tile)?.as_ref(), &paint, transform, None);
    }
    Ok(sheet)
}
