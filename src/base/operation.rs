//! The ways in which two poses combine.

use crate::base::error::{Result, ensure};

/// How [`Task::Apply`](crate::Task::Apply) combines a pose with the one beneath it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Moves the lower pose towards the upper. Both are whole poses, or both deltas.
    Blend,
    /// Applies the upper pose, a delta, to the lower: rotations multiply on the right, scales multiply, and the rest
    /// adds.
    Add,
    /// Takes the upper pose, a delta, back out of the lower, which undoes [`Operation::Add`].
    Subtract,
    /// Gives the delta that takes the upper pose to the lower. Both are whole poses.
    Difference,
    /// Blends as [`Operation::Blend`] does, but together with the next `Apply` to the same pose, which is a blend of
    /// either kind. At each joint, each upper pose then has its weight, and the lower pose has what is left.
    BlendWithNext,
}

impl Operation {
    /// Whether the result is a delta, or why these two poses cannot combine.
    pub(crate) fn gives_delta(self, lower_is_delta: bool, upper_is_delta: bool) -> Result<bool> {
        match self {
            Self::Blend | Self::BlendWithNext => same_kind(lower_is_delta, upper_is_delta),
            Self::Add | Self::Subtract => {
                ensure!(
                    upper_is_delta,
                    Invalid,
                    "only an additive pose can be added or taken away; {MAKE_ADDITIVE}"
                );
                Ok(lower_is_delta)
            }
            Self::Difference => {
                ensure!(!lower_is_delta && !upper_is_delta, Invalid, "a difference needs two whole poses");
                Ok(true)
            }
        }
    }
}

const MAKE_ADDITIVE: &str = "give the clip an `additive` reference, or subtract another pose from it";

pub(crate) fn same_kind(is_delta: bool, other_is_delta: bool) -> Result<bool> {
    ensure!(is_delta == other_is_delta, Invalid, "an additive pose cannot be blended with a whole pose");
    Ok(is_delta)
}
