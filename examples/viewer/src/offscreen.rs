//! Frames to PNG files or a GIF, with no window.

use std::path::Path;

use anyhow::{Context, Result, bail};
use eframe::wgpu;

use crate::Arguments;
use crate::gpu::{Renderer, Target};
use crate::show::Show;

pub const NO_ADAPTER: &str = "no graphics adapter was found. With no GPU, install Mesa's software driver: on Debian or Ubuntu, \
    `apt install mesa-vulkan-drivers`. A scene also runs without drawing, with --no-render";

pub fn device() -> Result<(wgpu::Device, wgpu::Queue)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter =
        pollster::block_on(instance.request_adapter(&Default::default())).ok().context(NO_ADAPTER)?;
    Ok(pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_limits: adapter.limits(),
        ..Default::default()
    }))?)
}

/// Four bytes a pixel.
pub fn read(device: &wgpu::Device, queue: &wgpu::Queue, target: &Target) -> Result<Vec<u8>> {
    let [width, height] = target.size;
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (stride * height).into(),
        usage,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        target.picture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        target.picture.size(),
    );
    queue.submit([encoder.finish()]);
    // A failure to map shows when the range is asked for.
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer
        .get_mapped_range(..)?
        .chunks(stride as usize)
        .flat_map(|row| &row[..4 * width as usize])
        .copied()
        .collect())
}

/// The file appears whole or not at all.
fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    crate::output_file::write(path, |file| file.write_all(bytes))
        .with_context(|| format!("{} was not written", path.display()))
}

pub fn record(show: &mut Show, arguments: &Arguments, path: &Path) -> Result<()> {
    let is_gif = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "gif" || extension == "png" => extension == "gif",
        _ => bail!("{}: the output must end in .png or .gif", path.display()),
    };
    let ((device, queue), [width, height]) = (device()?, arguments.size);
    let (mut renderer, target) =
        (Renderer::new(&device, &queue, show, usize::MAX), Target::new(&device, arguments.size));
    let mut animation = gif::Encoder::new(Vec::new(), width as u16, height as u16, &[])?;
    animation.set_repeat(gif::Repeat::Infinite)?;
    for frame in indicatif::ProgressIterator::progress(0..arguments.frames) {
        show.frame(1.0 / f32::from(arguments.fps), arguments.aspect())?;
        renderer.upload(show);
        renderer.draw(show, &target);
        let mut pixels = read(&device, &queue, &target)?;
        if is_gif {
            let picture = gif::Frame::from_rgba_speed(width as u16, height as u16, &mut pixels, 10);
            animation.write_frame(&gif::Frame { delay: 100 / arguments.fps, ..picture })?;
            continue;
        }
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header()?.write_image_data(&pixels)?;
        save(
            &if arguments.frames == 1 {
                path.to_owned()
            } else {
                path.with_extension(format!("{frame:04}.png"))
            },
            &bytes,
        )?;
    }
    if is_gif { save(path, &animation.into_inner()?) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flag;
    use crate::scenes::{self, Kind};

    /// Two frames a fifth of a second apart, and then the same view with no one in it.
    fn pictures(kind: Kind, page_bytes: usize) -> [Vec<u8>; 3] {
        let ((device, queue), mut show) =
            (device().unwrap(), Show::new(scenes::open(kind, None, Some(300)).unwrap()).unwrap());
        let (mut renderer, target) =
            (Renderer::new(&device, &queue, &show, page_bytes), Target::new(&device, [240, 160]));
        [0, 1, 2].map(|picture| {
            for _ in 0..4 {
                show.frame(0.05, 1.5).unwrap();
                renderer.upload(&show);
            }
            if picture == 2 {
                show.instance_count = 0;
            }
            renderer.draw(&show, &target);
            read(&device, &queue, &target).unwrap()
        })
    }

    #[test]
    fn characters_are_in_the_picture_and_move() {
        let differing = |a: &[u8], b: &[u8]| {
            a.chunks(4).zip(b.chunks(4)).filter(|(a, b)| a[0].abs_diff(b[0]) > 20).count()
        };
        for kind in [Kind::Gallery, Kind::Plaza, Kind::Stadium, Kind::Battle, Kind::Hills] {
            let [first, second, empty] = pictures(kind, usize::MAX);
            assert!(differing(&first, &empty) > 1_000 && differing(&first, &second) > 20);
        }
    }

    /// How many pixels are red, green and magenta, in a picture of one flag after a time.
    fn patches(rules: &str, seconds: f32) -> [usize; 3] {
        let (folder, (device, queue)) = (tempfile::tempdir().unwrap(), device().unwrap());
        std::fs::write(folder.path().join("flag.gltf"), flag::gltf().to_string()).unwrap();
        let rig = folder.path().join("flag.ron");
        std::fs::write(&rig, format!(r#"(version: 1, asset: "flag.gltf", meshes: [{rules}])"#)).unwrap();
        let mut show = Show::new(scenes::open(Kind::Gallery, Some(&rig), Some(1)).unwrap()).unwrap();
        let (mut renderer, target) =
            (Renderer::new(&device, &queue, &show, usize::MAX), Target::new(&device, [240, 160]));
        show.stage.crowd.seek_phases(throng::NodeId::BASE, &[0.0]).unwrap();
        for _ in 0..4 {
            show.frame(seconds / 4.0, 1.5).unwrap();
            renderer.upload(&show);
        }
        renderer.draw(&show, &target);
        let pixels = read(&device, &queue, &target).unwrap();
        [flag::RED, flag::GREEN, flag::CLEAR].map(|colour| {
            let is_like =
                |pixel: &&[u8]| (0..3).all(|i| if colour[i] > 0 { pixel[i] > 90 } else { pixel[i] < 60 });
            pixels.chunks(4).filter(is_like).count()
        })
    }

    #[test]
    fn textures_cut_outs_morphs_and_choices_are_drawn() {
        let ([red, green, cut_out], [_, blown, _]) = (patches("", 0.0), patches("", 0.9));
        assert!(
            red > 200 && green > 200 && cut_out == 0 && blown > green * 4 / 3,
            "{red} {green} {cut_out} {blown}"
        );
        assert_eq!(patches(r#"Choice(parameter: "raised", options: [[], "flag"])"#, 0.0), [0; 3]);
    }

    #[test]
    fn partial_uploads_draw_what_a_whole_one_does() {
        let ((device, queue), mut show) =
            (device().unwrap(), Show::new(scenes::open(Kind::Stadium, None, Some(2_000)).unwrap()).unwrap());
        let [mut kept, mut fresh] = [(); 2].map(|()| Renderer::new(&device, &queue, &show, usize::MAX));
        for _ in 0..25 {
            show.stage.camera.round += 0.05;
            show.stage.camera.distance *= 1.05;
            show.frame(0.05, 1.5).unwrap();
            kept.upload(&show);
        }
        fresh.upload(&show);
        let target = Target::new(&device, [240, 160]);
        let [kept, fresh] = [kept, fresh].map(|renderer| {
            renderer.draw(&show, &target);
            read(&device, &queue, &target).unwrap()
        });
        assert!(kept == fresh);
    }

    #[test]
    fn splitting_the_matrices_over_buffers_draws_the_same() {
        let ([_, whole, _], [_, split, _]) =
            (pictures(Kind::Plaza, usize::MAX), pictures(Kind::Plaza, 100_000));
        assert!(whole.iter().zip(&split).filter(|(a, b)| a.abs_diff(**b) > 8).count() < 50);
    }
}
