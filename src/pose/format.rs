//! The forms in which poses are written.

use crate::base::error::{Result, ensure};

/// What a pose's joints are relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// A [`Transform`](crate::Transform) for each joint of the skeleton, relative to its parent.
    Local,
    /// A [`Matrix`](crate::Matrix) for each joint of the skeleton, relative to the character.
    Model,
    /// A [`Matrix`](crate::Matrix) for each joint of each skin, in the order that meshes' joint indices use: model
    /// times inverse bind. With no skin, the same as [`Space::Model`].
    Skinning,
    /// [`Space::Model`], scaled and moved to the character's [place in the world](crate::Crowd::world). At a reduced rate, a pose
    /// keeps the place at which it was written. A shared pose has no place, so a crowd that has any refuses this.
    World,
    /// [`Space::Skinning`], moved likewise.
    WorldSkinning,
}

impl Space {
    /// This space in another encoding than [`Encoding::Matrix3x4`].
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

/// The floats that stand for one joint. [`Space::Local`] has its own, and takes only the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// 12 floats: the three rows of a [`Matrix`](crate::Matrix).
    #[default]
    Matrix3x4,
    /// 16 floats: four columns, the last of which is the translation. It is the layout of glTF, GLSL and `glam`.
    Matrix4x4,
    /// 8 floats: the x, y, z and w of a unit rotation with w not negative, and then those of the dual part, which is
    /// half the translation times that rotation. It has no scale, so it is refused where any joint has one,
    /// and in the world for characters that have one.
    DualQuaternion,
    /// 12 floats: a dual quaternion, then a scale along x, y and z that comes before it, and a 0. Shear is left out.
    ScaledDualQuaternion,
}

impl Encoding {
    /// The floats in one joint.
    pub const fn floats(self) -> usize {
        match self {
            Self::DualQuaternion => 8,
            Self::Matrix3x4 | Self::ScaledDualQuaternion => 12,
            Self::Matrix4x4 => 16,
        }
    }
}

/// A [`Space`] with an [`Encoding`]. Wherever one is taken, a bare space stands for 3x4 matrices in it.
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
    /// Leaves out each skin that repeats an earlier one, as the parts of an avatar often do: it has the same joints, and
    /// binds that are the same or differ by one matrix. [`Rig::skin_places`](crate::Rig::skin_places) then says where
    /// each skin's joints are, and what to move its vertices by.
    #[must_use]
    pub const fn without_repeated_skins(self) -> Self {
        Self { repeats_skins: false, ..self }
    }

    /// What its joints are relative to.
    pub const fn space(self) -> Space {
        self.space
    }

    /// The floats that stand for each.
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
