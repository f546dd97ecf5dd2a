//! A rig's meshes as one list of vertices, and a cheaper one for far away.

use std::collections::HashMap;

use glam::{Mat4, Vec2, Vec3, Vec4};
use throng::{Alpha, Mesh, Pixels, Rig, Space, Texture};

/// The cheap shape keeps a vertex in each cell of a grid this many cells long.
const CELLS: f32 = 9.0;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    position: Vec3,
    normal: Vec3,
    /// Counted through all skins, as the skinning matrices are.
    joints: [u16; 4],
    weights: [f32; 4],
    colour: [f32; 4],
    uv: Vec2,
    /// How much of the character's own colour it takes, and the alpha below which it is cut out.
    tint: f32,
    cutoff: f32,
    /// The start and end of its offsets.
    offsets: [u32; 2],
    /// The index of its mesh.
    mesh: u32,
}

/// What a morph target adds to a vertex, as the shader has it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Offset {
    position: [f32; 3],
    curve: u32,
    normal: [f32; 3],
    padding: u32,
}

#[derive(Default)]
pub struct Shape {
    pub vertices: Vec<Vertex>,
    pub offsets: Vec<Offset>,
    /// The triangles that have each texture, and those that have none.
    pub parts: Vec<(Option<Texture>, Vec<[u32; 3]>)>,
}

fn area(mesh: &Mesh) -> f32 {
    let corners =
        |triangle: &[u32; 3]| triangle.map(|corner| Vec3::from(mesh.vertices[corner as usize].position));
    mesh.triangles.iter().map(corners).fold(0.0, |sum, [a, b, c]| sum + (b - a).cross(c - a).length() / 2.0)
}

impl Shape {
    pub fn of(rig: &Rig, size: f32) -> Self {
        let mut shape = Self::default();
        // With no textures, a character's colour goes on the pale meshes; with none of those, on the largest.
        let is_pale = |mesh: &Mesh| mesh.base_color[..3].iter().all(|&channel| channel > 0.6);
        let largest = rig.meshes().iter().max_by_key(|mesh| (is_pale(mesh), area(mesh).to_bits()));
        for (index, mesh) in rig.meshes().iter().enumerate() {
            let is_largest = largest.is_some_and(|largest| std::ptr::eq(largest, mesh));
            let (colour, tint) = match mesh.texture {
                None if rig.images().is_empty() && (is_pale(mesh) || is_largest) => {
                    (Vec3::splat(0.85).extend(mesh.base_color[3]), 1.0)
                }
                None => (mesh.base_color.into(), 0.15),
                Some(_) => (mesh.base_color.into(), 0.7),
            };
            shape.add(rig, index, colour, tint);
        }
        if shape.parts.iter().all(|(_, triangles)| triangles.is_empty()) {
            Self::bones(rig, size)
        } else {
            shape
        }
    }

    fn add(&mut self, rig: &Rig, index: usize, colour: Vec4, tint: f32) {
        let (mesh, first) = (&rig.meshes()[index], self.vertices.len() as u32);
        let first_joint = rig.skin_places(Space::Skinning)[mesh.skin].start as u16;
        // Blending would need sorting, so it is cut out too.
        let cutoff = match mesh.alpha {
            Alpha::Cutout(cutoff) => cutoff,
            Alpha::Blend => 0.5,
            _ => f32::MIN,
        };
        let mut offsets = vec![Vec::new(); mesh.vertices.len()];
        for (morph, &curve) in mesh.morphs.iter().zip(rig.morph_curves(index)) {
            for &throng::MorphOffset { vertex, position, normal } in &morph.offsets {
                offsets[vertex as usize].push(Offset { position, curve: curve as u32, normal, padding: 0 });
            }
        }
        for (number, (vertex, offsets)) in mesh.vertices.iter().zip(offsets).enumerate() {
            let start = self.offsets.len() as u32;
            self.offsets.extend(offsets);
            self.vertices.push(Vertex {
                position: vertex.position.into(),
                normal: vertex.normal.into(),
                joints: vertex.joints.map(|joint| joint + first_joint),
                weights: vertex.weights,
                colour: (colour * mesh.colors.get(number).map_or(Vec4::ONE, |&own| own.into())).into(),
                uv: mesh.uvs.get(number).map_or(Vec2::ZERO, |&uv| uv.into()),
                tint,
                cutoff,
                offsets: [start, self.offsets.len() as u32],
                mesh: index as u32,
            });
        }
        let triangles = mesh.triangles.iter().map(|triangle| triangle.map(|corner| corner + first));
        match self.parts.iter_mut().find(|(texture, _)| *texture == mesh.texture) {
            Some((_, known)) => known.extend(triangles),
            None => self.parts.push((mesh.texture, triangles.collect())),
        }
    }

