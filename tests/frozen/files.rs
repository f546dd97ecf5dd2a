//! Finding the frozen files, and comparing with the numbers that are stored beside them.

use std::path::{Path, PathBuf};

/// The files stay as they are, but clips may be compiled better: a little over the rig's tolerance, twice.
pub const NEAR: f32 = 2e-3;

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(name)
}

pub fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

pub fn assert_all_near(got: &[f32], wanted: &[f32], name: &str, most: f32) {
    assert_eq!(got.len(), wanted.len());
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= most, "{name}[{index}] is {got}, not {wanted}");
    }
}
