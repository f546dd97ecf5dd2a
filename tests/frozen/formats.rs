//! Files that a release wrote, which every later one must open. Never write them again: a new version of a
//! format gets a new folder beside `version-1`.

use std::path::{Path, PathBuf};

use throng::replication::{ParameterReceiver, ParameterSender, Receiver, Sender};
use throng::*;

use crate::script::{Random, push, rig};

const COUNT: usize = 12;
const POSE_HASH: u64 = 0xd0ba_45dc_c670_84aa;
/// The files stay as they are, but clips may be compiled better: a little over the rig's tolerance, twice.
const NEAR: f32 = 2e-3;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/version-1").join(name)
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

fn expected(name: &str) -> Vec<f32> {
    serde_json::from_value(
        serde_json::from_slice::<serde_json::Value>(&read("poses.json")).unwrap()[name].take(),
    )
    .unwrap()
}

/// Each row's joints and curves, whatever its level of detail, and its world transform.
fn state(crowd: &Crowd) -> Vec<f32> {
    let (mut recipes, characters) = (Recipes::new(crowd.rig()), crowd.characters().collect::<Vec<_>>());
    let (mut poses, mut worlds) =
        (crowd.rig().pose_buffer(Space::Model, COUNT).unwrap(), [Motion::NONE; COUNT]);
    crowd.write_recipes(&characters, &mut recipes).unwrap();
    Evaluator::new(crowd.rig()).evaluate(&recipes, &mut poses).unwrap();
    crowd.worlds(&mut worlds).unwrap();
    numbers(&poses, &worlds)
}

fn numbers(poses: &PoseBuffer, worlds: &[Motion]) -> Vec<f32> {
    let curves = (0..COUNT).flat_map(|pose| poses.curves(pose));
    poses.iter().chain(curves).chain(bytemuck::cast_slice(worlds)).copied().collect()
}

fn assert_near(got: &[f32], name: &str, most: f32) {
    let wanted = expected(name);
    assert_eq!(got.len(), wanted.len());
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= most, "{name}[{index}] is {got}, not {wanted}");
    }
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
    let saves = [read("crowd.save"), read("../version-2/crowd.save")];
    let rigs = [rig(), Rig::load(path("rig.throng")).unwrap()];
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
    let rig = Rig::load(path("rig.throng")).unwrap();
    let mut receiver = Receiver::new(&rig, POSE_HASH, COUNT).unwrap();
    let step = receiver.event_key("step");
    receiver.receive(&read("poses.packet")).unwrap();
    let (mut poses, mut worlds) = (rig.pose_buffer(Space::Model, COUNT).unwrap(), [Motion::NONE; COUNT]);
    receiver.pose(7.0, &mut poses).unwrap();
    receiver.worlds(7.0, &mut worlds).unwrap();
    assert_near(&numbers(&poses, &worlds), "sent", 1e-5);
    assert!(receiver.drain_events().any(|event| event.key == step));
}

#[test]
fn pose_packet_with_scales_decodes() {
    let rig = Rig::load(path("rig.throng")).unwrap();
    let (mut receiver, mut records) = (Receiver::new(&rig, POSE_HASH, 1).unwrap(), [Instance::NONE]);
    receiver.receive(&read("../version-2/poses.packet")).unwrap();
    receiver
        .pose(7.0, Output::from(&mut rig.pose_buffer(Space::Model, 1).unwrap()).with_instances(&mut records))
        .unwrap();
    assert_eq!((records[0].position, records[0].scale), ([1.0, 2.0, 3.0], 0.75));
}

#[test]
fn parameter_packet_decodes() {
    let mut crowd = Crowd::new(&rig());
    let own = crowd.spawn_many(COUNT).unwrap();
    let mut receiver = ParameterReceiver::new(&crowd, crowd.schema_hash(), COUNT).unwrap();
    receiver.receive(&read("parameters.packet"), &mut crowd, |sent| Some(own[sent.row()])).unwrap();
    assert_near(&parameters(&mut crowd), "parameters", 0.0);
}

/// An arm whose elbow turns by a quarter while its sleeve swells.
#[test]
fn baked_rig_keeps_its_surfaces_or_what_was_measured_on_them() {
    let [whole, bare] = ["arm", "arm-without-meshes"]
        .map(|name| Rig::load(path(&format!("../version-2/{name}.throng"))).unwrap());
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
#[ignore = "it writes this build's formats, to be kept when one has a new version"]
fn write_files() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("formats");
    std::fs::create_dir_all(&folder).unwrap();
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
    let scaled = def::RigDef::load(path("../rig.ron")).unwrap().scale(0.75).build().unwrap();
    let mut small = Crowd::new(&scaled);
    small.keep_world_transforms();
    let (one, mut sender) = (small.spawn().unwrap(), Sender::new(&mut small));
    small.set_world(one, Motion { translation: [1.0, 2.0, 3.0], yaw: 0.0 }).unwrap();
    sender.send_world_transforms(true);
    sender.write(&small, 7, &[one], |packet| write("scaled poses.packet", packet)).unwrap();
    let lists = [
        ("saved", saved),
        ("played on", played_on),
        ("sent", state(&crowd)),
        ("parameters", parameters(&mut crowd)),
    ];
    let lists = std::collections::BTreeMap::from(lists);
    write("poses.json", (serde_json::to_string(&lists).unwrap() + "\n").as_bytes());
}
