//! Levels of detail, bounds, and a GPU's limit.

use std::path::Path;

use bevy::camera::ScalingMode;
use bevy::camera::primitives::Aabb;
use bevy::prelude::*;
use bevy::render::settings::{WgpuLimits, WgpuSettings};
use bevy::time::TimeUpdateStrategy;
use bevy_throng::throng::{Detail, Evaluator, Recipes, SkinnedVertex, Skinner, Space};
use bevy_throng::*;

use crate::apps::*;
use crate::log;
use crate::studio::*;

const HALF_RATE: Detail = Detail::FULL.pose_every(2);

fn triangles(app: &App, entity: Entity) -> usize {
    app.world().resource::<Assets<Mesh>>().get(app.get::<Mesh3d>(entity)).unwrap().indices().unwrap().len()
        / 3
}

#[test]
fn levels_follow_how_large_the_cameras_see_a_character() {
    let mut studio = Studio::new();
    let (camera, rig) = (studio.camera, studio.add_rig(&MANNEQUIN));
    studio.entity(camera).insert(Transform::from_xyz(0.0, 1.0, 0.0));
    let mut at = |z: f32, scale: f32| {
        studio
            .spawn((Character(rig.clone()), Transform::from_xyz(0.0, 0.0, z).with_scale(Vec3::splat(scale))))
    };
    let all =
        [at(-5.0, 1.0), at(-35.0, 1.0), at(-200.0, 1.0), at(-200.0, 30.0), at(15.0, 1.0), at(300.0, 1.0)];
    let [near, middle, far, _giant, behind, hero] = all;
    studio.entity(hero).insert(FullDetail);
    let details = |studio: &mut Studio, frames: usize| {
        studio.frames(frames);
        all.map(|entity| studio.character(entity))
            .map(|one| studio.crowd(&rig, |crowd| crowd.detail(one).unwrap()))
    };
    let (full, shared) = (Detail::FULL, Detail::SHARED);
    // Distances count from the first frame, and what was seen from the second.
    assert_eq!(details(&mut studio, 1), [full, HALF_RATE, shared, full, full, full]);
    assert_eq!(details(&mut studio, 1), [full, HALF_RATE, shared, full, shared, full]);
    let counts = [near, middle, far, hero].map(|entity| triangles(&studio, entity));
    assert!(counts[0] > counts[1] && counts[1] > counts[2] && counts[3] == counts[0], "{counts:?}");

    let narrow = PerspectiveProjection { fov: 0.04, ..default() };
    studio.entity(camera).insert(Projection::from(narrow));
    assert_eq!(details(&mut studio, 2)[1..3], [full; 2]);
    assert_eq!(triangles(&studio, far), counts[0]);
    let wide = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 35.0 },
        ..OrthographicProjection::default_3d()
    };
    studio.entity(camera).insert(Projection::from(wide));
    assert_eq!(details(&mut studio, 2)[..3], [HALF_RATE; 3]);

    let target = studio.get::<bevy::camera::RenderTarget>(camera).clone();
    let backwards = Transform::from_xyz(0.0, 1.0, 5.0).looking_to(Vec3::Z, Vec3::Y);
    studio.spawn((Camera3d::default(), Camera { order: 1, ..default() }, Msaa::Off, target, backwards));
    assert_eq!(details(&mut studio, 3)[4], full);
    assert!(studio.get::<ViewVisibility>(behind).get());

    studio.world_mut().remove_resource::<LevelsOfDetail>();
    assert_eq!(details(&mut studio, 1), [full; 6]);
    assert_eq!(triangles(&studio, far), counts[0]);
}

