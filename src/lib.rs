//! A data-oriented, job-parallel crowd animation engine.
//!
//! An [`Asset`] and a [definition](def) compile to a [`Rig`]. A [`Crowd`] of that rig gives each character
//! parameters, mixers, state machines, events and root motion, and writes skinning matrices for them all:
//!
//! ```
//! use throng::{Crowd, Space, mannequin};
//!
//! let rig = mannequin::rig()?; // or Rig::load("knight.ron")?
//! let mut crowd = Crowd::new(&rig);
//! let characters = crowd.spawn_many(1_000)?;
//! let speed = crowd.parameter::<f32>("speed")?;
//! let mut poses = rig.pose_buffer(Space::Skinning, crowd.pose_count())?;
//!
//! crowd.set(characters[0], speed, 1.4)?;
//! crowd.update(1.0 / 60.0, &mut poses)?;
//! let matrices = poses.matrices(0); // 3x4, ready to upload
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! Logic writes a *recipe*, a short list of [`Task`]s, and kernels cook it. So a host with logic of its own
//! can hand recipes to an [`Evaluator`], and a server can send them to a client that runs no graph.

mod asset;
mod bytes;
mod clip;
mod crowd;
pub mod def;
mod error;
mod evaluator;
mod exact;
mod files;
mod graph;
mod import;
pub mod limits;
pub mod mannequin;
mod memory;
mod mesh;
mod names;
#[cfg(all(feature = "baked", not(target_os = "unknown")))]
mod output_file;
mod parameter;
mod pose;
mod profile;
mod recipe;
pub mod replication;
mod retarget;
mod rig;
mod simd;
mod skeleton;
mod tag;
mod time;
mod transform;
mod workers;

pub use asset::Asset;
pub use clip::{ClipInfo, Curve, Interpolation, Motion, RawClip, Target, Track};
pub use crowd::{
    Bands, Budget, Character, Command, CommandSender, Crowd, Detail, Event, EventKind, FrameStats, Job, Jobs,
    SlotId, SlotInfo, Snapshot,
};
pub use error::{Error, ErrorKind, Result};
pub use evaluator::{Evaluator, JointSet, Recipes};
pub use graph::{EventKey, LayerId, NodeId, NodeInfo, StateId};
pub use import::{ImportOptions, UpAxis};
pub use mesh::{Mesh, Skin, Vertex};
pub use parameter::{Custom, Parameter, ParameterValue, Trigger};
pub use pose::{Output, PoseBuffer, Space};
pub use profile::Phase;
pub use recipe::{ClipId, MaskId, Operation, Sample, Task};
#[cfg(feature = "rig-file")]
pub use rig::MarkerFile;
pub use rig::Rig;
pub use simd::Simd;
pub use skeleton::{Joint, Skeleton};
pub use time::{Looping, TimeInfo};
pub use transform::{Matrix, Transform};
pub use workers::Execution;

/// Compiles and runs the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/detail.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/parameters.md")]
struct Manual;
