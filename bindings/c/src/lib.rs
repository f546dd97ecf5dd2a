//! throng's C API. `cbindgen.toml` has the rules that every call follows.

#![allow(unsafe_code, reason = "this is the C boundary")]

mod control;
mod crowd;
mod detail;
mod parameters;
mod pointers;
mod recipes;
mod replication;
pub mod rig;
mod rollback;
mod status;

use throng::Execution;
use throng_flat::Result;

/// 0 is rayon's global pool, which has a thread for each core.
fn execution(threads: usize) -> Result<Execution> {
    Ok(if threads == 0 { Execution::default() } else { Execution::default().threads(threads)? })
}
