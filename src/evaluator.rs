//! Poses from recipes, for a host that has logic of its own.

use std::fmt;
use std::ops::Range;

use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::error::{At, Result, ensure};
use crate::base::motion::Placement;
use crate::base::profile::{Stopwatch, zone};
use crate::base::transform::Matrix;
use crate::pose::{Cooking, Format, JointSet, Output, PoseScratch, Space};
use crate::recipe::{self, RecipeList, Sample, Task};
use crate::rig::Rig;
use crate::schedule::workers::{Execution, Workers};

/// A list of valid recipes for one rig. Clear it and fill it again, and it allocates nothing.
///
/// A recipe from a crowd or a receiver keeps its character's place, for an output [in the world](Space::World). One
/// that is pushed stands at the origin.
#[derive(Clone, Debug)]
pub struct Recipes {
    rig: Rig,
    pub(crate) list: RecipeList,
    pub(crate) most_poses: usize,
}

impl Recipes {
    /// Creates an empty list of recipes for a rig.
    pub fn new(rig: &Rig) -> Self {
        Self { rig: rig.clone(), list: RecipeList::default(), most_poses: 1 }
    }

    /// Checks a recipe and appends it.
    ///
    /// # Errors
    /// Fails if the recipe breaks a rule of [`Task`], has a number out of range, or names what the rig lacks.
    pub fn push(&mut self, recipe: &[Task]) -> Result<()> {
        let tables = &self.rig.0.tables;
        let poses = recipe::validate(
            recipe,
            |clip| Some(tables.clips.get(clip.index())?.is_delta),
            [tables.masks.len(), tables.modifiers.inputs()],
            self.rig.0.pose_tag,
        )?;
        self.most_poses = self.most_poses.max(poses);
        self.list.tasks.extend_from_slice(recipe);
        self.list.end_recipe();
        self.list.placements.push(Placement::default());
        Ok(())
    }

    /// Removes every recipe, and keeps the list's memory.
    pub fn clear(&mut self) {
        self.list.clear();
    }

    /// Returns the number of recipes in the list.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Returns whether the list has no recipes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the tasks of the recipe at an index, or `None` if that is past the end.
    pub fn get(&self, index: usize) -> Option<&[Task]> {
        (index < self.len()).then(|| self.list.get(index))
    }

    pub(crate) fn check_rig(&self, rig: &Rig) -> Result<()> {
        let (theirs, ours) = (self.rig.pose_hash(), rig.pose_hash());
        ensure!(
            theirs == ours,
            Mismatch,
            "the recipes are for another rig: pose hash {theirs:016x}, not {ours:016x}"
        );
        Ok(())
    }
}

struct Scratch {
    poses: PoseScratch,
    recipes: RecipeList,
}

/// A maker of poses from recipes, for a host that has logic of its own. It runs the pose kernels on batches of recipes,
/// with no graph and no state.
///
/// ```
/// use throng::{Evaluator, Sample, Space, mannequin};
///
/// let rig = mannequin::rig()?;
/// let (walk, run) = (rig.find_clip("walk")?, rig.find_clip("run")?);
/// let samples = [Sample { clip: walk, time: 0.4, weight: 0.7 }, Sample { clip: run, time: 0.3, weight: 0.3 }];
/// let mut poses = rig.pose_buffer(Space::Model, 1)?;
/// Evaluator::new(&rig).blend(&samples, 2, &mut poses)?;
/// let head = poses.matrices(0)[rig.skeleton().find("head")?].translation();
/// assert!(head[1] > 1.4);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Evaluator {
    rig: Rig,
    workers: Workers<Scratch>,
    most_poses: usize,
    /// What to make room for at the start.
    pub(crate) expected_tasks: usize,
}

impl Evaluator {
    /// Creates an evaluator for a rig's clips and masks.
    pub fn new(rig: &Rig) -> Self {
        Self { rig: rig.clone(), workers: Workers::new(), most_poses: 1, expected_tasks: 0 }
    }

    /// Chooses the threads and SIMD instructions that the evaluator works with.
    pub fn set_execution(&mut self, execution: Execution) {
        self.workers.execution = execution;
    }

