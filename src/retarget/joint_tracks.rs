//! A clip's tracks, looked up by joint.

use glam::{DAffine3, DQuat};

use crate::asset::{RawClip, Side, Skeleton, Target, Track};
use crate::base::exact::Exact;

/// A clip's tracks by joint.
pub(super) struct JointTracks<'a> {
    skeleton: &'a Skeleton,
    tracks: Vec<[Option<&'a Track>; 3]>,
}

impl<'a> JointTracks<'a> {
    pub fn new(clip: &'a RawClip, skeleton: &'a Skeleton) -> Self {
        let mut tracks = vec![[None; 3]; skeleton.joints().len()];
        for track in &clip.tracks {
            let (joint, channel) = match *track.target() {
                Target::Translation(joint) => (joint, 0),
                Target::Rotation(joint) => (joint, 1),
                Target::Scale(joint) => (joint, 2),
                Target::Curve(_) => continue,
            };
            tracks.get_mut(joint).into_iter().for_each(|own| own[channel] = Some(track));
        }
        Self { skeleton, tracks }
    }

    /// A joint's translation, rotation and scale.
    pub fn of(&self, joint: usize) -> [Option<&'a Track>; 3] {
        self.tracks[joint]
    }

    pub fn animates(&self, joint: usize) -> bool {
        self.tracks[joint].iter().any(Option::is_some)
    }

    pub fn moves(&self, joint: usize) -> bool {
        self.tracks[joint].iter().flatten().any(|track| track.moves())
    }

    pub fn local(&self, joint: usize, time: f64) -> Exact {
        let rest = Exact::from(self.skeleton.joints()[joint].rest);
        let [translation, rotation, scale] =
            self.tracks[joint].map(|track| Some(track?.sample(time, Side::After)));
        Exact {
            translation: translation.map_or(rest.translation, |value| value.truncate()),
            rotation: rotation.map_or(rest.rotation, DQuat::from_vec4),
            scale: scale.map_or(rest.scale, |value| value.truncate()),
        }
    }

    /// The product of some joints, given from the lowest up.
    pub fn product(&self, joints: &[usize], time: f64) -> DAffine3 {
        joints.iter().fold(DAffine3::IDENTITY, |below, &joint| self.local(joint, time).affine() * below)
    }
}
