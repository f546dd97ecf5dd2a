//! The BVH and glTF readers. Give it a corpus of either kind.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(throng::Asset::from_bytes(bytes, &throng::ImportOptions::default()));
});
