//! One end of a link is replaced, and the other goes on.

use throng::replication::*;
use throng::*;

use crate::common::*;
use crate::link::*;
use crate::replicated_parameters::Mirror;
use crate::replication::receiver;

#[test]
fn new_sender_is_heard() {
    for (first_tick, answers) in [(0, false), (0, true), (20, true), (50, false), (50, true)] {
        let (mut old, all) = game_crowd(65, pool(1));
        let mut connection = Connection::new(&mut old, 65, [Link::clean(0), Link::clean(3)]);
        connection.receiver.event_key("footstep");
        connection.sender.send_reliably("footstep").unwrap();
        connection.up.is_down = !answers;
        let mut late = Vec::new();
        for tick in 0..50 {
            old.step(0.05).unwrap();
            connection.down.is_down = tick >= 45;
            late.extend(connection.tick(&old, tick, &all));
        }
        connection.receiver.drain_events().for_each(drop);

        let (mut crowd, all) = game_crowd(64, pool(1));
        let (rig, own, mut count) = (crowd.rig().clone(), crowd.event_key("footstep").unwrap(), 0);
        (connection.sender, connection.down.is_down) = (Sender::new(&mut crowd), false);
        connection.sender.send_world_transforms(true);
        if answers {
            connection.sender.send_reliably("footstep").unwrap();
        }
        for tick in first_tick..first_tick + 120 {
            crowd.step(0.07).unwrap();
            connection.tick(&crowd, tick, &all);
            // The old sender's packets still come, and some for the first time.
            late.iter()
                .take(10 * tick as usize)
                .for_each(|packet| connection.receiver.receive(packet).unwrap());
            let client = &mut connection.receiver;
            assert_eq!((client.newest_tick(), client.character(64)), (Some(tick), None));
            assert!(
                all.iter().all(|&one| likeness_at(client, &rig, one, tick.into()) == likeness(&crowd, one))
            );
            assert_eq!(client.drain_events().len(), crowd.events_of(own).count());
            count += crowd.events_of(own).count();
        }
        assert!(count > 1_000);

        let mut mirror = Mirror::new(65, [Link::clean(0), Link::clean(3)], !answers);
        let late: Vec<_> = (0..50)
            .flat_map(|tick| (mirror.jump(), mirror.set_speeds(tick as f32), mirror.tick(tick, 0..65)).2)
            .collect();
        mirror.sender = ParameterSender::new(&mirror.server).unwrap();
        mirror.set_speeds(0.25);
        mirror.jump();
        mirror.jumps.clear();
        // The new sender's first packets are lost, and the old one's acknowledgements must not stand for them.
        mirror.down.is_down = true;
        mirror.tick(first_tick, 0..65);
        mirror
            .up
            .arrivals(99)
            .into_iter()
            .for_each(|bytes| mirror.up.send(first_tick.saturating_sub(2), &bytes));
        (1..4).for_each(|later| drop(mirror.tick(first_tick + later, 0..65)));
        mirror.down.is_down = false;
        for tick in first_tick + 4..first_tick + 20 {
            mirror.tick(tick, 0..65);
            late.iter()
                .for_each(|packet| _ = mirror.receiver.receive(packet, &mut mirror.client, Some).unwrap());
            assert!(mirror.agrees());
        }
        assert_eq!(mirror.jumps, [first_tick + 4]);
    }
}

#[test]
fn sender_whose_clock_is_behind_is_heard_soon() {
    let (mut crowd, all) = game_crowd(2, pool(1));
    let mut connection = Connection::new(&mut crowd, 2, [Link::clean(0), Link::clean(1)]);
    let late = connection.tick(&crowd, 900, &all);
    assert_refused(connection.sender.set_session(5), ErrorKind::Invalid, &["begun"]);
    connection.sender = Sender::new(&mut crowd);
    assert_refused(connection.sender.set_session(0), ErrorKind::Invalid, &["above 0"]);
    connection.sender.set_session(5).unwrap();
    for tick in 0..40 {
        connection.tick(&crowd, tick, &all);
        assert_eq!(connection.receiver.newest_tick(), Some(if tick < 31 { 900 } else { tick }));
    }
    connection.receiver.receive(&late[0]).unwrap();
    assert_eq!(connection.receiver.newest_tick(), Some(39));
}

