//! The top of a definition.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ClipDef, ClipSet, MeshRule, Modifier, Node, Value};
use crate::def::import::ImportOptions;

definition! {
    /// Everything that makes a [`Rig`](crate::Rig) of an asset.
    RigDef
    optional {
        /// The rig file format's version. A file must give it; it is 1.
        version: u32,
        /// A rig file to start from, or `@mannequin` for the built-in character's rig. What is given here takes the
        /// place of what has the same name there. A new `asset` borrows the clips that it lacks from the old one.
        extends: PathBuf,
        /// The file with the skeleton and meshes, and by default the clips; or `@mannequin`.
        asset: PathBuf,
        /// A file of marker tracks by clip name, which add to those given here.
        marker_file: PathBuf,
        /// The largest error of a compiled clip, as a share of the skeleton's size; by default 0.0005,
        /// which is about 1 mm on a human.
        tolerance: f64,
        /// The node of a first layer named `base`, beneath any other `layers`.
        graph: Node,
        /// A character's size against the asset's; by default 1. It scales root motion and whatever is written in the
        /// world, and is in the instance record.
        scale: Value,
    }
    plain {
        /// How to read `asset`.
        import: ImportOptions,
        /// Joints of `asset` by the names of the [parts](crate::Humanoid) that they are, to correct what is found. An
        /// empty name says that it has no such part.
        humanoid: BTreeMap<String, String>,
        /// Compiles every clip of the asset, and not only those named. A definition that names none does
        /// so anyway.
        all_clips: bool,
        /// Refuses any parameter that is not among `parameters`, as replication requires.
        frozen: bool,
    }
    lists {
        /// Clips that need more than their name.
        clips by clip: ClipDef,
        /// Files and folders whose clips it takes, all of them. They come before the asset's own of the same names.
        clip_sets by clip_set: ClipSet,
        /// Sets of joints, for layers and mixers.
        masks by mask: Mask,
        /// Parameters that need a default, smoothing or a fixed order.
        parameters by parameter: ParameterDef,
        /// From the bottom up.
        layers by layer: Layer,
        /// Inverse kinematics and overrides, which change the blended pose in this order.
        modifiers by modifier: Modifier,
        /// Which of the asset's meshes show, for all and for each character; by default, all of them.
        meshes by mesh: MeshRule,
    }
}

definition! {
    /// A machine or a tree, laid over the layers before it.
    Layer
    needs {
        /// Unique among layers and nodes.
        name: String,
        /// What it plays.
        node: Node,
    }
    optional {
        /// From 0 to 1; by default 1.
        weight: Value,
        /// Scales the weight joint by joint.
        mask: String,
    }
    plain {
        /// Its poses are deltas, which add to what lies beneath in place of overriding it.
        additive: bool,
        /// How many states can have weight at once, from 2 to 8. With 0, it is 4 for a machine and 2 for a
        /// lone tree. Machines beneath its mixers each have as many.
        slots: usize,
        /// It raises no markers or regions while a layer above hides all of it.
        mute_when_covered: bool,
    }
}

definition! {
    /// A weight from 0 to 1 for each joint and curve; what is not named has 0.
    Mask
    needs {
        /// What layers and mixers call it.
        name: String,
    }
    plain {
        /// Joints with all beneath them. A deeper one overrides a higher one.
        subtrees: BTreeMap<String, f64>,
        /// Single joints, which override subtrees.
        joints: BTreeMap<String, f64>,
        /// Curves.
        curves: BTreeMap<String, f64>,
    }
}

impl Mask {
    /// Adds one to the `subtrees`.
    #[must_use]
    pub fn subtree(mut self, joint: &str, weight: f64) -> Self {
        self.subtrees.insert(joint.to_owned(), weight);
        self
    }

    /// Adds one to the `joints`.
    #[must_use]
    pub fn joint(mut self, joint: &str, weight: f64) -> Self {
        self.joints.insert(joint.to_owned(), weight);
        self
    }
}

definition! {
    /// A declared parameter.
    ParameterDef
    needs {
        /// What the graph and the host call it.
        key: String,
        /// Its type, with its default value.
        value: ParameterType,
    }
    optional {
        /// For a float or a vector: the graph sees it follow what is written, critically damped, 59% of the
        /// way in this many seconds.
        smoothing: f64,
        /// For a trigger: it lasts this many seconds, in place of one step.
        buffer: f64,
        /// For a float or an int: each character draws its own value from its seed, evenly from the first of these to the
        /// second, in place of the default.
        random: [f64; 2],
    }
}

/// A parameter's type, with its default value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ParameterType {
    /// An `f32`.
    Float(f32),
    /// An `[f32; 2]`.
    Vec2(f32, f32),
    /// An `i32`.
    Int(i32),
    /// A `bool`.
    Bool(bool),
    /// A [`Trigger`](crate::Trigger).
    Trigger,
    /// A [`Custom`](crate::Custom) of this many bytes, all zero by default.
    Custom(usize),
    /// An `[f32; 3]`.
    Vec3(f32, f32, f32),
}
