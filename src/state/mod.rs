//! Where characters' bytes are.

pub(crate) mod batch;
pub(crate) mod detail;
pub(crate) mod event;
pub(crate) mod lanes;
pub(crate) mod storage;
