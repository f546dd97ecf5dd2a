//! What a frame did.

use std::time::Duration;

use crate::base::profile::Phase;

/// What the last [update](crate::Crowd::update), [step](crate::Crowd::step) or [pose](crate::Crowd::pose) did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    pub(crate) times: [Duration; Phase::ALL.len()],
    /// Characters stepped.
    pub stepped: usize,
    /// Poses written.
    pub posed: usize,
    /// Clips sampled.
    pub samples: usize,
    /// Queued commands that failed, such as those for a character that is gone.
    pub refused_commands: usize,
}

impl FrameStats {
    /// The time in a phase, added up over all threads.
    pub fn time(&self, phase: Phase) -> Duration {
        self.times[phase as usize]
    }
}
