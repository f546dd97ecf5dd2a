//! Folds inverse bind rotations into the clips.
//!
//! With `F` a joint's fold and `P` its parent's, clips store `P⁻¹ local F`, so the product down the
//! hierarchy is the model rotation times `F`: the skinning rotation, with no second product. Blending
//! commutes with a fixed rotation on either side, and a delta is stored as `F⁻¹ delta F`.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::base::exact::narrow;

/// How far an inverse bind matrix may be from a rotation and a uniform scale, and still fold.
const BIND_NOISE: f64 = 5e-5;

/// An inverse bind matrix that moves `pivot` to the origin, then scales and rotates.
#[derive(Clone, Copy)]
pub(crate) struct Bind {
    pub rotation: DQuat,
    pub scale: f64,
    pub pivot: DVec3,
}

impl Bind {
    pub const NONE: Self = Self { rotation: DQuat::IDENTITY, scale: 1.0, pivot: DVec3::ZERO };

    pub fn new(matrix: &DAffine3) -> Option<Self> {
        let scale = libm::cbrt(matrix.matrix3.determinant());
        if !(1e-12..1e12).contains(&scale.abs()) {
            return None;
        }
        let axes = matrix.matrix3 * (1.0 / scale);
        let rotation = DQuat::from_mat3(&axes).normalize();
        let is_similarity = DMat3::from_quat(rotation).abs_diff_eq(axes, BIND_NOISE);
        is_similarity.then(|| Self { rotation, scale, pivot: matrix.inverse().translation })
    }

    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_mat3(DMat3::from_quat(self.rotation) * self.scale)
            * DAffine3::from_translation(-self.pivot)
    }
}

/// A joint's parent's fold, and its own.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Fold(pub(super) [[f32; 4]; 2]);

impl Fold {
    pub const NONE: Self = Self([[0.0, 0.0, 0.0, 1.0]; 2]);

    pub fn own(self) -> DQuat {
        self.side(1)
    }

    pub fn of_parent(self) -> DQuat {
        self.side(0)
    }

    fn side(self, side: usize) -> DQuat {
        DQuat::from_array(self.0[side].map(f64::from))
    }

    pub fn apply(self, local: DQuat, is_delta: bool) -> DQuat {
        if self == Self::NONE { local } else { self.side(is_delta.into()).conjugate() * local * self.own() }
    }

    pub fn undo(self, stored: [f32; 4], is_delta: bool) -> [f32; 4] {
        let local =
            || self.side(is_delta.into()) * DQuat::from_array(stored.map(f64::from)) * self.own().conjugate();
        if self == Self::NONE { stored } else { narrow(local().to_array()) }
    }
}
