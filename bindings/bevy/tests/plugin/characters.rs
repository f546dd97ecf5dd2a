//! Entities as characters: joining, parameters, events, root motion and riders.

use std::f32::consts::FRAC_PI_2;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::throng::{EventKind, Interpolation, Motion, Rig, Space, Target, Track, Trigger, mannequin};
use bevy_throng::*;

use crate::apps::*;
use crate::log;

/// A walk of half the size, which bears left.
fn turning() -> Rig {
    let (mut asset, times) = (mannequin::asset(), [0.0, 1.0]);
    let track = |target, values: &[f32]| Track::new(target, Interpolation::Linear, times, values).unwrap();
    let turn = [Quat::IDENTITY.to_array(), Quat::from_rotation_y(0.7).to_array()];
    let (root, walk) = (asset.skeleton.find("root").unwrap(), asset.find_clip("walk").unwrap());
    let tracks = &mut asset.clips[walk].tracks;
    tracks.retain(|track| track.target().joint() != Some(root));
    tracks.push(track(Target::Translation(root), &[0.0, 0.0, 0.0, 0.5, 0.0, 1.4]));
    tracks.push(track(Target::Rotation(root), turn.as_flattened()));
    let text = r#"(version: 1, graph: "walk", scale: "height", parameters: [(key: "height", value: Float(0.5))],
        clips: [(name: "walk", root_motion: (joint: "root", yaw: true))])"#;
    Rig::from_text_on(text, "", &asset).unwrap()
}

#[test]
fn entities_play_as_a_crowd_of_the_same_rig_does() {
    let (mut app, mut crowd) = (server(), plain_crowd(&MANNEQUIN));
    let rig = app.add_rig(&MANNEQUIN);
    crowd.keep_world_transforms();
    let (speed, jump) = (crowd.parameter("speed").unwrap(), crowd.parameter("jump").unwrap());
    // Enough for several jobs, and one more than whole batches.
    let entities: Vec<Entity> = (0..641).map(|_| app.spawn((Character(rig.clone()), Speed(1.0)))).collect();
    crowd.spawn_many(641).unwrap().into_iter().for_each(|one| crowd.snap(one, speed, 1.0_f32).unwrap());
    let (mut random, mut events) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..60 {
        app.update();
        crowd.step(DT.as_secs_f64()).unwrap();
        events.extend(crowd.events().iter().map(|event| (*event, crowd.event_name(event.key).to_owned())));
        for _ in 0..20 {
            let (entity, value) = (entities[random.usize(..641)], 4.0 * random.f32());
            app.entity(entity).insert(Speed(value));
            crowd.set(app.character(entity), speed, value).unwrap();
        }
        let entity = entities[random.usize(..641)];
        app.entity(entity).insert(Jump);
        crowd.set(app.character(entity), jump, Trigger(true)).unwrap();
    }
    let heard = &app.world().resource::<Heard>().0;
    assert!(events.iter().any(|(_, name)| name == "take_off"));
    assert_eq!(heard.iter().map(|event| (**event, event.name().to_owned())).collect::<Vec<_>>(), events);
    assert!(heard.iter().all(|event| app.character(event.entity) == event.character));
    for &entity in &entities {
        let character = app.character(entity);
        assert_near(
            app.get::<GlobalTransform>(entity).translation(),
            crowd.world(character).unwrap().translation.into(),
        );
        assert_eq!(app.crowd(&rig, |own| own.recipe(character).unwrap()), crowd.recipe(character).unwrap());
    }
}

#[test]
fn character_has_no_entities_for_joints() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    app.spawn(Character(rig.clone()));
    app.frames(2);
    let before = app.world().entities().count_spawned();
    (0..10).for_each(|_| _ = app.spawn(Character(rig.clone())));
    app.frames(2);
    assert_eq!(app.world().entities().count_spawned(), before + 10);
}

