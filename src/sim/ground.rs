//! Takes in the host's ground, a batch at a time.
//!
//! A foot's ground is a plane in the world, so it stays right as the character and the foot move over it. Only a
//! sudden change of plane is smoothed, and so a steady slope has no lag.

use bytemuck::{Pod, Zeroable};

use super::standing::{LaneGroup, Places, Standing};
use crate::base::BATCH;
use crate::graph::schema::{ParameterSet, Schema};
use crate::graph::{FootColumns, GroundColumns};
use crate::rig::Parts;
use crate::simd::{Backend, GroupLanes, Kernel, Lanes, Mask, Vec3, prefetch};
use crate::state::batch::Batch;

/// The crouch heads for the depth of the lowest step until it is this share of the way there. So it outlasts a step.
const CROUCH_REACHED: f32 = 0.9;
/// It then heads for this share of itself, until a foot is as low again or the ground is even.
const CROUCH_KEPT: f32 = 0.6;
/// A character that has gone further than this many legs' lengths since its last ground has been put there.
const TELEPORT: f32 = 3.0;
/// A foot counts for the crouch within about this share of either end of its swing.
const NEARLY_PLANTED: f32 = 0.05;

/// The ground under one foot, as a ray that is cast down finds it. It stands for the whole plane.
///
/// It is in the world, or relative to the character if its crowd
/// [keeps no world transforms](crate::Crowd::keep_world_transforms).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ground {
    /// The point on the ground under the foot, whose y is the ground's height.
    pub point: [f32; 3],
    /// The ground's normal, which need not have unit length. Unless it points upwards, there is no ground.
    pub normal: [f32; 3],
}

impl Ground {
    /// The value for no ground, on which a foot goes back to its animation.
    pub const NONE: Self = Self { point: [0.0; 3], normal: [0.0; 3] };

    /// Returns level ground at a height.
    pub const fn level(height: f32) -> Self {
        Self { point: [0.0, height, 0.0], normal: [0.0, 1.0, 0.0] }
    }
}

/// For each lane, a [`Ground`] and the x and z of its foot's shift.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Grounds {
    planes: [[f32; BATCH]; 6],
    shifts: [[f32; BATCH]; 2],
}

impl Grounds {
    #[inline(always)]
    pub fn set(&mut self, lane: usize, ground: Ground, shift: [f32; 2]) {
        let numbers: [f32; 6] = bytemuck::cast(ground);
        self.planes.iter_mut().zip(numbers).for_each(|(column, number)| column[lane % BATCH] = number);
        self.shifts.iter_mut().zip(shift).for_each(|(column, number)| column[lane % BATCH] = number);
    }

    /// The points and the normals from a lane on.
    #[inline(always)]
    fn read<L: Lanes>(&self, first: usize) -> [Vec3<L>; 2] {
        let [x, y, z, across, up, along] = &self.planes;
        [
            Vec3([L::read(&x[first..]), L::read(&y[first..]), L::read(&z[first..])]),
            Vec3([L::read(&across[first..]), L::read(&up[first..]), L::read(&along[first..])]),
        ]
    }
}

/// Gives each foot of a batch its ground.
///
/// `continued` has, for a ground that changes as its foot swings, what that would be had the foot not moved on. Only
/// the difference from that is sudden.
pub(crate) fn write(
    rig: &Parts,
    simd: Backend,
    batch: &mut Batch,
    grounds: &[Grounds],
    continued: &[Grounds],
) {
    if let Some(columns) = &rig.graph.modifiers.ground {
        simd.run(Writing { rig, columns, batch, grounds, continued });
    }
}

/// Asks for the ground that a batch has, which poses have pushed out of the caches.
pub(crate) fn prefetch_columns(rig: &Parts, batch: &Batch) {
    prefetch(&batch.worlds);
    for foot in rig.graph.modifiers.ground.iter().flat_map(|ground| &ground.feet) {
        [foot.point, foot.normal, foot.lag]
            .into_iter()
            .for_each(|first| prefetch(&batch.parameters.columns[first..first + 3]));
    }
}

struct Writing<'a> {
    rig: &'a Parts,
    columns: &'a GroundColumns,
    batch: &'a mut Batch,
    grounds: &'a [Grounds],
    continued: &'a [Grounds],
}

impl Kernel for Writing<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let Self { rig, columns, batch, grounds, continued } = self;
        let places = Places::new(batch, 0..batch.len);
        for first in (0..batch.len).step_by(L::WIDTH) {
            let group = LaneGroup { batch, first };
            let standing = Standing::<L>::new(&rig.graph, group, &places);
            let Vec3([x, fall, z]) = group.vector(columns.position) - standing.position;
            // A character that is new, or has been put somewhere else, has nothing to ease from.
            let (far, is_given) = (
                standing.scale * L::splat(TELEPORT * columns.leg_length),
                group.column(columns.feet[0].normal + 1),
            );
            let eases = L::splat(-0.5).less_than(is_given) & (x * x + z * z).less_than(far * far);
            let mut writer = GroupWriter { schema: &rig.schema, columns, batch, first, standing, eases };
            writer.store_vector(columns.position, standing.position);
            writer.write(grounds, if continued.is_empty() { grounds } else { continued }, fall);
        }
    }
}

/// Writes the ground of one register's worth of characters.
struct GroupWriter<'a, L: Lanes> {
    schema: &'a Schema,
    columns: &'a GroundColumns,
    batch: &'a mut Batch,
    first: usize,
    standing: Standing<L>,
    /// The lanes in which a sudden change is smoothed.
    eases: L::Mask,
}

