//! Moves smoothed parameters towards what the host wrote.

use crate::base::BATCH;
use crate::base::time::{self, Ticks};
use crate::graph::schema::{Entry, SMOOTHED_SET, Schema};
use crate::simd::{Backend, GroupLanes, Kernel, MOST_LANES, Mask};
use crate::state::lanes;
use crate::state::parameters::Parameters;

/// A smoother has arrived once it is within this share of its target, where rounding would hold it short for ever.
const ARRIVED_SHARE: f32 = 1.0 / (1 << 17) as f32;
/// Or within this distance, before it decays into slow, subnormal numbers.
const ARRIVED_DISTANCE: f32 = 1e-15;

/// Steps the smoothers that may be moving, and notes those that still are.
pub(super) fn smooth(schema: &Schema, simd: Backend, parameters: &mut Parameters, ticks: &[Ticks; BATCH]) {
    let (active, mut moving, mut left) = (parameters.active, 0, u64::MAX);
    // All lanes have the same ticks, but for those of newcomers.
    while let Some(step) = lanes::each(left).next().map(|lane| ticks[lane]) {
        let is_even = ticks.iter().fold(0, |differences, ticks| differences | (ticks ^ step)) == 0;
        let chosen = if is_even { u64::MAX } else { lanes::mask(|lane| ticks[lane] == step) };
        left &= !chosen;
        if step == 0 {
            moving = active;
            continue;
        }
        let mut spring = None;
        for entry in schema
            .smoothed
            .iter()
            .map(|&index| &schema.entries[index])
            .filter(|entry| entry.bit & active != 0)
        {
            let smoothing = entry.def.smoothing.unwrap_or_default();
            spring.take_if(|spring: &mut Spring| spring.smoothing != smoothing);
            let spring = *spring.get_or_insert_with(|| Spring::new(smoothing, step));
            simd.run(Smoothing { entry, spring, chosen, parameters, moving: &mut moving });
        }
    }
    parameters.active = (moving & SMOOTHED_SET) | (active & !SMOOTHED_SET);
}

/// The exact solution of a critically damped spring over one step.
#[derive(Clone, Copy)]
struct Spring {
    /// It is applied to the gap and the velocity.
    matrix: [f32; 4],
    smoothing: f64,
}

impl Spring {
    fn new(smoothing: f64, step: Ticks) -> Self {
        let (omega, dt) = (2.0 / smoothing, time::seconds(step).abs());
        let terms = [1.0 + omega * dt, dt, -omega * omega * dt, 1.0 - omega * dt];
        let decay = libm::exp(-omega * dt);
        Self { matrix: terms.map(|term| (term * decay) as f32), smoothing }
    }
}

/// Steps one parameter in the `chosen` lanes.
struct Smoothing<'a> {
    entry: &'a Entry,
    spring: Spring,
    chosen: u64,
    parameters: &'a mut Parameters,
    moving: &'a mut u32,
}

impl Kernel for Smoothing<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let Self { entry, spring: Spring { matrix: [a, b, c, d], smoothing }, chosen, parameters, moving } =
            self;
        let (zero, bit) = (L::splat(0.0), L::splat(f32::from_bits(entry.bit)));
        for axis in 0..entry.words {
            let places = [
                entry.written.column + axis,
                entry.extra.start + axis,
                entry.extra.start + entry.words + axis,
            ];
            let Ok([targets, values, velocities]) = parameters.columns.get_disjoint_mut(places) else {
                continue;
            };
            let (targets, values, velocities) =
                (targets.floats(), values.floats_mut(), velocities.floats_mut());
            for first in (0..BATCH).step_by(L::WIDTH) {
                let (target, value, velocity) =
                    (L::read(&targets[first..]), L::read(&values[first..]), L::read(&velocities[first..]));
                let gap = value - target;
                let mut moves = zero.less_than(gap.magnitude() + velocity.magnitude());
                if chosen != u64::MAX {
                    let flags: [f32; MOST_LANES] =
                        std::array::from_fn(|at| u8::from(lanes::has(chosen, first + at)).into());
                    moves = moves & zero.less_than(L::read(&flags));
                }
                if moves.bits() == 0 {
                    continue;
                }
                let (new_gap, new_velocity) =
                    (gap * L::splat(a) + velocity * L::splat(b), gap * L::splat(c) + velocity * L::splat(d));
                let distance = new_gap.magnitude() + new_velocity.magnitude() * L::splat(smoothing as f32);
                let has_arrived = distance
                    .less_than(target.magnitude() * L::splat(ARRIVED_SHARE) + L::splat(ARRIVED_DISTANCE));
                moves.select(has_arrived.select(target, target + new_gap), value).write(&mut values[first..]);
                moves
                    .select(has_arrived.select(zero, new_velocity), velocity)
                    .write(&mut velocities[first..]);
                let changed = bytemuck::cast_slice_mut(&mut parameters.changed[first..]);
                (L::read(changed) | moves.select(bit, zero)).write(changed);
                *moving |= entry.bit;
            }
        }
    }
}
