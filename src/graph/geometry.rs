//! The shapes of 1D and 2D mixers.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use wide::f32x8;

use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::simd::{Lanes, Mask};

/// Points nearer than this share of the mixer's extent are the same point.
const SAME_POINT: f64 = 1e-6;
/// Directions nearer than this, in radians, are one spoke.
const SAME_DIRECTION: f32 = 1e-3;

/// Refuses points that are not finite or that coincide. `label` names a child.
pub(super) fn check_points(points: &[[f64; 2]], label: impl Fn(usize) -> String) -> Result<()> {
    for (index, point) in points.iter().enumerate() {
        let is_sound = point.iter().all(|number| number.abs() <= f64::from(limits::MAGNITUDE));
        ensure!(is_sound, Invalid, at format!("children[{index}]"), "its place is not finite, or is too far out");
    }
    let extent = points.as_flattened().iter().fold(1e-9, |extent, number| number.abs().max(extent));
    for (index, [x, y]) in points.iter().enumerate() {
        let is_same = |[a, b]: &[f64; 2]| (a - x).abs().max((b - y).abs()) <= SAME_POINT * extent;
        let twin = points[..index].iter().position(is_same);
        let place = format!("children[{index}]");
        ensure!(twin.is_none(), Invalid, at place, "{} and {} are at the same point", label(twin.unwrap_or(0)), label(index));
    }
    Ok(())
}

/// A Delaunay triangulation and its outline. Points on one line have an outline alone.
#[derive(Debug, PartialEq)]
pub(crate) struct Triangles {
    pub faces: Vec<Face>,
    pub sides: Vec<Side>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Face {
    pub corners: [usize; 3],
    pub origin: [f32; 2],
    /// Dotted with a point less the origin, they give the weights of the second and third corners.
    pub gradients: [[f32; 2]; 2],
}

#[derive(Debug, PartialEq)]
pub(crate) struct Side {
    pub ends: [usize; 2],
    pub origin: [f32; 2],
    pub along: [f32; 2],
    /// Dotted with a point less the origin, it gives the weight of the second end.
    pub gradient: [f32; 2],
}

impl Triangles {
    /// There are at least two points.
    pub(super) fn new(points: &[[f64; 2]]) -> Self {
        // Sorted and scaled first, so that neither the children's order nor their units choose the triangles.
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| {
            points[a][0].total_cmp(&points[b][0]).then(points[a][1].total_cmp(&points[b][1]))
        });
        let extent = points.as_flattened().iter().fold(0.0, |extent, number| number.abs().max(extent));
        let sorted =
            order.iter().map(|&i| delaunator::Point { x: points[i][0] / extent, y: points[i][1] / extent });
        let mesh = delaunator::triangulate(&sorted.collect::<Vec<_>>());
        let point = |index: usize| glam::DVec2::from(points[index]);

        let faces = mesh.triangles.as_chunks().0.iter().filter_map(|corners: &[usize; 3]| {
            let corners = corners.map(|corner| order[corner]);
            let [origin, second, third] = corners.map(point);
            let (u, v) = (second - origin, third - origin);
            let area = u.perp_dot(v);
            let gradients = [-v.perp() / area, u.perp() / area].map(|gradient| gradient.as_vec2().into());
            let is_sliver = area.abs() <= SAME_POINT * u.length_squared().max(v.length_squared());
            (!is_sliver).then(|| Face { corners, origin: origin.as_vec2().into(), gradients })
        });
        let faces: Vec<Face> = faces.collect();
        let edges =
            faces.iter().flat_map(|face| [0, 1, 2].map(|i| [face.corners[i], face.corners[(i + 1) % 3]]));
        let edges: Vec<[usize; 2]> = edges.collect();
        let mut outline: Vec<[usize; 2]> =
            edges.iter().copied().filter(|&[a, b]| !edges.contains(&[b, a])).collect();
        if faces.is_empty() {
            let along = point(order[order.len() - 1]) - point(order[0]);
            let spread =
                |axis: usize| points.iter().map(|p| (p[axis] - points[0][axis]).abs()).fold(0.0, f64::max);
            let axis = usize::from(spread(1) > spread(0).max(along.x.abs()));
            order.sort_by(|&a, &b| points[a][axis].total_cmp(&points[b][axis]));
            outline = order.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        }
        let sides = outline.into_iter().map(|ends| {
            let (origin, along) = (point(ends[0]), point(ends[1]) - point(ends[0]));
            let [origin, along, gradient] =
                [origin, along, along / along.length_squared()].map(|v| v.as_vec2().into());
            Side { ends, origin, along, gradient }
        });
        Self { faces, sides: sides.collect() }
    }
}

