//! A glTF document that is being put together. It is kept as text, which takes a tenth of the memory of a tree.

use std::borrow::Cow;

use bytemuck::Pod;
use serde_json::{Value, json};

pub(super) const UNSIGNED_SHORT: u32 = 5_123;
pub(super) const UNSIGNED_INT: u32 = 5_125;
pub(super) const FLOAT: u32 = 5_126;
pub(super) const ARRAY_BUFFER: u32 = 34_962;
pub(super) const ELEMENT_ARRAY_BUFFER: u32 = 34_963;

/// The items of a JSON array.
#[derive(Default)]
pub(super) struct List {
    text: Vec<u8>,
    len: usize,
}

impl List {
    /// Returns the item's index.
    pub fn push(&mut self, item: Value) -> usize {
        self.text.extend((self.len > 0).then_some(b','));
        serde_json::to_writer(&mut self.text, &item).expect("a vector takes any bytes");
        self.len += 1;
        self.len - 1
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

#[derive(Default)]
pub(super) struct Document {
    pub roots: List,
    pub nodes: List,
    pub skins: List,
    pub meshes: List,
    pub materials: List,
    pub textures: List,
    pub samplers: List,
    pub images: List,
    pub accessors: List,
    pub views: List,
    pub channels: List,
    pub channel_samplers: List,
    /// The start of the buffer. The keys follow it, and are made only as they are written.
    pub geometry: Vec<u8>,
    pub key_bytes: u64,
}

/// The type of an accessor whose elements have that many numbers.
pub(super) fn shape(width: usize) -> String {
    match width {
        1 => "SCALAR".to_owned(),
        16 => "MAT4".to_owned(),
        _ => format!("VEC{width}"),
    }
}

impl Document {
    /// Adds bytes to the geometry, and returns their view.
    pub fn view<T: Pod>(&mut self, items: &[T], target: Option<u32>) -> usize {
        const { assert!(cfg!(target_endian = "little"), "glTF needs a little-endian target") };
        let mut view =
            json!({"buffer": 0, "byteOffset": self.geometry.len(), "byteLength": size_of_val(items)});
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.geometry.extend_from_slice(bytemuck::cast_slice(items));
        self.geometry.resize(self.geometry.len().next_multiple_of(4), 0);
        self.views.push(view)
    }

    /// An accessor of new geometry, which has yet to be pushed.
    pub fn accessor<T: Pod, const N: usize>(
        &mut self,
        items: &[[T; N]],
        component: u32,
        target: Option<u32>,
    ) -> Value {
        let view = self.view(items, target);
        json!({"bufferView": view, "componentType": component, "count": items.len(), "type": shape(N)})
    }

    /// An accessor of the next keys, which has yet to be pushed. Their view comes after all others.
    pub fn keys(&mut self, count: usize, width: usize) -> Value {
        let (view, start) = (self.views.len(), self.key_bytes);
        self.key_bytes += 4 * count as u64 * width as u64;
        json!({"bufferView": view, "byteOffset": start, "componentType": FLOAT, "count": count, "type": shape(width)})
    }

    pub fn buffer_bytes(&self) -> u64 {
        self.geometry.len() as u64 + self.key_bytes
    }

    /// The JSON, in pieces.
    pub fn json(&self) -> Vec<Cow<'_, [u8]>> {
        let keys = json!({"buffer": 0, "byteOffset": self.geometry.len(), "byteLength": self.key_bytes});
        let asset = json!({"version": "2.0", "generator": concat!("throng ", env!("CARGO_PKG_VERSION"))});
        let (buffer, comma) =
            (json!({"byteLength": self.buffer_bytes()}), if self.views.len > 0 { "," } else { "" });
        let mut pieces = vec![
            format!(r#"{{"asset":{asset},"buffers":[{buffer}],"bufferViews":["#).into_bytes().into(),
            Cow::from(&self.views.text),
            format!(r#"{comma}{keys}],"scene":0"#).into_bytes().into(),
        ];
        let lists = [
            (r#","scenes":[{"nodes":["#, &self.roots, "]}]"),
            (r#","nodes":["#, &self.nodes, "]"),
            (r#","skins":["#, &self.skins, "]"),
            (r#","meshes":["#, &self.meshes, "]"),
            (r#","materials":["#, &self.materials, "]"),
            (r#","textures":["#, &self.textures, "]"),
            (r#","samplers":["#, &self.samplers, "]"),
            (r#","images":["#, &self.images, "]"),
            (r#","accessors":["#, &self.accessors, "]"),
            (r#","animations":[{"name":"crowd","channels":["#, &self.channels, "]"),
            (r#","samplers":["#, &self.channel_samplers, "]}]"),
        ];
        // The format forbids an empty list.
        for (before, list, after) in lists.into_iter().filter(|(_, list, _)| list.len > 0) {
            pieces.extend([before.as_bytes(), &list.text, after.as_bytes()].map(Cow::from));
        }
        pieces.push(b"}".into());
        pieces
    }
}
