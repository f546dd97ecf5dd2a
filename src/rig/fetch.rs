//! Brings each of a rig's clips onto its skeleton: copied or retargeted, trimmed, and reflected.

use std::collections::{BTreeMap, HashSet};

use super::clip_list::{ClipList, Take};
use super::joint_names::Cast;
use super::travel::Setting;
use crate::asset::{Asset, RawClip, Target};
use crate::base::error::{At, Error, Result};
use crate::base::exact::Exact;
use crate::base::warning::Warning;
use crate::clip::{self, RootTrack, Source};
use crate::def::ClipDef;
use crate::humanoid::Humanoid;
use crate::humanoid::tree::Tree;
use crate::retarget::{self, Body, Carrier, Mirror, Performance};

/// A clip on the rig's skeleton.
pub(super) struct Fetched {
    pub raw: RawClip,
    pub retargeted: Option<Retargeted>,
    pub warnings: Vec<Warning>,
}

/// What a retargeted clip brings along. Its travel was measured on its own body, and is already out of its poses.
pub(super) struct Retargeted {
    pub travel: Option<RootTrack>,
    /// Its own file's rest pose.
    pub rest: Vec<Exact>,
}

/// A clip with its index in the definition.
type Listed<'a> = (usize, &'a mut ClipDef);

pub(super) struct Fetcher<'a> {
    pub list: &'a ClipList<'a>,
    pub cast: &'a Cast<'a>,
    pub lenders: &'a [&'a Cast<'a>],
    /// The rig's body and its mirror, where some clip needs them.
    pub body: Option<&'a Body<'a>>,
    pub mirror: Option<&'a Mirror<'a>>,
}

impl Fetcher<'_> {
    pub fn all(&self, clips: &mut [ClipDef]) -> Result<Vec<Fetched>> {
        // Clips of one file share the work of measuring its body.
        let mut groups = BTreeMap::<_, Vec<Listed>>::new();
        for ((index, clip), take) in clips.iter_mut().enumerate().zip(&self.list.takes) {
            let file = take.file.filter(|_| clip.retarget.is_some());
            groups.entry(file.map(|file| (file, clip.humanoid.clone()))).or_default().push((index, clip));
        }
        let fetched = clip::try_map(groups.into_iter().collect(), |(file, clips)| match (file, self.body) {
            (Some((file, parts)), Some(body)) => self.retarget_file(file, &parts, body, clips),
            _ => clip::try_map(clips, |(index, clip)| {
                let take = &self.list.takes[index];
                Ok((index, self.copy(clip, take).at(&take.place)?))
            }),
        })?;
        let mut fetched: Vec<(usize, Fetched)> = fetched.into_iter().flatten().collect();
        fetched.sort_by_key(|(index, _)| *index);
        Ok(fetched.into_iter().map(|(_, fetched)| fetched).collect())
    }

    fn copy(&self, clip: &ClipDef, take: &Take) -> Result<Fetched> {
        let asset = self.cast.asset;
        let (raw, mut report) = match take.file {
            Some(file) => asset
                .retarget(&self.list.files.files[file].asset, take.clip, &clip.joint_names)
                .map_err(|error| about_clip(error, clip))?,
            None => {
                (retarget::match_scale_signs(asset.clips[take.clip].clone(), &asset.skeleton)?, Vec::new())
            }
        };
        let raw = shaped(raw, clip, asset, self.mirror, &mut report)?;
        Ok(Fetched { raw, retargeted: None, warnings: warnings(report, clip, take) })
    }

    fn retarget_file(
        &self,
        file: usize,
        parts: &BTreeMap<String, String>,
        target: &Body,
        clips: Vec<Listed>,
    ) -> Result<Vec<(usize, Fetched)>> {
        let (file, first) = (&self.list.files.files[file], &self.list.takes[clips[0].0]);
        let in_file = |error: Error| error.about(file.path.display()).at(&first.place);
        let humanoid = Cast::new(&file.asset, parts).humanoid().map_err(in_file)?.clone();
        // Root motion and foot plants are measured with +Y up.
        let upright = retarget::upright(&file.asset, &humanoid).map_err(in_file)?;
        let asset = upright.as_ref().unwrap_or(&file.asset);
        let (tree, cast) = (Tree::of(asset), Cast::new(asset, parts));
        let body = Body::new(asset, &tree, &humanoid);
        let mirror = clips.iter().any(|(_, clip)| clip.mirror).then(|| Mirror::new(&tree, Some(&body)));
        let (carrier, others) = (Carrier::new(&body, target), [&[self.cast], self.lenders].concat());

        let mut fetched = clip::try_map(clips, |(index, clip)| {
            let (take, mirror) = (&self.list.takes[index], mirror.as_ref().filter(|_| clip.mirror));
            let setting = Setting { cast: &cast, others: &others, mirror };
            Ok((index, retarget_clip(clip, take, setting, &carrier).at(&take.place)?))
        })?;
        let turned =
            upright.is_some().then(|| "another axis than +Y is up in it, so it was stood upright".to_owned());
        let doubts = doubts(&humanoid).chain(turned);
        fetched[0].1.warnings.extend(
            doubts.map(|doubt| Warning::about(&first.place, format!("{}: {doubt}", file.path.display()))),
        );
        Ok(fetched)
    }
}

