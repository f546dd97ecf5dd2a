//! A steady frame allocates nothing. One test, as the count is the whole process's.

mod common;

use std::alloc::System;
use std::sync::Arc;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::replication::{Capture, ParameterReceiver, ParameterSender, Receiver, Sender};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const COUNT: usize = 500;

/// Allocations in 200 frames, after 400 in which buffers find their size.
fn allocations(mut frame: impl FnMut(u32)) -> usize {
    (0..400).for_each(&mut frame);
    let region = Region::new(ALLOCATOR);
    (400..600).for_each(frame);
    region.change().allocations + region.change().reallocations
}

fn busy_frames(pool: &Arc<rayon::ThreadPool>) -> usize {
    let execution = Execution::default().pool(pool.clone());
    let (mut crowd, mut characters) = common::game_crowd(COUNT, execution.clone());
    let (rig, mut random, mut snapshot) =
        (crowd.rig().clone(), fastrand::Rng::with_seed(1), Snapshot::default());
    let (speed, commands) = (crowd.parameter::<f32>("speed").unwrap(), crowd.commands(16).unwrap());
    let triggers = ["jump", "attack", "wave"].map(|key| crowd.parameter::<Trigger>(key).unwrap());
    let mut sender = Sender::new(&mut crowd);
    let mut receiver = Receiver::new(&rig, rig.pose_hash(), COUNT).unwrap();
    receiver.set_execution(execution);
    let [mut poses, mut remote] = [(); 2].map(|()| rig.pose_buffer(Space::Skinning, 4 * COUNT).unwrap());
    let levels = [Detail::FULL, Detail::FULL.pose_every(4), Detail::SHARED.step_every(8)];
    crowd.set_details(&(0..COUNT).map(|row| levels[row % 3]).collect::<Vec<_>>()).unwrap();
    let (speeds, mut motions) = (vec![2.5; COUNT], vec![Motion::NONE; COUNT]);
    allocations(|tick| {
        crowd.set_all(speed, &speeds).unwrap();
        let [first, second] = [(); 2].map(|()| random.usize(..COUNT));
        (0..8).for_each(|_| {
            commands
                .send(Command::set(
                    characters[random.usize(..COUNT)],
                    triggers[random.usize(..3)],
                    Trigger(true),
                ))
                .unwrap()
        });
        let detail = crowd.detail(characters[first]).unwrap();
        crowd.despawn(characters[first]).unwrap();
        characters[first] = crowd.spawn().unwrap();
        crowd.set_detail(characters[first], crowd.detail(characters[second]).unwrap()).unwrap();
        crowd.set_detail(characters[second], detail).unwrap();
        // A long first step takes the event buffers to a high that no later one reaches.
        crowd.update(if tick < 9 { 2.0 } else { 1.0 / 60.0 }, &mut poses).unwrap();
        crowd.root_motions(&mut motions).unwrap();
        crowd.snapshot(&mut snapshot);
        sender.write(&crowd, tick, &characters, |packet| receiver.receive(packet).unwrap()).unwrap();
        receiver.pose(f64::from(tick) - 0.5, &mut remote).unwrap();
    })
}

/// A camera goes to and fro through characters who are put back where they were, so the levels' sizes repeat.
fn drawn_frames(pool: &Arc<rayon::ThreadPool>) -> usize {
    let (mut crowd, characters) = common::game_crowd(COUNT, Execution::default().pool(pool.clone()));
    let (rig, format) = (crowd.rig().clone(), Space::Skinning.encoded(Encoding::DualQuaternion));
    let set = rig.select_sockets(&[("head", Transform::IDENTITY)]).unwrap();
    let bands =
        Bands::new(Detail::FULL).beyond(10.0, Detail::FULL.pose_every(4)).beyond(30.0, Detail::SHARED);
    let mut outputs = [(); 2].map(|()| {
        (
            rig.pose_buffer(format, 4 * COUNT).unwrap(),
            vec![0.0; 8 * 4 * COUNT],
            vec![Instance::NONE; 2 * COUNT],
        )
    });
    let mut boxes = vec![0.0; 12 * COUNT];
    allocations(|tick| {
        for &character in &characters {
            let translation = [character.row() as f32 / 5.0, 0.0, 0.0];
            crowd.set_world(character, Motion { translation, yaw: 0.0 }).unwrap();
        }
        crowd
            .set_details_by_camera(&bands, &Camera::at([(tick % 100).abs_diff(50) as f32, 0.0, 0.0]))
            .unwrap();
        let (poses, sockets, instances) = &mut outputs[tick as usize % 2];
        crowd.name_output(tick as usize % 2).unwrap();
        let out = Output::from(poses).with_sockets(&set, sockets).with_instances(instances);
        crowd.update(if tick < 9 { 2.0 } else { 1.0 / 60.0 }, out).unwrap();
        crowd.sockets(&set, Space::World, &mut boxes).unwrap();
    })
}

