//! Named sync groups. The first node of a group to be played in a step leads it, and the others follow.

use super::phase::Phased;
use super::player::Player;
use super::player::Voice;
use super::reader::Reader;
use super::slots::Actor;
use super::walk::Pace;
use super::walk::Span;
use crate::base::limits;
use crate::base::motion::Motion;
use crate::base::time::{self, Looping, Ticks};
use crate::graph::{INTERVAL, LayerId, SyncNode};
use crate::state::batch::Clock;
use crate::state::event::SlotId;

/// A follower that is further than this from its place did not get there by rounding: its leader has jumped.
const IN_PHASE: i64 = INTERVAL >> 20;
/// A piece that was cut at a marker goes this far past it, so that rounding does not leave it short.
const PAST_THE_CUT: i64 = 256;

/// One of the pieces that edges and fades cut a layer's step into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub layer: LayerId,
    pub number: u32,
    /// The share of the step that is left before it, and after it.
    pub left: [f64; 2],
}

impl Piece {
    #[inline(always)]
    pub fn whole(layer: usize) -> Self {
        Self { layer: LayerId(layer as u8), number: 0, left: [1.0, 0.0] }
    }

    pub fn next(self) -> Self {
        Self { number: self.number + 1, left: [self.left[1], 0.0], ..self }
    }
}

/// Where a group's leader has got to in this step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lead {
    /// The layer that leads, and the piece that it last played.
    by: Option<(LayerId, u32)>,
    position: i64,
    in_piece: f64,
    in_step: f64,
    /// The slot and clock that raise the shared markers: the leader's, unless it has no weight.
    speaker: Option<(SlotId, usize)>,
}

impl Lead {
    /// For a node that follows: how far the leader went in its piece, and how far it has gone since.
    fn ahead_of(&self, piece: Piece) -> Option<(f64, f64)> {
        match self.by? {
            // A lower layer has finished its step, whose pace is taken to be even.
            (layer, _) if layer != piece.layer => {
                Some((self.in_step * (piece.left[0] - piece.left[1]), self.in_step * piece.left[1]))
            }
            (_, number) => (number == piece.number).then_some((self.in_piece, 0.0)),
        }
    }

    /// Where it was, that far back.
    fn back(&self, distance: f64, sync: &SyncNode) -> i64 {
        let (position, cycle) = (self.position.saturating_sub(time::nearest(distance)), sync.course.length);
        if sync.course.looping == Looping::Loop {
            position.rem_euclid(cycle)
        } else {
            position.clamp(0, cycle)
        }
    }
}

/// The way between two positions; round a loop, the one that is nearest to `expected`.
fn way(from: i64, to: i64, expected: f64, sync: &SyncNode) -> i64 {
    let (gap, cycle) = (to - from, sync.course.length);
    let loops = sync.course.looping == Looping::Loop;
    let laps = if loops { time::nearest((expected - gap as f64) / cycle as f64) } else { 0 };
    laps.saturating_mul(cycle).saturating_add(gap)
}

/// For each sync group, where a node that joins it starts.
pub(crate) type Phases = [Option<i64>; limits::SYNC_GROUPS];

impl Actor<'_> {
    /// For the groups of a state that is about to start.
    pub(crate) fn phases_for(&self, state: u16) -> Phases {
        let (graph, mut phases) = (&self.rig.graph, Phases::default());
        for group in
            graph.states[usize::from(state)].grouped.iter().filter_map(|&sync| graph.syncs[sync].group)
        {
            phases[group] = self.leader_of(group).map(|(sync, clock)| match clock.position {
                end if end >= sync.course.length => 0,
                // Just past it, as the leader has raised any marker that it stands on.
                position => position + i64::from(!clock.has(Clock::FRESH)),
            });
        }
        phases
    }

    fn leader_of(&self, group: usize) -> Option<(&SyncNode, Clock)> {
        let (graph, lane) = (&self.rig.graph, self.lane);
        graph.layers.iter().zip(&self.batch.layers).find_map(|(layer, headers)| {
            (0..headers[lane].count.into()).rev().find_map(|slot| {
                let state =
                    &graph.states[usize::from(self.batch.slots[layer.slots.start + slot][lane].state)];
                let sync = state
                    .grouped
                    .iter()
                    .map(|&sync| &graph.syncs[sync])
                    .find(|sync| sync.group == Some(group))?;
                Some((sync, Reader::new(self.rig, self.batch, lane, layer, slot).clock(sync.clock)))
            })
        })
    }
}

