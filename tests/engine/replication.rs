use glam::Vec3;
use throng::def::*;
use throng::replication::*;
use throng::*;

use crate::common::*;

pub fn packets(sender: &mut Sender, crowd: &Crowd, tick: u32) -> Vec<Vec<u8>> {
    let mut packets = Vec::new();
    sender
        .write(crowd, tick, &crowd.characters().collect::<Vec<_>>(), |packet| packets.push(packet.to_vec()))
        .unwrap();
    packets
}

pub fn receiver(rig: &Rig, capacity: usize) -> Receiver {
    Receiver::new(rig, rig.pose_hash(), capacity).unwrap()
}

pub fn posed(receiver: &mut Receiver, rig: &Rig, tick: f64) -> PoseBuffer {
    let mut poses = rig.pose_buffer(Space::Model, receiver.rows()).unwrap();
    receiver.pose(tick, &mut poses).unwrap();
    poses
}

/// Gives altered bytes a checksum that fits, as an attacker would.
pub fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len().saturating_sub(4));
    bytes.extend((xxhash_rust::xxh3::xxh3_64(&bytes) as u32).to_le_bytes());
    bytes
}

#[test]
fn receiver_pose_equals_sender_bit_for_bit() {
    let mut asset = mannequin::asset();
    let walk = asset.find_clip("walk").unwrap();
    asset.clips[walk].tracks.push(track(Target::Curve("smile".into()), &[0.0, 1.0], &[0.0, 1.0]));
    let lean = ClipDef::new("lean").source("flinch").additive(Reference::FirstFrame);
    let extra = Direct::new()
        .child(1.0, Blend::new("lean", Subtract::new("cheer", "idle")).weight(0.3).mask("arms"))
        .child(0.5, "lean");
    let rig = mannequin::def()
        .clip(lean.clone())
        .layer(Layer::new("lean", extra).additive(true).weight(0.6))
        .build_on(&asset)
        .unwrap();
    let without_graph = mannequin::clips_def().clip(lean).build_on(&asset).unwrap();

    let [mut server, mut exact] = [(); 2].map(|()| Crowd::new(&rig));
    [&mut server, &mut exact].into_iter().for_each(|crowd| drop(crowd.spawn_many(100).unwrap()));
    let (mut sender, mut client) =
        (Sender::new(&mut server), Receiver::new(&without_graph, rig.pose_hash(), 100).unwrap());
    let [mut sent, mut unquantised] = [(); 2].map(|()| rig.pose_buffer(Space::Model, 100).unwrap());
    let mut smiled = false;
    for tick in 0..120 {
        for (crowd, poses) in [(&mut server, &mut sent), (&mut exact, &mut unquantised)] {
            stir(crowd, &mut fastrand::Rng::with_seed(tick.into()), 6);
            crowd.update(0.031, poses).unwrap();
        }
        packets(&mut sender, &server, tick).iter().for_each(|packet| client.receive(packet).unwrap());
        let got = posed(&mut client, &rig, tick.into());
        assert!(bits(&got) == bits(&sent) && (0..100).all(|pose| got.curves(pose) == sent.curves(pose)));
        assert_eq!(server.events(), exact.events());
        smiled |= (0..100).any(|pose| got.curves(pose)[0] > 0.1);
        for (a, b) in (0..100).flat_map(|pose| got.matrices(pose).iter().zip(unquantised.matrices(pose))) {
            assert!(Vec3::from(a.translation()).distance(b.translation().into()) < 0.002 * 1.7);
        }
    }
    assert!(smiled);
}

