//! What a recorder has gathered, and a writer reads.

use super::appearance::Appearance;
use crate::asset::Image;
use crate::rig::Rig;
use crate::schedule::workers::Execution;

pub(super) struct Recording {
    pub rig: Rig,
    pub fps: f64,
    /// Each of the rig's images as a PNG or a JPEG, unless it is broken.
    pub images: Vec<Option<Image>>,
    pub execution: Execution,
    pub frames: usize,
    pub appearances: Vec<Appearance>,
}

impl Recording {
    /// The time of a frame, in seconds.
    pub fn time(&self, frame: u32) -> f32 {
        (f64::from(frame) / self.fps) as f32
    }
}
