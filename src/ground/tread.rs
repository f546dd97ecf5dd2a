//! Finds the plane that a sole rests on, from the heights under its middle and its corners.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::base::limits;

/// A sole is about this wide for its length.
const SOLE_WIDTH: f32 = 0.4;
/// A corner that is further from the sole's plane than this share of its length is over an edge.
const EDGE: f32 = 0.12;
/// No stairs are gentler than this. A point is near the middle at this share of the way to the tip.
const STAIRS_SLOPE: f32 = 0.2;
const NEAR_MIDDLE: f32 = 0.3;
/// An edge is found within the length of a sole, halved this often.
const HALVINGS: usize = 7;
/// Half way up a step, a foot is a quarter of the step higher than a ramp would have it, to clear the edge. A step
/// counts as at most this share of a leg's length.
const HIGHEST_STEP: f32 = 0.35;

/// Where a foot stands, in the world.
#[derive(Clone, Copy)]
pub(super) struct Tread {
    /// Under the middle of the footprint.
    pub middle: Vec3,
    /// Along x and z.
    pub slope: Vec2,
    /// What the foot moves by, to be clear of an edge.
    pub shift: Vec2,
}

/// A footprint, and the heights round it.
pub(super) struct Print<H> {
    pub middle: Vec2,
    /// From its middle to its tip.
    pub along: Vec2,
    pub height: H,
}

impl<H: Fn(Vec2) -> Option<f32>> Print<H> {
    /// Of the slopes to each side of its middle it takes the gentler, so an edge does not tilt it.
    #[inline]
    pub fn tread(&self) -> Option<Tread> {
        let (level, along, across) =
            ((self.height)(self.middle)?, self.along, self.along.perp() * SOLE_WIDTH);
        let corners = [[along, across], [along, -across], [-along, across], [-along, -across]];
        let rises = corners.map(|[along, across]| Some((self.height)(self.middle + along + across)? - level));
        let [a, b, c, d] = rises.map(|rise| rise.unwrap_or(0.0));
        let gentler = |axis: Vec2, ahead: f32, behind: f32| {
            axis * (0.5 * ahead.clamp((-behind).min(0.0), (-behind).max(0.0)) / axis.length_squared())
        };
        let slope = gentler(along, a + b, c + d) + gentler(across, a + c, b + d);
        let slope = if self.is_on_slope(level, slope) { slope } else { Vec2::ZERO };
        let mut tread =
            Tread { middle: Vec3::new(self.middle.x, level, self.middle.y), slope, shift: Vec2::ZERO };
        // A corner with no ground counts as over a drop.
        let gap = |corner: usize| {
            rises[corner].map_or(f32::MIN, |rise| rise - slope.dot(corners[corner][0] + corners[corner][1]))
        };
        let (gaps, edge) = ([0, 1, 2, 3].map(gap), 2.0 * EDGE * along.length());
        if gaps.iter().any(|gap| gap.abs() > edge) {
            // A tread may be shorter than the sole. It then hangs over the drop, as that is cleared first.
            for side in [-1.0, 1.0] {
                corners.into_iter().for_each(|corner| self.clear(&mut tread, corner, side * edge));
            }
        }
        let is_sound =
            tread.middle.abs().max_element() <= limits::MAGNITUDE && slope.length() <= limits::MAGNITUDE;
        is_sound.then_some(tread)
    }

    /// A sole across two edges of stairs has the corners of one on a slope. A point near its middle tells them apart.
    #[inline]
    fn is_on_slope(&self, level: f32, slope: Vec2) -> bool {
        if slope.length_squared() < STAIRS_SLOPE * STAIRS_SLOPE {
            return true;
        }
        let uphill = slope * (NEAR_MIDDLE * self.along.length() / slope.length());
        let share = (self.height)(self.middle + uphill).map(|height| (height - level) / slope.dot(uphill));
        share.is_some_and(|share| (0.5..1.5).contains(&share))
    }

    /// Shifts a tread the shorter way, along the sole or across it, until a corner is no further from its plane than
    /// `edge`. That is negative for a drop.
    #[cold]
    fn clear(&self, tread: &mut Tread, corner: [Vec2; 2], edge: f32) {
        let is_over = |back: Vec2| {
            let offset = tread.shift + corner[0] + corner[1] - back;
            let gap = (self.height)(self.middle + offset)
                .map(|height| height - tread.middle.y - tread.slope.dot(offset));
            gap.map_or(edge < 0.0, |gap| gap / edge > 1.0)
        };
        if !is_over(Vec2::ZERO) {
            return;
        }
        let least_back = |axis: Vec2| {
            let halve = |[over, clear]: [f32; 2], _| {
                let between = over.midpoint(clear);
                if is_over(axis * between) { [between, clear] } else { [over, between] }
            };
            (!is_over(axis * 2.0)).then(|| axis * (0..HALVINGS).fold([0.0, 2.0], halve)[1])
        };
        let backs = corner.into_iter().filter_map(least_back);
        let back = backs.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
        tread.shift -= back;
    }
}

impl Tread {
    /// It bulges as a hill with the two slopes would, and arches over whatever step is left.
    #[inline]
    pub fn towards(self, to: Self, swing: f32, leg_length: f32) -> Self {
        let way = to.middle - self.middle;
        let bulge = 0.5 * (self.slope - to.slope).dot(way.xz());
        let step = (way.y - self.slope.midpoint(to.slope).dot(way.xz())).abs().min(HIGHEST_STEP * leg_length);
        let middle = self.middle + way * swing + Vec3::Y * (swing * (1.0 - swing) * (bulge + step));
        Self { middle, slope: self.slope.lerp(to.slope, swing), shift: self.shift.lerp(to.shift, swing) }
    }
}
