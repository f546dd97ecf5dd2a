//! Compiles a look-at.

use glam::{DAffine3, DVec3};

use super::compiler::Compiler;
use crate::base::error::{Result, ensure, error};
use crate::base::exact::narrow;
use crate::def;
use crate::modifier::chains;
use crate::modifier::links::folded;
use crate::modifier::tables::LookAt;

const DEFAULT_YAW_DEGREES: f64 = 90.0;
const DEFAULT_PITCH_DEGREES: f64 = 80.0;
/// It holds at its limit until a target is at least the first of these round, and from there lets go. That takes some
/// room, so it is at most the second.
const HOLD_DEGREES: [f64; 2] = [120.0, 160.0];
/// Straight up has no yaw, so a limit stays this far from it. One that is this near to straight behind is none.
const POLE_DEGREES: f64 = 0.01;
/// Where its joints are all in one place, a target is near within this share of the skeleton's reach.
const NEAR_IN_SKELETONS: f64 = 0.01;

impl Compiler<'_> {
    pub(super) fn look_at(&mut self, def: &def::LookAt) -> Result<LookAt> {
        let joints = chains::look_joints(def, self.skeleton)?;
        let shares = self.shares(def)?;
        let turning: Vec<(usize, f64)> =
            joints.iter().copied().zip(shares).filter(|pair| pair.1 > 0.0).collect();
        let Some(&(first, _)) = turning.first() else {
            return Err(error!(Invalid, "no joint has a share of the turn").at("shares"));
        };
        let aimed = joints[joints.len() - 1];
        let line: Vec<usize> = [first].into_iter().chain(self.skeleton.line_from(first, aimed)).collect();
        let share_of_rest = |&joint: &usize| {
            let rest = turning.iter().filter(|(other, _)| *other >= joint);
            let own = rest.clone().next().map(|&(next, share)| if next == joint { share } else { 0.0 })?;
            Some((own / rest.map(|(_, share)| share).sum::<f64>()) as f32)
        };
        let shares = line.iter().map_while(share_of_rest).collect();

        let (first_fold, aimed_fold) = (self.layout.folds[first].of_parent(), self.layout.folds[aimed].own());
        let origin = def.origin.map(|origin| self.vector("origin", origin)).transpose()?;
        let yaw =
            self.number("max_yaw_degrees", def.max_yaw_degrees.unwrap_or(DEFAULT_YAW_DEGREES), [0.0, 180.0])?;
        let pitch = def.max_pitch_degrees.unwrap_or(DEFAULT_PITCH_DEGREES);
        let pitch = self.number("max_pitch_degrees", pitch, [0.0, 90.0])?.min(90.0 - POLE_DEGREES);
        Ok(LookAt {
            target: self.target(&def.target, def.target_joint.as_deref(), def.space, &[first])?,
            above: self.path_above(first),
            path: line.into_iter().map(|joint| self.link(joint)).collect(),
            shares,
            forward: folded(aimed_fold, self.direction("forward", def.forward)?),
            origin: origin.map(|origin| folded(aimed_fold, origin)),
            up: folded(first_fold, self.direction("up", def.up)?),
            half_max_yaw: sine_and_cosine(yaw / 2.0),
            max_pitch: sine_and_cosine(pitch),
            lets_go: (yaw < 180.0 - POLE_DEGREES)
                .then(|| sine_and_cosine(yaw.clamp(HOLD_DEGREES[0], HOLD_DEGREES[1]))),
            nearest: self.nearest(first, self.rest[aimed].transform_point3(origin.unwrap_or_default())),
        })
    }

    fn shares(&mut self, def: &def::LookAt) -> Result<Vec<f64>> {
        let (joints, given) = (def.joints.len(), def.shares.len());
        ensure!(given == 0 || given == joints, Invalid, at "shares", "there are {joints} joints, but {given} shares");
        let share = |index| {
            self.number(
                &format!("shares[{index}]"),
                def.shares.get(index).copied().unwrap_or(1.0),
                [0.0, 1e6],
            )
        };
        (0..joints).map(share).collect()
    }

    /// The distance from the first joint to the eye, in that joint's parent. A nearer target moves away as it turns.
    fn nearest(&self, first: usize, eye: DVec3) -> f32 {
        let parent =
            self.skeleton.joints()[first].parent.map_or(DAffine3::IDENTITY, |parent| self.rest[parent]);
        let to_parent = parent.matrix3.inverse();
        let distance = |point: DVec3| (to_parent * (point - self.rest[first].translation)).length();
        let reach = self.rest.iter().map(|model| distance(model.translation)).fold(0.0, f64::max);
        (distance(eye).max(NEAR_IN_SKELETONS * reach) as f32).max(1e-6)
    }
}

fn sine_and_cosine(degrees: f64) -> [f32; 2] {
    narrow(libm::sincos(degrees.to_radians()).into())
}
