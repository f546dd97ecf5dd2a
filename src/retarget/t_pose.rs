//! Measures how each part of a body is turned from a T pose.
//!
//! In the T pose a body stands on +Y and faces +Z, with its legs straight down and its arms and fingers straight out,
//! palms down. A part's *frame* is the rotation that takes it from there to where it is. Fixed to the part's joint,
//! it gives every skeleton the same axes.
//!
//! A neutral pose gives the frames at once. Where a file has none, each pose of its clips gives an estimate, and they
//! are averaged in the joint's own space.

use glam::{DQuat, DVec3, DVec4, dvec3};

use crate::base::exact;
use crate::humanoid::part::{ARM, BodySide, Bone, FINGER_JOINTS, FINGERS, LEG, Part, THUMB};
use crate::humanoid::posture::{Posture, angle, frame};

/// A limb that is bent by less than the first of these, in radians, shows nothing of its hinge; by the second, all.
const TELLING_BEND: [f64; 2] = [0.2, 0.45];
/// The same where nothing else tells how the limb is rolled.
const TELLING_BEND_IN_MOTION: [f64; 2] = [0.05, 0.2];
/// In a neutral pose or a slight bend, a hinge that is this far from the usual one is a joint bent the wrong way.
const ODD_HINGE: f64 = 1.2;
/// A lone thumb says where the palm faces only if the usual guess is this far out, as thumbs rest at any angle.
const ODD_THUMB: f64 = 1.1;
/// A direction within this cosine of an axis was meant to be on it.
const NEAR_AN_AXIS: f64 = 0.9;
/// A foot is flat while its ankle and toes are both within about this share of a leg's length of their lowest.
const PLANTED: f64 = 0.03;
/// The weight of an estimate that is only a guess.
const FAINT: f64 = 1e-4;

/// What the poses are.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    /// One neutral pose, and whether its soles are level.
    Neutral { is_on_floor: bool },
    /// Poses of any kind, on a floor with this normal.
    Motion { up: DVec3 },
}

/// A joint's frame in one pose, and how much that pose tells of it.
struct FrameEstimate {
    joint: usize,
    frame: DQuat,
    weight: f64,
}

/// For each joint of a part, or between the parts of the trunk, its frame in its own space.
pub(super) fn joint_frames(poses: &[Posture], trunk: &[usize], evidence: Evidence) -> Vec<Option<DQuat>> {
    let mut sums = vec![DVec4::ZERO; poses[0].models.len()];
    let floors = BodySide::BOTH.map(|side| floor(poses, side, evidence));
    for &pose in poses {
        let mut measure = Measure { pose, evidence, estimates: Vec::new() };
        let body = measure.trunk(trunk);
        for (side, floor) in BodySide::BOTH.into_iter().zip(floors) {
            measure.arm(side, body);
            measure.leg(side, body, floor);
        }
        for FrameEstimate { joint, frame, weight } in measure.estimates {
            let own = DVec4::from(exact::rotation(pose.models[joint].matrix3).conjugate() * frame);
            let sign = own.dot(sums[joint]).signum();
            sums[joint] += own * (sign * weight);
        }
    }
    sums.into_iter().map(|sum| sum.try_normalize().map(DQuat::from_vec4)).collect()
}

/// The way that a bone points in the T pose, if that is the same for every body.
pub(super) fn direction(part: Part) -> Option<DVec3> {
    match part {
        Part::Limb(_, Bone::UpperLeg | Bone::LowerLeg) => Some(DVec3::NEG_Y),
        Part::Limb(side, Bone::UpperArm | Bone::LowerArm) => Some(DVec3::X * side.sign()),
        _ => None,
    }
}

/// The nearest axis, if there is one near.
pub(super) fn snapped(direction: DVec3) -> DVec3 {
    let axes = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    axes.into_iter().find(|axis| axis.dot(direction) > NEAR_AN_AXIS).unwrap_or(direction)
}

/// The least height of an ankle and its toes together.
fn floor(poses: &[Posture], side: BodySide, evidence: Evidence) -> f64 {
    let Evidence::Motion { up } = evidence else { return 0.0 };
    poses.iter().map(|pose| foot_height(pose, side, up)).fold(f64::INFINITY, f64::min)
}

