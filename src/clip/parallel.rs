//! Work on several things at once while compiling.

use rayon::prelude::*;

use crate::base::error::Result;
use crate::simd::with_standard_floats;

/// Each item's result, in order; or the first item's error, whichever thread finds one first.
pub(crate) fn try_map<I: Send, T: Send>(
    items: Vec<I>,
    work: impl Fn(I) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    // Loading a rig must not start threads that the host never asked for, so only a pool that it is in is used.
    match rayon::current_thread_index() {
        Some(_) => items
            .into_par_iter()
            .map(|item| with_standard_floats(|| work(item)))
            .collect::<Vec<_>>()
            .into_iter()
            .collect(),
        None => items.into_iter().map(work).collect(),
    }
}
