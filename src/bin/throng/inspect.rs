//! `throng inspect`.

use anyhow::Result;
use serde_json::{Value, json};
use throng::def::{ParameterDef, ParameterType, RigDef};
use throng::{ClipInfo, EdgeInfo, Humanoid, Mesh, NodeInfo, Rig};

use crate::input::{Input, Loaded};
use crate::output::{self, number, numbers, table};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// List the joints too, and say why a skeleton is no humanoid.
    #[arg(long)]
    joints: bool,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
    /// Print the state machines in Graphviz's DOT language.
    #[arg(long, conflicts_with = "json")]
    dot: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (rig, has_graph) = match arguments.input.load()? {
        Loaded::Rig(rig) => (rig, true),
        Loaded::Asset(asset) => (arguments.input.build(&RigDef::new(), &asset)?, false),
    };
    if arguments.json {
        return output::print_json(&as_json(&rig, has_graph));
    }
    output::warn(rig.warnings());
    if arguments.dot {
        return output::print([rig.to_dot().trim_end().to_owned()]);
    }
    let triangles: usize = rig.meshes().iter().map(|mesh| mesh.triangles.len()).sum();
    let (joints, skins, meshes) = (rig.skeleton().joints().len(), rig.skins().len(), rig.meshes().len());
    let mut lines = vec![
        arguments.input.name().display().to_string(),
        format!(
            "  joints {joints}, skins {skins}, meshes {meshes}, triangles {triangles}, pose hash {:016x}",
            rig.pose_hash()
        ),
    ];
    let mut section = |title: &str, rows: Vec<Vec<String>>| {
        if !rows.is_empty() {
            lines.extend([String::new(), title.to_owned()].into_iter().chain(table("  ", &rows)));
        }
    };
    section("joints", if arguments.joints { joint_rows(&rig) } else { Vec::new() });
    match rig.find_humanoid() {
        Ok(humanoid) => {
            section("humanoid", humanoid_rows(&rig, &humanoid));
            section(
                "doubts about its parts",
                humanoid.warnings().iter().map(|doubt| vec![doubt.clone()]).collect(),
            );
        }
        Err(error) if arguments.joints => section("humanoid", vec![vec![error.to_string()]]),
        Err(_) => {}
    }
    section(&clips_title(&rig), clip_rows(&rig));
    section(
        "curves",
        rig.curves()
            .iter()
            .map(|curve| vec![curve.name.clone(), format!("default {}", curve.default)])
            .collect(),
    );
    section("meshes", rig.meshes().iter().map(|mesh| mesh_row(&rig, mesh)).collect());
    section("masks", rig.masks().map(|(_, name)| vec![name.to_owned()]).collect());
    section("parameters", rig.parameters().map(|parameter| parameter_row(&rig, parameter)).collect());
    let node_row = |(_, node): (_, &NodeInfo)| {
        vec!["  ".repeat(depth(&rig, node)) + &label(&rig, node), node.parameters().join(", ")]
    };
    section("graph", rig.nodes().filter(|_| has_graph).map(node_row).collect());
    let edge_row = |edge: &EdgeInfo| vec![edge.name().to_owned(), edge.terms().join(", ")];
    section("edges (in each layer, an earlier one has priority)", rig.edges().map(edge_row).collect());
    section("modifiers", modifiers(&rig).map(modifier_row).collect());
    output::print(lines)
}

/// Each modifier's kind, and its fields with all that the compiler has filled in.
fn modifiers(rig: &Rig) -> impl Iterator<Item = (String, Value)> {
    let variant = |modifier| json!(modifier).as_object()?.clone().into_iter().next();
    rig.definition().modifiers.iter().filter_map(variant)
}

fn modifier_row((kind, fields): (String, Value)) -> Vec<String> {
    fn short(value: &Value) -> String {
        let joined = |items: Vec<String>| items.join(", ");
        match value {
            Value::Number(number) => {
                format!("{}", (number.as_f64().unwrap_or(0.0) * 1e3).round() / 1e3 + 0.0)
            }
            Value::Array(items) => format!("[{}]", joined(items.iter().map(short).collect())),
            Value::Object(fields) => {
                format!(
                    "({})",
                    joined(fields.iter().map(|(key, value)| format!("{key}: {}", short(value))).collect())
                )
            }
            other => other.to_string(),
        }
    }
    vec![kind, short(&fields)]
}

pub fn clips_title(rig: &Rig) -> String {
    let bytes: usize = rig.clips().map(|(_, clip)| clip.bytes()).sum();
    let kilobytes = bytes as f64 / 1e3;
    format!("clips ({kilobytes:.1} KB; errors are shares of the skeleton's size; travel is in its units)")
}