/// Characters choose idles beneath their gaits, go through self transitions, and follow the phases of the last frame.
fn varied_frames(pool: &Arc<rayon::ThreadPool>) -> usize {
    use def::{Enter, Mixer1d, Random, SyncMode};
    let idles = Random::new().fade(0.1).child(1.0, "flinch").child(2.0, "wave");
    let gait = Mixer1d::new().parameter("speed").sync(SyncMode::Phase).enter(Enter::Random);
    let graph = common::machine([("move", gait.child(0.0, idles).child(1.0, "walk").into())]);
    let def = mannequin::clips_def()
        .scale("height")
        .graph(graph.edge(common::on("again", "move", "move").fade(0.2)));
    let mut crowd = Crowd::new(&def.build_on(&mannequin::asset()).unwrap());
    crowd.set_execution(Execution::default().pool(pool.clone()));
    let (again, mut snapshot) = (crowd.parameter("again").unwrap(), Snapshot::default());
    crowd.spawn_many(COUNT).unwrap();
    let mut poses = crowd.rig().pose_buffer(Space::Skinning, COUNT).unwrap();
    let mut phases = [0.0; COUNT];
    allocations(|tick| {
        // All their slots are full at first, which takes the pools to a high that no later frame reaches.
        crowd.set_all(again, &[Trigger(tick < 60 || tick % 30 == 0); COUNT]).unwrap();
        crowd.update(if tick < 9 { 2.0 } else { 1.0 / 60.0 }, &mut poses).unwrap();
        crowd.phases(NodeId::BASE, &mut phases).and(crowd.sweep_phases(NodeId::BASE, &phases)).unwrap();
        crowd.snapshot(&mut snapshot);
        crowd.restore(&snapshot).unwrap();
    })
}

/// Characters walk over hills and look at a point, and are replicated.
fn modified_frames(pool: &Arc<rayon::ThreadPool>) -> usize {
    let look = def::LookAt::new().joint("head").target("goal").except_state("jump");
    let rig =
        mannequin::def().modifier(def::Feet::new()).modifier(look).build_on(&mannequin::asset()).unwrap();
    let (mut crowd, execution) = (Crowd::new(&rig), Execution::default().pool(pool.clone()));
    crowd.set_execution(execution.clone());
    crowd.keep_world_transforms();
    let (characters, goal) = (crowd.spawn_many(2 * COUNT).unwrap(), crowd.parameter("goal").unwrap());
    let (mut sender, mut receiver) =
        (Sender::new(&mut crowd), Receiver::new(&rig, rig.pose_hash(), 2 * COUNT).unwrap());
    receiver.set_execution(execution);
    let mut poses = rig.pose_buffer(Space::Skinning, 2 * COUNT).unwrap();
    let hills = |[x, _, z]: [f32; 3]| Some((x + z).sin());
    allocations(|tick| {
        crowd.set_all(goal, &[[tick as f32, 1.0, 9.0]; 2 * COUNT]).unwrap();
        crowd.set_ground(&[Ground::level(0.1); 4 * COUNT]).unwrap();
        crowd.place_on_ground(hills).and(crowd.follow_ground(hills)).unwrap();
        crowd.update(if tick < 9 { 2.0 } else { 1.0 / 60.0 }, &mut poses).unwrap();
        sender.write(&crowd, tick, &characters[..100], |packet| receiver.receive(packet).unwrap()).unwrap();
        receiver.pose(f64::from(tick) - 0.5, &mut poses).unwrap();
    })
}

