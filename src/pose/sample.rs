//! The sampling phase: every pose that a recipe begins gets the weighted sum of its samples.

use super::PoseTables;
use super::locals::{LocalPoses, Read, Term};
use crate::base::ids::ClipId;
use crate::clip::keys::{self, Keys, Rotations};
use crate::simd::{F32x8, Kernel, LANES, Lanes, Pairs, Quat};

impl Read {
    /// One group of its rotations alone.
    #[inline(always)]
    pub fn rotations<L: Lanes>(&self, tables: &PoseTables, group: usize) -> Term {
        let keys = &tables.keys[self.keys as usize];
        let Some(place) = keys.moving_rotations.iter().position(|&moving| moving as usize == group) else {
            return (keys.still_rotation(group), self.weight);
        };
        let ((frame, t), width) = (keys.times.locate(self.time), keys.moving_rotations.len());
        let (from, to) = (frame * width + place, (frame + 1) * width + place);
        let ends = [splat_series::<L>(1.0 - t), splat_series::<L>(t)];
        let rotation = match &keys.rotations {
            Rotations::Packed(frames) => between(&frames[from], &frames[to], scaled::<L, [Pairs; 2]>(ends)),
            Rotations::Float(frames) => between(&frames[from], &frames[to], ends),
        };
        (rotation.store(), self.weight)
    }
}

#[inline(always)]
fn splat_series<L: Lanes>(t: f32) -> [L; 3] {
    let [a, b, c] = keys::slerp_series(t);
    [L::splat(a), L::splat(b), L::splat(c)]
}

/// What eight reads multiply their two frames by. Finding it takes a long chain of dependent steps, so it is
/// done across reads, and ahead of their use.
#[derive(Clone, Copy, Default)]
struct Factors {
    frames: [usize; LANES],
    weight: F32x8,
    /// Of each end: the terms of its [series](keys::slerp_series), times the weight.
    ends: [[F32x8; 3]; 2],
}

/// Samples the recipes that `locals` was laid out for. Rotations are left unnormalised.
pub(super) struct Sampling<'a> {
    pub tables: &'a PoseTables,
    pub locals: &'a mut LocalPoses,
}

impl Kernel for Sampling<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { tables, locals } = self;
        let len = tables.layout.len;
        let mut all_factors = [Factors::default(); LANES];
        for reads in locals.reads.chunks(LANES * LANES) {
            for (factors, reads) in all_factors.iter_mut().zip(reads.chunks(LANES)) {
                let [mut into, mut span, mut weight, mut total] = [F32x8([1.0; LANES]); 4];
                for (lane, read) in reads.iter().enumerate() {
                    (factors.frames[lane], into.0[lane], span.0[lane]) =
                        tables.keys[read.keys as usize].times.bracket(read.time);
                    (weight.0[lane], total.0[lane]) = (read.weight, locals.runs[read.pose as usize].total);
                }
                factors.set(L::load(&into) / L::load(&span), L::load(&weight) / L::load(&total));
            }
            for (factors, reads) in all_factors.iter().zip(reads.chunks(LANES)) {
                for (lane, read) in reads.iter().enumerate() {
                    let (keys, pose) = (
                        &tables.keys[read.keys as usize],
                        &mut locals.poses[read.pose as usize * len..][..len],
                    );
                    if read.is_first {
                        sample::<L, true>(keys, factors, lane, pose)
                    } else {
                        sample::<L, false>(keys, factors, lane, pose)
                    }
                }
            }
        }
        for (run, pose) in locals.runs.iter().zip(locals.poses.chunks_exact_mut(len)) {
            if run.total == 0.0 {
                let neutral = if run.is_delta { ClipId::NO_CHANGE } else { ClipId::REST };
                all_factors[0].frames[0] = 0;
                all_factors[0].set(L::splat(0.0), L::splat(1.0));
                sample::<L, true>(&tables.keys[neutral.index()], &all_factors[0], 0, pose);
            } else if !run.is_started {
                pose.fill(F32x8::default());
            }
        }
    }
}

