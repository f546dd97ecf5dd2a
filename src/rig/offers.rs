//! The clips that a rig can ask for by name alone, beyond its asset's: those of its sets, and of its lenders.

use std::collections::{HashMap, HashSet};

use super::clip_files::{self, ClipFiles};
use super::inheritance::Lender;
use super::joint_names::Cast;
use crate::asset::Asset;
use crate::base::error::{At, Result, ensure};
use crate::base::limits;
use crate::base::warning::Warning;
use crate::def::import::ImportOptions;
use crate::def::{ClipDef, ClipSet};
use crate::retarget;

pub(super) struct Offer {
    /// Its name, and all that says where it is.
    pub clip: ClipDef,
    /// Among the [`ClipFiles`], and among that file's clips.
    pub file: usize,
    pub number: usize,
    /// The field that brought it.
    pub place: String,
    /// It was meant for another asset than the rig's.
    pub is_inherited: bool,
}

#[derive(Default)]
pub(super) struct OfferedClips {
    offers: Vec<Offer>,
    /// The offer that counts for each name.
    by_name: HashMap<String, usize>,
}

impl OfferedClips {
    pub fn get(&self, name: &str) -> Option<&Offer> {
        self.by_name.get(name).map(|&offer| &self.offers[offer])
    }

    /// In the order in which they were added.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.offers.iter().map(|offer| offer.clip.name.as_str())
    }

    /// Warns of files that it leaves out, and of clips that take the place of earlier ones.
    /// `import` is for a set that has none of its own.
    pub fn add_set(
        &mut self,
        set: &ClipSet,
        place: &str,
        import: &ImportOptions,
        is_inherited: bool,
        files: &mut ClipFiles,
    ) -> Result<Vec<Warning>> {
        let (import, file_place) = (set.import.as_ref().unwrap_or(import), format!("{place}.file"));
        let listed = clip_files::in_folder(files.store, &set.file).at(&file_place)?;
        let (is_folder, before, mut hidden) = (listed.is_some(), self.offers.len(), Vec::new());
        let paths = listed.unwrap_or_else(|| vec![set.file.clone()]);
        let mut causes = Vec::new();
        for path in paths {
            let file = files.open(&path, import, set.retarget.is_some(), &file_place)?;
            let asset = &files.files[file].asset;
            if is_folder
                && set.retarget.is_some()
                && !asset.clips.is_empty()
                && let Err(error) = Cast::new(asset, &set.humanoid).humanoid()
            {
                causes.push(format!("{} was left out: {error}", path.display()));
                continue;
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            for (number, name) in names_in_set(asset, &stem, is_folder) {
                let name = format!("{}{name}", set.prefix.as_deref().unwrap_or_default());
                let clip = ClipDef::new(&name).file(&path).import(import.clone());
                let clip = ClipDef {
                    retarget: set.retarget,
                    ..clip.humanoid(set.humanoid.clone()).joint_names(set.joint_names.clone())
                };
                hidden.extend(self.by_name.insert(name.clone(), self.offers.len()).map(|_| name));
                self.offers.push(Offer { clip, file, number, place: place.to_owned(), is_inherited });
            }
            ensure!(self.by_name.len() <= limits::CLIPS, Limit, at place, "the limit is {} clips", limits::CLIPS);
        }
        let why = causes.first().map_or(String::new(), |cause| format!("; {cause}"));
        ensure!(self.offers.len() > before, Invalid, at file_place, "{} has no clips{why}", set.file.display());
        if !hidden.is_empty() {
            let names = retarget::list(hidden.iter().map(String::as_str).collect());
            let advice = "to keep both, rename a file or give a set a `prefix`";
            causes
                .push(format!("these take the place of earlier clips of the same names: {names}; {advice}"));
        }
        Ok(causes.iter().map(|cause| Warning::at(place, cause)).collect())
    }

    /// Offers a lender's clips by those of their names and numbers that mean nothing yet. Returns its file.
    pub fn add_lender(&mut self, lender: &Lender, asset: &Asset, files: &mut ClipFiles) -> Result<usize> {
        let numbers = (0..asset.clips.len()).map(|number| format!("#{number}"));
        let own: HashSet<String> = asset.clip_names().into_iter().chain(numbers).collect();
        let file = files.open(&lender.path, &lender.import, false, "extends")?;
        for (number, name) in files.files[file].asset.clip_names().into_iter().enumerate() {
            for key in [name.clone(), format!("#{number}")].into_iter().filter(|key| !own.contains(key)) {
                self.by_name.entry(key).or_insert(self.offers.len());
            }
            let clip = ClipDef::new(name).file(&lender.path).import(lender.import.clone());
            let clip = clip.humanoid(lender.humanoid.clone());
            self.offers.push(Offer { clip, file, number, place: "extends".to_owned(), is_inherited: true });
        }
        Ok(file)
    }
}

/// The clips that a set takes from one file, with their names. In a folder, a file is usually one clip, whose own
/// name is that of the program that wrote it.
fn names_in_set(asset: &Asset, stem: &str, is_in_folder: bool) -> Vec<(usize, String)> {
    let names = asset.clip_names().into_iter().enumerate();
    match asset.only_clip() {
        Some(only) if is_in_folder || asset.clips[only].name.is_empty() => vec![(only, stem.to_owned())],
        _ => names
            .map(|(clip, name)| match is_in_folder || name.starts_with('#') {
                true => (clip, format!("{stem}/{name}")),
                false => (clip, name),
            })
            .collect(),
    }
}
