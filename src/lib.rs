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
mod base;
mod builtin;
mod clip;
mod crowd;
pub mod def;
mod evaluator;
#[cfg(feature = "export")]
pub mod export;
mod graph;
mod ground;
mod humanoid;
mod import;
pub mod mannequin;
mod modifier;
mod pose;
mod recipe;
pub mod replication;
mod retarget;
mod rig;
mod schedule;
mod sim;
mod simd;
mod skinning;
mod state;

#[cfg(feature = "decode-images")]
pub use asset::Pixels;
pub use asset::{
    Alpha, Asset, Curve, Image, Interpolation, Joint, Mesh, Morph, MorphOffset, RawClip, Skeleton, Skin,
    Target, Texture, Track, Vertex, Wrap,
};
pub use base::error::{Error, ErrorKind, Result};
pub use base::ids::{ClipId, MaskId};
pub use base::limits;
pub use base::motion::Motion;
pub use base::operation::Operation;
pub use base::profile::Phase;
#[cfg(feature = "rig-file")]
pub use base::store::Files;
pub use base::time::{Looping, TimeInfo};
pub use base::transform::{Matrix, Transform};
pub use clip::ClipInfo;
pub use crowd::{Command, CommandSender, Crowd, Job, Jobs, SlotInfo, Snapshot};
pub use def::import::{ImportOptions, UpAxis};
pub use evaluator::{Evaluator, Recipes};
pub use graph::parameter::{Custom, Parameter, ParameterValue, Trigger};
pub use graph::{EdgeInfo, EventKey, LayerId, NodeId, NodeInfo, StateId};
pub use ground::HeightGrid;
pub use humanoid::Humanoid;
pub use pose::{Encoding, Format, Instance, JointSet, Output, PoseBuffer, SkinPlace, Space};
pub use recipe::{Sample, Task};
#[cfg(feature = "baked")]
pub use rig::BakedMeshes;
#[cfg(feature = "rig-file")]
pub use rig::MarkerFile;
pub use rig::Rig;
pub use schedule::bands::Bands;
pub use schedule::camera::Camera;
pub use schedule::posing::Budget;
pub use schedule::stats::FrameStats;
pub use schedule::workers::Execution;
pub use sim::ground::Ground;
pub use simd::Simd;
pub use skinning::{SkinnedVertex, Skinner};
pub use state::character::Character;
pub use state::detail::Detail;
pub use state::event::{Event, EventKind, SlotId};

/// Compiles and runs the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/detail.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/meshes.md")]
#[doc = include_str!("../docs/modifiers.md")]
#[doc = include_str!("../docs/outputs.md")]
#[doc = include_str!("../docs/parameters.md")]
#[doc = include_str!("../docs/replication.md")]
struct Manual;