/// One foot's ground, as heights above its character's origin.
struct Heights<L> {
    at_origin: L,
    /// Where it bears the foot.
    at_foot: L,
    /// How far it has suddenly gone down.
    fall: L,
}

impl<L: Lanes> GroupWriter<'_, L> {
    /// `fall` is how far the characters themselves have gone down.
    #[inline(always)]
    fn write(&mut self, grounds: &[Grounds], continued: &[Grounds], fall: L) {
        let (feet, zero) = (&self.columns.feet, L::splat(0.0));
        let (mut lowest, mut highest, mut mean, mut shared_fall) =
            (L::splat(f32::MAX), L::splat(f32::MIN), zero, fall);
        for ((&columns, ground), continued) in feet.iter().zip(grounds).zip(continued) {
            self.write_shift(columns, ground, continued);
            let Heights { at_origin, at_foot, fall } = self.write_plane(columns, ground, continued);
            (lowest, highest) = (lowest.min(at_foot), highest.max(at_foot));
            mean = mean + at_origin * L::splat(1.0 / feet.len() as f32);
            shared_fall = fall.max(shared_fall.min(zero)).min(shared_fall.max(zero));
        }
        // What the character and all its ground have done together, as in a lift, is not sudden to it.
        for columns in feet {
            let lag = self.group().vector(columns.lag) - Vec3([shared_fall, zero, zero]);
            self.store(columns.lag, lag.0[0]);
            self.wake(columns.lag_bit, lag.dot(lag));
        }
        self.write_crouch((mean - lowest) / self.standing.scale, lowest.less_than(highest));
    }

    #[inline(always)]
    fn write_plane(&mut self, columns: FootColumns, ground: &Grounds, continued: &Grounds) -> Heights<L> {
        let (group, standing, zero) = (self.group(), self.standing, L::splat(0.0));
        let ([point, normal], [continued_point, continued_normal]) =
            (ground.read(self.first), continued.read(self.first));
        let (plane, reach) = (standing.plane(point, normal), standing.scale * L::splat(self.columns.reach));
        let is_there = zero.less_than(normal.0[1]) & plane.0[0].magnitude().less_than(reach);
        let continued =
            Vec3::select(is_there, standing.plane(continued_point, continued_normal), Vec3::zero());
        let old = standing.plane(group.vector(columns.point), group.vector(columns.normal));
        let eases = self.eases & old.0[0].magnitude().less_than(reach + reach);
        let change = Vec3::select(eases, old - continued, Vec3::zero());
        let (lag, swing) = (
            Vec3::select(eases, group.vector(columns.lag) + change, change),
            group.column::<L>(columns.swing),
        );
        self.store_vector(columns.point, point);
        self.store_vector(columns.normal, Vec3::select(is_there, normal, Vec3::zero()));
        self.store_vector(columns.lag, lag);

        let (Vec3([x, y, z]), at_origin) = (point - standing.position, is_there.select(plane.0[0], zero));
        let is_planted = (swing * (L::splat(1.0) - swing)).less_than(L::splat(NEARLY_PLANTED));
        let bears = is_there & is_planted & (x * x + z * z).less_than(reach * reach);
        Heights { at_origin, at_foot: bears.select(y, at_origin), fall: change.0[0] }
    }

    /// What is seen moves at once by all that is not sudden, and is smoothed the rest of the way.
    #[inline(always)]
    fn write_shift(&mut self, columns: FootColumns, ground: &Grounds, continued: &Grounds) {
        let entry = &self.schema.entries[columns.shift];
        for axis in 0..2 {
            let (shift, seen) = (L::read(&ground.shifts[axis][self.first..]), entry.seen().column + axis);
            let lag = self.group().column::<L>(seen) - L::read(&continued.shifts[axis][self.first..]);
            let lag = self.eases.select(lag, L::splat(0.0));
            self.store(entry.written.column + axis, shift);
            self.store(seen, shift + lag);
            self.wake(entry.bit, lag);
        }
    }

    /// `depth` is how far the lowest foot is beneath the middle of the ground, in model units.
    #[inline(always)]
    fn write_crouch(&mut self, depth: L, is_uneven: L::Mask) {
        let (entry, group) = (&self.schema.entries[self.columns.crouch], self.group());
        let (seen, held) = (group.column::<L>(entry.seen().column), group.column::<L>(entry.written.column));
        let kept = seen.less_than(held * L::splat(CROUCH_REACHED)).select(held, seen * L::splat(CROUCH_KEPT));
        let wanted = (is_uneven & self.eases).select(kept, L::splat(0.0)).max(depth);
        let seen = self.eases.select(seen, wanted);
        self.store(entry.written.column, wanted);
        self.store(entry.seen().column, seen);
        self.wake(entry.bit, wanted - seen);
    }

    /// Has the next step smooth a parameter, if any lane has some way to go.
    #[inline(always)]
    fn wake(&mut self, bit: ParameterSet, gap: L) {
        if L::splat(0.0).less_than(gap.magnitude()).bits() != 0 {
            self.batch.parameters.active |= bit;
        }
    }

    #[inline(always)]
    fn group(&self) -> LaneGroup<'_> {
        LaneGroup { batch: self.batch, first: self.first }
    }

    #[inline(always)]
    fn store(&mut self, column: usize, numbers: L) {
        numbers.write(&mut self.batch.parameters.columns[column].floats_mut()[self.first..]);
    }

    #[inline(always)]
    fn store_vector(&mut self, first_column: usize, Vec3(parts): Vec3<L>) {
        for (axis, part) in parts.into_iter().enumerate() {
            self.store(first_column + axis, part);
        }
    }
}
