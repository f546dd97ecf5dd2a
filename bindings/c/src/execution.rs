//! The threads and instructions that handles work with.

use std::ffi::c_char;

use throng::Execution;
use throng_flat::{Result, simd};

use crate::pointers::In;
use crate::status::{Status, guard};

/// 0 is rayon's global pool, which has a thread for each core.
pub fn execution(threads: usize) -> Result<Execution> {
    let execution = Execution::default().simd(simd::chosen());
    Ok(if threads == 0 { execution } else { execution.threads(threads)? })
}

/// Chooses the SIMD instructions of the handles that are made from now on: "portable", "avx2", "avx512" or "auto". The
/// default is "auto", the widest that the processor has. The results are the same bits with each.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_simd(name: In<c_char>) -> Status {
    guard(|| simd::choose(name.text("name")?))
}

/// Gives the SIMD back end that new handles use, as `throng_set_simd` chose it: "portable", "avx2" or "avx512".
#[unsafe(no_mangle)]
pub extern "C" fn throng_simd() -> *const c_char {
    let names = [c"avx512", c"avx2"];
    names.into_iter().find(|name| name.to_str() == Ok(simd::chosen().name())).unwrap_or(c"portable").as_ptr()
}
