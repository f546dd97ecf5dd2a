//! The engine's rules, through its public API.

mod any_rig;
mod baked;
mod blend_order;
mod bvh;
#[path = "../common/mod.rs"]
mod common;
mod controllers;
mod crowd;
mod debugging;
mod detail;
mod empty;
mod endings;
mod events;
mod fbx;
#[path = "../common/fbx_text.rs"]
mod fbx_text;
mod formats;
mod gltf_exporters;
mod heading;
mod hosts;
mod import;
mod kernels;
mod machines;
mod mixers;
mod nested_machines;
mod other_files;
mod parameters;
mod porting;
mod random_graphs;
mod random_machines;
mod reference;
mod renderer;
mod replication;
mod rig_file;
mod rollback;
mod root_motion;
mod saves;
mod simulation;
mod sockets;
mod spawning;
mod sync_groups;
mod time;
mod twins;
mod variety;
