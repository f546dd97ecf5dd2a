//! The ids of clips and masks.

use std::num::NonZeroU16;

use crate::base::error::{Result, ensure};
use crate::base::tag::Tag;

/// The id of a clip of one rig, from [`Rig::find_clip`](crate::Rig::find_clip). A rig with another [pose
/// hash](crate::Rig::pose_hash) refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClipId(u16, Tag);

impl ClipId {
    /// The clip that holds the rest pose, which every rig has.
    pub const REST: Self = Self(0, Tag::ANY);
    /// The additive clip that changes nothing, which every rig has.
    pub const NO_CHANGE: Self = Self(1, Tag::ANY);
    pub(crate) const BUILT_IN: usize = 2;

    #[inline(always)]
    pub(crate) fn new(index: usize, tag: Tag) -> Self {
        Self(index as u16, if index < Self::BUILT_IN { Tag::ANY } else { tag })
    }

    /// Whether a rig with that tag gave it out.
    #[inline(always)]
    pub(crate) fn is_from(self, tag: Tag) -> bool {
        self.1 == tag || self.1 == Tag::ANY
    }

    /// Returns a small number that is unique to the clip within its rig.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The id of a mask of one rig, from [`Rig::find_mask`](crate::Rig::find_mask). A rig with another [pose
/// hash](crate::Rig::pose_hash) refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaskId(NonZeroU16, Tag);

impl MaskId {
    pub(crate) fn new(index: usize, tag: Tag) -> Self {
        Self(NonZeroU16::MIN.saturating_add(index as u16), tag)
    }

    /// Refuses it unless it is among the `count` masks of a rig with that tag.
    pub(crate) fn check(self, count: usize, tag: Tag) -> Result<()> {
        ensure!(
            self.index() < count && self.1 == tag,
            Stale,
            "mask {} is not one of this rig's",
            self.index()
        );
        Ok(())
    }

    /// Returns the mask's position among its rig's masks.
    pub fn index(self) -> usize {
        usize::from(self.0.get() - 1)
    }
}
