//! Takes joints from lanes to the caller's buffer, in whole cache lines.
//!
//! A register of the hierarchy holds one number of each character. Four are transposed into *quads*, four floats of one
//! character. A staged register then holds a quad of every fourth character, and those characters' poses start at the
//! same place in a cache line. So four staged registers in a row make a line for each.
//!
//! Joints mostly come in the order of the output, so a small ring holds them until a line is whole.

use crate::simd::{Lanes, Line};

/// The floats in a quad, the quads in a line, and the registers that hold a quad of every character.
const FOUR: usize = 4;
/// A pose's first whole line starts at most this many quads in.
const LONGEST_HEAD: usize = FOUR - 1;

/// The joints of one register's worth of characters, on their way out.
pub(super) struct Staging<'a, L> {
    /// Its length is a power of two.
    ring: &'a mut [[L; FOUR]],
    /// The poses of all those characters, and the quads in one.
    out: &'a mut [f32],
    quads: usize,
    streams: bool,
    /// For each of the first four characters, the quads before its first whole line.
    heads: [usize; FOUR],
    /// The lines of each pose that have been written.
    lines: usize,
}

/// The length of a ring in which that many quads can wait for an earlier one.
pub(super) fn ring_len(waiting: usize) -> usize {
    (waiting + LONGEST_HEAD + FOUR).next_power_of_two()
}

impl<'a, L: Lanes> Staging<'a, L> {
    /// `memory` is as long as the ring has to be.
    #[inline(always)]
    pub fn new(memory: &'a mut [[Line; FOUR]], out: &'a mut [f32], streams: bool) -> Self {
        let (len, quads, address) = (memory.len(), out.len() / (FOUR * L::WIDTH), out.as_ptr().addr());
        let first = address / size_of::<[f32; FOUR]>();
        let heads = [0, 1, 2, 3].map(|character| (first + character * quads).wrapping_neg() % FOUR);
        let streams = streams && address.is_multiple_of(size_of::<[f32; FOUR]>());
        Self { ring: &mut bytemuck::cast_slice_mut(memory)[..len], out, quads, streams, heads, lines: 0 }
    }

    /// Takes four numbers of each character as that quad of its pose.
    #[inline(always)]
    pub fn put(&mut self, quad: usize, numbers: [L; FOUR]) {
        self.ring[quad & (self.ring.len() - 1)] = L::transpose_within_quads(numbers);
    }

    #[inline(always)]
    fn get(&self, quad: usize, character: usize) -> L {
        self.ring[quad & (self.ring.len() - 1)][character]
    }

    /// Writes the lines that the first `quads` of each pose make whole.
    #[inline(always)]
    pub fn write_up_to(&mut self, quads: usize) {
        while FOUR * (self.lines + 1) + LONGEST_HEAD <= quads {
            if self.lines == 0 {
                self.write_heads();
            }
            for character in 0..FOUR {
                self.write_line(character, self.heads[character] + FOUR * self.lines);
            }
            self.lines += 1;
        }
    }

    #[inline(always)]
    pub fn finish(mut self) {
        self.write_up_to(self.quads);
        if self.lines == 0 {
            self.write_heads();
        }
        for character in 0..FOUR {
            let mut next = self.heads[character] + FOUR * self.lines;
            if next + FOUR <= self.quads {
                self.write_line(character, next);
                next += FOUR;
            }
            self.write_quads(character, next..self.quads);
        }
    }

    #[inline(always)]
    fn write_heads(&mut self) {
        for character in 0..FOUR {
            self.write_quads(character, 0..self.heads[character].min(self.quads));
        }
    }

    /// For one of the first four characters, and every fourth after it.
    #[inline(always)]
    fn write_line(&mut self, character: usize, first: usize) {
        let quads = [
            self.get(first, character),
            self.get(first + 1, character),
            self.get(first + 2, character),
            self.get(first + 3, character),
        ];
        let out = &mut self.out[FOUR * (character * self.quads + first)..];
        L::write_lines(quads, out, FOUR * FOUR * self.quads, self.streams);
    }

    /// Likewise.
    #[inline(always)]
    fn write_quads(&mut self, character: usize, quads: std::ops::Range<usize>) {
        for quad in quads {
            let (register, out) = ([self.get(quad, character)], self.out.as_chunks_mut::<FOUR>().0);
            for (index, numbers) in bytemuck::cast_slice(&register).iter().enumerate() {
                out[(character + FOUR * index) * self.quads + quad] = *numbers;
            }
        }
    }
}