#[test]
fn receiver_takes_any_recipe_of_its_sender() {
    let (asset, gaits) = (mannequin::asset(), ["walk", "run", "walk_back", "run_left", "walk_right", "idle"]);
    let mixer = || gaits.iter().fold(Direct::new(), |mixer, &gait| mixer.child(1.0, gait));
    let blend = |lower: Node| Blend::new(lower, mixer()).weight(0.5).mask("arms").into();
    // The last has nearly as many poses as a recipe may.
    for (layers, blends) in [(6, 3), (1, 0), (7, 3)] {
        let tree = || (0..blends).fold(Node::from(mixer()), |lower, _| blend(lower));
        let def = (0..layers).fold(mannequin::clips_def().graph(tree()), |def, layer| {
            def.layer(Layer::new(format!("layer {layer}"), tree()).mask("upper_body").weight(0.7))
        });
        let (rig, without_graph) =
            (def.build_on(&asset).unwrap(), mannequin::clips_def().build_on(&asset).unwrap());
        let mut crowd = Crowd::new(&rig);
        crowd.spawn_many(3).unwrap();
        let (mut sender, mut poses) = (Sender::new(&mut crowd), rig.pose_buffer(Space::Model, 3).unwrap());
        let [mut client, mut recorder] = [(); 2].map(|()| receiver(&without_graph, 3));
        sender.set_packet_limit(8_000).unwrap();
        for tick in 0..8 {
            crowd.update(0.05, &mut poses).and(recorder.record(&crowd, tick)).unwrap();
            packets(&mut sender, &crowd, tick).iter().for_each(|packet| client.receive(packet).unwrap());
            sender.receive_acknowledgement(client.acknowledgement()).unwrap();
            for receiver in [&mut client, &mut recorder] {
                assert!(bits(&posed(receiver, &rig, tick.into())) == bits(&poses), "{layers} layers");
                assert!(posed(receiver, &rig, f64::from(tick) - 0.5).iter().all(|number| number.is_finite()));
            }
        }
    }
}

#[test]
fn recipes_meet_their_sizes() {
    let asset = toy((0..200).map(|clip| ramp(&clip.to_string(), 0.8 + f64::from(clip) * 0.004)));
    for (clips, most) in [(1, 4), (2, 8), (3, 12), (8, 32)] {
        let mixer = (0..clips)
            .fold(Direct::new(), |mixer, clip| mixer.child(1.0, (199 - clip).to_string().as_str()))
            .child(0.0, "0");
        let mut solo = Solo::new(&RigDef::new().all_clips(true).graph(mixer), &asset);
        let sent = Sender::new(&mut solo.crowd).write(&solo.crowd, 0, &[solo.one], |_| {}).unwrap();
        assert!(sent.largest_recipe <= most && sent.packets == 1, "{clips} clips take {sent:?}");
    }
}

#[test]
fn any_packet_decodes_alone() {
    let (mut crowd, _) = game_crowd(150, Execution::default());
    let (rig, mut random, mut sender) =
        (crowd.rig().clone(), fastrand::Rng::with_seed(1), Sender::new(&mut crowd));
    sender.set_packet_limit(300).unwrap();
    let (mut all, mut truth) = (Vec::new(), Vec::new());
    for tick in 0..12 {
        stir(&mut crowd, &mut random, 5);
        truth.push(rig.pose_buffer(Space::Model, 150).unwrap());
        crowd.update(0.05, &mut truth[tick]).unwrap();
        all.extend(packets(&mut sender, &crowd, tick as u32).into_iter().map(|packet| (tick, packet)));
    }
    assert!(all.iter().all(|(_, packet)| packet.len() <= 300));
    all.retain(|_| random.f32() > 0.3);
    all.extend_from_within(..all.len() / 3);
    random.shuffle(&mut all);
    let (mut client, mut newest) = (receiver(&rig, 150), [None; 150]);
    for (tick, packet) in &all {
        let mut alone = receiver(&rig, 150);
        alone.receive(packet).unwrap();
        client.receive(packet).unwrap();
        (0..150)
            .filter(|&row| alone.character(row).is_some())
            .for_each(|row| newest[row] = newest[row].max(Some(*tick)));
        let got = posed(&mut client, &rig, 99.0);
        assert!(
            (0..client.rows())
                .all(|row| newest[row].is_none_or(|tick| got.matrices(row) == truth[tick].matrices(row)))
        );
    }
}

#[test]
fn receiver_interpolates_between_packets() {
    let mut solo = Solo::of(game_rig());
    solo.set("speed", 1.4_f32).step(3.0);
    solo.crowd.set_world(solo.one, Motion { translation: [0.0; 3], yaw: 3.0 }).unwrap();
    let (mut sender, mut client) = (Sender::new(&mut solo.crowd), receiver(&solo.rig, 1));
    sender.send_world_transforms(true);
    let (toe, mut path) = (solo.rig.skeleton().find("toe_left").unwrap(), Vec::new());
    for frame in 0..200 {
        solo.step(1.0 / 60.0);
        if frame % 3 == 0 {
            client.receive(&packets(&mut sender, &solo.crowd, frame)[0]).unwrap();
        }
        let shown = f64::from(frame) - 3.0;
        path.push(
            [
                posed(&mut client, &solo.rig, shown).matrices(0)[toe].translation(),
                client.world(solo.one, shown).unwrap().translation,
            ]
            .map(Vec3::from),
        );
    }
    for pair in path[3..].windows(2) {
        assert!((1e-4..0.08).contains(&pair[0][0].distance(pair[1][0])), "{pair:?}");
        assert_near(pair[0][1].distance(pair[1][1]), 1.4 / 60.0);
    }
}

