//! The slow half of building a rig: gathering its clips from their files and compiling them.

use std::borrow::Cow;
use std::collections::HashSet;

use super::clip_list::{self, ClipList};
use super::fetch::{self, Fetched, Fetcher};
use super::inheritance::{Inheritance, Lender};
use super::joint_names::Cast;
use super::measures::Measures;
use super::modifier_axes::AxisFinder;
use super::modifier_joints::JointFinder;
use super::references::References;
use super::travel::Setting;
use crate::asset::{Asset, Curve, Image, Mesh, RawClip, Skeleton, Skin, Target};
use crate::base::error::{At, Error, Result, ensure, error};
use crate::base::limits;
use crate::base::store::Store;
use crate::base::warning::Warning;
use crate::clip::keys::Keys;
use crate::clip::{self, ExactPose, Layout, RootTrack, Source};
use crate::def::{ClipDef, RigDef};
use crate::humanoid::tree::Tree;
use crate::modifier::chains;
use crate::retarget::{self, Body, Mirror};

const DEFAULT_TOLERANCE: f64 = 5e-4;

/// All of a rig that comes from its assets. A baked file holds this and the definition.
pub(super) struct CompiledAssets {
    pub skeleton: Skeleton,
    pub skins: Vec<Skin>,
    pub meshes: Vec<Mesh>,
    pub images: Vec<Image>,
    /// From a baked rig that has left its meshes out.
    pub measures: Option<Measures>,
    pub curves: Vec<Curve>,
    pub layout: Layout,
    /// The rest pose, no change, and then one for each of the definition's `clips`.
    pub keys: Vec<Keys>,
    /// For each of the definition's `clips`: its largest error and its travel.
    pub clips: Vec<(f64, Option<RootTrack>)>,
    pub warnings: Vec<Warning>,
}

/// Also completes `def`: afterwards its `clips` list every clip, with any foot plants among their markers, and its
/// masks and modifiers name the asset's own joints. Returns too the names of all the clips that it could have had.
pub(super) fn compile(
    def: &mut RigDef,
    asset: &Asset,
    inheritance: &Inheritance,
    store: Store,
) -> Result<(CompiledAssets, Vec<String>)> {
    asset.check_skins()?;
    asset.check_meshes()?;
    super::mesh_rules::check(&def.meshes, &asset.meshes)?;
    let tolerance = def.tolerance.unwrap_or(DEFAULT_TOLERANCE);
    ensure!((1e-7..=0.1).contains(&tolerance), Invalid, at "tolerance", "{tolerance} is not between 1e-7 and 0.1");
    let mut list = clip_list::complete(def, asset, inheritance, store)?;
    let mut warnings: Vec<Warning> =
        asset.warnings.iter().map(|text| Warning::about("asset", text)).collect();
    for file in &list.files.files {
        let quoted = |text| Warning::about(&file.place, format!("{}: {text}", file.path.display()));
        warnings.extend(file.asset.warnings.iter().map(quoted));
    }
    warnings.append(&mut list.warnings);
    let asset = &*with_scale_helpers(asset, &def.clips, &list)?;

    let lent =
        |(&file, lender): (&usize, &Lender)| Cast::new(&list.files.files[file].asset, &lender.humanoid);
    let lenders: Vec<Cast> = list.lenders.iter().zip(&inheritance.lenders).map(lent).collect();
    let cast = Cast::new(asset, &def.humanoid);
    let lenders: Vec<&Cast> = lenders.iter().collect();
    def.masks.iter_mut().for_each(|mask| cast.adopt_mask(mask, &lenders));
    JointFinder { cast: &cast, lenders: &lenders }.complete(&mut def.modifiers)?;
    let modified = chains::written_channels(&def.modifiers, &asset.skeleton)?;
    let is_retargeted = def.clips.iter().any(|clip| clip.retarget.is_some());
    let is_mirrored =
        def.clips.iter().any(|clip| clip.mirror && (clip.retarget.is_none() || clip.additive.is_some()));
    if is_retargeted || !def.humanoid.is_empty() {
        let at_asset = |error: Error| if error.place().is_empty() { error.at("asset") } else { error };
        warnings.extend(
            fetch::doubts(cast.humanoid().map_err(at_asset)?).map(|doubt| Warning::at("asset", &doubt)),
        );
    }
    // A baked rig has no file to say so.
    def.humanoid = crate::humanoid::corrected(&asset.humanoid, &def.humanoid);
    let tree = (is_retargeted || is_mirrored || !def.modifiers.is_empty()).then(|| Tree::of(asset));
    let body = tree.as_ref().and_then(|tree| Some(Body::new(asset, tree, cast.humanoid().ok()?)));
    if is_retargeted && body.as_ref().is_some_and(|body| body.turn_upright().is_some()) {
        let cause = "another axis than +Y is up in it, and so in its retargeted clips; `import: (up: ..)` stands it up";
        warnings.push(Warning::at("asset", cause));
    }
    let mirror = tree.as_ref().filter(|_| is_mirrored).map(|tree| Mirror::new(tree, body.as_ref()));

    let fetcher =
        Fetcher { list: &list, cast: &cast, lenders: &lenders, body: body.as_ref(), mirror: mirror.as_ref() };
    let mut fetched = fetcher.all(&mut def.clips)?;
    fetched.iter_mut().for_each(|clip| warnings.append(&mut clip.warnings));
    if !def.modifiers.is_empty() {
        let clips = fetched.iter().map(|clip| &clip.raw).chain(&asset.clips);
        let mut axes = AxisFinder::new(&asset.skeleton, body.as_ref(), clips);
        axes.complete(&mut def.modifiers)?;
        warnings.append(&mut axes.warnings);
    }
    let mut assets = compile_clips(&mut def.clips, &fetched, &fetcher, &modified, tolerance)?;
    assets.warnings.splice(..0, warnings);
    let others =
        [asset].into_iter().chain(lenders.iter().map(|lender| lender.asset)).flat_map(|asset| &asset.clips);
    Ok((assets, others.map(|clip| clip.name.clone()).collect()))
}

