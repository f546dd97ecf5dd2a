//! Recipes in a few bytes. `docs/formats.md` gives the grammar.

use super::bits::{BitReader, BitWriter, FULL_WEIGHT, WEIGHT_BITS};
use super::inputs::{InputFormat, split_inputs};
use super::{RecipeList, Task};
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

/// A bound on the size of a recipe of that many tasks.
pub(super) fn most_bytes(tasks: usize) -> usize {
    8 + 7 * tasks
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
    #[inline]
    pub fn encode(&self, recipe: &[Task], bytes: &mut Vec<u8>) {
        let ((recipe, inputs), mut out) = (split_inputs(recipe), BitWriter::new(bytes));
        if recipe.iter().all(|task| matches!(task, Task::Sample { .. })) {
            self.put_steps(recipe.iter().map(|&task| (task, &[][..])), &[], &mut out);
        } else {
            self.put_pose(recipe, &mut out);
        }
        out.finish();
        if !self.inputs.is_empty() {
            self.inputs.encode(inputs, bytes);
        }
    }

    /// Weights are rounded as running totals, so they sum to [`FULL_WEIGHT`] and the last need not be sent.
    #[inline(always)]
    fn put_steps<'a>(
        &self,
        steps: impl Iterator<Item = (Task, &'a [Task])> + Clone,
        tasks: &[Task],
        out: &mut BitWriter,
    ) {
        let scale = FULL_WEIGHT as f32 / steps.clone().fold(0.0, |sum, (task, _)| sum + share_of(task));
        let terms = steps.scan((0.0, 0), move |(sum, sent), (task, inner)| {
            *sum += share_of(task);
            let before = std::mem::replace(sent, ((*sum * scale + 0.5) as u32).min(FULL_WEIGHT));
            Some((task, inner, *sent - before, *sent == FULL_WEIGHT))
        });
        let terms = terms.filter(|term| term.2 > 0);
        let (count, nests) = terms.clone().fold((0, false), |(count, nests), term| {
            (count + 1, nests || matches!(term.0, Task::Merge { .. }))
        });
        out.put(count.min(LONG_COUNT), COUNT_BITS);
        if count >= LONG_COUNT {
            out.put(count, LONG_COUNT_BITS);
        }
        out.put(nests.into(), 1);
        for (task, inner, weight, is_last) in terms {
            if !is_last {
                out.put(weight, WEIGHT_BITS);
            }
            out.put(matches!(task, Task::Merge { .. }).into(), nests.into());
            if let Task::Sample { clip, time, .. } = task {
                let grid = self.grids[clip.index()];
                out.put(clip.index() as _, self.clip_bits);
                out.put(((time * grid.rate + 0.5) as u32).min((1 << grid.bits) - 1), grid.bits);
            } else {
                self.put_pose(inner, out);
            }
        }
        if matches!(tasks.last(), Some(Task::Apply { .. })) {
            self.put_applications(tasks, out);
        }
        out.put(0, 1);
    }

    fn put_pose(&self, tasks: &[Task], out: &mut BitWriter) {
        self.put_steps(steps(tasks), tasks, out);
    }

    fn put_applications(&self, tasks: &[Task], out: &mut BitWriter) {
        // Without the blend that ends them, blends that are taken together would take in the next layer's.
        let mut is_awaited = false;
        for (task, inner) in steps(tasks) {
            let Task::Apply { operation, weight, mask } = task else { continue };
            let weight = (weight * FULL_WEIGHT as f32 + 0.5) as u32;
            if weight > 0 || operation == Operation::Difference || is_awaited {
                is_awaited = operation == Operation::BlendWithNext;
                out.put(1, 1);
                out.put(operation as u32, OPERATION_BITS);
                out.put(weight, WEIGHT_BITS);
                out.put(mask.map_or(0, |mask| mask.index() as u32 + 1), self.mask_bits);
                self.put_pose(inner, out);
            }
        }
    }

    /// Appends the tasks of the recipe at the start of `bytes`, which are then valid. Returns its bytes and
    /// the poses that it begins. After an error, some tasks may have been appended.
    #[inline]
    pub fn decode(&self, bytes: &[u8], tasks: &mut Vec<Task>) -> Result<(usize, usize)> {
        let mut decoder = Decoder {
            wire: self,
            input: BitReader::new(bytes),
            most_tasks: tasks.len() + limits::TASKS,
            tasks,
            poses: 1,
        };
        let is_delta = decoder.pose();
        let (mut len, poses) = (decoder.input.finish(), decoder.poses);
        if !self.inputs.is_empty() && is_delta.is_ok() {
            len = len.and_then(|pose| Some(pose + self.inputs.decode(&bytes[pose..], tasks)?));
        }
        let len = len.ok_or_else(|| error!(Invalid, "the recipe is cut short"))?;
        ensure!(!is_delta?, Invalid, "the recipe gives an additive pose");
        Ok((len, poses))
    }

    /// Replaces the tasks after the list's last recipe with what a receiver would make of them.
    pub fn quantise_open_recipe(&self, list: &mut RecipeList) {
        let start = list.open_start();
        list.bytes.clear();
        self.encode(&list.tasks[start..], &mut list.bytes);
        list.tasks.truncate(start);
        let decoded = self.decode(&list.bytes, &mut list.tasks);
        debug_assert!(decoded.is_ok(), "a graph's recipe decodes: {decoded:?}");
    }
}

