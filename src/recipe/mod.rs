//! Recipes: what logic writes and the kernels cook.

mod inputs;
mod numbers;
mod wire;

pub(crate) use inputs::{each_input, split_inputs};
pub(crate) use numbers::{Number, Numbers};
pub(crate) use wire::Wire;

use crate::base::BATCH;
use crate::base::error::{Result, ensure};
use crate::base::ids::{ClipId, MaskId};
use crate::base::limits;
use crate::base::motion::Placement;
use crate::base::operation::{Operation, same_kind};
use crate::base::tag::Tag;

/// One clip at one time, with its share of a pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The clip to sample.
    pub clip: ClipId,
    /// The time at which to sample the clip, in seconds. It is clamped to the clip.
    pub time: f32,
    /// The sample's share of the pose, which is not negative. Weights are relative: those of one pose are scaled to sum
    /// to 1.
    pub weight: f32,
}

/// One step of a recipe, which is a postfix program over a stack of poses. The stack starts with one empty pose and
/// must end with one pose. A pose to which nothing gave weight is the rest pose.
///
/// Walking and running evenly, with a wave at 0.8 over the arm:
///
/// ```
/// # use throng::{Operation, Sample, Task, mannequin};
/// # let rig = mannequin::rig()?;
/// # let [walk, run, wave] = ["walk", "run", "wave"].map(|name| rig.find_clip(name).unwrap());
/// # let arm = rig.find_mask("upper_body")?;
/// let recipe = [
///     Task::Sample { clip: walk, time: 0.5, weight: 1.0 },
///     Task::Sample { clip: run, time: 0.35, weight: 1.0 },
///     Task::Begin,
///     Task::Sample { clip: wave, time: 0.2, weight: 1.0 },
///     Task::Apply { operation: Operation::Blend, weight: 0.8, mask: Some(arm) },
/// ];
/// throng::Recipes::new(&rig).push(&recipe)?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Task {
    /// Adds a clip to the top pose; the fields are those of [`Sample`].
    Sample {
        /// The clip to sample.
        clip: ClipId,
        /// The time at which to sample the clip, in seconds. It is clamped to the clip.
        time: f32,
        /// The sample's share of the top pose, which is not negative.
        weight: f32,
    },
    /// Puts a new, empty pose on top of the stack.
    Begin,
    /// Takes the top pose and adds it to the one beneath, as if it were a sample.
    Merge {
        /// The top pose's share of the pose beneath, which is not negative.
        weight: f32,
    },
    /// Takes the top pose and combines it with the one beneath, which then takes no more samples or merges.
    Apply {
        /// How the two poses combine.
        operation: Operation,
        /// The strength of the operation, from 0, which has no effect, to 1.
        weight: f32,
        /// A mask that scales the weight joint by joint, or `None` for the whole pose.
        mask: Option<MaskId>,
    },
    /// Gives one number to the rig's [modifiers](crate::def::Modifier), in model space. These come after all other
    /// tasks. An input that is not given is 0, so a modifier acts only if its weight is given.
    Input {
        /// The input's position among [`Rig::modifier_inputs`](crate::Rig::modifier_inputs).
        index: u32,
        /// The input's value. If the input is a weight, it is clamped to the range from 0 to 1.
        value: f32,
    },
}

impl From<Sample> for Task {
    fn from(Sample { clip, time, weight }: Sample) -> Self {
        Self::Sample { clip, time, weight }
    }
}

/// What validation knows of a pose on the stack.
#[derive(Clone, Copy, Default)]
struct Open {
    is_delta: Option<bool>,
    is_closed: bool,
}

impl Open {
    fn accumulate(&mut self, is_delta: bool, weight: f32) -> Result<()> {
        ensure!((0.0..=1e30).contains(&weight), Invalid, "the weight is {weight}; it must be from 0 to 1e30");
        ensure!(
            !self.is_closed,
            Invalid,
            "nothing can be sampled or merged into a pose after an `Apply` to it"
        );
        self.is_delta = Some(same_kind(self.is_delta.unwrap_or(is_delta), is_delta)?);
        Ok(())
    }
}