    /// A spike from each joint to its parent, for a rig with no mesh.
    fn bones(rig: &Rig, size: f32) -> Self {
        let skinned = rig.skins().iter().flat_map(|skin| {
            skin.joints.iter().copied().zip(skin.inverse_binds.iter().map(|&bind| Mat4::from(bind).inverse()))
        });
        let plain = (0..).map(|joint| (joint, Mat4::IDENTITY));
        let outputs: Vec<(usize, Mat4)> =
            skinned.chain(plain).take(rig.pose_len(Space::Skinning) / 12).collect();
        let mut shape = Self { parts: vec![(None, Vec::new())], ..Self::default() };
        for (own, &(joint, _)) in outputs.iter().enumerate() {
            let Some(parent) =
                outputs.iter().position(|output| Some(output.0) == rig.skeleton().joints()[joint].parent)
            else {
                continue;
            };
            let (first, corners) = (
                shape.vertices.len() as u32,
                [
                    Vec3::ONE,
                    Vec3::new(1.0, -1.0, -1.0),
                    Vec3::new(-1.0, 1.0, -1.0),
                    Vec3::new(-1.0, -1.0, 1.0),
                ],
            );
            for (output, out) in corners.map(|out| (parent, out)).into_iter().chain([(own, Vec3::ZERO)]) {
                let position = outputs[output].1.transform_point3(Vec3::ZERO) + out * 0.015 * size;
                let (joints, weights) = ([output as u16; 4], [0.25; 4]);
                shape.vertices.push(Vertex {
                    position,
                    normal: out.normalize_or(Vec3::Y),
                    joints,
                    weights,
                    colour: [0.9, 0.9, 0.9, 1.0],
                    tint: 1.0,
                    mesh: u32::MAX,
                    ..Vertex::default()
                });
            }
            shape.parts[0].1.extend(
                [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
                    .map(|(a, b)| [first + a, first + b, first + 4]),
            );
        }
        shape
    }

    /// Merges the vertices of a cell that are of one mesh and face one way along X and Z, so that limbs keep
    /// some thickness. Each takes its colour from its texture, and has no morph targets.
    pub fn cheaper(&self, rig: &Rig, images: &[Option<Pixels>]) -> Self {
        let extent = self.vertices.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), vertex| {
            (low.min(vertex.position), high.max(vertex.position))
        });
        let (cell, mut kept, mut cheap) =
            ((extent.1 - extent.0).max_element() / CELLS, HashMap::new(), Self::default());
        let merged = self.vertices.iter().map(|vertex| {
            let key = (
                (vertex.position / cell).floor().as_ivec3(),
                [vertex.normal.x > 0.0, vertex.normal.z > 0.0],
                vertex.mesh,
            );
            *kept.entry(key).or_insert_with(|| {
                let texture = rig.meshes().get(vertex.mesh as usize).and_then(|mesh| mesh.texture);
                let image = texture.and_then(|texture| images[texture.image].as_ref());
                let colour =
                    Vec4::from(vertex.colour) * image.map_or(Vec4::ONE, |image| colour_at(image, vertex.uv));
                cheap.vertices.push(Vertex {
                    colour: colour.into(),
                    offsets: [0; 2],
                    cutoff: f32::MIN,
                    ..*vertex
                });
                cheap.vertices.len() as u32 - 1
            })
        });
        let merged: Vec<u32> = merged.collect();
        let triangles = self.parts.iter().flat_map(|(_, triangles)| triangles);
        let triangles = triangles.map(|triangle| triangle.map(|corner| merged[corner as usize]));
        Self {
            parts: vec![(None, triangles.filter(|[a, b, c]| a != b && b != c && a != c).collect())],
            ..cheap
        }
    }
}

fn colour_at(image: &Pixels, uv: Vec2) -> Vec4 {
    let [column, row] = [0, 1]
        .map(|axis| ((uv[axis].rem_euclid(1.0) * image.size[axis] as f32) as u32).min(image.size[axis] - 1));
    Vec4::from(
        image.rgba[(row * image.size[0] + column) as usize].map(|byte| (f32::from(byte) / 255.0).powf(2.2)),
    )
}
