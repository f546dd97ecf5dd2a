//! FBX, binary and ASCII, through `ufbx`. Units and axes stay the file's own.

mod material;
mod mesh;
mod morph;
mod take;

use std::path::Path;

use crate::asset::{Asset, Joint, Skeleton};
use crate::base::error::{Error, Result, error};
use crate::base::exact::narrow;
use crate::base::limits;
use crate::base::transform::Transform;
use crate::def::import::ImportOptions;
use crate::import::images::Images;
use crate::import::paths::Folder;
use material::Materials;

/// Compressed arrays outgrow their file, but not by this much.
const MEMORY_A_BYTE: usize = 256;
const FREE_MEMORY: usize = 128 << 20;
/// Likewise for the keys that follow its curves. Each is 30 numbers.
const KEYS_A_BYTE: usize = 2;
const FREE_KEYS: usize = 1 << 18;
const MOST_KEYS: usize = limits::DECODED_NUMBERS / 30;

fn refusal(cause: &ufbx::Error) -> Error {
    match cause.type_ {
        ufbx::ErrorType::MemoryLimit | ufbx::ErrorType::OutOfMemory => {
            error!(Limit, "the FBX would decode to far more than its size allows")
        }
        ufbx::ErrorType::NodeDepthLimit => error!(Limit, "its nodes are nested over {} deep", limits::JOINTS),
        _ => error!(Invalid, "the FBX is damaged or truncated: {} {}", cause.description, cause.info()),
    }
}

pub(super) fn parse(
    bytes: &[u8],
    path: Option<&Path>,
    folder: Folder,
    import: &ImportOptions,
) -> Result<Asset> {
    let memory_limit = bytes.len().saturating_mul(MEMORY_A_BYTE).saturating_add(FREE_MEMORY);
    let memory = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: memory(),
        result_allocator: memory(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: import.is_for_clips,
        node_depth_limit: limits::JOINTS as u32,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(|cause| refusal(&cause))?;
    let (joints, skeleton) = skeleton(&scene)?;
    let mut asset = Asset::new(skeleton);
    let shapes = morph::blend_shapes(&scene, &mut asset);

    let mut budget = bytes.len().saturating_mul(KEYS_A_BYTE).saturating_add(FREE_KEYS).min(MOST_KEYS);
    for take in &scene.anim_stacks {
        let name = &*take.element.name;
        let (clip, warnings) = take::read(take, &scene, (&joints, &shapes), &mut budget)
            .map_err(|error| error.about(format_args!("take {name:?}")))?;
        asset.warnings.extend(warnings.iter().map(|warning| format!("take {name:?}: {warning}")));
        asset.clips.push(clip);
    }
    if let count @ 1.. = scene.constraints.len() {
        asset
            .warnings
            .push(format!("its {count} constraints are not played; bake them into keys when exporting"));
    }
    let mut materials = Materials { images: Images::new(import), folder, path };
    mesh::read_all(&scene, (&joints, &shapes), &mut materials, &mut asset)?;
    Ok(asset)
}

fn vector(vector: ufbx::Vec3) -> [f32; 3] {
    narrow([vector.x, vector.y, vector.z])
}

fn quaternion(rotation: ufbx::Quat) -> [f32; 4] {
    narrow([rotation.x, rotation.y, rotation.z, rotation.w])
}

/// Every node but the root and, unless they are all that there is, childless cameras and lights; and by node, its
/// joint.
fn skeleton(scene: &ufbx::Scene) -> Result<(Vec<Option<usize>>, Skeleton)> {
    let is_scenery =
        |node: &ufbx::Node| node.children.is_empty() && (node.camera.is_some() || node.light.is_some());
    let keeps_scenery = scene.nodes.iter().all(|node| node.is_root || is_scenery(node));
    let (mut indices, mut joints) = (vec![None; scene.nodes.len()], Vec::new());
    let mut pending: Vec<(&ufbx::Node, Option<usize>)> = vec![(&scene.root_node, None)];
    while let Some((node, mut parent)) = pending.pop() {
        if !node.is_root && (keeps_scenery || !is_scenery(node)) {
            let own = node.local_transform;
            let rest = Transform {
                translation: vector(own.translation),
                rotation: quaternion(own.rotation),
                scale: vector(own.scale),
            };
            let name = match &node.parent {
                Some(scaled) if node.is_scale_helper => Joint::scale_helper_name(&scaled.element.name),
                _ => node.element.name.to_string(),
            };
            joints.push(Joint::new(name, parent, rest));
            parent = Some(joints.len() - 1);
            indices[node.element.typed_id as usize] = parent;
        }
        pending.extend((0..node.children.len()).rev().map(|child| (&node.children[child], parent)));
    }
    Ok((indices, Skeleton::new(joints)?))
}
