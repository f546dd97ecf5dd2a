//! The last few recipes of each row, still encoded.

use std::f32::consts::TAU;

use crate::base::error::{Result, error};
use crate::base::motion::{Motion, Placement};
use crate::state::character::Character;

#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
pub(super) struct Moment {
    pub tick: u32,
    /// Of its recipe; 0 if the place is free.
    len: u32,
    pub placement: Placement,
}

#[derive(Clone, Copy, Debug, Default, bytemuck::Zeroable)]
struct Tenant {
    generation: u32,
    /// The newest tick that was heard for the row.
    heard: u32,
    is_known: bool,
    is_alive: bool,
}

/// All its memory is taken at the start.
#[derive(Debug)]
pub(super) struct History {
    tenants: Vec<Tenant>,
    /// `depth` for each row, in no order.
    moments: Vec<Moment>,
    /// `stride` for each moment.
    bytes: Vec<u8>,
    depth: usize,
    pub stride: usize,
    /// One more than the highest row heard of.
    pub rows: usize,
    /// Some character has had a scale other than 1.
    pub has_scales: bool,
}

impl History {
    pub fn new(capacity: usize, depth: usize, stride: usize) -> Result<Self> {
        let moments = capacity.saturating_mul(depth);
        match (
            bytemuck::try_zeroed_vec(capacity),
            bytemuck::try_zeroed_vec(moments),
            bytemuck::try_zeroed_vec(moments.saturating_mul(stride)),
        ) {
            (Ok(tenants), Ok(moments), Ok(bytes)) => {
                Ok(Self { tenants, moments, bytes, depth, stride, rows: 0, has_scales: false })
            }
            _ => Err(error!(Limit, "no memory for {depth} recipes of each of {capacity} characters")),
        }
    }

    pub fn capacity(&self) -> usize {
        self.tenants.len()
    }

    pub fn character(&self, row: usize) -> Option<Character> {
        self.tenants
            .get(row)
            .filter(|tenant| tenant.is_alive)
            .map(|tenant| Character { row: row as u32, generation: tenant.generation })
    }

    /// Notes who is in a row at a tick. Returns false if the row has since changed.
    #[inline]
    pub fn hear(&mut self, character: Character, tick: u32, is_alive: bool) -> bool {
        let (row, new) = (
            character.row(),
            Tenant { generation: character.generation, heard: tick, is_known: true, is_alive },
        );
        let tenant = &mut self.tenants[row];
        let is_same = tenant.generation == new.generation && tenant.is_alive == is_alive;
        // An old tenant's despawn is repeated in later ticks, and must not evict a new one.
        let is_past = !is_alive && new.generation.wrapping_sub(tenant.generation).cast_signed() < 0;
        if tenant.is_known && !is_same && (tick < tenant.heard || is_past) {
            return false;
        }
        if !is_same {
            self.moments[row * self.depth..][..self.depth].fill(Moment::default());
        }
        *tenant = Tenant { heard: tenant.heard.max(tick), ..new };
        self.rows = self.rows.max(row + 1);
        true
    }

    /// Keeps a recipe in place of the oldest, unless it is older still or its tick is already there.
    #[inline]
    pub fn keep(&mut self, character: Character, tick: u32, recipe: &[u8], placement: Placement) {
        if !self.hear(character, tick, true) {
            return;
        }
        let first = character.row() * self.depth;
        let age = |moment: &Moment| if moment.len == 0 { -1 } else { i64::from(moment.tick) };
        let moments = &mut self.moments[first..][..self.depth];
        let oldest = (0..moments.len()).min_by_key(|&index| age(&moments[index])).unwrap_or(0);
        if age(&moments[oldest]) < i64::from(tick)
            && moments.iter().all(|moment| age(moment) != i64::from(tick))
        {
            moments[oldest] = Moment { tick, len: recipe.len() as u32, placement };
            self.has_scales |= placement.scale != 1.0;
            self.bytes[(first + oldest) * self.stride..][..recipe.len()].copy_from_slice(recipe);
        }
    }

    pub fn forget_before(&mut self, tick: u32) {
        self.tenants[..self.rows]
            .iter_mut()
            .filter(|tenant| tenant.heard < tick)
            .for_each(|tenant| tenant.is_alive = false);
    }

    /// The moment at or before a time; and if the time is past it, the next one with how far it is towards that.
    /// Outside what is kept, the nearest moment.
    #[inline]
    pub fn around(&self, row: usize, time: f64) -> Option<(Kept<'_>, Option<(Kept<'_>, f32)>)> {
        self.character(row)?;
        let kept = (row * self.depth..(row + 1) * self.depth).filter(|&index| self.moments[index].len > 0);
        let tick = |&index: &usize| self.moments[index].tick;
        let before = kept.clone().filter(|index| f64::from(tick(index)) <= time).max_by_key(tick);
        let after = kept.filter(|index| f64::from(tick(index)) > time).min_by_key(tick);
        let at = |index: usize| (&self.moments[index], &self.bytes[index * self.stride..][..self.stride]);
        let first = before.or(after)?;
        let share =
            |next: usize| ((time - f64::from(tick(&first))) / f64::from(tick(&next) - tick(&first))) as f32;
        let next = before.and(after).map(|next| (at(next), share(next))).filter(|next| next.1 > 0.0);
        Some((at(first), next))
    }

    /// Where a row's character stands at a time.
    pub fn placement(&self, row: usize, time: f64) -> Option<Placement> {
        let ((Moment { placement: from, .. }, _), next) = self.around(row, time)?;
        Some(next.map_or(*from, |((Moment { placement: to, .. }, _), share)| {
            let gap = to.world.plus(from.world, -1.0);
            let world = from.world.plus(Motion { yaw: libm::remainderf(gap.yaw, TAU), ..gap }, share);
            Placement { world, scale: from.scale + (to.scale - from.scale) * share }
        }))
    }
}

/// A moment, and bytes that start with its recipe.
pub(super) type Kept<'a> = (&'a Moment, &'a [u8]);
