//! Clips as they are authored: tracks of keys at any times.

use std::sync::Arc;

use glam::{DQuat, DVec4};

use crate::base::error::{Result, ensure};
use crate::base::{exact, limits};

/// A named number that clips animate and that blends as joints do, such as a morph weight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The curve's name. A glTF morph weight is named `node.target`.
    pub name: String,
    /// The curve's value in a clip that does not animate it.
    pub default: f32,
}

impl Curve {
    /// Creates a curve from its name and its default value.
    pub fn new(name: impl Into<String>, default: f32) -> Self {
        Self { name: name.into(), default }
    }
}

/// What a [`Track`] animates. Joints are indices into the skeleton.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The translation of the joint of this index, with three numbers a key.
    Translation(usize),
    /// The rotation of the joint of this index, with four numbers a key: a quaternion's x, y, z and w, of any length
    /// but zero.
    Rotation(usize),
    /// The scale of the joint of this index, with three numbers a key.
    Scale(usize),
    /// The curve of this name, with one number a key.
    Curve(String),
}

impl Target {
    /// Returns the index of the target's joint, or `None` for a curve.
    pub fn joint(&self) -> Option<usize> {
        match *self {
            Self::Translation(joint) | Self::Rotation(joint) | Self::Scale(joint) => Some(joint),
            Self::Curve(_) => None,
        }
    }

    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Translation(_) | Self::Scale(_) => 3,
            Self::Rotation(_) => 4,
            Self::Curve(_) => 1,
        }
    }
}

/// How a [`Track`] goes from key to key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// Each key holds until the next.
    Step,
    /// The value moves from key to key at constant speed, and rotations take the short way.
    Linear,
    /// The value follows a Hermite spline. Each key has three values, as in glTF: in-tangent, value, out-tangent.
    CubicSpline,
}

/// The keys of one [`Target`]. Before the first key and after the last, the track holds still.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    target: Target,
    interpolation: Interpolation,
    times: Arc<[f32]>,
    values: Arc<[f32]>,
}

/// Which value to take where a track jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

impl Track {
    /// Creates a track from its keys' times, in seconds, and their values.
    ///
    /// The times never decrease; two keys at one time make a jump. `values` holds every key's numbers in a row.
    ///
    /// # Errors
    /// Fails if there are no keys, the counts disagree, a number is not finite, times are out of order or past
    /// [`limits::SECONDS`], or a rotation is a zero quaternion.
    pub fn new(
        target: Target,
        interpolation: Interpolation,
        times: impl Into<Arc<[f32]>>,
        values: impl Into<Arc<[f32]>>,
    ) -> Result<Self> {
        let track = Self { target, interpolation, times: times.into(), values: values.into() };
        let (keys, numbers, stride) = (track.times.len(), track.values.len(), track.stride());
        ensure!(keys > 0, Invalid, "the track has no keys");
        let wanted = keys * stride;
        ensure!(
            numbers == wanted,
            Invalid,
            "{keys} key times need {wanted} numbers, but there are {numbers}"
        );
        for (key, (&time, values)) in track.times.iter().zip(track.values.chunks(stride)).enumerate() {
            ensure!(time.is_finite(), Invalid, "the time of key {key} is {time}");
            let most = limits::SECONDS;
            ensure!(f64::from(time) <= most, Limit, "key {key} is at {time} s; the limit is {most} s");
            let before = track.times[key.saturating_sub(1)];
            ensure!(
                before <= time,
                Invalid,
                "times are out of order: key {key} is at {time} s, after {before} s"
            );
            ensure!(
                values.iter().all(|value| value.is_finite()),
                Invalid,
                "key {key} is not finite: {values:?}"
            );
            let is_zero_rotation = track.is_rotation() && track.value(key) == DVec4::ZERO;
            ensure!(!is_zero_rotation, Invalid, "key {key} is a zero quaternion");
        }
        Ok(track)
    }

    /// Returns what the track animates.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Returns how the track goes from key to key.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// Returns the keys' times, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// Returns every key's numbers, in a row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The same keys on another joint.
    pub(crate) fn on_joint(&self, joint: usize) -> Self {
        let target = match &self.target {
            Target::Translation(_) => Target::Translation(joint),
            Target::Rotation(_) => Target::Rotation(joint),
            Target::Scale(_) => Target::Scale(joint),
            curve @ Target::Curve(_) => curve.clone(),
        };
        self.on(target)
    }

