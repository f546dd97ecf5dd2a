//! Completes the axes of a definition's modifiers, from the clips and the rest pose.
//!
//! They go into the definition, so that a baked rig keeps them however a later release would find them.

use glam::{DAffine3, DMat3, DQuat, DVec3, dvec3};

use crate::asset::{RawClip, Skeleton};
use crate::base::error::{At, Result, ensure};
use crate::base::exact::{self, Exact, narrow};
use crate::base::warning::Warning;
use crate::def::{LookAt, Modifier};
use crate::humanoid::part::{Bone, Part};
use crate::modifier::chains::{self, LimbJoints};
use crate::retarget::{self, Body};

/// A limb shows its hinge clearly once it bends by this sine, and faintly by the second.
const CLEAR_BEND: f64 = 0.35;
const FAINT_BEND: f64 = 0.005;
/// The middle of the range of a left arm and a left leg, in a T pose. Their opposites are out of any body's reach.
const ARM_HOME: DVec3 = dvec3(1.0, -1.0, 1.0);
const LEG_HOME: DVec3 = dvec3(0.3, -1.0, 0.5);

pub(super) struct AxisFinder<'a> {
    skeleton: &'a Skeleton,
    body: Option<&'a Body<'a>>,
    /// In model space.
    rest: Vec<DAffine3>,
    motion: Vec<Vec<DAffine3>>,
    pub warnings: Vec<Warning>,
}

