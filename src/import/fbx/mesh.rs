//! FBX meshes: one for each material of each node that has geometry.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};

use super::material::{Materials, base_texture};
use super::morph::BlendShape;
use super::vector;
use crate::asset::{Asset, Mesh, Skin, Vertex};
use crate::base::error::{Result, ensure, error};
use crate::base::{exact, limits};
use crate::import::meshes::{attach_props, face_outwards, transform};

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

pub(super) fn read_all(
    scene: &ufbx::Scene,
    (joints, shapes): (&[Option<usize>], &[BlendShape]),
    materials: &mut Materials,
    asset: &mut Asset,
) -> Result<()> {
    let joint_of = |node: &ufbx::Node| joints[node.element.typed_id as usize];
    let (mut props, mut corners, mut offsets) = (Vec::new(), 0, 0);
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
        let mut meshes = Vec::new();
        for part in source.material_parts.iter().filter(|part| part.num_triangles > 0) {
            let material = node.materials.get(part.index as usize).map(AsRef::as_ref);
            let (mut mesh, copies) =
                read_part(source, part, deformer, base_texture(material)).map_err(about)?;
            mesh.name = node.element.name.to_string();
            materials.apply(material, &mut mesh, asset);
            for shape in shapes.iter().filter(|shape| std::ptr::eq(shape.node, node)) {
                let morph = shape.morph(&copies);
                offsets += morph.offsets.len() + shape.key.shape.num_offsets;
                ensure!(
                    offsets <= limits::DECODED_NUMBERS / 4,
                    Limit,
                    "its blend shapes have over {offsets} offsets"
                );
                mesh.morphs.push(morph);
            }
            meshes.push(mesh);
        }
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

/// The triangles of one material; and for each of the file's points, the vertices that were made of it.
fn read_part(
    source: &ufbx::Mesh,
    part: &ufbx::MeshPart,
    deformer: Option<&ufbx::SkinDeformer>,
    texture: Option<&ufbx::Texture>,
) -> Result<(Mesh, HashMap<u32, Vec<u32>>)> {
    let named = texture.and_then(|texture| source.uv_sets.iter().find(|set| *set.name == *texture.uv_set));
    let uvs = named.map_or(&source.vertex_uv, |set| &set.vertex_uv);
    let to_texture =
        texture.filter(|texture| texture.has_uv_transform).map(|texture| affine(&texture.uv_to_texture));
    let (mut mesh, mut triangulated) = (Mesh::default(), Vec::new());
    let (mut known, mut copies) = (HashMap::new(), HashMap::<u32, Vec<u32>>::new());
    for &face in &part.face_indices {
        ufbx::triangulate_face_vec(&mut triangulated, source, source.faces[face as usize]);
        for corners in triangulated.as_chunks::<3>().0 {
            let triangle = corners.map(|corner| {
                let (corner, point) = (corner as usize, source.vertex_indices[corner as usize]);
                let normal =
                    if source.vertex_normal.exists { vector(source.vertex_normal[corner]) } else { [0.0; 3] };
                let uv = uvs.exists.then(|| texture_coordinates(uvs[corner], to_texture));
                let color = source.vertex_color.exists.then(|| linear(source.vertex_color[corner]));
                let looks = (uv.map(|uv| uv.map(f32::to_bits)), color.map(|color| color.map(f32::to_bits)));
                *known.entry((point, normal.map(f32::to_bits), looks)).or_insert_with(|| {
                    let index = mesh.vertices.len() as u32;
                    mesh.vertices.push(vertex(source, deformer, point as usize, normal));
                    mesh.uvs.extend(uv);
                    mesh.colors.extend(color);
                    copies.entry(point).or_default().push(index);
                    index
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
    Ok((mesh, copies))
}

/// An FBX counts v from the bottom.
fn texture_coordinates(uv: ufbx::Vec2, to_texture: Option<DAffine3>) -> [f32; 2] {
    let uv = to_texture.unwrap_or_default().transform_point3(DVec3::new(uv.x, uv.y, 0.0));
    exact::narrow([uv.x, 1.0 - uv.y]).map(|number| if number.is_finite() { number } else { 0.0 })
}

/// An FBX has its vertex colours in sRGB.
fn linear(ufbx::Vec4 { x, y, z, w }: ufbx::Vec4) -> [f32; 4] {
    let [red, green, blue] = [x, y, z].map(|srgb| match srgb {
        ..=0.04045 => srgb / 12.92,
        _ => libm::pow((srgb + 0.055) / 1.055, 2.4),
    });
    exact::narrow([red, green, blue, w]).map(|channel| if channel.is_finite() { channel } else { 1.0 })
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
        vertex.set_influences(&mut influences);
    }
    vertex
}
