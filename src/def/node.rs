//! The nodes of a graph: clips, mixers and machines.

use serde::{Deserialize, Serialize};

use super::{Edge, Enter, FadeCurve, Value};
use crate::base::time::Looping;

/// How a mixer's children share time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SyncMode {
    /// Each child has its own clock.
    Independent,
    /// All the children are at the same share of their length, and the period is the weighted mean of theirs.
    Phase,
    /// All the children reach markers of the same name together.
    Markers,
}

/// The child whose time a mixer of independent children reports. Only children with weight count, unless one is named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Estimate {
    /// Reports the time of the heaviest child. This is the default. A [`Blend`] whose `over` is a machine with an empty
    /// state reports the time of its `base` instead, if that has any.
    #[default]
    LargerWeight,
    /// Reports the time of the lightest child.
    LesserWeight,
    /// Reports the time of the child whose cycle takes longest.
    Longer,
    /// Reports the time of the child whose cycle is quickest.
    Shorter,
    /// Reports the time of the child that has this name, or that plays this clip.
    Child(String),
}

definition! {
    /// A length and a way of looping that a node reports in place of its own.
    Timeline
    needs {
        /// The timeline's length in seconds, which must be above 0.
        length: f64,
    }
    optional {
        /// The node's position when the timeline starts, in seconds; by default 0.
        offset: f64,
        /// What the timeline does at its end; by default [`Looping::Once`].
        looping: Looping,
    }
    plain {
        /// Whether one cycle of the node is fitted to the length, in place of running at its own pace; by default
        /// false.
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
                /// The name by which the host finds the node. A named mixer with no key has the input `@name`.
                name: String,
                $($optional)*
                /// The factor that scales the node's time; by default 1. It may be zero or negative.
                speed: Value,
                /// A timeline that replaces the node's own length and looping.
                timeline: Timeline,
                /// The name of the node's sync group. The nodes of one group stay in phase across transitions and
                /// layers.
                sync_group: String,
                /// Where the node starts, unless the edge into its state says where, or its sync group is playing.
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
                /// How the mixer's children share time; by default as in the mixer above it, or else independently.
                sync: SyncMode,
            }
            plain {
                $($plain)*
                /// The child whose time the mixer reports while its children are independent; by default
                /// [`Estimate::LargerWeight`].
                estimate: Estimate,
                /// The names of the markers to synchronise by; by default those that two or more clips have. Giving any
                /// needs [`SyncMode::Markers`].
                sync_markers: Vec<String>,
            }
            $($rest)*
        }
    };
}

node! {
    /// A node that plays a clip.
    Clip
    needs {
        /// The name of the clip to play.
        clip: String,
    }
    optional {
        /// What the node does at the clip's end; by default as the clip's own `looping` says.
        looping: Looping,
    }
}

mixer! {
    /// A mixer with a weight for each child. The weights are scaled to sum to 1; if all are 0, it gives the rest pose.
    Direct
    needs {} optional {} plain {}
    lists {
        /// The mixer's children, each with its weight. In a named mixer, a fixed weight is the default of an input:
        /// `@name[2]` for child 2.
        children: (Value, Node),
    }
}

mixer! {
    /// A mixer that places its children on a line, and mixes the two on either side of a float parameter.
    Mixer1d
    needs {}
    optional {
        /// The key of the float parameter that picks the point on the line. A named mixer may leave it out.
        parameter: String,
    }
    plain {}
    lists {
        /// The mixer's children, each with its place on the line, in any order.
        children: (f64, Node),
    }
}

mixer! {
    /// A mixer that places its children in a plane, and mixes those round a point that parameters pick.
    Mixer2d
    needs {}
    optional {
        /// The key of the 2D vector parameter that picks the point in the plane.
        parameter: String,
        /// The key of the float parameter that gives the point's x. Give it with `y`, in place of `parameter`.
        x: String,
        /// The key of the float parameter that gives the point's y. Give it with `x`, in place of `parameter`.
        y: String,
    }
    plain {
        /// Whether the mixer mixes by direction and magnitude, for strafing, in place of by the triangle that holds the
        /// point; by default false.
        directional: bool,
    }
    lists {
        /// The mixer's children, each with its place in the plane.
        children: ([f64; 2], Node),
    }
}

macro_rules! pairs {
    ($(#[doc = $doc:literal] $name:ident)+) => {$(
        mixer! {
            #[doc = $doc]
            $name
            needs {
                /// The node that gives the pose beneath.
                base: Box<Node>,
                /// The node whose pose acts on that of `base`.
                over: Box<Node>,
            }
            optional {
                /// How strongly `over` acts on `base`, from 0 to 1; by default 1.
                weight: Value,
                /// The name of a mask that scales the weight joint by joint; by default none.
                mask: String,
            }
            plain {}
        }
    )+};
}

pairs! {
    /// A mixer that moves the pose of `base` towards that of `over`, within a mask if it has one.
    Blend
    /// A mixer that applies the delta `over` to the pose of `base`.
    Add
    /// A mixer that takes the delta `over` out of `base`, or gives the delta from a whole pose `over` to `base`.
    Subtract
}

