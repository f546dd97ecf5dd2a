//! Makes a sum of three or more rotations the same in any order.
//!
//! A quaternion and its negation are one rotation, and a sum takes each term with the sign that is nearer to the
//! terms so far. While all terms are within a half turn of each other, every order picks the same signs. Beyond
//! that the order would decide, so the signs are taken from the terms' principal axis, which has no order.
//!
//! Compiling finds the clips that can be so far from others. Only sums with one of those are looked at again.

use super::PoseTables;
use super::cook::LocalPoses;
use crate::clip::keys::Keys;
use crate::simd::{F32x8, Lanes, Quat};

/// Rotations are within a half turn of each other if all have this squared dot product with one centre: a
/// quarter turn, less a little for rounding.
const NEAR: f32 = 0.501;
/// Raises a matrix to the power of 256, which leaves its principal axis.
const SQUARINGS: usize = 8;
/// No symmetry of an artist's poses can cancel it, so it settles ties where rounding otherwise would.
const TIE_BREAK: [f32; 4] = [0.031, 0.017, 0.047, 0.0];
const TIE_WEIGHT: f32 = 1e-3;
/// Two sums of the same terms with the same signs are nearer than this.
const ROUNDING: f32 = 1e-5;

/// A set of rotation groups. Group `g` has bit `g % 32`.
pub(crate) type Groups = u32;

fn bit(group: usize) -> Groups {
    1 << (group % Groups::BITS as usize)
}

/// For each of `keys`, the groups in which it strays from the centre of all the clips of its kind. Whole clips and
/// deltas never share a sum.
pub(crate) fn stray_groups(keys: &[Keys], is_delta: impl Fn(usize) -> bool, groups: usize) -> Vec<Groups> {
    type Wide = wide::f32x8;
    let rotations =
        |clip: usize, group: usize| keys[clip].rotation_keys(group).map(|key| Quat::<Wide>::load(&key));
    let mut strays = vec![0; keys.len()];
    for (group, of_deltas) in (0..groups).flat_map(|group| [(group, false), (group, true)]) {
        let clips = (0..keys.len()).filter(|&clip| is_delta(clip) == of_deltas);
        let mut centre = Quat::splat(&[0.0; 4]);
        for clip in clips.clone() {
            let share = Wide::splat(1.0 / rotations(clip, group).len() as f32);
            centre = rotations(clip, group).fold(centre, |sum, key| sum.accumulate(key, share));
        }
        for clip in clips.filter(|&clip| !rotations(clip, group).all(|key| is_near(key, centre))) {
            strays[clip] |= bit(group);
        }
    }
    strays
}

/// Whether every lane is within a quarter turn. Neither needs unit length.
#[inline(always)]
fn is_near<L: Lanes>(rotation: Quat<L>, centre: Quat<L>) -> bool {
    let dot = rotation.dot(centre);
    (L::splat(NEAR) * rotation.dot(rotation) * centre.dot(centre)).less_than(dot * dot).bits() == u8::MAX
}

/// One term of a sum: eight unit quaternions, and their weight.
pub(super) type Term = ([F32x8; 4], f32);

/// Sums a pose's rotations again where its terms disagree. All its samples and merges must be in it.
#[inline(always)]
pub(super) fn settle<L: Lanes>(tables: &PoseTables, locals: &mut LocalPoses, pose: usize) {
    let LocalPoses { firsts, runs, poses, reads, terms, pose_len, .. } = locals;
    let recipe = firsts.partition_point(|&first| first <= pose);
    let (own, run) = (firsts[recipe - 1]..firsts[recipe], runs[pose]);
    let reads = &reads[reads.partition_point(|read| read.pose() < own.start)..];
    let reads = &reads[..reads.iter().take_while(|read| read.pose() < own.end).count()];
    let rotations = |pose: usize, group: usize| pose * *pose_len + 4 * group;
    for group in (0..tables.layout.rotation_groups).filter(|&group| run.strays & bit(group) != 0) {
        terms.clear();
        for read in reads.iter().filter(|read| read.pose() == pose) {
            terms.push(read.rotations::<L>(tables, group));
        }
        for upper in
            (pose + 1..own.end).filter(|&upper| runs[upper].beneath == pose && runs[upper].merged > 0.0)
        {
            let rotation = Quat::<L>::load(&poses[rotations(upper, group)..].as_chunks().0[0]);
            terms.push((rotation.normalize().store(), runs[upper].merged));
        }
        let sum = &mut poses[rotations(pose, group)..].as_chunks_mut().0[0];
        let mut agree = true;
        for (rotation, _) in terms.iter() {
            agree &= is_near(Quat::<L>::load(rotation), Quat::load(sum));
        }
        if !agree {
            let neutral = tables.keys[usize::from(run.is_delta)].still_rotation(group);
            let settled = sum_about_axis::<L>(terms, run.total, Quat::load(&neutral));
            *sum = where_it_differs(settled, Quat::load(sum)).store();
        }
    }
}

/// Where the terms have no one axis, as at a third of a turn apart, `neutral` decides.
#[inline(always)]
fn sum_about_axis<L: Lanes>(terms: &[Term], total: f32, neutral: Quat<L>) -> Quat<L> {
    let zero = Quat::<L>::splat(&[0.0; 4]);
    // The rows of the weighted sum of each term times its own transpose, in which signs cancel.
    let mut rows = [zero; 4];
    for (rotation, weight) in terms {
        let weighted = Quat::<L>::load(rotation) * L::splat(weight / total);
        for (row, component) in rows.iter_mut().zip(rotation) {
            *row = *row + weighted * L::load(component);
        }
    }
    for _ in 0..SQUARINGS {
        let squared =
            [times(&rows, rows[0]), times(&rows, rows[1]), times(&rows, rows[2]), times(&rows, rows[3])];
        let scale = L::splat(1.0) / ((squared[0].x + squared[1].y) + (squared[2].z + squared[3].w));
        rows = [squared[0] * scale, squared[1] * scale, squared[2] * scale, squared[3] * scale];
    }
    let start = neutral + neutral * Quat::splat(&TIE_BREAK);
    // A start at right angles to the axis leaves little of it, but never nothing at all.
    let axis = (times(&rows, start) + start * L::splat(1e-9)).normalize() + start * L::splat(TIE_WEIGHT);
    let mut sum = zero;
    for (rotation, weight) in terms {
        let rotation = Quat::<L>::load(rotation);
        sum = sum + rotation * (L::splat(weight / total) ^ (rotation.dot(axis) & L::splat(-0.0)));
    }
    sum
}

/// `settled` in the lanes where it is another rotation. The rest keep their bits, whatever their neighbours need.
#[inline(always)]
fn where_it_differs<L: Lanes>(settled: Quat<L>, sum: Quat<L>) -> Quat<L> {
    let gap = sum + settled * (L::splat(-1.0) ^ (sum.dot(settled) & L::splat(-0.0)));
    let is_same = gap.dot(gap).less_than(L::splat(ROUNDING * ROUNDING));
    Quat {
        x: is_same.select(sum.x, settled.x),
        y: is_same.select(sum.y, settled.y),
        z: is_same.select(sum.z, settled.z),
        w: is_same.select(sum.w, settled.w),
    }
}

/// A symmetric matrix times a vector.
#[inline(always)]
fn times<L: Lanes>(rows: &[Quat<L>; 4], vector: Quat<L>) -> Quat<L> {
    Quat { x: rows[0].dot(vector), y: rows[1].dot(vector), z: rows[2].dot(vector), w: rows[3].dot(vector) }
}
