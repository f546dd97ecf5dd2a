//! Where a timer stands, and the weights of a mixer's children.

use crate::graph::TRACK_BITS;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clock {
    /// In ticks. For a synchronised node it is in intervals, and for a speed it is the fraction of a tick left over.
    pub position: i64,
    pub cycles: u32,
    /// The flags below, and above them the bits of its [`EventTrack`](crate::graph::EventTrack).
    pub flags: u32,
}

impl Clock {
    /// It was put here, and has yet to raise what it starts on.
    pub const FRESH: u32 = 1;
    /// It is a ping-pong on its way back.
    pub const BACK: u32 = 2;
    pub const ENDED: u32 = 4;
    /// It has left the place where it started.
    pub const MOVED: u32 = 8;
    /// The hold at this very position was released.
    pub const PASSED: u32 = 16;
    /// The next hold is released.
    pub const PERMIT: u32 = 32;
    /// It is not being stepped, and its position is relative to that of its mixer's clock.
    pub const ASLEEP: u32 = 64;
    const FIRST_TRACK_BIT: usize = 8;

    #[inline(always)]
    pub fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    #[inline(always)]
    pub fn set(&mut self, flag: u32, on: bool) {
        self.flags = if on { self.flags | flag } else { self.flags & !flag };
    }

    /// Moves it to another position, with no jump.
    #[inline(always)]
    pub fn move_to(&mut self, position: i64) {
        self.position = position;
        self.flags = self.flags & !(Self::PASSED | Self::ENDED) | Self::MOVED;
    }

    /// Up to `count` of the bits that it holds for a track.
    #[inline(always)]
    pub fn track_bits(self, count: usize) -> u32 {
        self.flags >> Self::FIRST_TRACK_BIT & !(u32::MAX << count.min(TRACK_BITS))
    }

    /// The index of the clock and the flag that hold a bit of the track of clock `first`.
    #[inline(always)]
    pub fn track_bit(first: usize, bit: usize) -> (usize, u32) {
        (first + bit / TRACK_BITS, 1 << (Self::FIRST_TRACK_BIT + bit % TRACK_BITS))
    }
}

/// One item of a [`WeightList`](crate::graph::WeightList). A list is in order of children, and ends with its room
/// or at [`ChildWeight::END`].
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(2))]
pub(crate) struct ChildWeight {
    pub weight: f32,
    pub child: u16,
}

impl ChildWeight {
    /// No table has its child, so a look-up's own check of bounds finds the end.
    pub const END: Self = Self { weight: 0.0, child: u16::MAX };
}

impl Default for ChildWeight {
    fn default() -> Self {
        Self::END
    }
}
