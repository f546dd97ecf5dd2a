//! Skins and the geometry that they move.

use super::skeleton::Skeleton;
use super::surface::{Alpha, Morph, Texture};
use crate::base::error::{Result, ensure};
use crate::base::exact;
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

    /// A skin of every joint, for meshes that were modelled round the rest pose.
    pub fn at_rest(skeleton: &Skeleton) -> Self {
        Self::new(skeleton.rest_models().iter().map(|model| exact::matrix(&model.inverse())).enumerate())
    }

    /// Where the matrices of one of some skins start, in a skinning pose of them all.
    pub(crate) fn first_matrix(skins: &[Self], skin: usize) -> usize {
        skins[..skin].iter().map(|skin| skin.joints.len()).sum()
    }

    /// Every skin's joints and inverse binds, in the order of output.
    pub(crate) fn binds(skins: &[Self]) -> impl Iterator<Item = (usize, Matrix)> {
        skins.iter().flat_map(|skin| skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied()))
    }
}

/// Skinned triangles of one material. A point's colour is the product of `base_color`, `colors` and `texture`.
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
    /// Texture coordinates for each vertex, or for none. (0, 0) is the image's top left, as in glTF.
    pub uvs: Vec<[f32; 2]>,
    /// Linear red, green, blue and alpha for each vertex, or for none.
    pub colors: Vec<[f32; 4]>,
    /// Its base-colour texture, which needs `uvs`.
    pub texture: Option<Texture>,
    /// What the colour's alpha does.
    pub alpha: Alpha,
    /// The backs of its triangles show too.
    pub is_double_sided: bool,
    /// Its morph targets.
    pub morphs: Vec<Morph>,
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

impl Vertex {
    /// Keeps the four heaviest of some (joint, weight) pairs, which it sorts, and scales them to sum to 1. A vertex
    /// with no weight follows its first joint.
    pub fn set_influences(&mut self, influences: &mut [(u16, f32)]) {
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        let heaviest = || influences.iter().take(4).filter(|(_, weight)| *weight > 0.0);
        let total: f64 = heaviest().map(|(_, weight)| f64::from(*weight)).sum();
        (self.joints, self.weights) =
            ([influences.first().map_or(0, |first| first.0), 0, 0, 0], [1.0, 0.0, 0.0, 0.0]);
        for (index, &(joint, weight)) in heaviest().enumerate() {
            (self.joints[index], self.weights[index]) = (joint, (f64::from(weight) / total) as f32);
        }
    }

    /// The same influences, with each joint once and weights that sum to 1, however it was made.
    pub(crate) fn tidied(mut self) -> Self {
        let mut influences: Vec<(u16, f32)> = Vec::new();
        for (joint, weight) in self.joints.into_iter().zip(self.weights) {
            match influences.iter_mut().find(|known| known.0 == joint) {
                Some(known) => known.1 += weight,
                None => influences.push((joint, weight)),
            }
        }
        self.set_influences(&mut influences);
        self
    }
}

impl Mesh {
    /// Checks that everything in it which counts or names something else fits an asset with these skins and that many
    /// images.
    ///
    /// # Errors
    /// If anything does not, or a number of its `uvs`, `colors` or `morphs` is not finite.
    pub fn check(&self, skins: &[Skin], images: usize) -> Result<()> {
        let (joints, count) = (skins.get(self.skin).map_or(0, |skin| skin.joints.len()), self.vertices.len());
        ensure!(joints > 0, Invalid, "there is no skin {} with joints", self.skin);
        let has_joints =
            self.vertices.iter().flat_map(|vertex| vertex.joints).all(|joint| usize::from(joint) < joints);
        ensure!(has_joints, Invalid, "a vertex has a joint that is not among its skin's {joints}");
        let has_vertices = self.triangles.as_flattened().iter().all(|&corner| (corner as usize) < count);
        ensure!(has_vertices, Invalid, "a triangle has a corner that is not among its {count} vertices");

        let is_finite = |numbers: &[f32]| numbers.iter().all(|number| number.is_finite());
        let lists = [
            ("uvs", self.uvs.len(), self.uvs.as_flattened()),
            ("colors", self.colors.len(), self.colors.as_flattened()),
        ];
        for (name, len, numbers) in lists {
            ensure!(len == 0 || len == count, Invalid, at name, "there are {len} for {count} vertices");
            ensure!(is_finite(numbers), Invalid, at name, "a number is not finite");
        }
        if let Some(Texture { image, .. }) = self.texture {
            ensure!(image < images, Invalid, at "texture", "there is no image {image}; there are {images}");
            ensure!(self.uvs.len() == count, Invalid, at "texture", "a texture needs `uvs`");
        }
        if let Alpha::Cutout(cutoff) = self.alpha {
            ensure!(cutoff.is_finite() && cutoff >= 0.0, Invalid, at "alpha", "the cutoff is {cutoff}");
        }
        for (index, Morph { offsets, .. }) in self.morphs.iter().enumerate() {
            let (place, last) =
                (format!("morphs[{index}]"), offsets.last().map(|offset| offset.vertex as usize));
            let fits = offsets.is_sorted_by(|a, b| a.vertex < b.vertex) && last < Some(count);
            ensure!(fits, Invalid, at place, "its vertices must rise, and be among the mesh's {count}");
            let is_sound =
                offsets.iter().all(|offset| is_finite(&offset.position) && is_finite(&offset.normal));
            ensure!(is_sound, Invalid, at place, "a number is not finite");
        }
        Ok(())
    }

    /// Gives each vertex the area-weighted mean of its triangles' normals.
    ///
    /// # Panics
    /// If a triangle has a corner that is not among the vertices.
    pub fn compute_normals(&mut self) {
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
