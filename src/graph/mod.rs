//! The compiled graph: tables that the simulation reads and never changes, and in `compile` what makes them.
//!
//! Each state becomes three things: [`MixRule`]s, which turn parameters into weights; a tree of [`Timer`]s, which
//! time flows down; and a tree of [`Pose`]s, which writes the recipe.

mod compile;
mod dot;
mod edge_info;
mod edges;
mod event_track;
mod geometry;
mod ids;
mod mixers;
mod modifier_feeds;
mod outline;
pub(crate) mod parameter;
pub(crate) mod schema;
mod sugar;
mod sync;
mod tables;
mod timers;

pub(crate) use compile::{Library, MaskInfo, check_size, compile};
pub(crate) use dot::dot;
pub use edge_info::EdgeInfo;
pub(crate) use edges::{Edge, EdgeTarget, Goal, Machine, Odds, Start, Test};
pub(crate) use event_track::{Cue, CueKind, EventTrack, MarkerPart, TRACK_BITS, TrackMarker};
pub(crate) use geometry::{Compass, Spoke, Triangles, angle};
pub use ids::{EventKey, LayerId, StateId};
pub(crate) use ids::{Name, Names};
pub(crate) use mixers::{Input, MixRule, WeightList};
pub(crate) use modifier_feeds::{Feed, FootColumns, GroundColumns, ModifierFeed, NOT_DRAWN, StateSet};
pub use outline::{NodeId, NodeInfo};
pub(crate) use outline::{NodeWeight, View};
pub(crate) use sync::{INTERVAL, Role, Segment, SyncNode};
pub(crate) use tables::{Foresight, Graph, Layer, Link, MachineInstance, Nest, Pose, State};
pub(crate) use timers::{Course, Factor, Hold, IndependentMixer, NodeTimers, Pick, Release, Timer};
