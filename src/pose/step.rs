//! What the hierarchy kernel does for one joint.

use crate::base::transform::Matrix;

/// Takes a step's rotation, in place, from its parent's space to the model's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub step: u32,
    pub rotation: u32,
    /// The parent's rotation, for a rigid joint that has one. Any other joint's stays as it is.
    pub parent: Option<u32>,
    pub renormalise: bool,
}

/// How a joint's origin is found.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    /// Its parent has worked it out, and kept it there.
    Given(usize),
    /// In the space that the matrix in the parent's register maps from.
    Constant([f32; 3]),
    Moving {
        place: usize,
        to_parent: Box<Matrix>,
    },
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Gives the model matrix times a bind: any rotation that is not folded, a uniform scale and a pivot.
    Rigid { rotation: Option<[f32; 4]>, scale: f32, pivot: [f32; 3] },
    /// Gives the model matrix. Its scale is at a place, or else constant.
    General { place: Option<usize>, scale: [f32; 3] },
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub rotation: usize,
    /// The register that holds the parent's matrix; register 0 is the character's own frame.
    pub parent: usize,
    pub origin: Origin,
    pub form: Form,
    /// The origins that it gives its children, each with the point that its matrix takes there.
    pub children: Vec<(usize, [f32; 3])>,
    /// The register for its matrix, if anything needs that.
    pub register: Option<usize>,
    /// The output that is this step's matrix as it is.
    pub output: Option<usize>,
    /// Its matrix times each bind that several skins have, and the register for that.
    pub products: Vec<(Matrix, usize)>,
    /// After its own output, all before this one are known.
    pub complete: usize,
    pub late_outputs: Vec<LateOutput>,
}

/// An output that is made from a register. It waits for those before it, so that few are staged at a time.
#[derive(Clone, Debug)]
pub(super) struct LateOutput {
    pub register: usize,
    /// What to multiply by, unless that is very nearly the identity.
    pub bind: Option<Matrix>,
    pub output: usize,
    /// After it, all outputs before this one are known.
    pub complete: usize,
}
