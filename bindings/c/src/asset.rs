//! Assets from arrays, with no file between.

use std::ffi::c_char;

use throng_flat::{Asset, Locals, Result};

use crate::pointers::{In, Out, StartsWithSize};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// A skeleton in its rest pose. Each array is by joint.
#[repr(C)]
pub struct SkeletonArrays {
    /// `sizeof(ThrongSkeletonArrays)`.
    pub size: usize,
    /// How many joints there are.
    pub joint_count: usize,
    /// Their names.
    pub names: In<In<c_char>>,
    /// A root's is -1, and any other comes before its children.
    pub parents: In<i32>,
    /// Three floats each, against the parent; or null, for none.
    pub translations: In<f32>,
    /// Four floats each: x, y, z and w; or null.
    pub rotations: In<f32>,
    /// Three floats each; or null.
    pub scales: In<f32>,
}

/// A clip with a key for every joint at each time, between which it is linear. What is null holds the rest pose.
#[repr(C)]
pub struct ClipArrays {
    /// `sizeof(ThrongClipArrays)`.
    pub size: usize,
    /// Unique among the asset's clips.
    pub name: In<c_char>,
    /// How many times there are.
    pub key_count: usize,
    /// In seconds from 0, and never falling.
    pub times: In<f32>,
    /// Three floats each, by key and then by joint; or null.
    pub translations: In<f32>,
    /// Four floats each, likewise; or null.
    pub rotations: In<f32>,
    /// Three floats each, likewise; or null.
    pub scales: In<f32>,
    /// In place of `translations`, three floats a key for the first joint alone; or null.
    pub root_translations: In<f32>,
    /// How many curves it animates.
    pub curve_count: usize,
    /// Their names.
    pub curve_names: In<In<c_char>>,
    /// By curve and then by key.
    pub curve_values: In<f32>,
}

/// A mesh. Its arrays are by vertex, unless they say otherwise.
#[repr(C)]
pub struct MeshArrays {
    /// `sizeof(ThrongMeshArrays)`.
    pub size: usize,
    /// What a rig's `meshes` calls it.
    pub name: In<c_char>,
    /// How many vertices there are.
    pub vertex_count: usize,
    /// Three floats each, in the bind pose.
    pub positions: In<f32>,
    /// How many triangles there are.
    pub triangle_count: usize,
    /// Three vertices for each triangle, counter-clockwise.
    pub indices: In<u32>,
    /// How many weights each vertex has. The four heaviest are kept.
    pub weight_count: usize,
    /// `weight_count` each.
    pub weights: In<f32>,
    /// The skeleton's joint for each weight; or null, if a vertex has a weight for each joint in turn.
    pub joints: In<i32>,
    /// Three floats each; or null, to work them out from the triangles.
    pub normals: In<f32>,
    /// Two floats each, from the image's top left; or null.
    pub uvs: In<f32>,
    /// Linear red, green, blue and alpha for each; or null.
    pub colors: In<f32>,
    /// Three rows of four for each joint; or null, for a mesh that was modelled round the rest pose.
    pub inverse_binds: In<f32>,
    /// Linear red, green, blue and alpha for the whole mesh; or null, for white.
    pub base_color: In<f32>,
    /// The length of `image`, or 0.
    pub image_len: usize,
    /// The bytes of an image file.
    pub image: In<u8>,
    /// The alpha below which the surface is cut out; with 0 it is opaque.
    pub cutoff: f32,
    /// How many morph targets there are.
    pub morph_count: usize,
    /// The names of the curves that weigh them.
    pub morph_names: In<In<c_char>>,
    /// Three floats each, by morph target and then by vertex.
    pub morph_offsets: In<f32>,
}

impl StartsWithSize for SkeletonArrays {}
impl StartsWithSize for ClipArrays {}
impl StartsWithSize for MeshArrays {}

fn texts<'a>(names: &'a In<In<c_char>>, count: usize, what: &str) -> Result<Vec<&'a str>> {
    names.array(count, what)?.iter().map(|name| name.text(what)).collect()
}

fn locals<'a>([translations, rotations, scales]: [&'a In<f32>; 3], count: usize) -> Result<Locals<'a>> {
    Ok(Locals {
        translations: translations.array_or_empty(count.saturating_mul(3), "translations")?,
        rotations: rotations.array_or_empty(count.saturating_mul(4), "rotations")?,
        scales: scales.array_or_empty(count.saturating_mul(3), "scales")?,
    })
}

