//! Chance as a pure function of a character's seed and of the occasion, so that it has no state to save or to share.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Multiples of the golden ratio lie far apart, and leave room to count on from each.
const STRIDE: u32 = 0x9e37_79b9;

/// The occasion that a machine beneath a mixer counts from, when its holder was entered on that one.
pub(crate) fn first_occasion(holder: u32) -> u32 {
    holder.wrapping_mul(STRIDE)
}

/// The seed of a character that the host has given none. A row's first character has the row itself.
pub(crate) fn default_seed(row: u32, generation: u32) -> u32 {
    row.wrapping_add(generation.wrapping_sub(1).wrapping_mul(STRIDE))
}

/// What a draw is for. It comes from a name, so that adding to a rig changes no other draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Purpose(u64);

impl Purpose {
    pub fn named(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }

    /// A number from 0 up to 1, which is another for each seed and occasion.
    pub fn draw(self, seed: u32, occasion: u32) -> f64 {
        let input = u64::from(seed) << 32 | u64::from(occasion);
        (xxh3_64_with_seed(&u128::from(input).to_le_bytes(), self.0) >> 11) as f64 / (1_u64 << 53) as f64
    }
}
