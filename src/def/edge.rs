//! The edges of state machines.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Value;

definition! {
    /// A transition from one state of a machine to another, or to itself.
    Edge
    needs {
        /// The name of the state that the edge leaves, or `any`, or `entry`. A state within another is `outer/inner`.
        from: String,
        /// The name of the state that the edge leads to, or `exit`. A state that this machine lacks is looked for in
        /// the machines round it.
        to: String,
    }
    optional {
        /// The length of the cross-fade, in seconds; by default 0.
        fade: f64,
        /// The name of a region that the source state must be in for the edge to fire.
        during: String,
    }
    plain {
        /// The moment at which the edge fires, once its conditions hold; by default at once.
        at: Moment,
        /// Whether a looping source state ends with its current cycle; by default false. It needs `at` to be
        /// [`Moment::End`] or [`Moment::BeforeEnd`].
        break_loop: bool,
        /// The shape of the cross-fade; by default linear.
        curve: FadeCurve,
        /// Where the target state starts; by default [`Enter::Start`].
        enter: Enter,
        /// Whether the edge takes up the target state's slot if that is still fading out, in place of a fresh one; by
        /// default false.
        resume: bool,
        /// Which edges may fire during this edge's fade; by default any.
        interrupt: Interrupt,
        /// Whether the edge drops the lightest slot at once when all are full, in place of waiting for it to fade; by
        /// default false.
        cut_in: bool,
    }
    lists {
        /// The conditions that must all hold for the edge to fire.
        when by when: Condition,
        /// The names of more states that the edge leaves. A rig file can list them all in `from`.
        also_from by also_from: String,
    }
}

impl Edge {
    /// Its conditions, its moment and how it enters, each in a few words.
    pub(crate) fn terms(&self) -> Vec<String> {
        let during = self.during.as_ref().map(|region| format!("during {region}"));
        let moment = (self.at != Moment::Now).then(|| self.at.to_string());
        let fade = self.fade.map(|seconds| format!("fade {seconds} s"));
        let enter = match &self.enter {
            Enter::Start => None,
            Enter::Time(seconds) => Some(format!("enter at {seconds} s")),
            Enter::Marker(name) | Enter::Share(Value::Key(name)) => Some(format!("enter at {name}")),
            Enter::Share(Value::Number(share)) => Some(format!("enter at {share} of the state")),
            Enter::Random => Some("enter at random".to_owned()),
        };
        let others = [during, moment, fade, enter].into_iter().flatten();
        self.when.iter().map(Condition::to_string).chain(others).collect()
    }
}

/// A test of one parameter, named by its key, that must hold for an [`Edge`] to fire.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Condition {
    /// The trigger of this key is set. Firing the edge spends it for this layer.
    Trigger(String),
    /// The bool of this key is true.
    Is(String),
    /// The bool of this key is false.
    Not(String),
    /// The float, or declared int, of this key is greater than the number.
    Above(String, f64),
    /// The float, or declared int, of this key is less than the number.
    Below(String, f64),
    /// The float, or declared int, of this key is greater than or equal to the number.
    AtLeast(String, f64),
    /// The float, or declared int, of this key is less than or equal to the number.
    AtMost(String, f64),
    /// The int of this key equals the number.
    Equals(String, i32),
    /// The int of this key does not equal the number.
    NotEquals(String, i32),
}

/// Writes the condition for people to read, such as `speed > 0.1` or `not grounded`.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trigger(key) | Self::Is(key) => write!(f, "{key}"),
            Self::Not(key) => write!(f, "not {key}"),
            Self::Above(key, value) => write!(f, "{key} > {value}"),
            Self::Below(key, value) => write!(f, "{key} < {value}"),
            Self::AtLeast(key, value) => write!(f, "{key} >= {value}"),
            Self::AtMost(key, value) => write!(f, "{key} <= {value}"),
            Self::Equals(key, value) => write!(f, "{key} = {value}"),
            Self::NotEquals(key, value) => write!(f, "{key} != {value}"),
        }
    }
}

/// The point in its source state's time at which an [`Edge`] fires. An edge with a trigger remembers it until then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Moment {
    /// The edge fires as soon as its conditions hold. This is the default.
    #[default]
    Now,
    /// The edge fires at the end of its source state.
    End,
    /// The edge fires this many seconds before the end of its source state.
    BeforeEnd(f64),
    /// The edge fires at this position, in seconds. In a loop shorter than that, it fires once the loop has played so
    /// long.
    Time(f64),
    /// The edge fires when its source state reaches a marker of this name.
    Marker(String),
    /// The edge fires at this share of its source state's length. In a loop, a share of up to 1 is in every lap, and
    /// 2.5 is from the middle of the third.
    Share(f64),
}

/// Writes the moment for people to read, such as `at the end`.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Now => write!(f, "at once"),
            Self::End => write!(f, "at the end"),
            Self::BeforeEnd(seconds) => write!(f, "{seconds} s before the end"),
            Self::Time(seconds) => write!(f, "at {seconds} s"),
            Self::Marker(name) => write!(f, "at {name}"),
            Self::Share(share) => write!(f, "at {share} of the state"),
        }
    }
}

/// The position at which a state or a node starts to play.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Enter {
    /// Starts at the beginning, or in phase with its sync group. This is the default.
    #[default]
    Start,
    /// Starts at this position, in seconds.
    Time(f64),
    /// Starts at the marker of this name, or at the start of the region of this name.
    Marker(String),
    /// Starts this share of the way through, from 0 to 1. A loop goes round for a parameter that is outside that range.
    Share(Value),
    /// Starts at a position that is drawn from the character's seed, and is different each time.
    Random,
}

/// The edges that may fire while a fade is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Interrupt {
    /// Any edge may fire during the fade. This is the default.
    #[default]
    Always,
    /// Only the edges that come before the fading one may fire during the fade.
    HigherPriority,
    /// No edge may fire during the fade.
    Never,
}

/// How weight follows time in a fade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FadeCurve {
    /// The weight changes at a steady rate. This is the default.
    #[default]
    Linear,
    /// The weight changes slowly at both ends of the fade.
    Smooth,
    /// The weight changes slowly at the start of the fade.
    EaseIn,
    /// The weight changes slowly at the end of the fade.
    EaseOut,
}

impl FadeCurve {
    pub(crate) const ALL: [Self; 4] = [Self::Linear, Self::Smooth, Self::EaseIn, Self::EaseOut];

    pub(crate) fn at(self, t: f32) -> f32 {
        match self {
            Self::Linear => t,
            Self::Smooth => t * t * (3.0 - 2.0 * t),
            Self::EaseIn => t * t,
            Self::EaseOut => t * (2.0 - t),
        }
    }
}
