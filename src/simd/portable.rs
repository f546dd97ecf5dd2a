//! The back end for every target, on `wide`.

use wide::{f32x4, f32x8, i32x8};

use super::{F32x8, LANES, Lanes, Line, Pairs};

/// The same half of four rows, transposed.
#[inline(always)]
fn quarter([a, b, c, d]: [&F32x8; 4], half: usize) -> [f32x4; 4] {
    let of = |row: &F32x8| bytemuck::cast::<_, [f32x4; 2]>(*row)[half];
    f32x4::transpose([of(a), of(b), of(c), of(d)])
}

impl Lanes for f32x8 {
    const STREAMS: bool = false;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        f32x8::splat(value)
    }

    #[inline(always)]
    fn load(from: &F32x8) -> Self {
        f32x8::from_array(from.0)
    }

    #[inline(always)]
    fn store(self) -> F32x8 {
        F32x8(self.to_array())
    }

    #[inline(always)]
    fn unpack(from: &Pairs) -> [Self; 2] {
        let words = i32x8::from_array(from.0);
        [words.round_float(), (words << 16_i32).round_float()]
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
    fn select(self, yes: Self, no: Self) -> Self {
        (self & yes) | (!self & no)
    }

    #[inline(always)]
    fn bits(self) -> u8 {
        self.to_bitmask() as u8
    }

    #[inline(always)]
    fn transpose(rows: [&F32x8; LANES]) -> [Self; LANES] {
        // `f32x8::transpose` moves a float at a time unless the build has AVX.
        let [a, b, c, d, e, f, g, h] = rows;
        let ([i, j, k, l], [m, n, o, p]) = (quarter([a, b, c, d], 0), quarter([e, f, g, h], 0));
        let ([q, r, s, t], [u, v, w, x]) = (quarter([a, b, c, d], 1), quarter([e, f, g, h], 1));
        bytemuck::cast([i, m, j, n, k, o, l, p, q, u, r, v, s, w, t, x])
    }

    #[inline(always)]
    fn scatter(numbers: [Self; 12], out: &mut [f32], stride: usize) {
        let numbers: [F32x8; 12] = bytemuck::cast(numbers);
        let out = &mut out[..7 * stride + 12];
        for (row, [a, b, c, d]) in numbers.as_chunks().0.iter().enumerate() {
            for half in 0..2 {
                for (lane, numbers) in quarter([a, b, c, d], half).iter().enumerate() {
                    out[(4 * half + lane) * stride + 4 * row..][..4].copy_from_slice(numbers.as_array());
                }
            }
        }
    }

    #[inline(always)]
    fn stream(from: &[f32; 16], to: &mut Line) {
        to.0 = *from;
    }
}
