//! The top of a definition.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ClipDef, ClipSet, MeshRule, Modifier, Node, Value};
use crate::def::import::ImportOptions;

definition! {
    /// The definition of a rig: everything that makes a [`Rig`](crate::Rig) of an asset.
    ///
    /// ```
    /// use throng::def::{Mixer1d, ParameterDef, ParameterType, RigDef};
    ///
    /// let rig = RigDef::new()
    ///     .parameter(ParameterDef::new("speed", ParameterType::Float(0.0)).smoothing(0.2))
    ///     .graph(Mixer1d::new().parameter("speed").child(0.0, "idle").child(1.4, "walk"))
    ///     .build_on(&throng::mannequin::asset())?;
    /// assert_eq!(rig.find_layer("base")?, throng::LayerId::BASE);
    /// # Ok::<(), throng::Error>(())
    /// ```
    RigDef
    optional {
        /// The version of the rig file format, which is 1. A file must give it.
        version: u32,
        /// The path of a rig file to start from, or `@mannequin` for the built-in character's rig. What is given here
        /// takes the place of what has the same name there. A new `asset` borrows the clips that it lacks from the old
        /// one.
        extends: PathBuf,
        /// The path of the file with the skeleton and meshes, and by default the clips; or `@mannequin` for the
        /// built-in character.
        asset: PathBuf,
        /// The path of a file of marker tracks by clip name, which add to the tracks given here.
        marker_file: PathBuf,
        /// The largest error of a compiled clip, as a share of the skeleton's size; by default 0.0005,
        /// which is about 1 mm on a human.
        tolerance: f64,
        /// The node of a first layer named `base`, beneath any other `layers`.
        graph: Node,
        /// A character's size relative to the asset's; by default 1. It scales root motion and whatever is written in
        /// the world, and is in the instance record.
        scale: Value,
    }
    plain {
        /// The options for reading `asset`.
        import: ImportOptions,
        /// Corrections to the [humanoid](crate::Humanoid) that is found in `asset`, from a part's name to its joint's.
        /// An empty joint name says that the asset has no such part.
        humanoid: BTreeMap<String, String>,
        /// Whether every clip of the asset is compiled, and not only those named; by default false. A definition that
        /// names no clip compiles them all anyway.
        all_clips: bool,
        /// Whether any parameter that is not among `parameters` is refused, as replication requires; by default false.
        frozen: bool,
    }
    lists {
        /// The settings of the clips that need more than their name.
        clips by clip: ClipDef,
        /// The files and folders from which the rig takes every clip. These clips come before the asset's own of the
        /// same names.
        clip_sets by clip_set: ClipSet,
        /// The masks, which are weighted sets of joints for layers and mixers.
        masks by mask: Mask,
        /// The declared parameters: those that need a default, smoothing or a fixed order.
        parameters by parameter: ParameterDef,
        /// The layers, from the bottom up.
        layers by layer: Layer,
        /// The modifiers, such as inverse kinematics and overrides, which change the blended pose in this order.
        modifiers by modifier: Modifier,
        /// The rules for which of the asset's meshes show, for all characters and for each; by default every mesh
        /// shows.
        meshes by mesh: MeshRule,
    }
}

definition! {
    /// A layer of a rig: a machine or a tree that is laid over the layers before it.
    Layer
    needs {
        /// The layer's name, which is unique among layers and nodes.
        name: String,
        /// The machine or tree that the layer plays.
        node: Node,
    }
    optional {
        /// The layer's weight, from 0 to 1; by default 1.
        weight: Value,
        /// The name of a mask that scales the layer's weight joint by joint; by default none.
        mask: String,
    }
    plain {
        /// Whether the layer's poses are deltas, which add to what lies beneath in place of overriding it; by default
        /// false.
        additive: bool,
        /// The number of states that can have weight at once, from 2 to 8. The default, 0, gives 4 for a machine and 2
        /// for a lone tree. Machines beneath the layer's mixers each have as many.
        slots: usize,
        /// Whether the layer raises no events for markers or regions while a layer above hides all of it; by default
        /// false.
        mute_when_covered: bool,
    }
}

definition! {
    /// A named set of weights from 0 to 1, one for each joint and curve. Whatever it does not name has 0.
    Mask
    needs {
        /// The name by which layers and mixers refer to the mask.
        name: String,
    }
    plain {
        /// The weights of joints together with all beneath them, by joint name. A deeper subtree overrides a higher
        /// one.
        subtrees: BTreeMap<String, f64>,
        /// The weights of single joints, by name. They override `subtrees`.
        joints: BTreeMap<String, f64>,
        /// The weights of curves, by name.
        curves: BTreeMap<String, f64>,
    }
}

impl Mask {
    /// Gives a weight to a joint and all beneath it, by adding it to `subtrees`.
    #[must_use]
    pub fn subtree(mut self, joint: &str, weight: f64) -> Self {
        self.subtrees.insert(joint.to_owned(), weight);
        self
    }

    /// Gives a weight to a single joint, by adding it to `joints`.
    #[must_use]
    pub fn joint(mut self, joint: &str, weight: f64) -> Self {
        self.joints.insert(joint.to_owned(), weight);
        self
    }
}

definition! {
    /// The declaration of a parameter: its key, its type and its default.
    ParameterDef
    needs {
        /// The key by which the graph and the host refer to the parameter.
        key: String,
        /// The parameter's type, with its default value.
        value: ParameterType,
    }
    optional {
        /// The smoothing time of a float or a vector, in seconds; by default none. The graph sees the parameter follow
        /// what is written, critically damped, 59% of the way in this time.
        smoothing: f64,
        /// The time for which a trigger stays set, in seconds; by default it lasts one step.
        buffer: f64,
        /// The least and the greatest starting value of a float or an int that is drawn at random. Each character draws
        /// its own from its seed, evenly between the two, in place of the default.
        random: [f64; 2],
    }
}

/// A parameter's type, with its default value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ParameterType {
    /// An `f32` parameter, with its default.
    Float(f32),
    /// An `[f32; 2]` parameter, with its default.
    Vec2(f32, f32),
    /// An `i32` parameter, with its default.
    Int(i32),
    /// A `bool` parameter, with its default.
    Bool(bool),
    /// A [`Trigger`](crate::Trigger) parameter, which is not set by default.
    Trigger,
    /// A [`Custom`](crate::Custom) parameter of this many bytes, all zero by default.
    Custom(usize),
    /// An `[f32; 3]` parameter, with its default.
    Vec3(f32, f32, f32),
}
