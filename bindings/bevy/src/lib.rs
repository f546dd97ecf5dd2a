//! Crowds of animated characters for Bevy, with no entities for joints.
//!
//! Add [`ThrongPlugin`], and give an entity a [`Character`]:
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_throng::{Character, ThrongPlugin};
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn((Character(assets.load("knight.ron")), Transform::from_xyz(2.0, 0.0, 0.0)));
//! }
//!
//! App::new().add_plugins((DefaultPlugins, ThrongPlugin::default())).add_systems(Startup, spawn).run();
//! ```
//!
//! Your own components [set its parameters](ThrongAppExt), its markers and states raise [`CharacterEvent`]s, root
//! motion moves its `Transform`, and a child with a [`Socket`] rides on a joint. [`Crowds`] reaches the rest of
//! [`throng`].

mod asset;
mod character;
mod crowds;
mod events;
mod execution;
mod loader;
mod members;
#[cfg(feature = "render")]
mod model;
mod parameters;
mod placement;
mod plugin;
mod poses;
mod reload;
#[cfg(feature = "render")]
mod render;
mod replicated;
mod schedule;
mod sockets;
mod step;

pub use asset::RigAsset;
pub use character::{Adopt, Character};
pub use crowds::Crowds;
pub use events::CharacterEvent;
pub use members::CrowdMember;
pub use parameters::ThrongAppExt;
pub use placement::ManualRootMotion;
pub use plugin::ThrongPlugin;
#[cfg(feature = "render")]
pub use render::{FullDetail, LevelsOfDetail, Tint};
pub use replicated::ReplicatedCrowd;
pub use schedule::ThrongSystems;
pub use sockets::Socket;
pub use throng;

/// Compiles the examples in the manual.
#[cfg(all(doctest, feature = "render"))]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
