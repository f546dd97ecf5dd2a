//! Files that a release wrote, which every later one must open. Never write them again: a new version of a
//! format gets a new folder beside `version-1`.

use std::path::{Path, PathBuf};

use throng::replication::{ParameterReceiver, ParameterSender, Receiver, Sender};
use throng::*;

use crate::files::{NEAR, assert_all_near, path, read};
use crate::script::{Random, push, rig};

const COUNT: usize = 12;
const POSE_HASH: u64 = 0xd0ba_45dc_c670_84aa;

/// A list of version 1's `poses.json`, or else the file of that name.
fn expected(name: &str) -> Vec<f32> {
    let mut lists: serde_json::Value = serde_json::from_slice(&read("version-1/poses.json")).unwrap();
    match lists.get_mut(name) {
        Some(list) => serde_json::from_value(list.take()).unwrap(),
        None => serde_json::from_slice(&read(&format!("{name}.json"))).unwrap(),
    }
}

fn state(crowd: &Crowd) -> Vec<f32> {
    let (mut recipes, characters) = (Recipes::new(crowd.rig()), crowd.characters().collect::<Vec<_>>());
    let (mut poses, mut worlds) =
        (crowd.rig().pose_buffer(Space::Model, COUNT).unwrap(), [Motion::NONE; COUNT]);
    crowd.write_recipes(&characters, &mut recipes).unwrap();
    (characters.len()..COUNT).for_each(|_| recipes.push(&[]).unwrap());
    Evaluator::new(crowd.rig()).evaluate(&recipes, &mut poses).unwrap();
    crowd.worlds(&mut worlds).unwrap();
    numbers(&poses, &worlds)
}

fn numbers(poses: &PoseBuffer, worlds: &[Motion]) -> Vec<f32> {
    let curves = (0..COUNT).flat_map(|pose| poses.curves(pose));
    poses.iter().chain(curves).chain(bytemuck::cast_slice(worlds)).copied().collect()
}

fn assert_near(got: &[f32], name: &str, most: f32) {
    assert_all_near(got, &expected(name), name, most);
}

fn play_on(crowd: &mut Crowd) {
    (0..8).for_each(|_| crowd.step(0.05).unwrap());
}

fn parameters(crowd: &mut Crowd) -> Vec<f32> {
    let (speed, direction) = (crowd.parameter("speed").unwrap(), crowd.parameter("move").unwrap());
    let (mut speeds, mut directions) = ([0.0; COUNT], [[0.0; 2]; COUNT]);
    crowd.get_all(speed, &mut speeds).unwrap();
    crowd.get_all(direction, &mut directions).unwrap();
    [&speeds, directions.as_flattened()].concat()
}

#[test]
fn saved_crowd_opens_on_the_rig_file_and_on_the_baked_rig() {
    // Every version is of the same crowd.
    let saves = [read("version-1/crowd.save"), read("version-2/crowd.save")];
    let rigs = [rig(), Rig::load(path("version-1/rig.throng")).unwrap()];
    for (rig, save) in rigs.iter().flat_map(|rig| saves.iter().map(move |save| (rig, save))) {
        let mut crowd = Crowd::new(rig);
        crowd.load(save).unwrap();
        assert_near(&state(&crowd), "saved", NEAR);
        play_on(&mut crowd);
        assert_near(&state(&crowd), "played on", NEAR);
    }
}

#[test]
fn pose_packet_decodes_on_the_baked_rig() {
    let rig = Rig::load(path("version-1/rig.throng")).unwrap();
    let mut receiver = Receiver::new(&rig, POSE_HASH, COUNT).unwrap();
    let step = receiver.event_key("step");
    receiver.receive(&read("version-1/poses.packet")).unwrap();
    let (mut poses, mut worlds) = (rig.pose_buffer(Space::Model, COUNT).unwrap(), [Motion::NONE; COUNT]);
    receiver.pose(7.0, &mut poses).unwrap();
    receiver.worlds(7.0, &mut worlds).unwrap();
    assert_near(&numbers(&poses, &worlds), "sent", 1e-5);
    assert!(receiver.drain_events().any(|event| event.key == step));
}

/// The first packet has whole recipes. The second has differences from those, a despawn and reliable events.
#[test]
fn pose_packets_with_differences_decode() {
    let rig = Rig::load(path("version-1/rig.throng")).unwrap();
    let (mut receiver, mut records) =
        (Receiver::new(&rig, POSE_HASH, COUNT).unwrap(), [Instance::NONE; COUNT]);
    let step = receiver.event_key("step");
    for name in ["poses", "differences", "differences"] {
        receiver.receive(&read(&format!("version-2/{name}.packet"))).unwrap();
    }
    let (mut poses, mut worlds) = (rig.pose_buffer(Space::Model, COUNT).unwrap(), [Motion::NONE; COUNT]);
    receiver.pose(8.0, Output::from(&mut poses).with_instances(&mut records)).unwrap();
    receiver.worlds(8.0, &mut worlds).unwrap();
    let steps =
        receiver.drain_due_events(8.0).filter(|&(tick, event)| (tick, event.key) == (8, step)).count();
    assert_near(&[numbers(&poses, &worlds), vec![steps as f32]].concat(), "version-2/differences", 1e-5);
    assert!(steps > 0 && records[0].scale == 0.75 && records[COUNT - 1] == Instance::NONE);
}

