//! A recorded crowd as a GLB file. The files that play back are left for `tests/export`, which gives them to Khronos's
//! validator and to three.js.

use std::path::Path;

use glam::{DMat4, DVec3, Vec3};
use serde_json::{Value, json};
use throng::def::*;
use throng::export::Recorder;
use throng::replication::Receiver;
use throng::*;

use crate::common::*;
use crate::skinning::{plain_skinning, random_mesh, skinned};
use crate::{flag, reference, surfaces};

const RATE: f64 = 20.0;

fn bytes_of(recorder: &Recorder) -> Vec<u8> {
    let (glb, mut bytes) = (recorder.glb().unwrap(), Vec::new());
    glb.write(&mut bytes).unwrap();
    assert_eq!(glb.size(), bytes.len() as u64);
    bytes
}

pub fn read_back(recorder: &Recorder) -> Asset {
    let asset = Asset::from_bytes(&bytes_of(recorder), &ImportOptions::default()).unwrap();
    assert_eq!(asset.warnings, [""; 0]);
    asset
}

fn keep(name: &str, bytes: &[u8]) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exports");
    std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(name), bytes)).unwrap();
}

/// The index in an exported file's skeleton of each appearance's root.
fn roots(asset: &Asset) -> Vec<usize> {
    let joints = asset.skeleton.joints().iter().enumerate();
    let is_root = |joint: &Joint| joint.parent.is_none() && joint.name.split(' ').count() == 2;
    joints.filter(|(_, joint)| is_root(joint)).map(|(index, _)| index).collect()
}

/// In the world: each character's joints, and the last vertex of each of its meshes.
fn world_points(crowd: &Crowd, characters: &[Character]) -> [Vec<[f32; 3]>; 2] {
    let (rig, mut recipes) = (crowd.rig(), Recipes::new(crowd.rig()));
    crowd.write_recipes(characters, &mut recipes).unwrap();
    let [joints, skinning] = [Space::World, Space::WorldSkinning].map(|space| {
        let mut poses = rig.pose_buffer(space, characters.len()).unwrap();
        Evaluator::new(rig).evaluate(&recipes, &mut poses).map(|()| poses).unwrap()
    });
    let meshes: Vec<_> = (0..rig.meshes().len())
        .map(|mesh| skinned(rig, mesh, &skinning, skinning.all_curves(), pool(1)))
        .collect();
    let last = |pose: usize| {
        meshes.iter().map(move |all| all[(pose + 1) * all.len() / characters.len() - 1].position)
    };
    [
        bytemuck::cast_slice(&joints).iter().map(Matrix::translation).collect(),
        (0..characters.len()).flat_map(last).collect(),
    ]
}

