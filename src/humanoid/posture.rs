//! What one pose says of a body whose limbs are known: which way it faces, and whether it just stands.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::part::{ARM, BodySide, Bone, LEG, Part, PartJoints};
use super::tree::Tree;

/// A pose is neutral if each limb is within this many radians of its partner's reflection,
const MOST_LOPSIDED: f64 = 0.2;
/// and its legs and neck are within this many of the line of its back.
const MOST_BENT: f64 = 0.65;
/// The bind pose stands in for the rest pose only if it is this much more nearly neutral.
const CLEARLY_BETTER: f64 = 0.1;
/// A body is on all fours if its hands come this share of the way down to its feet, with its back this far tipped.
const HANDS_DOWN: f64 = 0.7;
const TIPPED_OVER: f64 = 0.9;

#[derive(Clone, Copy)]
pub(crate) struct Posture<'a> {
    pub tree: &'a Tree<'a>,
    pub parts: &'a PartJoints,
    /// Every joint's matrix, in any one space.
    pub models: &'a [DAffine3],
}

impl<'a> Posture<'a> {
    pub fn at_rest(tree: &'a Tree<'a>, parts: &'a PartJoints) -> Self {
        Self { tree, parts, models: &tree.rest }
    }

    /// The bind pose, or else the rest pose.
    pub fn as_modelled(tree: &'a Tree<'a>, parts: &'a PartJoints) -> Self {
        Self { tree, parts, models: tree.bind.as_deref().unwrap_or(&tree.rest) }
    }

    /// The rest pose or the bind pose, if either is symmetric and upright. Many files rest in a clip's first frame.
    pub fn neutral(tree: &'a Tree<'a>, parts: &'a PartJoints) -> Option<Self> {
        let rest = Self::at_rest(tree, parts);
        let bind = tree.bind.as_deref().map(|models| Self { models, ..rest });
        let bind = bind.filter(|bind| !rest.is_neutral() || bind.unrest() + CLEARLY_BETTER < rest.unrest());
        Some(bind.unwrap_or(rest)).filter(Self::is_neutral)
    }

    pub fn at(&self, joint: usize) -> DVec3 {
        self.models[joint].translation
    }

    /// Where a limb starts, bends and ends. One with no end joint ends where its lower bone does.
    pub fn limb(&self, side: BodySide, limb: [Bone; 3]) -> [DVec3; 3] {
        let [upper, lower] = [limb[0], limb[1]].map(|bone| self.parts.needed(Part::Limb(side, bone)));
        let end =
            self.parts[Part::Limb(side, limb[2])].map(|end| self.at(end)).or_else(|| self.bone_end(lower));
        [self.at(upper), self.at(lower), end.unwrap_or(2.0 * self.at(lower) - self.at(upper))]
    }

    pub fn bone_end(&self, joint: usize) -> Option<DVec3> {
        self.tree.bone_end(joint).map(|end| self.models[joint].transform_point3(end))
    }

    /// Half way between the left and the right.
    pub fn middle(&self, bone: Bone) -> DVec3 {
        let [left, right] = self.parts.both(bone);
        self.at(left).midpoint(self.at(right))
    }

    /// From the right to the left, of unit length.
    pub fn across(&self, bone: Bone) -> DVec3 {
        let [left, right] = self.parts.both(bone);
        (self.at(left) - self.at(right)).normalize_or_zero()
    }

    /// From the hips to the shoulders, of unit length.
    pub fn back(&self) -> DVec3 {
        (self.middle(Bone::UpperArm) - self.middle(Bone::UpperLeg)).normalize_or_zero()
    }

    /// Takes +X to the body's left and +Y up its back.
    pub fn trunk(&self) -> DQuat {
        frame(self.across(Bone::UpperLeg) + self.across(Bone::UpperArm), self.back())
    }

    /// The mean of thigh and shin together.
    pub fn leg_length(&self) -> f64 {
        let length = |[hip, knee, ankle]: [DVec3; 3]| hip.distance(knee) + knee.distance(ankle);
        BodySide::BOTH.map(|side| length(self.limb(side, LEG))).iter().sum::<f64>() / 2.0
    }

    pub fn is_neutral(&self) -> bool {
        self.unrest() < 1.0
    }

    /// How far it is from standing squarely, where 1 is as far as a neutral pose goes.
    fn unrest(&self) -> f64 {
        let back = self.back();
        let legs = BodySide::BOTH.map(|side| self.limb(side, LEG));
        let bones = legs.iter().flat_map(|&[hip, knee, ankle]| [hip - knee, knee - ankle]);
        let neck = self.parts[Part::Head].map(|head| self.at(head) - self.middle(Bone::UpperLeg));
        let bent = bones.chain(neck).map(|bone| angle(bone, back)).fold(0.0, f64::max);
        (self.lopsidedness() / MOST_LOPSIDED).max(bent / MOST_BENT)
    }

    /// The largest angle between a bone and its partner's reflection.
    fn lopsidedness(&self) -> f64 {
        let across = self.trunk() * DVec3::X;
        let gaps = [ARM, LEG].into_iter().flat_map(|limb| {
            let [left, right] = BodySide::BOTH.map(|side| self.limb(side, limb));
            [0, 1].map(|bone| {
                angle(left[bone + 1] - left[bone], (right[bone + 1] - right[bone]).reflect(across))
            })
        });
        gaps.fold(angle(self.across(Bone::UpperLeg), self.across(Bone::UpperArm)), f64::max)
    }

    /// Whether it stands squarely, as a beast is modelled, with its back across the line of its legs.
    pub fn is_tipped_over(&self) -> bool {
        let [hip, _, ankle] = self.limb(BodySide::Left, LEG);
        self.lopsidedness() < MOST_LOPSIDED && angle(hip - ankle, self.back()) > TIPPED_OVER
    }

    /// Whether it is tipped over, with its hands as low as its feet.
    pub fn is_on_all_fours(&self) -> bool {
        let ([hip, _, ankle], [_, _, hand]) =
            (self.limb(BodySide::Left, LEG), self.limb(BodySide::Left, ARM));
        let down = (ankle - hip).normalize_or_zero();
        self.is_tipped_over() && (hand - hip).dot(down) > HANDS_DOWN * hip.distance(ankle)
    }

    /// How far its feet, or else its knees, point the way that its sides say it faces, as a share of a leg's length.
    pub fn forwardness(&self) -> f64 {
        let ahead = |side: BodySide| {
            let [hip, knee, ankle] = self.limb(side, LEG);
            let toes = self.parts[Part::Limb(side, Bone::Foot)].and_then(|foot| self.bone_end(foot));
            toes.map_or(knee - hip.midpoint(ankle), |toes| toes - ankle).dot(self.trunk() * DVec3::Z)
        };
        BodySide::BOTH.map(ahead).iter().sum::<f64>() / (2.0 * self.leg_length())
    }
}

/// The rotation that takes +Y to `up`, and +X as near to `left` as it can.
pub(crate) fn frame(left: DVec3, up: DVec3) -> DQuat {
    let up = up.normalize_or(DVec3::Y);
    let left = left.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(left, up, left.cross(up))).normalize()
}

/// In radians; 0 if either has no length.
pub(crate) fn angle(a: DVec3, b: DVec3) -> f64 {
    libm::atan2(a.cross(b).length(), a.dot(b))
}
