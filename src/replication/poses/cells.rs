//! Room for many recipes, each in a cell as wide as the largest needs.

use crate::base::bits::SLACK_BYTES;
use crate::base::error::{Result, error};
use crate::simd::prefetch;

/// Most recipes fit this. Cells double when one does not.
const LEAST_WIDTH: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Cells {
    /// A cell is followed by the next or by slack, so that its bits are quick to read.
    bytes: Vec<u8>,
    lens: Vec<u32>,
    width: usize,
}

impl Cells {
    /// Makes room for that many cells of that many bytes. The system gives pages only as they are first written.
    #[inline]
    pub fn reserve(&mut self, count: usize, len: usize) -> Result<()> {
        if count <= self.lens.len() && len <= self.width { Ok(()) } else { self.grow(count, len) }
    }

    #[cold]
    fn grow(&mut self, count: usize, len: usize) -> Result<()> {
        let doubled = |own: usize, wanted: usize| if wanted <= own { own } else { wanted.max(2 * own) };
        let (count, width) = (doubled(self.lens.len(), count), doubled(self.width, len.max(LEAST_WIDTH)));
        let bytes = bytemuck::try_zeroed_vec(count.saturating_mul(width).saturating_add(SLACK_BYTES));
        let (Ok(bytes), Ok(lens)) = (bytes, bytemuck::try_zeroed_vec(count)) else {
            return Err(error!(Limit, "no memory for {count} recipes of {width} bytes"));
        };
        let old = std::mem::replace(self, Self { bytes, lens, width });
        (0..old.lens.len())
            .filter(|&cell| old.lens[cell] > 0)
            .for_each(|cell| self.set(cell, old.get(cell).own()));
        Ok(())
    }

    #[inline(always)]
    pub fn get(&self, cell: usize) -> Body<'_> {
        Body { bytes: &self.bytes[cell * self.width..], len: self.lens[cell] as usize }
    }

    /// Asks for the start of each of some cells.
    #[inline(always)]
    pub fn prefetch(&self, cells: std::ops::Range<usize>) {
        cells.for_each(|cell| {
            prefetch(self.bytes.get(cell * self.width..=cell * self.width).unwrap_or_default())
        });
    }

    #[inline(always)]
    pub fn set(&mut self, cell: usize, bytes: &[u8]) {
        self.bytes[cell * self.width..][..self.width][..bytes.len()].copy_from_slice(bytes);
        self.lens[cell] = bytes.len() as u32;
    }
}

/// A character's recipe and its choices of meshes, at the start of more bytes that mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    pub bytes: &'a [u8],
    pub len: usize,
}

impl<'a> Body<'a> {
    #[inline(always)]
    pub fn own(self) -> &'a [u8] {
        &self.bytes[..self.len]
    }
}
