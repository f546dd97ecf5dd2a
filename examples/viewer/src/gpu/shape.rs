//! A rig's meshes as one list of triangles, and a cheaper one for far away.

use std::collections::HashMap;

use glam::{Mat4, Vec3};
use throng::{Mesh, Rig, Space};

/// The cheap shape keeps a vertex in each cell of a grid this many cells long.
const CELLS: f32 = 9.0;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    position: Vec3,
    normal: Vec3,
    /// Counted through all skins, as the skinning matrices are.
    joints: [u16; 4],
    weights: [f32; 4],
    /// Its last number says how much of the character's own colour it takes.
    colour: [f32; 4],
}

#[derive(Default)]
pub struct Shape {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

fn area(mesh: &Mesh) -> f32 {
    let corners =
        |triangle: &[u32; 3]| triangle.map(|corner| Vec3::from(mesh.vertices[corner as usize].position));
    mesh.triangles.iter().map(corners).fold(0.0, |sum, [a, b, c]| sum + (b - a).cross(c - a).length() / 2.0)
}

impl Shape {
    pub fn of(rig: &Rig, size: f32) -> Self {
        let mut shape = Self::default();
        // A character's colour goes on the pale meshes; with none of those, on the largest.
        let is_pale = |mesh: &Mesh| mesh.base_color[..3].iter().all(|&channel| channel > 0.6);
        let largest = rig.meshes().iter().max_by_key(|mesh| (is_pale(mesh), area(mesh).to_bits()));
        for mesh in rig.meshes() {
            let first_joint: usize = rig.skins()[..mesh.skin].iter().map(|skin| skin.joints.len()).sum();
            let (first, [red, green, blue, _]) = (shape.vertices.len() as u32, mesh.base_color);
            let is_tinted = is_pale(mesh) || largest.is_some_and(|largest| std::ptr::eq(largest, mesh));
            let colour = if is_tinted { [0.85, 0.85, 0.85, 1.0] } else { [red, green, blue, 0.15] };
            shape.vertices.extend(mesh.vertices.iter().map(|vertex| {
                let joints = vertex.joints.map(|joint| joint + first_joint as u16);
                Vertex {
                    position: vertex.position.into(),
                    normal: vertex.normal.into(),
                    joints,
                    weights: vertex.weights,
                    colour,
                }
            }));
            shape
                .triangles
                .extend(mesh.triangles.iter().map(|triangle| triangle.map(|corner| corner + first)));
        }
        if shape.triangles.is_empty() { Self::bones(rig, size) } else { shape }
    }

    /// A spike from each joint to its parent, for a rig with no mesh.
    fn bones(rig: &Rig, size: f32) -> Self {
        let skinned = rig.skins().iter().flat_map(|skin| {
            skin.joints.iter().copied().zip(skin.inverse_binds.iter().map(|&bind| Mat4::from(bind).inverse()))
        });
        let plain = (0..).map(|joint| (joint, Mat4::IDENTITY));
        let outputs: Vec<(usize, Mat4)> =
            skinned.chain(plain).take(rig.pose_len(Space::Skinning) / 12).collect();
        let mut shape = Self::default();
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
                });
            }
            shape.triangles.extend(
                [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
                    .map(|(a, b)| [first + a, first + b, first + 4]),
            );
        }
        shape
    }

    /// Merges the vertices of a cell that have one colour and face one way along X and Z, so that limbs keep
    /// some thickness.
    pub fn cheaper(&self) -> Self {
        let extent = self.vertices.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), vertex| {
            (low.min(vertex.position), high.max(vertex.position))
        });
        let (cell, mut kept, mut cheap) =
            ((extent.1 - extent.0).max_element() / CELLS, HashMap::new(), Self::default());
        let merged = self.vertices.iter().map(|vertex| {
            let key = (
                (vertex.position / cell).floor().as_ivec3(),
                [vertex.normal.x > 0.0, vertex.normal.z > 0.0],
                vertex.colour.map(f32::to_bits),
            );
            *kept.entry(key).or_insert_with(|| {
                cheap.vertices.push(*vertex);
                cheap.vertices.len() as u32 - 1
            })
        });
        let merged: Vec<u32> = merged.collect();
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|corner| merged[corner as usize]));
        Self { triangles: triangles.filter(|[a, b, c]| a != b && b != c && a != c).collect(), ..cheap }
    }
}
