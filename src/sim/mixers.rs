//! Works out the weights of mixers from their characters' parameters.

use super::slot::{LONE_MEMBER, weighted, weighted_in};
use crate::base::BATCH;
use crate::graph::{Compass, Input, MixRule, Spoke, State, Triangles, WeightList, angle};
use crate::simd::{Backend, GroupLanes, Kernel};
use crate::state::clock::ChildWeight;
use crate::state::lanes;
use crate::state::parameters::{Column, Parameters, Values};

/// A weight under this is rounding, and its clip is not worth sampling.
const NEGLIGIBLE: f32 = 1e-6;

/// A slot to weigh: its lane, and where its weights start.
pub(crate) type SlotPlace = (u32, u32);

/// Fills the weights of up to a batch of slots that play `state`.
///
/// It goes a rule at a time, so that one slot's divisions overlap the next one's.
pub(crate) fn weigh(
    simd: Backend,
    state: &State,
    parameters: &Parameters,
    slots: &[SlotPlace],
    weights: &mut [ChildWeight],
) {
    for (rule, list) in &state.mixes {
        let lists = Lists { simd, slots, weights, list: *list };
        let floats = |column: usize| parameters.columns[column].floats();
        match *rule {
            MixRule::Lone => lists.fill(
                #[inline(always)]
                |_, _, out| out.push(0, 1.0),
            ),
            MixRule::Direct(ref inputs) => lists.fill(
                #[inline(always)]
                |lane, _, out| direct(inputs, parameters.values(lane), out),
            ),
            MixRule::Line { column, ref points } => {
                let values = floats(column);
                lists.fill(
                    #[inline(always)]
                    |lane, _, out| line(points, values[lane], out),
                );
            }
            MixRule::Triangles { columns: [x, y], ref shape } => {
                let (x, y) = (floats(x), floats(y));
                lists.fill(
                    #[inline(always)]
                    |lane, _, out| triangles(shape, [x[lane], y[lane]], out),
                );
            }
            MixRule::Compass { columns: [x, y], ref shape } => {
                let mut polar = [[0.0; BATCH]; 2];
                simd.run(Polar {
                    points: [&parameters.columns[x], &parameters.columns[y]],
                    slots,
                    out: &mut polar,
                });
                let [distances, angles] = &polar;
                lists.fill(
                    #[inline(always)]
                    |lane, _, out| compass(shape, distances[lane], angles[lane], out),
                );
            }
            MixRule::Pair { input, presence, base_loss, over_gain } => lists.fill(
                #[inline(always)]
                |lane, earlier, out| {
                    let presence = presence.map_or(1.0, |list| earlier[list.range()][0].weight);
                    let weight = parameters.values(lane).input(input).clamp(0.0, 1.0) * presence;
                    out.push(0, 1.0 - weight * base_loss);
                    out.push(1, weight * over_gain);
                },
            ),
            MixRule::Leaves { outer, ref children } => lists.fill(
                #[inline(always)]
                |_, earlier, out| leaves(outer, children, earlier, out),
            ),
        }
    }
}

/// The same list of several slots.
struct Lists<'a> {
    simd: Backend,
    slots: &'a [SlotPlace],
    weights: &'a mut [ChildWeight],
    list: WeightList,
}

impl Lists<'_> {
    /// `write` takes a slot's lane, and its weights that come before this list.
    #[inline(always)]
    fn fill(self, write: impl Fn(usize, &[ChildWeight], &mut ListWriter)) {
        let Self { simd, slots, weights, list } = self;
        simd.compiled(
            #[inline(always)]
            move || {
                for (lane, first) in slots.iter().map(|&(lane, first)| (lane as usize, first as usize)) {
                    let (earlier, items) =
                        weights[first..first + list.range().end].split_at_mut(list.range().start);
                    let mut out = ListWriter { items, len: 0 };
                    write(lane % BATCH, earlier, &mut out);
                    out.finish();
                }
            },
        );
    }
}

/// Turns the slots' points into distances and angles, by lane.
struct Polar<'a> {
    points: [&'a Column; 2],
    slots: &'a [SlotPlace],
    out: &'a mut [[f32; BATCH]; 2],
}

