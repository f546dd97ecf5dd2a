//! One character's part in a recording.

use crate::base::motion::{Placement, sin_cos};
use crate::base::transform::Transform;
use crate::evaluator::Recipes;
use crate::rig::Rig;
use crate::state::character::Character;

/// One character with one set of meshes, over the frames in which it was recorded so. A character that changes its
/// meshes has an appearance for each set, as not every format can show and hide a mesh.
#[derive(Clone, Debug)]
pub struct Appearance {
    character: Character,
    meshes: Vec<usize>,
    frames: Vec<u32>,
    recipes: Recipes,
}

impl Appearance {
    pub(super) fn new(rig: &Rig, character: Character, meshes: Vec<usize>) -> Self {
        Self { character, meshes, frames: Vec::new(), recipes: Recipes::new(rig) }
    }

    /// Adds one of some recipes, as its pose in a frame.
    pub(super) fn push(&mut self, frame: u32, from: &Recipes, index: usize) {
        let own = &mut self.recipes;
        own.list.tasks.extend_from_slice(from.list.get(index));
        own.list.end_recipe();
        own.list.placements.push(from.list.placements[index]);
        own.most_poses = own.most_poses.max(from.most_poses);
        self.frames.push(frame);
    }

    /// Forgets that frame and those after it.
    pub(super) fn truncate(&mut self, frame: usize) {
        self.frames.truncate(self.frames.partition_point(|&own| (own as usize) < frame));
        self.recipes.list.truncate(self.frames.len());
    }

    /// Returns the character that appears.
    pub fn character(&self) -> Character {
        self.character
    }

    /// Returns the meshes that the character shows, as indices into [`Rig::meshes`].
    pub fn meshes(&self) -> &[usize] {
        &self.meshes
    }

    /// Returns the frames in which the appearance is seen, counted from 0 and rising.
    pub fn frames(&self) -> &[u32] {
        &self.frames
    }

    /// Returns a recipe for each of the appearance's [frames](Appearance::frames), for an
    /// [`Evaluator`](crate::Evaluator).
    pub fn recipes(&self) -> &Recipes {
        &self.recipes
    }

    /// Returns the character's position, heading and size in the world, for each of the appearance's
    /// [frames](Appearance::frames).
    pub fn places(&self) -> impl ExactSizeIterator<Item = Transform> {
        self.recipes.list.placements.iter().map(|&Placement { world, scale }| {
            let (sine, cosine) = sin_cos(world.yaw / 2.0);
            Transform {
                translation: world.translation,
                rotation: [0.0, sine, 0.0, cosine],
                scale: [scale; 3],
            }
        })
    }
}
