//! Sixty-four characters as columns of plain data: the unit of storage and of work.

use bytemuck::{Pod, Zeroable};
use thin_vec::{ThinVec, thin_vec};

use crate::base::BATCH;
use crate::base::motion::Motion;
use crate::base::time::Ticks;
use crate::graph::{Graph, Input};
use crate::simd::{F32x8, LANES, prefetch};
use crate::state::detail::Detail;
use crate::state::event::Event;
use crate::state::storage::Row;

/// One word of each character.
pub(crate) type Column = [F32x8; BATCH / LANES];

#[inline(always)]
pub(crate) fn words(column: &Column) -> &[u32; BATCH] {
    bytemuck::cast_ref(column)
}

#[inline(always)]
pub(crate) fn words_mut(column: &mut Column) -> &mut [u32; BATCH] {
    bytemuck::cast_mut(column)
}

/// An input for each character.
#[inline(always)]
pub(crate) fn floats(columns: &[Column], input: Input) -> [f32; BATCH] {
    match input {
        Input::Constant(value) => [value; BATCH],
        Input::Column(column) => bytemuck::cast(columns[column]),
    }
}

/// The greatest rank is that of the heaviest item, and of equal ones the first, with no branch to mispredict.
/// Weights are not negative, so their bits sort as they do.
#[inline(always)]
pub(crate) fn rank(weight: u32, index: usize) -> u64 {
    u64::from(weight << 1) << 32 | u64::from(!(index as u32))
}

/// The index in a [`rank`].
#[inline(always)]
pub(crate) fn ranked(rank: u64) -> usize {
    !(rank as u32) as usize
}

/// One character's words.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub columns: &'a [Column],
    pub lane: usize,
}

impl Values<'_> {
    #[inline(always)]
    pub fn word(self, column: usize) -> u32 {
        words(&self.columns[column])[self.lane % BATCH]
    }

    #[inline(always)]
    pub fn get(self, input: Input) -> f32 {
        match input {
            Input::Constant(value) => value,
            Input::Column(column) => f32::from_bits(self.word(column)),
        }
    }
}

/// Where a timer stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Clock {
    /// In ticks; for a synchronised node in intervals; for a speed, the fraction of a tick left over.
    pub position: i64,
    pub cycles: u32,
    /// The flags below, then the bits of its [`Score`](crate::graph::Score).
    pub flags: u32,
}

impl Clock {
    /// It was put here, and has yet to raise what it starts on.
    pub const FRESH: u32 = 1;
    /// A ping-pong on its way back.
    pub const BACK: u32 = 2;
    pub const ENDED: u32 = 4;
    /// It has left the place where it started.
    pub const MOVED: u32 = 8;
    /// The hold at this very position was released.
    pub const PASSED: u32 = 16;
    /// The next hold is released.
    pub const PERMIT: u32 = 32;
    pub const FIRST_BIT: usize = 8;

    #[inline(always)]
    pub fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    pub fn set(&mut self, flag: u32, on: bool) {
        self.flags = if on { self.flags | flag } else { self.flags & !flag };
    }
}

/// One entry into a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    /// Of its fade in; with [`Slot::SEEKS_ENTRY`], the position to seek.
    pub remaining: Ticks,
    /// The fade's whole length in ticks, and the progress that it started from.
    pub length: f32,
    pub from: f32,
    pub serial: u16,
    pub state: u16,
    /// See [`Edge::guard`](crate::graph::Edge::guard).
    pub guard: u16,
    pub curve: u8,
    pub flags: u8,
}

impl Slot {
    /// It is being faded out to make room.
    pub const LEAVING: u8 = 1;
    /// The character was spawned in it, and has not yet been stepped.
    pub const UNANNOUNCED: u8 = 2;
    /// Since that spawn the host has moved one of its nodes, which an edge from `entry` must not undo.
    pub const SOUGHT: u8 = 4;
    /// It moved the whole layer, so the seek is for whichever state the character starts in.
    pub const SEEKS_ENTRY: u8 = 8;
    /// It did so after asking for a state, so the seek is for that state too.
    pub const SEEKS_REQUEST: u8 = 16;
}

