//! How much work a character gets.

use crate::base::ids::MaskId;

/// A character's level of detail: how often it is stepped and posed, and with which joints. The default is
/// [`Detail::FULL`], which steps and poses it on every frame.
///
/// Rates are staggered over batches of 64 characters, so that each frame has about the same work.
///
/// ```
/// use throng::{Crowd, Detail, mannequin};
///
/// let rig = mannequin::rig()?;
/// let mut crowd = Crowd::new(&rig);
/// let (far, hidden) = (crowd.spawn()?, crowd.spawn()?);
///
/// crowd.set_detail(far, Detail::FULL.pose_every(3).joints(rig.find_mask("no_fingers")?))?;
/// crowd.set_detail(hidden, Detail::UNSEEN.step_every(8))?;
/// assert!(crowd.pose_index(far)?.is_some());
/// assert!(crowd.pose_index(hidden)?.is_none());
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Detail {
    pub(crate) step_every: u16,
    pub(crate) posing: Posing,
    pub(crate) joints: Option<MaskId>,
    pub(crate) priority: u8,
    pub(crate) has_modifiers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Posing {
    Every(u16),
    Shared,
    Never,
}

impl Detail {
    /// The level at which a character is stepped and posed on every frame, with every joint and modifier.
    pub const FULL: Self =
        Self { step_every: 1, posing: Posing::Every(1), joints: None, priority: 1, has_modifiers: true };
    /// The level at which a character has no pose of its own, but uses one from a palette that all characters share.
    /// Its [pose index](crate::Crowd::pose_index) is that of its heaviest clip's nearest key. It has no modifiers.
    pub const SHARED: Self = Self { posing: Posing::Shared, ..Self::FULL };
    /// The level at which a character is stepped, but has no pose at all.
    pub const UNSEEN: Self = Self { posing: Posing::Never, ..Self::FULL };

    /// Gives the character a pose of its own once in every `frames` frames; by default 1, and 0 counts as 1. In
    /// between, the output keeps the last pose.
    #[must_use]
    pub const fn pose_every(self, frames: u16) -> Self {
        Self { posing: Posing::Every(if frames == 0 { 1 } else { frames }), ..self }
    }

    /// Steps the character once in every `frames` steps, by all the time since its last; by default 1, and 0 counts as
    /// 1. Its events and root motion come then, and triggers wait for it.
    #[must_use]
    pub const fn step_every(self, frames: u16) -> Self {
        Self { step_every: if frames == 0 { 1 } else { frames }, ..self }
    }

    /// Animates only the joints that have weight in the mask, and their ancestors. The others follow those
    /// rigidly, in their rest pose. It has no effect on [`Space::Local`](crate::Space::Local).
    #[must_use]
    pub const fn joints(self, mask: MaskId) -> Self {
        Self { joints: Some(mask), ..self }
    }

    /// Fades the rig's [modifiers](crate::def::Modifier) out of what is drawn, in 0.3 s, and then skips them. They fade
    /// in again at another level. Queries and replication keep them.
    #[must_use]
    pub const fn without_modifiers(self) -> Self {
        Self { has_modifiers: false, ..self }
    }

    /// Sets the level's priority under a [`Budget`](crate::Budget); by default 1, and 0 counts as 1. Characters are
    /// posed in proportion to it.
    #[must_use]
    pub const fn priority(self, priority: u8) -> Self {
        Self { priority: if priority == 0 { 1 } else { priority }, ..self }
    }

    pub(crate) fn has_own_pose(self) -> bool {
        matches!(self.posing, Posing::Every(_))
    }
}

impl Default for Detail {
    fn default() -> Self {
        Self::FULL
    }
}
