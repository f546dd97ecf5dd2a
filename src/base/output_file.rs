//! Writes a file whole or not at all. The command line and the viewer compile this file too.

use std::fs::{self, File};
use std::io::{BufWriter, Error, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A plain file is replaced, through any symbolic links, only if `write` succeeds. A pipe or a device cannot be
/// replaced, and is written to as it goes.
pub fn write<E: From<Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let Some(real) = plain_file(path)? else {
        let mut stream = BufWriter::new(File::options().append(true).open(path)?);
        write(&mut stream)?;
        return Ok(stream.flush()?);
    };
    let mut file = BufWriter::new(AtomicWriteFile::open(real)?);
    write(&mut file)?;
    Ok(file.into_inner().map_err(|error| error.into_error())?.commit()?)
}

/// The plain file that `path` leads to, which need not exist yet; or `None` if it leads to a stream.
pub fn plain_file(path: &Path) -> Result<Option<PathBuf>, Error> {
    match fs::metadata(path) {
        Ok(about) if about.is_dir() => return Err(Error::other("it is a folder")),
        Ok(about) if !about.is_file() => return Ok(None),
        _ => {}
    }
    let mut real = path.to_owned();
    for _ in 0..MOST_LINKS {
        // These name what the process already has open, such as a redirected standard output.
        if ["/dev/fd", "/proc/self/fd"].iter().any(|open| real.starts_with(open)) {
            return Ok(None);
        }
        let Ok(link) = fs::read_link(&real) else { return Ok(Some(real)) };
        real = real.parent().unwrap_or(Path::new("")).join(link);
    }
    Err(Error::other("it is a ring of symbolic links"))
}
