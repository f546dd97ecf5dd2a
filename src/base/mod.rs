//! What every other module builds on: errors, ids, time, transforms, limits and bytes.

pub(crate) mod bits;
pub(crate) mod bytes;
pub(crate) mod chance;
pub(crate) mod clock;
pub(crate) mod divisible;
pub(crate) mod error;
pub(crate) mod exact;
pub(crate) mod files;
pub(crate) mod ids;
pub mod limits;
pub(crate) mod memory;
pub(crate) mod motion;
pub(crate) mod names;
pub(crate) mod operation;
#[cfg(all(feature = "baked", not(target_os = "unknown")))]
pub(crate) mod output_file;
pub(crate) mod profile;
pub(crate) mod rounding;
pub(crate) mod store;
pub(crate) mod tag;
pub(crate) mod time;
pub(crate) mod transform;
pub(crate) mod warning;

/// The characters that are stored together and worked on together.
pub(crate) const BATCH: usize = 64;
