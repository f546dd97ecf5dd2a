//! Takes a block's joints from lanes to the caller's buffer.
//!
//! A register of the hierarchy holds one number of each character. Four are transposed into *quads*, four floats of
//! one character, and staged so that each quad of a register belongs to one *section* of the output: four characters'
//! poses, end to end. A section is a whole number of cache lines, so four staged registers make a line of each.
//!
//! The lines go out a few at a time during the next block's work, so that memory is busy while the processor is.

use super::skins::SkinLayout;
use crate::simd::{Kernel, Lanes, Line, MOST_LANES, fence};

/// The characters that are cooked together.
pub(super) const BLOCK: usize = MOST_LANES;
/// The floats in a quad, the quads in a line, and the characters in a section.
const FOUR: usize = 4;
const SECTIONS: usize = BLOCK / FOUR;

/// The staged joints of a block, and the part of the output that they have yet to reach.
pub(super) struct Staging<'a> {
    staged: &'a mut [Line],
    /// In one pose.
    quads: usize,
    streams: bool,
    /// The whole lines of each section, and the quads that come before those.
    sections: [&'a mut [Line]; SECTIONS],
    head: usize,
    /// Those of each section's lines that have been written.
    drained: usize,
}

impl<'a> Staging<'a> {
    /// For poses of `stride` floats.
    pub fn new(memory: &'a mut Vec<Line>, stride: usize, streams: bool) -> Self {
        memory.resize(stride.max(memory.len()), Line::default());
        let (staged, quads) = (&mut memory[..stride], stride / FOUR);
        Self { staged, quads, streams, sections: Default::default(), head: 0, drained: 0 }
    }

    /// The room for one register's worth of characters, from the `first` of the block. The last block must be out.
    #[inline(always)]
    pub fn stage<L: Lanes>(&mut self, first: usize) -> Stage<'_, L> {
        let staged: &mut [L] = bytemuck::cast_slice_mut(self.staged);
        let (first, rest) = staged[first / L::WIDTH * FOUR * self.quads..].split_at_mut(self.quads);
        let (second, rest) = rest.split_at_mut(self.quads);
        let (third, rest) = rest.split_at_mut(self.quads);
        Stage([first, second, third, &mut rest[..self.quads]])
    }

    /// Starts the staged block on its way to `out`, which has room for exactly its characters.
    #[inline(always)]
    pub fn send<L: Lanes>(&mut self, out: &'a mut [f32]) {
        let section_len = FOUR * FOUR * self.quads;
        let is_whole = out.len() == SECTIONS * section_len
            && out.as_ptr().addr().is_multiple_of(size_of::<[f32; FOUR]>());
        for (section, out) in out.chunks_mut(section_len).enumerate() {
            if !is_whole {
                self.copy_quads::<L>(section, 0, out);
                continue;
            }
            let (head, lines, tail) = bytemuck::pod_align_to_mut::<f32, Line>(out);
            self.copy_quads::<L>(section, 0, head);
            self.copy_quads::<L>(section, (section_len - tail.len()) / FOUR, tail);
            (self.sections[section], self.head, self.drained) = (lines, head.len() / FOUR, 0);
        }
    }

    /// Fills `out` with a section's quads, from the `first` on.
    #[inline(always)]
    fn copy_quads<L: Lanes>(&self, section: usize, first: usize, out: &mut [f32]) {
        let (quads, each): (&[[f32; FOUR]], _) = (bytemuck::cast_slice(self.staged), L::WIDTH / FOUR);
        let start = (section / each * FOUR * self.quads + first) * each + section % each;
        for (index, quad) in out.as_chunks_mut().0.iter_mut().enumerate() {
            *quad = quads[start + index * each];
        }
    }

    /// The lines of each section that have yet to be written.
    #[inline(always)]
    pub fn waiting(&self) -> usize {
        self.sections[0].len() - self.drained
    }

    /// Writes up to that many more lines of each section.
    #[inline(always)]
    pub fn drain<L: Lanes>(&mut self, lines: usize) {
        let (staged, registers_a_line): (&[L], _) = (bytemuck::cast_slice(self.staged), BLOCK / L::WIDTH);
        let end = self.drained + lines.min(self.waiting());
        for line in self.drained..end {
            for part in 0..registers_a_line {
                let quads = &staged[(part * self.quads + line) * FOUR + self.head..][..FOUR];
                let registers = L::interleave_quads([quads[0], quads[1], quads[2], quads[3]]);
                for (index, register) in registers.into_iter().enumerate() {
                    let section = &mut self.sections[(part * FOUR + index) / registers_a_line];
                    let to = &mut bytemuck::cast_slice_mut(&mut section[line].0)[index % registers_a_line];
                    if self.streams { register.stream(to) } else { *to = register }
                }
            }
        }
        self.drained = end;
    }
}

/// It writes whatever is waiting.
impl Kernel for &mut Staging<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.drain::<L>(usize::MAX);
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        if self.streams {
            fence();
        }
    }
}

/// The quads of the first character of each section, those of the second, and so on.
pub(super) struct Stage<'a, L>([&'a mut [L]; FOUR]);

impl<L: Lanes> Stage<'_, L> {
    /// Takes four numbers of each character as that quad of its pose.
    #[inline(always)]
    pub fn put(&mut self, quad: usize, numbers: [L; FOUR]) {
        let [a, b, c, d] = L::transpose_within_quads(numbers);
        (self.0[0][quad], self.0[1][quad], self.0[2][quad], self.0[3][quad]) = (a, b, c, d);
    }

    /// Copies the skins that repeat. A joint takes that many quads.
    #[inline(always)]
    pub fn repeat(&mut self, skins: &SkinLayout, quads: usize) {
        for pose in &mut self.0 {
            skins.repeat(pose, quads);
        }
    }
}
