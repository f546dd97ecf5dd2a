//! One slot of one character: its clocks and weights, to read or to change.

use super::group::{Lead, Piece};
use super::walk::{Leg, Span};
use crate::base::motion::Motion;
use crate::base::time::{self, TICKS_A_SECOND, Ticks};
use crate::graph::schema::Field;
use crate::graph::{EventTrack, Factor, MarkerPart, TRACK_BITS, TrackMarker, WeightList};
use crate::rig::Parts;
use crate::simd::Backend;
use crate::state::batch::Batch;
use crate::state::clock::{ChildWeight, Clock};
use crate::state::event::Event;
use crate::state::parameters::Values;

/// A speed's clock holds the fraction of a tick left over, in these units.
const WHOLE_TICK: f64 = (1_u64 << 32) as f64;

/// The weights of a clip's own event track, of which it is the only member.
pub(super) const LONE_MEMBER: &[ChildWeight] = &[ChildWeight { weight: 1.0, child: 0 }];

/// The children in a list that have weight, each with that weight.
#[inline(always)]
pub(crate) fn weighted(list: &[ChildWeight]) -> impl Iterator<Item = (usize, f32)> + Clone {
    list.iter()
        .take_while(|item| item.child != ChildWeight::END.child)
        .map(|item| (item.child.into(), item.weight))
}

/// The same children's items of a table that has one for each child.
#[inline(always)]
pub(super) fn weighted_in<'a, T>(
    list: &'a [ChildWeight],
    table: &'a [T],
) -> impl Iterator<Item = (&'a T, f32)> {
    list.iter().map_while(|item| Some((table.get(usize::from(item.child))?, item.weight)))
}

#[inline]
pub(crate) fn weight_of(list: &[ChildWeight], child: usize) -> f32 {
    weighted(list).find(|item| item.0 == child).map_or(0.0, |item| item.1)
}

/// A marker as its heaviest member has it, and the weight of all the members that have it.
#[inline(always)]
pub(super) fn heaviest_part(track: &EventTrack, marker: usize, members: &[ChildWeight]) -> (MarkerPart, f32) {
    let TrackMarker { parts, by_member, .. } = &track.markers[marker];
    let (mut heaviest, mut most, mut total) = (0, 0.0, 0.0);
    for (member, weight) in weighted(members) {
        if let Some(&Some(part)) = by_member.get(member.wrapping_sub(parts[0].member)) {
            (heaviest, most) = if weight > most { (part, weight) } else { (heaviest, most) };
            total += weight;
        }
    }
    (parts[usize::from(heaviest)], total)
}

#[derive(Clone, Copy)]
pub(crate) struct SlotRef<'a> {
    pub rig: &'a Parts,
    pub values: Values<'a>,
    pub clocks: &'a [Clock],
    pub weights: &'a [ChildWeight],
    /// The batch and the lane, in which to find the machines beneath its mixers. Without them, those have no time.
    pub home: Option<(&'a Batch, usize)>,
}

