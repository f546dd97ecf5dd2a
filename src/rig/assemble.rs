//! The quick half of building a rig: markers, slices, masks, the graph and the hashes.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::Xxh3;

use super::assets::CompiledAssets;
use super::measures::{Measures, matrices};
use super::reflections::played_tracks;
use super::{Parts, Rig, bounds, mesh_rules};
use crate::asset::{Curve, Mesh, Skeleton};
use crate::base::error::{At, Result, ensure, error};
use crate::base::ids::ClipId;
use crate::base::tag::Tag;
use crate::base::{limits, names, time};
use crate::clip::keys::Keys;
use crate::clip::{ClipInfo, RootTrack};
use crate::def::{Mask, RigDef};
use crate::graph::{self, Library, MaskInfo};
use crate::modifier;
use crate::pose::{Plans, PoseTables, SkinLayout, Spread, Window};
use crate::recipe::Wire;

/// `other_clips` are names that an unknown clip may be a slip for.
pub(super) fn assemble(def: RigDef, assets: CompiledAssets, other_clips: &[&str]) -> Result<Rig> {
    let CompiledAssets {
        skeleton,
        skins,
        mut meshes,
        images,
        measures,
        curves,
        layout,
        keys,
        clips: compiled,
        mut warnings,
    } = assets;
    let shown_by = mesh_rules::apply(&def.meshes, &mut meshes)?;
    let images = mesh_rules::used_images(&mut meshes, &images);
    let morph_curves = morph_curves(&meshes, &curves)?;
    let (clips, windows, spreads) = describe_clips(&def, &keys, compiled, layout.rotation_groups)?;

    ensure!(def.masks.len() <= limits::MASKS, Limit, at "masks", "the limit is {} masks", limits::MASKS);
    let modifiers = modifier::compile(&def.modifiers, &skeleton, &layout, &curves)?;
    let measures = measures.unwrap_or_else(|| Measures::new(&def, &skeleton, &skins, &meshes, &modifiers));
    let feet = modifiers.feet().map_or(0, |feet| feet.legs.len());
    ensure!(measures.soles.len() == feet, Invalid, "its soles are not those of its {feet} feet");
    let (mut masks, mut packed_masks) = (Vec::<MaskInfo>::new(), Vec::new());
    for (index, mask) in def.masks.iter().enumerate() {
        let (place, name) = (format!("masks[{index}]"), mask.name.clone());
        ensure!(masks.iter().all(|other| other.name != name), Invalid, at place, "two masks are named {name:?}");
        let (joints, curves) = mask_weights(mask, &skeleton, &curves).at(place)?;
        packed_masks.push(layout.pack_mask(&joints, &curves));
        masks.push(MaskInfo { name, root: joints[measures.root], joints });
    }

    let skin_layout = SkinLayout::new(&skins);
    let boxes_without_repeats =
        bounds::without_repeats(&measures.boxes, &skin_layout, matrices(&skeleton, &skins));
    let plans = Plans::new(&skeleton, &skin_layout, &layout, &vec![1.0; skeleton.joints().len()]);
    let tables = PoseTables {
        modifiers,
        layout,
        keys,
        spreads,
        clips: windows,
        masks: packed_masks,
        skins: skin_layout,
        plans,
    };
    let pose_hash = pose_hash(&tables, &skeleton);
    let pose_tag = Tag::of(pose_hash);
    let library = Library {
        clips: &clips,
        masks: &masks,
        modifiers: &tables.modifiers,
        skeleton: &skeleton,
        tag: pose_tag,
        other_clips,
    };
    let (graph, schema) = graph::compile(&def, &library, &mut warnings)?;
    let (warnings, warning_places) =
        warnings.into_iter().map(|warning| (warning.text, warning.place)).unzip();
    let wire = Wire::new(
        tables.clips.iter().map(|clip| (clip.end - clip.start, clip.is_delta)),
        masks.len(),
        &tables.modifiers,
        pose_tag,
    );
    Ok(Rig(Arc::new(Parts {
        humanoid: OnceLock::new(),
        def,
        skeleton,
        skins,
        boxes_without_repeats,
        meshes,
        shown_by,
        morph_curves,
        images,
        measures,
        curves,
        clips,
        masks,
        tables,
        wire,
        graph,
        schema,
        pose_hash,
        pose_tag,
        warnings,
        warning_places,
    })))
}

/// The built-in clips, the definition's and their slices; where each is in the keys; and the spread of each set of keys.
fn describe_clips(
    def: &RigDef,
    keys: &[Keys],
    compiled: Vec<(f64, Option<RootTrack>)>,
    rotation_groups: usize,
) -> Result<(Vec<ClipInfo>, Vec<Window>, Vec<Spread>)> {
    let is_delta = |keys_at: usize| match keys_at.checked_sub(ClipId::BUILT_IN) {
        Some(index) => def.clips[index].additive.is_some(),
        None => keys_at == ClipId::NO_CHANGE.index(),
    };
    let spreads = Spread::of_all(keys, is_delta, rotation_groups);
    let window = |keys_at: usize| Window {
        keys: keys_at,
        start: 0.0,
        end: keys[keys_at].times.length(),
        is_delta: is_delta(keys_at),
        centres: spreads[keys_at].centres,
        sides: spreads[keys_at].sides,
    };
    let mut windows = vec![window(0), window(1)];
    let mut clips = vec![ClipInfo::new("@rest", 0, false), ClipInfo::new("@no_change", 0, true)];
    for (index, (clip, (error, root))) in def.clips.iter().zip(compiled).enumerate() {
        let whole = window(ClipId::BUILT_IN + index);
        let mut info = ClipInfo {
            looping: clip.looping,
            root: root.map(Arc::new),
            bytes: keys[whole.keys].bytes(),
            error,
            ..ClipInfo::new(&clip.name, time::key_ticks(whole.end), whole.is_delta)
        };
        info.mark(&played_tracks(clip)).at(format_args!("clips[{index}].tracks"))?;
        windows.push(whole);
        clips.push(info);
    }
    add_slices(&mut clips, &mut windows)?;
    Ok((clips, windows, spreads))
}