fn foot_height(pose: &Posture, side: BodySide, up: DVec3) -> f64 {
    let ankle = pose.limb(side, LEG)[2];
    let toes = pose.parts[Part::Limb(side, Bone::Foot)].and_then(|foot| pose.bone_end(foot));
    (ankle + toes.unwrap_or(ankle)).dot(up)
}

struct Measure<'a> {
    pose: Posture<'a>,
    evidence: Evidence,
    estimates: Vec<FrameEstimate>,
}

impl Measure<'_> {
    fn is_neutral(&self) -> bool {
        matches!(self.evidence, Evidence::Neutral { .. })
    }

    fn add(&mut self, part: Part, frame: DQuat, weight: f64) {
        self.estimates.extend(self.pose.parts[part].map(|joint| FrameEstimate { joint, frame, weight }));
    }

    /// Bones of the trunk lean this way and that in different skeletons, so a neutral pose is taken as it is.
    fn trunk(&mut self, joints: &[usize]) -> DQuat {
        let (pose, measured) = (self.pose, self.pose.trunk());
        let body = match self.is_neutral() {
            true => frame(snapped(measured * DVec3::X), snapped(measured * DVec3::Y)),
            false => measured,
        };
        let head = pose.parts[Part::Head];
        let skull = head.and_then(|head| Some(pose.at(pose.tree.tip(head)?) - pose.at(head)));
        // A head's child may be a jaw or an eye.
        let skull = skull.filter(|&skull| angle(skull, pose.back()) < std::f64::consts::FRAC_PI_4);
        for &joint in joints {
            let frame = match joint {
                _ if self.is_neutral() => body,
                _ if joint == pose.parts.needed(Part::Hips) => {
                    aimed(body, DVec3::X, pose.across(Bone::UpperLeg))
                }
                _ if Some(joint) == head => aimed(body, DVec3::Y, skull.unwrap_or(pose.back())),
                _ => body,
            };
            let weight = if Some(joint) == head && skull.is_none() { FAINT } else { 1.0 };
            self.estimates.push(FrameEstimate { joint, frame, weight });
        }
        body
    }

    /// Adds a limb's two bones, and returns the lower one's frame.
    fn limb(&mut self, side: BodySide, limb: [Bone; 3], body: DQuat, hinge: DVec3) -> (DQuat, f64) {
        let [upper_part, lower_part] = [limb[0], limb[1]].map(|bone| Part::Limb(side, bone));
        let along = direction(upper_part).unwrap_or(DVec3::NEG_Y);
        let [start, middle, end] = self.pose.limb(side, limb);
        let (upper, bend) = (aimed(body, along, middle - start), (middle - start).cross(end - middle));
        let [least, most] = if self.is_neutral() { TELLING_BEND } else { TELLING_BEND_IN_MOTION };
        let sine = bend.length() / (start.distance(middle) * middle.distance(end));
        let is_odd = (self.is_neutral() || sine < most) && angle(upper * hinge, bend) > ODD_HINGE;
        let share = if is_odd { 0.0 } else { ((sine - least) / (most - least)).clamp(0.0, 1.0) };
        let upper = rolled(upper, along, hinge, bend, share);
        let (lower, weight) = (aimed(upper, along, end - middle), FAINT + share * share * sine);
        self.add(upper_part, upper, weight);
        self.add(lower_part, lower, weight);
        (lower, weight)
    }

    fn arm(&mut self, side: BodySide, body: DQuat) {
        self.add(Part::Limb(side, Bone::Shoulder), body, 1.0);
        let (forearm, weight) = self.limb(side, ARM, body, DVec3::NEG_Y * side.sign());
        let hand = self.hand(side, forearm);
        self.add(Part::Limb(side, Bone::Hand), hand, weight);
        for finger in 0..FINGERS {
            let along =
                if finger == THUMB { dvec3(0.7 * side.sign(), -0.3, 0.65) } else { DVec3::X * side.sign() };
            let mut frame = hand;
            for part in (0..FINGER_JOINTS).map(|joint| Part::Finger(side, finger, joint)) {
                let Some(joint) = self.pose.parts[part] else { break };
                if let Some(tip) = self.pose.parts.next(part).or(self.pose.tree.tip(joint)) {
                    frame = aimed(frame, along.normalize(), self.pose.at(tip) - self.pose.at(joint));
                }
                self.add(part, frame, weight);
            }
        }
    }

    /// The knuckles show how a hand is turned. Without them, it goes on from the forearm.
    fn hand(&self, side: BodySide, forearm: DQuat) -> DQuat {
        let (pose, along) = (self.pose, DVec3::X * side.sign());
        let wrist = pose.limb(side, ARM)[2];
        let knuckles: Vec<DVec3> = (1..FINGERS)
            .filter_map(|finger| Some(pose.at(pose.parts[Part::Finger(side, finger, 0)]?)))
            .collect();
        if let [first, _, .., last] = knuckles[..] {
            let middle = knuckles.iter().sum::<DVec3>() / knuckles.len() as f64;
            return rolled(aimed(forearm, along, middle - wrist), along, DVec3::Z, first - last, 1.0);
        }
        let tip = pose.parts[Part::Limb(side, Bone::Hand)].and_then(|hand| pose.tree.tip(hand));
        let hand = tip
            .filter(|_| !self.is_neutral())
            .map_or(forearm, |tip| aimed(forearm, along, pose.at(tip) - wrist));
        let thumb = pose.parts[Part::Finger(side, THUMB, 0)].and_then(|thumb| pose.bone_end(thumb));
        let turned = thumb.map_or(hand, |thumb| rolled(hand, along, DVec3::Z, thumb - wrist, 1.0));
        if angle(hand * DVec3::Z, turned * DVec3::Z) > ODD_THUMB { turned } else { hand }
    }

    /// Ankles are at different heights, so a foot's pitch comes from the floor and not from its bone.
    fn leg(&mut self, side: BodySide, body: DQuat, floor: f64) {
        let (pose, (shin, _)) = (self.pose, self.limb(side, LEG, body, DVec3::X));
        let (level, weight) = match self.evidence {
            Evidence::Neutral { is_on_floor: true } => (body, 1.0),
            Evidence::Neutral { is_on_floor: false } => (shin, 1.0),
            Evidence::Motion { up } => {
                let lift = (foot_height(&pose, side, up) - floor) / (PLANTED * pose.leg_length());
                let is_standing = (shin * DVec3::Y).dot(up) > 0.7;
                if is_standing {
                    (aimed(shin, DVec3::Y, up), FAINT + libm::exp(-lift * lift))
                } else {
                    (shin, FAINT)
                }
            }
        };
        let Some(foot) = pose.parts[Part::Limb(side, Bone::Foot)] else { return };
        let toes = pose.parts[Part::Limb(side, Bone::Toes)]
            .or(pose.tree.tip(foot))
            .map(|toes| pose.at(toes) - pose.at(foot));
        let is_ahead = |toes: &DVec3| angle(*toes, level * DVec3::Z) < 1.2;
        let frame = toes.filter(is_ahead).map_or(level, |toes| rolled(level, DVec3::Y, DVec3::Z, toes, 1.0));
        [Bone::Foot, Bone::Toes].into_iter().for_each(|bone| self.add(Part::Limb(side, bone), frame, weight));
    }
}

/// A frame, swung the short way until its `axis` points in a direction.
pub(super) fn aimed(frame: DQuat, axis: DVec3, direction: DVec3) -> DQuat {
    let swing = |direction| DQuat::from_rotation_arc((frame * axis).normalize(), direction);
    direction.try_normalize().map_or(frame, |direction| (swing(direction) * frame).normalize())
}

/// A frame, turned about its `axis` by a share of what brings its `other` axis nearest to a direction.
fn rolled(frame: DQuat, axis: DVec3, other: DVec3, direction: DVec3, share: f64) -> DQuat {
    let within = frame.conjugate() * direction;
    let roll = libm::atan2(axis.cross(other).dot(within), other.dot(within));
    frame * DQuat::from_axis_angle(axis, roll * share)
}
