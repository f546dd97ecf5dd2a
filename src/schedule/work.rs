//! The work of a frame: each batch goes through the phases back to back.

use std::ops::Range;

use super::events::EventLog;
use super::instances::Records;
use super::posing::OutputSchedule;
use super::stats::FrameStats;
use crate::base::BATCH;
use crate::base::divisible::Divisible;
use crate::base::ids::MaskId;
use crate::base::motion::Motion;
use crate::base::profile::{Phase, Stopwatch, phase, zone};
use crate::base::rounding::Rounding;
use crate::base::time::Ticks;
use crate::graph::schema::Schema;
use crate::pose::{Cooking, Portion, PoseScratch};
use crate::recipe::RecipeList;
use crate::rig::Parts;
use crate::sim::{Stepper, parameters, presence, recipe};
use crate::simd::Backend;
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
            recipes: RecipeList::with_capacity(BATCH, cost.tasks, rig.tables.modifiers.inputs()),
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
    pub simd: Backend,
    pub walks_all: bool,
    pub quantises: bool,
    pub rounding: Rounding,
    /// The crowd's time after the step, and the step's number.
    pub step: Option<(Ticks, u64)>,
    /// How many batches have no poses of their own.
    pub unposed: usize,
}

impl Frame<'_> {
    fn run(&self, batch: &mut Batch, scratch: &mut Scratch, out: Option<Portion>) {
        let schedule = batch.schedule;
        let now = self.step.filter(|&(_, number)| schedule.steps_in(number)).map(|(now, _)| now);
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
            (batch.schedule.stale, batch.schedule.recorded) = (0, 0);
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
        batch.prefetch(&self.rig.graph, self.rows);
        let ticks = batch.ticks_until(now);
        phase!(
            stopwatch,
            Parameters,
            parameters::update(self.rig, self.schema, self.simd, batch, &ticks, &mut log.events)
        );
        phase!(stopwatch, Time, {
            stepper.step(
                (self.rig, &self.schema.edge_keys),
                self.simd,
                batch,
                &ticks,
                self.walks_all,
                &mut log.events,
            );
            parameters::expire_triggers(self.schema, &mut batch.parameters, &ticks);
            log.end_batch(self.rows);
        });
        batch.schedule = Schedule { stepped_at: now, has_travel: true, recorded: 0, ..batch.schedule };
        batch.ahead.clear();
        stats.stepped += batch.len;
    }

    fn pose(&self, batch: &mut Batch, scratch: &mut Scratch, mut out: Portion) {
        let Schedule { posing: [start, end], repeats, detail, .. } = batch.schedule;
        let lanes = usize::from(start)..usize::from(end);
        let mut held = batch.held.take();
        if !repeats {
            presence::draw(&self.rig.graph, batch);
            held = self.outputs.holds_recipes(detail).then(|| held.unwrap_or_default());
            let has_worlds = held.is_some() || out.format.space.is_in_world();
            let recipes = held.as_deref_mut().unwrap_or(&mut scratch.recipes);
            phase!(scratch.stopwatch, Time, self.write_recipes(batch, lanes.clone(), has_worlds, recipes));
        }
        let (cooking, recipes) =
            (self.cooking(detail.joints, &out), held.as_deref().unwrap_or(&scratch.recipes));
        out.take(lanes.start);
        scratch.stats.posed += lanes.len();
        scratch.stats.samples +=
            scratch.poses.cook(cooking, (recipes, 0..lanes.len()), out, &mut scratch.stopwatch);
        batch.held = held;
    }

    /// With a mask, only its joints move.
    fn cooking<'a>(&'a self, joints: Option<MaskId>, out: &Portion<'a>) -> Cooking<'a> {
        let Parts { tables, skeleton, masks, .. } = self.rig;
        let reduced = joints.map(MaskId::index).and_then(|mask| {
            let sockets = out.set.map(|set| set.reduced(skeleton, &tables.layout, mask, &masks[mask].joints));
            Some((self.outputs.reduced[mask].as_ref()?.of(out.format), sockets))
        });
        Cooking { tables, simd: self.simd, reduced }
    }

    fn write_recipes(&self, batch: &Batch, lanes: Range<usize>, has_worlds: bool, recipes: &mut RecipeList) {
        recipes.clear();
        if has_worlds {
            recipes
                .placements
                .extend(lanes.clone().map(|lane| batch.placement(&self.rig.graph, lane, self.rounding)));
        }
        self.simd.compiled(
            #[inline(always)]
            || recipe::write_lanes(self.rig, self.simd, batch, lanes, self.quantises, recipes),
        );
    }

    fn write_palette(&self, batch: usize, scratch: &mut Scratch, out: Portion) {
        let Some(recipes) = self.outputs.palette.as_ref().map(|palette| &palette.recipes) else { return };
        let part = batch * BATCH..recipes.len().min((batch + 1) * BATCH);
        scratch.stopwatch.start();
        scratch.stats.posed += part.len();
        scratch.stats.samples +=
            scratch.poses.cook(self.cooking(None, &out), (recipes, part), out, &mut scratch.stopwatch);
    }

    pub fn run_all(&self, Work { palette, posed, others }: Work, scratch: &mut Scratch) {
        palette.each(|(batch, out)| {
            out.into_iter().for_each(|out| self.write_palette(batch.start, scratch, out))
        });
        self.run_batches(posed, scratch);
        self.run_batches(others, scratch);
    }

    fn run_batches(&self, Batches { batches, first, mut poses, records }: Batches, scratch: &mut Scratch) {
        let mut records = records.into_iter().flatten();
        for (position, batch) in (first..).zip(batches) {
            self.run(batch, scratch, poses.as_mut().map(|poses| poses.take(BATCH)));
            if let Some(records) = records.next() {
                let first_pose =
                    position.checked_sub(self.unposed).map(|own| self.outputs.first_own() + own * BATCH);
                self.outputs.instances.write(
                    &self.rig.graph,
                    self.rounding,
                    batch,
                    position,
                    first_pose,
                    records,
                );
            }
        }
    }
}

/// Some batches of one list, with their parts of the output.
#[derive(Default)]
pub(crate) struct Batches<'a> {
    pub batches: &'a mut [Batch],
    /// The batches that come before them in the order of instance records.
    pub first: usize,
    pub poses: Option<Portion<'a>>,
    pub records: Option<&'a mut [Records]>,
}

impl Divisible for Batches<'_> {
    fn batches(&self) -> usize {
        self.batches.len()
    }

    fn divide(self, count: usize) -> (Self, Self) {
        let Self { batches, first, poses, records } = self;
        let (batches, poses, records) = (batches.divide(count), poses.divide(count), records.divide(count));
        (
            Self { batches: batches.0, first, poses: poses.0, records: records.0 },
            Self { batches: batches.1, first: first + count, poses: poses.1, records: records.1 },
        )
    }
}

/// The work of each kind.
#[derive(Default)]
pub(crate) struct Work<'a> {
    pub palette: (Range<usize>, Option<Portion<'a>>),
    pub posed: Batches<'a>,
    pub others: Batches<'a>,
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
