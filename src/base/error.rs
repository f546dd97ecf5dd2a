//! The crate's one error type.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of any fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong, for callers that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A file, a definition or an argument is malformed.
    Invalid,
    /// The input is well formed, but this build cannot use it.
    Unsupported,
    /// The input is past one of the stated [limits](crate::limits).
    Limit,
    /// A name was looked up that nothing has, such as that of a clip, a joint or a state.
    UnknownName,
    /// A parameter was asked for as a type that it does not have.
    WrongType,
    /// The character was despawned, or an id or a snapshot is from another rig or crowd.
    Stale,
    /// Two things that must have the same pose hash, or the same schema, do not.
    Mismatch,
    /// A slice has the wrong length.
    BufferSize,
}

/// The error of any fallible call, with its cause and, where they are known, the file, line and place.
///
/// It prints as `walk.ron:12:9: graph.children[1].clip: unknown clip "Wlak"; did you mean "Walk"?`.
///
/// ```
/// let error = throng::mannequin::asset().find_clip("walkk").unwrap_err();
/// assert_eq!(error.kind(), throng::ErrorKind::UnknownName);
/// assert!(error.to_string().starts_with("unknown clip \"walkk\"; did you mean \"walk\""));
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    cause: String,
    place: String,
    file: Option<PathBuf>,
    line_and_column: Option<(usize, usize)>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self(Box::new(Details { kind, cause, place: String::new(), file: None, line_and_column: None }))
    }

    /// Returns what kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns the path of the file at fault, if it is known.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// Returns the line at fault, counted from 1, if it is known.
    pub fn line(&self) -> Option<usize> {
        self.0.line_and_column.map(|(line, _)| line)
    }

    /// Returns the path to the value at fault, such as `clips[2].source`, or an empty string if there is none.
    pub fn place(&self) -> &str {
        &self.0.place
    }

    /// Puts `outer` in front of the place.
    pub(crate) fn at(mut self, outer: impl fmt::Display) -> Self {
        let inner = &self.0.place;
        let dot = if inner.is_empty() || inner.starts_with('[') { "" } else { "." };
        self.0.place = format!("{outer}{dot}{inner}");
        self
    }

    /// Puts `context` in front of the cause.
    pub(crate) fn about(mut self, context: impl fmt::Display) -> Self {
        self.0.cause = format!("{context}: {}", self.0.cause);
        self
    }

    pub(crate) fn with_place(mut self, place: String) -> Self {
        self.0.place = place;
        self
    }

    /// Folds the file and place into the cause, for a fault in one file that is reported in another.
    pub(crate) fn quoted(self) -> Self {
        Self::new(self.kind(), self.to_string())
    }

    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    #[cfg(any(feature = "bvh", feature = "gltf", feature = "rig-file"))]
    pub(crate) fn on_line(mut self, line: usize, column: usize) -> Self {
        self.0.line_and_column = Some((line, column));
        self
    }
}

#[cfg(feature = "rig-file")]
impl Error {
    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    pub(crate) fn line_and_column(&self) -> Option<(usize, usize)> {
        self.0.line_and_column
    }

    pub(crate) fn with_cause(mut self, cause: String) -> Self {
        self.0.cause = cause;
        self
    }
}

/// Writes the kind and the message, because `main` and `unwrap` print an error in this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line_and_column) {
            (Some(file), Some((line, column))) => write!(f, "{}:{line}:{column}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some((line, column))) => write!(f, "line {line}, column {column}: ")?,
            (None, None) => {}
        }
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.cause)
    }
}

/// Adds the place to an error on its way up.
pub(crate) trait At {
    fn at(self, place: impl fmt::Display) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, place: impl fmt::Display) -> Self {
        self.map_err(|error| error.at(place))
    }
}

/// An [`Error`] of the named kind with a formatted cause.
macro_rules! error {
    ($kind:ident, $($cause:tt)+) => {
        $crate::base::error::Error::new($crate::base::error::ErrorKind::$kind, format!($($cause)+))
    };
}

/// Returns an error unless the condition holds; `at place,` may come before the cause.
macro_rules! ensure {
    ($condition:expr, $kind:ident, at $place:expr, $($cause:tt)+) => {
        if let false = $condition {
            return Err($crate::base::error::error!($kind, $($cause)+).at($place));
        }
    };
    ($condition:expr, $kind:ident, $($cause:tt)+) => {
        if let false = $condition {
            return Err($crate::base::error::error!($kind, $($cause)+));
        }
    };
}

pub(crate) use {ensure, error};
