//! Which poses a frame writes, and where each character's is.
//!
//! The output holds the palette of shared poses, if any character uses it, and then 64 poses for each batch
//! that has its own.

use std::ops::Range;
use std::time::Duration;

use crate::base::error::Result;
use crate::base::{BATCH, limits};
use crate::pose::{Identity, Instance, Plans};
use crate::rig::Parts;
use crate::schedule::instances::InstanceSchedule;
use crate::schedule::sharing::Palette;
use crate::simd::with_standard_floats;
use crate::state::batch::Batch;
use crate::state::detail::{Detail, Posing};

/// A limit on a frame's posing. Batches that are due wait their turn by [priority](Detail::priority) and by
/// how long they have waited, so none starves. The simulation is never touched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// No limit: a frame writes every pose that is due. This is the default.
    #[default]
    Unlimited,
    /// A frame writes about this many poses, rounded up to the next batch of 64.
    Poses(usize),
    /// A frame writes as many poses as recent frames suggest will take this long, added up over all threads.
    Time(Duration),
}

/// What a crowd remembers of its outputs.
#[derive(Debug, Default)]
pub(crate) struct OutputSchedule {
    pub palette: Option<Palette>,
    /// By mask.
    pub reduced: Vec<Option<Plans>>,
    /// By name, the buffers that hold earlier poses.
    holders: [Option<Identity>; limits::OUTPUTS],
    /// The name of the output that frames write.
    name: usize,
    /// The host names its outputs.
    has_turns: bool,
    /// Counts the frames that posed, to give batches their turns.
    pub frames: u64,
    pub budget: Budget,
    /// Seconds a pose, lately.
    cost: f64,
    /// Each due batch's claim, and its index.
    waiting: Vec<(u64, u32)>,
    pub written: Vec<Range<usize>>,
    pub instances: InstanceSchedule,
}

impl OutputSchedule {
    /// Makes what a level of detail needs.
    pub fn prepare(&mut self, rig: &Parts, detail: Detail) -> Result<()> {
        if let Some(mask) = detail.joints {
            mask.check(rig.masks.len(), rig.pose_tag)?;
            self.reduced.resize_with(rig.masks.len(), || None);
            let (tables, weights) = (&rig.tables, &rig.masks[mask.index()].joints);
            self.reduced[mask.index()].get_or_insert_with(|| {
                with_standard_floats(|| Plans::new(&rig.skeleton, &tables.skins, &tables.layout, weights))
            });
        }
        if detail.posing == Posing::Shared && self.palette.is_none() {
            self.palette = Some(Palette::new(rig));
            self.forget();
        }
        Ok(())
    }

    pub fn forget(&mut self) {
        self.holders.fill(None);
        self.instances.forget();
    }

    pub fn plan_instances(&mut self, instances: Option<&[Instance]>) {
        self.instances.plan(self.name, instances);
    }

    pub fn name_output(&mut self, name: usize) {
        (self.name, self.has_turns) = (name, true);
    }

    /// Whether a batch has to keep its recipes, as another output may want its poses before new ones are due.
    pub fn holds_recipes(&self, detail: Detail) -> bool {
        self.has_turns && (detail.posing != Posing::Every(1) || self.budget != Budget::Unlimited)
    }

    /// The pose index of the first character that has its own.
    pub fn first_own(&self) -> usize {
        self.palette.as_ref().map_or(0, |palette| palette.recipes.len().next_multiple_of(BATCH))
    }

    /// Sets the lanes that each batch poses in this frame. Returns whether the palette must be written.
    pub fn plan(&mut self, batches: &mut [Batch], holder: Identity) -> bool {
        let is_all_stale = !self.has_turns || self.holders.iter().all(Option::is_none);
        // A buffer that comes under another name no longer holds what that of its old name did.
        let is_new = self.holders[self.name] != Some(holder);
        self.holders.iter_mut().for_each(|known| _ = known.take_if(|known| *known == holder));
        self.holders[self.name] = Some(holder);
        let mut left = match self.budget {
            Budget::Poses(poses) => poses,
            Budget::Time(time) if self.cost > 0.0 => (time.as_secs_f64() / self.cost) as usize,
            _ => usize::MAX,
        };
        self.waiting.clear();
        self.waiting.reserve(batches.len());
        for (batch, index) in batches.iter_mut().zip(0..) {
            let schedule = &mut batch.schedule;
            let every = if let Posing::Every(frames) = schedule.detail.posing { frames.into() } else { 1 };
            let is_turn = (self.frames + u64::from(schedule.turn)).is_multiple_of(every);
            schedule.overdue = schedule.overdue.saturating_add((is_turn || schedule.overdue > 0).into());
            let is_behind = is_new || schedule.behind >> self.name & 1 != 0;
            let can_repeat = batch.held.is_some() && !(is_new && is_all_stale);
            // Recipes are held for a whole batch at once.
            let is_whole = (is_behind && !can_repeat) || (self.has_turns && schedule.stale != 0);
            let stale = if is_whole { u64::MAX } else { schedule.stale };
            schedule.repeats = is_behind;
            let end = (u64::BITS - stale.leading_zeros()).min(batch.len as u32);
            schedule.posing = [stale.trailing_zeros().min(end) as u8, end as u8];
            if schedule.overdue > 0 {
                self.waiting.push((u64::from(schedule.overdue) * u64::from(schedule.detail.priority), index));
            }
        }
        if left != usize::MAX {
            self.waiting.sort_unstable_by_key(|&(claim, index)| (std::cmp::Reverse(claim), index));
        }
        for &(_, index) in &self.waiting {
            let batch = &mut batches[index as usize];
            (batch.schedule.posing, batch.schedule.overdue) = ([0, batch.len as u8], 0);
            left = left.saturating_sub(batch.len);
            if left == 0 {
                break;
            }
        }
        self.frames += 1;
        self.list_written(batches, is_new);
        is_new
    }

    fn list_written(&mut self, batches: &mut [Batch], has_palette: bool) {
        let first = self.first_own();
        self.written.clear();
        self.written.reserve(batches.len() + 1);
        self.written
            .extend(self.palette.as_ref().filter(|_| has_palette).map(|palette| 0..palette.recipes.len()));
        for (index, batch) in batches.iter_mut().enumerate() {
            let schedule = &mut batch.schedule;
            if schedule.posing[0] != schedule.posing[1] {
                (schedule.repeats, schedule.behind) = (false, u8::MAX);
            } else if schedule.repeats {
                schedule.posing = [0, batch.len as u8];
            }
            (schedule.stale, schedule.behind) = (0, schedule.behind & !(1 << self.name));
            let [start, end] = schedule.posing.map(|lane| first + index * BATCH + usize::from(lane));
            match self.written.last_mut() {
                _ if start == end => {}
                Some(last) if last.end == start => last.end = end,
                _ => self.written.push(start..end),
            }
        }
    }

    /// Learns what poses cost.
    pub fn measure(&mut self, poses: usize, took: Duration) {
        if poses > 0 {
            let each = took.as_secs_f64() / poses as f64;
            self.cost = if self.cost > 0.0 { 0.75 * self.cost + 0.25 * each } else { each };
        }
    }
}
