//! Chooses a clip's frames so that it stays within tolerance of its source.
//!
//! Frames start at the source's own key times, so linear tracks are followed exactly whatever their
//! grid. An interval that still misses, as on a spline, is halved until it fits.

use super::keys::{self, Keys, Rotations};
use super::layout::Layout;
use super::source::{self, ExactPose, Source};
use super::survey::Survey;
use super::times::Times;
use crate::asset::Side;
use crate::base::error::Result;
use crate::base::exact;
use crate::simd::{F32x8, LANES};

/// Intervals are not halved below this many a second.
pub(super) const HIGHEST_RATE: f32 = 1_920.0;
/// Keys denser than this on average are thinned to [`THINNED_RATE`], and come back only where needed.
const DENSE_RATE: f32 = 250.0;
const THINNED_RATE: f32 = 30.0;
/// Key times closer than this are one time, written twice with different rounding.
const SAME_TIME: f32 = 2e-6;
/// The error is measured at points this share of the skeleton's size out from each joint.
const PROBE_DISTANCE: f64 = 0.1;
/// The worst error may fall between two measurements, so aim this far under the tolerance.
const MARGIN: f64 = 0.9;

pub(super) struct Fit {
    pub keys: Keys,
    /// The largest error measured, as a share of the skeleton's size.
    pub error: f64,
}

pub(super) fn fit(source: &Source, survey: &Survey, layout: &Layout, tolerance: f64) -> Result<Fit> {
    let packed = Fitter::new(source, survey, layout, tolerance, true).run()?;
    if packed.error <= tolerance {
        return Ok(packed);
    }
    let float = Fitter::new(source, survey, layout, tolerance, false).run()?;
    Ok(if float.error < packed.error * MARGIN { float } else { packed })
}

/// The keys of a pose that never moves.
pub(super) fn still(pose: &ExactPose, is_delta: bool, layout: &Layout) -> Keys {
    Keys {
        times: Times::new(vec![0.0; 2]),
        ..without_frames(&layout.pack(pose, is_delta), &vec![false; layout.len], layout, true)
    }
}

fn without_frames(first: &[F32x8], moves: &[bool], layout: &Layout, packed: bool) -> Keys {
    let (moving_rotations, still_rotations): (Vec<u32>, Vec<u32>) =
        (0..layout.rotation_groups as u32).partition(|&group| moves[4 * group as usize]);
    let (moving_numbers, still_numbers): (Vec<u32>, Vec<u32>) =
        (layout.numbers_start() as u32..layout.len as u32).partition(|&index| moves[index as usize]);
    Keys {
        times: Times::default(),
        moving_rotations,
        rotations: if packed { Rotations::Packed(Vec::new()) } else { Rotations::Float(Vec::new()) },
        still_rotations: still_rotations.into_iter().map(|i| (i, first.as_chunks().0[i as usize])).collect(),
        moving_numbers,
        numbers: Vec::new(),
        still_numbers: still_numbers.into_iter().map(|i| (i, first[i as usize])).collect(),
    }
}

/// A pose buffer as the kernels would read it back, and the error that storing it made.
struct Frame {
    time: f32,
    pose: Vec<F32x8>,
    packed: Vec<[crate::simd::Pairs; 2]>,
    error: f64,
}

struct Fitter<'a> {
    source: &'a Source<'a>,
    survey: &'a Survey,
    layout: &'a Layout,
    tolerance: f64,
    first: Vec<F32x8>,
    times: Vec<f32>,
    fit: Fit,
}

