//! The clocks. WebAssembly gives `std` none, so there they come from JavaScript, or not at all.

#[cfg(not(feature = "web"))]
pub(crate) use std::time::{Instant, UNIX_EPOCH};

#[cfg(feature = "web")]
pub(crate) use web_time::{Instant, UNIX_EPOCH};

/// Whether they can be read.
pub(crate) const HAS_CLOCK: bool = cfg!(any(feature = "web", not(target_os = "unknown")));