/// An asset of a skeleton, to which clips and meshes can be added. It copies what it is given.
#[unsafe(no_mangle)]
pub extern "C" fn throng_asset_new(skeleton: In<SkeletonArrays>, out: Out<*mut Asset>) -> Status {
    guard(|| {
        out.create(|| {
            let SkeletonArrays { joint_count, names, parents, translations, rotations, scales, .. } =
                &skeleton.sized("skeleton")?;
            let rest = locals([translations, rotations, scales], *joint_count)?;
            Asset::new(&texts(names, *joint_count, "names")?, parents.array(*joint_count, "parents")?, rest)
        })
    })
}

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_asset_free(asset: Out<Asset>) {
    asset.free();
}

/// Adds a clip.
#[unsafe(no_mangle)]
pub extern "C" fn throng_asset_add_clip(mut asset: Out<Asset>, clip: In<ClipArrays>) -> Status {
    guard(|| {
        let (asset, clip) = (asset.get("asset")?, clip.sized("clip")?);
        let keys = clip.key_count;
        let values = clip.curve_values.array(keys.saturating_mul(clip.curve_count), "curve_values")?;
        let names = texts(&clip.curve_names, clip.curve_count, "curve_names")?;
        asset.add_clip(&throng_flat::ClipArrays {
            name: clip.name.text("name")?,
            times: clip.times.array(keys, "times")?,
            locals: locals(
                [&clip.translations, &clip.rotations, &clip.scales],
                keys.saturating_mul(asset.joints()),
            )?,
            root_translations: clip
                .root_translations
                .array_or_empty(keys.saturating_mul(3), "root_translations")?,
            curves: &names.into_iter().zip(values.chunks(keys.max(1))).collect::<Vec<_>>(),
        })
    })
}

/// Adds a mesh.
#[unsafe(no_mangle)]
pub extern "C" fn throng_asset_add_mesh(mut asset: Out<Asset>, mesh: In<MeshArrays>) -> Status {
    guard(|| {
        let (asset, mesh) = (asset.get("asset")?, mesh.sized("mesh")?);
        let each = |items: usize| mesh.vertex_count.saturating_mul(items);
        let offsets = mesh.morph_offsets.array(each(3).saturating_mul(mesh.morph_count), "morph_offsets")?;
        let (names, offsets) =
            (texts(&mesh.morph_names, mesh.morph_count, "morph_names")?, offsets.as_chunks().0);
        asset.add_mesh(&throng_flat::MeshArrays {
            name: mesh.name.text("name")?,
            positions: mesh.positions.array(each(3), "positions")?.as_chunks().0,
            triangles: mesh.indices.array(mesh.triangle_count.saturating_mul(3), "indices")?.as_chunks().0,
            weights: mesh.weights.array(each(mesh.weight_count), "weights")?,
            joints: mesh.joints.array_or_empty(each(mesh.weight_count), "joints")?,
            normals: mesh.normals.array_or_empty(each(3), "normals")?.as_chunks().0,
            uvs: mesh.uvs.array_or_empty(each(2), "uvs")?.as_chunks().0,
            colors: mesh.colors.array_or_empty(each(4), "colors")?.as_chunks().0,
            inverse_binds: mesh.inverse_binds.array_or_empty(12 * asset.joints(), "inverse_binds")?,
            base_color: mesh.base_color.array_or_empty(4, "base_color")?.try_into().unwrap_or([1.0; 4]),
            image: mesh.image.array(mesh.image_len, "image")?,
            cutoff: mesh.cutoff,
            morphs: &names.into_iter().zip(offsets.chunks(mesh.vertex_count.max(1))).collect::<Vec<_>>(),
        })
    })
}

/// Compiles the text of a rig file on an asset, with any paths relative to `folder`. If `text` is null, `folder` is
/// not read, and the rig is as `throng_rig_load` makes of an asset's file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_from_asset(
    asset: In<Asset>,
    text: In<c_char>,
    folder: In<c_char>,
    out: Out<*mut Rig>,
) -> Status {
    guard(|| {
        out.create(|| {
            let text = text.optional("text")?.map(|_| text.text("text")).transpose()?;
            let folder = if text.is_some() { folder.text("folder")? } else { "" };
            Ok(Rig::new(asset.get("asset")?.rig(text, folder.as_ref())?))
        })
    })
}
