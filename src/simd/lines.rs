//! Writes one register's worth of poses in whole cache lines.
//!
//! A staged register holds a quad of every fourth character, and those characters' poses start at the same place in a
//! line. So four staged registers in a row make a line for each.

use std::marker::PhantomData;
use std::ops::Range;

use super::backend::prefetch;
use super::lanes::Register;

/// The floats in a quad, the quads in a line, and the registers that hold a quad of every character.
pub(crate) const FOUR: usize = 4;
/// A pose's first whole line starts at most this many quads in.
pub(crate) const LONGEST_HEAD: usize = FOUR - 1;
/// The quads among which each pose has a line, whatever its head.
pub(crate) const SPAN: usize = FOUR + LONGEST_HEAD;

/// Whether the target has stores that go past the cache.
const CAN_STREAM: bool = cfg!(target_arch = "x86_64");

/// The poses of `L::WIDTH` characters, end to end.
pub(crate) struct LineWriter<'a, L> {
    out: &'a mut [[f32; FOUR]],
    /// Of one pose.
    quads: usize,
    /// For each of the first four characters, the quads before its first whole line.
    heads: [u8; FOUR],
    streams: bool,
    lanes: PhantomData<L>,
}

impl<'a, L: Register> LineWriter<'a, L> {
    /// With `streams`, lines go past the cache if they can. A [`fence`](super::fence) then has to come before any other
    /// use of them.
    #[inline(always)]
    pub fn new(out: &'a mut [f32], streams: bool) -> Self {
        let (out, quad) = (out.as_chunks_mut().0, size_of::<[f32; FOUR]>());
        let (quads, address) = (out.len() / L::WIDTH, out.as_ptr().addr());
        let head = |character: usize| ((address / quad + character * quads).wrapping_neg() % FOUR) as u8;
        let (heads, streams) =
            ([head(0), head(1), head(2), head(3)], streams && address.is_multiple_of(quad));
        if streams {
            // A line that two poses share goes through the cache, and later writes would wait for it to arrive.
            for character in (0..L::WIDTH).filter(|character| heads[character % FOUR] != 0) {
                prefetch(&out[character * quads]);
            }
        }
        Self { out, quads, heads, streams, lanes: PhantomData }
    }

    /// Of one pose.
    #[inline(always)]
    pub fn quads(&self) -> usize {
        self.quads
    }

    /// Whether quads are best written as they come: a register is one quad, and no line has to be whole to be streamed.
    #[inline(always)]
    pub fn is_direct(&self) -> bool {
        L::WIDTH == FOUR && !(CAN_STREAM && self.streams)
    }

    /// Writes that quad of each pose, if it [is direct](Self::is_direct).
    #[inline(always)]
    pub fn write_quad(&mut self, quad: usize, staged: [L; FOUR]) {
        assert!(L::WIDTH == FOUR && quad < self.quads);
        for (character, register) in staged.into_iter().enumerate() {
            // SAFETY: `out` holds four poses of `quads` each, and a register is as large as a quad.
            unsafe {
                self.out.as_mut_ptr().add(character * self.quads + quad).cast::<L>().write_unaligned(register)
            };
        }
    }

    /// Writes that whole line of each pose that has so many. `staged` starts at quad `FOUR * line`.
    #[inline(always)]
    pub fn write_lines(&mut self, line: u32, staged: &[[L; FOUR]; SPAN]) {
        let (quads, out) = (self.quads, self.out.as_mut_ptr());
        for (character, head) in self.heads.iter().enumerate() {
            let head = usize::from(*head) % FOUR;
            let first = FOUR as u64 * u64::from(line) + head as u64;
            if first + FOUR as u64 > quads as u64 {
                continue;
            }
            let row = |quad: usize| &staged[head + quad][character];
            let parts = L::join_quads([*row(0), *row(1), *row(2), *row(3)]);
            let (quads_a_part, parts_a_line) = (L::WIDTH / FOUR, FOUR * FOUR / L::WIDTH);
            let offset =
                |part: usize| part / parts_a_line * FOUR * quads + part % parts_a_line * quads_a_part;
            // SAFETY: each line ends within its pose, and `out` holds `L::WIDTH` poses. If it streams, `new` has found
            // that a head ends at a cache line; every fourth pose is a whole number of lines further on.
            unsafe {
                let start = out.add(character * quads + first as usize);
                if self.streams {
                    for (index, &part) in parts.iter().enumerate() {
                        part.stream(start.add(offset(index)).cast());
                    }
                } else {
                    for (index, &part) in parts.iter().enumerate() {
                        start.add(offset(index)).cast::<L>().write_unaligned(part);
                    }
                }
            }
        }
    }

    /// Writes what comes before each pose's first whole line. `staged` starts at the first quad.
    #[inline(always)]
    pub fn write_heads(&mut self, staged: &[[L; FOUR]]) {
        for character in 0..FOUR {
            self.write_quads(character, 0..usize::from(self.heads[character]).min(self.quads), staged);
        }
    }

    /// Writes what comes after its last. `ring` has each of the last quads at its index, modulo its length.
    #[inline(always)]
    pub fn write_tails(&mut self, ring: &[[L; FOUR]]) {
        for character in 0..FOUR {
            let tail = self.quads.saturating_sub(self.heads[character].into()) % FOUR;
            self.write_quads(character, self.quads - tail..self.quads, ring);
        }
    }

    /// For one of the first four characters, and every fourth after it. The ring's length is a power of two.
    #[inline(always)]
    fn write_quads(&mut self, character: usize, quads: Range<usize>, ring: &[[L; FOUR]]) {
        for quad in quads {
            let register = std::slice::from_ref(&ring[quad & (ring.len() - 1)][character]);
            for (index, numbers) in bytemuck::cast_slice(register).iter().enumerate() {
                self.out[(character + FOUR * index) * self.quads + quad] = *numbers;
            }
        }
    }
}