/// A layer of one character. Its slots run from the oldest to the newest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LayerState {
    /// An edge's index, or the bits of the fade in seconds that the host asked for.
    pub request: u32,
    /// Ticks until the leaving slot is gone.
    pub leaving: u32,
    pub request_state: u16,
    /// One more than the index of an edge whose trigger came, and whose moment has not.
    pub latched: u16,
    pub next_serial: u16,
    pub count: u8,
    /// 0 for none, [`LayerState::BY_EDGE`], or [`LayerState::BY_HOST`] plus the fade's curve.
    pub request_kind: u8,
}

impl LayerState {
    pub const BY_EDGE: u8 = 1;
    pub const BY_HOST: u8 = 2;
}

/// Accumulated root motion. An `f32` position would lose a slow walk within a kilometre.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct World {
    pub position: [f64; 3],
    pub yaw: f64,
    pub sine: f32,
    pub cosine: f32,
}

impl World {
    pub const ORIGIN: Self = Self { position: [0.0; 3], yaw: 0.0, sine: 0.0, cosine: 1.0 };

    pub fn new(position: [f64; 3], yaw: f64) -> Self {
        let yaw =
            if yaw.abs() > std::f64::consts::PI { libm::remainder(yaw, std::f64::consts::TAU) } else { yaw };
        let (sine, cosine) = libm::sincosf(yaw as f32);
        Self { position, yaw, sine, cosine }
    }

    #[inline]
    pub fn advance(&mut self, Motion { translation: [x, y, z], yaw }: Motion) {
        let step = [self.cosine * x + self.sine * z, y, self.cosine * z - self.sine * x];
        self.position = [0, 1, 2].map(|axis| self.position[axis] + f64::from(step[axis]));
        if yaw != 0.0 {
            *self = Self::new(self.position, self.yaw + f64::from(yaw));
        }
    }
}

impl From<World> for Motion {
    fn from(world: World) -> Self {
        Self { translation: crate::base::exact::narrow(world.position), yaw: world.yaw as f32 }
    }
}

/// When a batch works. All its characters have one level of detail, so they work together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    pub detail: Detail,
    /// Its place among the batches of its level, which staggers it against them.
    pub turn: u32,
    /// The crowd's time when it was last stepped.
    pub stepped_at: Ticks,
    pub was_stepped: bool,
    /// Some lane may hold the travel of an earlier step.
    pub has_travel: bool,
    /// A bit for each lane whose pose in the output is not its own.
    pub stale: u64,
    /// Frames that its pose has been due, counting this one.
    pub overdue: u16,
    /// The lanes to pose in this frame.
    pub posing: [u8; 2],
}

/// Lanes from `len` on hold valid values that belong to no one. A column that a crowd has no use for is absent, and then takes only a pointer.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub len: usize,
    pub schedule: Schedule,
    pub rows: Vec<u32>,
    /// Parameters, and the weights that come of them.
    pub columns: Vec<Column>,
    pub layers: Vec<[LayerState; BATCH]>,
    pub slots: Vec<[Slot; BATCH]>,
    pub clocks: Vec<[Clock; BATCH]>,
    /// Of the last step.
    pub motions: ThinVec<Motion>,
    pub worlds: ThinVec<World>,
    /// How far past `stepped_at` a newcomer's own time is.
    pub ahead: ThinVec<Ticks>,
    /// Indices into the palette.
    pub shared: ThinVec<u32>,
    /// Empty between calls.
    pub events: ThinVec<Event>,
}

impl Batch {
    pub fn new(graph: &Graph, defaults: &[u32]) -> Self {
        let mut batch = Self {
            rows: vec![0; BATCH],
            layers: vec![[LayerState::default(); BATCH]; graph.layers.len()],
            slots: vec![[Slot::default(); BATCH]; graph.slots],
            clocks: vec![[Clock::default(); BATCH]; graph.clocks],
            motions: thin_vec![Motion::NONE; if graph.has_root_motion { BATCH } else { 0 }],
            ..Self::default()
        };
        batch.add_columns(defaults);
        batch
    }

