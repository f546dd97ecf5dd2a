//! Meshes, their surfaces and images, who shows them, and skinning them on the CPU.

use std::ffi::c_char;

use throng::{Alpha, Skinner};
use throng_flat::{Crowd, error, numbered};

use crate::execution::execution;
use crate::output::overlap;
use crate::pointers::{In, Out, StartsWithSize};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// Gives the number of the skin that a mesh is bound to.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_mesh_skin(rig: In<Rig>, mesh: u32, mut out: Out<u32>) -> Status {
    guard(|| {
        out.place("out")?.write(numbered(rig.get("rig")?.flat.meshes(), mesh, "mesh")?.skin as u32);
        Ok(())
    })
}

/// One vertex of a mesh, in the bind pose.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// The vertex's position, in the asset's units.
    pub position: [f32; 3],
    /// The vertex's normal, of unit length.
    pub normal: [f32; 3],
    /// The four joints that move the vertex, counted from the start of its mesh's skin: see the mesh's `first_matrix`.
    pub joints: [u16; 4],
    /// The weight of each of `joints`. The four sum to 1.
    pub weights: [f32; 4],
}

/// A mesh: skinned triangles of one material. `throng_rig_surface` gives the rest of that material. The arrays last as
/// long as the rig's handle.
#[repr(C)]
pub struct Mesh {
    /// The mesh's vertices, ready to upload.
    pub vertices: *const Vertex,
    /// The number of vertices.
    pub vertex_count: usize,
    /// The indices of each triangle's three vertices, counter-clockwise.
    pub indices: *const u32,
    /// The number of indices, which is three times that of the triangles.
    pub index_count: usize,
    /// The index of the matrix at which the mesh's skin starts in a skinning pose. It holds only for a pose with
    /// repeated skins, which is the default; `throng_rig_skin_places` serves any format.
    pub first_matrix: usize,
    /// The colour of the whole mesh, as linear red, green, blue and alpha.
    pub base_color: [f32; 4],
}

/// Gives the vertices, triangles and base colour of one of a rig's meshes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_mesh(rig: In<Rig>, mesh: u32, mut out: Out<Mesh>) -> Status {
    guard(|| {
        let rig = &rig.get("rig")?.flat;
        let mesh = numbered(rig.meshes(), mesh, "mesh")?;
        out.place("out")?.write(Mesh {
            vertices: bytemuck::cast_slice(&mesh.vertices).as_ptr(),
            vertex_count: mesh.vertices.len(),
            indices: mesh.triangles.as_flattened().as_ptr(),
            index_count: 3 * mesh.triangles.len(),
            first_matrix: rig.first_matrix(mesh.skin),
            base_color: mesh.base_color,
        });
        Ok(())
    })
}

/// The image number of a surface that has no texture.
pub const NO_IMAGE: u32 = 0xFFFF_FFFF;

/// The texture starts again outside 0 to 1.
pub const WRAP_REPEAT: u8 = 0;
/// The texture's edge goes on outside 0 to 1.
pub const WRAP_CLAMP: u8 = 1;
/// The texture goes back and forth outside 0 to 1.
pub const WRAP_MIRROR: u8 = 2;

/// The surface is opaque, whatever its alpha.
pub const ALPHA_OPAQUE: u8 = 0;
/// The surface is cut out where its alpha is below `cutoff`.
pub const ALPHA_CUTOUT: u8 = 1;
/// The surface is blended over what lies behind, with its alpha as its share.
pub const ALPHA_BLEND: u8 = 2;

