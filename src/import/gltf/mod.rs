//! glTF 2.0 and GLB.

mod accessor;
mod animation;
mod buffers;
mod document;
mod mesh;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod scene;
mod surface;
mod vrm;

use crate::asset::{Asset, Skin};
use crate::base::error::{At, Result, ensure, error};
use crate::base::transform::Matrix;
use crate::base::{files, limits};
use crate::def::import::ImportOptions;
use crate::import::images::Images;
use crate::import::paths::Folder;
use accessor::AccessorReader;
use document::Document;
use nodes::Nodes;
use surface::Surfaces;

/// Chunks and buffers are padded to four bytes.
const MOST_PADDING: usize = 3;

pub(super) fn parse(bytes: &[u8], folder: Folder, options: &ImportOptions) -> Result<Asset> {
    let (json, blob) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let document = Document::parse(&files::text(json))?;
    let mut reader =
        AccessorReader::new(&document, buffers::Buffers::new(&document, blob, folder), bytes.len());
    let (nodes, skeleton) = Nodes::new(&document, options.keeps_still_nodes)?;
    let mut asset = Asset::new(skeleton);
    let parts = vrm::parts(&document).into_iter();
    asset.humanoid =
        parts.map(|(part, node)| (part, asset.skeleton.unique_name(nodes.joint(node)))).collect();
    let unknown = document.extensions_required.iter().filter(|name| !is_understood(name));
    asset.warnings.extend(unknown.map(|name| format!("the file requires {name}, which was ignored")));

    let matrices: usize = document.skins.iter().map(|skin| skin.joints.len()).sum();
    let most = limits::SKINNING_MATRICES;
    ensure!(matrices <= most, Limit, at "skins", "{matrices} joints in all skins; the limit is {most}");
    for (index, skin) in document.skins.iter().enumerate() {
        asset.skins.push(read_skin(skin, &nodes, &mut reader).at(format_args!("skins[{index}]"))?);
    }
    asset.check_skins()?;
    let curves = &animation::morph_curves(&document)?;
    asset.curves = curves.concat();
    animation::read_all(&document, &nodes, curves, &mut reader, &mut asset)?;
    let mut surfaces = Surfaces { document: &document, images: Images::new(options), curves };
    scene::read_meshes(&mut surfaces, &nodes, &mut reader, &mut asset)?;
    Ok(asset)
}

/// Whether an extension is read here, or bears only on how things look.
fn is_understood(extension: &str) -> bool {
    [
        "texture",
        "materials",
        "lights",
        "draco",
        "mesh_quantization",
        "animation_pointer",
        "meshopt",
        "mesh_gpu_instancing",
        "VRM",
    ]
    .iter()
    .any(|part| extension.contains(part))
}

/// The JSON chunk and the binary chunk.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated =
        |needs: u64| error!(Invalid, "the file is truncated: it has {} bytes of {needs}", bytes.len());
    let part = |start: usize, len: usize| {
        bytes.get(start..start.saturating_add(len)).ok_or_else(|| truncated(start as u64 + len as u64))
    };
    let word =
        |start: usize| part(start, 4).map(|word| u32::from_le(bytemuck::pod_read_unaligned(word)) as usize);
    let (version, total) = (word(4)?, word(8)?);
    ensure!(version == 2, Unsupported, "GLB version {version} is not read; only 2 is");
    // Some exporters count padding that they do not write.
    part(0, total.saturating_sub(MOST_PADDING))?;
    ensure!(part(16, 4)? == b"JSON", Invalid, "the first chunk of the GLB, at byte 12, is not JSON");
    let json = part(20, word(12)?)?;
    let mut start = 20 + json.len();
    while start + 8 <= bytes.len() {
        let (len, left) = (word(start)?, bytes.len() - start - 8);
        let Ok(chunk) =
            part(start + 8, if len.saturating_sub(MOST_PADDING) <= left { len.min(left) } else { len })
        else {
            // What follows the stated length need not be a chunk.
            return if start < total {
                Err(truncated(start as u64 + 8 + len as u64))
            } else {
                Ok((json, None))
            };
        };
        if part(start + 4, 4)? == b"BIN\0" {
            return Ok((json, Some(chunk)));
        }
        start += 8 + chunk.len();
    }
    Ok((json, None))
}

fn read_skin(skin: &document::Skin, nodes: &Nodes, reader: &mut AccessorReader) -> Result<Skin> {
    let count = skin.joints.len();

    let joints = skin.joints.iter().map(|&node| nodes.joint(node));
    let Some(accessor) = skin.inverse_bind_matrices.filter(|_| count > 0) else {
        return Ok(Skin::new(joints.zip(std::iter::repeat(Matrix::IDENTITY))));
    };
    let numbers = reader.floats(accessor, &[16]).at("inverseBindMatrices")?;
    let matrices = numbers.as_chunks().0;
    let found = matrices.len();
    ensure!(found >= count, Invalid, at "inverseBindMatrices", "{found} matrices for {count} joints");
    Ok(Skin::new(joints.zip(matrices.iter().map(|columns| glam::Mat4::from_cols_array(columns).into()))))
}

/// `items[index]`, or an error that says how many there are.
fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items
        .get(index)
        .ok_or_else(|| error!(Invalid, "there is no {what} {index}; the file has {}", items.len()))
}
