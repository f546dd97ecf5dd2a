//! Rigs from the asset server.

use std::fs;
use std::path::Path;

use bevy::asset::LoadState;
use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::prelude::*;
use bevy_throng::throng::{EventKind, Rig};
use bevy_throng::*;

use crate::apps::*;
use crate::log;

const NOD: &str = "HIERARCHY\nROOT hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\nEnd Site\n{\n\
    OFFSET 0 1 0\n}\n}\nMOTION\nFrames: 2\nFrame Time: 0.5\n0 0 0\n0 30 0\n";

fn folder_of(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    folder
}

fn server_in(folder: &Path, watches: bool) -> App {
    server_with(assets_in(folder, watches), ThrongPlugin::default())
}

fn load(app: &mut App, path: &'static str) -> Result<Handle<RigAsset>, String> {
    let server = app.world().resource::<AssetServer>().clone();
    let rig = server.load(path);
    app.until(|_| !server.load_state(&rig).is_loading());
    match server.load_state(&rig) {
        LoadState::Failed(error) => Err(error.to_string()),
        _ => Ok(rig),
    }
}

fn hash_of(app: &App, rig: &Handle<RigAsset>) -> u64 {
    app.world().resource::<Assets<RigAsset>>().get(rig).unwrap().rig().pose_hash()
}

