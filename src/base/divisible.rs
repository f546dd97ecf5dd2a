//! Work that can be cut between batches.

use std::ops::Range;

/// Work that can be cut between batches.
pub(crate) trait Divisible: Sized + Send {
    /// Of a pair, the first counts.
    fn batches(&self) -> usize;
    fn divide(self, batches: usize) -> (Self, Self);

    /// Calls `work` for each batch in turn.
    fn each(mut self, mut work: impl FnMut(Self)) {
        while self.batches() > 0 {
            let first;
            (first, self) = self.divide(1);
            work(first);
        }
    }
}

impl<T: Send> Divisible for &mut [T] {
    fn batches(&self) -> usize {
        self.len()
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        self.split_at_mut(batches)
    }
}

impl Divisible for Range<usize> {
    fn batches(&self) -> usize {
        self.len()
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        (self.start..self.start + batches, self.start + batches..self.end)
    }
}

impl<A: Divisible, B: Divisible> Divisible for (A, B) {
    fn batches(&self) -> usize {
        self.0.batches()
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        let ((a, rest_of_a), (b, rest_of_b)) = (self.0.divide(batches), self.1.divide(batches));
        ((a, b), (rest_of_a, rest_of_b))
    }
}

impl<T: Divisible> Divisible for Option<T> {
    fn batches(&self) -> usize {
        self.as_ref().map_or(0, T::batches)
    }

    fn divide(self, batches: usize) -> (Self, Self) {
        self.map(|work| work.divide(batches)).unzip()
    }
}
