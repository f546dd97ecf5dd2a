//! Root motion: a clip's travel, taken out of its pose and kept as a track of its own.

use glam::{DAffine3, DMat3, DQuat};
use wide::f32x4;

use super::times::Times;
use crate::asset::{Side, Skeleton};
use crate::base::exact::{self, Exact};
use crate::base::motion::Motion;

/// Keys that are fewer seconds apart than this make a jump.
const SHORTEST_GAP: f32 = 1e-6;

/// Where the character stands over a clip, linear between keys. Yaw is not wrapped.
#[derive(Clone, Debug)]
pub(crate) struct RootTrack {
    pub times: Times,
    pub places: Vec<Motion>,

    /// The travel in a second, if the track is one straight line with no turn.
    pub velocity: Option<Motion>,
    /// One for each of as many even slices of time as there are gaps between keys.
    windows: Vec<Window>,
    windows_a_second: f32,
}

/// The few keys from the start of a slice of time on. They are all that a frame's travel needs, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Window {
    times: [f32; 4],
    /// The travel in a second from each of those times to the next, as the character faces at the first.
    velocities: [Motion; 3],
}

impl Window {
    /// It ends early at the last key, or at a jump.
    fn new(times: &[f32], places: &[Motion]) -> Self {
        let mut window = Self { times: [times[0]; 4], velocities: [Motion::NONE; 3] };
        for key in (1..times.len().min(4)).take_while(|&key| times[key] - times[key - 1] > SHORTEST_GAP) {
            let step = places[key].plus(places[key - 1], -1.0).turned(-places[0].yaw);
            window.velocities[key - 1] = step.times(1.0 / (times[key] - times[key - 1]));
            window.times[key..].fill(times[key]);
        }
        window
    }

    #[inline(always)]
    fn between(&self, from: f32, to: f32) -> Motion {
        let ([first, second, third, last], [a, b, c]) = (self.times, self.velocities);
        let (starts, ends) = (f32x4::from_array(self.times), f32x4::from_array([second, third, last, first]));
        let [from, to] = [
            f32x4::splat(from).fast_max(starts).fast_min(ends),
            f32x4::splat(to).fast_max(starts).fast_min(ends),
        ];
        let (before, during) = ((from - starts).to_array(), (to - from).to_array());
        let heading = a.yaw * before[0] + b.yaw * before[1] + c.yaw * before[2];
        a.times(during[0]).plus(b, during[1]).plus(c, during[2]).turned(-heading)
    }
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
        let windows_a_second = (places.len() - 1) as f32 / times.length().max(1e-9);
        let window = |slice: usize| {
            // A little way in, so that a key which rounding puts after the slice's start still counts as at it.
            let key = times.locate((slice as f32 + 1e-3) / windows_a_second).0;
            Window::new(&times.all()[key..], &places[key..])
        };
        let windows = (0..places.len() - 1).map(window).collect();
        Self { times, places, velocity, windows, windows_a_second }
    }

    /// Steady travel, for a clip that was authored in place.
    pub fn steady(velocity: [f32; 3], length: f32) -> Self {
        let end = Motion { translation: velocity.map(|speed| speed * length), yaw: 0.0 };
        Self::new(vec![0.0, length], vec![Motion::NONE, end])
    }

    /// The same travel in another space, which has the same up.
    pub fn mapped(&self, map: DMat3) -> Self {
        let moved = |place: &Motion| Motion {
            translation: exact::narrow((map * exact::vector(place.translation)).to_array()),
            ..*place
        };
        Self::new(self.times.all().to_vec(), self.places.iter().map(moved).collect())
    }

    #[inline(always)]
    pub fn between(&self, from: f64, to: f64) -> Motion {
        match self.velocity {
            Some(velocity) => Motion::NONE.plus(velocity, (to - from) as f32),
            None => self.between_keys(from as f32, to as f32),
        }
    }

    #[inline(always)]
    pub fn between_keys(&self, from: f32, to: f32) -> Motion {
        let (early, late) = if from < to { (from, to) } else { (to, from) };
        match self.windows.get((early * self.windows_a_second) as i32 as usize) {
            Some(window) if window.times[0] <= early && late < window.times[3] => window.between(from, to),
            _ => self.between_far_keys(from, to),
        }
    }

    #[inline(never)]
    fn between_far_keys(&self, from: f32, to: f32) -> Motion {
        self.at(from.max(0.0)).towards(self.at(to.max(0.0)))
    }

    #[inline(always)]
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
