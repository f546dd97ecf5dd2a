//! Rigs, and what is in them.

use std::ffi::{CString, c_char};

use throng::BakedMeshes;
use throng_flat::formats::format;
use throng_flat::{Result, error, numbered};

use crate::pointers::{In, Out};
use crate::status::{Status, c_string, guard};

/// The list of a rig's joints, in the order of local and model poses.
pub const LIST_JOINTS: u32 = 0;
/// The list of a rig's clips, slices included.
pub const LIST_CLIPS: u32 = 1;
/// The list of a rig's masks.
pub const LIST_MASKS: u32 = 2;
/// The list of a rig's layers, from the bottom up.
pub const LIST_LAYERS: u32 = 3;
/// The list of a rig's states, each named `layer/state`.
pub const LIST_STATES: u32 = 4;
/// The list of a rig's layers, states and nodes. Number 0 is the bottom layer.
pub const LIST_NODES: u32 = 5;
/// The list of a rig's curves, in the order of output.
pub const LIST_CURVES: u32 = 6;
/// The list of a rig's parameters. They have the same numbers in its crowds.
pub const LIST_PARAMETERS: u32 = 7;
/// The list of a rig's meshes.
pub const LIST_MESHES: u32 = 8;
/// The list of a rig's warnings: what the importer and the compiler left out, mended or found odd.
pub const LIST_WARNINGS: u32 = 9;
/// The list of a rig's edges, each as its name, a colon, and when it fires.
pub const LIST_EDGES: u32 = 10;
/// The list of the inputs of a rig's modifiers, such as `0.weight`, for `THRONG_TASK_INPUT`.
pub const LIST_MODIFIER_INPUTS: u32 = 11;
/// The list of the images of a rig's textures.
pub const LIST_IMAGES: u32 = 12;

/// The baked rig carries its meshes and their images.
pub const BAKE_WITH_IMAGES: u32 = 0;
/// The baked rig carries its meshes, with no textures.
pub const BAKE_WITHOUT_IMAGES: u32 = 1;
/// The baked rig carries neither meshes nor images, as for a server. Its poses and bounds are the same.
pub const BAKE_WITHOUT_MESHES: u32 = 2;

/// A skeleton with its compiled clips, masks and graph. It never changes, and threads may share it.
pub struct Rig {
    pub(crate) flat: throng_flat::Rig,
    /// By `LIST_` number.
    names: [Vec<CString>; 13],
    /// By image.
    pub(crate) media_types: Vec<CString>,
}

fn names(each: impl Iterator<Item = impl AsRef<str>>) -> Vec<CString> {
    each.map(|name| c_string(name.as_ref())).collect()
}

impl Rig {
    pub(crate) fn new(rig: throng::Rig) -> Self {
        let layers: Vec<&str> = rig.layers().map(|(_, name)| name).collect();
        let media_types = names(rig.images().iter().map(throng::Image::media_type));
        let names = [
            names(rig.skeleton().joints().iter().map(|joint| &joint.name)),
            names(rig.clips().map(|(_, clip)| clip.name())),
            names(rig.masks().map(|(_, name)| name)),
            names(layers.iter()),
            names(rig.states().map(|(_, layer, name)| format!("{}/{name}", layers[layer.index()]))),
            names(rig.nodes().map(|(_, node)| node.name())),
            names(rig.curves().iter().map(|curve| &curve.name)),
            names(rig.parameters().map(|parameter| &parameter.key)),
            names(rig.meshes().iter().map(|mesh| &mesh.name)),
            names(rig.warnings().iter()),
            names(rig.edges().map(|edge| format!("{}: {}", edge.name(), edge.terms().join(", ")))),
            names(rig.modifier_inputs().iter()),
            names(rig.images().iter().map(throng::Image::name)),
        ];
        Self { flat: rig.into(), names, media_types }
    }

    fn find(&self, list: u32, name: &str) -> Result<u32> {
        let (rig, names) = (&self.flat, numbered(&self.names, list, "list")?);
        if let Some(number) = names.iter().position(|own| own.as_bytes() == name.as_bytes()) {
            return Ok(number as u32);
        }
        // The library's own refusals suggest the near names.
        let refusal = match list {
            LIST_JOINTS => rig.skeleton().find(name).err(),
            LIST_CLIPS => rig.find_clip(name).err(),
            LIST_NODES => rig.find_node(name).err(),
            _ => None,
        };
        Err(refusal.map_or_else(|| error!(UnknownName, "{name:?} is not among {names:?}"), Into::into))
    }

