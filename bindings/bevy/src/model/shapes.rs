//! A rig's meshes and images in Bevy's forms. Meshes that can share a material are merged, so that a character is as
//! few instances as it can be.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues, VertexFormat};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use throng::{Alpha, Evaluator, Recipes, Rig, SkinnedVertex, Skinner, Space, Texture, Wrap};

use super::simplify::{self, LEVELS};
use crate::execution::on_calling_thread;
use crate::poses;

// Bevy's own attributes for joints would make it look for joint entities. The ids are arbitrary.
pub(crate) const JOINTS: MeshVertexAttribute =
    MeshVertexAttribute::new("throng joints", 0x7468_726F_6E67_0001, VertexFormat::Uint16x4);
pub(crate) const WEIGHTS: MeshVertexAttribute =
    MeshVertexAttribute::new("throng weights", 0x7468_726F_6E67_0002, VertexFormat::Float32x4);
/// The start and end of a vertex's morph offsets, and the index of the rig's mesh that it came from.
pub(crate) const SOURCE: MeshVertexAttribute =
    MeshVertexAttribute::new("throng source", 0x7468_726F_6E67_0003, VertexFormat::Uint32x3);

/// The largest texture that every WebGPU device takes.
const MOST_IMAGE_SIDE: u32 = 8_192;

#[derive(Default)]
pub(crate) struct Shapes {
    pub(crate) parts: Vec<(Surface, [Mesh; LEVELS])>,
    pub(crate) images: Vec<(Texture, Image)>,
    /// For each offset of a morph target: its position, its curve's index, its normal, and padding.
    pub(crate) offsets: Vec<[u32; 8]>,
    /// The least and greatest corners of the rest pose.
    pub(crate) rest: [Vec3; 2],
}

/// All that sets one material apart from another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Surface {
    pub texture: Option<Texture>,
    pub alpha: Alpha,
    /// The base colour's alpha. It cannot go in the vertices with the rest, as shadows and prepasses do not read those.
    pub opacity: f32,
    pub is_double_sided: bool,
}

impl Surface {
    fn of(mesh: &throng::Mesh) -> Self {
        let opacity = if mesh.alpha == Alpha::Opaque { 1.0 } else { mesh.base_color[3] };
        Self { texture: mesh.texture, alpha: mesh.alpha, opacity, is_double_sided: mesh.is_double_sided }
    }
}

#[derive(Clone, Copy)]
struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: [f32; 2],
    colour: Vec4,
    joints: [u16; 4],
    weights: [f32; 4],
    source: [u32; 3],
}

