//! Sixty-four characters as columns of plain data: the unit of storage and of work.

use thin_vec::{ThinVec, thin_vec};

use super::detail::Detail;
use super::lanes;
use super::machines::Machines;
use super::parameters::{Parameters, Values};
use super::world::World;
use crate::base::BATCH;
use crate::base::motion::{Motion, Placement};
use crate::base::rounding::Rounding;
use crate::base::time::Ticks;
use crate::graph::Graph;
use crate::graph::schema::Schema;
use crate::recipe::RecipeList;
use crate::simd::prefetch;

/// When a batch works. All its characters have one level of detail, so they work together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    pub detail: Detail,
    /// Its place among the batches of its level, which staggers it against them.
    pub turn: u32,
    /// The crowd's time when it was last stepped.
    pub stepped_at: Ticks,
    /// Some lane may hold the travel of an earlier step.
    pub has_travel: bool,
    /// A bit for each lane whose pose in the output is not its own.
    pub stale: u64,
    /// Frames that its pose has been due, counting this one.
    pub overdue: u16,
    /// The lanes to pose in this frame.
    pub posing: [u8; 2],
    /// A bit for each named output that lacks its latest poses.
    pub behind: u8,
    /// This frame's poses are those of its held recipes.
    pub repeats: bool,
    /// A bit for each named output that has its latest instance records, and its place among the batches there.
    pub recorded: u8,
    pub position: u32,
    /// The last frame that wrote any records wrote its.
    pub was_recorded: bool,
}

impl Schedule {
    /// Whether it is stepped in the crowd's step of that number.
    #[inline(always)]
    pub fn steps_in(&self, step: u64) -> bool {
        (step + u64::from(self.turn)).is_multiple_of(self.detail.step_every.into())
    }
}

/// Lanes from `len` on hold valid values that belong to no one. A column that a crowd has no use for is empty, and
/// then takes only a pointer.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub len: usize,
    pub schedule: Schedule,
    /// Each lane's row.
    pub rows: Vec<u32>,
    pub parameters: Parameters,
    /// Each layer's. After them come places for the machines beneath mixers, as many as any lane has needed at once.
    pub machines: Vec<Machines>,
    /// The travel in the last step.
    pub motions: ThinVec<Motion>,
    pub worlds: ThinVec<World>,
    /// How far past `stepped_at` a newcomer's own time is.
    pub ahead: ThinVec<Ticks>,
    /// Indices into the palette of shared poses.
    pub shared: ThinVec<u32>,
    /// The recipes of its latest poses, if other outputs may need those later. A copy of the batch leaves them out.
    pub held: Option<Box<RecipeList>>,
}

impl Batch {
    /// A batch whose machines are in no state yet.
    pub fn new(graph: &Graph, schema: &Schema) -> Self {
        let mut batch = Self {
            rows: vec![0; BATCH],
            machines: vec![Machines::default(); graph.instances.len()],
            motions: thin_vec![Motion::NONE; if graph.has_root_motion { BATCH } else { 0 }],
            ..Self::default()
        };
        batch.parameters.add_columns(schema);
        batch
    }

