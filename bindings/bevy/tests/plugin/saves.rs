//! Entities through saves and rollback.

use bevy::prelude::*;
use bevy_throng::throng::Snapshot;
use bevy_throng::*;

use crate::apps::*;
use crate::log;

fn walkers(app: &mut App, rig: &Handle<RigAsset>) -> Vec<Entity> {
    let walker = |index: u8| {
        let place =
            Transform::from_xyz(index.into(), 0.0, 0.0).with_rotation(Quat::from_rotation_y(index.into()));
        app.spawn((Character(rig.clone()), Speed(1.0 + f32::from(index) / 2.0), place))
    };
    (0..5).map(walker).collect()
}

/// Turns and jumps, and gives the transforms that come of it.
fn play(app: &mut App, entities: &[Entity]) -> Vec<Transform> {
    app.entity(entities[0]).insert(Jump);
    for _ in 0..30 {
        app.update();
        app.entity(entities[1]).get_mut::<Transform>().unwrap().rotate_y(0.05);
    }
    transforms(app, entities)
}

fn transforms(app: &App, entities: &[Entity]) -> Vec<Transform> {
    entities.iter().map(|&entity| *app.get::<Transform>(entity)).collect()
}

fn assert_alike(got: &[Transform], wanted: &[Transform]) {
    for (got, wanted) in got.iter().zip(wanted) {
        assert_near(got.translation, wanted.translation);
        assert_near(*got.forward(), *wanted.forward());
    }
}

#[test]
fn rollback_takes_entities_back_and_with_their_transforms_gives_the_same_bits() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    let (entities, mut snapshot) = (walkers(&mut app, &rig), Snapshot::default());
    app.frames(10);
    app.crowd(&rig, |crowd| crowd.snapshot(&mut snapshot));
    let then = transforms(&app, &entities);
    let wanted = play(&mut app, &entities);

    app.crowd(&rig, |crowd| crowd.restore(&snapshot).unwrap());
    entities.iter().zip(&then).for_each(|(&entity, &transform)| _ = app.entity(entity).insert(transform));
    assert_eq!(play(&mut app, &entities), wanted);

    let late = app.spawn(Character(rig.clone()));
    app.update();
    app.crowd(&rig, |crowd| crowd.restore(&snapshot).unwrap());
    // It gets the handle that the late one had.
    let later = app.spawn(Character(rig.clone()));
    assert_alike(&play(&mut app, &entities), &wanted);
    assert!(!app.has::<Character>(late) && !app.has::<CrowdMember>(late) && app.has::<CrowdMember>(later));
    assert_eq!(app.crowd(&rig, |crowd| crowd.len()), 6);
}

#[test]
fn saved_characters_are_adopted_in_another_app() {
    let (mut app, mut other) = (server(), server());
    let (rig, other_rig) = (app.add_rig(&MANNEQUIN), other.add_rig(&MANNEQUIN));
    let entities = walkers(&mut app, &rig);
    app.frames(10);
    let characters: Vec<_> = entities.iter().map(|&entity| app.character(entity)).collect();
    let saved = app.crowd(&rig, |crowd| crowd.save_characters(&characters).unwrap());

    other.spawn(Character(other_rig.clone()));
    other.update();
    let loaded = other.crowd(&other_rig, |crowd| crowd.load_characters(&saved).unwrap());
    let adopted: Vec<_> =
        loaded.iter().map(|&one| other.spawn((Character(other_rig.clone()), Adopt(one)))).collect();
    assert_alike(&play(&mut other, &adopted), &play(&mut app, &entities));

    let twin = other.spawn((Character(other_rig.clone()), Adopt(loaded[0])));
    other.update();
    assert!(!other.has::<Character>(twin) && other.has::<CrowdMember>(adopted[0]));
    assert_eq!(log::lines_with("that it adopts is already").len(), 1);
}

#[test]
fn adopted_character_stands_where_it_was_under_a_parent_that_is_new_too() {
    let mut app = server();
    let rig = app.add_rig(&MANNEQUIN);
    let old = app.spawn((Character(rig.clone()), Transform::from_xyz(3.0, 0.0, 4.0)));
    app.update();
    let character = app.character(old);
    let loaded = app
        .crowd(&rig, |crowd| crowd.load_characters(&crowd.save_characters(&[character]).unwrap()).unwrap());
    app.entity(old).despawn();
    let level = app.spawn(Transform::from_xyz(100.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(1.0)));
    let room = app.spawn((Transform::from_xyz(0.0, 0.0, 7.0), ChildOf(level)));
    let new = app.spawn((Character(rig.clone()), Adopt(loaded[0]), ChildOf(room)));
    app.frames(3);
    assert_near(app.get::<GlobalTransform>(new).translation(), vec3(3.0, 0.0, 4.0));
    assert_near(*app.get::<GlobalTransform>(new).forward(), Vec3::NEG_Z);
}
