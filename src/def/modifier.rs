//! What changes a pose after it is blended: inverse kinematics and overrides.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::Value;

/// A [`definition`] with the fields that every modifier has.
macro_rules! modifier {
    (
        $(#[doc = $doc:literal])* $name:ident
        needs { $($needs:tt)* } optional { $($optional:tt)* } plain { $($plain:tt)* } lists { $($lists:tt)* }
    ) => {
        definition! {
            $(#[doc = $doc])* $name
            needs { $($needs)* }
            optional {
                /// The modifier's name, which is unique among modifiers; by default its index. A rig that `extends`
                /// this one can replace the modifier by name.
                name: String,
                /// The modifier's weight, from 0 to 1; by default 1.
                weight: Value,
                /// The name of a curve of the blended pose that multiplies the modifier's weight.
                curve: String,
                $($optional)*
            }
            plain { $($plain)* }
            lists {
                /// The states in which the modifier acts, as far as they have weight; by default all. Each is `state`,
                /// or `layer/state`.
                states by state: String,
                /// The states in which the modifier does not act, as far as they have weight. Each is `state`, or
                /// `layer/state`.
                except_states by except_state: String,
                $($lists)*
            }
        }

        impl From<$name> for Modifier {
            fn from(modifier: $name) -> Self {
                Self::$name(modifier)
            }
        }
    };
}

/// One step that changes a blended pose. A joint is named by its own name, or by its [part](crate::Humanoid).
///
/// ```
/// use throng::def::{Feet, LookAt, TwoBone};
///
/// let def = throng::mannequin::def()
///     .modifier(Feet::new().except_state("jump"))
///     .modifier(LookAt::new().joint("neck").joint("head").target("goal"))
///     .modifier(TwoBone::new("left_hand").target("goal").weight("reaching"));
/// let rig = def.build_on(&throng::mannequin::asset())?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Modifier {
    /// A [`TwoBone`] modifier, which reaches for a target with an arm or a leg.
    TwoBone(TwoBone),
    /// A [`LookAt`] modifier, which aims a joint at a target.
    LookAt(LookAt),
    /// A [`Feet`] modifier, which puts the feet on the ground.
    Feet(Feet),
    /// An [`Override`] modifier, which sets or adds to one joint's local transform.
    Override(Override),
}

modifier! {
    /// A modifier that reaches for a target with an arm or a leg. No bone changes its length.
    TwoBone
    needs {
        /// The name of the joint that goes to the target, such as a hand.
        end: String,
    }
    optional {
        /// The point to reach. With a `target_joint` it is in that joint's frame, and by default its origin.
        target: Vector,
        /// The name of the joint in whose frame the target, the pole and the rotation are, in place of `space`.
        target_joint: String,
        /// The name of the shoulder or hip joint. By default it is that of the humanoid's limb, or else the parent of
        /// `middle`.
        upper: String,
        /// The name of the elbow or knee joint. By default it is that of the humanoid's limb, or else the parent of
        /// `end`.
        middle: String,
        /// A point that the elbow or knee turns to. By default it turns as it is animated.
        pole: Vector,
        /// The end's rotation, as an axis times an angle in radians. By default the end turns with the lower bone.
        rotation: Vector,
        /// The axis about which `middle` bends further by the right-hand rule, in its own frame at rest. By default it
        /// is found from the clips and the rest pose.
        hinge: [f32; 3],
        /// A direction in the middle of the limb's range, in the frame of the parent of `upper`. With no pole, the limb
        /// rolls quickly only when it reaches the opposite way. By default it is found from the rest pose.
        home: [f32; 3],
    }
    plain {
        /// The space that the target, the pole and the rotation are in; by default model space.
        space: TargetSpace,
        /// The last share of the limb's length, from 0 to 1, over which it straightens gently and so falls short; by
        /// default 0.
        softness: f64,
        /// Whether the end keeps its animated rotation in model space; by default false.
        keep_rotation: bool,
    }
    lists {}
}

modifier! {
    /// A modifier that aims a joint at a target, and shares the turn among the joints above it.
    LookAt
    needs {}
    optional {
        /// The point to look at. With a `target_joint` it is in that joint's frame, and by default its origin.
        target: Vector,
        /// The name of the joint in whose frame the target is, in place of `space`.
        target_joint: String,
        /// The direction to aim, in the last joint's frame. By default it is where the character faces at rest.
        forward: [f32; 3],
        /// Where the line of sight starts, such as an eye or a muzzle, in the last joint's frame; by default its
        /// origin.
        origin: [f32; 3],
        /// The furthest turn to each side of the animated aim, in degrees from 0 to 180; by default 90.
        max_yaw_degrees: f64,
        /// The furthest turn up and down from the animated aim, in degrees from 0 to 90; by default 80.
        max_pitch_degrees: f64,
        /// The up direction, in the frame of the first joint's parent. By default it is what is up at rest.
        up: [f32; 3],
    }
    plain {
        /// The space that the target is in; by default model space.
        space: TargetSpace,
    }
    lists {
        /// The names of the joints that turn, from the top down, each beneath the one before. The last is the one that
        /// aims.
        joints by joint: String,
        /// Each joint's share of the turn; by default they are equal. A weapon that is only carried along has 0.
        shares by share: f64,
    }
}

modifier! {
    /// A modifier that puts the feet on [the host's ground](crate::Crowd::follow_ground), tilts them to it, and lowers
    /// the hips.
    Feet
    needs {}
    optional {
        /// The name of the joint that is lowered. By default it is the lowest that all the legs, and any hips, hang
        /// from.
        hips: String,
        /// The furthest that the ground may be above or below the character, as a share of a leg's length; by default
        /// 0.75. It is above 0 and at most 1. Ground that is further counts as none.
        reach: f64,
        /// The time in which a sudden change of ground is followed 59% of the way, in seconds; by default 0.1.
        smoothing: f64,
    }
    plain {}
    lists {
        /// The legs to put on the ground; by default the humanoid's left leg and then its right.
        legs by leg: Leg,
    }
}

definition! {
    /// One leg of [`Feet`]. Its defaults are those of a [`TwoBone`].
    Leg
    needs {
        /// The name of the ankle joint.
        foot: String,
    }
    optional {
        /// The name of the hip joint. By default it is that of the humanoid's limb, or else the parent of `middle`.
        upper: String,
        /// The name of the knee joint. By default it is that of the humanoid's limb, or else the parent of `foot`.
        middle: String,
        /// The axis about which the knee bends further, as in [`TwoBone::hinge`].
        hinge: [f32; 3],
    }
}

impl From<&str> for Leg {
    fn from(foot: &str) -> Self {
        Self::new(foot)
    }
}

modifier! {
    /// A modifier that sets or adds to one joint's local transform.
    Override
    needs {
        /// The name of the joint to change.
        joint: String,
    }
    optional {
        /// The joint's translation, in its parent's frame.
        translation: Vector,
        /// The joint's rotation, as an axis times an angle in radians.
        rotation: Vector,
        /// The joint's scale. A key that is declared as a float scales every axis.
        scale: Vector,
    }
    plain {
        /// Whether the values act as an additive clip does, in place of replacing the joint's; by default false. The
        /// translation then adds, the rotation is about the joint's own axes, and the scale multiplies.
        additive: bool,
    }
    lists {}
}

/// The space that a modifier's target is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TargetSpace {
    /// Model space, which is relative to the character. This is the default.
    #[default]
    Model,
    /// World space, in which the character has its [world transform](crate::Crowd::world).
    World,
}

