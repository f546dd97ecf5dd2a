//! The slow half of building a rig: gathering its clips from their files and compiling them.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::asset::{Asset, Curve, Mesh, RawClip, Side, Skeleton, Skin, Target};
use crate::base::error::{At, Result, ensure, error};
use crate::base::time::{self, Looping};
use crate::base::warning::Warning;
use crate::base::{exact, limits, names};
use crate::clip::keys::Keys;
use crate::clip::{self, ExactPose, Layout, RootTrack, Source};
use crate::def::{ClipDef, Marker, MarkerTrack, Node, Reference, RigDef};
use crate::retarget;

const DEFAULT_TOLERANCE: f64 = 5e-4;

/// All of a rig that comes from its assets. A baked file holds this and the definition.
pub(super) struct CompiledAssets {
    pub skeleton: Skeleton,
    pub skins: Vec<Skin>,
    pub meshes: Vec<Mesh>,
    pub curves: Vec<Curve>,
    pub layout: Layout,
    /// The rest pose, no change, and then one for each of the definition's `clips`.
    pub keys: Vec<Keys>,
    /// For each of the definition's `clips`: its largest error and its travel.
    pub clips: Vec<(f64, Option<RootTrack>)>,
    pub warnings: Vec<Warning>,
}

/// Also completes `def`: afterwards its `clips` list every clip, with any foot plants among their markers.
pub(super) fn compile(def: &mut RigDef, asset: &Asset) -> Result<CompiledAssets> {
    asset.check_skins()?;
    asset.check_meshes()?;
    let tolerance = def.tolerance.unwrap_or(DEFAULT_TOLERANCE);
    ensure!((1e-7..=0.1).contains(&tolerance), Invalid, at "tolerance", "{tolerance} is not between 1e-7 and 0.1");
    list_clips(def, asset)?;
    let mut warnings = asset.warnings.iter().map(|text| Warning::about("asset", text)).collect();
    let (files, file_of_clip) = load_files(def, &mut warnings)?;
    let (mut asset, mut raw) = (Cow::Borrowed(asset), Vec::new());
    let others =
        || def.clips.iter().zip(file_of_clip.iter().map(|file| file.map(|file| &files[file]))).enumerate();
    for (index, (clip, other)) in others() {
        let completed = other.map(|other| retarget::with_scale_helpers(&asset, other, &clip.joint_names));
        asset = completed.transpose().at(format_args!("clips[{index}]"))?.flatten().map_or(asset, Cow::Owned);
    }
    let asset = &*asset;
    for (index, (clip, other)) in others() {
        let (place, mut report) = (format!("clips[{index}]"), Vec::new());
        raw.push(fetch(clip, asset, other, &mut report).at(&place)?);
        warnings.extend(report.into_iter().map(|text| Warning::about(&place, text)));
    }
    let curves = gather_curves(asset, &raw)?;
    let rest = ExactPose::rest(&asset.skeleton, &curves);

    let mut sources = Vec::new();
    for (index, (clip, raw)) in def.clips.iter_mut().zip(&raw).enumerate() {
        let source = source(clip, raw, asset, &curves).at(format_args!("clips[{index}]"));
        sources.push(source.map_err(|error| error.about(format_args!("clip {:?}", raw.name)))?);
    }
    for (index, clip) in def.clips.iter().enumerate() {
        sources[index].reference = match &clip.additive {
            None => None,
            Some(Reference::Rest) => Some(rest.clone()),
            Some(Reference::FirstFrame) => Some(sources[index].whole_pose(0.0, Side::After)),
            Some(Reference::Clip(name, time)) => Some(
                reference(name, *time, &sources, asset, &curves)
                    .at(format_args!("clips[{index}].additive"))?,
            ),
        };
    }

    let compiled = clip::compile(&sources, &rest, asset, tolerance)?;
    warnings.extend(compiled.warnings);
    let (keys, errors): (Vec<Keys>, Vec<f64>) = compiled.clips.into_iter().unzip();
    let roots = def.clips.iter().zip(sources).map(|(clip, source)| match clip.velocity {
        Some(velocity) => Some(RootTrack::steady(exact::narrow(velocity), source.length)),
        None => source.extraction.map(|extraction| extraction.track),
    });
    Ok(CompiledAssets {
        skeleton: asset.skeleton.clone(),
        skins: asset.skins.clone(),
        meshes: asset.meshes.clone(),
        layout: compiled.layout,
        keys: [compiled.rest, compiled.no_change].into_iter().chain(keys).collect(),
        clips: errors.into_iter().zip(roots).collect(),
        curves,
        warnings,
    })
}

