//! Writes a clip's mirrored joints as its skeleton does.
//!
//! A mirror can be put on any axis, with a half turn to make up the difference. Two ways of writing one transform
//! must not meet in a blend, where their scales would pass through nothing.

use glam::{DQuat, DVec3};

use super::joint_tracks::JointTracks;
use crate::asset::{Interpolation, RawClip, Skeleton, Target, Track};
use crate::base::error::Result;
use crate::base::exact::{self, Exact, narrow};

/// The clip, with the same matrices, and the signs of the rest pose in each scale that can have them throughout.
pub(crate) fn match_scale_signs(clip: RawClip, skeleton: &Skeleton) -> Result<RawClip> {
    let (tracks, mut rewritten) = (JointTracks::new(&clip, skeleton), Vec::new());
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let [_, rotation, Some(scale)] = tracks.of(index) else { continue };
        let scales = (0..scale.times().len()).map(|key| scale.value(key).truncate());
        let mut axes = scales
            .filter(|scale| scale.cmpne(DVec3::ZERO).all())
            .map(|scale| exact::half_turn_between(scale, exact::vector(joint.rest.scale)));
        let Some(axis) = axes.next().filter(|&first| first.is_some() && axes.all(|axis| axis == first))
        else {
            continue;
        };

        let at_rest = || Track::new(Target::Rotation(index), Interpolation::Step, [0.0], joint.rest.rotation);
        let (mut rotation, mut scale) = (rotation.cloned().map_or_else(at_rest, Ok)?, scale.clone());
        let half_turn = Exact::IDENTITY.with_half_turn(axis);
        rotation.change_values(|q| {
            let turned: DQuat = glam::Quat::from_slice(q).as_dquat() * half_turn.rotation;
            q.copy_from_slice(&narrow(turned.to_array()));
        });
        scale.change_values(|v| {
            v.copy_from_slice(&narrow((exact::vector([v[0], v[1], v[2]]) * half_turn.scale).to_array()))
        });
        rewritten.extend([rotation, scale]);
    }
    let mut clip = clip;
    // Of two tracks with one target, the later counts.
    clip.tracks.extend(rewritten);
    Ok(clip)
}
