//! Puts the search for a humanoid's parts in order: the limbs first, and the rest from them.

use std::collections::BTreeMap;

use glam::DVec3;

use super::part::{ARM, BodySide, Bone, LEG, LIMBS, Part, PartJoints};
use super::posture::Posture;
use super::tree::Tree;
use super::{extremities, named_limbs, shaped_limbs, trunk};
use crate::base::error::{At, Error, Result, ensure, error};

/// Names have the sides the wrong way round if the feet point backwards by this share of a leg's length.
const CLEARLY_BACKWARDS: f64 = 0.03;
/// With no other sign, a body faces +Z; this is that much of a sign.
const FACING_BY_CUSTOM: f64 = 0.005;
/// One bone of a limb is seldom this many times as long as the other.
const MOST_UNEQUAL: f64 = 2.5;

/// The parts, and a line for each doubtful guess. `given` has joints by the names of their parts.
pub(super) fn search(tree: &Tree, given: &BTreeMap<String, String>) -> Result<(PartJoints, Vec<String>)> {
    let mut search = Search {
        tree,
        given: read_given(tree, given).at("humanoid")?,
        parts: PartJoints::NONE,
        doubts: Vec::new(),
    };
    search.find_limbs()?;
    search.find_trunk()?;
    for side in BodySide::BOTH {
        search.find_extremities(side);
    }
    search.check()?;
    Ok((search.parts, search.doubts))
}

/// An empty name says that there is no such part.
fn read_given(tree: &Tree, given: &BTreeMap<String, String>) -> Result<Vec<(Part, Option<usize>)>> {
    let mut parts: Vec<(Part, Option<usize>)> = Vec::new();
    for (key, name) in given {
        let bone = (0..tree.len()).find(|&joint| tree.is_bone[joint] && tree.name(joint) == name);
        let joint = (!name.is_empty()).then(|| bone.map_or_else(|| tree.skeleton.find(name), Ok));
        let (part, joint) = (Part::find(key).at(key)?, joint.transpose().at(key)?);
        ensure!(joint.is_some() || !part.is_needed(), Invalid, at key, "every humanoid has this part");
        ensure!(parts.iter().all(|other| other.0 != part), Invalid, at key, "{part} is given twice");
        if let Some((other, _)) = parts.iter().find(|other| joint.is_some() && other.1 == joint) {
            return Err(error!(Invalid, "joint {name:?} is also given as {other}").at(key));
        }
        parts.push((part, joint));
    }
    Ok(parts)
}

struct Search<'a> {
    tree: &'a Tree<'a>,
    given: Vec<(Part, Option<usize>)>,
    parts: PartJoints,
    doubts: Vec<String>,
}