/// Checks a recipe against a rig that has that tag and that many masks and inputs, and whose clips `is_delta` knows.
/// Returns the number of poses that it begins.
pub(crate) fn validate(
    recipe: &[Task],
    is_delta: impl Fn(ClipId) -> Option<bool>,
    [masks, inputs]: [usize; 2],
    tag: Tag,
) -> Result<usize> {
    let (count, most) = (split_inputs(recipe).0.len(), limits::TASKS);
    ensure!(count <= most, Limit, "{count} tasks; the limit is {most}");
    let mut stack = [Open::default(); limits::RECIPE_POSES];
    let (mut top, mut poses) = (0, 1);
    let mut step = |task: Task, is_among_last: bool| {
        let upper = stack[top].is_delta.unwrap_or(false);
        if matches!(task, Task::Merge { .. } | Task::Apply { .. }) {
            ensure!(top > 0, Invalid, "there is no pose beneath; a `Begin` must come first");
            top -= 1;
        }
        match task {
            Task::Sample { clip, time, weight } => {
                ensure!(time.is_finite(), Invalid, "the time is {time}");
                let is_delta = is_delta(clip).filter(|_| clip.is_from(tag));
                ensure!(is_delta.is_some(), Stale, "clip {} is not a clip of this rig", clip.index());
                stack[top].accumulate(is_delta == Some(true), weight)?;
            }
            Task::Begin => {
                ensure!(poses < stack.len(), Limit, "a recipe may begin {} poses at most", stack.len());
                (top, poses) = (top + 1, poses + 1);
                stack[top] = Open::default();
            }
            Task::Merge { weight } => stack[top].accumulate(upper, weight)?,
            Task::Apply { operation, weight, mask } => {
                ensure!(
                    (0.0..=1.0).contains(&weight),
                    Invalid,
                    "the weight is {weight}; it must be from 0 to 1"
                );
                mask.map_or(Ok(()), |mask| mask.check(masks, tag))?;
                let is_delta = operation.gives_delta(stack[top].is_delta.unwrap_or(false), upper)?;
                stack[top] = Open { is_delta: Some(is_delta), is_closed: true };
            }
            Task::Input { index, value } => {
                ensure!(is_among_last, Invalid, "inputs come after all other tasks");
                ensure!(
                    (index as usize) < inputs,
                    Invalid,
                    "there is no input {index}; the rig's modifiers have {inputs}"
                );
                let is_sound = value.abs() <= limits::MAGNITUDE;
                ensure!(is_sound, Invalid, "{value} is not finite, or is beyond {:e}", limits::MAGNITUDE);
            }
        }
        Ok(())
    };
    for (index, &task) in recipe.iter().enumerate() {
        step(task, index >= count)
            .map_err(|error: crate::base::error::Error| error.at(format_args!("tasks[{index}]")))?;
    }
    ensure!(top == 0, Invalid, "the recipe ends with {} poses, not one", top + 1);
    ensure!(
        stack[0].is_delta != Some(true),
        Invalid,
        "the recipe gives an additive pose; add it to a whole one"
    );
    Ok(poses)
}

/// Valid recipes, end to end.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecipeList {
    pub tasks: Vec<Task>,
    ends: Vec<usize>,
    /// Where each one's character stands, if that is wanted; otherwise none.
    pub placements: Vec<Placement>,
    /// The modifiers' inputs of a batch, by input and lane.
    pub columns: Vec<[f32; BATCH]>,
    /// If the recipes' inputs are in those columns, and not among their tasks, the lane of the first recipe.
    pub first_lane: Option<usize>,
    /// Working memory for quantising, and for interpolating inputs.
    pub bytes: Vec<u8>,
    numbers: Vec<f32>,
}

impl RecipeList {
    /// For recipes of that many tasks for their poses, and that many inputs.
    pub fn with_capacity(recipes: usize, tasks_each: usize, inputs: usize) -> Self {
        Self {
            tasks: Vec::with_capacity(recipes * (tasks_each + inputs)),
            ends: Vec::with_capacity(recipes),
            placements: Vec::with_capacity(recipes),
            columns: Vec::with_capacity(inputs),
            first_lane: None,
            bytes: Vec::with_capacity(wire::most_bytes(tasks_each + inputs)),
            numbers: Vec::with_capacity(2 * inputs),
        }
    }

    /// Where the tasks start that belong to no recipe yet.
    #[inline]
    fn open_start(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Ends the recipe whose tasks were just pushed.
    #[inline]
    pub fn end_recipe(&mut self) {
        self.ends.push(self.tasks.len());
    }

    #[cfg(feature = "export")]
    pub fn truncate(&mut self, recipes: usize) {
        self.ends.truncate(recipes);
        self.placements.truncate(recipes);
        self.tasks.truncate(self.open_start());
    }

    pub fn clear(&mut self) {
        self.tasks.clear();
        self.ends.clear();
        self.placements.clear();
        self.first_lane = None;
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[Task] {
        &self.tasks[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}
