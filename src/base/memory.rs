//! Asking for memory before work that could not be stopped half way.

use crate::base::error::{Result, ensure};

/// Less than this is not worth asking for, and a steady frame must not.
const NEGLIGIBLE: usize = 1 << 16;

/// Refuses unless that many bytes could be allocated now, with a little over for the allocator's own use.
pub(crate) fn check(bytes: usize, what: std::fmt::Arguments) -> Result<()> {
    if bytes > NEGLIGIBLE {
        let mut trial = Vec::<u8>::new();
        let fits = trial.try_reserve_exact(bytes.saturating_add(bytes / 16)).is_ok();
        // An allocation that nothing sees could be optimised away.
        std::hint::black_box(&trial);
        ensure!(fits, Limit, "no memory for {what}");
    }
    Ok(())
}
