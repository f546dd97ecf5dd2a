//! The back end for every target, on `wide`.

use wide::{f32x4, f32x8, i32x8};

use super::lanes::{Eight, F32x8, LANES, Lanes, Mask, Pairs, TwoEights};

impl Lanes for f32x8 {
    type Mask = Self;
    type Eight = Self;
    type Halves = TwoEights<Self>;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        f32x8::splat(value)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f32x8::sqrt(self)
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn join(first: &F32x8, _: &F32x8) -> Self {
        Self::load(first)
    }

    #[inline(always)]
    fn split(self) -> [F32x8; 2] {
        [self.store(); 2]
    }

    #[inline(always)]
    fn transpose<'a>(row: impl Fn(usize) -> &'a F32x8) -> [Self; LANES] {
        // `f32x8::transpose` moves a float at a time unless the build has AVX.
        let first = [*row(0), *row(1), *row(2), *row(3)];
        let last = [*row(4), *row(5), *row(6), *row(7)];
        let [i, q, j, r, k, s, l, t]: [f32x4; 8] =
            bytemuck::cast(Self::transpose_within_quads(bytemuck::cast(first)));
        let [m, u, n, v, o, w, p, x]: [f32x4; 8] =
            bytemuck::cast(Self::transpose_within_quads(bytemuck::cast(last)));
        bytemuck::cast([i, m, j, n, k, o, l, p, q, u, r, v, s, w, t, x])
    }

    #[inline(always)]
    fn transpose_within_quads(rows: [Self; 4]) -> [Self; 4] {
        let [a, e, b, f, c, g, d, h]: [f32x4; 8] = bytemuck::cast(rows);
        let ([a, b, c, d], [e, f, g, h]) = (f32x4::transpose([a, b, c, d]), f32x4::transpose([e, f, g, h]));
        bytemuck::cast([a, e, b, f, c, g, d, h])
    }

    #[inline(always)]
    fn join_quads(rows: [Self; 4]) -> [Self; 4] {
        let [a, e, b, f, c, g, d, h]: [f32x4; 8] = bytemuck::cast(rows);
        bytemuck::cast([a, b, c, d, e, f, g, h])
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut Self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the caller vouches for the address, and every x86-64 processor has SSE.
        unsafe {
            use std::arch::x86_64::{__m128, _mm_stream_ps};
            let [low, high]: [__m128; 2] = bytemuck::cast(self);
            _mm_stream_ps(to.cast(), low);
            _mm_stream_ps(to.cast::<f32>().add(4), high);
        }
        #[cfg(not(target_arch = "x86_64"))]
        // SAFETY: the caller vouches for the address.
        unsafe {
            to.write(self);
        }
    }

    #[inline(always)]
    fn apart(work: impl FnOnce()) {
        super::backend::apart(work);
    }
}

impl Mask<Self> for f32x8 {
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        (self & yes) | (!self & no)
    }

    #[inline(always)]
    fn bits(self) -> u16 {
        self.to_bitmask() as u16
    }
}

impl Eight for f32x8 {
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        let [a, b, c, d]: [f32x4; 4] = bytemuck::cast([self, other]);
        bytemuck::cast([a.interleave_low(c), b.interleave_low(d), a.interleave_high(c), b.interleave_high(d)])
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> [Self; 2] {
        let words = i32x8::from_array(from.0);
        [words.round_float(), (words << 16_i32).round_float()]
    }
}
