//! The last few moments of each row, with their recipes still encoded.

use std::f32::consts::TAU;

use super::cells::{Body, Cells};
use crate::base::error::{Result, error};
use crate::base::motion::{Motion, Placement};
use crate::crowd::Description;
use crate::state::character::Character;

/// A row's character at one tick.
#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
struct ReceivedTick {
    tick: u32,
    generation: u32,
    placement: Placement,
    recipe_len: u32,
    /// If it `has_gone`, the first tick without it.
    gone_at: u32,
    has_gone: bool,
    teleports: u8,
    is_there: bool,
}

impl ReceivedTick {
    fn lasts_to(&self, time: f64) -> bool {
        !self.has_gone || time < f64::from(self.gone_at)
    }

    fn end_by(&mut self, departure: Departure) {
        let is_covered = match self.generation == departure.generation {
            true => self.tick <= departure.tick,
            false => self.tick < departure.tick && departure.empties_row,
        };
        if is_covered && self.lasts_to(departure.tick.into()) {
            (self.has_gone, self.gone_at) = (true, departure.tick);
        }
    }
}

/// A character is no longer in its row from a tick on.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub(super) struct Departure {
    pub generation: u32,
    pub tick: u32,
    /// Nor is anyone who was there before it.
    pub empties_row: bool,
}

#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
struct Row {
    /// The latest, if it `has_departure`. It is kept for moments that come late.
    departure: Departure,
    /// The newest tick that was heard for the row.
    heard: u32,
    /// Moments before this were forgotten, and are not taken back.
    first: u32,
    has_departure: bool,
    has_moments: bool,
    /// A moment has made way for a newer, so its character was there before the oldest that is kept.
    has_overflowed: bool,
    overflowed_generation: u32,
}

/// What a row shows at some time.
#[derive(Clone, Copy)]
pub(super) struct Showing<'a> {
    history: &'a History,
    pub character: Character,
    /// The character was there at that time. If not, it has yet to come, and this is how it does.
    pub is_present: bool,
    moment: usize,
    /// If the time is past that moment: the next, and how far it is towards that.
    next: Option<(usize, f32)>,
}

#[derive(Debug)]
pub(super) struct History {
    by_row: Vec<Row>,
    /// `depth` for each row, in no order; and their cells.
    moments: Vec<ReceivedTick>,
    cells: Cells,
    depth: usize,
    /// One more than the highest row heard of.
    pub rows: usize,
    /// Some character has had a scale other than 1.
    pub has_scales: bool,
    /// Two moments that are farther apart than this, for a scale of 1, have a teleport between them.
    pub teleport_distance: f32,
}

impl History {
    pub fn new(capacity: usize, depth: usize, teleport_distance: f32) -> Result<Self> {
        let (Ok(by_row), Ok(moments)) =
            (bytemuck::try_zeroed_vec(capacity), bytemuck::try_zeroed_vec(capacity.saturating_mul(depth)))
        else {
            return Err(error!(Limit, "no memory for {depth} recipes of each of {capacity} characters"));
        };
        Ok(Self {
            by_row,
            moments,
            cells: Cells::default(),
            depth,
            rows: 0,
            has_scales: false,
            teleport_distance,
        })
    }

    pub fn capacity(&self) -> usize {
        self.by_row.len()
    }

    /// Makes room for bodies of that many bytes.
    pub fn reserve(&mut self, len: usize) -> Result<()> {
        self.cells.reserve(self.moments.len(), len)
    }

    #[inline(always)]
    fn moments_mut(&mut self, row: usize) -> &mut [ReceivedTick] {
        &mut self.moments[row * self.depth..][..self.depth]
    }

    #[inline(always)]
    fn hear(&mut self, row: usize, tick: u32) -> Row {
        self.rows = self.rows.max(row + 1);
        self.by_row[row].heard = self.by_row[row].heard.max(tick);
        self.by_row[row]
    }

    /// Keeps a moment in place of the oldest, unless it is older still or its tick is already there.
    #[inline]
    pub fn keep(&mut self, character: Character, tick: u32, description: Description, body: &[u8]) {
        let (row, known) = (character.row(), self.hear(character.row(), tick));
        let age = |moment: &ReceivedTick| moment.is_there.then_some(moment.tick);
        let moments = self.moments_mut(row);
        let oldest = (0..moments.len()).min_by_key(|&index| age(&moments[index])).unwrap_or(0);
        let replaced = moments[oldest];
        if tick < known.first
            || age(&replaced) > Some(tick)
            || moments.iter().any(|moment| age(moment) == Some(tick))
        {
            return;
        }
        let (generation, Description { placement, teleports, recipe_len }) =
            (character.generation, description);
        let recipe_len = recipe_len as u32;
        moments[oldest] = ReceivedTick {
            tick,
            generation,
            placement,
            recipe_len,
            teleports,
            is_there: true,
            ..ReceivedTick::default()
        };
        if known.has_departure {
            moments[oldest].end_by(known.departure);
        }
        self.cells.set(row * self.depth + oldest, body);
        self.has_scales |= placement.scale != 1.0;
        self.by_row[row].has_moments = true;
        if replaced.is_there {
            (self.by_row[row].has_overflowed, self.by_row[row].overflowed_generation) =
                (true, replaced.generation);
        }
    }

