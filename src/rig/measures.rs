//! What a rig measures on its meshes. A baked rig that leaves them out keeps these, and so behaves the same.

use super::bounds::{Boxes, boxes};
use super::sole::sole;
use crate::asset::{Mesh, Skeleton, Skin};
use crate::base::transform::Matrix;
use crate::def::RigDef;
use crate::humanoid::Humanoid;
use crate::humanoid::part::Part;
use crate::humanoid::tree::Tree;
use crate::modifier::Modifiers;

pub(crate) struct Measures {
    /// For [`Rig::bounds`](super::Rig::bounds).
    pub boxes: Boxes,
    /// The heel and the tip of each foot.
    pub soles: Vec<[Matrix; 2]>,
    /// The joint that travels.
    pub root: usize,
}

impl Measures {
    pub fn new(
        def: &RigDef,
        skeleton: &Skeleton,
        skins: &[Skin],
        meshes: &[Mesh],
        modifiers: &Modifiers,
    ) -> Self {
        let tree = || Tree::new(skeleton, skins, meshes);
        let travelling = def.clips.iter().find_map(|clip| clip.root_motion.as_ref());
        // A retargeted clip names a joint of its own file.
        let hips = || Humanoid::find(&tree(), &def.humanoid).ok()?.parts[Part::Hips];
        let root = travelling.and_then(|root| skeleton.find(&root.joint).ok().or_else(hips)).unwrap_or(0);
        let soles = modifiers.feet().map_or_else(Vec::new, |feet| {
            let (tree, joints) = (tree(), feet.legs.iter().map(|leg| modifiers.links[leg.limb.end].joint));
            joints.map(|foot| sole(&tree, skins, meshes, foot, feet.leg_length.into())).collect()
        });
        Self { boxes: boxes(skins, meshes, matrices(skeleton, skins)), soles, root }
    }
}

/// How many a skinning pose has.
pub(super) fn matrices(skeleton: &Skeleton, skins: &[Skin]) -> usize {
    match Skin::first_matrix(skins, skins.len()) {
        0 => skeleton.joints().len(),
        matrices => matrices,
    }
}
