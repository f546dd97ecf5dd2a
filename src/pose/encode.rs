//! Turns joints' matrices into an output's space and encoding.

use super::format::{Encoding, Format};
use super::staging::Staging;
use crate::base::motion::{Motion, Placement, sin_cos};
use crate::simd::{Affine, Lanes, MOST_LANES, Mask, Quat, Register, Vec3};

/// An axis that is shorter than this has no direction.
const SHORTEST_AXIS: f32 = 1e-18;

/// Where one register's worth of characters stand.
#[derive(Clone, Copy)]
struct Placements<L> {
    position: Vec3<L>,
    scale: L,
    /// Those of the heading, times the scale.
    sine: L,
    cosine: L,
}

impl<L: Lanes> Placements<L> {
    /// Lanes that have no placement stand at the origin.
    #[inline(always)]
    fn new(placements: &[Placement]) -> Self {
        let mut columns = [0.0, 0.0, 0.0, 1.0, 0.0, 1.0].map(|number| [number; MOST_LANES]);
        for (lane, &Placement { world, scale }) in placements.iter().take(L::WIDTH).enumerate() {
            let (Motion { translation: [x, y, z], .. }, (sine, cosine)) = (world, sin_cos(world.yaw));
            columns
                .iter_mut()
                .zip([x, y, z, scale, sine * scale, cosine * scale])
                .for_each(|(column, number)| column[lane] = number);
        }
        let [x, y, z, scale, sine, cosine] = &columns;
        Self {
            position: Vec3([L::read(x), L::read(y), L::read(z)]),
            scale: L::read(scale),
            sine: L::read(sine),
            cosine: L::read(cosine),
        }
    }

    #[inline(always)]
    fn turn(&self, Vec3([x, y, z]): Vec3<L>) -> Vec3<L> {
        Vec3([self.cosine * x + self.sine * z, self.scale * y, self.cosine * z - self.sine * x])
    }

    #[inline(always)]
    fn place(&self, Affine { axes: [x, y, z], origin }: Affine<L>) -> Affine<L> {
        Affine { axes: [self.turn(x), self.turn(y), self.turn(z)], origin: self.turn(origin) + self.position }
    }
}

/// Stages the joints of one register's worth of characters.
pub(super) struct Encoder<'a, L> {
    pub staging: Staging<'a, L>,
    encoding: Encoding,
    placement: Option<Placements<L>>,
}

impl<'a, L: Register> Encoder<'a, L> {
    #[inline(always)]
    pub fn new(staging: Staging<'a, L>, format: Format, placements: &[Placement]) -> Self {
        let placement = if format.space.is_in_world() { Some(Placements::new(placements)) } else { None };
        Self { staging, encoding: format.encoding, placement }
    }

    /// `matrix` is in model space.
    #[inline(always)]
    pub fn put(&mut self, joint: usize, matrix: Affine<L>) {
        let matrix = match &self.placement {
            Some(placement) => placement.place(matrix),
            None => matrix,
        };
        let ([Vec3(x), Vec3(y), Vec3(z)], Vec3(origin), zero) = (matrix.axes, matrix.origin, L::splat(0.0));
        match self.encoding {
            Encoding::Matrix3x4 => {
                for row in 0..3 {
                    self.staging.put(3 * joint + row, [x[row], y[row], z[row], origin[row]]);
                }
            }
            Encoding::Matrix4x4 => {
                for (column, [a, b, c]) in [x, y, z, origin].into_iter().enumerate() {
                    self.staging
                        .put(4 * joint + column, [a, b, c, if column == 3 { L::splat(1.0) } else { zero }]);
                }
            }
            Encoding::DualQuaternion | Encoding::ScaledDualQuaternion => {
                let (real, Vec3([a, b, c])) = rotation_and_scale(matrix.axes);
                let dual = Quat { x: origin[0], y: origin[1], z: origin[2], w: zero } * real * L::splat(0.5);
                let first = joint * self.encoding.floats() / 4;
                self.staging.put(first, [real.x, real.y, real.z, real.w]);
                self.staging.put(first + 1, [dual.x, dual.y, dual.z, dual.w]);
                if self.encoding == Encoding::ScaledDualQuaternion {
                    self.staging.put(first + 2, [a, b, c, zero]);
                }
            }
        }
    }
}

/// A mirror has all three scales negative. An axis of no length takes its direction from the other two.
#[inline(always)]
fn rotation_and_scale<L: Lanes>([x, y, z]: [Vec3<L>; 3]) -> (Quat<L>, Vec3<L>) {
    let sign = x.cross(y).dot(z) & L::splat(-0.0);
    let scale = [x.dot(x).sqrt() ^ sign, y.dot(y).sqrt() ^ sign, z.dot(z).sqrt() ^ sign];
    let [x, y, z] = [unit(x, scale[0]), unit(y, scale[1]), unit(z, scale[2])];
    // For whole axes, each cross product is the axis again.
    (rotation([or_else(x, y.cross(z)), or_else(y, z.cross(x)), or_else(z, x.cross(y))]), Vec3(scale))
}

#[inline(always)]
fn unit<L: Lanes>(axis: Vec3<L>, length: L) -> Vec3<L> {
    axis * length.magnitude().less_than(L::splat(SHORTEST_AXIS)).select(L::splat(0.0), L::splat(1.0) / length)
}

#[inline(always)]
fn or_else<L: Lanes>(axis: Vec3<L>, other: Vec3<L>) -> Vec3<L> {
    axis + other * axis.dot(axis).less_than(L::splat(0.5)).select(L::splat(1.0), L::splat(0.0))
}

/// The rotation that has these unit axes. Each component gives a multiple of it, and the largest is the most exact.
#[inline(always)]
fn rotation<L: Lanes>([Vec3(x), Vec3(y), Vec3(z)]: [Vec3<L>; 3]) -> Quat<L> {
    let (one, zero) = (L::splat(1.0), L::splat(0.0));
    let (xy, xz, yz) = (x[1] + y[0], z[0] + x[2], y[2] + z[1]);
    let (wx, wy, wz) = (y[2] - z[1], z[0] - x[2], x[1] - y[0]);
    let by_x = Quat { x: (one - z[2]) + (x[0] - y[1]), y: xy, z: xz, w: wx };
    let by_y = Quat { x: xy, y: (one - z[2]) - (x[0] - y[1]), z: yz, w: wy };
    let by_z = Quat { x: xz, y: yz, z: (one + z[2]) - (x[0] + y[1]), w: wz };
    let by_w = Quat { x: wx, y: wy, z: wz, w: (one + z[2]) + (x[0] + y[1]) };
    let largest = Quat::select(
        z[2].less_than(zero),
        Quat::select(y[1].less_than(x[0]), by_x, by_y),
        Quat::select((x[0] + y[1]).less_than(zero), by_z, by_w),
    );
    largest * ((one / largest.dot(largest).sqrt()) ^ (largest.w & L::splat(-0.0)))
}
