//! The AVX2 back end. `wide` fixes its instructions when compiled, so it cannot serve a default
//! x86-64 build here.
//!
//! [`Avx2`] reaches a kernel only by way of [`run`] or AVX-512's, so its methods execute only where AVX2 is.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::lanes::{Eight, F32x8, GroupLanes, Kernel, LANES, Lanes, Mask, Pairs, Register, TwoEights};

pub(super) fn detected() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run(kernel: impl Kernel) {
    kernel.run::<Avx2>();
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn compiled<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn apart(work: impl FnOnce()) {
    work();
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Avx2(__m256);

/// Calls intrinsics that touch no memory.
macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: only the two `run`s hand out `Avx2`, and they require the instructions.
        unsafe { $body }
    };
}

macro_rules! operators {
    ($($name:ident $method:ident $intrinsic:ident),+) => {$(
        impl $name for Avx2 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(avx2!($intrinsic(self.0, other.0)))
            }
        }
    )+};
}

operators!(
    Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps,
    BitAnd bitand _mm256_and_ps, BitOr bitor _mm256_or_ps, BitXor bitxor _mm256_xor_ps
);

/// The same quad of two rows, side by side.
#[inline(always)]
fn quads(low: &F32x8, high: &F32x8, quad: usize) -> Avx2 {
    let [low, high]: [&[__m128; 2]; 2] = [bytemuck::cast_ref(low), bytemuck::cast_ref(high)];
    Avx2(avx2!(_mm256_set_m128(high[quad], low[quad])))
}

impl GroupLanes for Avx2 {
    type Eight = Self;
    type Halves = TwoEights<Self>;
    type Register = Self;

    #[inline(always)]
    fn join(first: &F32x8, _: &F32x8) -> Self {
        Self::load(first)
    }

    #[inline(always)]
    fn split(self) -> [F32x8; 2] {
        [self.store(); 2]
    }
}

impl Lanes for Avx2 {
    type Mask = Self;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(avx2!(_mm256_set1_ps(value)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(avx2!(_mm256_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> Self {
        Self(avx2!(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn transpose_within_quads([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        avx2!({
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
            [
                Self(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
                Self(_mm256_shuffle_ps::<0xEE>(ab_low, cd_low)),
                Self(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
                Self(_mm256_shuffle_ps::<0xEE>(ab_high, cd_high)),
            ]
        })
    }

    #[inline(always)]
    fn apart(work: impl FnOnce()) {
        avx2!(apart(work));
    }
}

impl Register for Avx2 {
    #[inline(always)]
    fn transpose<'a>(row: impl Fn(usize) -> &'a F32x8) -> [Self; LANES] {
        let [a, b, c, d, e, f, g, h] = [row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)];
        let low =
            Self::transpose_within_quads([quads(a, e, 0), quads(b, f, 0), quads(c, g, 0), quads(d, h, 0)]);
        let high =
            Self::transpose_within_quads([quads(a, e, 1), quads(b, f, 1), quads(c, g, 1), quads(d, h, 1)]);
        [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
    }

    #[inline(always)]
    fn join_quads([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        avx2!([
            Self(_mm256_permute2f128_ps::<0x20>(a.0, b.0)),
            Self(_mm256_permute2f128_ps::<0x20>(c.0, d.0)),
            Self(_mm256_permute2f128_ps::<0x31>(a.0, b.0)),
            Self(_mm256_permute2f128_ps::<0x31>(c.0, d.0)),
        ])
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut Self) {
        // SAFETY: the caller vouches for the address, and `run` for the instruction.
        unsafe { _mm256_stream_ps(to.cast(), self.0) }
    }
}

impl Mask<Self> for Avx2 {
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        Self(avx2!(_mm256_blendv_ps(no.0, yes.0, self.0)))
    }

    #[inline(always)]
    fn bits(self) -> u16 {
        avx2!(_mm256_movemask_ps(self.0)) as u16
    }
}

impl Eight for Avx2 {
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        avx2!([Self(_mm256_unpacklo_ps(self.0, other.0)), Self(_mm256_unpackhi_ps(self.0, other.0))])
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> [Self; 2] {
        let words: __m256i = bytemuck::cast(*from);
        avx2!([Self(_mm256_cvtepi32_ps(words)), Self(_mm256_cvtepi32_ps(_mm256_slli_epi32::<16>(words)))])
    }
}
