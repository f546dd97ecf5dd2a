//! Pictures of characters, against Bevy's own skinning of the same poses.

use std::path::Path;

use bevy::asset::uuid_handle;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::light::NotShadowCaster;
use bevy::material::OpaqueRendererMethod;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::render::settings::WgpuSettings;
use bevy::shader::ShaderRef;
use bevy::time::TimeUpdateStrategy;
use bevy_throng::throng::{Alpha, NodeId, Rig, mannequin};
use bevy_throng::*;

use crate::apps::*;
use crate::puppet::Puppet;
use crate::studio::*;

const RUNNER: &str = r#"asset: "@mannequin", graph: "run""#;

fn seek(app: &mut App, rig: &Handle<RigAsset>, entity: Entity, seconds: f64) {
    app.until(|app| app.has::<CrowdMember>(entity));
    let character = app.character(entity);
    app.crowd(rig, |crowd| crowd.seek(character, NodeId::BASE, seconds).unwrap());
}

fn show(app: &mut App, entities: impl IntoIterator<Item = Entity>, visibility: Visibility) {
    entities.into_iter().for_each(|entity| _ = app.entity(entity).insert(visibility));
}

fn materials_of(app: &App, rig: &Handle<RigAsset>) -> Vec<Handle<StandardMaterial>> {
    app.world().resource::<Assets<RigAsset>>().get(rig).unwrap().materials().cloned().collect()
}

fn edit(app: &mut App, materials: &[Handle<StandardMaterial>], change: impl Fn(&mut StandardMaterial)) {
    let mut assets = app.world_mut().resource_mut::<Assets<StandardMaterial>>();
    materials.iter().for_each(|material| change(&mut assets.get_mut(material).unwrap()));
}

