//! Assets from arrays, with no file between.

use std::ffi::c_char;

use throng_flat::{Asset, Locals, Result};

use crate::pointers::{In, Out, StartsWithSize};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// A skeleton in its rest pose. Each array is by joint.
#[repr(C)]
pub struct SkeletonArrays {
    /// The size of this struct: set it to `sizeof(ThrongSkeletonArrays)`.
    pub size: usize,
    /// The number of joints.
    pub joint_count: usize,
    /// The name of each joint.
    pub names: In<In<c_char>>,
    /// The index of each joint's parent, or -1 for a root. A parent comes before its children.
    pub parents: In<i32>,
    /// Each joint's translation from its parent, as three floats; or null, for none.
    pub translations: In<f32>,
    /// Each joint's rotation against its parent, as four floats (x, y, z, w); or null, for none.
    pub rotations: In<f32>,
    /// Each joint's scale, as three floats; or null, for a scale of 1.
    pub scales: In<f32>,
}

/// A clip with a key for every joint at each time, between which it is linear. What is null holds the rest pose.
#[repr(C)]
pub struct ClipArrays {
    /// The size of this struct: set it to `sizeof(ThrongClipArrays)`.
    pub size: usize,
    /// The clip's name, which must be unique among the asset's clips.
    pub name: In<c_char>,
    /// The number of keys, which is the length of `times`.
    pub key_count: usize,
    /// The time of each key, in seconds from 0. The times never fall.
    pub times: In<f32>,
    /// The translations, as three floats each, by key and then by joint; or null, for those of the rest pose.
    pub translations: In<f32>,
    /// The rotations, as four floats each (x, y, z, w), by key and then by joint; or null, for those of the rest pose.
    pub rotations: In<f32>,
    /// The scales, as three floats each, by key and then by joint; or null, for those of the rest pose.
    pub scales: In<f32>,
    /// The translations of the first joint alone, as three floats a key, in place of `translations`; or null.
    pub root_translations: In<f32>,
    /// The number of curves that the clip animates.
    pub curve_count: usize,
    /// The name of each curve.
    pub curve_names: In<In<c_char>>,
    /// The curves' values, by curve and then by key.
    pub curve_values: In<f32>,
}

/// A skinned mesh to add to an asset. Its arrays are by vertex, unless they say otherwise.
#[repr(C)]
pub struct MeshArrays {
    /// The size of this struct: set it to `sizeof(ThrongMeshArrays)`.
    pub size: usize,
    /// The mesh's name, by which a rig file's `meshes` refers to it.
    pub name: In<c_char>,
    /// The number of vertices.
    pub vertex_count: usize,
    /// Each vertex's position in the bind pose, as three floats.
    pub positions: In<f32>,
    /// The number of triangles.
    pub triangle_count: usize,
    /// The indices of each triangle's three vertices, counter-clockwise.
    pub indices: In<u32>,
    /// The number of weights that each vertex has. The four heaviest are kept.
    pub weight_count: usize,
    /// The joint weights, `weight_count` for each vertex.
    pub weights: In<f32>,
    /// The skeleton's joint for each weight; or null, if a vertex has a weight for each joint in turn.
    pub joints: In<i32>,
    /// Each vertex's normal, as three floats; or null, to work them out from the triangles.
    pub normals: In<f32>,
    /// Each vertex's texture coordinates, as two floats from the image's top left; or null.
    pub uvs: In<f32>,
    /// Each vertex's colour, as linear red, green, blue and alpha; or null.
    pub colors: In<f32>,
    /// Each joint's inverse bind matrix, as three rows of four; or null, for a mesh that was modelled round the rest
    /// pose.
    pub inverse_binds: In<f32>,
    /// The colour of the whole mesh, as linear red, green, blue and alpha; or null, for white.
    pub base_color: In<f32>,
    /// The length of `image` in bytes, or 0 for no texture.
    pub image_len: usize,
    /// The mesh's texture, as the bytes of an image file.
    pub image: In<u8>,
    /// The alpha below which the surface is cut out; with 0 it is opaque.
    pub cutoff: f32,
    /// The number of morph targets.
    pub morph_count: usize,
    /// The name of the curve that weighs each morph target.
    pub morph_names: In<In<c_char>>,
    /// The offsets that the morph targets add to positions, as three floats each, by morph target and then by vertex.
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

/// Creates an asset of a skeleton, to which clips and meshes can be added. It copies what it is given.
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

/// Frees an asset. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_asset_free(asset: Out<Asset>) {
    asset.free();
}

/// Adds a clip to an asset, copying its arrays.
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

/// Adds a mesh to an asset, copying its arrays.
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