impl Kernel for Polar<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let wanted =
            self.slots.iter().fold(0, |wanted, &(lane, _)| wanted | 1 << (lane as usize % BATCH / L::WIDTH));
        for first in lanes::each(wanted).map(|register| register * L::WIDTH % BATCH) {
            let (x, y) =
                (L::read(&self.points[0].floats()[first..]), L::read(&self.points[1].floats()[first..]));
            (x * x + y * y).sqrt().write(&mut self.out[0][first..]);
            angle(x, y).write(&mut self.out[1][first..]);
        }
    }
}

/// Writes a list of weights, and leaves out those that are 0.
struct ListWriter<'a> {
    items: &'a mut [ChildWeight],
    len: usize,
}

impl ListWriter<'_> {
    /// Adds a child that comes after all those so far.
    #[inline(always)]
    fn push(&mut self, child: u16, weight: f32) {
        // Writing it either way saves a branch that could not be predicted.
        if let Some(item) = self.items.get_mut(self.len) {
            *item = ChildWeight { weight, child };
            self.len += usize::from(weight.to_bits() << 1 != 0);
        }
    }

    /// Adds a few different children, in any order.
    #[inline(always)]
    fn push_unsorted<const N: usize>(&mut self, children: [(u16, f32); N]) {
        // As numbers, they can be sorted with no branch.
        let mut keys = children.map(|(child, weight)| u64::from(child) << 32 | u64::from(weight.to_bits()));
        for last in 1..N {
            for at in (0..last).rev() {
                (keys[at], keys[at + 1]) = (keys[at].min(keys[at + 1]), keys[at].max(keys[at + 1]));
            }
        }
        keys.into_iter().for_each(|key| self.push((key >> 32) as u16, f32::from_bits(key as u32)));
    }

    /// Adds to the weight of any child.
    fn add(&mut self, child: u16, weight: f32) {
        match self.items[..self.len].binary_search_by_key(&child, |item| item.child) {
            Ok(at) => self.items[at].weight += weight,
            Err(at) if weight != 0.0 => {
                self.push(child, weight);
                self.items[at..self.len].rotate_right(1);
            }
            Err(_) => {}
        }
    }

    #[inline(always)]
    fn finish(self) {
        if let Some(item) = self.items.get_mut(self.len) {
            *item = ChildWeight::END;
        }
    }
}

/// Goes from 0 at `start` to 1 at `end`.
#[inline(always)]
fn ramp(value: f32, start: f32, end: f32) -> f32 {
    // Not `clamp`, as points that round to one float give NaN.
    let share = (value - start) / (end - start);
    let share = if share > 0.0 { share } else { 0.0 };
    if share < 1.0 { share } else { 1.0 }
}

#[inline(always)]
fn significant(weight: f32) -> f32 {
    if weight > NEGLIGIBLE { weight } else { 0.0 }
}

fn direct(inputs: &[Input], values: Values, out: &mut ListWriter) {
    let weights = inputs.iter().map(|&input| values.input(input).max(0.0));
    let total = weights.clone().fold(0.0, |total, weight| total + weight);
    if total < 1e-30 {
        out.push(inputs.len() as u16, 1.0);
    } else {
        (0..).zip(weights).for_each(|(child, weight)| out.push(child, weight / total));
    }
}

#[inline(always)]
fn line(points: &[(f32, u16)], value: f32, out: &mut ListWriter) {
    let [_, inner @ .., _] = points else { return out.push(0, 1.0) };
    let below = inner.partition_point(|point| point.0 <= value);
    let [(start, lower), (end, upper)] = [points[below], points[below + 1]];
    let share = ramp(value, start, end);
    if lower < upper {
        out.push(lower, 1.0 - share);
        out.push(upper, share);
    } else {
        out.push(upper, share);
        out.push(lower, 1.0 - share);
    }
}

