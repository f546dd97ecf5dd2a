//! Rig files and marker files, in RON or JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ron::extensions::Extensions;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::locate::{self, Locator};
use super::short_forms::LongForm;
use crate::asset::Asset;
use crate::base::error::{Error, ErrorKind, Result, ensure, error};
use crate::base::{files, limits, names};
use crate::def::{ClipDef, MarkerTrack, ParameterDef, ParameterType, RigDef, Selector};
use crate::rig::Rig;
use crate::simd::with_standard_floats;

const VERSION: u32 = 1;

/// A text file that errors can be traced back into.
#[derive(Default)]
struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(path, &files::read(path)?))
    }

    fn new(path: &Path, bytes: &[u8]) -> Self {
        Self { path: path.to_owned(), text: files::text(bytes).replace("\r\n", "\n").replace('\r', "\n") }
    }

    /// Checks the version first: a later file may have fields that this build does not know.
    fn parse<T: DeserializeOwned>(&self, version: impl Fn(&T) -> Option<u32>) -> Result<T> {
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

    fn build(&self) -> Result<Rig> {
        let mut rig = RigDef::parse(self)?.build().map_err(|error| self.claim(error))?;
        let (parts, mut locator) =
            (Arc::get_mut(&mut rig.0).expect("the rig is new"), Locator::new(&self.text));
        for (warning, place) in parts.warnings.iter_mut().zip(&parts.warning_places) {
            let (line, column) = locator.place(place);
            *warning = format!("{}:{line}:{column}: {warning}", self.path.display());
        }
        Ok(rig)
    }

    /// Gives an error this file's name, and the line of its place.
    fn claim(&self, error: Error) -> Error {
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
            ron::Error::ExpectedIdentifier => "; a node's fields have names, as in `Clip(clip: \"Idle\")`",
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

fn write<T: Serialize>(path: &Path, value: &T) -> Result<()> {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let text = if is_json {
        serde_json::to_string_pretty(value).map_err(|cause| error!(Invalid, "{cause}"))
    } else {
        let style = ron::ser::PrettyConfig::new().depth_limit(6);
        ron_options().to_string_pretty(value, style).map_err(|cause| error!(Invalid, "{cause}"))
    };
    files::write(path, (text? + "\n").as_bytes())
}

impl RigDef {
    /// Reads a rig file, in RON or JSON. Its paths become relative to the working directory.
    ///
    /// # Errors
    /// If it cannot be read or parsed; the error has the line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&Document::read(path.as_ref())?)
    }

    fn parse(document: &Document) -> Result<Self> {
        let mut def: Self = document.parse(|def: &Self| def.version)?;
        let folder = document.path.parent().unwrap_or(Path::new(""));
        let clip_files = def.clips.iter_mut().map(|clip| &mut clip.file);
        for path in clip_files.chain([&mut def.asset, &mut def.marker_file]).flatten() {
            *path = folder.join(path.to_string_lossy().replace('\\', "/"));
        }
        Ok(def)
    }

    /// Writes a rig file, whole or not at all: JSON if the name ends in `.json`, otherwise RON. Paths are
    /// written as they are, and are read back as relative to the file.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::graph::check_size(self)?;
        write(path.as_ref(), &self.clone().version(VERSION))
    }
}