#[test]
fn trigger_waits_for_its_character_fires_once_and_is_observed() {
    #[derive(Component, Default)]
    struct Landings(u32);

    let mut app = server();
    let rig = app.world().resource::<Assets<RigAsset>>().reserve_handle();
    let [jumper, other] = [(); 2].map(|()| app.spawn((Character(rig.clone()), Landings::default())));
    app.entity(jumper).insert(Jump);
    for entity in [jumper, other] {
        app.entity(entity).observe(move |event: On<CharacterEvent>, mut landings: Query<&mut Landings>| {
            landings.get_mut(entity).unwrap().0 += u32::from(event.name() == "land");
        });
    }
    app.frames(3);
    assert!(app.has::<Jump>(jumper) && !app.has::<CrowdMember>(jumper));
    app.world_mut().resource_mut::<Assets<RigAsset>>().insert(&rig, MANNEQUIN.clone().into()).unwrap();
    app.frames(150);
    assert!(!app.has::<Jump>(jumper));
    assert_eq!([jumper, other].map(|entity| app.get::<Landings>(entity).0), [1, 0]);
    let states = app.heard(jumper, EventKind::StateEnter);
    assert!(states.contains(&"jump") && states.ends_with(&["locomotion"]), "{states:?}");
}

#[test]
fn despawned_entity_frees_its_row_and_raises_its_own_exits() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    let old = app.spawn((Character(rig.clone()), Jump));
    app.frames(10);
    let row = app.character(old).row();
    app.entity(old).despawn();
    let new = app.spawn(Character(rig.clone()));
    app.update();
    assert_eq!((app.character(new).row(), app.crowd(&rig, |crowd| crowd.len())), (row, 1));
    assert!(app.heard(old, EventKind::StateExit).contains(&"jump"));
    assert!(app.heard(new, EventKind::StateExit).is_empty());
}

#[test]
fn entity_changes_its_rig_and_stops_being_a_character() {
    let mut app = server();
    let rigs = [(); 2].map(|()| app.add_rig(&MANNEQUIN));
    let counts = |app: &mut App| [0, 1].map(|index| app.crowd(&rigs[index], |crowd| crowd.len()));
    let entity = app.spawn((Character(rigs[0].clone()), Speed(1.4)));
    app.frames(2);
    assert_eq!(counts(&mut app), [1, 0]);
    app.entity(entity).insert(Character(rigs[1].clone()));
    app.frames(8);
    assert_eq!(counts(&mut app), [0, 1]);
    app.entity(entity).remove::<Character>();
    app.frames(5);
    assert_eq!((counts(&mut app), app.has::<CrowdMember>(entity)), ([0, 0], false));
    assert!((app.get::<Transform>(entity).translation.z - 1.4 * 0.2).abs() < 0.01);
}

#[test]
fn root_motion_follows_a_turned_tilted_and_scaled_transform_under_a_parent() {
    let (mut app, turning) = (server(), turning());
    let (rig, mut crowd) = (app.add_rig(&turning), plain_crowd(&turning));
    let start =
        Transform::from_xyz(3.0, 1.0, -2.0).with_rotation(Quat::from_euler(EulerRot::YXZ, 2.0, 0.3, 0.0));
    let start = start.with_scale(Vec3::splat(3.0));
    let deck = Transform::from_xyz(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(FRAC_PI_2));
    let parent = app.spawn(deck);
    let [free, child] = [(); 2].map(|()| app.spawn((Character(rig.clone()), start)));
    app.entity(child).insert(ChildOf(parent));
    crowd.keep_world_transforms();
    let one = crowd.spawn().unwrap();
    for _ in 0..50 {
        app.update();
        crowd.step(DT.as_secs_f64()).unwrap();
    }
    let Motion { translation, yaw } = crowd.world(one).unwrap();
    assert!(yaw > 0.5 && translation[2] > 0.5);
    let wanted =
        start * Transform::from_translation(translation.into()).with_rotation(Quat::from_rotation_y(yaw));
    for (entity, wanted) in [(free, wanted), (child, deck * wanted)] {
        let (got, character) = (*app.get::<GlobalTransform>(entity), app.character(entity));
        assert_near(got.translation(), wanted.translation);
        assert_near(*got.forward(), *wanted.forward());
        assert_near(
            app.crowd(&rig, |crowd| crowd.world(character).unwrap().translation.into()),
            wanted.translation,
        );
    }
}

