//! Reading files and their text, as every format here does it.

use std::borrow::Cow;
use std::path::Path;

use crate::base::error::{Result, ensure, error};
use crate::base::limits;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause: std::io::Error| error!(Io, "cannot be read: {cause}");
    let read = || {
        let about = std::fs::metadata(path).map_err(unreadable)?;
        // A pipe or a device could block for ever, or never end.
        ensure!(about.is_file(), Io, "is not a plain file");
        let (bytes, most) = (about.len(), limits::FILE_BYTES);
        ensure!(bytes <= most, Limit, "has {bytes} bytes; the limit is {most}");
        std::fs::read(path).map_err(unreadable)
    };
    read().map_err(|error| error.in_file(path))
}

/// Writes a file whole or not at all.
#[cfg(feature = "baked")]
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

#[cfg(all(feature = "baked", not(target_os = "unknown")))]
pub(crate) fn write_with(
    path: &Path,
    write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
) -> Result<()> {
    crate::base::output_file::write(path, write)
        .map_err(|cause| error!(Io, "cannot be written: {cause}").in_file(path))
}

#[cfg(all(feature = "baked", target_os = "unknown"))]
pub(crate) fn write_with(
    path: &Path,
    _: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
) -> Result<()> {
    Err(error!(Unsupported, "this target has no files").in_file(path))
}

/// Decodes UTF-8, UTF-16 with a byte order mark, or else Latin-1.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).into()
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match std::str::from_utf8(rest) {
            Ok(text) => text.into(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        },
    }
}

/// A JSON syntax or type error, with its position moved from the message to the error.
#[cfg(any(feature = "gltf", feature = "rig-file"))]
pub(crate) fn json_error(error: &serde_json::Error, text: &str) -> crate::base::error::Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let at_fault = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    let is_comment = error.is_syntax() && ["//", "/*", "#"].iter().any(|start| at_fault.starts_with(start));
    let cause = if is_comment { "JSON has no comments; take this one out" } else { cause };
    let hint = if error.is_eof() { "; the file may be truncated" } else { "" };
    error!(Invalid, "{cause}{hint}").on_line(error.line(), error.column().max(1))
}
