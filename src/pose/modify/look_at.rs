//! Aims a joint at a target.
//!
//! The turn is a yaw and a pitch from where it is animated to aim, so a head stays upright. It is shared along the
//! joints, and the last of them then makes up for how far the eye has moved.

use super::bones::Bones;
use super::inputs::Inputs;
use crate::modifier::LookAt;
use crate::simd::{Lanes, Mask, Quat, Vec3};

/// It keeps a direction that is straight up or down from having no yaw at all.
const SOME_YAW: f32 = 1e-9;
/// A target is overhead, whatever the limit, within this sine of straight up or down.
const OVERHEAD: f32 = 0.17;

#[inline(always)]
pub(super) fn apply<L: Lanes>(look: &LookAt, bones: &mut Bones<L>, inputs: Inputs, weight: L) {
    // All of this is in the first joint's parent.
    let target = bones.point_down(&look.above, bones.target(&look.target, inputs));
    let (eye, forward) = sight(look, bones, &look.path);
    let (direction, distance) = (target - eye).direction_or(forward);
    let upright = Vec3::<L>::splat(&look.up);
    let (left, _) = upright.cross(forward).direction_or(forward.any_across());
    let up = forward.cross(left);
    let (turn, attention) =
        limited(look, Vec3([left.dot(direction), up.dot(direction), forward.dot(direction)]));

    let nearest = L::splat(look.nearest);
    let weight = weight * attention * ((distance + distance) / nearest).min(L::splat(1.0));
    let turn = Quat::new(left * turn.x + up * turn.y + forward * turn.z, turn.w).share(weight);
    let (mut goal, mut left_over) = (eye + turn.rotate(forward) * distance.max(nearest), turn);
    let last = look.shares.len() - 1;
    for (joint, &share) in look.path.chunks(1).zip(&look.shares[..last]) {
        let own = left_over.share(L::splat(share));
        left_over = bones.turn_down(joint, left_over * own.conjugate());
        if share > 0.0 {
            bones.turn(joint[0], own);
        }
        goal = bones.point_down(joint, goal);
    }

    // And this is in the parent of the last joint that turns.
    let (joint, (eye, forward)) = (look.path[last], sight(look, bones, &look.path[last..]));
    let (start, goal) = (bones.translation(joint), goal - bones.translation(joint));
    let aimed = if look.origin.is_some() || last + 1 < look.path.len() {
        as_far_as(goal, eye - start, forward)
    } else {
        forward
    };
    let aimed = left_over.rotate(aimed);
    bones.turn(joint, Quat::between(aimed, goal.direction_or(aimed).0) * left_over);
}

/// Where the line of sight starts and its unit direction, above a path that ends at the aimed joint.
#[inline(always)]
fn sight<L: Lanes>(look: &LookAt, bones: &Bones<L>, path: &[usize]) -> (Vec3<L>, Vec3<L>) {
    let (forward, last) = (Vec3::splat(&look.forward), path.len() - 1);
    let eye = match &look.origin {
        Some(origin) => bones.point_up(path, Vec3::splat(origin)),
        None => bones.point_up(&path[..last], bones.translation(path[last])),
    };
    (eye, bones.vector_up(path, forward).direction_or(forward).0)
}

/// The direction of the point on a line of sight that is as far from the joint as the goal is.
#[inline(always)]
fn as_far_as<L: Lanes>(goal: Vec3<L>, eye: Vec3<L>, forward: Vec3<L>) -> Vec3<L> {
    let across = eye - forward * eye.dot(forward);
    let along = (goal.dot(goal) - across.dot(across)).max(L::splat(0.0)).sqrt();
    (across + forward * along).direction_or(forward).0
}

/// The turn from straight ahead to a unit direction, within the limits; and the share of its weight that it gets.
///
/// A target that passes behind or overhead changes sides. So the yaw goes back to the middle as it gets there.
#[inline(always)]
fn limited<L: Lanes>(look: &LookAt, Vec3([x, y, z]): Vec3<L>) -> (Quat<L>, L) {
    let (zero, one, level) = (L::splat(0.0), L::splat(1.0), (x * x + z * z).sqrt());
    let (is_behind, side) = (z.less_than(zero), x & L::splat(-0.0));
    // Each angle is the sine and cosine of its half, at any scale. Of the two ways to those, this takes the exact one.
    let (sine, cosine) =
        (is_behind.select(level - z, x.magnitude()), is_behind.select(x.magnitude(), level + z));
    let (most_sine, most_cosine) = (L::splat(look.half_max_yaw[0]), L::splat(look.half_max_yaw[1]));
    let is_past = (most_sine * cosine).less_than(sine * most_cosine);
    let mut yaw_sine = is_past.select(most_sine, sine) ^ side;
    let yaw_cosine = is_past.select(most_cosine, cosine) + L::splat(SOME_YAW);
    let ([highest, least_level], mut attention) = (look.max_pitch, one);
    if let Some([sine, cosine]) = look.lets_go {
        let behind = is_behind.select((x.magnitude() / (level * L::splat(sine))).min(one), one);
        yaw_sine = yaw_sine * behind * (level * L::splat(1.0 / least_level.max(OVERHEAD))).min(one);
        attention = ((z + one) * L::splat(1.0 / (1.0 + cosine).max(1e-6))).clamp(0.0, 1.0);
    }
    let (up, ahead) = (y.clamp(-highest, highest), one + level.max(L::splat(least_level)));
    let turn =
        Quat { x: zero - yaw_cosine * up, y: yaw_sine * ahead, z: yaw_sine * up, w: yaw_cosine * ahead };
    (turn.normalize(), attention)
}
