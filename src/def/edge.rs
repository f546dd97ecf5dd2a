//! The edges of state machines.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Value;

definition! {
    /// A way from one state to another, or to itself.
    Edge
    needs {
        /// A state, `any`, or `entry`. A state within another is `outer/inner`.
        from: String,
        /// A state, or `exit`. One that this machine lacks is looked for in the machines round it.
        to: String,
    }
    optional {
        /// The cross-fade's length; by default 0.
        fade: f64,
        /// A region that the source must be in.
        during: String,
    }
    plain {
        /// When it fires, once its conditions hold.
        at: Moment,
        /// Lets a looping source end with its current cycle.
        break_loop: bool,
        /// The cross-fade's shape.
        curve: FadeCurve,
        /// Where the target starts.
        enter: Enter,
        /// Takes up the target's slot if it is still fading out, in place of a fresh one.
        resume: bool,
        /// Which edges may fire during this one's fade.
        interrupt: Interrupt,
        /// With all slots full, drops the lightest at once in place of waiting for it to fade.
        cut_in: bool,
    }
    lists {
        /// All must hold.
        when by when: Condition,
        /// More states that it leaves. A rig file can list them all in `from`.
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

/// A test of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Condition {
    /// A trigger is set. Firing the edge spends it for this layer.
    Trigger(String),
    /// A bool is true.
    Is(String),
    /// A bool is false.
    Not(String),
    /// A float, or a declared int, is greater.
    Above(String, f64),
    /// A float, or a declared int, is less.
    Below(String, f64),
    /// A float, or a declared int, is greater or equal.
    AtLeast(String, f64),
    /// A float, or a declared int, is less or equal.
    AtMost(String, f64),
    /// An int is this.
    Equals(String, i32),
    /// An int is anything else.
    NotEquals(String, i32),
}

/// Such as `speed > 0.1` or `not grounded`.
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

/// When in its source's time an edge fires. An edge with a trigger remembers it until then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Moment {
    /// At once.
    #[default]
    Now,
    /// At the end.
    End,
    /// This many seconds before the end.
    BeforeEnd(f64),
    /// At this position; in a loop shorter than that, once it has played so long.
    Time(f64),
    /// On reaching a marker.
    Marker(String),
    /// At this share of the state's length. In a loop, up to 1 is in every lap, and 2.5 is from the middle of the third.
    Share(f64),
}

/// Such as `at the end`.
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

/// Where a state starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Enter {
    /// At its start, or in phase with its sync group.
    #[default]
    Start,
    /// At this position.
    Time(f64),
    /// At a marker, or at the start of a region.
    Marker(String),
    /// That share of the way through, from 0 to 1. A loop goes round for a parameter that is outside those.
    Share(Value),
    /// Anywhere, by the character's chance, and elsewhere each time.
    Random,
}

/// Which edges may fire while a fade is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Interrupt {
    /// Any.
    #[default]
    Always,
    /// Those that come before the fading one.
    HigherPriority,
    /// None.
    Never,
}

/// How weight follows time in a fade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FadeCurve {
    /// Evenly.
    #[default]
    Linear,
    /// Slowly at both ends.
    Smooth,
    /// Slowly at first.
    EaseIn,
    /// Slowly at last.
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
