//! Files to [`Asset`]s.

#[cfg(feature = "bvh")]
mod bvh;
mod convert;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(any(feature = "gltf", feature = "fbx"))]
mod meshes;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, error};
use crate::simd::with_standard_floats;
use crate::{Asset, files};

/// How to read an asset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Multiplies every distance, such as 0.01 for centimetres to metres.
    pub scale: Option<f64>,
    /// The file's up axis, which is turned to +Y.
    pub up: UpAxis,
    /// Lets a glTF buffer's path leave the folder of the file that names it. Off by default, as a
    /// stranger's file could otherwise read any other.
    pub allow_outside_folder: bool,
}

/// The direction that is up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum UpAxis {
    /// +X.
    X,
    /// +Y, so nothing is turned.
    #[default]
    Y,
    /// +Z.
    Z,
}

impl Asset {
    /// Reads a glTF, GLB, FBX or BVH file, which it tells apart by content. A BVH's clip takes the file's name,
    /// less its extension.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed, or is past a [limit](crate::limits).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// [`Asset::load`] with options.
    ///
    /// # Errors
    /// As [`Asset::load`].
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        parse(&files::read(path)?, Some(path), options).map_err(|error| error.in_file(path))
    }

    /// Reads a file that is already in memory, and that names no other file.
    ///
    /// # Errors
    /// As [`Asset::load`].
    pub fn from_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Self> {
        parse(bytes, None, options)
    }
}

fn parse(bytes: &[u8], path: Option<&Path>, options: &ImportOptions) -> Result<Asset> {
    with_standard_floats(|| {
        let mut asset = parse_by_content(bytes, path, options)?;
        convert::convert(&mut asset, options)?;
        Ok(asset)
    })
}

#[allow(unused_variables, reason = "a build may have no importer")]
fn parse_by_content(bytes: &[u8], path: Option<&Path>, options: &ImportOptions) -> Result<Asset> {
    ensure!(!bytes.is_empty(), Invalid, "the file is empty");
    let opening = files::text(&bytes[..bytes.len().min(4096)]).trim_start().to_ascii_lowercase();
    let extension = path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    let missing = |feature: &str| {
        Err::<Asset, _>(error!(
            Unsupported,
            "this build cannot read the file; turn on the `{feature}` feature"
        ))
    };
    if bytes.starts_with(b"glTF") || opening.starts_with('{') {
        #[cfg(feature = "gltf")]
        return gltf::parse(bytes, path, options);
        #[cfg(not(feature = "gltf"))]
        return missing("gltf");
    }
    if opening.starts_with("kaydara fbx")
        || opening.starts_with("; fbx")
        || opening.contains("fbxheaderextension")
    {
        #[cfg(feature = "fbx")]
        return fbx::parse(bytes);
        #[cfg(not(feature = "fbx"))]
        return missing("fbx");
    }
    let is_pointer = opening.starts_with("version https://git-lfs");
    ensure!(!is_pointer, Invalid, "this is a Git LFS pointer, not the asset; run `git lfs pull`");
    if opening.starts_with("hierarchy") || opening.starts_with("root") || extension == "bvh" {
        #[cfg(feature = "bvh")]
        return bvh::parse(
            &files::text(bytes),
            &path.and_then(Path::file_stem).map_or("take".into(), |stem| stem.to_string_lossy()),
        );
        #[cfg(not(feature = "bvh"))]
        return missing("bvh");
    }
    Err(error!(Unsupported, "this is not a glTF, GLB, FBX or BVH file"))
}