    #[inline(always)]
    pub fn values(&self, lane: usize) -> Values<'_> {
        self.parameters.values(lane)
    }

    /// Where a character stands, which is the origin if the crowd keeps no such transforms.
    #[inline(always)]
    pub fn placement(&self, graph: &Graph, lane: usize, rounding: Rounding) -> Placement {
        let world = self.worlds.get(lane).map_or(Motion::NONE, |&world| rounding.round(world.into()));
        Placement { world, scale: self.values(lane).scale(graph) }
    }

    /// The index of a place for one more machine of a character.
    pub fn vacant_machine(&mut self, lane: usize) -> usize {
        let vacant = self.machines.iter().position(|machines| !lanes::has(machines.live, lane));
        let index = vacant.unwrap_or(self.machines.len());
        self.keep_machines(index + 1);
        index
    }

    /// Makes sure of that many places for machines.
    fn keep_machines(&mut self, count: usize) {
        if self.machines.len() < count {
            self.machines.reserve_exact(count - self.machines.len());
            self.machines.resize_with(count, Machines::default);
        }
    }

    /// The crowd's time when this character was last stepped.
    #[inline(always)]
    pub fn own_time(&self, lane: usize) -> Ticks {
        self.schedule.stepped_at.wrapping_add(self.ahead.get(lane).copied().unwrap_or(0))
    }

    pub fn set_own_time(&mut self, lane: usize, time: Ticks) {
        let ahead = time.wrapping_sub(self.schedule.stepped_at);
        if ahead != 0 || !self.ahead.is_empty() {
            self.ahead.resize(BATCH, 0);
            self.ahead[lane] = ahead;
        }
    }

    /// The ticks from each character's own time to `now`.
    #[inline(always)]
    pub fn ticks_until(&self, now: Ticks) -> [Ticks; BATCH] {
        let mut ticks = [now.wrapping_sub(self.schedule.stepped_at); BATCH];
        ticks.iter_mut().zip(&self.ahead).for_each(|(ticks, &ahead)| *ticks = ticks.wrapping_sub(ahead));
        ticks
    }

    /// Asks for what a step reads, all at once. Poses, or other batches, have pushed it out of the nearest caches.
    pub fn prefetch<Row>(&self, graph: &Graph, rows: &[Row]) {
        self.parameters
            .prefetch(graph.modifiers.presence.map_or(self.parameters.columns.len(), |last| last + 1));
        prefetch(&self.machines);
        prefetch(&self.rows);
        prefetch(&self.motions);
        prefetch(&self.worlds);
        prefetch(&self.shared);
        self.machines.iter().for_each(Machines::prefetch_pools);
        // Events need the generations, and a batch's rows are mostly neighbours.
        let (first, last) = (self.rows[0] as usize, self.rows[self.len - 1] as usize);
        prefetch(
            rows.get(first.min(last)..first.max(last))
                .filter(|rows| rows.len() < 2 * BATCH)
                .unwrap_or_default(),
        );
    }

    /// Overwrites one character with another.
    pub fn copy_lane(&mut self, lane: usize, from: &Self, from_lane: usize) {
        self.parameters.copy_lane(lane, &from.parameters, from_lane);
        let last = from.machines.iter().rposition(|machines| lanes::has(machines.live, from_lane));
        self.keep_machines(last.map_or(0, |last| last + 1));
        for (index, own) in self.machines.iter_mut().enumerate() {
            match from.machines.get(index) {
                Some(from) => own.copy_lane(lane, from, from_lane),
                None => own.end(lane),
            }
        }
        if let Some(&motion) = from.motions.get(from_lane) {
            self.motions[lane] = motion;
        }
        if let Some((own, &world)) = self.worlds.get_mut(lane).zip(from.worlds.get(from_lane)) {
            *own = world;
        }
        self.rows[lane] = from.rows[from_lane];
        self.set_own_time(lane, from.own_time(from_lane));
        self.schedule.stale |= 1 << lane;
        (self.schedule.has_travel, self.schedule.recorded) = (true, 0);
    }

    pub fn bytes(&self) -> usize {
        let Self { len: _, schedule: _, rows, parameters, machines, motions, worlds, ahead, shared, held: _ } =
            self;
        let columns = [
            size_of_val(&rows[..]),
            size_of_val(&parameters.columns[..]),
            size_of_val(&motions[..]),
            size_of_val(&worlds[..]),
            size_of_val(&shared[..]),
            ahead.capacity() * size_of::<Ticks>(),
        ];
        size_of::<Self>()
            + machines.iter().map(Machines::bytes).sum::<usize>()
            + columns.iter().sum::<usize>()
    }
}

impl Clone for Batch {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps its memory, so that a snapshot taken again allocates nothing.
    fn clone_from(&mut self, from: &Self) {
        fn copy<T: Copy>(to: &mut ThinVec<T>, from: &ThinVec<T>) {
            to.clear();
            to.reserve_exact(from.capacity());
            to.extend_from_slice(from);
        }
        let Self { len, schedule, rows, parameters, machines, motions, worlds, ahead, shared, held: _ } =
            from;
        (self.len, self.schedule) = (*len, *schedule);
        self.rows.clone_from(rows);
        self.parameters.copy_from(parameters);
        self.keep_machines(machines.len());
        let (copied, spare) = self.machines.split_at_mut(machines.len());
        copied.iter_mut().zip(machines).for_each(|(own, from)| own.copy_from(from));
        spare.iter_mut().for_each(|own| own.copy_from(&Machines::default()));
        copy(&mut self.motions, motions);
        copy(&mut self.worlds, worlds);
        copy(&mut self.ahead, ahead);
        copy(&mut self.shared, shared);
    }
}
