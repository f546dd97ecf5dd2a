//! `throng render`.

mod canvas;
mod colour;
mod daylight;
pub mod lens;
mod meshes;
mod mipmap;
pub mod picture;
mod sticks;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use tiny_skia::Pixmap;

use crate::output;
use crate::show::{self, Show};
use lens::Camera;
use picture::{Painter, Style};

const MOST_PIXELS: u32 = 8_192;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    show: show::Arguments,
    /// A .png or .gif file.
    #[arg(long, short, default_value = "crowd.png")]
    output: PathBuf,
    /// How many characters, in rows. By default 25; or 1 with a script or several frames in a PNG.
    #[arg(long)]
    characters: Option<usize>,
    /// How many frames. A PNG shows them side by side. By default 1, or 50 for a GIF.
    #[arg(long)]
    frames: Option<usize>,
    /// Frames a second.
    #[arg(long, default_value_t = 25.0)]
    fps: f64,
    /// The size in pixels.
    #[arg(long, value_name = "WxH", default_value = "960x540")]
    size: String,
    /// Degrees round from the front.
    #[arg(long, default_value_t = 30.0, allow_hyphen_values = true)]
    angle: f32,
    /// How many times nearer the camera comes, from 0.1 to 10.
    #[arg(long, default_value_t = 1.0)]
    zoom: f32,
    /// From 0 to 1: how much each character's own colour tints its greys and whites. By default, only the built-in
    /// shirt is tinted.
    #[arg(long, conflicts_with = "skeleton")]
    tint: Option<f32>,
    /// Draw the bones, and not the meshes.
    #[arg(long)]
    skeleton: bool,
}

impl Arguments {
    fn style(&self) -> Style {
        match self.tint {
            _ if self.skeleton => Style::Skeleton,
            None if self.show.input.file.is_none() => Style::Shirts,
            tint => Style::Meshes(tint.unwrap_or(0.0)),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { fps, angle, zoom, ref output, .. } = *arguments;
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
    ensure!((0.1..=10.0).contains(&zoom), "--zoom must be from 0.1 to 10");
    ensure!(arguments.tint.is_none_or(|tint| (0.0..=1.0).contains(&tint)), "--tint must be from 0 to 1");
    ensure!(angle.is_finite(), "--angle must be finite");

    let is_alone = (!is_gif && frames > 1) || arguments.show.script.is_given();
    let count = arguments.characters.unwrap_or(if is_alone { 1 } else { 25 });
    let rig = arguments.show.rig(output)?;
    // Too many are refused before any is spawned.
    rig.pose_buffer(throng::Space::Model, count)?;
    let mut show = Show::new(&arguments.show, &rig, count)?;
    let mut painter = Painter::new(&show.crowd, &arguments.style(), arguments.show.scatter)?;
    let progress = output::progress("drawing", frames);
    let mut draw = |frame: usize, pixels: [u32; 2]| {
        progress.inc(1);
        show.play_to(arguments.show.time + frame as f64 / fps)?;
        // The camera follows the first character.
        let shift = Vec3::from(show.crowd.world(show.characters[0])?.translation).with_y(0.0);
        let angles = [angle, if count > 1 { 20.0 } else { 10.0 }];
        painter.draw(&mut show.crowd, &Camera { angles, zoom, pixels, shift })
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

/// The frames in rows, from the top left.
fn contact_sheet(
    frames: usize,
    [width, height]: [u32; 2],
    mut draw: impl FnMut(usize, [u32; 2]) -> Result<Pixmap>,
) -> Result<Pixmap> {
    let rows =
        ((frames as f32 * height as f32 / width as f32 * 0.75).sqrt().round() as u32).clamp(1, frames as u32);
    let columns = (frames as u32).div_ceil(rows);
    // Full rows may hold them all in fewer.
    let rows = (frames as u32).div_ceil(columns);
    let mut sheet = Pixmap::new(width, height).context("the picture has no area")?;
    sheet.fill(tiny_skia::Color::BLACK);
    for frame in 0..frames as u32 {
        // Tiles differ by a pixel, so that they leave no strip at the edge.
        let [left, right] = [0, 1].map(|side| (frame % columns + side) * width / columns);
        let [top, bottom] = [0, 1].map(|side| (frame / columns + side) * height / rows);
        let tile = draw(frame as usize, [right - left, bottom - top])?;
        let (paint, transform) = (tiny_skia::PixmapPaint::default(), tiny_skia::Transform::identity());
        sheet.draw_pixmap(left as i32, top as i32, tile.as_ref(), &paint, transform, None);
    }
    Ok(sheet)
}
