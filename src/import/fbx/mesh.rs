//! FBX meshes: one for each material of each node that has geometry.

use std::collections::HashMap;

use glam::DAffine3;

use super::vector;
use crate::asset::{Asset, Mesh, Skin, Vertex};
use crate::base::error::{Result, ensure, error};
use crate::base::{exact, limits};
use crate::import::meshes::{attach_props, face_outwards, set_influences, transform};

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

pub(super) fn read_all(scene: &ufbx::Scene, joints: &[Option<usize>], asset: &mut Asset) -> Result<()> {
    let joint_of = |node: &ufbx::Node| joints[node.element.typed_id as usize];
    let (mut props, mut corners) = (Vec::new(), 0);
    for node in &scene.nodes {
        let (Some(source), Some(own)) = (&node.mesh, joint_of(node)) else { continue };
        corners += source.num_indices;
        ensure!(corners <= limits::DECODED_NUMBERS / 16, Limit, "its meshes have over {corners} corners");
        let deformer = source
            .skin_deformers
            .iter()
            .map(AsRef::<ufbx::SkinDeformer>::as_ref)
            .find(|skin| !skin.clusters.is_empty());
        let about =
            |error: crate::base::error::Error| error.about(format_args!("mesh {:?}", &*node.element.name));
        let mut meshes = parts(node, source, deformer).map_err(about)?;
        let Some(deformer) = deformer else {
            meshes.iter_mut().for_each(|mesh| transform(mesh, &affine(&node.geometry_to_node)));
            props.extend(meshes.into_iter().map(|mesh| (own, mesh)));
            continue;
        };
        let bones = deformer.clusters.iter().map(|cluster| {
            (
                cluster.bone_node.as_ref().and_then(|bone| joint_of(bone)).unwrap_or(own),
                exact::matrix(&affine(&cluster.geometry_to_bone)),
            )
        });
        // A vertex with no weight stays with the mesh's node, which then comes after the bones.
        let is_loose = |vertex: &Vertex| usize::from(vertex.joints[0]) == deformer.clusters.len();
        let loose = meshes
            .iter()
            .flat_map(|mesh| &mesh.vertices)
            .any(is_loose)
            .then(|| (own, exact::matrix(&affine(&node.geometry_to_node))));
        asset.meshes.extend(meshes.into_iter().map(|mesh| Mesh { skin: asset.skins.len(), ..mesh }));
        asset.skins.push(Skin::new(bones.chain(loose)));
        asset.check_skins().map_err(about)?;
    }
    attach_props(asset, props);
    face_outwards(asset);
    Ok(())
}

fn parts(node: &ufbx::Node, source: &ufbx::Mesh, deformer: Option<&ufbx::SkinDeformer>) -> Result<Vec<Mesh>> {
    let (mut meshes, mut triangulated) = (Vec::new(), Vec::new());
    for part in source.material_parts.iter().filter(|part| part.num_triangles > 0) {
        let colour = node
            .materials
            .get(part.index as usize)
            .map(|material| &material.pbr.base_color)
            .filter(|map| map.has_value);
        let base_color = colour.map_or([0.8, 0.8, 0.8, 1.0], |map| {
            exact::narrow([map.value_vec4.x, map.value_vec4.y, map.value_vec4.z, 1.0])
        });
        let mut mesh = Mesh { name: node.element.name.to_string(), base_color, ..Mesh::default() };
        let mut known = HashMap::new();
        for &face in &part.face_indices {
            ufbx::triangulate_face_vec(&mut triangulated, source, source.faces[face as usize]);
            for corners in triangulated.as_chunks::<3>().0 {
                let triangle = corners.map(|corner| {
                    let point = source.vertex_indices[corner as usize] as usize;
                    let normal = if source.vertex_normal.exists {
                        vector(source.vertex_normal[corner as usize])
                    } else {
                        [0.0; 3]
                    };
                    *known.entry((point, normal.map(f32::to_bits))).or_insert_with(|| {
                        mesh.vertices.push(vertex(source, deformer, point, normal));
                        mesh.vertices.len() as u32 - 1
                    })
                });
                mesh.triangles.push(triangle);
            }
        }
        if mesh.vertices.iter().any(|vertex| vertex.position.iter().any(|number| !number.is_finite())) {
            return Err(error!(Invalid, "a vertex is not finite"));
        }
        if !source.vertex_normal.exists {
            mesh.compute_normals();
        }
        meshes.push(mesh);
    }
    Ok(meshes)
}

fn vertex(
    source: &ufbx::Mesh,
    deformer: Option<&ufbx::SkinDeformer>,
    point: usize,
    normal: [f32; 3],
) -> Vertex {
    let normal = glam::Vec3::from(normal).normalize_or(glam::Vec3::Y).to_array();
    let mut vertex = Vertex {
        position: source.vertices.get(point).copied().map_or([0.0; 3], vector),
        normal,
        ..Vertex::default()
    };
    if let Some(deformer) = deformer {
        let own = deformer
            .vertices
            .get(point)
            .map_or(0..0, |own| own.weight_begin..own.weight_begin + own.num_weights);
        let weights = own
            .map(|index| &deformer.weights[index as usize])
            .map(|weight| (weight.cluster_index as u16, weight.weight as f32));
        let mut influences: Vec<_> =
            weights.filter(|(_, weight)| *weight > 0.0 && weight.is_finite()).collect();
        influences.extend(influences.is_empty().then_some((deformer.clusters.len() as u16, 1.0)));
        set_influences(&mut vertex, &mut influences);
    }
    vertex
}
