//! Turns a joint's transform, given as a function of time, into tracks.
//!
//! Between two *corners*, the times at which the function may bend or jump, it is followed by a cubic through
//! four of its values, and halved until that fits. So the tracks are as good as exact, and the clip's compiler
//! alone decides how many frames a rig's tolerance needs.

use glam::DVec4;

use super::raw_clip::{Interpolation, Target, Track, hermite};
use crate::base::error::{Result, ensure};
use crate::base::exact::{Exact, narrow};

/// In a quaternion's components; and in a translation or a scale, as a share of its size.
const TOLERANCE: f64 = 3e-6;
/// A translation or scale smaller than this counts as this large.
const LEAST_SIZE: f64 = 1e-4;
/// Segments are not halved below this many seconds, which is finer than any compiled clip.
const SHORTEST: f64 = 2e-4;
/// A value this many seconds from a corner is the limit from that side.
const INSTANT: f64 = 1e-8;
/// A jump is moved this many seconds off its corner, so that a rounded time still reads the corner's own value.
const JUMP_MARGIN: f64 = 1e-5;
/// Where a segment is checked. They are not simple fractions, so whole turns cannot hide between them.
const PROBES: [f64; 3] = [0.127, 0.493, 0.881];

/// A translation, a rotation and a scale.
type Value = [DVec4; 3];
const ROTATION: usize = 1;
const FLAT: Value = [DVec4::ZERO; 3];

struct Key {
    time: f64,
    /// The slope that arrives, the value, and the slope that leaves.
    parts: [Value; 3],
}

/// One joint's tracks.
pub(crate) struct Resampled {
    /// Translation, rotation and scale.
    pub tracks: [Track; 3],
    /// The largest error left where the function changes too suddenly to follow, in the units of [`TOLERANCE`].
    #[cfg_attr(not(feature = "fbx"), expect(dead_code, reason = "only that importer warns of it"))]
    pub error: f64,
}

/// Follows `function` from the first of `corners` to the last; they are in order, and there is at least one. The
/// tracks count from `origin`. Each key is taken out of `budget`.
pub(crate) fn resample(
    joint: usize,
    function: impl Fn(f64) -> Exact,
    corners: &[f64],
    origin: f64,
    budget: &mut usize,
) -> Result<Resampled> {
    let mut sampler = Sampler { function, keys: Vec::new(), budget, error: 0.0 };
    sampler.add(corners[0], sampler.at(corners[0], FLAT), FLAT)?;
    let mut start = corners[0];
    for &end in corners {
        if end - start > 16.0 * INSTANT {
            sampler.follow(std::mem::replace(&mut start, end), end, origin)?;
        }
    }
    let track = |channel: usize, target: Target| {
        let (keys, width) = (&sampler.keys, target.width());
        let numbers = |part: &Value| narrow(part[channel].to_array()).into_iter().take(width);
        let first = keys[0].parts[1];
        let is_still = keys.windows(2).all(|pair| {
            let travel = |slope: Value| (slope[channel] * (pair[1].time - pair[0].time)).length();
            let change = pair[1].parts[1][channel].distance(first[channel]);
            change.max(travel(pair[0].parts[2])).max(travel(pair[1].parts[0]))
                <= 0.1 * TOLERANCE * size(first)[channel]
        });
        if is_still {
            return Track::new(target, Interpolation::Step, [0.0], numbers(&first).collect::<Vec<_>>());
        }
        let times: Vec<f32> = keys.iter().map(|key| (key.time - origin) as f32).collect();
        let values: Vec<f32> = keys.iter().flat_map(|key| &key.parts).flat_map(numbers).collect();
        Track::new(target, Interpolation::CubicSpline, times, values)
    };
    let tracks = [
        track(0, Target::Translation(joint))?,
        track(1, Target::Rotation(joint))?,
        track(2, Target::Scale(joint))?,
    ];
    Ok(Resampled { tracks, error: sampler.error })
}

struct Sampler<'a, F> {
    function: F,
    keys: Vec<Key>,
    budget: &'a mut usize,
    error: f64,
}