/// The asset, with the scale helpers that the clips which are copied need.
fn with_scale_helpers<'a>(asset: &'a Asset, clips: &[ClipDef], list: &ClipList) -> Result<Cow<'a, Asset>> {
    let mut asset = Cow::Borrowed(asset);
    for (clip, take) in clips.iter().zip(&list.takes).filter(|(clip, _)| clip.retarget.is_none()) {
        let Some(other) = take.file.map(|file| &list.files.files[file].asset) else { continue };
        let completed = retarget::with_scale_helpers(&asset, other, &clip.joint_names).at(&take.place)?;
        asset = completed.map_or(asset, Cow::Owned);
    }
    Ok(asset)
}

fn compile_clips(
    clips: &mut [ClipDef],
    fetched: &[Fetched],
    fetcher: &Fetcher,
    modified: &[[bool; 3]],
    tolerance: f64,
) -> Result<CompiledAssets> {
    let (asset, takes) = (fetcher.cast.asset, &fetcher.list.takes);
    let curves = gather_curves(asset, fetched.iter().map(|clip| &clip.raw))?;
    let rest = ExactPose::rest(&asset.skeleton, &curves);
    let (mut sources, mut roots) = (Vec::new(), Vec::new());
    for ((clip, Fetched { raw, retargeted, .. }), take) in clips.iter_mut().zip(fetched).zip(takes) {
        let mut follow = || {
            let mut source = Source::new(raw, &asset.skeleton, &curves)?;
            let setting = Setting {
                cast: fetcher.cast,
                others: fetcher.lenders,
                mirror: fetcher.mirror.filter(|_| clip.mirror),
            };
            let root = match retargeted {
                None => setting.follow(clip, raw, &mut source)?,
                Some(retargeted) => {
                    // Its joints have closed their loop already, but its curves have not.
                    clip.close_loop.into_iter().for_each(|seconds| source.close_loop(seconds as f32));
                    retargeted.travel.clone()
                }
            };
            Ok((source, root))
        };
        let (source, root) = follow().map_err(|error| fetch::about_clip(error, clip)).at(&take.place)?;
        sources.push(source);
        roots.push(root);
    }
    for (index, (clip, fetched)) in clips.iter().zip(fetched).enumerate() {
        let poses = References { sources: &sources, asset, curves: &curves, mirror: fetcher.mirror };
        let reference = poses.of(index, clip, fetched).at(format_args!("clips[{index}].additive"))?;
        sources[index].reference = reference;
    }
    let compiled = clip::compile(&sources, &rest, asset, modified, tolerance)?;
    let (keys, errors): (Vec<Keys>, Vec<f64>) = compiled.clips.into_iter().unzip();
    Ok(CompiledAssets {
        skeleton: asset.skeleton.clone(),
        skins: asset.skins.clone(),
        meshes: asset.meshes.clone(),
        images: asset.images.clone(),
        measures: None,
        layout: compiled.layout,
        keys: [compiled.rest, compiled.no_change].into_iter().chain(keys).collect(),
        clips: errors.into_iter().zip(roots).collect(),
        curves,
        warnings: compiled.warnings,
    })
}

fn gather_curves<'a>(asset: &'a Asset, clips: impl Iterator<Item = &'a RawClip>) -> Result<Vec<Curve>> {
    let animated = asset.clips.iter().chain(clips).flat_map(|clip| &clip.tracks).filter_map(|track| {
        match track.target() {
            Target::Curve(name) => Some(Curve::new(name, 0.0)),
            _ => None,
        }
    });
    let morphs = asset.meshes.iter().flat_map(|mesh| &mesh.morphs).map(|morph| Curve::new(&morph.curve, 0.0));
    let mut seen = HashSet::new();
    let curves: Vec<Curve> = asset
        .curves
        .iter()
        .cloned()
        .chain(animated)
        .chain(morphs)
        .filter(|c| seen.insert(c.name.clone()))
        .collect();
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
