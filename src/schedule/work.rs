//! The work of a frame: each batch goes through the phases back to back.

use std::ops::Range;

use super::posing::Ledger;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::motion::Motion;
use crate::base::profile::{Phase, Stopwatch, phase, zone};
use crate::base::time::Ticks;
use crate::graph::parameter::Schema;
use crate::pose::{Portion, PoseScratch, Space};
use crate::recipe::RecipeList;
use crate::rig::Parts;
use crate::schedule::stats::FrameStats;
use crate::sim::weights::Weighing;
use crate::sim::{Paces, Pacing, Step, Travel, recipe, smoothing};
use crate::simd::Simd;
use crate::state::batch::{Batch, Schedule};
use crate::state::detail::Posing;
use crate::state::storage::Row;

/// One thread's working memory.
pub(crate) struct Scratch {
    poses: PoseScratch,
    recipes: RecipeList,
    passing: Vec<u64>,
    blocked: Vec<u64>,
    paces: Vec<Paces>,
    travels: Vec<Travel>,
    pub stopwatch: Stopwatch,
    pub stats: FrameStats,
}

impl Scratch {
    pub fn new(rig: &Parts) -> Self {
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
pub(crate) struct Frame<'a> {
    pub rig: &'a Parts,
    pub schema: &'a Schema,
    pub ledger: &'a Ledger,
    pub rows: &'a [Row],
    pub simd: Simd,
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