fn skinned_frames(pool: &Arc<rayon::ThreadPool>) -> usize {
    let mut asset = mannequin::asset();
    asset.meshes[1].morphs.push(Morph::new("breath", &[[0.0, 0.0, 0.01]; 9], &[]));
    let rig = mannequin::def().build_on(&asset).unwrap();
    let (mut crowd, mut skinner) = (Crowd::new(&rig), Skinner::new(&rig));
    skinner.set_execution(Execution::default().pool(pool.clone()));
    crowd.spawn_many(40).unwrap();
    let (mut poses, mut shown) = (rig.pose_buffer(Space::Skinning, 40).unwrap(), [false; 40]);
    let mut vertices = vec![SkinnedVertex::default(); 40 * rig.meshes()[1].vertices.len()];
    allocations(|_| {
        crowd.update(1.0 / 60.0, &mut poses).and(crowd.rows_showing_mesh(1, &mut shown)).unwrap();
        skinner.skin(1, &poses, &[0.5; 40], &mut vertices).unwrap();
    })
}

/// Two clients of one capture and one of parameters, with acknowledgements, reliable events, a budget and a moving
/// sight.
fn replicated_frames() -> usize {
    let [(mut crowd, characters), (mut mirror, _)] =
        [(); 2].map(|()| common::game_crowd(COUNT, common::pool(1)));
    [&mut crowd, &mut mirror].into_iter().for_each(Crowd::freeze);
    let (rig, mut capture, speed) =
        (crowd.rig().clone(), Capture::default(), crowd.parameter("speed").unwrap());
    let mut clients = [None, Some(2_000)].map(|budget| {
        let (mut sender, mut receiver) =
            (Sender::new(&mut crowd), Receiver::new(&rig, rig.pose_hash(), COUNT).unwrap());
        sender.send_world_transforms(true);
        sender.send_departures(true);
        sender.send_reliably("footstep").and(sender.set_budget(budget)).unwrap();
        receiver.event_key("footstep");
        (sender, receiver)
    });
    let mut parameters = (
        ParameterSender::new(&crowd).unwrap(),
        ParameterReceiver::new(&mirror, crowd.schema_hash(), COUNT).unwrap(),
    );
    allocations(|tick| {
        let seen = &characters[tick as usize % 200..][..300];
        crowd.set_all(speed, &[1.0 + (tick / 20 % 3) as f32; COUNT]).unwrap();
        let receive = |packet: &[u8]| _ = parameters.1.receive(packet, &mut mirror, Some).unwrap();
        parameters.0.write(&crowd, tick, seen, receive).unwrap();
        parameters.0.receive_acknowledgement(parameters.1.acknowledgement()).unwrap();
        crowd
            .step(if tick < 9 { 0.5 } else { 1.0 / 60.0 })
            .and(capture.take(&crowd, tick, &characters))
            .unwrap();
        for (sender, receiver) in &mut clients {
            sender.queue_events(crowd.events());
            let lossy = |packet: &[u8]| assert!(tick % 7 == 0 || receiver.receive(packet).is_ok());
            sender
                .write_captured(&capture, seen, lossy)
                .and(sender.receive_acknowledgement(receiver.acknowledgement()))
                .unwrap();
            receiver.drain_due_events(f64::from(tick) - 2.0).for_each(drop);
        }
    })
}

#[test]
fn steady_frame_allocates_nothing() {
    assert_eq!(allocations(|_| drop(std::hint::black_box(Box::new(1)))), 200);
    assert_eq!(replicated_frames(), 0, "replicated");
    for threads in [1, 2] {
        let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        // Entering a pool from outside is the one thing that may allocate, so the test starts inside.
        assert_eq!(pool.install(|| busy_frames(&pool)), 0, "on {threads} threads");
        assert_eq!(pool.install(|| drawn_frames(&pool)), 0, "drawn on {threads} threads");
        assert_eq!(pool.install(|| varied_frames(&pool)), 0, "varied on {threads} threads");
        assert_eq!(pool.install(|| modified_frames(&pool)), 0, "modified on {threads} threads");
        assert_eq!(pool.install(|| skinned_frames(&pool)), 0, "skinned on {threads} threads");
    }
}
