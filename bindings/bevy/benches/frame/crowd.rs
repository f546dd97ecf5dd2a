//! A large crowd of the built-in character, with root motion, events, shadows, and levels of detail from a camera that
//! moves at 10 m/s. In each frame, some characters are despawned and as many are spawned.

use std::f32::consts::TAU;
use std::path::Path;

use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy_throng::throng::{Bands, Detail, mannequin};
use bevy_throng::{Character, LevelsOfDetail, RigAsset, ThrongAppExt, ThrongPlugin};

use crate::meter::{self, DT, Times};

const REPORTS: usize = 10;
const REPLACED_A_FRAME: usize = 20;

#[derive(Component)]
struct Speed(f32);

pub fn run(count: usize, frames: usize) -> Result {
    if count == 0 || frames < REPORTS {
        return Err(format!("there must be a character, and {REPORTS} frames").into());
    }
    let bands = Bands::new(Detail::FULL)
        .beyond(25.0, Detail::FULL.pose_every(4))
        .beyond(80.0, Detail::SHARED.step_every(8));
    let mut app = meter::app(Path::new("."), |app| {
        app.add_plugins(ThrongPlugin::default()).add_parameter("speed", |speed: &Speed| speed.0);
        app.insert_resource(LevelsOfDetail::new(bands));
    });
    let rig = app.world_mut().add_asset::<RigAsset>(mannequin::varied_def().build_on(&mannequin::asset())?);
    let (mut random, side) = (fastrand::Rng::with_seed(1), 2.0 * (count as f32).sqrt());
    let mut spawn = |app: &mut App| {
        let place = Transform::from_xyz((random.f32() - 0.5) * side, 0.0, (random.f32() - 0.5) * side);
        let place = place.with_rotation(Quat::from_rotation_y(random.f32() * TAU));
        app.world_mut().spawn((Character(rig.clone()), Speed(2.0 * random.f32()), place)).id()
    };
    let mut characters: Vec<Entity> = (0..count).map(|_| spawn(&mut app)).collect();
    let camera = meter::spawn_camera(&mut app, Transform::from_xyz(side / 4.0, 8.0, 0.0));
    app.world_mut().spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 2, maximum_distance: 80.0, ..default() }.build(),
        Transform::default().looking_to(vec3(-1.0, -1.5, -0.8), Vec3::Y),
    ));
    let (turn, mut oldest) = (Quat::from_rotation_y(10.0 * DT / (side / 4.0)), (0..count).cycle());
    for report in 1..=REPORTS {
        let mut times = Vec::new();
        for _ in 0..frames / REPORTS {
            app.world_mut()
                .get_mut::<Transform>(camera)
                .ok_or("the camera has gone")?
                .rotate_around(Vec3::ZERO, turn);
            for index in oldest.by_ref().take(REPLACED_A_FRAME) {
                app.world_mut().despawn(characters[index]);
                characters[index] = spawn(&mut app);
            }
            times.push(meter::frame(&mut app)?);
        }
        let megabytes =
            memory_stats::memory_stats().ok_or("this system does not tell its memory")?.physical_mem
                / 1_000_000;
        let (frame, visible) = (report * (frames / REPORTS), meter::visible_meshes(&mut app));
        println!("frame {frame}: {megabytes} MB, {visible} in view, {}", Times::median(times));
    }
    Ok(())
}
