//! A rig's meshes and images. They are uploaded once, so they are given out as copies.

use serde_json::json;
use throng::{Alpha, Wrap};
use throng_flat::numbered;
use wasm_bindgen::prelude::*;

use super::rig::Rig;
use crate::error::Result;

fn wrap_name(wrap: Wrap) -> &'static str {
    match wrap {
        Wrap::Repeat => "repeat",
        Wrap::Clamp => "clamp",
        Wrap::Mirror => "mirror",
    }
}

/// One mesh's arrays. Each item of `morph_vertices` has three of `morph_positions` and of `morph_normals`.
#[wasm_bindgen(getter_with_clone)]
pub struct MeshArrays {
    pub positions: Vec<f32>,
    pub normals: Vec<f32>,
    pub joints: Vec<u16>,
    pub weights: Vec<f32>,
    pub triangles: Vec<u32>,
    pub uvs: Vec<f32>,
    pub colors: Vec<f32>,
    pub morph_vertices: Vec<u32>,
    pub morph_positions: Vec<f32>,
    pub morph_normals: Vec<f32>,
}

#[wasm_bindgen]
impl Rig {
    /// All but the arrays.
    pub fn describe_meshes(&self) -> String {
        let each = self.flat.meshes().iter().enumerate().map(|(index, mesh)| {
            let (alpha, cutoff) = match mesh.alpha {
                Alpha::Cutout(cutoff) => ("cutout", cutoff),
                Alpha::Blend => ("blend", 0.0),
                _ => ("opaque", 0.0),
            };
            let texture = mesh.texture.map(|texture| {
                json!({"image": texture.image, "wrap": texture.wrap.map(wrap_name), "nearest": texture.is_nearest})
            });
            let morphs = mesh.morphs.iter().zip(self.flat.morph_curves(index));
            let morphs = morphs.map(|(morph, curve)| json!({"curve": curve, "count": morph.offsets.len()}));
            json!({
                "name": mesh.name,
                "skin": mesh.skin,
                "baseColor": mesh.base_color,
                "texture": texture,
                "alpha": alpha,
                "cutoff": cutoff,
                "doubleSided": mesh.is_double_sided,
                "morphs": Vec::from_iter(morphs),
            })
        });
        serde_json::Value::from_iter(each).to_string()
    }

    pub fn mesh_arrays(&self, mesh: u32) -> Result<MeshArrays> {
        let mesh = numbered(self.flat.meshes(), mesh, "mesh")?;
        let (vertices, offsets) = (mesh.vertices.iter(), mesh.morphs.iter().flat_map(|morph| &morph.offsets));
        Ok(MeshArrays {
            positions: vertices.clone().flat_map(|vertex| vertex.position).collect(),
            normals: vertices.clone().flat_map(|vertex| vertex.normal).collect(),
            joints: vertices.clone().flat_map(|vertex| vertex.joints).collect(),
            weights: vertices.flat_map(|vertex| vertex.weights).collect(),
            triangles: mesh.triangles.as_flattened().to_vec(),
            uvs: mesh.uvs.as_flattened().to_vec(),
            colors: mesh.colors.as_flattened().to_vec(),
            morph_vertices: offsets.clone().map(|offset| offset.vertex).collect(),
            morph_positions: offsets.clone().flat_map(|offset| offset.position).collect(),
            morph_normals: offsets.flat_map(|offset| offset.normal).collect(),
        })
    }

    /// All but the bytes.
    pub fn describe_images(&self) -> String {
        let each = self.flat.images().iter().map(|image| {
            let [width, height] = image.size();
            json!({"name": image.name(), "mediaType": image.media_type(), "width": width, "height": height})
        });
        serde_json::Value::from_iter(each).to_string()
    }

    pub fn image_bytes(&self, image: u32) -> Result<Vec<u8>> {
        Ok(numbered(self.flat.images(), image, "image")?.bytes().to_vec())
    }
}
