//! Finds the joints of modifiers whose definitions name them all, and refuses chains that cannot work.

use crate::asset::Skeleton;
use crate::base::error::{At, Result, ensure, error};
use crate::base::limits;
use crate::def::{Feet, Leg, LookAt, Modifier, TwoBone};

/// The indices of a joint's channels, as in a clip's survey.
const TRANSLATION: usize = 0;
const ROTATION: usize = 1;
const SCALE: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct LimbJoints {
    pub upper: usize,
    pub middle: usize,
    pub end: usize,
    /// The end does not hang from the limb, and has to be moved with it.
    pub is_loose: bool,
}

impl LimbJoints {
    pub fn of_two_bone(def: &TwoBone, skeleton: &Skeleton) -> Result<Self> {
        Self::find(skeleton, &def.upper, &def.middle, ("end", &def.end))
    }

    pub fn of_leg(def: &Leg, skeleton: &Skeleton) -> Result<Self> {
        Self::find(skeleton, &def.upper, &def.middle, ("foot", &def.foot))
    }

    fn find(
        skeleton: &Skeleton,
        upper: &Option<String>,
        middle: &Option<String>,
        (field, end): (&str, &str),
    ) -> Result<Self> {
        let (upper, middle) = (found(skeleton, upper, "upper")?, found(skeleton, middle, "middle")?);
        let end = skeleton.find(end).at(field)?;
        let [upper_name, middle_name, end_name] =
            [upper, middle, end].map(|joint| skeleton.unique_name(joint));
        ensure!(
            skeleton.is_beneath(middle, upper),
            Invalid,
            at "middle",
            "{middle_name:?} is not beneath {upper_name:?}, so the two make no bone"
        );
        let is_loose = !skeleton.is_beneath(end, middle);
        let is_apart = end != upper && !skeleton.is_beneath(end, upper) && !skeleton.is_beneath(upper, end);
        ensure!(
            !is_loose || is_apart,
            Invalid,
            at field,
            "{end_name:?} is not beneath {middle_name:?}, so bending that does not move it"
        );
        Ok(Self { upper, middle, end, is_loose })
    }

    fn moves(self, skeleton: &Skeleton, joint: usize) -> bool {
        skeleton.at_and_above(joint).any(|above| above == self.upper || above == self.end)
    }
}

/// Refuses too many modifiers or legs, before any work is done on them.
pub(crate) fn check_counts(modifiers: &[Modifier]) -> Result<()> {
    ensure!(modifiers.len() <= limits::MODIFIERS, Limit, at "modifiers", "the limit is {} modifiers", limits::MODIFIERS);
    for (index, modifier) in modifiers.iter().enumerate() {
        let Modifier::Feet(feet) = modifier else { continue };
        let place = format!("modifiers[{index}].legs");
        ensure!(feet.legs.len() <= limits::LEGS, Limit, at place, "the limit is {} legs", limits::LEGS);
    }
    Ok(())
}

/// A joint that the compiler fills in if the definition does not name it.
fn found(skeleton: &Skeleton, name: &Option<String>, field: &str) -> Result<usize> {
    name.as_deref()
        .ok_or_else(|| error!(Invalid, "it is missing"))
        .and_then(|name| skeleton.find(name))
        .at(field)
}

/// The joints of a look-at, from the top down.
pub(crate) fn look_joints(def: &LookAt, skeleton: &Skeleton) -> Result<Vec<usize>> {
    ensure!(!def.joints.is_empty(), Invalid, at "joints", "a look-at needs at least one joint to turn");
    let mut joints: Vec<usize> = Vec::new();
    for (index, name) in def.joints.iter().enumerate() {
        let place = format!("joints[{index}]");
        let joint = skeleton.find(name).at(&place)?;
        if let Some(&before) = joints.last() {
            let above = &def.joints[index - 1];
            ensure!(
                skeleton.is_beneath(joint, before),
                Invalid,
                at place,
                "{name:?} is not beneath {above:?}; list the joints from the top down, such as the neck and then the head"
            );
        }
        joints.push(joint);
    }
    Ok(joints)
}

