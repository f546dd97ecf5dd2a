//! The part of glTF's JSON that animation and skinned geometry need. No index in it is trusted.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::base::error::{Result, ensure, error};
use crate::base::files;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    #[serde(default)]
    pub extensions_required: Vec<String>,
    #[serde(default)]
    pub extensions: Value,
    pub scene: Option<usize>,
    #[serde(default)]
    pub scenes: Vec<Scene>,
    #[serde(default)]
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub skins: Vec<Skin>,
    #[serde(default)]
    pub animations: Vec<Animation>,
    #[serde(default)]
    pub meshes: Vec<Mesh>,
    #[serde(default)]
    pub materials: Vec<Value>,
    /// These three are lists. They are left as they come, as no fault in them refuses a file.
    #[serde(default)]
    pub textures: Value,
    #[serde(default)]
    pub images: Value,
    #[serde(default)]
    pub samplers: Value,
    #[serde(default)]
    pub accessors: Vec<Accessor>,
    #[serde(default)]
    pub buffer_views: Vec<View>,
    #[serde(default)]
    pub buffers: Vec<Buffer>,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let mut json: Value = serde_json::from_str(text.trim_end_matches('\0'))
            .map_err(|error| files::json_error(&error, text))?;
        let version = &json["asset"]["version"];
        ensure!(!version.is_null(), Invalid, at "asset.version", "it is missing, so this is not a glTF file");
        let version = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
        ensure!(version.starts_with('2'), Unsupported, at "asset.version", "glTF {version} is not read; only 2.0 is");
        tidy(&mut json);
        serde_path_to_error::deserialize(json)
            .map_err(|error| error!(Invalid, "{}", error.inner()).at(error.path()))
    }
}

/// Exporters write an integer as `2.0` or `2e0`, and what is absent as `null`, or as an index of -1.
fn tidy(json: &mut Value) {
    match json {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null() && member.as_f64() != Some(-1.0));
            members.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Number(number) => {
            let is_whole = |float: &f64| float.is_sign_positive() && f64::from(*float as u32) == *float;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as u32).into();
            }
        }
        _ => {}
    }
}

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub nodes: Vec<usize>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub name: Option<String>,
    #[serde(default)]
    pub children: Vec<usize>,
    pub matrix: Option<[f64; 16]>,
    pub translation: Option<[f32; 3]>,
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f32>>,
    #[serde(default)]
    pub extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
}

#[derive(Deserialize)]
pub(super) struct Instancing {
    #[serde(default)]
    pub attributes: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Skin {
    #[serde(default)]
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct Animation {
    pub name: Option<String>,
    #[serde(default)]
    pub channels: Vec<Channel>,
    #[serde(default)]
    pub samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub sampler: usize,
    pub target: ChannelTarget,
}

#[derive(Deserialize)]
pub(super) struct ChannelTarget {
    node: Option<usize>,
    #[serde(default)]
    path: String,
    #[serde(default)]
    extensions: Value,
}

impl ChannelTarget {
    /// The node and the property of it that the channel moves, if it moves one. A property of `weights/2` is one
    /// morph weight.
    pub fn property(&self) -> Option<(usize, &str)> {
        match self.extensions["KHR_animation_pointer"]["pointer"].as_str() {
            Some(_) => self.pointer_into("/nodes/"),
            None => Some((self.node?, &self.path)),
        }
    }

    /// The index in a list, such as `/meshes/`, that its pointer has, and the rest of the pointer.
    pub fn pointer_into(&self, list: &str) -> Option<(usize, &str)> {
        let pointer = self.extensions["KHR_animation_pointer"]["pointer"].as_str()?;
        let (index, property) = pointer.strip_prefix(list)?.split_once('/')?;
        Some((index.parse().ok()?, property))
    }
}

#[derive(Deserialize)]
pub(super) struct Sampler {
    pub input: usize,
    pub output: usize,
    pub interpolation: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Mesh {
    pub name: Option<String>,
    #[serde(default)]
    pub primitives: Vec<Primitive>,
    pub weights: Option<Vec<f32>>,
    #[serde(default)]
    pub extras: Value,
}

#[derive(Deserialize)]
pub(super) struct Primitive {
    #[serde(default)]
    pub attributes: BTreeMap<String, usize>,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    #[serde(default)]
    pub targets: Vec<Value>,
    #[serde(default)]
    pub extensions: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: usize,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub(super) struct Sparse {
    pub count: usize,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparsePart {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    #[serde(default)]
    pub component_type: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    #[serde(default)]
    pub extensions: ViewExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<Compressed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(not(feature = "meshopt"), allow(dead_code, reason = "it is still parsed, to be refused"))]
pub(super) struct Compressed {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: usize,
    pub count: usize,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Buffer {
    pub uri: Option<String>,
    pub byte_length: usize,
}
