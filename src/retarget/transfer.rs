//! Writes the target's tracks, joint by joint.

use std::cell::Cell;

use glam::DAffine3;

use super::alignment::Alignment;
use super::joint_tracks::JointTracks;
use super::matching::Matches;
use crate::asset::resample::resample;
use crate::asset::{Asset, Interpolation, Target, Track};
use crate::base::error::Result;
use crate::base::exact::{self, Exact};
use crate::base::limits;

/// A matrix this near to no change differs by the rounding of its file.
const ROUNDING: f64 = 1e-6;
/// A joint that is off by more than this share of its scale is reported.
const NOTICEABLE: f64 = 2e-3;

pub(super) struct Transfer<'a> {
    pub source: &'a Asset,
    pub target: &'a Asset,
    pub matches: &'a Matches,
    pub alignment: &'a Alignment,
    pub tracks: &'a JointTracks<'a>,
}

/// A target joint's local matrix is `before * up.inverse() * down * after`.
struct Route {
    before: DAffine3,
    /// The source's joints, each list from the lowest up, between the one that drives the target's parent and the
    /// one that drives the target. In the same hierarchy, there are none to go up and one to come down.
    up: Vec<usize>,
    down: Vec<usize>,
    after: DAffine3,
}

impl Transfer<'_> {
    /// The tracks, and the target's joints that could not be given their matrices.
    pub fn all(&self) -> Result<(Vec<Track>, Vec<usize>)> {
        let (mut tracks, mut inexact) = (Vec::new(), Vec::new());
        let mut budget = limits::DECODED_NUMBERS / 30;
        let mut bears_on_bones = self.target.skinned_joints();
        let has_bones = bears_on_bones.contains(&true);
        self.target
            .skeleton
            .joints()
            .iter()
            .filter_map(|joint| joint.parent)
            .for_each(|parent| bears_on_bones[parent] = true);
        for (from, to) in self.matches.pairs() {
            let route = self.route(from, to);
            let is_animated = route.up.iter().chain(&route.down).any(|&joint| self.tracks.animates(joint));
            // An armature or a prop that the clip leaves alone stays as its own file has it.
            if !is_animated && (self.alignment.above.contains(&to) || (has_bones && !bears_on_bones[to])) {
                continue;
            }
            if self.is_written_alike(&route, from, to) {
                tracks.extend(self.copy(from, to)?);
            } else {
                let name = &self.target.skeleton.joints()[to].name;
                let about = |error: crate::base::error::Error| error.about(format_args!("joint {name:?}"));
                let (own, error) = self.follow(&route, from, to, &mut budget).map_err(about)?;
                tracks.extend(own);
                inexact.extend((error > NOTICEABLE).then_some(to));
            }
        }
        Ok((tracks, inexact))
    }

    fn route(&self, from: usize, to: usize) -> Route {
        let (theirs, ours) = (&self.source.skeleton, &self.target.skeleton);
        // The target's own helpers hold their rest pose.
        let helpers = ours.ancestors(to).take_while(|&joint| self.matches.sources[joint].is_none());
        let helpers = helpers
            .fold(DAffine3::IDENTITY, |below, joint| Exact::from(ours.joints()[joint].rest).affine() * below);
        let parent = ours.ancestors(to).find_map(|joint| Some((self.matches.sources[joint]?, joint)));
        let into_parent =
            parent.map_or(self.alignment.world, |(_, joint)| self.alignment.frames[joint].inverse());

        // Parents come first, so the later of two joints is not the ancestor of both.
        let (mut up, mut down) = (Vec::new(), Vec::new());
        let (mut upper, mut lower) = (parent.map(|(joint, _)| joint), Some(from));
        while upper != lower {
            let (end, passed) = if upper > lower { (&mut upper, &mut up) } else { (&mut lower, &mut down) };
            passed.extend(*end);
            *end = end.and_then(|joint| theirs.joints()[joint].parent);
        }
        let before = helpers.inverse() * into_parent;
        // Beneath a helper that is scaled to nothing there is nothing to see, and no inverse.
        let before = if before.is_finite() { before } else { into_parent };
        Route { before, up, down, after: self.alignment.frames[to] }
    }

    fn is_written_alike(&self, route: &Route, from: usize, to: usize) -> bool {
        let Some((&own, helpers)) = route.down.split_first() else { return false };
        let before = route.before * self.tracks.product(helpers, 0.0);
        let [theirs, ours] = [(self.source, from), (self.target, to)]
            .map(|(asset, joint)| exact::vector(asset.skeleton.joints()[joint].rest.scale));
        own == from
            && route.up.is_empty()
            && !helpers.iter().any(|&joint| self.tracks.animates(joint))
            && [before, route.after].iter().all(|matrix| matrix.abs_diff_eq(DAffine3::IDENTITY, ROUNDING))
            && exact::half_turn_between(theirs, ours).is_none()
    }

    /// What the clip leaves alone holds its own file's rest rotation, and the target's translation and scale.
    fn copy(&self, from: usize, to: usize) -> Result<Vec<Track>> {
        let [translation, rotation, scale] = self.tracks.of(from);
        let mut tracks: Vec<Track> =
            [translation, rotation, scale].into_iter().flatten().map(|track| track.on_joint(to)).collect();
        let rest = self.source.skeleton.joints()[from].rest.rotation;
        if rotation.is_none() && rest != self.target.skeleton.joints()[to].rest.rotation {
            tracks.push(Track::new(Target::Rotation(to), Interpolation::Step, [0.0], rest)?);
        }
        Ok(tracks)
    }

    /// [`Transfer::copy`] along any route. Also returns the largest error.
    fn follow(&self, route: &Route, from: usize, to: usize, budget: &mut usize) -> Result<(Vec<Track>, f64)> {
        let (tracks, shear) = (self.tracks, Cell::new(0.0_f64));
        let as_written = |time: f64| {
            let up = Some(tracks.product(&route.up, time).inverse())
                .filter(DAffine3::is_finite)
                .unwrap_or_default();
            let matrix = route.before * up * tracks.product(&route.down, time) * route.after;
            let local = Exact::split(&matrix);
            let gaps = exact::axes(&local.affine())
                .into_iter()
                .zip(exact::axes(&matrix))
                .map(|(a, b)| a.distance(b));
            shear.set(shear.get().max(gaps.fold(0.0, f64::max) / exact::largest_scale(&matrix)));
            // With the source's signs, a scale that passes through nothing does not flip the rotation.
            local.with_half_turn(exact::half_turn_between(local.scale, tracks.local(from, time).scale))
        };
        let rest_scale = exact::vector(self.target.skeleton.joints()[to].rest.scale);
        let half_turn = exact::half_turn_between(as_written(0.0).scale, rest_scale);

        let joints = || route.up.iter().chain(&route.down).copied();
        let times = joints().flat_map(|joint| tracks.of(joint)).flatten().flat_map(Track::times);
        let mut corners: Vec<f64> = times.map(|&time| time.into()).chain([0.0]).collect();
        corners.sort_unstable_by(f64::total_cmp);
        corners.dedup();
        let resampled =
            resample(to, |time| as_written(time).with_half_turn(half_turn), &corners, 0.0, budget)?;

        let [translation, rotation, scale] = resampled.tracks;
        let is_moved = self.alignment.above.contains(&to)
            || joints()
                .any(|joint| tracks.of(joint)[0].is_some() || (joint != from && tracks.animates(joint)));
        let is_scaled = joints().any(|joint| tracks.of(joint)[2].is_some());
        let kept = [is_moved.then_some(translation), Some(rotation), is_scaled.then_some(scale)];
        Ok((kept.into_iter().flatten().collect(), shear.get()))
    }
}
