//! A frame: each batch goes through the phases back to back, as one job.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use rayon::prelude::*;

use super::batch::{Batch, Schedule};
use super::detail::Posing;
use super::play::{Paces, Pacing, Step, Travel};
use super::posing::Ledger;
use super::storage::{Row, Storage};
use super::weights::Weighing;
use super::{Crowd, control, recipe, smoothing};
use crate::error::{Result, ensure};
use crate::limits;
use crate::parameter::Schema;
use crate::pose::{BATCH, Portion, PoseScratch};
use crate::profile::{self, Phase, Stopwatch, phase, plot, zone};
use crate::recipe::RecipeList;
use crate::rig::Parts;
use crate::time::{self, TICKS_A_SECOND, Ticks};
use crate::workers::{Divisible, Workers};
use crate::{Motion, Output, Simd, Space};

/// Most batches with no pose are stepped seldom, so one is too little for a job.
const UNPOSED_BATCHES_A_JOB: usize = 32;

/// What the last [`Crowd::update`], [`Crowd::step`] or [`Crowd::pose`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    times: [Duration; Phase::ALL.len()],
    /// Characters stepped.
    pub stepped: usize,
    /// Poses written.
    pub posed: usize,
    /// Clips sampled.
    pub samples: usize,
    /// Queued commands that failed, such as those for a character that is gone.
    pub refused_commands: usize,
}

impl FrameStats {
    /// The time in a phase, added up over all threads.
    pub fn time(&self, phase: Phase) -> Duration {
        self.times[phase as usize]
    }
}

/// One thread's working memory.
pub(super) struct Scratch {
    poses: PoseScratch,
    recipes: RecipeList,
    passing: Vec<u64>,
    blocked: Vec<u64>,
    paces: Vec<Paces>,
    travels: Vec<Travel>,
    stopwatch: Stopwatch,
    stats: FrameStats,
}

impl Scratch {
    fn new(rig: &Parts) -> Self {
        let cost = rig.graph.cost;
        Self {
            poses: PoseScratch::new(&rig.tables, cost.poses, cost.tasks),
            recipes: RecipeList::with_capacity(BATCH, cost.tasks),
            passing: vec![0; rig.graph.edges.len()],
            blocked: vec![0; rig.graph.clip_states],
            paces: vec![Paces::default(); rig.graph.paces],
            travels: vec![Travel::NONE; rig.graph.layers.len()],
            stopwatch: Stopwatch::default(),
            stats: FrameStats::default(),
        }
    }
}

/// What every job of a frame reads.
struct Frame<'a> {
    rig: &'a Parts,
    schema: &'a Schema,
    ledger: &'a Ledger,
    rows: &'a [Row],
    simd: Simd,
    quantises: bool,
    /// The crowd's time after the step, and the step's number.
    step: Option<(Ticks, u64)>,
}