/// Children on spokes round the origin.
#[derive(Debug, PartialEq)]
pub(crate) struct Compass {
    pub centre: Option<u16>,
    /// By angle.
    pub spokes: Vec<Spoke>,
    pub angles: Vec<f32>,
    /// By the number of spokes that an angle is at or past.
    pub sectors: Vec<Sector>,
    /// Some spoke has more than one child.
    pub has_rings: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Spoke {
    /// From -pi to pi.
    pub angle: f32,
    /// Each child's distance and index, from the inside out.
    pub children: Vec<(f32, u16)>,
}

/// The angles between two neighbouring spokes.
#[derive(Debug, PartialEq)]
pub(crate) struct Sector {
    pub spokes: [usize; 2],
    pub angles: [f32; 2],
    /// The distance of each one's first child.
    pub radii: [f32; 2],
    /// If only the centre and those two can have weight: the three in order of children, each with its place in that
    /// list.
    pub corners: Option<[(u16, u8); 3]>,
}

impl Compass {
    /// There are at least two points.
    pub(super) fn new(points: &[[f64; 2]]) -> Result<Self> {
        let mut compass = Self {
            centre: None,
            spokes: Vec::new(),
            angles: Vec::new(),
            sectors: Vec::new(),
            has_rings: false,
        };
        for (index, point) in (0..).zip(points) {
            let [x, y] = point.map(|number| number as f32);
            let (angle, distance) =
                (angle(f32x8::splat(x), f32x8::splat(y)).to_array()[0], libm::sqrtf(x * x + y * y));
            let is_same = |spoke: &&mut Spoke| {
                let gap = (spoke.angle - angle).abs();
                gap.min(2.0 * PI - gap) < SAME_DIRECTION
            };
            match compass.spokes.iter_mut().find(is_same) {
                _ if distance == 0.0 => compass.centre = Some(index),
                Some(spoke) => {
                    let is_new = spoke.children.iter().all(|child| child.0 != distance);
                    ensure!(is_new, Invalid, at format!("children[{index}]"), "another child has its direction and magnitude");
                    spoke.children.push((distance, index));
                    compass.has_rings = true;
                }
                None => compass.spokes.push(Spoke { angle, children: vec![(distance, index)] }),
            }
        }
        compass.spokes.sort_by(|a, b| a.angle.total_cmp(&b.angle));
        compass.spokes.iter_mut().for_each(|spoke| spoke.children.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let (spokes, count) = (&compass.spokes, compass.spokes.len());
        let sector = |past: usize| {
            let [before, after] = [past + count - 1, past].map(|spoke| spoke % count);
            let turns = [if past == 0 { -TAU } else { 0.0 }, if past == count { TAU } else { 0.0 }];
            let angles = [spokes[before].angle + turns[0], spokes[after].angle + turns[1]];
            let [first, second] = [before, after].map(|spoke| spokes[spoke].children[0]);
            let mut corners = compass
                .centre
                .filter(|_| !compass.has_rings)
                .map(|centre| [(centre, 0), (first.1, 1), (second.1, 2)]);
            corners.iter_mut().for_each(|corners| corners.sort_unstable());
            Sector { spokes: [before, after], angles, radii: [first.0, second.0], corners }
        };
        compass.sectors = (0..=count).map(sector).collect();
        compass.angles = spokes.iter().map(|spoke| spoke.angle).collect();
        Ok(compass)
    }

    /// The most children that have weight at once.
    pub(super) fn most_weighted(&self) -> usize {
        let beside = if self.has_rings { 4 } else { 2 };
        if self.centre.is_some() {
            beside.max(3)
        } else {
            beside + self.spokes.len() - 2.min(self.spokes.len())
        }
    }
}

/// The coefficients of `atan(t) / t` in `t * t`, highest first; within 1.2e-5 for `t` up to 1.
const ANGLE_SERIES: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];

/// About `atan2(y, x)`. Spokes and inputs both use it, so that a point on a spoke gives that spoke all the weight.
#[inline(always)]
pub(crate) fn angle<L: Lanes>(x: L, y: L) -> L {
    let (across, along) = (x.magnitude(), y.magnitude());
    let t = across.min(along) / across.max(along).max(L::splat(f32::MIN_POSITIVE));
    let mut sum = L::splat(0.0);
    for term in ANGLE_SERIES {
        sum = sum * (t * t) + L::splat(term);
    }
    let quadrant = across.less_than(along).select(L::splat(FRAC_PI_2) - t * sum, t * sum);
    x.less_than(L::splat(0.0)).select(L::splat(PI) - quadrant, quadrant) ^ (y & L::splat(-0.0))
}