#[test]
fn spawns_despawns_and_events_reach_the_receiver() {
    let (mut crowd, characters) = game_crowd(3, Execution::default());
    let (mut sender, mut client) = (Sender::new(&mut crowd), receiver(crowd.rig(), 3));
    let footstep = client.event_key("footstep");
    crowd.step(1.0).unwrap();
    sender.queue_events(crowd.events());
    let first = packets(&mut sender, &crowd, 0).remove(0);
    client.receive(&first).unwrap();
    let wanted: Vec<_> = crowd
        .events()
        .iter()
        .filter(|event| event.kind == EventKind::Marker)
        .map(|event| (event.character, footstep, event.time))
        .collect();
    assert!(
        !wanted.is_empty()
            && client.drain_events().map(|event| (event.character, event.key, event.time)).eq(wanted)
    );

    characters[..2].iter().for_each(|&character| crowd.despawn(character).unwrap());
    let newcomer = crowd.spawn().unwrap();
    let lost_and_kept = [1, 2, 3].map(|tick| packets(&mut sender, &crowd, tick).remove(0));
    [&lost_and_kept[2], &first].into_iter().for_each(|packet| client.receive(packet).unwrap());
    assert_eq!([0, 1, 2].map(|row| client.character(row)), [Some(newcomer), None, Some(characters[2])]);
    assert_eq!(client.drain_events().len(), 0);
    client.forget_before(4);
    assert_eq!(client.character(2), None);
}

#[test]
fn mismatched_rig_is_refused() {
    let (mut crowd, _) = game_crowd(1, Execution::default());
    let other = mannequin::def().mask(Mask::new("one more")).build_on(&mannequin::asset()).unwrap();
    assert_refused(Receiver::new(&other, crowd.rig().pose_hash(), 1), ErrorKind::Mismatch, &["pose hash"]);
    let packet = packets(&mut Sender::new(&mut crowd), &crowd, 0).remove(0);
    assert_refused(receiver(&other, 1).receive(&packet), ErrorKind::Mismatch, &["pose hash"]);
    assert_refused(receiver(crowd.rig(), 0).receive(&packet), ErrorKind::Limit, &["row 0"]);
    assert_refused(
        receiver(crowd.rig(), 1).receive(&[&b"P\x63"[..], &packet[2..]].concat()),
        ErrorKind::Unsupported,
        &["version 99"],
    );
}

#[test]
fn damaged_packet_is_an_error() {
    let (mut crowd, _) = game_crowd(12, Execution::default());
    let (rig, mut random, mut sender) =
        (crowd.rig().clone(), fastrand::Rng::with_seed(2), Sender::new(&mut crowd));
    sender.send_world_transforms(true);
    let first = packets(&mut sender, &crowd, 0).remove(0);
    stir(&mut crowd, &mut random, 1);
    crowd.step(0.1).unwrap();
    sender.queue_events(&crowd.events()[..5]);
    let (second, mut accepted) = (packets(&mut sender, &crowd, 1).remove(0), 0);
    for round in 0..1_500 {
        let mut client = receiver(&rig, 12);
        client.receive(&first).unwrap();
        let (before, mut damaged) = (posed(&mut client, &rig, 1.0), second.clone());
        if round % 3 == 0 {
            damaged.truncate(random.usize(..second.len()))
        } else {
            damaged[random.usize(..second.len())] ^= 1 << random.u8(..8)
        }
        assert!(client.receive(&damaged).is_err());
        match client.receive(&resealed(damaged)) {
            Ok(()) => {
                assert!(posed(&mut client, &rig, 0.5).iter().all(|number| number.is_finite()));
                accepted += 1;
            }
            Err(_) => assert!(posed(&mut client, &rig, 1.0)[..] == before[..]),
        }
    }
    assert!((1..1_500).contains(&accepted));
}

