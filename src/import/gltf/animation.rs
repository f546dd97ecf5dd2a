//! Animations to clips, and morph targets to curves.

use std::collections::HashSet;
use std::sync::Arc;

use super::accessor::AccessorReader;
use super::document::{Channel, Document, Sampler};
use super::item;
use super::nodes::Nodes;
use crate::asset::{Asset, Curve, Interpolation, RawClip, Target, Track};
use crate::base::error::{At, Error, Result, ensure, error};
use crate::base::limits;

pub(super) fn read_all(
    document: &Document,
    nodes: &Nodes,
    curves: &[Vec<Curve>],
    reader: &mut AccessorReader,
    asset: &mut Asset,
) -> Result<()> {
    for (index, animation) in document.animations.iter().enumerate() {
        let name = animation.name.clone().unwrap_or_default();
        let about =
            |error: Error| if name.is_empty() { error } else { error.about(format_args!("clip {name:?}")) };
        let place = |channel: usize| format!("animations[{index}].channels[{channel}]");
        let mut all_times = Vec::new();
        for (number, channel) in animation.channels.iter().enumerate() {
            let sampler = item(&animation.samplers, channel.sampler, "sampler");
            all_times.push(
                sampler
                    .and_then(|sampler| reader.floats(sampler.input, &[1]))
                    .at(place(number))
                    .map_err(about)?,
            );
        }
        // Keys at a timecode of many hours would make a clip that is nearly all wait.
        let keys = || all_times.iter().flatten().copied().filter(|time| time.is_finite());
        let is_late = keys().any(|time| f64::from(time) > limits::SECONDS);
        let start = if is_late { keys().fold(f32::MAX, f32::min) } else { 0.0 };

        let (mut tracks, mut skipped, mut last_skipped_key) = (Vec::new(), 0, 0.0_f32);
        for (number, (channel, times)) in animation.channels.iter().zip(&all_times).enumerate() {
            let times: Arc<[f32]> = times.iter().map(|time| time - start).collect();
            let before = tracks.len();
            for targets in targets(channel, document, nodes, curves) {
                let sampler = &animation.samplers[channel.sampler];
                tracks
                    .extend(read_tracks(sampler, &times, targets, reader).at(place(number)).map_err(about)?);
            }
            if tracks.len() == before {
                skipped += 1;
                // A channel on a mesh with no morph targets still tells how long the clip is.
                let last = times.last().filter(|_| channel.target.property().is_some());
                last_skipped_key = last.map_or(last_skipped_key, |time| time.max(last_skipped_key));
            }
        }
        if skipped > 0 {
            asset.warnings.push(format!(
                "clip {name:?}: left out {skipped} channels that move no joint or morph weight"
            ));
        }
        let mut clip = RawClip::new(&name, tracks).starting_at(start.into());
        clip.length = clip.length.max(last_skipped_key);
        if let [first @ ..0.0, last] = clip.key_range() {
            asset.warnings.push(format!(
                "clip {name:?} has keys before 0 s, which play only with `trim: ({first}, {last})`"
            ));
        }
        asset.clips.push(clip);
    }
    Ok(())
}

/// For each node, a curve for each morph target of its mesh.
pub(super) fn morph_curves(document: &Document) -> Result<Vec<Vec<Curve>>> {
    let mut taken = HashSet::new();
    let mut all = Vec::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let mut curves = Vec::new();
        if let Some(mesh) = node.mesh {
            let mesh = item(&document.meshes, mesh, "mesh").at(format_args!("nodes[{index}].mesh"))?;
            let owner = node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("node{index}"));
            let defaults = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
            for target in
                0..mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
            {
                let label =
                    mesh.extras["targetNames"][target].as_str().map_or(target.to_string(), str::to_owned);
                let mut name = format!("{owner}.{label}");
                while !taken.insert(name.clone()) {
                    name = format!("{name}.{}", taken.len());
                }
                ensure!(
                    taken.len() <= limits::CURVES,
                    Limit,
                    "the limit is {} morph targets",
                    limits::CURVES
                );
                curves.push(Curve::new(name, defaults.get(target).copied().unwrap_or(0.0)));
            }
        }
        all.push(curves);
    }
    Ok(all)
}

/// What a channel animates: for each node that it reaches, the targets that share its output.
fn targets(channel: &Channel, document: &Document, nodes: &Nodes, curves: &[Vec<Curve>]) -> Vec<Vec<Target>> {
    let weights = |node: usize, property: &str| -> Vec<Target> {
        let chosen = match property.strip_prefix("weights") {
            Some("") => Some(&curves[node][..]),
            Some(rest) => rest
                .strip_prefix('/')
                .and_then(|one| curves[node].get(one.parse::<usize>().ok()?))
                .map(std::slice::from_ref),
            None => None,
        };
        chosen.unwrap_or_default().iter().map(|curve| Target::Curve(curve.name.clone())).collect()
    };
    match (channel.target.property(), channel.target.pointer_into("/meshes/")) {
        (Some((node, "translation")), _) => vec![vec![Target::Translation(nodes.joint(node))]],
        (Some((node, "rotation")), _) => vec![vec![Target::Rotation(nodes.joint(node))]],
        (Some((node, "scale")), _) => vec![vec![Target::Scale(nodes.joint(node))]],
        (Some((node, property)), _) => vec![weights(node, property)],
        // A mesh's weights are those of the nodes that have none of their own.
        (None, Some((mesh, property))) => {
            let users = document
                .nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.mesh == Some(mesh) && node.weights.is_none());
            users.map(|(node, _)| weights(node, property)).collect()
        }
        (None, None) => Vec::new(),
    }
}

/// A track for each target. Several targets share an output, interleaved.
fn read_tracks(
    sampler: &Sampler,
    times: &Arc<[f32]>,
    targets: Vec<Target>,
    reader: &mut AccessorReader,
) -> Result<Vec<Track>> {
    let interpolation = match sampler.interpolation.as_deref().map(str::to_ascii_uppercase).as_deref() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::CubicSpline,
        Some(other) => return Err(error!(Invalid, "{other:?} is not LINEAR, STEP or CUBICSPLINE")),
    };

    let Some(width) = targets.first().map(Target::width) else { return Ok(Vec::new()) };
    let values = reader.floats(sampler.output, &[width])?;
    let count = targets.len();
    ensure!(
        values.len() % count == 0,
        Invalid,
        "{} weights do not divide among {count} morph targets",
        values.len()
    );
    let tracks = targets.into_iter().enumerate().map(|(index, target)| {
        let values: Vec<f32> = values.iter().skip(index).step_by(count).copied().collect();
        Track::new(target, interpolation, times.clone(), values)
    });
    tracks.collect()
}
