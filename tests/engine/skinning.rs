//! Skinning on the CPU.

use glam::{DMat4, DVec3, Mat4, Vec3};
use throng::def::*;
use throng::*;

use crate::common::*;
use crate::reference::random_asset;

/// Each vertex's position and normal, one at a time in `f64`. `matrices` are those of all skins.
pub fn plain_skinning(
    mesh: &Mesh,
    skins: &[Skin],
    matrices: &[DMat4],
    weight: impl Fn(&str) -> f64,
) -> Vec<[DVec3; 2]> {
    let wide = |numbers: [f32; 3]| Vec3::from(numbers).as_dvec3();
    let mut shape: Vec<[DVec3; 2]> =
        mesh.vertices.iter().map(|vertex| [vertex.position, vertex.normal].map(wide)).collect();
    for morph in &mesh.morphs {
        let weight = weight(&morph.curve);
        for offset in &morph.offsets {
            shape[offset.vertex as usize][0] += wide(offset.position) * weight;
            shape[offset.vertex as usize][1] += wide(offset.normal) * weight;
        }
    }
    let matrices = &matrices[skins[..mesh.skin].iter().map(|skin| skin.joints.len()).sum()..];
    let skinned = mesh.vertices.iter().zip(shape).map(|(vertex, [position, normal])| {
        let matrix: DMat4 =
            (0..4).map(|i| matrices[usize::from(vertex.joints[i])] * f64::from(vertex.weights[i])).sum();
        [
            (matrix * position.extend(1.0)).truncate(),
            (matrix * normal.extend(0.0)).truncate().normalize_or_zero(),
        ]
    });
    skinned.collect()
}

pub fn skinned(
    rig: &Rig,
    mesh: usize,
    poses: &[f32],
    curves: &[f32],
    execution: Execution,
) -> Vec<SkinnedVertex> {
    let (mut skinner, count) = (Skinner::new(rig), poses.len() / rig.pose_len(Space::Skinning));
    let mut vertices = vec![SkinnedVertex::default(); count * rig.meshes()[mesh].vertices.len()];
    skinner.set_execution(execution);
    skinner.skin(mesh, poses, curves, &mut vertices).unwrap();
    vertices
}

/// With `count` vertices in no order, on the second skin, and three morph targets of which one moves them all.
pub fn random_mesh(random: &mut fastrand::Rng, asset: &Asset, count: usize) -> Mesh {
    let point = |random: &mut fastrand::Rng| [(); 3].map(|()| random.f32() - 0.5);
    let mut mesh = Mesh::default();
    mesh.skin = 1;
    for _ in 0..count {
        let mut vertex = Vertex {
            position: point(random),
            normal: Vec3::from(point(random)).normalize().into(),
            ..Vertex::default()
        };
        let influences = (0..random.usize(1..=4))
            .map(|_| (random.u16(..asset.skins[1].joints.len() as u16), 0.1 + random.f32()));
        vertex.set_influences(&mut influences.collect::<Vec<_>>());
        mesh.vertices.push(vertex);
    }
    mesh.triangles = (2..count as u32).map(|last| [last - 2, last - 1, last]).collect();
    for (name, one_in) in [("all", 1), ("some", 5), ("few", 300)] {
        let offsets = (0..count).map(|_| if random.u32(..one_in) == 0 { point(random) } else { [0.0; 3] });
        let offsets: Vec<_> = offsets.collect();
        mesh.morphs.push(Morph::new(
            name,
            &offsets,
            &offsets.iter().map(|offset| offset.map(|part| -0.3 * part)).collect::<Vec<_>>(),
        ));
    }
    mesh
}