#[test]
fn joints_of_an_earlier_tick_come_from_its_recipe() {
    let (mut crowd, characters) = game_crowd(5, Execution::default());
    let (rig, _sender) = (crowd.rig().clone(), Sender::new(&mut crowd));
    let mut history = Receiver::with_depth(&rig, rig.pose_hash(), 5, 16).unwrap();
    let mut truth = Vec::new();
    for tick in 0..30 {
        truth.push((rig.pose_buffer(Space::Model, 5).unwrap(), Motion::NONE));
        crowd.update(0.02, &mut truth[tick].0).unwrap();
        truth[tick].1 = crowd.world(characters[3]).unwrap();
        history.record(&crowd, tick as u32).unwrap();
    }
    let (head, mut recipes, mut joint) =
        (rig.skeleton().find("head").unwrap(), Recipes::new(&rig), [Matrix::IDENTITY]);
    history.write_recipes(&characters[3..4], 17.0, &mut recipes).unwrap();
    Evaluator::new(&rig).joints(&recipes, &rig.select_joints(&[head]).unwrap(), &mut joint).unwrap();
    assert_eq!(
        (joint[0], history.world(characters[3], 17.0).unwrap()),
        (truth[17].0.matrices(3)[head], truth[17].1)
    );
}

#[test]
fn parameters_converge_over_a_lossy_link_and_then_go_quiet() {
    let [(mut server, characters), (mut client, _)] = [(); 2].map(|()| game_crowd(120, Execution::default()));
    assert_refused(ParameterSender::new(&server), ErrorKind::Invalid, &["frozen"]);
    let [ammo, _] = [&mut server, &mut client].map(|crowd| crowd.parameter::<i32>("ammo").unwrap());
    let (speed, jump) =
        (server.parameter::<f32>("speed").unwrap(), server.parameter::<Trigger>("jump").unwrap());
    [&mut server, &mut client].into_iter().for_each(Crowd::freeze);
    assert_refused(ParameterReceiver::new(&client, 0, 120), ErrorKind::Mismatch, &["schema hash"]);
    let (mut sender, mut receiver) = (
        ParameterSender::new(&server).unwrap(),
        ParameterReceiver::new(&client, server.schema_hash(), 120).unwrap(),
    );
    let (mut random, mut in_flight, mut jumps, mut sizes) =
        (fastrand::Rng::with_seed(3), Vec::<Vec<u8>>::new(), [0; 120], Vec::new());
    for tick in 0..90 {
        for &character in characters.iter().filter(|_| tick < 40) {
            match random.u8(..20) {
                0 => server.set(character, speed, random.f32()).unwrap(),
                1 => server.set(character, ammo, random.i32(..)).unwrap(),
                _ => {}
            }
            server.set(character, jump, Trigger(character.row() % 40 == tick as usize)).unwrap();
        }
        sizes.push(0);
        let send = |packet: &[u8]| {
            sizes[tick as usize] += packet.len();
            in_flight.extend((0..random.usize(..3)).map(|_| packet.to_vec()));
        };
        sender.write(&server, tick, &characters, send).unwrap();
        random.shuffle(&mut in_flight);
        for packet in in_flight.drain(in_flight.len() / 3..) {
            assert!(receiver.receive(&packet[..packet.len() - 1], &mut client, Some).is_err());
            let number = receiver.receive(&packet, &mut client, Some).unwrap().unwrap();
            if random.f32() > 0.3 {
                sender.acknowledge(number);
            }
        }
        characters.iter().for_each(|&character| {
            jumps[character.row()] += usize::from(client.get(character, jump).unwrap().0)
        });
        [&mut server, &mut client].into_iter().for_each(|crowd| crowd.step(0.05).unwrap());
    }
    let values = |crowd: &Crowd| {
        characters
            .iter()
            .map(|&one| (crowd.get(one, speed).unwrap(), crowd.get(one, ammo).unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!((values(&client), jumps), (values(&server), [1; 120]));
    assert!(sizes[30] < sizes[0] / 2 && sizes[89] == 0, "{sizes:?}");
}

#[test]
fn tick_that_goes_down_is_refused() {
    let (mut crowd, characters) = game_crowd(1, pool(1));
    crowd.freeze();
    let (mut poses, mut parameters) = (Sender::new(&mut crowd), ParameterSender::new(&crowd).unwrap());
    poses.write(&crowd, 5, &characters, |_| {}).unwrap();
    parameters.write(&crowd, 5, &characters, |_| {}).unwrap();
    assert_refused(poses.write(&crowd, 4, &characters, |_| panic!()), ErrorKind::Invalid, &["4", "5"]);
    assert_refused(parameters.write(&crowd, 5, &characters, |_| panic!()), ErrorKind::Invalid, &["5"]);
}
