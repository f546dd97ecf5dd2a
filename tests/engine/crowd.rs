use throng::def::*;
use throng::*;

use crate::common::*;

/// Each character's value is its `id` parameter.
fn numbered() -> Solo {
    Solo::graph(
        Mixer1d::new().parameter("id").child(0.0, "0").child(4096.0, "4096"),
        [constant("0", 0.0), constant("4096", 4096.0)],
    )
}

#[test]
fn rows_and_poses_survive_spawning_and_despawning() {
    let Solo { rig, mut crowd, one, .. } = numbered();
    let (id, mut random) = (crowd.parameter::<f32>("id").unwrap(), fastrand::Rng::with_seed(5));
    let mut alive = vec![(one, 0.0)];
    let mut poses = rig.pose_buffer(Space::Local, 2_000).unwrap();
    for round in 0..40 {
        for character in crowd.spawn_many(random.usize(..if round < 20 { 90 } else { 10 })).unwrap() {
            alive.push((character, random.u32(..4096) as f32));
            crowd.set(character, id, alive[alive.len() - 1].1).unwrap();
        }
        for _ in 0..random.usize(..50).min(alive.len()) {
            let (gone, _) = alive.swap_remove(random.usize(..alive.len()));
            crowd.despawn(gone).unwrap();
            assert_refused(crowd.set(gone, id, 1.0), ErrorKind::Stale, &["despawned"]);
        }
        crowd.update(0.01, &mut poses).unwrap();
        assert_eq!(
            (crowd.len(), crowd.pose_count(), crowd.stats().posed),
            (alive.len(), alive.len(), alive.len())
        );
        let mut indices = vec![0; crowd.rows()];
        crowd.pose_indices(&mut indices).unwrap();
        assert_eq!(indices.iter().filter(|&&index| index != Crowd::NO_POSE).count(), alive.len());
        for &(character, value) in &alive {
            assert_near(poses.transforms(indices[character.row()] as usize)[0].translation[0], value.into());
        }
    }
}

#[test]
fn stale_handle_is_refused_when_its_row_is_reused() {
    let Solo { mut crowd, one, .. } = numbered();
    crowd.despawn(one).unwrap();
    let next = crowd.spawn().unwrap();
    assert!(next.row() == one.row() && crowd.contains(next) && !crowd.contains(one));
    assert_refused(crowd.despawn(one), ErrorKind::Stale, &["row 0"]);
    assert_refused(crowd.recipe(Character::from_bits(u64::MAX)), ErrorKind::Stale, &[]);
    assert_refused(crowd.spawn_many(usize::MAX), ErrorKind::Limit, &["limit"]);
}

#[test]
fn short_buffer_is_refused_and_time_stands_still() {
    let mut solo = Solo::graph("x", [ramp("x", 1.0)]);
    assert_refused(
        solo.crowd.update(0.5, Output::new(Space::Model, &mut [0.0; 35])),
        ErrorKind::BufferSize,
        &["36", "35"],
    );
    assert_eq!(solo.value(), 0.0);
}

#[test]
fn empty_crowd_steps() {
    let mut crowd = Crowd::new(&game_rig());
    crowd.update(0.1, Output::new(Space::Skinning, &mut [])).unwrap();
    assert!(crowd.is_empty() && crowd.events().is_empty() && crowd.written_poses().is_empty());
}

#[test]
fn threads_queue_commands_and_a_full_queue_hands_them_back() {
    let mut solo = numbered();
    let characters = solo.crowd.spawn_many(64).unwrap();
    let (id, sender) = (solo.crowd.parameter::<f32>("id").unwrap(), solo.crowd.commands(65).unwrap());
    std::thread::scope(|scope| {
        for part in characters.chunks(16) {
            scope.spawn(|| {
                part.iter().for_each(|&character| {
                    sender.send(Command::set(character, id, character.row() as f32)).unwrap()
                })
            });
        }
    });
    sender.send(Command::despawn(solo.one)).unwrap();
    assert_eq!(sender.send(Command::release(solo.one)), Err(Command::release(solo.one)));
    assert_eq!(solo.step(0.0).crowd.len(), 64);
    characters
        .iter()
        .for_each(|&character| assert_eq!(solo.crowd.get(character, id).unwrap(), character.row() as f32));
    sender.send(Command::release(solo.one)).unwrap();
    assert_eq!(solo.step(0.0).crowd.stats().refused_commands, 1);
}