/// Five poses from through the first clip, each with other curves, on every back end and with threads.
fn assert_matches_plain_skinning(rig: &Rig, what: &str) {
    let (mut random, clip) = (fastrand::Rng::with_seed(1), rig.clips().next().unwrap());
    let samples = [0.0, 0.2, 0.4, 0.7, 1.0].map(|share| Sample {
        clip: clip.0,
        time: share * clip.1.length() as f32,
        weight: 1.0,
    });
    let (mut poses, each) = (rig.pose_buffer(Space::Skinning, 5).unwrap(), rig.curves().len());
    Evaluator::new(rig).blend(&samples, 1, &mut poses).unwrap();
    let curves: Vec<f32> = (0..5 * each)
        .map(|index| if index < each || random.bool() { 0.0 } else { random.f32() - 0.3 })
        .collect();
    for (index, mesh) in rig.meshes().iter().enumerate() {
        let got = skinned(rig, index, &poses, &curves, pool(1));
        for simd in BACK_ENDS {
            let other = skinned(rig, index, &poses, &curves, pool(2).simd(simd));
            assert!(
                bits(bytemuck::cast_slice(&other)) == bits(bytemuck::cast_slice(&got)),
                "{what} with {simd:?}"
            );
        }
        for (pose, got) in got.chunks(mesh.vertices.len().max(1)).enumerate() {
            let matrices: Vec<DMat4> =
                poses.matrices(pose).iter().map(|&matrix| Mat4::from(matrix).as_dmat4()).collect();
            let weight = |name: &str| {
                curves[pose * each + rig.curves().iter().position(|curve| curve.name == name).unwrap()].into()
            };
            let wanted = plain_skinning(mesh, rig.skins(), &matrices, weight);
            let size = wanted.iter().map(|[position, _]| position.length()).fold(0.0, f64::max);
            for (got, [position, normal]) in got.iter().zip(wanted) {
                let gaps = [
                    position.distance(Vec3::from(got.position).as_dvec3()) / size,
                    normal.distance(Vec3::from(got.normal).as_dvec3()),
                ];
                assert!(gaps[0] < 1e-5 && gaps[1] < 1e-4, "{what}: {} is off by {gaps:?}", mesh.name);
            }
        }
    }
}

/// A frame of a take, against the vertices that Maya wrote.
fn assert_matches_obj(path: &std::path::Path, take: &str, frame: f64, obj: &str) {
    let text = std::fs::read_to_string(path.with_file_name(format!("{obj}.obj"))).unwrap();
    let point = |line: &str| {
        Vec3::from_slice(&line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<_>>())
    };
    let wanted: Vec<Vec3> = text.lines().filter_map(|line| line.strip_prefix("v ")).map(point).collect();
    let asset = Asset::load(path).unwrap();
    let start = f64::from(asset.clips[asset.find_clip(take).unwrap()].start);
    let mut solo = Solo::new(&RigDef::new().graph(once(take)), &asset);
    let poses = solo.step(frame / 24.0 - start).pose(Space::Skinning);
    let vertices = (0..asset.meshes.len())
        .flat_map(|mesh| skinned(&solo.rig, mesh, &poses, poses.all_curves(), pool(1)));
    let got: Vec<Vec3> = vertices.map(|vertex| vertex.position.into()).collect();
    let farthest = |from: &[Vec3], to: &[Vec3]| {
        from.iter().map(|a| to.iter().map(|b| a.distance(*b)).fold(f32::MAX, f32::min)).fold(0.0, f32::max)
    };
    let [low, high] = [Vec3::min, Vec3::max].map(|extreme| wanted.iter().copied().reduce(extreme).unwrap());
    let gap = farthest(&got, &wanted).max(farthest(&wanted, &got)) / low.distance(high);
    assert!(gap < 1e-3, "{obj} is off by {gap} of its size");
}

