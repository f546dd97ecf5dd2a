//! Mixer weights and edges' tests, with lanes across characters.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use crate::base::{BATCH, limits};
use crate::graph::{Compass, Edge, Graph, Input, Test, Triangles, WeightStep, angle_series};
use crate::simd::{Kernel, LANES, Lanes};
use crate::state::batch::{Column, words};

/// A weight under this is rounding, and its clip is not worth sampling.
const NEGLIGIBLE: f32 = 1e-6;

pub(crate) struct Weighing<'a> {
    pub graph: &'a Graph,
    pub columns: &'a mut [Column],
    pub len: usize,
    /// For each edge, a bit for each character that passes its tests; empty if not wanted.
    pub passing: &'a mut [u64],
}

impl Kernel for Weighing<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { graph, columns, len, passing } = self;
        for step in &graph.weights {
            for group in 0..len.min(BATCH).div_ceil(LANES) {
                weigh::<L>(step, &mut Group { columns, group });
            }
        }
        for (passing, edge) in passing.iter_mut().zip(&graph.edges) {
            *passing = passes(edge, columns);
        }
    }
}

/// Eight characters of every column.
struct Group<'a> {
    columns: &'a mut [Column],
    group: usize,
}

impl Group<'_> {
    #[inline(always)]
    fn get<L: Lanes>(&self, column: usize) -> L {
        L::load(&self.columns[column][self.group])
    }

    #[inline(always)]
    fn input<L: Lanes>(&self, input: Input) -> L {
        match input {
            Input::Constant(value) => L::splat(value),
            Input::Column(column) => self.get(column),
        }
    }

    #[inline(always)]
    fn set<L: Lanes>(&mut self, column: usize, value: L) {
        self.columns[column][self.group] = value.store();
    }

    #[inline(always)]
    fn add<L: Lanes>(&mut self, column: usize, value: L) {
        self.set(column, self.get::<L>(column) + value);
    }
}

#[inline(always)]
fn weigh<L: Lanes>(step: &WeightStep, group: &mut Group) {
    let (zero, one) = (L::splat(0.0), L::splat(1.0));
    match *step {
        WeightStep::Clamp { from, to } => group.set(to, group.get::<L>(from).clamp(0.0, 1.0)),
        WeightStep::Complement { from, to } => group.set(to, one - group.get(from)),
        WeightStep::Product { factors: [a, b], to } => {
            group
                .set(to, (group.input::<L>(a) * group.input(b)).clamp(-limits::MAGNITUDE, limits::MAGNITUDE));
        }
        WeightStep::Direct { ref inputs, to } => {
            let mut total = zero;
            for &input in inputs {
                total = total + group.input::<L>(input).max(zero);
            }
            let is_empty = total.less_than(L::splat(1e-30));
            for (index, &input) in inputs.iter().enumerate() {
                group.set(to + index, is_empty.select(zero, group.input::<L>(input).max(zero) / total));
            }
            group.set(to + inputs.len(), is_empty & one);
        }
        WeightStep::Line { from, ref points, to } => {
            let value: L = group.get(from);
            let mut reached = one;
            for (index, &(point, child)) in points.iter().enumerate() {
                let next = match points.get(index + 1) {
                    Some(&(end, _)) => ramp(value, point, end),
                    None => zero,
                };
                group.set(to + child, reached - next);
                reached = next;
            }
        }
        WeightStep::Triangles { from: [x, y], ref shape, to } => {
            triangles::<L>(shape, group.get(x), group.get(y), group, to)
        }
        WeightStep::Compass { from: [x, y], ref shape, to } => {
            compass::<L>(shape, group.get(x), group.get(y), group, to)
        }
    }
}

/// From 0 at `start` to 1 at `end`.
#[inline(always)]
fn ramp<L: Lanes>(value: L, start: f32, end: f32) -> L {
    ((value - L::splat(start)) / L::splat(end - start)).clamp(0.0, 1.0)
}

#[inline(always)]
fn dot<L: Lanes>(x: L, y: L, [a, b]: [f32; 2]) -> L {
    x * L::splat(a) + y * L::splat(b)
}

#[inline(always)]
fn significant<L: Lanes>(weight: L) -> L {
    L::splat(NEGLIGIBLE).less_than(weight) & weight
}

