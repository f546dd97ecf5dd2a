//! Reaches for a target with a limb.

use super::bones::Bones;
use super::inputs::Inputs;
use super::limb;
use crate::modifier::{Limb, TwoBone};
use crate::simd::{Lanes, Mask, Quat, Vec3};

/// How far the direction that a limb swings by way of is drawn to its home. Below 1, it is never undefined.
const HOME_PULL: f32 = 0.9;
/// Half way to a target that is opposite, the end is a quarter of this many lengths of its limb off the straight line.
const BOW: f32 = 3.0;
/// A pole that is within this sine of the line to the target has less and less say.
const POLE_ON_THE_LINE: f32 = 0.1;

#[inline(always)]
pub(super) fn apply<L: Lanes>(two_bone: &TwoBone, bones: &mut Bones<L>, inputs: Inputs, weight: L) {
    let (limb, upper) = (&two_bone.limb, two_bone.limb.upper[0]);
    let (tip, start) = (limb::tip(limb, bones), bones.translation(upper));
    let shape = limb::shape(limb, bones, tip);
    let target = bones.point_down(&limb.above, bones.target(&two_bone.target, inputs)) - start;
    // It is the target that the weight moves, so the end goes there in a straight line. A far one is first brought
    // within reach, or any weight at all would straighten the limb.
    let length = bones.vector_up(&limb.upper, shape.upper).length()
        + bones.vector_up(&limb.upper, shape.lower).length();
    let target = within_reach(target, length, two_bone.softness, weight);
    let (home, behind) =
        (Vec3::splat(&two_bone.home), (L::splat(0.0) - shape.span.dot(target)).max(L::splat(0.0)));
    // From hanging to overhead, that line would go through the shoulder. So it bows towards the limb's home.
    let bow =
        behind * weight * (L::splat(1.0) - weight) * L::splat(BOW) / length.max(L::splat(f32::MIN_POSITIVE));
    let target = shape.span + (target - shape.span) * weight + home * bow;
    let kept = limb::end_rotation(limb, bones);

    let bent = limb::bend(limb, bones, shape, target.length());
    let (from, _) = bent.span.direction_or(home);
    let (to, _) = target.direction_or(from);
    // The shortest way would spin the limb for a target opposite its animation. This way, that is one out of its range.
    let (by, _) = (from + home * L::splat(HOME_PULL)).direction_or(home);
    let mut swing = Quat::between(by, to) * Quat::between(from, by);
    if let Some(pole) = two_bone.pole {
        let pole =
            bones.point_down(&limb.above, bones.point_from(&two_bone.target, inputs.vector(pole))) - start;
        swing = roll_to_pole(to, swing.rotate(bent.elbow(limb, bones)), pole, weight) * swing;
    }
    bones.turn(upper, swing);
    limb::reattach(limb, bones, tip);

    if let Some((rotation, fold)) = two_bone.rotation {
        let mut wanted = inputs.rotation::<L>(rotation) * Quat::splat(&fold);
        if let Some((path, fold)) = &two_bone.target.joint {
            wanted = bones.rotation_up(path, Quat::splat(fold).conjugate() * wanted);
        }
        let local = local_rotation(limb, bones, wanted);
        bones.set_rotation(limb.end, bones.rotation(limb.end).blend(local, weight));
    } else if two_bone.keeps_rotation && limb.above_loose_end.is_none() {
        bones.set_rotation(limb.end, limb::local_end_rotation(limb, bones, kept));
    }
}

/// Shortens a target to the limb's length. Over the last `softness` of that, it approaches the length and never gets
/// there.
#[inline(always)]
fn within_reach<L: Lanes>(target: Vec3<L>, length: L, softness: f32, weight: L) -> Vec3<L> {
    let (one, distance) = (L::splat(1.0), target.length());
    if softness == 0.0 {
        // At full weight the bend itself stops at straight, which is exact at any scale.
        let is_shortened = length.less_than(distance) & weight.less_than(one);
        return target * is_shortened.select(length / distance, one);
    }
    let soft = length * L::splat(softness);
    let beyond = (distance - (length - soft)).min(soft * L::splat(1e4));
    let eased = (length - soft) + soft * beyond / (soft * soft + beyond * beyond).sqrt();
    target * L::splat(0.0).less_than(beyond).select(eased / distance, one)
}

/// The roll about the unit `axis` that turns an elbow to a pole.
#[inline(always)]
fn roll_to_pole<L: Lanes>(axis: Vec3<L>, elbow: Vec3<L>, pole: Vec3<L>, weight: L) -> Quat<L> {
    let (elbow, _) = (elbow - axis * axis.dot(elbow)).direction_or(axis.any_across());
    let (pole, _) = pole.direction_or(axis);
    let (across, sine) = (pole - axis * axis.dot(pole)).direction_or(elbow);
    let say = weight * (sine * L::splat(1.0 / POLE_ON_THE_LINE)).min(L::splat(1.0));
    // The half way vector is exact even for a half turn.
    let (half, _) = (elbow + across).direction_or(axis.cross(elbow));
    Quat::new(axis * axis.dot(elbow.cross(half)), elbow.dot(half)).share(say)
}

/// The local rotation that gives the end one in model space.
#[inline(always)]
fn local_rotation<L: Lanes>(limb: &Limb, bones: &Bones<L>, rotation: Quat<L>) -> Quat<L> {
    match &limb.above_loose_end {
        Some(above) => bones.rotation_down(above, rotation),
        None => limb::local_end_rotation(limb, bones, bones.rotation_down(&limb.above, rotation)),
    }
}
