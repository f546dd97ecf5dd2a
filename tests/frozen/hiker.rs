//! Version 2 files of a crowd that has what version 1 could not hold: chance, sizes, machines beneath a mixer, a choice
//! of meshes, modifiers and a ground.

use std::path::Path;

use throng::replication::{Receiver, Sender};
use throng::*;

use crate::files::{NEAR, assert_all_near, path, read};

const COUNT: usize = 8;

fn play(crowd: &mut Crowd, frames: usize) {
    let slope = |[x, _, z]: [f32; 3]| Some(0.2 * x + 0.1 * z);
    for _ in 0..frames {
        crowd.place_on_ground(slope).and(crowd.follow_ground(slope)).and(crowd.step(0.05)).unwrap();
    }
}

/// Where the ends of everyone's limbs are in the world.
fn extremities(rig: &Rig, poses: &PoseBuffer) -> Vec<f32> {
    let names = ["head", "hand_left", "hand_right", "foot_left", "foot_right"];
    let joints = names.map(|name| rig.skeleton().find(name).unwrap());
    (0..COUNT)
        .flat_map(|pose| joints.map(|joint| poses.matrices(pose)[joint].rows.map(|row| row[3])))
        .flatten()
        .collect()
}

fn of_crowd(crowd: &mut Crowd) -> Vec<f32> {
    let mut poses = crowd.rig().pose_buffer(Space::World, COUNT).unwrap();
    crowd.pose(&mut poses).unwrap();
    extremities(crowd.rig(), &poses)
}

/// The list is the saved one, the one from playing on, or the one that was sent.
fn assert_near(got: &[f32], list: usize, most: f32) {
    let lists: [Vec<f32>; 3] = serde_json::from_slice(&read("version-2/hiker.json")).unwrap();
    assert_all_near(got, &lists[list], &format!("list {list}"), most);
}

#[test]
fn save_opens_on_the_rig_file_and_on_the_baked_rig() {
    for file in ["version-2/hiker.ron", "version-2/hiker.throng"] {
        let mut crowd = Crowd::new(&Rig::load(path(file)).unwrap());
        crowd.load(&read("version-2/hiker.save")).unwrap();
        assert_near(&of_crowd(&mut crowd), 0, NEAR);
        play(&mut crowd, 30);
        assert_near(&of_crowd(&mut crowd), 1, NEAR);
    }
}

#[test]
fn packet_decodes_on_the_baked_rig() {
    let rig = Rig::load(path("version-2/hiker.throng")).unwrap();
    let mut receiver = Receiver::new(&rig, rig.pose_hash(), COUNT).unwrap();
    let mut poses = rig.pose_buffer(Space::World, COUNT).unwrap();
    receiver.receive(&read("version-2/hiker.packet")).and(receiver.pose(7.0, &mut poses)).unwrap();
    assert_near(&extremities(&rig, &poses), 2, 1e-5);
}

#[test]
#[ignore = "it writes this build's formats, to be kept when one has a new version"]
fn write_files() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hiker");
    let write =
        |extension: &str, bytes: &[u8]| std::fs::write(file.with_extension(extension), bytes).unwrap();
    let mut crowd = Crowd::new(&Rig::load(path("version-2/hiker.ron")).unwrap());
    crowd.keep_world_transforms();
    let all = crowd.spawn_many(COUNT).unwrap();
    for &one in &all {
        crowd.set_by_key(one, "speed", 0.6 * one.row() as f32).unwrap();
        crowd.set_by_key(one, "reaching", (one.row() % 3) as f32 / 2.0).unwrap();
    }
    play(&mut crowd, 30);
    // Some are saved in the middle of a fade.
    crowd.set_by_key(all[7], "mood", 1).and(crowd.set_by_key(all[3], "jump", Trigger(true))).unwrap();
    play(&mut crowd, 1);
    write("throng", &crowd.rig().to_baked_with(BakedMeshes::WithoutMeshes));
    write("save", &crowd.save());
    let saved = of_crowd(&mut crowd);
    play(&mut crowd, 30);
    let (played_on, mut sender) = (of_crowd(&mut crowd), Sender::new(&mut crowd));
    sender.send_world_transforms(true);
    assert_eq!(sender.write(&crowd, 7, &all, |packet| write("packet", packet)).unwrap().packets, 1);
    let lists = [saved, played_on, of_crowd(&mut crowd)];
    write("json", (serde_json::to_string(&lists).unwrap() + "\n").as_bytes());
}
