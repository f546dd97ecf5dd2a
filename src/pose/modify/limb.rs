//! Bends a limb of two bones, so that its end is at a given distance.

use super::bones::Bones;
use crate::modifier::Limb;
use crate::simd::{Lanes, Quat, Vec3};

/// A limb that is straighter than about this many radians bends about its hinge alone.
const STRAIGHT: f32 = 1e-4;

/// A limb as it is posed.
#[derive(Clone, Copy)]
pub(super) struct Shape<L> {
    /// Its two bones, in the middle joint's parent.
    pub upper: Vec3<L>,
    pub lower: Vec3<L>,
    /// From the upper joint to the end, in the upper joint's parent.
    pub span: Vec3<L>,
}

/// A limb that has been bent, and has yet to be swung.
pub(super) struct Bent<L> {
    pub span: Vec3<L>,
    /// The upper bone, and the way that the lower one leaves it. They have unit length, in the middle joint's parent.
    along: Vec3<L>,
    side: Vec3<L>,
    /// The end's distance along each of those.
    offsets: [L; 2],
}

impl<L: Lanes> Bent<L> {
    /// The way that the elbow points, across the span. It is known even where the limb is straight.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn elbow(&self, limb: &Limb, bones: &Bones<L>) -> Vec3<L> {
        bones.vector_up(&limb.upper, self.along * self.offsets[1] - self.side * self.offsets[0])
    }
}

/// Where the end is, within the last joint of the lower bone.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn tip<L: Lanes>(limb: &Limb, bones: &Bones<L>) -> Vec3<L> {
    let Some(above_end) = &limb.above_loose_end else { return bones.translation(limb.end) };
    let mut point = bones.point_up(above_end, bones.translation(limb.end));
    for path in [&limb.above, &limb.upper, &limb.lower] {
        point = bones.point_down(path, point);
    }
    point
}

/// Moves an end that does not hang from the limb back to its tip.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn reattach<L: Lanes>(limb: &Limb, bones: &mut Bones<L>, mut tip: Vec3<L>) {
    let Some(above_end) = &limb.above_loose_end else { return };
    for path in [&limb.lower, &limb.upper, &limb.above] {
        tip = bones.point_up(path, tip);
    }
    bones.set_translation(limb.end, bones.point_down(above_end, tip));
}

#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn shape<L: Lanes>(limb: &Limb, bones: &Bones<L>, tip: Vec3<L>) -> Shape<L> {
    let upper = bones.translation(limb.lower[0]) - bones.point_down(&limb.upper[1..], Vec3::zero());
    let lower = bones.vector_up(&limb.lower[..1], bones.point_up(&limb.lower[1..], tip));
    Shape { upper, lower, span: bones.vector_up(&limb.upper, upper + lower) }
}

/// Turns the middle joint until the span has this length, or is as near as it can be.
///
/// The limb stays in the plane that it is animated in, but what is added to its bend is about the hinge. So a limb that
/// is already right does not move, and a straight one bends its own way.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn bend<L: Lanes>(limb: &Limb, bones: &mut Bones<L>, shape: Shape<L>, distance: L) -> Bent<L> {
    let (zero, one, own_way) = (L::splat(0.0), L::splat(1.0), Vec3::<L>::splat(&limb.bend));
    let (along, upper_length) = shape.upper.direction_or(own_way.any_across());
    let (lower, lower_length) = shape.lower.direction_or(along);
    let (old_cosine, own_way) = (along.dot(lower), own_way - along * along.dot(own_way));
    let old_side = lower - along * old_cosine;
    let already = old_side.dot(own_way).max(zero);
    let squares = upper_length * upper_length + lower_length * lower_length;
    let to_cosine = L::splat(0.5) / (upper_length * lower_length).max(L::splat(f32::MIN_POSITIVE));

    // The distance as the middle joint's parent measures it.
    let (mut wanted, mut passes) = (distance, limb.passes);
    loop {
        let cosine = ((wanted * wanted - squares) * to_cosine).clamp(-1.0, 1.0);
        let added = (old_cosine - cosine).max(zero);
        let further = (already * already + (added + added)).sqrt() - already + L::splat(STRAIGHT);
        let (side, _) = (old_side + own_way * further).direction_or(own_way);
        let sine = ((one - cosine) * (one + cosine)).sqrt();
        let offsets = [upper_length + lower_length * cosine, lower_length * sine];
        let within = along * offsets[0] + side * offsets[1];
        let span = bones.vector_up(&limb.upper, within);
        passes -= 1;
        if passes == 0 {
            bones.turn(limb.lower[0], Quat::between(lower, along * cosine + side * sine));
            return Bent { span, along, side, offsets };
        }
        // A limb that is folded flat shows nothing of its scale, so the upper bone has a small say.
        let (hint, hinted) =
            (shape.upper * L::splat(1e-3), bones.vector_up(&limb.upper, shape.upper * L::splat(1e-3)));
        wanted =
            distance * ((within.dot(within) + hint.dot(hint)) / (span.dot(span) + hinted.dot(hinted))).sqrt();
    }
}

/// The end's rotation in the upper joint's parent.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn end_rotation<L: Lanes>(limb: &Limb, bones: &Bones<L>) -> Quat<L> {
    bones.rotation_up(&limb.upper, bones.rotation_up(&limb.lower, bones.rotation(limb.end)))
}

/// The local rotation that gives the end that one.
#[cfg_attr(not(unoptimised), inline(always))]
pub(super) fn local_end_rotation<L: Lanes>(limb: &Limb, bones: &Bones<L>, rotation: Quat<L>) -> Quat<L> {
    bones.rotation_down(&limb.lower, bones.rotation_down(&limb.upper, rotation))
}
