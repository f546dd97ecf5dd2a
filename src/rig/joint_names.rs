//! Finds the joint that a definition means: by its name, by its part's, or by its name on another body.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use crate::asset::{Asset, RawClip};
use crate::base::error::{Result, error};
use crate::def::Mask;
use crate::humanoid::part::{Bone, Part};
use crate::humanoid::tree::Tree;
use crate::humanoid::{self, Humanoid};

/// An asset, whose parts are found when they are first needed.
pub(super) struct Cast<'a> {
    pub asset: &'a Asset,
    given: BTreeMap<String, String>,
    humanoid: OnceLock<Result<Humanoid>>,
}

/// What a joint is to a body.
#[derive(Clone, Copy)]
enum Role {
    Part(Part),
    /// It is above the hips.
    Root,
}

impl<'a> Cast<'a> {
    /// `corrections` are a definition's, to the parts that the asset's file gives.
    pub fn new(asset: &'a Asset, corrections: &BTreeMap<String, String>) -> Self {
        Self { asset, given: humanoid::corrected(&asset.humanoid, corrections), humanoid: OnceLock::new() }
    }

    pub fn humanoid(&self) -> Result<&Humanoid> {
        self.humanoid
            .get_or_init(|| Humanoid::find(&Tree::of(self.asset), &self.given))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// A joint of the spine, or a wrist, stands for the next part beneath it.
    fn role(&self, name: &str) -> Option<Role> {
        let (joint, skeleton) = (self.asset.find_bone(name).ok()?, &self.asset.skeleton);
        let parts = &self.humanoid().ok()?.parts;
        match parts.part_of(joint) {
            Some(part) => Some(Role::Part(part)),
            None if skeleton.is_beneath(parts.needed(Part::Hips), joint) => Some(Role::Root),
            None => parts
                .iter()
                .find(|&(_, own)| skeleton.is_beneath(own, joint))
                .map(|(part, _)| Role::Part(part)),
        }
    }

    /// The joint that stands for a part. A body with no such hand or finger has none.
    fn stand_in(&self, part: Part) -> Option<usize> {
        let parts = &self.humanoid().ok()?.parts;
        parts[part].or(match part {
            Part::Neck => parts[Part::Head],
            Part::Limb(side, Bone::Shoulder) => parts[Part::Limb(side, Bone::UpperArm)],
            Part::Head | Part::Limb(_, Bone::Hand) | Part::Finger(..) => None,
            _ => Some(parts.at_or_above(part)),
        })
    }

    /// The hips, and the joints above them.
    fn roots(&self) -> impl Iterator<Item = usize> {
        let hips = self.humanoid().ok().map(|humanoid| humanoid.parts.needed(Part::Hips));
        hips.into_iter().flat_map(|hips| self.asset.skeleton.at_and_above(hips))
    }

    /// The joint that a clip's `root_motion` or `foot_plants` means. Another body's root is whatever travels here.
    pub fn clip_joint(&self, name: &str, others: &[&Cast], clip: &RawClip) -> Result<usize> {
        self.asset.find_bone(name).or_else(|unknown| {
            let travels = |&joint: &usize| {
                clip.tracks
                    .iter()
                    .any(|track| *track.target() == crate::asset::Target::Translation(joint) && track.moves())
            };
            let joint = role(name, others).and_then(|role| match role {
                Role::Part(part) => self.stand_in(part),
                Role::Root => self.roots().filter(travels).last().or(self.roots().next()),
            });
            joint.ok_or(unknown)
        })
    }

    /// What a modifier's name for a joint means, if it is not that of one of the asset's.
    fn meaning(&self, name: &str, others: &[&Cast]) -> Option<Role> {
        role(name, others).filter(|_| self.humanoid().is_ok() && self.asset.find_bone(name).is_err())
    }

    /// Whether a name means a part that this body does not have.
    pub fn lacks_part(&self, name: &str, others: &[&Cast]) -> bool {
        let lacks = |part: Part| self.humanoid().is_ok_and(|humanoid| humanoid.parts[part].is_none());
        matches!(self.meaning(name, others), Some(Role::Part(part)) if lacks(part))
    }

    /// The joint that a modifier means.
    pub fn modifier_joint(&self, name: &str, others: &[&Cast]) -> Result<usize> {
        match self.meaning(name, others) {
            Some(Role::Part(part)) => self.humanoid()?.parts[part]
                .ok_or_else(|| error!(UnknownName, "the body has no {part}; name one of its joints")),
            Some(Role::Root) => Ok(self.roots().last().unwrap_or(0)),
            None => self.asset.find_bone(name),
        }
    }

    /// Rewrites a mask that names joints which the asset lacks. Names that mean nothing are left to be refused.
    pub fn adopt_mask(&self, mask: &mut Mask, others: &[&Cast]) {
        let skeleton = &self.asset.skeleton;
        let is_own = |name: &String| skeleton.find(name).is_ok();
        if mask.subtrees.keys().chain(mask.joints.keys()).all(is_own) || self.humanoid().is_err() {
            return;
        }
        for weights in [&mut mask.subtrees, &mut mask.joints] {
            for (name, weight) in std::mem::take(weights) {
                // The mask was written for another body, on which a name that both have may be another part.
                let is_borrowed = others.iter().any(|other| other.role(&name).is_some());
                let joint = match role(&name, others).filter(|_| is_borrowed || !is_own(&name)) {
                    Some(Role::Part(part)) => self.stand_in(part),
                    Some(Role::Root) => self.roots().last(),
                    None if others.iter().any(|other| other.asset.skeleton.find(&name).is_ok()) => {
                        skeleton.find(&name).ok()
                    }
                    None => {
                        weights.insert(name, weight);
                        continue;
                    }
                };
                if let Some(joint) = joint {
                    let known = weights.entry(skeleton.unique_name(joint)).or_insert(weight);
                    *known = known.max(weight);
                }
            }
        }
        self.follow_anatomy(&mut mask.subtrees);
    }

    /// Gives each part that does not hang where it would in a body the weight that it would have there. Biped's thighs
    /// hang from its spine, and Rigify's arms from no part at all.
    fn follow_anatomy(&self, subtrees: &mut BTreeMap<String, f64>) {
        let (skeleton, Ok(Humanoid { parts, .. })) = (&self.asset.skeleton, self.humanoid()) else { return };
        let mut given: HashMap<usize, f64> =
            subtrees.iter().filter_map(|(name, &weight)| Some((skeleton.find(name).ok()?, weight))).collect();
        for (part, joint) in parts.iter() {
            let Some(parent) = part.parent().map(|parent| parts.at_or_above(parent)) else { continue };
            let weight = |joint: usize| {
                let mut upwards = skeleton.at_and_above(joint);
                upwards.find_map(|joint| given.get(&joint).copied()).unwrap_or(0.0)
            };
            let is_elsewhere =
                skeleton.ancestors(joint).find(|&above| parts.part_of(above).is_some()) != Some(parent);
            let wanted = weight(parent);
            if is_elsewhere && !given.contains_key(&joint) && weight(joint) != wanted {
                given.insert(joint, wanted);
                subtrees.insert(skeleton.unique_name(joint), wanted);
            }
        }
    }
}

fn role(name: &str, others: &[&Cast]) -> Option<Role> {
    others.iter().find_map(|other| other.role(name)).or_else(|| Part::find(name).ok().map(Role::Part))
}
