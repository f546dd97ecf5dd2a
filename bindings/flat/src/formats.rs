//! The numbers that stand for the forms of an output. The C header is made from this file too.

use throng::{Encoding, Format, Space};

use crate::{Result, error, numbered};

/// Local space: ten floats for each joint, relative to its parent. They are translation, rotation (x, y, z, w) and
/// scale.
pub const SPACE_LOCAL: u32 = 0;
/// Model space: a matrix of three rows of four for each joint, relative to the character.
pub const SPACE_MODEL: u32 = 1;
/// Skinning space: a matrix of three rows of four for each joint of each skin, which is model times inverse bind.
pub const SPACE_SKINNING: u32 = 2;
/// World space: model matrices, moved to the character's place in the world. A crowd that has shared poses refuses it.
pub const SPACE_WORLD: u32 = 3;
/// World skinning space: skinning matrices, moved to the character's place in the world. A crowd that has shared poses
/// refuses it.
pub const SPACE_WORLD_SKINNING: u32 = 4;

/// An encoding of each joint as 16 floats: four columns that end in the translation. Join it to a space by `|`, in
/// place of the default three rows of four.
pub const AS_MATRIX_4X4: u32 = 0x100;
/// An encoding of each joint as 8 floats: a unit rotation (x, y, z, w), then the dual part. Join it to a space by `|`.
/// It is refused where a joint has a scale.
pub const AS_DUAL_QUATERNION: u32 = 0x200;
/// An encoding of each joint as 12 floats: a dual quaternion, then a scale along x, y and z that is applied before it,
/// and a 0. Join it to a space by `|`.
pub const AS_SCALED_DUAL_QUATERNION: u32 = 0x400;
/// A flag that leaves out each skin that repeats an earlier one. Join it to a space by `|`, and see
/// `throng_rig_skin_places`.
pub const WITHOUT_REPEATED_SKINS: u32 = 0x1000;

/// Gives the format that a `SPACE_` number stands for, perhaps joined with an `AS_` number and
/// `WITHOUT_REPEATED_SKINS`.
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
