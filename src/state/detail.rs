//! How much work a character gets.

use crate::base::ids::MaskId;

/// A character's level of detail. The default steps and poses it on every frame.
///
/// Rates are staggered over batches of 64 characters, so that each frame has about the same work.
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
    /// Stepped and posed on every frame, with every joint and modifier.
    pub const FULL: Self =
        Self { step_every: 1, posing: Posing::Every(1), joints: None, priority: 1, has_modifiers: true };
    /// No pose of its own: its [pose index](crate::Crowd::pose_index) is that of its heaviest clip's
    /// nearest key, in a palette that all characters share. It has no modifiers.
    pub const SHARED: Self = Self { posing: Posing::Shared, ..Self::FULL };
    /// No pose at all.
    pub const UNSEEN: Self = Self { posing: Posing::Never, ..Self::FULL };

    /// A pose of its own on every `frames`th frame. In between, the output keeps the last one. Here and below,
    /// 0 counts as 1.
    #[must_use]
    pub const fn pose_every(self, frames: u16) -> Self {
        Self { posing: Posing::Every(if frames == 0 { 1 } else { frames }), ..self }
    }

    /// Stepped on every `frames`th step, by all the time since the last. Its events and root motion come
    /// then, and triggers wait for it.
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

    /// Under a [`Budget`](crate::Budget), poses come in proportion to this; the default is 1.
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