impl<'a> AxisFinder<'a> {
    pub fn new<'c>(
        skeleton: &'a Skeleton,
        body: Option<&'a Body<'a>>,
        clips: impl Iterator<Item = &'c RawClip> + Clone,
    ) -> Self {
        let motion = retarget::sample_poses(skeleton, clips);
        Self { skeleton, body, rest: skeleton.rest_models(), motion, warnings: Vec::new() }
    }

    pub fn complete(&mut self, modifiers: &mut [Modifier]) -> Result<()> {
        for (index, modifier) in modifiers.iter_mut().enumerate() {
            let place = format!("modifiers[{index}]");
            self.modifier(modifier, &place).at(&place)?;
        }
        Ok(())
    }

    fn modifier(&mut self, modifier: &mut Modifier, place: &str) -> Result<()> {
        match modifier {
            Modifier::TwoBone(def) => {
                let limb = LimbJoints::of_two_bone(def, self.skeleton)?;
                let hinge = self.complete_hinge(&mut def.hinge, limb, place);
                def.home.get_or_insert_with(|| self.home(limb, hinge));
            }
            Modifier::LookAt(def) => self.look_at(def, place)?,
            Modifier::Feet(def) => {
                ensure!(
                    self.body.is_none_or(|body| body.turn_upright().is_none()),
                    Invalid,
                    "the ground's up is +Y, but another axis is up in the asset; `import: (up: ..)` stands it up"
                );
                let (_, limbs) = chains::feet_joints(def, self.skeleton)?;
                for (index, (leg, limb)) in def.legs.iter_mut().zip(limbs).enumerate() {
                    self.complete_hinge(&mut leg.hinge, limb, &format!("{place}.legs[{index}]"));
                }
            }
            Modifier::Override(_) => {}
        }
        Ok(())
    }

    fn complete_hinge(&mut self, hinge: &mut Option<[f32; 3]>, limb: LimbJoints, place: &str) -> DVec3 {
        let name = self.skeleton.unique_name(limb.middle);
        let [upper, lower] = self.bones(&self.rest, limb);
        if upper == DVec3::ZERO || lower == DVec3::ZERO {
            let cause = format!(
                "a bone at {name:?} has no length at rest, so the limb can only turn; name its `upper` and `middle`"
            );
            self.warnings.push(Warning::at(place, &cause));
        }
        if hinge.is_none() {
            let found = self.hinge(limb).unwrap_or_else(|| {
                let cause = format!(
                    "{name:?} is straight at rest and in every clip, so it bends any way; give a `hinge`"
                );
                self.warnings.extend(
                    (upper != DVec3::ZERO && lower != DVec3::ZERO).then(|| Warning::at(place, &cause)),
                );
                upper.normalize_or(DVec3::Y).any_orthonormal_vector()
            });
            let own = Exact::from(self.skeleton.joints()[limb.middle].rest).rotation.conjugate() * found;
            *hinge = Some(narrow(own.to_array()));
        }
        exact::vector(hinge.unwrap_or_default())
    }

    /// The directions of a limb's two bones, in its middle joint's parent.
    fn bones(&self, models: &[DAffine3], LimbJoints { upper, middle, end, .. }: LimbJoints) -> [DVec3; 2] {
        let to_parent = self.above(models, middle).inverse();
        let bone = |from: usize, to: usize| to_parent * (models[to].translation - models[from].translation);
        [bone(upper, middle), bone(middle, end)].map(DVec3::normalize_or_zero)
    }

    /// The axes of a joint's parent.
    fn above(&self, models: &[DAffine3], joint: usize) -> DMat3 {
        self.skeleton.joints()[joint].parent.map_or(DMat3::IDENTITY, |parent| models[parent].matrix3)
    }

    /// In the middle joint's parent. A slight bend can be the wrong way, so anatomy comes before that.
    fn hinge(&self, limb: LimbJoints) -> Option<DVec3> {
        let bent_in = |poses: &[Vec<DAffine3>], least: f64| {
            let bends =
                poses.iter().map(|pose| self.bones(pose, limb)).map(|[upper, lower]| upper.cross(lower));
            let sum: DVec3 =
                bends.filter(|bend| bend.length() > least).map(|bend| bend * bend.length()).sum();
            sum.try_normalize()
        };
        let anatomical = || {
            let (body, [upper, _]) = (self.body?, self.bones(&self.rest, limb));
            let bend = self.above(&self.rest, limb.middle).inverse() * body.bend(limb.middle)?;
            upper.cross(bend).try_normalize()
        };
        let rest = std::slice::from_ref(&self.rest);
        bent_in(&self.motion, CLEAR_BEND)
            .or_else(anatomical)
            .or_else(|| bent_in(rest, CLEAR_BEND))
            .or_else(|| bent_in(&self.motion, FAINT_BEND))
            .or_else(|| bent_in(rest, FAINT_BEND))
    }

    /// `hinge` is in the middle joint's frame.
    fn home(&self, limb: LimbJoints, hinge: DVec3) -> [f32; 3] {
        let parent = self.skeleton.joints()[limb.upper].parent;
        let anatomical = self.body.and_then(|body| {
            let (side, home) = match body.part_of(limb.upper)? {
                Part::Limb(side, Bone::UpperArm) => (side, ARM_HOME),
                Part::Limb(side, Bone::UpperLeg) => (side, LEG_HOME),
                _ => return None,
            };
            Some(body.frame(parent) * home.with_x(home.x * side.sign()))
        });
        // It is off to one side, as targets tend to stay in the plane that the limb bends in.
        let aslant = || {
            let along =
                (self.rest[limb.end].translation - self.rest[limb.upper].translation).normalize_or_zero();
            let hinge = (self.rest[limb.middle].matrix3 * hinge).normalize_or_zero();
            along + 0.6 * hinge.cross(along) + 0.6 * hinge
        };
        within(self.above(&self.rest, limb.upper), anatomical.unwrap_or_else(aslant))
    }

    fn look_at(&mut self, def: &mut LookAt, place: &str) -> Result<()> {
        let joints = chains::look_joints(def, self.skeleton)?;
        let turns = |index: &usize| def.shares.get(*index) != Some(&0.0);
        let (first, aimed) = (joints[(0..joints.len()).find(turns).unwrap_or(0)], joints[joints.len() - 1]);
        if def.max_yaw_degrees == Some(180.0) && (0..joints.len()).filter(turns).count() > 1 {
            let cause =
                "it turns all the way round, so all its joints but the last flip as a target passes behind";
            self.warnings.push(Warning::at(place, cause));
        }
        let frame = |joint: Option<usize>| self.body.map_or(DQuat::IDENTITY, |body| body.frame(joint));
        let forward = *def
            .forward
            .get_or_insert_with(|| within(self.rest[aimed].matrix3, frame(Some(aimed)) * DVec3::Z));
        // What aims straight up at rest, such as a stalk, turns about another axis.
        let aim = (self.rest[aimed].matrix3 * exact::vector(forward)).normalize_or_zero();
        let is_stalk = self.body.is_none() && aim.y.abs() > 0.99;
        let up = if is_stalk { DVec3::Z } else { frame(self.skeleton.joints()[first].parent) * DVec3::Y };
        def.up.get_or_insert(within(self.above(&self.rest, first), up));
        Ok(())
    }
}

/// A direction in model space, as it is in a joint that has these axes. A joint that has no scale takes it as it is.
fn within(axes: DMat3, direction: DVec3) -> [f32; 3] {
    narrow((axes.inverse() * direction).normalize_or(direction.normalize_or(DVec3::Z)).to_array())
}
