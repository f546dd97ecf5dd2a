//! Skins and the geometry that they move.

use super::skeleton::Skeleton;
use super::surface::{Alpha, Morph, Texture};
use crate::base::error::{Result, ensure};
use crate::base::exact;
use crate::base::transform::Matrix;

/// The joints that move a mesh, with their inverse bind matrices. A vertex's joint indices count through them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// The skin's joints, as indices into the skeleton.
    pub joints: Vec<usize>,
    /// The inverse bind matrix of each of `joints`, from the mesh's space to the joint's.
    pub inverse_binds: Vec<Matrix>,
    /// Whether the importer added this skin, after the file's own, to carry rigid meshes that none of those can.
    pub is_for_props: bool,
}

impl Skin {
    /// Creates a skin from pairs of a joint's index and its inverse bind matrix.
    pub fn new(joints: impl IntoIterator<Item = (usize, Matrix)>) -> Self {
        let (joints, inverse_binds) = joints.into_iter().unzip();
        Self { joints, inverse_binds, is_for_props: false }
    }

    /// Creates a skin of every joint, for meshes that were modelled round the rest pose.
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

/// A set of skinned triangles of one material. A point's colour is the product of `base_color`, `colors` and `texture`.
///
/// ```
/// use throng::{Mesh, Vertex};
///
/// let vertex = |position| Vertex { position, weights: [1.0, 0.0, 0.0, 0.0], ..Vertex::default() };
/// let mut mesh = Mesh::default();
/// mesh.base_color = [1.0; 4];
/// mesh.vertices = vec![vertex([0.0, 0.0, 0.0]), vertex([1.0, 0.0, 0.0]), vertex([0.0, 1.0, 0.0])];
/// mesh.triangles = vec![[0, 1, 2]];
/// mesh.compute_normals();
/// assert_eq!(mesh.vertices[0].normal, [0.0, 0.0, 1.0]);
/// mesh.check(&throng::mannequin::asset().skins, 0)?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The mesh's name, which is empty if the file gives none.
    pub name: String,
    /// The index of the [`Skin`] that moves the mesh.
    pub skin: usize,
    /// The material's colour, as linear red, green, blue and alpha. All four are 0 in a default mesh.
    pub base_color: [f32; 4],
    /// The vertices, in the bind pose.
    pub vertices: Vec<Vertex>,
    /// The triangles, each as three indices into `vertices`, counter-clockwise.
    pub triangles: Vec<[u32; 3]>,
    /// The texture coordinates of each vertex, or an empty list. (0, 0) is the image's top left, as in glTF.
    pub uvs: Vec<[f32; 2]>,
    /// The colour of each vertex, as linear red, green, blue and alpha, or an empty list.
    pub colors: Vec<[f32; 4]>,
    /// The mesh's base-colour texture, if it has one. A texture needs `uvs`.
    pub texture: Option<Texture>,
    /// How the alpha of the mesh's colour is used; by default it is ignored.
    pub alpha: Alpha,
    /// Whether the backs of the mesh's triangles show too.
    pub is_double_sided: bool,
    /// The mesh's morph targets.
    pub morphs: Vec<Morph>,
}

/// One vertex of a [`Mesh`], ready to upload.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// The vertex's position in the bind pose, in the asset's units.
    pub position: [f32; 3],
    /// The vertex's normal in the bind pose, of unit length.
    pub normal: [f32; 3],
    /// The joints that move the vertex, as indices into its mesh's [`Skin::joints`].
    pub joints: [u16; 4],
    /// The weight of each of `joints`. The four sum to 1.
    pub weights: [f32; 4],
}

impl Vertex {
    /// Sets the vertex's joints and weights to the four heaviest of some (joint, weight) pairs, scaled to sum to 1. It
    /// sorts the pairs. A vertex with no weight follows its first joint.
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
    /// Checks that the mesh's indices and counts fit one another, and an asset with these skins and that many images.
    ///
    /// # Errors
    /// Fails if an index or a count does not fit, a texture has no `uvs`, a morph's vertices do not rise, the alpha
    /// cutoff is negative, or the cutoff or a number in `uvs`, `colors` or `morphs` is not finite.
    #[doc(hidden)]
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
    /// Panics if a triangle has a corner that is not among the vertices.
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
