//! The poses that additive clips are measured from.

use super::fetch::Fetched;
use crate::asset::{Asset, Curve, Interpolation, RawClip, Side, Target, Track};
use crate::base::error::{Result, ensure};
use crate::base::names;
use crate::base::transform::Transform;
use crate::clip::{ExactPose, Source};
use crate::def::{ClipDef, Reference};
use crate::retarget::Mirror;

pub(super) struct References<'a> {
    /// One for each of the rig's clips.
    pub sources: &'a [Source<'a>],
    pub asset: &'a Asset,
    pub curves: &'a [Curve],
    pub mirror: Option<&'a Mirror<'a>>,
}

impl References<'_> {
    /// That of the clip at `index`, if it is additive. A reflection is measured from its reference's reflection.
    pub fn of(&self, index: usize, clip: &ClipDef, fetched: &Fetched) -> Result<Option<ExactPose>> {
        let rest = || ExactPose::rest(&self.asset.skeleton, self.curves);
        let (pose, is_its_own) = match (&clip.additive, &fetched.retargeted) {
            (None, _) => return Ok(None),
            (Some(Reference::Rest), None) => (rest(), false),
            (Some(Reference::Rest), Some(own)) => (ExactPose { joints: own.rest.clone(), ..rest() }, false),
            (Some(Reference::FirstFrame), _) => (self.sources[index].whole_pose(0.0, Side::After), true),
            (Some(Reference::Clip(name, time)), _) => (self.in_clip(name, *time)?, *name == clip.name),
        };
        match self.mirror.filter(|_| clip.mirror && !is_its_own) {
            Some(mirror) => self.reflected(&pose, mirror).map(Some),
            None => Ok(Some(pose)),
        }
    }

    fn in_clip(&self, name: &str, time: f64) -> Result<ExactPose> {
        let Self { sources, asset, curves, .. } = *self;
        let other;
        let source = match (sources.iter().find(|source| source.name == name), asset.find_clip(name)) {
            (Some(source), _) => source,
            (None, Ok(index)) => {
                other = Source::new(&asset.clips[index], &asset.skeleton, curves)?;
                &other
            }
            (None, Err(_)) => {
                let known = sources
                    .iter()
                    .map(|source| source.name)
                    .chain(asset.clips.iter().map(|clip| &*clip.name));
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

    /// By way of a clip of what differs from the rest pose.
    fn reflected(&self, pose: &ExactPose, mirror: &Mirror) -> Result<ExactPose> {
        let (skeleton, mut keys) = (&self.asset.skeleton, Vec::new());
        for (index, (joint, &posed)) in skeleton.joints().iter().zip(&pose.joints).enumerate() {
            let Transform { translation, rotation, scale } = posed.into();
            keys.push((Target::Rotation(index), rotation.to_vec()));
            keys.extend(
                (translation != joint.rest.translation)
                    .then(|| (Target::Translation(index), translation.to_vec())),
            );
            keys.extend((scale != joint.rest.scale).then(|| (Target::Scale(index), scale.to_vec())));
        }
        let curves = self.curves.iter().zip(&pose.curves);
        keys.extend(curves.map(|(curve, &value)| (Target::Curve(curve.name.clone()), vec![value as f32])));
        let tracks =
            keys.into_iter().map(|(target, value)| Track::new(target, Interpolation::Step, [0.0], value));
        let curves = self.curves.iter().map(|curve| curve.name.as_str()).collect();
        let clip = mirror.clip(&RawClip::new("", tracks.collect::<Result<_>>()?), &curves)?;
        Ok(Source::new(&clip, skeleton, self.curves)?.whole_pose(0.0, Side::After))
    }
}
