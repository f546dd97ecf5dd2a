//! Where each animated number of a rig lives in a pose buffer.
//!
//! A pose buffer is a row of [`F32x8`]: first the rotations, as x, y, z and w of eight joints; then the
//! numbers that deltas add to (translations and curves); then those that deltas multiply (scales). What
//! no clip or modifier changes has no place in it.

use glam::{DQuat, DVec3};

use super::fold::{Bind, Fold};
use super::source::ExactPose;
use super::survey::Survey;
use crate::asset::{Skeleton, Skin};
use crate::base::exact::{self, Exact, narrow};
use crate::base::transform::Transform;
use crate::simd::{F32x8, LANES};

/// The places of one joint's numbers, as indices of floats in a pose buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Places {
    /// Of x; each further component is [`LANES`] on.
    pub rotation: Option<usize>,
    pub translation: Option<usize>,
    pub scale: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub places: Vec<Places>,
    /// The value of whatever has no place.
    pub base: Vec<Transform>,
    /// What each rotation is multiplied by when it is stored.
    pub folds: Vec<Fold>,
    pub curves: std::ops::Range<usize>,
    pub rotation_groups: usize,
    /// The index of the first [`F32x8`] of scales.
    pub scales_start: usize,
    /// In [`F32x8`]s.
    pub len: usize,
}

impl Layout {
    /// Gives places to what the surveyed clips change, and to the channels that are `modified`. Joints that move most
    /// come first, so that the still ones of a clip fill whole groups, which need no keys.
    pub fn new(rest: &ExactPose, surveys: &[Survey], modified: &[[bool; 3]], scale_noise: f64) -> Self {
        let joints = rest.joints.len();
        let ordered = |channel: usize| {
            let changed = |&joint: &usize| {
                modified[joint][channel] || surveys.iter().any(|survey| survey.joints[joint][channel].differs)
            };
            let mut order: Vec<usize> = (0..joints).filter(changed).collect();
            order.sort_by_cached_key(|&joint| {
                let moving = surveys.iter().filter(|survey| survey.joints[joint][channel].moves);
                std::cmp::Reverse(moving.map(|survey| survey.frames).sum::<usize>())
            });
            order
        };
        let [translations, rotations, scales] = [0, 1, 2].map(ordered);

        let rotation_groups = rotations.len().div_ceil(LANES);
        let translations_start = 4 * LANES * rotation_groups;
        let curves_start = translations_start + 3 * translations.len();
        let curves = curves_start..curves_start + rest.curves.len();
        let scales_start = curves.end.div_ceil(LANES);
        let len = (scales_start + (3 * scales.len()).div_ceil(LANES)).max(1);

        let mut places = vec![Places::default(); joints];
        for (lane, &joint) in rotations.iter().enumerate() {
            places[joint].rotation = Some(lane / LANES * 4 * LANES + lane % LANES);
        }
        for (index, &joint) in translations.iter().enumerate() {
            places[joint].translation = Some(translations_start + 3 * index);
        }
        for (index, &joint) in scales.iter().enumerate() {
            places[joint].scale = Some(scales_start * LANES + 3 * index);
        }
        let base = rest.joints.iter().map(|joint| without_scale_noise(joint, scale_noise).into()).collect();
        Self { places, base, folds: vec![Fold::NONE; joints], curves, rotation_groups, scales_start, len }
    }

    /// The index of the first [`F32x8`] after the rotations.
    pub fn numbers_start(&self) -> usize {
        4 * self.rotation_groups
    }

    /// Which of a pose's rotations is at a place.
    pub fn rotation_index(place: usize) -> usize {
        place / (4 * LANES) * LANES + place % LANES
    }

    /// A pose buffer of `pose`. Spare lanes hold no rotation, so that they normalise safely.
    pub fn pack(&self, pose: &ExactPose, is_delta: bool) -> Vec<F32x8> {
        let folded = pose
            .joints
            .iter()
            .zip(&self.folds)
            .map(|(joint, fold)| Exact { rotation: fold.apply(joint.rotation, is_delta), ..*joint });
        self.pack_numbers(folded, pose.curves.iter().copied())
    }

