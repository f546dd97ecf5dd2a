//! glTF as exporters really write it.

use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use throng::def::*;
use throng::*;

use crate::common::*;
use crate::import::{data_uri, gltf};

fn load(document: &Value) -> Asset {
    Asset::from_bytes(document.to_string().as_bytes(), &ImportOptions::default()).unwrap()
}

fn push(document: &mut Value, list: &str, item: Value) -> usize {
    if document[list].is_null() {
        document[list] = json!([]);
    }
    let items = document[list].as_array_mut().unwrap();
    items.push(item);
    items.len() - 1
}

/// Adds an accessor of scalars or of 3D vectors, in a buffer of its own.
fn accessor(document: &mut Value, width: usize, numbers: &[f32]) -> usize {
    let buffer =
        push(document, "buffers", json!({"byteLength": 4 * numbers.len(), "uri": data_uri(numbers)}));
    let view = push(document, "bufferViews", json!({"buffer": buffer, "byteLength": 4 * numbers.len()}));
    let shape = if width == 1 { "SCALAR" } else { "VEC3" };
    push(
        document,
        "accessors",
        json!({"bufferView": view, "componentType": 5126, "count": numbers.len() / width, "type": shape}),
    )
}

/// The arm, with mesh 0: a triangle that faces +Z, and has two morph targets.
fn with_mesh() -> Value {
    let mut document = gltf();
    let shape =
        json!({"POSITION": accessor(&mut document, 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0])});
    document["meshes"] = json!([{"primitives": [{"attributes": shape, "targets": [shape, shape]}]}]);
    document
}

/// The corners of each mesh's first triangle, at the start of the first clip.
fn triangles(asset: &Asset) -> Vec<[Vec3; 3]> {
    let poses = Solo::new(&RigDef::new(), asset).pose(Space::Skinning);
    let triangle = |mesh: &Mesh| {
        let first: usize = asset.skins[..mesh.skin].iter().map(|skin| skin.joints.len()).sum();
        mesh.triangles[0].map(|corner| {
            let vertex = mesh.vertices[corner as usize];
            Mat4::from(poses.matrices(0)[first + usize::from(vertex.joints[0])])
                .transform_point3(vertex.position.into())
        })
    };
    asset.meshes.iter().map(triangle).collect()
}

#[test]
fn loose_json_gives_the_same_asset() {
    let (wanted, mut loose) = (load(&with_mesh()), with_mesh());
    loose["nodes"][0]["children"] = json!([1.0, 1]);
    loose["nodes"][1] = json!({"name": "hand", "translation": [0, 1, 0], "rotation": [0, 0, 0, 0], "children": null, "mesh": -1, "skin": -1});
    (loose["asset"]["version"], loose["extensions"], loose["buffers"][0]["byteLength"]) =
        (json!(2.0), Value::Null, json!(66));
    let text = loose.to_string().replace("\"count\":2", "\"count\":2e0").replace("5126", "5126.0");
    let got = Asset::from_bytes(text.as_bytes(), &ImportOptions::default()).unwrap();
    assert!(got.skeleton == wanted.skeleton && got.clips == wanted.clips);
    let fraction = text.replace("2e0", "2.5");
    assert_refused(
        Asset::from_bytes(fraction.as_bytes(), &ImportOptions::default()),
        ErrorKind::Invalid,
        &["accessors[0].count", "2.5"],
    );
}

#[test]
fn still_meshes_are_kept_where_they_stand_and_move_no_joints_index() {
    let mut document = with_mesh();
    let beside = push(&mut document, "nodes", json!({"mesh": 0, "translation": [0, 0, 2]}));
    push(&mut document, "nodes", json!({"children": [0, beside], "translation": [5, 0, 0]}));
    let apart = push(&mut document, "nodes", json!({"mesh": 0, "translation": [0, 1, 0]}));
    push(&mut document, "nodes", json!({"children": [apart], "scale": [3, 3, 3]}));
    let asset = load(&document);
    assert!(asset.skeleton.joints().iter().map(|joint| &joint.name).eq(["", "arm", "hand", "(scene)"]));
    assert_eq!(
        triangles(&asset).iter().map(|corners| corners[1].to_array()).collect::<Vec<_>>(),
        [[6.0, 0.0, 2.0], [3.0, 3.0, 0.0]]
    );
}

#[test]
fn only_the_default_scenes_meshes_are_kept() {
    let mut document = with_mesh();
    let [first, second] =
        ["first", "second"].map(|name| push(&mut document, "nodes", json!({"name": name, "mesh": 0})));
    document["scenes"] = json!([{"nodes": [0, first]}, {"nodes": [0, second]}]);
    for (scene, shown, hidden) in [(Value::Null, "first", "second"), (json!(1), "second", "first")] {
        document["scene"] = scene;
        let asset = load(&document);
        assert!(asset.meshes.iter().map(|mesh| &mesh.name).eq([shown]) && asset.warnings[0].contains(hidden));
    }
}

#[test]
fn mirrored_mesh_faces_the_same_way_still_or_moving() {
    for (is_moving, mirrored) in [(false, 2), (true, 2), (false, 0), (true, 0)] {
        let mut document = with_mesh();
        push(&mut document, "nodes", json!({"mesh": 0}));
        (document["nodes"][1]["children"], document["nodes"][mirrored]["scale"]) =
            (json!([2]), json!([-1, 1, 1]));
        if is_moving {
            document["animations"][0]["channels"][1]["target"]["node"] = 2.into();
        }
        let [a, b, c] = triangles(&load(&document))[0];
        assert!((b - a).cross(c - a).z > 0.9, "moving: {is_moving}, node {mirrored}");
    }
}

#[test]
fn every_instance_is_kept() {
    let mut document = with_mesh();
    let places = accessor(&mut document, 3, &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 2.0]);
    document["nodes"][0]["mesh"] = 0.into();
    document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    assert_eq!(
        triangles(&load(&document)).iter().map(|corners| corners[0].z).collect::<Vec<_>>(),
        [0.0, 1.0, 2.0]
    );
}

#[test]
fn pointer_reaches_one_morph_weight() {
    for pointer in ["/nodes/1/weights/1", "/meshes/0/weights/1"] {
        let mut document = with_mesh();
        document["nodes"][1]["mesh"] = 0.into();
        document["animations"][0]["samplers"][1]["output"] = 0.into();
        document["animations"][0]["channels"][1]["target"] =
            json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        assert_eq!(
            Solo::new(&RigDef::new(), &load(&document)).step(0.5).pose(Space::Model).curves(0),
            [0.0, 0.5]
        );
    }
}

#[test]
fn keys_before_zero_can_be_trimmed_to_and_late_ones_start_the_clip() {
    let with_times = |times: [f32; 2]| {
        let mut document = gltf();
        let input = accessor(&mut document, 1, &times);
        (0..2).for_each(|sampler| document["animations"][0]["samplers"][sampler]["input"] = input.into());
        load(&document)
    };
    let early = with_times([-1.0, 1.0]);
    assert!(early.warnings[0].contains("trim: (-1, 1)"));
    let trimmed = |start| RigDef::new().clip(ClipDef::new("Swing").trim([start, 1.0]));
    assert_near(Solo::new(&trimmed(-1.0), &early).step(0.5).joint(1).translation[1], 1.25);
    assert_refused(trimmed(-1.5).build_on(&early), ErrorKind::Invalid, &["from -1 s to 1 s"]);
    assert_near(
        Solo::new(&RigDef::new(), &with_times([36_000.0, 36_002.0])).step(0.5).joint(1).translation[1],
        1.25,
    );
}
