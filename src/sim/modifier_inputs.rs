//! Works out the inputs of a batch's modifiers, in model space, with a character in each lane.

use std::ops::Range;

use super::machine::MachineRef;
use super::standing::{LaneGroup, Places, Standing};
use crate::base::BATCH;
use crate::base::motion::rotation_about;
use crate::graph::{Feed, FootColumns, Input, ModifierFeed, StateSet};
use crate::modifier::{LARGEST_GROUND, STEEPEST_SLOPE};
use crate::recipe::RecipeList;
use crate::rig::Parts;
use crate::simd::{Backend, Kernel, Lanes, Mask, Vec3};
use crate::state::batch::Batch;

/// A vector is shortened to this, so that its square is finite in any joint's units.
const LONGEST: f32 = 1e9;

/// Fills those lanes of the list's columns. With `is_drawn`, weights fade with the level of detail.
pub(super) fn fill_columns(
    rig: &Parts,
    simd: Backend,
    batch: &Batch,
    lanes: Range<usize>,
    is_drawn: bool,
    list: &mut RecipeList,
) {
    list.columns.resize(rig.tables.modifiers.inputs(), [0.0; BATCH]);
    simd.run(Feeding { rig, batch, lanes, is_drawn, columns: &mut list.columns });
}

struct Feeding<'a> {
    rig: &'a Parts,
    batch: &'a Batch,
    lanes: Range<usize>,
    is_drawn: bool,
    columns: &'a mut [[f32; BATCH]],
}

impl Kernel for Feeding<'_> {
    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        let (graph, batch, mut has_weight) = (&self.rig.graph, self.batch, false);
        let firsts = (self.lanes.start / L::WIDTH * L::WIDTH..self.lanes.end).step_by(L::WIDTH);
        for feed in &graph.modifiers.list {
            for first in firsts.clone() {
                has_weight |= self.weigh::<L>(feed, LaneGroup { batch, first });
            }
        }
        if !has_weight {
            return;
        }
        let places = Places::new(batch, self.lanes.clone());
        for first in firsts {
            let group = LaneGroup { batch, first };
            let standing = Standing::<L>::new(graph, group, &places);
            for feed in &graph.modifiers.list {
                if L::splat(0.0).less_than(L::read(&self.columns[feed.first][first..])).bits() != 0 {
                    for (input, field) in &feed.fields {
                        self.fill(*input, field, group, &standing);
                    }
                }
            }
        }
    }
}

