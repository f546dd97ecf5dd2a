//! Makes a retargeted body's feet do on the floor what the source's do.
//!
//! With its limbs pointing the same way, a body with another shin, foot or pelvis has its feet elsewhere. Two things
//! mend that, and neither turns a bone. Its travel is scaled to its own stride, and in each pose the whole body is
//! moved by what its supporting foot is still off.

use glam::{DQuat, DVec3};

use super::body::Body;
use crate::humanoid::part::{BodySide, Bone, Part};

/// As shares of a leg's length: a point that is this much higher than the lowest gives about a third of the support,
const SUPPORT: f64 = 0.025;
/// and no foot gives any if all are this high.
const AIRBORNE: f64 = 0.6;
/// The height follows the lowest point more closely than that, so that no foot sinks.
const CONTACT: f64 = 0.006;
/// Feet that move slower than about this many legs' lengths a second say little of the stride.
const SLOW: f64 = 0.15;
/// The least and the greatest stride, against the ratio of the legs' lengths.
const STRIDES: [f64; 2] = [0.6, 1.6];
/// Poses are measured this many times a second, and their shifts are averaged with these weights.
pub(super) const RATE: f64 = 30.0;
const SMOOTHING: [f64; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// A captured floor is level within this share of a leg's length.
const UNEVEN: f64 = 0.12;
/// A clip is a loop if its ends' shifts are within this share of a leg's length.
const SAME_SHIFT: f64 = 1e-3;

/// A point of one body's foot.
#[derive(Clone, Copy)]
struct Point {
    joint: usize,
    /// From the joint, in the T pose.
    offset: DVec3,
    /// Where it is when the body stands, from its ground's origin, with +Y up and facing +Z.
    home: DVec3,
}

impl Point {
    /// The ankle or the toes. A foot with no joint for its toes has them where its bone ends.
    fn new(body: &Body, side: BodySide, bone: Bone) -> Option<Self> {
        let (own, ankle) = (Part::Limb(side, bone), Part::Limb(side, Bone::Foot));
        let (part, offset) = match (body.parts[own], body.parts[ankle]?) {
            (Some(_), _) => (own, DVec3::ZERO),
            (None, foot) => {
                (ankle, body.frames[foot].conjugate() * (body.rest().bone_end(foot)? - body.tree.at(foot)))
            }
        };
        let home = body.t_pose_place(part) + offset - DVec3::Y * body.t_pose_place(ankle).y;
        Some(Self { joint: body.parts[part]?, offset, home })
    }
}

/// Where a joint is, and its frame: from its body's origin, with +Y up and facing +Z.
pub(super) type Placing = (DVec3, DQuat);

pub(super) struct Footing {
    /// Each has the source's point, the target's, and the target's foot.
    contacts: Vec<(Point, Point, usize)>,
    scale: f64,
    leg_length: f64,
}

impl Footing {
    pub fn new(source: &Body, target: &Body) -> Self {
        let bones = BodySide::BOTH.into_iter().flat_map(|side| [(side, Bone::Foot), (side, Bone::Toes)]);
        let contacts = bones.filter_map(|(side, bone)| {
            let foot = target.parts[Part::Limb(side, Bone::Foot)]?;
            Some((Point::new(source, side, bone)?, Point::new(target, side, bone)?, foot))
        });
        let (scale, leg_length) = (target.leg_length / source.leg_length, target.leg_length);
        Self { contacts: contacts.collect(), scale, leg_length }
    }

    /// From the placings of each body's joints, and where the legs start in each.
    pub fn measure(
        &self,
        source: impl Fn(usize) -> Placing,
        target: impl Fn(usize) -> Placing,
        hips: [DVec3; 2],
    ) -> Feet {
        let measure = |&(theirs, ours, foot): &(Point, Point, usize)| {
            // A planted foot keeps its heading, so the two bodies' difference in stance is constant in its space.
            let left = (target(foot).1 * DVec3::X).with_y(0.0);
            let from_home = |Point { offset, home, .. }: Point, (at, frame): Placing| {
                let home = left * home.x + DVec3::Y * home.y + left.cross(DVec3::Y) * home.z;
                (at + frame * offset - home) / self.leg_length
            };
            [from_home(theirs, source(theirs.joint)) * self.scale, from_home(ours, target(ours.joint))]
        };
        let hips = [hips[0] * self.scale, hips[1]].map(|hips| hips / self.leg_length);
        Feet { points: self.contacts.iter().map(measure).collect(), hips }
    }
}

/// One pose's feet and hips, the source's first, in lengths of each body's own leg.
pub(super) struct Feet {
    /// Each from where it is when the body stands.
    points: Vec<[DVec3; 2]>,
    hips: [DVec3; 2],
}

impl Feet {
    fn lowest(&self, body: usize) -> f64 {
        soft_least(self.points.iter().map(|point| point[body].y))
    }

    /// From 1 while the source is on the floor, to 0 high above it.
    fn nearness(&self) -> f64 {
        let nearness = 1.0 - (self.lowest(0) / AIRBORNE).clamp(0.0, 1.0);
        nearness * nearness * (3.0 - 2.0 * nearness)
    }

    /// How much of the source's weight each point may be bearing, if the floor were at that height.
    fn supports(&self, floor: f64) -> impl Iterator<Item = f64> + Clone {
        self.points.iter().map(move |[own, _]| libm::exp((floor - own.y).min(0.0) / SUPPORT))
    }

    /// What the target is to be moved by, once its travel is scaled by `stride`.
    fn shift(&self, stride: f64) -> DVec3 {
        let (supports, extra) = (self.supports(self.lowest(0)), self.hips[0] * (stride - 1.0));
        let gaps = self
            .points
            .iter()
            .zip(supports.clone())
            .map(|(&[wanted, reached], support)| (wanted * stride - reached - extra) * support);
        let gap = (gaps.sum::<DVec3>() / supports.sum::<f64>()).with_y(self.lowest(0) - self.lowest(1));
        Some(gap * self.nearness()).filter(|shift| shift.is_finite()).unwrap_or_default()
    }
}

/// What a whole clip needs for its feet.
pub(super) struct Footwork {
    /// What its travel along the floor is scaled by, beyond the ratio of the legs.
    pub stride: f64,
    /// Evenly over the clip, in lengths of the target's leg.
    shifts: Vec<DVec3>,
}

impl Footwork {
    /// From two or more poses, evenly over a clip of that length. With `finds_floor`, the floor is where this clip's
    /// feet come down, as a captured one rises and falls over a take.
    pub fn new(poses: &[Feet], length: f64, finds_floor: bool) -> Self {
        let last = poses.len() - 1;
        let stride = stride(poses, length / last as f64);
        let mut heights: Vec<f64> = poses.iter().map(|pose| pose.lowest(0)).collect();
        heights.sort_unstable_by(f64::total_cmp);
        let floor =
            Some(heights[last / 10]).filter(|floor| finds_floor && floor.abs() < UNEVEN).unwrap_or(0.0);
        let exact: Vec<DVec3> = poses.iter().map(|pose| pose.shift(stride) - DVec3::Y * floor).collect();
        // The body would jerk as one foot takes over from the other. A loop is smoothed across its seam, and
        // any other clip keeps its ends, so that the next can follow on.
        let is_loop = exact[0].distance(exact[last]) < SAME_SHIFT;
        let beyond = |index: isize| {
            let end = index.clamp(0, last as isize);
            let within = (2 * end - index).clamp(0, last as isize);
            if is_loop {
                exact[index.rem_euclid(last as isize) as usize]
            } else {
                2.0 * exact[end as usize] - exact[within as usize]
            }
        };
        let smoothed =
            |index: isize| (index - 2..).zip(SMOOTHING).map(|(index, weight)| beyond(index) * weight).sum();
        Self { stride, shifts: (0..=last as isize).map(smoothed).collect() }
    }

    /// At a share of the way through the clip.
    pub fn shift(&self, share: f64) -> DVec3 {
        let place = share * (self.shifts.len() - 1) as f64;
        let before = (place as usize).min(self.shifts.len() - 2);
        self.shifts[before].lerp(self.shifts[before + 1], place - before as f64)
    }
}

/// How far the target's planted feet carry it, against the source's and the ratio of their legs. A large foot that
/// rolls from heel to toe adds to a short leg's stride. The poses are `seconds` apart.
fn stride(poses: &[Feet], seconds: f64) -> f64 {
    let (mut together, mut alone) = (0.0, 0.0);
    for (before, after) in poses.iter().zip(&poses[1..]) {
        let floor = before.lowest(0).min(after.lowest(0));
        for (point, (first, second)) in before.supports(floor).zip(after.supports(floor)).enumerate() {
            let from_hips =
                |feet: &Feet, body: usize| (feet.points[point][body] - feet.hips[body]).with_y(0.0);
            let [theirs, ours] =
                [0, 1].map(|body| (from_hips(after, body) - from_hips(before, body)) / seconds);
            let weight = first * second * before.nearness();
            together += weight * (theirs.dot(ours) + SLOW * SLOW);
            alone += weight * (theirs.dot(theirs) + SLOW * SLOW);
        }
    }
    Some(together / alone)
        .filter(|stride| stride.is_finite())
        .map_or(1.0, |stride| stride.clamp(STRIDES[0], STRIDES[1]))
}

/// The least height, without a corner where another becomes the least.
fn soft_least(heights: impl Iterator<Item = f64> + Clone) -> f64 {
    let least = heights.clone().fold(f64::INFINITY, f64::min);
    least - CONTACT * libm::log(heights.map(|height| libm::exp((least - height) / CONTACT)).sum())
}
