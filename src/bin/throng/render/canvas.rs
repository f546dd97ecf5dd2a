//! Triangles to samples, from many threads at once.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use glam::{Vec2, Vec3, vec3};
use rayon::prelude::*;
use tiny_skia::Pixmap;

use super::colour;

/// A picture of more pixels than this has one sample for each, and a smaller one four.
const MOST_SMOOTHED: u32 = 1 << 23;

pub struct Canvas {
    /// Samples along a pixel's side.
    pub fineness: usize,
    size: [usize; 2],
    /// Nearness in the high half and sRGB in the low. The greatest wins, so the order of threads changes nothing.
    samples: Vec<AtomicU64>,
    /// Whether the ground there is in shadow.
    shadows: Vec<AtomicBool>,
}

impl Canvas {
    pub fn new([width, height]: [u32; 2]) -> Self {
        let fineness = if width * height > MOST_SMOOTHED { 1 } else { 2 };
        let size = [width, height].map(|pixels| pixels as usize * fineness);
        let places = || 0..size[0] * size[1];
        Self {
            fineness,
            size,
            samples: places().map(|_| AtomicU64::new(0)).collect(),
            shadows: places().map(|_| AtomicBool::new(false)).collect(),
        }
    }

    /// `shade` gets each corner's share of a sample, and gives its colour, or none where the surface is cut out.
    pub fn paint(&self, corners: [Vec3; 3], mut shade: impl FnMut(Vec3) -> Option<Vec3>) {
        self.cover(corners, |sample, nearness, shares| {
            let (sample, rank) = (&self.samples[sample], u64::from(nearness.to_bits()) << 32);
            if sample.load(Relaxed) >> 32 <= rank >> 32
                && let Some(linear) = shade(shares)
            {
                let [red, green, blue] = colour::encode(linear);
                sample.fetch_max(rank | u64::from(u32::from_le_bytes([red, green, blue, 0])), Relaxed);
            }
        });
    }

    /// Puts the ground in shadow, wherever the corners' shares say that the surface is there.
    pub fn shadow(&self, corners: [Vec3; 3], is_solid: impl Fn(Vec3) -> bool) {
        self.cover(corners, |sample, _, shares| {
            if !self.shadows[sample].load(Relaxed) && is_solid(shares) {
                self.shadows[sample].store(true, Relaxed);
            }
        });
    }

    /// Visits the samples within a triangle whose corners are projected, with their nearness and each corner's share.
    #[inline(always)]
    fn cover(&self, [a, b, c]: [Vec3; 3], mut visit: impl FnMut(usize, f32, Vec3)) {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        // A sample is in the middle of its square. Casting rounds down, and takes what is negative to 0.
        let [columns, rows] =
            [0, 1].map(|axis| (low[axis] + 0.5) as usize..self.size[axis].min((high[axis] + 0.5) as usize));
        if columns.is_empty() || rows.is_empty() || low.z <= 0.0 {
            return;
        }
        let (area, nearnesses) = (signed_area([a, b, c]), vec3(a.z, b.z, c.z));
        for row in rows {
            for column in columns.clone() {
                let [a, b, c] = [a, b, c]
                    .map(|corner| corner.truncate() - Vec2::new(column as f32 + 0.5, row as f32 + 0.5));
                let shares = vec3(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
                if shares.cmpge(Vec3::ZERO).all() {
                    let nearness = shares.dot(nearnesses);
                    visit(row * self.size[0] + column, nearness, shares * nearnesses / nearness);
                }
            }
        }
    }

    /// Where nothing was painted, `background` gets the sample's place and whether it is in shadow.
    pub fn resolve(&self, pixmap: &mut Pixmap, background: impl Fn(Vec2, bool) -> Vec3 + Sync) {
        let (fineness, row_bytes) = (self.fineness, 4 * pixmap.width() as usize);
        let colour_at = |column: usize, row: usize| {
            let sample = row * self.size[0] + column;
            match self.samples[sample].load(Relaxed) {
                0 => {
                    background(Vec2::new(column as f32, row as f32) + 0.5, self.shadows[sample].load(Relaxed))
                }
                painted => colour::decode((painted as u32).to_le_bytes()).truncate(),
            }
        };
        pixmap.data_mut().par_chunks_mut(row_bytes).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let samples = (0..fineness * fineness)
                    .map(|n| colour_at(x * fineness + n % fineness, y * fineness + n / fineness));
                let [red, green, blue] = colour::encode(samples.sum::<Vec3>() / (fineness * fineness) as f32);
                *pixel = [red, green, blue, u8::MAX];
            }
        });
    }
}

/// Twice a projected triangle's area. Rows count downwards, so it is negative for one that faces the camera.
pub fn signed_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).truncate().perp_dot((c - a).truncate())
}