impl Rig {
    /// Whether [`Rig::load`] takes a file for a rig, and not for an asset: its extension is `.ron`, `.json` or
    /// `.throng`, in any case, or it starts as a baked rig does.
    pub fn is_rig_file(path: impl AsRef<Path>) -> bool {
        let is_named = |own: &std::ffi::OsStr| {
            ["ron", "json", "throng"].iter().any(|known| own.eq_ignore_ascii_case(known))
        };
        let (path, mut start) = (path.as_ref(), [0; 8]);
        let mut peek = || std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut start);
        path.extension().is_some_and(is_named)
            || (path.is_file() && peek().is_ok() && super::baked::is_baked(&start))
    }

    /// Reads a baked rig; or a rig file, in RON or JSON, and compiles it with the assets that it names.
    ///
    /// Any other file is read as an asset. That rig has all its clips, and the int parameter `clip` picks which
    /// one loops: at first, its [default clip](Asset::default_clip).
    ///
    /// # Errors
    /// As [`Rig::from_baked`] or [`Asset::load`]; or as [`RigDef::load`] and [`RigDef::build`], with the line of
    /// the field at fault.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = files::read(path)?;
        let has_extension = |known: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known));
        if super::baked::is_baked(&bytes) || has_extension("throng") {
            Self::from_baked(&bytes).map_err(|error| error.in_file(path))
        } else if has_extension("ron") || has_extension("json") {
            Document::new(path, &bytes).build()
        } else {
            drop(bytes);
            clip_picker(Asset::load(path)?).map_err(|error| error.in_file(path))
        }
    }

    /// Compiles the text of a rig file. Its paths are relative to `folder`.
    ///
    /// # Errors
    /// As [`Rig::load`].
    pub fn from_text(text: &str, folder: impl AsRef<Path>) -> Result<Self> {
        Document::new(&folder.as_ref().join("<text>"), text.as_bytes()).build()
    }
}

/// A selector has two edges for each child.
const MOST_PICKED: usize = limits::EDGES / 2;

fn clip_picker(mut asset: Asset) -> Result<Rig> {
    let names = asset.clip_names();
    if names.len() > MOST_PICKED {
        asset.warnings.push(format!(
            "`clip` picks among the first {MOST_PICKED} of its {} clips; play the others with `play_clip`",
            names.len()
        ));
    }
    let mut def = RigDef::new().all_clips(true);
    if !names.is_empty() {
        let clips = names.iter().take(MOST_PICKED);
        let selector =
            clips.fold(Selector::new("clip").fade(0.2), |selector, clip| selector.child(clip.as_str()));
        let default = ParameterType::Int(asset.default_clip() as i32);
        def = def.parameter(ParameterDef::new("clip", default)).graph(selector);
    }
    def.build_on(&asset)
}

/// The file that a definition's `marker_file` names: marker tracks, kept apart so that a tool can rewrite them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MarkerFile {
    version: Option<u32>,
    /// Each clip's tracks, by the clip's name in the rig.
    #[serde(default)]
    pub clips: BTreeMap<String, Vec<MarkerTrack>>,
}

impl MarkerFile {
    /// Reads one, in RON or JSON.
    ///
    /// # Errors
    /// If it cannot be read or parsed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Document::read(path.as_ref())?.parse(|file: &Self| file.version)
    }

    /// Writes it as [`RigDef::save`] does.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), &Self { version: Some(VERSION), clips: self.clips.clone() })
    }

    /// Moves the tracks of the definition's marker file into its clips.
    pub(super) fn merge_into(def: &mut RigDef) -> Result<Merged> {
        let Some(path) = def.marker_file.take() else { return Ok(Merged::default()) };
        let document = Document::read(&path).map_err(|error| error.quoted().at("marker_file"))?;
        let mut places = Vec::new();
        for (name, tracks) in document.parse(|file: &Self| file.version)?.clips {
            let listed = def.clips.iter().position(|clip| clip.name == name);
            let index = listed.unwrap_or(def.clips.len());
            if listed.is_none() {
                def.clips.push(ClipDef::new(&name));
                places.push((format!("clips[{index}].name"), format!("clips.{name}")));
            }
            let own = &mut def.clips[index].tracks;
            for (number, track) in tracks.into_iter().enumerate() {
                places.push((
                    format!("clips[{index}].tracks[{}]", own.len()),
                    format!("clips.{name}[{number}]"),
                ));
                own.push(track);
            }
        }
        Ok(Merged { document, places })
    }
}

/// Which parts of a definition came from its marker file.
#[derive(Default)]
pub(super) struct Merged {
    document: Document,
    /// In the definition, and in the file.
    places: Vec<(String, String)>,
}

impl Merged {
    /// Points an error at the marker file, if the fault is there.
    pub fn claim(&self, error: Error) -> Error {
        let moved = self
            .places
            .iter()
            .find_map(|(from, to)| Some(format!("{to}{}", error.place().strip_prefix(from)?)));
        match moved {
            Some(place) => self.document.claim(error.with_place(place)),
            None => error,
        }
    }
}