/// Records twenty characters, each stirred in its own way, and reads the file again with the plain evaluator.
fn assert_plays_back(name: &str, rig: &Rig, mut stir: impl FnMut(&mut Crowd, &mut fastrand::Rng)) {
    let (mut crowd, mut random, mut recorder) =
        (Crowd::new(rig), fastrand::Rng::with_seed(1), Recorder::new(rig, RATE).unwrap());
    crowd.keep_world_transforms();
    let (characters, joints) = (crowd.spawn_many(20).unwrap(), rig.skeleton().joints().len());
    let rest = world_points(&crowd, &characters[..1]).concat().into_iter().map(Vec3::from);
    let size = rest.clone().reduce(Vec3::max).unwrap().distance(rest.reduce(Vec3::min).unwrap());
    for (row, &character) in characters.iter().enumerate() {
        crowd
            .set_world(character, Motion { translation: [row as f32 * size, 0.0, 0.0], yaw: row as f32 })
            .unwrap();
        crowd.seek(character, NodeId::BASE, random.f64()).unwrap();
    }
    let estimate = recorder.estimate_glb(20, 12).unwrap() as f64;
    let wanted: Vec<[Vec<[f32; 3]>; 2]> = (0..12)
        .map(|_| {
            stir(&mut crowd, &mut random);
            crowd.step(1.0 / RATE).and_then(|()| recorder.record(&crowd, &characters)).unwrap();
            world_points(&crowd, &characters)
        })
        .collect();
    let (bytes, asset) = (bytes_of(&recorder), read_back(&recorder));
    assert!(
        (0.85..1.05).contains(&(estimate / bytes.len() as f64)),
        "{name}: {estimate} for {}",
        bytes.len()
    );

    let all = asset.skeleton.joints();
    let nodes: Vec<usize> = roots(&asset)
        .into_iter()
        .flat_map(|root| (1..=joints).map(move |joint| all[root].node.unwrap() + joint))
        .collect();
    let by_node: std::collections::HashMap<_, _> = all.iter().map(|joint| joint.node).zip(0..).collect();
    for (frame, [wanted_joints, wanted_vertices]) in wanted.iter().enumerate() {
        let time = f64::from((frame as f64 / RATE) as f32);
        let pose = reference::sample(&asset, 0, time);
        let (models, matrices) = (reference::models(&asset, &pose), reference::skinning(&asset, &pose));
        let weight = |name: &str| {
            let track =
                asset.clips[0].tracks.iter().find(|track| *track.target() == Target::Curve(name.into()));
            track.unwrap().values()[frame].into()
        };
        let got_joints =
            nodes.iter().map(|&node| DMat4::transform_point3(&models[by_node[&Some(node)]], DVec3::ZERO));
        let got_vertices = asset
            .meshes
            .iter()
            .map(|mesh| plain_skinning(mesh, &asset.skins, &matrices, weight).pop().unwrap()[0]);
        let got: Vec<DVec3> = got_joints.chain(got_vertices).collect();
        assert_eq!(got.len(), wanted_joints.len() + wanted_vertices.len());
        for (index, (got, &wanted)) in got.iter().zip(wanted_joints.iter().chain(wanted_vertices)).enumerate()
        {
            let gap = got.as_vec3().distance(wanted.into()) / size;
            assert!(gap < 1e-3, "{name}: in frame {frame}, point {index} is off by {gap}");
        }
    }
    let frames: Value =
        wanted.iter().map(|[joints, vertices]| json!({"joints": joints, "vertices": vertices})).collect();
    keep(&format!("{name}.glb"), &bytes);
    keep(
        &format!("{name}.json"),
        json!({"rate": RATE, "size": size, "nodes": nodes, "frames": frames}).to_string().as_bytes(),
    );
}

#[test]
fn exported_crowd_plays_back() {
    let look = LookAt::new().joint("head").target(Vector::Fixed([3.0, 1.0, 5.0]));
    let rig = mannequin::varied_def().modifier(look).build_on(&mannequin::asset()).unwrap();
    assert_plays_back("mannequin", &rig, |crowd, random| {
        stir(crowd, random, 1);
        crowd
            .set_details(
                &[[Detail::FULL.pose_every(4), Detail::SHARED, Detail::UNSEEN, Detail::FULL]; 5].concat(),
            )
            .unwrap();
    });
    // It has several roots, shear, and joints that a skin lists twice.
    let mut random = fastrand::Rng::with_seed(5);
    let mut asset = reference::random_asset(&mut random, 30);
    asset.meshes.push(random_mesh(&mut random, &asset, 9));
    asset.clips[0].tracks.push(track(Target::Curve("all".into()), &[0.0, 1.0], &[0.0, 1.0]));
    assert_plays_back("random", &RigDef::new().build_on(&asset).unwrap(), |_, _| {});
    assert_plays_back("flag", &RigDef::new().build_on(&surfaces::load(&flag::gltf())).unwrap(), |_, _| {});

    let files = [
        ("gltf/Knight.glb", "Running_A"),
        ("gltf/RobotExpressive_quantized.glb", "Death"),
        ("fbx/maya_kenney_character_7700_binary.fbx", "Take 001"),
        ("bvh/accad_Male1_B3_Walk.bvh", "#0"),
    ];
    for (file, clip) in files {
        let Some(path) = real(file) else { return };
        let rig = RigDef::new().clip(ClipDef::new("clip").source(clip)).asset(&path).build().unwrap();
        assert_plays_back(path.file_stem().unwrap().to_str().unwrap(), &rig, |_, _| {});
    }
}

