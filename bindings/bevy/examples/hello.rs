//! A hundred of the built-in character. They walk in rings, and Space makes them jump.

use bevy::prelude::*;
use bevy_throng::throng::mannequin;
use bevy_throng::{Character, RigAsset, ThrongAppExt, ThrongPlugin};

#[derive(Component)]
struct Speed(f32);

#[derive(Component)]
struct Jump;

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, ThrongPlugin::default()));
    app.add_parameter("speed", |speed: &Speed| speed.0).add_trigger::<Jump>("jump");
    app.add_systems(Startup, spawn).add_systems(Update, steer).run()
}

fn spawn(mut commands: Commands, mut rigs: ResMut<Assets<RigAsset>>) -> Result {
    let rig = rigs.add(mannequin::rig()?); // or asset_server.load("knight.ron")
    for index in 0..100 {
        let place = Transform::from_xyz((index % 10 * 2 - 12) as f32, 0.0, (index / 10 * 2 - 12) as f32);
        commands.spawn((Character(rig.clone()), Speed(1.0 + (index % 7) as f32 / 7.0), place));
    }
    commands.spawn((
        DirectionalLight::default(),
        Transform::default().looking_to(vec3(-1.0, -2.0, -1.0), Vec3::Y),
    ));
    commands
        .spawn((Camera3d::default(), Transform::from_xyz(0.0, 9.0, 20.0).looking_at(Vec3::ZERO, Vec3::Y)));
    Ok(())
}

fn steer(
    mut commands: Commands,
    walkers: Query<(Entity, &mut Transform), With<Speed>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    for (walker, mut transform) in walkers {
        transform.rotate_y(0.5 * time.delta_secs());
        commands.entity(walker).insert_if(Jump, || keys.just_pressed(KeyCode::Space));
    }
}
