//! Takes joints from lanes to the caller's buffer.
//!
//! A register of the hierarchy holds one number of each character. Four are transposed into *quads*, four floats of one
//! character. Joints mostly come in the order of the output, so a small ring holds them until a cache line is whole.

use crate::simd::{FOUR, LONGEST_HEAD, Line, LineWriter, Register, SPAN};

/// The joints of one register's worth of characters, on their way out.
pub(super) struct Staging<'a, L> {
    /// Its length is a power of two, and then [`LONGEST_HEAD`]: a line that would wrap reads on into a copy of the start.
    ring: &'a mut [[L; FOUR]],
    writer: LineWriter<'a, L>,
    /// The lines of each pose that have been written.
    lines: usize,
}

/// The length of a ring in which that many quads can wait for an earlier one.
pub(super) fn ring_len(waiting: usize) -> usize {
    (waiting + SPAN).next_power_of_two() + LONGEST_HEAD
}

impl<'a, L: Register> Staging<'a, L> {
    /// `memory` is as long as the ring has to be.
    #[inline(always)]
    pub fn new(memory: &'a mut [[Line; FOUR]], writer: LineWriter<'a, L>) -> Self {
        let len = memory.len();
        Self { ring: &mut bytemuck::cast_slice_mut(memory)[..len], writer, lines: 0 }
    }

    #[inline(always)]
    fn period(&self) -> usize {
        self.ring.len() - LONGEST_HEAD
    }

    /// Takes four numbers of each character as that quad of its pose.
    #[inline(always)]
    pub fn put(&mut self, quad: usize, numbers: [L; FOUR]) {
        let staged = L::transpose_within_quads(numbers);
        if self.writer.is_direct() {
            self.writer.write_quad(quad, staged);
        } else {
            self.ring[quad & (self.period() - 1)] = staged;
        }
    }

    /// Writes the lines that the first `quads` of each pose make whole.
    #[inline(always)]
    pub fn write_up_to(&mut self, quads: usize) {
        while !self.writer.is_direct() && FOUR * self.lines + SPAN <= quads {
            self.write_next_lines();
        }
    }

    #[inline(always)]
    pub fn finish(&mut self) {
        if self.writer.is_direct() {
            return;
        }
        while self.lines == 0 || FOUR * self.lines + FOUR <= self.writer.quads() {
            self.write_next_lines();
        }
        let period = self.period();
        L::apart(
            #[inline(always)]
            || self.writer.write_tails(&self.ring[..period]),
        );
    }

    #[inline(always)]
    fn write_next_lines(&mut self) {
        if self.lines == 0 {
            L::apart(
                #[inline(always)]
                || self.writer.write_heads(&self.ring[..FOUR]),
            );
        }
        L::apart(
            #[inline(always)]
            || {
                let (period, first) = (self.period(), (FOUR * self.lines) & (self.period() - 1));
                if first + FOUR == period {
                    for quad in 0..LONGEST_HEAD {
                        self.ring[period + quad] = self.ring[quad];
                    }
                }
                self.writer.write_lines(self.lines as u32, &self.ring[first..first + SPAN].as_chunks().0[0]);
                self.lines += 1;
            },
        );
    }
}
