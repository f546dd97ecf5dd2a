//! A list for each lane of a batch, end to end in one allocation.

use std::ops::{AddAssign, Range, SubAssign};

use crate::base::BATCH;
use crate::simd::prefetch;

const MOST_PREFETCHED_BYTES: usize = 16 << 10;

/// Lists that share their spare room, so that an empty one costs only its start, an `S`. Work that goes through the
/// lanes in order reads memory in order.
///
/// With three lists `[a]`, `[]` and `[b, c]`, the items are `[a, b, c]` and the starts are `[0, 1, 1, 3]`.
#[derive(Clone, Debug)]
pub(super) struct Pool<T, S = u32> {
    /// The lanes whose lists are not empty.
    pub occupied: u64,
    items: Vec<T>,
    starts: [S; BATCH + 1],
}

/// A number that can count all of a pool's items.
pub(super) trait Start: Copy + Default + Into<u32> + AddAssign + SubAssign {
    fn of(count: usize) -> Self;
}

impl Start for u16 {
    fn of(count: usize) -> Self {
        count as Self
    }
}

impl Start for u32 {
    fn of(count: usize) -> Self {
        count as Self
    }
}

/// What a pool holds.
pub(super) trait Item: Copy + Default {
    /// The room is a multiple of this many items, and never shrinks. So a new high is soon rare.
    const GROWTH: usize;
}

impl<T, S: Start> Default for Pool<T, S> {
    fn default() -> Self {
        Self { occupied: 0, items: Vec::new(), starts: [S::default(); BATCH + 1] }
    }
}

impl<T: Item, S: Start> Pool<T, S> {
    /// Where a lane's list starts among [`Pool::items`].
    #[inline(always)]
    pub fn start(&self, lane: usize) -> usize {
        self.starts[lane % BATCH].into() as usize
    }

    #[inline(always)]
    pub fn range(&self, lane: usize) -> Range<usize> {
        self.start(lane)..self.starts[lane % BATCH + 1].into() as usize
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    #[inline(always)]
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> &[T] {
        &self.items[self.range(lane)]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, lane: usize) -> &mut [T] {
        let range = self.range(lane);
        &mut self.items[range]
    }

    /// Adds default items to the end of a list, and returns them.
    pub fn extend(&mut self, lane: usize, count: usize) -> &mut [T] {
        let (end, len) = (self.range(lane).end, self.items.len());
        if count == 0 {
            return &mut [];
        }
        if len + count > self.items.capacity() {
            let wanted = (len + count).max(len + len / 16).next_multiple_of(T::GROWTH);
            self.items.reserve_exact(wanted - len);
        }
        self.items.resize(len + count, T::default());
        self.items.copy_within(end..len, end + count);
        self.starts[lane + 1..].iter_mut().for_each(|start| *start += S::of(count));
        self.occupied |= 1 << lane;
        let added = &mut self.items[end..end + count];
        added.fill(T::default());
        added
    }

    /// Takes some of a list's items out.
    pub fn remove(&mut self, lane: usize, items: Range<usize>) {
        if !items.is_empty() {
            let start = self.start(lane);
            self.items.drain(start + items.start..start + items.end);
            self.starts[lane + 1..].iter_mut().for_each(|start| *start -= S::of(items.len()));
            self.occupied &= !(u64::from(self.range(lane).is_empty()) << lane);
        }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, items: &[T]) {
        let len = self.range(lane).len();
        if len < items.len() {
            self.extend(lane, items.len() - len);
        } else if len > items.len() {
            self.remove(lane, items.len()..len);
        }
        if !items.is_empty() {
            self.get_mut(lane).copy_from_slice(items);
        }
    }

    /// Becomes the same as another pool, with at least its room.
    pub fn copy_from(&mut self, from: &Self) {
        (self.occupied, self.starts) = (from.occupied, from.starts);
        self.items.clear();
        self.items.reserve_exact(from.items.capacity());
        self.items.extend_from_slice(&from.items);
    }

    /// A step reads little of a large pool, as most of that is asleep.
    pub fn prefetch_items(&self) {
        if size_of_val(&self.items[..]) <= MOST_PREFETCHED_BYTES {
            prefetch(&self.items);
        }
    }

    /// Those outside the pool itself.
    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>()
    }
}
