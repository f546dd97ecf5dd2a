//! Reads and writes the text of rig files and marker files, in RON or JSON.

use std::path::{Path, PathBuf};

use ron::extensions::Extensions;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::locate::{self, Locator};
use super::short_forms::LongForm;
use crate::base::error::{Error, ErrorKind, Result, ensure, error};
use crate::base::store::Store;
use crate::base::{files, names};
use crate::builtin;
use crate::def::RigDef;
use crate::simd::with_standard_floats;

pub(super) const VERSION: u32 = 1;

/// A text file that errors can be traced back into.
pub(super) struct Document {
    pub path: PathBuf,
    pub text: String,
}

impl Document {
    pub fn read(store: Store, path: &Path) -> Result<Self> {
        Ok(Self::new(path, &store.read(path)?))
    }

    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self { path: path.to_owned(), text: files::text(bytes).replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// Checks the version first: a later file may have fields that this build does not know.
    pub fn parse<T: DeserializeOwned>(&self, version: impl Fn(&T) -> Option<u32>) -> Result<T> {
        let parse = || {
            ensure!(!self.text.trim().is_empty(), Invalid, "the file is empty");
            locate::check_depth(&self.text)?;
            let later = locate::number(&self.text, "version").filter(|&written| written > VERSION);
            if let Some(written) = later {
                return Err(error!(
                    Unsupported,
                    "version {written} is from a later throng; this one reads {VERSION}"
                )
                .at("version"));
            }
            let is_json = locate::is_json(&self.text);
            let long = LongForm::of(&self.text, is_json)?;
            let value: T =
                deserialize(&long.text, is_json).map_err(|error| long.claim(with_suggestion(error)))?;
            ensure!(version(&value) == Some(VERSION), Invalid, at "version", "the file must say `version: {VERSION}`");
            Ok(value)
        };
        with_standard_floats(parse).map_err(|error| self.claim(error))
    }

    /// Its paths become relative to the working directory.
    pub fn rig_def(&self) -> Result<RigDef> {
        let mut def: RigDef = self.parse(|def: &RigDef| def.version)?;
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let clip_files = def.clips.iter_mut().map(|clip| &mut clip.file);
        let files = clip_files.chain([&mut def.asset, &mut def.marker_file, &mut def.extends]).flatten();
        let paths = files.chain(def.clip_sets.iter_mut().map(|set| &mut set.file));
        for path in paths.filter(|path| *path != Path::new(builtin::NAME)) {
            *path = folder.join(path.to_string_lossy().replace('\\', "/"));
        }
        Ok(def)
    }

    /// Gives an error this file's name, and the line of its place.
    pub fn claim(&self, error: Error) -> Error {
        if error.file().is_some() {
            return error;
        }
        let (line, column) = Locator::new(&self.text).place(error.place());
        if error.line().is_none() { error.on_line(line, column) } else { error }.in_file(&self.path)
    }
}

fn deserialize<T: DeserializeOwned>(text: &str, is_json: bool) -> Result<T> {
    if is_json {
        return serde_json::from_str(text).map_err(|error| files::json_error(&error, text));
    }
    ron_options().from_str(text).map_err(|error| {
        let hint = match error.code {
            ron::Error::ExpectedStructLike => "; a pair or a group of fields goes in round brackets",
            ron::Error::ExpectedIdentifier => {
                "; a choice such as `World` or `Once` has no quotes, and a node's fields have names, as in `Clip(clip: \"Idle\")`"
            }
            ron::Error::ExpectedArray => "; this field is a list",
            _ => "",
        };
        let cause = match &error.code {
            ron::Error::SuggestRawIdentifier(number) if number.parse::<f64>().is_ok() => {
                format!("a number alone does not say what it is; write such as `Share({number})` or `Time({number})`")
            }
            code => format!("{code}{hint}"),
        };
        Error::new(ErrorKind::Invalid, cause).on_line(error.span.start.line, error.span.start.col)
    })
}

fn ron_options() -> ron::Options {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES;
    // Nesting is checked before parsing.
    ron::Options::default().with_default_extension(extensions).without_recursion_limit()
}

/// Both parsers quote an unknown field or variant in backticks, followed by those that they know.
fn with_suggestion(error: Error) -> Error {
    let cause = error.cause().to_lowercase();
    let is_unknown =
        ["unknown ", "unexpected field", "unexpected variant"].iter().any(|start| cause.starts_with(start));
    let (found, expected) = error.cause().split_once(", expected").unwrap_or_default();
    let (Some(name), true) = (found.split('`').nth(1), is_unknown) else { return error };
    let what =
        if cause.split('`').next().is_some_and(|start| start.contains("field")) { "field" } else { "kind" };
    let cause = names::unknown(what, name, expected.split('`').skip(1).step_by(2)).to_string();
    error.with_cause(cause)
}

pub(super) fn write<T: Serialize>(path: &Path, value: &T) -> Result<()> {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let text = if is_json {
        serde_json::to_string_pretty(value).map_err(|cause| error!(Invalid, "{cause}"))
    } else {
        let style = ron::ser::PrettyConfig::new().depth_limit(6);
        ron_options().to_string_pretty(value, style).map_err(|cause| error!(Invalid, "{cause}"))
    };
    files::write(path, (text? + "\n").as_bytes())
}
