//! The skeleton, and the means to pose it. At rest no joint is rotated and the arms hang down.

use glam::{DMat3, DQuat, DVec3, dvec3};

use crate::asset::{Interpolation, Joint, RawClip, Skeleton, Skin, Target, Track};
use crate::base::exact::narrow;
use crate::base::transform::{Matrix, Transform};

pub(super) const HIPS: usize = 1;
pub(super) const SPINE: usize = 2;
pub(super) const CHEST: usize = 3;
pub(super) const UPPER_CHEST: usize = 4;
pub(super) const NECK: usize = 5;
pub(super) const HEAD: usize = 6;
const TRUNK: [(&str, [f64; 3]); 7] = [
    ("root", [0.0, 0.0, 0.0]),
    ("hips", [0.0, 0.97, 0.0]),
    ("spine", [0.0, 1.07, 0.0]),
    ("chest", [0.0, 1.2, 0.0]),
    ("upper_chest", [0.0, 1.34, 0.0]),
    ("neck", [0.0, 1.5, -0.01]),
    ("head", [0.0, 1.58, 0.0]),
];

/// A joint of either side, counted from that side's first.
#[derive(Clone, Copy)]
pub(super) enum Limb {
    Thigh,
    Shin,
    Foot,
    Toe,
    Shoulder,
    UpperArm,
    Forearm,
    Hand,
}

const LIMBS: [(&str, [f64; 3]); 8] = [
    ("thigh", [0.09, 0.92, 0.0]),
    ("shin", [0.09, 0.49, 0.0]),
    ("foot", [0.09, 0.08, 0.0]),
    ("toe", [0.09, 0.02, 0.13]),
    ("shoulder", [0.04, 1.44, 0.0]),
    ("upper_arm", [0.2, 1.43, 0.0]),
    ("forearm", [0.225, 1.15, 0.0]),
    ("hand", [0.24, 0.9, 0.0]),
];
const FINGERS: [&str; 5] = ["thumb", "index", "middle", "ring", "little"];
const JOINTS_A_SIDE: usize = LIMBS.len() + 3 * FINGERS.len();
const JOINTS: usize = TRUNK.len() + 2 * JOINTS_A_SIDE;

const KEY_RATE: f64 = 30.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Of its X coordinates.
    pub fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    pub fn joint(self, limb: Limb) -> usize {
        TRUNK.len() + self as usize * JOINTS_A_SIDE + limb as usize
    }

    /// Each finger's first joint; two more follow it.
    pub fn fingers(self) -> impl Iterator<Item = usize> {
        (0..FINGERS.len()).map(move |finger| self.joint(Limb::Hand) + 1 + 3 * finger)
    }
}

/// A joint's name, parent and place at rest.
fn describe(joint: usize) -> (String, Option<usize>, DVec3) {
    let Some(beyond) = joint.checked_sub(TRUNK.len()) else {
        return (TRUNK[joint].0.to_owned(), joint.checked_sub(1), TRUNK[joint].1.into());
    };
    let (side, index) = (Side::BOTH[beyond / JOINTS_A_SIDE], beyond % JOINTS_A_SIDE);
    let (name, parent, place) = match index.checked_sub(LIMBS.len()) {
        None if index == Limb::Thigh as usize => (LIMBS[index].0.to_owned(), HIPS, LIMBS[index].1.into()),
        None if index == Limb::Shoulder as usize => {
            (LIMBS[index].0.to_owned(), UPPER_CHEST, LIMBS[index].1.into())
        }
        None => (LIMBS[index].0.to_owned(), joint - 1, LIMBS[index].1.into()),
        Some(bone) => {
            let (finger, along) = (bone / 3, (bone % 3) as f64);
            let place = match finger {
                0 => dvec3(0.232 - 0.008 * along, 0.87 - 0.024 * along, 0.035 + 0.008 * along),
                _ => {
                    dvec3(0.243 - 0.005 * along * along, 0.815 - 0.026 * along, 0.045 - 0.018 * finger as f64)
                }
            };
            let parent = if bone % 3 == 0 { side.joint(Limb::Hand) } else { joint - 1 };
            (format!("{}_{}", FINGERS[finger], bone % 3 + 1), parent, place)
        }
    };
    (
        format!("{name}_{}", ["left", "right"][side as usize]),
        Some(parent),
        place * dvec3(side.sign(), 1.0, 1.0),
    )
}

pub(super) fn place(joint: usize) -> DVec3 {
    describe(joint).2
}

pub(super) fn skeleton() -> Skeleton {
    let joints = (0..JOINTS).map(describe).map(|(name, parent, at)| {
        let offset = at - parent.map_or(DVec3::ZERO, place);
        Joint::new(name, parent, Transform::from_translation(narrow(offset.to_array())))
    });
    Skeleton::new(joints.collect()).expect("parents come first")
}

pub(super) fn skin() -> Skin {
    let unbind = |joint| Matrix::from(glam::Mat4::from_translation(-place(joint).as_vec3()));
    Skin::new((0..JOINTS).map(|joint| (joint, unbind(joint))))
}

/// Turns by degrees: bending forwards, turning left, and leaning right.
pub(super) fn turn(bend: f64, twist: f64, lean: f64) -> DQuat {
    DQuat::from_rotation_y(twist.to_radians())
        * DQuat::from_rotation_x(bend.to_radians())
        * DQuat::from_rotation_z(lean.to_radians())
}

/// An arm's angles, in degrees.
#[derive(Clone, Copy, Default)]
pub(super) struct Arm {
    pub forward: f64,
    pub out: f64,
    /// Brings a bent forearm in across the body.
    pub twist: f64,
    pub elbow: f64,
    pub grip: f64,
}

