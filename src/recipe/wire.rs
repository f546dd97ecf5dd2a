//! Recipes in a few bytes. `docs/formats.md` gives the grammar.

use super::inputs::{InputFormat, split_inputs};
use super::numbers::{FULL_WEIGHT, Numbers, RecipeReader, RecipeWriter, WEIGHT_BITS};
use super::{RecipeList, Task};
use crate::base::bits::{BitReader, BitWriter, SLACK_BYTES};
use crate::base::error::{Result, ensure, error};
use crate::base::ids::{ClipId, MaskId};
use crate::base::limits;
use crate::base::operation::{Operation, same_kind};
use crate::base::tag::Tag;
use crate::modifier::Modifiers;

/// A clip's times are at least this close, which is under 2 mm for a hand at 15 m/s.
const TIMES_A_SECOND: f32 = 4_096.0;
/// An `f32` time has no more to give.
const MOST_TIME_BITS: u32 = 22;
const COUNT_BITS: u32 = 4;
/// This count says that the true one follows, in [`LONG_COUNT_BITS`].
const LONG_COUNT: u32 = (1 << COUNT_BITS) - 1;
const LONG_COUNT_BITS: u32 = 11;
/// Three of the codes are left for later kinds of task.
const OPERATION_BITS: u32 = 3;
const OPERATIONS: [Operation; 5] =
    [Operation::Blend, Operation::Add, Operation::Subtract, Operation::Difference, Operation::BlendWithNext];

/// The room that writing a recipe of that many tasks takes.
pub(super) fn most_bytes(tasks: usize) -> usize {
    8 + 7 * tasks + SLACK_BYTES
}

#[derive(Clone, Copy, Debug)]
struct Grid {
    bits: u32,
    /// The seconds between two times, and its inverse.
    step: f32,
    rate: f32,
    is_delta: bool,
}

/// The widths of the fields, which follow from a rig's clips, masks and modifiers.
#[derive(Debug)]
pub(crate) struct Wire {
    grids: Vec<Grid>,
    clip_bits: u32,
    masks: usize,
    mask_bits: u32,
    pub inputs: InputFormat,
    tag: Tag,
}

/// The bits that hold any number up to `most`.
fn bits_for(most: usize) -> u32 {
    usize::BITS - most.leading_zeros()
}

/// The tasks of the pose at the start of `tasks`, up to the one that takes it.
#[inline]
fn pose_len(tasks: &[Task]) -> usize {
    let mut depth = 0;
    let is_taken = |task: &Task| {
        depth += i32::from(matches!(task, Task::Begin))
            - i32::from(matches!(task, Task::Merge { .. } | Task::Apply { .. }));
        depth < 0
    };
    tasks.iter().position(is_taken).unwrap_or(tasks.len())
}

/// One pose's own tasks, each with the tasks of the pose that it takes.
#[inline(always)]
fn steps(mut tasks: &[Task]) -> impl Iterator<Item = (Task, &[Task])> + Clone {
    std::iter::from_fn(move || {
        let (&first, rest) = tasks.split_first()?;
        let (inner, rest) = rest.split_at(if matches!(first, Task::Begin) { pose_len(rest) } else { 0 });
        let (&task, rest) = if matches!(first, Task::Begin) { rest.split_first()? } else { (&first, rest) };
        tasks = rest;
        Some((task, inner))
    })
}

#[inline(always)]
fn share_of(task: Task) -> f32 {
    if let Task::Sample { weight, .. } | Task::Merge { weight } = task { weight } else { 0.0 }
}

/// Rounds a pose's weights as running totals, so that they sum to [`FULL_WEIGHT`] and the last need not be sent.
#[derive(Clone)]
struct Shares {
    scale: f32,
    sum: f32,
    sent: u32,
}

impl Shares {
    #[inline(always)]
    fn of(tasks: impl Iterator<Item = Task>) -> Self {
        Self {
            scale: FULL_WEIGHT as f32 / tasks.fold(0.0, |sum, task| sum + share_of(task)),
            sum: 0.0,
            sent: 0,
        }
    }

