//! Sets or adds to one joint's local transform.

use super::bones::Bones;
use super::inputs::Inputs;
use crate::modifier::Override;
use crate::simd::{Lanes, Quat, Vec3};

#[inline(always)]
pub(super) fn apply<L: Lanes>(change: &Override, bones: &mut Bones<L>, inputs: Inputs, weight: L) {
    let &Override { joint, is_additive, ref folds, .. } = change;
    let (parent_fold, fold) = (Quat::<L>::splat(&folds[0]), Quat::splat(&folds[1]));
    if let Some(translation) = change.translation {
        let (old, given) =
            (bones.translation(joint), parent_fold.conjugate().rotate(inputs.vector(translation)));
        bones.set_translation(
            joint,
            if is_additive { old + given * weight } else { between(old, given, weight) },
        );
    }
    if let Some(rotation) = change.rotation {
        let (old, given) = (bones.rotation(joint), inputs.rotation::<L>(rotation) * fold);
        let new = if is_additive { old * fold.conjugate() * given } else { parent_fold.conjugate() * given };
        bones.set_rotation(joint, old.blend(new, weight));
    }
    if let Some(scale) = change.scale {
        let (old, given) = (bones.scale(joint), inputs.vector(scale));
        bones.set_scale(joint, between(old, if is_additive { old.times(given) } else { given }, weight));
    }
}

/// It is exact at both ends.
#[inline(always)]
fn between<L: Lanes>(from: Vec3<L>, to: Vec3<L>, weight: L) -> Vec3<L> {
    from * (L::splat(1.0) - weight) + to * weight
}
