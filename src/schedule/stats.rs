//! What a frame did.

use std::time::Duration;

use crate::base::profile::Phase;

/// The counts and times of a crowd's last [update](crate::Crowd::update), [step](crate::Crowd::step) or
/// [pose](crate::Crowd::pose).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    pub(crate) times: [Duration; Phase::ALL.len()],
    /// The number of characters that were stepped.
    pub stepped: usize,
    /// The number of poses that were written.
    pub posed: usize,
    /// The number of times that a clip was sampled.
    pub samples: usize,
    /// The number of queued commands that failed, such as those for a character that is gone.
    pub refused_commands: usize,
}

impl FrameStats {
    /// Returns the time that the frame spent in a phase, added up over all threads.
    pub fn time(&self, phase: Phase) -> Duration {
        self.times[phase as usize]
    }
}
