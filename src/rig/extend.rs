//! Lays a definition over the rig file that it `extends`, and brings in their marker files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::Document;
use super::inheritance::{Inheritance, Lender};
use super::marker_file::MarkerFile;
use super::origins::{Origin, Origins};
use crate::base::error::{Result, ensure, error};
use crate::base::limits;
use crate::base::store::Store;
use crate::builtin;
use crate::def::import::ImportOptions;
use crate::def::{ClipDef, Modifier, RigDef};

/// A definition that names no other rig file or marker file.
pub(super) struct Whole {
    pub def: RigDef,
    pub inheritance: Inheritance,
    pub origins: Origins,
    /// Each with the file that names it.
    marker_files: Vec<(PathBuf, Option<Arc<Document>>)>,
}

impl Whole {
    /// `path` is the definition's own file, if it has one. With `has_asset`, it is to be compiled on an asset that is
    /// already loaded.
    pub fn of(def: &RigDef, path: Option<&Path>, has_asset: bool, store: Store) -> Result<Self> {
        let mut files = read_bases(def, path, store)?;
        files.insert(0, (def.clone(), None));
        let mut whole = Self {
            def: RigDef::new(),
            inheritance: Inheritance::default(),
            origins: Origins::default(),
            marker_files: Vec::new(),
        };
        for (depth, (def, document)) in files.into_iter().enumerate().rev() {
            let changes_asset = def.asset.is_some() || (depth == 0 && has_asset);
            whole.lay_over(def, document, changes_asset);
        }
        for (path, named_in) in std::mem::take(&mut whole.marker_files) {
            let document = Document::read(store, &path)
                .map_err(|error| claim(&named_in, error.quoted().at("marker_file")))?;
            MarkerFile::merge_into(document, &mut whole.def, &mut whole.origins)?;
        }
        Ok(whole)
    }

    fn lay_over(&mut self, over: RigDef, document: Option<Arc<Document>>, changes_asset: bool) {
        if changes_asset {
            self.lend_asset();
        }
        let Self { def, origins, inheritance, marker_files } = self;
        let origin = |place: String| Origin { document: document.clone(), place };
        let fields = [
            ("asset", over.asset.is_some()),
            ("import", over.import != ImportOptions::default()),
            ("humanoid", !over.humanoid.is_empty()),
            ("tolerance", over.tolerance.is_some()),
            ("graph", over.graph.is_some()),
            ("scale", over.scale.is_some()),
            ("frozen", over.frozen),
        ];
        for (field, _) in fields.into_iter().filter(|&(_, is_given)| is_given) {
            origins.insert(field.to_owned(), origin(field.to_owned()));
        }
        over.clips.iter().for_each(|clip| _ = inheritance.clips.remove(&clip.name));
        marker_files.extend(over.marker_file.map(|path| (path, document.clone())));
        def.version = over.version.or(def.version);
        def.asset = over.asset.or(def.asset.take());
        def.import = if over.import == ImportOptions::default() { def.import.clone() } else { over.import };
        def.humanoid = crate::humanoid::corrected(&def.humanoid, &over.humanoid);
        def.tolerance = over.tolerance.or(def.tolerance);
        def.graph = over.graph.or(def.graph.take());
        def.scale = over.scale.or(def.scale.take());
        def.all_clips |= over.all_clips;
        def.frozen |= over.frozen;
        let mut note = |list: &str, places: Vec<usize>| {
            for (written, place) in places.into_iter().enumerate() {
                origins.insert(format!("{list}[{place}]"), origin(format!("{list}[{written}]")));
            }
        };
        note("clips", merge(&mut def.clips, over.clips, |clip| Some(clip.name.clone())));
        note("clip_sets", merge(&mut def.clip_sets, over.clip_sets, |_| None));
        note("masks", merge(&mut def.masks, over.masks, |mask| Some(mask.name.clone())));
        note(
            "parameters",
            merge(&mut def.parameters, over.parameters, |parameter| Some(parameter.key.clone())),
        );
        note("layers", merge(&mut def.layers, over.layers, |layer| Some(layer.name.clone())));
        note("modifiers", merge(&mut def.modifiers, over.modifiers, modifier_name));
        note("meshes", merge(&mut def.meshes, over.meshes, |_| None));
    }

