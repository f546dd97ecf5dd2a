//! The module that loads baked rigs, and makes frames.

mod bands;
mod column;
mod crowd;
mod events;
mod meshes;
mod output;
mod parameters;
mod replication;
mod rig;
mod worlds;

use serde::de::DeserializeOwned;
use throng_flat::error;

use crate::error::{Result, Thrown};

impl From<throng_flat::Error> for Thrown {
    fn from(error: throng_flat::Error) -> Self {
        Self::new(error.kind, &error.message)
    }
}

/// Reads an argument that came as JSON.
fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<T> {
    // By way of a value, as a line and a column would point into text that the caller never saw.
    let value = serde_json::from_str::<serde_json::Value>(json).and_then(T::deserialize);
    Ok(value.map_err(|cause| error!(Invalid, "{what}: {cause}"))?)
}
