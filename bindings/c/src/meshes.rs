//! Meshes, their surfaces and images, who shows them, and skinning them on the CPU.

use std::ffi::c_char;

use throng::{Alpha, Skinner};
use throng_flat::{Crowd, error, numbered};

use crate::execution::execution;
use crate::output::overlap;
use crate::pointers::{In, Out, StartsWithSize};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// The skin that a mesh is bound to.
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
    /// In the asset's units.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// Counted from the mesh's `first_matrix`.
    pub joints: [u16; 4],
    /// They sum to 1.
    pub weights: [f32; 4],
}

/// Skinned triangles of one material, of which `throng_rig_surface` has the rest. The arrays last as long as the rig's
/// handle.
#[repr(C)]
pub struct Mesh {
    /// Ready to upload.
    pub vertices: *const Vertex,
    /// How many.
    pub vertex_count: usize,
    /// Three for each triangle, counter-clockwise.
    pub indices: *const u32,
    /// How many.
    pub index_count: usize,
    /// Where its skin starts in a skinning pose.
    pub first_matrix: usize,
    /// Linear red, green, blue and alpha.
    pub base_color: [f32; 4],
}

/// One mesh.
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

/// As a surface's image: it has no texture.
pub const NO_IMAGE: u32 = 0xFFFF_FFFF;

/// Outside 0 to 1, a texture starts again.
pub const WRAP_REPEAT: u8 = 0;
/// Its edge goes on.
pub const WRAP_CLAMP: u8 = 1;
/// It goes back and forth.
pub const WRAP_MIRROR: u8 = 2;

/// A surface's alpha does nothing.
pub const ALPHA_OPAQUE: u8 = 0;
/// Where it is below `cutoff`, the surface is not there.
pub const ALPHA_CUTOUT: u8 = 1;
/// It is the share of the surface over what lies behind.
pub const ALPHA_BLEND: u8 = 2;

/// How a mesh looks: its base colour, times `colors`, times its image. The arrays last as long as the rig's handle.
#[repr(C)]
pub struct Surface {
    /// Set it to `sizeof(ThrongSurface)` before the call.
    pub size: usize,
    /// Two floats for each vertex, from the image's top left; or null.
    pub uvs: *const f32,
    /// Linear red, green, blue and alpha for each vertex; or null.
    pub colors: *const f32,
    /// How many morph targets it has.
    pub morph_count: u32,
    /// A number in `THRONG_LIST_IMAGES`, or `THRONG_NO_IMAGE`.
    pub image: u32,
    /// One of the `WRAP_` numbers along u, and one along v.
    pub wrap: [u8; 2],
    /// With 1, enlarged pixels stay square.
    pub is_nearest: u8,
    /// With 1, the backs of triangles show too.
    pub is_double_sided: u8,
    /// One of the `ALPHA_` numbers.
    pub alpha: u8,
    /// For `THRONG_ALPHA_CUTOUT`.
    pub cutoff: f32,
}

/// What a morph target adds to one vertex, at a weight of 1.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MorphOffset {
    /// Among the mesh's.
    pub vertex: u32,
    /// Added to its position.
    pub position: [f32; 3],
    /// Added to its normal.
    pub normal: [f32; 3],
}

/// A morph target. Its array lasts as long as the rig's handle.
#[repr(C)]
pub struct Morph {
    /// Set it to `sizeof(ThrongMorph)` before the call.
    pub size: usize,
    /// Only the vertices that it moves, in rising order.
    pub offsets: *const MorphOffset,
    /// How many.
    pub offset_count: usize,
    /// The curve that weighs it.
    pub curve: u32,
}

/// An image file, still encoded. Its bytes and text last as long as the rig's handle.
#[repr(C)]
pub struct Image {
    /// Set it to `sizeof(ThrongImage)` before the call.
    pub size: usize,
    /// The whole file.
    pub bytes: *const u8,
    /// How many.
    pub len: usize,
    /// Such as "image/png".
    pub media_type: *const c_char,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

impl StartsWithSize for Surface {}
impl StartsWithSize for Morph {}
impl StartsWithSize for Image {}

/// The surface of one mesh.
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

/// One morph target of one mesh.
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

/// One image.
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

/// For each row, 1 if its character shows a mesh by the rig's choices, and otherwise 0.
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

/// It morphs and skins a rig's meshes on the CPU. `threads` is as for a crowd.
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

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_skinner_free(skinner: Out<Skinner>) {
    skinner.free();
}

/// With 0, normals are left at whatever length they come to, which is faster. At first they are of unit length.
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
