//! Rigs from files.

use std::path::Path;
use std::sync::Arc;

use super::document::{Document, VERSION, write};
use super::extend::Whole;
use crate::asset::Asset;
use crate::base::error::Result;
use crate::base::limits;
use crate::base::store::{Files, Store};
use crate::def::import::ImportOptions;
use crate::def::{ParameterDef, ParameterType, RigDef, Selector};
use crate::rig::Rig;

impl RigDef {
    /// Reads a rig file, in RON or JSON. Its paths become relative to the working directory.
    ///
    /// # Errors
    /// Fails if the file cannot be read or parsed. An error in its text has the line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Document::read(Store::Disk, path.as_ref())?.rig_def()
    }

    /// Writes a rig file, whole or not at all: JSON if the name ends in `.json`, otherwise RON. Paths are
    /// written as they are, and are read back as relative to the file.
    ///
    /// # Errors
    /// Fails if the file cannot be written, or the graph is deeper or larger than the [limits](crate::limits) allow.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::graph::check_size(self)?;
        write(path.as_ref(), &self.clone().version(VERSION))
    }
}

impl Rig {
    /// Returns whether [`Rig::load`] takes a file for a rig, and not for an asset. It does if the extension is `.ron`,
    /// `.json` or `.throng`, in any case, or the file starts as a baked rig does.
    pub fn is_rig_file(path: impl AsRef<Path>) -> bool {
        let is_named = |own: &std::ffi::OsStr| {
            ["ron", "json", "throng"].iter().any(|known| own.eq_ignore_ascii_case(known))
        };
        let (path, mut start) = (path.as_ref(), [0; 8]);
        let mut peek = || std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut start);
        path.extension().is_some_and(is_named)
            || (path.is_file() && peek().is_ok() && super::baked::is_baked(&start))
    }

    /// Loads a rig from a baked rig, a rig file or an asset's file. A rig file, in RON or JSON, is compiled with the
    /// assets that it names.
    ///
    /// A file that is neither baked nor a rig file is read as an asset. That rig has all the asset's clips, and the int
    /// parameter `clip` picks which one loops: at first, its [default clip](Asset::default_clip).
    ///
    /// # Errors
    /// Fails as [`Rig::from_baked`] does for a baked rig, and as [`Asset::load`] does for an asset. For a rig file it
    /// fails as [`RigDef::load`] and [`RigDef::build`] do, with the line of the field at fault.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(Store::Disk, path.as_ref())
    }

    /// Loads a rig as [`Rig::load`] does, with no use of the disk: `files` gives the file, and every other that it
    /// names.
    ///
    /// ```
    /// use std::{io, path::Path};
    ///
    /// struct Archive;
    ///
    /// impl throng::Files for Archive {
    ///     fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
    ///         match path.to_str() {
    ///             Some("hero.ron") => Ok(br#"(version: 1, extends: "base.ron", graph: "run")"#.into()),
    ///             Some("base.ron") => Ok(br#"(version: 1, asset: "@mannequin")"#.into()),
    ///             _ => Err(io::ErrorKind::NotFound.into()),
    ///         }
    ///     }
    /// }
    ///
    /// let rig = throng::Rig::load_from(&Archive, "hero.ron")?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails as [`Rig::load`] does.
    pub fn load_from(files: &dyn Files, path: impl AsRef<Path>) -> Result<Self> {
        load(Store::Host(files), path.as_ref())
    }

    /// Compiles the text of a rig file. Its paths are relative to `folder`.
    ///
    /// # Errors
    /// Fails as [`Rig::load`] does for a rig file.
    pub fn from_text(text: &str, folder: impl AsRef<Path>) -> Result<Self> {
        build(&document_of(text, folder.as_ref()), None, Store::Disk)
    }

    /// Compiles the text of a rig file on an asset that is already loaded, or was made in code. That asset stands for
    /// the text's `asset`, and other paths are relative to `folder`.
    ///
    /// # Errors
    /// Fails as [`Rig::load`] does for a rig file.
    pub fn from_text_on(text: &str, folder: impl AsRef<Path>, asset: &Asset) -> Result<Self> {
        build(&document_of(text, folder.as_ref()), Some(asset), Store::Disk)
    }

    /// Compiles a rig with all of an asset's clips, and the int parameter `clip` to pick among them. It is the rig that
    /// [`Rig::load`] makes of an asset's file.
    ///
    /// # Errors
    /// Fails as [`RigDef::build_on`] does.
    pub fn from_asset(asset: &Asset) -> Result<Self> {
        clip_picker(asset.clone())
    }
}

fn load(store: Store, path: &Path) -> Result<Rig> {
    let bytes = store.read(path)?;
    let has_extension = |known: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known));
    if super::baked::is_baked(&bytes) || has_extension("throng") {
        Rig::from_baked(&bytes).map_err(|error| error.in_file(path))
    } else if has_extension("ron") || has_extension("json") {
        build(&Document::new(path, &bytes), None, store)
    } else {
        let asset = crate::import::parse_file(&bytes, store, path, &ImportOptions::default())?;
        drop(bytes);
        clip_picker(asset).map_err(|error| error.in_file(path))
    }
}

fn document_of(text: &str, folder: &Path) -> Document {
    Document::new(&folder.join("<text>"), text.as_bytes())
}

fn build(document: &Document, asset: Option<&Asset>, store: Store) -> Result<Rig> {
    compile(&document.rig_def()?, asset, Some(document), store).map_err(|error| document.claim(error))
}

/// Compiles a definition with the files that it extends: on `asset`, or else on its own. `document` is its own text.
pub(super) fn compile(
    def: &RigDef,
    asset: Option<&Asset>,
    document: Option<&Document>,
    store: Store,
) -> Result<Rig> {
    crate::graph::check_size(def)?;
    let whole = Whole::of(def, document.map(|document| document.path.as_path()), asset.is_some(), store)?;
    let rig = whole.def.compile(asset, &whole.inheritance, store);
    let mut rig = rig.map_err(|error| whole.origins.claim(error))?;
    let parts = Arc::get_mut(&mut rig.0).expect("the rig is new");
    whole.origins.locate(&mut parts.warnings, &parts.warning_places, document);
    Ok(rig)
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
