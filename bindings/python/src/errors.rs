//! Refusals as exceptions.

use pyo3::prelude::*;
use throng::ErrorKind;

/// What `?` gathers on the way out to Python.
pub struct Error(PyErr);

pub type Result<T> = std::result::Result<T, Error>;

impl From<throng_flat::Error> for Error {
    fn from(error: throng_flat::Error) -> Self {
        let class = match error.kind {
            ErrorKind::Io => "FileError",
            ErrorKind::Limit => "LimitError",
            ErrorKind::UnknownName => "UnknownNameError",
            ErrorKind::WrongType => "WrongTypeError",
            ErrorKind::Stale => "StaleError",
            ErrorKind::Mismatch => "MismatchError",
            _ => "InvalidError",
        };
        Python::attach(|py| {
            let made = py.import("throng._errors").and_then(|all| all.call_method1(class, (error.message,)));
            Self(made.map_or_else(|failure| failure, PyErr::from_value))
        })
    }
}

impl From<throng::Error> for Error {
    fn from(error: throng::Error) -> Self {
        throng_flat::Error::from(error).into()
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}
