//! A glTF of one textured square, written in code.

#![allow(dead_code, reason = "each test binary uses a part")]

use base64::Engine;
use serde_json::{Value, json};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
/// It is magenta, wherever it is not cut out.
pub const CLEAR: [u8; 4] = [255, 0, 255, 0];

/// Two pixels by two: red and green above, blue and clear below.
pub fn picture(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbaImage::from_raw(2, 2, [RED, GREEN, BLUE, CLEAR].concat()).unwrap();
    pixels.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png() -> Vec<u8> {
    picture(image::ImageFormat::Png)
}

pub fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

pub fn uri(bytes: &[u8]) -> Value {
    format!("data:application/octet-stream;base64,{}", base64(bytes)).into()
}

/// The square faces +Z, from the origin to (1, 1), and has the picture upright on it. In the clip `Gust`, the morph
/// target `billow` moves its top right corner by 1 along X, over a second.
pub fn gltf() -> Value {
    let lists: [(&str, &[f32]); 7] = [
        ("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]),
        ("VEC3", &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]),
        ("VEC2", &[0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0]),
        ("VEC3", &[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.75, 0.75, 0.75]),
        ("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]),
        ("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]),
        ("SCALAR", &[0.0, 1.0]),
    ];
    let mut bytes: Vec<u8> = Vec::new();
    let accessors = lists.map(|(shape, numbers)| {
        let (start, count) = (bytes.len(), if shape == "SCALAR" { 2 } else { 4 });
        bytes.extend(bytemuck::cast_slice(numbers));
        json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": count, "type": shape})
    });
    json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "flag", "mesh": 0}],
        "meshes": [{
            "primitives": [{
                "mode": 5,
                "attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2, "COLOR_0": 3},
                "targets": [{"POSITION": 4, "NORMAL": 5}],
                "material": 0,
            }],
            "extras": {"targetNames": ["billow"]},
        }],
        "materials": [{
            "pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.9, 0.9, 1], "baseColorTexture": {"index": 0}},
            "alphaMode": "MASK",
            "alphaCutoff": 0.25,
            "doubleSided": true,
        }],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}],
        "images": [{"name": "cloth", "uri": uri(&png())}],
        "animations": [{
            "name": "Gust",
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}}],
            "samplers": [{"input": 6, "output": 6}],
        }],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": uri(&bytes)}],
    })
}

/// The same square as an FBX, whose `Texture` and `Video` have these lines about their file.
pub fn fbx(file: &str) -> String {
    let numbers = |name: &str, list: &str| format!("{name}: *{} {{\na: {list}\n}}", list.split(',').count());
    let layer = |kind: &str, list: String| {
        format!(
            "LayerElement{kind}: 0 {{\nName: \"one\"\nMappingInformationType: \"ByPolygonVertex\"\n\
             ReferenceInformationType: \"Direct\"\n{list}\n}}"
        )
    };
    let geometry = [
        numbers("Vertices", "0,0,0,1,0,0,1,1,0,0,1,0"),
        numbers("PolygonVertexIndex", "0,1,2,-4"),
        layer("UV", numbers("UV", "0,0,1,0,1,1,0,1")),
        layer("Color", numbers("Colors", "1,1,1,1,1,1,1,1,0.5,0.5,0.5,1,1,1,1,1")),
    ];
    let keys = [
        numbers("KeyTime", "0,46186158000"),
        numbers("KeyValueFloat", "0,100"),
        numbers("KeyAttrFlags", "4"),
        numbers("KeyAttrDataFloat", "0,0,218434821,0"),
        numbers("KeyAttrRefCount", "2"),
    ];
    let property = |line: &str| format!("Properties70: {{\nP: {line}\n}}");
    let objects = [
        ("Model", "flag", "Mesh", String::new()),
        ("Geometry", "", "Mesh", geometry.join("\n")),
        (
            "Material",
            "cloth",
            "",
            format!(
                "ShadingModel: \"lambert\"\n{}",
                property(r#""DiffuseColor", "Color", "", "A",0.5,0.25,0"#)
            ),
        ),
        ("Texture", "cloth", "", file.lines().next().unwrap().to_owned()),
        ("Video", "cloth", "Clip", file.to_owned()),
        ("Deformer", "wind", "BlendShape", String::new()),
        (
            "Deformer",
            "wind.billow",
            "BlendShapeChannel",
            format!("DeformPercent: 0\n{}", numbers("FullWeights", "100")),
        ),
        ("Geometry", "billow", "Shape", [numbers("Indexes", "2"), numbers("Vertices", "1,0,0")].join("\n")),
        ("AnimationStack", "Gust", "", property(r#""LocalStop", "KTime", "Time", "",46186158000"#)),
        ("AnimationLayer", "base", "", String::new()),
        ("AnimationCurveNode", "", "", property(r#""d|DeformPercent", "Number", "", "A",0"#)),
        ("AnimationCurve", "", "", keys.join("\n")),
    ];
    let objects = objects.iter().zip(1..).map(|((class, name, kind, body), id)| {
        format!("{class}: {id}, \"{class}::{name}\", \"{kind}\" {{\n{body}\n}}\n")
    });
    let plain = [(1, 0), (2, 1), (3, 1), (5, 4), (6, 2), (7, 6), (8, 7), (10, 9), (11, 10)];
    let named = [
        (4, 3, "DiffuseColor"),
        (4, 3, "TransparentColor"),
        (11, 7, "DeformPercent"),
        (12, 11, "d|DeformPercent"),
    ];
    format!(
        "; FBX 7.5.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7500\n}}\n\
         Objects: {{\n{}}}\nConnections: {{\n{}{}}}\n",
        objects.collect::<String>(),
        plain.map(|(from, to)| format!("C: \"OO\",{from},{to}\n")).concat(),
        named.map(|(from, to, property)| format!("C: \"OP\",{from},{to}, \"{property}\"\n")).concat(),
    )
}
