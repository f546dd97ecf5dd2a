//! The rotations of one group of joints, two components to a register.

use std::ops::{Add, Mul};

use super::lanes::{F32x8, Halves, Pairs};

/// Eight quaternions. It fills sixteen lanes with one group, so a clip may move any number of groups.
///
/// Each method gives the bits of [`Quat`](super::Quat)'s. A factor has to be the same in both its halves.
#[derive(Clone, Copy)]
pub(crate) struct GroupQuat<H> {
    xy: H,
    zw: H,
}

impl<H: Halves> GroupQuat<H> {
    #[inline(always)]
    pub fn load(from: &[F32x8; 4]) -> Self {
        let [xy, zw] = bytemuck::cast_ref::<_, [[F32x8; 2]; 2]>(from);
        Self { xy: H::load(xy), zw: H::load(zw) }
    }

    #[inline(always)]
    pub fn unpack([xy, zw]: &[Pairs; 2]) -> Self {
        Self { xy: H::unpack(xy), zw: H::unpack(zw) }
    }

    #[inline(always)]
    pub fn store(self) -> [F32x8; 4] {
        bytemuck::cast([self.xy.store(), self.zw.store()])
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> H {
        (self.xy * other.xy).sum() + (self.zw * other.zw).sum()
    }

    /// `self + other * weight`, with `other` negated where that is the short way.
    #[inline(always)]
    pub fn accumulate(self, other: Self, weight: H) -> Self {
        self + other * (weight ^ (self.dot(other) & H::splat(-0.0)))
    }

    /// [`GroupQuat::accumulate`] for an `other` that carries its weight already.
    #[inline(always)]
    pub fn plus_nearer(self, other: Self) -> Self {
        let sign = self.dot(other) & H::splat(-0.0);
        self + Self { xy: other.xy ^ sign, zw: other.zw ^ sign }
    }
}

impl<H: Halves> Add for GroupQuat<H> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { xy: self.xy + other.xy, zw: self.zw + other.zw }
    }
}

impl<H: Halves> Mul<H> for GroupQuat<H> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: H) -> Self {
        Self { xy: self.xy * factor, zw: self.zw * factor }
    }
}
