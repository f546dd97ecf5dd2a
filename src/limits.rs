//! Sizes past which input is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// Joints in a skeleton.
pub const JOINTS: usize = 16_384;
/// Skinning matrices in a pose, over all skins.
pub const SKINNING_MATRICES: usize = 65_536;
/// Float curves in a rig.
pub const CURVES: usize = 4_096;
/// Clips in a rig, slices included.
pub const CLIPS: usize = 16_384;
/// Masks in a rig.
pub const MASKS: usize = 1_024;
/// The length of a clip, a timeline or a fade, in seconds: four hours.
pub const SECONDS: f64 = 14_400.0;
/// A compiled clip's frames times its skeleton's joints.
pub const JOINT_FRAMES: usize = 1 << 27;
/// The size of any file that is read, in bytes.
pub const FILE_BYTES: u64 = 2 << 30;
/// The numbers decoded from one asset.
pub const DECODED_NUMBERS: usize = 1 << 28;
/// Tasks in a recipe.
pub const TASKS: usize = 1_024;
/// Poses that one recipe begins, its first included.
pub const RECIPE_POSES: usize = 128;