impl Player<'_> {
    pub(crate) fn advance_in_group(
        &mut self,
        sync: &SyncNode,
        group: usize,
        span: Span,
        voice: Voice,
    ) -> Motion {
        let (mut lead, own) = (self.leads[group], Some((self.blank.slot, sync.clock)));
        let has_weight = |marker| self.reader().heaviest(&sync.score, marker).1 * voice.weight > 0.0;
        let is_heard = (0..sync.score.markers.len()).any(has_weight);
        let Some((distance, since)) = lead.ahead_of(self.piece) else {
            let (motion, in_piece) = self.walk_sync(sync, span, voice, true);
            let (by, position) =
                (Some((self.piece.layer, self.piece.number)), self.clock(sync.clock).position);
            let speaker = if is_heard { own } else { lead.speaker };
            self.leads[group] = Lead { by, position, in_piece, in_step: lead.in_step + in_piece, speaker };
            return motion;
        };
        lead.speaker = lead.speaker.or(own.filter(|_| is_heard));
        self.leads[group] = lead;

        let (clock, start) = (*self.clock(sync.clock), lead.back(distance + since, sync));
        let is_in_phase = way(clock.position, start, 0.0, sync).abs() <= IN_PHASE;
        let is_fading_under_it = !voice.has_regions && lead.by.is_some_and(|by| by.0 == self.piece.layer);
        let way = if !is_in_phase && is_fading_under_it {
            // It keeps its distance, as a jump would show.
            time::nearest(distance)
        } else {
            if !is_in_phase {
                self.set_phase(
                    sync,
                    Clock { position: start, flags: Clock::FRESH | Clock::MOVED, ..clock },
                    voice,
                );
            }
            let past = if since == 0.0 { 0 } else { PAST_THE_CUT * since.signum() as i64 };
            way(self.clock(sync.clock).position, lead.back(since, sync), distance, sync).saturating_add(past)
        };
        let chase = Span { stops_at_seam: span.stops_at_seam, ..Span::new(way) };
        let tick = voice.tick * span.ticks as f64 / chase.ticks.max(1) as f64;
        self.walk_sync(sync, chase, Voice { tick, speaks: lead.speaker == own, ..voice }, false).0
    }
}

/// The pace of a node that follows a lower layer.
pub(crate) struct Led<'a> {
    own: Phased<'a>,
    /// Ticks a position.
    each: f64,
}

impl<'a> Reader<'a> {
    /// If the node follows a lower layer: its pace over the rest of the step, and that span in its direction.
    pub(crate) fn led(&self, own: Phased<'a>, span: Span) -> Option<(Led<'a>, Span)> {
        let lead = self.leads.get(own.sync.group?)?;
        let distance =
            lead.by.filter(|by| by.0 != self.piece.layer).map(|_| lead.in_step * self.piece.left[0])?;
        Some(match distance == 0.0 || span.ticks == 0 {
            true => (Led { own, each: 1.0 }, Span { ticks: 0, ..span }),
            false => (
                Led { own, each: span.ticks as f64 / distance.abs() },
                Span { forward: distance > 0.0, ..span },
            ),
        })
    }
}

impl Pace for Led<'_> {
    fn run(&self, from: i64, stop: i64, left: f64) -> (i64, f64) {
        let reach = ((left / self.each) as i64).saturating_add(PAST_THE_CUT);
        match reach < (stop - from).abs() {
            true => (if stop < from { from - reach } else { from + reach }, left),
            false => (stop, self.takes(from, stop).min(left)),
        }
    }

    fn between(&self, from: i64, to: i64) -> f64 {
        self.own.between(from, to)
    }

    fn takes(&self, from: i64, to: i64) -> f64 {
        (to - from).abs() as f64 * self.each
    }

    fn position_at(&self, ticks: Ticks) -> i64 {
        self.own.position_at(ticks)
    }
}
