//! Gathers the images that an asset's meshes use, each once, within the limits.

use std::collections::HashMap;

use crate::asset::{Asset, Image};
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::def::import::ImportOptions;

pub(super) struct Images {
    /// By the file's own number: the index in the asset, or `None` for one that is broken.
    known: HashMap<usize, Option<usize>>,
    bytes: u64,
    pixels: u64,
    is_wanted: bool,
}

impl Images {
    pub fn new(options: &ImportOptions) -> Self {
        Self { known: HashMap::new(), bytes: 0, pixels: 0, is_wanted: !options.is_for_clips }
    }

    /// The index of the file's image of that number, which is loaded the first time. A broken one is a warning.
    pub fn index(
        &mut self,
        asset: &mut Asset,
        (number, name): (usize, &str),
        load: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Option<usize> {
        if self.is_wanted && !self.known.contains_key(&number) {
            let index = match self.load(name, load) {
                Ok(image) => {
                    asset.images.push(image);
                    Some(asset.images.len() - 1)
                }
                Err(error) => {
                    asset.warnings.push(format!("image {name:?} gives way to a plain colour: {error}"));
                    None
                }
            };
            self.known.insert(number, index);
        }
        self.known.get(&number).copied().flatten()
    }

    fn load(&mut self, name: &str, load: impl FnOnce() -> Result<Vec<u8>>) -> Result<Image> {
        self.check()?;
        let bytes = load()?;
        self.bytes += bytes.len() as u64;
        self.check()?;
        let image = Image::new(name, bytes)?;
        self.pixels += image.size().map(u64::from).iter().product::<u64>();
        self.check().map(|()| image)
    }

    fn check(&self) -> Result<()> {
        let (bytes, pixels) = (limits::IMAGE_BYTES, limits::IMAGE_PIXELS);
        let fits = self.bytes <= bytes && self.pixels <= pixels;
        ensure!(fits, Limit, "the limit for an asset's images is {bytes} bytes and {pixels} pixels in all");
        Ok(())
    }
}
