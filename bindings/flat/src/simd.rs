//! The back end that a process has chosen. As no choice changes a result, one for all its handles is enough.

use std::sync::atomic::{AtomicUsize, Ordering};

use throng::Simd;

use crate::{Result, error};

const CHOICES: [(&str, Simd); 4] =
    [("auto", Simd::Auto), ("portable", Simd::Portable), ("avx2", Simd::Avx2), ("avx512", Simd::Avx512)];
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// Chooses by name, and refuses a back end that this processor lacks.
pub fn choose(name: &str) -> Result<()> {
    let names = CHOICES.map(|choice| choice.0);
    let found = names.iter().position(|&known| known == name);
    let index = found.ok_or_else(|| error!(UnknownName, "the back end {name:?} is not among {names:?}"))?;
    if !CHOICES[index].1.is_available() {
        return Err(error!(Unsupported, "this processor lacks {name}; its widest is {}", Simd::Auto.name()));
    }
    CHOSEN.store(index, Ordering::Relaxed);
    Ok(())
}

/// The last choice.
pub fn chosen() -> Simd {
    CHOICES[CHOSEN.load(Ordering::Relaxed)].1
}
