//! The parts of a humanoid, and which joint each is.

use std::fmt;
use std::ops::{Index, IndexMut};

use crate::base::error::Result;
use crate::base::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BodySide {
    Left,
    Right,
}

impl BodySide {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// Of its X coordinates, on a body that faces +Z.
    pub fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }
}

/// A part that each side has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bone {
    Shoulder,
    UpperArm,
    LowerArm,
    Hand,
    UpperLeg,
    LowerLeg,
    Foot,
    Toes,
}

/// A limb's upper bone, its lower bone and its end.
pub(crate) const ARM: [Bone; 3] = [Bone::UpperArm, Bone::LowerArm, Bone::Hand];
pub(crate) const LEG: [Bone; 3] = [Bone::UpperLeg, Bone::LowerLeg, Bone::Foot];
pub(crate) const LIMBS: [(BodySide, [Bone; 3]); 4] =
    [(BodySide::Left, ARM), (BodySide::Left, LEG), (BodySide::Right, ARM), (BodySide::Right, LEG)];

pub(crate) const FINGERS: usize = 5;
pub(crate) const THUMB: usize = 0;
pub(crate) const FINGER_JOINTS: usize = 3;

const TRUNK: [(Part, &str); 6] = [
    (Part::Hips, "hips"),
    (Part::Spine, "spine"),
    (Part::Chest, "chest"),
    (Part::UpperChest, "upper_chest"),
    (Part::Neck, "neck"),
    (Part::Head, "head"),
];
const BONES: [(Bone, &str); 8] = [
    (Bone::Shoulder, "shoulder"),
    (Bone::UpperArm, "upper_arm"),
    (Bone::LowerArm, "lower_arm"),
    (Bone::Hand, "hand"),
    (Bone::UpperLeg, "upper_leg"),
    (Bone::LowerLeg, "lower_leg"),
    (Bone::Foot, "foot"),
    (Bone::Toes, "toes"),
];
const FINGER_NAMES: [&str; FINGERS] = ["thumb", "index", "middle", "ring", "little"];
const PARTS_A_SIDE: usize = BONES.len() + FINGERS * FINGER_JOINTS;
const PARTS: usize = TRUNK.len() + 2 * PARTS_A_SIDE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Limb(BodySide, Bone),
    /// The finger, counted from the thumb, and its joint, counted from the hand.
    Finger(BodySide, usize, usize),
}

impl Part {
    /// Each comes after its [parent](Part::parent).
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        let of_side = |side: BodySide| {
            let fingers = (0..FINGERS * FINGER_JOINTS)
                .map(move |joint| Self::Finger(side, joint / FINGER_JOINTS, joint % FINGER_JOINTS));
            BONES.into_iter().map(move |(bone, _)| Self::Limb(side, bone)).chain(fingers)
        };
        TRUNK.into_iter().map(|(part, _)| part).chain(BodySide::BOTH.into_iter().flat_map(of_side))
    }

    /// The part of that name, in any case and spacing: `left_upper_arm` or `leftUpperArm`.
    pub fn find(name: &str) -> Result<Self> {
        let plain = names::letters_and_digits(name);
        Self::all().find(|part| names::letters_and_digits(&part.to_string()) == plain).ok_or_else(|| {
            let known: Vec<String> = Self::all().map(|part| part.to_string()).collect();
            names::unknown("part", name, known.iter().map(String::as_str))
        })
    }

    /// What it hangs from in a body, whatever the skeleton's hierarchy says.
    pub fn parent(self) -> Option<Self> {
        Some(match self {
            Self::Hips => return None,
            Self::Spine | Self::Limb(_, Bone::UpperLeg) => Self::Hips,
            Self::Chest => Self::Spine,
            Self::UpperChest => Self::Chest,
            Self::Neck | Self::Limb(_, Bone::Shoulder) => Self::UpperChest,
            Self::Head => Self::Neck,
            Self::Limb(side, bone) => Self::Limb(side, BONES[bone as usize - 1].0),
            Self::Finger(side, _, 0) => Self::Limb(side, Bone::Hand),
            Self::Finger(side, finger, joint) => Self::Finger(side, finger, joint - 1),
        })
    }

    /// Whether a skeleton without it is no humanoid.
    pub fn is_needed(self) -> bool {
        match self {
            Self::Limb(_, bone) => ARM[..2].contains(&bone) || LEG[..2].contains(&bone),
            _ => self == Self::Hips,
        }
    }

    pub fn side(self) -> Option<BodySide> {
        match self {
            Self::Limb(side, _) | Self::Finger(side, ..) => Some(side),
            _ => None,
        }
    }

    pub fn is_in_trunk(self) -> bool {
        self.side().is_none()
    }

    fn index(self) -> usize {
        let first = |side: BodySide| TRUNK.len() + side as usize * PARTS_A_SIDE;
        match self {
            Self::Limb(side, bone) => first(side) + bone as usize,
            Self::Finger(side, finger, joint) => first(side) + BONES.len() + finger * FINGER_JOINTS + joint,
            _ => TRUNK.iter().take_while(|(part, _)| *part != self).count(),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |side: BodySide| ["left", "right"][side as usize];
        match *self {
            Self::Limb(own, bone) => write!(f, "{}_{}", side(own), BONES[bone as usize].1),
            Self::Finger(own, finger, joint) => {
                write!(f, "{}_{}_{}", side(own), FINGER_NAMES[finger], joint + 1)
            }
            _ => f.write_str(TRUNK[self.index()].1),
        }
    }
}

/// Each part's joint, if it has one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PartJoints([Option<usize>; PARTS]);

impl PartJoints {
    pub const NONE: Self = Self([None; PARTS]);

    pub fn iter(&self) -> impl Iterator<Item = (Part, usize)> + Clone {
        Part::all().filter_map(|part| Some((part, self[part]?)))
    }

    pub fn part_of(&self, joint: usize) -> Option<Part> {
        self.iter().find(|&(_, own)| own == joint).map(|(part, _)| part)
    }

    /// The joint of a part that [every humanoid has](Part::is_needed), once they are all found.
    pub fn needed(&self, part: Part) -> usize {
        self[part].expect("the parts that a humanoid needs were checked")
    }

    /// The left and the right of such a part.
    pub fn both(&self, bone: Bone) -> [usize; 2] {
        BodySide::BOTH.map(|side| self.needed(Part::Limb(side, bone)))
    }

    /// The part's joint, or else that of the nearest part which it hangs from.
    pub fn at_or_above(&self, part: Part) -> usize {
        let joint = std::iter::successors(Some(part), |part| part.parent()).find_map(|part| self[part]);
        joint.expect("every part hangs from the hips")
    }

    /// The joint of the part that comes after one, down a limb or a finger.
    pub fn next(&self, part: Part) -> Option<usize> {
        self[Part::all().find(|next| next.parent() == Some(part))?]
    }

    pub fn swap_sides(&mut self, limb: [Bone; 3]) {
        for bone in limb {
            let [left, right] = BodySide::BOTH.map(|side| Part::Limb(side, bone).index());
            self.0.swap(left, right);
        }
    }
}

impl Index<Part> for PartJoints {
    type Output = Option<usize>;

    fn index(&self, part: Part) -> &Option<usize> {
        &self.0[part.index()]
    }
}

impl IndexMut<Part> for PartJoints {
    fn index_mut(&mut self, part: Part) -> &mut Option<usize> {
        &mut self.0[part.index()]
    }
}
