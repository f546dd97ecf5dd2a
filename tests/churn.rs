//! Every feature at once, for a long time. One crowd just plays. Its twin has the baked rig, other threads and other
//! instructions, and is saved, loaded and rolled back; a client hears the first over a bad link. All three must agree to
//! the bit. It is one test, as the count of memory is the whole process's. `THRONG_CHURN_FRAMES` sets its length.

use std::alloc::System;

use fastrand::Rng;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use throng::replication::{Receiver, Sender};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// More than a batch.
const MOST: usize = 80;
const OUTPUTS: usize = 3;
/// In each cycle of ticks the link is bad, and then good for longer than anything waits to be sent again.
const CYCLE: u32 = 125;
const BAD_TICKS: u32 = 90;

/// On a body with other legs, and no clips of its own.
fn rig() -> Rig {
    let mut body = mannequin::asset();
    let mut joints = body.skeleton.joints().to_vec();
    for joint in joints.iter_mut().filter(|joint| joint.name.starts_with("shin")) {
        joint.rest.translation[1] *= 0.8;
    }
    body.skeleton = Skeleton::new(joints).unwrap();
    body.clips.clear();
    Rig::from_text_on(include_str!("frozen/version-2/hiker.ron"), ".", &body).unwrap()
}

fn terraces([x, _, z]: [f32; 3]) -> Option<f32> {
    (x < 60.0).then(|| 0.2 * x.abs() + 0.15 * (1.5 * z).floor())
}

/// A crowd, with the outputs that it draws into in turn.
struct Host {
    crowd: Crowd,
    sender: Sender,
    bands: Bands,
    hand: JointSet,
    outputs: [(PoseBuffer, Vec<f32>, Vec<Instance>); OUTPUTS],
}

impl Host {
    fn new(rig: &Rig, execution: Execution) -> Result<Self> {
        let mut crowd = Crowd::new(rig);
        crowd.set_execution(execution);
        crowd.keep_world_transforms();
        crowd.round_world_transforms(0.001)?;
        crowd.watch_edges();
        crowd.spawn_many(MOST)?;
        let mut sender = Sender::new(&mut crowd);
        sender.send_world_transforms(true);
        sender.send_departures(true);
        sender.send_reliably("hit")?;
        let bands = Bands::new(Detail::FULL)
            .beyond(10.0, Detail::FULL.pose_every(3).joints(rig.find_mask("no_fingers")?))
            .beyond(20.0, Detail::FULL.without_modifiers().step_every(2))
            .beyond(30.0, Detail::SHARED.step_every(4))
            .beyond(45.0, Detail::UNSEEN.step_every(8));
        let (hand, room) = (rig.select_sockets(&[("hand_right", Transform::IDENTITY)])?, 4_000);
        let output =
            (rig.pose_buffer(Space::Skinning, room)?, vec![0.0; 12 * room], vec![Instance::NONE; room]);
        Ok(Self { crowd, sender, bands, hand, outputs: [(); OUTPUTS].map(|()| output.clone()) })
    }

    /// What happens in it follows from `seed` alone.
    fn frame(&mut self, tick: u32, seed: u64) -> Result<()> {
        let (Self { crowd, bands, hand, outputs, .. }, mut random) = (self, Rng::with_seed(seed));
        for row in 0..MOST {
            match crowd.character(row) {
                Some(one) => disturb(crowd, one, &mut random)?,
                None if random.u8(..20) == 0 => drop(crowd.spawn()?),
                None => {}
            }
        }
        if random.u8(..50) == 0 {
            crowd.set_budget(if random.bool() { Budget::Unlimited } else { Budget::Poses(64) });
        }
        crowd.place_on_ground(terraces).and(crowd.follow_ground(terraces))?;
        crowd.set_details_by_camera(bands, &Camera::at([25.0 * (tick as f32 / 90.0).sin(), 2.0, 0.0]))?;
        let dt = match random.u8(..100) {
            0 => 2.5,
            1 => 0.0,
            2 => -0.1,
            _ => random.f64() / 15.0,
        };
        crowd.name_output(tick as usize % OUTPUTS)?;
        let (poses, hands, instances) = &mut outputs[tick as usize % OUTPUTS];
        crowd.update(dt, Output::from(&mut *poses).with_sockets(hand, hands).with_instances(instances))?;
        for record in instances[..crowd.instance_count()].iter().filter(|record| record.scale > 0.0) {
            let one = crowd.character(record.row as usize).expect("a record is of someone");
            assert_eq!(record.position, crowd.world(one)?.translation, "tick {tick}");
            // A pose that was never written is all zeros.
            let drawn = crowd.pose_index(one)?.map(|index| poses.joints(index).iter().map(|x| x.abs()).sum());
            assert!(drawn.is_none_or(f32::is_normal), "tick {tick}: row {} draws {drawn:?}", record.row);
        }
        Ok(())
    }

    /// Everyone's exact pose in the world, in order of rows.
    fn poses(&self, characters: &[Character]) -> Result<PoseBuffer> {
        let rig = self.crowd.rig();
        let (mut recipes, mut poses) = (Recipes::new(rig), rig.pose_buffer(Space::World, characters.len())?);
        self.crowd.write_recipes(characters, &mut recipes)?;
        Evaluator::new(rig).evaluate(&recipes, &mut poses)?;
        Ok(poses)
    }

    fn events(&self) -> Vec<(Character, EventKind, &str, f32)> {
        let each = self.crowd.events().iter();
        each.map(|event| (event.character, event.kind, self.crowd.event_name(event.key), event.time))
            .collect()
    }
}

