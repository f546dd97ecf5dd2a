//! Named sync groups. The first node of a group to be played in a step leads it, and the others follow.

use crate::base::time::{self, Looping};
use crate::graph::{INTERVAL, LayerId, SyncNode};
use crate::state::event::SlotId;

/// A follower that is further than this from its place did not get there by rounding: its leader has jumped.
pub(super) const IN_PHASE: i64 = INTERVAL >> 20;
/// A piece that was cut at a marker goes this far past it, so that rounding does not leave it short.
pub(super) const PAST_THE_CUT: i64 = 256;

/// One of the pieces that edges and fades cut a layer's step into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub layer: LayerId,
    pub number: u32,
    /// The share of the step that is left before it, and after it.
    pub left: [f64; 2],
}

impl Piece {
    #[inline(always)]
    pub fn whole(layer: LayerId) -> Self {
        Self { layer, number: 0, left: [1.0, 0.0] }
    }

    pub fn next(self) -> Self {
        Self { number: self.number + 1, left: [self.left[1], 0.0], ..self }
    }
}

/// Where a group's leader has got to in this step.
#[derive(Clone, Copy, Default)]
pub(super) struct Lead {
    /// The layer that leads, and the piece that it last played.
    pub by: Option<(LayerId, u32)>,
    pub position: i64,
    /// How far it went in that piece, and in the whole step.
    pub in_piece: f64,
    pub in_step: f64,
    /// The slot and clock that raise the shared markers: the leader's, unless it has no weight.
    pub raiser: Option<(SlotId, usize)>,
    /// The leader is outside the machine that is being stepped, which is beneath a mixer, and has finished its part.
    pub is_outside: bool,
}

impl Lead {
    /// For a node that follows: how far the leader went in its piece, and how far it has gone since.
    pub fn ahead_of(&self, piece: Piece) -> Option<(f64, f64)> {
        if self.has_finished(piece) {
            // Its pace is taken to be even.
            return Some((self.in_step * (piece.left[0] - piece.left[1]), self.in_step * piece.left[1]));
        }
        (self.by?.1 == piece.number).then_some((self.in_piece, 0.0))
    }

    /// Whether it has played all the span that a piece is of, as a lower layer has.
    #[inline(always)]
    pub fn has_finished(&self, piece: Piece) -> bool {
        self.by.is_some_and(|by| by.0 != piece.layer || self.is_outside)
    }

    /// The lead as a machine beneath a mixer sees it, whose whole span is that piece.
    pub fn for_nested(&self, piece: Piece, sync: &SyncNode) -> Self {
        let Some((distance, since)) = self.ahead_of(piece) else {
            return Self { raiser: self.raiser, ..Self::default() };
        };
        let position = if since == 0.0 { self.position } else { self.back(since, sync) };
        Self { position, in_piece: distance, in_step: distance, is_outside: true, ..*self }
    }

    /// Takes in what that machine did with the lead.
    pub fn follow_nested(&mut self, nested: Self, piece: Piece) {
        self.raiser = nested.raiser;
        if nested.by.is_some() && !nested.is_outside {
            (self.by, self.position) = (Some((piece.layer, piece.number)), nested.position);
            (self.in_piece, self.in_step) = (nested.in_step, self.in_step + nested.in_step);
        }
    }

    /// Where it was, that far back.
    pub fn back(&self, distance: f64, sync: &SyncNode) -> i64 {
        let (position, cycle) = (self.position.saturating_sub(time::nearest(distance)), sync.course.length);
        if sync.course.looping == Looping::Loop {
            position.rem_euclid(cycle)
        } else {
            position.clamp(0, cycle)
        }
    }
}

/// The way between two positions; round a loop, the one that is nearest to `expected`.
pub(super) fn way(from: i64, to: i64, expected: f64, sync: &SyncNode) -> i64 {
    let (gap, cycle) = (to - from, sync.course.length);
    let loops = sync.course.looping == Looping::Loop;
    let laps = if loops { time::nearest((expected - gap as f64) / cycle as f64) } else { 0 };
    laps.saturating_mul(cycle).saturating_add(gap)
}
