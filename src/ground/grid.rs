//! Heights on a regular grid.

use crate::base::error::{Result, ensure};
use crate::base::limits;

/// Heights at evenly spaced points of the world's x and z, between which the ground is bilinear.
///
/// ```
/// let heights = [0.0, 1.0, 0.0, 1.0];
/// let ramp = throng::HeightGrid::new(&heights, 2, [0.0, 0.0], [4.0, 4.0])?;
/// assert_eq!(ramp.height([1.0, 0.0, 2.0]), Some(0.25));
/// assert_eq!(ramp.height([5.0, 0.0, 2.0]), None);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct HeightGrid<'a> {
    heights: &'a [f32],
    /// Along x and along z.
    counts: [usize; 2],
    origin: [f32; 2],
    spacing: [f32; 2],
}

impl<'a> HeightGrid<'a> {
    /// Creates a grid from heights that go along x, `columns` at a time, and then along z.
    ///
    /// The first height is at the x and z of `origin`, and `spacing` is the distance between points along x and along
    /// z. A height that is not finite is a hole.
    ///
    /// # Errors
    /// Fails unless the heights make whole rows, with at least two points each way, the origin is finite, and the
    /// spacing is above 0. Neither may be beyond [`limits::MAGNITUDE`].
    pub fn new(heights: &'a [f32], columns: usize, origin: [f32; 2], spacing: [f32; 2]) -> Result<Self> {
        let len = heights.len();
        let is_whole = columns >= 2 && len.is_multiple_of(columns) && len / columns >= 2;
        ensure!(
            is_whole,
            BufferSize,
            "{len} heights do not make two or more rows of {columns}, which must be 2 or more"
        );
        let is_sound = |number: &f32| number.abs() <= limits::MAGNITUDE;
        ensure!(
            origin.iter().all(is_sound),
            Invalid,
            "the grid's origin {origin:?} is not finite, or is too far"
        );
        let is_spaced = spacing.iter().all(|step| *step >= f32::MIN_POSITIVE && is_sound(step));
        ensure!(is_spaced, Invalid, "the grid's spacing {spacing:?} is not finite and above 0");
        Ok(Self { heights, counts: [columns, len / columns], origin, spacing })
    }

    /// Returns the ground's height at a point's x and z, or `None` outside the grid and beside a hole.
    #[inline]
    pub fn height(&self, [x, _, z]: [f32; 3]) -> Option<f32> {
        let ((column, across), (row, along)) = (self.cell(0, x)?, self.cell(1, z)?);
        let between = |row: usize| {
            let pair = &self.heights[row * self.counts[0] + column..][..2];
            pair[0] + (pair[1] - pair[0]) * across
        };
        let (near, far) = (between(row), between(row + 1));
        Some(near + (far - near) * along).filter(|height| height.is_finite())
    }

    /// The cell along an axis, and the share of the way through it.
    #[inline]
    fn cell(&self, axis: usize, coordinate: f32) -> Option<(usize, f32)> {
        let (place, cells) = ((coordinate - self.origin[axis]) / self.spacing[axis], self.counts[axis] - 1);
        let cell = (place as usize).min(cells - 1);
        (0.0..=cells as f32).contains(&place).then_some((cell, place - cell as f32))
    }
}
