//! The `blend2` workload in two apps, which take turns. In both, every character is in view and at full detail, and its
//! speed is written in every frame.

use std::path::Path;

use bevy::animation::graph::AnimationNodeIndex;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy_throng::throng::def::{Enter, Mixer1d, RigDef, SyncMode};
use bevy_throng::{Character, LevelsOfDetail, RigAsset, Socket, ThrongAppExt, ThrongPlugin};

use crate::meter::{self, DT, Times};

const WARM_UP: usize = 10;
const ROUNDS: usize = 7;
const FRAMES_A_ROUND: usize = 15;

/// It drifts between the first clip, at 0, and the last, at 2.
#[derive(Component)]
struct Speed {
    value: f32,
    change: f32,
}

impl Speed {
    fn drawn(random: &mut fastrand::Rng) -> Self {
        Self { value: 0.01 + 1.98 * random.f32(), change: (random.f32() - 0.5) * DT }
    }
}

fn drift(speeds: Query<&mut Speed>) {
    for mut speed in speeds {
        if !(0.01..=1.99).contains(&(speed.value + speed.change)) {
            speed.change = -speed.change;
        }
        speed.value += speed.change;
    }
}

/// Spawns a camera that sees them all, and gives their places.
fn places(app: &mut App, count: usize) -> Vec<Transform> {
    let side = (count as f32).sqrt().ceil() as usize;
    meter::spawn_camera(
        app,
        Transform::from_xyz(0.0, 3.0 * side as f32 + 10.0, 0.0).looking_at(Vec3::ZERO, Vec3::Z),
    );
    let along = |cell: usize| 2.0 * cell as f32 - side as f32;
    (0..count).map(|index| Transform::from_xyz(along(index % side), 0.0, along(index / side))).collect()
}

fn with_throng(file: &Path, clips: [&str; 3], count: usize) -> Result<App> {
    let mut app = meter::app(Path::new("."), |app| {
        app.add_plugins(ThrongPlugin::default())
            .add_parameter("speed", |speed: &Speed| speed.value)
            .add_systems(Update, drift);
    });
    app.world_mut().remove_resource::<LevelsOfDetail>();
    let mixer = Mixer1d::new().parameter("speed").sync(SyncMode::Phase).enter(Enter::Random);
    let mixer = (0..).zip(clips).fold(mixer, |mixer, (at, clip)| mixer.child(f64::from(at), clip));
    let rig = app.world_mut().add_asset::<RigAsset>(RigDef::new().asset(file).graph(mixer).build()?);
    let mut random = fastrand::Rng::with_seed(1);
    for place in places(&mut app, count) {
        app.world_mut().spawn((Character(rig.clone()), Speed::drawn(&mut random), place));
    }
    Ok(app)
}

/// Each clip's node and length.
#[derive(Resource)]
struct Gaits([(AnimationNodeIndex, f32); 3]);

#[derive(Component)]
struct Phase(f32);

/// Bevy has no synchronised mixer, so this is one.
fn mix(players: Query<(&Speed, &mut Phase, &mut AnimationPlayer)>, gaits: Res<Gaits>) {
    for (speed, mut phase, mut player) in players {
        let (low, share) = (speed.value as usize, speed.value.fract());
        let ((slow, slow_length), (fast, fast_length)) = (gaits.0[low], gaits.0[low + 1]);
        phase.0 = (phase.0 + DT / slow_length.lerp(fast_length, share)).fract();
        player.stop(gaits.0[(low + 2) % 3].0);
        player.play(slow).pause().set_weight(1.0 - share).set_seek_time(phase.0 * slow_length);
        player.play(fast).pause().set_weight(share).set_seek_time(phase.0 * fast_length);
    }
}

