//! How an asset is to be read.

use serde::{Deserialize, Serialize};

/// The options for reading an asset from its file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The factor that multiplies every distance, such as 0.01 for centimetres to metres; by default 1.
    pub scale: Option<f64>,
    /// The file's up axis, which is turned to +Y; by default +Y.
    pub up: UpAxis,
    /// Whether the path of a buffer or an image may leave the folder of the file that names it. It is false by default,
    /// as a stranger's file could otherwise read any other.
    pub allow_outside_folder: bool,
    /// Makes every node of a glTF with no skin a joint, as retargeting needs the limbs that no clip moves.
    #[serde(skip)]
    pub(crate) keeps_still_nodes: bool,
    /// Only its clips are wanted, so its images are neither read nor missed.
    #[serde(skip)]
    pub(crate) is_for_clips: bool,
}

/// The direction that is up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum UpAxis {
    /// The file has +X up.
    X,
    /// The file has +Y up, so nothing is turned. This is the default.
    #[default]
    Y,
    /// The file has +Z up.
    Z,
}
