//! Animations to clips, and morph targets to curves.

use std::collections::HashSet;
use std::sync::Arc;

use super::accessor::Reader;
use super::document::{Animation, Channel, Document};
use super::item;
use super::nodes::Nodes;
use crate::error::{At, Result, ensure, error};
use crate::{Asset, Curve, Interpolation, RawClip, Target, Track, limits};

pub(super) fn read_all(
    document: &Document,
    nodes: &Nodes,
    reader: &mut Reader,
    asset: &mut Asset,
) -> Result<()> {
    let curves = morph_curves(document)?;
    for (index, animation) in document.animations.iter().enumerate() {
        let name = animation.name.clone().unwrap_or_default();
        let (mut tracks, mut skipped, mut last_skipped_key) = (Vec::new(), 0, 0.0);
        for (place, channel) in animation.channels.iter().enumerate() {
            let place = format_args!("animations[{index}].channels[{place}]");
            let targets = targets(channel, nodes, &curves);
            let (times, read) =
                read_channel(animation, channel, targets, reader).at(place).map_err(|error| {
                    if name.is_empty() { error } else { error.about(format_args!("clip {name:?}")) }
                })?;
            if read.is_empty() {
                skipped += 1;
                // A channel on a mesh with no morph targets still tells how long the clip is.
                let is_on_node = channel.target.property().is_some();
                last_skipped_key = times
                    .last()
                    .filter(|_| is_on_node)
                    .map_or(last_skipped_key, |time| time.max(last_skipped_key));
            }
            tracks.extend(read);
        }
        if skipped > 0 {
            asset.warnings.push(format!(
                "clip {name:?}: left out {skipped} channels that move no joint or morph weight"
            ));
        }
        if tracks.iter().any(|track| track.times()[0] < 0.0) {
            asset.warnings.push(format!("clip {name:?} has keys before 0 s, which are never played"));
        }
        let clip = RawClip::new(name, tracks);
        asset.clips.push(RawClip { length: clip.length.max(last_skipped_key), ..clip });
    }
    asset.curves = curves.into_iter().flatten().collect();
    Ok(())
}

/// For each node, a curve for each morph target of its mesh.
fn morph_curves(document: &Document) -> Result<Vec<Vec<Curve>>> {
    let mut taken = HashSet::new();
    let mut all = Vec::new();
    for (index, node) in document.nodes.iter().enumerate() {
        let mut curves = Vec::new();
        if let Some(mesh) = node.mesh {
            let mesh = item(&document.meshes, mesh, "mesh").at(format_args!("nodes[{index}].mesh"))?;
            let owner = node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("node{index}"));
            let defaults = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
            for target in 0..mesh.primitives.first().map_or(0, |primitive| primitive.targets.len()) {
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

fn targets(channel: &Channel, nodes: &Nodes, curves: &[Vec<Curve>]) -> Vec<Target> {
    match channel.target.property() {
        Some((node, "translation")) => vec![Target::Translation(nodes.joint(node))],
        Some((node, "rotation")) => vec![Target::Rotation(nodes.joint(node))],
        Some((node, "scale")) => vec![Target::Scale(nodes.joint(node))],
        Some((node, "weights")) => {
            curves[node].iter().map(|curve| Target::Curve(curve.name.clone())).collect()
        }
        _ => Vec::new(),
    }
}

/// The key times, and a track for each target. Several targets share an output, interleaved.
fn read_channel(
    animation: &Animation,
    channel: &Channel,
    targets: Vec<Target>,
    reader: &mut Reader,
) -> Result<(Arc<[f32]>, Vec<Track>)> {
    let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
    let interpolation = match sampler.interpolation.as_deref().map(str::to_ascii_uppercase).as_deref() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::CubicSpline,
        Some(other) => return Err(error!(Invalid, "{other:?} is not LINEAR, STEP or CUBICSPLINE")),
    };
    let times: Arc<[f32]> = reader.floats(sampler.input, &[1])?.into();
    let Some(width) = targets.first().map(Target::width) else { return Ok((times, Vec::new())) };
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
    let tracks = tracks.collect::<Result<_>>()?;
    Ok((times, tracks))
}
