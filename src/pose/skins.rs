//! Finds the skins that repeat another, so that an output can leave them out.
//!
//! The parts of an avatar often have a skin each, on the same joints. Their inverse binds are the same too, unless a
//! tool has quantised the meshes: it then folds each mesh's scale and offset into the binds of its skin.

use std::collections::HashMap;

use glam::DAffine3;

use super::format::Format;
use crate::asset::Skin;
use crate::base::exact;
use crate::base::transform::Matrix;

/// The share of a bind's size by which rounding may have moved it.
const ROUNDING: f64 = 1e-6;
/// The earlier skins of the same joints that a skin is compared with, which bounds the work.
const MOST_COMPARED: usize = 16;

/// The place of one skin's joints in a skinning pose, from [`Rig::skin_places`](crate::Rig::skin_places).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkinPlace {
    /// The index in the pose of the skin's first joint.
    pub start: usize,
    /// The matrix that the vertices of the skin's meshes have to be moved by, once, before its joints skin them. It is
    /// the identity unless the skin is left out and its meshes are in another space than those of the skin that stands
    /// for it.
    pub vertex_transform: Matrix,
}

/// Where each skin's matrices are.
#[derive(Debug)]
pub(crate) struct SkinLayout {
    /// Each skin among them all, and among the distinct ones.
    places: Vec<[SkinPlace; 2]>,
    /// The joints and inverse binds of all skins, and of the distinct ones.
    pub(super) all: Vec<(usize, Matrix)>,
    pub(super) distinct: Vec<(usize, Matrix)>,
}

impl SkinLayout {
    pub fn new(skins: &[Skin]) -> Self {
        let mut layout = Self { places: Vec::new(), all: Vec::new(), distinct: Vec::new() };
        let mut known: HashMap<&[usize], Vec<(&Skin, usize)>> = HashMap::new();
        let unmoved = |start| SkinPlace { start, vertex_transform: Matrix::IDENTITY };
        for skin in skins {
            let (earlier, binds) = (known.entry(&skin.joints).or_default(), std::slice::from_ref(skin));
            let repeated = earlier.iter().take(MOST_COMPARED).find_map(|&(other, start)| {
                let vertex_transform = transform_between(&other.inverse_binds, &skin.inverse_binds)?;
                Some(SkinPlace { start, vertex_transform })
            });
            layout
                .places
                .push([unmoved(layout.all.len()), repeated.unwrap_or(unmoved(layout.distinct.len()))]);
            layout.all.extend(Skin::binds(binds));
            if repeated.is_none() {
                earlier.push((skin, layout.distinct.len()));
                layout.distinct.extend(Skin::binds(binds));
            }
        }
        layout
    }

    pub fn places(&self, format: Format) -> Vec<SkinPlace> {
        self.places.iter().map(|&[whole, shared]| if format.repeats_skins { whole } else { shared }).collect()
    }
}

/// The one matrix that makes each of `repeats` when its fellow in `binds` is multiplied by it, if there is one.
fn transform_between(binds: &[Matrix], repeats: &[Matrix]) -> Option<Matrix> {
    if binds == repeats {
        return Some(Matrix::IDENTITY);
    }
    let pairs = || binds.iter().map(exact::affine).zip(repeats.iter().map(exact::affine));
    let (first, first_repeat) = pairs().next().filter(|(bind, _)| bind.matrix3.determinant() != 0.0)?;
    let transform = first.inverse() * first_repeat;
    let reach = pairs()
        .map(|(bind, repeat)| bind.translation.length() + repeat.translation.length())
        .fold(0.0, f64::max);
    let is_repeated = |(bind, repeat): (DAffine3, DAffine3)| {
        let made = bind * transform;
        made.matrix3.abs_diff_eq(repeat.matrix3, ROUNDING * exact::largest_scale(&repeat))
            && made.translation.abs_diff_eq(repeat.translation, ROUNDING * reach)
    };
    pairs().all(is_repeated).then(|| exact::matrix(&transform))
}
