//! throng with numbers for ids, plain records for enums, and bulk calls that fail whole or not at all: what the
//! C, Python and web bindings share.

#[cfg(feature = "assets")]
mod asset;
mod crowd;
pub mod formats;
mod levels;
mod parameter_ids;
mod parameters;
mod recipes;
pub mod records;
mod replication;
mod rig;
pub mod simd;
mod tasks;

#[cfg(feature = "assets")]
pub use asset::{Asset, ClipArrays, Locals, MeshArrays};
pub use crowd::{Crowd, Placing, Who};
pub use levels::{Levels, budget};
pub use parameters::{Values, ValuesMut};
pub use recipes::{Evaluator, Recipes};
pub use rig::{Rig, mannequin_on};

use throng::ErrorKind;

/// A [`throng::Error`], or a refusal of the binding's own.
#[derive(Debug)]
pub struct Error {
    /// What kind of thing went wrong.
    pub kind: ErrorKind,
    /// The file, the place and the cause.
    pub message: String,
}

impl Error {
    /// Puts what it is about in front of its message.
    fn about(self, what: impl std::fmt::Display) -> Self {
        Self { message: format!("{what}: {}", self.message), ..self }
    }
}

/// The result of any fallible call.
pub type Result<T> = std::result::Result<T, Error>;

impl From<throng::Error> for Error {
    fn from(error: throng::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

/// An [`Error`] of the named kind with a formatted message.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error { kind: throng::ErrorKind::$kind, message: format!($($message)+) }
    };
}

/// The item of that number in a list of `what`s.
pub fn numbered<'a, T>(items: &'a [T], number: u32, what: &str) -> Result<&'a T> {
    let count = items.len();
    items
        .get(number as usize)
        .ok_or_else(|| error!(Invalid, "there is no {what} {number}; there are {count}"))
}

/// Refuses an array whose length is not the one needed.
pub fn check_len(what: &str, has: usize, needs: usize) -> Result<()> {
    if has == needs { Ok(()) } else { Err(error!(BufferSize, "`{what}` has {has} items, and needs {needs}")) }
}

/// Refuses numbers that are not finite, or are larger than `most`.
fn check_numbers(what: &str, numbers: impl IntoIterator<Item = f64>, most: f64) -> Result<()> {
    match numbers.into_iter().find(|number| number.is_nan() || number.abs() > most) {
        Some(number) => {
            Err(error!(Invalid, "`{what}` has {number}, which is not finite or is beyond {most:e}"))
        }
        None => Ok(()),
    }
}
