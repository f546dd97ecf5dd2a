//! The sampling phase: every pose that a recipe begins gets the weighted sum of its samples.

use super::locals::{LocalPoses, Read, SampleMode, Term};
use super::tables::PoseTables;
use crate::base::ids::ClipId;
use crate::clip::keys::{self, Keys, Rotations};
use crate::simd::{Eight, F32x8, GroupLanes, GroupQuat, Halves, Kernel, Pairs};

/// The reads whose factors are found together.
const READS: usize = 64;

impl Read {
    /// One group of its rotations alone.
    #[inline(always)]
    pub fn rotations<H: Halves>(&self, tables: &PoseTables, group: usize) -> Term {
        let keys = &tables.keys[self.keys as usize];
        let Some(place) = keys.moving_rotations.iter().position(|&moving| moving as usize == group) else {
            return (keys.still_rotation(group), self.weight);
        };
        let ((frame, t), width) = (keys.times.locate(self.time), keys.moving_rotations.len());
        let (from, to) = (frame * width + place, (frame + 1) * width + place);
        let [start, end] = [1.0 - t, t].map(|t| keys::slerp_series(t).map(|term| term * scale_of(keys)));
        let ends = [splat_series::<H>(start), splat_series::<H>(end)];
        let rotation = match &keys.rotations {
            Rotations::Packed(frames) => between(&frames[from], &frames[to], ends),
            Rotations::Float(frames) => between(&frames[from], &frames[to], ends),
        };
        (rotation.store(), self.weight)
    }
}

#[inline(always)]
fn splat_series<H: Halves>([a, b, c]: [f32; 3]) -> [H; 3] {
    [H::splat(a), H::splat(b), H::splat(c)]
}

#[inline(always)]
fn scale_of(keys: &Keys) -> f32 {
    match keys.rotations {
        Rotations::Packed(_) => <[Pairs; 2]>::SCALE,
        Rotations::Float(_) => <[F32x8; 4]>::SCALE,
    }
}

type Column = [f32; READS];

/// What some reads multiply their two frames by. Finding it takes a long chain of dependent steps, so it is
/// done across reads, and ahead of their use.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Factors {
    /// The seconds past the frame, and between it and the next.
    into: Column,
    span: Column,
    /// Of the read's pose.
    total: Column,
    /// Its keys' [`RotationKey::SCALE`].
    scale: Column,
    /// The read's own, until it is divided by the total.
    weight: Column,
    /// Of each end: its share of the weight, and the terms of its [series](keys::slerp_series) times weight and scale.
    shares: [Column; 2],
    series: [[Column; 3]; 2],
    frames: [u32; READS],
}

/// Samples the recipes that `locals` was laid out for. Rotations are left unnormalised.
pub(super) struct Sampling<'a> {
    pub tables: &'a PoseTables,
    pub locals: &'a mut LocalPoses,
    pub factors: &'a mut Factors,
}

impl Kernel for Sampling<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let Self { tables, locals, factors } = self;
        let (len, poses) = (locals.pose_len, bytemuck::cast_slice_mut::<_, F32x8>(&mut locals.poses));
        for reads in locals.reads.chunks(READS) {
            for (index, read) in reads.iter().enumerate().take(READS) {
                let keys = &tables.keys[read.keys as usize];
                let (frame, into, span) = keys.times.bracket(read.time);
                (factors.frames[index], factors.into[index], factors.span[index]) =
                    (frame as u32, into, span);
                (factors.weight[index], factors.total[index]) = (read.weight, locals.runs[read.pose()].total);
                factors.scale[index] = scale_of(keys);
            }
            for first in (0..reads.len()).step_by(L::WIDTH) {
                factors.work_out::<L>(first);
            }
            for (index, read) in reads.iter().enumerate().take(READS) {
                let (keys, pose) = (&tables.keys[read.keys as usize], &mut poses[read.pose() * len..][..len]);
                // Each arm is compiled for its own entry.
                match read.entry {
                    SampleMode::First => sample::<L>(keys, factors, index, SampleMode::First, pose),
                    SampleMode::Aligned => sample::<L>(keys, factors, index, SampleMode::Aligned, pose),
                    SampleMode::Nearer => sample::<L>(keys, factors, index, SampleMode::Nearer, pose),
                }
            }
        }
        for (run, pose) in locals.runs.iter().zip(poses.chunks_exact_mut(len)) {
            if run.total == 0.0 {
                let keys = &tables.keys[if run.is_delta { ClipId::NO_CHANGE } else { ClipId::REST }.index()];
                (factors.frames[0], factors.into[0], factors.span[0]) = (0, 0.0, 1.0);
                (factors.weight[0], factors.total[0], factors.scale[0]) = (1.0, 1.0, scale_of(keys));
                factors.work_out::<L>(0);
                sample::<L>(keys, factors, 0, SampleMode::First, pose);
            } else if !run.is_started {
                pose.fill(F32x8::default());
            }
        }
    }
}

