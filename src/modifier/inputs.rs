//! The numbers of a recipe that modifiers read.

use std::ops::Range;

use crate::def::Vector;

/// Steeper ground counts as this rise over run, which is 63 degrees.
pub(crate) const STEEPEST_SLOPE: f32 = 2.0;
/// The most that the ground's plane is above or below the character's origin, in lengths of a leg.
pub(crate) const LARGEST_GROUND: f32 = 2.0;

/// What some neighbouring inputs stand for, which decides how they are sent and interpolated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    /// A point, a translation or a scale.
    Vector,
    /// A unit quaternion.
    Rotation,
    /// The plane under one foot, in model space: its height at the origin, and its slopes along x and z.
    Ground { leg_length: f32 },
    /// What a foot is moved by along x and z, to be clear of an edge.
    Shift { leg_length: f32 },
    /// How far the hips stay down between steps on uneven ground.
    Crouch { leg_length: f32 },
}

impl Quantity {
    /// What follows a field's name in the name of each of its inputs.
    pub fn suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Vector => &[".x", ".y", ".z"],
            Self::Rotation => &[".x", ".y", ".z", ".w"],
            Self::Ground { .. } => &[".height", ".slope_x", ".slope_z"],
            Self::Shift { .. } => &[".shift_x", ".shift_z"],
            Self::Crouch { .. } => &[""],
        }
    }
}

/// Where a crowd gets a field from. A receiver has no use for it.
#[derive(Clone, Debug)]
pub(crate) enum InputSource {
    Given {
        value: Vector,
        is_in_world: bool,
    },
    /// Those of the foot of that index.
    Ground(usize),
    Shift(usize),
    Crouch,
}

/// Some neighbouring inputs of one modifier.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// As the definition spells it.
    pub name: String,
    pub quantity: Quantity,
    pub first: usize,
    pub source: InputSource,
}

impl Field {
    pub fn inputs(&self) -> Range<usize> {
        self.first..self.first + self.quantity.suffixes().len()
    }
}