#[test]
fn rig_loads_with_the_files_that_it_names_as_from_the_disk() {
    let baked = MANNEQUIN.to_baked();
    let folder = folder_of(&[
        ("rigs/hero #1.RON", br#"(version: 1, extends: "..\\shared/base.json", graph: "again")"#),
        ("shared/base.json", br#"{"version": 1, "asset": "./nod.bvh", "clip_sets": [{"file": "clips"}]}"#),
        ("shared/nod.bvh", NOD.as_bytes()),
        ("shared/clips/again.bvh", NOD.as_bytes()),
        ("shared/clips/._again.bvh", b"left by macOS"),
        ("baked.throng", &baked),
        ("hero.ron", br#"(version: 1, extends: "rigs/hero #1.RON")"#),
    ]);
    let mut app = server_in(folder.path(), false);
    for path in ["hero.ron", "shared/nod.bvh", "baked.throng"] {
        let rig = load(&mut app, path).unwrap();
        assert_eq!(hash_of(&app, &rig), Rig::load(folder.path().join(path)).unwrap().pose_hash(), "{path}");
        app.crowd(&rig, |crowd| assert!(crowd.is_empty()));
    }
}

#[test]
fn rig_loads_from_a_source_that_is_not_the_disk() {
    let mut app = server();
    let embedded = app.world().resource::<EmbeddedAssetRegistry>();
    for (name, text) in
        [("game/nod.ron", r#"(version: 1, asset: "nod.bvh", graph: "nod")"#), ("game/nod.bvh", NOD)]
    {
        embedded.insert_asset(name.into(), Path::new(name), text.as_bytes());
    }
    let rig = load(&mut app, "embedded://game/nod.ron").unwrap();
    assert!(app.crowd(&rig, |crowd| crowd.rig().find_clip("nod").is_ok()));
}

#[test]
fn real_files_load_as_from_the_disk() {
    let Some(folder) = real("") else { return };
    let mut app = server_in(&folder, false);
    for path in
        ["gltf/AnimatedMorphCube.gltf", "gltf/Fox_gltfpack.glb", "fbx/maya_kenney_character_7700_binary.fbx"]
    {
        let rig = load(&mut app, path).unwrap();
        assert_eq!(hash_of(&app, &rig), Rig::load(folder.join(path)).unwrap().pose_hash(), "{path}");
    }
}

#[test]
fn bad_rig_is_an_asset_error_with_throngs_message() {
    let baked = MANNEQUIN.to_baked();
    let folder = folder_of(&[
        ("outside.bvh", NOD.as_bytes()),
        ("assets/nod.bvh", NOD.as_bytes()),
        ("assets/slip.ron", b"(\n  version: 1,\n  asset: \"nod.bvh\",\n  graph: \"nodd\",\n)"),
        ("assets/lost.ron", br#"(version: 1, asset: "lost.glb")"#),
        ("assets/ring.ron", br#"(version: 1, extends: "./other/../ring.ron")"#),
        ("assets/own.ron", br#"(version: 1, asset: "own.ron")"#),
        ("assets/out.ron", br#"(version: 1, asset: "../outside.bvh")"#),
        ("assets/folder.ron", br#"(version: 1, asset: ".")"#),
        ("assets/cut.throng", &baked[..baked.len() / 2]),
        ("assets/empty.glb", b""),
    ]);
    let mut app = server_in(&folder.path().join("assets"), false);
    for (path, words) in [
        ("slip.ron", r#"slip.ron:4:"#),
        ("slip.ron", r#"did you mean "nod""#),
        ("lost.ron", "lost.glb: cannot be read: there is no such asset"),
        ("ring.ron", "in a ring"),
        ("own.ron", "not a glTF"),
        ("out.ron", "outside the folder of assets"),
        ("folder.ron", "cannot be read"),
        ("cut.throng", "cut.throng: "),
        ("empty.glb", "empty.glb: the file is empty"),
    ] {
        let message = load(&mut app, path).unwrap_err();
        assert!(message.contains(words) && !message.contains("src/"), "{path}: {message}");
    }
}

#[test]
fn saved_edit_reloads_the_rig_and_a_bad_one_keeps_the_old() {
    let base = |pace: f32| {
        format!(
            r#"(version: 1, asset: "@mannequin", clips: [(name: "walk", velocity: (0, 0, {pace}))],
                graph: Machine(states: [(name: "rest", node: "idle"), (name: "go", node: "walk")],
                    edges: [(from: "rest", to: "go", when: [Trigger("jump")], fade: 0)]))"#
        )
    };
    let folder = folder_of(&[
        ("edited.ron", br#"(version: 1, extends: "base.ron")"#),
        ("base.ron", base(1.0).as_bytes()),
    ]);
    let mut app = server_in(folder.path(), true);
    let rig = load(&mut app, "edited.ron").unwrap();
    let walker = app.spawn((Character(rig.clone()), Jump, Transform::from_xyz(9.0, 0.0, 0.0)));
    let hat = app.spawn((Socket::new("head"), ChildOf(walker)));
    let has_pace = |app: &mut App, pace: f32| {
        let before = app.get::<Transform>(walker).translation;
        app.update();
        (app.get::<Transform>(walker).translation - before)
            .abs_diff_eq(Vec3::Z * pace * DT.as_secs_f32(), 1e-3)
    };
    app.until(|app| has_pace(app, 1.0));

    // It stays in the state that the trigger took it to.
    fs::write(folder.path().join("base.ron"), base(3.0)).unwrap();
    app.until(|app| has_pace(app, 3.0));
    assert_eq!(app.heard(walker, EventKind::StateEnter).iter().filter(|&&state| state == "go").count(), 1);

    fs::write(folder.path().join("base.ron"), base(3.0).replace("idle", "idel")).unwrap();
    app.until(|_| !log::lines_with(r#""idel""#).is_empty());
    assert!(has_pace(&mut app, 3.0));

    // Its state is gone, so it starts again where it stands.
    fs::write(folder.path().join("base.ron"), base(3.0).replace(r#""go""#, r#""march""#)).unwrap();
    app.until(|app| has_pace(app, 0.0));
    assert_eq!(log::lines_with("edited.ron: its characters start again").len(), 1);
    let (place, hat_before) = (app.get::<Transform>(walker).translation, *app.get::<Transform>(hat));
    assert!(place.x == 9.0 && place.z > 0.05);
    app.entity(walker).insert(Jump);
    app.until(|app| has_pace(app, 3.0));
    assert_ne!(*app.get::<Transform>(hat), hat_before);
}

#[test]
fn edited_default_shows_and_components_are_written_again() {
    let with_height = |height: f32| {
        rig_of(&format!(
            r#"extends: "@mannequin", scale: "height", parameters: [(key: "height", value: Float({height}))]"#
        ))
    };
    let mut app = server();
    let rig = app.add_rig(&with_height(1.0));
    let walker = app.spawn((Character(rig.clone()), Speed(1.4)));
    app.frames(10);
    let first = app.get::<Transform>(walker).translation;
    app.world_mut().resource_mut::<Assets<RigAsset>>().insert(&rig, with_height(2.0).into()).unwrap();
    app.frames(10);
    assert!(first.z > 0.2);
    assert_near(app.get::<Transform>(walker).translation, 3.0 * first);
}

#[test]
fn entity_that_is_despawned_in_the_frame_of_a_reload_takes_its_character_along() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    let [leaver, _stayer] = [(); 2].map(|()| app.spawn(Character(rig.clone())));
    app.frames(2);
    app.world_mut().resource_mut::<Assets<RigAsset>>().insert(&rig, MANNEQUIN.clone().into()).unwrap();
    app.add_systems(Update, move |mut commands: Commands| commands.entity(leaver).try_despawn());
    app.frames(2);
    assert_eq!(app.crowd(&rig, |crowd| crowd.len()), 1);
}

#[test]
fn rig_that_no_one_holds_ends_with_its_crowd() {
    let mut app = server();
    let before = app.world().entities().count_spawned();
    let rig = app.add_rig(&MANNEQUIN);
    let entity = app.spawn(Character(rig));
    app.frames(2);
    app.entity(entity).despawn();
    app.frames(3);
    assert_eq!(
        (app.world().entities().count_spawned(), app.world().resource::<Assets<RigAsset>>().len()),
        (before, 0)
    );
}
