//! FBX takes to clips. `ufbx` evaluates each node, with its pivots, layers and extrapolation, and the tracks
//! follow that.

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use ufbx::{AnimCurve, ExtrapolationMode};

use super::morph::BlendShape;
use crate::asset::resample::resample;
use crate::asset::{RawClip, Target, Track};
use crate::base::error::{Result, ensure};
use crate::base::exact::Exact;
use crate::base::limits;

/// The properties that bear on a transform: a node's, and then a layer's.
const PROPERTIES: [&str; 11] = [
    "Lcl Translation",
    "Lcl Rotation",
    "Lcl Scaling",
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationPivot",
    "RotationOrder",
    "ScalingOffset",
    "ScalingPivot",
    "Weight",
];
/// An error above this, in a quaternion's components or as a share of a translation or scale, gets a warning.
const NOTICEABLE: f64 = 2e-4;

/// The curves of each element that a take animates, by its id.
type Curves<'a> = HashMap<u32, Vec<&'a AnimCurve>>;

/// The clip runs over the take's range; if that is empty or past the limit, over its keys. Keys outside the
/// range are kept.
pub(super) fn read(
    take: &ufbx::AnimStack,
    scene: &ufbx::Scene,
    (joints, shapes): (&[Option<usize>], &[BlendShape]),
    budget: &mut usize,
) -> Result<(RawClip, Vec<String>)> {
    let curves = curves_of(take);
    let ([start, end], kept) = ranges(take, &curves)?;
    let layers = take.layers.iter().filter_map(|layer| curves.get(&layer.element.element_id));
    let weights: Vec<&AnimCurve> = layers.flatten().copied().collect();
    let (mut tracks, mut warnings) = (Vec::new(), Vec::new());
    if take.time_end - take.time_begin > limits::SECONDS {
        warnings.push(format!("its range is over {} s, so it runs over its keys", limits::SECONDS));
    }
    for node in scene.nodes.iter().filter(|_| !curves.is_empty()) {
        let Some(joint) = joints[node.element.typed_id as usize] else { continue };
        let mut driving = drivers(node).filter_map(|id| curves.get(&id)).peekable();
        if driving.peek().is_none() {
            continue;
        }
        let evaluate = |time| {
            let ufbx::Transform { translation: t, rotation: r, scale: s } =
                node.evaluate_transform(&take.anim, time);
            let rotation = DQuat::from_xyzw(r.x, r.y, r.z, r.w).normalize();
            Exact { translation: DVec3::new(t.x, t.y, t.z), rotation, scale: DVec3::new(s.x, s.y, s.z) }
        };
        let name = &*node.element.name;
        let resampled = corners(driving.flatten().chain(&weights).copied(), [start, end], kept, *budget)
            .and_then(|corners| resample(joint, evaluate, &corners, start, budget))
            .map_err(|error| error.about(format_args!("node {name:?}")))?;
        if resampled.error > NOTICEABLE {
            let error = resampled.error;
            warnings.push(format!(
                "node {name:?} changes too suddenly to follow, and for an instant is off by {error:.1e}"
            ));
        }
        tracks.extend(resampled.tracks);
    }
    for shape in shapes {
        let driving = take.layers.iter().flat_map(|layer| shape.drivers(layer.as_ref()));
        let mut driving = driving.flat_map(curves_in).peekable();
        if driving.peek().is_some() {
            let track = corners(driving.chain(weights.iter().copied()), [start, end], kept, *budget)
                .and_then(|corners| weight_track(shape, take, &corners, start, budget));
            tracks.push(track.map_err(|error| error.about(format_args!("blend shape {:?}", shape.curve)))?);
        }
    }
    let mut clip = RawClip::new(&*take.element.name, tracks).starting_at(start);
    clip.length = (end - start) as f32;
    Ok((clip, warnings))
}

fn weight_track(
    shape: &BlendShape,
    take: &ufbx::AnimStack,
    corners: &[f64],
    start: f64,
    budget: &mut usize,
) -> Result<Track> {
    // The weight rides in a translation's x. With 1 in y, its error counts against a whole shape.
    let evaluate = |time| {
        let weight = shape.weight(shape.channel.evaluate_blend_weight(&take.anim, time));
        Exact { translation: DVec3::new(weight, 1.0, 0.0), ..Exact::IDENTITY }
    };
    let [carrier, ..] = resample(0, evaluate, corners, start, budget)?.tracks;
    let values: Vec<f32> = carrier.values().iter().step_by(3).copied().collect();
    Track::new(Target::Curve(shape.curve.clone()), carrier.interpolation(), carrier.times(), values)
}

fn curves_in(property: &ufbx::AnimProp) -> impl Iterator<Item = &AnimCurve> {
    property.anim_value.curves.iter().flatten().map(AsRef::as_ref)
}

