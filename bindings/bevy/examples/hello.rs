//! A hundred of the built-in character, which walk and run in rings.

use bevy::prelude::*;
use bevy_throng::throng::mannequin;
use bevy_throng::{Character, RigAsset, ThrongAppExt, ThrongPlugin};

#[derive(Component)]
struct Speed(f32);

fn main() -> AppExit {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, ThrongPlugin::default()));
    app.add_parameter("speed", |speed: &Speed| speed.0);
    app.add_systems(Startup, spawn).add_systems(Update, steer).run()
}

fn spawn(mut commands: Commands, mut rigs: ResMut<Assets<RigAsset>>) -> Result {
    let rig = rigs.add(mannequin::rig()?); // or asset_server.load("knight.ron")
    for index in 0..100 {
        let place = Transform::from_xyz((index % 10 * 2 - 12) as f32, 0.0, (index / 10 * 2 - 12) as f32);
        commands.spawn((Character(rig.clone()), Speed(1.0 + (index % 7) as f32 / 3.0), place));
    }
    let view = Transform::from_xyz(0.0, 9.0, 20.0).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((Camera3d::default(), view));
    commands.spawn((DirectionalLight::default(), view));
    Ok(())
}

/// Root motion moves them forwards.
fn steer(mut walkers: Query<&mut Transform, With<Speed>>, time: Res<Time>) {
    walkers.iter_mut().for_each(|mut transform| transform.rotate_y(0.5 * time.delta_secs()));
}
