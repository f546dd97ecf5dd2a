//! Where characters' bytes are. No other module knows how they are laid out.

pub(crate) mod batch;
pub(crate) mod character;
pub(crate) mod clock;
pub(crate) mod detail;
pub(crate) mod event;
pub(crate) mod lanes;
pub(crate) mod machines;
pub(crate) mod parameters;
mod pool;
pub(crate) mod storage;
pub(crate) mod world;
