//! Statuses and their messages, and the guard that keeps panics on this side.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use throng::ErrorKind;
use throng_flat::Result;

/// The result of a call: success, or the kind of failure. Later releases may add failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    /// The call worked.
    Ok = 0,
    /// A file could not be read or written.
    Io,
    /// A file or an argument is malformed, or a pointer is null.
    Invalid,
    /// The input is well formed, but this build cannot use it.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// Nothing has the name that was given.
    UnknownName,
    /// A parameter was used as a type that it does not have.
    WrongType,
    /// The character was despawned, or a snapshot is of another crowd.
    Stale,
    /// Two things that must have the same pose hash, or the same schema, do not.
    Mismatch,
    /// An array is too short, or has the wrong length.
    BufferSize,
    /// The call met a bug in throng. Free the handles that it was given.
    Panic,
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// A C string ends at its first zero, so any zero within is replaced.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

pub fn guard(call: impl FnOnce() -> Result<()>) -> Status {
    let (status, message) = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => return Status::Ok,
        Ok(Err(error)) => (status_of(error.kind), error.message),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            (Status::Panic, format!("a bug in throng: {}", text.unwrap_or("it panicked")))
        }
    };
    // A thread that is ending has nowhere to keep it.
    _ = MESSAGE.try_with(|kept| kept.replace(c_string(&message)));
    status
}

fn status_of(kind: ErrorKind) -> Status {
    match kind {
        ErrorKind::Io => Status::Io,
        ErrorKind::Unsupported => Status::Unsupported,
        ErrorKind::Limit => Status::Limit,
        ErrorKind::UnknownName => Status::UnknownName,
        ErrorKind::WrongType => Status::WrongType,
        ErrorKind::Stale => Status::Stale,
        ErrorKind::Mismatch => Status::Mismatch,
        ErrorKind::BufferSize => Status::BufferSize,
        _ => Status::Invalid,
    }
}

/// Gives the message of this thread's last failure, which lasts until its next. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Gives the library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn throng_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("row {}", "3".repeat(2))), Status::Panic);
        assert_eq!(MESSAGE.take().to_str(), Ok("a bug in throng: row 33"));
    }
}
