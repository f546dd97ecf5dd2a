//! Skins and the geometry that they move.

use crate::base::transform::Matrix;

/// The joints that a mesh's joint indices count through.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// Indices into the skeleton.
    pub joints: Vec<usize>,
    /// For each of `joints`, the matrix from the mesh's space to the joint's.
    pub inverse_binds: Vec<Matrix>,
    /// The importer added it, after the file's own skins, to carry rigid meshes that none of those can.
    pub is_for_props: bool,
}

impl Skin {
    /// A skin of (joint, inverse bind matrix) pairs.
    pub fn new(joints: impl IntoIterator<Item = (usize, Matrix)>) -> Self {
        let (joints, inverse_binds) = joints.into_iter().unzip();
        Self { joints, inverse_binds, is_for_props: false }
    }

    /// Every skin's joints and inverse binds, in the order of output.
    pub(crate) fn binds(skins: &[Self]) -> impl Iterator<Item = (usize, Matrix)> {
        skins.iter().flat_map(|skin| skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied()))
    }
}

/// Skinned triangles of one colour.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Empty if the file gives none.
    pub name: String,
    /// The index of the [`Skin`] that moves it.
    pub skin: usize,
    /// Linear red, green, blue and alpha.
    pub base_color: [f32; 4],
    /// The vertices, in the bind pose.
    pub vertices: Vec<Vertex>,
    /// Indices into `vertices`, counter-clockwise.
    pub triangles: Vec<[u32; 3]>,
}

/// One vertex of a [`Mesh`], ready to upload.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In the bind pose.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// Indices into the mesh's [`Skin::joints`].
    pub joints: [u16; 4],
    /// They sum to 1.
    pub weights: [f32; 4],
}

impl Mesh {
    /// Gives each vertex the area-weighted mean of its triangles' normals.
    pub(crate) fn compute_normals(&mut self) {
        let mut sums = vec![glam::Vec3::ZERO; self.vertices.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| glam::Vec3::from(self.vertices[index as usize].position));
            for &index in triangle {
                sums[index as usize] += (b - a).cross(c - a);
            }
        }
        for (vertex, sum) in self.vertices.iter_mut().zip(sums) {
            vertex.normal = sum.normalize_or(glam::Vec3::Y).to_array();
        }
    }
}
