//! Exact bits from a rig that never changes: on every platform, thread count and back end.

mod files;
mod formats;
mod hiker;
mod script;

use script::{Random, push, rig};
use throng::replication::Sender;
use throng::*;
use xxhash_rust::xxh3::Xxh3;

const POSE_HASH: u64 = 0xd0ba_45dc_c670_84aa;
const RUN_CHECKSUM: u64 = 0x0739_a76e_c9e5_db0c;
const RETARGETED_HASH: u64 = 0xd664_21c5_857d_c2c8;
const MODIFIED_HASH: u64 = 0x8f0f_8e9d_1491_0128;
const MODIFIED_CHECKSUM: u64 = 0xa34c_b95f_7222_7833;

fn first_session(crowd: &mut Crowd) -> Sender {
    let mut sender = Sender::new(crowd);
    sender.set_session(1).unwrap();
    sender
}

fn run(rig: &Rig, execution: Execution) -> u64 {
    let (mut crowd, mut random, mut hasher) = (Crowd::new(rig), Random(1), Xxh3::new());
    crowd.set_execution(execution);
    let (mut poses, mut sender) = (rig.pose_buffer(Space::Skinning, 2_000).unwrap(), None);
    crowd.keep_world_transforms();
    crowd.spawn_many(150).unwrap();
    for tick in 0..200 {
        let characters: Vec<Character> = crowd.characters().collect();
        characters.iter().for_each(|&one| push(&mut crowd, one, &mut random).unwrap());
        crowd.update([1.0 / 60.0, 1.0 / 29.97, 0.21, -0.05][random.below(4) as usize], &mut poses).unwrap();
        let characters: Vec<Character> = crowd.characters().collect();
        for &one in &characters {
            let pose = crowd.pose_index(one).unwrap().unwrap();
            [bytemuck::cast_slice(poses.matrices(pose)), bytemuck::cast_slice(poses.curves(pose))]
                .into_iter()
                .for_each(|bytes| hasher.update(bytes));
            hasher.update(bytemuck::bytes_of(&crowd.world(one).unwrap()));
        }
        for event in crowd.events() {
            hasher.update(crowd.event_name(event.key).as_bytes());
            hasher.update(bytemuck::bytes_of(&[
                event.character.row() as u32,
                event.kind as u32,
                event.time.to_bits(),
                event.weight.to_bits(),
            ]));
        }
        if tick >= 100 {
            sender
                .get_or_insert_with(|| first_session(&mut crowd))
                .write(&crowd, tick, &characters, |packet| hasher.update(packet))
                .unwrap();
        }
    }
    hasher.update(&crowd.save());
    hasher.digest()
}

#[test]
fn frozen_rig_compiles_and_runs_to_the_same_bits() {
    let rig = rig();
    assert!(rig.warnings().is_empty(), "{:?}", rig.warnings());
    let pool = |threads| Execution::default().threads(threads).unwrap();
    for execution in [pool(1), pool(3), pool(2).simd(Simd::Portable), pool(2).simd(Simd::Avx2)] {
        let got = [rig.pose_hash(), run(&rig, execution)];
        assert!(got == [POSE_HASH, RUN_CHECKSUM], "got {got:#018x?}");
    }
}

/// The frozen figure is no humanoid, so this is the built-in one with other legs and another rest pose.
#[test]
fn retargeting_and_mirroring_give_the_same_bits() {
    let mut body = mannequin::asset();
    let mut joints = body.skeleton.joints().to_vec();
    for (index, joint) in joints.iter_mut().enumerate() {
        joint.rest.translation[1] *= if joint.name.starts_with("shin") { 0.5 } else { 1.25 };
        joint.rest.rotation[0] = (index % 23 % 5) as f32 / 64.0;
    }
    body.skeleton = Skeleton::new(joints).unwrap();
    let clips = def::ClipSet::new("@mannequin").retarget(def::Retarget::Humanoid);
    let mirrored = def::ClipDef::new("mirrored").source("combo").mirror(true);
    let hash = def::RigDef::new().clip_set(clips).clip(mirrored).build_on(&body).unwrap().pose_hash();
    assert!(hash == RETARGETED_HASH, "got {hash:#018x}");
}

#[test]
fn modifiers_give_the_same_bits() {
    let text = r#"(version: 1, extends: "@mannequin", modifiers: [
        Feet,
        Override(joint: "spine", rotation: "goal", additive: true, weight: 0.1),
        LookAt(joints: ["neck", "head"], target: "goal", space: World),
        TwoBone(end: "left_hand", target: "goal", pole: (1, 0, -1), softness: 0.1, keep_rotation: true),
    ])"#;
    let rig = Rig::from_text(text, ".").unwrap();
    let terraces = |[x, _, z]: [f32; 3]| Some(0.3 * x + 0.15 * (2.0 * z).floor());
    for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
        let (mut crowd, mut random, mut hasher) = (Crowd::new(&rig), Random(1), Xxh3::new());
        crowd.set_execution(Execution::default().simd(simd));
        crowd.keep_world_transforms();
        let (characters, mut poses) =
            (crowd.spawn_many(20).unwrap(), rig.pose_buffer(Space::Skinning, 20).unwrap());
        let mut sender = None;
        for tick in 0..60 {
            for &one in &characters {
                crowd.set_by_key(one, "speed", one.row() as f32 / 5.0).unwrap();
                crowd
                    .set_by_key(one, "goal", [(); 3].map(|()| random.below(200) as f32 / 100.0 - 0.5))
                    .unwrap();
            }
            crowd.place_on_ground(terraces).and(crowd.follow_ground(terraces)).unwrap();
            crowd.update(1.0 / 30.0, &mut poses).unwrap();
            hasher.update(bytemuck::cast_slice(&poses));
            if tick >= 40 {
                let sender = sender.get_or_insert_with(|| first_session(&mut crowd));
                sender.write(&crowd, tick, &characters, |packet| hasher.update(packet)).unwrap();
            }
        }
        let got = [rig.pose_hash(), hasher.digest()];
        assert!(got == [MODIFIED_HASH, MODIFIED_CHECKSUM], "got {got:#018x?}");
    }
}
