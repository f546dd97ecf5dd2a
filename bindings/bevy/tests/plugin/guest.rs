//! How the plugin lives among Bevy's threads, schedules and tools.

use std::path::Path;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use bevy::winit::WinitPlugin;
use bevy_throng::*;

use crate::apps::*;
use crate::log;

#[test]
fn frames_start_no_pool_of_their_own_and_have_their_zones() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    let walkers: Vec<_> = (0..1_000).map(|_| app.spawn((Character(rig.clone()), Speed(1.4)))).collect();
    app.entity(walkers[0]).with_child(Socket::new("head"));
    app.frames(3);
    // This fails if anything in the process has used rayon's global pool.
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for zone in ["frame", "parameters", "time", "sampling", "hierarchy"] {
        assert!(log::has_span(&format!("throng {zone}")), "{zone}");
    }
}

#[test]
fn fixed_schedule_gives_the_same_bits_at_any_frame_rate() {
    let run = |frames: u32| {
        let mut app =
            server_with(assets_in(Path::new("."), false), ThrongPlugin::in_schedule(FixedPostUpdate));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(std::time::Duration::from_secs(1) / frames));
        let rig = app.add_rig(&MANNEQUIN);
        let walker = app.spawn((Character(rig), Speed(2.0), Jump));
        app.frames(2 * frames as usize);
        (*app.get::<Transform>(walker), app.heard(walker, throng::EventKind::Marker).join(" "))
    };
    let (transform, markers) = run(10);
    assert!(transform.translation.z > 1.0 && markers.contains("land"));
    assert_eq!(run(200), (transform, markers));
}

#[test]
fn default_plugins_with_no_gpu_run_as_a_server() {
    let no_gpu =
        RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    let plugins = DefaultPlugins.set(no_gpu).set(assets_in(Path::new("."), false));
    let mut app = App::new();
    app.add_plugins((
        plugins.disable::<WinitPlugin>().disable::<bevy::log::LogPlugin>(),
        ThrongPlugin::default(),
    ));
    let mut app = started(app);
    let rig = app.add_rig(&MANNEQUIN);
    let walker = app.spawn((Character(rig), Speed(1.4)));
    app.frames(10);
    assert!(app.get::<Transform>(walker).translation.z > 0.2 && !app.has::<Mesh3d>(walker));
}
