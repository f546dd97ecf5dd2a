//! The threads that run batches, and each one's working memory.

use std::sync::{Arc, OnceLock};

use crossbeam::atomic::AtomicCell;
use crossbeam::utils::CachePadded;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::base::divisible::Divisible;
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::simd::{Backend, Simd, with_standard_floats};

/// The threads and SIMD instructions that a [`Crowd`](crate::Crowd) or an [`Evaluator`](crate::Evaluator) works with.
///
/// By default the work runs on the pool that the calling thread is in, or else on rayon's global one. No choice here
/// changes a bit of the results. After a fork, work that was meant for a pool of the parent runs on the calling thread.
#[derive(Clone, Debug, Default)]
pub struct Execution {
    threads: Threads,
    pub(crate) simd: Backend,
    pub(crate) walks_all: bool,
}

#[derive(Clone, Debug, Default)]
enum Threads {
    #[default]
    Ambient,
    Caller,
    Pool(Pool),
}

/// A pool, and the process that has its threads. A forked child has none of them.
#[derive(Clone, Debug)]
struct Pool {
    threads: Arc<ThreadPool>,
    process: u32,
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.process != process() {
            // Ending the pool would take locks that its threads may have held at the fork.
            std::mem::forget(self.threads.clone());
        }
    }
}

/// WebAssembly has none unless it is built for them. Knowing so leaves rayon out of its module.
const HAS_THREADS: bool = cfg!(any(not(target_family = "wasm"), target_feature = "atomics"));

/// Only Unix forks, and a browser has no process to ask for.
fn process() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

/// Whether rayon's global pool has threads here: it is started once, by the first process to use it.
fn has_global_pool() -> bool {
    static OWNER: OnceLock<u32> = OnceLock::new();
    let process = process();
    *OWNER.get_or_init(|| process) == process
}

impl Execution {
    /// Runs the work on the host's rayon `pool`. If that has one thread, the calling thread does the work itself.
    #[must_use]
    pub fn pool(self, pool: Arc<ThreadPool>) -> Self {
        Self { threads: Threads::Pool(Pool { threads: pool, process: process() }), ..self }
    }

    /// Runs the work on a new pool of `count` threads, which clones share. With 1, the calling thread does the work and
    /// no thread is ever started.
    ///
    /// # Errors
    /// Fails if the count is not from 1 to [`limits::THREADS`], or the threads cannot be started.
    pub fn threads(self, count: usize) -> Result<Self> {
        let most = limits::THREADS;
        ensure!((1..=most).contains(&count), Limit, "there can be from 1 to {most} threads, not {count}");
        if count == 1 {
            return Ok(Self { threads: Threads::Caller, ..self });
        }
        let pool = ThreadPoolBuilder::new().num_threads(count).thread_name(|index| format!("throng {index}"));
        let pool =
            pool.build().map_err(|cause| error!(Unsupported, "cannot start {count} threads: {cause}"))?;
        Ok(self.pool(Arc::new(pool)))
    }

    /// Chooses the SIMD instructions; by default [`Simd::Auto`].
    #[must_use]
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd: Backend::new(simd), ..self }
    }

    /// Sends every character through the general walker, which is slow. Tests hold the fast lanes to its bits.
    #[doc(hidden)]
    #[must_use]
    pub fn walker_only(self) -> Self {
        Self { walks_all: true, ..self }
    }

    fn thread_count(&self) -> usize {
        match &self.threads {
            _ if !HAS_THREADS => 1,
            Threads::Ambient if rayon::current_thread_index().is_some() || has_global_pool() => {
                rayon::current_num_threads()
            }
            Threads::Pool(pool) if pool.process == process() => pool.threads.current_num_threads(),
            _ => 1,
        }
    }

    /// Calls `work` where rayon uses the right pool. It is told whether that many jobs are worth sharing out.
    pub(crate) fn install<T: Send>(&self, jobs: usize, work: impl FnOnce(bool) -> T + Send) -> T {
        match &self.threads {
            _ if !HAS_THREADS || jobs <= 1 || self.thread_count() == 1 => work(false),
            Threads::Pool(pool) => pool.threads.install(|| work(true)),
            _ => work(true),
        }
    }
}

/// A scratch `S` for each thread, handed over by an atomic swap.
pub(crate) struct Workers<S> {
    pub execution: Execution,
    scratch: Vec<CachePadded<AtomicCell<Option<Box<S>>>>>,
}

impl<S: Send> Workers<S> {
    pub fn new() -> Self {
        Self { execution: Execution::default(), scratch: Vec::new() }
    }

    /// Makes sure of that many scratches.
    pub fn provide(&mut self, count: usize, new_scratch: impl Fn() -> S) {
        while self.scratch.len() < count {
            self.scratch.push(AtomicCell::new(Some(Box::new(new_scratch()))).into());
        }
    }

    pub fn discard_scratch(&mut self) {
        self.scratch.clear();
    }

    /// Runs on the threads of `execution`, which need not be its own.
    pub fn run(
        &mut self,
        execution: &Execution,
        batches: usize,
        new_scratch: impl Fn() -> S,
        work: impl FnOnce(Team<S>) + Send,
    ) {
        self.provide(if batches > 1 { execution.thread_count() } else { 1 }, new_scratch);
        let workers = &*self;
        execution.install(batches, |is_parallel| match is_parallel {
            // From outside any pool, this is the one entry into the global one.
            true if HAS_THREADS && rayon::current_thread_index().is_none() => {
                rayon::join(|| work(Team { workers, is_parallel }), || ()).0
            }
            _ => work(Team { workers, is_parallel }),
        });
    }

    pub fn with_scratch(&self, index: usize, work: impl FnOnce(&mut S)) {
        let mut scratch = self.scratch[index].take().expect("a thread runs one job at a time");
        with_standard_floats(|| work(&mut scratch));
        self.scratch[index].store(Some(scratch));
    }

    /// Visits every scratch between runs.
    pub fn for_each_scratch(&mut self, mut visit: impl FnMut(usize, &mut S)) {
        (0..self.scratch.len()).for_each(|index| self.with_scratch(index, |scratch| visit(index, scratch)));
    }
}

/// The threads of one run.
pub(crate) struct Team<'a, S> {
    workers: &'a Workers<S>,
    is_parallel: bool,
}

impl<S: Send> Team<'_, S> {
    fn is_parallel(&self) -> bool {
        HAS_THREADS && self.is_parallel
    }

    /// Cuts work into jobs of at most `grain` batches. They are small, so that a thread that is held up does
    /// not hold up the frame.
    pub fn spread<W: Divisible>(&self, work: W, grain: usize, job: &(impl Fn(W, &mut S) + Sync)) {
        match work.batches() {
            0 => {}
            batches if self.is_parallel() && batches > grain => {
                let (first, second) = work.divide(batches / 2);
                rayon::join(|| self.spread(first, grain, job), || self.spread(second, grain, job));
            }
            _ => {
                let own = if self.is_parallel() { rayon::current_thread_index().unwrap_or(0) } else { 0 };
                self.workers.with_scratch(own, |scratch| job(work, scratch));
            }
        }
    }

    pub fn join(&self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if self.is_parallel() {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }
}
