//! What ufbx asks of a C library, which this target lacks. Rust's own built-ins have `strlen` and the `mem` functions but
//! for `memchr`.

#![allow(unsafe_code, reason = "C calls these")]

use std::alloc::{self, Layout};
use std::ffi::c_int;
use std::ptr::{null, null_mut};

/// Exports some of `libm`'s functions by ufbx's names.
macro_rules! maths {
    ($($name:ident = $function:ident($($argument:ident),+);)+) => {$(
        // SAFETY: only ufbx has names that start as this does.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),+) -> f64 {
            libm::$function($($argument),+)
        }
    )+};
}

maths! {
    ufbx_acos = acos(x);
    ufbx_asin = asin(x);
    ufbx_atan = atan(x);
    ufbx_atan2 = atan2(y, x);
    ufbx_ceil = ceil(x);
    ufbx_copysign = copysign(x, y);
    ufbx_cos = cos(x);
    ufbx_fabs = fabs(x);
    ufbx_floor = floor(x);
    ufbx_fmax = fmax(x, y);
    ufbx_fmin = fmin(x, y);
    ufbx_nextafter = nextafter(x, y);
    ufbx_pow = pow(x, y);
    ufbx_rint = rint(x);
    ufbx_sin = sin(x);
    ufbx_sqrt = sqrt(x);
    ufbx_tan = tan(x);
}

#[unsafe(no_mangle)]
extern "C" fn ufbx_isnan(x: f64) -> c_int {
    x.is_nan().into()
}

/// That of C's `malloc`. Rust allocates nothing of no size.
fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 16).ok()
}

#[unsafe(no_mangle)]
extern "C" fn ufbx_malloc(size: usize) -> *mut u8 {
    // SAFETY: the size is not 0.
    layout(size).map_or(null_mut(), |layout| unsafe { alloc::alloc(layout) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_realloc(block: *mut u8, old_size: usize, size: usize) -> *mut u8 {
    match (layout(old_size), layout(size)) {
        _ if block.is_null() => ufbx_malloc(size),
        // SAFETY: ufbx gives back a block with the size that it last asked for, and the new size has a layout.
        (Some(old), Some(new)) => unsafe { alloc::realloc(block, old, new.size()) },
        _ => null_mut(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_free(block: *mut u8, size: usize) {
    if let Some(layout) = layout(size).filter(|_| !block.is_null()) {
        // SAFETY: ufbx gives back a block once, with the size that it last asked for.
        unsafe { alloc::dealloc(block, layout) };
    }
}

// SAFETY: this target has no C library, so nothing else has this name or the next two.
#[unsafe(no_mangle)]
unsafe extern "C" fn memchr(bytes: *const u8, wanted: c_int, len: usize) -> *const u8 {
    let mut places = (0..len).map(|index| bytes.wrapping_add(index));
    // SAFETY: C's callers vouch for the bytes up to the first that is found.
    places.find(|&place| unsafe { *place } == wanted as u8).unwrap_or(null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(first: *const u8, second: *const u8, most: usize) -> c_int {
    // SAFETY: C's callers vouch for both strings up to their ends, and the search stops at the first end.
    let mut pairs = (0..most).map(|index| unsafe { (*first.add(index), *second.add(index)) });
    pairs.find(|&(a, b)| a != b || a == 0).map_or(0, |(a, b)| c_int::from(a) - c_int::from(b))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(first: *const u8, second: *const u8) -> c_int {
    // SAFETY: the callers vouch for the same.
    unsafe { strncmp(first, second, usize::MAX) }
}
