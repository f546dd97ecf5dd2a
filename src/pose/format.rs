//! The forms in which poses are written.

use crate::base::error::{Result, ensure};

/// The space that a pose is written in: what its joints are relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// A [`Transform`](crate::Transform) for each joint of the skeleton, relative to its parent.
    Local,
    /// A [`Matrix`](crate::Matrix) for each joint of the skeleton, relative to the character.
    Model,
    /// A [`Matrix`](crate::Matrix) for each joint of each skin, in the order that meshes' joint indices use: model
    /// times inverse bind. For a rig with no skin, it is the same as [`Space::Model`].
    Skinning,
    /// A [`Space::Model`] matrix for each joint, scaled and moved to the character's
    /// [place in the world](crate::Crowd::world). At a reduced rate, a pose keeps the place at which it was written. A
    /// shared pose has no place, so a crowd that has any refuses this space.
    World,
    /// A [`Space::Skinning`] matrix for each joint of each skin, scaled and moved to the character's place in the
    /// world. Reduced rates and shared poses behave as in [`Space::World`].
    WorldSkinning,
}

impl Space {
    /// Returns the format of this space in an encoding, for when the default [`Encoding::Matrix3x4`] is not wanted.
    pub const fn encoded(self, encoding: Encoding) -> Format {
        Format { space: self, encoding, repeats_skins: true }
    }

    pub(crate) fn is_in_world(self) -> bool {
        matches!(self, Self::World | Self::WorldSkinning)
    }

    pub(crate) fn is_skinning(self) -> bool {
        matches!(self, Self::Skinning | Self::WorldSkinning)
    }
}

/// The layout of the floats that stand for one joint. [`Space::Local`] has a layout of its own, and takes only the
/// default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// A 3x4 matrix in 12 floats: the three rows of a [`Matrix`](crate::Matrix). This is the default.
    #[default]
    Matrix3x4,
    /// A 4x4 matrix in 16 floats: four columns, the last of which is the translation. It is the layout of glTF, GLSL
    /// and `glam`.
    Matrix4x4,
    /// A dual quaternion in 8 floats: the x, y, z and w of a unit rotation with w not negative, and then those of the
    /// dual part, which is half the translation times that rotation. It has no scale, so it is refused where any joint
    /// has one, and in the world for characters that have one.
    DualQuaternion,
    /// A dual quaternion with a scale, in 12 floats: the dual quaternion, then a scale along x, y and z that is applied
    /// before it, and a 0. Shear is left out.
    ScaledDualQuaternion,
}

impl Encoding {
    /// Returns the number of floats that one joint takes in this encoding.
    pub const fn floats(self) -> usize {
        match self {
            Self::DualQuaternion => 8,
            Self::Matrix3x4 | Self::ScaledDualQuaternion => 12,
            Self::Matrix4x4 => 16,
        }
    }
}

/// The form in which poses are written: a [`Space`] with an [`Encoding`]. Wherever a format is taken, a bare space
/// stands for 3x4 matrices in it.
///
/// ```
/// use throng::{Encoding, Space};
///
/// let rig = throng::mannequin::rig()?;
/// let format = Space::WorldSkinning.encoded(Encoding::Matrix4x4);
/// assert_eq!(rig.pose_len(format), 16 * rig.skins()[0].joints.len());
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) space: Space,
    pub(crate) encoding: Encoding,
    pub(crate) repeats_skins: bool,
}

impl Format {
    /// Leaves out each skin that repeats an earlier one, as the parts of an avatar often do. Such a skin has the same
    /// joints, and binds that are the same or differ by one matrix. [`Rig::skin_places`](crate::Rig::skin_places) then
    /// says where each skin's joints are, and what to move its vertices by.
    #[must_use]
    pub const fn without_repeated_skins(self) -> Self {
        Self { repeats_skins: false, ..self }
    }

    /// Returns the format's space: what its joints are relative to.
    pub const fn space(self) -> Space {
        self.space
    }

    /// Returns the format's encoding: the floats that stand for each joint.
    pub const fn encoding(self) -> Encoding {
        self.encoding
    }

    /// Refuses a format that would lose the scale of characters, if they have any.
    pub(crate) fn check_scale(self, is_scaled: impl FnOnce() -> bool) -> Result<()> {
        let is_lost = self.space.is_in_world() && self.encoding == Encoding::DualQuaternion && is_scaled();
        ensure!(
            !is_lost,
            Invalid,
            "a dual quaternion cannot hold a character's scale; use the scaled encoding"
        );
        Ok(())
    }
}

impl From<Space> for Format {
    fn from(space: Space) -> Self {
        space.encoded(Encoding::Matrix3x4)
    }
}
