//! The compiled keys of a clip: whole frames, ready to load eight joints at a time.

use super::times::Times;
use crate::simd::{F32x8, LANES, Pairs};

/// The integer that stands for 1 in a 16-bit component.
const ONE: f32 = 32_767.0;
/// What an unpacked component must be multiplied by.
pub(crate) const UNPACKED_SCALE: f32 = 1.0 / (ONE * 65_536.0);

/// The moving rotation groups of every frame, frame-major.
#[derive(Clone, Debug)]
pub(crate) enum Rotations {
    /// 16 bits a component: x above y, z above w.
    Packed(Vec<[Pairs; 2]>),
    /// For skeletons on which 16 bits would miss the tolerance.
    Float(Vec<[F32x8; 4]>),
}

/// Frames at any times, between which rotations slerp and all else is linear. Two frames at one time
/// make a jump. A group of eight that does not move is stored once.
#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub times: Times,
    /// Indices of rotation groups.
    pub moving_rotations: Vec<u32>,
    pub rotations: Rotations,
    pub still_rotations: Vec<(u32, [F32x8; 4])>,
    /// Indices into the pose buffer.
    pub moving_numbers: Vec<u32>,
    pub numbers: Vec<F32x8>,
    pub still_numbers: Vec<(u32, F32x8)>,
}

impl Keys {
    pub fn bytes(&self) -> usize {
        let rotations = match &self.rotations {
            Rotations::Packed(groups) => size_of_val(&groups[..]),
            Rotations::Float(groups) => size_of_val(&groups[..]),
        };
        size_of::<Self>()
            + rotations
            + self.times.bytes()
            + size_of_val(&self.moving_rotations[..])
            + size_of_val(&self.still_rotations[..])
            + size_of_val(&self.moving_numbers[..])
            + size_of_val(&self.numbers[..])
            + size_of_val(&self.still_numbers[..])
    }

    /// One group's rotations at each frame; or once, if it is still.
    pub fn rotation_keys(&self, group: usize) -> impl Iterator<Item = [F32x8; 4]> + Clone {
        let place = self.moving_rotations.iter().position(|&moving| moving as usize == group);
        let frames = if place.is_some() { self.times.all().len() } else { 1 };
        (0..frames).map(move |frame| match (place, &self.rotations) {
            (None, _) => self.still_rotation(group),
            (Some(place), Rotations::Packed(all)) => {
                unpack(&all[frame * self.moving_rotations.len() + place])
            }
            (Some(place), Rotations::Float(all)) => all[frame * self.moving_rotations.len() + place],
        })
    }

    /// The rotations of a group that is not among the moving ones.
    #[inline]
    pub fn still_rotation(&self, group: usize) -> [F32x8; 4] {
        let found = self.still_rotations.iter().find(|still| still.0 as usize == group);
        found.map_or([0.0, 0.0, 0.0, 1.0].map(|part| F32x8([part; LANES])), |still| still.1)
    }

    /// Whether the float at a place in a pose buffer, past the rotations, is ever other than 0.
    #[cfg(feature = "export")]
    pub fn has_any(&self, place: usize) -> bool {
        let moving = self.moving_numbers.iter().cycle().zip(&self.numbers);
        let mut groups = moving.chain(self.still_numbers.iter().map(|(index, group)| (index, group)));
        groups.any(|(&index, group)| index as usize == place / LANES && group.0[place % LANES] != 0.0)
    }

    /// Feeds everything that decides a pose to `write`, as numbers whose bytes no platform reorders.
    pub fn hash(&self, write: &mut impl FnMut(&[u32])) {
        let rotations: &[u32] = match &self.rotations {
            Rotations::Packed(groups) => bytemuck::cast_slice(groups),
            Rotations::Float(groups) => bytemuck::cast_slice(groups),
        };
        let (times, numbers) = (bytemuck::cast_slice(self.times.all()), bytemuck::cast_slice(&self.numbers));
        for words in [times, &self.moving_rotations[..], rotations, &self.moving_numbers, numbers] {
            write(words);
        }
        self.still_rotations.iter().for_each(|(_, group)| write(bytemuck::cast_slice(group)));
        self.still_numbers.iter().for_each(|(_, group)| write(bytemuck::cast_slice(&group.0)));
    }
}

/// The weight of one end of a slerp, `sin(t angle) / sin(angle)`, as a series in `cos(angle) - 1`.
/// Three terms keep the length within 2e-4 of 1 for keys up to [`SMALLEST_COSINE`] apart.
#[inline(always)]
pub(crate) fn slerp_series(t: f32) -> [f32; 3] {
    let squared = t * t;
    let second = t * (squared - 1.0) * (1.0 / 3.0);
    [t, second, second * (squared - 4.0) * 0.1]
}

/// The least dot product of neighbouring keys: about 74 degrees of rotation.
pub(super) const SMALLEST_COSINE: f32 = 0.8;

pub(super) fn pack([x, y, z, w]: &[F32x8; 4]) -> [Pairs; 2] {
    [(x, y), (z, w)].map(|(high, low)| {
        Pairs(std::array::from_fn(|lane| {
            let low = libm::roundf(low.0[lane] * ONE) as i16 as u16;
            // The high half is read with the low half still beneath it, so round with that in mind.
            let high = libm::roundf(high.0[lane] * ONE - f32::from(low) / 65_536.0) as i16;
            (i32::from(high) << 16) | i32::from(low)
        }))
    })
}

pub(super) fn unpack([xy, zw]: &[Pairs; 2]) -> [F32x8; 4] {
    [(xy, 0), (xy, 16), (zw, 0), (zw, 16)].map(|(words, shift)| {
        F32x8(std::array::from_fn::<_, LANES, _>(|lane| (words.0[lane] << shift) as f32 * UNPACKED_SCALE))
    })
}
