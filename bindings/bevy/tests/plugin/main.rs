//! The plugin, through its public API: headless, and drawn off screen.

mod apps;
mod assets;
mod characters;
mod detail;
mod guest;
mod log;
mod parts;
mod pictures;
mod puppet;
mod replication;
mod saves;
mod scenes;
mod studio;
