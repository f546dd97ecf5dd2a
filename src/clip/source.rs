//! A raw clip as a function of time, in double precision: what the compiled clip must match.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::root::Extraction;
use crate::asset::{Curve, RawClip, Side, Skeleton, Target, Track};
use crate::base::error::{Result, ensure};
use crate::base::exact::{self, Exact};
use crate::base::limits;

#[derive(Clone, Debug)]
pub(crate) struct ExactPose {
    pub joints: Vec<Exact>,
    pub curves: Vec<f64>,
}

impl ExactPose {
    pub fn rest(skeleton: &Skeleton, curves: &[Curve]) -> Self {
        Self {
            joints: skeleton.rest_pose(),
            curves: curves.iter().map(|curve| curve.default.into()).collect(),
        }
    }

    /// The delta that changes nothing.
    pub fn no_change(&self) -> Self {
        Self { joints: vec![Exact::IDENTITY; self.joints.len()], curves: vec![0.0; self.curves.len()] }
    }

    /// Makes it the delta from `reference`.
    fn subtract(&mut self, reference: &Self) {
        for (joint, reference) in self.joints.iter_mut().zip(&reference.joints) {
            *joint = joint.relative_to(reference);
        }
        for (curve, reference) in self.curves.iter_mut().zip(&reference.curves) {
            *curve -= reference;
        }
    }

    fn add(&mut self, delta: &Self, share: f64) {
        for (joint, delta) in self.joints.iter_mut().zip(&delta.joints) {
            *joint = joint.plus(&Exact {
                translation: delta.translation * share,
                rotation: exact::slerp(DQuat::IDENTITY, delta.rotation, share),
                scale: DVec3::ONE + (delta.scale - 1.0) * share,
            });
        }
        for (curve, delta) in self.curves.iter_mut().zip(&delta.curves) {
            *curve += delta * share;
        }
    }

    fn write(&mut self, track: &Track, index: usize, value: DVec4) {
        match track.target() {
            Target::Translation(_) => self.joints[index].translation = value.truncate(),
            Target::Rotation(_) => self.joints[index].rotation = DQuat::from_vec4(value),
            Target::Scale(_) => self.joints[index].scale = value.truncate(),
            Target::Curve(_) => self.curves[index] = value.x,
        }
    }
}

pub(crate) struct Source<'a> {
    pub skeleton: &'a Skeleton,
    pub name: &'a str,
    pub length: f32,
    /// The tracks that move, each with the index of its joint or curve.
    tracks: Vec<(&'a Track, usize)>,
    /// The rest pose under the tracks that do not.
    still: ExactPose,
    /// Every key time within the clip, both ends included, in order.
    pub key_times: Vec<f32>,
    pub jumps: Vec<f32>,
    /// Travel to take out of the pose.
    pub extraction: Option<Extraction>,
    /// Makes the clip a delta from this pose.
    pub reference: Option<ExactPose>,
    /// When the closing of the loop starts, and the delta from the last pose to the first.
    seam: Option<(f32, ExactPose)>,
}

impl<'a> Source<'a> {
    /// `curves` must hold every curve that the clip animates.
    pub fn new(clip: &'a RawClip, skeleton: &'a Skeleton, curves: &[Curve]) -> Result<Self> {
        let (length, joints) = (clip.length, skeleton.joints().len());
        ensure!(length >= 0.0, Invalid, "its length is {length} s");
        ensure!(
            f64::from(length) <= limits::SECONDS,
            Limit,
            "it lasts {length} s; the limit is {} s",
            limits::SECONDS
        );
        let mut still = ExactPose::rest(skeleton, curves);
        let mut tracks = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for track in clip.tracks.iter().rev().filter(|track| seen.insert(track.target())) {
            let index = match track.target() {
                Target::Curve(name) => {
                    crate::base::names::find("curve", name, curves.iter().map(|curve| &*curve.name))?
                }
                &(Target::Translation(joint) | Target::Rotation(joint) | Target::Scale(joint)) => {
                    ensure!(
                        joint < joints,
                        Invalid,
                        "a track moves joint {joint}, but the skeleton has {joints}"
                    );
                    joint
                }
            };
            if track.is_constant() {
                still.write(track, index, track.sample(0.0, Side::After));
            } else {
                tracks.push((track, index));
            }
        }
        let within = |time: &f32| *time > 0.0 && *time <= length;
        let jumps = sorted(tracks.iter().flat_map(|(track, _)| track.jumps()).filter(within).collect());
        let times = tracks.iter().flat_map(|(track, _)| track.times().iter().copied()).filter(within);
        let key_times = sorted(times.chain([0.0, length]).collect());
        check_frames(key_times.len(), joints)?;
        let name = &clip.name;
        Ok(Self {
            skeleton,
            name,
            length,
            tracks,
            still,
            key_times,
            jumps,
            extraction: None,
            reference: None,
            seam: None,
        })
    }

