//! A budget of bytes, and whose turn it is.

use throng::*;

use crate::common::*;
use crate::link::*;

/// The ticks at which each character reached the client.
fn turns(priorities: &[f32], budget: usize, events: usize) -> Vec<Vec<u32>> {
    let (mut crowd, all) = game_crowd(priorities.len(), pool(1));
    let mut connection = Connection::new(&mut crowd, all.len(), [Link::clean(0), Link::clean(2)]);
    let sender = &mut connection.sender;
    sender
        .set_budget(Some(budget))
        .and(sender.set_priorities(priorities))
        .and(sender.set_packet_limit(250))
        .unwrap();
    crowd.step(1.0).unwrap();
    let (flood, mut turns, mut spent) = (vec![crowd.events()[0]; events], vec![Vec::new(); all.len()], 0);
    for tick in 0..400 {
        crowd.step(0.05).unwrap();
        connection.sender.queue_events(&flood);
        let bytes = bytes(&connection.tick(&crowd, tick, &all));
        assert!(bytes <= budget, "{bytes} at tick {tick}");
        spent += bytes;
        let is_fresh =
            |&&one: &&Character| connection.receiver.world(one, LATEST).ok() == crowd.world(one).ok();
        all.iter().filter(is_fresh).for_each(|one| turns[one.row()].push(tick));
    }
    assert!(spent > 400 * budget * 9 / 10, "{spent}");
    turns
}

fn longest_wait(turns: &[u32]) -> u32 {
    [&[0], turns, &[400]].concat().windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
}

#[test]
fn budget_is_spent_by_priority() {
    let turns = turns(&[[1.0; 40], [2.0; 40], [4.0; 40]].concat(), 700, 0);
    let [low, middle, high] =
        [0, 40, 80].map(|first| turns[first..][..40].iter().map(Vec::len).sum::<usize>() as f64);
    assert!(
        (1.6..2.4).contains(&(middle / low)) && (1.6..2.4).contains(&(high / middle)),
        "{low} {middle} {high}"
    );
}

#[test]
fn no_character_is_starved() {
    for events in [0, 500] {
        let turns = turns(&[[f32::MAX; 50], [1e-30; 50], [0.0; 50]].concat(), 700, events);
        let longest = turns.iter().map(|own| longest_wait(own)).max().unwrap();
        assert!((64..80).contains(&longest), "{longest}");
        assert!(turns[0].len() > 3 * turns[149].len());
    }
}

#[test]
fn bad_budget_is_refused() {
    let (mut crowd, all) = game_crowd(1, pool(1));
    let mut sender = replication::Sender::new(&mut crowd);
    assert_refused(sender.set_budget(Some(63)), ErrorKind::Limit, &["64", "63"]);
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        assert_refused(sender.set_priorities(&[1.0, bad]), ErrorKind::Invalid, &["priorities[1]"]);
    }
    assert_eq!(sender.write(&crowd, 0, &all, |_| {}).unwrap().characters, 1);
}

#[test]
fn smallest_budget_lets_everything_through() {
    let (mut crowd, all) = game_crowd(8, pool(1));
    let mut connection = Connection::new(&mut crowd, 8, [Link::clean(0), Link::clean(1)]);
    let (own, mut raised) = (crowd.event_key("footstep").unwrap(), 0);
    connection.receiver.event_key("footstep");
    connection.sender.send_world_transforms(false);
    connection.sender.send_reliably("footstep").and(connection.sender.set_budget(Some(64))).unwrap();
    for tick in 0..400 {
        crowd.step(if tick < 40 { 0.1 } else { 0.0 }).unwrap();
        raised += crowd.events_of(own).count();
        connection.tick(&crowd, tick, &all);
        assert!(tick < 16 || all.iter().all(|&one| connection.receiver.character(one.row()) == Some(one)));
    }
    assert!(raised > 40 && connection.receiver.events().len() == raised);
}

#[test]
fn character_that_cannot_fit_holds_up_no_one() {
    let (mut crowd, all) = game_crowd(6, pool(1));
    let (mut sender, mut client) =
        (replication::Sender::new(&mut crowd), crate::replication::receiver(crowd.rig(), 6));
    sender.send_world_transforms(true);
    crowd
        .set_by_key(all[0], "direction", [0.3_f32, 0.4])
        .and(crowd.set_by_key(all[0], "speed", 2.5_f32))
        .unwrap();
    crowd
        .set_by_key(all[0], "wave", Trigger(true))
        .and(crowd.step(0.3))
        .and(sender.set_budget(Some(64)))
        .unwrap();
    crowd.teleport(all[0], Motion { translation: [1e9; 3], yaw: 1.0 }).unwrap();
    let write = |tick| sender.write(&crowd, tick, &all, |packet| client.receive(packet).unwrap());
    let errors: Vec<_> = (0..12).map(write).filter(Result::is_err).collect();
    assert!(!errors.is_empty() && (0..6).all(|row| client.character(row).is_some() == (row > 0)));
    errors.into_iter().for_each(|error| assert_refused(error, ErrorKind::Limit, &["row 0", "budget is 64"]));
}
