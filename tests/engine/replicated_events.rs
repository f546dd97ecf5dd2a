//! Events over a link that loses them.

use throng::replication::*;
use throng::*;

use crate::common::*;
use crate::link::*;
use crate::replication::receiver;

/// An event by its tick, and by all that it says apart from its key.
type Said = (u32, Character, u8, [u32; 3], u16, bool);

fn said(tick: u32, event: &Event) -> Said {
    let numbers = [event.time.to_bits(), event.weight.to_bits(), event.count];
    (tick, event.character, event.kind as u8, numbers, event.slot.serial(), event.interrupted)
}

#[test]
fn reliable_event_arrives_exactly_once() {
    for (seed, budget) in [(1, None), (2, Some(400)), (3, None)] {
        let ((mut crowd, all), mut random) = (game_crowd(65, pool(1)), fastrand::Rng::with_seed(seed));
        let mut connection = Connection::new(&mut crowd, 65, [Link::bad(seed), Link::bad(!seed)]);
        let (own, hit) = (crowd.event_key("hit").unwrap(), connection.receiver.event_key("hit"));
        assert_refused(connection.sender.send_reliably("hits"), ErrorKind::UnknownName, &["\"hit\""]);
        connection.sender.send_reliably("hit").and(connection.sender.set_budget(budget)).unwrap();
        connection.sender.set_packet_limit(200).unwrap();
        let (mut raised, mut heard, mut stream) = (Vec::new(), Vec::new(), Vec::new());
        for tick in 0..500 {
            if tick < 300 {
                stir(&mut crowd, &mut random, 4);
            }
            crowd.step(0.05).unwrap();
            raised.extend(crowd.events_of(own).map(|event| said(tick, event)));
            connection.down.is_down = (100..160).contains(&tick);
            connection.up.is_down = (200..240).contains(&tick);
            stream.extend(connection.tick(&crowd, tick, &all));
            let ticks = connection.receiver.event_ticks().to_vec();
            for (event, tick) in connection.receiver.drain_events().zip(ticks) {
                assert_eq!(event.key, hit);
                heard.push(said(tick, &event));
            }
        }
        [&mut raised, &mut heard].into_iter().for_each(|list| list.sort());
        assert!(raised.len() > 500 && heard == raised, "{} of {}", heard.len(), raised.len());

        // The duplicates come after more packets than any window holds.
        connection.sender.set_budget(None).unwrap();
        for tick in 500..if seed == 3 { 70_000 } else { 501 } {
            connection
                .sender
                .write(&crowd, tick, &all[..1], |packet| connection.receiver.receive(packet).unwrap())
                .unwrap();
        }
        stream.iter().for_each(|packet| connection.receiver.receive(packet).unwrap());
        assert_eq!(connection.receiver.events(), []);
    }
}

#[test]
fn events_are_played_in_time_with_the_pose() {
    let (mut crowd, all) = game_crowd(20, pool(1));
    let mut connection = Connection::new(&mut crowd, 20, [Link::bad(4), Link::bad(5)]);
    let (own, mut raised, mut played) = (crowd.event_key("footstep").unwrap(), Vec::new(), Vec::new());
    connection.receiver.event_key("footstep");
    connection.sender.send_reliably("footstep").unwrap();
    for tick in 0..200 {
        crowd.step(if tick < 150 { 0.05 } else { 0.0 }).unwrap();
        raised.extend(crowd.events_of(own).map(|event| said(tick, event)));
        connection.tick(&crowd, tick, &all);
        let shown = f64::from(tick) - 30.5;
        for (own, event) in connection.receiver.drain_due_events(shown) {
            assert_eq!(f64::from(own), shown.floor());
            played.push(said(own, &event));
        }
    }
    [&mut raised, &mut played].into_iter().for_each(|list| list.sort());
    assert!(raised.len() > 100 && played == raised);
}

