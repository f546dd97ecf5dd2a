//! Lanes of `f32`, their back ends, and the choice between those at run time.
//!
//! Every operation is correctly rounded IEEE arithmetic, with no fused or approximate forms, so all
//! back ends give the same bits. Storage is in groups of eight, whatever the width of the registers.

#![allow(unsafe_code, reason = "instructions are chosen at run time")]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod backend;
mod float_mode;
mod geometry;
mod group_quat;
mod lanes;
mod lines;
mod math;
mod portable;

pub use backend::Simd;
pub(crate) use backend::{Backend, fence, prefetch};
pub(crate) use float_mode::with_standard_floats;
pub(crate) use group_quat::GroupQuat;
pub(crate) use lanes::{
    Eight, F32x8, GroupLanes, Halves, Kernel, LANES, Lanes, Line, MOST_LANES, Mask, Pairs, Register,
};
pub(crate) use lines::{FOUR, LONGEST_HEAD, LineWriter, SPAN};
pub(crate) use math::{Affine, Quat, Vec3};
