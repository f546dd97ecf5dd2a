//! FBX, binary and ASCII, through `ufbx`. Units and axes stay the file's own.

mod mesh;

use crate::error::{Error, Result, ensure, error};
use crate::exact::narrow;
use crate::{Asset, Interpolation, Joint, RawClip, Skeleton, Target, Track, Transform, limits};

/// Compressed arrays and resampled curves outgrow their file, but not by this much.
const MEMORY_A_BYTE: usize = 256;
const FREE_MEMORY: usize = 128 << 20;
/// Curves with tangents are sampled at the first multiple of the file's frame rate from here up.
const LEAST_RATE: f64 = 48.0;

fn refusal(cause: &ufbx::Error) -> Error {
    match cause.type_ {
        ufbx::ErrorType::MemoryLimit | ufbx::ErrorType::OutOfMemory => {
            error!(Limit, "the FBX would decode to far more than its size allows")
        }
        ufbx::ErrorType::NodeDepthLimit => error!(Limit, "its nodes are nested over {} deep", limits::JOINTS),
        _ => error!(Invalid, "the FBX is damaged or truncated: {} {}", cause.description, cause.info()),
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Asset> {
    let memory_limit = bytes.len().saturating_mul(MEMORY_A_BYTE).saturating_add(FREE_MEMORY);
    let memory = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: memory(),
        result_allocator: memory(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_embedded: true,
        node_depth_limit: limits::JOINTS as u32,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options).map_err(|cause| refusal(&cause))?;
    let (joints, skeleton) = skeleton(&scene)?;
    let mut asset = Asset::new(skeleton);

    let frame_rate =
        Some(scene.settings.frames_per_second).filter(|rate| (1.0..=1e3).contains(rate)).unwrap_or(30.0);
    let mut numbers = 0;
    for take in &scene.anim_stacks {
        let rate = frame_rate * libm::ceil(LEAST_RATE / frame_rate);
        let options = ufbx::BakeOpts {
            temp_allocator: memory(),
            result_allocator: memory(),
            resample_rate: rate,
            ..Default::default()
        };
        let clip = ufbx::bake_anim(&scene, &take.anim, options)
            .map_err(|cause| refusal(&cause))
            .and_then(|baked| clip(take, &baked, &joints));
        let clip = clip.map_err(|error| error.about(format_args!("take {:?}", &*take.element.name)))?;
        numbers += clip.tracks.iter().map(|track| track.values().len()).sum::<usize>();
        ensure!(4 * numbers <= memory_limit, Limit, "its takes would decode to over {numbers} numbers");
        asset.clips.push(clip);
    }
    mesh::read_all(&scene, &joints, &mut asset)?;
    Ok(asset)
}

fn vector(vector: ufbx::Vec3) -> [f32; 3] {
    narrow([vector.x, vector.y, vector.z])
}

fn quaternion(rotation: ufbx::Quat) -> [f32; 4] {
    narrow([rotation.x, rotation.y, rotation.z, rotation.w])
}

/// Every node but the root and childless cameras and lights; and by node, its joint.
fn skeleton(scene: &ufbx::Scene) -> Result<(Vec<Option<usize>>, Skeleton)> {
    let (mut indices, mut joints) = (vec![None; scene.nodes.len()], Vec::new());
    let mut pending: Vec<(&ufbx::Node, Option<usize>)> = vec![(&scene.root_node, None)];
    while let Some((node, mut parent)) = pending.pop() {
        let is_scenery = node.children.is_empty() && (node.camera.is_some() || node.light.is_some());
        if !node.is_root && !is_scenery {
            let own = node.local_transform;
            let rest = Transform {
                translation: vector(own.translation),
                rotation: quaternion(own.rotation),
                scale: vector(own.scale),
            };
            joints.push(Joint::new(&*node.element.name, parent, rest));
            parent = Some(joints.len() - 1);
            indices[node.element.typed_id as usize] = parent;
        }
        pending.extend((0..node.children.len()).rev().map(|child| (&node.children[child], parent)));
    }
    Ok((indices, Skeleton::new(joints)?))
}

/// The clip runs over the take's range; if that is empty, over its keys.
fn clip(take: &ufbx::AnimStack, baked: &ufbx::BakedAnim, joints: &[Option<usize>]) -> Result<RawClip> {
    let has_range = take.time_end > take.time_begin;
    let (start, end) =
        if has_range { (take.time_begin, take.time_end) } else { (baked.key_time_min, baked.key_time_max) };
    let (start, end) = if start <= end { (start, end) } else { (0.0, 0.0) };
    let mut tracks = Vec::new();
    for node in &baked.nodes {
        let Some(joint) = joints.get(node.typed_id as usize).copied().flatten() else { continue };
        let mut add = |target: Target, keys: Vec<(f64, Vec<f32>)>| {
            let (times, values): (Vec<f32>, Vec<Vec<f32>>) =
                keys.into_iter().map(|(time, value)| ((time - start) as f32, value)).unzip();
            if !times.is_empty() {
                tracks.push(Track::new(target, Interpolation::Linear, times, values.concat())?);
            }
            Ok::<(), Error>(())
        };
        add(
            Target::Translation(joint),
            node.translation_keys.iter().map(|key| (key.time, vector(key.value).into())).collect(),
        )?;
        add(
            Target::Rotation(joint),
            node.rotation_keys.iter().map(|key| (key.time, quaternion(key.value).into())).collect(),
        )?;
        add(
            Target::Scale(joint),
            node.scale_keys.iter().map(|key| (key.time, vector(key.value).into())).collect(),
        )?;
    }
    Ok(RawClip {
        start: start as f32,
        length: (end - start) as f32,
        ..RawClip::new(&*take.element.name, tracks)
    })
}
