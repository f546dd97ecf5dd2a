//! The time phase: through each character's layers and their machines, and down their states' timers.

mod arrival;
mod coast;
mod ending;
mod group;
mod hearing;
mod machine;
mod paces;
mod phase;
mod player;
mod reader;
pub(crate) mod recipe;
mod slots;
pub(crate) mod smoothing;
mod walk;
pub(crate) mod weights;

pub(crate) use machine::{Step, Travel};
pub(crate) use paces::{Paces, Pacing};
pub(crate) use phase::interval_of;
pub(crate) use player::Voice;
pub(crate) use reader::Reader;
pub(crate) use slots::{Actor, LEAVING_TICKS, weights};
pub(crate) use walk::Span;
