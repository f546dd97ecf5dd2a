//! The threads that throng's own calls use.

use throng::Execution;

/// Keeps throng from starting threads beside Bevy's.
pub(crate) fn on_calling_thread() -> Execution {
    Execution::default().threads(1).expect("one thread is always allowed")
}
