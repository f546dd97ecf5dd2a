//! The work of a frame: each batch goes through the phases back to back.

use std::ops::Range;

use super::events::EventLog;
use super::posing::OutputSchedule;
use super::stats::FrameStats;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::motion::Motion;
use crate::base::profile::{Phase, Stopwatch, phase, zone};
use crate::base::time::Ticks;
use crate::graph::schema::Schema;
use crate::pose::{Portion, PoseScratch, Space};
use crate::recipe::RecipeList;
use crate::rig::Parts;
use crate::sim::{Stepper, parameters, recipe};
use crate::simd::Simd;
use crate::state::batch::{Batch, Schedule};
use crate::state::detail::Posing;
use crate::state::storage::Row;

/// One thread's working memory.
pub(crate) struct Scratch {
    poses: PoseScratch,
    recipes: RecipeList,
    stepper: Stepper,
    pub log: EventLog,
    pub stopwatch: Stopwatch,
    pub stats: FrameStats,
}

impl Scratch {
    pub fn new(rig: &Parts) -> Self {
        let cost = rig.graph.cost;
        Self {
            poses: PoseScratch::new(&rig.tables, cost.poses, cost.tasks),
            recipes: RecipeList::with_capacity(BATCH, cost.tasks),
            stepper: Stepper::new(&rig.graph),
            log: EventLog::default(),
            stopwatch: Stopwatch::default(),
            stats: FrameStats::default(),
        }
    }
}

/// What every job of a frame reads.
pub(crate) struct Frame<'a> {
    pub rig: &'a Parts,
    pub schema: &'a Schema,
    pub outputs: &'a OutputSchedule,
    pub rows: &'a [Row],
    pub simd: Simd,
    pub walks_all: bool,
    pub quantises: bool,
    /// The crowd's time after the step, and the step's number.
    pub step: Option<(Ticks, u64)>,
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
            batch.schedule.has_travel = false;
        }
        let out = out.filter(|_| schedule.posing[0] != schedule.posing[1]);
        let shares = schedule.detail.posing == Posing::Shared && (now.is_some() || schedule.stale != 0);
        if now.is_none() && out.is_none() && !shares {
            return;
        }
        zone!("batch");
        scratch.stopwatch.start();
        if let Some(now) = now {
            self.step(batch, scratch, now);
        }
        if let Some(palette) = self.outputs.palette.as_ref().filter(|_| shares) {
            phase!(
                scratch.stopwatch,
                Time,
                self.simd.compiled(
                    #[inline(always)]
                    || palette.share(self.rig, batch, &mut scratch.recipes)
                )
            );
            batch.schedule.stale = 0;
        }
        if let Some(out) = out {
            self.pose(batch, scratch, out);
        }
    }

    fn step(
        &self,
        batch: &mut Batch,
        Scratch { stepper, log, stopwatch, stats, .. }: &mut Scratch,
        now: Ticks,
    ) {
        batch.prefetch(self.rows);
        let ticks = batch.ticks_until(now);
        phase!(
            stopwatch,
            Parameters,
            parameters::update(self.rig, self.schema, self.simd, batch, &ticks, &mut log.events)
        );
        phase!(stopwatch, Time, {
            stepper.step(self.rig, self.simd, batch, &ticks, self.walks_all, &mut log.events);
            parameters::expire_triggers(self.schema, &mut batch.parameters, &ticks);
            log.end_batch(self.rows);
        });
        batch.schedule = Schedule { stepped_at: now, has_travel: true, ..batch.schedule };
        batch.ahead.clear();
        stats.stepped += batch.len;
    }

    fn pose(&self, batch: &mut Batch, scratch: &mut Scratch, out: Portion) {
        let Schedule { posing: [start, end], repeats, detail, .. } = batch.schedule;
        let lanes = usize::from(start)..usize::from(end);
        let mut held = batch.held.take();
        if !repeats {
            held = self.outputs.holds_recipes(detail).then(|| held.unwrap_or_default());
            let recipes = held.as_deref_mut().unwrap_or(&mut scratch.recipes);
            phase!(scratch.stopwatch, Time, self.write_recipes(batch, lanes.clone(), recipes));
        }
        let reduced = detail.joints.and_then(|mask| self.outputs.reduced[mask.index()].as_ref());
        let reduced =
            reduced.map(|plans| if out.space == Space::Model { &plans.model } else { &plans.skinning });
        let recipes = (held.as_deref().unwrap_or(&scratch.recipes), 0..lanes.len());
        scratch.stats.posed += lanes.len();
        scratch.stats.samples += scratch.poses.cook(
            &self.rig.tables,
            reduced,
            self.simd,
            recipes,
            out.skip(lanes.start),
            &mut scratch.stopwatch,
        );
        batch.held = held;
    }

    fn write_recipes(&self, batch: &Batch, lanes: Range<usize>, recipes: &mut RecipeList) {
        recipes.clear();
        self.simd.compiled(
            #[inline(always)]
            || recipe::write_lanes(self.rig, batch, lanes, self.quantises, recipes),
        );
    }

    fn write_palette(&self, batch: usize, scratch: &mut Scratch, out: Portion) {
        let Some(recipes) = self.outputs.palette.as_ref().map(|palette| &palette.recipes) else { return };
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

    pub fn run_all(&self, Work { palette, posed, others }: Work, scratch: &mut Scratch) {
        palette.each(|(batch, out)| {
            out.into_iter().for_each(|out| self.write_palette(batch.start, scratch, out))
        });
        posed.each(|(batch, out)| self.run(&mut batch[0], scratch, out));
        others.iter_mut().for_each(|batch| self.run(batch, scratch, None));
    }
}

/// Batches of each kind, with their parts of the output.
#[derive(Default)]
pub(crate) struct Work<'a> {
    pub palette: (Range<usize>, Option<Portion<'a>>),
    pub posed: (&'a mut [Batch], Option<Portion<'a>>),
    pub others: &'a mut [Batch],
}

impl Work<'_> {
    /// Takes one of `parts` equal shares of each kind.
    pub fn take_share(&mut self, parts: usize) -> Self {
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