/// How a mesh looks: its base colour, times `colors`, times its image. The arrays last as long as the rig's handle.
#[repr(C)]
pub struct Surface {
    /// The size of this struct: set it to `sizeof(ThrongSurface)` before the call.
    pub size: usize,
    /// Each vertex's texture coordinates, as two floats from the image's top left; or null.
    pub uvs: *const f32,
    /// Each vertex's colour, as linear red, green, blue and alpha; or null.
    pub colors: *const f32,
    /// The number of morph targets that the mesh has.
    pub morph_count: u32,
    /// The number of the texture's image in `THRONG_LIST_IMAGES`, or `THRONG_NO_IMAGE`.
    pub image: u32,
    /// How the texture wraps along u and along v: one of the `WRAP_` numbers for each.
    pub wrap: [u8; 2],
    /// Whether the texture's pixels stay square when enlarged: 1 if so, and otherwise 0.
    pub is_nearest: u8,
    /// Whether the backs of triangles show too: 1 if so, and otherwise 0.
    pub is_double_sided: u8,
    /// What the surface's alpha does: one of the `ALPHA_` numbers.
    pub alpha: u8,
    /// The alpha below which the surface is cut out, for `THRONG_ALPHA_CUTOUT`; otherwise 0.
    pub cutoff: f32,
}

/// What a morph target adds to one vertex, at a weight of 1.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MorphOffset {
    /// The index of the vertex among the mesh's.
    pub vertex: u32,
    /// The offset that is added to the vertex's position.
    pub position: [f32; 3],
    /// The offset that is added to the vertex's normal.
    pub normal: [f32; 3],
}

/// One morph target of a mesh. Its array lasts as long as the rig's handle.
#[repr(C)]
pub struct Morph {
    /// The size of this struct: set it to `sizeof(ThrongMorph)` before the call.
    pub size: usize,
    /// The offsets of only the vertices that the morph target moves, in rising order of vertex.
    pub offsets: *const MorphOffset,
    /// The number of offsets.
    pub offset_count: usize,
    /// The number of the curve that weighs the morph target.
    pub curve: u32,
}

/// An image file, still encoded. Its bytes and text last as long as the rig's handle.
#[repr(C)]
pub struct Image {
    /// The size of this struct: set it to `sizeof(ThrongImage)` before the call.
    pub size: usize,
    /// The bytes of the whole image file.
    pub bytes: *const u8,
    /// The length of the file, in bytes.
    pub len: usize,
    /// The file's media type, such as "image/png".
    pub media_type: *const c_char,
    /// The image's width, in pixels.
    pub width: u32,
    /// The image's height, in pixels.
    pub height: u32,
}

impl StartsWithSize for Surface {}
impl StartsWithSize for Morph {}
impl StartsWithSize for Image {}

/// Gives the surface of one of a rig's meshes: how it looks, and how many morph targets it has.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_surface(rig: In<Rig>, mesh: u32, mut out: Out<Surface>) -> Status {
    guard(|| {
        let mesh = numbered(rig.get("rig")?.flat.meshes(), mesh, "mesh")?;
        let pointer = |numbers: &[f32]| numbers.first().map_or(std::ptr::null(), |_| numbers.as_ptr());
        let (alpha, cutoff) = match mesh.alpha {
            Alpha::Cutout(cutoff) => (ALPHA_CUTOUT, cutoff),
            Alpha::Blend => (ALPHA_BLEND, 0.0),
            _ => (ALPHA_OPAQUE, 0.0),
        };
        let wrap = |wrap| match wrap {
            throng::Wrap::Repeat => WRAP_REPEAT,
            throng::Wrap::Clamp => WRAP_CLAMP,
            throng::Wrap::Mirror => WRAP_MIRROR,
        };
        out.sized_place("out")?.write(Surface {
            size: size_of::<Surface>(),
            uvs: pointer(mesh.uvs.as_flattened()),
            colors: pointer(mesh.colors.as_flattened()),
            morph_count: mesh.morphs.len() as u32,
            image: mesh.texture.map_or(NO_IMAGE, |texture| texture.image as u32),
            wrap: mesh.texture.map_or([WRAP_REPEAT; 2], |texture| texture.wrap.map(wrap)),
            is_nearest: mesh.texture.is_some_and(|texture| texture.is_nearest).into(),
            is_double_sided: mesh.is_double_sided.into(),
            alpha,
            cutoff,
        });
        Ok(())
    })
}

