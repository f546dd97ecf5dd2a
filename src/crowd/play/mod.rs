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
mod slots;
mod walk;

pub(super) use machine::{Step, Travel};
pub(super) use paces::{Paces, Pacing};
pub(super) use phase::interval_of;
pub(super) use player::Voice;
pub(super) use reader::Reader;
pub(super) use slots::{Actor, LEAVING_TICKS, weights};
pub(super) use walk::Span;
