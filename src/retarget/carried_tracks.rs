//! Samples a whole clip through a [`Carrier`].

use glam::DMat3;

use super::carrier::Carrier;
use super::footing::{self, Footwork};
use crate::asset::{Interpolation, Side, Target, Track};
use crate::base::error::{Result, ensure};
use crate::base::exact::{self, Exact, narrow};
use crate::base::limits;

/// An interval of up to the first of these many seconds is kept, and one of over the second is halved, as a curve may
/// cross its chord in the middle.
const LINEAR_SPANS: [f32; 2] = [0.05, 0.25];
const SPLINE_SPANS: [f32; 2] = [1.0 / 240.0, 0.05];
/// Any other is halved if its middle is off by this much: in a quaternion's components, or as a share of a leg's
/// length.
const TOLERANCE: f64 = 4e-4;

/// A clip on the source's skeleton, as a function of time.
pub(crate) struct Performance<'a, F> {
    /// The times of its keys, from its start to its end.
    pub times: &'a [f32],
    /// Those at which it jumps, in order.
    pub jumps: &'a [f32],
    pub has_splines: bool,
    /// Gives every joint's local transform.
    pub pose: F,
}

struct Frame {
    time: f32,
    /// One for each driven joint.
    joints: Vec<Exact>,
}

impl Carrier<'_> {
    /// The target's tracks, and what the clip's travel comes to for it.
    pub fn carry(&self, clip: &Performance<impl Fn(f32, Side) -> Vec<Exact>>) -> Result<(Vec<Track>, DMat3)> {
        let length = f64::from(clip.times[clip.times.len() - 1]);
        let steps = ((length * footing::RATE).round() as usize).max(1);
        let feet =
            |step: usize| self.feet(&(clip.pose)((length * step as f64 / steps as f64) as f32, Side::After));
        let finds_floor = self.source.ground.is_guessed && !self.target.ground.is_guessed;
        let footwork = Footwork::new(&(0..=steps).map(feet).collect::<Vec<_>>(), length, finds_floor);
        let frame = |time: f32, side: Side| {
            let pose = self.pose(
                &(clip.pose)(time, side),
                &footwork,
                f64::from(time) / length.max(f64::MIN_POSITIVE),
            );
            Frame { time, joints: self.drives.iter().map(|drive| pose[drive.joint]).collect() }
        };
        let mut frames = vec![frame(0.0, Side::After)];
        for &time in clip.times.iter().filter(|&&time| time > 0.0) {
            // The frames that are still to be reached, the next one last.
            let mut ahead = vec![frame(time, Side::Before)];
            while let Some(to) = ahead.pop() {
                let from = &frames[frames.len() - 1];
                let (span, time) = (to.time - from.time, from.time.midpoint(to.time));
                let [trusted, longest] = if clip.has_splines { SPLINE_SPANS } else { LINEAR_SPANS };
                let middle =
                    (span > trusted && from.time < time && time < to.time).then(|| frame(time, Side::After));
                match middle.filter(|middle| span > longest || self.is_off(from, middle, &to)) {
                    Some(middle) => ahead.extend([to, middle]),
                    None => frames.push(to),
                }
                let (numbers, most) = (frames.len() * self.drives.len() * 7, limits::DECODED_NUMBERS);
                ensure!(numbers <= most, Limit, "retargeted, it would have over {most} numbers");
            }
            if clip.jumps.binary_search_by(|jump| jump.total_cmp(&time)).is_ok() {
                frames.push(frame(time, Side::After));
            }
        }
        Ok((self.to_tracks(&frames)?, self.travel(footwork.stride)))
    }

    fn is_off(&self, from: &Frame, middle: &Frame, to: &Frame) -> bool {
        self.drives.iter().enumerate().any(|(index, drive)| {
            let [from, middle, to] = [from, middle, to].map(|frame| frame.joints[index]);
            let rotation = exact::nearer_sign(exact::slerp(from.rotation, to.rotation, 0.5), middle.rotation);
            let tree = self.target.tree;
            let units =
                tree.parent(drive.joint).map_or(1.0, |parent| exact::largest_scale(&tree.rest[parent]));
            let shift = from.translation.midpoint(to.translation).distance(middle.translation) * units;
            (rotation - middle.rotation).length().max(shift / self.target.leg_length) > TOLERANCE
        })
    }

    fn to_tracks(&self, frames: &[Frame]) -> Result<Vec<Track>> {
        let times: std::sync::Arc<[f32]> = frames.iter().map(|frame| frame.time).collect();
        let track = |target: Target, values: Vec<f32>| {
            let track = Track::new(target.clone(), Interpolation::Linear, times.clone(), values)?;
            // The compiler passes quickly over a track of one key.
            if track.moves() {
                Ok(track)
            } else {
                Track::new(target.clone(), Interpolation::Step, [0.0], &track.values()[..target.width()])
            }
        };
        let mut tracks = Vec::new();
        for (index, drive) in self.drives.iter().enumerate() {
            let joints = || frames.iter().map(|frame| frame.joints[index]);
            let rotations = joints().flat_map(|joint| narrow(joint.rotation.to_array()));
            tracks.push(track(Target::Rotation(drive.joint), rotations.collect())?);
            if drive.is_placed {
                let translations = joints().flat_map(|joint| narrow(joint.translation.to_array()));
                tracks.push(track(Target::Translation(drive.joint), translations.collect())?);
            }
        }
        Ok(tracks)
    }
}