/// Gives one morph target of one of a rig's meshes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_morph(rig: In<Rig>, mesh: u32, morph: u32, mut out: Out<Morph>) -> Status {
    guard(|| {
        let rig = &rig.get("rig")?.flat;
        let offsets =
            &numbered(&numbered(rig.meshes(), mesh, "mesh")?.morphs, morph, "morph target")?.offsets;
        out.sized_place("out")?.write(Morph {
            size: size_of::<Morph>(),
            offsets: bytemuck::cast_slice(offsets).as_ptr(),
            offset_count: offsets.len(),
            curve: rig.morph_curves(mesh as usize)[morph as usize] as u32,
        });
        Ok(())
    })
}

/// Gives one of a rig's images, by its number in `THRONG_LIST_IMAGES`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_image(rig: In<Rig>, image: u32, mut out: Out<Image>) -> Status {
    guard(|| {
        let rig = rig.get("rig")?;
        let (media_type, image) =
            (numbered(&rig.media_types, image, "image")?.as_ptr(), &rig.flat.images()[image as usize]);
        let (bytes, [width, height]) = (image.bytes(), image.size());
        out.sized_place("out")?.write(Image {
            size: size_of::<Image>(),
            bytes: bytes.as_ptr(),
            len: bytes.len(),
            media_type,
            width,
            height,
        });
        Ok(())
    })
}

/// Writes 1 for each row whose character shows a mesh by the rig's choices, and 0 for every other row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_rows_showing_mesh(
    crowd: In<Crowd>,
    mesh: u32,
    mut out: Out<u8>,
    rows: usize,
) -> Status {
    guard(|| {
        let (crowd, out) = (crowd.get("crowd")?, out.array(rows, "out")?);
        numbered(crowd.rig.meshes(), mesh, "mesh")?;
        throng_flat::check_len("out", rows, crowd.inner.rows())?;
        out.fill(0);
        Ok(crowd.inner.rows_showing_mesh(mesh as usize, bytemuck::checked::cast_slice_mut(out))?)
    })
}

/// Creates a skinner, which morphs and skins a rig's meshes on the CPU. `threads` is as for `throng_crowd_new`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_skinner_new(rig: In<Rig>, threads: usize, out: Out<*mut Skinner>) -> Status {
    guard(|| {
        out.create(|| {
            let mut skinner = Skinner::new(&rig.get("rig")?.flat);
            skinner.set_execution(execution(threads)?);
            Ok(skinner)
        })
    })
}

/// Frees a skinner. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_skinner_free(skinner: Out<Skinner>) {
    skinner.free();
}

/// Sets whether a skinner makes its normals of unit length, as it does by default. With 0, they are left at whatever
/// length they come to, which is faster.
#[unsafe(no_mangle)]
pub extern "C" fn throng_skinner_set_unit_normals(mut skinner: Out<Skinner>, has_unit_normals: u8) -> Status {
    guard(|| skinner.get("skinner").map(|skinner| skinner.set_unit_normals(has_unit_normals != 0)))
}

/// Writes a mesh's vertices for each pose in turn, as six floats each: a position and a normal. `poses` are 3x4
/// skinning matrices, and `curves` their curves; with none of those, morph targets have their defaults. Each `len`
/// counts floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_skinner_skin(
    mut skinner: Out<Skinner>,
    mesh: u32,
    poses: In<f32>,
    poses_len: usize,
    curves: In<f32>,
    curves_len: usize,
    mut out: Out<f32>,
    out_len: usize,
) -> Status {
    guard(|| {
        let (poses, curves, written) =
            (poses.array(poses_len, "poses")?, curves.array(curves_len, "curves")?, out.span(out_len));
        let overlaps = |floats: &[f32]| {
            let read = floats.as_ptr_range();
            overlap(&(read.start.addr()..read.end.addr()), &written)
        };
        if overlaps(poses) || overlaps(curves) {
            return Err(error!(Invalid, "`out` overlaps `poses` or `curves`"));
        }
        let vertices = bytemuck::cast_slice_mut(out.array(out_len, "out")?.as_chunks_mut::<6>().0);
        Ok(skinner.get("skinner")?.skin(mesh as usize, poses, curves, vertices)?)
    })
}
