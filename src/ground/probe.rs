//! Asks for the host's heights at footprints, and makes each foot's ground of them.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::footprints::Footprints;
use super::strides::Stride;
use super::tread::{Print, Tread};
use crate::base::limits;
use crate::graph::GroundColumns;
use crate::recipe::Task;
use crate::rig::Parts;
use crate::sim::ground::{self, Ground, Grounds};
use crate::sim::recipe;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::world::World;

/// A sole keeps this share of its length clear of an edge at each end, as it rolls and slides a little.
const MARGIN: f32 = 0.06;
/// A sole is at least this share of a leg's length long, even where it is seen end on.
const SHORTEST_SOLE: f32 = 0.05;
/// A step that rises by more than this many times its length is up a wall, and no foot takes it.
const STEEPEST_STEP: f32 = 1.5;

/// One thread's working memory for the ground.
pub(crate) struct GroundScratch {
    /// By foot.
    pub grounds: Vec<Grounds>,
    continued: Vec<Grounds>,
    tasks: Vec<Task>,
}

impl GroundScratch {
    pub fn new(rig: &Parts) -> Self {
        let feet = rig.graph.modifiers.ground.as_ref().map_or(0, |ground| ground.feet.len());
        let (grounds, continued) = (bytemuck::zeroed_vec(feet), bytemuck::zeroed_vec(feet));
        Self { grounds, continued, tasks: Vec::with_capacity(rig.graph.cost.tasks) }
    }
}

pub(crate) struct Probe<'a, H> {
    pub rig: &'a Parts,
    pub columns: &'a GroundColumns,
    pub footprints: &'a Footprints,
    pub height: H,
}

impl<H: Fn([f32; 3]) -> Option<f32>> Probe<'_, H> {
    /// Gives every foot of a batch its ground.
    pub fn follow(&self, simd: Backend, batch: &mut Batch, scratch: &mut GroundScratch) {
        for lane in 0..batch.len {
            scratch.tasks.clear();
            recipe::write_pose(self.rig, batch, lane, &mut scratch.tasks);
            let world = batch.worlds.get(lane).copied().unwrap_or(World::ORIGIN);
            let scale = batch.values(lane).scale(&self.rig.graph);
            for (foot, columns) in self.columns.feet.iter().enumerate() {
                let stride = self.footprints.stride(self.rig, foot, &mut scratch.tasks.iter());
                let swing = stride.swing();
                let before =
                    std::mem::replace(&mut batch.parameters.columns[columns.swing].floats_mut()[lane], swing);
                // A swing only starts again when the foot has taken its new print for its old one.
                let [continued, tread] =
                    self.treads(stride, [before.clamp(0.0, swing), swing], &world, scale);
                give(&mut scratch.continued[foot], lane, continued);
                give(&mut scratch.grounds[foot], lane, tread);
            }
        }
        ground::write(self.rig, simd, batch, &scratch.grounds, &scratch.continued);
    }

    /// Where a foot stands at two points of its swing, of which the second is the later.
    #[inline]
    fn treads(&self, stride: Stride, swings: [f32; 2], world: &World, scale: f32) -> [Option<Tread>; 2] {
        let tread = |print: usize| self.tread(stride.print(print), world, scale);
        let (from, to) =
            (if swings[0] < 1.0 { tread(0) } else { None }, if swings[1] > 0.0 { tread(1) } else { None });
        let is_a_step = |(from, to): &(Tread, Tread)| {
            let step = to.middle - from.middle;
            step.y.abs() <= (STEEPEST_STEP * step.xz().length()).max(self.columns.reach * scale)
        };
        match from.zip(to).filter(is_a_step) {
            Some((from, to)) => {
                swings.map(|swing| Some(from.towards(to, swing, self.columns.leg_length * scale)))
            }
            None => [if swings[1] < 0.5 { from } else { to }; 2],
        }
    }

    /// `print` is a heel and a tip in model space.
    #[inline]
    fn tread(&self, print: Vec4, world: &World, scale: f32) -> Option<Tread> {
        let (position, heading) =
            (Vec3::from(world.position.map(|part| part as f32)), Vec2::new(world.cosine, -world.sine));
        let shortest = SHORTEST_SOLE * self.columns.leg_length;
        let length = Some(print.zw() - print.xy())
            .filter(|length| length.length() > shortest)
            .unwrap_or(Vec2::Y * shortest);
        let height = |at: Vec2| {
            (self.height)([at.x, position.y, at.y]).filter(|height| height.abs() <= limits::MAGNITUDE)
        };
        let middle = position.xz() + heading.rotate(print.xy().midpoint(print.zw())) * scale;
        Print { middle, along: heading.rotate(length) * ((0.5 + MARGIN) * scale), height }.tread()
    }
}

#[inline]
fn give(grounds: &mut Grounds, lane: usize, tread: Option<Tread>) {
    match tread {
        Some(Tread { middle, slope, shift }) => {
            grounds.set(
                lane,
                Ground { point: middle.into(), normal: [-slope.x, 1.0, -slope.y] },
                shift.into(),
            );
        }
        None => grounds.set(lane, Ground::NONE, [0.0; 2]),
    }
}
