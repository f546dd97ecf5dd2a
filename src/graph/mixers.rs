//! The rules by which parameters give a mixer's children their weights.

use std::ops::Range;

use super::geometry::{Compass, Triangles};

/// A float of each character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    Constant(f32),
    Column(usize),
}

impl Input {
    pub const ONE: Self = Self::Constant(1.0);
}

/// The place, among a slot's weights, of a list of the children that have any. It has room for as many as can have
/// weight at once, which for most mixers is a few, however many children they have.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct WeightList {
    pub start: u32,
    pub room: u32,
}

impl WeightList {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.room as usize
    }
}

/// A mixer's weights, and its children's shares of root motion. Only a mask or a subtraction makes them two lists.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mix {
    pub weights: WeightList,
    pub motions: WeightList,
}

impl Mix {
    /// The mix whose shares of root motion are its weights.
    pub fn of(weights: WeightList) -> Self {
        Self { weights, motions: weights }
    }
}

/// How to fill a [`WeightList`].
#[derive(Debug, PartialEq)]
#[repr(u8)]
pub(crate) enum MixRule {
    /// The only child has all the weight.
    Lone,
    /// Each child has its input's share of their sum. With no sum, one more child has it all: the rest pose.
    Direct(Vec<Input>),
    /// Points in order along a line, each with its child.
    Line {
        column: usize,
        points: Vec<(f32, u16)>,
    },
    Triangles {
        columns: [usize; 2],
        shape: Triangles,
    },
    Compass {
        columns: [usize; 2],
        shape: Compass,
    },
    /// With `w` the input limited to 0 and 1, the first child has `1 - w * base_loss` and the second `w * over_gain`.
    Pair {
        input: Input,
        /// If the second child is a machine with empty states, its [presence](super::Nest::presence), which scales `w`.
        presence: Option<WeightList>,
        base_loss: f32,
        over_gain: f32,
    },
    /// The weights of all the leaves beneath a mixer, from lists that earlier rules filled. Each child has the
    /// number of its first leaf and, unless it is a leaf itself, the list of its own leaves.
    Leaves {
        outer: WeightList,
        children: Vec<(u16, Option<WeightList>)>,
    },
}
