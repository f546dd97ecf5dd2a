//! A few joints with offsets, for every character.

use glam::{Mat4, Quat};
use throng::replication::{Receiver, Sender};
use throng::*;

use crate::common::*;
use crate::formats::{decode, placed_crowd, posed};

fn sockets(rig: &Rig) -> (JointSet, [(usize, Mat4); 3]) {
    let last = &rig.skeleton().joints().last().unwrap().name;
    let grip = Transform {
        translation: [0.1, 0.2, 0.3],
        rotation: Quat::from_rotation_z(1.0).to_array(),
        scale: [1.0; 3],
    };
    let named = [(last.as_str(), grip), ("head", Transform::IDENTITY), ("head", grip)];
    let each = named.map(|(name, offset)| (rig.skeleton().find(name).unwrap(), Mat4::from(offset)));
    (rig.select_sockets(&named).unwrap(), each)
}

fn levels(rig: &Rig) -> [Detail; 5] {
    let mask = rig.masks().next().unwrap().0;
    [Detail::FULL, Detail::FULL.pose_every(3), Detail::FULL.joints(mask), Detail::SHARED, Detail::UNSEEN]
}

#[test]
fn a_query_is_exact_at_every_level_of_detail() {
    let (mut crowd, characters) = placed_crowd(150);
    let (world, (set, each)) = (posed(&mut crowd, Space::World), sockets(crowd.rig()));
    let levels = levels(crowd.rig());
    crowd.set_details(&(0..150).map(|row| levels[row % 5]).collect::<Vec<_>>()).unwrap();
    crowd.despawn(characters[7]).unwrap();
    for encoding in [Encoding::Matrix3x4, Encoding::Matrix4x4, Encoding::DualQuaternion] {
        let mut out = vec![f32::NAN; 150 * 3 * encoding.floats()];
        crowd.sockets(&set, Space::World.encoded(encoding), &mut out).unwrap();
        assert!(out.iter().all(|number| number.is_finite()));
        for (index, floats) in out.chunks(encoding.floats()).enumerate().filter(|(index, _)| index / 3 != 7) {
            let (joint, offset) = each[index % 3];
            let wanted = Mat4::from(world.matrices(index / 3)[joint]) * offset;
            assert!(decode(encoding, floats).abs_diff_eq(wanted, 5e-5), "row {} in {encoding:?}", index / 3);
        }
    }
}

#[test]
fn those_of_an_output_follow_what_is_drawn() {
    let (mut crowd, characters) = placed_crowd(150);
    let ((set, each), levels) = (sockets(crowd.rig()), levels(crowd.rig()));
    let mut poses = crowd.rig().pose_buffer(Space::Model, 3_000).unwrap();
    let mut out = vec![0.0; 3_000 * 36];
    for frame in 0..9 {
        crowd.set_details(&(0..150).map(|row| levels[(row + frame / 4) % 5]).collect::<Vec<_>>()).unwrap();
        crowd.update(0.05, Output::from(&mut poses).with_sockets(&set, &mut out)).unwrap();
        for pose in characters.iter().filter_map(|&character| crowd.pose_index(character).unwrap()) {
            for (floats, (joint, offset)) in out[36 * pose..].chunks(12).zip(each) {
                let wanted = Mat4::from(poses.matrices(pose)[joint]) * offset;
                assert!(decode(Encoding::Matrix3x4, floats).abs_diff_eq(wanted, 1e-5), "{frame} {pose}");
            }
        }
    }
}

#[test]
fn a_client_and_a_list_of_recipes_find_the_same_sockets() {
    let (mut crowd, characters) = placed_crowd(70);
    let (rig, mut sender) = (crowd.rig().clone(), Sender::new(&mut crowd));
    let (mut receiver, set) = (Receiver::new(&rig, rig.pose_hash(), 70).unwrap(), sockets(&rig).0);
    sender.write(&crowd, 0, &characters, |packet| receiver.receive(packet).unwrap()).unwrap();
    let [mut wanted, mut got] = [(); 2].map(|()| vec![0.0; 70 * 36]);
    crowd.sockets(&set, Space::Model, &mut wanted).unwrap();
    let mut poses = rig.pose_buffer(Space::Skinning, 70).unwrap();
    receiver.pose(0.0, Output::from(&mut poses).with_sockets(&set, &mut got)).unwrap();
    assert!(bits(&got) == bits(&wanted));

    let mut recipes = Recipes::new(&rig);
    crowd.write_recipes(&characters, &mut recipes).unwrap();
    crowd.sockets(&set, Space::World, &mut wanted).unwrap();
    Evaluator::new(&rig).sockets(&recipes, &set, Space::World, &mut got).unwrap();
    assert!(bits(&got) == bits(&wanted));
}

#[test]
fn wrong_sockets_are_refused_and_nothing_is_written() {
    let (mut crowd, _) = placed_crowd(5);
    let (rig, mut out, saved) = (crowd.rig().clone(), [7.0; 5 * 36], crowd.save());
    let with = |offset| rig.select_sockets(&[("head", Transform::IDENTITY), ("head", offset)]);
    assert_refused(
        with(Transform::from_translation([f32::NAN; 3])),
        ErrorKind::Invalid,
        &["sockets[1]", "finite"],
    );
    assert_refused(
        with(Transform { rotation: [0.0; 4], ..Transform::IDENTITY }),
        ErrorKind::Invalid,
        &["zeros"],
    );
    assert_refused(rig.select_sockets(&[("haed", Transform::IDENTITY)]), ErrorKind::UnknownName, &["head"]);

    let (set, foreign) =
        (sockets(&rig).0, Solo::graph("c", [ramp("c", 1.0)]).crowd.rig().select_joints(&[0]).unwrap());
    assert_refused(crowd.sockets(&foreign, Space::Model, &mut out), ErrorKind::Mismatch, &["another rig"]);
    assert_refused(crowd.sockets(&set, Space::Skinning, &mut out), ErrorKind::Invalid, &["model or world"]);
    assert_refused(crowd.sockets(&set, Space::Model, &mut out[1..]), ErrorKind::BufferSize, &["180", "179"]);
    let mut poses = rig.pose_buffer(Space::Skinning, 5).unwrap();
    let short = Output::from(&mut poses).with_sockets(&set, &mut out[1..]);
    assert_refused(crowd.update(0.1, short), ErrorKind::BufferSize, &["sockets"]);
    assert!(out == [7.0; 5 * 36] && poses.iter().all(|&number| number == 0.0) && crowd.save() == saved);
}

#[test]
fn a_part_names_its_joint() {
    let rig = mannequin::rig().unwrap();
    let foot = rig.skeleton().find("foot_left").unwrap();
    assert_eq!([rig.find_joint("left_foot").unwrap(), rig.find_joint("foot_left").unwrap()], [foot; 2]);
    let (mut crowd, mut matrices) = (Crowd::new(&rig), [0.0; 24]);
    crowd.spawn().unwrap();
    let set =
        rig.select_sockets(&["left_foot", "foot_left"].map(|name| (name, Transform::IDENTITY))).unwrap();
    crowd.sockets(&set, Space::Model, &mut matrices).unwrap();
    assert_eq!(matrices[..12], matrices[12..]);
    assert_refused(rig.find_joint("left_fot"), ErrorKind::UnknownName, &["left_fot"]);

    let no_body = def::RigDef::new().build_on(&toy([ramp("x", 1.0)])).unwrap();
    assert_refused(no_body.find_joint("left_foot"), ErrorKind::UnknownName, &["joint", "left_foot"]);
}