impl<'a> Fitter<'a> {
    fn new(source: &'a Source, survey: &'a Survey, layout: &'a Layout, tolerance: f64, packed: bool) -> Self {
        let mut moves = vec![false; layout.len];
        for (places, changes) in layout.places.iter().zip(&survey.joints) {
            let channels = [(places.translation, 3), (places.rotation, 1), (places.scale, 3)];
            for ((place, width), _) in channels.into_iter().zip(changes).filter(|(_, change)| change.moves) {
                place
                    .into_iter()
                    .flat_map(|place| place..place + width)
                    .for_each(|i| moves[i / LANES] = true);
            }
        }
        for (place, &curve_moves) in layout.curves.clone().zip(&survey.curves_move) {
            moves[place / LANES] |= curve_moves;
        }
        let first = layout.pack(&source.sample(0.0, Side::After), source.reference.is_some());
        let fit = Fit { keys: without_frames(&first, &moves, layout, packed), error: 0.0 };
        Self { source, survey, layout, tolerance, first, times: Vec::new(), fit }
    }

    fn run(mut self) -> Result<Fit> {
        let mut last = self.frame(0.0, Side::After, &self.first);
        self.keep(&last)?;
        for time in self.starting_times() {
            last = self.reach(last, time, Side::Before)?;
            if self.source.jumps_at(time) {
                last = self.frame(time, Side::After, &last.pose);
                self.keep(&last)?;
            }
        }
        self.fit.keys.times = Times::new(self.times);
        Ok(self.fit)
    }

    /// The frames after the first that the clip has even if it would fit with fewer.
    fn starting_times(&self) -> Vec<f32> {
        let Source { key_times, length, .. } = self.source;
        let is_dense = key_times.len() as f32 > length * DENSE_RATE + 16.0;
        let gap = if is_dense { 1.0 / THINNED_RATE } else { SAME_TIME };
        let mut last = 0.0;
        let mut times = key_times.clone();
        times.retain(|&time| {
            let keep = time == *length || time - last >= gap || self.source.jumps_at(time);
            last = if keep { time } else { last };
            keep
        });
        times
    }

    /// Adds frames after `from`, the last of them at `time`, and returns that one.
    fn reach(&mut self, from: Frame, time: f32, side: Side) -> Result<Frame> {
        let side = if time > 0.0 { side } else { Side::After };
        let to = self.frame(time, side, &from.pose);
        let keys = &self.source.key_times;
        let skipped = &keys[keys.partition_point(|&key| key <= from.time)..];
        let skipped = &skipped[..skipped.partition_point(|&key| key < time)];
        let span = time - from.time;
        let between = [0.21, 0.5, 0.79].map(|fraction| from.time + span * fraction);
        let probes = skipped.iter().chain(&between).filter(|&&probe| from.time < probe && probe < time);
        let error = probes
            .map(|&probe| {
                let pose = self.interpolate(&from, &to, (probe - from.time) / span);
                self.error(&pose, &self.source.sample(probe, Side::After))
            })
            .fold(0.0, f64::max);

        // More frames cannot mend an error that the frames themselves have.
        let misses = error > (self.tolerance * MARGIN).max(1.5 * from.error.max(to.error));
        let turns_far = self.cosines(&from.pose, &to.pose).any(|(_, cosine)| cosine < keys::SMALLEST_COSINE);
        let middle = skipped.get(skipped.len() / 2).copied().unwrap_or(between[1]);
        let can_split =
            !skipped.is_empty() || (span * HIGHEST_RATE > 2.0 && from.time < middle && middle < time);
        if (misses || turns_far) && can_split {
            let middle = self.reach(from, middle, Side::After)?;
            return self.reach(middle, time, side);
        }
        self.fit.error = self.fit.error.max(error);
        self.keep(&to)?;
        Ok(to)
    }