    /// Eases the last `seconds` towards the first pose. Any extraction must be set first.
    pub fn close_loop(&mut self, seconds: f32) {
        let start = (self.length - seconds).max(0.0);
        if start < self.length {
            let mut gap = self.whole_pose(0.0, Side::After);
            gap.subtract(&self.whole_pose(self.length, Side::After));
            self.key_times = sorted(self.key_times.iter().copied().chain([start]).collect());
            self.seam = Some((start, gap));
        }
    }

    pub fn has_splines(&self) -> bool {
        self.tracks.iter().any(|(track, _)| track.is_cubic())
    }

    pub fn authored_pose(&self, time: f32, side: Side) -> ExactPose {
        let mut pose = self.still.clone();
        for &(track, index) in &self.tracks {
            pose.write(track, index, track.sample(time, side));
        }
        pose
    }

    /// The pose as authored, less any travel.
    pub fn whole_pose(&self, time: f32, side: Side) -> ExactPose {
        let mut pose = self.authored_pose(time, side);
        if let Some(extraction) = &self.extraction {
            extraction.remove_travel(self.skeleton, &mut pose.joints, time, side);
        }
        if let Some((start, gap)) = self.seam.as_ref().filter(|(start, _)| time > *start) {
            pose.add(gap, f64::from((time - start) / (self.length - start)));
        }
        pose
    }

    /// What the compiled clip stores: a whole pose, or a delta.
    pub fn sample(&self, time: f32, side: Side) -> ExactPose {
        let mut pose = self.whole_pose(time, side);
        if let Some(reference) = &self.reference {
            pose.subtract(reference);
        }
        pose
    }

    /// The model matrices of stored joints. A delta is shown on its own reference.
    pub fn to_model(&self, joints: impl Iterator<Item = Exact>) -> Vec<DAffine3> {
        match &self.reference {
            Some(base) => {
                self.skeleton.to_model(base.joints.iter().zip(joints).map(|(base, delta)| base.plus(&delta)))
            }
            None => self.skeleton.to_model(joints),
        }
    }

    /// Times that show all that the clip does: its keys, and more between those of splines.
    pub fn telling_times(&self) -> Vec<f32> {
        let mut times = self.key_times.clone();
        if self.has_splines() {
            let between =
                |pair: &[f32]| [0.25, 0.5, 0.75].map(|fraction| pair[0] + (pair[1] - pair[0]) * fraction);
            times.extend(self.key_times.windows(2).flat_map(between));
        }
        sorted(times)
    }

    pub fn jumps_at(&self, time: f32) -> bool {
        self.jumps.binary_search_by(|jump| jump.total_cmp(&time)).is_ok()
    }
}

pub(super) fn check_frames(frames: usize, joints: usize) -> Result<()> {
    let most = limits::JOINT_FRAMES;
    ensure!(frames * joints <= most, Limit, "{frames} frames of {joints} joints; the limit is {most} in all");
    Ok(())
}

fn sorted(mut times: Vec<f32>) -> Vec<f32> {
    times.sort_unstable_by(f32::total_cmp);
    times.dedup();
    times
}