/// What was guessed of a body, each with the way to put it right.
pub(super) fn doubts(humanoid: &Humanoid) -> impl Iterator<Item = String> {
    let advice = "`throng inspect` shows its parts, and `humanoid` corrects them";
    humanoid.warnings().iter().map(move |doubt| format!("{doubt}; {advice}"))
}

fn retarget_clip(clip: &mut ClipDef, take: &Take, setting: Setting, carrier: &Carrier) -> Result<Fetched> {
    let (asset, mut report) = (setting.cast.asset, Vec::new());
    let mut raw = shaped(asset.clips[take.clip].clone(), clip, asset, setting.mirror, &mut report)?;
    let (joints, curves) =
        std::mem::take(&mut raw.tracks).into_iter().partition(|track| track.target().joint().is_some());
    raw.tracks = joints;
    let mut carry = || {
        let mut source = Source::new(&raw, &asset.skeleton, &[])?;
        let travel = setting.follow(clip, &raw, &mut source)?;
        let (times, jumps, has_splines) = (&source.key_times, &source.jumps, source.has_splines());
        let pose = |time, side| source.whole_pose(time, side).joints;
        Ok((travel, carrier.carry(&Performance { times, jumps, has_splines, pose })?))
    };
    let (travel, (tracks, scale)) = carry().map_err(|error| about_clip(error, clip))?;
    let travel = travel.map(|travel| travel.mapped(scale));
    Ok(Fetched {
        raw: raw.with_tracks([tracks, curves].concat()),
        retargeted: Some(Retargeted { travel, rest: carrier.source_at_rest() }),
        warnings: warnings(report, clip, take),
    })
}

/// A clip on `asset`'s skeleton, named, trimmed and reflected as its definition says.
fn shaped(
    mut raw: RawClip,
    clip: &ClipDef,
    asset: &Asset,
    mirror: Option<&Mirror>,
    report: &mut Vec<String>,
) -> Result<RawClip> {
    raw.name.clone_from(&clip.name);
    if let Some(part) = clip.trim {
        raw = raw.trimmed(part).at("trim")?;
    }
    let Some(mirror) = mirror.filter(|_| clip.mirror) else { return Ok(raw) };
    if mirror.is_doubtful {
        report.push(
            "the skeleton has no symmetric pose, so its reflection is only as good as its rest pose"
                .to_owned(),
        );
    }
    let unpaired = mirror.unpaired(&raw);
    if !unpaired.is_empty() {
        report
            .push(format!("joints that have no partner, and move as they did: {}", retarget::list(unpaired)));
    }
    let animated = asset.clips.iter().chain([&raw]).flat_map(|clip| &clip.tracks).filter_map(|track| {
        match track.target() {
            Target::Curve(name) => Some(name.as_str()),
            _ => None,
        }
    });
    let curves: HashSet<&str> =
        asset.curves.iter().map(|curve| curve.name.as_str()).chain(animated).collect();
    mirror.clip(&raw, &curves).at("mirror")
}

pub(super) fn about_clip(error: Error, clip: &ClipDef) -> Error {
    error.about(format_args!("clip {:?}", clip.name))
}

fn warnings(report: Vec<String>, clip: &ClipDef, take: &Take) -> Vec<Warning> {
    report
        .into_iter()
        .map(|line| Warning::about(&take.place, format!("clip {:?}: {line}", clip.name)))
        .collect()
}