    fn pack_numbers(
        &self,
        joints: impl Iterator<Item = Exact>,
        curves: impl Iterator<Item = f64>,
    ) -> Vec<F32x8> {
        let mut buffer = vec![F32x8::default(); self.len];
        for group in 0..self.rotation_groups {
            buffer[4 * group + 3] = F32x8([1.0; LANES]);
        }
        let floats: &mut [f32] = bytemuck::cast_slice_mut(&mut buffer);
        for (places, joint) in self.places.iter().zip(joints) {
            if let Some(place) = places.rotation {
                for (component, value) in narrow(joint.rotation.to_array()).into_iter().enumerate() {
                    floats[place + component * LANES] = value;
                }
            }
            for (place, value) in [(places.translation, joint.translation), (places.scale, joint.scale)] {
                if let Some(place) = place {
                    floats[place..place + 3].copy_from_slice(&narrow(value.to_array()));
                }
            }
        }
        for (float, value) in floats[self.curves.clone()].iter_mut().zip(curves) {
            *float = value as f32;
        }
        buffer
    }

    /// One joint of a pose buffer.
    pub fn unpack(&self, buffer: &[F32x8], joint: usize, is_delta: bool) -> Transform {
        let base = if is_delta { &Transform::IDENTITY } else { &self.base[joint] };
        let floats: &[f32] = bytemuck::cast_slice(buffer);
        let three = |place: usize| [floats[place], floats[place + 1], floats[place + 2]];
        let places = self.places[joint];
        Transform {
            translation: places.translation.map_or(base.translation, three),
            rotation: places.rotation.map_or(base.rotation, |place| {
                self.folds[joint].undo([0, 1, 2, 3].map(|i| floats[place + i * LANES]), is_delta)
            }),
            scale: places.scale.map_or(base.scale, three),
        }
    }

    pub fn curves<'a>(&self, buffer: &'a [F32x8]) -> &'a [f32] {
        &bytemuck::cast_slice(buffer)[self.curves.clone()]
    }

    /// A pose buffer that holds, in each number's place, its joint's or curve's weight.
    pub fn pack_mask(&self, joints: &[f32], curves: &[f32]) -> Vec<F32x8> {
        let joints = joints.iter().map(|&weight| {
            let all = DVec3::splat(weight.into());
            Exact { translation: all, rotation: glam::DQuat::from_array([weight.into(); 4]), scale: all }
        });
        self.pack_numbers(joints, curves.iter().map(|&weight| weight.into()))
    }
}

/// Makes a nearly uniform scale uniform, which lets the hierarchy carry quaternions for it.
fn without_scale_noise(joint: &Exact, noise: f64) -> Exact {
    let mean = joint.scale.element_sum() / 3.0;
    let is_uniform = joint.scale.abs_diff_eq(DVec3::splat(mean), noise * mean.abs());
    Exact { scale: if is_uniform { DVec3::splat(mean) } else { joint.scale }, ..*joint }
}

impl Layout {
    /// The model-space scale of each *rigid* joint: one whose scale is constant and uniform, as are all its
    /// ancestors'.
    pub fn rigid_scales(&self, skeleton: &Skeleton) -> Vec<Option<f64>> {
        let mut scales: Vec<Option<f64>> = Vec::new();
        for ((joint, places), base) in skeleton.joints().iter().zip(&self.places).zip(&self.base) {
            let [x, y, z] = base.scale;
            let above = joint.parent.map_or(Some(1.0), |parent| scales[parent]);
            scales.push(
                above
                    .filter(|_| places.scale.is_none() && x == y && y == z)
                    .map(|above| above * f64::from(x)),
            );
        }
        scales
    }

    /// Folds each rigid joint whose children are rigid, by its first skin.
    pub fn fold(&mut self, skeleton: &Skeleton, skins: &[Skin]) {
        let (joints, scales) = (skeleton.joints(), self.rigid_scales(skeleton));
        let mut folds = vec![None; joints.len()];
        for (index, joint) in joints.iter().enumerate().filter(|(index, _)| scales[*index].is_none()) {
            [Some(index), joint.parent]
                .into_iter()
                .flatten()
                .for_each(|unfolded| folds[unfolded] = Some(DQuat::IDENTITY));
        }
        for (joint, bind) in Skin::binds(skins) {
            folds[joint]
                .get_or_insert_with(|| Bind::new(&exact::affine(&bind)).unwrap_or(Bind::NONE).rotation);
        }
        let of = |joint: Option<usize>| {
            narrow(joint.and_then(|joint| folds[joint]).unwrap_or(DQuat::IDENTITY).to_array())
        };
        self.folds = joints
            .iter()
            .enumerate()
            .map(|(index, joint)| Fold([of(joint.parent), of(Some(index))]))
            .collect();
    }
}
