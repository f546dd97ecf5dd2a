//! The kernels that turn recipes into poses. They know nothing of graphs or crowds.
//!
//! Sampling and blending run with lanes across the joints of one character, so loads are contiguous
//! whatever it plays. Modifiers and the hierarchy run with lanes across characters, so no lane waits for a parent.

mod blend;
mod buffer;
mod consensus;
mod cook;
mod encode;
mod format;
mod hierarchy;
mod instance;
mod joint_set;
mod lane_pose;
mod locals;
mod modify;
mod output;
mod plan;
mod reduced;
mod sample;
mod skins;
mod spread;
mod staging;
mod step;
mod tables;

pub use buffer::PoseBuffer;
pub(crate) use cook::{Cooking, PoseScratch};
pub use format::{Encoding, Format, Space};
pub use instance::Instance;
pub use joint_set::JointSet;
pub use output::Output;
pub(crate) use output::{Identity, Portion};
pub(crate) use reduced::Plans;
pub(crate) use skins::SkinLayout;
pub use skins::SkinPlace;
pub(crate) use spread::Spread;
pub(crate) use tables::{PoseTables, Window};
