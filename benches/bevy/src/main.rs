//! The `blend2` workload on Bevy's animation crates, headless and on one thread, as far as global transforms.
//!
//!     cargo run --release --manifest-path benches/bevy/Cargo.toml -- FILE WALK JOG SPRINT [CHARACTERS]

use std::time::Instant;

use bevy_animation::graph::{AnimationGraph, AnimationGraphHandle};
use bevy_animation::prelude::{AnimatableCurve, AnimatableKeyframeCurve};
use bevy_animation::{
    AnimatedBy, AnimationClip, AnimationPlayer, AnimationPlugin, AnimationTargetId, animated_field,
};
use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::{ChildOf, Entity, Name, World};
use bevy_math::{Quat, Vec3};
use bevy_time::TimePlugin;
use bevy_transform::TransformPlugin;
use bevy_transform::components::{GlobalTransform, Transform};
use throng::{Asset, RawClip, Target};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DT: f32 = 1.0 / 60.0;
const WARM_UP: usize = 5;
const FRAMES: usize = 40;

fn target(joint: usize) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(joint.to_string()))
}

/// Every track becomes a linear curve. A track with one key gets a second, as Bevy needs two.
fn convert(raw: &RawClip) -> Result<AnimationClip> {
    let mut clip = AnimationClip::default();
    for track in &raw.tracks {
        macro_rules! add {
            ($joint:ident, $field:ident, $width:literal, $value:ty) => {{
                let values = track.values().chunks($width).map(<$value>::from_slice);
                let mut keys: Vec<(f32, $value)> = track.times().iter().copied().zip(values).collect();
                keys.extend((keys.len() == 1).then(|| (keys[0].0 + DT, keys[0].1)));
                let curve = AnimatableCurve::new(
                    animated_field!(Transform::$field),
                    AnimatableKeyframeCurve::new(keys)?,
                );
                clip.add_curve_to_target(target($joint), curve);
            }};
        }
        match *track.target() {
            Target::Translation(joint) => add!(joint, translation, 3, Vec3),
            Target::Rotation(joint) => add!(joint, rotation, 4, Quat),
            Target::Scale(joint) => add!(joint, scale, 3, Vec3),
            _ => {}
        }
    }
    Ok(clip)
}

/// Returns the player's entity, and the last joint's.
fn spawn(world: &mut World, asset: &Asset, graph: AnimationGraphHandle) -> [Entity; 2] {
    let player = world.spawn((AnimationPlayer::default(), graph, Transform::IDENTITY)).id();
    let mut joints: Vec<Entity> = Vec::new();
    for (index, joint) in asset.skeleton.joints().iter().enumerate() {
        let (rest, parent) = (joint.rest, joint.parent.map_or(player, |parent| joints[parent]));
        let rest = Transform {
            translation: rest.translation.into(),
            rotation: Quat::from_array(rest.rotation),
            scale: rest.scale.into(),
        };
        joints.push(world.spawn((rest, target(index), AnimatedBy(player), ChildOf(parent))).id());
    }
    [player, joints[joints.len() - 1]]
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, walk, jog, sprint, more @ ..] = &arguments[..] else {
        return Err("usage: FILE WALK JOG SPRINT [CHARACTERS]".into());
    };
    let (asset, count) = (Asset::load(file)?, more.first().map_or(Ok(2_000), |count| count.parse())?);
    let mut app = App::new();
    let one_thread = TaskPoolPlugin { task_pool_options: TaskPoolOptions::with_num_threads(1) };
    app.add_plugins((one_thread, TimePlugin, AssetPlugin::default(), TransformPlugin, AnimationPlugin));
    let (mut handles, mut lengths) = (Vec::new(), Vec::new());
    for name in [walk, jog, sprint] {
        let raw = &asset.clips[asset.find_clip(name)?];
        handles.push(app.world_mut().resource_mut::<Assets<AnimationClip>>().add(convert(raw)?));
        lengths.push(raw.length);
    }
    let (graph, nodes) = AnimationGraph::from_clips(handles);
    let graph = AnimationGraphHandle(app.world_mut().resource_mut::<Assets<AnimationGraph>>().add(graph));
    let mut random = fastrand::Rng::with_seed(1);
    let character =
        |_| (spawn(app.world_mut(), &asset, graph.clone()), 0.01 + 1.98 * random.f32(), random.f32());
    let mut characters: Vec<([Entity; 2], f32, f32)> = (0..count).map(character).collect();
    let watched = characters.first().ok_or("there must be a character")?.0[1];

    let (mut times, mut places) = (Vec::new(), Vec::new());
    for _ in 0..WARM_UP + FRAMES {
        let start = Instant::now();
        for ([entity, _], speed, phase) in &mut characters {
            let (low, share) = (*speed as usize, speed.fract());
            *phase = (*phase + DT / (lengths[low] * (1.0 - share) + lengths[low + 1] * share)).fract();
            let mut player = app.world_mut().get_mut::<AnimationPlayer>(*entity).ok_or("no player")?;
            for (clip, weight) in [(low, 1.0 - share), (low + 1, share)] {
                player.play(nodes[clip]).pause().set_weight(weight).set_seek_time(*phase * lengths[clip]);
            }
        }
        app.update();
        times.push(start.elapsed().as_nanos() as f64 / f64::from(count));
        places.push(app.world().get::<GlobalTransform>(watched).ok_or("no transform")?.translation());
    }
    if places[WARM_UP] == places[WARM_UP + FRAMES - 1] {
        return Err("nothing moved".into());
    }
    times[WARM_UP..].sort_by(f64::total_cmp);
    println!(
        r#"{{"characters":{count},"ns_per_character":{{"min":{:.0},"median":{:.0}}}}}"#,
        times[WARM_UP],
        times[WARM_UP + FRAMES / 2]
    );
    Ok(())
}