#[test]
fn surfaces_and_names_come_back_as_they_were() {
    let name = "\"},{\\ </script> \n\u{0} é 群";
    let mut document = flag::gltf();
    document["nodes"][0]["name"] = name.into();
    document["images"][0] = json!({"name": name, "uri": flag::uri(&flag::picture(image::ImageFormat::Tga))});
    let solo = Solo::new(&RigDef::new(), &surfaces::load(&document));
    let mut recorder = Recorder::new(&solo.rig, RATE).unwrap();
    recorder.record(&solo.crowd, &[solo.one]).unwrap();
    keep("names.glb", &bytes_of(&recorder));
    let (asset, mut wanted) = (read_back(&recorder), solo.rig.meshes()[0].clone());
    wanted.name = format!("character 0 {name}");
    wanted.morphs[0].curve = format!("character 0 {name}.{name}.billow");
    assert_eq!(asset.meshes, [wanted]);
    assert!(asset.skeleton.find(name).is_ok());
    assert_eq!((asset.images[0].name(), asset.images[0].media_type()), (name, "image/png"));
    assert_eq!(asset.images[0].decode(2).unwrap(), solo.rig.images()[0].decode(2).unwrap());
}

#[test]
fn mirrored_mesh_still_faces_outwards_when_it_is_read_again() {
    let mut document = flag::gltf();
    document["nodes"][0]["scale"] = json!([-1, 1, 1]);
    let solo = Solo::new(&RigDef::new(), &surfaces::load(&document));
    let mut recorder = Recorder::new(&solo.rig, RATE).unwrap();
    recorder.record(&solo.crowd, &[solo.one]).unwrap();
    assert_eq!(solo.rig.meshes()[0].triangles[0], [0, 2, 1]);
    assert_eq!(read_back(&recorder).meshes[0].triangles, solo.rig.meshes()[0].triangles);
}

#[test]
fn image_that_is_cut_short_is_left_out_with_a_warning() {
    let mut document = flag::gltf();
    document["images"][0]["uri"] = flag::uri(&flag::png()[..45]);
    let solo = Solo::new(&RigDef::new(), &surfaces::load(&document));
    let mut recorder = Recorder::new(&solo.rig, RATE).unwrap();
    recorder.record(&solo.crowd, &[solo.one]).unwrap();
    assert!(recorder.warnings()[0].contains("\"cloth\" cannot be decoded"));
    assert_eq!(read_back(&recorder).meshes[0].texture, None);
}

#[test]
fn characters_come_go_and_change_their_meshes() {
    let def = mannequin::def().mesh(MeshRule::choice("top", &[&["shirt"], &[]])).scale(2.0);
    let mut solo = Solo::new(&def, &mannequin::asset());
    let (mut recorder, visitor) = (Recorder::new(&solo.rig, RATE).unwrap(), solo.crowd.spawn().unwrap());
    for (frame, top) in [0, 0, 1, 1, 0, 0].into_iter().enumerate() {
        solo.set("top", top).step(1.0 / RATE);
        recorder
            .record(&solo.crowd, &[solo.one, visitor][..if (1..4).contains(&frame) { 2 } else { 1 }])
            .unwrap();
    }
    keep("comings.glb", &bytes_of(&recorder));
    let asset = read_back(&recorder);
    let sizes = roots(&asset).into_iter().map(|root| {
        let frames = (0..6).map(|frame| reference::sample(&asset, 0, (f64::from(frame) + 0.5) / RATE));
        frames.map(|pose| pose[root].scale.y as u8).collect::<Vec<_>>()
    });
    assert_eq!(sizes.collect::<Vec<_>>(), [[2, 2, 0, 0, 2, 2], [0, 2, 2, 2, 0, 0], [0, 0, 2, 2, 0, 0]]);
    let counts: Vec<usize> =
        recorder.appearances().iter().map(|appearance| appearance.meshes().len()).collect();
    assert_eq!((counts, asset.meshes.len()), (vec![4, 4, 3], 11));
}

