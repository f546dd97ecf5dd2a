//! Files to [`Asset`]s.

mod convert;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(feature = "gltf")]
mod meshes;
mod retarget;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Result, ensure, error};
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
    /// Reads a glTF or GLB file, which it tells apart by content.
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
    let mut asset = parse_by_content(bytes, path, options)?;
    convert::convert(&mut asset, options)?;
    Ok(asset)
}

#[allow(unused_variables, reason = "a build may have no importer")]
fn parse_by_content(bytes: &[u8], path: Option<&Path>, options: &ImportOptions) -> Result<Asset> {
    ensure!(!bytes.is_empty(), Invalid, "the file is empty");
    let opening = files::text(&bytes[..bytes.len().min(4096)]);
    let opening = opening.trim_start();
    if bytes.starts_with(b"glTF") || opening.starts_with('{') {
        #[cfg(feature = "gltf")]
        return gltf::parse(bytes, path, options);
        #[cfg(not(feature = "gltf"))]
        return Err(error!(Unsupported, "this build has no glTF importer; turn on the `gltf` feature"));
    }
    let is_pointer = opening.starts_with("version https://git-lfs");
    ensure!(!is_pointer, Invalid, "this is a Git LFS pointer, not the asset; run `git lfs pull`");
    Err(error!(Unsupported, "this is not a glTF or GLB file"))
}
