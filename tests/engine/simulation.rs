//! Cost follows what happens, and no way of saving it changes a result.

use fastrand::Rng;
use proptest::prelude::*;
use throng::def::*;
use throng::replication::{Receiver, Sender};
use throng::*;

use crate::any_rig::{any_order, any_rig, any_step};
use crate::common::*;
use crate::reference::config;

/// More than two batches.
const COUNT: usize = 130;

fn spawn(rig: &Rig, count: usize, execution: Execution) -> (Crowd, Vec<Character>) {
    let mut crowd = Crowd::new(rig);
    crowd.set_execution(execution);
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(count).unwrap();
    (crowd, characters)
}

/// The bits of the poses, of the travel and of the places in the world.
fn results(crowd: &mut Crowd) -> Vec<u32> {
    let mut poses = crowd.rig().pose_buffer(Space::Local, crowd.pose_count()).unwrap();
    let mut motions = vec![Motion::NONE; 2 * crowd.rows()];
    let (travels, worlds) = motions.split_at_mut(crowd.rows());
    crowd.pose(&mut poses).and(crowd.root_motions(travels)).and(crowd.worlds(worlds)).unwrap();
    [bits(&poses), bits(bytemuck::cast_slice(&motions))].concat()
}

/// One character's events, as they would be in any crowd of any rig.
fn events_of(crowd: &Crowd, one: Character) -> Vec<(EventKind, &str, f32, f32, SlotId)> {
    let own = crowd.events().iter().filter(|event| event.character == one);
    own.map(|event| (event.kind, crowd.event_name(event.key), event.time, event.weight, event.slot)).collect()
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn lanes_and_walker_give_the_same_bits(seed: u64) {
        let mut random = Rng::with_seed(seed);
        let (def, rig) = any_rig(&mut random);
        let ((mut fast, all), (mut walked, _)) = (spawn(&rig, COUNT, pool(1)), spawn(&rig, COUNT, pool(1).walker_only()));
        for step in 0..120 {
            for &one in &all {
                let (seed, odds) = (random.u64(..), [2, 10, 60][one.row() % 3]);
                any_order(&mut fast, one, seed, odds);
                any_order(&mut walked, one, seed, odds);
            }
            let dt = any_step(&mut random);
            fast.step(dt).and(walked.step(dt)).unwrap();
            prop_assert!(fast.events() == walked.events(), "the events of step {step}: {:?}", def.layers);
            prop_assert!(results(&mut fast) == results(&mut walked), "step {step}: {:?}", def.layers);
        }
        prop_assert!(fast.save() == walked.save());
    }

    #[test]
    fn any_rig_runs_on_the_same_after_a_save_or_a_rollback(seed: u64) {
        let mut random = Rng::with_seed(seed);
        let rig = any_rig(&mut random).1;
        let ((mut plain, all), (mut other, _)) = (spawn(&rig, 9, pool(1)), spawn(&rig, 9, pool(1)));
        let mut snapshot = Snapshot::default();
        for step in 0..80 {
            // Moving to another batch and back takes along the machines beneath its mixers.
            let moved = all[step % all.len()];
            for crowd in [&mut plain, &mut other] {
                crowd.set_detail(moved, Detail::UNSEEN).and(crowd.set_detail(moved, Detail::FULL)).unwrap();
            }
            match random.u8(..8) {
                0 => other.load(&other.save()).unwrap(),
                1 => {
                    other.snapshot(&mut snapshot);
                    all.iter().for_each(|&one| any_order(&mut other, one, random.u64(..), 1));
                    other.step(0.3).and(other.restore(&snapshot)).unwrap();
                }
                _ => {}
            }
            for &one in &all {
                let seed = random.u64(..);
                [&mut plain, &mut other].into_iter().for_each(|crowd| any_order(crowd, one, seed, 4));
            }
            let dt = any_step(&mut random);
            plain.step(dt).and(other.step(dt)).unwrap();
            prop_assert!(plain.events() == other.events() && results(&mut plain) == results(&mut other), "step {step}");
        }
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn any_rig_pairs_its_events_and_replicates(seed: u64) {
        let mut random = Rng::with_seed(seed);
        let (def, rig) = any_rig(&mut random);
        let mut solo = Solo::of(Rig::from_baked(&rig.to_baked()).unwrap());
        let (mut sender, mut receiver) = (Sender::new(&mut solo.crowd), Receiver::new(&rig, rig.pose_hash(), 1).unwrap());
        sender.send_world_transforms(true);
        let mut remote = rig.pose_buffer(Space::World, 1).unwrap();
        for tick in 0..100 {
            any_order(&mut solo.crowd, solo.one, random.u64(..), 2);
            solo.crowd.explain_edges(solo.one).unwrap();
            solo.step(any_step(&mut random));
            Recipes::new(&rig).push(&solo.crowd.recipe(solo.one).unwrap()).unwrap();
            sender.write(&solo.crowd, tick, &[solo.one], |packet| receiver.receive(packet).unwrap()).unwrap();
            receiver.pose(tick.into(), &mut remote).unwrap();
            prop_assert!(bits(&solo.pose(Space::World)) == bits(&remote), "tick {tick}: {:?}", def.layers);
            for (node, _) in rig.nodes() {
                solo.crowd.time_info(solo.one, node).unwrap();
                prop_assert!((0.0..=1.0001).contains(&solo.crowd.weight(solo.one, node).unwrap()));
            }
        }
        solo.assert_paired();
    }
}

/// A ring of states, each a synchronised mixer with an edge from `any`. Only the first four are ever asked for.
fn ring_of(states: usize) -> Rig {
    let mut machine = Machine::new();
    for index in 0..states {
        let (name, next) =
            (format!("s{index}"), format!("s{}", if index == 3 { 0 } else { (index + 1) % states }));
        let mixer = Mixer1d::new().parameter("mix").sync(SyncMode::Markers).sync_group("feet").speed("rate");
        machine = machine
            .state(State::new(&name, mixer.child(0.0, "x").child(1.0, "y")))
            .edge(on("next", &name, &next).fade(0.3))
            .edge(on("go", "any", &name).when(Condition::Equals("choice".into(), index as i32)).fade(0.2));
    }
    let steps = |length: f64| {
        MarkerTrack::new()
            .marker(Marker::new("left", 0.1 * length))
            .marker(Marker::new("right", 0.6 * length))
    };
    let clip = |name: &str, length: f64| ClipDef::new(name).velocity([0.0, 0.0, length]).track(steps(length));
    let def = RigDef::new().clip(clip("x", 1.0)).clip(clip("y", 0.7)).graph(machine);
    def.parameter(ParameterDef::new("rate", ParameterType::Float(1.0)))
        .build_on(&toy([ramp("x", 1.0), ramp("y", 0.7)]))
        .unwrap()
}

#[test]
fn unplayed_states_change_nothing() {
    let [(mut small, all), (mut large, _)] = [4, 1_004].map(|states| spawn(&ring_of(states), COUNT, pool(1)));
    let (mut random, mut entries) = (Rng::with_seed(1), 0);
    for _ in 0..200 {
        for &one in &all {
            let (order, number, choice) = (random.u8(..80), random.f32(), random.i32(0..4));
            for crowd in [&mut small, &mut large] {
                match order {
                    0 => crowd.set_by_key(one, "next", Trigger(true)),
                    1 => crowd.set_by_key(one, "choice", choice).and(crowd.set_by_key(
                        one,
                        "go",
                        Trigger(true),
                    )),
                    2 => crowd.set_by_key(one, "mix", number),
                    3 => crowd.set_by_key(one, "rate", 0.5 + number),
                    _ => Ok(()),
                }
                .unwrap();
            }
        }
        small.step(1.0 / 60.0).and(large.step(1.0 / 60.0)).unwrap();
        assert!(results(&mut small) == results(&mut large));
        all.iter().for_each(|&one| assert_eq!(events_of(&small, one), events_of(&large, one)));
        entries += large.events().iter().filter(|event| event.kind == EventKind::StateEnter).count();
    }
    assert!(entries > 3 * COUNT);
    assert_eq!(small.state_bytes(), large.state_bytes());
}

#[test]
fn crowd_wide_transition_fits_the_pool() {
    let mixer = Mixer1d::new().parameter("mix").child(0.0, "x").child(0.5, "y").child(1.0, "x");
    let states = machine([("a", mixer.into()), ("b", "y".into())]);
    let machine = states.edge(on("hit", "a", "b").fade(2.0)).edge(on("hit", "b", "a").fade(2.0));
    let layers = (0..4)
        .map(|index| Layer::new(format!("layer {index}"), machine.clone()).weight(0.5).slots(limits::SLOTS));
    let def = layers.fold(RigDef::new().clip(ClipDef::new("x").velocity([0.0, 0.0, 1.0])), RigDef::layer);
    let rig = def
        .parameter(ParameterDef::new("mix", ParameterType::Float(0.3)))
        .build_on(&toy([ramp("x", 1.0), ramp("y", 0.7)]))
        .unwrap();

    let ((mut crowd, all), (mut alone, one)) = (spawn(&rig, COUNT, pool(2)), spawn(&rig, 1, pool(1)));
    let mut most_slots = 0;
    for frame in 0..200 {
        for crowd in [&mut crowd, &mut alone] {
            let (hit, rows) = (crowd.parameter("hit").unwrap(), crowd.rows());
            crowd
                .set_all(hit, &vec![Trigger(frame < 60 && frame % 3 == 0); rows])
                .and(crowd.step(1.0 / 60.0))
                .unwrap();
        }
        let seen = |crowd: &Crowd, one| (crowd.recipe(one).unwrap(), crowd.world(one).unwrap());
        for &character in &all {
            assert_eq!(seen(&crowd, character), seen(&alone, one[0]), "frame {frame}");
            assert_eq!(events_of(&crowd, character), events_of(&alone, one[0]), "frame {frame}");
        }
        let slots = rig.layers().map(|(layer, _)| crowd.slots(all[COUNT - 1], layer).unwrap().len());
        most_slots = most_slots.max(slots.min().unwrap());
    }
    assert_eq!(most_slots, limits::SLOTS);
}

#[test]
fn buffers_in_turn_keep_their_savings() {
    for (every, budget) in [(4, Budget::Unlimited), (8, Budget::Unlimited), (1, Budget::Poses(64))] {
        let [(mut turns, all), (mut single, _)] = [(); 2].map(|()| game_crowd(400, pool(2)));
        let details: Vec<_> = (0..all.len())
            .map(|row| if row % 4 == 0 { Detail::SHARED } else { Detail::FULL.pose_every(every) })
            .collect();
        for crowd in [&mut turns, &mut single] {
            crowd.set_details(&details).unwrap();
            crowd.set_budget(budget);
        }
        let mut buffers =
            [(); 4].map(|()| game_rig().pose_buffer(Space::Skinning, turns.pose_count()).unwrap());
        let (reference, buffers) = buffers.split_last_mut().unwrap();
        let (mut palettes, mut posed) = ([0; 3], 0);

        for frame in 0..48 {
            stir(&mut turns, &mut Rng::with_seed(frame as u64), 20);
            stir(&mut single, &mut Rng::with_seed(frame as u64), 20);
            turns.name_output(frame % 3).and(turns.update(1.0 / 60.0, &mut buffers[frame % 3])).unwrap();
            single.update(1.0 / 60.0, &mut *reference).unwrap();
            for &one in &all {
                let pose = turns.pose_index(one).unwrap().unwrap();
                assert!(buffers[frame % 3].matrices(pose) == reference.matrices(pose), "frame {frame}");
            }
            palettes[frame % 3] +=
                usize::from(turns.written_poses().first().is_some_and(|poses| poses.start == 0));
            posed += if frame >= 8 { turns.stats().posed } else { 0 };
        }
        assert_eq!(palettes, [1; 3]);
        assert!(posed <= 40 * 300 * 3 / 4, "{posed} poses at a rate of 1 in {every}");
    }
}

#[test]
fn named_outputs_follow_seeks_despawns_and_new_buffers() {
    let (mut crowd, mut all) = game_crowd(200, pool(1));
    crowd.set_details(&vec![Detail::FULL.pose_every(50); 200]).unwrap();
    let new_buffer = || game_rig().pose_buffer(Space::Skinning, 256).unwrap();
    let (mut buffers, mut random) = ([new_buffer(), new_buffer()], Rng::with_seed(5));
    // Time stands still, so whatever a buffer holds must be the present pose.
    for frame in 0..40 {
        match random.u8(..5) {
            0 => crowd.seek(all[random.usize(..all.len())], NodeId::BASE, random.f64()).unwrap(),
            1 => crowd.despawn(all.swap_remove(random.usize(..all.len()))).unwrap(),
            2 => buffers[random.usize(..2)] = new_buffer(),
            3 => buffers.swap(0, 1),
            _ => {}
        }
        crowd.name_output(frame % 2).and(crowd.pose(&mut buffers[frame % 2])).unwrap();
        let (mut recipes, mut wanted) = (Recipes::new(&game_rig()), new_buffer());
        crowd
            .write_recipes(&all, &mut recipes)
            .and(Evaluator::new(&game_rig()).evaluate(&recipes, &mut wanted))
            .unwrap();
        for (index, &one) in all.iter().enumerate() {
            assert!(
                buffers[frame % 2].matrices(crowd.pose_index(one).unwrap().unwrap())
                    == wanted.matrices(index),
                "frame {frame}"
            );
        }
    }
    assert_refused(crowd.name_output(limits::OUTPUTS), ErrorKind::Limit, &["from 0 to 7"]);
}

#[test]
fn sparse_write_is_a_write_of_each_row_in_turn() {
    let [(mut bulk, all), (mut single, _)] = [3, 1].map(|threads| game_crowd(20_000, pool(threads)));
    let mut random = Rng::with_seed(2);
    let details: Vec<_> =
        all.iter().map(|_| if random.bool() { Detail::UNSEEN } else { Detail::FULL }).collect();
    let (speed, jump) = (bulk.parameter::<f32>("speed").unwrap(), bulk.parameter::<Trigger>("jump").unwrap());
    bulk.set_details(&details).and(single.set_details(&details)).unwrap();
    for count in [0, 1, 100, 30_000] {
        let rows: Vec<u32> = (0..count).map(|_| random.u32(..20_000)).collect();
        let speeds: Vec<f32> = rows.iter().map(|_| 4.0 * random.f32()).collect();
        bulk.set_rows(speed, &rows, &speeds)
            .and(bulk.set_rows(jump, &rows, &vec![Trigger(true); count]))
            .unwrap();
        for (&row, &value) in rows.iter().zip(&speeds) {
            single
                .set(all[row as usize], speed, value)
                .and(single.set(all[row as usize], jump, Trigger(true)))
                .unwrap();
        }
        bulk.step(0.4).and(single.step(0.4)).unwrap();
        assert!(bulk.events() == single.events() && bulk.save() == single.save(), "{count} rows");
    }
    // That many are gathered by several threads.
    assert!(bulk.events().len() > 20_000);
}

#[test]
fn sparse_write_that_fails_writes_nothing() {
    let (mut crowd, all) = game_crowd(10, pool(1));
    crowd.despawn(all[4]).unwrap();
    let (speed, before) = (crowd.parameter::<f32>("speed").unwrap(), crowd.save());
    assert_refused(crowd.set_rows(speed, &[1, 2], &[1.0]), ErrorKind::BufferSize, &["2 rows", "1 values"]);
    assert_refused(crowd.set_rows(speed, &[1, 4], &[1.0, 1.0]), ErrorKind::Stale, &["row 4", "index 1"]);
    assert_refused(crowd.set_rows(speed, &[1, 10], &[1.0, 1.0]), ErrorKind::Stale, &["row 10"]);
    assert_refused(
        crowd.set_rows(speed, &[1, 2], &[1.0, f32::NAN]),
        ErrorKind::Invalid,
        &["\"speed\"", "row 2"],
    );
    assert!(crowd.save() == before);
}

#[test]
fn smoother_arrives_at_its_target() {
    let def = RigDef::new().parameter(ParameterDef::new("speed", ParameterType::Float(0.0)).smoothing(0.3));
    let run = Edge::new("walk", "run").when(Condition::AtLeast("speed".into(), 3.0));
    let graph = machine([("walk", "x".into()), ("run", "x".into())]).edge(run);
    let mut solo = Solo::new(&def.graph(graph), &toy([ramp("x", 1.0)]));
    assert_eq!(solo.set("speed", 3.0_f32).steps(&[1.0 / 60.0; 60]).state(), "walk");
    assert_eq!(solo.steps(&[1.0 / 60.0; 180]).state(), "run");
}

#[test]
fn child_with_no_weight_keeps_its_time() {
    let children = (0..40).map(|index| {
        Clip::new("x").name(format!("child {index}")).looping([Looping::Loop, Looping::Once][index % 2])
    });
    let mixer = (0..)
        .zip(children)
        .fold(Mixer1d::new().parameter("mix"), |mixer, (at, child)| mixer.child(f64::from(at), child));
    let mut solo = Solo::graph(mixer, [ramp("x", 1.0)]);
    solo.steps(&[0.05; 67]);
    let (looped, ended) = (solo.info("child 30"), solo.info("child 31"));
    assert_near(looped.position, 0.35);
    assert_eq!((looped.cycles, ended.ended, ended.position), (3, true, 1.0));
    assert_near(solo.set("mix", 30.0_f32).step(0.1).value(), 0.45);
    assert_near(solo.step(-0.2).info("child 20").position, 0.25);
}

#[test]
fn clips_played_once_in_a_sync_group_travel_a_whole_cycle() {
    let steps =
        |left: f64| MarkerTrack::new().marker(Marker::new("left", left)).marker(Marker::new("right", 0.7));
    let path =
        track(Target::Translation(0), &[0.0, 0.5, 1.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 3.0]);
    let asset = toy([RawClip::new("x", vec![path])]);
    let clip = |name: &str, left| {
        ClipDef::new(name).source("x").root_motion(RootMotion::new("a")).track(steps(left))
    };
    // The group has a loop, whose pattern starts one of the clips before its own start.
    let mixer = Mixer1d::new().parameter("mix").sync(SyncMode::Markers).sync_group("feet");
    let mixer = mixer.child(1.0, once("late")).child(0.0, once("early"));
    let graph = machine([("once", mixer.into()), ("loop", Clip::new("late").sync_group("feet").into())]);
    let def = RigDef::new().clip(clip("late", 0.4)).clip(clip("early", 0.1)).graph(graph);
    for steps in splits(1.25) {
        assert_near(Solo::new(&def, &asset).set("mix", 0.6_f32).steps(&steps).world().translation[2], 3.0);
    }
}
