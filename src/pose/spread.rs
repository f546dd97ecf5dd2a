//! Finds, when compiling, which clips cannot disagree in a sum.
//!
//! Rotations that are all within a quarter turn of one centre are within a half turn of each other, and then sum the
//! same in any order. A few centres cover a rig: one of all its clips, and one for each family that strays from that.

use crate::clip::keys::Keys;
use crate::simd::{Lanes, Mask, Quat};

/// The squared dot product of quaternions a quarter turn apart, and a little for rounding.
const NEAR: f32 = 0.501;

/// The back end that compiling uses.
type Wide = wide::f32x8;

/// A set of centres.
pub(crate) type Centres = u8;
/// A set of rotation groups, in which a group shares its bit with every 32nd.
pub(super) type Groups = u32;

pub(super) fn bit(group: usize) -> Groups {
    1 << (group % Groups::BITS as usize)
}

/// How far one clip's rotations are from the others'.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spread {
    /// The centres that it is near to at every frame and joint. Clips that share one agree.
    pub centres: Centres,
    /// Those of them whose sign it has throughout. Clips that share one can be summed as they are stored.
    pub sides: Centres,
    /// For each interval between its frames, the groups that are not near to the first centre.
    pub(super) strays: Vec<Groups>,
}

impl Spread {
    /// One for each of `keys`. Whole clips and deltas never share a sum, so each kind has its own centres.
    pub fn of_all(keys: &[Keys], is_delta: impl Fn(usize) -> bool, groups: usize) -> Vec<Self> {
        let mut spreads = vec![Self::default(); keys.len()];
        for of_deltas in [false, true] {
            let clips: Vec<usize> = (0..keys.len()).filter(|&clip| is_delta(clip) == of_deltas).collect();
            let mut family = clips.clone();
            let mut seeds = clips.iter().copied();
            for number in 0..Centres::BITS {
                let of_group = |group| centre(family.iter().flat_map(|&clip| rotations(&keys[clip], group)));
                let centres: Vec<Quat<Wide>> = (0..groups).map(of_group).collect();
                for &clip in &clips {
                    let strays = strays(&keys[clip], &centres);
                    let is_near = strays.iter().all(|&groups| groups == 0);
                    spreads[clip].centres |= Centres::from(is_near) << number;
                    spreads[clip].sides |=
                        Centres::from(is_near && has_signs(&keys[clip], &centres)) << number;
                    if number == 0 {
                        spreads[clip].strays = strays;
                    }
                }
                let Some(seed) = seeds.find(|&clip| spreads[clip].centres == 0) else { break };
                family = vec![seed];
            }
        }
        spreads
    }
}

fn rotations(keys: &Keys, group: usize) -> impl Iterator<Item = Quat<Wide>> + Clone {
    keys.rotation_keys(group).map(|key| Quat::load(&key))
}

/// For each interval, the groups that are not near to their centres at both its ends.
fn strays(keys: &Keys, centres: &[Quat<Wide>]) -> Vec<Groups> {
    let mut strays = vec![0; keys.times.all().len() - 1];
    for (group, &centre) in centres.iter().enumerate() {
        let is_near: Vec<bool> =
            rotations(keys, group).map(|key| nearness(key, centre).bits() == 0xFF).collect();
        if is_near.contains(&false) {
            for (frame, strays) in strays.iter_mut().enumerate() {
                // A group that is still has one key.
                if !is_near[frame % is_near.len()] || !is_near[(frame + 1) % is_near.len()] {
                    *strays |= bit(group);
                }
            }
        }
    }
    strays
}

fn has_signs(keys: &Keys, centres: &[Quat<Wide>]) -> bool {
    centres.iter().enumerate().all(|(group, &centre)| {
        rotations(keys, group).all(|key| Wide::splat(0.0).less_than(key.dot(centre)).bits() == 0xFF)
    })
}

/// A rotation with few of the keys far from it, and with the sign of most. The middle of their range suits a knee that
/// bends far in one clip, and their mean suits hips that go right round in one.
fn centre(keys: impl Iterator<Item = Quat<Wide>> + Clone) -> Quat<Wide> {
    let (zero, one) = (Wide::splat(0.0), Wide::splat(1.0));
    let mean = keys.clone().fold(Quat::splat(&[0.0; 4]), |sum, key| sum.accumulate(key, one));
    let (mut low, mut high) = ([one; 4], [zero - one; 4]);
    for key in keys.clone() {
        let Quat { x, y, z, w } = key * (one ^ (key.dot(mean) & Wide::splat(-0.0)));
        for (part, value) in [x, y, z, w].into_iter().enumerate() {
            (low[part], high[part]) = (Lanes::min(low[part], value), Lanes::max(high[part], value));
        }
    }
    let [x, y, z, w] = [0, 1, 2, 3].map(|part| low[part] + high[part]);
    let middle = Quat { x, y, z, w };
    let lead = keys
        .clone()
        .fold(zero, |lead, key| lead + (nearness(key, middle) & one) - (nearness(key, mean) & one));
    let centre = Quat::select(zero.less_than(lead), middle, mean);
    centre * (one ^ (keys.fold(zero, |sum, key| sum + key.dot(centre)) & Wide::splat(-0.0)))
}

/// Which lanes are within a quarter turn. Neither needs unit length.
#[inline(always)]
pub(super) fn nearness<L: Lanes>(rotation: Quat<L>, centre: Quat<L>) -> L::Mask {
    let dot = rotation.dot(centre);
    (L::splat(NEAR) * rotation.dot(rotation) * centre.dot(centre)).less_than(dot * dot)
}