impl Factors {
    #[inline(always)]
    fn set<L: Lanes>(&mut self, t: L, weight: L) {
        let one = L::splat(1.0);
        self.weight = weight.store();
        for (end, t) in self.ends.iter_mut().zip([one - t, t]) {
            let second = t * (t * t - one) * L::splat(1.0 / 3.0);
            let third = second * (t * t - L::splat(4.0)) * L::splat(0.1);
            *end = [(t * weight).store(), (second * weight).store(), (third * weight).store()];
        }
    }

    #[inline(always)]
    fn end<L: Lanes>(&self, end: usize, lane: usize) -> [L; 3] {
        let [a, b, c] = &self.ends[end];
        [L::splat(a.0[lane]), L::splat(b.0[lane]), L::splat(c.0[lane])]
    }
}

/// Adds a clip to `pose`; the `FIRST` one overwrites it.
#[inline(always)]
fn sample<L: Lanes, const FIRST: bool>(keys: &Keys, factors: &Factors, lane: usize, pose: &mut [F32x8]) {
    let lane = lane % LANES;
    let (frame, ends) = (factors.frames[lane], [factors.end::<L>(0, lane), factors.end::<L>(1, lane)]);
    let groups = pose.as_chunks_mut().0;
    match &keys.rotations {
        Rotations::Packed(frames) => {
            slerp::<L, _, FIRST>(frames, &keys.moving_rotations, frame, ends, groups)
        }
        Rotations::Float(frames) => slerp::<L, _, FIRST>(frames, &keys.moving_rotations, frame, ends, groups),
    }
    let weight = L::splat(factors.weight.0[lane]);
    for (group, rotation) in &keys.still_rotations {
        let (sum, rotation) = (&mut groups[*group as usize], Quat::load(rotation));
        *sum = if FIRST { rotation * weight } else { Quat::load(sum).accumulate(rotation, weight) }.store();
    }

    let (from, to) = two_frames(&keys.numbers, keys.moving_numbers.len(), frame);
    for ((&index, from), to) in keys.moving_numbers.iter().zip(from).zip(to) {
        let (sum, value) = (&mut pose[index as usize], L::load(from) * ends[0][0] + L::load(to) * ends[1][0]);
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

/// The two ends' series, made to bring keys to unit length too.
#[inline(always)]
fn scaled<L: Lanes, K: RotationKey>([[a0, a1, a2], [b0, b1, b2]]: [[L; 3]; 2]) -> [[L; 3]; 2] {
    let scale = L::splat(K::SCALE);
    [[a0 * scale, a1 * scale, a2 * scale], [b0 * scale, b1 * scale, b2 * scale]]
}

#[inline(always)]
fn between<L: Lanes, K: RotationKey>(from: &K, to: &K, [[a0, a1, a2], [b0, b1, b2]]: [[L; 3]; 2]) -> Quat<L> {
    let (from, to) = (from.load::<L>(), to.load::<L>());
    let x = from.dot(to) * L::splat(K::SCALE * K::SCALE) - L::splat(1.0);
    from * (a0 + x * (a1 + x * a2)) + to * (b0 + x * (b1 + x * b2))
}

#[inline(always)]
fn slerp<L: Lanes, K: RotationKey, const FIRST: bool>(
    frames: &[K],
    moving: &[u32],
    frame: usize,
    ends: [[L; 3]; 2],
    groups: &mut [[F32x8; 4]],
) {
    let ((from, to), ends) = (two_frames(frames, moving.len(), frame), scaled::<L, K>(ends));
    for ((&group, from), to) in moving.iter().zip(from).zip(to) {
        let (sum, rotation) = (&mut groups[group as usize], between(from, to, ends));
        *sum = if FIRST { rotation } else { Quat::load(sum).plus_nearer(rotation) }.store();
    }
}
