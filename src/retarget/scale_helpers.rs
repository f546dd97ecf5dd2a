//! Gives a skeleton the scale helpers that a clip from another file needs.
//!
//! An FBX joint may keep its scale from its children. No chain of plain transforms shows that, so where such a scale
//! is animated, the importer moves it to a helper. A file with no such clip has no helper for the clip to drive.

use std::collections::BTreeMap;

use super::matching::{Matches, scale_helpers};
use crate::asset::{Asset, Joint, Skeleton};
use crate::base::error::{At, Result};
use crate::base::transform::Transform;

/// `target` with a helper wherever `source` has one, or `None` if it lacks none. Its own clips look as they did.
pub(crate) fn with_scale_helpers(
    target: &Asset,
    source: &Asset,
    joint_names: &BTreeMap<String, String>,
) -> Result<Option<Asset>> {
    let (theirs, ours) = (source.skeleton.joints(), target.skeleton.joints());
    if !theirs.iter().any(Joint::is_scale_helper) {
        return Ok(None);
    }
    let matches = Matches::new(source, target, joint_names).at("joint_names")?;
    let their_helpers = scale_helpers(theirs);
    let missing = |joint: usize| {
        their_helpers[matches.sources[joint]?].filter(|&helper| matches.targets[helper].is_none())
    };
    if (0..ours.len()).all(|joint| missing(joint).is_none()) {
        return Ok(None);
    }

    // A helper comes as late as it can, so that most joints keep their indices.
    let (mut joints, mut indices, mut helpers) = (Vec::new(), Vec::new(), vec![None; ours.len()]);
    let mut helper_of = |joint: usize, joints: &mut Vec<Joint>, indices: &[usize]| {
        *helpers[joint].get_or_insert_with(|| {
            let name = Joint::scale_helper_name(&ours[joint].name);
            joints.push(Joint::new(name, Some(indices[joint]), Transform::IDENTITY));
            joints.len() - 1
        })
    };
    for (index, joint) in ours.iter().enumerate() {
        let their_parent = matches.sources[index].and_then(|source| theirs[source].parent);
        let parent = joint.parent.map(|parent| match missing(parent) {
            Some(helper) if their_parent == Some(helper) => helper_of(parent, &mut joints, &indices),
            _ => indices[parent],
        });
        indices.push(joints.len());
        joints.push(Joint { parent, ..joint.clone() });
    }
    let scaled = |joint: usize| match missing(joint) {
        Some(_) => helper_of(joint, &mut joints, &indices),
        None => indices[joint],
    };
    let skinned: Vec<usize> = (0..ours.len()).map(scaled).collect();

    let mut asset = Asset { skeleton: Skeleton::checked(joints)?, ..target.clone() };
    asset.skins.iter_mut().flat_map(|skin| &mut skin.joints).for_each(|joint| *joint = skinned[*joint]);
    for track in asset.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        if let Some(&joint) = track.target().joint().and_then(|joint| indices.get(joint)) {
            *track = track.on_joint(joint);
        }
    }
    Ok(Some(asset))
}