/// The packet has two firings of one trigger, and the acknowledgement is of that packet.
#[test]
fn parameter_packet_with_firings_decodes_and_is_acknowledged() {
    let (mut server, mut sender, _) = two_firings();
    let mut crowd = Crowd::new(&rig());
    let (one, fire) = (crowd.spawn().unwrap(), crowd.parameter::<Trigger>("fire").unwrap());
    let mut receiver = ParameterReceiver::new(&crowd, crowd.schema_hash(), 1).unwrap();
    receiver.receive(&read("version-2/parameters.packet"), &mut crowd, Some).unwrap();
    let stance = crowd.parameter::<i32>("stance").unwrap();
    assert!(crowd.get(one, fire).unwrap().0 && crowd.get(one, stance).unwrap() == 2);
    assert_eq!([(); 2].map(|()| crowd.step(0.1).and(crowd.get(one, fire)).unwrap().0), [true, false]);
    sender.receive_acknowledgement(&read("version-2/parameters.acknowledgement")).unwrap();
    server.step(0.1).and(sender.write(&server, 9, &[one], |_| panic!("it has all"))).unwrap();
}

fn two_firings() -> (Crowd, ParameterSender, Vec<u8>) {
    let mut crowd = Crowd::new(&rig());
    let (one, mut sender, mut last) =
        (crowd.spawn().unwrap(), ParameterSender::new(&crowd).unwrap(), Vec::new());
    sender.set_session(1).and(crowd.set_by_key(one, "stance", 2)).unwrap();
    for tick in [7, 8] {
        crowd.step(0.1).and(crowd.set_by_key(one, "fire", Trigger(true))).unwrap();
        sender.write(&crowd, tick, &[one], |packet| last = packet.to_vec()).unwrap();
    }
    (crowd, sender, last)
}

#[test]
fn parameter_packet_decodes() {
    let mut crowd = Crowd::new(&rig());
    let own = crowd.spawn_many(COUNT).unwrap();
    let mut receiver = ParameterReceiver::new(&crowd, crowd.schema_hash(), COUNT).unwrap();
    receiver.receive(&read("version-1/parameters.packet"), &mut crowd, |sent| Some(own[sent.row()])).unwrap();
    assert_near(&parameters(&mut crowd), "parameters", 0.0);
}

/// An arm whose elbow turns by a quarter while its sleeve swells.
#[test]
fn baked_rig_keeps_its_surfaces_or_what_was_measured_on_them() {
    let [whole, bare] = ["arm", "arm-without-meshes"]
        .map(|name| Rig::load(path(&format!("version-2/{name}.throng"))).unwrap());
    let (mut crowd, mut poses) = (Crowd::new(&whole), whole.pose_buffer(Space::Skinning, 1).unwrap());
    let (one, mut vertices) = (crowd.spawn().unwrap(), [SkinnedVertex::default(); 3]);
    crowd.set_by_key(one, "bare", 1).and(crowd.update(1.0, &mut poses)).unwrap();
    Skinner::new(&whole).skin(0, &poses, poses.all_curves(), &mut vertices).unwrap();
    assert!(glam::Vec3::from(vertices[2].position).distance(glam::vec3(-1.0, 1.0, 0.25)) < NEAR);
    let Mesh { uvs, colors, texture, alpha, .. } = &whole.meshes()[0];
    assert_eq!(
        (uvs[1], colors[2], *texture, *alpha),
        ([1.0, 0.0], [1.0, 0.5, 0.25, 1.0], Some(Texture::new(0)), Alpha::Cutout(0.5))
    );
    assert!(whole.images()[0].bytes().ends_with(&[0, 0, 255]) && !crowd.shows_mesh(one, 0).unwrap());
    assert!(
        bare.meshes().is_empty()
            && bare.bounds(poses.matrices(0)).unwrap() == whole.bounds(poses.matrices(0)).unwrap()
    );
}

#[test]
fn schema_hash_is_of_the_lines_that_the_manual_gives() {
    let text = r#"(version: 1, asset: "@mannequin", parameters: [
        (key: "hp", value: Float(1)), (key: "b", value: Vec2(0, 0)), (key: "c", value: Vec3(0, 0, 0)),
        (key: "d", value: Int(0)), (key: "e", value: Bool(true)), (key: "f", value: Trigger), (key: "g", value: Custom(8)),
    ])"#;
    let lines = "[104, 112] float\n[98] 2D vector\n[99] 3D vector\n[100] int\n[101] bool\n[102] trigger\n\
        [103] custom type of 8 bytes\n";
    let crowd = Crowd::new(&Rig::from_text(text, ".").unwrap());
    assert_eq!(crowd.schema_hash(), xxhash_rust::xxh3::xxh3_64(lines.as_bytes()));
}

