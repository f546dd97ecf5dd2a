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
mod packets;
mod parameter_packets;
mod parameters;
mod pointers;
mod receiver;
mod recipes;
pub mod rig;
mod rollback;
mod sender;
mod sockets;
mod status;