/// Three numbers, or the key of the `Vec3` parameter that gives them.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Vector {
    /// Three numbers that are the same for every character.
    Fixed([f32; 3]),
    /// The key of the `Vec3` parameter that gives the numbers.
    Key(String),
}

impl From<[f32; 3]> for Vector {
    fn from(numbers: [f32; 3]) -> Self {
        Self::Fixed(numbers)
    }
}

impl From<&str> for Vector {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            Fixed([f32; 3]),
            Key(String),
        }
        match Written::deserialize(deserializer) {
            Ok(Written::Fixed(numbers)) => Ok(Self::Fixed(numbers)),
            Ok(Written::Key(key)) => Ok(Self::Key(key)),
            Err(_) => Err(de::Error::custom("expected three numbers, or a parameter's key in quotes")),
        }
    }
}

/// The fields that every modifier has.
pub(crate) struct Common<'a> {
    pub name: Option<&'a str>,
    pub weight: Option<&'a Value>,
    pub curve: Option<&'a str>,
    pub states: &'a [String],
    pub except_states: &'a [String],
}

impl Modifier {
    pub(crate) fn common(&self) -> Common<'_> {
        match self {
            Self::TwoBone(TwoBone { name, weight, curve, states, except_states, .. })
            | Self::LookAt(LookAt { name, weight, curve, states, except_states, .. })
            | Self::Feet(Feet { name, weight, curve, states, except_states, .. })
            | Self::Override(Override { name, weight, curve, states, except_states, .. }) => Common {
                name: name.as_deref(),
                weight: weight.as_ref(),
                curve: curve.as_deref(),
                states,
                except_states,
            },
        }
    }
}
