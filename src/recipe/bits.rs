//! Numbers of any width up to 32 bits, packed from the lowest bit of the first byte.

pub(super) const WEIGHT_BITS: u32 = 10;
pub(super) const FULL_WEIGHT: u32 = (1 << WEIGHT_BITS) - 1;

/// Appends to a vector.
pub(crate) struct BitWriter<'a> {
    bytes: &'a mut Vec<u8>,
    held: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, held: 0, count: 0 }
    }

    /// `value` must fit.
    #[inline(always)]
    pub fn put(&mut self, value: u32, bits: u32) {
        self.held |= u64::from(value) << self.count;
        self.count += bits;
        if self.count >= 32 {
            self.bytes.extend_from_slice(&(self.held as u32).to_le_bytes());
            (self.held, self.count) = (self.held >> 32, self.count - 32);
        }
    }

    /// Pads to a whole byte with zeros.
    #[inline(always)]
    pub fn finish(self) {
        let len = self.bytes.len() + self.count.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&(self.held as u32).to_le_bytes());
        self.bytes.truncate(len);
    }
}

/// Past the end it reads zeros, and [`BitReader::finish`] says so.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    #[inline(always)]
    pub fn take(&mut self, bits: u32) -> u32 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let window = match rest.first_chunk() {
            Some(eight) => u64::from_le_bytes(*eight),
            None => rest.iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        let value = (window >> (self.position % 8)) & ((1 << bits) - 1);
        self.position += bits as usize;
        value as u32
    }

    /// The bytes read, if they were all there.
    #[inline(always)]
    pub fn finish(self) -> Option<usize> {
        Some(self.position.div_ceil(8)).filter(|&len| len <= self.bytes.len())
    }
}