#[inline(always)]
fn triangles<L: Lanes>(shape: &Triangles, x: L, y: L, group: &mut Group, to: usize) {
    let (zero, one) = (L::splat(0.0), L::splat(1.0));
    for child in 0..shape.children {
        group.set(to + child, zero);
    }
    let mut outside = zero.equals(zero);
    for face in &shape.faces {
        let (x, y) = (x - L::splat(face.origin[0]), y - L::splat(face.origin[1]));
        let (second, third) = (dot(x, y, face.gradients[0]), dot(x, y, face.gradients[1]));
        let first = one - second - third;
        // The slack keeps a point on a shared side from falling between two faces.
        let inside = outside & L::splat(-1e-4).less_than(first.min(second).min(third));
        outside = outside ^ inside;
        let (first, second, third) = (significant(first), significant(second), significant(third));
        let total = first + second + third;
        group.add(to + face.corners[0], inside & (first / total));
        group.add(to + face.corners[1], inside & (second / total));
        group.add(to + face.corners[2], inside & (third / total));
    }
    if outside.bits() == 0 {
        return;
    }
    let (mut least, mut nearest, mut share) = (L::splat(f32::INFINITY), zero, zero);
    let [mut best_x, mut best_y] = [zero; 2];
    for (index, side) in shape.sides.iter().enumerate() {
        let t =
            dot(x - L::splat(side.origin[0]), y - L::splat(side.origin[1]), side.gradient).clamp(0.0, 1.0);
        let (px, py) = (
            L::splat(side.origin[0]) + t * L::splat(side.along[0]),
            L::splat(side.origin[1]) + t * L::splat(side.along[1]),
        );
        // The difference of two squared distances, which keeps its precision far from the hull.
        let gain = (px - best_x) * ((px - x) + (best_x - x)) + (py - best_y) * ((py - y) + (best_y - y));
        let is_nearer = gain.less_than(least);
        (least, nearest, share) =
            (zero, is_nearer.select(L::splat(index as f32), nearest), is_nearer.select(t, share));
        (best_x, best_y) = (is_nearer.select(px, best_x), is_nearer.select(py, best_y));
    }
    for (index, side) in shape.sides.iter().enumerate() {
        let is_it = outside & nearest.equals(L::splat(index as f32));
        group.add(to + side.ends[0], is_it & significant(one - share));
        group.add(to + side.ends[1], is_it & significant(share));
    }
}

/// The two spokes beside the direction share the weight by angle, and each divides its share by magnitude.
#[inline(always)]
fn compass<L: Lanes>(shape: &Compass, x: L, y: L, group: &mut Group, to: usize) {
    let (zero, one) = (L::splat(0.0), L::splat(1.0));
    let (distance, first) = ((x * x + y * y).sqrt(), shape.spokes[0].angle);
    let angle = angle(x, y);
    let angle = angle.less_than(L::splat(first)).select(angle + L::splat(TAU), angle);
    let round_to_first = ramp(angle, shape.spokes[shape.spokes.len() - 1].angle, first + TAU);
    let (mut reached, mut centre) = (one, zero);
    for (index, spoke) in shape.spokes.iter().enumerate() {
        let next = match shape.spokes.get(index + 1) {
            Some(next) => ramp(angle, spoke.angle, next.angle),
            None => round_to_first,
        };
        let share = significant(if index == 0 { reached - next + round_to_first } else { reached - next });
        reached = next;
        let mut out = ramp(distance, 0.0, spoke.children[0].0);
        centre = centre + share * (one - out);
        for (ring, &(radius, child)) in spoke.children.iter().enumerate() {
            let farther = match spoke.children.get(ring + 1) {
                Some(&(end, _)) => ramp(distance, radius, end),
                None => zero,
            };
            group.set(to + child, share * (out - farther));
            out = farther;
        }
    }
    match shape.centre {
        Some(child) => group.set(to + child, significant(centre)),
        None => {
            for spoke in &shape.spokes {
                group
                    .add(to + spoke.children[0].1, significant(centre) / L::splat(shape.spokes.len() as f32));
            }
        }
    }
}

/// `atan2(y, x)`.
#[inline(always)]
fn angle<L: Lanes>(x: L, y: L) -> L {
    let (zero, sign) = (L::splat(0.0), L::splat(-0.0));
    let (across, up) = (x ^ (x & sign), y ^ (y & sign));
    let t = across.min(up) / across.max(up).max(L::splat(f32::MIN_POSITIVE));
    let mut series = zero;
    for term in angle_series() {
        series = series * (t * t) + L::splat(term);
    }
    let quadrant = across.less_than(up).select(L::splat(FRAC_PI_2) - t * series, t * series);
    x.less_than(zero).select(L::splat(PI) - quadrant, quadrant) | (y & sign)
}

#[inline(always)]
fn passes(edge: &Edge, columns: &[Column]) -> u64 {
    #[inline(always)]
    fn lanes(column: &Column, test: impl Fn(u32) -> bool) -> u64 {
        words(column).iter().enumerate().fold(0, |bits, (lane, &word)| bits | u64::from(test(word)) << lane)
    }
    let mut passing = u64::MAX;
    for &column in &edge.triggers {
        passing &= lanes(&columns[column], |word| word != 0);
    }
    for test in &edge.tests {
        passing &= match *test {
            Test::Float { column, low, high } => {
                lanes(&columns[column], |word| (low <= f32::from_bits(word)) & (f32::from_bits(word) <= high))
            }
            Test::Int { column, low, high, inside } => lanes(&columns[column], |word| {
                ((low <= word.cast_signed()) & (word.cast_signed() <= high)) == inside
            }),
        };
    }
    passing
}
