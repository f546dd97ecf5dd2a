//! The threads that run batches, and each one's working memory.

use std::sync::Arc;

use crossbeam::atomic::AtomicCell;
use crossbeam::utils::CachePadded;
use rayon::ThreadPool;

use crate::Simd;

/// Where and how the work of a [`Crowd`](crate::Crowd) or an [`Evaluator`](crate::Evaluator) runs.
/// No choice here changes a bit of the results.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    pool: Option<Arc<ThreadPool>>,
    pub(crate) simd: Simd,
}

impl Execution {
    /// Runs on `pool`, in place of the pool that the calling thread is in or else rayon's global one.
    /// With a pool of one thread, the calling thread does the work itself.
    #[must_use]
    pub fn pool(self, pool: Arc<ThreadPool>) -> Self {
        Self { pool: Some(pool), ..self }
    }

    /// Chooses the instructions.
    #[must_use]
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    fn threads(&self) -> usize {
        self.pool.as_ref().map_or_else(rayon::current_num_threads, |pool| pool.current_num_threads())
    }
}

/// A scratch `S` for each thread, handed over by an atomic swap.
pub(crate) struct Workers<S> {
    pub execution: Execution,
    scratch: Vec<CachePadded<AtomicCell<Option<Box<S>>>>>,
}

impl<S: Send> Workers<S> {
    pub fn new(execution: Execution) -> Self {
        Self { execution, scratch: Vec::new() }
    }

    /// Calls `work` where rayon's iterators use the right pool. It is told whether to use them at all.
    pub fn run(&mut self, batches: usize, new_scratch: impl Fn() -> S, work: impl FnOnce(&Self, bool) + Send) {
        let threads = if batches > 1 { self.execution.threads() } else { 1 };
        while self.scratch.len() < threads {
            self.scratch.push(AtomicCell::new(Some(Box::new(new_scratch()))).into());
        }
        match &self.execution.pool {
            Some(pool) if threads > 1 => pool.install(|| work(self, true)),
            _ => work(self, threads > 1),
        }
    }

    /// Lends the calling thread its scratch. `parallel` is what [`Workers::run`] said.
    pub fn with_scratch(&self, parallel: bool, work: impl FnOnce(&mut S)) {
        let own = if parallel { rayon::current_thread_index().unwrap_or(0) } else { 0 };
        let mut scratch = self.scratch[own].take().expect("a thread runs one batch at a time");
        work(&mut scratch);
        self.scratch[own].store(Some(scratch));
    }

    /// Visits every scratch between runs.
    pub fn for_each_scratch(&mut self, mut visit: impl FnMut(&mut S)) {
        for cell in &self.scratch {
            if let Some(mut scratch) = cell.take() {
                visit(&mut scratch);
                cell.store(Some(scratch));
            }
        }
    }
}
