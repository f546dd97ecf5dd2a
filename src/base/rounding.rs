//! World transforms on a grid, as whole numbers whose differences are small.

use crate::base::error::{Result, ensure};
use crate::base::motion::Motion;

/// The bits of a float after its point.
const FRACTION_BITS: u32 = 23;
const FINEST_STEP: f32 = 1e-6;
const COARSEST_STEP: f32 = 1e3;
/// Headings are in 4,096ths of a radian, which is a quarter of a millimetre at a metre.
const HEADING: Rounding = Rounding(127 + FRACTION_BITS as u8 - 12);
/// The last of those before pi.
const LARGEST_HEADING: f32 = 12_867.0 / 4_096.0;

/// The step of the grid, which is a power of two; by default there is no grid.
///
/// It holds the exponent of the first float whose neighbours are a step apart. Numbers below that float are counted
/// in steps, and from there on in floats, so none is out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rounding(pub u8);

impl Rounding {
    /// The coarsest whose step is at most that; none for 0.
    pub fn with_step(step: f32) -> Result<Self> {
        ensure!(
            step == 0.0 || (FINEST_STEP..=COARSEST_STEP).contains(&step),
            Invalid,
            "the step is {step}; it must be from {FINEST_STEP} to {COARSEST_STEP}, or 0 for no rounding"
        );
        let exponent = (step.to_bits() >> FRACTION_BITS) + FRACTION_BITS;
        Ok(if step == 0.0 { Self::default() } else { Self(exponent as u8) })
    }

    #[inline(always)]
    pub fn is_exact(self) -> bool {
        self.0 == 0
    }

    /// The nearest transform on the grid.
    #[inline(always)]
    pub fn round(self, world: Motion) -> Motion {
        if self.is_exact() { world } else { self.world_of(self.codes_of(world)) }
    }

    /// The whole numbers of the nearest position and heading.
    #[inline(always)]
    pub fn codes_of(self, world: Motion) -> [u32; 4] {
        let [x, y, z] = world.translation.map(|number| self.code_of(number));
        let yaw = match self.is_exact() {
            true => self.code_of(world.yaw),
            false => HEADING.code_of(world.yaw.clamp(-LARGEST_HEADING, LARGEST_HEADING)),
        };
        [x, y, z, yaw]
    }

    /// Undoes [`Rounding::codes_of`]. Codes that it never gives may not be finite.
    #[inline(always)]
    pub fn world_of(self, [x, y, z, yaw]: [u32; 4]) -> Motion {
        let heading = if self.is_exact() { self } else { HEADING };
        Motion { translation: [x, y, z].map(|code| self.number_of(code)), yaw: heading.number_of(yaw) }
    }

    #[inline(always)]
    fn threshold(self) -> u32 {
        u32::from(self.0) << FRACTION_BITS
    }

    #[inline(always)]
    fn code_of(self, number: f32) -> u32 {
        let (size, threshold) = (number.abs(), f32::from_bits(self.threshold()));
        let count = if self.is_exact() {
            size.to_bits()
        } else if size < threshold {
            (size + threshold).to_bits() - self.threshold()
        } else {
            size.to_bits() - self.threshold() + (1 << FRACTION_BITS)
        };
        count ^ (number.to_bits().cast_signed() >> 31).cast_unsigned()
    }

    #[inline(always)]
    fn number_of(self, code: u32) -> f32 {
        let count = code ^ (code.cast_signed() >> 31).cast_unsigned();
        let size = if self.is_exact() {
            f32::from_bits(count)
        } else if count < 1 << FRACTION_BITS {
            f32::from_bits(self.threshold() + count) - f32::from_bits(self.threshold())
        } else {
            f32::from_bits((count - (1 << FRACTION_BITS) + self.threshold()).min(f32::INFINITY.to_bits()))
        };
        f32::from_bits(size.to_bits() | code & 1 << 31)
    }
}