struct Decoder<'a> {
    wire: &'a Wire,
    input: BitReader<'a>,
    tasks: &'a mut Vec<Task>,
    most_tasks: usize,
    poses: usize,
}

impl Decoder<'_> {
    #[inline(always)]
    fn push(&mut self, task: Task) -> Result<()> {
        ensure!(self.tasks.len() < self.most_tasks, Limit, "the recipe has over {} tasks", limits::TASKS);
        self.tasks.push(task);
        Ok(())
    }

    /// Returns whether the pose is a delta.
    #[inline(always)]
    fn pose(&mut self) -> Result<bool> {
        let count = self.input.take(COUNT_BITS);
        let count = if count == LONG_COUNT { self.input.take(LONG_COUNT_BITS) } else { count };
        let nests = self.input.take(1);
        let (mut left, mut is_delta) = (FULL_WEIGHT, false);
        for term in 0..count {
            let weight = if term + 1 < count { self.input.take(WEIGHT_BITS) } else { left };
            ensure!((1..=left).contains(&weight), Invalid, "the weights of a pose do not sum to 1");
            left -= weight;
            let weight = weight as f32 / FULL_WEIGHT as f32;
            let (task, own) = if self.input.take(nests) == 0 {
                self.sample(weight)?
            } else {
                (Task::Merge { weight }, self.inner_pose()?)
            };
            is_delta = if term == 0 { own } else { same_kind(is_delta, own)? };
            self.push(task)?;
        }
        while self.input.take(1) == 1 {
            is_delta = self.application(is_delta)?;
        }
        Ok(is_delta)
    }

    #[inline(always)]
    fn sample(&mut self, weight: f32) -> Result<(Task, bool)> {
        let clip = self.input.take(self.wire.clip_bits);
        let grid = self
            .wire
            .grids
            .get(clip as usize)
            .ok_or_else(|| error!(Invalid, "the rig has no clip {clip}"))?;
        Ok((
            Task::Sample {
                clip: ClipId::new(clip as usize, self.wire.tag),
                time: self.input.take(grid.bits) as f32 * grid.step,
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
        let code = self.input.take(OPERATION_BITS);
        let operation = *OPERATIONS
            .get(code as usize)
            .ok_or_else(|| error!(Unsupported, "operation {code} is unknown"))?;
        let weight = self.input.take(WEIGHT_BITS) as f32 / FULL_WEIGHT as f32;
        let mask = self.input.take(self.wire.mask_bits) as usize;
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