fn triangles(shape: &Triangles, [x, y]: [f32; 2], out: &mut ListWriter) {
    let along =
        |origin: [f32; 2], gradient: [f32; 2]| (x - origin[0]) * gradient[0] + (y - origin[1]) * gradient[1];
    for face in &shape.faces {
        let [second, third] = face.gradients.map(|gradient| along(face.origin, gradient));
        let first = 1.0 - second - third;
        // The slack keeps a point on a shared side from falling between two faces.
        if first.min(second).min(third) > -1e-4 {
            let weights = [first, second, third].map(significant);
            let total = weights[0] + weights[1] + weights[2];
            return out.push_unsorted([0, 1, 2].map(|at| (face.corners[at] as u16, weights[at] / total)));
        }
    }
    let nearest_points = shape.sides.iter().map(|side| {
        let share = along(side.origin, side.gradient).clamp(0.0, 1.0);
        (side.ends, share, [0, 1].map(|axis| side.origin[axis] + share * side.along[axis]))
    });
    let nearest = nearest_points.reduce(|best, next| {
        let ([best_x, best_y], [next_x, next_y]) = (best.2, next.2);
        // The difference of two squared distances keeps its precision far from the hull.
        let gain = (next_x - best_x) * ((next_x - x) + (best_x - x))
            + (next_y - best_y) * ((next_y - y) + (best_y - y));
        if gain < 0.0 { next } else { best }
    });
    if let Some(([start, end], share, _)) = nearest {
        out.push_unsorted([(start as u16, significant(1.0 - share)), (end as u16, significant(share))]);
    }
}

/// The two spokes beside the direction share the weight by angle, and each divides its share by magnitude.
#[inline(always)]
fn compass(shape: &Compass, distance: f32, angle: f32, out: &mut ListWriter) {
    let sector = &shape.sectors[shape.angles.iter().filter(|&&spoke| spoke <= angle).count()];
    let share = ramp(angle, sector.angles[0], sector.angles[1]);
    let shares = if sector.spokes[0] == sector.spokes[1] {
        [1.0, 0.0]
    } else {
        [significant(1.0 - share), significant(share)]
    };
    match &sector.corners {
        Some(corners) => {
            let outward = [ramp(distance, 0.0, sector.radii[0]), ramp(distance, 0.0, sector.radii[1])];
            let inward = significant(shares[0] * (1.0 - outward[0]) + shares[1] * (1.0 - outward[1]));
            let weights = [inward, shares[0] * outward[0], shares[1] * outward[1], 0.0];
            for &(child, corner) in corners {
                out.push(child, weights[usize::from(corner) % weights.len()]);
            }
        }
        None => {
            // Its own writer keeps the other in registers.
            let mut own = ListWriter { items: out.items, len: 0 };
            compass_with_rings_or_no_centre(shape, sector.spokes, shares, distance, &mut own);
            out.len = own.len;
        }
    }
}

fn compass_with_rings_or_no_centre(
    shape: &Compass,
    spokes: [usize; 2],
    shares: [f32; 2],
    distance: f32,
    out: &mut ListWriter,
) {
    let (first, first_inward) = along_spoke(&shape.spokes[spokes[0]], distance, shares[0]);
    let (second, second_inward) = along_spoke(&shape.spokes[spokes[1]], distance, shares[1]);
    let inward = significant(first_inward + second_inward);
    if let Some(centre) = shape.centre {
        return out.push_unsorted([(centre, inward), first[0], first[1], second[0], second[1]]);
    }
    first.into_iter().chain(second).for_each(|(child, weight)| out.add(child, weight));
    shape.spokes.iter().for_each(|spoke| out.add(spoke.children[0].1, inward / shape.spokes.len() as f32));
}

/// Divides a spoke's share between two of its children, and the centre.
#[inline(always)]
fn along_spoke(spoke: &Spoke, distance: f32, share: f32) -> ([(u16, f32); 2], f32) {
    let inner = spoke.children[1..].partition_point(|child| child.0 <= distance);
    let (radius, child) = spoke.children[inner];
    let outward = ramp(distance, 0.0, radius);
    let (farther, next) = spoke
        .children
        .get(inner + 1)
        .map_or((0.0, child), |&(end, next)| (ramp(distance, radius, end), next));
    ([(child, share * (outward - farther)), (next, share * farther)], share * (1.0 - outward))
}

#[inline(always)]
fn leaves(
    outer: WeightList,
    children: &[(u16, Option<WeightList>)],
    earlier: &[ChildWeight],
    out: &mut ListWriter,
) {
    for (&(first, inner), weight) in weighted_in(&earlier[outer.range()], children) {
        let (inner, mut added) = (inner.map_or(LONE_MEMBER, |inner| &earlier[inner.range()]), 0);
        for (item, (leaf, own)) in out.items[out.len..].iter_mut().zip(weighted(inner)) {
            (*item, added) = (ChildWeight { weight: weight * own, child: first + leaf as u16 }, added + 1);
        }
        out.len += added;
    }
}
