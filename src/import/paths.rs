//! Where the files that an asset names may be.

use std::path::{Component, Path, PathBuf};

use crate::base::error::{Error, Result, ensure, error};
use crate::base::store::Store;
use crate::def::import::ImportOptions;

/// The folder of an asset that was read from a file.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    store: Store<'a>,
    path: Option<&'a Path>,
    allows_outside: bool,
}

impl<'a> Folder<'a> {
    pub fn of(store: Store<'a>, asset: Option<&'a Path>, options: &ImportOptions) -> Self {
        let parent = |asset: &'a Path| asset.parent().filter(|folder| *folder != Path::new(""));
        Self {
            store,
            path: asset.map(|asset| parent(asset).unwrap_or(Path::new("."))),
            allows_outside: options.allow_outside_folder,
        }
    }

    /// Reads the first of some spellings that is there and may be read. If none is, the error is the first one's.
    pub fn read(&self, first: &str, others: &[&str]) -> Result<Vec<u8>> {
        let read = |name: &str| self.store.read(&self.resolve(name)?).map_err(Error::quoted);
        read(first).or_else(|refusal| others.iter().find_map(|name| read(name).ok()).ok_or(refusal))
    }

    fn resolve(&self, written: &str) -> Result<PathBuf> {
        let folder = self.path.ok_or_else(|| {
            error!(Unsupported, "{written:?} is another file, which an asset in memory cannot name")
        })?;
        let name = written.replace('\\', "/");
        let is_remote = name.contains("://") || name.starts_with("//");
        ensure!(!is_remote, Unsupported, "{written:?} is not a local path, and nothing is fetched");
        let path = folder.join(&name);
        let leaves = match (self.store.real(&path), self.store.real(folder)) {
            (Some(real), Some(home)) => !real.strip_prefix(home).is_ok_and(is_plain),
            _ => !is_plain(Path::new(&name)),
        };
        let hint =
            "move it beside the asset, or allow that with `allow_outside_folder` (--allow-outside-folder)";
        ensure!(!leaves || self.allows_outside, Invalid, "{written:?} is outside the asset's folder; {hint}");
        Ok(path)
    }
}

/// Whether a path only goes down from where it starts.
fn is_plain(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
