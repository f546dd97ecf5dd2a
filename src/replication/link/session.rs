//! The numbers that tell one sender or receiver from those before it.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::clock::{HAS_CLOCK, UNIX_EPOCH};

/// The session of every packet of version 1.
pub(super) const NO_SESSION: u64 = 0;

/// A number above every earlier one of this process; and as it comes from the clock, above those of a process that it
/// replaces.
pub(super) fn new_id() -> u64 {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    LATEST.fetch_max(microseconds(), Ordering::Relaxed);
    LATEST.fetch_add(1, Ordering::Relaxed) + 1
}

fn microseconds() -> u64 {
    if HAS_CLOCK { UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64) } else { 0 }
}

/// A packet in one word. Each session counts from a place of its own, so that a late number is not taken for another's.
pub(crate) fn packet_number(session: u64, sequence: u64) -> u32 {
    const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
    ((session.wrapping_mul(SCATTER) >> 32) as u32).wrapping_add(sequence as u32)
}
