//! Root motion: a clip's travel, taken out of its pose and kept as a track of its own.

use glam::{DAffine3, DQuat, DVec3};

use super::heading;
use super::raw::Side;
use super::source::Source;
use super::times::Times;
use crate::Skeleton;
use crate::def::RootMotion;
use crate::exact::{self, Exact};

/// A movement in the character's own frame: a translation, then a turn about +Y.
///
/// As a world transform it is the character's position and heading.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Motion {
    /// In the asset's units.
    pub translation: [f32; 3],
    /// In radians, counter-clockwise seen from above: a quarter turn takes +Z to +X.
    pub yaw: f32,
}

impl Motion {
    /// No movement.
    pub const NONE: Self = Self { translation: [0.0; 3], yaw: 0.0 };

    /// This movement followed by `next`, which starts from where this one ends.
    #[must_use]
    #[inline]
    pub fn then(self, next: Self) -> Self {
        let [x, y, z] = turned(next.translation, self.yaw);
        let [a, b, c] = self.translation;
        Self { translation: [a + x, b + y, c + z], yaw: self.yaw + next.yaw }
    }

    /// The movement that leads from `self` to `end`.
    #[inline]
    pub(crate) fn towards(self, end: Self) -> Self {
        let step = [0, 1, 2].map(|axis| end.translation[axis] - self.translation[axis]);
        Self { translation: turned(step, -self.yaw), yaw: end.yaw - self.yaw }
    }

    /// `self + other * weight`, number by number.
    #[inline]
    pub(crate) fn plus(self, other: Self, weight: f32) -> Self {
        let translation = [0, 1, 2].map(|axis| self.translation[axis] + other.translation[axis] * weight);
        Self { translation, yaw: self.yaw + other.yaw * weight }
    }

    pub(crate) fn repeated(self, mut times: u64) -> Self {
        let (mut total, mut power) = (Self::NONE, self);
        while times > 1 {
            if times % 2 == 1 {
                total = total.then(power);
            }
            power = power.then(power);
            times /= 2;
        }
        if times == 1 { total.then(power) } else { total }
    }
}

impl From<Motion> for crate::Matrix {
    fn from(Motion { translation: [x, y, z], yaw }: Motion) -> Self {
        let (sine, cosine) = libm::sincosf(yaw);
        Self { rows: [[cosine, 0.0, sine, x], [0.0, 1.0, 0.0, y], [-sine, 0.0, cosine, z]] }
    }
}

#[inline]
fn turned([x, y, z]: [f32; 3], yaw: f32) -> [f32; 3] {
    if yaw == 0.0 {
        return [x, y, z];
    }
    let (sine, cosine) = libm::sincosf(yaw);
    [cosine * x + sine * z, y, cosine * z - sine * x]
}

/// Where the character stands over a clip, linear between keys. Yaw is not wrapped.
#[derive(Clone, Debug)]
pub(crate) struct RootTrack {
    pub times: Times,
    pub places: Vec<Motion>,

    /// The travel in a second, if the track is one straight line with no turn.
    pub velocity: Option<Motion>,
}

impl RootTrack {
    /// There are as many times as places, and at least two.
    pub fn new(times: Vec<f32>, places: Vec<Motion>) -> Self {
        let times = Times::new(times);
        let velocity = match places[..] {
            [start, end] if start.yaw == end.yaw => {
                Some(Motion::NONE.plus(start.towards(end), 1.0 / times.length().max(1e-9)))
            }
            _ => None,
        };
        Self { times, places, velocity }
    }

    /// Steady travel, for a clip that was authored in place.
    pub fn steady(velocity: [f32; 3], length: f32) -> Self {
        let end = Motion { translation: velocity.map(|speed| speed * length), yaw: 0.0 };
        Self::new(vec![0.0, length], vec![Motion::NONE, end])
    }

    #[inline]
    pub fn between(&self, from: f64, to: f64) -> Motion {
        match self.velocity {
            Some(velocity) => Motion::NONE.plus(velocity, (to - from) as f32),
            None => self.at(from as f32).towards(self.at(to as f32)),
        }
    }

