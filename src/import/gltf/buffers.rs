//! Finds the bytes of buffers and their views, each only when something needs it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::document::{Compressed, Document};
use super::{MOST_PADDING, item};
use crate::base::error::{Result, ensure, error};
use crate::base::files;
use crate::import::paths::Folder;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) struct Buffers<'a> {
    document: &'a Document,
    blob: Option<&'a [u8]>,
    folder: Folder<'a>,
    loaded: Vec<Option<Cow<'a, [u8]>>>,
    #[cfg(feature = "meshopt")]
    decompressed: std::collections::HashMap<usize, Vec<u8>>,
    #[cfg(feature = "meshopt")]
    decompressed_bytes: usize,
    /// Read from other files so far.
    pub outside_bytes: usize,
}

impl<'a> Buffers<'a> {
    pub fn new(document: &'a Document, blob: Option<&'a [u8]>, folder: Folder<'a>) -> Self {
        Self {
            document,
            blob,
            folder,
            loaded: vec![None; document.buffers.len()],
            outside_bytes: 0,
            #[cfg(feature = "meshopt")]
            decompressed: std::collections::HashMap::new(),
            #[cfg(feature = "meshopt")]
            decompressed_bytes: 0,
        }
    }

    pub fn view(&mut self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let about = |error: crate::base::error::Error| error.about(format_args!("buffer view {index}"));
        match &view.extensions.meshopt {
            Some(compressed) => self.decompress(index, compressed),
            None => self.range(view.buffer, view.byte_offset, view.byte_length),
        }
        .map_err(about)
    }

    #[cfg(not(feature = "meshopt"))]
    fn decompress(&mut self, _: usize, _: &Compressed) -> Result<&[u8]> {
        let cure = "bake it with `throng bake`, or turn on the `meshopt` feature";
        Err(error!(Unsupported, "it is compressed with meshopt; {cure}"))
    }

    #[cfg(feature = "meshopt")]
    fn decompress(&mut self, index: usize, view: &Compressed) -> Result<&[u8]> {
        /// More than the codec can shrink anything.
        const MOST_RATIO: usize = 1_100;
        if !self.decompressed.contains_key(&index) {
            let (size, so_far) = (view.count.saturating_mul(view.byte_stride), self.decompressed_bytes);
            let bytes = self.range(view.buffer, view.byte_offset, view.byte_length)?;
            ensure!(
                size <= bytes.len().saturating_mul(MOST_RATIO),
                Invalid,
                "{} bytes of meshopt data cannot hold {size}",
                bytes.len()
            );
            let most = crate::base::limits::DECODED_NUMBERS;
            ensure!(
                so_far.saturating_add(size) <= most,
                Limit,
                "the file would decompress to over {most} bytes"
            );
            let decoded = super::meshopt::decode(view, bytes)?;
            self.decompressed_bytes += size;
            self.decompressed.insert(index, decoded);
        }
        Ok(&self.decompressed[&index])
    }

    fn range(&mut self, index: usize, start: usize, len: usize) -> Result<&[u8]> {
        item(&self.document.buffers, index, "buffer")?;
        let bytes = match self.loaded[index].take() {
            Some(bytes) => bytes,
            None => self.load(index).map_err(|error| error.about(format_args!("buffer {index}")))?,
        };
        let bytes = self.loaded[index].insert(bytes);
        let (end, has) = (start.saturating_add(len), bytes.len());
        bytes
            .get(start..end)
            .ok_or_else(|| error!(Invalid, "it ends at byte {end}, but buffer {index} has {has}"))
    }

    fn load(&mut self, index: usize) -> Result<Cow<'a, [u8]>> {
        let buffer = &self.document.buffers[index];
        let bytes: Cow<[u8]> = match (buffer.uri.as_deref(), self.blob) {
            (None, Some(blob)) if index == 0 => blob.into(),
            (None, _) => return Err(error!(Invalid, "it has no uri, and is not the binary chunk of a GLB")),
            (Some(uri), _) if uri.starts_with("data:") => self.fetch(uri)?.into(),
            (Some(uri), _) => {
                let bytes = self.fetch(uri)?;
                self.outside_bytes += bytes.len();
                let (read, most) = (self.outside_bytes as u64, crate::base::limits::FILE_BYTES);
                ensure!(read <= most, Limit, "the buffers have {read} bytes; the limit is {most}");
                bytes.into()
            }
        };
        let (has, needs) = (bytes.len(), buffer.byte_length);
        ensure!(has + MOST_PADDING >= needs, Invalid, "it is truncated: it has {has} bytes of {needs}");
        Ok(bytes)
    }

    /// The bytes of a data uri, or of a file.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if uri.starts_with("data:") {
            let (kind, data) = uri.split_once(',').unwrap_or_default();
            ensure!(kind.ends_with(";base64"), Invalid, "its data uri is not base64");
            return BASE64.decode(data).map_err(|cause| error!(Invalid, "its base64 is damaged: {cause}"));
        }
        let decoded: Vec<u8> = percent_encoding::percent_decode_str(uri).collect();
        // Some exporters write a `%` in a name as it is.
        self.folder.read(&files::text(&decoded), &[uri])
    }
}
