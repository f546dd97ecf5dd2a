//! Which batches work in a frame, on which threads, and where their poses go.

pub(crate) mod bands;
pub(crate) mod camera;
pub(crate) mod events;
pub(crate) mod instances;
pub(crate) mod posing;
mod sharing;
pub(crate) mod stats;
pub(crate) mod work;
pub(crate) mod workers;
pub(crate) mod writes;
