//! Completes a definition's list of clips, and finds where each comes from.

use std::collections::{HashMap, HashSet};

use super::clip_files::{self, ClipFiles};
use super::inheritance::Inheritance;
use super::joint_names::Cast;
use super::reflections::{derive_reflections, played_tracks};
use crate::asset::Asset;
use crate::base::error::{At, Result, ensure};
use crate::base::warning::Warning;
use crate::base::{limits, names};
use crate::def::import::ImportOptions;
use crate::def::{ClipDef, ClipSet, Node, Reference, Retarget, RigDef};
use crate::retarget;

/// Where a clip's keys are.
#[derive(Clone)]
pub(super) struct Take {
    /// Among the [`ClipFiles`], or `None` for the rig's asset.
    pub file: Option<usize>,
    /// Among that asset's clips.
    pub clip: usize,
    /// The field that errors point to.
    pub place: String,
}

pub(super) struct ClipList {
    pub files: ClipFiles,
    /// One for each of the definition's `clips`.
    pub takes: Vec<Take>,
    /// The files of those lenders that were needed, each with its place in the inheritance.
    pub lenders: Vec<(usize, usize)>,
    pub warnings: Vec<Warning>,
}

/// A clip that a set or a lender has, under the name by which the rig can ask for it.
struct Offer {
    clip: ClipDef,
    take: Take,
    is_inherited: bool,
}

/// Afterwards, `def.clips` lists every clip, each with all that is needed to compile it again.
pub(super) fn complete(def: &mut RigDef, asset: &Asset, inheritance: &Inheritance) -> Result<ClipList> {
    let list = ClipList {
        files: ClipFiles::default(),
        takes: Vec::new(),
        lenders: Vec::new(),
        warnings: Vec::new(),
    };
    let mut lister = Lister {
        list,
        asset,
        inheritance,
        offers: Vec::new(),
        offered: HashMap::new(),
        verdicts: HashMap::new(),
    };
    let (named, written) = (names_in_graph(def), def.clips.len());
    let wants_all = def.all_clips || (named.is_empty() && def.clips.is_empty() && def.clip_sets.is_empty());
    let derived = derive_reflections(&mut def.clips)?;
    for (index, set) in std::mem::take(&mut def.clip_sets).iter().enumerate() {
        lister.offer_set(index, set, def)?;
    }
    let from_sets = lister.offers.len();
    if lister.needs_lenders(def, &named, wants_all) {
        lister.offer_lenders()?;
    }
    choose_default_graph(def, asset);

    let slices = def.clips.iter().flat_map(played_tracks).flat_map(|track| track.regions);
    let slices = slices.filter(|region| region.slice.is_some()).map(|region| region.name);
    let mut listed: HashSet<String> = def.clips.iter().map(|clip| clip.name.clone()).chain(slices).collect();
    for (index, own) in asset.clip_names().iter().enumerate() {
        let number = format!("#{index}");
        for name in [own].into_iter().chain((*own != number).then_some(&number)) {
            let is_wanted = named.contains(name) || (wants_all && name == own);
            if is_wanted && !lister.offered.contains_key(name) && listed.insert(name.clone()) {
                def.clips.push(ClipDef::new(name).source(&number));
            }
        }
    }
    let borrows_all = wants_all && !asset.clips.iter().any(|clip| clip.moves());
    let references = references(def);
    for (index, Offer { clip, .. }) in lister.offers.iter().enumerate() {
        let is_wanted =
            index < from_sets || borrows_all || named.contains(&clip.name) || references.contains(&clip.name);
        if is_wanted && listed.insert(clip.name.clone()) {
            def.clips.push(ClipDef::new(&clip.name));
        }
    }
    check_count(def.clips.len())?;
    for (index, clip) in def.clips.iter_mut().enumerate() {
        let is_inherited = inheritance.clips.contains(derived.get(&index).unwrap_or(&clip.name));
        let take =
            lister.locate(clip, &def.import, format!("clips[{index}]"), index < written, is_inherited)?;
        lister.list.takes.push(take);
    }
    Ok(lister.list)
}

fn check_count(clips: usize) -> Result<()> {
    ensure!(clips <= limits::CLIPS, Limit, "{clips} clips; the limit is {}", limits::CLIPS);
    Ok(())
}

fn names_in_graph(def: &RigDef) -> HashSet<String> {
    let mut pending: Vec<&Node> =
        def.graph.iter().chain(def.layers.iter().map(|layer| &layer.node)).collect();
    let mut named = HashSet::new();
    while let Some(node) = pending.pop() {
        if let Node::Clip(node) = node {
            named.insert(node.clip.clone());
        }
        pending.extend(node.children().into_iter().map(|(_, child)| child));
    }
    named
}

