//! Where a crowd's recipes get their modifiers' inputs from.

use super::ids::LayerId;
use super::mixers::Input;

#[derive(Debug, Default)]
pub(crate) struct ModifierFeeds {
    /// One for each modifier.
    pub list: Vec<ModifierFeed>,
    /// The column that says how far a character's modifiers are faded in, if there are any. The graph reads none
    /// after it.
    pub presence: Option<usize>,
    pub ground: Option<GroundColumns>,
}

/// The presence of a character that has not been drawn, and so has nothing to fade from.
pub(crate) const NOT_DRAWN: f32 = -1.0;

#[derive(Debug)]
pub(crate) struct ModifierFeed {
    /// Its first input, which is its weight.
    pub first: usize,
    pub weight: Input,
    pub states: Option<StateSet>,
    pub except_states: Option<StateSet>,
    /// Each with its first input.
    pub fields: Vec<(usize, Feed)>,
}

#[derive(Debug)]
pub(crate) struct StateSet {
    /// By state.
    pub has: Vec<bool>,
    /// The layers that have any of them.
    pub layers: Vec<LayerId>,
}

#[derive(Debug)]
pub(crate) enum Feed {
    Vector {
        parts: [Input; 3],
        is_in_world: bool,
    },
    /// From an axis times an angle.
    Rotation {
        parts: [Input; 3],
        is_in_world: bool,
    },
    Ground(FootColumns),
    /// Each has the first column of what is seen.
    Shift(usize),
    Crouch(usize),
}

/// The parameters in which a crowd keeps the ground.
#[derive(Debug)]
pub(crate) struct GroundColumns {
    pub feet: Vec<FootColumns>,
    /// The first column of where the character stood when it was last given its ground.
    pub position: usize,
    /// The entry of the crouch.
    pub crouch: usize,
    pub leg_length: f32,
    /// Ground that is further off than this counts as none. It is in model units.
    pub reach: f32,
}

/// The first column of each of one foot's parameters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FootColumns {
    /// A point of its plane and its normal, in the world. A normal of zero is no ground, and one that points down
    /// says that none has been given yet.
    pub point: usize,
    pub normal: usize,
    /// What is left of sudden changes to the plane's height and slopes. It is smoothed towards zero.
    pub lag: usize,
    /// The bit of that parameter.
    pub lag_bit: u32,
    /// The entry of what the foot is moved by, along x and z of the world, to be clear of an edge.
    pub shift: usize,
    /// How far the foot was from one footprint to the next.
    pub swing: usize,
}