    #[inline]
    fn at(&self, time: f32) -> Motion {
        let (key, fraction) = self.times.locate(time);
        let from = self.places[key];
        from.plus(self.places[key + 1].plus(from, -1.0), fraction)
    }

    fn on_side(&self, time: f32, side: Side) -> Motion {
        let key = self.times.all().partition_point(|&key| key < time);
        if side == Side::Before && self.times.all().get(key) == Some(&time) {
            self.places[key]
        } else {
            self.at(time)
        }
    }

    /// Drops every key but the ends if the track is a straight line at steady speed.
    fn straightened(self) -> Self {
        let last = self.places.len() - 1;
        let line = Self::new(vec![0.0, self.times.length()], vec![self.places[0], self.places[last]]);
        let distance =
            |a: Motion, b: Motion| exact::vector(a.translation).distance(exact::vector(b.translation));
        let allowed = 1e-6 * distance(self.places[0], self.places[last]);
        let on_line = |(&time, &place): (&f32, &Motion)| {
            distance(line.at(time), place) <= allowed && (line.at(time).yaw - place.yaw).abs() <= 1e-6
        };
        if self.times.all().iter().zip(&self.places).all(on_line) { line } else { self }
    }
}

/// The travel of one joint, and the means to take it out of poses.
pub(crate) struct Extraction {
    joint: usize,
    pub track: RootTrack,
}

impl Extraction {
    /// Follows `joint` along the chosen axes, and its heading if the definition asks. Height and heading
    /// count from the rest pose.
    pub fn new(source: &Source, joint: usize, axes: [bool; 3], def: &RootMotion) -> Self {
        let facing = def.facing.filter(|_| def.yaw).unwrap_or(0.0).to_radians();
        let rest = source.skeleton.to_model(source.skeleton.rest_pose().into_iter())[joint];
        let (mut times, mut models) = (Vec::new(), Vec::new());
        for time in source.telling_times() {
            let sides = if source.jumps_at(time) { &[Side::Before, Side::After][..] } else { &[Side::After] };
            for &side in sides {
                times.push(time);
                models
                    .push(source.skeleton.to_model(source.whole_pose(time, side).joints.into_iter())[joint]);
            }
        }
        let headings = if def.yaw { heading::follow(&models, &rest) } else { vec![0.0; models.len()] };
        let places = models.iter().zip(headings).map(|(model, heading)| {
            let place = model.translation - DVec3::Y * rest.translation.y;
            let translation = [0, 1, 2].map(|axis| if axes[axis] { place[axis] as f32 } else { 0.0 });
            Motion { translation, yaw: (heading + facing) as f32 }
        });
        let mut places: Vec<Motion> = places.collect();
        if let [only] = places[..] {
            times.push(0.0);
            places.push(only);
        }
        if def.steady {
            let yaw =
                (places.iter().map(|place| f64::from(place.yaw)).sum::<f64>() / places.len() as f64) as f32;
            places = [places[0], places[places.len() - 1]].map(|end| Motion { yaw, ..end }).into();
            times = vec![0.0, source.length];
        }
        Self { joint, track: RootTrack::new(times, places).straightened() }
    }

    /// Moves the joint so that the track, applied to the whole pose, gives back the original.
    pub(super) fn remove_travel(&self, skeleton: &Skeleton, joints: &mut [Exact], time: f32, side: Side) {
        let place = self.track.on_side(time, side);
        let turn = DQuat::from_rotation_y(place.yaw.into());
        let undo = DAffine3::from_rotation_translation(turn, exact::vector(place.translation)).inverse();
        let ancestors = skeleton.ancestors(self.joint);
        let parent = ancestors.fold(DAffine3::IDENTITY, |below, ancestor| joints[ancestor].affine() * below);
        let in_parent = parent.inverse() * undo * parent;
        // Beneath a parent scaled to nothing there is nothing to see, and no inverse.
        if in_parent.is_finite() {
            let joint = &mut joints[self.joint];
            joint.translation = in_parent.transform_point3(joint.translation);
            joint.rotation = (DQuat::from_mat3(&in_parent.matrix3) * joint.rotation).normalize();
        }
    }
}