#[test]
fn picture_matches_bevys_own_skinning_shadow_included() {
    let mut studio = Studio::new();
    let empty = studio.picture("empty");
    let sized =
        rig_of(&format!(r#"{RUNNER}, scale: "size", parameters: [(key: "size", value: Float(0.5))]"#));
    let leaning = Quat::from_euler(EulerRot::YXZ, 0.7, 0.2, 0.0);
    let places = [
        (0.1, Transform::from_xyz(0.7, 0.0, 0.0).with_rotation(leaning)),
        (0.3, Transform::from_xyz(-0.6, 0.0, 0.5).with_scale(vec3(1.4, 0.7, 1.0))),
        // It is out of view, and its shadow is not.
        (0.5, Transform::from_xyz(3.4, 1.0, 1.2)),
    ];
    let mut puppets = places.map(|(seconds, place)| {
        let mut puppet = Puppet::new(&mut studio, &sized, place);
        puppet.seek(&mut studio, seconds);
        puppet
    });
    let wanted = studio.picture("bevy");
    show(&mut studio, puppets.iter().map(|puppet| puppet.root), Visibility::Hidden);

    let rig = studio.add_rig(&sized);
    let characters = places.map(|(seconds, place)| {
        let character = studio.spawn((Character(rig.clone()), place.with_scale(2.0 * place.scale)));
        seek(&mut studio, &rig, character, seconds);
        character
    });
    studio.picture("throng").assert_matches(&wanted, &empty);

    // The comparison can fail: each shadow counts, and so does a thirtieth of a second.
    let allowed = wanted.differences(&empty) / 100;
    for character in characters {
        studio.entity(character).insert(NotShadowCaster);
        assert!(studio.picture("no-shadow").differences(&wanted) > allowed);
        studio.entity(character).remove::<NotShadowCaster>();
    }
    seek(&mut studio, &rig, characters[0], places[0].0 + 1.0 / 30.0);
    assert!(studio.picture("later").differences(&wanted) > allowed);
    seek(&mut studio, &rig, characters[0], places[0].0);

    // The buffers grow and pose indices change, with no frame in which anyone is missing.
    let far = Transform::from_xyz(0.0, 0.0, 30.0);
    let extras: Vec<_> = (0..300).map(|_| studio.spawn((Character(rig.clone()), far))).collect();
    studio.next_frame("grown").assert_matches(&wanted, &empty);
    studio.next_frame("shared").assert_matches(&wanted, &empty);
    extras.into_iter().for_each(|extra| studio.entity(extra).despawn());
    studio.next_frame("shrunk").assert_matches(&wanted, &empty);

    // Other materials, drawn deferred.
    let camera = studio.camera;
    studio.entity(camera).insert((DepthPrepass, DeferredPrepass));
    let gild = |material: &mut StandardMaterial| {
        (material.metallic, material.opaque_render_method) = (0.8, OpaqueRendererMethod::Deferred);
    };
    let own = materials_of(&studio, &rig);
    edit(&mut studio, &own, gild);
    studio.entity(characters[0]).insert(Tint(Color::linear_rgb(1.0, 0.2, 0.2)));
    let deferred = studio.picture("throng-deferred");
    show(&mut studio, characters, Visibility::Hidden);
    show(&mut studio, puppets.iter().map(|puppet| puppet.root), Visibility::Inherited);
    puppets.iter_mut().for_each(|puppet| edit(&mut studio, &puppet.materials, gild));
    edit(&mut studio, &puppets[0].materials, |material| {
        material.base_color =
            LinearRgba::from_vec3(material.base_color.to_linear().to_vec3() * vec3(1.0, 0.2, 0.2)).into();
    });
    deferred.assert_matches(&studio.picture("bevy-deferred"), &empty);
}

#[test]
fn base_alpha_cuts_shadows_and_the_prepass_as_it_does_the_multisampled_picture() {
    let (mut studio, mut asset) = (Studio::new(), mannequin::asset());
    let camera = studio.camera;
    studio.entity(camera).insert((Msaa::Sample4, DepthPrepass));
    let empty = studio.picture("alpha-empty");
    for (name, alpha, opacity) in [("cut", Alpha::Cutout(0.5), 0.3), ("blend", Alpha::Blend, 0.02)] {
        (asset.meshes[0].alpha, asset.meshes[0].base_color[3]) = (alpha, opacity);
        let faded = Rig::from_text_on(r#"(version: 1, graph: "idle")"#, "", &asset).unwrap();
        let mut puppet = Puppet::new(&mut studio, &faded, Transform::IDENTITY);
        puppet.seek(&mut studio, 0.0);
        let wanted = studio.picture(&format!("alpha-{name}-bevy"));
        studio.entity(puppet.root).despawn();
        let rig = studio.add_rig(&faded);
        let character = studio.spawn(Character(rig));
        studio.picture(&format!("alpha-{name}-throng")).assert_matches(&wanted, &empty);
        studio.entity(character).despawn();
    }
}

const PREPASS_SHADER: Handle<Shader> = uuid_handle!("0b6a2c0e-5d0c-4c53-9d3e-7f6a1b1f4e21");

#[derive(Asset, AsBindGroup, Clone, TypePath)]
struct ShowPrepass {}

impl Material for ShowPrepass {
    fn fragment_shader() -> ShaderRef {
        PREPASS_SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }
}

#[test]
fn prepass_has_the_normals_and_motion_vectors_of_bevys_own_skinning() {
    let mut studio = Studio::with(Path::new("."), WgpuSettings::default(), |app| {
        app.add_plugins(MaterialPlugin::<ShowPrepass>::default());
    });
    let (camera, world) = (studio.camera, studio.app.world_mut());
    let shader = Shader::from_wgsl(include_str!("prepass.wgsl"), "prepass.wgsl");
    world.resource_mut::<Assets<Shader>>().insert(&PREPASS_SHADER, shader).unwrap();
    let screen = (
        Mesh3d(world.add_asset(Rectangle::new(2.0, 2.0))),
        MeshMaterial3d(world.add_asset::<ShowPrepass>(ShowPrepass {})),
    );
    let prepasses = (DepthPrepass, NormalPrepass, MotionVectorPrepass);
    studio.entity(camera).insert(prepasses).with_child((screen, Transform::from_xyz(0.0, 0.0, -0.5)));
    let empty = studio.picture("prepass-empty");

    let (runner, start) = (rig_of(RUNNER), Transform::from_rotation(Quat::from_rotation_y(1.2)));
    let moved = start.with_translation(vec3(0.03, 0.0, 0.0));
    let mut puppet = Puppet::new(&mut studio, &runner, start);
    puppet.seek(&mut studio, 0.1);
    let wanted_still = studio.picture("prepass-bevy-still");
    puppet.seek(&mut studio, 0.13);
    studio.entity(puppet.root).insert(moved);
    let wanted_moving = studio.next_frame("prepass-bevy-moving");
    let wanted_stopped = studio.picture("prepass-bevy-stopped");
    studio.entity(puppet.root).despawn();

    let rig = studio.add_rig(&runner);
    let [first, character] = [Visibility::Hidden, Visibility::Visible]
        .map(|visibility| studio.spawn((Character(rig.clone()), start, visibility, FullDetail)));
    seek(&mut studio, &rig, character, 0.1);
    studio.picture("prepass-throng-still").assert_matches(&wanted_still, &empty);
    seek(&mut studio, &rig, character, 0.13);
    studio.entity(character).insert(moved);
    // Its pose index changes in the same frame.
    studio.entity(first).despawn();
    studio.next_frame("prepass-throng-moving").assert_matches(&wanted_moving, &wanted_stopped);
    studio.next_frame("prepass-throng-stopped").assert_matches(&wanted_stopped, &empty);
}

/// Bevy's loader makes none, so the edges in its textures are harder.
fn drop_mipmaps(app: &mut App, rig: &Handle<RigAsset>) {
    let mut images = app.world_mut().resource_mut::<Assets<Image>>();
    let mipmapped = images.iter().filter(|(_, image)| image.texture_descriptor.mip_level_count > 1);
    for id in Vec::from_iter(mipmapped.map(|(id, _)| id)) {
        images.get_mut(id).unwrap().sampler.get_or_init_descriptor().lod_max_clamp = 0.0;
    }
    // A material keeps its old sampler until it changes too.
    edit(app, &materials_of(app, rig), |_| ());
}

#[test]
fn real_files_match_bevys_own_loading_and_animation() {
    let Some(folder) = real("gltf") else { return };
    let mut studio = Studio::with(&folder, WgpuSettings::default(), crate::scenes::register_types);
    let (empty, server) = (studio.picture("real-empty"), studio.world().resource::<AssetServer>().clone());
    // Rigid props and a texture; several materials; centimetres; morph targets alone.
    for (file, clip, seconds, scale) in [
        ("Knight.glb", "Running_A", 0.2, 0.8),
        ("GodotRobot.glb", "run", 0.2, 1.2),
        ("Fox.glb", "Run", 0.5, 0.02),
        ("AnimatedMorphCube.gltf", "Square", 1.5, 0.6),
    ] {
        let place = Transform::from_xyz(0.2, 0.3, 0.0)
            .with_rotation(Quat::from_rotation_y(0.6))
            .with_scale(Vec3::splat(scale));
        let gltf = server.load::<Gltf>(file);
        studio.until(|_| server.is_loaded_with_dependencies(&gltf));
        let loaded = studio.world().resource::<Assets<Gltf>>().get(&gltf).unwrap();
        let (scene, (graph, node)) =
            (loaded.scenes[0].clone(), AnimationGraph::from_clip(loaded.named_animations[clip].clone()));
        let (root, graph) =
            (studio.spawn((WorldAssetRoot(scene), place)), studio.world_mut().add_asset(graph));
        let mut players = studio.world_mut().query_filtered::<Entity, With<AnimationPlayer>>();
        studio.until(|app| players.single(app.world()).is_ok());
        let mut player = AnimationPlayer::default();
        player.play(node).pause().set_seek_time(seconds);
        let entity = players.single(studio.world()).unwrap();
        studio.entity(entity).insert((player, AnimationGraphHandle(graph)));
        let mut painted = studio.world_mut().query::<(&MeshMaterial3d<StandardMaterial>, &ChildOf)>();
        let materials: Vec<_> =
            painted.iter(studio.world()).map(|(material, _)| material.0.clone()).collect();
        // Of a material, throng reads only the base colour.
        edit(&mut studio, &materials, |material| {
            (material.metallic, material.perceptual_roughness, material.emissive) =
                (0.0, 0.5, LinearRgba::BLACK)
        });
        let wanted = studio.picture(&format!("{file}-bevy"));
        studio.entity(root).despawn();

        let rig = server.load::<RigAsset>(file);
        let character = studio.spawn((Character(rig.clone()), place));
        studio.until(|app| app.has::<CrowdMember>(character));
        drop_mipmaps(&mut studio, &rig);
        let handle = studio.character(character);
        studio.crowd(&rig, |crowd| {
            let clip = crowd.rig().find_clip(clip).unwrap();
            crowd.play_clip(handle, throng::LayerId::BASE, clip, 0.0, default()).unwrap();
        });
        // The clip starts with the next step.
        studio.update();
        seek(&mut studio, &rig, character, seconds.into());
        studio.picture(&format!("{file}-throng")).assert_matches(&wanted, &empty);
        studio.entity(character).despawn();
    }
}

#[test]
fn reload_is_drawn_while_a_fixed_schedule_stands_still() {
    let mut studio =
        Studio::of(ThrongPlugin::in_schedule(FixedPostUpdate), Path::new("."), default(), |_| ());
    let (empty, runner) = (studio.picture("fixed-empty"), rig_of(RUNNER));
    let rig = studio.add_rig(&runner);
    studio.spawn(Character(rig.clone()));
    studio.insert_resource(TimeUpdateStrategy::ManualDuration(DT)).frames(5);
    studio.world_mut().resource_mut::<Time<Virtual>>().pause();
    let before = studio.picture("fixed-before");
    studio.world_mut().resource_mut::<Assets<RigAsset>>().insert(&rig, runner.into()).unwrap();
    studio.next_frame("fixed-reloaded").assert_matches(&before, &empty);
}
