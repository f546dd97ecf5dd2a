//! Clips: the raw type, the compiler, and the compiled keys.

#[cfg(feature = "baked")]
mod baked;
mod compile;
mod extract;
mod fit;
mod fold;
mod heading;
mod info;
pub(crate) mod keys;
mod layout;
mod pace;
mod parallel;
mod plants;
mod root;
mod source;
mod survey;
mod times;

pub(crate) use compile::compile;
pub(crate) use extract::extract;
pub(crate) use fold::Bind;
pub use info::ClipInfo;
pub(crate) use layout::Layout;
pub(crate) use pace::velocity_from_feet;
pub(crate) use parallel::try_map;
pub(crate) use plants::foot_plants;
pub(crate) use root::RootTrack;
pub(crate) use source::{ExactPose, Source};
