//! Numbers of any width, packed from the lowest bit of the first byte.

/// The most bits that are put, or peeked at, at once.
const MOST_BITS: u32 = 56;
/// A writer needs this many bytes beyond the last that it fills, and a reader is quickest with them.
pub(crate) const SLACK_BYTES: usize = 8;
/// The bits that give the length of a [word](BitWriter::put_word).
const LENGTH_BITS: u32 = 5;

/// That many of the lowest bits.
#[inline(always)]
pub(crate) fn low_bits(bits: u32) -> u64 {
    (1 << bits) - 1
}

/// At least [`MOST_BITS`] bits from a position on. Past the end they are zeros.
#[inline(always)]
pub(crate) fn peek(bytes: &[u8], position: usize) -> u64 {
    let window = match bytes.get(position / 8..position / 8 + 8).and_then(<[u8]>::first_chunk) {
        Some(eight) => u64::from_le_bytes(*eight),
        None => last_bytes(bytes, position / 8),
    };
    window >> (position % 8)
}

#[cold]
#[inline(never)]
fn last_bytes(bytes: &[u8], first: usize) -> u64 {
    bytes.iter().skip(first).rev().fold(0, |window, &byte| window << 8 | u64::from(byte))
}

/// Makes small differences of either sign small numbers.
#[inline(always)]
pub(crate) fn zigzag(difference: u32) -> u32 {
    difference << 1 ^ (difference.cast_signed() >> 31).cast_unsigned()
}

/// Undoes [`zigzag`].
#[inline(always)]
pub(crate) fn unzigzag(number: u32) -> u32 {
    number >> 1 ^ (number & 1).wrapping_neg()
}

/// Writes into bytes that have room for all that it is given, and [`SLACK_BYTES`] more. It has no branch to mispredict.
pub(crate) struct BitWriter<'a> {
    bytes: &'a mut [u8],
    position: usize,
    /// The bits of the byte that is not yet full.
    held: u64,
}

impl<'a> BitWriter<'a> {
    /// One that goes on from a position in bits, and clears the rest of that byte.
    #[inline(always)]
    pub fn at(bytes: &'a mut [u8], position: usize) -> Self {
        bytes[position / 8] &= low_bits(position as u32 % 8) as u8;
        Self { held: bytes[position / 8].into(), bytes, position }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.position
    }

    /// `value` must fit in the bits, of which there are up to [`MOST_BITS`].
    #[inline(always)]
    pub fn put(&mut self, value: impl Into<u64>, bits: u32) {
        let (first, taken) = (self.position / 8, self.position as u32 % 8);
        let window = self.held | value.into() << taken;
        self.bytes[first..first + 8].copy_from_slice(&window.to_le_bytes());
        self.held = window >> ((taken + bits) & !7);
        self.position += bits as usize;
    }

    /// A word above 0, as its length less one, and its bits below the highest.
    #[inline(always)]
    pub fn put_positive(&mut self, word: u32) {
        let rest = (word | 1).ilog2();
        self.put((u64::from(word) & low_bits(rest)) << LENGTH_BITS | u64::from(rest), LENGTH_BITS + rest);
    }

    /// A bit that says whether a word is above 0, and if so the word.
    #[inline(always)]
    pub fn put_word(&mut self, word: u32) {
        self.put(word > 0, 1);
        if word > 0 {
            self.put_positive(word);
        }
    }

    /// A word, in fewer bits the nearer it is to one that the reader has.
    #[inline(always)]
    pub fn put_near(&mut self, word: u32, known: u32) {
        self.put_word(zigzag(word.wrapping_sub(known)));
    }

    /// Some of the bits of other bytes.
    #[inline(always)]
    pub fn copy(&mut self, from: &[u8], mut range: std::ops::Range<usize>) {
        while !range.is_empty() {
            let bits = range.len().min(MOST_BITS as usize) as u32;
            self.put(peek(from, range.start) & low_bits(bits), bits);
            range.start += bits as usize;
        }
    }

    /// Pads to a whole byte with zeros.
    #[inline(always)]
    pub fn align(&mut self) {
        self.put(0_u32, self.position.wrapping_neg() as u32 % 8);
    }
}

/// Past the end it reads zeros, and [`BitReader::len`] says so.
pub(crate) struct BitReader<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl<'a> BitReader<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Up to 32 bits.
    #[inline(always)]
    pub fn take(&mut self, bits: u32) -> u32 {
        let value = peek(self.bytes, self.position) & low_bits(bits);
        self.position += bits as usize;
        value as u32
    }

    #[inline(always)]
    pub fn take_flag(&mut self) -> bool {
        self.take(1) == 1
    }

    /// Undoes [`BitWriter::put_positive`].
    #[inline(always)]
    pub fn take_positive(&mut self) -> u32 {
        let rest = self.take(LENGTH_BITS);
        1 << rest | self.take(rest)
    }

    /// Undoes [`BitWriter::put_word`].
    #[inline(always)]
    pub fn take_word(&mut self) -> u32 {
        if self.take_flag() { self.take_positive() } else { 0 }
    }

    /// Undoes [`BitWriter::put_near`].
    #[inline(always)]
    pub fn take_near(&mut self, known: u32) -> u32 {
        known.wrapping_add(unzigzag(self.take_word()))
    }

    /// Skips to a whole byte.
    #[inline(always)]
    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// The bytes read so far, if they were all there.
    #[inline(always)]
    pub fn len(&self) -> Option<usize> {
        Some(self.position.div_ceil(8)).filter(|&len| len <= self.bytes.len())
    }
}
