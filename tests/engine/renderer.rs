//! Instance records, and levels of detail from a camera.

use glam::Vec3;
use proptest::prelude::*;
use throng::replication::Receiver;
use throng::*;

use crate::common::*;
use crate::formats::placed_crowd;
use crate::reference::config;

const LEVELS: [Detail; 4] =
    [Detail::FULL, Detail::FULL.pose_every(4), Detail::SHARED.step_every(8), Detail::UNSEEN.step_every(3)];

fn bands() -> Bands {
    Bands::new(LEVELS[0]).beyond(6.0, LEVELS[1]).beyond(14.0, LEVELS[2]).beyond(f32::INFINITY, LEVELS[3])
}

/// Every character has one record, which says what the crowd does.
fn assert_current(crowd: &Crowd, instances: &[Instance]) {
    let mut rows = Vec::new();
    for batch in instances[..crowd.instance_count()].chunks(64) {
        let level = |record: &Instance| crowd.detail(crowd.character(record.row as usize).unwrap()).unwrap();
        for record in batch.iter().filter(|&record| *record != Instance::NONE) {
            let character = crowd.character(record.row as usize).unwrap();
            let world = glam::Mat4::from(Matrix::from(crowd.world(character).unwrap()));
            assert!(world.abs_diff_eq(record.matrix().into(), 1e-4), "{record:?}");
            assert_eq!(
                record.pose,
                crowd.pose_index(character).unwrap().map_or(Crowd::NO_POSE, |pose| pose as u32)
            );
            assert_eq!(level(record), level(&batch[0]));
            rows.push(character.row());
        }
    }
    rows.sort_unstable();
    assert_eq!(rows, crowd.characters().map(Character::row).collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(config(12))]

    /// A host uploads only what is said to be written, to one of several buffers in turn.
    #[test]
    fn records_stay_current_whatever_happens(seed: u64, outputs in 1_usize..4) {
        let ((mut crowd, _), mut random) = (placed_crowd(400), fastrand::Rng::with_seed(seed));
        let (commands, mut snapshot, mut saved) = (crowd.commands(8).unwrap(), Snapshot::default(), crowd.save());
        let mut poses: Vec<_> = (0..outputs).map(|_| game_rig().pose_buffer(Space::Skinning, 2_500).unwrap()).collect();
        let [mut records, mut uploaded] = [(); 2].map(|()| vec![vec![Instance::NONE; 2_000]; outputs]);
        crowd.snapshot(&mut snapshot);
        for frame in 0..90 {
            let anyone = crowd.characters().nth(random.usize(..crowd.len())).unwrap();
            let level = LEVELS[random.usize(..4)];
            match random.u32(..24) {
                0 => crowd.despawn(anyone).unwrap(),
                1 => drop(crowd.spawn_many(random.usize(..40)).unwrap()),
                2 => crowd.set_world(anyone, Motion { translation: [random.f32(); 3], yaw: 1.0 }).unwrap(),
                3 => crowd.set_detail(anyone, level).unwrap(),
                4 => commands.send(Command::set_detail(anyone, level)).unwrap(),
                5 => commands.send(Command::despawn(anyone)).unwrap(),
                6 => crowd.snapshot(&mut snapshot),
                7 => crowd.restore(&snapshot).unwrap(),
                8 => crowd.snapshot_characters(&[anyone], &mut Snapshot::default()).unwrap(),
                9 => (crowd.load(&saved).unwrap(), crowd.snapshot(&mut snapshot)).1,
                10 => saved = crowd.save(),
                11 => crowd.step(0.3).unwrap(),
                12 => crowd.set_budget([Budget::Unlimited, Budget::Poses(64)][random.usize(..2)]),
                13 => crowd.seek(anyone, NodeId::BASE, random.f64()).unwrap(),
                14 => crowd.update(0.02, &mut poses[(frame + outputs - 1) % outputs]).unwrap(),
                15..20 => crowd.set_details_by_camera(&bands(), &Camera::at([frame as f32 / 5.0, 0.0, 0.0])).unwrap(),
                _ => stir(&mut crowd, &mut random, 10),
            }
            let name = frame % outputs;
            crowd.name_output(name).unwrap();
            let out = Output::from(&mut poses[name]).with_instances(&mut records[name]);
            if random.u8(..5) == 0 { crowd.pose(out) } else { crowd.update(0.02, out) }.unwrap();
            for range in crowd.written_instances() {
                uploaded[name][range.clone()].copy_from_slice(&records[name][range]);
            }
            assert_current(&crowd, &uploaded[name]);
        }
    }
}

