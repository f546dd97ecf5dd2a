//! Finds the ground under each foot from the host's heights.
//!
//! No pose is made for it. Each clip's footprints are found once, and a character's are a blend of those. A planted
//! foot stands on the ground of its print, and a swinging one goes from that to the ground of the next. So it is on a
//! stair's tread when it lands, with nothing to smooth.

mod footprints;
mod grid;
mod probe;
mod strides;
mod tread;

pub(crate) use footprints::Footprints;
pub use grid::HeightGrid;
pub(crate) use probe::{GroundScratch, Probe};
