//! Sets of a batch's lanes, a bit each. Sorting lanes into such sets first keeps later branches predictable.

use crate::base::BATCH;

/// The first `count`, of at least one.
#[inline(always)]
pub(crate) fn first(count: usize) -> u64 {
    u64::MAX >> (BATCH - count.max(1))
}

/// Those that pass a test, which is put to all of them.
#[inline(always)]
pub(crate) fn mask(test: impl Fn(usize) -> bool) -> u64 {
    let mut passes = [0_u8; BATCH];
    for (lane, passes) in passes.iter_mut().enumerate() {
        *passes = test(lane).into();
    }
    // The product gathers the low bit of each of eight bytes in its top byte.
    let eights = passes.as_chunks().0.iter().rev();
    eights.fold(0, |mask, &eight| {
        mask << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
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

/// Each key that some lanes have, with those that have it.
pub(crate) struct Groups {
    left: u64,
    keys: [u16; BATCH],
}

impl Groups {
    #[inline(always)]
    pub fn new(lanes: u64, key: impl Fn(usize) -> u16) -> Self {
        Self { left: lanes, keys: std::array::from_fn(key) }
    }
}

impl Iterator for Groups {
    type Item = (usize, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, u64)> {
        let key = self.keys[each(self.left).next()?];
        let group = self.left & mask(|lane| self.keys[lane] == key);
        self.left &= !group;
        Some((key.into(), group))
    }
}
