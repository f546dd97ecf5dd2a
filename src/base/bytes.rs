//! What every binary format here is made of: little-endian numbers, a header, and a checksum at the end.

use crate::base::error::{Error, Result, ensure, error};

const CHECKSUM_BYTES: usize = 4;

/// The start of a file or packet: a tag, and one byte of version.
#[derive(Debug)]
pub(crate) struct BinaryFormat {
    pub name: &'static str,
    pub tag: &'static [u8],
    pub version: u8,
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    (xxhash_rust::xxh3::xxh3_64(bytes) as u32).to_le_bytes()
}

impl BinaryFormat {
    pub const TRAILER: usize = CHECKSUM_BYTES;

    /// Empties `out` and starts it.
    pub fn begin(&self, out: &mut Vec<u8>) {
        out.clear();
        out.extend_from_slice(self.tag);
        out.push(self.version);
    }

    pub fn seal(out: &mut Vec<u8>) {
        out.extend_from_slice(&checksum(out));
    }

    /// [`BinaryFormat::seal`], for bytes that end with room for it.
    pub fn seal_in_place(bytes: &mut [u8]) {
        let (body, sum) = bytes.split_at_mut(bytes.len() - CHECKSUM_BYTES);
        sum.copy_from_slice(&checksum(body));
    }

    /// Checks the tag, the version and the checksum, and returns what lies between.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Reader<'a>> {
        let (name, start) = (self.name, self.tag.len() + 1);
        ensure!(self.tag.iter().zip(bytes).all(|(a, b)| a == b), Invalid, "this is not a {name}");
        ensure!(
            bytes.len() >= start + CHECKSUM_BYTES,
            Invalid,
            "the {name} is cut short, at {} bytes",
            bytes.len()
        );
        let (version, known) = (bytes[start - 1], self.version);
        ensure!(
            (1..=known).contains(&version),
            Unsupported,
            "the {name} is of version {version}; this throng reads up to {known}"
        );
        let (body, sum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        // A fuzzer could never guess a checksum, and so would test nothing behind it.
        ensure!(
            cfg!(fuzzing) || checksum(body) == sum,
            Invalid,
            "the {name} is damaged or cut short: its checksum is wrong"
        );
        Ok(Reader { bytes: body, position: start, version })
    }
}

/// Appends to a vector.
pub(crate) trait Writer {
    /// Seven bits a byte, lowest first.
    fn number(&mut self, number: impl Into<u64>);
    fn word(&mut self, word: u32);

    fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    /// Small magnitudes of either sign take few bytes.
    fn signed(&mut self, number: i64) {
        self.number((number << 1 ^ number >> 63).cast_unsigned());
    }

    fn float(&mut self, float: f32) {
        self.word(float.to_bits());
    }

    fn double(&mut self, double: f64) {
        self.word(double.to_bits() as u32);
        self.word((double.to_bits() >> 32) as u32);
    }

    fn text(&mut self, text: &str);

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.count(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    /// A count, and the items as they lie in memory.
    #[cfg(feature = "baked")]
    fn array<T: bytemuck::Pod>(&mut self, items: &[T]);
}

impl Writer for Vec<u8> {
    #[inline]
    fn number(&mut self, number: impl Into<u64>) {
        let mut number = number.into();
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn word(&mut self, word: u32) {
        self.extend_from_slice(&word.to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.extend_from_slice(text.as_bytes());
    }

    #[cfg(feature = "baked")]
    fn array<T: bytemuck::Pod>(&mut self, items: &[T]) {
        const { assert!(cfg!(target_endian = "little"), "baked rigs need a little-endian target") };
        self.count(items.len());
        self.extend_from_slice(bytemuck::cast_slice(items));
    }
}

/// Reads what a [`Writer`] wrote, and trusts none of it.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Of the format, as the bytes give it.
    pub version: u8,
}

impl<'a> Reader<'a> {
    /// One for bytes that have no header of their own.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, version: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// Says where reading had got to.
    #[cold]
    pub fn locate(&self, error: Error) -> Error {
        error.about(format_args!("at byte {}", self.position))
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let bytes = self.rest().get(..len).ok_or_else(|| error!(Invalid, "the data ends too soon"))?;
        self.position += len;
        Ok(bytes)
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return T::try_from(number)
                    .map_err(|_| error!(Invalid, "the number {number} is out of range"));
            }
        }
        Err(error!(Invalid, "a number does not end"))
    }

    /// A count of items that take at least `each` bytes, so that it can size an allocation.
    pub fn count(&mut self, each: usize) -> Result<usize> {
        let (count, left) = (self.number::<usize>()?, self.rest().len());
        ensure!(
            count.saturating_mul(each) <= left,
            Invalid,
            "{count} items cannot fit in the {left} bytes that are left"
        );
        Ok(count)
    }

    /// An index into something of that length.
    #[inline]
    pub fn index(&mut self, len: usize, what: &str) -> Result<usize> {
        let index = self.number()?;
        ensure!(index < len, Invalid, "{what} {index} is not among the {len} that there are");
        Ok(index)
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.number::<u64>().map(|number| (number >> 1).cast_signed() ^ -(number & 1).cast_signed())
    }

    #[inline]
    pub fn word(&mut self) -> Result<u32> {
        self.take(4).map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    /// A float whose magnitude is at most `most`.
    #[inline]
    pub fn float(&mut self, most: f32) -> Result<f32> {
        let float = f32::from_bits(self.word()?);
        ensure!(float.abs() <= most, Invalid, "the number {float} is out of range");
        Ok(float)
    }

    pub fn double(&mut self, most: f64) -> Result<f64> {
        let double = f64::from_bits(u64::from(self.word()?) | u64::from(self.word()?) << 32);
        ensure!(double.abs() <= most, Invalid, "the number {double} is out of range");
        Ok(double)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        let len = self.count(1)?;
        std::str::from_utf8(self.take(len)?).map_err(|_| error!(Invalid, "a name is not UTF-8"))
    }

    /// Reads a count and that many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count(1)?).map(|_| item(self)).collect()
    }

    #[cfg(feature = "baked")]
    pub fn array<T: bytemuck::Pod>(&mut self) -> Result<Vec<T>> {
        let count = self.count(size_of::<T>())?;
        self.take(count * size_of::<T>()).map(bytemuck::pod_collect_to_vec)
    }

    /// An array of items that are all finite floats.
    #[cfg(feature = "baked")]
    pub fn floats<T: bytemuck::Pod>(&mut self) -> Result<Vec<T>> {
        let items = self.array()?;
        ensure!(
            bytemuck::cast_slice::<T, f32>(&items).iter().fold(true, |all, float| all & float.is_finite()),
            Invalid,
            "a number is not finite"
        );
        Ok(items)
    }

    pub fn finish(&self) -> Result<()> {
        ensure!(self.rest().is_empty(), Invalid, "{} bytes are left over", self.rest().len());
        Ok(())
    }
}