    /// Adds whichever of a schema's columns it lacks.
    pub fn add_columns(&mut self, defaults: &[u32]) {
        let missing = &defaults[self.columns.len()..];
        self.columns.reserve_exact(missing.len());
        self.columns.extend(missing.iter().map(|&word| bytemuck::cast::<_, Column>([word; BATCH])));
    }

    #[inline(always)]
    pub fn values(&self, lane: usize) -> Values<'_> {
        Values { columns: &self.columns, lane }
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

    /// Asks for what a step reads, all at once, when the batch is unlikely to be in a cache.
    pub fn prefetch(&self, graph: &Graph, rows: &[Row]) {
        prefetch(&self.rows);
        prefetch(&self.columns);
        prefetch(&self.layers);
        for layer in &graph.layers {
            // Some lane is nearly always in a fade.
            prefetch(&self.slots[layer.slots.start..][..2]);
            prefetch(&self.clocks[layer.first_clock..][..2]);
        }
        prefetch(&self.motions);
        prefetch(&self.worlds);
        prefetch(&self.shared);

        // Neighbours in a batch mostly have neighbouring rows, of which a cache line holds eight.
        self.rows[..self.len].iter().step_by(8).for_each(|&row| prefetch(&rows[row as usize..][..1]));
    }

    /// Overwrites one character with another.
    pub fn copy_lane(&mut self, lane: usize, from: &Self, from_lane: usize) {
        fn copy<T: Copy>(to: &mut [[T; BATCH]], lane: usize, from: &[[T; BATCH]], from_lane: usize) {
            to.iter_mut().zip(from).for_each(|(to, from)| to[lane] = from[from_lane]);
        }
        copy::<u32>(
            bytemuck::cast_slice_mut(&mut self.columns),
            lane,
            bytemuck::cast_slice(&from.columns),
            from_lane,
        );
        copy(&mut self.layers, lane, &from.layers, from_lane);
        copy(&mut self.slots, lane, &from.slots, from_lane);
        copy(&mut self.clocks, lane, &from.clocks, from_lane);
        copy(self.motions.as_chunks_mut().0, lane, from.motions.as_chunks().0, from_lane);
        copy(self.worlds.as_chunks_mut().0, lane, from.worlds.as_chunks().0, from_lane);
        self.rows[lane] = from.rows[from_lane];
        self.set_own_time(lane, from.own_time(from_lane));
        self.schedule.stale |= 1 << lane;
        self.schedule.has_travel = true;
    }

    pub fn bytes(&self) -> usize {
        let Self {
            len: _,
            schedule: _,
            rows,
            columns,
            layers,
            slots,
            clocks,
            motions,
            worlds,
            ahead,
            shared,
            events,
        } = self;
        let fixed = [
            size_of_val(&rows[..]),
            size_of_val(&columns[..]),
            size_of_val(&layers[..]),
            size_of_val(&slots[..]),
            size_of_val(&clocks[..]),
        ];
        let optional = [size_of_val(&motions[..]), size_of_val(&worlds[..]), size_of_val(&shared[..])];
        let growing = ahead.capacity() * size_of::<Ticks>() + events.capacity() * size_of::<Event>();
        size_of::<Self>() + fixed.iter().chain(&optional).sum::<usize>() + growing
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
        let Self {
            len,
            schedule,
            rows,
            columns,
            layers,
            slots,
            clocks,
            motions,
            worlds,
            ahead,
            shared,
            events: _,
        } = from;
        (self.len, self.schedule) = (*len, *schedule);
        macro_rules! copy {
            ($($list:ident),+) => {$(
                if self.$list.len() == $list.len() { self.$list.copy_from_slice($list) } else { self.$list = $list.clone() }
            )+};
        }
        copy!(rows, columns, layers, slots, clocks, motions, worlds, shared);
        self.ahead.clear();
        self.ahead.reserve(ahead.capacity());
        self.ahead.extend_from_slice(ahead);
    }
}