pub fn clip_rows(rig: &Rig) -> Vec<Vec<String>> {
    let row = |(index, (_, clip)): (usize, (_, &ClipInfo))| {
        let throng::Motion { translation: [x, y, z], yaw } = clip.travel();
        let travel =
            (clip.travel() != throng::Motion::NONE).then(|| format!("travels ({x:.2}, {y:.2}, {z:.2})"));
        let degrees = yaw.to_degrees().round();
        let turn = (degrees != 0.0).then(|| format!("turns {degrees} degrees"));
        let markers = clip.markers().iter().map(|marker| format!("{} {:.2}", marker.name, marker.time));
        let regions = clip
            .regions()
            .iter()
            .map(|region| format!("{} {:.2}-{:.2}", region.name, region.start, region.end));
        let notes: Vec<String> = clip
            .is_additive()
            .then(|| "additive".to_owned())
            .into_iter()
            .chain(travel)
            .chain(turn)
            .chain(markers)
            .chain(regions)
            .collect();
        let (length, size) =
            (format!("{:7.3} s", clip.length()), format!("{:6.1} KB", clip.bytes() as f64 / 1e3));
        vec![
            format!("{index:3}"),
            clip.name().to_owned(),
            length,
            size,
            format!("error {:.1e}", clip.error()),
            notes.join(", "),
        ]
    };
    rig.clips().enumerate().map(row).collect()
}

fn mesh_row(rig: &Rig, mesh: &Mesh) -> Vec<String> {
    let image = mesh.texture.map(|texture| &rig.images()[texture.image]);
    let image =
        image.map(|image| format!("image {:?} of {} by {}", image.name(), image.size()[0], image.size()[1]));
    let morphs = (!mesh.morphs.is_empty()).then(|| format!("{} morph targets", mesh.morphs.len()));
    let notes: Vec<String> = [image, morphs].into_iter().flatten().collect();
    vec![mesh.name.clone(), format!("{:6} triangles", mesh.triangles.len()), notes.join(", ")]
}

fn joint_rows(rig: &Rig) -> Vec<Vec<String>> {
    let joints = rig.skeleton().joints();
    let depth = |index: usize| {
        std::iter::successors(joints[index].parent, |&above| joints[above].parent).take(40).count()
    };
    (0..joints.len())
        .map(|index| vec![format!("{index:3}"), " ".repeat(depth(index)) + &joints[index].name])
        .collect()
}

/// A row for each part, with its left and right side by side.
fn humanoid_rows(rig: &Rig, humanoid: &Humanoid) -> Vec<Vec<String>> {
    let name =
        |part: &str| match humanoid.joint(part).map(|joint| (joint, &rig.skeleton().joints()[joint].name)) {
            Some((joint, name)) if name.is_empty() => format!("#{joint}"),
            Some((_, name)) => name.clone(),
            None => "-".to_owned(),
        };
    let rows = humanoid.parts().filter_map(|(part, _)| match part.split_once('_') {
        Some(("right", bone)) if humanoid.joint(&format!("left_{bone}")).is_some() => None,
        Some(("left" | "right", bone)) => Some([format!("left_{bone}"), format!("right_{bone}")].into()),
        _ => Some(vec![part]),
    });
    rows.map(|parts: Vec<String>| parts.into_iter().flat_map(|part| [part.clone(), name(&part)]).collect())
        .collect()
}

fn humanoid_json(rig: &Rig) -> Value {
    match rig.find_humanoid() {
        Ok(humanoid) => {
            let parts: serde_json::Map<_, _> =
                humanoid.parts().map(|(part, joint)| (part, joint.into())).collect();
            json!({"parts": parts, "warnings": humanoid.warnings(), "error": null})
        }
        Err(error) => json!({"parts": {}, "warnings": [], "error": error.to_string()}),
    }
}

fn parameter_row(rig: &Rig, parameter: &ParameterDef) -> Vec<String> {
    let default = Some(default(parameter.value))
        .filter(|value| !value.is_null())
        .map(|value| format!("default {value}"));
    let default = parameter.random.map(|[low, high]| format!("random from {low} to {high}")).or(default);
    let smoothing = parameter.smoothing.map(|seconds| format!("smoothing {seconds} s"));
    let buffer = parameter.buffer.map(|seconds| format!("buffer {seconds} s"));
    let users = users(rig, &parameter.key);
    let users =
        if users.is_empty() { "no node uses it".to_owned() } else { format!("used by {}", users.join(", ")) };
    vec![
        parameter.key.clone(),
        parameter.value.to_string(),
        [default, smoothing, buffer].into_iter().flatten().collect::<Vec<_>>().join(", "),
        users,
    ]
}

fn default(value: ParameterType) -> Value {
    match value {
        ParameterType::Float(value) => number(value),
        ParameterType::Vec2(x, y) => numbers(&[x, y]),
        ParameterType::Vec3(x, y, z) => numbers(&[x, y, z]),
        ParameterType::Int(value) => value.into(),
        ParameterType::Bool(value) => value.into(),
        _ => Value::Null,
    }
}

