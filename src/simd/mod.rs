//! Eight `f32` lanes, their back ends, and the choice between those at run time.
//!
//! Every operation is correctly rounded IEEE arithmetic, with no fused or approximate forms, so all
//! back ends give the same bits.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
mod float_mode;
mod math;
mod portable;

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};

pub(crate) use float_mode::with_standard_floats;
pub(crate) use math::{Affine, Quat, Vec3};

pub(crate) const LANES: usize = 8;

/// Eight floats in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct F32x8(pub [f32; LANES]);

/// Eight pairs of 16-bit integers in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Pairs(pub [i32; LANES]);

/// One cache line of floats.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [f32; 16]);

/// Eight floats in registers. Comparisons give all ones or all zeros in each lane.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// Whether [`Lanes::stream`] goes round the cache.
    const STREAMS: bool;

    fn splat(value: f32) -> Self;
    fn load(from: &F32x8) -> Self;
    fn store(self) -> F32x8;
    /// Each whole word, and its low half moved to the top, as floats.
    fn unpack(from: &Pairs) -> [Self; 2];
    fn sqrt(self) -> Self;
    fn less_than(self, other: Self) -> Self;

    /// `yes` where `self` is all ones, otherwise `no`.
    fn select(self, yes: Self, no: Self) -> Self;
    /// One bit a lane, from a comparison.
    fn bits(self) -> u8;
    /// Lane `j` of result `i` is lane `i` of `rows[j]`.
    fn transpose(rows: [&F32x8; LANES]) -> [Self; LANES];
    /// Writes the twelve numbers of lane `i` to `out[i * stride..]`.
    fn scatter(numbers: [Self; 12], out: &mut [f32], stride: usize);
    /// Copies a line that will not be read soon. It is settled when [`Simd::run`] returns.
    fn stream(from: &[f32; 16], to: &mut Line);

    #[inline(always)]
    fn magnitude(self) -> Self {
        self & Self::splat(f32::from_bits(u32::MAX >> 1))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        other.less_than(self).select(other, self)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.less_than(other).select(other, self)
    }
}

/// Work written once for every back end.
///
/// `run` and all that it calls with lanes must be `#[inline(always)]`, and must not put lanes in
/// closures: only inlined code is compiled with the back end's instructions.
pub(crate) trait Kernel {
    fn run<L: Lanes>(self);
}

/// Which instructions the kernels use. The results are the same bits either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The fastest that this processor has: AVX2 where it is found, otherwise the portable back end.
    #[default]
    Auto,
    /// What the build's target always has: SSE2, NEON or wasm SIMD.
    Portable,
}

impl Simd {
    /// The back end that this choice gives here: `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Auto && avx2::detected() {
            return "avx2";
        }
        "portable"
    }

    pub(crate) fn run(self, kernel: impl Kernel) {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Auto && avx2::detected() {
            if avx2::has_more_registers() {
                // SAFETY: the processor has AVX2, AVX-512F and AVX-512VL, as just checked.
                return unsafe { avx2::run_with_more_registers(kernel) };
            }
            // SAFETY: the processor has AVX2, as just checked.
            return unsafe { avx2::run(kernel) };
        }
        kernel.run::<wide::f32x8>();
    }

    /// Runs plain code with the back end's instructions, which need fewer to do the same. As in a [`Kernel`], only what
    /// is inlined gets them, so the closure too must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn compiled<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Auto && avx2::detected() && avx2::has_bit_instructions() {
            // SAFETY: the processor has AVX2, BMI1, BMI2 and POPCNT, as just checked.
            return unsafe { avx2::compiled(work) };
        }
        apart(work)
    }
}

/// Keeps the portable copy of some work out of its caller.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Hints that the items will be needed soon.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "it is only a hint"))]
pub(crate) fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(items).div_ceil(size_of::<Line>())).map(|line| line * size_of::<Line>()) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().cast::<i8>().wrapping_add(offset)) };
    }
}