    #[inline(always)]
    fn next(&mut self, task: Task) -> u32 {
        self.sum += share_of(task);
        let total = ((self.sum * self.scale + 0.5) as u32).min(FULL_WEIGHT);
        total - std::mem::replace(&mut self.sent, total)
    }
}

impl Wire {
    /// Takes each clip's length, and whether it is a delta.
    pub fn new(
        clips: impl Iterator<Item = (f32, bool)>,
        masks: usize,
        modifiers: &Modifiers,
        tag: Tag,
    ) -> Self {
        let grid = |(length, is_delta): (f32, bool)| {
            let bits = bits_for((libm::ceilf(length * TIMES_A_SECOND) as usize).saturating_sub(1))
                .min(MOST_TIME_BITS);
            let last = ((1 << bits) - 1) as f32;
            let (step, rate) = if bits == 0 { (0.0, 0.0) } else { (length / last, last / length) };
            Grid { bits, step, rate, is_delta }
        };
        let grids: Vec<Grid> = clips.map(grid).collect();
        Self {
            clip_bits: bits_for(grids.len() - 1),
            grids,
            masks,
            mask_bits: bits_for(masks),
            inputs: InputFormat::new(modifiers),
            tag,
        }
    }

    /// A bound on the size of a recipe that has that many tasks for its pose.
    pub fn most_bytes(&self, tasks: usize) -> usize {
        most_bytes(tasks) + self.inputs.most_bytes()
    }

    /// Appends a graph's recipe, in whole bytes.
    #[inline(always)]
    pub fn encode(&self, recipe: &[Task], bytes: &mut Vec<u8>, numbers: &mut impl Numbers) {
        let ((recipe, inputs), start) = (split_inputs(recipe), bytes.len());
        bytes.resize(start + self.most_bytes(recipe.len()), 0);
        let mut out = RecipeWriter { bits: BitWriter::at(&mut bytes[start..], 0), numbers };
        self.put_pose(recipe, &mut out);
        if !self.inputs.is_empty() {
            out.bits.align();
            self.inputs.encode(inputs, &mut out);
        }
        let len = out.bits.position().div_ceil(8);
        bytes.truncate(start + len);
    }

    #[inline(always)]
    fn put_pose(&self, tasks: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        let (samples, rest) =
            tasks.split_at(tasks.iter().take_while(|task| matches!(task, Task::Sample { .. })).count());
        // A pose takes no more terms after an `Apply`.
        let has_merges = steps(rest).next().is_some_and(|(task, _)| !matches!(task, Task::Apply { .. }));
        if has_merges || samples.len() >= LONG_COUNT as usize {
            self.put_terms(tasks, out);
        } else {
            self.put_samples(samples, out);
        }
        if matches!(rest.last(), Some(Task::Apply { .. })) {
            self.put_applications(rest, out);
        }
        out.put_shape(0, 1);
    }

    #[inline(never)]
    fn put_inner_pose(&self, tasks: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        self.put_pose(tasks, out);
    }

    /// The quick way of [`Wire::put_terms`], for a few samples alone. Most poses are that.
    #[inline(always)]
    fn put_samples(&self, samples: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        let mut shares = Shares::of(samples.iter().copied());
        let (mut terms, mut count) = ([(0_u16, 0_u16); LONG_COUNT as usize + 1], 0);
        for (index, &task) in samples.iter().enumerate() {
            let weight = shares.next(task);
            terms[count % terms.len()] = (index as u16, weight as u16);
            count += usize::from(weight > 0);
        }
        out.put_shape(count as u32, COUNT_BITS);
        out.put_shape(0, 1);
        let mut left = FULL_WEIGHT;
        for &(index, weight) in &terms[..count] {
            left -= u32::from(weight);
            if left > 0 {
                out.put_number(weight.into(), WEIGHT_BITS);
            }
            self.put_sample(samples[usize::from(index)], out);
        }
    }