impl<F: Fn(f64) -> Exact> Sampler<'_, F> {
    /// The value, with its quaternion's sign nearer to that of `near`.
    fn at(&self, time: f64, near: Value) -> Value {
        let Exact { translation, rotation, scale } = (self.function)(time);
        let rotation = DVec4::from(rotation);
        let sign = if rotation.dot(near[ROTATION]) < 0.0 { -1.0 } else { 1.0 };
        [translation.extend(0.0), rotation * sign, scale.extend(0.0)]
    }

    fn last(&self) -> Value {
        self.keys[self.keys.len() - 1].parts[1]
    }

    fn add(&mut self, time: f64, value: Value, arriving: Value) -> Result<()> {
        ensure!(*self.budget > 0, Limit, "it would take far more keys than the size of its file allows");
        ensure!(
            value.iter().all(|part| part.is_finite()),
            Invalid,
            "its transform at {time} s is not finite"
        );
        *self.budget -= 1;
        self.keys.push(Key { time, parts: [arriving, value, FLAT] });
        Ok(())
    }

    /// Adds the keys after one corner, up to the next.
    fn follow(&mut self, mut start: f64, end: f64, origin: f64) -> Result<()> {
        let rounding = 4.0 * f64::from(f32::EPSILON) * (start - origin).abs().max((end - origin).abs());
        let margin = rounding.max(JUMP_MARGIN).min((end - start) / 4.0);
        let is_jump = |a: Value, b: Value| distance(a, b, larger(size(a), size(b))) > 10.0 * TOLERANCE;
        let own = self.last();
        if is_jump(own, self.at(start + INSTANT, own)) {
            start += margin;
            self.add(start, own, FLAT)?;
            self.add(start, self.at(start, own), FLAT)?;
        }
        let at_end = self.at(end, own);
        let jumps = is_jump(at_end, self.at(end - INSTANT, at_end));
        self.fit(start, if jumps { end - margin } else { end }, [0.0; 3])?;
        if jumps {
            let at_end = self.at(end, self.last());
            self.add(end - margin, at_end, FLAT)?;
            self.add(end, at_end, FLAT)?;
        }
        Ok(())
    }

    /// Adds keys after the last, which is at `start`, up to `end`. Errors count against at least `sizes`.
    fn fit(&mut self, start: f64, end: f64, sizes: [f64; 3]) -> Result<()> {
        let (span, from) = (end - start, self.last());
        let second = self.at(start + span / 3.0, from);
        let third = self.at(end - span / 3.0, second);
        let to = self.at(end, third);
        let sizes = [from, second, third, to].map(size).into_iter().fold(sizes, larger);
        // The slopes at both ends of the cubic through those four values, over the whole span.
        let slope = |[a, b, c, d]: [Value; 4]| {
            [0, 1, 2].map(|i| 9.0 * (b[i] - a[i]) - 4.5 * (c[i] - a[i]) + (d[i] - a[i]))
        };
        let (leaving, arriving) =
            (slope([from, second, third, to]), slope([to, third, second, from]).map(|part| -part));
        let errors = PROBES.map(|t| {
            let mut curve = [0, 1, 2].map(|i| hermite(from[i], leaving[i], arriving[i], to[i], t));
            curve[ROTATION] = curve[ROTATION].normalize_or_zero();
            distance(curve, self.at(start + span * t, curve), sizes)
        });
        let error = errors.into_iter().fold(0.0, f64::max);
        if error > TOLERANCE && span > 2.0 * SHORTEST {
            self.fit(start, start.midpoint(end), sizes)?;
            return self.fit(start.midpoint(end), end, sizes);
        }
        self.error = self.error.max(error);
        let last = self.keys.len() - 1;
        self.keys[last].parts[2] = leaving.map(|part| part / span);
        self.add(end, to, arriving.map(|part| part / span))
    }
}

fn size(value: Value) -> [f64; 3] {
    value.map(|part| part.length().max(LEAST_SIZE))
}

fn larger(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|channel| a[channel].max(b[channel]))
}

fn distance(a: Value, b: Value, sizes: [f64; 3]) -> f64 {
    (0..3).map(|channel| a[channel].distance(b[channel]) / sizes[channel]).fold(0.0, f64::max)
}