#[test]
fn manual_root_motion_holds_what_would_have_moved_the_transform() {
    let mut app = server();
    let (rig, start) = (app.add_rig(&MANNEQUIN), Transform::from_rotation(Quat::from_rotation_y(1.0)));
    let free = app.spawn((Character(rig.clone()), Speed(1.4), start));
    let held = app.spawn((Character(rig.clone()), Speed(1.4), start, ManualRootMotion::default()));
    let mut total = Vec3::ZERO;
    for _ in 0..20 {
        app.update();
        total += app.get::<ManualRootMotion>(held).translation;
    }
    assert!(total.x > 0.4);
    assert_near(total, app.get::<Transform>(free).translation);
    let character = app.character(held);
    assert_eq!(*app.get::<Transform>(held), start);
    assert_eq!(app.crowd(&rig, |crowd| crowd.world(character).unwrap().translation), [0.0; 3]);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    app.frames(2);
    assert_eq!(*app.get::<ManualRootMotion>(held), ManualRootMotion::default());
}

#[test]
fn ground_that_is_found_through_the_crowd_lifts_the_entities() {
    let mut app = server();
    let rig = app.add_rig(&rig_of(r#"extends: "@mannequin", modifiers: [Feet()]"#));
    let (id, slope) = (rig.id(), |[x, _, z]: [f32; 3]| Some(0.1 * x + 0.2 * z));
    let follow = move |mut crowds: Crowds| {
        let crowd = crowds.get_mut(id).unwrap();
        crowd.place_on_ground(slope).and_then(|()| crowd.follow_ground(slope)).unwrap();
    };
    app.add_systems(PostUpdate, follow.in_set(ThrongSystems::Control));
    let parent = app.spawn(Transform::from_xyz(0.0, 5.0, 7.0).with_scale(Vec3::splat(2.0)));
    let walkers =
        [(); 2].map(|()| app.spawn((Character(rig.clone()), Speed(1.4), Transform::from_xyz(4.0, 0.0, 0.0))));
    app.entity(walkers[1]).insert(ChildOf(parent));
    app.frames(50);
    for walker in walkers {
        let place = app.get::<GlobalTransform>(walker).translation();
        // It has taken one more step since it was placed.
        assert!(place.z > 1.0 && (place.y - slope(place.into()).unwrap()).abs() < 0.02, "{place}");
        assert_eq!(app.get::<Transform>(walker).rotation, Quat::IDENTITY);
    }
}

#[test]
fn entity_leads_to_its_own_character() {
    let mut app = server();
    let rig = app.add_rig(&rig_of(r#"extends: "@mannequin""#));
    let ([still, moved], other) = ([(); 2].map(|()| app.spawn(Character(rig.clone()))), app.spawn(()));
    app.frames(2);
    let place = throng::Motion { translation: [3.0, 0.0, 0.0], yaw: 0.0 };
    let teleport = move |mut crowds: Crowds| {
        assert!(crowds.of(other).is_none() && crowds.of_mut(other).is_none());
        let (crowd, character) = crowds.of_mut(moved).unwrap();
        crowd.teleport(character, place).unwrap();
    };
    app.add_systems(PostUpdate, teleport.in_set(ThrongSystems::Control));
    app.frames(1);
    assert_eq!([still, moved].map(|entity| app.get::<Transform>(entity).translation.x.round()), [0.0, 3.0]);
}

#[test]
fn rider_is_on_its_joint_in_the_same_frame() {
    let (mut app, turning) = (server(), turning());
    let rig = app.add_rig(&turning);
    let offset = Transform::from_xyz(0.1, 0.2, 0.0).with_rotation(Quat::from_rotation_x(0.5));
    let first = app.spawn(Character(rig.clone()));
    let mount = app.spawn((Character(rig.clone()), Transform::from_xyz(5.0, 0.0, 0.0)));
    let rider = app.spawn((Socket::new("head").with_offset(offset), ChildOf(mount)));
    let check = |app: &mut App, joint: &str| {
        app.update();
        let set = turning.select_sockets(&[(joint, throng::Transform::default())]).unwrap();
        let (row, mut matrices) = (app.character(mount).row(), [0.0; 32]);
        let format = Space::World.encoded(throng::Encoding::Matrix4x4);
        app.crowd(&rig, |crowd| crowd.sockets(&set, format, &mut matrices).unwrap());
        let wanted = Mat4::from_cols_slice(&matrices[16 * row..]) * offset.to_matrix();
        assert!(app.get::<GlobalTransform>(rider).to_matrix().abs_diff_eq(wanted, 1e-4), "{joint}");
    };
    (0..10).for_each(|_| check(&mut app, "head"));
    // The mount takes over the other's pose index.
    app.entity(first).despawn();
    check(&mut app, "head");
    app.entity(rider).get_mut::<Socket>().unwrap().joint = "hand_left".into();
    (0..10).for_each(|_| check(&mut app, "hand_left"));
    // A part names its joint.
    app.entity(rider).get_mut::<Socket>().unwrap().joint = "right_foot".into();
    check(&mut app, "foot_right");
}

#[test]
fn slips_are_logged_once_and_stop_no_one_else() {
    #[derive(Component)]
    struct Slipped(f32);

    let mut app = server();
    app.add_parameter("sped", |slipped: &Slipped| slipped.0)
        .add_parameter("wave", |slipped: &Slipped| slipped.0);
    app.add_parameter("direction", |slipped: &Slipped| [slipped.0; 2]);
    let rig = app.add_rig(&MANNEQUIN);
    let walker = |app: &mut App| {
        let walker = app.spawn((Character(rig.clone()), Speed(1.4), Slipped(f32::NAN)));
        app.entity(walker).with_child(Socket::new("haed")).with_child(Socket::new("fot_left"));
        walker
    };
    let walkers = [(); 3].map(|()| walker(&mut app));
    let lost = app.spawn((Character(rig.clone()), Transform::from_xyz(f32::NAN, 0.0, 0.0)));
    app.frames(10);
    assert!(
        walkers.iter().all(|&walker| app.get::<Transform>(walker).translation.z > 0.2)
            && app.has::<CrowdMember>(lost)
    );
    for words in
        [r#"no parameter "sped""#, r#"the value of "direction""#, r#""wave" is"#, "Transform cannot be used"]
    {
        assert_eq!(log::lines_with(words).len(), 1, "{words}: {:?}", log::lines_with("Slipped"));
    }
    let refusals = log::lines_with(r#""haed""#);
    assert!(refusals.len() == 1 && refusals[0].contains(r#"did you mean "head""#), "{refusals:?}");
}

#[test]
fn disabled_entity_is_in_no_crowd_and_starts_again_afterwards() {
    #[derive(Component)]
    struct Pooled;

    let mut app = server();
    app.world_mut().register_disabling_component::<Pooled>();
    let rig = app.add_rig(&MANNEQUIN);
    let [disabled, pooled] = [(); 2].map(|()| app.spawn((Character(rig.clone()), Speed(1.4))));
    app.frames(10);
    app.entity(disabled).insert(Disabled);
    app.entity(pooled).insert(Pooled);
    app.entity(pooled).despawn();
    let (place, steps) =
        (app.get::<Transform>(disabled).translation, app.heard(disabled, EventKind::Marker).len());
    app.frames(100);
    assert_eq!(app.crowd(&rig, |crowd| crowd.len()), 0);
    assert_eq!(app.heard(disabled, EventKind::Marker).len(), steps);
    app.entity(disabled).remove::<Disabled>();
    app.frames(10);
    assert_near(app.get::<Transform>(disabled).translation, 2.0 * place);
}

#[test]
fn write_through_the_crowd_outweighs_a_moving_parent_but_not_the_entitys_own_move() {
    let mut app = server();
    let (rig, deck) = (app.add_rig(&MANNEQUIN), app.spawn(Transform::IDENTITY));
    let sailor = app.spawn((Character(rig.clone()), Speed(0.5), ChildOf(deck)));
    let send_to = |app: &mut App, x: f32| {
        for _ in 0..3 {
            app.entity(deck).get_mut::<Transform>().unwrap().translation.x += 1.0;
            app.update();
        }
        let character = app.character(sailor);
        app.crowd(&rig, |crowd| {
            crowd.set_world(character, Motion { translation: [x, 0.0, 0.0], yaw: 0.0 }).unwrap()
        });
    };
    let x_after_a_frame = |app: &mut App| {
        app.update();
        app.get::<GlobalTransform>(sailor).translation().x.round()
    };
    send_to(&mut app, 50.0);
    assert_eq!(x_after_a_frame(&mut app), 50.0);
    send_to(&mut app, 80.0);
    app.entity(sailor).insert(Transform::IDENTITY);
    assert_eq!(x_after_a_frame(&mut app), 6.0);

    app.entity(deck).insert(Transform::from_scale(Vec3::ZERO));
    send_to(&mut app, 20.0);
    app.update();
    assert!(app.get::<Transform>(sailor).is_finite());
}
