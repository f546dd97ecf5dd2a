//! The inputs of a recipe's modifiers: on the wire, and between two ticks. `docs/formats.md` gives the grammar.

use std::ops::Range;

use super::numbers::{FULL_WEIGHT, Numbers, RecipeReader, RecipeWriter, WEIGHT_BITS};
use super::{RecipeList, Task};
use crate::modifier::{Field, LARGEST_GROUND, Modifiers, Quantity, STEEPEST_SLOPE};

/// A vector's components share a power of two, from this one up.
const LEAST_EXPONENT: i32 = -24;
const EXPONENT_BITS: u32 = 6;
const COMPONENT_BITS: u32 = 13;
const ROTATION_BITS: u32 = 12;
const HEIGHT_BITS: u32 = 12;
const SLOPE_BITS: u32 = 10;
/// Those of a shift or a crouch.
const OFFSET_BITS: u32 = 10;
/// No input takes more than this, with its share of an exponent.
const MOST_BYTES_AN_INPUT: usize = 2;

/// Each modifier's inputs, with its fields.
#[derive(Debug)]
pub(crate) struct InputFormat {
    groups: Vec<(Range<usize>, Vec<Field>)>,
    len: usize,
}

/// Evenly spaced numbers from `-largest` up to nearly `largest`, one of which is 0.
#[derive(Clone, Copy)]
struct Steps {
    bits: u32,
    step: f32,
}

impl Steps {
    #[inline(always)]
    fn new(bits: u32, largest: f32) -> Self {
        Self { bits, step: largest / (1 << (bits - 1)) as f32 }
    }

    #[inline(always)]
    fn put(self, value: f32, out: &mut RecipeWriter<impl Numbers>) {
        let zero = (1 << (self.bits - 1)) as f32;
        out.put_number(((value / self.step + zero + 0.5) as u32).min((1 << self.bits) - 1), self.bits);
    }

    #[inline(always)]
    fn take(self, input: &mut RecipeReader<impl Numbers>) -> f32 {
        (input.take_number(self.bits) as f32 - (1 << (self.bits - 1)) as f32) * self.step
    }

    /// Those of each number of a quantity. Only a vector has an exponent.
    #[inline(always)]
    fn of(quantity: Quantity, exponent: u32) -> [Self; 4] {
        match quantity {
            Quantity::Vector => {
                [Self::new(COMPONENT_BITS, libm::ldexpf(1.0, exponent as i32 + LEAST_EXPONENT)); 4]
            }
            // The range is a little over 1, so that 1 is among the steps.
            Quantity::Rotation => [Self::new(ROTATION_BITS, 2_048.0 / 2_047.0); 4],
            Quantity::Ground { leg_length } => {
                let slope = Self::new(SLOPE_BITS, STEEPEST_SLOPE);
                [Self::new(HEIGHT_BITS, LARGEST_GROUND * leg_length), slope, slope, slope]
            }
            Quantity::Shift { leg_length } | Quantity::Crouch { leg_length } => {
                [Self::new(OFFSET_BITS, leg_length); 4]
            }
        }
    }
}

/// A recipe's tasks for its pose, and those for its modifiers.
#[inline(always)]
pub(crate) fn split_inputs(recipe: &[Task]) -> (&[Task], &[Task]) {
    let inputs = recipe.iter().rev().take_while(|task| matches!(task, Task::Input { .. })).count();
    recipe.split_at(recipe.len() - inputs)
}

/// The index and the value of each input among some tasks.
#[inline(always)]
pub(crate) fn each_input(tasks: &[Task]) -> impl Iterator<Item = (usize, f32)> + Clone {
    tasks.iter().filter_map(|&task| match task {
        Task::Input { index, value } => Some((index as usize, value)),
        _ => None,
    })
}