    /// Writes a pose for each run of `per_pose` samples, by blending them.
    ///
    /// # Errors
    /// Fails if `per_pose` is not from 1 to [`limits::TASKS`](crate::limits::TASKS), the samples do not divide into
    /// such runs, or a sample is out of range or additive. It also fails if the output does not suit, as
    /// [`Evaluator::evaluate`] does.
    pub fn blend<'a>(
        &mut self,
        samples: &[Sample],
        per_pose: usize,
        out: impl Into<Output<'a>>,
    ) -> Result<()> {
        let (count, most) = (samples.len(), crate::base::limits::TASKS);
        ensure!((1..=most).contains(&per_pose), Limit, "a pose has from 1 to {most} samples, not {per_pose}");
        ensure!(
            count.is_multiple_of(per_pose),
            BufferSize,
            "{count} samples do not divide into poses of {per_pose}"
        );
        let (clips, tag) = (&self.rig.0.tables.clips, self.rig.0.pose_tag);
        let is_sound = |sample: &Sample| {
            let is_whole = clips.get(sample.clip.index()).is_some_and(|clip| !clip.is_delta);
            is_whole
                && sample.clip.is_from(tag)
                && sample.time.is_finite()
                && (0.0..=1e30).contains(&sample.weight)
        };
        if let Some(index) = samples.iter().position(|sample| !is_sound(sample)) {
            let refusal = Recipes::new(&self.rig).push(&[samples[index].into()]);
            return refusal
                .map_err(|error| error.with_place(String::new()))
                .at(format_args!("samples[{index}]"));
        }
        self.run(count / per_pose, 1, out.into(), |poses, list| {
            for run in samples[poses.start * per_pose..poses.end * per_pose].chunks(per_pose) {
                list.tasks.extend(run.iter().map(|&sample| Task::from(sample)));
                list.end_recipe();
            }
        })
    }

    /// Writes a pose for each recipe.
    ///
    /// # Errors
    /// Fails if the recipes are for another rig, or the output is too short, has instance records, or has a format that
    /// cannot hold the joints.
    pub fn evaluate<'a>(&mut self, recipes: &Recipes, out: impl Into<Output<'a>>) -> Result<()> {
        self.run_list(recipes, out.into())
    }

    /// Writes, for each recipe, the model matrices of a few joints.
    ///
    /// # Errors
    /// Fails if the recipes or the joints are for another rig, or the output is too short.
    pub fn joints(&mut self, recipes: &Recipes, joints: &JointSet, out: &mut [Matrix]) -> Result<()> {
        self.sockets(recipes, joints, Space::Model, bytemuck::cast_slice_mut(out))
    }

    /// Writes, for each recipe, a few sockets in model or world space and in any encoding. A recipe that came with no
    /// world transform stands at the origin.
    ///
    /// # Errors
    /// Fails as [`Evaluator::joints`] does, or if the format cannot hold the sockets.
    pub fn sockets(
        &mut self,
        recipes: &Recipes,
        sockets: &JointSet,
        format: impl Into<Format>,
        out: &mut [f32],
    ) -> Result<()> {
        self.run_list(recipes, Output::of_sockets(sockets, format.into(), out)?)
    }

    fn run_list(&mut self, recipes: &Recipes, out: Output) -> Result<()> {
        recipes.check_rig(&self.rig)?;
        out.format.check_scale(|| recipes.list.placements.iter().any(|placement| placement.scale != 1.0))?;
        self.run(recipes.len(), recipes.most_poses, out, |poses, list| {
            list.placements.extend_from_slice(&recipes.list.placements[poses.clone()]);
            for index in poses {
                list.tasks.extend_from_slice(recipes.list.get(index));
                list.end_recipe();
            }
        })
    }

    /// Poses `count` recipes, which `write` appends a batch at a time and which begin at most `most_poses`.
    pub(crate) fn run(
        &mut self,
        count: usize,
        most_poses: usize,
        out: Output,
        write: impl Fn(Range<usize>, &mut RecipeList) + Sync,
    ) -> Result<()> {
        zone!("evaluate");
        let (tables, simd) = (&self.rig.0.tables, self.workers.execution.simd);
        out.check(tables, self.rig.pose_hash(), count)?;
        ensure!(
            out.instances.is_none(),
            Invalid,
            "recipes have no instance records; a crowd and a receiver do"
        );
        if most_poses > self.most_poses {
            self.most_poses = most_poses;
            self.workers.discard_scratch();
        }
        let new_scratch = || Scratch {
            poses: PoseScratch::new(tables, self.most_poses, self.expected_tasks),
            recipes: RecipeList::with_capacity(BATCH, self.expected_tasks, 2 * tables.modifiers.inputs()),
        };
        let work = (0..count.div_ceil(BATCH), out.portion(tables, count));
        self.workers.run(&self.workers.execution.clone(), work.batches(), new_scratch, |team| {
            team.spread(work, 1, &|work, Scratch { poses, recipes }| {
                work.each(|(batch, out)| {
                    recipes.clear();
                    write(batch.start * BATCH..count.min(batch.end * BATCH), recipes);
                    poses.cook(
                        Cooking { tables, simd, reduced: None },
                        (recipes, 0..recipes.len()),
                        out,
                        &mut Stopwatch::default(),
                    );
                });
            });
        });
        Ok(())
    }
}

impl fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("rig", &self.rig).finish_non_exhaustive()
    }
}
