//! An app that does all of a frame's work up to the draw calls, and the clock on it.
//!
//! With a software driver, drawing would take the CPU's time too and hide the rest. So the render graph is not run, and
//! the frame's writes to buffers are submitted off the clock.

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::camera::RenderTarget;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{PollType, TextureFormat};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use cpu_time::ProcessTime;

pub const DT: f32 = 1.0 / 60.0;

/// `set_up` adds what is measured.
pub fn app(assets: &Path, set_up: impl FnOnce(&mut App)) -> App {
    let plugins = DefaultPlugins
        .set(AssetPlugin {
            file_path: assets.display().to_string(),
            watch_for_changes_override: Some(false),
            ..default()
        })
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>()
        .disable::<PipelinedRenderingPlugin>();
    let mut app = App::new();
    app.add_plugins(plugins).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(DT)));
    app.sub_app_mut(RenderApp).configure_sets(Render, RenderSystems::Render.run_if(|| false));
    set_up(&mut app);
    app.finish();
    app.cleanup();
    app
}

pub fn spawn_camera(app: &mut App, transform: Transform) -> Entity {
    let target = app.world_mut().add_asset::<Image>(Image::new_target_texture(
        1_920,
        1_080,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    app.world_mut().spawn((Camera3d::default(), Msaa::Off, RenderTarget::from(target), transform)).id()
}

/// Milliseconds. The first three are the CPU time of all threads.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub main: f64,
    pub extract: f64,
    pub prepare: f64,
    pub wall: f64,
}

impl Times {
    pub fn cpu(&self) -> f64 {
        self.main + self.extract + self.prepare
    }

    /// The frame with the median CPU time.
    pub fn median(mut frames: Vec<Self>) -> Self {
        frames.sort_by(|one, other| one.cpu().total_cmp(&other.cpu()));
        frames[frames.len() / 2]
    }
}

impl std::fmt::Display for Times {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self { main, extract, prepare, wall }, cpu) = (self, self.cpu());
        write!(
            f,
            "CPU {cpu:.2} ms (main {main:.2}, extract {extract:.2}, prepare {prepare:.2}), wall {wall:.2} ms"
        )
    }
}

/// `App::update`, in its three parts.
pub fn frame(app: &mut App) -> Result<Times> {
    let timed = |work: &mut dyn FnMut()| {
        let start = ProcessTime::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let (apps, start) = (app.sub_apps_mut(), Instant::now());
    let render = apps.sub_apps.values_mut().next().ok_or("the app does not render")?;
    let main = timed(&mut || apps.main.run_default_schedule());
    let extract = timed(&mut || render.extract(apps.main.world_mut()));
    let prepare = timed(&mut || render.update());
    apps.main.world_mut().clear_trackers();
    let wall = start.elapsed().as_secs_f64() * 1e3;
    render.world().resource::<RenderQueue>().submit([]);
    render.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
    Ok(Times { main, extract, prepare, wall })
}

pub fn frames(app: &mut App, count: usize) -> Result<Vec<Times>> {
    (0..count).map(|_| frame(app)).collect()
}

pub fn visible_meshes(app: &mut App) -> usize {
    let mut meshes = app.world_mut().query_filtered::<&ViewVisibility, With<Mesh3d>>();
    meshes.iter(app.world()).filter(|visibility| visibility.get()).count()
}
