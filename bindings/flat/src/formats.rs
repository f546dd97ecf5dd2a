//! The numbers that stand for the forms of an output. The C header is made from this file too.

use throng::{Encoding, Format, Space};

use crate::{Result, error, numbered};

/// Ten floats for each joint, relative to its parent: translation, rotation (x, y, z, w) and scale.
pub const SPACE_LOCAL: u32 = 0;
/// Three rows of four for each joint, relative to the character.
pub const SPACE_MODEL: u32 = 1;
/// Three rows of four for each joint of each skin: model times inverse bind.
pub const SPACE_SKINNING: u32 = 2;
/// Model space, moved to the character's place in the world. A crowd that has shared poses refuses it.
pub const SPACE_WORLD: u32 = 3;
/// Skinning matrices, moved likewise.
pub const SPACE_WORLD_SKINNING: u32 = 4;

/// Joined to a space by `|`, in place of three rows: 16 floats, four columns that end in the translation.
pub const AS_MATRIX_4X4: u32 = 0x100;
/// Or 8 floats: a unit rotation (x, y, z, w), then the dual part. It is refused where a joint has a scale.
pub const AS_DUAL_QUATERNION: u32 = 0x200;
/// Or 12 floats: a dual quaternion, then a scale along x, y and z that comes before it, and a 0.
pub const AS_SCALED_DUAL_QUATERNION: u32 = 0x400;
/// Joined likewise: leaves out each skin that repeats an earlier one. See `throng_rig_skin_places`.
pub const WITHOUT_REPEATED_SKINS: u32 = 0x1000;

/// A format from the number of its space, joined with any of the others.
pub fn format(number: u32) -> Result<Format> {
    let spaces = [Space::Local, Space::Model, Space::Skinning, Space::World, Space::WorldSkinning];
    let format =
        numbered(&spaces, number & 0xFF, "space")?.encoded(match number & !0xFF & !WITHOUT_REPEATED_SKINS {
            0 => Encoding::Matrix3x4,
            AS_MATRIX_4X4 => Encoding::Matrix4x4,
            AS_DUAL_QUATERNION => Encoding::DualQuaternion,
            AS_SCALED_DUAL_QUATERNION => Encoding::ScaledDualQuaternion,
            _ => {
                return Err(error!(
                    Invalid,
                    "the space {number:#x} has an unknown encoding, or more than one"
                ));
            }
        });
    Ok(if number & WITHOUT_REPEATED_SKINS == 0 { format } else { format.without_repeated_skins() })
}
