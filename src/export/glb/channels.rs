//! What is animated in one appearance, and its keys. The layout of the file and its writing both follow one list.

use glam::Vec4;

use super::geometry::Geometry;
use crate::base::transform::Transform;
use crate::export::appearance::Appearance;
use crate::export::recording::Recording;
use crate::pose::PoseBuffer;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Translation,
    Rotation,
    Scale,
}

impl Part {
    pub fn path(self) -> &'static str {
        match self {
            Self::Translation => "translation",
            Self::Rotation => "rotation",
            Self::Scale => "scale",
        }
    }

    pub fn width(self) -> usize {
        if self == Self::Rotation { 4 } else { 3 }
    }

    fn append(self, transforms: impl Iterator<Item = Transform>, keys: &mut Vec<f32>) {
        let mut last = Vec4::W;
        for Transform { translation, rotation, scale } in transforms {
            match self {
                Self::Translation => keys.extend(translation),
                Self::Scale => keys.extend(scale),
                Self::Rotation => {
                    // Some programs interpolate a quaternion's numbers one by one, so it must not change sign.
                    let next = Vec4::from(rotation).normalize_or(Vec4::W);
                    last = if next.dot(last) < 0.0 { -next } else { next };
                    keys.extend(last.to_array());
                }
            }
        }
    }
}

/// Something that has a key in each frame of an appearance.
#[derive(Clone, Copy)]
pub(super) enum Channel<'a> {
    /// The character's place in the world.
    Place(Part),
    Joint(usize, Part),
    /// One of the rig's meshes, and the curves of its morph targets.
    Weights(usize, &'a [usize]),
}

/// Only what some clip or modifier of the rig can change is animated.
pub(super) fn channels<'a>(
    recording: &Recording,
    geometry: &'a Geometry,
    meshes: &[usize],
) -> Vec<Channel<'a>> {
    let mut channels = vec![Channel::Place(Part::Translation), Channel::Place(Part::Rotation)];
    for (joint, places) in recording.rig.0.tables.layout.places.iter().enumerate() {
        let parts = [
            (Part::Translation, places.translation),
            (Part::Rotation, places.rotation),
            (Part::Scale, places.scale),
        ];
        channels
            .extend(parts.into_iter().filter_map(|(part, place)| place.map(|_| Channel::Joint(joint, part))));
    }
    let weights = meshes.iter().filter_map(|&mesh| {
        let curves = &geometry.meshes.get(&mesh)?.curves;
        (!curves.is_empty()).then_some(Channel::Weights(mesh, curves))
    });
    channels.into_iter().chain(weights).collect()
}

impl Channel<'_> {
    /// `poses` starts with the appearance's, in local space.
    pub fn append_keys(self, appearance: &Appearance, poses: &PoseBuffer, keys: &mut Vec<f32>) {
        let frames = 0..appearance.frames().len();
        match self {
            Self::Place(part) => part.append(appearance.places(), keys),
            Self::Joint(joint, part) => part.append(frames.map(|pose| poses.transforms(pose)[joint]), keys),
            Self::Weights(_, curves) => keys
                .extend(frames.flat_map(|pose| curves.iter().map(move |&curve| poses.curves(pose)[curve]))),
        }
    }
}

/// Each frame in which an appearance's size changes, with that size. It is 0 while it is not there, as the format has
/// no other way to hide it.
pub(super) fn sizes(recording: &Recording, appearance: &Appearance) -> Vec<(u32, f32)> {
    let (mut sizes, mut next) = (Vec::new(), 0);
    for (&frame, place) in appearance.frames().iter().zip(appearance.places()) {
        sizes.extend((frame > next).then_some((next, 0.0)));
        sizes.push((frame, place.scale[0]));
        next = frame + 1;
    }
    sizes.extend((recording.frames > next as usize).then_some((next, 0.0)));
    sizes.dedup_by_key(|(_, size)| *size);
    sizes
}
