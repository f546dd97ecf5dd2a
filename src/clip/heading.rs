//! The way that a body faces through a clip, even while it rolls, flips or lies down.
//!
//! Upright, its heading is its twist about +Y from the rest pose. That twist means less as it tips over, and upside
//! down it spins wildly. There the heading follows only the turning about +Y from frame to frame, and what that
//! has drifted by when the body is upright again is spread over the tumble.

use std::f64::consts::TAU;
use std::ops::Range;

use glam::{DAffine3, DVec3};

use crate::base::exact::{axis_pairs, tilt_cosine};

/// The cosine of the largest tilt that counts as upright: 50 degrees.
const UPRIGHT: f64 = 0.64;
/// The cosine of a tilt at which twist cannot be trusted even for a first guess: 135 degrees.
const UPSIDE_DOWN: f64 = -0.7;
/// The cosine of the tilt, 5 degrees, within which a clip ends as it began.
const SAME_TILT: f64 = 0.996;

/// The heading of each of a joint's model matrices, in radians and not wrapped.
pub(super) fn follow(models: &[DAffine3], rest: &DAffine3) -> Vec<f64> {
    let least_tilted = models.iter().max_by(|a, b| tilt_cosine(a, rest).total_cmp(&tilt_cosine(b, rest)));
    // A body that swims or crawls throughout is measured against its least tilted frame.
    let (reference, offset) = match least_tilted {
        Some(model) if tilt_cosine(model, rest) < UPRIGHT => (model, reference_heading(model, models, rest)),
        _ => (rest, 0.0),
    };
    let is_upright = |frame: usize| tilt_cosine(&models[frame], reference) >= UPRIGHT;
    let first = (0..models.len()).find(|&frame| is_upright(frame)).unwrap_or(0);
    let (mut headings, mut last) = (vec![0.0; models.len()], first);
    for frame in first..models.len() {
        let before = if frame > first { headings[frame - 1] } else { 0.0 };
        let is_tumbling = frame > first && !(is_upright(frame) && last + 1 == frame);
        headings[frame] =
            if is_tumbling { before + twist(&models[frame], &models[frame - 1]) } else { before };
        if is_upright(frame) {
            let wanted = twist(&models[frame], reference) + offset;
            rejoin(models, &mut headings, last..frame, wanted);
            last = frame;
        }
    }
    for frame in (0..first).rev() {
        headings[frame] = headings[frame + 1] - twist(&models[frame + 1], &models[frame]);
    }
    // A loop that ends lying as it began must not veer by the drift.
    let end = models.len() - 1;
    if last < end && tilt_cosine(&models[end], &models[0]) >= SAME_TILT {
        let wanted = headings[0] + twist(&models[end], &models[0]);
        rejoin(models, &mut headings, last..end, wanted);
    }
    headings
}

/// Brings the heading at `frames.end` to `wanted`, by a little at each frame on the way, as the body tilts.
fn rejoin(models: &[DAffine3], headings: &mut [f64], frames: Range<usize>, wanted: f64) {
    let gap = libm::remainder(wanted - headings[frames.end], TAU);
    let tilted = |frame: usize| libm::acos(tilt_cosine(&models[frame + 1], &models[frame]).clamp(-1.0, 1.0));
    let (total, mut so_far) = (frames.clone().map(tilted).sum::<f64>(), 0.0);
    for frame in (frames.start + 1..frames.end).filter(|_| total > 0.0) {
        so_far += tilted(frame - 1);
        headings[frame] += gap * so_far / total;
    }
    headings[frames.end] += gap;
}

/// The heading of the frame that stands in for the rest pose. If the body never tumbles, every frame has a say in
/// it, so that the sway of one does not turn the whole clip.
fn reference_heading(reference: &DAffine3, models: &[DAffine3], rest: &DAffine3) -> f64 {
    let own = lying_heading(reference, rest);
    if models.iter().any(|model| tilt_cosine(model, reference) < UPRIGHT) {
        return own;
    }
    let gap = |model| libm::remainder(lying_heading(model, rest) - twist(model, reference) - own, TAU);
    own + models.iter().map(gap).sum::<f64>() / models.len() as f64
}

/// Upside down, a body is taken to have pitched over, which leaves its sideways axis level.
fn lying_heading(model: &DAffine3, rest: &DAffine3) -> f64 {
    if tilt_cosine(model, rest) > UPSIDE_DOWN {
        return twist(model, rest);
    }
    let sideways: DVec3 = axis_pairs(model, rest).map(|(now, then)| now * then.x).sum();
    libm::atan2(-sideways.z, sideways.x)
}

/// The turn about +Y that brings `other` nearest to `model`.
fn twist(model: &DAffine3, other: &DAffine3) -> f64 {
    let (mut sine, mut cosine) = (0.0, 0.0);
    for (now, then) in axis_pairs(model, other) {
        sine += now.x * then.z - now.z * then.x;
        cosine += now.x * then.x + now.z * then.z;
    }
    libm::atan2(sine, cosine)
}
