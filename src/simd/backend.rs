//! The choice of a back end.

use super::lanes::Kernel;
#[cfg(target_arch = "x86_64")]
use super::{avx2, avx512};

/// A choice of the SIMD instructions that the kernels use. The results are the same bits with each.
///
/// A choice that the processor [lacks](Simd::is_available) gives the next narrower one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// The widest instructions that this processor has. This is the default.
    #[default]
    Auto,
    /// The instructions that the build's target always has: SSE2, NEON or wasm SIMD.
    Portable,
    /// AVX2, with eight lanes. It needs an x86-64 processor with AVX2, BMI1 and BMI2.
    Avx2,
    /// AVX-512, with sixteen lanes. It needs all that [`Simd::Avx2`] does, and AVX-512 F, VL, DQ and BW.
    Avx512,
}

impl Simd {
    /// Returns the name of the back end that this choice gives on this processor: `"avx512"`, `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        match Backend::new(self).0 {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            _ => "portable",
        }
    }

    /// Returns whether this processor has the instructions of this choice.
    pub fn is_available(self) -> bool {
        self == Self::Auto || Backend::new(self).0 == self
    }
}

/// A back end that this processor has. Only [`Backend::new`] makes one that is not portable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Backend(Simd);

impl Default for Backend {
    fn default() -> Self {
        Self::new(Simd::Auto)
    }
}

impl Backend {
    pub const PORTABLE: Self = Self(Simd::Portable);

    pub fn new(choice: Simd) -> Self {
        match choice {
            #[cfg(target_arch = "x86_64")]
            Simd::Auto | Simd::Avx512 if avx512::detected() => Self(Simd::Avx512),
            #[cfg(target_arch = "x86_64")]
            Simd::Auto | Simd::Avx512 | Simd::Avx2 if avx2::detected() => Self(Simd::Avx2),
            _ => Self::PORTABLE,
        }
    }

    pub fn run(self, kernel: impl Kernel) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `new` found the instructions.
            Simd::Avx512 => unsafe { avx512::run(kernel) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `new` found the instructions.
            Simd::Avx2 => unsafe { avx2::run(kernel) },
            _ => apart(
                #[inline(always)]
                || kernel.run::<wide::f32x8>(),
            ),
        }
    }

    /// Runs plain code with AVX2's instructions, which need fewer to do the same. As in a [`Kernel`], only what is
    /// inlined gets them, so the closure too must be `#[inline(always)]`.
    #[inline(always)]
    pub fn compiled<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `new` found the instructions of AVX2 for both.
            Simd::Avx2 | Simd::Avx512 => unsafe { avx2::compiled(work) },
            _ => apart(work),
        }
    }
}

/// Keeps the portable copy of some work out of its caller.
#[inline(never)]
pub(super) fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Settles what this thread has [streamed](super::Lanes::stream).
#[inline(always)]
pub(crate) fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Hints that the items will be needed soon.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "it is only a hint"))]
pub(crate) fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const LINE: usize = size_of::<super::lanes::Line>();
        for offset in (0..size_of_val(items).div_ceil(LINE)).map(|line| line * LINE) {
            // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().cast::<i8>().wrapping_add(offset)) };
        }
    }
}