#[test]
fn recording_follows_a_rollback_and_a_receiver() {
    let (mut crowd, characters) = game_crowd(3, pool(1));
    let [mut straight, mut rolled_back, mut remote] =
        [(); 3].map(|()| Recorder::new(&game_rig(), RATE).unwrap());
    let (mut receiver, mut snapshot) =
        (Receiver::new(&game_rig(), game_rig().pose_hash(), 3).unwrap(), Snapshot::default());
    // So that the crowd's recipes are quantised as its packets are.
    drop(replication::Sender::new(&mut crowd));
    for tick in 0..6 {
        crowd.snapshot(&mut snapshot);
        let mistake = crowd.spawn().unwrap();
        crowd.step(1.0).and_then(|()| rolled_back.record(&crowd, &[characters[0], mistake])).unwrap();
        crowd.restore(&snapshot).and_then(|()| crowd.step(1.0 / RATE)).unwrap();
        rolled_back.truncate(tick as usize);

        let mut recipes = Recipes::new(&game_rig());
        receiver
            .record(&crowd, tick)
            .and_then(|()| receiver.write_recipes(&characters, tick.into(), &mut recipes))
            .unwrap();
        remote.record_recipes(&recipes, &characters).unwrap();
        straight.record(&crowd, &characters).and(rolled_back.record(&crowd, &characters)).unwrap();
    }
    assert!(bytes_of(&rolled_back) == bytes_of(&straight) && bytes_of(&remote) == bytes_of(&straight));
}

#[test]
fn what_cannot_be_recorded_or_held_is_refused_and_changes_nothing() {
    let (mut crowd, characters) = game_crowd(2, pool(1));
    for rate in [0.0, -1.0, 481.0, f64::NAN] {
        assert_refused(Recorder::new(&game_rig(), rate), ErrorKind::Invalid, &["frames a second"]);
    }
    let mut recorder = Recorder::new(&game_rig(), 1e-4).unwrap();
    assert_refused(recorder.glb(), ErrorKind::Invalid, &["no character"]);
    assert_refused(
        recorder.record(&crowd, &[characters[0]; 2]),
        ErrorKind::Invalid,
        &["row 0 is listed twice"],
    );
    crowd.despawn(characters[1]).unwrap();
    assert_refused(recorder.record(&crowd, &characters), ErrorKind::Stale, &[]);
    assert_refused(
        recorder.record_recipes(&Recipes::new(&game_rig()), &characters),
        ErrorKind::BufferSize,
        &["0 recipes"],
    );
    let bare = Solo::new(&mannequin::def().mesh(MeshRule::Hide("shirt".into())), &mannequin::asset());
    assert_refused(recorder.record(&bare.crowd, &[bare.one]), ErrorKind::Mismatch, &["other meshes"]);
    assert!(recorder.frames() == 0 && recorder.appearances().is_empty());
    (0..2).for_each(|_| recorder.record(&crowd, &characters[..1]).unwrap());
    assert_refused(recorder.record(&crowd, &characters[..1]), ErrorKind::Limit, &["14400 s"]);

    let recorder = Recorder::new(&game_rig(), 30.0).unwrap();
    assert_refused(recorder.estimate_glb(10_000, 1_000), ErrorKind::Limit, &["4.29 GB"]);
    assert_refused(recorder.estimate_glb(usize::MAX, 2), ErrorKind::Limit, &["characters times frames"]);
}

#[test]
fn file_is_written_whole_or_not_at_all() {
    let ((crowd, characters), folder) = (game_crowd(3, pool(1)), tempfile::tempdir().unwrap());
    let (mut recorder, path, mut told) =
        (Recorder::new(&game_rig(), RATE).unwrap(), folder.path().join("a.glb"), Vec::new());
    recorder.record(&crowd, &characters).unwrap();
    std::fs::write(&path, "old").unwrap();
    let glb = recorder.glb().unwrap();
    assert_refused(
        glb.save(&path, |_| Err(std::io::Error::other("stopped"))),
        ErrorKind::Io,
        &["a.glb", "stopped"],
    );
    assert_eq!(
        (std::fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
    let tell = |done| {
        told.push(done);
        Ok(())
    };
    glb.save(&path, tell).unwrap();
    assert!(told.len() == 3 && told.is_sorted() && told[2] == glb.size());
    assert!(std::fs::read(&path).unwrap() == bytes_of(&recorder));
}
