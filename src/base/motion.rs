//! A translation and a turn: root motion, or a place in the world.

use crate::base::transform::Matrix;

/// A movement in the character's own frame: a translation, then a turn about +Y.
///
/// As a world transform it is the character's position and heading.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Motion {
    /// In the asset's units.
    pub translation: [f32; 3],
    /// In radians, counter-clockwise seen from above: a quarter turn takes +Z to +X.
    pub yaw: f32,
}

impl Motion {
    /// No movement.
    pub const NONE: Self = Self { translation: [0.0; 3], yaw: 0.0 };

    /// This movement followed by `next`, which starts from where this one ends.
    #[must_use]
    #[inline]
    pub fn then(self, next: Self) -> Self {
        let [x, y, z] = turned(next.translation, self.yaw);
        let [a, b, c] = self.translation;
        Self { translation: [a + x, b + y, c + z], yaw: self.yaw + next.yaw }
    }

    /// The movement that leads from `self` to `end`.
    #[inline]
    pub(crate) fn towards(self, end: Self) -> Self {
        let step = [0, 1, 2].map(|axis| end.translation[axis] - self.translation[axis]);
        Self { translation: turned(step, -self.yaw), yaw: end.yaw - self.yaw }
    }

    /// `self + other * weight`, number by number.
    #[inline]
    pub(crate) fn plus(self, other: Self, weight: f32) -> Self {
        let translation = [0, 1, 2].map(|axis| self.translation[axis] + other.translation[axis] * weight);
        Self { translation, yaw: self.yaw + other.yaw * weight }
    }

    pub(crate) fn repeated(self, mut times: u64) -> Self {
        let (mut total, mut power) = (Self::NONE, self);
        while times > 1 {
            if times % 2 == 1 {
                total = total.then(power);
            }
            power = power.then(power);
            times /= 2;
        }
        if times == 1 { total.then(power) } else { total }
    }
}

impl From<Motion> for Matrix {
    fn from(Motion { translation: [x, y, z], yaw }: Motion) -> Self {
        let (sine, cosine) = libm::sincosf(yaw);
        Self { rows: [[cosine, 0.0, sine, x], [0.0, 1.0, 0.0, y], [-sine, 0.0, cosine, z]] }
    }
}

#[inline]
fn turned([x, y, z]: [f32; 3], yaw: f32) -> [f32; 3] {
    if yaw == 0.0 {
        return [x, y, z];
    }
    let (sine, cosine) = libm::sincosf(yaw);
    [cosine * x + sine * z, y, cosine * z - sine * x]
}
