//! Acknowledgements, and the differences that they allow.

use std::collections::HashSet;

use proptest::prelude::*;
use throng::def::*;
use throng::replication::*;
use throng::*;

use crate::any_rig::{any_order, any_rig};
use crate::common::*;
use crate::link::*;
use crate::replication::{packets, receiver, resealed};

/// Plays a crowd over a bad link, and checks that all the client ever holds is what the server had.
fn assert_agrees(crowd: &mut Crowd, seed: u64, ticks: u32, mut disturb: impl FnMut(&mut Crowd, u32)) {
    let (rig, all) = (crowd.rig().clone(), crowd.characters().collect::<Vec<_>>());
    let mut connection = Connection::new(crowd, all.len(), [Link::bad(seed), Link::bad(!seed)]);
    connection.sender.set_packet_limit(600).unwrap();
    let (mut truth, mut fresh) = (Vec::<Vec<Likeness>>::new(), 0);
    for tick in 0..ticks {
        disturb(crowd, tick);
        crowd.step(0.05).unwrap();
        truth.push(all.iter().map(|&one| likeness(crowd, one)).collect());
        connection.tick(crowd, tick, &all);
        for one in (0..all.len()).filter_map(|row| connection.receiver.character(row)) {
            let got = likeness_at(&connection.receiver, &rig, one, LATEST);
            let age = truth.iter().rev().position(|then| then[one.row()] == got);
            fresh += usize::from(age.expect("the server never had this") <= 4);
        }
    }
    assert!(fresh > all.len() * ticks as usize / 2, "{fresh}");
}

#[test]
fn differences_give_the_senders_bits() {
    for (seed, step) in [(1, 0.001), (2, 0.0), (3, 0.25)] {
        let ((mut crowd, all), mut random) = (game_crowd(65, pool(1)), fastrand::Rng::with_seed(seed));
        crowd.round_world_transforms(step).unwrap();
        assert_agrees(&mut crowd, seed, 120, |crowd, tick| {
            stir(crowd, &mut random, 8);
            let far = [-1e15, 3e7, -8_191.999, -0.0, 1e-30][tick as usize % 5];
            crowd
                .teleport(all[tick as usize % 3], Motion { translation: [far, -far, 0.3], yaw: far })
                .unwrap();
            // The grid can change while there are baselines on the old one.
            crowd.round_world_transforms(if tick / 10 == 6 { 0.03 } else { step }).unwrap();
        });
    }
}

#[test]
fn differences_carry_modifiers() {
    let def = mannequin::varied_def()
        .modifier(LookAt::new().joint("head").target("goal").weight("interest"))
        .modifier(Feet::new());
    let (mut crowd, mut random) =
        (Crowd::new(&def.build_on(&mannequin::asset()).unwrap()), fastrand::Rng::with_seed(4));
    crowd.keep_world_transforms();
    let all = crowd.spawn_many(20).unwrap();
    assert_agrees(&mut crowd, 4, 100, |crowd, tick| {
        stir(crowd, &mut random, 4);
        for &one in &all {
            let turn = 0.05 * (tick as usize + 9 * one.row()) as f32;
            crowd.set_by_key(one, "goal", [3.0 * turn.sin(), 1.0, 5.0 * turn.cos()]).unwrap();
            crowd.set_by_key(one, "interest", (2.0 * turn.sin()).clamp(0.0, 1.0)).unwrap();
        }
        crowd.follow_ground(|[x, _, z]| Some(0.2 * (x + z).sin())).unwrap();
    });
}

proptest! {
    #![proptest_config(crate::reference::config(24))]

    #[test]
    fn differences_carry_any_graph(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut crowd = Crowd::new(&any_rig(&mut random).1);
        crowd.keep_world_transforms();
        let all = crowd.spawn_many(9).unwrap();
        assert_agrees(&mut crowd, seed, 80, |crowd, _| {
            all.iter().for_each(|&one| any_order(crowd, one, random.u64(..), 10));
        });
    }
}

/// The bytes of a character and tick, once acknowledgements that are that late have come.
fn settled_bytes(crowd: &mut Crowd, late: u32, mut disturb: impl FnMut(&mut Crowd)) -> f64 {
    let all: Vec<_> = crowd.characters().collect();
    crowd.round_world_transforms(0.001).unwrap();
    let mut connection = Connection::new(crowd, all.len(), [Link::clean(0), Link::clean(1 + late)]);
    let sizes = (0..2 * late + 45).map(|tick| {
        disturb(crowd);
        crowd.step(0.05).unwrap();
        // Events are no part of these sizes.
        crowd.step(0.0).unwrap();
        bytes(&connection.tick(crowd, tick, &all))
    });
    sizes.skip(2 * late as usize + 5).sum::<usize>() as f64 / (40 * all.len()) as f64
}

