//! Decodes an image, for a host that has no decoder of its own.

use image::{ImageFormat, ImageReader, RgbaImage};

use super::image::Image;
use crate::base::error::{Error, Result, error};

/// A decoded [`Image`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pixels {
    /// The width and height of the decoded image, in pixels.
    pub size: [u32; 2],
    /// The pixels in rows from the top left, each as red, green and blue in sRGB, and alpha.
    pub rgba: Vec<[u8; 4]>,
}

impl Image {
    /// Decodes the image, and halves it until neither side is over `most_side` pixels. It needs the `decode-images`
    /// feature.
    ///
    /// # Errors
    /// Fails if the image is damaged, or is a TIFF, DDS or KTX2 file.
    pub fn decode(&self, most_side: u32) -> Result<Pixels> {
        let whole = self.decode_whole()?;
        let mut pixels = Pixels { size: whole.dimensions().into(), rgba: whole.as_chunks().0.to_vec() };
        drop(whole);
        while pixels.size.iter().any(|&side| side > most_side.max(1)) {
            pixels = pixels.halved();
        }
        Ok(pixels)
    }

    /// The same picture as a PNG or a JPEG, which every program reads. It is decoded to be sure that it is whole.
    #[cfg(feature = "export")]
    pub(crate) fn portable(&self) -> Result<Self> {
        let whole = self.decode_whole()?;
        if matches!(self.media_type(), "image/png" | "image/jpeg") {
            return Ok(self.clone());
        }
        let mut png = std::io::Cursor::new(Vec::new());
        whole.write_to(&mut png, ImageFormat::Png).map_err(|cause| self.refusal(&cause))?;
        Self::new(self.name(), png.into_inner())
    }

    fn decode_whole(&self) -> Result<RgbaImage> {
        let (name, kind) = (self.name(), self.media_type());
        let format = ImageFormat::from_mime_type(kind).filter(ImageFormat::reading_enabled);
        let format =
            format.ok_or_else(|| error!(Unsupported, "image {name:?} is {kind}, which is not decoded"))?;
        let (mut reader, mut limits) = (
            ImageReader::with_format(std::io::Cursor::new(self.bytes()), format),
            image::Limits::no_limits(),
        );
        // The size that was checked bounds the memory, whatever else the file goes on to claim.
        [limits.max_image_width, limits.max_image_height] = self.size().map(Some);
        reader.limits(limits);
        Ok(reader.decode().map_err(|cause| self.refusal(&cause))?.into_rgba8())
    }

    fn refusal(&self, cause: &image::ImageError) -> Error {
        error!(Invalid, "image {:?} cannot be decoded: {cause}", self.name())
    }
}

impl Pixels {
    /// Returns the levels of a mipmap, from these pixels down to a single pixel.
    #[must_use]
    pub fn mipmap(self) -> Vec<Self> {
        std::iter::successors(Some(self), |level| (level.size != [1, 1]).then(|| level.halved())).collect()
    }

    /// Half as wide and as high, rounded down, but at least 1.
    fn halved(&self) -> Self {
        let ([width, height], size) = (self.size, self.size.map(|side| (side / 2).max(1)));
        let mean = |x: u32, y: u32| {
            let four = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| {
                let (column, row) = ((2 * x + right).min(width - 1), (2 * y + down).min(height - 1));
                self.rgba[(row * width + column) as usize].map(u32::from)
            });
            let sum = |term: &dyn Fn(&[u32; 4]) -> u32| four.iter().map(term).sum::<u32>();
            // What is cut out has almost no say in the colour, or edges would darken.
            let weight = sum(&|pixel| pixel[3] + 1);
            let color = |channel| (sum(&|pixel| pixel[channel] * (pixel[3] + 1)) + weight / 2) / weight;
            [color(0), color(1), color(2), (sum(&|pixel| pixel[3]) + 2) / 4].map(|value| value as u8)
        };
        Self { size, rgba: (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| mean(x, y))).collect() }
    }
}
