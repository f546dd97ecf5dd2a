//! Compiles the modifiers that bend arms and legs.

use super::compiler::Compiler;
use crate::base::error::{At, Result, ensure};
use crate::base::exact::{Exact, narrow};
use crate::def;
use crate::modifier::chains::{self, LimbJoints};
use crate::modifier::inputs::{InputSource, Quantity};
use crate::modifier::links::folded;
use crate::modifier::tables::{Feet, Leg, Limb, TwoBone};

/// How often a bend is worked out where the upper bone has a scale of its own.
const SCALED_PASSES: usize = 5;
/// A hinge has to be at least this sine away from its bone.
const LEAST_HINGE_SINE: f64 = 0.05;
/// A foot on tiptoe lifts its ankle by up to this many times the distance to its last joint, or else by this share of
/// a leg's length. Its heel adds about another share.
const TIPTOE_IN_FEET: f64 = 1.5;
const TIPTOE_IN_LEGS: f64 = 0.3;
const HEEL_IN_LEGS: f64 = 0.12;

impl Compiler<'_> {
    pub(super) fn two_bone(&mut self, def: &def::TwoBone) -> Result<TwoBone> {
        let joints = LimbJoints::of_two_bone(def, self.skeleton)?;
        ensure!(
            !def.keep_rotation || def.rotation.is_none(),
            Invalid,
            at "keep_rotation",
            "the end cannot both keep its rotation and be given one"
        );
        let target =
            self.target(&def.target, def.target_joint.as_deref(), def.space, &[joints.upper, joints.end])?;
        let pole = self.operand("pole", &def.pole, Quantity::Vector, def.space)?;
        let rotation = self.operand("rotation", &def.rotation, Quantity::Rotation, def.space)?;
        let folds = &self.layout.folds;
        self.sign([def.keep_rotation.into()]);
        Ok(TwoBone {
            limb: self.limb(joints, def.hinge)?,
            target,
            pole,
            rotation: rotation.map(|rotation| (rotation, narrow(folds[joints.end].own().to_array()))),
            keeps_rotation: def.keep_rotation,
            softness: self.number("softness", def.softness, [0.0, 1.0])? as f32,
            home: folded(folds[joints.upper].of_parent(), self.direction("home", def.home)?),
        })
    }

    pub(super) fn feet(&mut self, def: &def::Feet) -> Result<Feet> {
        ensure!(self.modifiers.feet().is_none(), Invalid, "a rig has one `Feet`; list all its `legs` there");
        let (hips, joints) = chains::feet_joints(def, self.skeleton)?;
        let length =
            |leg: &LimbJoints| self.distance(leg.upper, leg.middle) + self.distance(leg.middle, leg.end);
        let exact_length = joints.iter().map(length).sum::<f64>() / joints.len() as f64;
        let leg_length = exact_length as f32;
        ensure!(leg_length.is_normal(), Invalid, at "legs", "the legs have no length at rest");
        let mut legs = Vec::new();
        for (index, (joints, leg)) in joints.into_iter().zip(&def.legs).enumerate() {
            let name = format!("legs[{index}]");
            let beneath =
                (joints.end..self.rest.len()).filter(|&joint| self.skeleton.is_beneath(joint, joints.end));
            let foot_length = beneath.map(|joint| self.distance(joint, joints.end)).fold(0.0, f64::max);
            let tiptoe = (TIPTOE_IN_FEET * foot_length).max(TIPTOE_IN_LEGS * exact_length);
            legs.push(Leg {
                limb: self.limb(joints, leg.hinge).at(&name)?,
                ground: self.field(&name, Quantity::Ground { leg_length }, InputSource::Ground(index)),
                shift: self.field(&name, Quantity::Shift { leg_length }, InputSource::Shift(index)),
                airborne_height: (tiptoe + HEEL_IN_LEGS * exact_length) as f32,
            });
        }
        Ok(Feet {
            above_hips: self.path_above(hips),
            hips: self.link(hips),
            legs,
            leg_length,
            crouch: self.field("crouch", Quantity::Crouch { leg_length }, InputSource::Crouch),
        })
    }

    fn limb(&mut self, joints: LimbJoints, hinge: Option<[f32; 3]>) -> Result<Limb> {
        let LimbJoints { upper, middle, end, is_loose } = joints;
        // Both are in the middle joint's parent.
        let hinge =
            Exact::from(self.skeleton.joints()[middle].rest).rotation * self.direction("hinge", hinge)?;
        let parent = self.rest[self.skeleton.joints()[middle].parent.unwrap_or(upper)];
        let bone = parent.matrix3.inverse() * (self.rest[middle].translation - self.rest[upper].translation);
        let bend = hinge.cross(bone.normalize_or(hinge.any_orthonormal_vector()));
        ensure!(bend.length() > LEAST_HINGE_SINE, Invalid, at "hinge", "it runs along the upper bone, so it cannot bend the limb");
        let upper_path = self.path_towards(upper, middle);
        let is_scaled = upper_path.iter().any(|&link| self.modifiers.links[link].is_scaled);
        Ok(Limb {
            above: self.path_above(upper),
            upper: upper_path,
            lower: self.path_towards(middle, end),
            end: self.link(end),
            above_loose_end: is_loose.then(|| self.path_above(end)),
            bend: folded(self.layout.folds[middle].of_parent(), bend.normalize()),
            passes: if is_scaled { SCALED_PASSES } else { 1 },
        })
    }

    fn distance(&self, joint: usize, other: usize) -> f64 {
        self.rest[joint].translation.distance(self.rest[other].translation)
    }
}
