//! A frame for a host with its own job system.

use std::fmt;

use super::Crowd;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::pose::Output;
use crate::schedule::work::{Frame, Scratch, Work};
use crate::schedule::workers::Workers;

/// A share of a frame, for a host with its own job system: see [`Crowd::update_with`]. It is `Send`, and
/// depends on no other. One that is dropped runs then.
pub struct Job<'a> {
    frame: &'a Frame<'a>,
    workers: &'a Workers<Scratch>,
    index: usize,
    work: Work<'a>,
}

/// The [`Job`]s of one frame.
pub struct Jobs<'a> {
    frame: &'a Frame<'a>,
    workers: &'a Workers<Scratch>,
    left: usize,
    work: Work<'a>,
}

impl<'a> Iterator for Jobs<'a> {
    type Item = Job<'a>;

    fn next(&mut self) -> Option<Job<'a>> {
        self.left = self.left.checked_sub(1)?;
        Some(Job {
            frame: self.frame,
            workers: self.workers,
            index: self.left,
            work: self.work.take_share(self.left + 1),
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Jobs<'_> {}

impl fmt::Debug for Jobs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jobs").field("left", &self.left).finish_non_exhaustive()
    }
}

impl Job<'_> {
    /// Does the work on this thread.
    pub fn run(self) {
        drop(self);
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.workers
            .with_scratch(self.index, |scratch| self.frame.run_all(std::mem::take(&mut self.work), scratch));
    }
}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("index", &self.index).finish_non_exhaustive()
    }
}

impl Crowd {
    /// [`Crowd::update`] with no use of rayon: `dispatch` is given the frame as `jobs` independent [`Job`]s,
    /// to run on any threads before it returns. Those that it leaves run afterwards, on this thread.
    ///
    /// # Errors
    /// As [`Crowd::update`], and unless there are from 1 to [`limits::THREADS`] jobs.
    pub fn update_with<'a>(
        &mut self,
        dt: f64,
        out: impl Into<Output<'a>>,
        jobs: usize,
        dispatch: impl FnOnce(&mut Jobs),
    ) -> Result<()> {
        self.frame_with(dt, Some(out.into()), jobs, dispatch)
    }

    /// [`Crowd::step`] in the same way as [`Crowd::update_with`].
    ///
    /// # Errors
    /// As [`Crowd::step`], and unless there are from 1 to [`limits::THREADS`] jobs.
    pub fn step_with(&mut self, dt: f64, jobs: usize, dispatch: impl FnOnce(&mut Jobs)) -> Result<()> {
        self.frame_with(dt, None, jobs, dispatch)
    }

    fn frame_with(
        &mut self,
        dt: f64,
        out: Option<Output>,
        jobs: usize,
        dispatch: impl FnOnce(&mut Jobs),
    ) -> Result<()> {
        let most = limits::THREADS;
        ensure!((1..=most).contains(&jobs), Limit, "a frame is cut into from 1 to {most} jobs, not {jobs}");
        self.frame(Some(dt), out, None, |frame, workers, work| {
            workers.provide(jobs, || Scratch::new(frame.rig));
            let mut jobs = Jobs { frame, workers, left: jobs, work };
            dispatch(&mut jobs);
            jobs.for_each(Job::run);
        })
    }
}
