use base64::Engine;
use serde_json::{Value, json};
use throng::def::RigDef;
use throng::*;

use crate::common::*;

const KEYS: [f32; 16] = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.6, 0.8, 0.0, 1.0, 0.0, 0.0, 2.0, 0.0];

pub fn data_uri(numbers: &[f32]) -> Value {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(bytemuck::cast_slice(numbers))
    )
    .into()
}

/// An arm that turns, with a hand that slides.
pub fn gltf() -> Value {
    let accessor = |offset: usize, shape: &str| json!({"bufferView": 0, "byteOffset": 4 * offset, "componentType": 5126, "count": 2, "type": shape});
    let channel =
        |sampler: usize, path: &str| json!({"sampler": sampler, "target": {"node": sampler, "path": path}});
    json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "arm", "children": [1]}, {"name": "hand", "translation": [0, 1, 0]}],
        "skins": [{"joints": [0, 1]}],
        "animations": [{
            "name": "Swing",
            "channels": [channel(0, "rotation"), channel(1, "translation")],
            "samplers": [{"input": 0, "output": 1}, {"input": 0, "output": 2}],
        }],
        "accessors": [accessor(0, "SCALAR"), accessor(2, "VEC4"), accessor(10, "VEC3")],
        "bufferViews": [{"buffer": 0, "byteLength": 64}],
        "buffers": [{"byteLength": 64, "uri": data_uri(&KEYS)}],
    })
}

fn load(document: &Value, options: &ImportOptions) -> Result<Asset> {
    Asset::from_bytes(document.to_string().as_bytes(), options)
}

fn hand_at_end(asset: &Asset) -> glam::Vec3 {
    Solo::new(&RigDef::new().graph(once("Swing")), asset).step(1.0).pose(Space::Model).matrices(0)[1]
        .translation()
        .into()
}

#[test]
fn scale_and_up_axis_convert_the_whole_asset() {
    let mut options = ImportOptions::default();
    assert!(hand_at_end(&load(&gltf(), &options).unwrap()).abs_diff_eq([-1.92, 0.56, 0.0].into(), 1e-3));
    (options.scale, options.up) = (Some(0.5), UpAxis::Z);
    assert!(hand_at_end(&load(&gltf(), &options).unwrap()).abs_diff_eq([-0.96, 0.0, -0.28].into(), 1e-3));
    options.scale = Some(0.0);
    assert_refused(load(&gltf(), &options), ErrorKind::Invalid, &["scale"]);
}

#[test]
fn sparse_accessor_overrides_its_base() {
    let mut document = gltf();
    document["buffers"]
        .as_array_mut()
        .unwrap()
        .push(json!({"byteLength": 16, "uri": data_uri(&[f32::from_bits(1), 0.0, 4.0, 0.0])}));
    document["bufferViews"].as_array_mut().unwrap().push(json!({"buffer": 1, "byteLength": 16}));
    document["accessors"][2]["sparse"] = json!({"count": 1, "indices": {"bufferView": 1, "componentType": 5125}, "values": {"bufferView": 1, "byteOffset": 4}});
    assert!(
        hand_at_end(&load(&document, &ImportOptions::default()).unwrap())
            .abs_diff_eq([-3.84, 1.12, 0.0].into(), 2e-3)
    );
}

#[test]
fn damaged_gltf_is_refused_with_its_place() {
    let with_keys = |index: usize, value: f32| {
        data_uri(&std::array::from_fn::<_, 16, _>(|i| if i == index { value } else { KEYS[i] }))
    };
    let cases = [
        ("/nodes/0/children/0", json!(9), "nodes[0]"),
        ("/nodes/1", json!({"children": [0]}), "cycle"),
        ("/skins/0/joints/1", json!(7), "skins[0]"),
        ("/animations/0/channels/0/sampler", json!(5), "animations[0]"),
        ("/animations/0/samplers/0/output", json!(2), "VEC4"),
        ("/accessors/1/count", json!(4_000_000_000_u64), "accessor 1"),
        ("/accessors/0/count", json!(0), "no keys"),
        ("/bufferViews/0/byteLength", json!(999), "buffer view 0"),
        ("/buffers/0/uri", with_keys(4, f32::NAN), "not finite"),
        ("/buffers/0/uri", with_keys(1, -1.0), "out of order"),
        ("/buffers/0/uri", data_uri(&KEYS[..8]), "truncated"),
        ("/asset/version", json!("1.0"), "only 2.0"),
    ];
    for (pointer, value, cause) in cases {
        let mut document = gltf();
        *document.pointer_mut(pointer).unwrap() = value;
        let error = load(&document, &ImportOptions::default()).unwrap_err().to_string();
        assert!(error.contains(cause), "{pointer}: {error}");
    }
}