    fn clip(&self, number: u32) -> Result<&throng::ClipInfo> {
        Ok(self.flat.clip(self.flat.clip_id(number)?)?)
    }
}

/// Loads a rig file, a baked rig or an asset. An asset's rig has all its clips, and the int parameter `clip`
/// picks the one that loops.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_load(path: In<c_char>, out: Out<*mut Rig>) -> Status {
    guard(|| out.create(|| Ok(Rig::new(throng::Rig::load(path.text("path")?)?))))
}

/// Compiles the text of a rig file, whose paths are relative to `folder`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_from_text(text: In<c_char>, folder: In<c_char>, out: Out<*mut Rig>) -> Status {
    guard(|| out.create(|| Ok(Rig::new(throng::Rig::from_text(text.text("text")?, folder.text("folder")?)?))))
}

/// Loads a baked rig from memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_from_baked(bytes: In<u8>, len: usize, out: Out<*mut Rig>) -> Status {
    guard(|| out.create(|| Ok(Rig::new(throng::Rig::from_baked(bytes.array(len, "bytes")?)?))))
}

/// Creates the rig of the built-in character.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_mannequin(out: Out<*mut Rig>) -> Status {
    guard(|| out.create(|| Ok(Rig::new(throng::mannequin::rig()?))))
}

/// Creates a rig of the built-in character's clips and graph on the humanoid in an asset's file, which is turned to
/// face +Z.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_mannequin_on(path: In<c_char>, out: Out<*mut Rig>) -> Status {
    guard(|| out.create(|| Ok(Rig::new(throng_flat::mannequin_on(path.text("path")?.as_ref())?))))
}

/// Frees a rig. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_free(rig: Out<Rig>) {
    rig.free();
}

/// Writes a rig as the bytes of a baked file, with its meshes and their images.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_to_baked(
    rig: In<Rig>,
    out: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    throng_rig_to_baked_with(rig, BAKE_WITH_IMAGES, out, capacity, count)
}

/// Writes a rig as the bytes of a baked file, with as much of its meshes as one of the `BAKE_` numbers says.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_to_baked_with(
    rig: In<Rig>,
    meshes: u32,
    mut out: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let kinds = [BakedMeshes::WithImages, BakedMeshes::WithoutImages, BakedMeshes::WithoutMeshes];
        let baked = rig.get("rig")?.flat.to_baked_with(*numbered(&kinds, meshes, "way to bake")?);
        out.fill(capacity, count, baked.into_iter())
    })
}

/// Gives the length of a rig's list, which is one of the `LIST_` numbers. An item's number is its position in its list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_count(rig: In<Rig>, list: u32, mut out: Out<u32>) -> Status {
    guard(|| {
        out.place("out")?.write(numbered(&rig.get("rig")?.names, list, "list")?.len() as u32);
        Ok(())
    })
}

/// Gives the name of an item in one of a rig's lists. The text lasts as long as the rig's handle.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_name(
    rig: In<Rig>,
    list: u32,
    number: u32,
    mut out: Out<*const c_char>,
) -> Status {
    guard(|| {
        out.place("out")?
            .write(numbered(numbered(&rig.get("rig")?.names, list, "list")?, number, "item")?.as_ptr());
        Ok(())
    })
}

/// Gives the number of the first item that has a name, in one of a rig's lists.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_find(rig: In<Rig>, list: u32, name: In<c_char>, mut out: Out<u32>) -> Status {
    guard(|| {
        out.place("out")?.write(rig.get("rig")?.find(list, name.text("name")?)?);
        Ok(())
    })
}

/// Gives the number of the joint that is a part of a humanoid's body, such as `left_hand`. The parts are searched for
/// at each call. It fails if the skeleton is no humanoid, or has no such part.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_find_part(rig: In<Rig>, part: In<c_char>, mut out: Out<u32>) -> Status {
    guard(|| {
        let (humanoid, part) = (rig.get("rig")?.flat.find_humanoid()?, part.text("part")?);
        let known = || humanoid.parts().map(|(part, _)| part).collect::<Vec<_>>();
        let joint =
            humanoid.joint(part).ok_or_else(|| error!(UnknownName, "{part:?} is not among {:?}", known()))?;
        out.place("out")?.write(joint as u32);
        Ok(())
    })
}

