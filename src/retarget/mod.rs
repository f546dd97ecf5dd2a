//! Moves a clip from one file's skeleton to another's, or reflects it.
//!
//! The *source* is the clip's own asset, and the *target* the one that is to play it. The same bones, however each
//! file writes them, have their local transforms copied by `transfer`. Any two humanoids go through a `Carrier`.

mod alignment;
mod body;
mod carried_tracks;
mod carrier;
mod drives;
mod footing;
mod ground;
mod joint_tracks;
mod matching;
mod mirror;
mod misfit;
mod partners;
mod scale_helpers;
mod scale_signs;
mod t_pose;
mod transfer;

use std::collections::BTreeMap;

use glam::DQuat;

pub(crate) use body::{Body, sample_poses};
pub(crate) use carried_tracks::Performance;
pub(crate) use carrier::Carrier;
pub(crate) use mirror::Mirror;
pub(crate) use scale_helpers::with_scale_helpers;
pub(crate) use scale_signs::match_scale_signs;

use crate::asset::{Asset, RawClip};
use crate::base::error::{At, Result, ensure};
use crate::humanoid::Humanoid;
use crate::humanoid::tree::Tree;
use crate::import::convert;
use crate::simd::with_standard_floats;
use alignment::Alignment;
use joint_tracks::JointTracks;
use matching::Matches;
use transfer::Transfer;

const MOST_LISTED: usize = 12;
const HUMANOID_ADVICE: &str = "between humanoids, give the clip `retarget: Humanoid`";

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
            "none of its joints ({}) is in the skeleton; give `joint_names` to pair them, or {HUMANOID_ADVICE}",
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
        report.extend(misfit::misfit(other, self, &matches).map(|what| {
            format!("its bones differ from the rig's in their {what}, and were copied as they are; {HUMANOID_ADVICE}")
        }));
        Ok((match_scale_signs(clip.with_tracks(moved), &self.skeleton)?, report))
    }
}

/// The asset with +Y up, if another axis is up in it.
pub(crate) fn upright(asset: &Asset, humanoid: &Humanoid) -> Result<Option<Asset>> {
    let turn = Body::new(asset, &Tree::of(asset), humanoid).turn_upright();
    turn.map(|turn| turned(asset, turn)).transpose()
}

/// The asset with +Y up and its body facing +Z.
pub(crate) fn facing_ahead(asset: &Asset, humanoid: &Humanoid) -> Result<Asset> {
    turned(asset, Body::new(asset, &Tree::of(asset), humanoid).space().conjugate())
}

fn turned(asset: &Asset, turn: DQuat) -> Result<Asset> {
    let mut asset = asset.clone();
    convert::transform(&mut asset, turn, 1.0)?;
    Ok(asset)
}

/// Whether `target` has the bones of `source`, so that its clips can be copied.
pub(crate) fn has_same_bones(target: &Asset, source: &Asset, joint_names: &BTreeMap<String, String>) -> bool {
    Matches::new(source, target, joint_names).is_ok_and(|matches| {
        let used = source.used_joints().into_iter().zip(&matches.targets).filter(|(is_used, _)| *is_used);
        let (matched, lost): (Vec<_>, Vec<_>) = used.partition(|(_, target)| target.is_some());
        // A prop or a control may be missing.
        matched.len() >= 9 * lost.len() && misfit::misfit(source, target, &matches).is_none()
    })
}

/// Some names, in order, of which only so many are spelt out.
pub(crate) fn list(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    let more = names.len().saturating_sub(MOST_LISTED);
    let listed = names[..names.len() - more].join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}