#[test]
fn new_receiver_is_sent_everything() {
    let (mut crowd, all) = game_crowd(65, pool(1));
    let (rig, mut connection) =
        (crowd.rig().clone(), Connection::new(&mut crowd, 65, [Link::clean(0), Link::clean(2)]));
    let mut mirror = Mirror::new(65, [Link::clean(0), Link::clean(2)], false);
    mirror.set_speeds(0.5);
    for tick in 0..40 {
        if tick == 20 {
            connection.receiver = receiver(&rig, 65);
            mirror.client = Mirror::new(65, [Link::clean(0), Link::clean(0)], false).client;
            mirror.receiver =
                ParameterReceiver::new(&mirror.client, mirror.server.schema_hash(), 65).unwrap();
        }
        crowd.step(0.05).unwrap();
        connection.tick(&crowd, tick, &all);
        mirror.tick(tick, 0..65);
        let is_heard = !(20..22).contains(&tick);
        assert_eq!((connection.receiver.newest_tick().is_some(), mirror.agrees()), (is_heard, is_heard));
        assert!(
            !is_heard
                || likeness_at(&connection.receiver, &rig, all[64], LATEST) == likeness(&crowd, all[64])
        );
    }
}

#[test]
fn sender_can_be_rolled_back_to_a_clone() {
    let mut solo = Solo::of(game_rig());
    let mut connection = Connection::new(&mut solo.crowd, 1, [Link::clean(0), Link::clean(1)]);
    let mut saved = None;
    for (tick, x) in (0..30).map(|tick| (tick, 1.0)).chain((10..40).map(|tick| (tick, 2.0))) {
        if tick == 10 {
            let copy = connection.sender.clone();
            saved.replace(copy).into_iter().for_each(|earlier| connection.sender = earlier);
        }
        solo.crowd.set_world(solo.one, Motion { translation: [x, 0.0, tick as f32], yaw: 0.0 }).unwrap();
        connection.tick(&solo.crowd, tick, &[solo.one]);
        assert_eq!(connection.receiver.world(solo.one, LATEST).unwrap(), solo.world());
    }
}

#[test]
fn senders_side_by_side_are_all_heard() {
    // The last writes in every fifth tick, and any of them may be the first to arrive.
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let (mut crowd, all) = game_crowd(66, pool(1));
        let (rig, footstep) = (crowd.rig().clone(), crowd.event_key("footstep").unwrap());
        let (mut senders, mut client) = ([(); 3].map(|()| Sender::new(&mut crowd)), receiver(&rig, 66));
        senders.iter_mut().for_each(|sender| sender.send_world_transforms(true));
        client.event_key("footstep");
        let mut count = 0;
        for tick in 100..200 {
            crowd.step(0.05).unwrap();
            let seen = &all[..if tick % 5 == 0 { 66 } else { 44 }];
            let mut packets = [(); 3].map(|()| Vec::new());
            for ((sender, part), packets) in senders.iter_mut().zip(seen.chunks(22)).zip(&mut packets) {
                sender.queue_events(crowd.events());
                sender.write(&crowd, tick, part, |packet| packets.push(packet.to_vec())).unwrap();
            }
            for packet in [order, order].as_flattened().iter().flat_map(|&index| &packets[index]) {
                client.receive(packet).unwrap();
            }
            let heard = client.drain_events().len();
            if tick > 100 {
                assert_eq!(
                    heard,
                    crowd.events_of(footstep).filter(|step| seen.contains(&step.character)).count()
                );
                assert!(
                    seen.iter()
                        .all(|&one| likeness_at(&client, &rig, one, tick.into()) == likeness(&crowd, one))
                );
                count += heard;
            }
        }
        assert!(count > 100);

        // Once it answers, it listens to one of them.
        client.acknowledgement();
        senders[0].write(&crowd, 200, &all, |packet| client.receive(packet).unwrap()).unwrap();
        assert_eq!(client.newest_tick(), Some(199));
    }
}

#[test]
fn parameter_senders_side_by_side_are_both_heard() {
    let mut mirror = Mirror::new(64, [Link::clean(0), Link::clean(0)], true);
    let mut other = ParameterSender::new(&mirror.server).unwrap();
    for tick in 0..50 {
        mirror.set_speeds(tick as f32);
        mirror.tick(tick, 0..32);
        let Mirror { server, client, all, receiver, .. } = &mut mirror;
        other
            .write(server, tick, &all[32..], |packet| _ = receiver.receive(packet, client, Some).unwrap())
            .unwrap();
        assert!(mirror.agrees(), "tick {tick}");
    }
}
