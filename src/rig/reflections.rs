//! What `mirror` does to a clip's definition.

use std::collections::HashMap;

use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::def::{ClipDef, MarkerTrack};
use crate::humanoid::words::other_side;

/// A clip's markers and regions. In a reflection, those that name a side name the other.
pub(super) fn played_tracks(clip: &ClipDef) -> Vec<MarkerTrack> {
    let mut tracks = clip.tracks.clone();
    for track in tracks.iter_mut().filter(|_| clip.mirror) {
        let markers = track.markers.iter_mut().map(|marker| (&mut marker.name, &mut marker.key));
        for (name, key) in
            markers.chain(track.regions.iter_mut().map(|region| (&mut region.name, &mut region.key)))
        {
            (*name, *key) = (other_side(name), key.as_deref().map(other_side));
        }
    }
    tracks
}

/// Gives each mirrored clip whose `source` is another of the list that one's settings. Returns, by the index of each
/// such clip, the name of the one that it finally comes from.
pub(super) fn derive_reflections(clips: &mut [ClipDef]) -> Result<HashMap<usize, String>> {
    let written = clips.to_vec();
    let by_name: HashMap<&str, &ClipDef> = written.iter().map(|clip| (clip.name.as_str(), clip)).collect();
    let original = |clip: &ClipDef| {
        let source = clip
            .source
            .as_deref()
            .filter(|&source| clip.mirror && clip.file.is_none() && source != clip.name);
        by_name.get(source?).copied()
    };
    let mut derived = HashMap::new();
    for (index, clip) in clips.iter_mut().enumerate() {
        let line: Vec<&ClipDef> =
            std::iter::successors(original(clip), |clip| original(clip)).take(limits::DEPTH).collect();
        let place = format!("clips[{index}].source");
        ensure!(line.len() < limits::DEPTH, Invalid, at place, "these clips are each other's reflections, in a ring");
        for &other in &line {
            *clip = reflection(clip, other);
            derived.insert(index, other.name.clone());
        }
    }
    Ok(derived)
}

/// `clip`, with what it leaves unsaid taken from the one that it reflects.
fn reflection(clip: &ClipDef, original: &ClipDef) -> ClipDef {
    let (clip, mut other) = (clip.clone(), original.clone());
    // Two slices cannot share a name, so only those that have a side are made again.
    let regions = other.tracks.iter_mut().flat_map(|track| &mut track.regions);
    regions.for_each(|region| {
        region.slice = region.slice.filter(|_| clip.mirror && other_side(&region.name) != region.name)
    });
    let has_travel = clip.root_motion.is_some() || clip.velocity.is_some() || clip.velocity_from_feet;
    let travel = if has_travel { &clip } else { original };
    ClipDef {
        name: clip.name.clone(),
        // In a file of its own, a clip with no `source` may be the only one there, whatever its name.
        source: other.source.or(other.file.is_none().then_some(other.name)),
        mirror: clip.mirror != other.mirror,
        trim: clip.trim.or(other.trim),
        close_loop: clip.close_loop.or(other.close_loop),
        looping: clip.looping.or(other.looping),
        additive: clip.additive.clone().or(other.additive),
        root_motion: travel.root_motion.clone(),
        velocity: travel.velocity,
        velocity_from_feet: travel.velocity_from_feet,
        foot_plants: other.foot_plants.into_iter().chain(clip.foot_plants.clone()).collect(),
        tracks: [clip.tracks.clone(), other.tracks].concat(),
        retarget: clip.retarget.or(other.retarget),
        ..other
    }
}