    /// What was said of the asset so far goes with it, and what was written for it is marked.
    fn lend_asset(&mut self) {
        let Self { def, inheritance, .. } = self;
        let (import, humanoid) = (std::mem::take(&mut def.import), std::mem::take(&mut def.humanoid));
        def.meshes.clear();
        let from_files = def.clips.iter_mut().filter(|clip| clip.file.is_some()).map(|clip| &mut clip.import);
        for own in from_files.chain(def.clip_sets.iter_mut().map(|set| &mut set.import)) {
            own.get_or_insert_with(|| import.clone());
        }
        inheritance.clips.extend(def.clips.iter().map(|clip| clip.name.clone()));
        inheritance.clip_sets = def.clip_sets.len();
        inheritance.lenders.splice(..0, def.asset.take().map(|path| Lender { path, import, humanoid }));
    }
}

/// A rig has one `Feet`, so that needs no name to be replaced.
fn modifier_name(modifier: &Modifier) -> Option<String> {
    match modifier {
        Modifier::Feet(_) => Some(String::new()),
        _ => modifier.common().name.map(str::to_owned),
    }
}

/// Puts each new item in the place of the old one of its name, or else at the end, and returns those places. Two new
/// ones of one name are both kept, to be refused.
fn merge<T>(items: &mut Vec<T>, new: Vec<T>, name: impl Fn(&T) -> Option<String>) -> Vec<usize> {
    let mut old: HashMap<String, usize> =
        items.iter().enumerate().filter_map(|(place, item)| Some((name(item)?, place))).collect();
    let places = new.into_iter().map(|item| {
        let place = name(&item).and_then(|name| old.remove(&name)).unwrap_or(items.len());
        items.splice(place..items.len().min(place + 1), [item]);
        place
    });
    places.collect()
}

fn claim(document: &Option<Arc<Document>>, error: crate::base::error::Error) -> crate::base::error::Error {
    match document {
        Some(document) => document.claim(error),
        None => error,
    }
}

/// The definition that `def` extends, the one that that extends, and so on; each with its file.
fn read_bases(
    def: &RigDef,
    path: Option<&Path>,
    store: Store,
) -> Result<Vec<(RigDef, Option<Arc<Document>>)>> {
    let mut bases: Vec<(RigDef, Option<Arc<Document>>)> = Vec::new();
    // Each file as the system knows it, and as it was named.
    let identity =
        |path: &Path| (store.real(path).unwrap_or_else(|| path.to_owned()), path.display().to_string());
    let mut seen: Vec<(PathBuf, String)> = path.map(identity).into_iter().collect();
    while let Some(path) = bases.last().map_or(def, |base| &base.0).extends.clone() {
        if path == Path::new(builtin::NAME) {
            bases.push((mannequin(), None));
            break;
        }
        let (named_in, (own, name)) = (bases.last().and_then(|base| base.1.clone()), identity(&path));
        let read = || {
            if let Some(start) = seen.iter().position(|(other, _)| *other == own) {
                let ring: Vec<&str> =
                    seen[start..].iter().map(|(_, name)| name.as_str()).chain([name.as_str()]).collect();
                return Err(error!(
                    Invalid,
                    "these files extend each other in a ring: {}",
                    ring.join(" -> ")
                ));
            }
            ensure!(
                bases.len() < limits::EXTENDS,
                Limit,
                "files extend one another over {} deep, which is the limit",
                limits::EXTENDS
            );
            let is_text =
                |own: &std::ffi::OsStr| own.eq_ignore_ascii_case("ron") || own.eq_ignore_ascii_case("json");
            ensure!(
                path.extension().is_some_and(is_text),
                Invalid,
                "{name} is neither a rig file in RON or JSON nor `@mannequin`, so it cannot be extended"
            );
            Document::read(store, &path).map_err(|error| error.quoted())
        };
        let document = read().map_err(|error| claim(&named_in, error.at("extends")))?;
        let base = document.rig_def()?;
        crate::graph::check_size(&base).map_err(|error| document.claim(error))?;
        seen.push((own, name));
        bases.push((base, Some(Arc::new(document))));
    }
    Ok(bases)
}

/// Its clips name their file, as a body's own `walk` has other footsteps and another speed.
fn mannequin() -> RigDef {
    let def = builtin::graph::def().asset(builtin::NAME);
    RigDef { clips: def.clips.iter().map(|clip| ClipDef::file(clip.clone(), builtin::NAME)).collect(), ..def }
}