#[test]
fn acknowledged_packets_meet_their_sizes() {
    let mut random = fastrand::Rng::with_seed(5);
    let busy = settled_bytes(&mut game_crowd(200, pool(1)).0, 2, |crowd| stir(crowd, &mut random, 20));
    assert!(busy <= 20.0, "{busy}");
    for late in [2, 60] {
        let (mut crowd, all) = game_crowd(200, pool(1));
        let speed = crowd.parameter("speed").unwrap();
        crowd.step(30.0).unwrap();
        all.iter().for_each(|&one| crowd.snap(one, speed, 0.0_f32).unwrap());
        let idle = settled_bytes(&mut crowd, late, |_| {});
        assert!(idle <= 6.0, "{idle} with acknowledgements {late} ticks late");
    }
}

#[test]
fn rounded_world_is_the_same_everywhere_and_does_not_drift() {
    let [(mut crowd, all), (mut exact, _)] = [(); 2].map(|()| game_crowd(65, pool(1)));
    let rig = crowd.rig().clone();
    [-1.0, 1e-9, f32::NAN, 1e4]
        .into_iter()
        .for_each(|step| assert_refused(crowd.round_world_transforms(step), ErrorKind::Invalid, &["step"]));
    crowd.round_world_transforms(0.1).unwrap();
    let mut connection = Connection::new(&mut crowd, 65, [Link::clean(0), Link::clean(1)]);
    let mut recorder = receiver(&rig, 65);
    let [mut own, mut other] =
        [(); 2].map(|()| (rig.pose_buffer(Space::World, 65).unwrap(), [Instance::NONE; 128]));
    for (one, yaw) in all.iter().zip([std::f32::consts::PI, -std::f32::consts::PI, 1.0]) {
        [&mut crowd, &mut exact]
            .into_iter()
            .for_each(|crowd| crowd.set_world(*one, Motion { yaw, ..Motion::NONE }).unwrap());
    }
    for tick in 0..100 {
        // A step's travel is well under the grid's.
        crowd
            .update(0.002, Output::from(&mut own.0).with_instances(&mut own.1))
            .and(exact.step(0.002))
            .unwrap();
        connection.tick(&crowd, tick, &all);
        recorder.record(&crowd, tick).unwrap();
        for receiver in [&mut connection.receiver, &mut recorder] {
            receiver.pose(tick.into(), Output::from(&mut other.0).with_instances(&mut other.1)).unwrap();
            assert!(bits(&own.0) == bits(&other.0) && own.1 == other.1);
        }
    }
    for &one in &all {
        let [rounded, true_one] = [&crowd, &exact].map(|crowd| crowd.world(one).unwrap());
        let mut gaps = rounded.translation.iter().zip(true_one.translation);
        assert!(gaps.all(|(own, exact)| (own - exact).abs() <= 1.0 / 32.0 && own % 0.0625 == 0.0));
        assert!(
            (rounded.yaw - true_one.yaw).abs() < 1.0 / 4_096.0 && rounded.yaw.abs() <= std::f32::consts::PI
        );
    }
}

#[test]
fn capture_gives_each_client_the_packets_of_its_own_write() {
    let ((mut crowd, mut all), mut random) = (game_crowd(90, pool(1)), fastrand::Rng::with_seed(6));
    let (rig, mut capture) = (crowd.rig().clone(), Capture::default());
    let mut clients = [1, 2, 3].map(|session| {
        let mut sender = Sender::new(&mut crowd);
        sender.set_session(session).unwrap();
        sender.send_world_transforms(true);
        (sender.clone(), sender, receiver(&rig, 90))
    });
    assert_refused(
        clients[0].0.write_captured(&capture, &[], |_| {}),
        ErrorKind::Invalid,
        &["not been taken"],
    );
    for tick in 0..30 {
        stir(&mut crowd, &mut random, 5);
        let row = random.usize(..90);
        all[row] = crowd.despawn(all[row]).and_then(|()| crowd.spawn()).unwrap();
        crowd.step(0.05).and(capture.take(&crowd, tick, &[&all[..80], &all[..9]].concat())).unwrap();
        for (index, (direct, shared, receiver)) in clients.iter_mut().enumerate() {
            let (seen, mut own) = (&all[10 * index + tick as usize..][..30], [Vec::new(), Vec::new()]);
            assert_refused(
                shared.write_captured(&capture, &all, |_| panic!()),
                ErrorKind::Stale,
                &["row 80"],
            );
            direct.write(&crowd, tick, seen, |packet| own[0].push(packet.to_vec())).unwrap();
            shared.write_captured(&capture, seen, |packet| own[1].push(packet.to_vec())).unwrap();
            assert_eq!(own[0], own[1]);
            own[0].iter().for_each(|packet| receiver.receive(packet).unwrap());
            let acknowledgement = receiver.acknowledgement();
            direct
                .receive_acknowledgement(acknowledgement)
                .and(shared.receive_acknowledgement(acknowledgement))
                .unwrap();
        }
    }
}

