//! Where one register's worth of characters stand, and the planes of ground beneath them.

use std::ops::Range;

use crate::base::{BATCH, limits};
use crate::graph::{Graph, Input};
use crate::modifier::STEEPEST_SLOPE;
use crate::simd::{Lanes, Vec3};
use crate::state::batch::Batch;

/// The parameters of the characters from a lane on.
#[derive(Clone, Copy)]
pub(super) struct LaneGroup<'a> {
    pub batch: &'a Batch,
    pub first: usize,
}

impl LaneGroup<'_> {
    #[inline(always)]
    pub fn column<L: Lanes>(self, column: usize) -> L {
        L::read(&self.batch.parameters.columns[column].floats()[self.first..])
    }

    #[inline(always)]
    pub fn vector<L: Lanes>(self, first: usize) -> Vec3<L> {
        Vec3([self.column(first), self.column(first + 1), self.column(first + 2)])
    }

    #[inline(always)]
    pub fn input<L: Lanes>(self, input: Input) -> L {
        match input {
            Input::Constant(value) => L::splat(value),
            Input::Column(column) => self.column(column),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Standing<L> {
    pub position: Vec3<L>,
    pub scale: L,
    sine: L,
    cosine: L,
}

/// A batch's positions, and the sines and cosines of its headings.
pub(super) struct Places([[f32; BATCH]; 5]);

impl Places {
    /// A crowd that keeps no world transforms stands at the origin.
    #[inline(always)]
    pub fn new(batch: &Batch, lanes: Range<usize>) -> Self {
        let mut columns = [0.0, 0.0, 0.0, 0.0, 1.0].map(|number| [number; BATCH]);
        for (lane, world) in lanes.clone().zip(batch.worlds.get(lanes).unwrap_or_default()) {
            let [x, y, z] = world.position;
            for (column, number) in
                columns.iter_mut().zip([x as f32, y as f32, z as f32, world.sine, world.cosine])
            {
                column[lane % BATCH] = number;
            }
        }
        Self(columns)
    }
}

impl<L: Lanes> Standing<L> {
    #[inline(always)]
    pub fn new(graph: &Graph, group: LaneGroup, Places([x, y, z, sine, cosine]): &Places) -> Self {
        let (first, scale) = (group.first, group.input::<L>(graph.scale.unwrap_or(Input::ONE)));
        Self {
            position: Vec3([L::read(&x[first..]), L::read(&y[first..]), L::read(&z[first..])]),
            scale: scale.clamp(1.0 / limits::SCALE, limits::SCALE),
            sine: L::read(&sine[first..]),
            cosine: L::read(&cosine[first..]),
        }
    }

    /// Takes the x and z of a direction from the world to the character.
    #[inline(always)]
    pub fn unturn(&self, x: L, z: L) -> [L; 2] {
        [self.cosine * x - self.sine * z, self.sine * x + self.cosine * z]
    }

    #[inline(always)]
    pub fn point_to_model(&self, point: Vec3<L>) -> Vec3<L> {
        let Vec3([x, y, z]) = (point - self.position) * (L::splat(1.0) / self.scale);
        let [x, z] = self.unturn(x, z);
        Vec3([x, y, z])
    }

    /// A plane's height above the character's origin, and its slopes along the world's x and z. They are all zero
    /// unless its normal points up.
    #[inline(always)]
    pub fn plane(&self, point: Vec3<L>, Vec3([across, up, along]): Vec3<L>) -> Vec3<L> {
        let (Vec3([x, y, z]), run) = (point - self.position, L::splat(-1.0) / up);
        let slope_x = (across * run).clamp(-STEEPEST_SLOPE, STEEPEST_SLOPE);
        let slope_z = (along * run).clamp(-STEEPEST_SLOPE, STEEPEST_SLOPE);
        let plane = Vec3([y - (slope_x * x + slope_z * z), slope_x, slope_z]);
        Vec3::select(L::splat(f32::MIN_POSITIVE).less_than(up), plane, Vec3::zero())
    }
}
