//! A character's state as differences from a baseline that both ends have. `docs/formats.md` gives the grammar.

use std::hint::select_unpredictable;

use super::cells::Body;
use crate::base::bits::{BitReader, BitWriter, SLACK_BYTES, low_bits, peek, unzigzag, zigzag};
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::base::motion::Placement;
use crate::base::rounding::Rounding;
use crate::recipe::Number;
use crate::state::lanes;

pub(super) const LARGEST_POSITION: f32 = 1e30;
const PLACE_WORDS: usize = 6;
/// The bits that say how large a number's difference is.
const SIZE_BITS: u32 = 2;

/// A character's place in the world as whole numbers: its position, heading, scale and count of teleports. All are 0 at
/// the origin.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Place([u32; PLACE_WORDS]);

impl Place {
    pub const ORIGIN: Self = Self([0; PLACE_WORDS]);

    #[inline(always)]
    pub fn new(Placement { world, scale }: Placement, teleports: u8, rounding: Rounding) -> Self {
        let [x, y, z, yaw] = rounding.codes_of(world);
        Self([x, y, z, yaw, scale.to_bits().wrapping_sub(1_f32.to_bits()), teleports.into()])
    }

    /// Undoes [`Place::new`], for numbers that may be any.
    #[inline]
    pub fn resolve(self, rounding: Rounding) -> Result<(Placement, u8)> {
        let [x, y, z, yaw, scale, teleports] = self.0;
        let scale = f32::from_bits(scale.wrapping_add(1_f32.to_bits()));
        let world = rounding.world_of([x, y, z, yaw]);
        let is_sound = bytemuck::cast::<_, [f32; 4]>(world).iter().all(|own| own.abs() <= LARGEST_POSITION);
        ensure!(is_sound, Invalid, "{world:?} is out of range");
        ensure!(scale > 0.0 && scale <= limits::SCALE, Invalid, "a scale is {scale}");
        Ok((Placement { world, scale }, teleports as u8))
    }

    #[inline(always)]
    pub fn put(&self, baseline: &Self, out: &mut BitWriter) {
        // Most of them seldom change.
        let changed = (0..PLACE_WORDS)
            .fold(0_u32, |bits, index| bits | u32::from(self.0[index] != baseline.0[index]) << index);
        out.put(changed, PLACE_WORDS as u32);
        for index in lanes::each(changed.into()) {
            out.put_positive(zigzag(self.0[index].wrapping_sub(baseline.0[index])));
        }
    }

    #[inline(always)]
    pub fn take(mut baseline: Self, input: &mut BitReader) -> Self {
        for index in lanes::each(input.take(PLACE_WORDS as u32).into()) {
            baseline.0[index] = baseline.0[index].wrapping_add(unzigzag(input.take_positive()));
        }
        baseline
    }
}

/// Guesses how far each number has moved from the baseline's. Clips that play in step move on by the same share of
/// their lengths, so a time is guessed to move as the last one did; any other number, not at all.
#[derive(Default)]
struct Forecast {
    /// In units of which a clip has 2 to the 32.
    advance: u32,
}

impl Forecast {
    #[inline(always)]
    fn guess(&self, number: Number) -> u32 {
        let spare = u32::BITS - number.bits();
        select_unpredictable(number.is_time(), self.advance.wrapping_add(1 << spare >> 1) >> spare, 0)
    }

    #[inline(always)]
    fn learn(&mut self, number: Number, change: u32) {
        self.advance =
            select_unpredictable(number.is_time(), change << (u32::BITS - number.bits()), self.advance);
    }
}

/// The width of a difference of each size, between two numbers of that many bits.
const fn width(bits: u32, size: u32) -> u32 {
    match size {
        0 => 0,
        1 if bits > 3 => 3,
        2 if bits > 3 => (2 * bits).div_ceil(3),
        _ => bits,
    }
}

/// By a number's bits, the widths of each size.
static WIDTHS: [[u8; 4]; 32] = {
    let (mut table, mut index) = ([[0; 4]; 32], 0);
    while index < 32 * 4 {
        table[index / 4][index % 4] = width(index as u32 / 4, index as u32 % 4) as u8;
        index += 1;
    }
    table
};

/// The most bytes that a body of that length takes, in either way.
pub(super) fn most_bytes(len: usize) -> usize {
    (1 + SIZE_BITS as usize) * len
}

#[inline(always)]
pub(super) fn put_whole(body: Body, out: &mut BitWriter) {
    out.put_positive(body.len as u32);
    out.copy(body.bytes, 0..8 * body.len);
}

/// Undoes [`put_whole`], and appends the body. It is not yet checked.
pub(super) fn take_whole(input: &mut BitReader, out: &mut Vec<u8>) -> Result<()> {
    let (len, first) = (input.take_positive() as usize, out.len());
    ensure!(len <= input.bytes.len(), Invalid, "a recipe of {len} bytes is longer than its packet");
    out.resize(first + len + SLACK_BYTES, 0);
    BitWriter::at(&mut out[first..], 0).copy(input.bytes, input.position..input.position + 8 * len);
    input.position += 8 * len;
    out.truncate(first + len);
    Ok(())
}

/// Writes how a body's numbers differ from those of a baseline of the same shape.
#[inline(always)]
pub(super) fn put_differences(body: Body, numbers: &[Number], baseline: Body, out: &mut BitWriter) {
    let mut forecast = Forecast::default();
    // With one length, one test of it serves both.
    let len = body.len + SLACK_BYTES;
    let (body, baseline) = (&body.bytes[..len], &baseline.bytes[..len]);
    for &number in numbers {
        let change = (peek(body, number.start()) as u32).wrapping_sub(peek(baseline, number.start()) as u32);
        let (miss, spare) = (change.wrapping_sub(forecast.guess(number)), u32::BITS - number.bits());
        let miss = zigzag(((miss << spare).cast_signed() >> spare).cast_unsigned());
        let widths = &WIDTHS[number.bits() as usize];
        let size = u32::from(miss > 0) + u32::from(miss >> widths[1] > 0) + u32::from(miss >> widths[2] > 0);
        out.put(miss << SIZE_BITS | size, SIZE_BITS + u32::from(widths[size as usize % 4]));
        forecast.learn(number, change);
    }
}

/// Undoes [`put_differences`], and appends the body. `numbers` are those of the baseline. It is not yet checked.
pub(super) fn take_differences(input: &mut BitReader, baseline: Body, numbers: &[Number], out: &mut Vec<u8>) {
    let (first, mut forecast) = (out.len(), Forecast::default());
    out.resize(first + baseline.len + SLACK_BYTES, 0);
    let mut body = BitWriter::at(&mut out[first..], 0);
    for &number in numbers {
        body.copy(baseline.bytes, body.position()..number.start());
        let width = WIDTHS[number.bits() as usize][input.take(SIZE_BITS) as usize];
        let change = forecast.guess(number).wrapping_add(unzigzag(input.take(width.into())));
        let value = peek(baseline.bytes, number.start()).wrapping_add(change.into());
        body.put(value & low_bits(number.bits()), number.bits());
        forecast.learn(number, change);
    }
    body.copy(baseline.bytes, body.position()..8 * baseline.len);
    out.truncate(first + baseline.len);
}