#[test]
fn bad_acknowledgement_changes_nothing() {
    let ((mut crowd, all), mut random) = (game_crowd(12, pool(1)), fastrand::Rng::with_seed(7));
    let mut connection = Connection::new(&mut crowd, 12, [Link::clean(0), Link::clean(3)]);
    connection.sender.send_reliably("footstep").and(connection.sender.set_packet_limit(80)).unwrap();
    connection.sender.set_session(1).unwrap();
    (0..10).for_each(|tick| _ = (crowd.step(0.1), connection.tick(&crowd, tick, &all)));
    let (sound, mut outcomes) = (connection.receiver.acknowledgement().to_vec(), HashSet::new());
    let untouched = packets(&mut connection.sender.clone(), &crowd, 10);
    for round in 0..3_000 {
        let (mut sender, mut damaged) = (connection.sender.clone(), sound.clone());
        match round % 3 {
            0 => damaged.truncate(random.usize(..sound.len())),
            1 => damaged[random.usize(..sound.len())] ^= 1 << random.u8(..8),
            _ => damaged.extend(std::iter::repeat_with(|| 255).take(1 << random.usize(..12))),
        }
        assert!(sender.receive_acknowledgement(&damaged).is_err());
        let outcome = sender.receive_acknowledgement(&resealed(damaged)).map_err(|error| error.kind());
        let next = packets(&mut sender, &crowd, 10);
        assert!(outcome.is_ok() || next == untouched);
        outcomes.insert(format!("{outcome:?}"));
    }
    assert_eq!(outcomes.len(), 5, "{outcomes:?}");
    let mut behind = connection.sender.clone();
    connection.tick(&crowd, 10, &all);
    let early = behind.receive_acknowledgement(connection.receiver.acknowledgement());
    assert_refused(early, ErrorKind::Invalid, &["were sent"]);
    crowd.freeze();
    let mut other = ParameterReceiver::new(&crowd, crowd.schema_hash(), 12).unwrap();
    assert_refused(
        behind.receive_acknowledgement(other.acknowledgement()),
        ErrorKind::Mismatch,
        &["pose packets"],
    );
}

#[test]
fn damaged_differences_are_an_error() {
    let ((mut crowd, all), mut random) = (game_crowd(6, pool(1)), fastrand::Rng::with_seed(8));
    let mut connection = Connection::new(&mut crowd, 6, [Link::clean(0), Link::clean(1)]);
    connection.sender.send_reliably("footstep").unwrap();
    let mut stream = Vec::new();
    for tick in 0..4 {
        crowd.despawn(all[5 - tick]).and(crowd.step(0.2)).unwrap();
        stream.extend(connection.tick(&crowd, tick as u32, &all[..5 - tick]));
    }
    let (rig, last, mut accepted) = (crowd.rig(), stream.pop().unwrap(), 0);
    for _ in 0..1_500 {
        let (mut client, mut damaged) = (receiver(rig, 6), last.clone());
        client.event_key("footstep");
        stream.iter().for_each(|packet| client.receive(packet).unwrap());
        let state = |client: &mut Receiver| {
            (
                bits(&crate::replication::posed(client, rig, 2.5)),
                client.events().len(),
                client.acknowledgement().to_vec(),
            )
        };
        let before = state(&mut client);
        damaged[random.usize(..last.len())] ^= 1 << random.u8(..8);
        match client.receive(&resealed(damaged)) {
            Ok(()) => accepted += usize::from(state(&mut client) != before),
            Err(_) => assert!(state(&mut client) == before),
        }
    }
    assert!((100..1_400).contains(&accepted), "{accepted}");
}

#[test]
fn false_acknowledgement_does_not_last() {
    let (mut crowd, all) = game_crowd(3, pool(1));
    let mut connection = Connection::new(&mut crowd, 3, [Link::clean(0), Link::clean(1)]);
    let (rig, mut other) = (crowd.rig().clone(), receiver(crowd.rig(), 3));
    // Another receiver takes the first packets, and is then made to answer under this one's number.
    let own = connection.receiver.acknowledgement().to_vec();
    connection.sender.receive_acknowledgement(&own).unwrap();
    packets(&mut connection.sender, &crowd, 1).iter().for_each(|packet| other.receive(packet).unwrap());
    let mut forged = other.acknowledgement().to_vec();
    forged[11..19].copy_from_slice(&own[4..12]);
    connection.sender.receive_acknowledgement(&resealed(forged)).unwrap();
    let heard = (2..600).find(|&tick| {
        crowd.step(0.05).unwrap();
        connection.tick(&crowd, tick, &all);
        connection.receiver.newest_tick().is_some()
    });
    assert!(heard > Some(100), "{heard:?}");
    assert_eq!(likeness_at(&connection.receiver, &rig, all[2], LATEST), likeness(&crowd, all[2]));
}
