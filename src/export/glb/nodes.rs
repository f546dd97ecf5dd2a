//! One appearance's nodes, skins and channels in the document.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::channels::{Channel, channels};
use super::document::Document;
use super::geometry::Geometry;
use crate::base::transform::Transform;
use crate::export::recording::Recording;

/// All of an appearance that the document needs.
pub(super) struct Outline<'a> {
    pub name: String,
    pub row: usize,
    pub meshes: &'a [usize],
    /// The first and last of its frames, and how many it has.
    pub span: [u32; 2],
    pub frames: usize,
    /// Where it stands in a program that plays no animation.
    pub place: Transform,
    pub sizes: &'a [(u32, f32)],
}

pub(super) fn add(outline: &Outline, recording: &Recording, geometry: &Geometry, document: &mut Document) {
    let root = document.nodes.len();
    let skins = add_skeleton(outline, recording, geometry, document);
    let mut mesh_nodes = BTreeMap::new();
    for (index, shared) in outline.meshes.iter().filter_map(|index| geometry.meshes.get_key_value(index)) {
        let mesh = &recording.rig.meshes()[*index];
        // A skinned mesh goes where its joints do, and the format wants it to have no parent.
        let name = format!("{} {}", outline.name, mesh.name);
        let node =
            document.nodes.push(json!({"name": name, "mesh": shared.index, "skin": skins[&mesh.skin]}));
        document.roots.push(node.into());
        mesh_nodes.insert(*index, node);
    }

    let times = add_times(outline.span, outline.frames, recording, document);
    for channel in channels(recording, geometry, outline.meshes) {
        let (node, path, keys) = match channel {
            Channel::Place(part) => (root, part.path(), document.keys(outline.frames, part.width())),
            Channel::Joint(joint, part) => {
                (root + 1 + joint, part.path(), document.keys(outline.frames, part.width()))
            }
            Channel::Weights(mesh, curves) => {
                (mesh_nodes[&mesh], "weights", document.keys(outline.frames * curves.len(), 1))
            }
        };
        let sampler = json!({"input": times, "output": document.accessors.push(keys)});
        add_channel(node, path, sampler, document);
    }
    if let [(first, _), .., (last, _)] = *outline.sizes {
        let times = add_times([first, last], outline.sizes.len(), recording, document);
        let keys = document.keys(outline.sizes.len(), 3);
        let sampler =
            json!({"input": times, "output": document.accessors.push(keys), "interpolation": "STEP"});
        add_channel(root, "scale", sampler, document);
    }
}

/// Adds a root and then the joints in order. Returns, for each of the rig's skins that is needed, the file's.
fn add_skeleton(
    outline: &Outline,
    recording: &Recording,
    geometry: &Geometry,
    document: &mut Document,
) -> BTreeMap<usize, usize> {
    let (rig, root) = (&recording.rig.0, document.nodes.len());
    let joints = rig.skeleton.joints();
    // By node, counted from the root.
    let mut children = vec![Vec::new(); 1 + joints.len()];
    for (index, joint) in joints.iter().enumerate() {
        children[joint.parent.map_or(0, |parent| 1 + parent)].push(root + 1 + index);
    }
    let mut skins = BTreeMap::new();
    for mesh in outline.meshes.iter().filter(|mesh| geometry.meshes.contains_key(mesh)) {
        let skin = rig.meshes[*mesh].skin;
        skins.entry(skin).or_insert_with(|| {
            let mut taken = HashSet::new();
            let nodes = rig.skins[skin].joints.iter().map(|&joint| {
                if taken.insert(joint) {
                    return root + 1 + joint;
                }
                // A skin may not list a node twice, so a child stands in.
                let stand_in = root + children.len();
                children[1 + joint].push(stand_in);
                children.push(Vec::new());
                stand_in
            });
            let nodes: Value = nodes.collect();
            document
                .skins
                .push(json!({"joints": nodes, "inverseBindMatrices": geometry.inverse_binds[&skin]}))
        });
    }
    if skins.is_empty() {
        // Programs show nodes as bones only if a skin names them.
        document.skins.push(json!({"joints": (root + 1..=root + joints.len()).collect::<Value>()}));
    }

    let rests = joints.iter().zip(&rig.tables.layout.base).map(|(joint, &rest)| (&*joint.name, rest));
    let stand_ins = std::iter::repeat(("(again)", Transform::IDENTITY));
    let all = [(&*outline.name, outline.place)].into_iter().chain(rests).chain(stand_ins);
    let mut nodes = all.zip(children).map(|((name, transform), children)| node(name, transform, children));
    if let Some(mut root) = nodes.next() {
        root["extras"] = json!({"row": outline.row});
        document.nodes.push(root);
    }
    nodes.for_each(|node| _ = document.nodes.push(node));
    document.roots.push(root.into());
    skins
}

fn node(name: &str, Transform { translation, rotation, scale }: Transform, children: Vec<usize>) -> Value {
    let rotation = rotation.map(|part| part.clamp(-1.0, 1.0));
    let mut node = json!({"name": name, "translation": translation, "rotation": rotation});
    if scale != Transform::IDENTITY.scale {
        node["scale"] = json!(scale);
    }
    if !children.is_empty() {
        node["children"] = children.into();
    }
    node
}

fn add_times([first, last]: [u32; 2], count: usize, recording: &Recording, document: &mut Document) -> usize {
    let mut times = document.keys(count, 1);
    (times["min"], times["max"]) = (json!([recording.time(first)]), json!([recording.time(last)]));
    document.accessors.push(times)
}

fn add_channel(node: usize, path: &str, sampler: Value, document: &mut Document) {
    let sampler = document.channel_samplers.push(sampler);
    document.channels.push(json!({"sampler": sampler, "target": {"node": node, "path": path}}));
}
