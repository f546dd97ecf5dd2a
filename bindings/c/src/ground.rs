//! The host's ground, for a rig's `Feet`.

use throng_flat::{Crowd, Result, error};

use crate::pointers::{In, Out, StartsWithSize};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// The floats in one foot's ground: a point and a normal.
const GROUND_FLOATS: usize = 6;

/// A ground given as heights at evenly spaced points of the world's x and z, between which it is bilinear. Outside them
/// there is no ground, nor beside one that is not finite.
#[repr(C)]
pub struct HeightGrid {
    /// The size of this struct: set it to `sizeof(ThrongHeightGrid)`.
    pub size: usize,
    /// The `columns` times `rows` heights, which go along x and then along z.
    pub heights: In<f32>,
    /// The number of heights along x, which is at least 2.
    pub columns: usize,
    /// The number of heights along z, which is at least 2.
    pub rows: usize,
    /// The x and z of the first height, in the world.
    pub origin: [f32; 2],
    /// The distance from one height to the next, along x and along z.
    pub spacing: [f32; 2],
}

impl StartsWithSize for HeightGrid {}

impl HeightGrid {
    fn checked(&self) -> Result<throng::HeightGrid<'_>> {
        let heights = self.heights.array(self.columns.saturating_mul(self.rows), "heights")?;
        Ok(throng::HeightGrid::new(heights, self.columns, self.origin, self.spacing)?)
    }
}

/// Gives the number of feet that a rig's `Feet` modifier has, or 0 if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn throng_rig_feet(rig: In<Rig>, mut out: Out<u32>) -> Status {
    guard(|| {
        out.place("out")?.write(rig.get("rig")?.flat.feet() as u32);
        Ok(())
    })
}

/// Puts the feet of the rig's `Feet` on a grid's ground, looking ahead to where each will land. Call it before each
/// frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_follow_ground(mut crowd: Out<Crowd>, grid: In<HeightGrid>) -> Status {
    guard(|| {
        let grid = grid.sized("grid")?;
        let grid = grid.checked()?;
        Ok(crowd.get("crowd")?.inner.follow_ground(|point| grid.height(point))?)
    })
}

/// Sets the y of every character's world transform to a grid's height there, where it has one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_place_on_ground(mut crowd: Out<Crowd>, grid: In<HeightGrid>) -> Status {
    guard(|| {
        let grid = grid.sized("grid")?;
        let grid = grid.checked()?;
        Ok(crowd.get("crowd")?.inner.place_on_ground(|point| grid.height(point))?)
    })
}

/// Gives each foot a ground that the host has found itself, by row and then by foot. Each is six floats in the world:
/// the point under the foot, and the normal there. Unless the normal points upwards, there is no ground. `len` counts
/// floats.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_ground(mut crowd: Out<Crowd>, grounds: In<f32>, len: usize) -> Status {
    guard(|| {
        let grounds = bytemuck::try_cast_slice(grounds.array(len, "grounds")?).map_err(|_| {
            error!(BufferSize, "`grounds` has {len} floats, but each ground has {GROUND_FLOATS}")
        })?;
        Ok(crowd.get("crowd")?.inner.set_ground(grounds)?)
    })
}