#[test]
fn skinned_vertices_match_the_reference() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in [0, 1, 7, 8, 9, 1_023, 1_024, 1_025, 9_000] {
        let mut asset = random_asset(&mut random, 40);
        asset.meshes.push(random_mesh(&mut random, &asset, count));
        assert_matches_plain_skinning(&RigDef::new().build_on(&asset).unwrap(), &format!("{count} vertices"));
    }
    assert_matches_plain_skinning(&game_rig(), "the mannequin");

    for file in [
        "gltf/AnimatedMorphCube.gltf",
        "gltf/RobotExpressive_quantized.glb",
        "gltf/ShearedChain.gltf",
        "characters/valid-avatar.glb",
    ] {
        let Some(path) = real(file) else { return };
        let asset = Asset::load(path).unwrap();
        let rig = match asset.clip_names().first() {
            Some(clip) => RigDef::new().graph(clip.as_str()).build_on(&asset),
            None => mannequin::build_on(&RigDef::new().graph("walk"), &asset),
        };
        assert_matches_plain_skinning(&rig.unwrap(), file);
    }
    let (kenney, sausage) = ("maya_kenney_character_7700_binary", "maya_game_sausage_7500_ascii_combined");
    let cases = [
        (kenney, "Take 001", 4.0, "maya_kenney_character_4"),
        (kenney, "Take 001", 9.0, "maya_kenney_character_9"),
        (sausage, "wiggle", 10.0, "maya_game_sausage_wiggle_10"),
        (sausage, "spin", 27.0, "maya_game_sausage_spin_7"),
        (sausage, "deform", 48.0, "maya_game_sausage_deform_8"),
    ];
    for (file, take, frame, obj) in cases {
        assert_matches_obj(&real(&format!("fbx/{file}.fbx")).unwrap(), take, frame, obj);
    }
}

#[test]
fn morphs_have_their_defaults_when_no_curves_are_given() {
    let mut asset = crate::surfaces::load(&crate::flag::gltf());
    asset.curves[0].default = 0.25;
    let rig = RigDef::new().build_on(&asset).unwrap();
    assert_eq!(
        skinned(&rig, 0, Matrix::IDENTITY.rows.as_flattened(), &[], pool(1))[3].position,
        [1.25, 1.0, 0.0]
    );
    // A joint that has vanished leaves no direction, and no NaN.
    assert_eq!(skinned(&rig, 0, &[0.0; 12], &[], pool(1)), [SkinnedVertex::default(); 4]);
}

#[test]
fn weights_made_in_code_need_not_sum_to_one() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut asset = random_asset(&mut random, 12);
    asset.meshes = vec![random_mesh(&mut random, &asset, 50); 2];
    asset.meshes[1]
        .vertices
        .iter_mut()
        .for_each(|vertex| vertex.weights = vertex.weights.map(|weight| 4.0 * weight));
    let mut solo = Solo::new(&RigDef::new(), &asset);
    let poses = solo.pose(Space::Skinning);
    assert_eq!(skinned(&solo.rig, 1, &poses, &[], pool(1)), skinned(&solo.rig, 0, &poses, &[], pool(1)));
}

#[test]
fn wrong_buffers_are_refused_and_left_alone() {
    let rig = RigDef::new().build_on(&crate::surfaces::load(&crate::flag::gltf())).unwrap();
    let (mut skinner, mut out) = (Skinner::new(&rig), [SkinnedVertex::default(); 7]);
    assert_refused(skinner.skin(1, &[1.0; 12], &[], &mut out), ErrorKind::Invalid, &["no mesh 1"]);
    assert_refused(skinner.skin(0, &[1.0; 13], &[], &mut out), ErrorKind::BufferSize, &["poses of 12"]);
    assert_refused(
        skinner.skin(0, &[1.0; 12], &[0.0; 2], &mut out),
        ErrorKind::BufferSize,
        &["1 curves each"],
    );
    assert_refused(skinner.skin(0, &[1.0; 24], &[], &mut out), ErrorKind::BufferSize, &["need 8 vertices"]);
    skinner.skin(0, &[], &[], &mut out).unwrap();
    assert_eq!(out, [SkinnedVertex::default(); 7]);
}
