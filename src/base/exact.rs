//! Double-precision transforms for import and compilation. Trigonometry comes from `libm`, so the
//! results are the same bits on every platform.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::base::transform::{Matrix, Transform};

/// A [`Transform`] in double precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Exact {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Exact {
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// Splits a matrix with perpendicular columns, of which any may be zero.
    pub fn split(&DAffine3 { matrix3: matrix, translation }: &DAffine3) -> Self {
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| matrix.col(b).length_squared().total_cmp(&matrix.col(a).length_squared()));
        let mut axes = [DVec3::X, DVec3::Y, DVec3::Z];
        let first = matrix.col(order[0]).normalize_or(axes[order[0]]);
        let second =
            matrix.col(order[1]).reject_from_normalized(first).normalize_or(first.any_orthonormal_vector());
        (axes[order[0]], axes[order[1]]) = (first, second);
        axes[order[2]] = axes[(order[2] + 1) % 3].cross(axes[(order[2] + 2) % 3]);
        // A mirror goes to x, as other tools have it, so that tracks made with them still fit.
        if order[2] != 0 && axes[order[2]].dot(matrix.col(order[2])) < 0.0 {
            (axes[0], axes[order[2]]) = (-axes[0], -axes[order[2]]);
        }
        let scale = DVec3::from_array([0, 1, 2].map(|axis| axes[axis].dot(matrix.col(axis))));
        let rotation = DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).normalize();
        Self { translation, rotation, scale }
    }

    /// The same matrix, written with a half turn about `axis` and the other two scales negated.
    pub fn with_half_turn(&self, axis: Option<DVec3>) -> Self {
        let Some(axis) = axis else { return *self };
        let half_turn = DQuat::from_vec4(axis.extend(0.0));
        Self { rotation: self.rotation * half_turn, scale: self.scale * (2.0 * axis - 1.0), ..*self }
    }

    /// The additive delta that takes `reference` to `self`.
    pub fn relative_to(&self, reference: &Self) -> Self {
        Self {
            translation: self.translation - reference.translation,
            rotation: reference.rotation.conjugate() * self.rotation,
            scale: DVec3::select(
                reference.scale.cmpeq(DVec3::ZERO),
                DVec3::ONE,
                self.scale / reference.scale,
            ),
        }
    }

    pub fn plus(&self, delta: &Self) -> Self {
        Self {
            translation: self.translation + delta.translation,
            rotation: self.rotation * delta.rotation,
            scale: self.scale * delta.scale,
        }
    }
}

impl From<Transform> for Exact {
    fn from(transform: Transform) -> Self {
        Self {
            translation: vector(transform.translation),
            rotation: DQuat::from_array(transform.rotation.map(f64::from)).normalize(),
            scale: vector(transform.scale),
        }
    }
}

impl From<Exact> for Transform {
    fn from(exact: Exact) -> Self {
        Self {
            translation: narrow(exact.translation.to_array()),
            rotation: narrow(exact.rotation.to_array()),
            scale: narrow(exact.scale.to_array()),
        }
    }
}

/// The axis for [`Exact::with_half_turn`] that gives `scale` the signs of `like`, if one does.
pub(crate) fn half_turn_between(scale: DVec3, like: DVec3) -> Option<DVec3> {
    let differs = (scale * like).cmplt(DVec3::ZERO);
    (differs.bitmask().count_ones() == 2).then(|| DVec3::select(differs, DVec3::ZERO, DVec3::ONE))
}

pub(crate) fn vector(numbers: [f32; 3]) -> DVec3 {
    DVec3::from_array(numbers.map(f64::from))
}

pub(crate) fn narrow<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|number| number as f32)
}

pub(crate) fn affine(matrix: &Matrix) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| matrix.rows.map(|row| f64::from(row[column]))))
}

pub(crate) fn matrix(affine: &DAffine3) -> Matrix {
    let columns = affine.to_cols_array_2d();
    Matrix { rows: [0, 1, 2].map(|row| columns.map(|column| column[row] as f32)) }
}

pub(crate) fn axes(affine: &DAffine3) -> [DVec3; 3] {
    [affine.matrix3.x_axis, affine.matrix3.y_axis, affine.matrix3.z_axis]
}

/// The rotation in a matrix, whatever its scale.
pub(crate) fn rotation(matrix: DMat3) -> DQuat {
    Exact::split(&DAffine3::from_mat3(matrix)).rotation
}

/// Each of a joint's axes in both matrices, of unit length.
pub(crate) fn axis_pairs(model: &DAffine3, other: &DAffine3) -> impl Iterator<Item = (DVec3, DVec3)> + use<> {
    let [now, then] = [model, other].map(|matrix| axes(matrix).map(DVec3::normalize_or_zero));
    now.into_iter().zip(then)
}

/// The cosine of the angle by which the direction that is up in `other` leans in `model`.
pub(crate) fn tilt_cosine(model: &DAffine3, other: &DAffine3) -> f64 {
    axis_pairs(model, other).map(|(now, then)| now.y * then.y).sum()
}

/// The length of the longest axis.
pub(crate) fn largest_scale(affine: &DAffine3) -> f64 {
    axes(affine).iter().map(|axis| axis.length_squared()).fold(0.0, f64::max).sqrt()
}

/// `rotation` or its negation, whichever is nearer to `other`.
pub(crate) fn nearer_sign(rotation: DQuat, other: DQuat) -> DQuat {
    if rotation.dot(other) < 0.0 { -rotation } else { rotation }
}

/// Interpolates unit quaternions at constant speed, by the short way.
pub(crate) fn slerp(from: DQuat, to: DQuat, fraction: f64) -> DQuat {
    let to = nearer_sign(to, from);
    let cosine = from.dot(to);
    if cosine > 1.0 - 1e-6 {
        return (from * (1.0 - fraction) + to * fraction).normalize();
    }
    let angle = libm::acos(cosine);
    (from * libm::sin((1.0 - fraction) * angle) + to * libm::sin(fraction * angle)).normalize()
}