/// A mesh in the making, at one level of detail.
#[derive(Default)]
struct Merged {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Shapes {
    pub fn of(rig: &Rig) -> throng::Result<Self> {
        let at_rest = rest_positions(rig)?;
        let corners =
            |[low, high]: [Vec3; 2], point: &[f32; 3]| [low.min((*point).into()), high.max((*point).into())];
        let rest = at_rest.iter().flatten().fold([Vec3::MAX, Vec3::MIN], corners);
        let (mut parts, mut offsets) = (Vec::<(Surface, [Merged; LEVELS])>::new(), Vec::new());
        for (index, mesh) in rig.meshes().iter().enumerate().filter(|(_, mesh)| !mesh.triangles.is_empty()) {
            let surface = Surface::of(mesh);
            let part = parts.iter().position(|(known, _)| *known == surface).unwrap_or_else(|| {
                parts.push((surface, default()));
                parts.len() - 1
            });
            let vertices = vertices(rig, index, &mut offsets);
            let levels = simplify::levels(mesh.triangles.as_flattened(), &at_rest[index], size_of_box(rest));
            parts[part]
                .1
                .iter_mut()
                .zip(levels)
                .for_each(|(merged, indices)| merged.add(&vertices, &indices));
        }
        let mut images = Vec::<(Texture, Image)>::new();
        for texture in parts.iter().filter_map(|(surface, _)| surface.texture) {
            if images.iter().all(|(known, _)| *known != texture) {
                images.extend(image(rig, texture).map(|image| (texture, image)));
            }
        }
        let parts =
            parts.into_iter().map(|(surface, levels)| (surface, levels.map(Merged::into_mesh))).collect();
        Ok(Self { parts, images, offsets, rest })
    }
}

pub(crate) fn size_of_box([low, high]: [Vec3; 2]) -> f32 {
    (high - low).max_element()
}

/// Each mesh's vertices in the rest pose. As they are stored, those of props and quantised meshes have other units.
fn rest_positions(rig: &Rig) -> throng::Result<Vec<Vec<[f32; 3]>>> {
    let (mut recipes, mut pose) = (Recipes::new(rig), rig.pose_buffer(Space::Skinning, 1)?);
    let (mut evaluator, mut skinner) = (Evaluator::new(rig), Skinner::new(rig));
    evaluator.set_execution(on_calling_thread());
    skinner.set_execution(on_calling_thread());
    recipes.push(&[])?;
    evaluator.evaluate(&recipes, &mut pose)?;
    let skin = |(index, mesh): (usize, &throng::Mesh)| {
        let mut skinned = vec![SkinnedVertex::default(); mesh.vertices.len()];
        skinner.skin(index, &pose, pose.all_curves(), &mut skinned)?;
        Ok(skinned.iter().map(|vertex| vertex.position).collect())
    };
    rig.meshes().iter().enumerate().map(skin).collect()
}

/// A mesh's vertices. Their morph offsets are added to `offsets`.
fn vertices(rig: &Rig, index: usize, offsets: &mut Vec<[u32; 8]>) -> Vec<Vertex> {
    let mesh = &rig.meshes()[index];
    let place = rig.skin_places(poses::format())[mesh.skin];
    let to_skin = poses::to_mat4(&place.vertex_transform);
    let normal_to_skin = Mat3::from_mat4(to_skin).inverse().transpose();
    let mut by_vertex = vec![Vec::new(); mesh.vertices.len()];
    for (morph, &curve) in mesh.morphs.iter().zip(rig.morph_curves(index)) {
        for offset in &morph.offsets {
            let position =
                to_skin.transform_vector3(offset.position.into()).extend(f32::from_bits(curve as u32));
            let normal = (normal_to_skin * Vec3::from(offset.normal)).extend(0.0);
            by_vertex[offset.vertex as usize].push(bytemuck::cast::<_, [u32; 8]>([position, normal]));
        }
    }
    let convert = |(number, (vertex, own)): (usize, (&throng::Vertex, Vec<[u32; 8]>))| {
        let start = offsets.len() as u32;
        offsets.extend(own);
        Vertex {
            position: to_skin.transform_point3(vertex.position.into()),
            normal: normal_to_skin * Vec3::from(vertex.normal),
            uv: mesh.uvs.get(number).copied().unwrap_or_default(),
            colour: Vec4::from(mesh.base_color).with_w(1.0)
                * mesh.colors.get(number).map_or(Vec4::ONE, |&own| own.into()),
            joints: vertex.joints.map(|joint| joint + place.start as u16),
            weights: vertex.weights,
            source: [start, offsets.len() as u32, index as u32],
        }
    };
    mesh.vertices.iter().zip(by_vertex).enumerate().map(convert).collect()
}

impl Merged {
    /// Takes only the vertices that the indices use.
    fn add(&mut self, vertices: &[Vertex], indices: &[u32]) {
        let mut places = vec![None; vertices.len()];
        for index in indices.iter().map(|&index| index as usize) {
            self.indices.push(*places[index].get_or_insert_with(|| {
                self.vertices.push(vertices[index]);
                self.vertices.len() as u32 - 1
            }));
        }
    }

    fn column<T>(&self, read: impl Fn(&Vertex) -> T) -> Vec<T> {
        self.vertices.iter().map(read).collect()
    }

    fn into_mesh(self) -> Mesh {
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.column(|vertex| vertex.position))
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, self.column(|vertex| vertex.normal))
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, self.column(|vertex| vertex.uv))
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.column(|vertex| vertex.colour))
            .with_inserted_attribute(
                JOINTS,
                VertexAttributeValues::Uint16x4(self.column(|vertex| vertex.joints)),
            )
            .with_inserted_attribute(WEIGHTS, self.column(|vertex| vertex.weights))
            .with_inserted_attribute(SOURCE, self.column(|vertex| vertex.source))
            .with_inserted_indices(Indices::U32(self.indices))
    }
}

/// A texture with its mipmap, without which a far crowd would shimmer.
fn image(rig: &Rig, texture: Texture) -> Option<Image> {
    let pixels = rig.images()[texture.image].decode(MOST_IMAGE_SIDE);
    let levels = pixels.inspect_err(|error| warn!("{error}; its meshes have a plain colour")).ok()?.mipmap();
    let [width, height] = levels[0].size;
    let size = Extent3d { width, height, depth_or_array_layers: 1 };
    let mut image = Image::new_uninit(
        size,
        TextureDimension::D2,
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    );
    image.data = Some(levels.iter().map(|level| level.rgba.as_flattened()).collect::<Vec<_>>().concat());
    image.texture_descriptor.mip_level_count = levels.len() as u32;
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => ImageAddressMode::Repeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
    });
    let mag_filter = if texture.is_nearest { ImageFilterMode::Nearest } else { ImageFilterMode::Linear };
    let sampler = ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        ..ImageSamplerDescriptor::linear()
    };
    image.sampler = ImageSampler::Descriptor(sampler);
    Some(image)
}