/// Gives the number of floats in one pose's joints, in the format `space`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_pose_len(rig: In<Rig>, space: u32, mut out: Out<usize>) -> Status {
    guard(|| {
        out.place("out")?.write(rig.get("rig")?.flat.pose_len(format(space)?));
        Ok(())
    })
}

/// Gives a hash of a rig's compiled clips, masks and modifiers. Rigs that agree in it make the same pose of any recipe.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_pose_hash(rig: In<Rig>, mut out: Out<u64>) -> Status {
    guard(|| {
        out.place("out")?.write(rig.get("rig")?.flat.pose_hash());
        Ok(())
    })
}

/// Lists each joint's parent, or -1 for a root.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_parents(
    rig: In<Rig>,
    mut out: Out<i32>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let joints = rig.get("rig")?.flat.skeleton().joints().iter();
        out.fill(capacity, count, joints.map(|joint| joint.parent.map_or(-1, |parent| parent as i32)))
    })
}

/// Lists the joint of each skinning matrix in a pose with repeated skins. The list is empty if the rig has no skin.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_skin_joints(
    rig: In<Rig>,
    mut out: Out<u32>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let joints: Vec<_> = rig.get("rig")?.flat.skins().iter().flat_map(|skin| &skin.joints).collect();
        out.fill(capacity, count, joints.into_iter().map(|&joint| joint as u32))
    })
}

/// Where a skin's joints are in a skinning pose.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct SkinPlace {
    /// The index of the skin's first joint in the pose.
    pub start: u32,
    /// The matrix, as three rows of four, that the vertices of the skin's meshes have to be moved by, once, before its
    /// joints skin them. Only with `THRONG_WITHOUT_REPEATED_SKINS` can it be other than the identity.
    pub vertex_transform: [f32; 12],
}

/// Lists where each skin's joints are in a skinning pose of the format `space`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_skin_places(
    rig: In<Rig>,
    space: u32,
    mut out: Out<SkinPlace>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let places = rig.get("rig")?.flat.skin_places(format(space)?).into_iter().map(|place| SkinPlace {
            start: place.start as u32,
            vertex_transform: bytemuck::cast(place.vertex_transform),
        });
        out.fill(capacity, count, places)
    })
}

/// Gives a clip's length, in seconds.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_clip_length(rig: In<Rig>, clip: u32, mut out: Out<f64>) -> Status {
    guard(|| {
        out.place("out")?.write(rig.get("rig")?.clip(clip)?.length());
        Ok(())
    })
}

/// Gives the time of a clip's first marker called `name`, in seconds.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_marker(rig: In<Rig>, clip: u32, name: In<c_char>, mut out: Out<f64>) -> Status {
    guard(|| {
        let (clip, name) = (rig.get("rig")?.clip(clip)?, name.text("name")?);
        let unknown = || error!(UnknownName, "clip {:?} has no marker {name:?}", clip.name());
        out.place("out")?.write(clip.marker(name).ok_or_else(unknown)?.time);
        Ok(())
    })
}

/// Gives the start and end of a clip's first region called `name`, in seconds.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_region(
    rig: In<Rig>,
    clip: u32,
    name: In<c_char>,
    mut start: Out<f64>,
    mut end: Out<f64>,
) -> Status {
    guard(|| {
        let (clip, name) = (rig.get("rig")?.clip(clip)?, name.text("name")?);
        let unknown = || error!(UnknownName, "clip {:?} has no region {name:?}", clip.name());
        let (region, start, end) =
            (clip.region(name).ok_or_else(unknown)?, start.place("start")?, end.place("end")?);
        start.write(region.start);
        end.write(region.end);
        Ok(())
    })
}

/// Writes a box round the meshes in each of `count` skinning poses, as six floats: its least and greatest corners. The
/// poses are 3x4 matrices with repeated skins, and `poses_len` counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_bounds(
    rig: In<Rig>,
    poses: In<f32>,
    poses_len: usize,
    mut out: Out<f32>,
    count: usize,
) -> Status {
    guard(|| {
        rig.get("rig")?.flat.bounds_of(
            poses.array(poses_len, "poses")?,
            bytemuck::cast_slice_mut(out.array(count.saturating_mul(6), "out")?),
        )
    })
}
