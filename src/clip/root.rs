//! Root motion: a clip's travel, taken out of its pose and kept as a track of its own.

use glam::{DAffine3, DQuat};

use super::times::Times;
use crate::asset::{Side, Skeleton};
use crate::base::exact::{self, Exact};
use crate::base::motion::Motion;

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
    pub(super) fn straightened(self) -> Self {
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
    pub(super) joint: usize,
    pub track: RootTrack,
}

impl Extraction {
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
