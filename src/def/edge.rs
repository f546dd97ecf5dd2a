//! The edges of state machines.

use serde::{Deserialize, Serialize};

definition! {
    /// A way from one state to another, or to itself.
    Edge
    needs {
        /// A state, `any`, or `entry`.
        from: String,
        /// A state, or `exit`.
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
