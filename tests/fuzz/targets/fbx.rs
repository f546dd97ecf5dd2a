//! What throng does with an FBX that `ufbx` has parsed: its skeleton, takes and meshes, and compiling a take.

#![no_main]

use throng::def::{ClipDef, RigDef};
use throng::{Asset, ImportOptions};

/// A longer take would spend the fuzzer's time in the compiler.
const LONGEST: f32 = 20.0;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_fbx = bytes.starts_with(b"; FBX") || bytes.starts_with(b"Kaydara FBX");
    if is_fbx
        && let Ok(asset) = Asset::from_bytes(bytes, &ImportOptions::default())
        && asset.clips.first().is_some_and(|clip| clip.length <= LONGEST)
    {
        drop(RigDef::new().clip(ClipDef::new("take").source("#0")).build_on(&asset));
    }
});
