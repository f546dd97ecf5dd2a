//! A frame: what comes before its batches, sharing them out, and what comes after.

use rayon::prelude::*;

use super::Crowd;
use super::command::Room;
use super::control;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure};
use crate::base::profile::{self, Phase, plot, zone};
use crate::base::time::{self, TICKS_A_SECOND, Ticks};
use crate::pose::Output;
use crate::schedule::stats::FrameStats;
use crate::schedule::work::{Batches, Frame, Scratch, Work};
use crate::schedule::workers::{Execution, Workers};
use crate::simd::with_standard_floats;
use crate::state::storage::Storage;

/// Most batches with no pose are stepped seldom, so one is too little for a job.
const UNPOSED_BATCHES_A_JOB: usize = 32;

impl Crowd {
    /// Steps the crowd by `dt` seconds and writes its poses, in one pass. Time may run backwards; fades and smoothing
    /// go on by its magnitude.
    ///
    /// # Errors
    /// Fails if `dt` is not finite or is past [`limits::STEP_SECONDS`](crate::limits::STEP_SECONDS), the output has no
    /// room for [`Crowd::pose_count`] poses or [`Crowd::instance_count`] records, or its [format](crate::Format) does
    /// not suit the crowd. An output in the world, or with instance records, also fails if the crowd keeps no
    /// [world transforms](Crowd::keep_world_transforms).
    pub fn update<'a>(&mut self, dt: f64, out: impl Into<Output<'a>>) -> Result<()> {
        self.frame_on(&self.workers.execution.clone(), Some(dt), Some(out.into()))
    }

    /// Steps the crowd by `dt` seconds and writes no poses, as on a server. Parameters, time, events and root motion go
    /// on as in [`Crowd::update`].
    ///
    /// # Errors
    /// Fails if `dt` is not finite, or is past [`limits::STEP_SECONDS`](crate::limits::STEP_SECONDS).
    pub fn step(&mut self, dt: f64) -> Result<()> {
        self.frame_on(&self.workers.execution.clone(), Some(dt), None)
    }

    /// Writes the crowd's poses as of the last step, without stepping.
    ///
    /// # Errors
    /// Fails if the output does not suit the crowd, as [`Crowd::update`] does.
    pub fn pose<'a>(&mut self, out: impl Into<Output<'a>>) -> Result<()> {
        self.frame_on(&self.workers.execution.clone(), None, Some(out.into()))
    }

    /// Steps several crowds, of any rigs, by `dt` seconds and writes their poses, in one parallel pass on the first
    /// crowd's pool.
    ///
    /// # Errors
    /// Fails if [`Crowd::update`] would for any crowd; then no crowd is changed.
    pub fn update_all(dt: f64, crowds: &mut [(&mut Crowd, Output)]) -> Result<()> {
        crowds.iter().try_for_each(|(crowd, out)| crowd.check_frame(Some(dt), Some(out)))?;
        let Some(execution) = crowds.first().map(|(crowd, _)| crowd.workers.execution.clone()) else {
            return Ok(());
        };
        let floats =
            crowds.iter().map(|(crowd, out)| crowd.pose_count() * out.strides(&crowd.rig.0.tables)[0]).sum();
        let update = |(crowd, out): &mut (&mut Crowd, Output)| {
            crowd.frame_on(&execution, Some(dt), Some(out.within_pass(floats)))
        };
        execution.install(crowds.len(), |parallel| match parallel {
            true => crowds.par_iter_mut().try_for_each(update),
            false => crowds.iter_mut().try_for_each(update),
        })
    }

    /// Returns what the last frame did, and how long each phase took.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    fn check_frame(&self, dt: Option<f64>, out: Option<&Output>) -> Result<()> {
        dt.map(control::checked).transpose()?;
        let Some(out) = out else { return Ok(()) };
        out.check(&self.rig.0.tables, self.rig.pose_hash(), self.pose_count())?;
        out.format.check_scale(|| self.rig.0.graph.scale.is_some())?;
        if out.format.space.is_in_world() {
            self.check_worlds()?;
            ensure!(
                !self.state.storage.has_shared_poses(),
                Invalid,
                "a shared pose has no place in the world; write model or skinning space, with instance records"
            );
        }
        if let Some(instances) = &out.instances {
            self.check_worlds()?;
            let (has, needs) = (instances.len(), self.instance_count());
            ensure!(
                has >= needs,
                BufferSize,
                "the crowd needs {needs} instance records, but the buffer has {has}"
            );
        }
        Ok(())
    }

    fn frame_on(&mut self, execution: &Execution, dt: Option<f64>, out: Option<Output>) -> Result<()> {
        self.frame(dt, out, Some(execution), |frame, workers, work| on_pool(execution, frame, workers, work))
    }

    /// `execute` runs the batches. What comes after them runs on `execution`, or with none on this thread.
    pub(super) fn frame(
        &mut self,
        dt: Option<f64>,
        mut out: Option<Output>,
        execution: Option<&Execution>,
        execute: impl FnOnce(&Frame, &mut Workers<Scratch>, Work),
    ) -> Result<()> {
        zone!("frame");
        self.check_frame(dt, out.as_ref())?;
        self.stats = FrameStats::default();
        let room = out.as_ref().map(|out| Room::of(out, &self.rig.0.tables));
        let step = dt.map(|dt| with_standard_floats(|| self.begin_step(dt, room)));
        let (palette, poses) = (self.output.first_own() / BATCH, self.pose_count());
        let instances = out.as_mut().and_then(|out| out.instances.take());
        self.output.plan_instances(instances.as_deref());
        let Storage { rows, lists: [posed, others], .. } = &mut self.state.storage;
        let writes_palette = out.as_ref().is_some_and(|out| self.output.plan(posed, out.identity()));
        let (shared, own) = out.map(|out| out.portion(&self.rig.0.tables, poses)).divide(palette);
        let unposed = others.len();
        let (of_others, of_posed) = instances.map(|instances| instances.as_chunks_mut().0).divide(unposed);
        let work = Work {
            palette: (0..if writes_palette { palette } else { 0 }, shared),
            posed: Batches { batches: posed, first: unposed, poses: own, records: of_posed },
            others: Batches { batches: others, first: 0, poses: None, records: of_others },
        };
        let (schema, outputs, Execution { simd, walks_all, .. }) =
            (&self.schema, &self.output, self.workers.execution.clone());
        execute(
            &Frame {
                rig: &self.rig.0,
                schema,
                outputs,
                rows,
                simd,
                walks_all,
                quantises: self.quantises,
                rounding: self.rounding,
                step,
                unposed,
            },
            &mut self.workers,
            work,
        );
        self.end_frame(step.is_some(), execution);
        Ok(())
    }

    /// Returns the crowd's time after the step, and the step's number.
    fn begin_step(&mut self, dt: f64, room: Option<Room>) -> (Ticks, u64) {
        self.stats.refused_commands = self.obey(room);
        let state = &mut self.state;
        let exact = dt * TICKS_A_SECOND + state.carry;
        let ticks = time::nearest(exact);
        (state.now, state.carry, state.steps) =
            (state.now.wrapping_add(ticks), exact - ticks as f64, state.steps + 1);
        (state.now, state.steps)
    }

    fn end_frame(&mut self, has_stepped: bool, execution: Option<&Execution>) {
        let stats = &mut self.stats;
        self.workers.for_each_scratch(|_, scratch| {
            let (own, times) =
                (std::mem::take(&mut scratch.stats), std::mem::take(&mut scratch.stopwatch).times);
            (stats.stepped, stats.posed, stats.samples) =
                (stats.stepped + own.stepped, stats.posed + own.posed, stats.samples + own.samples);
            stats.times.iter_mut().zip(times).for_each(|(total, time)| *total += time);
        });
        self.output.measure(stats.posed, stats.times[Phase::Sampling as usize..].iter().sum());
        if has_stepped {
            zone!("events");
            let batches = self.state.storage.batch_count();
            self.swap_logs();
            self.events.gather(&self.state.pending, batches, execution);
            self.swap_logs();
            self.state.pending.clear();
            self.fire_waiting_triggers();
            plot!("characters", self.len());
            plot!("events", self.events().len());
            profile::mark_frame();
        }
        plot!("poses", self.stats.posed);
        plot!("samples", self.stats.samples);
    }

    fn swap_logs(&mut self) {
        self.workers.for_each_scratch(|thread, scratch| self.events.swap_log(thread, &mut scratch.log));
    }
}

fn on_pool(
    execution: &Execution,
    frame: &Frame,
    workers: &mut Workers<Scratch>,
    Work { palette, posed, others }: Work,
) {
    let batches = palette.batches() + posed.batches() + others.batches();
    workers.run(
        execution,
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