/// Adds to `def.clips` the asset's clips that the graph names, or all of them.
fn list_clips(def: &mut RigDef, asset: &Asset) -> Result<()> {
    let mut pending: Vec<&Node> =
        def.graph.iter().chain(def.layers.iter().map(|layer| &layer.node)).collect();
    let mut named = HashSet::new();
    while let Some(node) = pending.pop() {
        if let Node::Clip(node) = node {
            named.insert(node.clip.clone());
        }
        pending.extend(node.children().into_iter().map(|(_, child)| child));
    }
    let wants_all = def.all_clips || (named.is_empty() && def.clips.is_empty());
    let default = asset.default_clip();
    if def.graph.is_none() && def.layers.is_empty() && def.clips.is_empty() && default > 0 {
        def.graph = Some(asset.clip_names()[default].as_str().into());
    }
    let slices = def.clips.iter().flat_map(|clip| &clip.tracks).flat_map(|track| &track.regions);
    let slices = slices.filter(|region| region.slice.is_some()).map(|region| &region.name);
    let listed: HashSet<String> = def.clips.iter().map(|clip| &clip.name).chain(slices).cloned().collect();
    for (index, own) in asset.clip_names().iter().enumerate() {
        let number = format!("#{index}");
        for name in [own].into_iter().chain((*own != number).then_some(&number)) {
            if !listed.contains(name) && (named.contains(name) || (wants_all && name == own)) {
                def.clips.push(ClipDef::new(name).source(&number));
            }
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

/// The files that clips come from, each read once; and for each clip, which is its own.
fn load_files(def: &RigDef, warnings: &mut Vec<Warning>) -> Result<(Vec<Asset>, Vec<Option<usize>>)> {
    let (mut known, mut files, mut file_of_clip) = (Vec::new(), Vec::new(), Vec::new());
    for (index, clip) in def.clips.iter().enumerate() {
        let wanted = clip.file.as_ref().map(|path| (path, clip.import.as_ref().unwrap_or(&def.import)));
        if let Some((path, options)) = wanted.filter(|wanted| !known.contains(wanted)) {
            let place = format!("clips[{index}].file");
            let file = Asset::load_with(path, options).map_err(|error| error.quoted().at(&place))?;
            let quoted = |text| Warning::about(&place, format!("{}: {text}", path.display()));
            warnings.extend(file.warnings.iter().map(quoted));
            files.push(file);
            known.push((path, options));
        }
        file_of_clip.push(known.iter().position(|&file| Some(file) == wanted));
    }
    Ok((files, file_of_clip))
}

/// A clip on the asset's skeleton, from the asset or from `other`.
fn fetch(
    clip: &ClipDef,
    asset: &Asset,
    other: Option<&Asset>,
    warnings: &mut Vec<String>,
) -> Result<RawClip> {
    let named = clip.source.as_ref().unwrap_or(&clip.name);
    let place = if clip.source.is_some() { "source" } else { "name" };
    let mut raw = if let Some(other) = other {
        let only = if other.clips.len() == 1 { Some(0) } else { other.only_moving_clip() };
        let default = only.filter(|_| clip.source.is_none());
        let index = other.find_clip(named).or_else(|unknown| default.ok_or(unknown)).at(place)?;
        let (raw, report) = asset.retarget(other, index, &clip.joint_names)?;
        warnings.extend(report.iter().map(|line| format!("clip {:?}: {line}", clip.name)));
        raw
    } else {
        let is_plain = clip.import.is_none() && clip.joint_names.is_empty();
        ensure!(is_plain, Invalid, "`import` and `joint_names` are for a clip from another `file`");
        retarget::match_mirrors(asset.clips[asset.find_clip(named).at(place)?].clone(), &asset.skeleton)?
    };
    raw.name.clone_from(&clip.name);
    clip.trim.map_or(Ok(raw.clone()), |part| raw.trimmed(part).at("trim"))
}

fn gather_curves(asset: &Asset, clips: &[RawClip]) -> Result<Vec<Curve>> {
    let animated = asset.clips.iter().chain(clips).flat_map(|clip| &clip.tracks).filter_map(|track| {
        match track.target() {
            Target::Curve(name) => Some(Curve::new(name, 0.0)),
            _ => None,
        }
    });
    let mut seen = HashSet::new();
    let curves: Vec<Curve> =
        asset.curves.iter().cloned().chain(animated).filter(|c| seen.insert(c.name.clone())).collect();
    ensure!(
        curves.len() <= limits::CURVES,
        Limit,
        "{} curves; the limit is {}",
        curves.len(),
        limits::CURVES
    );
    match curves.iter().find(|curve| !curve.default.is_finite()) {
        Some(curve) => Err(error!(Invalid, "the default of curve {:?} is not finite", curve.name)),
        None => Ok(curves),
    }
}

fn source<'a>(
    clip: &mut ClipDef,
    raw: &'a RawClip,
    asset: &'a Asset,
    curves: &[Curve],
) -> Result<Source<'a>> {
    let mut source = Source::new(raw, &asset.skeleton, curves)?;
    if let Some(velocity) = clip.velocity {
        ensure!(clip.root_motion.is_none(), Invalid, at "velocity", "give `root_motion` or `velocity`, not both");
        let is_sound = velocity.iter().all(|speed| speed.abs() <= f64::from(limits::MAGNITUDE));
        ensure!(is_sound, Invalid, at "velocity", "{velocity:?} is not a velocity");
    }
    if let Some(root) = &clip.root_motion {
        let joint = asset.find_bone(&root.joint).at("root_motion.joint")?;
        let axes = root.axes.as_deref().unwrap_or("xz").to_lowercase();
        let are_axes = axes.chars().all(|axis| "xyz".contains(axis));
        ensure!(are_axes, Invalid, at "root_motion.axes", "{axes:?} has letters other than x, y and z");
        ensure!(root.facing.is_none_or(|degrees| degrees.abs() <= 360.0), Invalid, at "root_motion.facing", "it must be from -360 to 360");
        source.extraction =
            Some(clip::extract(&source, joint, ['x', 'y', 'z'].map(|axis| axes.contains(axis)), root));
    }
    if let Some(seconds) = clip.close_loop {
        time::duration(seconds).at("close_loop")?;
        source.close_loop(seconds as f32);
    }
    if std::mem::take(&mut clip.velocity_from_feet) {
        clip.velocity = Some(velocity_from_feet(clip, &source, asset)?);
    }
    let mut plants = MarkerTrack::new().name("foot_plants");
    for (name, foot) in std::mem::take(&mut clip.foot_plants) {
        let foot = asset.find_bone(&foot).at("foot_plants")?;
        let times =
            clip::foot_plants(&source, foot, clip.looping.is_none_or(|looping| looping == Looping::Loop));
        plants.markers.extend(times.into_iter().map(|time| Marker::new(&name, time).key("footstep")));
    }
    clip.tracks.extend((!plants.markers.is_empty()).then_some(plants));
    Ok(source)
}

fn velocity_from_feet(clip: &ClipDef, source: &Source, asset: &Asset) -> Result<[f64; 3]> {
    let place = "velocity_from_feet";
    let is_alone = clip.velocity.is_none() && clip.root_motion.is_none();
    ensure!(is_alone, Invalid, at place, "it is for a clip with no `velocity` and no `root_motion`");
    ensure!(!clip.foot_plants.is_empty(), Invalid, at place, "it needs `foot_plants`, to know the feet");
    let feet = clip.foot_plants.values().map(|foot| asset.find_bone(foot)).collect::<Result<Vec<_>>>();
    let velocity = clip::velocity_from_feet(source, &feet.at("foot_plants")?);
    let is_sound = velocity.iter().all(|speed| speed.abs() <= f64::from(limits::MAGNITUDE));
    ensure!(is_sound, Invalid, at place, "the feet move at {velocity:?}, which is not a velocity");
    Ok(velocity)
}

fn reference(
    name: &str,
    time: f64,
    sources: &[Source],
    asset: &Asset,
    curves: &[Curve],
) -> Result<ExactPose> {
    let other;
    let source = match (sources.iter().find(|source| source.name == name), asset.find_clip(name)) {
        (Some(source), _) => source,
        (None, Ok(index)) => {
            other = Source::new(&asset.clips[index], &asset.skeleton, curves)?;
            &other
        }
        (None, Err(_)) => {
            let known =
                sources.iter().map(|source| source.name).chain(asset.clips.iter().map(|clip| &*clip.name));
            return Err(names::unknown("clip", name, known));
        }
    };
    let length = f64::from(source.length);
    ensure!(
        (0.0..=length + 1e-3).contains(&time),
        Invalid,
        "{time} s is outside {name:?}, which lasts {length} s"
    );
    Ok(source.whole_pose(time as f32, Side::After))
}
