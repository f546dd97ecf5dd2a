//! Makes a sum of three or more rotations the same in any order.
//!
//! A quaternion and its negation are one rotation, and a sum takes each term with the sign that is nearer to the
//! terms so far. While all terms are within a half turn of each other, every order picks the same signs. Beyond
//! that the order would decide, so the signs are taken from the terms' principal axis, which has no order.
//!
//! Only the sums that [`Spread`](super::Spread) cannot vouch for are looked at again.

use super::locals::{Dispute, LocalPoses, Term};
use super::spread::{Centres, Groups, bit, nearness};
use super::tables::PoseTables;
use crate::simd::{Eight, F32x8, GroupLanes, Mask, Quat};

/// Raises a matrix to the power of 256, which leaves its principal axis.
const SQUARINGS: usize = 8;
/// No symmetry of an artist's poses can cancel it, so it settles ties where rounding otherwise would.
const TIE_BREAK: [f32; 4] = [0.031, 0.017, 0.047, 0.0];
const TIE_WEIGHT: f32 = 1e-3;
/// Two sums of the same terms with the same signs are nearer than this.
const ROUNDING: f32 = 1e-5;

/// Notes the disputes of the recipe that was laid out last, whose first read is `first_read`.
pub(super) fn find_disputes(tables: &PoseTables, locals: &mut LocalPoses, first_read: usize) {
    let LocalPoses { firsts, runs, reads, disputes, .. } = locals;
    let recipe = firsts.len() - 1;
    for pose in firsts[recipe]..runs.len() {
        let merged = (pose + 1..runs.len())
            .filter(|&upper| runs[upper].beneath as usize == pose && runs[upper].merged > 0.0);
        let mut own = reads[first_read..].iter().filter(|read| read.pose() == pose);
        let (count, centres) = own
            .clone()
            .fold((0, Centres::MAX), |(count, shared), read| (count + 1, shared & read.centres(tables)));
        let last_merged = merged.clone().next_back();
        if count + merged.count() > 2
            && (last_merged.is_some() || (centres == 0 && own.any(|read| read.strays(tables) != 0)))
        {
            disputes.push(Dispute { pose, recipe, first_read, last_merged });
        }
    }
}

/// Sums a pose's rotations again where its terms disagree. All its samples and merges must be in it.
#[inline(always)]
pub(super) fn settle<L: GroupLanes>(tables: &PoseTables, locals: &mut LocalPoses, dispute: Dispute) {
    let LocalPoses { firsts, runs, poses, reads, terms, pose_len, .. } = locals;
    let poses: &mut [F32x8] = bytemuck::cast_slice_mut(poses);
    let (run, Dispute { pose, recipe, first_read, .. }) = (runs[dispute.pose], dispute);
    let end = firsts[recipe + 1];
    let reads =
        reads[first_read..].iter().take_while(|read| read.pose() < end).filter(|read| read.pose() == pose);
    let merged =
        (pose + 1..end).filter(|&upper| runs[upper].beneath as usize == pose && runs[upper].merged > 0.0);
    // A pose that was itself worked out can be anywhere.
    let mut strays = if merged.clone().next().is_some() { Groups::MAX } else { 0 };
    for read in reads.clone() {
        strays |= read.strays(tables);
    }
    let rotations = |pose: usize, group: usize| pose * *pose_len + 4 * group;
    for group in (0..tables.layout.rotation_groups).filter(|&group| strays & bit(group) != 0) {
        terms.clear();
        for read in reads.clone() {
            terms.push(read.rotations::<L::Halves>(tables, group));
        }
        for upper in merged.clone() {
            let rotation = Quat::<L::Eight>::load(&poses[rotations(upper, group)..].as_chunks().0[0]);
            terms.push((rotation.normalize().store(), runs[upper].merged));
        }
        let sum = &mut poses[rotations(pose, group)..].as_chunks_mut().0[0];
        let mut agree = true;
        for (rotation, _) in terms.iter() {
            agree &= nearness(Quat::<L::Eight>::load(rotation), Quat::load(sum)).bits() == 0xFF;
        }
        if !agree {
            let neutral = tables.keys[usize::from(run.is_delta)].still_rotation(group);
            let settled = sum_about_axis::<L::Eight>(terms, run.total, Quat::load(&neutral));
            *sum = where_it_differs(settled, Quat::load(sum)).store();
        }
    }
}

/// Where the terms have no one axis, as at a third of a turn apart, `neutral` decides.
#[inline(always)]
fn sum_about_axis<E: Eight>(terms: &[Term], total: f32, neutral: Quat<E>) -> Quat<E> {
    let zero = Quat::<E>::splat(&[0.0; 4]);
    // The rows of the weighted sum of each term times its own transpose, in which signs cancel.
    let mut rows = [zero; 4];
    for (rotation, weight) in terms {
        let weighted = Quat::<E>::load(rotation) * E::splat(weight / total);
        for (row, component) in rows.iter_mut().zip(rotation) {
            *row = *row + weighted * E::load(component);
        }
    }
    for _ in 0..SQUARINGS {
        let squared =
            [times(&rows, rows[0]), times(&rows, rows[1]), times(&rows, rows[2]), times(&rows, rows[3])];
        let scale = E::splat(1.0) / ((squared[0].x + squared[1].y) + (squared[2].z + squared[3].w));
        rows = [squared[0] * scale, squared[1] * scale, squared[2] * scale, squared[3] * scale];
    }
    let start = neutral + neutral * Quat::splat(&TIE_BREAK);
    // A start at right angles to the axis leaves little of it, but never nothing at all.
    let axis = (times(&rows, start) + start * E::splat(1e-9)).normalize() + start * E::splat(TIE_WEIGHT);
    let mut sum = zero;
    for (rotation, weight) in terms {
        let rotation = Quat::<E>::load(rotation);
        sum = sum + rotation * (E::splat(weight / total) ^ (rotation.dot(axis) & E::splat(-0.0)));
    }
    sum
}

/// `settled` in the lanes where it is another rotation. The rest keep their bits, whatever their neighbours need.
#[inline(always)]
fn where_it_differs<E: Eight>(settled: Quat<E>, sum: Quat<E>) -> Quat<E> {
    let gap = sum + settled * (E::splat(-1.0) ^ (sum.dot(settled) & E::splat(-0.0)));
    let is_same = gap.dot(gap).less_than(E::splat(ROUNDING * ROUNDING));
    Quat::select(is_same, sum, settled)
}

/// A symmetric matrix times a vector.
#[inline(always)]
fn times<E: Eight>(rows: &[Quat<E>; 4], vector: Quat<E>) -> Quat<E> {
    Quat { x: rows[0].dot(vector), y: rows[1].dot(vector), z: rows[2].dot(vector), w: rows[3].dot(vector) }
}
