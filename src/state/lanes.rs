//! Sets of a batch's lanes, a bit each. Sorting lanes into such sets first keeps later branches predictable.

use wide::{i16x8, i32x4, u16x8};

use crate::base::BATCH;

/// The first `count` lanes, and at least one.
#[inline(always)]
pub(crate) fn first(count: usize) -> u64 {
    u64::MAX >> (BATCH - count.max(1))
}

/// The lanes that pass a test, which is put to all of them.
#[inline(always)]
pub(crate) fn mask(test: impl Fn(usize) -> bool) -> u64 {
    let mut mask = 0;
    for first in (0..BATCH).step_by(4) {
        let passes = [test(first), test(first + 1), test(first + 2), test(first + 3)];
        let four = i32x4::from_array([
            -i32::from(passes[0]),
            -i32::from(passes[1]),
            -i32::from(passes[2]),
            -i32::from(passes[3]),
        ]);
        mask |= u64::from(four.to_bitmask()) << first;
    }
    mask
}

/// The lanes in which the first number is the greater.
#[inline(always)]
pub(crate) fn greater(first: &[u16; BATCH], second: &[u16; BATCH]) -> u64 {
    let [first, second] = bytemuck::cast::<_, [[u16x8; BATCH / 8]; 2]>([*first, *second]);
    first
        .iter()
        .zip(second)
        .rev()
        .fold(0, |mask, (first, second)| mask << 8 | u64::from(first.simd_gt(second).to_bitmask()))
}

/// Divides some lanes into those that have the same key.
#[inline(always)]
pub(crate) fn groups(keys: [u16; BATCH], mut lanes: u64) -> impl Iterator<Item = (usize, u64)> {
    std::iter::from_fn(move || {
        let (key, eights) = (keys[each(lanes).next()?], bytemuck::cast::<_, [i16x8; BATCH / 8]>(keys));
        let same = eights.iter().rev().fold(0, |mask, eight| {
            mask << 8 | u64::from(eight.simd_eq(i16x8::splat(key.cast_signed())).to_bitmask())
        });
        let group = lanes & same;
        lanes &= !same;
        Some((key.into(), group))
    })
}

#[inline(always)]
pub(crate) fn each(mut lanes: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize % BATCH);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub(crate) fn has(lanes: u64, lane: usize) -> bool {
    lanes >> (lane % BATCH) & 1 != 0
}
