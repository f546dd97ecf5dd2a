//! Puts feet on the ground.
//!
//! A foot is as far from its plane as it is animated to be from the floor, so a jump still leaves the ground. The hips
//! go down until no leg is longer than it is animated, so no knee snaps straight. They also stay down by the *crouch*,
//! which is about as far as the last few steps took them, or they would rise and fall with each.

use super::bones::Bones;
use super::inputs::Inputs;
use super::limb::{self, Shape};
use crate::modifier::{Feet, Limb, Operand};
use crate::simd::{Lanes, Line, Mask, Quat, Vec3};

/// The share of a shift along its leg that counts as stretch.
const OUTWARDS: f32 = 0.2;
/// The hips' path has its corners rounded over the crouch and this many times the stretch, which also lowers them.
const ROUNDING: f32 = 6.0;

/// What is kept of a leg until the hips have their height: its tip, the three of its [`Shape`], its plane, its shift,
/// and its heights.
type Stance<L> = [Vec3<L>; 7];
pub(super) const STANCE_LINES: usize = 21;

#[inline(always)]
pub(super) fn apply<L: Lanes>(
    feet: &Feet,
    bones: &mut Bones<L>,
    inputs: Inputs,
    weight: L,
    memory: &mut [[Line; STANCE_LINES]],
) {
    let stances: &mut [Stance<L>] = &mut bytemuck::cast_slice_mut(memory)[..feet.legs.len()];
    let (zero, one) = (L::splat(0.0), L::splat(1.0));
    let crouch = inputs.number::<L>(feet.crouch).clamp(0.0, feet.leg_length) * weight;
    let (mut unevenness, mut hips) = (crouch, zero - crouch);
    for (leg, [.., plane, shift, _]) in feet.legs.iter().zip(&mut *stances) {
        *plane = inputs.vector(Operand::Input(leg.ground)) * weight;
        *shift = Vec3([inputs.number(leg.shift), zero, inputs.number(leg.shift + 1)]) * weight;
        unevenness = unevenness + plane.dot(*plane) + shift.dot(*shift);
        hips = hips
            + plane.0[0].clamp(-feet.leg_length, feet.leg_length) * L::splat(1.0 / feet.legs.len() as f32);
    }
    bones.active = bones.active & zero.less_than(unevenness);
    if bones.active.bits() == 0 {
        return;
    }

    for (leg, stance) in feet.legs.iter().zip(&mut *stances) {
        let (tip, [.., plane @ Vec3([height, slope_x, slope_z]), shift, _]) =
            (limb::tip(&leg.limb, bones), *stance);
        let secant = (one + slope_x * slope_x + slope_z * slope_z).sqrt();
        let shape = limb::shape(&leg.limb, bones, tip);
        let ankle = bones.point_up(&leg.limb.above, bones.translation(leg.limb.upper[0]) + shape.span);
        let Vec3([x, y, z]) = ankle + shift;
        let ground = (height + slope_x * x + slope_z * z).clamp(-feet.leg_length, feet.leg_length);
        // An ankle has to rise as its foot tilts.
        let heights = Vec3([ground, y.clamp(0.0, leg.airborne_height) * (secant - one), secant]);
        *stance = [tip, shape.upper, shape.lower, shape.span, plane, shift, heights];
        // A foot that is well clear of the floor need not pull the hips down to its ground.
        let clearance = (y - L::splat(leg.airborne_height)).max(zero);
        let stretch = stretch(&leg.limb, bones, shape.span, shift, feet.leg_length);
        hips = smooth_least(hips, ground + clearance - stretch, crouch + stretch * L::splat(ROUNDING));
    }
    let up = Vec3([zero, one, zero]);
    bones.set_translation(
        feet.hips,
        bones.translation(feet.hips) + bones.vector_down(&feet.above_hips, up) * hips,
    );

    for (leg, &[tip, upper, lower, span, plane, shift, heights]) in feet.legs.iter().zip(&*stances) {
        let (Vec3([_, slope_x, slope_z]), Vec3([ground, tilt_rise, secant])) = (plane, heights);
        let tilt = Quat { x: zero - slope_z, y: zero, z: slope_x, w: one + secant }.normalize();
        let moved = Vec3([shift.0[0], (ground - hips).max(zero) + tilt_rise, shift.0[2]]);
        let target = span + bones.vector_down(&leg.limb.above, moved);
        place_foot(&leg.limb, bones, Shape { upper, lower, span }, target, tilt);
        limb::reattach(&leg.limb, bones, tip);
    }
}

/// How far the hips go down so that a leg reaches its shifted foot.
#[inline(always)]
fn stretch<L: Lanes>(limb: &Limb, bones: &Bones<L>, span: Vec3<L>, shift: Vec3<L>, leg_length: f32) -> L {
    let (zero, squared) = (L::splat(0.0), shift.dot(shift));
    if zero.less_than(squared).bits() == 0 {
        return zero;
    }
    let outwards = bones.vector_up(&limb.above, span).dot(shift).max(zero);
    (outwards * L::splat(OUTWARDS) + squared) * L::splat(1.0 / leg_length)
}

/// The lesser, with its corner rounded off where the two are within `width`.
#[inline(always)]
fn smooth_least<L: Lanes>(first: L, second: L, width: L) -> L {
    let overlap = (width - (first - second).magnitude()).max(L::splat(0.0));
    first.min(second) - overlap * overlap * (L::splat(0.25) / width.max(L::splat(f32::MIN_POSITIVE)))
}

/// `target` is from the hip, in its parent, and `tilt` is in model space.
#[inline(always)]
fn place_foot<L: Lanes>(limb: &Limb, bones: &mut Bones<L>, shape: Shape<L>, target: Vec3<L>, tilt: Quat<L>) {
    let (to, distance) = target.direction_or(shape.span);
    let tilted = bones.turn_down(&limb.above, tilt) * limb::end_rotation(limb, bones);
    let (from, _) = limb::bend(limb, bones, shape, distance).span.direction_or(to);
    bones.turn(limb.upper[0], Quat::between(from, to));
    match &limb.above_loose_end {
        Some(above) => bones.turn(limb.end, bones.turn_down(above, tilt)),
        None => bones.set_rotation(limb.end, limb::local_end_rotation(limb, bones, tilted)),
    }
}