impl Feeding<'_> {
    /// The lanes of a group that are wanted.
    #[inline(always)]
    fn wanted<L: Lanes>(&self, group: LaneGroup) -> Range<usize> {
        self.lanes.start.max(group.first)..self.lanes.end.min(group.first + L::WIDTH)
    }

    /// Returns whether any lane may have weight.
    #[inline(always)]
    fn weigh<L: Lanes>(&mut self, feed: &ModifierFeed, group: LaneGroup) -> bool {
        let mut weight = group.input::<L>(feed.weight).clamp(0.0, 1.0);
        if let Some(presence) = self.rig.graph.modifiers.presence.filter(|_| self.is_drawn) {
            let presence = group.column::<L>(presence).clamp(0.0, 1.0);
            weight = weight * (presence * presence * (L::splat(3.0) - presence - presence));
        }
        weight.write(&mut self.columns[feed.first][group.first..]);
        let has_weight = L::splat(0.0).less_than(weight).bits() != 0;
        if has_weight && (feed.states.is_some() || feed.except_states.is_some()) {
            for lane in self.wanted::<L>(group) {
                let weight_of = |set: &StateSet| states_weight(self.rig, self.batch, lane, set);
                let (within, outside) = (feed.states.as_ref(), feed.except_states.as_ref());
                self.columns[feed.first][lane] *=
                    within.map_or(1.0, weight_of) * (1.0 - outside.map_or(0.0, weight_of));
            }
        }
        has_weight
    }

    #[inline(always)]
    fn fill<L: Lanes>(&mut self, input: usize, feed: &Feed, group: LaneGroup, standing: &Standing<L>) {
        let Vec3(numbers) = match *feed {
            Feed::Vector { parts: [x, y, z], is_in_world } => {
                let given = Vec3([group.input(x), group.input(y), group.input(z)]);
                shortened(if is_in_world { standing.point_to_model(given) } else { given })
            }
            Feed::Ground(foot) => self.ground(foot, group, standing),
            Feed::Shift(column) => {
                let (shift, most) =
                    (standing.unturn(group.column(column), group.column(column + 1)), self.leg_length());
                for (column, part) in self.columns[input..].iter_mut().zip(shift) {
                    (part / standing.scale).clamp(-most, most).write(&mut column[group.first..]);
                }
                return;
            }
            Feed::Crouch(column) => {
                let crouch = group.column::<L>(column).clamp(0.0, self.leg_length());
                return crouch.write(&mut self.columns[input][group.first..]);
            }
            Feed::Rotation { parts, is_in_world } => {
                return self
                    .wanted::<L>(group)
                    .for_each(|lane| self.rotation(input, parts, is_in_world, lane));
            }
        };
        for (column, number) in self.columns[input..input + 3].iter_mut().zip(numbers) {
            number.write(&mut column[group.first..]);
        }
    }

    #[inline(always)]
    fn leg_length(&self) -> f32 {
        self.rig.graph.modifiers.ground.as_ref().map_or(0.0, |ground| ground.leg_length)
    }

    #[inline(always)]
    fn ground<L: Lanes>(&self, foot: FootColumns, group: LaneGroup, standing: &Standing<L>) -> Vec3<L> {
        let Vec3([height, x, z]) =
            standing.plane(group.vector(foot.point), group.vector(foot.normal)) + group.vector(foot.lag);
        let ([x, z], most) = (standing.unturn(x, z), LARGEST_GROUND * self.leg_length());
        Vec3([
            (height / standing.scale).clamp(-most, most),
            x.clamp(-STEEPEST_SLOPE, STEEPEST_SLOPE),
            z.clamp(-STEEPEST_SLOPE, STEEPEST_SLOPE),
        ])
    }

    fn rotation(&mut self, input: usize, parts: [Input; 3], is_in_world: bool, lane: usize) {
        let mut rotation = rotation_about(parts.map(|part| self.batch.values(lane).input(part)));
        if let Some(world) = self.batch.worlds.get(lane).filter(|_| is_in_world) {
            let ([x, y, z, w], [_, sine, _, cosine]) =
                (rotation, rotation_about([0.0, -world.yaw as f32, 0.0]));
            rotation =
                [cosine * x + sine * z, cosine * y + sine * w, cosine * z - sine * x, cosine * w - sine * y];
        }
        self.columns[input..].iter_mut().zip(rotation).for_each(|(column, part)| column[lane] = part);
    }
}

#[inline(always)]
fn shortened<L: Lanes>(vector: Vec3<L>) -> Vec3<L> {
    let (Vec3([x, y, z]), most) = (vector, L::splat(LONGEST));
    vector * (most / x.magnitude().max(y.magnitude()).max(z.magnitude()).max(most))
}

/// The weight that some states have together, up to 1.
#[inline(never)]
fn states_weight(rig: &Parts, batch: &Batch, lane: usize, set: &StateSet) -> f32 {
    let of_layer = |layer: usize| {
        let machine = MachineRef::new(rig, batch, layer, lane);
        machine.values().input(rig.graph.layers[layer].weight) * weight_within(machine, &set.has)
    };
    set.layers.iter().map(|layer| of_layer(layer.index())).sum::<f32>().min(1.0)
}

fn weight_within(machine: MachineRef, has: &[bool]) -> f32 {
    let share = |slot: usize| {
        if has[usize::from(machine.slot(slot).state)] {
            return 1.0;
        }
        let nested = machine.nested(slot);
        nested
            .map(|(nest, inner)| {
                machine.slot_ref(slot).weight_through(&nest.links) * weight_within(inner, has)
            })
            .sum()
    };
    (0..machine.slot_count()).zip(machine.weights(0)).map(|(slot, weight)| weight * share(slot)).sum()
}
