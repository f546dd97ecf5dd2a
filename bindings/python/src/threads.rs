//! Thread pools, which objects share and which survive a fork, and the instructions that they work with.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use throng::Execution;

use crate::errors::Result;

/// Each with its process and its `threads` argument. A forked child has none of its parent's threads, so it
/// makes its own pools and never touches those.
static POOLS: Mutex<Vec<(u32, Option<usize>, Execution)>> = Mutex::new(Vec::new());

/// A `threads` argument; `None` is one for each core.
pub struct Threads {
    pub count: Option<usize>,
    process: u32,
    execution: Execution,
}

impl Threads {
    pub fn new(count: Option<usize>) -> Result<Self> {
        let (process, mut pools) = (std::process::id(), POOLS.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((.., execution)) = pools.iter().find(|pool| (pool.0, pool.1) == (process, count)) {
            return Ok(Self { count, process, execution: execution.clone() });
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let made = Execution::default().threads(count.unwrap_or_else(cores));
        pools.extend(made.iter().map(|execution| (process, count, execution.clone())));
        // Making an exception runs Python, which may let another thread in here.
        drop(pools);
        Ok(Self { count, process, execution: made? })
    }

    pub fn execution(&mut self) -> Result<Execution> {
        if self.process != std::process::id() {
            *self = Self::new(self.count)?;
        }
        Ok(self.execution.clone().simd(throng_flat::simd::chosen()))
    }
}

/// Chooses the instructions for the whole process: "portable", "avx2", "avx512", or as at first "auto", the widest that
/// the processor has. The results are the same bits with each.
#[pyfunction]
pub fn set_simd(name: &str) -> Result<()> {
    Ok(throng_flat::simd::choose(name)?)
}

/// Returns the SIMD back end that throng uses on this processor: "portable", "avx2" or "avx512".
#[pyfunction]
pub fn simd() -> &'static str {
    throng_flat::simd::chosen().name()
}
