//! The sampling phase: every pose that a recipe begins gets the weighted sum of its samples.

use super::PoseTables;
use super::cook::{LocalPoses, Run};
use crate::clip::keys::{self, Keys, Rotations};
use crate::recipe::RecipeList;
use crate::simd::{F32x8, Kernel, Lanes, Pairs, Quat};
use crate::{ClipId, Task};

/// Samples the recipes that `locals` was laid out for. Rotations are left unnormalised.
pub(super) struct Sampling<'a> {
    pub tables: &'a PoseTables,
    pub recipes: &'a RecipeList,
    pub locals: &'a mut LocalPoses,
}

impl Kernel for Sampling<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { tables, recipes, locals } = self;
        let len = tables.layout.len;
        for (index, &first) in locals.recipes.clone().zip(&locals.firsts) {
            let (mut top, mut next) = (first, first + 1);
            for task in recipes.get(index) {
                match *task {
                    Task::Sample { clip, time, weight } => {
                        let pose = &mut locals.poses[top * len..][..len];
                        add::<L>(tables, clip, time, weight, &mut locals.runs[top], pose);
                    }
                    Task::Begin => (top, next) = (next, next + 1),
                    Task::Merge { .. } | Task::Apply { .. } => top = locals.runs[top].beneath,
                }
            }
        }
        for (run, pose) in locals.runs.iter_mut().zip(locals.poses.chunks_exact_mut(len)) {
            if run.total == 0.0 {
                let neutral = if run.is_delta { ClipId::NO_CHANGE } else { ClipId::REST };
                sample::<L, true>(&tables.keys[neutral.index()], 0.0, 1.0, pose);
            } else if !run.is_started {
                pose.fill(F32x8::default());
            }
        }
    }
}

#[inline(always)]
fn add<L: Lanes>(
    tables: &PoseTables,
    clip: ClipId,
    time: f32,
    weight: f32,
    run: &mut Run,
    pose: &mut [F32x8],
) {
    if weight == 0.0 {
        return;
    }
    let window = &tables.clips[clip.index()];
    let keys = &tables.keys[window.keys];
    let time = if time > 0.0 { window.start + time } else { window.start };
    let time = if time < window.end { time } else { window.end };
    if run.is_started {
        sample::<L, false>(keys, time, weight / run.total, pose);
    } else {
        sample::<L, true>(keys, time, weight / run.total, pose);
        run.is_started = true;
    }
}

/// Adds a clip to `pose`; the `FIRST` one overwrites it.
#[inline(always)]
fn sample<L: Lanes, const FIRST: bool>(keys: &Keys, time: f32, weight: f32, pose: &mut [F32x8]) {
    let (frame, t) = keys.locate(time);
    let groups = pose.as_chunks_mut().0;
    match &keys.rotations {
        Rotations::Packed(frames) => {
            slerp::<L, _, FIRST>(frames, &keys.moving_rotations, frame, t, weight, groups)
        }
        Rotations::Float(frames) => {
            slerp::<L, _, FIRST>(frames, &keys.moving_rotations, frame, t, weight, groups)
        }
    }
    let weight = L::splat(weight);
    for (group, rotation) in &keys.still_rotations {
        let (sum, rotation) = (&mut groups[*group as usize], Quat::load(rotation));
        *sum = if FIRST { rotation * weight } else { Quat::load(sum).accumulate(rotation, weight) }.store();
    }

    let (from, to) = two_frames(&keys.numbers, keys.moving_numbers.len(), frame);
    let (from_weight, to_weight) = (L::splat(1.0 - t) * weight, L::splat(t) * weight);
    for ((&index, from), to) in keys.moving_numbers.iter().zip(from).zip(to) {
        let (sum, value) = (&mut pose[index as usize], L::load(from) * from_weight + L::load(to) * to_weight);
        *sum = if FIRST { value } else { L::load(sum) + value }.store();
    }
    for (index, value) in &keys.still_numbers {
        let (sum, value) = (&mut pose[*index as usize], L::load(value) * weight);
        *sum = if FIRST { value } else { L::load(sum) + value }.store();
    }
}

#[inline(always)]
fn two_frames<T>(frames: &[T], width: usize, frame: usize) -> (&[T], &[T]) {
    frames[frame * width..][..2 * width].split_at(width)
}

/// Eight stored rotations.
trait RotationKey {
    /// What a loaded key must be multiplied by to have unit length.
    const SCALE: f32;
    fn load<L: Lanes>(&self) -> Quat<L>;
}

impl RotationKey for [Pairs; 2] {
    const SCALE: f32 = keys::UNPACKED_SCALE;

    #[inline(always)]
    fn load<L: Lanes>(&self) -> Quat<L> {
        let ([x, y], [z, w]) = (L::unpack(&self[0]), L::unpack(&self[1]));
        Quat { x, y, z, w }
    }
}

impl RotationKey for [F32x8; 4] {
    const SCALE: f32 = 1.0;

    #[inline(always)]
    fn load<L: Lanes>(&self) -> Quat<L> {
        Quat::load(self)
    }
}

#[inline(always)]
fn slerp<L: Lanes, K: RotationKey, const FIRST: bool>(
    frames: &[K],
    moving: &[u32],
    frame: usize,
    t: f32,
    weight: f32,
    groups: &mut [[F32x8; 4]],
) {
    let (from, to) = two_frames(frames, moving.len(), frame);
    let scale = weight * K::SCALE;
    let ([a0, a1, a2], [b0, b1, b2]) = (keys::slerp_series(1.0 - t), keys::slerp_series(t));
    let (a0, a1, a2) = (L::splat(a0 * scale), L::splat(a1 * scale), L::splat(a2 * scale));
    let (b0, b1, b2) = (L::splat(b0 * scale), L::splat(b1 * scale), L::splat(b2 * scale));
    for ((&group, from), to) in moving.iter().zip(from).zip(to) {
        let (from, to) = (from.load::<L>(), to.load::<L>());
        let x = from.dot(to) * L::splat(K::SCALE * K::SCALE) - L::splat(1.0);
        let rotation = from * (a0 + x * (a1 + x * a2)) + to * (b0 + x * (b1 + x * b2));
        let sum = &mut groups[group as usize];
        *sum = if FIRST { rotation } else { Quat::load(sum).plus_nearer(rotation) }.store();
    }
}
