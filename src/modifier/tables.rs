//! What the modifiers' kernels read. A joint is an index into [`Modifiers::links`].

use std::ops::Range;

use super::inputs::Field;
use super::links::Link;

/// Joints from the top down, each the parent of the next. Those that always hold no transform may be left out.
pub(crate) type Path = Vec<usize>;

#[derive(Debug, Default)]
pub(crate) struct Modifiers {
    pub list: Vec<Modifier>,
    /// The joints that any of them reads.
    pub links: Vec<Link>,
    /// One for each input of a recipe.
    pub input_names: Vec<String>,
    /// All that they add to the pose hash.
    pub signature: Vec<u32>,
}

impl Modifiers {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn inputs(&self) -> usize {
        self.input_names.len()
    }

    pub fn feet(&self) -> Option<&Feet> {
        self.list.iter().find_map(|modifier| match &modifier.kind {
            Kind::Feet(feet) => Some(feet),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub(crate) struct Modifier {
    pub kind: Kind,
    /// Its weight, and then its fields.
    pub inputs: Range<usize>,
    pub fields: Vec<Field>,
    /// The place in a pose buffer of the curve that multiplies its weight.
    pub curve: Option<usize>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    TwoBone(TwoBone),
    LookAt(LookAt),
    Feet(Feet),
    Override(Override),
}

/// A vector, which leaves the last number unused, or a quaternion.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand {
    Fixed([f32; 4]),
    /// It starts at that input.
    Input(usize),
}

#[derive(Debug)]
pub(crate) struct ModifierTarget {
    pub point: Operand,
    /// The joint that it is relative to, with all above it, and that joint's fold. With none, it is in model space.
    pub joint: Option<(Path, [f32; 4])>,
}

/// Two bones, with any twist joints within them.
#[derive(Debug)]
pub(crate) struct Limb {
    /// The joints above the upper one.
    pub above: Path,
    /// The upper joint, and those between it and the middle one.
    pub upper: Path,
    /// The middle joint, and those between it and the end.
    pub lower: Path,
    pub end: usize,
    /// The joints above the end, if it does not hang from the lower bone, as where a foot is an IK control.
    pub above_loose_end: Option<Path>,
    /// The way that the end moves as the straight limb bends, in the middle joint's parent.
    pub bend: [f32; 3],
    /// How often the bend is worked out. A scale within the upper bone needs several tries.
    pub passes: usize,
}

#[derive(Debug)]
pub(crate) struct TwoBone {
    pub limb: Limb,
    pub target: ModifierTarget,
    pub pole: Option<Operand>,
    /// The end's rotation, and its fold.
    pub rotation: Option<(Operand, [f32; 4])>,
    pub keeps_rotation: bool,
    pub softness: f32,
    /// In the upper joint's parent.
    pub home: [f32; 3],
}

#[derive(Debug)]
pub(crate) struct LookAt {
    pub target: ModifierTarget,
    pub above: Path,
    /// From the first joint that turns to the one that is aimed.
    pub path: Path,
    /// For each of those up to the last that turns, its share of the turn that is left when it is reached.
    pub shares: Vec<f32>,
    pub forward: [f32; 3],
    pub origin: Option<[f32; 3]>,
    /// In the first joint's parent.
    pub up: [f32; 3],
    /// The sine and cosine of half the largest yaw.
    pub half_max_yaw: [f32; 2],
    /// The sine and cosine of the largest pitch.
    pub max_pitch: [f32; 2],
    /// The sine and cosine of the angle past which it lets go of a target behind it, unless it turns all the way round.
    pub lets_go: Option<[f32; 2]>,
    /// A target is aimed at as if it were no nearer than this.
    pub nearest: f32,
}

#[derive(Debug)]
pub(crate) struct Feet {
    pub above_hips: Path,
    pub hips: usize,
    pub legs: Vec<Leg>,
    pub leg_length: f32,
    /// The input of the crouch.
    pub crouch: usize,
}

#[derive(Debug)]
pub(crate) struct Leg {
    pub limb: Limb,
    /// The first inputs of its ground and of its shift.
    pub ground: usize,
    pub shift: usize,
    /// With the ankle above this height, no part of the foot is on the floor.
    pub airborne_height: f32,
}

#[derive(Debug)]
pub(crate) struct Override {
    pub joint: usize,
    pub translation: Option<Operand>,
    pub rotation: Option<Operand>,
    pub scale: Option<Operand>,
    pub is_additive: bool,
    /// The folds of the joint's parent and of the joint.
    pub folds: [[f32; 4]; 2],
}