impl Frame<'_> {
    fn run(&self, batch: &mut Batch, scratch: &mut Scratch, out: Option<Portion>) {
        let schedule = batch.schedule;
        let is_due = |&(_, number): &(Ticks, u64)| {
            (number + u64::from(schedule.turn)).is_multiple_of(schedule.detail.step_every.into())
        };
        let now = self.step.filter(is_due).map(|(now, _)| now);
        if self.step.is_some() && now.is_none() && schedule.has_travel {
            batch.motions.fill(Motion::NONE);
            (batch.schedule.was_stepped, batch.schedule.has_travel) = (false, false);
        }
        let lanes =
            out.as_ref().map_or(0..0, |_| usize::from(schedule.posing[0])..usize::from(schedule.posing[1]));
        let shares = schedule.detail.posing == Posing::Shared && (now.is_some() || schedule.stale != 0);
        if now.is_none() && lanes.is_empty() && !shares {
            return;
        }
        zone!("batch");
        scratch.stopwatch.start();
        if let Some(now) = now {
            if schedule.detail.step_every > 1 {
                batch.prefetch(&self.rig.graph, self.rows);
            }
            phase!(scratch.stopwatch, Parameters, self.update_parameters(batch, &mut scratch.passing, now));
        }
        phase!(scratch.stopwatch, Time, {
            if let Some(now) = now {
                self.propagate_time(batch, scratch, now);
                scratch.stats.stepped += batch.len;
            }
            if shares {
                self.share_poses(batch, &mut scratch.recipes);
            }
            self.write_recipes(batch, lanes.clone(), &mut scratch.recipes);
        });
        if let Some(out) = out.filter(|_| !lanes.is_empty()) {
            let reduced = schedule.detail.joints.and_then(|mask| self.ledger.reduced[mask.index()].as_ref());
            let reduced =
                reduced.map(|plans| if out.space == Space::Model { &plans.model } else { &plans.skinning });
            let (tables, out) = (&self.rig.tables, out.skip(lanes.start));
            scratch.stats.posed += lanes.len();
            scratch.stats.samples += scratch.poses.cook(
                tables,
                reduced,
                self.simd,
                (&scratch.recipes, 0..lanes.len()),
                out,
                &mut scratch.stopwatch,
            );
        }
    }

    fn update_parameters(&self, batch: &mut Batch, passing: &mut [u64], now: Ticks) {
        smoothing::report_changes(self.schema, batch);
        smoothing::smooth(self.schema, batch, now);
        self.simd.run(Weighing {
            graph: &self.rig.graph,
            columns: &mut batch.columns,
            len: batch.len,
            passing,
        });
    }

    fn propagate_time(
        &self,
        batch: &mut Batch,
        Scratch { passing, blocked, paces, travels, .. }: &mut Scratch,
        now: Ticks,
    ) {
        let graph = &self.rig.graph;
        for (lanes, state) in blocked.iter_mut().zip(&graph.states) {
            *lanes = state.blockers.iter().fold(0, |lanes, &edge| lanes | passing[usize::from(edge)]);
        }
        self.simd.run(Pacing { graph, columns: &batch.columns, paces });
        Step { rig: self.rig, passing, blocked, paces, now }.run(batch, travels);
        for event in &mut batch.events {
            event.character.generation = self.rows[event.character.row()].generation;
        }
        smoothing::expire_triggers(self.schema, batch, now);
        batch.schedule = Schedule { stepped_at: now, was_stepped: true, has_travel: true, ..batch.schedule };
        batch.ahead.clear();
    }

    fn write_recipes(&self, batch: &Batch, lanes: Range<usize>, recipes: &mut RecipeList) {
        recipes.clear();
        for lane in lanes {
            recipe::write(self.rig, batch, lane, self.quantises, recipes);
        }
    }

    fn share_poses(&self, batch: &mut Batch, recipes: &mut RecipeList) {
        let Some(palette) = &self.ledger.palette else { return };
        palette.share(self.rig, self.simd, batch, recipes);
        batch.schedule.stale = 0;
    }

    fn write_palette(&self, batch: usize, scratch: &mut Scratch, out: Portion) {
        let Some(recipes) = self.ledger.palette.as_ref().map(|palette| &palette.recipes) else { return };
        let part = batch * BATCH..recipes.len().min((batch + 1) * BATCH);
        scratch.stopwatch.start();
        scratch.stats.posed += part.len();
        scratch.stats.samples += scratch.poses.cook(
            &self.rig.tables,
            None,
            self.simd,
            (recipes, part),
            out,
            &mut scratch.stopwatch,
        );
    }

    fn run_all(&self, Work { palette, posed, others }: Work, scratch: &mut Scratch) {
        palette.each(|(batch, out)| {
            out.into_iter().for_each(|out| self.write_palette(batch.start, scratch, out))
        });
        posed.each(|(batch, out)| self.run(&mut batch[0], scratch, out));
        others.iter_mut().for_each(|batch| self.run(batch, scratch, None));
    }
}

/// Batches of each kind, with their parts of the output.
#[derive(Default)]
struct Work<'a> {
    palette: (Range<usize>, Option<Portion<'a>>),
    posed: (&'a mut [Batch], Option<Portion<'a>>),
    others: &'a mut [Batch],
}

