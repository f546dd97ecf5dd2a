//! Which meshes the default scene shows, and what carries each.

use glam::DAffine3;

use super::accessor::AccessorReader;
use super::document::{Document, Instancing};
use super::nodes::Nodes;
use super::surface::Surfaces;
use super::{item, mesh};
use crate::asset::{Asset, Joint, Mesh, MorphOffset, Skeleton, Vertex};
use crate::base::error::{At, ErrorKind, Result, ensure};
use crate::base::exact::Exact;
use crate::base::transform::Transform;
use crate::import::meshes::{attach_props, face_outwards, transform};

/// Rigid meshes, each with its joint, if it has one, and in that joint's space.
type Props = Vec<(Option<usize>, Mesh)>;

pub(super) fn read_meshes(
    surfaces: &mut Surfaces,
    nodes: &Nodes,
    reader: &mut AccessorReader,
    asset: &mut Asset,
) -> Result<()> {
    let document = surfaces.document;
    let is_shown = in_default_scene(document);
    let (mut shown, hidden): (Vec<usize>, Vec<usize>) = (0..document.nodes.len())
        .filter(|&node| document.nodes[node].mesh.is_some())
        .partition(|&node| is_shown[node]);
    if let Some(&first) = hidden.first() {
        let (count, name) = (hidden.len(), name_of(document, first));
        asset
            .warnings
            .push(format!("meshes outside the default scene were left out: {count}, from {name:?} on"));
    }
    // What moves comes first, so that a fault or a limit in the scenery does not cost it.
    let is_scenery = |node: usize| document.nodes[node].skin.is_none() && !nodes.is_joint(node);
    shown.sort_by_key(|&node| is_scenery(node));
    let mut props = Props::new();
    for node in shown {
        let name = name_of(document, node);
        match read_node(surfaces, node, nodes, reader, asset, &mut props) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                asset.warnings.push(format!("mesh {name:?} and those after it were left out: {error}"));
                break;
            }
            Err(error) if is_scenery(node) => {
                asset.warnings.push(format!("mesh {name:?} was left out: {error}"))
            }
            other => other?,
        }
    }
    asset.warnings.dedup();

    let ground = asset.skeleton.joints().len();
    if props.iter().any(|(joint, _)| joint.is_none()) {
        let still = Joint::new("(scene)", None, Transform::IDENTITY);
        asset.skeleton = Skeleton::checked([asset.skeleton.joints(), &[still]].concat())?;
    }
    attach_props(asset, props.into_iter().map(|(joint, mesh)| (joint.unwrap_or(ground), mesh)).collect());
    face_outwards(asset);
    Ok(())
}

fn name_of(document: &Document, node: usize) -> String {
    let node = &document.nodes[node];
    node.name.clone().or_else(|| document.meshes[node.mesh?].name.clone()).unwrap_or_default()
}

/// For each node, whether it is shown. With no scene to go by, all are.
fn in_default_scene(document: &Document) -> Vec<bool> {
    let scene = document.scenes.get(document.scene.unwrap_or(0));
    let mut pending = scene.map(|scene| scene.nodes.clone()).unwrap_or_default();
    let mut shown = vec![pending.is_empty(); document.nodes.len()];
    while let Some(node) = pending.pop() {
        if shown.get(node) == Some(&false) {
            shown[node] = true;
            pending.extend(&document.nodes[node].children);
        }
    }
    // Some exporters list a skeleton in the scene and forget the mesh that it moves.

    let is_forgotten = |&node: &usize| {
        let skin = document.nodes[node].skin.and_then(|skin| document.skins.get(skin));
        let is_moved = skin.and_then(|skin| skin.joints.first()).is_some_and(|&joint| shown[joint]);
        is_moved && document.scenes.len() == 1
    };
    let forgotten: Vec<usize> = (0..shown.len()).filter(is_forgotten).collect();
    forgotten.into_iter().for_each(|node| shown[node] = true);
    shown
}

