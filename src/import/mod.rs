//! Files to [`Asset`]s.

#[cfg(feature = "bvh")]
mod bvh;
pub(crate) mod convert;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(any(feature = "gltf", feature = "fbx"))]
mod images;
#[cfg(any(feature = "gltf", feature = "fbx"))]
mod meshes;
#[cfg(any(feature = "gltf", feature = "fbx"))]
mod paths;

use std::path::Path;

use crate::asset::Asset;
use crate::base::error::{Result, ensure, error};
use crate::base::files;
#[cfg(feature = "rig-file")]
use crate::base::store::Files;
use crate::base::store::Store;
use crate::def::import::ImportOptions;
use crate::simd::with_standard_floats;

impl Asset {
    /// Reads an asset from a glTF, GLB, FBX or BVH file, which it tells apart by content. A BVH's clip takes the file's
    /// name, less its extension.
    ///
    /// # Errors
    /// Fails if the file cannot be read, is malformed, is past a [limit](crate::limits), or is in a format that this
    /// build has no importer for.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// Reads an asset as [`Asset::load`] does, with options such as its scale and up axis.
    ///
    /// # Errors
    /// Fails as [`Asset::load`] does, or if the options' scale is not from 1e-9 to 1e9.
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        parse_file(&files::read(path)?, Store::Disk, path, options)
    }

    /// Reads an asset from the host's own files, with no use of the disk. `files` gives the file, and its buffers and
    /// images.
    ///
    /// # Errors
    /// Fails as [`Asset::load_with`] does.
    #[cfg(feature = "rig-file")]
    pub fn load_from(files: &dyn Files, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let (store, path) = (Store::Host(files), path.as_ref());
        parse_file(&store.read(path)?, store, path, options)
    }

    /// Reads an asset from a file that is already in memory, and that names no other file.
    ///
    /// # Errors
    /// Fails as [`Asset::load_with`] does.
    pub fn from_bytes(bytes: &[u8], options: &ImportOptions) -> Result<Self> {
        parse(bytes, Store::Disk, None, options)
    }
}

/// An asset from the bytes of a file in `store`, where the files that it names are too.
pub(crate) fn parse_file(bytes: &[u8], store: Store, path: &Path, options: &ImportOptions) -> Result<Asset> {
    parse(bytes, store, Some(path), options).map_err(|error| error.in_file(path))
}

fn parse(bytes: &[u8], store: Store, path: Option<&Path>, options: &ImportOptions) -> Result<Asset> {
    with_standard_floats(|| {
        let mut asset = parse_by_content(bytes, store, path, options)?;
        convert::convert(&mut asset, options)?;
        Ok(asset)
    })
}

#[allow(unused_variables, reason = "a build may have no importer")]
fn parse_by_content(
    bytes: &[u8],
    store: Store,
    path: Option<&Path>,
    options: &ImportOptions,
) -> Result<Asset> {
    ensure!(!bytes.is_empty(), Invalid, "the file is empty");
    let opening = files::text(&bytes[..bytes.len().min(4096)]).trim_start().to_ascii_lowercase();
    let extension = path.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    let missing = |feature: &str| {
        Err::<Asset, _>(error!(
            Unsupported,
            "this build cannot read the file; bake it with `throng bake`, or turn on the `{feature}` feature"
        ))
    };
    if bytes.starts_with(b"glTF") || opening.starts_with('{') {
        #[cfg(feature = "gltf")]
        return gltf::parse(bytes, paths::Folder::of(store, path, options), options);
        #[cfg(not(feature = "gltf"))]
        return missing("gltf");
    }
    if opening.starts_with("kaydara fbx")
        || opening.starts_with("; fbx")
        || opening.contains("fbxheaderextension")
    {
        #[cfg(feature = "fbx")]
        return fbx::parse(bytes, path, paths::Folder::of(store, path, options), options);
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
