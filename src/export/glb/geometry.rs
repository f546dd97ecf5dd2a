//! What all characters share: meshes, materials, images and inverse binds.

use std::collections::BTreeMap;

use glam::{Mat4, Vec3};
use serde_json::{Map, Value, json};

use super::document::{ARRAY_BUFFER, Document, ELEMENT_ARRAY_BUFFER, FLOAT, UNSIGNED_INT, UNSIGNED_SHORT};
use crate::asset::{Alpha, Mesh, Morph, MorphOffset, Texture, Vertex, Wrap};
use crate::base::error::{Result, ensure};
use crate::export::recording::Recording;

/// A mesh as the file has it.
pub(super) struct SharedMesh {
    pub index: usize,
    /// The curve of each of its morph targets.
    pub curves: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Geometry {
    /// By the rig's index. Those that no one shows, or that have no triangles, are not here.
    pub meshes: BTreeMap<usize, SharedMesh>,
    /// The accessor of each skin that those use.
    pub inverse_binds: BTreeMap<usize, usize>,
    images: BTreeMap<usize, usize>,
}

impl Geometry {
    pub fn new(recording: &Recording, is_shown: &[bool], document: &mut Document) -> Result<Self> {
        let (rig, mut geometry) = (&recording.rig.0, Self::default());
        for (index, mesh) in rig.meshes.iter().enumerate() {
            if !is_shown[index] || mesh.triangles.is_empty() {
                continue;
            }
            let is_finite = mesh.vertices.iter().flat_map(|vertex| vertex.position).all(f32::is_finite);
            ensure!(is_finite, Invalid, "mesh {:?} has a vertex that is not finite", mesh.name);
            // A target that nothing weighs would cost a key in every frame, and in Blender a copy of the mesh.
            let is_weighed = |curve| {
                rig.tables.keys.iter().any(|keys| keys.has_any(rig.tables.layout.curves.start + curve))
            };
            let morphs = mesh.morphs.iter().zip(rig.morph_curves[index].iter().copied());
            let (morphs, curves): (Vec<&Morph>, Vec<usize>) =
                morphs.filter(|&(morph, curve)| !morph.offsets.is_empty() && is_weighed(curve)).unzip();

            let indices = document.accessor(
                mesh.triangles.as_flattened().as_chunks::<1>().0,
                UNSIGNED_INT,
                Some(ELEMENT_ARRAY_BUFFER),
            );
            let mut primitive = json!({
                "attributes": attributes(mesh, document),
                "indices": document.accessors.push(indices),
                "material": geometry.material(mesh, recording, document),
            });
            let mut written = json!({"name": mesh.name});
            if !morphs.is_empty() {
                primitive["targets"] =
                    morphs.iter().map(|morph| target(morph, mesh.vertices.len(), document)).collect();
                written["weights"] = curves.iter().map(|&curve| rig.curves[curve].default).collect();
                written["extras"] =
                    json!({"targetNames": morphs.iter().map(|morph| &*morph.curve).collect::<Value>()});
            }
            written["primitives"] = json!([primitive]);
            geometry.meshes.insert(index, SharedMesh { index: document.meshes.push(written), curves });
            geometry.inverse_binds.entry(mesh.skin).or_insert_with(|| {
                let binds =
                    rig.skins[mesh.skin].inverse_binds.iter().map(|&bind| Mat4::from(bind).to_cols_array());
                let accessor = document.accessor(&binds.collect::<Vec<_>>(), FLOAT, None);
                document.accessors.push(accessor)
            });
        }
        Ok(geometry)
    }

    fn material(&mut self, mesh: &Mesh, recording: &Recording, document: &mut Document) -> usize {
        let mut surface =
            json!({"baseColorFactor": unit(mesh.base_color), "metallicFactor": 0, "roughnessFactor": 0.8});
        if let Some(texture) = mesh.texture.and_then(|texture| self.texture(texture, recording, document)) {
            surface["baseColorTexture"] = json!({"index": texture});
        }
        let mut material =
            json!({"name": mesh.name, "pbrMetallicRoughness": surface, "doubleSided": mesh.is_double_sided});
        match mesh.alpha {
            Alpha::Opaque => {}
            Alpha::Cutout(cutoff) => {
                (material["alphaMode"], material["alphaCutoff"]) = ("MASK".into(), cutoff.into())
            }
            Alpha::Blend => material["alphaMode"] = "BLEND".into(),
        }
        document.materials.push(material)
    }

