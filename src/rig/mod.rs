//! The compiled, shared whole.

mod assemble;
mod assets;
#[cfg(feature = "baked")]
mod baked;
#[cfg(feature = "baked")]
mod baked_meshes;
mod bounds;
mod build;
mod clip_files;
mod clip_list;
#[cfg(feature = "rig-file")]
mod document;
#[cfg(feature = "rig-file")]
mod extend;
mod fetch;
#[cfg(feature = "rig-file")]
mod file;
pub(crate) mod inheritance;
mod joint_names;
#[cfg(feature = "rig-file")]
mod locate;
#[cfg(feature = "rig-file")]
mod marker_file;
mod measures;
mod mesh_rules;
mod modifier_axes;
mod modifier_joints;
mod offers;
#[cfg(feature = "rig-file")]
mod origins;
mod parts;
mod references;
mod reflections;
#[cfg(feature = "rig-file")]
mod short_forms;
mod sockets;
mod sole;
mod travel;

use std::fmt;
use std::sync::Arc;

#[cfg(feature = "baked")]
pub use baked_meshes::BakedMeshes;
#[cfg(feature = "rig-file")]
pub use marker_file::MarkerFile;
pub(crate) use parts::Parts;

use crate::asset::{Curve, Image, Mesh, Skeleton, Skin};
use crate::base::error::{Result, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::names;
use crate::clip::ClipInfo;
use crate::def::{ParameterDef, RigDef};
use crate::graph::{EdgeInfo, LayerId, NodeId, NodeInfo, StateId};
use crate::humanoid::Humanoid;
use crate::humanoid::tree::Tree;
use crate::pose::{Format, PoseBuffer, SkinPlace};
use crate::simd::with_standard_floats;

/// A skeleton with its compiled clips, masks and graph. It never changes, and a clone shares it.
///
/// ```
/// let rig = throng::mannequin::rig()?; // or Rig::load("knight.ron")?
/// let walk = rig.find_clip("walk")?;
/// assert_eq!(rig.clip(walk)?.name(), "walk");
/// assert!(rig.parameters().any(|parameter| parameter.key == "speed"));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone)]
pub struct Rig(pub(crate) Arc<Parts>);

impl Rig {
    /// Returns the rig's skeleton, which lists its joints.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Finds the parts of the rig's body, as [`Asset::find_humanoid`](crate::Asset::find_humanoid) does, with its
    /// definition's corrections.
    ///
    /// # Errors
    /// Fails if the rig is not a humanoid. The message lists the parts that were not found.
    pub fn find_humanoid(&self) -> Result<Humanoid> {
        let Parts { skeleton, skins, meshes, def, .. } = &*self.0;
        with_standard_floats(|| Humanoid::find(&Tree::new(skeleton, skins, meshes), &def.humanoid))
    }

    /// Finds a joint by its own name or, if none has that name, as a part of a humanoid such as `left_hand`.
    ///
    /// # Errors
    /// Fails if it is neither. The message has the nearest names of joints.
    pub fn find_joint(&self, name: &str) -> Result<usize> {
        self.skeleton().find(name).or_else(|unknown| {
            let humanoid = self.0.humanoid.get_or_init(|| self.find_humanoid().ok());
            humanoid.as_ref().and_then(|humanoid| humanoid.joint(name)).ok_or(unknown)
        })
    }

    /// Returns the rig's skins, in the order that a pose in [`Space::Skinning`](crate::Space::Skinning) has them.
    pub fn skins(&self) -> &[Skin] {
        &self.0.skins
    }

    /// Returns the definition that the rig was compiled from, with every clip listed, every marker in place, and every
    /// joint and axis of its modifiers filled in.
    pub fn definition(&self) -> &RigDef {
        &self.0.def
    }

    /// Returns the rig's meshes, for a renderer: the asset's, less those that the definition
    /// [hides](crate::def::MeshRule). [`Crowd::shows_mesh`](crate::Crowd::shows_mesh) says which each character has.
    pub fn meshes(&self) -> &[Mesh] {
        &self.0.meshes
    }

    /// Returns, for each morph target of a mesh, the index in [`Rig::curves`] of the curve that weighs it. The slice is
    /// empty if there is no such mesh.
    pub fn morph_curves(&self, mesh: usize) -> &[usize] {
        self.0.morph_curves.get(mesh).map_or(&[], Vec::as_slice)
    }

    /// Returns the images of the meshes' textures, still encoded.
    pub fn images(&self) -> &[Image] {
        &self.0.images
    }

    /// Returns the rig's curves, in the order in which an output has their values.
    pub fn curves(&self) -> &[Curve] {
        &self.0.curves
    }

    /// Returns warnings of what the importer and the compiler left out, mended or found odd. From a rig file, each
    /// starts with the file and the line, as an error does.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Returns a hash of the rig's compiled clips, masks and modifiers. Rigs with the same hash make the same pose of
    /// any recipe.
    pub fn pose_hash(&self) -> u64 {
        self.0.pose_hash
    }

    /// Returns the rig's clips, slices included, each with its id.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = (ClipId, &ClipInfo)> + Clone {
        self.0
            .clips
            .iter()
            .enumerate()
            .skip(ClipId::BUILT_IN)
            .map(|(index, clip)| (ClipId::new(index, self.0.pose_tag), clip))
    }

    /// Returns the description of the clip with the given id.
    ///
    /// # Errors
    /// Fails if the id is from another rig.
    pub fn clip(&self, clip: ClipId) -> Result<&ClipInfo> {
        let found = self.0.clips.get(clip.index()).filter(|_| clip.is_from(self.0.pose_tag));
        found.ok_or_else(|| error!(Stale, "clip {} is not a clip of this rig", clip.index()))
    }

    /// Returns the id of the clip with the given name.
    ///
    /// # Errors
    /// Fails if there is no such clip. The message lists the near names.
    pub fn find_clip(&self, name: &str) -> Result<ClipId> {
        let index = names::find("clip", name, self.clips().map(|(_, clip)| clip.name()))?;
        Ok(ClipId::new(ClipId::BUILT_IN + index, self.0.pose_tag))
    }

    /// Returns the id and name of each of the rig's masks.
    pub fn masks(&self) -> impl ExactSizeIterator<Item = (MaskId, &str)> + Clone {
        self.0
            .masks
            .iter()
            .enumerate()
            .map(|(index, mask)| (MaskId::new(index, self.0.pose_tag), mask.name.as_str()))
    }

    /// Returns the id of the mask with the given name.
    ///
    /// # Errors
    /// Fails if there is no such mask. The message lists the near names.
    pub fn find_mask(&self, name: &str) -> Result<MaskId> {
        names::find("mask", name, self.masks().map(|(_, name)| name))
            .map(|index| MaskId::new(index, self.0.pose_tag))
    }

    /// Returns the names of the inputs of the rig's modifiers, such as `0.weight` or `aim.target.x`, in the order of a
    /// [`Task::Input`](crate::Task::Input)'s index.
    pub fn modifier_inputs(&self) -> &[String] {
        &self.0.tables.modifiers.input_names
    }

    /// Returns the number of feet in the rig's [`Feet`](crate::def::Feet) modifier, or 0 if it has no such modifier.
    pub fn feet(&self) -> usize {
        self.0.tables.modifiers.feet().map_or(0, |feet| feet.legs.len())
    }

    /// Returns the definitions of the rig's parameters: those declared, then those that the graph uses, in order of
    /// first use.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = &ParameterDef> {
        self.0.schema.entries.iter().map(|entry| &entry.def)
    }

    /// Returns every layer, state and node with its id, each before those beneath it.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &NodeInfo)> + Clone {
        self.0
            .graph
            .outline
            .iter()
            .enumerate()
            .map(|(index, node)| (NodeId::new(index, self.0.graph.tag), node))
    }

    /// Returns the description of the layer, state or node with the given id.
    ///
    /// # Errors
    /// Fails if the id is from another rig.
    pub fn node(&self, node: NodeId) -> Result<&NodeInfo> {
        self.0
            .graph
            .outline
            .get(node.index())
            .filter(|_| node == NodeId::new(node.index(), self.0.graph.tag))
            .ok_or_else(|| error!(Stale, "node {} is not a node of this rig", node.index()))
    }

    /// Returns the id of the layer, state or node with the given name.
    ///
    /// # Errors
    /// Fails if nothing has that name. The message lists the near names.
    pub fn find_node(&self, name: &str) -> Result<NodeId> {
        names::find("node", name, self.nodes().map(|(_, node)| node.name()))
            .map(|index| NodeId::new(index, self.0.graph.tag))
    }

    /// Returns the id and name of each of the rig's layers, from the bottom up.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = (LayerId, &str)> + Clone {
        self.0
            .graph
            .layers
            .iter()
            .enumerate()
            .map(|(index, layer)| (LayerId(index as u8), layer.name.as_str()))
    }

    /// Returns the id of the layer with the given name.
    ///
    /// # Errors
    /// Fails if there is no such layer. The message lists the near names.
    pub fn find_layer(&self, name: &str) -> Result<LayerId> {
        names::find("layer", name, self.layers().map(|(_, name)| name)).map(|index| LayerId(index as u8))
    }

    /// Returns the states of every layer, each as its id, its layer and its name.
    pub fn states(&self) -> impl Iterator<Item = (StateId, LayerId, &str)> + Clone {
        let graph = &self.0.graph;
        self.layers().zip(&graph.instances).flat_map(move |((layer, _), instance)| {
            instance
                .states
                .clone()
                .map(move |index| (graph.state_id(index), layer, graph.states[index].name.as_str()))
        })
    }

    /// Returns the id of a layer's state with the given name. The name of a nested state is `outer/inner`.
    ///
    /// # Errors
    /// Fails if there is no such layer, or it has no such state. For a state, the message lists the near names.
    pub fn find_state(&self, layer: LayerId, name: &str) -> Result<StateId> {
        let graph = &self.0.graph;
        let states = graph.instance_of(layer)?.states.clone();
        let index =
            names::find("state", name, graph.states[states.clone()].iter().map(|state| state.name.as_str()))?;
        Ok(graph.state_id(states.start + index))
    }

    /// Returns a state's name. For a clip that is played directly, it is the clip's name.
    ///
    /// # Errors
    /// Fails if the id is from another rig.
    pub fn state_name(&self, state: StateId) -> Result<&str> {
        self.0.graph.state(state).map(|state| state.name.as_str())
    }

    /// Returns the edges of the rig's machines and one-shots. Within a layer, an earlier edge has priority.
    pub fn edges(&self) -> impl Iterator<Item = &EdgeInfo> + Clone {
        self.0.graph.edge_infos.iter().filter(|edge| edge.is_listed)
    }

    /// Returns a diagram of the rig's state machines, in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        crate::graph::dot(&self.0.def)
    }

    /// Returns the number of floats that one pose's joints take in a format.
    pub fn pose_len(&self, format: impl Into<Format>) -> usize {
        self.0.tables.stride(format.into())
    }

    /// Returns, for each skin, where its joints are in a skinning pose of a format.
    pub fn skin_places(&self, format: impl Into<Format>) -> Vec<SkinPlace> {
        self.0.tables.skins.places(format.into())
    }

    /// Allocates a zeroed buffer for `poses` poses in a format.
    ///
    /// # Errors
    /// Fails if there is not enough memory, or the format cannot hold this rig's joints.
    pub fn pose_buffer(&self, format: impl Into<Format>, poses: usize) -> Result<PoseBuffer> {
        PoseBuffer::new(&self.0.tables, format.into(), poses)
    }
}

impl fmt::Debug for Rig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rig = f.debug_struct("Rig");
        rig.field("joints", &self.skeleton().joints().len()).field("clips", &self.clips().len());
        rig.field("pose_hash", &format_args!("{:016x}", self.pose_hash())).finish_non_exhaustive()
    }
}
