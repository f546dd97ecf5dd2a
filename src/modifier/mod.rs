//! Compiled modifiers: the tables that their kernels read, and what makes them.
//!
//! All joints and directions here are *folded*, as [the clips'](crate::clip::Layout::folds) rotations are. That is the
//! same skeleton with other axes, so the kernels need not know of it.

pub(crate) mod chains;
mod compile;
mod inputs;
mod links;
mod tables;

pub(crate) use compile::compile;
pub(crate) use inputs::{Field, InputSource, LARGEST_GROUND, Quantity, STEEPEST_SLOPE};
pub(crate) use links::Link;
pub(crate) use tables::{
    Feet, Kind, Limb, LookAt, Modifier, ModifierTarget, Modifiers, Operand, Override, TwoBone,
};