    fn texture(&mut self, texture: Texture, recording: &Recording, document: &mut Document) -> Option<usize> {
        let image = recording.images[texture.image].as_ref()?;
        let source = *self.images.entry(texture.image).or_insert_with(|| {
            let view = document.view(image.bytes(), None);
            document
                .images
                .push(json!({"name": image.name(), "bufferView": view, "mimeType": image.media_type()}))
        });
        let [along_u, along_v] = texture.wrap.map(Wrap::gltf_code);
        let mut sampler = json!({"wrapS": along_u, "wrapT": along_v});
        if texture.is_nearest {
            sampler["magFilter"] = Texture::GLTF_NEAREST.into();
        }
        let sampler = document.samplers.push(sampler);
        Some(document.textures.push(json!({"source": source, "sampler": sampler})))
    }
}

/// The format takes a colour only from 0 to 1.
fn unit(color: [f32; 4]) -> [f32; 4] {
    color.map(|channel| if channel >= 0.0 { channel.min(1.0) } else { 0.0 })
}

fn attributes(mesh: &Mesh, document: &mut Document) -> Map<String, Value> {
    // The format wants each joint once, weights that sum to 1, and normals of unit length.
    let tidy = |vertex: &Vertex| Vertex {
        normal: Vec3::from(vertex.normal).normalize_or(Vec3::Y).into(),
        ..vertex.tidied()
    };
    let (vertices, target): (Vec<Vertex>, _) = (mesh.vertices.iter().map(tidy).collect(), Some(ARRAY_BUFFER));
    fn column<T>(vertices: &[Vertex], field: impl Fn(&Vertex) -> T) -> Vec<T> {
        vertices.iter().map(field).collect()
    }
    let positions = column(&vertices, |vertex| vertex.position);
    let mut accessors = vec![
        ("POSITION", with_bounds(document.accessor(&positions, FLOAT, target), positions.iter().copied())),
        ("NORMAL", document.accessor(&column(&vertices, |vertex| vertex.normal), FLOAT, target)),
        ("JOINTS_0", document.accessor(&column(&vertices, |vertex| vertex.joints), UNSIGNED_SHORT, target)),
        ("WEIGHTS_0", document.accessor(&column(&vertices, |vertex| vertex.weights), FLOAT, target)),
    ];
    if !mesh.uvs.is_empty() {
        accessors.push(("TEXCOORD_0", document.accessor(&mesh.uvs, FLOAT, target)));
    }
    if !mesh.colors.is_empty() {
        let colors: Vec<_> = mesh.colors.iter().copied().map(unit).collect();
        accessors.push(("COLOR_0", document.accessor(&colors, FLOAT, target)));
    }
    accessors
        .into_iter()
        .map(|(name, accessor)| (name.to_owned(), document.accessors.push(accessor).into()))
        .collect()
}

fn with_bounds(mut accessor: Value, points: impl Iterator<Item = [f32; 3]>) -> Value {
    let (low, high) = points
        .map(Vec3::from)
        .fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    (accessor["min"], accessor["max"]) = (json!(low.to_array()), json!(high.to_array()));
    accessor
}

/// A morph target as sparse accessors, in a mesh of that many vertices.
fn target(morph: &Morph, vertices: usize, document: &mut Document) -> Value {
    let moved: Vec<u32> = morph.offsets.iter().map(|offset| offset.vertex).collect();
    let indices = json!({"bufferView": document.view(&moved, None), "componentType": UNSIGNED_INT});
    let fields: [fn(&MorphOffset) -> [f32; 3]; 2] = [|offset| offset.position, |offset| offset.normal];
    let [position, normal] = fields.map(|field| {
        let offsets: Vec<[f32; 3]> = morph.offsets.iter().map(field).collect();
        let values = json!({"bufferView": document.view(&offsets, None)});
        let sparse = json!({"count": moved.len(), "indices": indices, "values": values});
        let accessor = json!({"componentType": FLOAT, "count": vertices, "type": "VEC3", "sparse": sparse});
        let unmoved = (moved.len() < vertices).then_some([0.0; 3]);
        document.accessors.push(with_bounds(accessor, offsets.into_iter().chain(unmoved)))
    });
    json!({"POSITION": position, "NORMAL": normal})
}