pub(super) struct Figure {
    /// From their place at rest.
    hips: DVec3,
    rotations: [DQuat; JOINTS],
}

impl Figure {
    /// Places the hips, and shares a turn of the chest between the joints of the back. The head keeps
    /// looking ahead, but for `gaze`.
    pub fn new(hips: DVec3, pelvis: DQuat, [bend, twist, lean]: [f64; 3], gaze: DQuat) -> Self {
        let mut rotations = [DQuat::IDENTITY; JOINTS];
        rotations[HIPS] = pelvis;
        let third = turn(bend / 3.0, twist / 3.0, lean / 3.0);
        rotations[SPINE..=UPPER_CHEST].fill(third);
        let ahead = (pelvis * third * third * third).conjugate() * gaze;
        rotations[NECK..=HEAD].fill(crate::base::exact::slerp(DQuat::IDENTITY, ahead, 0.42));
        Self { hips, rotations }
    }

    pub fn arm(&mut self, side: Side, Arm { forward, out, twist, elbow, grip }: Arm) {
        let (sign, shrug) = (side.sign(), 0.08 * forward.abs().max(out));
        self.rotations[side.joint(Limb::Shoulder)] =
            turn(0.0, -sign * 0.12 * forward.min(90.0), sign * shrug);
        self.rotations[side.joint(Limb::UpperArm)] =
            turn(-forward, 0.0, sign * (out - shrug)) * turn(0.0, -sign * twist, 0.0);
        self.rotations[side.joint(Limb::Forearm)] = turn(-elbow, 0.0, 0.0);
        self.rotations[side.joint(Limb::Hand)] = turn(-0.1 * elbow, 0.0, 0.0);
        for (finger, joint) in side.fingers().enumerate() {
            self.rotations[joint] = turn(0.0, 0.0, -sign * grip * if finger == 0 { 0.3 } else { 1.0 });
        }
    }

    /// Puts a foot `offset` from its place at rest. A positive `pitch` in degrees rolls it on to the ball,
    /// a negative one on to the heel, and that point stays where it is.
    pub fn foot(&mut self, side: Side, offset: DVec3, pitch: f64) {
        let [thigh, shin, foot, toe] =
            [Limb::Thigh, Limb::Shin, Limb::Foot, Limb::Toe].map(|limb| side.joint(limb));
        let sole = turn(pitch, 0.0, 0.0);
        let pivot = if pitch > 0.0 { place(toe) } else { place(foot) + dvec3(0.0, -0.08, -0.05) };
        let ankle = offset + pivot + sole * (place(foot) - pivot);
        let hip = place(HIPS) + self.hips + self.rotations[HIPS] * (place(thigh) - place(HIPS));

        let (upper, lower) = (place(thigh).distance(place(shin)), place(shin).distance(place(foot)));
        let reach = hip.distance(ankle).min(upper + lower - 1e-3);
        let angle =
            |a: f64, b: f64, opposite: f64| libm::acos((a * a + b * b - opposite * opposite) / (2.0 * a * b));
        let up = (hip - ankle).normalize();
        let across = (DVec3::X + self.rotations[HIPS] * DVec3::X).reject_from_normalized(up).normalize();
        let aimed = DQuat::from_mat3(&DMat3::from_cols(across, up, across.cross(up)));
        let thigh_turn = aimed * DQuat::from_rotation_x(-angle(upper, reach, lower));
        self.rotations[thigh] = self.rotations[HIPS].conjugate() * thigh_turn;
        self.rotations[shin] = DQuat::from_rotation_x(std::f64::consts::PI - angle(upper, lower, reach));
        self.rotations[foot] = (thigh_turn * self.rotations[shin]).conjugate() * sole;
        self.rotations[toe] =
            turn(-pitch.clamp(0.0, 50.0) * (1.0 - offset.y / 0.06).clamp(0.0, 1.0), 0.0, 0.0);
    }
}

/// Samples a movement into a clip.
pub(super) fn record(name: &str, seconds: f64, figure_at: impl Fn(f64) -> Figure) -> RawClip {
    let frames = libm::round(seconds * KEY_RATE) as usize;
    let times: Vec<f64> = (0..=frames).map(|frame| seconds * frame as f64 / frames as f64).collect();
    let figures: Vec<Figure> = times.iter().map(|&time| figure_at(time)).collect();
    let times: Vec<f32> = times.iter().map(|&time| time as f32).collect();
    let track = |target, values: Vec<f32>| {
        Track::new(target, Interpolation::Linear, times.clone(), values).expect("the keys are finite")
    };
    let hips = figures.iter().flat_map(|figure| narrow((place(HIPS) + figure.hips).to_array()));
    let moving =
        (0..JOINTS).filter(|&joint| figures.iter().any(|figure| figure.rotations[joint] != DQuat::IDENTITY));
    let rotations = moving.map(|joint| {
        track(
            Target::Rotation(joint),
            figures.iter().flat_map(|figure| narrow(figure.rotations[joint].to_array())).collect(),
        )
    });
    RawClip::new(name, rotations.chain([track(Target::Translation(HIPS), hips.collect())]).collect())
}

/// Eases from each (time, value) to the next.
pub(super) fn ease(time: f64, keys: &[(f64, f64)]) -> f64 {
    let next = keys.partition_point(|key| key.0 <= time).clamp(1, keys.len() - 1);
    let ((start, from), (end, to)) = (keys[next - 1], keys[next]);
    let t = ((time - start) / (end - start)).clamp(0.0, 1.0);
    from + (to - from) * t * t * (3.0 - 2.0 * t)
}

/// A sine with a period of 1.
pub(super) fn wave(cycles: f64) -> f64 {
    libm::sin(std::f64::consts::TAU * cycles)
}
