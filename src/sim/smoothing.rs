//! What happens to parameters in a step: smoothing, change reports, and triggers running out.

use crate::base::BATCH;
use crate::base::time::{self, Ticks};
use crate::def::ParameterType;
use crate::graph::LayerId;
use crate::graph::parameter::Schema;
use crate::state::batch::{Batch, Column, words, words_mut};
use crate::state::event::{Event, EventKind, SlotId};
use crate::state::storage::Character;

/// Below this a smoother has arrived; left alone it would decay into slow, subnormal numbers.
const ARRIVED: f32 = 1e-15;

/// The exact solution of a critically damped spring over one step, as a matrix on (gap, velocity).
#[derive(Clone, Copy)]
struct Spring([f32; 4]);

impl Spring {
    fn new(smoothing: f64, step: Ticks) -> Self {
        let (omega, dt) = (2.0 / smoothing, time::seconds(step).abs());
        let terms = [1.0 + omega * dt, dt, -omega * omega * dt, 1.0 - omega * dt];
        let decay = libm::exp(-omega * dt);
        Self(terms.map(|term| (term * decay) as f32))
    }

    #[inline(always)]
    fn step(self, target: f32, value: &mut f32, velocity: &mut f32) {
        let ([a, b, c, d], gap) = (self.0, *value - target);
        let settled = |number: f32| if number.abs() < ARRIVED { 0.0 } else { number };
        (*value, *velocity) = (target + settled(gap * a + *velocity * b), settled(gap * c + *velocity * d));
    }
}

fn floats(column: &mut Column) -> &mut [f32; BATCH] {
    bytemuck::cast_mut(column)
}

pub(crate) fn smooth(schema: &Schema, batch: &mut Batch, now: Ticks) {
    let step = now.wrapping_sub(batch.schedule.stepped_at);
    for entry in &schema.entries {
        let Some(smoothing) = entry.def.smoothing else { continue };
        let spring = Spring::new(smoothing, step);
        for (axis, target) in entry.written.clone().enumerate() {
            let places = [target, entry.extra.start + axis, entry.extra.start + entry.written.len() + axis];
            let Ok(columns) = batch.columns.get_disjoint_mut(places) else { continue };
            let [targets, values, velocities] = columns.map(floats);
            let lanes = targets.iter().zip(values).zip(velocities);
            if batch.ahead.is_empty() && step != 0 {
                lanes.for_each(|((&target, value), velocity)| spring.step(target, value, velocity));
                continue;
            }
            for (((&target, value), velocity), &ahead) in
                lanes.zip(&batch.ahead).filter(|(_, ahead)| **ahead != step)
            {
                if ahead == 0 { spring } else { Spring::new(smoothing, step.wrapping_sub(ahead)) }
                    .step(target, value, velocity);
            }
        }
    }
}

pub(crate) fn report_changes(schema: &Schema, batch: &mut Batch) {
    for entry in &schema.entries {
        let Some((reported, key)) = entry.watch else { continue };
        let is_same = |a: u32, b: u32| match entry.def.value {
            ParameterType::Trigger => (a == 0) == (b == 0),
            ParameterType::Float(_) | ParameterType::Vec2(..) => f32::from_bits(a) == f32::from_bits(b),
            _ => a == b,
        };
        let mut changed = [false; BATCH];
        for (written, reported) in entry.written.clone().zip(reported..) {
            let pairs = words(&batch.columns[written]).iter().zip(words(&batch.columns[reported]));
            changed.iter_mut().zip(pairs).for_each(|(changed, (&a, &b))| *changed |= !is_same(a, b));
            batch.columns[reported] = batch.columns[written];
        }
        for lane in (0..batch.len).filter(|&lane| changed[lane]) {
            let newest = usize::from(batch.layers[0][lane].count) - 1;
            let slot = SlotId { layer: LayerId::BASE, serial: batch.slots[newest][lane].serial };
            let (character, kind) = (Character { row: batch.rows[lane], generation: 0 }, EventKind::Changed);
            batch.events.push(Event {
                character,
                kind,
                key,
                time: 0.0,
                weight: 1.0,
                count: 1,
                slot,
                interrupted: false,
            });
        }
    }
}

/// A trigger lasts through every step that begins within its buffer time, and at least one.
pub(crate) fn expire_triggers(schema: &Schema, batch: &mut Batch, now: Ticks) {
    for entry in schema.entries.iter().filter(|entry| entry.def.value == ParameterType::Trigger) {
        if entry.def.buffer.is_none() {
            batch.columns[entry.written.start] = Column::default();
            continue;
        }
        for lane in 0..batch.len {
            let step = time::seconds(now.wrapping_sub(batch.own_time(lane))).abs() as f32;
            let left = &mut floats(&mut batch.columns[entry.extra.start])[lane];
            *left = (*left - step).max(0.0);
            if *left < 1e-6 {
                words_mut(&mut batch.columns[entry.written.start])[lane] = 0;
            }
        }
    }
}
