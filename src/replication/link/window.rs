//! A set of the latest among numbers that count up.

use crate::base::limits;

/// A window covers this many numbers, up to its highest.
pub(super) const WIDTH: u64 = limits::RELIABLE_EVENTS as u64;

#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// A bit for each number, at its remainder.
    words: Vec<u64>,
    /// One more than the highest number.
    end: u64,
}

impl Window {
    /// It has no numbers, and no room for any.
    pub const EMPTY: Self = Self { words: Vec::new(), end: 0 };

    pub fn new() -> Self {
        Self { words: vec![0; WIDTH as usize / 64], end: 0 }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    fn place(number: u64) -> (usize, u64) {
        ((number % WIDTH / 64) as usize, 1 << (number % 64))
    }

    fn covers(&self, number: u64) -> bool {
        number < self.end && self.end - number <= WIDTH
    }

    /// Whether the number is known to be in the set.
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        let (word, bit) = Self::place(number);
        self.covers(number) && self.words[word] & bit != 0
    }

    /// Adds a number, which is below `u64::MAX`. Returns whether it is new; one that the window has passed is not.
    pub fn insert(&mut self, number: u64) -> bool {
        if number >= self.end {
            for (word, bit) in (self.end..=number).take(WIDTH as usize).map(Self::place) {
                self.words[word] &= !bit;
            }
            self.end = number + 1;
        }
        let (word, bit) = Self::place(number);
        let is_new = self.covers(number) && self.words[word] & bit == 0;
        if is_new {
            self.words[word] |= bit;
        }
        is_new
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
        self.end = 0;
    }
}
