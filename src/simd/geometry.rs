//! Directions and turns, one in each lane.

use super::lanes::{Lanes, Mask};
use super::math::{Quat, Vec3};

/// A vector whose square is less than this has no direction.
const SHORTEST_SQUARED: f32 = 1e-30;
/// Two directions whose sum is shorter than this are opposite.
const OPPOSITE: f32 = 3e-4;

impl<L: Lanes> Vec3<L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn zero() -> Self {
        Self([L::splat(0.0); 3])
    }

    /// `yes` in the lanes of `mask`, otherwise `no`.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn select(mask: L::Mask, Self(yes): Self, Self(no): Self) -> Self {
        Self([mask.select(yes[0], no[0]), mask.select(yes[1], no[1]), mask.select(yes[2], no[2])])
    }

    /// Axis by axis.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn times(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] * x, self.0[1] * y, self.0[2] * z])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn reciprocal(self) -> Self {
        let one = L::splat(1.0);
        Self([one / self.0[0], one / self.0[1], one / self.0[2]])
    }

    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn length(self) -> L {
        self.dot(self).sqrt()
    }

    /// Its direction, or `otherwise` if it has none; and its length.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn direction_or(self, otherwise: Self) -> (Self, L) {
        let squared = self.dot(self);
        let (length, is_short) = (squared.sqrt(), squared.less_than(L::splat(SHORTEST_SQUARED)));
        // Neither the division nor the root waits for the other.
        let direction = self * (length * (L::splat(1.0) / squared));
        // Seldom is any lane short, and the other direction then need not be worked out.
        (if is_short.bits() == 0 { direction } else { Self::select(is_short, otherwise, direction) }, length)
    }

    /// A unit vector that is perpendicular to this unit one.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn any_across(self) -> Self {
        let (Self([x, y, z]), zero) = (self, L::splat(0.0));
        let across = Self::select(
            z.magnitude().less_than(x.magnitude()),
            Self([zero - y, x, zero]),
            Self([zero, zero - z, y]),
        );
        across * (L::splat(1.0) / across.length())
    }
}

impl<L: Lanes> Quat<L> {
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn new(Vec3([x, y, z]): Vec3<L>, w: L) -> Self {
        Self { x, y, z, w }
    }

    /// Its axis, times the sine of half its angle.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn axis(self) -> Vec3<L> {
        Vec3([self.x, self.y, self.z])
    }

    /// It must have unit length.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn rotate(self, vector: Vec3<L>) -> Vec3<L> {
        let half = self.axis().cross(vector);
        let across = half + half;
        (vector + across * self.w) + self.axis().cross(across)
    }

    /// The shortest turn from one unit vector to another.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn between(from: Vec3<L>, to: Vec3<L>) -> Self {
        // The sum keeps its precision where the two are nearly opposite, and one plus their cosine would not.
        let (half_way, length) = (from + to).direction_or(from);
        let (turn, is_opposite) =
            (Self::new(from.cross(half_way), length * L::splat(0.5)), length.less_than(L::splat(OPPOSITE)));
        if is_opposite.bits() == 0 {
            return turn;
        }
        Self::select(is_opposite, Self::new(from.any_across(), L::splat(0.0)), turn)
    }

    /// About that share of a unit turn, the way round that it goes. So it does not flip as it passes a half turn.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub fn share(self, share: L) -> Self {
        Self::new(self.axis() * share, self.w * share + (L::splat(1.0) - share)).normalize()
    }
}