impl Factors {
    /// For one register's worth of reads.
    #[inline(always)]
    fn work_out<L: GroupLanes>(&mut self, first: usize) {
        let (one, scale) = (L::splat(1.0), L::read(&self.scale[first..]));
        let t = L::read(&self.into[first..]) / L::read(&self.span[first..]);
        let weight = L::read(&self.weight[first..]) / L::read(&self.total[first..]);
        weight.write(&mut self.weight[first..]);
        for (end, t) in [one - t, t].into_iter().enumerate() {
            let second = t * (t * t - one) * L::splat(1.0 / 3.0);
            let third = second * (t * t - L::splat(4.0)) * L::splat(0.1);
            (t * weight).write(&mut self.shares[end][first..]);
            for (column, term) in self.series[end].iter_mut().zip([t, second, third]) {
                (term * weight * scale).write(&mut column[first..]);
            }
        }
    }

    #[inline(always)]
    fn series<H: Halves>(&self, end: usize, index: usize) -> [H; 3] {
        let [a, b, c] = &self.series[end];
        splat_series([a[index], b[index], c[index]])
    }
}

/// Adds a clip to `pose`.
#[inline(always)]
fn sample<L: GroupLanes>(
    keys: &Keys,
    factors: &Factors,
    index: usize,
    entry: SampleMode,
    pose: &mut [F32x8],
) {
    let (frame, weight) = (factors.frames[index] as usize, factors.weight[index]);
    let (groups, ends) = (pose.as_chunks_mut().0, [factors.series(0, index), factors.series(1, index)]);
    match &keys.rotations {
        Rotations::Packed(frames) => {
            slerp::<L::Halves, _>(frames, &keys.moving_rotations, frame, ends, entry, groups)
        }
        Rotations::Float(frames) => {
            slerp::<L::Halves, _>(frames, &keys.moving_rotations, frame, ends, entry, groups)
        }
    }
    for (group, rotation) in &keys.still_rotations {
        let (sum, rotation, weight) =
            (&mut groups[*group as usize], GroupQuat::load(rotation), L::Halves::splat(weight));
        *sum = match entry {
            SampleMode::First => rotation * weight,
            SampleMode::Aligned => GroupQuat::load(sum) + rotation * weight,
            SampleMode::Nearer => GroupQuat::load(sum).accumulate(rotation, weight),
        }
        .store();
    }
    sample_numbers::<L::Eight>(keys, factors, index, entry == SampleMode::First, pose);
}

#[inline(always)]
fn sample_numbers<E: Eight>(
    keys: &Keys,
    factors: &Factors,
    index: usize,
    is_first: bool,
    pose: &mut [F32x8],
) {
    let shares = [E::splat(factors.shares[0][index]), E::splat(factors.shares[1][index])];
    let (from, to) = two_frames(&keys.numbers, keys.moving_numbers.len(), factors.frames[index] as usize);
    for ((&place, from), to) in keys.moving_numbers.iter().zip(from).zip(to) {
        let (sum, value) = (&mut pose[place as usize], E::load(from) * shares[0] + E::load(to) * shares[1]);
        *sum = if is_first { value } else { E::load(sum) + value }.store();
    }
    for (place, value) in &keys.still_numbers {
        let (sum, value) = (&mut pose[*place as usize], E::load(value) * E::splat(factors.weight[index]));
        *sum = if is_first { value } else { E::load(sum) + value }.store();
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
    fn load<H: Halves>(&self) -> GroupQuat<H>;
}

impl RotationKey for [Pairs; 2] {
    const SCALE: f32 = keys::UNPACKED_SCALE;

    #[inline(always)]
    fn load<H: Halves>(&self) -> GroupQuat<H> {
        GroupQuat::unpack(self)
    }
}

impl RotationKey for [F32x8; 4] {
    const SCALE: f32 = 1.0;

    #[inline(always)]
    fn load<H: Halves>(&self) -> GroupQuat<H> {
        GroupQuat::load(self)
    }
}

/// The two ends' series bring keys to unit length too.
#[inline(always)]
fn between<H: Halves, K: RotationKey>(
    from: &K,
    to: &K,
    [[a0, a1, a2], [b0, b1, b2]]: [[H; 3]; 2],
) -> GroupQuat<H> {
    let (from, to) = (from.load::<H>(), to.load::<H>());
    let x = from.dot(to) * H::splat(K::SCALE * K::SCALE) - H::splat(1.0);
    from * (a0 + x * (a1 + x * a2)) + to * (b0 + x * (b1 + x * b2))
}

#[inline(always)]
fn slerp<H: Halves, K: RotationKey>(
    frames: &[K],
    moving: &[u32],
    frame: usize,
    ends: [[H; 3]; 2],
    entry: SampleMode,
    groups: &mut [[F32x8; 4]],
) {
    let (from, to) = two_frames(frames, moving.len(), frame);
    for ((&group, from), to) in moving.iter().zip(from).zip(to) {
        let (sum, rotation) = (&mut groups[group as usize], between(from, to, ends));
        *sum = match entry {
            SampleMode::First => rotation,
            SampleMode::Aligned => GroupQuat::load(sum) + rotation,
            SampleMode::Nearer => GroupQuat::load(sum).plus_nearer(rotation),
        }
        .store();
    }
}
