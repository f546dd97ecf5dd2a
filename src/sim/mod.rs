//! The parameter and time phases of a batch, and the recipes that come of them.
//!
//! There are two ways to step a machine. In most steps nothing happens but that its clocks move on, and `lanes`
//! moves those for the whole batch. Where a clock would reach a boundary, a fade would end or an edge may fire,
//! the `walker` steps that one machine instead. It can do everything, and gives the same bits. A machine beneath a
//! mixer is stepped after its state's other nodes, in either way.

mod advance;
mod advance_sync;
mod arrival;
mod cover;
mod edges;
mod ending;
mod events;
mod explain;
mod fades;
pub(crate) mod ground;
mod group;
mod lanes;
mod lookahead;
mod machine;
mod mixers;
mod modifier_inputs;
mod nested;
mod nested_lanes;
mod nested_step;
pub(crate) mod parameters;
mod planner;
mod playheads;
pub(crate) mod presence;
pub(crate) mod recipe;
mod seek;
mod sleep;
mod slot;
mod smoothing;
mod standing;
mod starts;
mod step;
mod time_info;
mod transitions;
mod travel;
mod walk;
mod walker;

pub(crate) use arrival::new_batch;
pub(crate) use explain::explain;
pub(crate) use fades::LEAVING_TICKS;
pub(crate) use machine::{MachineMut, MachineRef};
pub(crate) use mixers::weigh;
pub(crate) use slot::{SlotRef, weight_of, weighted};
pub(crate) use step::Stepper;