fn curves_of(take: &ufbx::AnimStack) -> Curves<'_> {
    let mut curves = Curves::new();
    let properties = take.layers.iter().flat_map(|layer| &layer.as_ref().anim_props);
    for property in properties.filter(|property| PROPERTIES.contains(&&*property.prop_name)) {
        curves.entry(property.element.element_id).or_default().extend(curves_in(property));
    }
    curves
}

/// The clip's range on the timeline, and the range of keys that is kept.
fn ranges(take: &ufbx::AnimStack, curves: &Curves) -> Result<([f64; 2], [f64; 2])> {
    let values = take.layers.iter().flat_map(|layer| &layer.as_ref().anim_values);
    let all = values.flat_map(|value| value.curves.iter().flatten()).map(AsRef::as_ref);
    let stated = take.time_end - take.time_begin;
    let is_usable = stated > 0.0 && stated <= limits::SECONDS;
    let [start, end] =
        if is_usable { [take.time_begin, take.time_end] } else { extent(all).unwrap_or([0.0; 2]) };
    let (length, most) = (end - start, limits::SECONDS);
    ensure!(length <= most, Limit, "it lasts {length} s; the limit is {most} s");
    let [first, last] = extent(curves.values().flatten().copied()).unwrap_or([start, end]);
    let spare = (most - length) / 2.0;
    Ok(([start, end], [first.clamp(start - spare, start), last.clamp(end, end + spare)]))
}

/// The times of the first and last keys.
fn extent<'a>(curves: impl Iterator<Item = &'a AnimCurve>) -> Option<[f64; 2]> {
    let times = curves.flat_map(|curve| &curve.keyframes).map(|key| key.time).filter(|time| time.is_finite());
    times.map(|time| [time; 2]).reduce(|[first, last], [time, _]| [first.min(time), last.max(time)])
}

/// The elements whose curves move a node: itself, and the helpers that hold the scales which reach it.
fn drivers(node: &ufbx::Node) -> impl Iterator<Item = u32> {
    let scaling = std::iter::successors(node.parent.as_deref(), |above| above.inherit_scale_node.as_deref());
    let helpers = scaling.map_while(|above| above.scale_helper.as_deref());
    [node].into_iter().chain(helpers).map(|node| node.element.element_id)
}

/// The times within `kept` at which any of the curves may bend or jump, with the clip's own ends.
fn corners<'a>(
    curves: impl Iterator<Item = &'a AnimCurve>,
    ends: [f64; 2],
    [first, last]: [f64; 2],
    budget: usize,
) -> Result<Vec<f64>> {
    let mut times = Vec::new();
    for curve in curves.filter(|curve| !is_flat(curve)) {
        let keys = || curve.keyframes.iter().map(|key| key.time);
        times.extend(keys());
        let (period, grid) =
            (curve.max_time - curve.min_time, curve.element.scene.metadata.ktime_second as f64);
        let sides = [
            (&curve.pre_extrapolation, curve.min_time - first, -1.0),
            (&curve.post_extrapolation, last - curve.max_time, 1.0),
        ];
        for (extrapolation, reach, direction) in sides.into_iter().filter(|_| period > 0.0) {
            if matches!(extrapolation.mode, ExtrapolationMode::Constant | ExtrapolationMode::Slope) {
                continue;
            }
            let most_laps = usize::try_from(extrapolation.repeat_count).unwrap_or(usize::MAX);
            // Laps that end before the range begins have no corner in it.
            let laps = (((reach - (last - first)) / period) as usize).max(1)
                ..=most_laps.min(libm::ceil(reach / period) as usize);
            let count = (laps.end().saturating_sub(*laps.start())).saturating_mul(curve.keyframes.len());
            ensure!(
                count.saturating_add(times.len()) / 16 <= budget,
                Limit,
                "a curve repeats {} times",
                laps.end()
            );
            for lap in laps {
                let is_mirrored = extrapolation.mode == ExtrapolationMode::Mirror && lap % 2 == 1;
                let within = |time| if is_mirrored { curve.min_time + curve.max_time - time } else { time };
                let repeated = keys().map(|time| within(time) + direction * period * lap as f64);
                // On the file's own grid, so that a frame at a seam reads the side that `ufbx` gives it.
                times.extend(repeated.map(|time| libm::round(time * grid) / grid));
            }
        }
    }
    if times.is_empty() {
        return Ok(vec![ends[0]]);
    }
    times.retain(|time| (first..=last).contains(time));
    times.extend(ends.into_iter().chain([first, last]));
    times.sort_unstable_by(f64::total_cmp);
    times.dedup();
    Ok(times)
}

fn is_flat(curve: &AnimCurve) -> bool {
    let is_level = |key: &ufbx::Keyframe| key.left.dy == 0.0 && key.right.dy == 0.0;
    curve.keyframes.iter().all(|key| key.value == curve.keyframes[0].value && is_level(key))
}