/// For each mesh, the curve of each of its morph targets.
fn morph_curves(meshes: &[Mesh], curves: &[Curve]) -> Result<Vec<Vec<usize>>> {
    let known: HashMap<&str, usize> = curves.iter().map(|curve| &*curve.name).zip(0..).collect();
    let find = |name: &str| {
        known.get(name).copied().ok_or_else(|| error!(Invalid, "morph target {name:?} has no curve"))
    };
    meshes.iter().map(|mesh| mesh.morphs.iter().map(|morph| find(&morph.curve)).collect()).collect()
}

/// Appends the slices, and checks that every clip has a name of its own.
fn add_slices(clips: &mut Vec<ClipInfo>, windows: &mut Vec<Window>) -> Result<()> {
    let mut taken = HashSet::new();
    for index in ClipId::BUILT_IN..clips.len() {
        let place = format!("clips[{}]", index - ClipId::BUILT_IN);
        let source = clips[index].clone();
        let slices = source.regions().iter().filter(|region| region.slice.is_some());
        for name in slices.clone().map(|region| &region.name).chain([&source.name]) {
            ensure!(!name.is_empty(), Invalid, at place, "a clip needs a name");
            ensure!(taken.insert(name.clone()), Invalid, at place, "two clips or slices are named {name:?}");
        }
        for region in slices {
            ensure!(
                clips.len() < limits::CLIPS + ClipId::BUILT_IN,
                Limit,
                "the limit is {} clips",
                limits::CLIPS
            );
            windows.push(Window { start: region.start as f32, end: region.end as f32, ..windows[index] });
            clips.push(source.slice(region));
        }
    }
    Ok(())
}

/// The weight of each joint, and of each curve.
fn mask_weights(mask: &Mask, skeleton: &Skeleton, curves: &[Curve]) -> Result<(Vec<f32>, Vec<f32>)> {
    let checked = |name: &str, weight: f64| {
        ensure!(
            (0.0..=1.0).contains(&weight),
            Invalid,
            "the weight of {name:?} is {weight}; it must be from 0 to 1"
        );
        Ok(weight as f32)
    };
    let mut given = vec![None; skeleton.joints().len()];
    for (name, &weight) in &mask.subtrees {
        given[skeleton.find(name).at("subtrees")?] = Some(checked(name, weight).at("subtrees")?);
    }
    let mut joints: Vec<f32> = Vec::new();
    for (joint, given) in skeleton.joints().iter().zip(given) {
        joints.push(given.or(joint.parent.map(|parent| joints[parent])).unwrap_or(0.0));
    }
    for (name, &weight) in &mask.joints {
        joints[skeleton.find(name).at("joints")?] = checked(name, weight).at("joints")?;
    }
    let mut weights = vec![0.0; curves.len()];
    for (name, &weight) in &mask.curves {
        let curve = names::find("curve", name, curves.iter().map(|curve| &*curve.name)).at("curves")?;
        weights[curve] = checked(name, weight).at("curves")?;
    }
    Ok((joints, weights))
}

/// Covers all that decides the joints of a recipe.
fn pose_hash(tables: &PoseTables, skeleton: &Skeleton) -> u64 {
    let mut hasher = Xxh3::new();
    let mut write = |words: &[u32]| {
        hasher.update(&(words.len() as u64).to_le_bytes());
        if cfg!(target_endian = "little") {
            hasher.update(bytemuck::cast_slice(words));
        } else {
            words.iter().for_each(|word| hasher.update(&word.to_le_bytes()));
        }
    };
    let number = |index: Option<usize>| index.map_or(u32::MAX, |index| index as u32);
    for (joint, places) in skeleton.joints().iter().zip(&tables.layout.places) {
        write(&[joint.parent, places.translation, places.rotation, places.scale].map(number));
    }
    write(bytemuck::cast_slice(&tables.layout.base));
    write(bytemuck::cast_slice(&tables.layout.folds));
    tables.keys.iter().for_each(|keys| keys.hash(&mut write));
    for clip in &tables.clips {
        write(&[clip.keys as u32, clip.start.to_bits(), clip.end.to_bits(), clip.is_delta.into()]);
    }
    tables.masks.iter().for_each(|mask| write(bytemuck::cast_slice(mask)));
    if !tables.modifiers.is_empty() {
        write(&tables.modifiers.signature);
    }
    hasher.digest()
}
