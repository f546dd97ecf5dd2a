//! The joints that modifiers read: where each one's numbers are in a pose.

use glam::{DQuat, DVec3};

use crate::base::exact::{self, narrow};
use crate::clip::Layout;

/// A constant joint that is this near to no transform at all is left out of a path.
const NO_TRANSFORM: f32 = 1e-7;

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub joint: usize,
    /// The index of its rotation among those of a pose, and the places of its other numbers.
    pub rotation_index: Option<usize>,
    pub translation_place: Option<usize>,
    pub scale_place: Option<usize>,
    /// The value of whatever has no place.
    pub rotation: [f32; 4],
    pub translation: [f32; 3],
    pub scale: [f32; 3],
    /// Its scale can be other than 1.
    pub is_scaled: bool,
    /// A translation in a pose is not folded, so it has to be turned back by this.
    pub parent_fold: [f32; 4],
}

impl Link {
    pub fn new(layout: &Layout, joint: usize) -> Self {
        let (places, base, fold) = (layout.places[joint], layout.base[joint], layout.folds[joint]);
        let rotation = fold.apply(DQuat::from_array(base.rotation.map(f64::from)), false);
        Self {
            joint,
            rotation_index: places.rotation.map(Layout::rotation_index),
            translation_place: places.translation,
            scale_place: places.scale,
            rotation: narrow(rotation.to_array()),
            translation: folded(fold.of_parent(), exact::vector(base.translation)),
            scale: base.scale,
            is_scaled: places.scale.is_some() || base.scale != [1.0; 3],
            parent_fold: narrow(fold.of_parent().to_array()),
        }
    }

    /// Whether it always holds no transform, as most roots do.
    pub fn is_idle(&self) -> bool {
        let is_constant = self.rotation_index.is_none() && self.translation_place.is_none();
        let is_unturned = self.rotation[..3].iter().all(|part| part.abs() < NO_TRANSFORM);
        is_constant && is_unturned && !self.is_scaled && self.translation == [0.0; 3]
    }
}

/// A vector in a joint's frame, as it is in that joint's folded frame.
pub(super) fn folded(fold: DQuat, vector: DVec3) -> [f32; 3] {
    narrow((fold.conjugate() * vector).to_array())
}