    /// Ends a character's stay, and keeps its past.
    pub fn depart(&mut self, row: usize, departure: Departure) {
        let known = self.hear(row, departure.tick);
        self.moments_mut(row).iter_mut().for_each(|moment| moment.end_by(departure));
        if !known.has_departure || known.departure.tick < departure.tick {
            (self.by_row[row].departure, self.by_row[row].has_departure) = (departure, true);
        }
    }

    /// Empties the rows that nothing has been heard of since before a tick.
    pub fn forget_before(&mut self, tick: u32) {
        for row in 0..self.rows {
            let known = &mut self.by_row[row];
            if known.has_moments && known.heard < tick {
                (known.first, known.has_moments, known.has_overflowed) = (known.heard + 1, false, false);
                self.moments_mut(row).fill(ReceivedTick::default());
            }
        }
    }

    /// Undoes all that was heard of a tick and those after it.
    pub fn forget_from(&mut self, tick: u32) {
        for known in &mut self.by_row[..self.rows] {
            (known.heard, known.first) = (known.heard.min(tick), known.first.min(tick));
            known.has_departure &= known.departure.tick < tick;
        }
        for moment in &mut self.moments[..self.rows * self.depth] {
            moment.is_there &= moment.tick < tick;
            moment.has_gone &= moment.gone_at < tick;
        }
    }

    /// Undoes everything but the count of rows, which hosts have sized their buffers by.
    pub fn clear(&mut self) {
        self.by_row[..self.rows].fill(bytemuck::Zeroable::zeroed());
        self.moments[..self.rows * self.depth].fill(ReceivedTick::default());
        self.has_scales = false;
    }

    /// What a row shows at a time: of whoever was there, or only of one generation. Before a character's first moment
    /// it shows that, and after its last it holds that until it has gone.
    #[inline]
    pub fn showing(&self, row: usize, generation: Option<u32>, time: f64) -> Option<Showing<'_>> {
        let (known, moments) = (self.by_row.get(row)?, &self.moments);
        let (mut before, mut after) = (None::<usize>, None::<usize>);
        for (index, moment) in (row * self.depth..).zip(&moments[row * self.depth..][..self.depth]) {
            if !moment.is_there || generation.is_some_and(|generation| generation != moment.generation) {
                continue;
            }
            if f64::from(moment.tick) <= time {
                before = before.filter(|&other| moments[other].tick > moment.tick).or(Some(index));
            } else {
                after = after.filter(|&other| moments[other].tick < moment.tick).or(Some(index));
            }
        }
        let current = before.filter(|&before| moments[before].lasts_to(time));
        let moment = current.or(after)?;
        let next = current.zip(after).filter(|&(from, to)| self.leads_to(&moments[from], &moments[to])).map(
            |(from, to)| {
                let [start, end] = [from, to].map(|index| f64::from(moments[index].tick));
                (to, ((time - start) / (end - start)) as f32)
            },
        );
        let was_there_before =
            known.has_overflowed && known.overflowed_generation == moments[moment].generation;
        Some(Showing {
            history: self,
            character: Character { row: row as u32, generation: moments[moment].generation },
            is_present: current.is_some() || (before.is_none() && was_there_before),
            moment,
            next: next.filter(|&(_, share)| share > 0.0),
        })
    }

    /// Whether a character went from one moment to the next by way of all that lies between.
    #[inline]
    fn leads_to(&self, from: &ReceivedTick, to: &ReceivedTick) -> bool {
        let [start, end] = [from, to].map(|moment| glam::Vec3::from(moment.placement.world.translation));
        let reach = self.teleport_distance * from.placement.scale.max(1.0);
        (from.generation, from.teleports) == (to.generation, to.teleports)
            && from.lasts_to(to.tick.into())
            && start.distance_squared(end) <= reach * reach
    }
}

impl<'a> Showing<'a> {
    pub fn body(self) -> Body<'a> {
        self.history.cells.get(self.moment)
    }

    /// The bytes of its choices of meshes.
    pub fn choices(self) -> &'a [u8] {
        &self.body().own()[self.history.moments[self.moment].recipe_len as usize..]
    }

    /// The next moment's body, and how much of it there is.
    pub fn next_body(self) -> Option<(Body<'a>, f32)> {
        self.next.map(|(next, share)| (self.history.cells.get(next), share))
    }

    pub fn placement(self) -> Placement {
        let from = self.history.moments[self.moment].placement;
        self.next.map_or(from, |(next, share)| {
            let to = self.history.moments[next].placement;
            let gap = to.world.plus(from.world, -1.0);
            let world = from.world.plus(Motion { yaw: libm::remainderf(gap.yaw, TAU), ..gap }, share);
            Placement { world, scale: from.scale + (to.scale - from.scale) * share }
        })
    }
}
