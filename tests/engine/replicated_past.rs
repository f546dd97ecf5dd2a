//! What a receiver keeps of earlier ticks.

use throng::replication::*;
use throng::*;

use crate::common::*;
use crate::link::*;
use crate::replication::{packets, posed};

fn deep(rig: &Rig, capacity: usize) -> Receiver {
    Receiver::with_depth(rig, rig.pose_hash(), capacity, 16).unwrap()
}

#[test]
fn despawn_keeps_the_past() {
    // The row stays vacant, or is used again at once or later.
    for (reused_at, seed) in [(99, 1), (4, 2), (6, 3)] {
        let (mut crowd, all) = game_crowd(65, pool(1));
        let (rig, gone, mut sender) = (crowd.rig().clone(), all[64], Sender::new(&mut crowd));
        sender.send_world_transforms(true);
        let ([mut client, mut recorder], mut stream) = ([(); 2].map(|()| deep(&rig, 65)), Vec::new());
        let (mut poses, mut then, mut newcomer) = (rig.pose_buffer(Space::Model, 65).unwrap(), None, None);
        for tick in 0..9 {
            if tick == 4 {
                crowd.despawn(gone).unwrap();
            }
            newcomer = newcomer.or((tick == reused_at).then(|| crowd.spawn().unwrap()));
            crowd.step(0.05).and(recorder.record(&crowd, tick)).unwrap();
            then = then
                .or((tick == 2).then(|| crowd.pose(&mut poses).map(|()| likeness(&crowd, gone)).unwrap()));
            stream.extend(packets(&mut sender, &crowd, tick));
        }
        fastrand::Rng::with_seed(seed).shuffle(&mut stream);
        stream.iter().for_each(|packet| client.receive(packet).unwrap());
        for receiver in [&mut client, &mut recorder] {
            assert_eq!(Some(likeness_at(receiver, &rig, gone, 2.0)), then);
            assert_eq!(posed(receiver, &rig, 2.0).matrices(64), poses.matrices(64));
            assert_eq!(likeness_at(receiver, &rig, gone, 3.9), likeness_at(receiver, &rig, gone, 3.0));
            assert_refused(receiver.world(gone, 4.0), ErrorKind::Stale, &["row 64"]);
            assert_eq!(receiver.character(64), newcomer);
            for tick in [-1.0, 0.0, 3.9, 4.0, 5.9, 6.0, 50.0] {
                let later = newcomer.filter(|_| tick >= f64::from(reused_at));
                let (wanted, mut records) =
                    (if (0.0..4.0).contains(&tick) { Some(gone) } else { later }, [Instance::NONE; 65]);
                let mut scratch = rig.pose_buffer(Space::Model, 65).unwrap();
                receiver.pose(tick, Output::from(&mut scratch).with_instances(&mut records)).unwrap();
                assert_eq!(
                    (receiver.character_at(64, tick), records[64] != Instance::NONE),
                    (wanted, wanted.is_some())
                );
            }
        }
    }
}

#[test]
fn recording_again_replaces_the_past() {
    let ((mut crowd, all), mut snapshot) = (game_crowd(4, pool(1)), Snapshot::default());
    let (rig, _sender) = (crowd.rig().clone(), Sender::new(&mut crowd));
    let (mut recorder, mut truth) = (deep(&rig, 5), Vec::new());
    for tick in 0..10 {
        if tick == 7 {
            crowd.spawn().and(crowd.despawn(all[1])).unwrap();
        }
        crowd.step(0.05).and(recorder.record(&crowd, tick)).unwrap();
        truth.push(likeness(&crowd, all[0]));
        if tick == 5 {
            crowd.snapshot(&mut snapshot);
        }
    }
    crowd.restore(&snapshot).and(crowd.set_by_key(all[0], "jump", Trigger(true))).unwrap();
    for tick in 6..10 {
        if tick == 8 {
            crowd.despawn(all[2]).unwrap();
        }
        crowd.step(0.05).and(recorder.record(&crowd, tick)).unwrap();
        assert_ne!(
            std::mem::replace(&mut truth[tick as usize], likeness(&crowd, all[0])),
            truth[tick as usize]
        );
        assert_eq!(recorder.newest_tick(), Some(tick));
        assert_eq!(likeness_at(&recorder, &rig, all[0], 9.0), truth[tick as usize]);
    }
    for (truth, tick) in truth.iter().zip((0..).map(f64::from)) {
        assert_eq!(&likeness_at(&recorder, &rig, all[0], tick), truth);
        let there = [1, 2, 4].map(|row| recorder.character_at(row, tick));
        assert_eq!(there, [Some(all[1]), Some(all[2]).filter(|_| tick < 8.0), None]);
    }
}