    /// The dot product of each moving rotation of two poses, with its place.
    fn cosines<'b>(
        &'b self,
        a: &'b [F32x8],
        b: &'b [F32x8],
    ) -> impl Iterator<Item = ((usize, usize), f32)> + 'b {
        let groups = self.fit.keys.moving_rotations.iter().map(|&group| 4 * group as usize);
        groups.flat_map(|start| (0..LANES).map(move |lane| (start, lane))).map(|(start, lane)| {
            ((start, lane), (start..start + 4).map(|index| a[index].0[lane] * b[index].0[lane]).sum())
        })
    }

    fn frame(&self, time: f32, side: Side, previous: &[F32x8]) -> Frame {
        let truth = self.source.sample(time, side);
        let sampled = self.layout.pack(&truth, self.source.reference.is_some());
        let keys = &self.fit.keys;
        let mut pose = self.first.clone();
        for ((start, lane), cosine) in self.cosines(&sampled, previous) {
            for index in start..start + 4 {
                pose[index].0[lane] =
                    if cosine < 0.0 { -sampled[index].0[lane] } else { sampled[index].0[lane] };
            }
        }
        for &index in &keys.moving_numbers {
            pose[index as usize] = sampled[index as usize];
        }
        let mut packed = Vec::new();
        if let Rotations::Packed(_) = keys.rotations {
            for &group in &keys.moving_rotations {
                let group = &mut pose.as_chunks_mut().0[group as usize];
                let words = keys::pack(group);
                *group = keys::unpack(&words);
                packed.push(words);
            }
        }
        Frame { time, error: self.error(&pose, &truth), pose, packed }
    }

    fn interpolate(&self, from: &Frame, to: &Frame, t: f32) -> Vec<F32x8> {
        let mut pose = from.pose.clone();
        let series = [keys::slerp_series(1.0 - t), keys::slerp_series(t)];
        for ((start, lane), cosine) in self.cosines(&from.pose, &to.pose) {
            let x = cosine - 1.0;
            let [a, b] = series.map(|terms| terms[0] + x * (terms[1] + x * terms[2]));
            for (index, group) in pose.iter_mut().enumerate().skip(start).take(4) {
                group.0[lane] = group.0[lane] * a + to.pose[index].0[lane] * b;
            }
        }
        for &index in &self.fit.keys.moving_numbers {
            for (value, end) in pose[index as usize].0.iter_mut().zip(to.pose[index as usize].0) {
                *value += (end - *value) * t;
            }
        }
        pose
    }

    /// The farthest that any probe point is from where it should be, as a share of the size. A curve's
    /// error counts as it is, or as a share of its value where that is over 1.
    fn error(&self, stored: &[F32x8], truth: &ExactPose) -> f64 {
        let is_delta = self.source.reference.is_some();
        let joints =
            (0..self.layout.base.len()).map(|joint| self.layout.unpack(stored, joint, is_delta).into());
        let (got, wanted) =
            (self.source.to_model(joints), self.source.to_model(truth.joints.iter().copied()));
        let joints = got.iter().zip(&wanted).zip(&self.survey.scales).map(|((got, wanted), scale)| {
            let axes = exact::axes(got).into_iter().zip(exact::axes(wanted));
            let turn = axes.map(|(a, b)| a.distance_squared(b)).fold(0.0, f64::max).sqrt();
            got.translation.distance(wanted.translation) / self.survey.size
                + PROBE_DISTANCE * turn / scale.max(1e-30)
        });
        let curves = self.layout.curves(stored).iter().zip(&truth.curves);
        let curves = curves.map(|(&got, wanted)| (f64::from(got) - wanted).abs() / wanted.abs().max(1.0));
        joints.chain(curves).fold(0.0, f64::max)
    }

    fn keep(&mut self, frame: &Frame) -> Result<()> {
        self.fit.error = self.fit.error.max(frame.error);
        let keys = &mut self.fit.keys;
        source::check_frames(self.times.len(), self.layout.places.len())?;
        self.times.push(frame.time);
        match &mut keys.rotations {
            Rotations::Packed(groups) => groups.extend(&frame.packed),
            Rotations::Float(groups) => {
                groups.extend(
                    keys.moving_rotations.iter().map(|&group| frame.pose.as_chunks().0[group as usize]),
                );
            }
        }
        keys.numbers.extend(keys.moving_numbers.iter().map(|&index| frame.pose[index as usize]));
        Ok(())
    }
}
