//! Moves a clip from one skeleton to another by joint name.

use std::collections::{BTreeMap, HashMap};

use crate::error::{At, Result, ensure};
use crate::{Asset, Interpolation, RawClip, Skeleton, Target, Track};

const MOST_LISTED: usize = 12;

impl Asset {
    /// Clip number `clip` of `other`, on this asset's skeleton, and a line for each kind of joint that did
    /// not match.
    ///
    /// A joint of `other` drives the joint that `joint_names` gives it, or else the one of the same name, or
    /// else the one whose name differs only in case, punctuation or a prefix such as `mixamorig:`. Local
    /// transforms are copied as they are, so the two skeletons must share their joints' axes.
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
        let clip = &other.clips[clip];
        let (theirs, ours) = (other.skeleton.joints(), self.skeleton.joints());
        let matches = match_joints(&other.skeleton, &self.skeleton, joint_names).at("joint_names")?;
        // What the clip leaves alone holds the other file's rest rotation, as it does there.
        let mut tracks = Vec::new();
        for (joint, target) in theirs.iter().zip(&matches) {
            if let Some(target) = target.filter(|&target| ours[target].rest.rotation != joint.rest.rotation) {
                tracks.push(Track::new(
                    Target::Rotation(target),
                    Interpolation::Step,
                    [0.0],
                    joint.rest.rotation,
                )?);
            }
        }
        let (mut lost, mut kept) = (Vec::new(), 0);
        for track in &clip.tracks {
            match track.target().joint().map(|joint| (joint, matches.get(joint).copied().flatten())) {
                None => tracks.push(track.clone()),
                Some((_, Some(target))) => {
                    tracks.push(track.on_joint(target));
                    kept += 1;
                }
                Some((joint, None)) => lost.extend(theirs.get(joint).map(|joint| joint.name.as_str())),
            }
        }
        let advice = "give `joint_names` to pair them";
        ensure!(
            kept > 0 || lost.is_empty(),
            Invalid,
            "none of its joints ({}) is in the skeleton; {advice}",
            list(lost)
        );
        let mut idle = self.used_joints();
        matches.iter().flatten().for_each(|&target| idle[target] = false);
        let idle =
            ours.iter().zip(idle).filter(|(_, idle)| *idle).map(|(joint, _)| joint.name.as_str()).collect();
        let report =
            [("animated joints that the skeleton lacks", lost), ("joints that it leaves at rest", idle)];
        let report = report.into_iter().filter(|(_, names)| !names.is_empty());
        let report = report.map(|(what, names)| format!("{what}: {}", list(names))).collect();
        Ok((RawClip { tracks, ..clip.clone() }, report))
    }
}

fn match_joints(
    from: &Skeleton,
    to: &Skeleton,
    given: &BTreeMap<String, String>,
) -> Result<Vec<Option<usize>>> {
    let mut matches = vec![None; from.joints().len()];
    let mut taken = vec![false; to.joints().len()];
    for (theirs, ours) in given {
        let target = to.find(ours)?;
        (matches[from.find(theirs)?], taken[target]) = (Some(target), true);
    }
    for spelling in [str::to_owned, plain_name] {
        let mut free: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, joint) in to.joints().iter().enumerate().rev().filter(|(index, _)| !taken[*index]) {
            free.entry(spelling(&joint.name)).or_default().push(index);
        }
        free.remove("");
        for (joint, found) in from.joints().iter().zip(&mut matches).filter(|(_, found)| found.is_none()) {
            *found = free.get_mut(&spelling(&joint.name)).and_then(Vec::pop);
            found.inspect(|&target| taken[target] = true);
        }
    }
    Ok(matches)
}

/// A name without its namespace, case and punctuation. Some exporters drop the colon of `mixamorig1:`.
fn plain_name(name: &str) -> String {
    let name = name.rsplit([':', '|']).next().unwrap_or(name).to_lowercase();
    let name =
        name.strip_prefix("mixamorig").map_or(&*name, |rest| rest.trim_start_matches(char::is_numeric));
    name.chars().filter(|letter| letter.is_alphanumeric()).collect()
}

fn list(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    let more = names.len().saturating_sub(MOST_LISTED);
    let listed = names[..names.len() - more].join(", ");
    if more > 0 { format!("{listed} and {more} more") } else { listed }
}