#[test]
fn teleport_is_not_interpolated() {
    // A far move needs no word, and a near one does. Each is tried with the packets around it lost.
    for (distance, is_said, lost) in
        [(100.0, false, 0), (100.0, false, 4), (2.0, true, 0), (2.0, true, 4), (2.0, false, 0)]
    {
        let mut solo = Solo::of(game_rig());
        solo.crowd.round_world_transforms(0.001).unwrap();
        let mut connection = Connection::new(&mut solo.crowd, 1, [Link::clean(0), Link::clean(1)]);
        let mut recorder = deep(&solo.rig, 1);
        for tick in 0..10 {
            // The host moves it a little in every tick, as physics would.
            let world = Motion {
                translation: [if tick < 5 { 0.0 } else { distance }, 0.0, 0.25 * tick as f32],
                yaw: 0.0,
            };
            let put = if is_said && tick == 5 { Crowd::teleport } else { Crowd::set_world };
            put(&mut solo.crowd, solo.one, world).and(recorder.record(&solo.crowd, tick)).unwrap();
            connection.down.is_down = (3..3 + lost).contains(&tick);
            connection.tick(&solo.crowd, tick, &[solo.one]);
        }
        for receiver in [&mut connection.receiver, &mut recorder] {
            let at = |receiver: &Receiver, tick: f64| receiver.world(solo.one, tick).unwrap().translation;
            let is_between = |receiver: &Receiver| {
                (0..90).any(|tenth| at(receiver, f64::from(tenth) / 10.0)[0] % distance != 0.0)
            };
            assert_eq!(is_between(receiver), distance == 2.0 && !is_said);
            assert_eq!(at(receiver, 8.5), [distance, 0.0, 2.125]);
            assert_refused(receiver.set_teleport_distance(f32::NAN), ErrorKind::Invalid, &["NaN"]);
            receiver.set_teleport_distance(if distance == 2.0 { 1.0 } else { f32::INFINITY }).unwrap();
            assert_eq!(is_between(receiver), distance == 100.0);
        }
    }
}

#[test]
fn departure_outlasts_an_outage() {
    for sends_departures in [false, true] {
        let (mut crowd, all) = game_crowd(3, pool(1));
        let mut connection = Connection::new(&mut crowd, 3, [Link::clean(1), Link::clean(1)]);
        connection.sender.send_departures(sends_departures);
        let mut last = Vec::new();
        for tick in 0..200 {
            // Row 1 is despawned, and has another tenant whom the client never hears of. Row 2 only leaves its set.
            match tick {
                10 | 30 => crowd.despawn(crowd.character(1).unwrap()).unwrap(),
                20 => _ = crowd.spawn().unwrap(),
                _ => {}
            }
            connection.down.is_down = (9..100).contains(&tick);
            let seen = crowd.characters().filter(|one| one.row() < 2 || tick < 10);
            last = connection.tick(&crowd, tick, &seen.collect::<Vec<_>>());
        }
        let there = [0, 1, 2].map(|row| connection.receiver.character(row));
        assert_eq!(there, [Some(all[0]), None, Some(all[2]).filter(|_| !sends_departures)]);
        assert!(bytes(&last) < 30, "the departures are still being sent");
        connection.tick(&crowd, 200, &all[2..]);
        connection.tick(&crowd, 201, &all[2..]);
        assert_eq!(connection.receiver.character(2), Some(all[2]));
        assert_eq!(connection.receiver.character_at(2, 150.0).is_none(), sends_departures);
    }
}

#[test]
fn choice_of_meshes_goes_with_the_pose() {
    let text =
        r#"(version: 1, extends: "@mannequin", meshes: [Choice(parameter: "top", options: ["shirt", []])])"#;
    let (rig, mut shown) = (Rig::from_text(text, "").unwrap(), [false; 3]);
    let mut crowd = Crowd::new(&rig);
    crowd.keep_world_transforms();
    let all = crowd.spawn_many(3).unwrap();
    let mut connection = Connection::new(&mut crowd, 3, [Link::clean(0), Link::clean(1)]);
    let (mut recorder, mut plain) = (deep(&rig, 3), deep(&game_rig(), 3));
    for tick in 0..8 {
        crowd.set_by_key(all[1], "top", [0, 1, 0, -70_000][tick as usize / 2]).and(crowd.step(0.05)).unwrap();
        connection.tick(&crowd, tick, &all).iter().for_each(|packet| plain.receive(packet).unwrap());
        recorder.record(&crowd, tick).unwrap();
    }
    for tick in 0..8 {
        for receiver in [&connection.receiver, &recorder, &plain] {
            receiver.rows_showing_mesh(1, f64::from(tick) + 0.5, &mut shown).unwrap();
            assert_eq!(shown, [true, tick / 2 % 2 == 0 || std::ptr::eq(receiver, &plain), true]);
        }
    }
    assert_refused(recorder.rows_showing_mesh(99, 0.0, &mut shown), ErrorKind::Invalid, &["mesh 99"]);
}

#[test]
fn what_is_forgotten_does_not_come_back() {
    let (mut crowd, all) = game_crowd(1, pool(1));
    let (mut sender, mut client) = (Sender::new(&mut crowd), crate::replication::receiver(crowd.rig(), 1));
    let mut last = Vec::new();
    for tick in 0..24 {
        match tick {
            10 => crowd.despawn(all[0]).unwrap(),
            20 => _ = crowd.spawn().unwrap(),
            _ => {}
        }
        last = packets(&mut sender, &crowd, tick);
        last.iter().for_each(|packet| client.receive(packet).unwrap());
    }
    assert_eq!([9.0, 15.0, 20.0].map(|tick| client.character_at(0, tick)), [None, None, crowd.character(0)]);
    client.forget_before(24);
    client.receive(&last[0]).unwrap();
    assert_eq!(client.character(0), None);
}