/// The hips of `Feet`, and its legs.
pub(crate) fn feet_joints(def: &Feet, skeleton: &Skeleton) -> Result<(usize, Vec<LimbJoints>)> {
    ensure!(!def.legs.is_empty(), Invalid, at "legs", "there are no legs");
    let (hips, mut legs) = (found(skeleton, &def.hips, "hips")?, Vec::<LimbJoints>::new());
    for (index, leg) in def.legs.iter().enumerate() {
        let place = format!("legs[{index}]");
        let leg = LimbJoints::of_leg(leg, skeleton).at(&place)?;
        let [hips_name, upper_name] = [hips, leg.upper].map(|joint| skeleton.unique_name(joint));
        ensure!(
            skeleton.is_beneath(leg.upper, hips),
            Invalid,
            at "hips",
            "the leg from {upper_name:?} is not beneath {hips_name:?}, so lowering that does not lower it"
        );
        let shares = |other: &LimbJoints| other.moves(skeleton, leg.end) || leg.moves(skeleton, other.end);
        if let Some(other) = legs.iter().position(shares) {
            return Err(error!(Invalid, "it shares a joint with leg {other}").at(place));
        }
        legs.push(leg);
    }
    Ok((hips, legs))
}

/// The joint that a target is relative to, which must not be one that its own modifier moves.
pub(crate) fn target_joint(
    name: Option<&str>,
    skeleton: &Skeleton,
    moved: &[usize],
) -> Result<Option<usize>> {
    let Some(name) = name else { return Ok(None) };
    let joint = skeleton.find(name).at("target_joint")?;
    if let Some(above) = skeleton.at_and_above(joint).find(|above| moved.contains(above)) {
        let above = skeleton.unique_name(above);
        let cause = error!(
            Invalid,
            "{name:?} moves with {above:?}, which this modifier turns, so it cannot be its target"
        );
        return Err(cause.at("target_joint"));
    }
    Ok(Some(joint))
}

/// For each joint, whether a modifier writes its translation, its rotation and its scale.
pub(crate) fn written_channels(modifiers: &[Modifier], skeleton: &Skeleton) -> Result<Vec<[bool; 3]>> {
    let mut written = vec![[false; 3]; skeleton.joints().len()];
    for (index, modifier) in modifiers.iter().enumerate() {
        mark_channels(modifier, skeleton, &mut written).at(format_args!("modifiers[{index}]"))?;
    }
    Ok(written)
}

fn mark_channels(modifier: &Modifier, skeleton: &Skeleton, written: &mut [[bool; 3]]) -> Result<()> {
    let mut mark_limb = |limb: LimbJoints, turns_end: bool| {
        (written[limb.upper][ROTATION], written[limb.middle][ROTATION]) = (true, true);
        written[limb.end][ROTATION] |= turns_end;
        written[limb.end][TRANSLATION] |= limb.is_loose;
    };
    match modifier {
        Modifier::TwoBone(def) => {
            mark_limb(LimbJoints::of_two_bone(def, skeleton)?, def.keep_rotation || def.rotation.is_some());
        }
        Modifier::LookAt(def) => {
            let joints = look_joints(def, skeleton)?.into_iter().enumerate();
            let turned = joints.filter(|&(index, _)| def.shares.get(index) != Some(&0.0));
            turned.for_each(|(_, joint)| written[joint][ROTATION] = true);
        }
        Modifier::Feet(def) => {
            let (hips, legs) = feet_joints(def, skeleton)?;
            legs.into_iter().for_each(|leg| mark_limb(leg, true));
            written[hips][TRANSLATION] = true;
        }
        Modifier::Override(def) => {
            let channels = &mut written[skeleton.find(&def.joint).at("joint")?];
            channels[TRANSLATION] |= def.translation.is_some();
            channels[ROTATION] |= def.rotation.is_some();
            channels[SCALE] |= def.scale.is_some();
        }
    }
    Ok(())
}
