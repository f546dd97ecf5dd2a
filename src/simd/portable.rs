//! The back end for every target, on `wide`.

use wide::{f32x4, f32x8, i32x8};

use super::lanes::{Eight, F32x8, GroupLanes, LANES, Lanes, Mask, Pairs, Register, TwoEights};

impl GroupLanes for f32x8 {
    type Eight = Self;
    type Halves = TwoEights<Self>;
    type Register = f32x4;

    #[inline(always)]
    fn join(first: &F32x8, _: &F32x8) -> Self {
        Self::load(first)
    }

    #[inline(always)]
    fn split(self) -> [F32x8; 2] {
        [self.store(); 2]
    }
}

/// What is the same for one register and for a pair.
macro_rules! arithmetic {
    () => {
        type Mask = Self;

        #[inline(always)]
        fn splat(value: f32) -> Self {
            Self::splat(value)
        }

        #[inline(always)]
        fn sqrt(self) -> Self {
            Self::sqrt(self)
        }

        #[inline(always)]
        fn less_than(self, other: Self) -> Self {
            self.simd_lt(other)
        }

        #[inline(always)]
        fn apart(work: impl FnOnce()) {
            super::backend::apart(work);
        }
    };
}

macro_rules! masks {
    ($($lanes:ty),+) => {$(
        impl Mask<Self> for $lanes {
            #[inline(always)]
            fn select(self, yes: Self, no: Self) -> Self {
                (self & yes) | (!self & no)
            }

            #[inline(always)]
            fn bits(self) -> u16 {
                self.to_bitmask() as u16
            }
        }
    )+};
}

masks!(f32x4, f32x8);

impl Lanes for f32x8 {
    arithmetic!();

    #[inline(always)]
    fn transpose_within_quads(rows: [Self; 4]) -> [Self; 4] {
        let [a, e, b, f, c, g, d, h]: [f32x4; 8] = bytemuck::cast(rows);
        let ([a, b, c, d], [e, f, g, h]) = (f32x4::transpose([a, b, c, d]), f32x4::transpose([e, f, g, h]));
        bytemuck::cast([a, e, b, f, c, g, d, h])
    }
}

impl Lanes for f32x4 {
    arithmetic!();

    #[inline(always)]
    fn transpose_within_quads(rows: [Self; 4]) -> [Self; 4] {
        Self::transpose(rows)
    }
}

impl Register for f32x4 {
    #[inline(always)]
    fn transpose<'a>(row: impl Fn(usize) -> &'a F32x8) -> [Self; LANES] {
        let [a, e, b, f, c, g, d, h]: [Self; 8] = bytemuck::cast([*row(0), *row(1), *row(2), *row(3)]);
        bytemuck::cast([Self::transpose([a, b, c, d]), Self::transpose([e, f, g, h])])
    }

    #[inline(always)]
    fn join_quads(rows: [Self; 4]) -> [Self; 4] {
        rows
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut Self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the caller vouches for the address, and every x86-64 processor has SSE.
        unsafe {
            std::arch::x86_64::_mm_stream_ps(to.cast(), bytemuck::cast(self));
        }
        #[cfg(not(target_arch = "x86_64"))]
        // SAFETY: the caller vouches for the address.
        unsafe {
            to.write(self);
        }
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
