//! The AVX2 back end. `wide` fixes its instructions when compiled, so it cannot serve a default
//! x86-64 build here.
//!
//! [`Avx2`] is private and is handed out only by [`run`], so its methods execute only where AVX2 is.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use super::{F32x8, Kernel, LANES, Lanes, Line, Pairs};

pub(super) fn detected() -> bool {
    is_x86_feature_detected!("avx2")
}

#[target_feature(enable = "avx2")]
pub(super) fn run(kernel: impl Kernel) {
    kernel.run::<Avx2>();
    fence();
}

pub(super) fn has_more_registers() -> bool {
    is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vl")
}

/// [`run`] with the 32 registers of AVX-512, so that the same eight lanes are spilled less.
#[target_feature(enable = "avx2,avx512f,avx512vl")]
pub(super) fn run_with_more_registers(kernel: impl Kernel) {
    kernel.run::<Avx2>();
    fence();
}

pub(super) fn has_bit_instructions() -> bool {
    is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn compiled<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Streaming stores are weakly ordered until fenced.
#[inline(always)]
fn fence() {
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _mm_sfence() }
}

#[derive(Clone, Copy)]
struct Avx2(__m256);

/// Calls intrinsics that touch no memory.
macro_rules! avx2 {
    ($body:expr) => {
        // SAFETY: only the two `run`s name `Avx2`, and they require the instructions.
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

/// Transposes the 4x4 matrix in each half.
#[inline(always)]
fn transpose_halves([a, b, c, d]: [Avx2; 4]) -> [Avx2; 4] {
    avx2!({
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
        [
            Avx2(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
            Avx2(_mm256_shuffle_ps::<0xEE>(ab_low, cd_low)),
            Avx2(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
            Avx2(_mm256_shuffle_ps::<0xEE>(ab_high, cd_high)),
        ]
    })
}

/// The same half of two rows, side by side.
#[inline(always)]
fn join(low: &F32x8, high: &F32x8, half: usize) -> Avx2 {
    let [low, high]: [&[__m128; 2]; 2] = [bytemuck::cast_ref(low), bytemuck::cast_ref(high)];
    Avx2(avx2!(_mm256_set_m128(high[half], low[half])))
}

impl Lanes for Avx2 {
    const STREAMS: bool = true;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(avx2!(_mm256_set1_ps(value)))
    }

    #[inline(always)]
    fn load(from: &F32x8) -> Self {
        Self(bytemuck::cast(*from))
    }

    #[inline(always)]
    fn store(self) -> F32x8 {
        bytemuck::cast(self.0)
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> [Self; 2] {
        let words: __m256i = bytemuck::cast(*from);
        avx2!([Self(_mm256_cvtepi32_ps(words)), Self(_mm256_cvtepi32_ps(_mm256_slli_epi32::<16>(words)))])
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
    fn select(self, yes: Self, no: Self) -> Self {
        Self(avx2!(_mm256_blendv_ps(no.0, yes.0, self.0)))
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        avx2!(_mm256_movemask_ps(self.0)) as u8
    }

    #[inline(always)]
    fn transpose([a, b, c, d, e, f, g, h]: [&F32x8; LANES]) -> [Self; LANES] {
        let low = transpose_halves([join(a, e, 0), join(b, f, 0), join(c, g, 0), join(d, h, 0)]);
        let high = transpose_halves([join(a, e, 1), join(b, f, 1), join(c, g, 1), join(d, h, 1)]);
        [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
    }

    #[inline(always)]
    fn scatter(n: [Self; 12], out: &mut [f32], stride: usize) {
        assert!(stride <= u32::MAX as usize && 7 * stride + 12 <= out.len());
        let out = out.as_mut_ptr();
        let rows = [
            transpose_halves([n[0], n[1], n[2], n[3]]),
            transpose_halves([n[4], n[5], n[6], n[7]]),
            transpose_halves([n[8], n[9], n[10], n[11]]),
        ];
        for (row, lanes) in rows.into_iter().enumerate() {
            for (lane, numbers) in lanes.into_iter().enumerate() {
                // SAFETY: the farthest store ends at `7 * stride + 12`, which the assertion keeps within
                // `out`; the store needs no alignment.
                unsafe {
                    let low = out.add(lane * stride + 4 * row);
                    _mm256_storeu2_m128(low.add(4 * stride), low, numbers.0);
                }
            }
        }
    }

    #[inline(always)]
    fn stream(from: &[f32; 16], to: &mut Line) {
        let (from, to) = (from.as_ptr(), to.0.as_mut_ptr());
        // SAFETY: both hold 16 floats and `Line` is aligned to 64 bytes. Kernels never read or rewrite a
        // line that they have streamed, and `run` fences before anyone else can.
        unsafe {
            _mm256_stream_ps(to, _mm256_loadu_ps(from));
            _mm256_stream_ps(to.add(8), _mm256_loadu_ps(from.add(8)));
        }
    }
}