impl InputFormat {
    pub fn new(modifiers: &Modifiers) -> Self {
        let groups = modifiers.list.iter().map(|modifier| (modifier.inputs.clone(), modifier.fields.clone()));
        Self { groups: groups.collect(), len: modifiers.inputs() }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn most_bytes(&self) -> usize {
        MOST_BYTES_AN_INPUT * self.len
    }

    /// Appends all the inputs of each modifier that has weight.
    pub fn push_tasks(&self, value: impl Fn(usize) -> f32, tasks: &mut Vec<Task>) {
        for (inputs, _) in self.groups.iter().filter(|(inputs, _)| value(inputs.start) > 0.0) {
            tasks
                .extend(inputs.clone().map(|index| Task::Input { index: index as u32, value: value(index) }));
        }
    }

    /// The tasks are as [`InputFormat::push_tasks`] leaves them.
    pub(super) fn encode(&self, mut tasks: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        for (inputs, fields) in &self.groups {
            let is_there = each_input(tasks).next().is_some_and(|(index, _)| index == inputs.start);
            let own = tasks.split_off(..if is_there { inputs.len() } else { 0 }).unwrap_or_default();
            let mut values = each_input(own).map(|(_, value)| value);
            let weight = (values.next().unwrap_or(0.0) * FULL_WEIGHT as f32 + 0.5) as u32;
            out.put_shape((weight > 0).into(), 1);
            if weight == 0 {
                continue;
            }
            out.put_shape((weight < FULL_WEIGHT).into(), 1);
            if weight < FULL_WEIGHT {
                out.put_number(weight, WEIGHT_BITS);
            }
            for field in fields {
                let mut exponent = 0;
                if field.quantity == Quantity::Vector {
                    let largest = values.clone().take(3).fold(0.0, |largest, value| value.abs().max(largest));
                    exponent =
                        (libm::frexpf(largest).1 - LEAST_EXPONENT).clamp(0, (1 << EXPONENT_BITS) - 1) as u32;
                    out.put_number(exponent, EXPONENT_BITS);
                }
                if let Quantity::Shift { .. } = field.quantity {
                    let is_shifted = values.clone().take(2).any(|value| value != 0.0);
                    out.put_shape(is_shifted.into(), 1);
                    if !is_shifted {
                        values.nth(1);
                        continue;
                    }
                }
                let own = values.by_ref().take(field.inputs().len());
                own.zip(Steps::of(field.quantity, exponent)).for_each(|(value, steps)| steps.put(value, out));
            }
        }
    }

    /// Appends the tasks that come next. Any bits are valid.
    pub(super) fn decode(&self, input: &mut RecipeReader<impl Numbers>, tasks: &mut Vec<Task>) {
        for (inputs, fields) in &self.groups {
            if input.take_shape(1) == 0 {
                continue;
            }
            let weight = if input.take_shape(1) == 1 { input.take_number(WEIGHT_BITS) } else { FULL_WEIGHT };
            tasks.push(Task::Input { index: inputs.start as u32, value: weight as f32 / FULL_WEIGHT as f32 });
            for field in fields {
                let exponent =
                    if field.quantity == Quantity::Vector { input.take_number(EXPONENT_BITS) } else { 0 };
                let is_sent = !matches!(field.quantity, Quantity::Shift { .. }) || input.take_shape(1) == 1;
                for (index, steps) in field.inputs().zip(Steps::of(field.quantity, exponent)) {
                    tasks.push(Task::Input {
                        index: index as u32,
                        value: if is_sent { steps.take(input) } else { 0.0 },
                    });
                }
            }
        }
    }

    /// Takes the inputs off the end of the list's open recipe, and adds all their values to its `numbers`.
    pub fn set_aside(&self, list: &mut RecipeList) {
        let (start, first) = (list.open_start(), list.numbers.len());
        let (pose, inputs) = split_inputs(&list.tasks[start..]);
        list.numbers.resize(first + self.len, 0.0);
        each_input(inputs).for_each(|(index, value)| list.numbers[first + index] = value);
        list.tasks.truncate(start + pose.len());
    }

    /// Appends the inputs that are a share of the way between two that were [set aside](InputFormat::set_aside).
    pub fn push_between(&self, share: f32, list: &mut RecipeList) {
        let (from, to) = list.numbers.split_at_mut(self.len);
        for (inputs, fields) in &self.groups {
            // A modifier with no weight has no target, so only its weight changes.
            let rest = inputs.start + 1..inputs.end;
            if from[inputs.start] == 0.0 {
                from[rest.clone()].copy_from_slice(&to[rest]);
            } else if to[inputs.start] == 0.0 {
                to[rest.clone()].copy_from_slice(&from[rest]);
            }
            for field in fields.iter().filter(|field| field.quantity == Quantity::Rotation) {
                if field.inputs().map(|index| from[index] * to[index]).sum::<f32>() < 0.0 {
                    to[field.inputs()].iter_mut().for_each(|part| *part = -*part);
                }
            }
        }
        self.push_tasks(|index| from[index] + (to[index] - from[index]) * share, &mut list.tasks);
        list.numbers.clear();
    }
}
