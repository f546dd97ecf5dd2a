//! A rig as one of Bevy's assets.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;
use throng::Rig;

#[cfg(feature = "render")]
use crate::model::{Model, shapes::Shapes};

/// A [`Rig`] in Bevy's `Assets`.
///
/// The asset server loads one from whatever [`Rig::load`] takes: a rig file, a baked rig, or a glTF, FBX or BVH file.
/// One that was built in code is added as `assets.add(rig)`.
#[derive(Asset, TypePath)]
pub struct RigAsset {
    rig: Rig,
    /// Tells it from an asset that takes its place under the same handle.
    pub(crate) serial: u64,
    /// What the loader has made ready, until it becomes the model.
    #[cfg(feature = "render")]
    pub(crate) shapes: Option<Shapes>,
    #[cfg(feature = "render")]
    pub(crate) model: Option<Model>,
}

impl RigAsset {
    /// Returns the compiled rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// Returns the materials that the rig's characters are drawn with. A change to one shows on them all.
    ///
    /// Meshes that differ only in colour share a material, as their colours are in their vertices, which `base_color`
    /// multiplies. A reload makes new materials. An app that does not render has none.
    #[cfg(feature = "render")]
    pub fn materials(&self) -> impl Iterator<Item = &Handle<StandardMaterial>> {
        self.model.iter().flat_map(|model| &model.parts).map(|part| &part.material)
    }
}

impl From<Rig> for RigAsset {
    fn from(rig: Rig) -> Self {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        Self {
            rig,
            serial: SERIALS.fetch_add(1, Ordering::Relaxed),
            #[cfg(feature = "render")]
            shapes: None,
            #[cfg(feature = "render")]
            model: None,
        }
    }
}

impl std::fmt::Debug for RigAsset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RigAsset").field(&self.rig).finish()
    }
}