    #[inline(never)]
    fn put_terms(&self, tasks: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        let mut shares = Shares::of(steps(tasks).map(|(task, _)| task));
        let terms = steps(tasks)
            .map(move |(task, inner)| (task, inner, shares.next(task), shares.sent == FULL_WEIGHT));
        let terms = terms.filter(|&(_, _, weight, _)| weight > 0);
        let (count, nests) = terms.clone().fold((0, false), |(count, nests), term| {
            (count + 1, nests || matches!(term.0, Task::Merge { .. }))
        });
        out.put_shape(count.min(LONG_COUNT), COUNT_BITS);
        if count >= LONG_COUNT {
            out.put_shape(count, LONG_COUNT_BITS);
        }
        out.put_shape(nests.into(), 1);
        for (task, inner, weight, is_last) in terms {
            if !is_last {
                out.put_number(weight, WEIGHT_BITS);
            }
            let is_merge = matches!(task, Task::Merge { .. });
            if nests {
                out.put_shape(is_merge.into(), 1);
            }
            if is_merge { self.put_inner_pose(inner, out) } else { self.put_sample(task, out) }
        }
    }

    #[inline(always)]
    fn put_sample(&self, task: Task, out: &mut RecipeWriter<impl Numbers>) {
        if let Task::Sample { clip, time, .. } = task {
            let grid = self.grids[clip.index()];
            let time = ((time * grid.rate + 0.5) as u32).min((1 << grid.bits) - 1);
            out.put_sample((clip.index() as u32, self.clip_bits), (time, grid.bits));
        }
    }

    fn put_applications(&self, tasks: &[Task], out: &mut RecipeWriter<impl Numbers>) {
        // Without the blend that ends them, blends that are taken together would take in the next layer's.
        let mut is_awaited = false;
        for (task, inner) in steps(tasks) {
            let Task::Apply { operation, weight, mask } = task else { continue };
            let weight = (weight * FULL_WEIGHT as f32 + 0.5) as u32;
            if weight > 0 || operation == Operation::Difference || is_awaited {
                is_awaited = operation == Operation::BlendWithNext;
                out.put_shape(1, 1);
                out.put_shape(operation as u32, OPERATION_BITS);
                out.put_number(weight, WEIGHT_BITS);
                out.put_shape(mask.map_or(0, |mask| mask.index() as u32 + 1), self.mask_bits);
                self.put_inner_pose(inner, out);
            }
        }
    }

    /// Appends the tasks of the recipe at the start of `bytes`, which are then valid. Returns its bytes and
    /// the poses that it begins. After an error, some tasks may have been appended.
    #[inline]
    pub fn decode(
        &self,
        bytes: &[u8],
        tasks: &mut Vec<Task>,
        numbers: &mut impl Numbers,
    ) -> Result<(usize, usize)> {
        let mut decoder = Decoder {
            wire: self,
            input: RecipeReader { bits: BitReader::new(bytes), numbers },
            most_tasks: tasks.len() + limits::TASKS,
            tasks,
            poses: 1,
        };
        let is_delta = decoder.pose();
        let Decoder { mut input, tasks, poses, .. } = decoder;
        if !self.inputs.is_empty() && is_delta.is_ok() {
            input.bits.align();
            self.inputs.decode(&mut input, tasks);
        }
        let len = input.bits.len().ok_or_else(|| error!(Invalid, "the recipe is cut short"))?;
        ensure!(!is_delta?, Invalid, "the recipe gives an additive pose");
        Ok((len, poses))
    }

    /// Replaces the tasks after the list's last recipe with what a receiver would make of them.
    pub fn quantise_open_recipe(&self, list: &mut RecipeList) {
        let start = list.open_start();
        list.bytes.clear();
        self.encode(&list.tasks[start..], &mut list.bytes, &mut ());
        list.tasks.truncate(start);
        list.bytes.extend([0; SLACK_BYTES]);
        let decoded = self.decode(&list.bytes, &mut list.tasks, &mut ());
        debug_assert!(decoded.is_ok(), "a graph's recipe decodes: {decoded:?}");
    }
}

struct Decoder<'a, N> {
    wire: &'a Wire,
    input: RecipeReader<'a, N>,
    tasks: &'a mut Vec<Task>,
    most_tasks: usize,
    poses: usize,
}