#[test]
fn shared_pose_and_simpler_mesh_look_like_the_character() {
    let mut studio = Studio::new();
    let (empty, rig) =
        (studio.picture("detail-empty"), studio.add_rig(&rig_of(r#"asset: "@mannequin", graph: "run""#)));
    let runner = studio.spawn(Character(rig.clone()));
    let whole = studio.picture("detail-whole");
    studio.insert_resource(LevelsOfDetail::new(throng::Bands::new(Detail::SHARED)));
    studio.next_frame("detail-shared").assert_matches(&whole, &empty);
    for level in 0..3 {
        studio.world_mut().resource_mut::<LevelsOfDetail>().mesh_distances[level] = 0.0;
        let covered = studio.next_frame(&format!("detail-mesh-{level}")).differences(&empty) as f32;
        let share = covered / whole.differences(&empty) as f32;
        assert!(
            (0.75..1.1).contains(&share),
            "level {level}, of {} triangles: {share}",
            triangles(&studio, runner)
        );
    }
    studio.insert_resource(LevelsOfDetail::new(throng::Bands::new(Detail::UNSEEN)));
    assert_eq!(studio.next_frame("detail-unseen").differences(&empty), 0);
}

#[test]
fn box_holds_every_vertex_in_every_frame_and_stays_close() {
    #[derive(Component)]
    struct Lift(f32);

    let mut studio = Studio::new();
    let camera = studio.camera;
    studio.entity(camera).despawn();
    studio
        .insert_resource(TimeUpdateStrategy::ManualDuration(DT))
        .add_parameter("lift", |lift: &Lift| [0.0, lift.0, 0.0]);
    let lifted = rig_of(
        r#"extends: "@mannequin", scale: "size", parameters: [(key: "size", value: Float(2))],
        modifiers: [Override(joint: "head", translation: "lift", additive: true)]"#,
    );
    let rig = studio.add_rig(&lifted);
    let entity = studio.spawn((Character(rig.clone()), FullDetail, Speed(4.0)));
    let (mut pose, mut refits) = (lifted.pose_buffer(Space::Skinning, 1).unwrap(), Vec::new());
    for frame in 0..200 {
        studio.entity(entity).insert(Lift(if frame == 70 { 30.0 } else { 0.0 }));
        if frame == 10 {
            studio.entity(entity).insert(Jump);
        }
        studio.update();
        let (character, mut recipes) = (studio.character(entity), Recipes::new(&lifted));
        studio.crowd(&rig, |crowd| crowd.write_recipes(&[character], &mut recipes).unwrap());
        let (mut evaluator, mut skinner) = (Evaluator::new(&lifted), Skinner::new(&lifted));
        evaluator.set_execution(on_this_thread());
        skinner.set_execution(on_this_thread());
        evaluator.evaluate(&recipes, &mut pose).unwrap();
        let mut points = Vec::new();
        for (index, mesh) in lifted.meshes().iter().enumerate() {
            let mut vertices = vec![SkinnedVertex::default(); mesh.vertices.len()];
            skinner.skin(index, &pose, pose.all_curves(), &mut vertices).unwrap();
            points.extend(vertices.iter().map(|vertex| 2.0 * Vec3::from(vertex.position)));
        }
        let (aabb, tight) = (*studio.get::<Aabb>(entity), Aabb::enclosing(points).unwrap());
        assert!(aabb.min().cmple(tight.min()).all() && aabb.max().cmpge(tight.max()).all(), "frame {frame}");
        assert!(aabb.half_extents.max_element() < 2.2 * tight.half_extents.max_element(), "frame {frame}");
        refits.push(aabb);
    }
    refits.dedup();
    assert!(refits.len() < 20, "{}", refits.len());
}

#[test]
fn crowd_past_the_gpus_limit_is_drawn_in_part_and_says_so() {
    let limits = WgpuLimits { max_storage_buffer_binding_size: 4 << 20, ..default() };
    let settings = WgpuSettings { constrained_limits: Some(limits), ..default() };
    let mut studio = Studio::with(Path::new("."), settings, |_| ());
    let (empty, rig) = (studio.picture("limit-empty"), studio.add_rig(&MANNEQUIN));
    studio.world_mut().remove_resource::<LevelsOfDetail>();
    studio.spawn(Character(rig.clone()));
    let alone = studio.picture("limit-alone");
    let fitting = (4 << 20) / (4 * MANNEQUIN.pose_len(Space::Skinning));
    (0..fitting).for_each(|_| _ = studio.spawn((Character(rig.clone()), Visibility::Hidden)));
    studio.spawn((Character(rig.clone()), Visibility::Visible, Transform::from_xyz(1.0, 0.0, 0.0)));
    studio.picture("limit-past").assert_matches(&alone, &empty);
    assert_eq!(log::lines_with("so some are not drawn").len(), 1);
}
