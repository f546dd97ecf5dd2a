//! The meshes and images of a baked rig.

use glam::Vec3A;

use super::Parts;
use super::measures::{Measures, matrices};
use crate::asset::{Alpha, Asset, Image, Mesh, Morph, Texture, Vertex, Wrap};
use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, error};

/// A choice of how much of its meshes a baked rig carries. With each choice, the rig has the same poses, pose hash and
/// [bounds](crate::Rig::bounds).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BakedMeshes {
    /// The baked rig carries its meshes and their images. This is the default.
    #[default]
    WithImages,
    /// The baked rig carries its meshes but no textures, for an engine that loads its own.
    WithoutImages,
    /// The baked rig carries no meshes or images, as for a server.
    WithoutMeshes,
}

pub(super) fn write(rig: &Parts, wanted: BakedMeshes, out: &mut Vec<u8>) {
    let meshes = if wanted == BakedMeshes::WithoutMeshes { &[] } else { &rig.meshes[..] };
    let images = if wanted == BakedMeshes::WithImages { &rig.images[..] } else { &[] };
    out.list(meshes, |out, mesh| {
        out.text(&mesh.name);
        out.count(mesh.skin);
        mesh.base_color.into_iter().for_each(|channel| out.float(channel));
        out.array(&mesh.vertices);
        out.array(&mesh.triangles);
        write_surface(mesh, !images.is_empty(), out);
    });
    out.list(images, |out, image| {
        out.text(image.name());
        out.array(image.bytes());
    });
    out.list(meshes.is_empty().then_some(&rig.measures).as_slice(), |out, measures| {
        out.list(&measures.boxes, |out, (matrix, parts)| {
            out.count(*matrix);
            out.array(&parts.map(<[f32; 3]>::from));
        });
        out.array(&measures.soles);
        out.count(measures.root);
    });
}

fn write_surface(mesh: &Mesh, has_images: bool, out: &mut Vec<u8>) {
    out.array(&mesh.uvs);
    out.array(&mesh.colors);
    out.list(mesh.texture.filter(|_| has_images).as_slice(), |out, texture| {
        out.count(texture.image);
        texture.wrap.into_iter().for_each(|wrap| out.count(wrap as usize));
        out.number(texture.is_nearest);
    });
    match mesh.alpha {
        Alpha::Opaque => out.count(0),
        Alpha::Blend => out.count(1),
        Alpha::Cutout(cutoff) => {
            out.count(2);
            out.float(cutoff);
        }
    }
    out.number(mesh.is_double_sided);
    out.list(&mesh.morphs, |out, morph| {
        out.text(&morph.curve);
        out.array(&morph.offsets);
    });
}

/// Fills in an asset that has its skins. If there are no meshes, it returns what was measured on them.
pub(super) fn read(input: &mut Reader, asset: &mut Asset) -> Result<Option<Measures>> {
    let has_surfaces = input.version > 1;
    asset.meshes = input.list(|input| {
        let (name, skin) = (input.text()?.to_owned(), input.number()?);
        let mut channel = || input.word().map(f32::from_bits);
        let base_color = [channel()?, channel()?, channel()?, channel()?];
        let (vertices, triangles) = (input.array::<Vertex>()?, input.array()?);
        let surface = if has_surfaces { read_surface(input)? } else { Mesh::default() };
        Ok(Mesh { name, skin, base_color, vertices, triangles, ..surface })
    })?;
    if !has_surfaces {
        return Ok(None);
    }
    asset.images = input.list(|input| Image::new(input.text()?, input.array::<u8>()?))?;
    Ok(input.list(|input| read_measures(input, asset))?.pop())
}

fn read_surface(input: &mut Reader) -> Result<Mesh> {
    let texture = |input: &mut Reader| {
        let image = input.number()?;
        let mut wrap = || input.index(Wrap::ALL.len(), "wrap").map(|index| Wrap::ALL[index]);
        let wrap = [wrap()?, wrap()?];
        Ok(Texture { image, wrap, is_nearest: input.index(2, "flag")? == 1 })
    };
    Ok(Mesh {
        uvs: input.array()?,
        colors: input.array()?,
        texture: input.list(texture)?.pop(),
        alpha: match input.index(3, "kind of alpha")? {
            0 => Alpha::Opaque,
            1 => Alpha::Blend,
            _ => Alpha::Cutout(input.float(f32::MAX)?),
        },
        is_double_sided: input.index(2, "flag")? == 1,
        morphs: input.list(|input| Ok(Morph { curve: input.text()?.to_owned(), offsets: input.array()? }))?,
        ..Mesh::default()
    })
}

fn read_measures(input: &mut Reader, asset: &Asset) -> Result<Measures> {
    let matrices = matrices(&asset.skeleton, &asset.skins);
    let boxes = input.list(|input| {
        let matrix = input.index(matrices, "matrix")?;
        let parts: [[f32; 3]; 2] =
            input.array()?.try_into().map_err(|_| error!(Invalid, "a box is damaged"))?;
        Ok((matrix, parts.map(Vec3A::from)))
    })?;
    Ok(Measures { boxes, soles: input.floats()?, root: input.index(asset.skeleton.joints().len(), "joint")? })
}
