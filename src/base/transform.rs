//! The plain types in which poses cross the API.

use bytemuck::{Pod, Zeroable};

/// A joint's transform relative to its parent: scale, then rotation, then translation.
///
/// ```
/// use throng::Transform;
///
/// let asset = throng::mannequin::asset();
/// let hips = &asset.skeleton.joints()[asset.skeleton.find("hips")?];
/// assert_eq!(hips.rest, Transform::from_translation([0.0, 0.97, 0.0]));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Transform {
    /// The translation along x, y and z, in the asset's units.
    pub translation: [f32; 3],
    /// The rotation, as a unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// The scale along each of the joint's own axes.
    pub scale: [f32; 3],
}

impl Transform {
    /// The transform that changes nothing, which is the default.
    pub const IDENTITY: Self =
        Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] };

    /// Creates a transform that only translates.
    pub const fn from_translation(translation: [f32; 3]) -> Self {
        Self { translation, ..Self::IDENTITY }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// An affine matrix as three rows of four, for column vectors: 48 bytes that a shader reads as they are.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Matrix {
    /// The matrix's three rows. The last number of each is the translation.
    pub rows: [[f32; 4]; 3],
}

impl Matrix {
    /// The matrix that changes nothing, which is the default.
    pub const IDENTITY: Self =
        Self { rows: [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]] };

    /// Returns the matrix's translation, which is where it takes the origin.
    pub fn translation(&self) -> [f32; 3] {
        self.rows.map(|row| row[3])
    }

    /// Returns a point transformed by the matrix, translation included.
    pub fn transform_point(&self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        self.rows.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3])
    }
}

impl Default for Matrix {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<Matrix> for glam::Mat4 {
    fn from(Matrix { rows: [x, y, z] }: Matrix) -> Self {
        Self::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose()
    }
}

impl From<glam::Mat4> for Matrix {
    /// Converts a 4x4 matrix by dropping its last row.
    fn from(matrix: glam::Mat4) -> Self {
        Self { rows: [0, 1, 2].map(|row| matrix.row(row).to_array()) }
    }
}

impl From<Transform> for glam::Mat4 {
    fn from(transform: Transform) -> Self {
        let rotation = glam::Quat::from_array(transform.rotation);
        Self::from_scale_rotation_translation(transform.scale.into(), rotation, transform.translation.into())
    }
}