#[test]
fn client_hears_only_what_it_sees() {
    for is_reliable in [false, true] {
        let (mut crowd, all) = game_crowd(65, pool(1));
        let mut connection = Connection::new(&mut crowd, 65, [Link::clean(0), Link::clean(1)]);
        let (own, mut count) = (crowd.event_key("footstep").unwrap(), 0);
        connection.receiver.event_key("footstep");
        if is_reliable {
            connection.sender.send_reliably("footstep").unwrap();
        }
        for tick in 0..40 {
            let seen = &all[tick as usize..][..10];
            crowd.step(0.2).unwrap();
            connection.tick(&crowd, tick, seen);
            let wanted = crowd.events_of(own).filter(|event| seen.contains(&event.character));
            let heard: Vec<_> = connection.receiver.drain_events().map(|event| said(0, &event)).collect();
            assert_eq!(heard, wanted.map(|event| said(0, event)).collect::<Vec<_>>());
            count += heard.len();
        }
        assert!(count > 100);

        // A despawn raises its exits in a later step, when the character is in no set.
        connection.receiver.event_key("locomotion");
        [0, 45].into_iter().for_each(|row| crowd.despawn(all[row]).unwrap());
        for tick in 40..44 {
            crowd.step(0.0).unwrap();
            connection.tick(&crowd, tick, &[]);
        }
        let last: Vec<_> =
            connection.receiver.drain_events().map(|event| (event.character, event.kind)).collect();
        assert_eq!(last, [(all[45], EventKind::StateExit)]);
    }
}

#[test]
fn client_that_never_acknowledges_meets_a_limit() {
    let (mut crowd, all) = game_crowd(1, pool(1));
    let (mut sender, own) = (Sender::new(&mut crowd), crowd.event_key("footstep").unwrap());
    sender.send_reliably("footstep").and(sender.set_session(1)).and(crowd.step(1.0)).unwrap();
    let (step, mut client) = (*crowd.events_of(own).next().unwrap(), receiver(crowd.rig(), 1));
    client.event_key("footstep");
    sender.queue_events(&vec![step; limits::RELIABLE_EVENTS]);
    let mut stream = Vec::new();
    (0..2).for_each(|tick| {
        _ = sender.write(&crowd, tick, &all, |packet| stream.push(packet.to_vec())).unwrap()
    });
    stream.iter().rev().for_each(|packet| client.receive(packet).unwrap());
    assert_eq!(client.drain_events().len(), limits::RELIABLE_EVENTS);

    let mut answered = sender.clone();
    answered.receive_acknowledgement(client.acknowledgement()).unwrap();
    for tick in 2..4 {
        [&mut sender, &mut answered].into_iter().for_each(|sender| sender.queue_events([&step]));
        assert_refused(
            sender.write(&crowd, tick, &all, |_| panic!()),
            ErrorKind::Limit,
            &["65536", "new sender"],
        );
        answered.write(&crowd, tick, &all, |packet| client.receive(packet).unwrap()).unwrap();
    }
    assert_eq!(client.events().len(), 2);
}

#[test]
fn tick_can_be_written_in_parts() {
    let (mut crowd, all) = game_crowd(40, pool(1));
    let (mut sender, mut client) = (Sender::new(&mut crowd), receiver(crowd.rig(), 40));
    let (own, mut sizes) = (crowd.event_key("footstep").unwrap(), [0; 2]);
    client.event_key("footstep");
    for tick in 0..40 {
        crowd.step(0.1).and(sender.receive_acknowledgement(client.acknowledgement())).unwrap();
        sender.queue_events(crowd.events());
        // The last ten are in neither part, and in a set only later.
        let parts = if tick < 39 { [&all[..15], &all[15..30]] } else { [&all[..], &[]] };
        for (size, part) in sizes.iter_mut().zip(parts) {
            let sent = sender.write(&crowd, tick, part, |packet| client.receive(packet).unwrap()).unwrap();
            *size += if tick < 39 { sent.bytes } else { 0 };
        }
        let wanted = crowd.events_of(own).filter(|event| tick == 39 || event.character.row() < 30);
        assert_eq!(client.drain_events().len(), wanted.count());
    }
    assert!(sizes[1] < sizes[0] * 5 / 4, "{sizes:?}");
}
