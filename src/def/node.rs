//! The nodes of a graph: clips, mixers and machines.

use serde::{Deserialize, Serialize};

use super::{Edge, Enter, FadeCurve, Value};
use crate::base::time::Looping;

/// How a mixer's children share time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SyncMode {
    /// Each has its own clock.
    Independent,
    /// All are at the same share of their length; the period is their weighted mean.
    Phase,
    /// All reach like-named markers together.
    Markers,
}

/// Whose time a mixer of independent children reports. Only children with weight count, unless named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Estimate {
    /// The heaviest child.
    #[default]
    LargerWeight,
    /// The lightest child.
    LesserWeight,
    /// The child whose cycle takes longest.
    Longer,
    /// The child whose cycle is quickest.
    Shorter,
    /// The child of this name, or that plays this clip.
    Child(String),
}

definition! {
    /// A length and a way of looping that a node reports in place of its own.
    Timeline
    needs {
        /// Above 0.
        length: f64,
    }
    optional {
        /// Where the node is when the timeline starts.
        offset: f64,
        /// By default [`Looping::Once`].
        looping: Looping,
    }
    plain {
        /// Fits one cycle of the node to the length, in place of running it at its own pace.
        stretch: bool,
    }
}

/// A [`definition!`] with the fields that every clip and mixer has.
macro_rules! node {
    (
        $(#[doc = $doc:literal])* $name:ident
        needs { $($needs:tt)* } optional { $($optional:tt)* } $($rest:tt)*
    ) => {
        definition! {
            $(#[doc = $doc])* $name
            needs { $($needs)* }
            optional {
                /// Lets the host find it. A named mixer with no key has the input `@name`.
                name: String,
                $($optional)*
                /// Scales its time; it may be zero or negative.
                speed: Value,
                /// Replaces its length and looping.
                timeline: Timeline,
                /// Nodes of one group stay in phase across transitions and layers.
                sync_group: String,
                /// Where it starts, unless the edge into its state says where, or its sync group is playing.
                enter: Enter,
            }
            $($rest)*
        }
    };
}

/// A [`node!`] with the fields that every mixer has.
macro_rules! mixer {
    (
        $(#[doc = $doc:literal])* $name:ident
        needs { $($needs:tt)* } optional { $($optional:tt)* } plain { $($plain:tt)* } $($rest:tt)*
    ) => {
        node! {
            $(#[doc = $doc])* $name
            needs { $($needs)* }
            optional {
                $($optional)*
                /// By default as the mixer above it, or else independent.
                sync: SyncMode,
            }
            plain {
                $($plain)*
                /// Whose time it reports while its children are independent.
                estimate: Estimate,
                /// The markers to synchronise by; by default those that two or more clips have.
                sync_markers: Vec<String>,
            }
            $($rest)*
        }
    };
}

node! {
    /// Plays a clip.
    Clip
    needs {
        /// The clip's name.
        clip: String,
    }
    optional {
        /// Overrides the clip's own.
        looping: Looping,
    }
}

mixer! {
    /// Mixes by a weight for each child. Weights are scaled to sum to 1; if all are 0 it gives the rest pose.
    Direct
    needs {} optional {} plain {}
    lists {
        /// Each with its weight. In a named mixer, the number of child 2 is the default of `@name[2]`.
        children: (Value, Node),
    }
}

mixer! {
    /// Mixes the two children on either side of a float.
    Mixer1d
    needs {}
    optional {
        /// The float's key.
        parameter: String,
    }
    plain {}
    lists {
        /// Each with its place on the line, in any order.
        children: (f64, Node),
    }
}

mixer! {
    /// Mixes the children round a point in a plane.
    Mixer2d
    needs {}
    optional {
        /// The key of a 2D vector.
        parameter: String,
        /// With `y`, in place of `parameter`: the key of a float.
        x: String,
        /// With `x`: the key of a float.
        y: String,
    }
    plain {
        /// Mixes by direction and magnitude, for strafing, in place of by the triangle that holds the point.
        directional: bool,
    }
    lists {
        /// Each with its place in the plane.
        children: ([f64; 2], Node),
    }
}

macro_rules! pairs {
    ($(#[doc = $doc:literal] $name:ident)+) => {$(
        mixer! {
            #[doc = $doc]
            $name
            needs {
                /// The pose beneath.
                base: Box<Node>,
                /// The pose that acts on it.
                over: Box<Node>,
            }
            optional {
                /// From 0 to 1; by default 1.
                weight: Value,
                /// Scales the weight joint by joint.
                mask: String,
            }
            plain {}
        }
    )+};
}

pairs! {
    /// Moves `base` towards `over`, within a mask.
    Blend
    /// Applies the delta `over` to `base`.
    Add
    /// Takes a delta back out of `base`; or, if `over` is a whole pose, gives the delta from it to `base`.
    Subtract
}

macro_rules! children {
    ($($mixer:ident $place:ty),+) => {$(
        impl $mixer {
            /// Adds one to the `children`.
            #[must_use]
            pub fn child(mut self, place: impl Into<$place>, node: impl Into<Node>) -> Self {
                self.children.push((place.into(), node.into()));
                self
            }
        }
    )+};
}

children!(Direct Value, Mixer1d f64, Mixer2d [f64; 2], Random f64);

macro_rules! nodes {
    ($($kind:ident),+) => {
        /// A tree, or a machine whose states hold trees.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Node {
            /// Nothing: the rest pose, or in a state of an upper layer whatever lies beneath.
            Empty,
            $(#[doc = concat!("See [`", stringify!($kind), "`].")] $kind($kind),)+
        }
        $(
            impl From<$kind> for Node {
                fn from(node: $kind) -> Self {
                    Self::$kind(node)
                }
            }

            impl From<$kind> for Box<Node> {
                fn from(node: $kind) -> Self {
                    Box::new(node.into())
                }
            }
        )+
    };
}

nodes!(Clip, Direct, Mixer1d, Mixer2d, Blend, Add, Subtract, Machine, Selector, OneShot, Random);

impl From<&str> for Node {
    fn from(clip: &str) -> Self {
        Clip::new(clip).into()
    }
}

impl From<&str> for Box<Node> {
    fn from(clip: &str) -> Self {
        Box::new(clip.into())
    }
}

impl Node {
    /// Whether it is a machine, or stands for one.
    pub(crate) fn is_machine(&self) -> bool {
        matches!(self, Self::Machine(_) | Self::Selector(_) | Self::OneShot(_) | Self::Random(_))
    }

    /// The nodes directly beneath, each with its place in a rig file.
    pub(crate) fn children(&self) -> Vec<(String, &Node)> {
        fn listed<'a>(
            (list, item): (&str, &str),
            nodes: impl Iterator<Item = &'a Node>,
        ) -> Vec<(String, &'a Node)> {
            nodes.enumerate().map(|(index, node)| (format!("{list}[{index}]{item}"), node)).collect()
        }
        const PLACED: (&str, &str) = ("children", "[1]");
        match self {
            Self::Empty | Self::Clip(_) => Vec::new(),
            Self::Direct(mixer) => listed(PLACED, mixer.children.iter().map(|child| &child.1)),
            Self::Mixer1d(mixer) => listed(PLACED, mixer.children.iter().map(|child| &child.1)),
            Self::Mixer2d(mixer) => listed(PLACED, mixer.children.iter().map(|child| &child.1)),
            Self::Random(random) => listed(PLACED, random.children.iter().map(|child| &child.1)),
            Self::Blend(Blend { base, over, .. })
            | Self::Add(Add { base, over, .. })
            | Self::Subtract(Subtract { base, over, .. }) => {
                vec![("base".into(), base), ("over".into(), over)]
            }
            Self::Machine(machine) => {
                listed(("states", ".node"), machine.states.iter().map(|state| &state.node))
            }
            Self::Selector(selector) => listed(("children", ""), selector.children.iter()),
            Self::OneShot(shot) => vec![("node".into(), &shot.node)],
        }
    }
}

definition! {
    /// States and the edges between them. It is a layer's node, a state's in another machine, or a mixer's child.
    Machine
    lists {
        /// It starts in the first, unless an edge from `entry` says otherwise.
        states by state: State,
        /// Earlier edges win over later ones, and an outer machine's over an inner's.
        edges by edge: Edge,
    }
}

definition! {
    /// A state of a [`Machine`].
    State
    needs {
        /// Unique in its machine. The host knows a nested state as `outer/inner`.
        name: String,
        /// A tree, or another machine.
        node: Node,
    }
    optional {
        /// The mask that its layer has while it plays. The states within it have it too, unless they have their own.
        mask: String,
    }
}

definition! {
    /// A machine that plays the child that an int picks. Its states are named `0`, `1` and so on.
    Selector
    needs {
        /// The int's key; a value out of range picks the nearest child.
        parameter: String,
    }
    optional {
        /// The cross-fade's length; by default 0.
        fade: f64,
        /// Where each child starts.
        enter: Enter,
    }
    plain {
        /// The cross-fade's shape.
        curve: FadeCurve,
    }
    lists {
        /// Counted from 0.
        children by child: Node,
    }
}

definition! {
    /// A machine that plays one cycle of a child that chance picks, and then exits. Unless the machine above goes on
    /// from there, it picks again. Its states are named `0`, `1` and so on.
    Random
    optional {
        /// The length of the cross-fade to the next pick, which is over when the child ends; by default 0.
        fade: f64,
        /// Where its first pick starts. Later ones start at their beginnings.
        enter: Enter,
    }
    plain {
        /// The cross-fade's shape.
        curve: FadeCurve,
        /// Never picks one child twice running, even if other states played between.
        never_repeat: bool,
    }
    lists {
        /// Each with its odds, which need not sum to 1.
        children: (f64, Node),
    }
}

definition! {
    /// A machine that is empty until a trigger plays its node once. Its states are `idle` and `playing`.
    OneShot
    needs {
        /// The trigger's key. It also restarts a shot that is playing.
        trigger: String,
        /// What it plays.
        node: Box<Node>,
    }
    optional {
        /// The key of a trigger that fades it out early.
        abort: String,
        /// By default 0.
        fade_in: f64,
        /// It is over when the node ends; by default 0.
        fade_out: f64,
    }
    plain {
        /// The shape of both fades.
        curve: FadeCurve,
        /// Ends a looping node with its first cycle, in place of playing it until aborted.
        break_loop: bool,
    }
}
