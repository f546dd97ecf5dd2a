//! Vectors, quaternions and matrices, one in each lane.
//!
//! They are inlined only in an optimised build. In any other, their temporaries would overflow a thread's stack.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

use super::lanes::{Eight, F32x8, GroupLanes, Lanes, Mask};
use crate::base::transform::Matrix;

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Vec3<L>(pub [L; 3]);

impl<L: Lanes> Vec3<L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn splat(&[x, y, z]: &[f32; 3]) -> Self {
        Self([L::splat(x), L::splat(y), L::splat(z)])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn dot(self, Self([x, y, z]): Self) -> L {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn cross(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[1] * z - self.0[2] * y, self.0[2] * x - self.0[0] * z, self.0[0] * y - self.0[1] * x])
    }
}

// SAFETY: each is `repr(C)` and made of `L`s alone, so it has no padding, and any bits are valid.
unsafe impl<L: Lanes> Pod for Vec3<L> {}
// SAFETY: as above.
unsafe impl<L: Lanes> Pod for Quat<L> {}
// SAFETY: as above.
unsafe impl<L: Lanes> Pod for Affine<L> {}

impl<L: Lanes> Add for Vec3<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<L: Lanes> Sub for Vec3<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<L: Lanes> Mul<L> for Vec3<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul(self, factor: L) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Quat<L> {
    pub x: L,
    pub y: L,
    pub z: L,
    pub w: L,
}

impl<L: Lanes> Quat<L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn identity() -> Self {
        Self::splat(&[0.0, 0.0, 0.0, 1.0])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn splat(&[x, y, z, w]: &[f32; 4]) -> Self {
        Self { x: L::splat(x), y: L::splat(y), z: L::splat(z), w: L::splat(w) }
    }

    /// `yes` in the lanes of `mask`, otherwise `no`.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn select(mask: L::Mask, yes: Self, no: Self) -> Self {
        Self {
            x: mask.select(yes.x, no.x),
            y: mask.select(yes.y, no.y),
            z: mask.select(yes.z, no.z),
            w: mask.select(yes.w, no.w),
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn dot(self, other: Self) -> L {
        (self.x * other.x + self.y * other.y) + (self.z * other.z + self.w * other.w)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn normalize(self) -> Self {
        self * (L::splat(1.0) / self.dot(self).sqrt())
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn conjugate(self) -> Self {
        let sign = L::splat(-0.0);
        Self { x: self.x ^ sign, y: self.y ^ sign, z: self.z ^ sign, w: self.w }
    }

    /// `self + other * weight`, with `other` negated where that is the short way.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn accumulate(self, other: Self, weight: L) -> Self {
        self + other * (weight ^ (self.dot(other) & L::splat(-0.0)))
    }

    /// Blends two unit quaternions by the short way.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn blend(self, other: Self, weight: L) -> Self {
        let signed = weight ^ (self.dot(other) & L::splat(-0.0));
        (self * (L::splat(1.0) - weight) + other * signed).normalize()
    }

    /// The columns of the rotation's matrix, times a uniform scale. `factor` is 2 over its squared length.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn axes(self, factor: L, scale: L) -> [Vec3<L>; 3] {
        let Self { x, y, z, w } = self;
        let twice = scale * factor;
        let (x2, y2, z2) = (x * twice, y * twice, z * twice);
        let (xx, yy, zz) = (x * x2, y * y2, z * z2);
        let (xy, xz, yz) = (x * y2, x * z2, y * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let rest = scale - zz;
        [
            Vec3([rest - yy, xy + wz, xz - wy]),
            Vec3([xy - wz, rest - xx, yz + wx]),
            Vec3([xz + wy, yz - wx, scale - (xx + yy)]),
        ]
    }
}

impl<L: GroupLanes> Quat<L> {
    /// Two groups side by side; with eight lanes, the first alone.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn join([x, y, z, w]: &[F32x8; 4], last: &[F32x8; 4]) -> Self {
        Self {
            x: L::join(x, &last[0]),
            y: L::join(y, &last[1]),
            z: L::join(z, &last[2]),
            w: L::join(w, &last[3]),
        }
    }

    /// Its first group and its last, which with eight lanes are the same.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn split(self) -> [[F32x8; 4]; 2] {
        let (x, y, z, w) = (self.x.split(), self.y.split(), self.z.split(), self.w.split());
        [[x[0], y[0], z[0], w[0]], [x[1], y[1], z[1], w[1]]]
    }
}

impl<E: Eight> Quat<E> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn load(group: &[F32x8; 4]) -> Self {
        Self::join(group, group)
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn store(self) -> [F32x8; 4] {
        self.split()[0]
    }
}

impl<L: Lanes> Add for Quat<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z, w: self.w + other.w }
    }
}

impl<L: Lanes> Mul<L> for Quat<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul(self, factor: L) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor, w: self.w * factor }
    }
}

impl<L: Lanes> Mul for Quat<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul(self, b: Self) -> Self {
        let a = self;
        Self {
            x: (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
            y: (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
            z: (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x),
            w: (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z),
        }
    }
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
pub(crate) struct Affine<L> {
    pub axes: [Vec3<L>; 3],
    pub origin: Vec3<L>,
}

impl<L: Lanes> Affine<L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn splat(Matrix { rows: [x, y, z] }: &Matrix) -> Self {
        Self {
            axes: [
                Vec3::splat(&[x[0], y[0], z[0]]),
                Vec3::splat(&[x[1], y[1], z[1]]),
                Vec3::splat(&[x[2], y[2], z[2]]),
            ],
            origin: Vec3::splat(&[x[3], y[3], z[3]]),
        }
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn vector(&self, Vec3([x, y, z]): Vec3<L>) -> Vec3<L> {
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn point(&self, Vec3([x, y, z]): Vec3<L>) -> Vec3<L> {
        (self.axes[0] * x + self.axes[1] * y) + (self.axes[2] * z + self.origin)
    }
}

impl<L: Lanes> Mul for Affine<L> {
    type Output = Self;

    #[cfg_attr(not(unoptimised), inline(always))]
    fn mul(self, Self { axes: [x, y, z], origin }: Self) -> Self {
        Self { axes: [self.vector(x), self.vector(y), self.vector(z)], origin: self.point(origin) }
    }
}