    /// The same keys on another target of the same kind.
    pub(crate) fn on(&self, target: Target) -> Self {
        Self { target, ..self.clone() }
    }

    /// Adds to every value, and to no tangent.
    pub(crate) fn shift_values(&mut self, shift: &[f32]) {
        let (stride, start) = (self.stride(), if self.is_cubic() { shift.len() } else { 0 });
        for key in Arc::make_mut(&mut self.values).chunks_mut(stride) {
            key[start..].iter_mut().zip(shift).for_each(|(value, shift)| *value += shift);
        }
    }

    /// Changes the numbers of every value and tangent, so `change` must be linear.
    pub(crate) fn change_values(&mut self, change: impl Fn(&mut [f32])) {
        Arc::make_mut(&mut self.values).chunks_mut(self.target.width()).for_each(change);
    }

    fn is_rotation(&self) -> bool {
        matches!(self.target, Target::Rotation(_))
    }

    pub(crate) fn is_cubic(&self) -> bool {
        self.interpolation == Interpolation::CubicSpline
    }

    fn stride(&self) -> usize {
        self.target.width() * if self.is_cubic() { 3 } else { 1 }
    }

    fn element(&self, index: usize) -> DVec4 {
        let width = self.target.width();
        let mut numbers = [0.0; 4];
        for (number, &value) in numbers.iter_mut().zip(&self.values[index * width..][..width]) {
            *number = f64::from(value);
        }
        DVec4::from_array(numbers)
    }

    pub(crate) fn value(&self, key: usize) -> DVec4 {
        self.element(if self.is_cubic() { 3 * key + 1 } else { key })
    }

    pub(crate) fn is_constant(&self) -> bool {
        let is_flat = |key| self.element(3 * key) == DVec4::ZERO && self.element(3 * key + 2) == DVec4::ZERO;
        (0..self.times.len())
            .all(|key| self.value(key) == self.value(0) && (!self.is_cubic() || is_flat(key)))
    }

    /// Whether its keys differ by more than the noise that exporters leave in a still track.
    pub(crate) fn moves(&self) -> bool {
        const NOISE: f64 = 1e-5;
        let first = self.value(0);
        let is_near = |value: DVec4| value.distance(first) <= NOISE * first.length().max(1.0);
        let middles = self.times.windows(2).filter(|_| self.is_cubic()).map(|pair| pair[0].midpoint(pair[1]));
        let keys = (0..self.times.len()).map(|key| self.value(key));
        !keys
            .chain(middles.map(|time| self.sample(time, Side::After)))
            .all(|value| is_near(value) || (self.is_rotation() && is_near(-value)))
    }

    /// The times at which the value changes at once.
    pub(crate) fn jumps(&self) -> impl Iterator<Item = f32> {
        let is_abrupt =
            |key: usize| self.interpolation == Interpolation::Step || self.times[key - 1] == self.times[key];
        (1..self.times.len())
            .filter(move |&key| is_abrupt(key) && self.value(key - 1) != self.value(key))
            .map(|key| self.times[key])
    }

    /// The value, in the first of four numbers; a rotation has unit length.
    pub(crate) fn sample(&self, time: impl Into<f64>, side: Side) -> DVec4 {
        let time = time.into();
        let is_passed = |key: f64| key < time || (key == time && side == Side::After);
        let next = self.times.partition_point(|&key| is_passed(key.into()));
        let value = if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            self.value(next.saturating_sub(1))
        } else {
            self.between(next - 1, time)
        };
        if self.is_rotation() { value.normalize_or(DVec4::W) } else { value }
    }

    fn between(&self, key: usize, time: f64) -> DVec4 {
        let start = f64::from(self.times[key]);
        let span = f64::from(self.times[key + 1]) - start;
        let t = (time - start) / span;
        let (from, to) = (self.value(key), self.value(key + 1));
        if self.is_cubic() {
            let (leaving, arriving) = (self.element(3 * key + 2) * span, self.element(3 * key + 3) * span);
            hermite(from, leaving, arriving, to, t)
        } else if self.is_rotation() && t > 0.0 {
            let [from, to] = [from, to].map(|key| DQuat::from_vec4(key.normalize()));
            exact::slerp(from, to, t).into()
        } else {
            from + (to - from) * t
        }
    }
}

