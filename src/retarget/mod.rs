//! Moves a clip from one file's skeleton to another's: the same bones, however each file writes them.
//!
//! The *source* is the clip's own asset, and the *target* the one that is to play it.

mod alignment;
mod joint_tracks;
mod matching;
mod mirrors;
mod scale_helpers;
mod transfer;

use std::collections::BTreeMap;

pub(crate) use mirrors::match_mirrors;
pub(crate) use scale_helpers::with_scale_helpers;

use crate::asset::{Asset, RawClip};
use crate::base::error::{At, Result, ensure};
use crate::simd::with_standard_floats;
use alignment::Alignment;
use joint_tracks::JointTracks;
use matching::Matches;
use transfer::Transfer;

const MOST_LISTED: usize = 12;

impl Asset {
    /// Clip number `clip` of `other`, on this asset's skeleton, and a line for each thing that did not carry over.
    ///
    /// A joint of `other` drives the joint that `joint_names` gives it, or else the one whose name is the same but
    /// for case, punctuation or a prefix such as `mixamorig:`. The two files may differ in their units, in the turn
    /// and scale of the nodes above the bones, and in helper nodes between them. They must share their bones' axes.
    ///
    /// # Errors
    /// If there is no such clip, `joint_names` has an unknown joint, or no animated joint matches.
    pub fn retarget(
        &self,
        other: &Asset,
        clip: usize,
        joint_names: &BTreeMap<String, String>,
    ) -> Result<(RawClip, Vec<String>)> {
        ensure!(
            clip < other.clips.len(),
            Invalid,
            "there is no clip {clip}; the asset has {}",
            other.clips.len()
        );
        with_standard_floats(|| self.take_clip(other, &other.clips[clip], joint_names))
    }

    fn take_clip(
        &self,
        other: &Asset,
        clip: &RawClip,
        joint_names: &BTreeMap<String, String>,
    ) -> Result<(RawClip, Vec<String>)> {
        let matches = Matches::new(other, self, joint_names).at("joint_names")?;
        let tracks = JointTracks::new(clip, &other.skeleton);
        let (theirs, ours) = (other.skeleton.joints(), self.skeleton.joints());

        // A joint above a matched one is not lost: its movement is folded into that one's.
        let mut is_carried: Vec<bool> = matches.targets.iter().map(Option::is_some).collect();
        for (joint, parent) in
            theirs.iter().enumerate().rev().filter_map(|(index, joint)| Some((index, joint.parent?)))
        {
            is_carried[parent] |= is_carried[joint];
        }
        let (kept, lost): (Vec<usize>, Vec<usize>) =
            (0..theirs.len()).filter(|&joint| tracks.animates(joint)).partition(|&joint| is_carried[joint]);
        let lost: Vec<&str> = lost.into_iter().map(|joint| theirs[joint].name.as_str()).collect();
        ensure!(
            !kept.is_empty() || lost.is_empty(),
            Invalid,
            "none of its joints ({}) is in the skeleton; give `joint_names` to pair them",
            list(lost)
        );

        let (alignment, mut report) = Alignment::new(other, self, &matches, &tracks);
        let transfer = Transfer {
            source: other,
            target: self,
            matches: &matches,
            alignment: &alignment,
            tracks: &tracks,
        };
        let (mut moved, inexact) = transfer.all()?;
        moved.extend(clip.tracks.iter().filter(|track| track.target().joint().is_none()).cloned());

        let (is_used, is_bone) = (self.used_joints(), self.skinned_joints());
        let counts = if is_bone.contains(&true) { is_bone } else { is_used };
        let idle = (0..ours.len()).filter(|&joint| {
            counts[joint] && matches.sources[joint].is_none() && !ours[joint].is_scale_helper()
        });
        let named = |joints: Vec<usize>| joints.into_iter().map(|joint| ours[joint].name.as_str()).collect();
        let lists = [
            ("animated joints that the skeleton lacks", lost),
            ("joints that it leaves at rest", named(idle.collect())),
            ("joints that are off, as the skeleton cannot show a scale that is above them", named(inexact)),
        ];
        let lines = lists.into_iter().filter(|(_, names)| !names.is_empty());
        report.splice(0..0, lines.map(|(what, names)| format!("{what}: {}", list(names))));
        Ok((match_mirrors(clip.with_tracks(moved), &self.skeleton)?, report))
    }
}

fn list(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    let more = names.len().saturating_sub(MOST_LISTED);
    let listed = names[..names.len() - more].join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}