fn users(rig: &Rig, key: &str) -> Vec<String> {
    let named_above = |node: &NodeInfo| {
        ancestors(rig, node).map(NodeInfo::name).find(|name| !name.is_empty()).unwrap_or_default()
    };
    let describe = |node: &NodeInfo| match node.name() {
        "" => format!("{} in {}", label(rig, node), named_above(node)),
        _ => label(rig, node),
    };
    let nodes = rig.nodes().filter(|(_, node)| node.parameters().iter().any(|used| used == key));
    let reads = |(_, fields): &(String, Value)| {
        ["weight", "target", "pole", "translation", "rotation", "scale"]
            .iter()
            .any(|field| fields[field] == key)
    };
    let others = [
        (rig.definition().scale == Some(key.into()), "the scale"),
        (key == "@seed", "chance"),
        (key.starts_with("@modifiers/"), "the crowd, for its modifiers"),
    ];
    let others = others.into_iter().filter(|other| other.0).map(|other| other.1.to_owned());
    nodes
        .map(|(_, node)| describe(node))
        .chain(modifiers(rig).filter(reads).map(|(kind, _)| kind))
        .chain(others)
        .collect()
}

fn ancestors<'a>(rig: &'a Rig, node: &NodeInfo) -> impl Iterator<Item = &'a NodeInfo> + use<'a> {
    let parent = |node: &NodeInfo| rig.node(node.parent()?).ok();
    std::iter::successors(parent(node), move |node| parent(node))
}

pub fn depth(rig: &Rig, node: &NodeInfo) -> usize {
    ancestors(rig, node).count()
}

pub fn clip_name<'a>(rig: &'a Rig, node: &NodeInfo) -> Option<&'a str> {
    rig.clip(node.clip()?).ok().map(ClipInfo::name)
}

/// Such as `Mixer1d gait` or `Clip "Walk"`.
pub fn label(rig: &Rig, node: &NodeInfo) -> String {
    let parts = [
        node.kind().to_owned(),
        node.name().to_owned(),
        clip_name(rig, node).map(|name| format!("{name:?}")).unwrap_or_default(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

pub fn clips_json(rig: &Rig) -> Value {
    let clip = |(index, (_, clip)): (usize, (_, &ClipInfo))| {
        json!({
            "index": index, "name": clip.name(), "length": clip.length(), "bytes": clip.bytes(), "error": clip.error(),
            "additive": clip.is_additive(), "markers": clip.markers(), "regions": clip.regions(),
            "travel": {"translation": numbers(&clip.travel().translation), "yaw": number(clip.travel().yaw)},
        })
    };
    rig.clips().enumerate().map(clip).collect()
}

fn as_json(rig: &Rig, has_graph: bool) -> Value {
    let joints = rig
        .skeleton()
        .joints()
        .iter()
        .map(|joint| json!({"name": joint.name, "parent": joint.parent, "node": joint.node}));
    let meshes = rig.meshes().iter().map(|mesh| {
        let (vertices, triangles) = (mesh.vertices.len(), mesh.triangles.len());
        let (image, morphs): (_, Value) = (
            mesh.texture.map(|texture| texture.image),
            mesh.morphs.iter().map(|morph| &*morph.curve).collect(),
        );
        json!({
            "name": mesh.name,
            "skin": mesh.skin,
            "vertices": vertices,
            "triangles": triangles,
            "base_color": numbers(&mesh.base_color),
            "image": image,
            "morphs": morphs,
        })
    });
    let images = rig.images().iter().map(|image| {
        let (name, bytes) = (image.name(), image.bytes().len());
        json!({"name": name, "media_type": image.media_type(), "size": image.size(), "bytes": bytes})
    });
    let parameters = rig.parameters().map(|ParameterDef { key, value, smoothing, buffer, random, .. }| {
        json!({"key": key, "type": value.to_string(), "default": default(*value), "smoothing": smoothing, "buffer": buffer, "random": random, "used_by": users(rig, key)})
    });
    let nodes = rig.nodes().filter(|_| has_graph).map(|(_, node)| {
        let (name, parent) = (Some(node.name()).filter(|name| !name.is_empty()), node.parent().map(throng::NodeId::index));
        json!({"kind": node.kind(), "name": name, "parent": parent, "clip": clip_name(rig, node), "parameters": node.parameters()})
    });
    let edges = rig.edges().map(|edge| {
        json!({"name": edge.name(), "layer": edge.layer().index(), "from": edge.from(), "to": edge.to(), "terms": edge.terms()})
    });
    json!({
        "joints": joints.collect::<Value>(),
        "skins": rig.skins().iter().map(|skin| json!({"joints": skin.joints, "for_props": skin.is_for_props})).collect::<Value>(),
        "meshes": meshes.collect::<Value>(),
        "images": images.collect::<Value>(),
        "humanoid": humanoid_json(rig),
        "clips": clips_json(rig),
        "clip_bytes": rig.clips().map(|(_, clip)| clip.bytes()).sum::<usize>(),
        "curves": rig.curves().iter().map(|curve| json!({"name": curve.name, "default": number(curve.default)})).collect::<Value>(),
        "masks": rig.masks().map(|(_, name)| name).collect::<Value>(),
        "parameters": parameters.collect::<Value>(),
        "nodes": nodes.collect::<Value>(),
        "edges": edges.collect::<Value>(),
        "modifiers": rig.definition().modifiers,
        "modifier_inputs": rig.modifier_inputs(),
        "pose_hash": format!("{:016x}", rig.pose_hash()),
        "warnings": rig.warnings(),
    })
}
