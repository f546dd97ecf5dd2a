//! Completes the joints of a definition's modifiers: each gets the asset's own name, and those left out are found.

use super::joint_names::Cast;
use crate::asset::Skeleton;
use crate::base::error::{At, Result, error};
use crate::def::{Feet, Leg, LookAt, Modifier};
use crate::humanoid::part::{BodySide, Bone, LIMBS, Part};
use crate::modifier::chains;

pub(super) struct JointFinder<'a> {
    pub cast: &'a Cast<'a>,
    /// The bodies that the definition may have been written for.
    pub lenders: &'a [&'a Cast<'a>],
}

impl JointFinder<'_> {
    pub fn complete(&self, modifiers: &mut [Modifier]) -> Result<()> {
        chains::check_counts(modifiers)?;
        for (index, modifier) in modifiers.iter_mut().enumerate() {
            self.modifier(modifier).at(format_args!("modifiers[{index}]"))?;
        }
        Ok(())
    }

    fn skeleton(&self) -> &Skeleton {
        &self.cast.asset.skeleton
    }

    /// Gives a joint its own name, and returns its index.
    fn adopt(&self, name: &mut String, field: &str) -> Result<usize> {
        let joint = self.cast.modifier_joint(name, self.lenders).at(field)?;
        *name = self.skeleton().unique_name(joint);
        Ok(joint)
    }

    fn adopt_any(&self, name: &mut Option<String>, field: &str) -> Result<Option<usize>> {
        name.as_mut().map(|name| self.adopt(name, field)).transpose()
    }

    fn modifier(&self, modifier: &mut Modifier) -> Result<()> {
        match modifier {
            Modifier::TwoBone(def) => {
                self.adopt_any(&mut def.target_joint, "target_joint")?;
                self.limb(&mut def.upper, &mut def.middle, ("end", &mut def.end)).map(drop)
            }
            Modifier::LookAt(def) => self.look_at(def),
            Modifier::Feet(def) => self.feet(def),
            Modifier::Override(def) => self.adopt(&mut def.joint, "joint").map(drop),
        }
    }

    /// Returns the upper joint.
    fn limb(
        &self,
        upper_name: &mut Option<String>,
        middle_name: &mut Option<String>,
        (field, end_name): (&str, &mut String),
    ) -> Result<usize> {
        let end = self.adopt(end_name, field)?;
        let (upper, middle) = (self.adopt_any(upper_name, "upper")?, self.adopt_any(middle_name, "middle")?);
        let limb = self.humanoid_limb(end).filter(|limb| middle.is_none_or(|middle| middle == limb[1]));
        let parent = |joint: usize| {
            let parent = self.skeleton().joints()[joint].parent;
            parent.ok_or_else(|| {
                error!(Invalid, "{end_name:?} does not have two joints above it to bend").at(field)
            })
        };
        let middle = middle.or(limb.map(|limb| limb[1])).map_or_else(|| parent(end), Ok)?;
        let upper = upper.or(limb.map(|limb| limb[0])).map_or_else(|| parent(middle), Ok)?;
        [*upper_name, *middle_name] = [upper, middle].map(|joint| Some(self.skeleton().unique_name(joint)));
        Ok(upper)
    }

    /// The upper and middle joints of the arm or leg that ends at a joint. A finger has bones of its own.
    fn humanoid_limb(&self, end: usize) -> Option<[usize; 2]> {
        let parts = &self.cast.humanoid().ok()?.parts;
        let (joint, part) =
            self.skeleton().at_and_above(end).find_map(|joint| Some((joint, parts.part_of(joint)?)))?;
        let Part::Limb(side, bone) = part else { return None };
        let bone = if bone == Bone::Toes { Bone::Foot } else { bone };
        let ends_there = |limb: &[Bone; 3]| bone == limb[2] || (bone == limb[1] && joint != end);
        let limb = LIMBS.into_iter().map(|(_, limb)| limb).find(ends_there)?;
        Some([limb[0], limb[1]].map(|bone| parts.needed(Part::Limb(side, bone))))
    }

    /// A part that this body lacks leaves its share of the turn to the others.
    fn look_at(&self, def: &mut LookAt) -> Result<()> {
        self.adopt_any(&mut def.target_joint, "target_joint")?;
        let mut lacking = Vec::new();
        for index in 0..def.joints.len() {
            let is_last = index + 1 == def.joints.len();
            if !is_last && self.cast.lacks_part(&def.joints[index], self.lenders) {
                lacking.push(index);
            } else {
                self.adopt(&mut def.joints[index], &format!("joints[{index}]"))?;
            }
        }
        for index in lacking.into_iter().rev() {
            if def.shares.len() == def.joints.len() {
                def.shares.remove(index);
            }
            def.joints.remove(index);
        }
        Ok(())
    }

    fn feet(&self, def: &mut Feet) -> Result<()> {
        let humanoid = self.cast.humanoid();
        if def.legs.is_empty() {
            let advice = |error: &str| format!("{error}; so name its feet, as in `legs: [\"paw.l\", ..]`");
            let parts =
                &humanoid.as_ref().map_err(|error| error!(Invalid, "{}", advice(&error.to_string())))?.parts;
            for side in BodySide::BOTH {
                let part = Part::Limb(side, Bone::Foot);
                let foot = parts[part]
                    .ok_or_else(|| error!(Invalid, "{}", advice(&format!("the body has no {part}"))))?;
                def.legs.push(Leg::new(self.skeleton().unique_name(foot)));
            }
        }
        let mut hanging: Vec<usize> = Vec::new();
        for (index, leg) in def.legs.iter_mut().enumerate() {
            let upper = self.limb(&mut leg.upper, &mut leg.middle, ("foot", &mut leg.foot));
            hanging.push(upper.at(format_args!("legs[{index}]"))?);
        }
        if self.adopt_any(&mut def.hips, "hips")?.is_none() {
            let (skeleton, own_hips) =
                (self.skeleton(), humanoid.ok().map(|humanoid| humanoid.parts.needed(Part::Hips)));
            let holds_all = |&above: &usize| {
                hanging.iter().all(|&upper| skeleton.is_beneath(upper, above))
                    && own_hips.is_none_or(|hips| hips == above || skeleton.is_beneath(hips, above))
            };
            let hips = skeleton.ancestors(hanging[0]).find(holds_all);
            let hips =
                hips.ok_or_else(|| error!(Invalid, "the legs hang from no one joint that could be lowered"))?;
            def.hips = Some(skeleton.unique_name(hips));
        }
        Ok(())
    }
}
