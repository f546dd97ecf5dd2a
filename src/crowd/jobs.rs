//! A frame for a host with its own job system.

use std::fmt;

use super::Crowd;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::pose::Output;
use crate::schedule::work::{Frame, Scratch, Work};
use crate::schedule::workers::Workers;

/// A share of a frame's work, for a host with its own job system: see [`Crowd::update_with`]. A job is `Send`, and
/// depends on no other. A job that is dropped runs as it is dropped.
pub struct Job<'a> {
    frame: &'a Frame<'a>,
    workers: &'a Workers<Scratch>,
    index: usize,
    work: Work<'a>,
}

/// An iterator over the [`Job`]s of one frame.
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
    /// Does the job's work on the calling thread.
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
    /// Steps the crowd and writes its poses as [`Crowd::update`] does, on the host's own job system instead of rayon.
    ///
    /// `dispatch` is given the frame as `jobs` independent [`Job`]s, to run on any threads before it returns. Those
    /// that it leaves run afterwards, on the calling thread.
    ///
    /// # Errors
    /// Fails as [`Crowd::update`] does, or if `jobs` is not from 1 to [`limits::THREADS`].
    pub fn update_with<'a>(
        &mut self,
        dt: f64,
        out: impl Into<Output<'a>>,
        jobs: usize,
        dispatch: impl FnOnce(&mut Jobs),
    ) -> Result<()> {
        self.frame_with(dt, Some(out.into()), jobs, dispatch)
    }

    /// Steps the crowd as [`Crowd::step`] does, on the host's own job system. `jobs` and `dispatch` are as for
    /// [`Crowd::update_with`].
    ///
    /// # Errors
    /// Fails as [`Crowd::step`] does, or if `jobs` is not from 1 to [`limits::THREADS`].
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