fn disturb(crowd: &mut Crowd, one: Character, random: &mut Rng) -> Result<()> {
    let (choice, mut within) = (random.u16(..600), |range: f32| range * (2.0 * random.f32() - 1.0));
    match choice {
        0..12 => crowd.set_by_key(one, "speed", 2.0 + within(2.5)),
        12..18 => crowd.set_by_key(one, "direction", [within(1.0), within(1.0)]),
        18..24 => crowd.set_by_key(one, "goal", [within(1.0), 1.0 + within(1.0), within(1.0)]),
        24..28 => crowd.set_by_key(one, "reaching", within(1.5).clamp(0.0, 1.0)),
        28..32 => crowd.set_by_key(one, "mood", i32::from(choice % 2)),
        32..34 => crowd.set_by_key(one, "shown", i32::from(choice % 2)),
        34..43 => crowd.set_by_key(one, ["jump", "attack", "wave"][usize::from(choice % 3)], Trigger(true)),
        43 => crowd.seek(one, NodeId::BASE, within(2.0).abs().into()),
        44..47 => {
            crowd.teleport(one, Motion { translation: [within(30.0), 0.0, within(30.0)], yaw: within(3.0) })
        }
        47 => crowd.despawn(one),
        _ => Ok(()),
    }
}

/// It loses, repeats and reorders packets.
fn send_badly(
    server: &mut Host,
    client: &mut Receiver,
    late: &mut Vec<Vec<u8>>,
    tick: u32,
    random: &mut Rng,
) -> Result<()> {
    let characters: Vec<_> = server.crowd.characters().collect();
    server.sender.set_budget(Some(600).filter(|_| random.bool()))?;
    server.sender.write(&server.crowd, tick, &characters, |packet| {
        late.extend(std::iter::repeat_n(packet.to_vec(), [0, 1, 1, 2][random.usize(..4)]));
    })?;
    random.shuffle(late);
    late.drain(late.len() / 3..).try_for_each(|packet| client.receive(&packet))?;
    if random.bool() { server.sender.receive_acknowledgement(client.acknowledgement()) } else { Ok(()) }
}

/// After one tick that all gets through, the client has the pose of everyone on the server.
fn send_well_and_compare(
    server: &mut Host,
    client: &mut Receiver,
    tick: u32,
    exact: &PoseBuffer,
) -> Result<()> {
    let characters: Vec<_> = server.crowd.characters().collect();
    server.sender.set_budget(None)?;
    server.sender.write(&server.crowd, tick, &characters, |packet| client.receive(packet).unwrap())?;
    let (mut shown, mut has_mesh) =
        (client.rig().pose_buffer(Space::World, MOST)?, vec![false; client.rows()]);
    client.pose(tick.into(), &mut shown).and(client.rows_showing_mesh(0, tick.into(), &mut has_mesh))?;
    for (index, &one) in characters.iter().enumerate() {
        assert_eq!(client.character(one.row()), Some(one), "tick {tick}");
        assert_eq!(shown.joints(one.row()), exact.joints(index), "tick {tick}: row {}", one.row());
        assert_eq!(has_mesh[one.row()], server.crowd.shows_mesh(one, 0)?, "tick {tick}");
    }
    server.sender.receive_acknowledgement(client.acknowledgement())
}

#[test]
fn a_crowd_its_restored_twin_and_its_client_agree_and_do_not_grow() -> Result<()> {
    let frames: u32 = std::env::var("THRONG_CHURN_FRAMES").map_or(1_000, |text| text.parse().unwrap());
    let (rig, threads) = (rig(), |count| Execution::default().threads(count));
    let baked = Rig::from_baked(&rig.to_baked())?;
    let (mut server, mut twin) =
        (Host::new(&rig, threads(1)?.simd(Simd::Portable))?, Host::new(&baked, threads(2)?)?);
    let (mut client, mut late) = (Receiver::new(&baked, rig.pose_hash(), MOST)?, Vec::new());
    let (hit, mut snapshot, mut random) =
        (server.crowd.event_key("hit")?, Snapshot::default(), Rng::with_seed(5));
    client.event_key("hit");
    let (mut hits, mut heard, mut highs) = (0, 0, [0; 2]);

    for tick in 0..frames {
        match random.u8(..20) {
            0 => twin.crowd.load(&twin.crowd.save())?,
            1 => {
                twin.crowd.snapshot(&mut snapshot);
                (0..3).try_for_each(|ahead| twin.frame(tick + ahead, random.u64(..)))?;
                twin.crowd.restore(&snapshot)?;
            }
            _ => {}
        }
        let seed = random.u64(..);
        server.frame(tick, seed).and(twin.frame(tick, seed))?;
        let characters: Vec<_> = server.crowd.characters().collect();
        assert_eq!(server.events(), twin.events(), "tick {tick}");
        let exact = server.poses(&characters)?;
        assert!(*exact == *twin.poses(&characters)?, "tick {tick}: the twin differs");

        hits += server.crowd.events_of(hit).count();
        server.sender.queue_events(server.crowd.events());
        if tick % CYCLE >= BAD_TICKS {
            send_well_and_compare(&mut server, &mut client, tick, &exact)?;
        } else {
            send_badly(&mut server, &mut client, &mut late, tick, &mut random)?;
        }
        heard += client.drain_events().len();
        if (tick + 1) % CYCLE == 0 {
            let shown = (0..client.rows()).filter_map(|row| client.character(row)).count();
            assert_eq!((shown, heard), (characters.len(), hits), "tick {tick}");
        }
        let (stats, high) = (ALLOCATOR.stats(), &mut highs[usize::from(tick >= frames / 2)]);
        *high = (stats.bytes_allocated - stats.bytes_deallocated).max(*high);
    }
    println!("{frames} frames; {heard} of {hits} hits heard; at most {highs:?} bytes in each half");
    assert!(hits > 0);
    assert!(highs[1] <= highs[0] + (256 << 10), "{highs:?}");
    Ok(())
}
