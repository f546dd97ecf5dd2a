//! Completes a definition's list of clips, and finds where each comes from.

use std::collections::{HashMap, HashSet};

use super::clip_files::ClipFiles;
use super::inheritance::Inheritance;
use super::joint_names::Cast;
use super::offers::OfferedClips;
use super::reflections::{derive_reflections, played_tracks};
use crate::asset::{Asset, RawClip};
use crate::base::error::{At, Error, ErrorKind, Result, ensure};
use crate::base::store::Store;
use crate::base::warning::Warning;
use crate::base::{limits, names};
use crate::def::import::ImportOptions;
use crate::def::{ClipDef, Node, Reference, Retarget, RigDef};
use crate::retarget;

/// Where a clip's keys are.
pub(super) struct Take {
    /// Among the [`ClipFiles`], or `None` for the rig's asset.
    pub file: Option<usize>,
    /// Among that asset's clips.
    pub clip: usize,
    /// The field that errors point to.
    pub place: String,
}

#[derive(Default)]
pub(super) struct ClipList<'a> {
    pub files: ClipFiles<'a>,
    /// One for each of the definition's `clips`.
    pub takes: Vec<Take>,
    /// The file of each lender; none if they were not needed.
    pub lenders: Vec<usize>,
    pub warnings: Vec<Warning>,
}

/// Afterwards, `def.clips` lists every clip, each with all that is needed to compile it again.
pub(super) fn complete<'a>(
    def: &mut RigDef,
    asset: &Asset,
    inheritance: &Inheritance,
    store: Store<'a>,
) -> Result<ClipList<'a>> {
    let (mut list, mut offers, written) = (ClipList::default(), OfferedClips::default(), def.clips.len());
    list.files.store = store;
    let wanted = Wanted::new(def, asset);
    let originals = derive_reflections(&mut def.clips)?;
    for (index, set) in std::mem::take(&mut def.clip_sets).iter().enumerate() {
        let (place, is_inherited) = (format!("clip_sets[{index}]"), index < inheritance.clip_sets);
        list.warnings.extend(offers.add_set(set, &place, &def.import, is_inherited, &mut list.files)?);
    }
    let from_sets = offers.names().len();
    if !inheritance.lenders.is_empty() && wanted.needs_lenders(def, asset, &offers) {
        for lender in &inheritance.lenders {
            list.lenders.push(offers.add_lender(lender, asset, &mut list.files)?);
        }
    }
    wanted.add_clips(def, asset, &offers, from_sets)?;

    let written_names: HashSet<String> = def.clips[..written].iter().map(|clip| clip.name.clone()).collect();
    let mut is_same_body = HashMap::new();
    for (index, clip) in def.clips.iter_mut().enumerate() {
        let name = originals.get(&index).unwrap_or(&clip.name).clone();
        let offer = offers.get(clip.source.as_ref().unwrap_or(&name)).filter(|_| clip.file.is_none());
        let is_inherited = inheritance.clips.contains(&name) || offer.is_some_and(|offer| offer.is_inherited);
        let place =
            offer.filter(|_| index >= written).map_or(format!("clips[{index}]"), |offer| offer.place.clone());
        let is_of_another =
            clip.source.as_ref().is_some_and(|source| *source != name && written_names.contains(source));
        let hint = |error: Error| match error.kind() {
            ErrorKind::UnknownName if is_of_another => {
                error.about("only with `mirror` can it be another of the rig's clips")
            }
            _ => error,
        };
        let (file, number) = match clip.file {
            Some(_) => find_in_file(clip, &name, &def.import, &place, &mut list.files)?,
            None => find_by_name(clip, asset, &offers).map_err(hint).at(&place)?,
        };
        if clip.mirror || originals.contains_key(&index) {
            // When it is compiled again, its `source` must not be taken for another clip of the rig.
            clip.source = Some(format!("#{number}"));
        }
        let is_paired_twice = clip.retarget.is_some() && !clip.joint_names.is_empty();
        ensure!(!is_paired_twice, Invalid, at place, "with `retarget`, name the parts in `humanoid`, and not `joint_names`");
        if let (Some(file), true, None) = (file, is_inherited, clip.retarget) {
            // What is no humanoid's can only be copied.
            let other = &list.files.files[file].asset;
            let is_copied = *is_same_body.entry(file).or_insert_with(|| {
                retarget::has_same_bones(asset, other, &clip.joint_names)
                    || Cast::new(other, &clip.humanoid).humanoid().is_err()
            });
            if !is_copied {
                clip.retarget = Some(Retarget::Humanoid);
                clip.joint_names.clear();
            }
        }
        list.takes.push(Take { file, clip: number, place });
    }
    Ok(list)
}

/// The clips that a definition asks for without listing them.
struct Wanted {
    in_graph: HashSet<String>,
    /// Additive clips are measured from these.
    references: HashSet<String>,
    /// All the asset's clips; and all its lenders' too, as it has none that moves.
    all_own: bool,
    all_lent: bool,
}

impl Wanted {
    fn new(def: &RigDef, asset: &Asset) -> Self {
        let mut pending: Vec<&Node> =
            def.graph.iter().chain(def.layers.iter().map(|layer| &layer.node)).collect();
        let mut in_graph = HashSet::new();
        while let Some(node) = pending.pop() {
            if let Node::Clip(node) = node {
                in_graph.insert(node.clip.clone());
            }
            pending.extend(node.children().into_iter().map(|(_, child)| child));
        }
        let references = def.clips.iter().filter_map(|clip| match &clip.additive {
            Some(Reference::Clip(name, _)) => Some(name.clone()),
            _ => None,
        });
        let all_own =
            def.all_clips || (in_graph.is_empty() && def.clips.is_empty() && def.clip_sets.is_empty());
        let all_lent = all_own && !asset.clips.iter().any(RawClip::moves);
        Self { in_graph, references: references.collect(), all_own, all_lent }
    }