/// The tag and the byte of version that a file or a packet starts with.
fn heading(bytes: &[u8]) -> Vec<u8> {
    bytes[..=bytes.iter().take_while(|byte| byte.is_ascii_uppercase()).count()].to_vec()
}

#[test]
fn the_version_of_each_format_that_this_build_writes_has_a_frozen_file() {
    let files = |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let frozen: Vec<_> =
        files(path("")).flat_map(files).map(|file| heading(&std::fs::read(file).unwrap())).collect();
    let (mut crowd, _, parameters) = two_firings();
    let (all, mut poses) = (crowd.characters().collect::<Vec<_>>(), Vec::new());
    Sender::new(&mut crowd).write(&crowd, 0, &all, |packet| poses = packet.to_vec()).unwrap();
    let mut receiver = Receiver::new(crowd.rig(), POSE_HASH, 1).unwrap();
    receiver.receive(&poses).unwrap();
    let acknowledgement = receiver.acknowledgement().to_vec();
    for written in [crowd.rig().to_baked(), crowd.save(), parameters, poses, acknowledgement] {
        assert!(frozen.contains(&heading(&written)), "freeze a file of {}", heading(&written).escape_ascii());
    }
}

#[test]
#[ignore = "it writes this build's formats, to be kept when one has a new version"]
fn write_files() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("formats");
    std::fs::create_dir_all(folder.join("acknowledged")).unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.join(name), bytes).unwrap();
    let (mut crowd, mut random) = (Crowd::new(&rig()), Random(1));
    crowd.keep_world_transforms();
    crowd.spawn_many(COUNT).unwrap();
    for _ in 0..90 {
        crowd
            .characters()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|one| push(&mut crowd, one, &mut random).unwrap());
        crowd.step(1.0 / 30.0).unwrap();
    }
    write("rig.throng", &crowd.rig().to_baked());
    write("crowd.save", &crowd.save());
    let saved = state(&crowd);
    play_on(&mut crowd);
    let (played_on, all) = (state(&crowd), crowd.characters().collect::<Vec<_>>());
    ParameterSender::new(&crowd)
        .unwrap()
        .write(&crowd, 7, &all, |packet| write("parameters.packet", packet))
        .unwrap();
    let mut sender = Sender::new(&mut crowd);
    sender.send_world_transforms(true);
    crowd.step(0.3).unwrap();
    sender.queue_events(crowd.events());
    assert_eq!(sender.write(&crowd, 7, &all, |packet| write("poses.packet", packet)).unwrap().packets, 1);
    write_acknowledged_packets(&crowd.save(), &write);
    let lists = [
        ("saved", saved),
        ("played on", played_on),
        ("sent", state(&crowd)),
        ("parameters", parameters(&mut crowd)),
    ];
    let lists = std::collections::BTreeMap::from(lists);
    write("poses.json", (serde_json::to_string(&lists).unwrap() + "\n").as_bytes());
}

fn write_acknowledged_packets(save: &[u8], write: &impl Fn(&str, &[u8])) {
    let rig = def::RigDef::load(path("rig.ron")).unwrap().scale(0.75).build().unwrap();
    let (mut crowd, mut receiver) = (Crowd::new(&rig), Receiver::new(&rig, POSE_HASH, COUNT).unwrap());
    crowd.load(save).and(crowd.round_world_transforms(0.001)).unwrap();
    let (mut sender, mut all) = (Sender::new(&mut crowd), crowd.characters().collect::<Vec<_>>());
    sender.send_world_transforms(true);
    sender.set_session(1).and(sender.send_reliably("step")).unwrap();
    for (tick, name) in [(7, "acknowledged/poses.packet"), (8, "acknowledged/differences.packet")] {
        if tick == 8 {
            crowd.despawn(all.pop().unwrap()).and(crowd.step(0.2)).unwrap();
        }
        sender.receive_acknowledgement(receiver.acknowledgement()).unwrap();
        sender.queue_events(crowd.events());
        let send = |packet: &[u8]| receiver.receive(packet).map(|()| write(name, packet)).unwrap();
        assert_eq!(sender.write(&crowd, tick, &all, send).unwrap().packets, 1);
    }
    let step = crowd.event_key("step").unwrap();
    let numbers = [state(&crowd), vec![crowd.events_of(step).count() as f32]].concat();
    write("acknowledged/differences.json", (serde_json::to_string(&numbers).unwrap() + "\n").as_bytes());

    let (mut crowd, _, packet) = two_firings();
    let mut receiver = ParameterReceiver::new(&crowd, crowd.schema_hash(), 1).unwrap();
    receiver.receive(&packet, &mut crowd, Some).unwrap();
    write("acknowledged/parameters.packet", &packet);
    write("acknowledged/parameters.acknowledgement", receiver.acknowledgement());
}