/// A cubic from its ends and its slopes there, at a share `t` of the way.
pub(super) fn hermite(from: DVec4, leaving: DVec4, arriving: DVec4, to: DVec4, t: f64) -> DVec4 {
    from + (to - from) * (t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t))
}

/// A clip before it is compiled. What it does not animate holds the rest pose.
///
/// ```
/// use throng::{Interpolation, RawClip, Target, Track};
///
/// let times: Vec<f32> = vec![0.0, 2.0];
/// let values: Vec<f32> = vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.0];
/// let rise = Track::new(Target::Translation(0), Interpolation::Linear, times, values)?;
/// let clip = RawClip::new("rise", vec![rise]);
/// assert_eq!(clip.length, 2.0);
/// assert!(clip.moves());
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RawClip {
    /// The clip's name, which is empty if the file gives none.
    pub name: String,
    /// The clip's start on its file's timeline, in seconds. It is 0, except for an FBX take or keys at a late timecode.
    /// The tracks' times count from here.
    pub start: f32,
    /// What `start` lost by rounding, which is a part of a frame at a timecode of some hours.
    start_remainder: f32,
    /// The clip's length in seconds, counted from its tracks' time 0.
    pub length: f32,
    /// The clip's tracks. Of two with one target, the later counts.
    pub tracks: Vec<Track>,
}

impl RawClip {
    /// Creates a clip that runs from 0 to its last key.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        let length = tracks.iter().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max);
        Self { name: name.into(), start: 0.0, start_remainder: 0.0, length, tracks }
    }

    /// Returns [`RawClip::start`] in double precision, in seconds.
    #[doc(hidden)]
    pub fn exact_start(&self) -> f64 {
        f64::from(self.start) + f64::from(self.start_remainder)
    }

    pub(crate) fn starting_at(self, seconds: f64) -> Self {
        let start = seconds as f32;
        Self { start, start_remainder: (seconds - f64::from(start)) as f32, ..self }
    }

    /// The same clip with other tracks.
    pub(crate) fn with_tracks(&self, tracks: Vec<Track>) -> Self {
        Self { name: self.name.clone(), tracks, ..*self }
    }

    /// Returns the first and last time, in seconds, that [`trim`](crate::def::ClipDef::trim) can choose from. They span
    /// the clip, and any keys before 0 or past its length.
    #[doc(hidden)]
    pub fn key_range(&self) -> [f32; 2] {
        self.tracks.iter().fold([0.0, self.length], |[first, last], track| {
            [first.min(track.times[0]), last.max(track.times[track.times.len() - 1])]
        })
    }

    /// Returns whether anything changes in the clip. A character with no animation is often saved with a motionless
    /// take.
    pub fn moves(&self) -> bool {
        self.length > 0.0 && self.tracks.iter().any(Track::moves)
    }

    /// The part from `start` to `end`. Keys outside it stay, as they shape the values at its ends.
    pub(crate) fn trimmed(&self, [start, end]: [f64; 2]) -> Result<Self> {
        // Times in a rig file are rounded as they are written down.
        const ROUNDING: f64 = 1e-3;
        let [first, last] = self.key_range().map(f64::from);
        let fits = first - ROUNDING <= start && start < end.min(last) && end <= last + ROUNDING;
        ensure!(
            fits,
            Invalid,
            "{start} s to {end} s is not a part of the clip, which runs from {first} s to {last} s"
        );
        Ok(Self { length: (end.min(last) - start) as f32, ..self.shifted(start) })
    }

    /// Returns the clip as its file's timeline shows it: from 0 there to its last key, within an FBX take or not.
    #[must_use]
    pub fn on_file_timeline(&self) -> Self {
        let Self { name, tracks, .. } = self.shifted(-self.exact_start());
        let whole = Self::new(name, tracks);
        Self { length: whole.length.max(self.start + self.length), ..whole }
    }

    fn shifted(&self, start: f64) -> Self {
        let shift = |track: &Track| Track {
            times: track.times.iter().map(|&time| (f64::from(time) - start) as f32).collect(),
            ..track.clone()
        };
        self.with_tracks(self.tracks.iter().map(shift).collect()).starting_at(self.exact_start() + start)
    }
}