impl<'a> SlotRef<'a> {
    #[inline(always)]
    pub fn list(&self, list: WeightList) -> &'a [ChildWeight] {
        &self.weights[list.range()]
    }

    /// A bit of the event track of a clock.
    #[inline(always)]
    pub fn track_bit(&self, clock: usize, bit: usize) -> bool {
        let (clock, flag) = Clock::track_bit(clock, bit);
        self.clocks[clock].has(flag)
    }

    /// Whether the members of a track that have their regions open are those with weight, when the clock has `weight`.
    #[inline(always)]
    pub(super) fn has_right_regions(
        &self,
        track: &EventTrack,
        members: &[ChildWeight],
        clock: usize,
        weight: f32,
    ) -> bool {
        let bits = track.with_regions.len();
        let open = weighted(members)
            .filter(|&(_, own)| weight * own > 0.0)
            .filter_map(|(member, _)| track.region_bits[member].map(usize::from));
        if bits <= TRACK_BITS {
            return self.clocks[clock].track_bits(bits) == open.fold(0, |wanted, bit| wanted | 1 << bit);
        }
        let set = (0..bits)
            .step_by(TRACK_BITS)
            .zip(&self.clocks[clock..])
            .map(|(first, clock)| clock.track_bits(bits - first).count_ones());
        open.clone().all(|bit| self.track_bit(clock, bit)) && open.count() == set.sum::<u32>() as usize
    }

    #[inline(always)]
    pub(super) fn speed(&self, factor: Factor) -> f64 {
        match factor {
            Factor::Constant(speed) => speed,
            Factor::Column(column) => self.values.float(column).into(),
        }
    }

    /// A span at a speed, and the remainder for the speed's clock to keep.
    #[inline(always)]
    pub(super) fn scaled(&self, clock: usize, factor: Factor, span: Span) -> (Span, i64) {
        let speed = self.speed(factor);
        let forward = span.forward != (speed < 0.0);
        let sign = if forward { 1.0 } else { -1.0 };
        let carried = sign * self.clocks[clock].position as f64 / WHOLE_TICK;
        let exact = span.ticks as f64 * speed.abs() + carried;
        let exact = if exact < Span::LONGEST as f64 { exact } else { Span::LONGEST as f64 };
        let ticks = (exact + 0.5) as Ticks;
        let rewinds_from = if span.rewinds_from == 0 {
            0
        } else {
            (span.rewinds_from as f64 * speed.abs()).min(1e18) as Ticks
        };
        let remainder = time::nearest_small(sign * (exact - ticks as f64) * WHOLE_TICK);
        (Span { ticks, forward, rewinds_from, ..span }, remainder)
    }
}

pub(crate) struct SlotMut<'a> {
    pub(super) rig: &'a Parts,
    pub(super) simd: Backend,
    pub(super) values: Values<'a>,
    pub clocks: &'a mut [Clock],
    pub(super) weights: &'a [ChildWeight],
    pub(super) events: &'a mut Vec<Event>,
    /// What all its events share: the character, the slot, and the slot's weight.
    pub(super) blank: Event,
    /// By sync group. It is empty between steps.
    pub(super) leads: &'a mut [Lead],
    pub(super) piece: Piece,
    /// Its clocks' root motion is added to this.
    pub(super) travel: Motion,
    /// A trigger that released a hold.
    pub(super) released_by: Option<Field>,
}

impl<'a> SlotMut<'a> {
    #[inline(always)]
    pub fn as_ref(&self) -> SlotRef<'_> {
        SlotRef { rig: self.rig, values: self.values, clocks: self.clocks, weights: self.weights, home: None }
    }

    #[inline(always)]
    pub(super) fn list(&self, list: WeightList) -> &'a [ChildWeight] {
        &self.weights[list.range()]
    }
}

/// How a timer's events are to be raised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventContext {
    /// With no weight, nothing is raised.
    pub weight: f32,
    /// The seconds into the step at which the span starts, and those that one of its ticks takes.
    pub start: f64,
    pub tick: f64,
    /// How many times the span stands for.
    pub laps: u64,
    /// Only a machine's newest slot has open regions.
    pub has_regions: bool,
    /// It raises the markers that its sync group shares.
    pub raises_shared: bool,
    /// A newer slot plays the same state, so in a sync group all its markers are shared.
    pub is_repeat: bool,
}

impl EventContext {
    /// The context of ticks that are the step's own, from `start` on.
    #[inline(always)]
    pub(super) fn new(weight: f32, start: Ticks) -> Self {
        let (start, tick) = (time::seconds(start), 1.0 / TICKS_A_SECOND);
        Self { weight, start, tick, laps: 1, has_regions: true, raises_shared: true, is_repeat: false }
    }

    /// The context of a child whose span fills a leg.
    pub(super) fn over(self, leg: &Leg, span: Span) -> Self {
        Self {
            start: self.start + leg.began * self.tick,
            tick: self.tick * leg.took / span.ticks.max(1) as f64,
            ..self
        }
    }

    /// The context of a child that is given `own` in place of `span`.
    pub(super) fn rescaled(self, span: Span, own: Span) -> Self {
        Self { tick: self.tick * span.ticks as f64 / own.ticks.max(1) as f64, ..self }
    }
}
