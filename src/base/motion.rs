//! A translation and a turn: root motion, or a place in the world.

use wide::f32x4;

use crate::base::transform::Matrix;

/// A movement in the character's own frame: a translation, then a turn about +Y.
///
/// As a world transform it is the character's position and heading.
///
/// ```
/// use throng::Motion;
///
/// let turn = Motion { yaw: std::f32::consts::FRAC_PI_2, ..Motion::NONE };
/// let ahead = Motion { translation: [0.0, 0.0, 1.0], ..Motion::NONE };
/// let [x, _, z] = turn.then(ahead).translation;
/// assert!((x - 1.0).abs() < 1e-5 && z.abs() < 1e-5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Motion {
    /// The translation along x, y and z, in the asset's units.
    pub translation: [f32; 3],
    /// The turn about +Y, in radians, counter-clockwise seen from above: a quarter turn takes +Z to +X.
    pub yaw: f32,
}

impl Motion {
    /// The motion that neither moves nor turns.
    pub const NONE: Self = Self { translation: [0.0; 3], yaw: 0.0 };

    /// Returns this movement followed by `next`, which starts from where this one ends.
    #[must_use]
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        let next = if self.yaw == 0.0 { next } else { next.turned(self.yaw) };
        Self::of(self.numbers() + next.numbers())
    }

    /// The movement that leads from `self` to `end`.
    #[inline(always)]
    pub(crate) fn towards(self, end: Self) -> Self {
        end.plus(self, -1.0).turned(-self.yaw)
    }

    /// Each of its numbers times `factor`.
    #[inline(always)]
    pub(crate) fn times(self, factor: f32) -> Self {
        Self::of(self.numbers() * factor)
    }

    /// `self + other * weight`, number by number.
    #[inline(always)]
    pub(crate) fn plus(self, other: Self, weight: f32) -> Self {
        Self::of(self.numbers() + other.numbers() * weight)
    }

    /// The same, with its translation turned about +Y.
    #[inline(always)]
    pub(crate) fn turned(self, yaw: f32) -> Self {
        self.turned_by(sin_cos(yaw))
    }

    #[inline(always)]
    pub(crate) fn turned_by(self, (sine, cosine): (f32, f32)) -> Self {
        let Self { translation: [x, y, z], yaw } = self;
        let across = f32x4::from_array([z, y, x, yaw]) * f32x4::from_array([sine, 0.0, -sine, 0.0]);
        Self::of(self.numbers() * f32x4::from_array([cosine, 1.0, cosine, 1.0]) + across)
    }

    #[inline(always)]
    fn numbers(self) -> f32x4 {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn of(numbers: f32x4) -> Self {
        bytemuck::cast(numbers)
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

/// Where a character stands in the world, and its size there.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Zeroable)]
pub(crate) struct Placement {
    pub world: Motion,
    pub scale: f32,
}

impl Default for Placement {
    fn default() -> Self {
        Self { world: Motion::NONE, scale: 1.0 }
    }
}

impl From<Motion> for Matrix {
    fn from(Motion { translation: [x, y, z], yaw }: Motion) -> Self {
        let (sine, cosine) = libm::sincosf(yaw);
        Self { rows: [[cosine, 0.0, sine, x], [0.0, 1.0, 0.0, y], [-sine, 0.0, cosine, z]] }
    }
}

/// The sine and cosine of a heading, within 3e-7 while that is within a few turns. A frame needs them for every
/// clip that turns, and `libm`'s take several times as long.
#[inline(always)]
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    /// Adding this leaves the nearest whole number in the low bits.
    const WHOLE: f32 = 12_582_912.0;
    /// The first part has few enough bits that its multiples are exact.
    const PI_IN_PARTS: [f32; 2] = [3.140_625, 9.676_536e-4];
    /// The Taylor series of both, in the square of the angle and from the highest term.
    const SERIES: [[f32; 2]; 7] = [
        [0.0, 1.0 / 479_001_600.0],
        [-1.0 / 39_916_800.0, -1.0 / 3_628_800.0],
        [1.0 / 362_880.0, 1.0 / 40_320.0],
        [-1.0 / 5_040.0, -1.0 / 720.0],
        [1.0 / 120.0, 1.0 / 24.0],
        [-1.0 / 6.0, -0.5],
        [1.0, 1.0],
    ];

    if angle.abs() < 0.1 {
        // A turn within a frame is small, and needs only the first terms.
        let square = angle * angle;
        return (angle - angle * square * (1.0 / 6.0), (1.0 - 0.5 * square) + square * square * (1.0 / 24.0));
    }
    if angle.abs() > 1e3 {
        return libm::sincosf(angle);
    }
    let shifted = angle * std::f32::consts::FRAC_1_PI + WHOLE;
    let half_turns = shifted - WHOLE;
    let rest = angle - half_turns * PI_IN_PARTS[0] - half_turns * PI_IN_PARTS[1];
    let terms = |at: usize| f32x4::from_array([SERIES[6 - at][0], SERIES[6 - at][1], 0.0, 0.0]);
    // Summed as a tree, which has a shorter chain than term by term.
    let second = f32x4::splat(rest * rest);
    let fourth = second * second;
    let low = (terms(0) + terms(1) * second) + (terms(2) + terms(3) * second) * fourth;
    let sums = low + ((terms(4) + terms(5) * second) + terms(6) * fourth) * (fourth * fourth);
    // An odd number of half turns flips both signs.
    let [sine, cosine, ..] = (sums ^ f32x4::splat(f32::from_bits(shifted.to_bits() << 31))).to_array();
    (rest * sine, cosine)
}

/// The unit quaternion of an axis times an angle in radians.
#[inline(always)]
pub(crate) fn rotation_about([x, y, z]: [f32; 3]) -> [f32; 4] {
    let angle = (x * x + y * y + z * z).sqrt();
    let (sine, cosine) = sin_cos(0.5 * angle);
    let factor = if angle > 1e-10 { sine / angle } else { 0.5 };
    [x * factor, y * factor, z * factor, cosine]
}

#[cfg(test)]
mod tests {
    #[test]
    fn sine_and_cosine_are_as_near_as_stated() {
        for angle in (-200_000..200_000).map(|step| step as f32 * 1e-4).chain([999.0, -1e6, 1e30]) {
            let ((sine, cosine), exact) = (super::sin_cos(angle), f64::from(angle).sin_cos());
            let error = (f64::from(sine) - exact.0).abs().max((f64::from(cosine) - exact.1).abs());
            assert!(error < 3e-7, "{error} at {angle}");
        }
    }
}
