//! The engine's rules, through its public API.

mod baked;
mod bvh;
#[path = "../common/mod.rs"]
mod common;
mod crowd;
mod detail;
mod events;
mod import;
mod kernels;
mod machines;
mod mixers;
mod parameters;
mod random_graphs;
mod random_machines;
mod reference;
mod replication;
mod rig_file;
mod rollback;
mod root_motion;
mod sync_groups;
mod time;
mod twins;
