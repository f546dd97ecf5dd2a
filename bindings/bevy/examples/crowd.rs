//! A large crowd under a circling camera, with shadows and levels of detail. The window's title has the frame's time.
//!
//!     cargo run --release --example crowd -- [COUNT [RIG]]
//!
//! The count is 100,000 unless it is given. The rig is any file that throng loads, and by default the built-in
//! character. The arrow keys move the camera nearer, further and round.

use std::path::PathBuf;
use std::time::Duration;

use bevy::asset::UnapprovedPathMode;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_throng::throng::{Bands, Detail, mannequin};
use bevy_throng::{Character, LevelsOfDetail, RigAsset, ThrongAppExt, ThrongPlugin, Tint};

/// The side of the ground that each character has, in metres.
const SPACING: f32 = 2.0;
const SKY: Color = Color::srgb(0.72, 0.8, 0.9);

#[derive(Resource)]
struct Options {
    count: u32,
    file: Option<PathBuf>,
}

impl Options {
    /// Half the side of the square that the crowd keeps to.
    fn reach(&self) -> f32 {
        (self.count as f32).sqrt() * SPACING / 2.0
    }
}

#[derive(Component)]
struct Speed(f32);

fn main() -> Result<AppExit> {
    let mut arguments = std::env::args().skip(1);
    let count = arguments
        .next()
        .map_or(Ok(100_000), |count| count.parse())
        .map_err(|_| "usage: crowd [COUNT [RIG]]")?;
    let file = arguments.next().map(std::path::absolute).transpose()?;
    // The rig and its files may be anywhere.
    let assets = AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() };
    // Far characters are stepped seldom, so Bevy also has fewer transforms to propagate and extract.
    let bands = Bands::new(Detail::FULL)
        .beyond(25.0, Detail::FULL.pose_every(2))
        .beyond(80.0, Detail::SHARED.step_every(4));
    let bands = bands.beyond(160.0, Detail::SHARED.step_every(8));
    Ok(App::new()
        .add_plugins((DefaultPlugins.set(assets), ThrongPlugin::default()))
        .add_parameter("speed", |speed: &Speed| speed.0)
        .insert_resource(LevelsOfDetail::new(bands))
        .insert_resource(ClearColor(SKY))
        .insert_resource(GlobalAmbientLight { brightness: 600.0, ..default() })
        .insert_resource(Options { count, file })
        .add_systems(Startup, (spawn_scenery, spawn_crowd))
        .add_systems(
            Update,
            (move_camera, (turn_back, show_time).run_if(on_real_timer(Duration::from_secs(1)))),
        )
        .run())
}

fn spawn_scenery(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let ground = StandardMaterial { perceptual_roughness: 1.0, ..Color::srgb(0.42, 0.47, 0.36).into() };
    commands.spawn((
        Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(3_000.0)))),
        MeshMaterial3d(materials.add(ground)),
    ));
    commands.spawn((
        DirectionalLight { shadow_maps_enabled: true, illuminance: 6_000.0, ..default() },
        CascadeShadowConfigBuilder {
            num_cascades: 2,
            first_cascade_far_bound: 30.0,
            maximum_distance: 80.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(vec3(-1.0, -1.5, -0.8), Vec3::Y),
    ));
    commands.spawn((
        Camera3d::default(),
        DistanceFog { color: SKY, falloff: FogFalloff::Exponential { density: 0.002 }, ..default() },
        Transform::from_xyz(0.0, 8.0, 24.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn spawn_crowd(
    mut commands: Commands,
    options: Res<Options>,
    server: Res<AssetServer>,
    mut rigs: ResMut<Assets<RigAsset>>,
) -> Result {
    let rig = match &options.file {
        Some(file) => server.load(file.clone()),
        None => rigs.add(mannequin::varied_def().build_on(&mannequin::asset())?),
    };
    let (mut random, side) = (fastrand::Rng::with_seed(1), (options.count as f32).sqrt().ceil() as u32);
    for index in 0..options.count {
        let [x, z] = [index % side, index / side]
            .map(|cell| (cell as f32 + 0.6 * random.f32()) * SPACING - options.reach());
        let heading = Quat::from_rotation_y(random.f32() * std::f32::consts::TAU);
        let mut character =
            commands.spawn((Character(rig.clone()), Transform::from_xyz(x, 0.0, z).with_rotation(heading)));
        if options.file.is_none() {
            character.insert((
                Speed(4.0 * random.f32().powi(2)),
                Tint(Color::hsl(360.0 * random.f32(), 0.5, 0.7)),
            ));
        }
    }
    Ok(())
}

fn turn_back(characters: Query<&mut Transform, With<Character>>, options: Res<Options>) {
    for mut transform in characters {
        let Vec3 { x, z, .. } = transform.translation;
        if x.abs().max(z.abs()) > options.reach() {
            transform.rotation = Quat::from_rotation_y(ops::atan2(-x, -z));
        }
    }
}

fn move_camera(
    mut camera: Single<&mut Transform, With<Camera3d>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let axis =
        |less, more| (f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))) * time.delta_secs();
    let turn = 0.05 * time.delta_secs() + axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
    camera.rotate_around(Vec3::ZERO, Quat::from_rotation_y(turn));
    camera.translation *= ops::exp(axis(KeyCode::ArrowUp, KeyCode::ArrowDown));
}

fn show_time(mut window: Single<&mut Window>, options: Res<Options>, time: Res<Time<Real>>) {
    window.title = format!("{} characters, {:.1} ms a frame", options.count, 1_000.0 * time.delta_secs());
}