fn read_node(
    surfaces: &mut Surfaces,
    index: usize,
    nodes: &Nodes,
    reader: &mut AccessorReader,
    asset: &mut Asset,
    props: &mut Props,
) -> Result<()> {
    let document = surfaces.document;
    let (node, name) = (&document.nodes[index], name_of(document, index));
    let Some(mesh_index) = node.mesh else { return Ok(()) };
    let skin = node.skin.map(|skin| item(&asset.skins, skin, "skin").map(|skin| skin.joints.len()));
    let skin_joints = skin.transpose().at(format_args!("nodes[{index}].skin"))?.filter(|&joints| joints > 0);
    let instances = node.extensions.instancing.as_ref().map(|instancing| instances(instancing, reader));
    let instances =
        instances.transpose().at(format_args!("nodes[{index}].extensions.EXT_mesh_gpu_instancing"))?;
    for (place, primitive) in document.meshes[mesh_index].primitives.iter().enumerate() {
        let skin_joints = skin_joints.filter(|_| primitive.attributes.contains_key("JOINTS_0"));
        let mut mesh = match mesh::read(document, primitive, skin_joints, reader) {
            Ok(mesh) => Mesh { name: name.clone(), ..mesh },
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                asset.warnings.push(format!("mesh {name:?} was left out: {error}"));
                continue;
            }
            Err(error) => return Err(error.at(format_args!("meshes[{mesh_index}].primitives[{place}]"))),
        };
        surfaces.add(&mut mesh, (index, primitive), reader, asset);
        if let Some(skin) = node.skin.filter(|_| skin_joints.is_some()) {
            let warning =
                format!("mesh {name:?} has a skin, so it is shown once and not for each of its instances");
            asset.warnings.extend(instances.is_some().then_some(warning));
            asset.meshes.push(Mesh { skin, ..mesh });
            continue;
        }
        let (joint, on_joint) = nodes.carrier(index);
        reader.spend(numbers_in(&mesh).saturating_mul(instances.as_ref().map_or(0, Vec::len)))?;
        for instance in instances.as_deref().unwrap_or(&[DAffine3::IDENTITY]) {
            let mut mesh = mesh.clone();
            transform(&mut mesh, &(on_joint * *instance));
            let is_finite = mesh.vertices.iter().flat_map(|vertex| vertex.position).all(f32::is_finite);
            ensure!(is_finite, Invalid, at format!("nodes[{index}]"), "its transform is not finite");
            props.push((joint, mesh));
        }
    }
    Ok(())
}

/// What a copy of a mesh costs of the decoding budget.
fn numbers_in(mesh: &Mesh) -> usize {
    let offsets: usize = mesh.morphs.iter().map(|morph| 1 + morph.offsets.len()).sum();
    let bytes = size_of::<Vertex>() * mesh.vertices.len() + size_of::<MorphOffset>() * offsets;
    bytes / 4 + 3 * mesh.triangles.len() + 2 * mesh.uvs.len() + 4 * mesh.colors.len() + mesh::PRIMITIVE_COST
}

/// Each instance's place within its node.
fn instances(instancing: &Instancing, reader: &mut AccessorReader) -> Result<Vec<DAffine3>> {
    let mut read = |name: &str, width: usize| match instancing.attributes.get(name) {
        Some(&accessor) => mesh::finite(reader.floats(accessor, &[width])).at(name),
        None => Ok(Vec::new()),
    };
    let (translations, rotations, scales) =
        (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let (translations, rotations, scales) =
        (translations.as_chunks().0, rotations.as_chunks().0, scales.as_chunks().0);
    let identity = Transform::IDENTITY;
    let instance = |index: usize| Transform {
        translation: *translations.get(index).unwrap_or(&identity.translation),
        rotation: *rotations.get(index).unwrap_or(&identity.rotation),
        scale: *scales.get(index).unwrap_or(&identity.scale),
    };
    let count = translations.len().max(rotations.len()).max(scales.len()).max(1);
    Ok((0..count).map(|index| Exact::from(instance(index)).affine()).collect())
}