impl<N: Numbers> Decoder<'_, N> {
    #[inline(always)]
    fn push(&mut self, task: Task) -> Result<()> {
        ensure!(self.tasks.len() < self.most_tasks, Limit, "the recipe has over {} tasks", limits::TASKS);
        self.tasks.push(task);
        Ok(())
    }

    /// Returns whether the pose is a delta.
    #[inline(always)]
    fn pose(&mut self) -> Result<bool> {
        let count = self.input.take_shape(COUNT_BITS);
        let count = if count == LONG_COUNT { self.input.take_shape(LONG_COUNT_BITS) } else { count };
        let nests = self.input.take_shape(1);
        let (mut left, mut is_delta) = (FULL_WEIGHT, false);
        for term in 0..count {
            let weight = if term + 1 < count { self.input.take_number(WEIGHT_BITS) } else { left };
            ensure!((1..=left).contains(&weight), Invalid, "the weights of a pose do not sum to 1");
            left -= weight;
            let weight = weight as f32 / FULL_WEIGHT as f32;
            let (task, own) = if self.input.take_shape(nests) == 0 {
                self.sample(weight)?
            } else {
                (Task::Merge { weight }, self.inner_pose()?)
            };
            is_delta = if term == 0 { own } else { same_kind(is_delta, own)? };
            self.push(task)?;
        }
        while self.input.take_shape(1) == 1 {
            is_delta = self.application(is_delta)?;
        }
        Ok(is_delta)
    }

    #[inline(always)]
    fn sample(&mut self, weight: f32) -> Result<(Task, bool)> {
        let clip = self.input.take_shape(self.wire.clip_bits);
        let grid = self
            .wire
            .grids
            .get(clip as usize)
            .ok_or_else(|| error!(Invalid, "the rig has no clip {clip}"))?;
        Ok((
            Task::Sample {
                clip: ClipId::new(clip as usize, self.wire.tag),
                time: self.input.take_time(grid.bits) as f32 * grid.step,
                weight,
            },
            grid.is_delta,
        ))
    }

    fn inner_pose(&mut self) -> Result<bool> {
        ensure!(
            self.poses < limits::RECIPE_POSES,
            Limit,
            "the recipe begins over {} poses",
            limits::RECIPE_POSES
        );
        self.poses += 1;
        self.push(Task::Begin)?;
        self.pose()
    }

    fn application(&mut self, lower_is_delta: bool) -> Result<bool> {
        let code = self.input.take_shape(OPERATION_BITS);
        let operation = *OPERATIONS
            .get(code as usize)
            .ok_or_else(|| error!(Unsupported, "operation {code} is unknown"))?;
        let weight = self.input.take_number(WEIGHT_BITS) as f32 / FULL_WEIGHT as f32;
        let mask = self.input.take_shape(self.wire.mask_bits) as usize;
        ensure!(mask <= self.wire.masks, Invalid, "the rig has no mask {}", mask - 1);
        let upper_is_delta = self.inner_pose()?;
        self.push(Task::Apply {
            operation,
            weight,
            mask: mask.checked_sub(1).map(|index| MaskId::new(index, self.wire.tag)),
        })?;
        operation.gives_delta(lower_is_delta, upper_is_delta)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_way_writes_the_bits_of_the_general_one() {
        let (tag, mut random) = (Tag::of(1), fastrand::Rng::with_seed(1));
        let lengths = [0.0, 0.001, 0.7, 9_000.0].map(|length| (length, false));
        let wire = Wire::new(lengths.into_iter(), 0, &Modifiers::default(), tag);
        for round in 0..3_000 {
            let sample = |_| Task::Sample {
                clip: ClipId::new(random.usize(..4), tag),
                time: random.f32(),
                weight: random.f32().powi(8),
            };
            let samples: Vec<Task> = (0..round % LONG_COUNT).map(sample).collect();
            let [quick, general] = [true, false].map(|is_quick| {
                let mut bytes = vec![0; most_bytes(samples.len())];
                let mut out = RecipeWriter { bits: BitWriter::at(&mut bytes, 0), numbers: &mut () };
                if is_quick {
                    wire.put_samples(&samples, &mut out)
                } else {
                    wire.put_terms(&samples, &mut out)
                }
                (out.bits.position(), bytes)
            });
            assert_eq!(quick, general);
        }
    }
}
