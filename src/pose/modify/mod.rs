//! Runs a rig's modifiers on blended poses, with a character in each lane.
//!
//! Each works in the frames of its own joints, and carries what it needs there, so no matrix is made or inverted. None
//! keeps any state. A lane with no weight keeps every bit, and so does a joint whose result is not finite.

mod bones;
mod feet;
mod inputs;
mod joint_override;
mod limb;
mod look_at;
mod two_bone;

use bones::Bones;
pub(super) use inputs::BlockInputs;
use inputs::Inputs;

use super::lane_pose::LanePose;
use crate::modifier::{Kind, Modifiers};
use crate::simd::{Lanes, Line, Mask};

/// The modifiers' working memory, with room for the widest lanes.
pub(super) struct ModifierScratch {
    rotations: Vec<[Line; 4]>,
    vectors: Vec<[Line; 9]>,
    legs: Vec<[Line; feet::STANCE_LINES]>,
}

impl ModifierScratch {
    pub fn new(modifiers: &Modifiers) -> Self {
        let (links, legs) = (modifiers.links.len(), modifiers.feet().map_or(0, |feet| feet.legs.len()));
        Self {
            rotations: bytemuck::zeroed_vec(links),
            vectors: bytemuck::zeroed_vec(links),
            legs: bytemuck::zeroed_vec(legs),
        }
    }
}

/// The modifiers of a block of recipes.
pub(super) struct Modifying<'a> {
    pub modifiers: &'a Modifiers,
    pub inputs: &'a BlockInputs,
    pub scratch: &'a mut ModifierScratch,
}

impl Modifying<'_> {
    /// Changes the poses of the block's recipes from the `first` on.
    #[inline(always)]
    pub fn apply<L: Lanes>(&mut self, pose: &mut LanePose<L>, first: usize) {
        L::apart(
            #[inline(always)]
            || self.apply_each(pose, first),
        );
    }

    #[inline(always)]
    fn apply_each<L: Lanes>(&mut self, pose: &mut LanePose<L>, first: usize) {
        let (inputs, ModifierScratch { rotations, vectors, legs }) =
            (Inputs::new(self.inputs, first), &mut *self.scratch);
        let mut bones = Bones::load(&self.modifiers.links, pose, rotations, vectors);
        for modifier in &self.modifiers.list {
            let mut weight = inputs.number::<L>(modifier.inputs.start).clamp(0.0, 1.0);
            if let Some(place) = modifier.curve {
                weight = weight * bones.number(place).clamp(0.0, 1.0);
            }
            bones.active = L::splat(0.0).less_than(weight);
            if bones.active.bits() == 0 {
                continue;
            }
            L::apart(
                #[inline(always)]
                || match &modifier.kind {
                    Kind::TwoBone(two_bone) => two_bone::apply(two_bone, &mut bones, inputs, weight),
                    Kind::LookAt(look_at) => look_at::apply(look_at, &mut bones, inputs, weight),
                    Kind::Feet(feet) => feet::apply(feet, &mut bones, inputs, weight, legs),
                    Kind::Override(change) => joint_override::apply(change, &mut bones, inputs, weight),
                },
            );
        }
    }
}
