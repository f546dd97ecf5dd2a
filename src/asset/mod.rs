//! What a character file holds, before it is compiled.

mod image;
mod mesh;
#[cfg(feature = "decode-images")]
mod pixels;
mod raw_clip;
pub(crate) mod resample;
mod skeleton;
mod surface;

use std::collections::BTreeMap;

pub use image::Image;
pub use mesh::{Mesh, Skin, Vertex};
#[cfg(feature = "decode-images")]
pub use pixels::Pixels;
pub(crate) use raw_clip::Side;
pub use raw_clip::{Curve, Interpolation, RawClip, Target, Track};
pub use skeleton::{Joint, Skeleton};
pub use surface::{Alpha, Morph, MorphOffset, Texture, Wrap};

use crate::base::error::{At, Result, ensure};
use crate::base::{limits, names};

/// A skeleton with its skins, meshes and clips: editable data, from a file or made in code.
///
/// ```
/// let asset = throng::mannequin::asset(); // or Asset::load("knight.glb")?
/// assert_eq!(asset.skeleton.joints().len(), 53);
/// let walk = &asset.clips[asset.find_clip("walk")?];
/// assert_eq!(walk.length, 1.0);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Asset {
    /// The skeleton, whose joints everything else refers to by index.
    pub skeleton: Skeleton,
    /// The skins, in the file's order, which is also the order of skinning output.
    pub skins: Vec<Skin>,
    /// The meshes, which are for a renderer; posing does not need them.
    pub meshes: Vec<Mesh>,
    /// The images of the meshes' textures, still encoded.
    pub images: Vec<Image>,
    /// The clips, in the file's order.
    pub clips: Vec<RawClip>,
    /// The curves and their defaults. A curve with a default other than 0 must be listed; any other that clips animate
    /// may be.
    pub curves: Vec<Curve>,
    /// The [humanoid parts](crate::Humanoid) that the file itself names, as in a VRM's table, from a part's name to its
    /// joint's.
    pub humanoid: BTreeMap<String, String>,
    /// The importer's warnings of what it left out or mended.
    pub warnings: Vec<String>,
}

impl Asset {
    /// Creates an asset that has a skeleton and nothing else.
    pub fn new(skeleton: Skeleton) -> Self {
        Self {
            skeleton,
            skins: vec![],
            meshes: vec![],
            images: vec![],
            clips: vec![],
            curves: vec![],
            humanoid: BTreeMap::new(),
            warnings: vec![],
        }
    }

    /// Returns the index of the first clip of that name. A name such as `#3` means the clip of that index.
    ///
    /// # Errors
    /// Fails if there is no such clip; the message lists the nearest names.
    pub fn find_clip(&self, name: &str) -> Result<usize> {
        let numbered =
            name.strip_prefix('#').and_then(|index| index.parse().ok()).filter(|&i| i < self.clips.len());
        numbered
            .map_or_else(|| names::find("clip", name, self.clips.iter().map(|clip| clip.name.as_str())), Ok)
    }

    /// Returns the index of the clip that plays when none is named: the only one that moves, or else the first. Some
    /// exporters write a motionless take before the real one.
    #[doc(hidden)]
    pub fn default_clip(&self) -> usize {
        self.only_moving_clip().unwrap_or(0)
    }

    /// Its one clip, or its one that moves.
    pub(crate) fn only_clip(&self) -> Option<usize> {
        if self.clips.len() == 1 { Some(0) } else { self.only_moving_clip() }
    }

    fn only_moving_clip(&self) -> Option<usize> {
        let mut moving = (0..self.clips.len()).filter(|&index| self.clips[index].moves());
        moving.next().filter(|_| moving.next().is_none())
    }

    /// Returns the name that a rig gives each clip: its own, or its index, such as `#3`, if that is empty or an earlier
    /// clip's.
    pub fn clip_names(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let names = self.clips.iter().enumerate().map(|(index, clip)| {
            if !clip.name.is_empty() && seen.insert(&clip.name) {
                clip.name.clone()
            } else {
                format!("#{index}")
            }
        });
        names.collect()
    }

    /// Returns, for each joint, whether a skin or a clip uses it. If no joint is used, all count as used.
    pub fn used_joints(&self) -> Vec<bool> {
        let mut used = vec![false; self.skeleton.joints().len()];
        let skinned = self.skins.iter().flat_map(|skin| skin.joints.iter().copied());
        let animated =
            self.clips.iter().flat_map(|clip| &clip.tracks).filter_map(|track| track.target().joint());
        for joint in skinned.chain(animated) {
            if let Some(used) = used.get_mut(joint) {
                *used = true;
            }
        }
        if !used.contains(&true) {
            used.fill(true);
        }
        used
    }

    /// For each joint, whether it is a bone of one of the file's own skins.
    pub(crate) fn skinned_joints(&self) -> Vec<bool> {
        let mut skinned = vec![false; self.skeleton.joints().len()];
        for &joint in self.skins.iter().filter(|skin| !skin.is_for_props).flat_map(|skin| &skin.joints) {
            skinned.get_mut(joint).into_iter().for_each(|skinned| *skinned = true);
        }
        skinned
    }

    /// [`Skeleton::find`], but a bone comes before a mesh of the same name.
    pub(crate) fn find_bone(&self, name: &str) -> Result<usize> {
        let mut joints = self.skeleton.joints().iter().zip(self.skinned_joints());
        joints
            .position(|(joint, is_bone)| is_bone && joint.name == name)
            .map_or_else(|| self.skeleton.find(name), Ok)
    }

    pub(crate) fn check_meshes(&self) -> Result<()> {
        for (index, mesh) in self.meshes.iter().enumerate() {
            mesh.check(&self.skins, self.images.len()).at(format_args!("meshes[{index}]"))?;
        }
        Ok(())
    }

    pub(crate) fn check_skins(&self) -> Result<()> {
        let joints = self.skeleton.joints().len();
        let matrices: usize = self.skins.iter().map(|skin| skin.joints.len()).sum();
        let most = limits::SKINNING_MATRICES;
        ensure!(matrices <= most, Limit, at "skins", "{matrices} joints in all skins; the limit is {most}");
        for (index, skin) in self.skins.iter().enumerate() {
            let place = format!("skins[{index}]");
            let (count, binds) = (skin.joints.len(), skin.inverse_binds.len());
            ensure!(count == binds, Invalid, at place, "{count} joints but {binds} inverse bind matrices");
            for (&joint, bind) in skin.joints.iter().zip(&skin.inverse_binds) {
                ensure!(joint < joints, Invalid, at place, "joint {joint} is not among the skeleton's {joints}");
                let finite = bind.rows.as_flattened().iter().all(|number| number.is_finite());
                ensure!(finite, Invalid, at place, "the inverse bind matrix of joint {joint} is not finite");
            }
        }
        Ok(())
    }
}
