//! The AVX-512 back end, with sixteen lanes.
//!
//! [`Avx512`] is private and is handed out only by [`run`], so its methods execute only where AVX-512 is.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::avx2::{self, Avx2};
use super::lanes::{F32x8, GroupLanes, Halves, Kernel, LANES, Lanes, Mask, Pairs, Register};

pub(super) fn detected() -> bool {
    avx2::detected()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512vl,avx512dq,avx512bw")]
pub(super) fn run(kernel: impl Kernel) {
    kernel.run::<Avx512>();
}

#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512vl,avx512dq,avx512bw")]
fn apart(work: impl FnOnce()) {
    work();
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx512(__m512);

/// Calls intrinsics that touch no memory.
macro_rules! avx512 {
    ($body:expr) => {
        // SAFETY: only `run` hands out `Avx512`, and it requires the instructions.
        unsafe { $body }
    };
}

macro_rules! operators {
    ($($name:ident $method:ident $intrinsic:ident),+) => {$(
        impl $name for Avx512 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(avx512!($intrinsic(self.0, other.0)))
            }
        }
    )+};
}

operators!(
    Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps,
    BitAnd bitand _mm512_and_ps, BitOr bitor _mm512_or_ps, BitXor bitxor _mm512_xor_ps
);

/// The even quads of both, and then the odd ones.
#[inline(always)]
fn deal_quads(a: Avx512, b: Avx512) -> [Avx512; 2] {
    avx512!([Avx512(_mm512_shuffle_f32x4::<0x88>(a.0, b.0)), Avx512(_mm512_shuffle_f32x4::<0xDD>(a.0, b.0))])
}

impl GroupLanes for Avx512 {
    type Eight = Avx2;
    type Halves = Self;
    type Register = Self;

    #[inline(always)]
    fn join(first: &F32x8, last: &F32x8) -> Self {
        let (first, last) = (bytemuck::cast(*first), bytemuck::cast(*last));
        Self(avx512!(_mm512_insertf32x8::<1>(_mm512_castps256_ps512(first), last)))
    }

    #[inline(always)]
    fn split(self) -> [F32x8; 2] {
        bytemuck::cast(self)
    }
}

impl Lanes for Avx512 {
    type Mask = __mmask16;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(avx512!(_mm512_set1_ps(value)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(avx512!(_mm512_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> __mmask16 {
        avx512!(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0))
    }

    #[inline(always)]
    fn transpose_within_quads([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        avx512!({
            let (ab_low, ab_high) = (_mm512_unpacklo_ps(a.0, b.0), _mm512_unpackhi_ps(a.0, b.0));
            let (cd_low, cd_high) = (_mm512_unpacklo_ps(c.0, d.0), _mm512_unpackhi_ps(c.0, d.0));
            [
                Self(_mm512_shuffle_ps::<0x44>(ab_low, cd_low)),
                Self(_mm512_shuffle_ps::<0xEE>(ab_low, cd_low)),
                Self(_mm512_shuffle_ps::<0x44>(ab_high, cd_high)),
                Self(_mm512_shuffle_ps::<0xEE>(ab_high, cd_high)),
            ]
        })
    }

    #[inline(always)]
    fn apart(work: impl FnOnce()) {
        avx512!(apart(work));
    }
}

impl Register for Avx512 {
    #[inline(always)]
    fn transpose<'a>(row: impl Fn(usize) -> &'a F32x8) -> [Self; LANES] {
        let [a, e] = deal_quads(Self::join(row(0), row(4)), Self::join(row(8), row(12)));
        let [b, f] = deal_quads(Self::join(row(1), row(5)), Self::join(row(9), row(13)));
        let [c, g] = deal_quads(Self::join(row(2), row(6)), Self::join(row(10), row(14)));
        let [d, h] = deal_quads(Self::join(row(3), row(7)), Self::join(row(11), row(15)));
        let (low, high) =
            (Self::transpose_within_quads([a, b, c, d]), Self::transpose_within_quads([e, f, g, h]));
        [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
    }

    #[inline(always)]
    fn join_quads([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let ([ab_even, ab_odd], [cd_even, cd_odd]) = (deal_quads(a, b), deal_quads(c, d));
        let ([first, third], [second, fourth]) = (deal_quads(ab_even, cd_even), deal_quads(ab_odd, cd_odd));
        [first, second, third, fourth]
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut Self) {
        // SAFETY: the caller vouches for the address, and `run` for the instruction.
        unsafe { _mm512_stream_ps(to.cast(), self.0) }
    }
}

impl Mask<Avx512> for __mmask16 {
    #[inline(always)]
    fn select(self, yes: Avx512, no: Avx512) -> Avx512 {
        Avx512(avx512!(_mm512_mask_blend_ps(self, no.0, yes.0)))
    }

    #[inline(always)]
    fn bits(self) -> u16 {
        self
    }
}

impl Halves for Avx512 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Lanes::splat(value)
    }

    #[inline(always)]
    fn load(from: &[F32x8; 2]) -> Self {
        bytemuck::cast(*from)
    }

    #[inline(always)]
    fn store(self) -> [F32x8; 2] {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> Self {
        avx512!({
            let words = _mm512_broadcast_i32x8(bytemuck::cast(*from));
            Self(_mm512_cvtepi32_ps(_mm512_mask_slli_epi32::<16>(words, 0xFF00, words)))
        })
    }

    #[inline(always)]
    fn sum(self) -> Self {
        self + Self(avx512!(_mm512_shuffle_f32x4::<0x4E>(self.0, self.0)))
    }
}
