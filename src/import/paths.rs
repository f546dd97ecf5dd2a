//! Where the files that an asset names may be.

use std::path::{Component, Path, PathBuf};

use crate::base::error::{Result, ensure, error};
use crate::def::import::ImportOptions;

/// The folder of an asset that was read from a file.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    path: Option<&'a Path>,
    allows_outside: bool,
}

impl<'a> Folder<'a> {
    pub fn of(asset: Option<&'a Path>, options: &ImportOptions) -> Self {
        let parent = |asset: &'a Path| asset.parent().filter(|folder| *folder != Path::new(""));
        Self {
            path: asset.map(|asset| parent(asset).unwrap_or(Path::new("."))),
            allows_outside: options.allow_outside_folder,
        }
    }

    /// The path of the first of some spellings that is there and may be read. If none is, the first one's path or
    /// refusal.
    pub fn find(&self, first: &str, others: &[&str]) -> Result<PathBuf> {
        let mut all = [first].into_iter().chain(others.iter().copied());
        let found = all.find_map(|name| self.resolve(name).ok().filter(|path| path.exists()));
        found.map_or_else(|| self.resolve(first), Ok)
    }

    fn resolve(&self, written: &str) -> Result<PathBuf> {
        let folder = self.path.ok_or_else(|| {
            error!(Unsupported, "{written:?} is another file, which an asset in memory cannot name")
        })?;
        let name = written.replace('\\', "/");
        let is_remote = name.contains("://") || name.starts_with("//");
        ensure!(!is_remote, Unsupported, "{written:?} is not a local path, and nothing is fetched");
        let path = folder.join(&name);
        let leaves = match (path.canonicalize(), folder.canonicalize()) {
            (Ok(real), Ok(home)) => !real.starts_with(home),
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
