//! throng's C API. `cbindgen.toml` has the rules that every call follows.

#![allow(unsafe_code, reason = "this is the C boundary")]

mod asset;
mod control;
mod crowd;
mod detail;
mod execution;
mod export;
mod ground;
mod meshes;
mod output;
mod parameters;
mod pointers;
mod recipes;
mod replication;
pub mod rig;
mod rollback;
mod sockets;
mod status;