#[test]
fn a_restored_character_gets_its_record_back() {
    let ((mut crowd, characters), mut snapshot) = (placed_crowd(100), Snapshot::default());
    crowd.set_details(&[LEVELS[2]; 100]).unwrap();
    let (mut poses, mut records) =
        (game_rig().pose_buffer(Space::Skinning, crowd.pose_count()).unwrap(), [Instance::NONE; 128]);
    crowd.snapshot_characters(&characters[3..5], &mut snapshot).unwrap();
    (0..16).for_each(|_| crowd.update(0.1, Output::from(&mut poses).with_instances(&mut records)).unwrap());
    crowd.restore(&snapshot).unwrap();
    crowd.pose(Output::from(&mut poses).with_instances(&mut records)).unwrap();
    assert_current(&crowd, &records);
}

#[test]
fn only_the_records_of_those_who_stepped_are_written() {
    let (mut crowd, _) = placed_crowd(16 * 64);
    crowd.set_details(&[LEVELS[2]; 16 * 64]).unwrap();
    let (mut poses, mut records) =
        (game_rig().pose_buffer(Space::Skinning, crowd.pose_count()).unwrap(), vec![Instance::NONE; 16 * 64]);
    let written = [(); 9].map(|()| {
        crowd.update(0.02, Output::from(&mut poses).with_instances(&mut records)).unwrap();
        crowd.written_instances().flatten().count()
    });
    assert_eq!((written[0], written[1..].iter().sum()), (16 * 64, 16 * 64));
}

#[test]
fn a_receiver_writes_a_record_for_each_row() {
    let ((mut crowd, characters), rig) = (placed_crowd(70), game_rig());
    crowd.despawn(characters[3]).unwrap();
    let mut receiver = Receiver::new(&rig, rig.pose_hash(), 70).unwrap();
    receiver.record(&crowd, 0).unwrap();
    let (mut poses, mut records) = (rig.pose_buffer(Space::World, 70).unwrap(), [Instance::NONE; 70]);
    receiver.pose(0.0, Output::from(&mut poses).with_instances(&mut records)).unwrap();
    assert_eq!(records[3], Instance::NONE);
    for character in crowd.characters() {
        let (record, wanted) =
            (records[character.row()], Vec3::from(crowd.world(character).unwrap().translation));
        assert_eq!([record.pose, record.row], [character.row() as u32; 2]);
        assert!(wanted.abs_diff_eq(record.position.into(), 0.01));
        assert!(wanted.distance(poses.matrices(character.row())[0].translation().into()) < 2.0);
    }
}

#[test]
fn a_short_buffer_of_records_is_refused_and_nothing_is_written() {
    let ((mut crowd, characters), mut records) = (placed_crowd(64), [Instance::NONE; 64]);
    let (mut poses, saved) = (game_rig().pose_buffer(Space::Skinning, 64).unwrap(), crowd.save());
    let refusal = crowd.update(0.1, Output::from(&mut poses).with_instances(&mut records[1..]));
    assert_refused(refusal, ErrorKind::BufferSize, &["64", "63"]);
    assert!(
        crowd.save() == saved && records == [Instance::NONE; 64] && poses.iter().all(|&number| number == 0.0)
    );

    // A command that would need more records waits for an output that has them.
    crowd.commands(1).unwrap().send(Command::set_detail(characters[0], Detail::UNSEEN)).unwrap();
    crowd.update(0.1, Output::from(&mut poses).with_instances(&mut records)).unwrap();
    assert_current(&crowd, &records);
}

