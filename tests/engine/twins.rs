//! A random machine behaves the same in a crowd or alone, baked or not, saved or not, and at a receiver.

use proptest::prelude::*;
use throng::def::FadeCurve;
use throng::replication::{Receiver, Sender};
use throng::*;

use crate::any_rig::pick;
use crate::common::*;
use crate::random_machines::{Groups, random_rig};
use crate::reference::config;

/// More than one block of lanes.
const COUNT: usize = 11;

fn order(crowd: &mut Crowd, one: Character, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let done = match random.u8(..24) {
        0..=2 => crowd.set_by_key(one, "one", Trigger(true)),
        3..=5 => crowd.set_by_key(one, "two", Trigger(true)),
        6 | 7 => crowd.set_by_key(one, "mix", random.f32() * 3.0 - 0.5),
        8 => crowd.set_by_key(one, "rate", random.f32() * 4.0 - 2.0),
        9 => crowd.seek(one, NodeId::BASE, random.f64() * 2.0),
        10 => crowd.release(one),
        11 => {
            crowd.play_clip(one, LayerId::BASE, crowd.rig().find_clip("y").unwrap(), 0.3, FadeCurve::EaseOut)
        }
        _ => Ok(()),
    };
    done.unwrap();
}

fn spawn(rig: &Rig, count: usize) -> (Crowd, Vec<Character>) {
    let mut crowd = Crowd::new(rig);
    crowd.set_execution(pool(1));
    crowd.keep_world_transforms();
    for trigger in ["one", "two"] {
        crowd.parameter::<Trigger>(trigger).unwrap();
    }
    let characters = crowd.spawn_many(count).unwrap();
    (crowd, characters)
}

/// Everything that a host sees of a character.
fn view(crowd: &Crowd, one: Character) -> String {
    let own = crowd.events().iter().filter(|event| event.character == one);
    let events: Vec<_> = own
        .map(|event| (event.kind, crowd.event_name(event.key), event.time, event.weight, event.slot))
        .collect();
    format!("{:?} {:?} {events:?}", crowd.recipe(one).unwrap(), crowd.world(one).unwrap())
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn lone_baked_and_reloaded_twin_keeps_up_with_a_crowd(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let rig = random_rig(&mut random, Groups::Some).0;
        let ((mut crowd, all), (mut twin, lone)) = (spawn(&rig, COUNT), spawn(&Rig::from_baked(&rig.to_baked()).unwrap(), 1));
        let watched = pick(&mut random, &all);
        for _ in 0..100 {
            for &one in &all {
                let seed = random.u64(..);
                order(&mut crowd, one, seed);
                if one == watched {
                    order(&mut twin, lone[0], seed);
                }
            }
            let dt = pick(&mut random, &[0.0, 0.016, 0.016, 0.033, 0.125, 0.7, -0.03]);
            crowd.step(dt).and_then(|()| twin.step(dt)).unwrap();
            prop_assert_eq!(view(&crowd, watched), view(&twin, lone[0]));
            if random.u8(..4) == 0 {
                twin.load(&twin.save()).unwrap();
            }
        }
    }

    #[test]
    fn receiver_of_a_random_machine_has_the_senders_bits(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let rig = random_rig(&mut random, Groups::Some).0;
        let (mut crowd, all) = spawn(&rig, COUNT);
        let (mut sender, mut receiver) = (Sender::new(&mut crowd), Receiver::new(&rig, rig.pose_hash(), COUNT).unwrap());
        let [mut own, mut remote] = [(); 2].map(|()| rig.pose_buffer(Space::Model, COUNT).unwrap());
        for tick in 0..60 {
            all.iter().for_each(|&one| order(&mut crowd, one, random.u64(..)));
            crowd.update(pick(&mut random, &[0.016, 0.125, 0.7]), &mut own).unwrap();
            sender.write(&crowd, tick, &all, |packet| receiver.receive(packet).unwrap()).unwrap();
            receiver.pose(tick.into(), &mut remote).unwrap();
            prop_assert!(bits(&own) == bits(&remote), "tick {tick}");
        }
    }
}
