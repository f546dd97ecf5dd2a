//! Timing of the phases, and their zones in Tracy.

use std::time::Duration;

use super::clock::{HAS_CLOCK, Instant};

/// A part of a frame that is timed by itself. The variants are in the order in which a batch goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The phase for commands, smoothing, conditions and mixer weights.
    Parameters,
    /// The phase for transitions, clocks, events, root motion, and the writing of recipes.
    Time,
    /// The phase that reads clips' keys into weighted sums.
    Sampling,
    /// The phase for layers, masks, additive steps and normalisation.
    Blending,
    /// The phase that computes model space and skinning matrices, and writes them out.
    Hierarchy,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: &[Self] = &[Self::Parameters, Self::Time, Self::Sampling, Self::Blending, Self::Hierarchy];

    /// Returns the phase's name in lower case, as in the command line's JSON and in Tracy.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Parameters => "parameters",
            Self::Time => "time",
            Self::Sampling => "sampling",
            Self::Blending => "blending",
            Self::Hierarchy => "hierarchy",
        }
    }
}

/// Adds up one thread's time by phase, with one reading of the clock between two phases.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stopwatch {
    last: Option<Instant>,
    pub times: [Duration; Phase::ALL.len()],
}

impl Stopwatch {
    pub fn start(&mut self) {
        self.last = HAS_CLOCK.then(Instant::now);
    }

    pub fn lap(&mut self, phase: Phase) {
        if let Some(last) = &mut self.last {
            let now = Instant::now();
            self.times[phase as usize] += now - *last;
            *last = now;
        }
    }
}

/// Tracy's client, while a profiler is connected. Before that, the client would keep every event in memory; and its
/// `ondemand` feature, which stops that, would be forced on the host's own zones too.
#[cfg(feature = "tracy")]
pub(crate) fn listener() -> Option<tracy_client::Client> {
    tracy_client::Client::running().filter(|_| tracy_client::Client::is_connected())
}

/// Opens a zone until the end of the block: in Tracy if a profiler is connected, and as a `tracing` span.
macro_rules! zone {
    ($name:literal) => {
        #[cfg(feature = "tracy")]
        let _zone = $crate::base::profile::listener()
            .map(|client| client.span(tracy_client::span_location!($name), 0));
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!(concat!("throng ", $name)).entered();
    };
}

/// Runs `$work` as a phase: in a zone of its name, and counted on the stopwatch.
macro_rules! phase {
    ($stopwatch:expr, Parameters, $work:expr) => {
        phase!($stopwatch, Phase::Parameters, "parameters", $work)
    };
    ($stopwatch:expr, Time, $work:expr) => {
        phase!($stopwatch, Phase::Time, "time", $work)
    };
    ($stopwatch:expr, Sampling, $work:expr) => {
        phase!($stopwatch, Phase::Sampling, "sampling", $work)
    };
    ($stopwatch:expr, Blending, $work:expr) => {
        phase!($stopwatch, Phase::Blending, "blending", $work)
    };
    ($stopwatch:expr, Hierarchy, $work:expr) => {
        phase!($stopwatch, Phase::Hierarchy, "hierarchy", $work)
    };
    ($stopwatch:expr, $phase:expr, $name:literal, $work:expr) => {{
        $crate::base::profile::zone!($name);
        $work;
        $stopwatch.lap($phase);
    }};
}

/// Adds a point to a Tracy plot, if a profiler is connected.
macro_rules! plot {
    ($name:literal, $value:expr) => {
        #[cfg(feature = "tracy")]
        if let Some(client) = $crate::base::profile::listener() {
            client.plot(tracy_client::plot_name!($name), $value as f64);
        }
    };
}

/// Marks the end of a step in a frame set of its own, which leaves the main one to the host.
pub(crate) fn mark_frame() {
    #[cfg(feature = "tracy")]
    if let Some(client) = listener() {
        client.secondary_frame_mark(tracy_client::frame_name!("throng"));
    }
}

pub(crate) use {phase, plot, zone};
