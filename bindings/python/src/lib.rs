//! The native half of the `throng` Python package. `python/throng/_throng.pyi` has its types.

mod arrays;
mod asset;
mod control;
mod crowd;
mod detail;
mod errors;
mod export;
mod ground;
mod meshes;
mod output;
mod parameter_packets;
mod parameters;
mod posing;
mod recipes;
mod records;
mod replication;
mod rig;
mod rig_poses;
mod rollback;
mod sockets;
mod threads;
mod worlds;

#[pyo3::pymodule]
mod _throng {
    #[pymodule_export]
    use super::asset::Asset;
    #[pymodule_export]
    use super::crowd::Crowd;
    #[pymodule_export]
    use super::export::Recorder;
    #[pymodule_export]
    use super::meshes::Skinner;
    #[pymodule_export]
    use super::parameter_packets::{ParameterReceiver, ParameterSender};
    #[pymodule_export]
    use super::recipes::Recipes;
    #[pymodule_export]
    use super::replication::{Capture, Receiver, Sender};
    #[pymodule_export]
    use super::rig::Rig;
    #[pymodule_export]
    use super::rollback::Snapshot;
    #[pymodule_export]
    use super::sockets::Sockets;
    #[pymodule_export]
    use super::threads::{set_simd, simd};
    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