    /// Whether the definition names a clip or a joint that nothing else has.
    fn needs_lenders(&self, def: &RigDef, asset: &Asset, offers: &OfferedClips) -> bool {
        let listed = listed_names(def);
        let unlisted = self.in_graph.iter().chain(&self.references).filter(|name| !listed.contains(*name));
        let own = def.clips.iter().filter(|clip| clip.file.is_none());
        let mut clips = unlisted.chain(own.map(|clip| clip.source.as_ref().unwrap_or(&clip.name)));
        let in_masks = def.masks.iter().flat_map(|mask| mask.subtrees.keys().chain(mask.joints.keys()));
        let in_clips = def.clips.iter().flat_map(|clip| {
            clip.foot_plants.values().chain(clip.root_motion.as_ref().map(|root| &root.joint))
        });
        let is_joint = |name: &String| asset.skeleton.find(name).is_ok();
        self.all_lent
            || clips.any(|name| offers.get(name).is_none() && asset.find_clip(name).is_err())
            || !in_masks.chain(in_clips).all(is_joint)
    }

    /// Adds them to `def.clips`, with all the clips of the sets, which are the first `from_sets` offers.
    fn add_clips(
        &self,
        def: &mut RigDef,
        asset: &Asset,
        offers: &OfferedClips,
        from_sets: usize,
    ) -> Result<()> {
        // With no graph a rig plays its first clip, which in an asset may be a motionless take.
        let default = asset.default_clip();
        if self.all_own && def.graph.is_none() && def.layers.is_empty() && def.clips.is_empty() && default > 0
        {
            def.graph = Some(asset.clip_names()[default].as_str().into());
        }
        let mut listed = listed_names(def);
        for (index, own) in asset.clip_names().iter().enumerate() {
            let number = format!("#{index}");
            for name in [own].into_iter().chain((*own != number).then_some(&number)) {
                let is_wanted = self.in_graph.contains(name) || (self.all_own && name == own);
                if is_wanted && offers.get(name).is_none() && listed.insert(name.clone()) {
                    def.clips.push(ClipDef::new(name).source(&number));
                }
            }
        }
        let mut by_number: Vec<&str> =
            self.in_graph.iter().map(String::as_str).filter(|name| name.starts_with('#')).collect();
        by_number.sort_unstable();
        for (index, name) in offers.names().chain(by_number).enumerate() {
            let is_named = self.in_graph.contains(name) || self.references.contains(name);
            let is_wanted = index < from_sets || self.all_lent || is_named;
            if is_wanted && offers.get(name).is_some() && listed.insert(name.to_owned()) {
                def.clips.push(ClipDef::new(name));
            }
        }
        ensure!(
            def.clips.len() <= limits::CLIPS,
            Limit,
            "{} clips; the limit is {}",
            def.clips.len(),
            limits::CLIPS
        );
        Ok(())
    }
}

/// The names of its clips and their slices.
fn listed_names(def: &RigDef) -> HashSet<String> {
    let regions = def.clips.iter().flat_map(played_tracks).flat_map(|track| track.regions);
    let slices = regions.filter(|region| region.slice.is_some()).map(|region| region.name);
    def.clips.iter().map(|clip| clip.name.clone()).chain(slices).collect()
}

/// The field that names a clip in its file.
fn naming_field(clip: &ClipDef) -> &'static str {
    if clip.source.is_some() { "source" } else { "name" }
}

/// The file and the number there of a clip that has a `file`. With no `source`, it goes by `name`.
fn find_in_file(
    clip: &ClipDef,
    name: &str,
    import: &ImportOptions,
    place: &str,
    files: &mut ClipFiles,
) -> Result<(Option<usize>, usize)> {
    let (path, import) = (clip.file.clone().unwrap_or_default(), clip.import.as_ref().unwrap_or(import));
    let file = files.open(&path, import, clip.retarget.is_some(), &format!("{place}.file"))?;
    let other = &files.files[file].asset;
    let default = other.only_clip().filter(|_| clip.source.is_none());
    let number =
        other.find_clip(clip.source.as_deref().unwrap_or(name)).or_else(|unknown| default.ok_or(unknown));
    Ok((Some(file), number.at(naming_field(clip)).at(place)?))
}

/// The same for one that has none. If it is an offer, `clip` is given that one's file.
fn find_by_name(clip: &mut ClipDef, asset: &Asset, offers: &OfferedClips) -> Result<(Option<usize>, usize)> {
    let is_plain = clip.import.is_none() && clip.joint_names.is_empty() && clip.humanoid.is_empty();
    ensure!(is_plain, Invalid, "`import`, `joint_names` and `humanoid` are for a clip from another `file`");
    let name = clip.source.as_ref().unwrap_or(&clip.name);
    let Some(offer) = offers.get(name) else {
        let known = asset.clips.iter().map(|clip| clip.name.as_str()).chain(offers.names());
        let number = asset.find_clip(name).map_err(|_| names::unknown("clip", name, known));
        // The asset's own clip is on its body already.
        clip.retarget = None;
        return Ok((None, number.at(naming_field(clip))?));
    };
    let ClipDef { file, import, humanoid, joint_names, retarget, .. } = offer.clip.clone();
    let (source, retarget) = (Some(format!("#{}", offer.number)), clip.retarget.or(retarget));
    *clip = ClipDef { file, import, humanoid, joint_names, retarget, source, ..clip.clone() };
    Ok((Some(offer.file), offer.number))
}