/// The clips that additive clips are measured from.
fn references(def: &RigDef) -> HashSet<String> {
    let named = def.clips.iter().filter_map(|clip| match &clip.additive {
        Some(Reference::Clip(name, _)) => Some(name.clone()),
        _ => None,
    });
    named.collect()
}

/// With no graph a rig plays its first clip, which in an asset may be a motionless take.
fn choose_default_graph(def: &mut RigDef, asset: &Asset) {
    let default = asset.default_clip();
    if def.graph.is_none() && def.layers.is_empty() && def.clips.is_empty() && default > 0 {
        def.graph = Some(asset.clip_names()[default].as_str().into());
    }
}

struct Lister<'a> {
    list: ClipList,
    asset: &'a Asset,
    inheritance: &'a Inheritance,
    offers: Vec<Offer>,
    /// By name, the offer that counts.
    offered: HashMap<String, usize>,
    /// By file, whether its inherited clips are retargeted.
    verdicts: HashMap<usize, bool>,
}

impl Lister<'_> {
    fn offer_set(&mut self, index: usize, set: &ClipSet, def: &RigDef) -> Result<()> {
        let (place, import) = (format!("clip_sets[{index}]"), set.import.as_ref().unwrap_or(&def.import));
        let (file_place, is_folder, before) = (format!("{place}.file"), set.file.is_dir(), self.offers.len());
        let paths = if is_folder {
            clip_files::in_folder(&set.file).at(&file_place)?
        } else {
            vec![set.file.clone()]
        };
        let mut hidden = Vec::new();
        for path in paths {
            let file = self.list.files.open(&path, import, set.retarget.is_some(), &file_place)?;
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            for (number, name) in names_in_set(&self.list.files.files[file].asset, &stem, is_folder) {
                let name = format!("{}{name}", set.prefix.as_deref().unwrap_or_default());
                let mut clip = ClipDef::new(&name).file(&path).import(import.clone());
                (clip.retarget, clip.humanoid, clip.joint_names) =
                    (set.retarget, set.humanoid.clone(), set.joint_names.clone());
                let take = Take { file: Some(file), clip: number, place: place.clone() };
                hidden.extend(self.offered.insert(name.clone(), self.offers.len()).map(|_| name));
                self.offers.push(Offer { clip, take, is_inherited: index < self.inheritance.clip_sets });
            }
            check_count(self.offered.len()).at(&place)?;
        }
        ensure!(self.offers.len() > before, Invalid, at file_place, "{} has no clips", set.file.display());
        if !hidden.is_empty() {
            let names = retarget::list(hidden.iter().map(String::as_str).collect());
            let cause = format!(
                "these take the place of earlier clips of the same names: {names}; a `prefix` keeps both"
            );
            self.list.warnings.push(Warning::at(&place, &cause));
        }
        Ok(())
    }

    /// Whether the definition names a clip or a joint that nothing else has.
    fn needs_lenders(&self, def: &RigDef, named: &HashSet<String>, wants_all: bool) -> bool {
        if self.inheritance.lenders.is_empty() {
            return false;
        }
        let listed: HashSet<&String> = def.clips.iter().map(|clip| &clip.name).collect();
        let sources = def
            .clips
            .iter()
            .filter(|clip| clip.file.is_none())
            .map(|clip| clip.source.as_ref().unwrap_or(&clip.name));
        let references = references(def);
        let mut clips = named.iter().chain(&references).filter(|name| !listed.contains(name)).chain(sources);
        let in_masks = def.masks.iter().flat_map(|mask| mask.subtrees.keys().chain(mask.joints.keys()));
        let in_clips = def.clips.iter().flat_map(|clip| {
            clip.foot_plants.values().chain(clip.root_motion.as_ref().map(|root| &root.joint))
        });
        (wants_all && !self.asset.clips.iter().any(|clip| clip.moves()))
            || clips.any(|name| !self.offered.contains_key(name) && self.asset.find_clip(name).is_err())
            || in_masks.chain(in_clips).any(|name| self.asset.skeleton.find(name).is_err())
    }

    fn offer_lenders(&mut self) -> Result<()> {
        let own: HashSet<String> = self.asset.clip_names().into_iter().collect();
        for (index, lender) in self.inheritance.lenders.iter().enumerate() {
            let file = self.list.files.open(&lender.path, &lender.import, false, "extends")?;
            self.list.lenders.push((file, index));
            let names = self.list.files.files[file].asset.clip_names();
            let numbers = (0..names.len()).map(|clip| (clip, format!("#{clip}")));
            let numbers =
                numbers.skip(self.asset.clips.len()).filter(|(clip, number)| names[*clip] != *number);
            let by_number: Vec<(usize, String)> = numbers.collect();
            for (number, name) in names.into_iter().enumerate().filter(|(_, name)| !own.contains(name)) {
                if !self.offered.contains_key(&name) {
                    let clip = ClipDef::new(&name).file(&lender.path).import(lender.import.clone());
                    let take = Take { file: Some(file), clip: number, place: "extends".to_owned() };
                    self.offered.insert(name, self.offers.len());
                    self.offers.push(Offer {
                        clip: clip.humanoid(lender.humanoid.clone()),
                        take,
                        is_inherited: true,
                    });
                }
            }
            for (clip, number) in by_number {
                let offer = self
                    .offers
                    .iter()
                    .position(|offer| offer.take.file == Some(file) && offer.take.clip == clip);
                offer.into_iter().for_each(|offer| _ = self.offered.entry(number.clone()).or_insert(offer));
            }
        }
        Ok(())
    }

    /// Also writes into `clip` the file that it was found in, and whether it is retargeted.
    fn locate(
        &mut self,
        clip: &mut ClipDef,
        import: &ImportOptions,
        place: String,
        is_written: bool,
        mut is_inherited: bool,
    ) -> Result<Take> {
        let named = clip.source.clone().unwrap_or_else(|| clip.name.clone());
        let name_place = format!("{place}.{}", if clip.source.is_some() { "source" } else { "name" });
        let take = if let Some(path) = &clip.file {
            let file = self.list.files.open(
                path,
                clip.import.as_ref().unwrap_or(import),
                clip.retarget.is_some(),
                &format!("{place}.file"),
            )?;
            let other = &self.list.files.files[file].asset;
            let default = only_clip(other).filter(|_| clip.source.is_none());
            let number = other.find_clip(&named).or_else(|unknown| default.ok_or(unknown)).at(name_place)?;
            Take { file: Some(file), clip: number, place }
        } else {
            let is_plain = clip.import.is_none() && clip.joint_names.is_empty() && clip.humanoid.is_empty();
            ensure!(is_plain, Invalid, at place, "`import`, `joint_names` and `humanoid` are for a clip from another `file`");
            let Some(offer) = self.offered.get(&named).map(|&offer| &self.offers[offer]) else {
                let unknown = |_| names::unknown("clip", &named, self.known_names());
                let number = self.asset.find_clip(&named).map_err(unknown).at(name_place)?;
                // Its `source` must not be taken for another clip of the rig when it is compiled again.
                clip.source = if clip.mirror { Some(format!("#{number}")) } else { clip.source.take() };
                clip.retarget = None;
                return Ok(Take { file: None, clip: number, place });
            };
            let ClipDef { file, import, humanoid, joint_names, retarget, .. } = offer.clip.clone();
            let (source, retarget) = (Some(format!("#{}", offer.take.clip)), clip.retarget.or(retarget));
            *clip = ClipDef { file, import, humanoid, joint_names, retarget, source, ..clip.clone() };
            is_inherited |= offer.is_inherited;
            Take { place: if is_written { place } else { offer.take.place.clone() }, ..offer.take }
        };
        if let (Some(file), true, None) = (take.file, is_inherited, clip.retarget) {
            clip.retarget = self.needs_retargeting(file, clip).then_some(Retarget::Humanoid);
        }
        Ok(take)
    }

    fn known_names(&self) -> impl Iterator<Item = &str> {
        let offered = self.offers.iter().map(|offer| offer.clip.name.as_str());
        self.asset.clips.iter().map(|clip| clip.name.as_str()).chain(offered)
    }

    /// Whether a file's bones are not the asset's, and it is a humanoid's. Other clips can only be copied.
    fn needs_retargeting(&mut self, file: usize, clip: &ClipDef) -> bool {
        let other = &self.list.files.files[file].asset;
        *self.verdicts.entry(file).or_insert_with(|| {
            !retarget::has_same_bones(self.asset, other, &clip.joint_names)
                && Cast::new(other, &clip.humanoid).humanoid().is_ok()
        })
    }
}

fn only_clip(asset: &Asset) -> Option<usize> {
    if asset.clips.len() == 1 { Some(0) } else { asset.only_moving_clip() }
}

/// The clips that a set takes from one file, with their names. In a folder, a file is usually one clip, whose own
/// name is that of the program that wrote it.
fn names_in_set(asset: &Asset, stem: &str, is_in_folder: bool) -> Vec<(usize, String)> {
    let names = asset.clip_names().into_iter().enumerate();
    match only_clip(asset) {
        Some(only) if is_in_folder || asset.clips[only].name.is_empty() => vec![(only, stem.to_owned())],
        _ => names
            .map(|(clip, name)| match is_in_folder || name.starts_with('#') {
                true => (clip, format!("{stem}/{name}")),
                false => (clip, name),
            })
            .collect(),
    }
}