/// The poses and events of a stirred game crowd, updated by `frame`.
fn history(
    execution: Execution,
    mut frame: impl FnMut(&mut Crowd, &mut PoseBuffer),
) -> (Vec<u32>, Vec<Event>) {
    let (mut crowd, _) = game_crowd(333, execution);
    let (mut poses, mut random) =
        (crowd.rig().pose_buffer(Space::Skinning, 333).unwrap(), fastrand::Rng::with_seed(9));
    let mut events = Vec::new();
    for _ in 0..40 {
        stir(&mut crowd, &mut random, 10);
        frame(&mut crowd, &mut poses);
        events.extend_from_slice(crowd.events());
    }
    (bits(&poses), events)
}

#[test]
fn result_is_the_same_on_any_threads_and_simd() {
    let update = |crowd: &mut Crowd, poses: &mut PoseBuffer| crowd.update(0.03, poses).unwrap();
    let wanted = history(pool(1), update);
    assert!(wanted.1.len() > 1_000);
    for execution in
        [pool(2), pool(7), pool(1).simd(Simd::Portable), pool(1).simd(Simd::Avx2), Execution::default()]
    {
        assert!(history(execution, update) == wanted);
    }

    let mut crowd = Crowd::new(&game_rig());
    crowd.spawn_many(131).unwrap();
    let mut poses = crowd.rig().pose_buffer(Space::Skinning, 131).unwrap();
    for frame in 0..30 {
        for character in crowd.characters().collect::<Vec<_>>() {
            crowd.set_by_key(character, "direction", [0.3_f32, 0.6]).unwrap();
            crowd
                .set_by_key(character, ["attack", "wave", "jump"][frame % 3], Trigger(frame % 7 == 6))
                .unwrap();
            crowd.set_by_key(character, "speed", 2.0_f32).unwrap();
        }
        crowd.update(0.03, &mut poses).unwrap();
        assert!((1..131).all(|pose| poses.matrices(pose) == poses.matrices(0)));
    }
}

#[test]
fn every_way_to_run_a_frame_agrees() {
    let wanted = history(pool(1), |crowd, poses| crowd.update(0.03, poses).unwrap());
    let apart = |crowd: &mut Crowd, poses: &mut PoseBuffer| {
        crowd.step(0.03).and_then(|()| crowd.pose(poses)).unwrap()
    };
    let by_recipes = |crowd: &mut Crowd, poses: &mut PoseBuffer| {
        let mut recipes = Recipes::new(crowd.rig());
        crowd.step(0.03).unwrap();
        crowd.write_recipes(&crowd.characters().collect::<Vec<_>>(), &mut recipes).unwrap();
        Evaluator::new(crowd.rig()).evaluate(&recipes, poses).unwrap();
    };
    let own_threads = |crowd: &mut Crowd, poses: &mut PoseBuffer| {
        let dispatch = |jobs: &mut Jobs| {
            std::thread::scope(|scope| jobs.take(3).for_each(|job| _ = scope.spawn(|| job.run())))
        };
        crowd.update_with(0.03, poses, 4, dispatch).unwrap();
    };
    let stepped_in_jobs = |crowd: &mut Crowd, poses: &mut PoseBuffer| {
        crowd.step_with(0.03, 3, |jobs| jobs.take(2).for_each(Job::run)).unwrap();
        crowd.pose(poses).unwrap();
    };
    let (mut other, _) = game_crowd(100, pool(2));
    let mut other_poses = other.rig().pose_buffer(Space::Model, 100).unwrap();
    let together = |crowd: &mut Crowd, poses: &mut PoseBuffer| {
        Crowd::update_all(0.03, &mut [(crowd, poses.into()), (&mut other, (&mut other_poses).into())])
            .unwrap()
    };
    assert!(history(pool(2), apart) == wanted);
    assert!(history(pool(2), by_recipes) == wanted);
    assert!(history(pool(1), own_threads) == wanted);
    assert!(history(pool(1), stepped_in_jobs) == wanted);
    assert!(history(pool(2), together) == wanted);
}

#[test]
fn state_stays_within_its_stated_size() {
    let mixer = Mixer1d::new()
        .parameter("speed")
        .sync(SyncMode::Phase)
        .child(0.0, "walk")
        .child(1.0, "run")
        .child(2.0, "idle");
    let mut blend = Crowd::new(&RigDef::new().graph(mixer).build_on(&mannequin::asset()).unwrap());
    blend.spawn_many(10_000).unwrap();
    for (mut crowd, most) in [(blend, 128), (game_crowd(10_000, pool(1)).0, 768)] {
        crowd.step(0.5).unwrap();
        assert!(crowd.state_bytes() <= most * 10_000, "{}", crowd.state_bytes());
    }
}