macro_rules! children {
    ($($mixer:ident $place:ty),+) => {$(
        impl $mixer {
            /// Appends a node to `children`, with its place in the mixer, its weight or its odds.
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
        /// A node of a rig's graph: a clip, a mixer of other nodes, or a machine whose states hold nodes.
        ///
        /// Each kind of node converts into this, and a `&str` converts into a node that plays the clip of that name.
        ///
        /// ```
        /// use throng::def::{Blend, Node};
        /// use throng::mannequin;
        ///
        /// let node = Node::from(Blend::new("walk", "wave").name("greeting").mask("arms"));
        /// let rig = mannequin::clips_def().graph(node).build_on(&mannequin::asset())?;
        /// assert_eq!(rig.node(rig.find_node("greeting")?)?.kind(), "Blend");
        /// # Ok::<(), throng::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Node {
            /// A node that plays nothing. It gives the rest pose, or in a state of an upper layer whatever lies
            /// beneath.
            Empty,
            $(#[doc = concat!("The [`", stringify!($kind), "`] kind of node.")] $kind($kind),)+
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
    /// A state machine: states and the edges between them. It can be a layer's node, a state's node in another machine,
    /// or a mixer's child.
    ///
    /// ```
    /// use throng::def::{Condition, Edge, Machine, RigDef, State};
    ///
    /// let machine = Machine::new()
    ///     .state(State::new("stand", "idle"))
    ///     .state(State::new("go", "walk"))
    ///     .edge(Edge::new("stand", "go").when(Condition::Is("moving".into())).fade(0.2))
    ///     .edge(Edge::new("go", "stand").when(Condition::Not("moving".into())).fade(0.2));
    /// let rig = RigDef::new().graph(machine).build_on(&throng::mannequin::asset())?;
    /// assert!(rig.find_state(throng::LayerId::BASE, "go").is_ok());
    /// # Ok::<(), throng::Error>(())
    /// ```
    Machine
    lists {
        /// The machine's states. It starts in the first, unless an edge from `entry` says otherwise.
        states by state: State,
        /// The machine's edges, in order of priority. Earlier edges win over later ones, and an outer machine's over an
        /// inner's.
        edges by edge: Edge,
    }
}

definition! {
    /// A state of a [`Machine`].
    State
    needs {
        /// The state's name, which is unique in its machine. The host knows a nested state as `outer/inner`.
        name: String,
        /// The tree, or the nested machine, that the state plays.
        node: Node,
    }
    optional {
        /// The name of the mask that the layer has while this state plays. The states within it have that mask too,
        /// unless they have their own.
        mask: String,
    }
}

definition! {
    /// A machine that plays the child that an int parameter picks. Its states are named `0`, `1` and so on.
    Selector
    needs {
        /// The key of the int parameter that picks the child. A value out of range picks the nearest child.
        parameter: String,
    }
    optional {
        /// The length of the cross-fade between children, in seconds; by default 0.
        fade: f64,
        /// Where each child starts; by default [`Enter::Start`].
        enter: Enter,
    }
    plain {
        /// The shape of the cross-fade; by default linear.
        curve: FadeCurve,
    }
    lists {
        /// The nodes that the parameter picks among, counted from 0.
        children by child: Node,
    }
}

definition! {
    /// A machine that plays one cycle of a child that chance picks, and then exits. Unless the machine above goes on
    /// from there, it picks again. Its states are named `0`, `1` and so on.
    Random
    optional {
        /// The length of the cross-fade to the next pick, in seconds; by default 0. The fade is over when the child
        /// ends.
        fade: f64,
        /// Where the first pick starts; by default [`Enter::Start`]. Later picks start at their beginnings.
        enter: Enter,
    }
    plain {
        /// The shape of the cross-fade; by default linear.
        curve: FadeCurve,
        /// Whether the machine never picks one child twice running, even if other states played between; by default
        /// false.
        never_repeat: bool,
    }
    lists {
        /// The nodes to pick among, each with its odds. The odds need not sum to 1.
        children: (f64, Node),
    }
}

definition! {
    /// A machine that is empty until a trigger plays its node once. Its states are `idle` and `playing`.
    OneShot
    needs {
        /// The key of the trigger that plays the node. It also restarts a shot that is playing.
        trigger: String,
        /// The node that the shot plays.
        node: Box<Node>,
    }
    optional {
        /// The key of a trigger that fades the shot out early.
        abort: String,
        /// The length of the fade in, in seconds; by default 0.
        fade_in: f64,
        /// The length of the fade out, in seconds; by default 0. The fade is over when the node ends.
        fade_out: f64,
    }
    plain {
        /// The shape of both fades; by default linear.
        curve: FadeCurve,
        /// Whether a looping node ends with its first cycle, in place of playing until it is aborted; by default false.
        break_loop: bool,
    }
}
