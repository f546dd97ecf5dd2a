//! Between linear light and the bytes of sRGB.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

/// The steps of the table that encodes. They are even in the square root, which is nearly how sRGB spaces its own.
const STEPS: usize = 2_048;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    })
});

static SRGB: LazyLock<[u8; STEPS + 1]> = LazyLock::new(|| {
    let middles: Vec<f32> = LINEAR.windows(2).map(|pair| pair[0].midpoint(pair[1]).sqrt()).collect();
    std::array::from_fn(|step| middles.partition_point(|&middle| middle < step as f32 / STEPS as f32) as u8)
});

pub fn decode([red, green, blue, alpha]: [u8; 4]) -> Vec4 {
    Vec3::from([red, green, blue].map(|byte| LINEAR[usize::from(byte)])).extend(f32::from(alpha) / 255.0)
}

pub fn encode(linear: Vec3) -> [u8; 3] {
    linear.to_array().map(|light| SRGB[((light.sqrt() * STEPS as f32 + 0.5) as usize).min(STEPS)])
}
