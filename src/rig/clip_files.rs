//! The files that a rig's clips come from, each read once.

use std::path::{Path, PathBuf};

use crate::asset::Asset;
use crate::base::error::{Error, Result, ensure};
use crate::base::store::Store;
use crate::builtin;
use crate::def::import::ImportOptions;

/// The files of a folder that are read.
const EXTENSIONS: [&str; 6] = ["glb", "gltf", "fbx", "bvh", "vrm", "vrma"];

/// An asset's file, or the built-in character.
pub(super) fn load(store: Store, path: &Path, options: &ImportOptions) -> Result<Asset> {
    if path != Path::new(builtin::NAME) {
        let asset =
            store.read(path).and_then(|bytes| crate::import::parse_file(&bytes, store, path, options));
        return asset.map_err(Error::quoted);
    }
    let mut asset = builtin::asset();
    crate::import::convert::convert(&mut asset, options)?;
    Ok(asset)
}

/// The assets in a folder, by name, or `None` if the path is not that of a folder. Hidden files are left out, as macOS
/// puts one beside each real one.
pub(super) fn in_folder(store: Store, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let Some(mut paths) = store.list(folder)? else { return Ok(None) };
    let is_asset = |path: &PathBuf| {
        let is_known = |own: &std::ffi::OsStr| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known));
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.extension().is_some_and(is_known) && !is_hidden
    };
    paths.retain(is_asset);
    paths.sort_by_cached_key(|path| path.file_name().map(|name| name.to_string_lossy().into_owned()));
    ensure!(
        !paths.is_empty(),
        Invalid,
        "{} has no file that ends in {}",
        folder.display(),
        EXTENSIONS.join(", ")
    );
    Ok(Some(paths))
}

pub(super) struct ClipFile {
    pub path: PathBuf,
    pub import: ImportOptions,
    pub asset: Asset,
    /// The field that first named it.
    pub place: String,
}

#[derive(Default)]
pub(super) struct ClipFiles<'a> {
    pub store: Store<'a>,
    pub files: Vec<ClipFile>,
}

impl ClipFiles<'_> {
    /// The file's index. It is read if it has not been.
    pub fn open(
        &mut self,
        path: &Path,
        import: &ImportOptions,
        is_retargeted: bool,
        place: &str,
    ) -> Result<usize> {
        let import =
            &ImportOptions { keeps_still_nodes: is_retargeted, is_for_clips: true, ..import.clone() };
        if let Some(known) = self.files.iter().position(|file| file.path == path && file.import == *import) {
            return Ok(known);
        }
        let asset = load(self.store, path, import).map_err(|error| error.at(place))?;
        self.files.push(ClipFile {
            path: path.to_owned(),
            import: import.clone(),
            asset,
            place: place.to_owned(),
        });
        Ok(self.files.len() - 1)
    }
}
