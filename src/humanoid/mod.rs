//! Finds which joints of a skeleton are the parts of a human body.

mod extremities;
mod named_limbs;
pub(crate) mod part;
pub(crate) mod posture;
mod search;
mod shaped_limbs;
pub(crate) mod tree;
mod trunk;
pub(crate) mod words;

use std::collections::BTreeMap;

use crate::asset::Asset;
use crate::base::error::Result;
use crate::base::names;
use crate::simd::with_standard_floats;
use part::{Part, PartJoints};
use tree::Tree;

/// The joints of a skeleton that are the parts of a human body.
///
/// The parts are `hips`, `spine`, `chest`, `upper_chest`, `neck` and `head`; and after `left_` or `right_`, `shoulder`,
/// `upper_arm`, `lower_arm`, `hand`, `upper_leg`, `lower_leg`, `foot`, `toes`, and `thumb`, `index`, `middle`, `ring`
/// and `little` with `_1` to `_3`. Every humanoid has hips and the upper and lower bones of four limbs.
///
/// ```
/// let asset = throng::mannequin::asset();
/// let forearm = asset.find_humanoid()?.joint("left_lower_arm");
/// assert_eq!(forearm, Some(asset.skeleton.find("forearm_left")?));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Humanoid {
    pub(crate) parts: PartJoints,
    warnings: Vec<String>,
}

impl Humanoid {
    /// `given` has joints by the names of their parts. The rest are searched for.
    pub(crate) fn find(tree: &Tree, given: &BTreeMap<String, String>) -> Result<Self> {
        let (parts, warnings) = search::search(tree, given)?;
        Ok(Self { parts, warnings })
    }

    /// Returns the name of each part that the skeleton has, with the index of its joint.
    pub fn parts(&self) -> impl Iterator<Item = (String, usize)> {
        self.parts.iter().map(|(part, joint)| (part.to_string(), joint))
    }

    /// Returns the index of a part's joint, or `None` if the skeleton has no part of that name.
    pub fn joint(&self, part: &str) -> Option<usize> {
        self.parts[Part::find(part).ok()?]
    }

    /// Returns a warning for each doubtful guess at a part's joint.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Asset {
    /// Finds which of the asset's joints are the parts of a human body. It takes those in [`Asset::humanoid`], and
    /// finds the rest by their joints' names or the skeleton's shape.
    ///
    /// # Errors
    /// Fails if the asset is not a humanoid; the message lists the parts that were not found. It also fails if a skin
    /// or a mesh is malformed, or [`Asset::humanoid`] names an unknown part or joint.
    pub fn find_humanoid(&self) -> Result<Humanoid> {
        self.check_skins()?;
        self.check_meshes()?;
        with_standard_floats(|| Humanoid::find(&Tree::of(self), &self.humanoid))
    }
}

/// `table` with `corrections` in place of what it says of the same parts or the same joints.
pub(crate) fn corrected(
    table: &BTreeMap<String, String>,
    corrections: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let plain = names::letters_and_digits;
    let mut table = table.clone();
    table.retain(|part, joint| {
        corrections.iter().all(|(other, own)| plain(other) != plain(part) && own != joint)
    });
    table.extend(corrections.clone());
    table
}