fn with_bevy(file: &Path, clips: [&str; 3], count: usize) -> Result<App> {
    let mut app = meter::app(file.parent().ok_or("the file has no folder")?, crate::scenes::register_types);
    let server = app.world().resource::<AssetServer>().clone();
    let gltf = server.load::<Gltf>(Path::new(file.file_name().ok_or("the file has no name")?).to_owned());
    while !server.is_loaded_with_dependencies(&gltf) {
        if server.recursive_dependency_load_state(&gltf).is_failed() {
            return Err("Bevy cannot load the file".into());
        }
        meter::frame(&mut app)?;
    }
    let loaded = app.world().resource::<Assets<Gltf>>().get(&gltf).ok_or("the file has gone")?;
    let (scene, mut graph, mut gaits) = (loaded.scenes[0].clone(), AnimationGraph::new(), [default(); 3]);
    for (gait, name) in gaits.iter_mut().zip(clips) {
        let clip = loaded.named_animations.get(name).ok_or_else(|| format!("there is no clip {name:?}"))?;
        let length =
            app.world().resource::<Assets<AnimationClip>>().get(clip).map_or(0.0, AnimationClip::duration);
        *gait = (graph.add_clip(clip.clone(), 1.0, graph.root), length);
    }
    let graph = AnimationGraphHandle(app.world_mut().add_asset(graph));
    for place in places(&mut app, count) {
        app.world_mut().spawn((WorldAssetRoot(scene.clone()), place));
    }
    meter::frames(&mut app, 2)?;
    let mut players = app.world_mut().query_filtered::<Entity, With<AnimationPlayer>>();
    let (players, mut random) = (Vec::from_iter(players.iter(app.world())), fastrand::Rng::with_seed(1));
    if players.len() != count {
        return Err(format!("the scenes have {} players, and not {count}", players.len()).into());
    }
    for player in players {
        app.world_mut().entity_mut(player).insert((
            graph.clone(),
            Speed::drawn(&mut random),
            Phase(random.f32()),
        ));
    }
    app.insert_resource(Gaits(gaits)).add_systems(Update, (drift, mix).chain());
    Ok(app)
}

/// An app that animated nothing would be quick.
fn check_motion(with_throng: &mut App, with_bevy: &mut App) -> Result {
    let mut characters = with_throng.world_mut().query_filtered::<Entity, With<Character>>();
    let character = characters.iter(with_throng.world()).last().ok_or("there is no character")?;
    let mut skins = with_bevy.world_mut().query::<&SkinnedMesh>();
    let joint = *skins
        .iter(with_bevy.world())
        .last()
        .and_then(|skin| skin.joints.last())
        .ok_or("there is no skin")?;
    let name = with_bevy.world().get::<Name>(joint).ok_or("a joint has no name")?;
    let rider = with_throng.world_mut().spawn((Socket::new(name.as_str()), ChildOf(character))).id();
    for (app, entity) in [(with_throng, rider), (with_bevy, joint)] {
        let mut place = || meter::frame(app).map(|_| app.world().get::<GlobalTransform>(entity).copied());
        if place()? == place()? {
            return Err("nothing moved".into());
        }
    }
    Ok(())
}

pub fn run(file: &Path, clips: [&str; 3], count: usize) -> Result {
    let file = std::path::absolute(file)?;
    let mut apps = [("throng", with_throng(&file, clips, count)?), ("Bevy", with_bevy(&file, clips, count)?)];
    let mut medians = [Vec::new(), Vec::new()];
    for (name, app) in &mut apps {
        meter::frames(app, WARM_UP)?;
        let (entities, visible) = (app.world().entities().count_spawned(), meter::visible_meshes(app));
        println!("{name}: {entities} entities, with {visible} meshes in view");
        if visible < count {
            return Err("not every character is in view".into());
        }
    }
    for _ in 0..ROUNDS {
        for ((_, app), medians) in apps.iter_mut().zip(&mut medians) {
            medians.push(Times::median(meter::frames(app, FRAMES_A_ROUND)?));
        }
    }
    let [(_, with_throng), (_, with_bevy)] = &mut apps;
    check_motion(with_throng, with_bevy)?;
    let [ours, theirs] = medians
        .map(|medians| medians.into_iter().min_by(|a, b| a.cpu().total_cmp(&b.cpu())).unwrap_or_default());
    println!("throng: {ours}\nBevy: {theirs}");
    println!("Bevy's own takes {:.1} times the CPU time", theirs.cpu() / ours.cpu());
    Ok(())
}