impl Work<'_> {
    /// Takes one of `parts` equal shares of each kind.
    fn take_share(&mut self, parts: usize) -> Self {
        fn share<T: Divisible + Default>(all: &mut T, parts: usize) -> T {
            let (count, taken) = (all.batches().div_ceil(parts), std::mem::take(all));
            let (share, rest) = taken.divide(count);
            *all = rest;
            share
        }
        Self {
            palette: share(&mut self.palette, parts),
            posed: share(&mut self.posed, parts),
            others: share(&mut self.others, parts),
        }
    }
}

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
    /// Steps by `dt` seconds and writes the poses, in one pass. Time may run backwards; fades and smoothing
    /// go on by its magnitude.
    ///
    /// # Errors
    /// If `dt` is not finite or is past [`limits::STEP_SECONDS`], or the output has no room for
    /// [`Crowd::pose_count`] poses.
    pub fn update<'a>(&mut self, dt: f64, out: impl Into<Output<'a>>) -> Result<()> {
        self.frame(Some(dt), Some(out.into()), on_pool)
    }

    /// Parameters, time, events and root motion alone, as on a server.
    ///
    /// # Errors
    /// If `dt` is not finite, or is past the limit.
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.frame(Some(dt), None, on_pool)
    }

    /// Writes the poses as of the last step.
    ///
    /// # Errors
    /// If the output has no room for [`Crowd::pose_count`] poses.
    pub fn pose<'a>(&mut self, out: impl Into<Output<'a>>) -> Result<()> {
        self.frame(None, Some(out.into()), on_pool)
    }

    /// [`Crowd::update`] for several crowds, of any rigs, in one parallel pass on the first one's pool.
    ///
    /// # Errors
    /// As [`Crowd::update`]; then no crowd is changed.
    pub fn update_all(dt: f64, crowds: &mut [(&mut Crowd, Output)]) -> Result<()> {
        crowds.iter().try_for_each(|(crowd, out)| crowd.check_frame(Some(dt), Some(out)))?;
        let Some(execution) = crowds.first().map(|(crowd, _)| crowd.workers.execution.clone()) else {
            return Ok(());
        };
        let update = |(crowd, out): &mut (&mut Crowd, Output)| crowd.update(dt, out.reborrow());
        execution.install(crowds.len(), |parallel| match parallel {
            true => crowds.par_iter_mut().try_for_each(update),
            false => crowds.iter_mut().try_for_each(update),
        })
    }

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
        let most = limits::THREADS;
        ensure!((1..=most).contains(&jobs), Limit, "a frame is cut into from 1 to {most} jobs, not {jobs}");
        self.frame(Some(dt), Some(out.into()), |frame, workers, work| {
            workers.provide(jobs, || Scratch::new(frame.rig));
            let mut jobs = Jobs { frame, workers, left: jobs, work };
            dispatch(&mut jobs);
            jobs.for_each(Job::run);
        })
    }

    /// What the last frame did, and how long each phase took.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    fn check_frame(&self, dt: Option<f64>, out: Option<&Output>) -> Result<()> {
        dt.map(control::checked).transpose()?;
        out.map_or(Ok(()), |out| out.check(&self.rig.0.tables, self.pose_count()))
    }

    fn frame(
        &mut self,
        dt: Option<f64>,
        out: Option<Output>,
        execute: impl FnOnce(&Frame, &mut Workers<Scratch>, Work),
    ) -> Result<()> {
        zone!("frame");
        self.check_frame(dt, out.as_ref())?;
        self.stats = FrameStats::default();
        let room = out.as_ref().map_or(usize::MAX, |out| out.room(&self.rig.0.tables));
        let step = dt.map(|dt| self.begin_step(dt, room));
        let (palette, poses) = (self.output.first_own() / BATCH, self.pose_count());
        let Storage { rows, shelves: [posed, others], .. } = &mut self.state.storage;
        let writes_palette = out.as_ref().is_some_and(|out| self.output.plan(posed, out.identity()));
        let (shared, own) = out.map(|out| out.portion(&self.rig.0.tables, poses)).divide(palette);
        let work = Work {
            palette: (0..if writes_palette { palette } else { 0 }, shared),
            posed: (posed, own),
            others,
        };
        let (schema, ledger, simd) = (&self.schema, &self.output, self.workers.execution.simd);
        execute(
            &Frame { rig: &self.rig.0, schema, ledger, rows, simd, quantises: self.quantises, step },
            &mut self.workers,
            work,
        );
        self.end_frame(step.is_some());
        Ok(())
    }

    /// Returns the crowd's time after the step, and the step's number.
    fn begin_step(&mut self, dt: f64, room: usize) -> (Ticks, u64) {
        self.stats.refused_commands = self.obey(room);
        let state = &mut self.state;
        let exact = dt * TICKS_A_SECOND + state.carry;
        let ticks = time::nearest(exact);
        (state.now, state.carry, state.steps) =
            (state.now.wrapping_add(ticks), exact - ticks as f64, state.steps + 1);
        (state.now, state.steps)
    }

    fn end_frame(&mut self, has_stepped: bool) {
        let stats = &mut self.stats;
        self.workers.for_each_scratch(|scratch| {
            let (own, times) =
                (std::mem::take(&mut scratch.stats), std::mem::take(&mut scratch.stopwatch).times);
            (stats.stepped, stats.posed, stats.samples) =
                (stats.stepped + own.stepped, stats.posed + own.posed, stats.samples + own.samples);
            stats.times.iter_mut().zip(times).for_each(|(total, time)| *total += time);
        });
        self.output.measure(stats.posed, stats.times[Phase::Sampling as usize..].iter().sum());
        if has_stepped {
            self.gather_events();
            plot!("characters", self.len());
            plot!("events", self.events.len());
            profile::mark_frame();
        }
        plot!("poses", self.stats.posed);
        plot!("samples", self.stats.samples);
    }

    /// In the order of storage, which no thread can change.
    fn gather_events(&mut self) {
        zone!("events");
        self.events.clear();
        self.events.append(&mut self.state.pending);
        for batch in self.state.storage.batches_mut().filter(|batch| batch.schedule.was_stepped) {
            self.events.extend_from_slice(&batch.events);
            batch.events.clear();
        }
    }
}

fn on_pool(frame: &Frame, workers: &mut Workers<Scratch>, Work { palette, posed, others }: Work) {
    let batches = palette.batches() + posed.batches() + others.len();
    workers.run(
        batches,
        || Scratch::new(frame.rig),
        |team| {
            team.spread(palette, 1, &|palette, scratch| {
                frame.run_all(Work { palette, ..Work::default() }, scratch)
            });
            team.join(
                || {
                    team.spread(posed, 1, &|posed, scratch| {
                        frame.run_all(Work { posed, ..Work::default() }, scratch)
                    })
                },
                || {
                    team.spread(others, UNPOSED_BATCHES_A_JOB, &|others, scratch| {
                        frame.run_all(Work { others, ..Work::default() }, scratch)
                    })
                },
            );
        },
    );
}
