//! Finds the characters that a camera wants at another level of detail.

use glam::{DVec3, DVec4, Mat4};

use super::bands::Bands;
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::state::batch::Batch;
use crate::state::lanes;
use crate::state::world::World;

/// The point of view that a crowd is seen from, for
/// [`Crowd::set_details_by_camera`](crate::Crowd::set_details_by_camera).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    position: [f32; 3],
    /// The matrix from the world to clip space, and a character's radius.
    view: Option<([[f32; 4]; 4], f32)>,
}

impl Camera {
    /// Creates a camera at a position in the world, which sees in every direction. Distances are from that position to
    /// characters' origins.
    pub fn at(position: [f32; 3]) -> Self {
        Self { position, view: None }
    }

    /// Gives the camera a view, outside which characters count as infinitely far. A character is outside while it is
    /// beyond one of the view's four sides by more than `radius`. `world_to_clip` is the projection times the view, as
    /// four columns.
    #[must_use]
    pub fn seeing(self, world_to_clip: [[f32; 4]; 4], radius: f32) -> Self {
        Self { view: Some((world_to_clip, radius)), ..self }
    }
}

/// A camera that has been checked.
pub(crate) struct Sight {
    eye: DVec3,
    /// A point in view is not negative on any of these planes.
    sides: Option<[DVec4; 4]>,
}

impl Sight {
    pub fn new(&Camera { position, view }: &Camera) -> Result<Self> {
        let is_sound = |numbers: &[f32]| numbers.iter().all(|number| number.abs() <= limits::MAGNITUDE);
        ensure!(
            is_sound(&position),
            Invalid,
            "the camera's position is not finite, or is beyond {:e}",
            limits::MAGNITUDE
        );
        let sides = view.map(|(columns, radius)| {
            ensure!(is_sound(columns.as_flattened()), Invalid, "the camera's matrix is not finite");
            ensure!(
                radius >= 0.0 && radius.is_finite(),
                Invalid,
                "a radius of {radius} is negative or not finite"
            );
            let [x, y, w] = [0, 1, 3].map(|row| Mat4::from_cols_array_2d(&columns).row(row).as_dvec4());
            let sides = [w + x, w - x, w + y, w - y];
            ensure!(
                sides.iter().all(|side| side.truncate() != DVec3::ZERO),
                Invalid,
                "the camera's matrix has no view"
            );
            Ok(sides.map(|side| side / side.truncate().length() + DVec4::W * f64::from(radius)))
        });
        Ok(Self { eye: DVec3::from_array(position.map(f64::from)), sides: sides.transpose()? })
    }

    #[inline(always)]
    pub fn distance(&self, world: &World) -> f32 {
        let position = DVec3::from_array(world.position);
        let is_outside = |side: &DVec4| side.dot(position.extend(1.0)) < 0.0;
        if self.sides.iter().flatten().any(is_outside) { f32::INFINITY } else { self.range(world) }
    }

    #[inline(always)]
    fn range(&self, world: &World) -> f32 {
        ((DVec3::from_array(world.position) - self.eye).length_squared() as f32).sqrt()
    }

    /// The lanes of a batch that belong at another level.
    pub fn misplaced(&self, bands: &Bands, batch: &Batch) -> u64 {
        let (detail, worlds) = (batch.schedule.detail, &batch.worlds[..batch.len]);
        let (range, mut doubtful) = (bands.ranges(detail).next().unwrap_or_default(), 0);
        for (lane, world) in worlds.iter().enumerate() {
            let distance = self.distance(world);
            doubtful |= u64::from((distance < range.start) | (distance >= range.end)) << lane;
        }
        let moves = |&lane: &usize| bands.choose(self.distance(&worlds[lane]), detail) != detail;
        lanes::each(doubtful).filter(moves).fold(0, |lanes, lane| lanes | 1 << lane)
    }
}
