//! The data of the built-in character, which rig files can name. [`crate::mannequin`] is its public face.

mod body;
mod clips;
mod figure;
mod gait;
pub(crate) mod graph;

use crate::asset::Asset;
use crate::simd::with_standard_floats;

/// What a rig file calls it, in place of a path.
pub(crate) const NAME: &str = "@mannequin";

pub(crate) fn asset() -> Asset {
    with_standard_floats(|| {
        let mut asset = Asset::new(figure::skeleton());
        asset.skins.push(figure::skin());
        asset.meshes = body::meshes();
        asset.clips = gait::GAITS.iter().map(gait::Gait::clip).chain(clips::all()).collect();
        asset
    })
}
