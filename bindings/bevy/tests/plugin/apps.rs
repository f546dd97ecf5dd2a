//! Apps for the tests, and ways to look into them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::throng::{Crowd, Rig, mannequin};
use bevy_throng::*;

pub const DT: Duration = Duration::from_millis(20);

pub static MANNEQUIN: LazyLock<Rig> = LazyLock::new(|| mannequin::rig().unwrap());

#[derive(Component)]
pub struct Speed(pub f32);

#[derive(Component)]
pub struct Jump;

/// Every event, as a `MessageReader` gets them.
#[derive(Resource, Default)]
pub struct Heard(pub Vec<CharacterEvent>);

/// A real file, or `None` with a word on why. In CI, a missing folder is a failure.
pub fn real(path: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("THRONG_ASSETS") else {
        assert!(std::env::var_os("CI").is_none(), "CI must set THRONG_ASSETS");
        let note = format!("skipped a test on {path}: set THRONG_ASSETS to the folder of real files\n");
        // Written directly, as the harness hides what a passing test prints.
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
        return None;
    };
    Some(std::path::absolute(folder).unwrap().join(path))
}

pub fn assets_in(folder: &Path, watches: bool) -> AssetPlugin {
    AssetPlugin {
        file_path: folder.display().to_string(),
        watch_for_changes_override: Some(watches),
        ..default()
    }
}

pub fn server() -> App {
    server_with(assets_in(Path::new("."), false), ThrongPlugin::default())
}

pub fn server_with(assets: AssetPlugin, throng: ThrongPlugin) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, assets, TransformPlugin, throng));
    started(app)
}

/// Runs the first frame, which takes no time. Each after it takes [`DT`].
pub fn started(mut app: App) -> App {
    crate::log::start();
    let hear = |mut events: MessageReader<CharacterEvent>, mut heard: ResMut<Heard>| {
        heard.0.extend(events.read().cloned())
    };
    app.insert_resource(TimeUpdateStrategy::ManualDuration(DT))
        .init_resource::<Heard>()
        .add_systems(Last, hear);
    app.add_parameter("speed", |speed: &Speed| speed.0).add_trigger::<Jump>("jump");
    app.finish();
    app.cleanup();
    app.update();
    app
}

/// A rig file's text, with the built-in character to extend.
pub fn rig_of(fields: &str) -> Rig {
    Rig::from_text(&format!("(version: 1, {fields})"), "").unwrap()
}

/// One test checks that nothing in the process starts rayon's global pool.
pub fn on_this_thread() -> throng::Execution {
    throng::Execution::default().threads(1).unwrap()
}

/// A crowd outside Bevy, to compare with.
pub fn plain_crowd(rig: &Rig) -> Crowd {
    let mut crowd = Crowd::new(rig);
    crowd.set_execution(on_this_thread());
    crowd
}

pub trait TestApp {
    fn add_rig(&mut self, rig: &Rig) -> Handle<RigAsset>;
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_>;
    fn get<C: Component>(&self, entity: Entity) -> &C;
    fn has<C: Component>(&self, entity: Entity) -> bool;
    fn frames(&mut self, count: usize);
    /// Runs frames until something has happened on another thread.
    fn until(&mut self, has_happened: impl FnMut(&mut App) -> bool);
    fn crowd<T>(&mut self, rig: &Handle<RigAsset>, work: impl FnOnce(&mut Crowd) -> T) -> T;
    fn character(&self, entity: Entity) -> throng::Character;
    /// The names of an entity's events of one kind, so far.
    fn heard(&self, entity: Entity, kind: throng::EventKind) -> Vec<&str>;
}

impl TestApp for App {
    fn add_rig(&mut self, rig: &Rig) -> Handle<RigAsset> {
        self.world_mut().resource_mut::<Assets<RigAsset>>().add(rig.clone())
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).unwrap()
    }

    fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world().get::<C>(entity).is_some()
    }

    fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.update());
    }

    fn until(&mut self, mut has_happened: impl FnMut(&mut App) -> bool) {
        let start = Instant::now();
        while !has_happened(self) {
            assert!(start.elapsed() < Duration::from_secs(600), "it never happened");
            std::thread::sleep(Duration::from_millis(5));
            self.update();
        }
    }

    fn crowd<T>(&mut self, rig: &Handle<RigAsset>, work: impl FnOnce(&mut Crowd) -> T) -> T {
        let mut state = SystemState::<Crowds>::new(self.world_mut());
        work(state.get_mut(self.world_mut()).unwrap().get_mut(rig).unwrap())
    }

    fn character(&self, entity: Entity) -> throng::Character {
        self.get::<CrowdMember>(entity).character()
    }

    fn heard(&self, entity: Entity, kind: throng::EventKind) -> Vec<&str> {
        let events = self.world().resource::<Heard>().0.iter();
        events
            .filter(|event| event.entity == entity && event.kind == kind)
            .map(CharacterEvent::name)
            .collect()
    }
}

#[track_caller]
pub fn assert_near(got: Vec3, wanted: Vec3) {
    assert!(got.distance(wanted) < 2e-4, "{got} is not {wanted}");
}
