//! A recipe's bits are its *shape*, which says what is played, and its *numbers*: weights, times and inputs.
//!
//! Two recipes of one shape have their numbers in the same places, so one can be sent as differences from the other
//! by code that knows no grammar.

use crate::base::bits::{BitReader, BitWriter};

pub(super) const WEIGHT_BITS: u32 = 10;
pub(super) const FULL_WEIGHT: u32 = (1 << WEIGHT_BITS) - 1;

/// Where one number lies among a recipe's bits.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Number(u32);

impl Number {
    #[inline(always)]
    fn new(start: usize, bits: u32, is_time: bool) -> Self {
        Self((start as u32) << 6 | u32::from(is_time) << 5 | bits)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        (self.0 >> 6) as usize
    }

    /// From 1 to 22.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0 & 31
    }

    /// Whether it is a share of a clip's length.
    #[inline(always)]
    pub fn is_time(self) -> bool {
        self.0 & 1 << 5 != 0
    }
}

/// Is told of each number as a recipe is written or read.
pub(crate) trait Numbers {
    fn note(&mut self, number: Number);

    /// Is also told of each part of a shape that is written.
    #[inline(always)]
    fn note_shape(&mut self, _: u32) {}
}

impl Numbers for () {
    #[inline(always)]
    fn note(&mut self, _: Number) {}
}

impl Numbers for Vec<Number> {
    #[inline(always)]
    fn note(&mut self, number: Number) {
        self.push(number);
    }
}

pub(super) struct RecipeWriter<'a, N> {
    pub bits: BitWriter<'a>,
    pub numbers: &'a mut N,
}

impl<N: Numbers> RecipeWriter<'_, N> {
    #[inline(always)]
    pub fn put_shape(&mut self, value: u32, bits: u32) {
        self.numbers.note_shape(value);
        self.bits.put(value, bits);
    }

    #[inline(always)]
    pub fn put_number(&mut self, value: u32, bits: u32) {
        self.numbers.note(Number::new(self.bits.position(), bits, false));
        self.bits.put(value, bits);
    }

    #[inline(always)]
    pub fn put_sample(&mut self, (clip, clip_bits): (u32, u32), (time, time_bits): (u32, u32)) {
        self.numbers.note_shape(clip);
        // A clip of no length has a time of no bits.
        if time_bits > 0 {
            self.numbers.note(Number::new(self.bits.position() + clip_bits as usize, time_bits, true));
        }
        self.bits.put(u64::from(clip) | u64::from(time) << clip_bits, clip_bits + time_bits);
    }
}

pub(super) struct RecipeReader<'a, N> {
    pub bits: BitReader<'a>,
    pub numbers: &'a mut N,
}

impl<N: Numbers> RecipeReader<'_, N> {
    #[inline(always)]
    pub fn take_shape(&mut self, bits: u32) -> u32 {
        self.bits.take(bits)
    }

    #[inline(always)]
    pub fn take_number(&mut self, bits: u32) -> u32 {
        self.numbers.note(Number::new(self.bits.position, bits, false));
        self.bits.take(bits)
    }

    #[inline(always)]
    pub fn take_time(&mut self, bits: u32) -> u32 {
        if bits > 0 {
            self.numbers.note(Number::new(self.bits.position, bits, true));
        }
        self.bits.take(bits)
    }
}
