//! Clips: the raw type, the compiler, and the compiled keys.

#[cfg(feature = "baked")]
mod baked;
mod compile;
mod fit;
mod fold;
mod heading;
mod info;
pub(crate) mod keys;
mod layout;
mod plants;
mod raw;
pub(crate) mod resample;
mod root;
mod source;
mod survey;
mod times;

pub(crate) use compile::compile;
pub(crate) use fold::Bind;
pub use info::ClipInfo;
pub(crate) use layout::Layout;
pub(crate) use plants::foot_plants;
pub(crate) use raw::Side;
pub use raw::{Curve, Interpolation, RawClip, Target, Track};
pub use root::Motion;
pub(crate) use root::{Extraction, RootTrack};
pub(crate) use source::{ExactPose, Source};