#[test]
fn a_character_has_its_level_whenever_it_is_stepped() {
    let ((mut crowd, characters), bands) = (placed_crowd(700), bands().hysteresis(0.0));
    let mut checked = 0;
    for frame in 0..60 {
        let eye = Vec3::new(frame as f32 * 0.6 - 18.0, 1.0, 3.0);
        crowd.set_details_by_camera(&bands, &Camera::at(eye.into())).unwrap();
        let before: Vec<Motion> =
            characters.iter().map(|&character| crowd.world(character).unwrap()).collect();
        crowd.step(0.02).unwrap();
        for (&character, world) in characters.iter().zip(before) {
            if crowd.world(character).unwrap() != world {
                let distance = eye.distance(world.translation.into());
                let wanted = LEVELS[usize::from(distance >= 6.0) + usize::from(distance >= 14.0)];
                assert_eq!(crowd.detail(character).unwrap(), wanted, "at {distance} in frame {frame}");
                checked += 1;
            }
        }
    }
    assert!(checked > 10_000, "{checked}");
}

#[test]
fn a_view_hides_those_beside_it_but_for_an_exception() {
    let ((mut crowd, characters), hero) = (game_crowd(5, pool(1)), Detail::FULL.priority(9));
    let places = [[0.0, 0.0, -3.0], [4.0, 0.0, -3.0], [5.0, 0.0, -3.0], [0.0, 0.0, 3.0], [0.0, 0.0, 3.0]];
    for (&character, translation) in characters.iter().zip(places) {
        crowd.set_world(character, Motion { translation, yaw: 0.0 }).unwrap();
    }
    crowd.set_detail(characters[4], hero).unwrap();
    let view = glam::camera::rh::proj::directx::perspective(std::f32::consts::FRAC_PI_2, 1.0, 0.1, 100.0);
    let camera = Camera::at([0.0; 3]).seeing(view.to_cols_array_2d(), 1.0);
    crowd.set_details_by_camera(&bands().except(hero), &camera).unwrap();
    let levels: Vec<Detail> = characters.iter().map(|&character| crowd.detail(character).unwrap()).collect();
    assert_eq!(levels, [LEVELS[0], LEVELS[0], LEVELS[3], LEVELS[3], hero]);

    let saved = crowd.save();
    let mut refuse = |bands: Bands, camera, words| {
        assert_refused(crowd.set_details_by_camera(&bands, &camera), ErrorKind::Invalid, &[words]);
    };
    refuse(bands(), Camera::at([f32::NAN; 3]), "position");
    refuse(bands(), camera.seeing([[0.0; 4]; 4], 1.0), "no view");
    refuse(bands().except(LEVELS[1]), camera, "left alone");
    assert!(crowd.save() == saved);
    assert_refused(
        Crowd::new(&game_rig()).set_details_by_camera(&bands(), &camera),
        ErrorKind::Invalid,
        &["world"],
    );
}

#[test]
fn a_camera_replays_after_a_rollback_on_any_threads() {
    let ((mut crowd, _), mut snapshot) = (placed_crowd(20_000), Snapshot::default());
    crowd.snapshot(&mut snapshot);
    let [first, second] = [1, 3].map(|threads| {
        crowd.restore(&snapshot).unwrap();
        crowd.set_execution(pool(threads));
        for frame in 0..10 {
            crowd.set_details_by_camera(&bands(), &Camera::at([frame as f32, 0.0, 0.0])).unwrap();
            crowd.step(0.02).unwrap();
        }
        crowd.save()
    });
    assert!(first == second);
}