#[test]
fn buffer_stays_in_its_folder_unless_allowed() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(root.path().join("asset/sub dir")).unwrap();
    ["outside.bin", "asset/sub dir/é.bin"]
        .iter()
        .for_each(|name| std::fs::write(root.path().join(name), bytemuck::cast_slice(&KEYS)).unwrap());
    let load = |uri: &str, allowed: bool| {
        let (mut document, mut options, path) =
            (gltf(), ImportOptions::default(), root.path().join("asset/ARM.GLTF"));
        (document["buffers"][0]["uri"], options.allow_outside_folder) = (uri.into(), allowed);
        std::fs::write(&path, format!("\u{feff}{document}")).unwrap();
        Asset::load_with(path, &options)
    };
    ["sub dir/é.bin", "sub%20dir/%C3%A9.bin", "sub dir\\é.bin", "./sub%20dir/%E9.bin"]
        .iter()
        .for_each(|uri| drop(load(uri, false).unwrap()));
    assert_refused(
        load("../outside.bin", false),
        ErrorKind::Invalid,
        &["ARM.GLTF", "outside the asset's folder"],
    );
    assert_eq!(load("../outside.bin", true).unwrap().clips.len(), 1);
    assert_refused(load("http://localhost/arm.bin", true), ErrorKind::Unsupported, &["nothing is fetched"]);
}

#[test]
fn truncated_glb_is_an_error_at_any_length() {
    let Some(path) = real("gltf/RiggedSimple.glb") else { return };
    let bytes = std::fs::read(path).unwrap();
    assert!(
        (0..bytes.len())
            .step_by(97)
            .all(|end| Asset::from_bytes(&bytes[..end], &ImportOptions::default()).is_err())
    );
}

#[test]
fn morph_weights_become_curves() {
    let Some(path) = real("gltf/AnimatedMorphCube.gltf") else { return };
    let mut solo = Solo::new(&RigDef::new(), &Asset::load(path).unwrap());
    assert_eq!(solo.rig.curves().len(), 2);
    assert!((0..40).any(|_| solo.step(0.1).pose(Space::Model).curves(0)[1] > 0.9));
}

#[test]
fn draco_mesh_is_left_out_with_advice() {
    let Some(path) = real("gltf/SketchfabFox_draco.glb") else { return };
    let asset = Asset::load(path).unwrap();
    assert!(!asset.clips.is_empty() && asset.warnings.iter().any(|warning| warning.contains("Draco")));
}

#[test]
fn meshes_are_ready_for_a_renderer() {
    for name in ["gltf/Knight.glb", "gltf/RobotExpressive.glb", "gltf/Fox.glb"] {
        let Some(path) = real(name) else { return };
        for asset in [Asset::load(path).unwrap(), mannequin::asset()] {
            assert!(!asset.meshes.is_empty());
            for mesh in &asset.meshes {
                assert!(
                    mesh.triangles.as_flattened().iter().all(|&index| (index as usize) < mesh.vertices.len())
                );
                for vertex in &mesh.vertices {
                    assert!(
                        vertex
                            .joints
                            .iter()
                            .all(|&joint| usize::from(joint) < asset.skins[mesh.skin].joints.len())
                    );
                    assert_near(vertex.weights.iter().sum::<f32>(), 1.0);
                    assert_near(glam::Vec3::from(vertex.normal).length(), 1.0);
                }
            }
        }
    }
}

#[test]
fn damaged_fbx_and_meshopt_are_errors_or_assets() {
    for name in [
        "fbx/maya_game_sausage_7500_ascii_combined.fbx",
        "fbx/maya_kenney_character_7700_binary.fbx",
        "gltf/UAL_Core_meshopt.glb",
    ] {
        let Some(path) = real(name) else { return };
        let (bytes, mut random) = (std::fs::read(path).unwrap(), fastrand::Rng::with_seed(1));
        assert!(Asset::from_bytes(&bytes[..bytes.len() / 2], &ImportOptions::default()).is_err(), "{name}");
        let refusals = (0..30).filter(|_| {
            let mut damaged = bytes.clone();
            (0..20).for_each(|_| damaged[random.usize(..bytes.len())] = random.u8(..));
            Asset::from_bytes(&damaged, &ImportOptions::default()).is_err()
        });
        assert!(refusals.count() > 0, "{name}");
    }
}

#[test]
fn meshopt_mesh_matches_its_source() {
    let Some(path) = real("gltf/UAL_Core_meshopt.glb") else { return };
    let [packed, plain] = [path.clone(), path.with_file_name("UAL_Core.glb")].map(|path| {
        let asset = Asset::load(path).unwrap();
        let poses = Solo::new(&RigDef::new().graph("Walk_Loop"), &asset).pose(Space::Skinning);
        let points = asset
            .meshes
            .iter()
            .flat_map(|mesh| &mesh.vertices)
            .map(|v| poses.matrices(0)[usize::from(v.joints[0])].transform_point(v.position));
        (
            asset.meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>(),
            points.map(glam::Vec3::from).reduce(glam::Vec3::max).unwrap(),
        )
    });
    assert!(packed.0.abs_diff(plain.0) < 20 && packed.1.abs_diff_eq(plain.1, 5e-3), "{packed:?} {plain:?}");
}