impl Search<'_> {
    fn is_given(&self, part: Part) -> bool {
        self.given.iter().any(|given| given.0 == part)
    }

    /// Takes a guess, unless the part is given or the joint is already another part.
    fn guess(&mut self, part: Part, joint: Option<usize>) {
        if !self.is_given(part) && self.parts[part].is_none() {
            self.parts[part] = joint.filter(|&joint| self.parts.part_of(joint).is_none());
        }
    }

    fn find_limbs(&mut self) -> Result<()> {
        let guessed = self.guess_limbs();
        self.given.iter().for_each(|&(part, joint)| self.parts[part] = joint);
        guessed.iter().for_each(|(part, joint)| self.guess(part, Some(joint)));
        let missing = Part::all().filter(|&part| part.is_needed() && self.parts[part].is_none());
        let missing: Vec<Part> = missing.filter(|&part| part != Part::Hips).collect();
        if !missing.is_empty() {
            return Err(refusal(&missing, ""));
        }
        for (side, limb) in LIMBS {
            let lower = self.parts.needed(Part::Limb(side, limb[1]));
            self.guess(Part::Limb(side, limb[2]), extremities::end_of_limb(self.tree, lower));
        }
        let arms = BodySide::BOTH.map(|side| [ARM[0], ARM[1]].map(|bone| Part::Limb(side, bone))).concat();
        if Posture::as_modelled(self.tree, &self.parts).is_on_all_fours()
            && !arms.iter().any(|&part| self.is_given(part))
        {
            return Err(refusal(&arms, "it stands on four legs, so "));
        }
        Ok(())
    }

    /// By names, or else by shape.
    fn guess_limbs(&mut self) -> PartJoints {
        let (tree, mut limbs) = (self.tree, PartJoints::NONE);
        let put = |limbs: &mut PartJoints, limb: [Bone; 3], pair: shaped_limbs::LimbPair| {
            for (side, joints) in BodySide::BOTH.into_iter().zip(pair) {
                limb.into_iter().zip(joints).for_each(|(bone, joint)| limbs[Part::Limb(side, bone)] = joint);
            }
        };
        let has = |limbs: &PartJoints, limb: [Bone; 3]| {
            BodySide::BOTH.iter().all(|&side| limbs[Part::Limb(side, limb[1])].is_some())
        };
        for limb in [ARM, LEG] {
            put(&mut limbs, limb, BodySide::BOTH.map(|side| named_limbs::find(tree, side, limb)));
        }
        let unnamed: Vec<[Bone; 3]> = [ARM, LEG].into_iter().filter(|&limb| !has(&limbs, limb)).collect();
        if !unnamed.is_empty() {
            let Some([arms, legs]) = shaped_limbs::find(tree) else { return limbs };
            let named = limbs.clone();
            unnamed.iter().for_each(|&limb| put(&mut limbs, limb, if limb == ARM { arms } else { legs }));
            let rest = Posture::at_rest(tree, &limbs);
            if rest.across(Bone::UpperArm).dot(rest.across(Bone::UpperLeg)) < 0.0 {
                limbs.swap_sides(unnamed[0]);
            }
            // Fins, wings and forelegs come in pairs too.
            if Posture::as_modelled(tree, &limbs).is_tipped_over() {
                return named;
            }
        }
        if Part::all().all(|part| !part.is_needed() || part == Part::Hips || self.is_given(part)) {
            return if self.agrees_with_given(&limbs) { limbs } else { PartJoints::NONE };
        }
        if !unnamed.is_empty() {
            let what = if unnamed.len() == 2 {
                "limbs"
            } else if unnamed[0] == ARM {
                "arms"
            } else {
                "legs"
            };
            self.doubts.push(format!("its {what} have no known names, and were guessed from its shape"));
        }
        if self.is_back_to_front(&limbs, unnamed.len() < 2) {
            [ARM, LEG].into_iter().for_each(|limb| limbs.swap_sides(limb));
        }
        limbs
    }

    fn agrees_with_given(&self, limbs: &PartJoints) -> bool {
        self.given
            .iter()
            .all(|&(part, joint)| !part.is_needed() || part == Part::Hips || limbs[part] == joint)
    }

    /// Whether the limbs' sides are to be exchanged.
    fn is_back_to_front(&mut self, limbs: &PartJoints, has_names: bool) -> bool {
        let guessed_side = |joint: usize| {
            let mut upwards = self.tree.skeleton.at_and_above(joint);
            upwards.find_map(|joint| limbs.part_of(joint)?.side())
        };
        let given = self.given.iter().find_map(|&(part, joint)| Some((part.side()?, guessed_side(joint?)?)));
        let (neutral, rest) = (Posture::neutral(self.tree, limbs), Posture::at_rest(self.tree, limbs));
        if let Some((given, guessed)) = given {
            if given != guessed && neutral.is_some_and(|neutral| neutral.forwardness() > CLEARLY_BACKWARDS) {
                self.doubts
                    .push("a part is given on its other side, so it now faces away from its toes".to_owned());
            }
            return given != guessed;
        }
        if !has_names {
            let by_custom = FACING_BY_CUSTOM * (rest.trunk() * DVec3::Z).z;
            return neutral.unwrap_or(rest).forwardness() + by_custom < 0.0;
        }
        let is_backwards = neutral.is_some_and(|neutral| neutral.forwardness() < -CLEARLY_BACKWARDS);
        if is_backwards {
            let name = self.tree.name(limbs.needed(Part::Limb(BodySide::Left, Bone::UpperLeg)));
            self.doubts.push(format!(
                "by the way that its feet point, {name:?} is on its right, so its sides were exchanged"
            ));
        }
        is_backwards
    }

    fn find_trunk(&mut self) -> Result<()> {
        let tree = self.tree;
        self.guess(Part::Hips, trunk::hips(tree, &self.parts));
        if self.parts[Part::Hips].is_none() {
            return Err(refusal(&[Part::Hips], ""));
        }
        self.guess(Part::Head, trunk::head(tree, &self.parts));
        let [spine, chest, upper_chest, neck] = trunk::back_and_neck(tree, &self.parts);
        for (part, joint) in
            [(Part::Spine, spine), (Part::Chest, chest), (Part::UpperChest, upper_chest), (Part::Neck, neck)]
        {
            // A guess gives way where it would come out of order with what is given.
            let is_in_order = |&joint: &usize| {
                let mut trunk = self.parts.iter().filter(|(other, _)| other.is_in_trunk());
                trunk.all(|(other, own)| {
                    let is_lower = std::iter::successors(part.parent(), |part| part.parent())
                        .any(|above| above == other);
                    let (below, above) = if is_lower { (own, joint) } else { (joint, own) };
                    !tree.skeleton.is_beneath(below, above)
                })
            };
            self.guess(part, joint.filter(is_in_order));
        }
        if self.parts[Part::Head].is_none() && !self.is_given(Part::Head) {
            self.doubts.push("it has no head that could be found".to_owned());
        }
        Ok(())
    }

    fn find_extremities(&mut self, side: BodySide) {
        let tree = self.tree;
        self.guess(Part::Limb(side, Bone::Shoulder), trunk::shoulder(tree, &self.parts, side));
        let toes = self.parts[Part::Limb(side, Bone::Foot)].and_then(|foot| extremities::toes(tree, foot));
        self.guess(Part::Limb(side, Bone::Toes), toes);
        for (finger, joints) in extremities::fingers(tree, &self.parts, side).into_iter().enumerate() {
            for (along, joint) in joints.into_iter().enumerate() {
                self.guess(Part::Finger(side, finger, along), Some(joint));
            }
        }
    }

    fn check(&mut self) -> Result<()> {
        let (tree, parts) = (self.tree, &self.parts);
        for (part, joint, above) in
            parts.iter().filter_map(|(part, joint)| Some((part, joint, parts.at_or_above(part.parent()?))))
        {
            let (name, other) = (tree.name(joint), tree.name(above));
            ensure!(
                !tree.skeleton.is_beneath(above, joint),
                Invalid,
                "{name:?} cannot be its {part}, as {other:?}, which that hangs from in a body, is beneath it"
            );
        }
        for (side, limb) in LIMBS {
            let [start, bend, end] = Posture::at_rest(tree, parts).limb(side, limb);
            let [upper, lower] = [limb[0], limb[1]].map(|bone| Part::Limb(side, bone));
            let (first, second) = (start.distance(bend), bend.distance(end));
            ensure!(
                first.is_normal() && second.is_normal(),
                Invalid,
                "its {upper} or {lower} has no length at rest"
            );
            let has_end = parts[Part::Limb(side, limb[2])].is_some();
            if has_end && first.max(second) > MOST_UNEQUAL * first.min(second) && !self.is_given(lower) {
                let [a, b] = [upper, lower].map(|part| tree.name(parts.needed(part)));
                self.doubts.push(format!("{a:?} and {b:?} are very unequal for its {upper} and {lower}"));
            }
        }
        Ok(())
    }
}

fn refusal(missing: &[Part], reason: &str) -> Error {
    let names: Vec<String> = missing.iter().map(Part::to_string).collect();
    error!(
        Invalid,
        "the skeleton is not a humanoid: {reason}these parts were not found: {}. If it has them, name their joints, \
         as in `humanoid: {{\"{}\": \"its_joint\"}}`",
        names.join(", "),
        names[0]
    )
}
