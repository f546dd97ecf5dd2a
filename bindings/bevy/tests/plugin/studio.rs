//! An app that draws off screen, with time standing still, and the pictures that it takes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::camera::RenderTarget;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::settings::WgpuSettings;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_throng::*;

use crate::apps::*;

const SIDE: u32 = 256;
/// Two pixels differ if a channel does by more than this, of 255.
const NOTICEABLE: u8 = 12;

#[derive(Deref, DerefMut)]
pub struct Studio {
    #[deref]
    pub app: App,
    pub camera: Entity,
    target: Handle<Image>,
}

impl Studio {
    pub fn new() -> Self {
        Self::with(Path::new("."), WgpuSettings::default(), |_| ())
    }

    pub fn with(assets: &Path, settings: WgpuSettings, set_up: impl FnOnce(&mut App)) -> Self {
        Self::of(ThrongPlugin::default(), assets, settings, set_up)
    }

    /// It has a floor, a sun that casts shadows, and a camera that looks at a character of 2 m at the origin.
    pub fn of(
        throng: ThrongPlugin,
        assets: &Path,
        settings: WgpuSettings,
        set_up: impl FnOnce(&mut App),
    ) -> Self {
        let plugins = DefaultPlugins
            .set(assets_in(assets, false))
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin {
                render_creation: settings.into(),
                synchronous_pipeline_compilation: true,
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, throng));
        set_up(&mut app);
        let mut app = started(app);
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        let world = app.world_mut();
        let target =
            world.add_asset(Image::new_target_texture(SIDE, SIDE, TextureFormat::Rgba8UnormSrgb, None));
        let floor = world.add_asset(Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0))));
        let paint = world.add_asset::<StandardMaterial>(Color::srgb(0.4, 0.6, 0.4));
        world.spawn((Mesh3d(floor), MeshMaterial3d(paint)));
        world.spawn((
            DirectionalLight { shadow_maps_enabled: true, illuminance: 4_000.0, ..default() },
            CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 15.0, ..default() }.build(),
            Transform::default().looking_to(vec3(-1.0, -1.6, -0.6), Vec3::Y),
        ));
        let camera = app.spawn((
            Camera3d::default(),
            Msaa::Off,
            RenderTarget::from(target.clone()),
            Transform::from_xyz(0.0, 2.6, 4.6).looking_at(vec3(0.0, 0.8, 0.0), Vec3::Y),
        ));
        Self { app, camera, target }
    }

    /// The picture once meshes, materials and shaders have reached the GPU.
    pub fn picture(&mut self, name: &str) -> Picture {
        let shaders = self.world().resource::<AssetServer>().clone();
        self.frames(2);
        self.until(|app| {
            app.world().resource::<Assets<Shader>>().ids().all(|id| !shaders.load_state(id).is_loading())
        });
        self.frames(4);
        self.next_frame(name)
    }

    /// The picture of the very next frame. It is also saved, for a look at a failure.
    pub fn next_frame(&mut self, name: &str) -> Picture {
        let taken = Arc::new(Mutex::new(None));
        let (screenshot, keep) = (Screenshot::image(self.target.clone()), taken.clone());
        self.world_mut().spawn(screenshot).observe(move |captured: On<ScreenshotCaptured>| {
            *keep.lock().unwrap() = Some(captured.image.clone());
        });
        self.until(|_| taken.lock().unwrap().is_some());
        assert_eq!(crate::log::lines_with("failed to process shader"), [""; 0]);
        let image = taken.lock().unwrap().take().unwrap().try_into_dynamic().unwrap().into_rgb8();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
        image.save(&path).unwrap();
        Picture { pixels: image.pixels().map(|pixel| pixel.0).collect(), path }
    }
}

pub struct Picture {
    pub pixels: Vec<[u8; 3]>,
    path: PathBuf,
}

impl Picture {
    /// How many pixels differ.
    pub fn differences(&self, other: &Self) -> usize {
        let differ = |(one, other): &(&[u8; 3], &[u8; 3])| {
            one.iter().zip(*other).any(|(a, b)| a.abs_diff(*b) > NOTICEABLE)
        };
        self.pixels.iter().zip(&other.pixels).filter(differ).count()
    }

    /// Of the pixels in which `wanted` differs from `background`, at most one in a hundred may be otherwise here. That
    /// leaves room for edges, which rounding moves across a pixel's centre.
    #[track_caller]
    pub fn assert_matches(&self, wanted: &Self, background: &Self) {
        let (covered, wrong) = (wanted.differences(background), self.differences(wanted));
        let [own, theirs] = [self, wanted].map(|picture| picture.path.display());
        assert!(covered > 300, "{theirs} shows only {covered} pixels of what is to be compared");
        assert!(wrong * 100 <= covered, "{wrong} of {covered} pixels differ between {own} and {theirs}");
    }
}
