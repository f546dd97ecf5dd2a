//! Recipes from plain records, and poses from arrays of clips, times and weights.

use throng::{Output, Sample};

use crate::records::Task;
use crate::rig::Rig;
use crate::{Error, Result, check_len, error};

/// A [`throng::Recipes`].
#[derive(Debug)]
pub struct Recipes {
    /// For the calls that need no translating.
    pub inner: throng::Recipes,
    /// The rig of `inner`.
    pub rig: Rig,
    tasks: Vec<throng::Task>,
}

fn at(place: &str, index: usize) -> impl Fn(Error) -> Error {
    move |error| error.about(format_args!("{place}[{index}]"))
}

impl Recipes {
    /// An empty list.
    pub fn new(rig: &Rig) -> Self {
        Self { inner: throng::Recipes::new(rig), rig: rig.clone(), tasks: Vec::new() }
    }

    /// Checks a recipe and appends it.
    pub fn push(&mut self, tasks: &[Task]) -> Result<()> {
        self.tasks.clear();
        for (index, task) in tasks.iter().enumerate() {
            self.tasks.push(task.resolve(&self.rig).map_err(at("tasks", index))?);
        }
        Ok(self.inner.push(&self.tasks)?)
    }

    /// One recipe's tasks.
    pub fn get(&self, index: usize) -> Result<impl ExactSizeIterator<Item = Result<Task>>> {
        let (tasks, count) = (self.inner.get(index), self.inner.len());
        let tasks = tasks.ok_or_else(|| error!(Invalid, "there is no recipe {index}; there are {count}"))?;
        Ok(tasks.iter().map(|&task| Task::new(task, &self.rig)))
    }
}

/// A [`throng::Evaluator`].
#[derive(Debug)]
pub struct Evaluator {
    /// For the calls that need no translating.
    pub inner: throng::Evaluator,
    rig: Rig,
    samples: Vec<Sample>,
}

impl Evaluator {
    /// One for a rig's clips and masks.
    pub fn new(rig: &Rig) -> Self {
        Self { inner: throng::Evaluator::new(rig), rig: rig.clone(), samples: Vec::new() }
    }

    /// Writes a pose for each run of `per_pose` items of the three arrays.
    pub fn blend(
        &mut self,
        clips: &[u32],
        times: &[f32],
        weights: &[f32],
        per_pose: usize,
        out: Output,
    ) -> Result<()> {
        check_len("times", times.len(), clips.len())?;
        check_len("weights", weights.len(), clips.len())?;
        self.samples.clear();
        self.samples.reserve(clips.len());
        for (index, ((&clip, &time), &weight)) in clips.iter().zip(times).zip(weights).enumerate() {
            self.samples.push(Sample {
                clip: self.rig.clip_id(clip).map_err(at("clips", index))?,
                time,
                weight,
            });
        }
        Ok(self.inner.blend(&self.samples, per_pose, out)?)
    }
}
