//! Errors, as JavaScript's `ThrongError`.

use throng::ErrorKind;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../error.js")]
extern "C" {
    type ThrongError;

    #[wasm_bindgen(constructor)]
    fn new(kind: &str, message: &str, file: Option<&str>, line: Option<usize>) -> ThrongError;
}

/// What a call throws.
pub struct Thrown(pub JsValue);

pub type Result<T> = std::result::Result<T, Thrown>;

fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Io => "io",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Limit => "limit",
        ErrorKind::UnknownName => "unknownName",
        ErrorKind::WrongType => "wrongType",
        ErrorKind::Stale => "stale",
        ErrorKind::Mismatch => "mismatch",
        ErrorKind::BufferSize => "bufferSize",
        _ => "invalid",
    }
}

impl From<throng::Error> for Thrown {
    fn from(error: throng::Error) -> Self {
        let file = error.file().and_then(std::path::Path::to_str);
        Self(ThrongError::new(kind_name(error.kind()), &error.to_string(), file, error.line()).into())
    }
}

impl Thrown {
    pub fn new(kind: ErrorKind, message: &str) -> Self {
        Self(ThrongError::new(kind_name(kind), message, None, None).into())
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}
