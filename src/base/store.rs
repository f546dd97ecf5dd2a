//! Where a rig's files are read from: the disk, or the host's own store.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Result, ensure, error};
use crate::base::{files, limits};

/// The host's own files, such as an engine's assets or an archive, for [`Rig::load_from`](crate::Rig::load_from).
///
/// A path has no `.` in it, and has `..` only at its start.
pub trait Files: Sync {
    /// Reads the whole of the file at `path`.
    ///
    /// # Errors
    /// Fails if there is no such file, or it cannot be read. The message becomes part of the rig's error or warning.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Returns the paths of the files in a folder, for a [`ClipSet`](crate::def::ClipSet). The list is empty if the
    /// path is not that of a folder, and the default implementation always returns an empty list.
    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let _ = folder;
        Vec::new()
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Store<'a> {
    #[default]
    Disk,
    #[cfg_attr(not(feature = "rig-file"), expect(dead_code, reason = "only rig files are loaded from one"))]
    Host(&'a dyn Files),
}

impl Store<'_> {
    pub fn read(self, path: &Path) -> Result<Vec<u8>> {
        let Self::Host(host) = self else { return files::read(path) };
        let read = || {
            let bytes = host.read(&tidied(path)).map_err(|cause| error!(Io, "cannot be read: {cause}"))?;
            let (len, most) = (bytes.len() as u64, limits::FILE_BYTES);
            ensure!(len <= most, Limit, "has {len} bytes; the limit is {most}");
            Ok(bytes)
        };
        read().map_err(|error| error.in_file(path))
    }

    /// The files in a folder, or `None` if the path is not that of one.
    pub fn list(self, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
        match self {
            Self::Host(host) => Ok(Some(host.list(&tidied(folder))).filter(|paths| !paths.is_empty())),
            Self::Disk if folder.is_dir() => {
                let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
                let entries =
                    entries.map_err(|cause| error!(Io, "{}: cannot be read: {cause}", folder.display()))?;
                Ok(Some(entries.iter().map(std::fs::DirEntry::path).filter(|path| !path.is_dir()).collect()))
            }
            Self::Disk => Ok(None),
        }
    }

    /// The one spelling of a path, with links followed. The disk has none for a file that is not there.
    #[cfg(any(feature = "fbx", feature = "gltf", feature = "rig-file"))]
    pub fn real(self, path: &Path) -> Option<PathBuf> {
        match self {
            Self::Disk => path.canonicalize().ok(),
            Self::Host(_) => Some(tidied(path)),
        }
    }
}

/// A host's store has no links, so `a/../b` is `b`.
fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}
