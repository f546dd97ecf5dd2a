//! The module that reads assets and rig files, and bakes them for the runtime.

#[cfg(feature = "c-importers")]
mod c_library;
mod files;

use std::collections::BTreeMap;

use serde_json::json;
use throng::{Asset, ImportOptions, Rig, mannequin};
use wasm_bindgen::prelude::*;

use crate::error::{Result, Thrown};
use files::Files;

/// A baked rig, with what it does not keep.
#[wasm_bindgen(getter_with_clone)]
pub struct Compiled {
    pub baked: js_sys::Uint8Array,
    pub warnings: Vec<String>,
    pub asset: Option<String>,
}

impl From<Rig> for Compiled {
    fn from(rig: Rig) -> Self {
        let asset = rig.definition().asset.as_ref().map(|path| path.to_string_lossy().into_owned());
        Self { baked: rig.to_baked().as_slice().into(), warnings: rig.warnings().to_vec(), asset }
    }
}

#[wasm_bindgen]
pub fn compile(files: &Files, path: &str) -> Result<Compiled> {
    Ok(Rig::load_from(files, path)?.into())
}

/// The built-in character, or its clips and graph on another body.
#[wasm_bindgen]
pub fn compile_mannequin(files: &Files, body: Option<String>) -> Result<Compiled> {
    let Some(path) = body else { return Ok(mannequin::rig()?.into()) };
    let asset = Asset::load_from(files, &path, &ImportOptions::default())?;
    let rig = mannequin::build_on(&mannequin::def(), &asset);
    Ok(rig.map_err(|error| Thrown::new(error.kind(), &format!("{path}: {error}")))?.into())
}

/// What an asset has, with no clip compiled.
#[wasm_bindgen]
pub fn describe(files: &Files, path: &str) -> Result<String> {
    let asset = Asset::load_from(files, path, &ImportOptions::default())?;
    let clips = asset.clip_names().into_iter().zip(&asset.clips);
    let clips: Vec<_> = clips.map(|(name, clip)| json!({"name": name, "moves": clip.moves()})).collect();
    let meshes: Vec<_> = asset.meshes.iter().map(|mesh| &mesh.name).collect();
    let parts = asset.find_humanoid().ok().map(|body| BTreeMap::from_iter(body.parts()));
    Ok(json!({"clips": clips, "meshes": meshes, "humanoid": parts, "warnings": asset.warnings}).to_string())
}
