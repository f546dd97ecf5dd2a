//! Images, kept as their files encode them.

use std::fmt;
use std::sync::Arc;

use imagesize::ImageType;

use crate::base::error::{Result, ensure, error};
use crate::base::limits;

/// The bytes of an image file, whose header has been checked. A clone shares them.
#[derive(Clone, PartialEq)]
pub struct Image {
    name: String,
    bytes: Arc<[u8]>,
    media_type: &'static str,
    size: [u32; 2],
}

impl Image {
    /// Creates an image from the bytes of a PNG, JPEG, WebP, TGA, BMP, TIFF, DDS or KTX2 file. It reads only their
    /// header.
    ///
    /// # Errors
    /// Fails if the bytes are in none of those formats, the header is damaged, or a side is 0 or past
    /// [`limits::IMAGE_SIDE`].
    pub fn new(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Result<Self> {
        let bytes = bytes.into();
        let media_type = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Webp) => "image/webp",
            Ok(ImageType::Tga) => "image/x-tga",
            Ok(ImageType::Bmp) => "image/bmp",
            Ok(ImageType::Tiff) => "image/tiff",
            Ok(ImageType::Dds(_)) => "image/vnd-ms.dds",
            Ok(ImageType::Ktx2) => "image/ktx2",
            _ => {
                return Err(error!(
                    Unsupported,
                    "it is not a PNG, JPEG, WebP, TGA, BMP, TIFF, DDS or KTX2 file"
                ));
            }
        };
        let imagesize::ImageSize { width, height } = imagesize::blob_size(&bytes)
            .map_err(|_| error!(Invalid, "its header is damaged or cut short"))?;
        let most = limits::IMAGE_SIDE;
        ensure!(width.min(height) > 0, Invalid, "it has no pixels");
        ensure!(
            width.max(height) <= most,
            Limit,
            "it is {width} by {height} pixels; the limit is {most} a side"
        );
        Ok(Self { name: name.into(), bytes, media_type, size: [width as u32, height as u32] })
    }

    /// Returns the image's name in the asset, or its path there. This is the asset's own text, and may not be safe as a
    /// file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the bytes of the whole image file, still encoded.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the image's format, such as `image/png`.
    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    /// Returns the image's width and height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut image = f.debug_struct("Image");
        image.field("name", &self.name).field("media_type", &self.media_type).field("size", &self.size);
        image.finish_non_exhaustive()
    }
}
