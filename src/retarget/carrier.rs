//! Carries a pose from one humanoid to another.
//!
//! Each driven joint is turned from the T pose as its source is, in model space, so neither hierarchy nor axes matter.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::body::Body;
use super::drives::{self, Drive, Reading};
use super::footing::{Feet, Footing, Footwork};
use super::ground::Floor;
use super::t_pose;
use crate::base::exact::{self, Exact};
use crate::humanoid::part::Bone;

pub(crate) struct Carrier<'a> {
    pub(super) source: &'a Body<'a>,
    pub(super) target: &'a Body<'a>,
    pub(super) drives: Vec<Drive>,
    footing: Footing,
    /// For each joint of the source, its frame in its own space.
    own_frames: Vec<DQuat>,
    /// For each joint of the target, its place in `drives`.
    drive_of: Vec<Option<usize>>,
    rest: Vec<Exact>,
    /// From the source's model space to the target's.
    turn: DQuat,
    scale: f64,
}

/// A driven joint in the target's model space.
#[derive(Clone, Copy)]
struct Placed {
    /// From the rest pose.
    turn: DQuat,
    at: DVec3,
}

impl<'a> Carrier<'a> {
    pub fn new(source: &'a Body<'a>, target: &'a Body<'a>) -> Self {
        let (drives, mut drive_of) = (drives::plan(source, target), vec![None; target.tree.len()]);
        drives.iter().enumerate().for_each(|(index, drive)| drive_of[drive.joint] = Some(index));
        let rests = source.tree.rest.iter().zip(&source.frames);
        Self {
            source,
            target,
            drives,
            footing: Footing::new(source, target),
            own_frames: rests
                .map(|(rest, &frame)| exact::rotation(rest.matrix3).conjugate() * frame)
                .collect(),
            drive_of,
            rest: target.tree.skeleton.rest_pose(),
            turn: target.ground.space * source.ground.space.conjugate(),
            scale: target.leg_length / source.leg_length,
        }
    }

    /// What a way that the source goes comes to for the target. `stride` scales it along the floor.
    pub(super) fn travel(&self, stride: f64) -> DMat3 {
        let [theirs, ours] = [self.source, self.target].map(|body| DMat3::from_quat(body.ground.space));
        ours * DMat3::from_diagonal(DVec3::new(stride, 1.0, stride) * self.scale) * theirs.transpose()
    }

    /// The source's rest pose, as the target's local transforms.
    pub fn source_at_rest(&self) -> Vec<Exact> {
        let rest = self.source.tree.skeleton.rest_pose();
        self.pose(&rest, &Footwork::new(&[self.feet(&rest), self.feet(&rest)], 1.0, false), 0.0)
    }

    /// Both bodies' feet in one of the source's poses.
    pub(super) fn feet(&self, source: &[Exact]) -> Feet {
        let models = self.source.tree.skeleton.to_model(source.iter().copied());
        self.measure_feet(&models, &self.place(&models, 1.0))
    }

    /// The target's local transforms, from the source's at a share of the way through a clip.
    pub(super) fn pose(&self, source: &[Exact], footwork: &Footwork, share: f64) -> Vec<Exact> {
        let models = self.source.tree.skeleton.to_model(source.iter().copied());
        let mut placed = self.place(&models, footwork.stride);
        let shift = self.target.ground.space * footwork.shift(share) * self.target.leg_length;
        let mut is_on_root = vec![false; placed.len()];
        for (index, drive) in self.drives.iter().enumerate() {
            let is_root = matches!(drive.reading, Reading::Root(_));
            is_on_root[index] = is_root || drive.anchor.is_some_and(|anchor| is_on_root[self.index(anchor)]);
            placed[index].at += if is_on_root[index] { DVec3::ZERO } else { shift };
        }
        self.to_local(&placed)
    }

    fn index(&self, joint: usize) -> usize {
        self.drive_of[joint].expect("parts and anchors are driven")
    }

    fn source_frame(&self, models: &[DAffine3], joint: usize) -> DQuat {
        exact::rotation(models[joint].matrix3) * self.own_frames[joint]
    }

    fn place(&self, models: &[DAffine3], stride: f64) -> Vec<Placed> {
        let (source, target, travel) = (self.source, self.target, self.travel(stride));
        let frame = |joint: usize| self.source_frame(models, joint);
        let at = |joint: usize| models[joint].translation;
        let mut placed: Vec<Placed> = Vec::with_capacity(self.drives.len());
        for &Drive { joint, reading, anchor, .. } in &self.drives {
            let above = anchor.map(|anchor| (anchor, placed[self.index(anchor)]));
            let turned = |frame: DQuat| self.turn * frame * target.frames[joint].conjugate();
            let turn = match reading {
                Reading::Joint(own) | Reading::Namesake { joint: own, .. } => turned(frame(own)),
                Reading::Bone { joint, along, towards } => {
                    turned(t_pose::aimed(frame(joint), along, at(towards) - at(joint)))
                }
                Reading::Between(from, to, share) => turned(exact::slerp(frame(from), frame(to), share)),
                Reading::Root(_) | Reading::Carried => above.map_or(DQuat::IDENTITY, |(_, above)| above.turn),
            };
            let home = target.tree.at(joint);
            let at = match (reading, above) {
                (Reading::Root(own), _) => home + travel * (at(own) - source.tree.at(own)),
                (_, Some((anchor, above))) => {
                    let slide = self.slide(models, reading, self.drives[self.index(anchor)].reading);
                    above.at + above.turn * (home - target.tree.at(anchor)) + slide
                }
                // Skeletons put the hips' joint at different heights, but the legs start where they start.
                (_, None) => {
                    let [left, right] = source.parts.both(Bone::UpperLeg).map(at);
                    let legs = target.ground.origin + travel * (left.midpoint(right) - source.ground.origin);
                    legs + turn * (home - target.rest().middle(Bone::UpperLeg))
                }
            };
            placed.push(Placed { turn, at });
        }
        placed
    }

    /// How far a namesake has moved from where its parent would carry it. A root's turn is not carried over.
    fn slide(&self, models: &[DAffine3], reading: Reading, above: Reading) -> DVec3 {
        let Reading::Namesake { joint, parent } = reading else { return DVec3::ZERO };
        let turn = match above {
            Reading::Root(_) => DQuat::IDENTITY,
            _ => self.source_frame(models, parent) * self.source.frames[parent].conjugate(),
        };
        let carried = turn * (self.source.tree.at(joint) - self.source.tree.at(parent));
        self.turn * (models[joint].translation - models[parent].translation - carried) * self.scale
    }

    fn measure_feet(&self, models: &[DAffine3], placed: &[Placed]) -> Feet {
        let placing = |ground: Floor, at: DVec3, frame: DQuat| {
            (ground.space.conjugate() * (at - ground.origin), ground.space.conjugate() * frame)
        };
        let theirs = |joint: usize| {
            placing(self.source.ground, models[joint].translation, self.source_frame(models, joint))
        };
        let ours = |joint: usize| {
            let Placed { turn, at } = placed[self.index(joint)];
            placing(self.target.ground, at, turn * self.target.frames[joint])
        };
        let [their_legs, our_legs] = [self.source, self.target].map(|body| body.parts.both(Bone::UpperLeg));
        let hips = [their_legs.map(|leg| theirs(leg).0), our_legs.map(|leg| ours(leg).0)];
        self.footing.measure(theirs, ours, hips.map(|[left, right]| left.midpoint(right)))
    }

    fn to_local(&self, placed: &[Placed]) -> Vec<Exact> {
        let (tree, mut locals) = (self.target.tree, self.rest.clone());
        let mut models: Vec<DAffine3> = Vec::with_capacity(locals.len());
        for (joint, local) in locals.iter_mut().enumerate() {
            let parent = tree.parent(joint).map_or(DAffine3::IDENTITY, |parent| models[parent]);
            if let Some(index) = self.drive_of[joint] {
                let (Placed { turn, at }, into_parent) = (placed[index], parent.inverse());
                let wanted = into_parent.matrix3 * DMat3::from_quat(turn) * tree.rest[joint].matrix3;
                let unscaled = wanted * DMat3::from_diagonal(local.scale.recip());
                // What is scaled to nothing cannot be seen, and has no inverse.
                if unscaled.is_finite() {
                    local.rotation = exact::rotation(unscaled);
                    if self.drives[index].is_placed {
                        local.translation = into_parent.transform_point3(at);
                    }
                }
            }
            models.push(parent * local.affine());
        }
        locals
    }
}
