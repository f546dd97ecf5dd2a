//! Levels of detail from the cameras.

use bevy::prelude::*;
use throng::{Bands, Detail};

use super::drawing::{Drawing, Part};
use crate::crowds::{CrowdRig, Simulation};
use crate::members::CrowdMember;
use crate::model::shapes::size_of_box;
use crate::model::simplify::LEVELS;
use crate::placement::Parents;

/// Distances are those at which a character of this size looks as large, through a lens of Bevy's default 45 degrees.
const STANDARD_SIZE: f32 = 2.0;
const STANDARD_ZOOM: f32 = 2.414_213_6;
/// A mesh is kept until its character is this share of the distance past a boundary.
const HYSTERESIS: f32 = 0.1;

/// The resource that chooses each character's level of detail, by its distance from the nearest active 3D camera.
///
/// Distances are for a character 2 m in size, through a lens of 45 degrees. One that looks larger, through its scale or
/// the camera's zoom, counts as nearer. Removing the resource gives every character full detail, and leaves levels to
/// be set through [`Crowds`](crate::Crowds).
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_throng::LevelsOfDetail;
/// use bevy_throng::throng::{Bands, Detail};
///
/// let bands = Bands::new(Detail::FULL).beyond(40.0, Detail::SHARED.step_every(4));
/// # App::new()
/// .insert_resource(LevelsOfDetail::new(bands));
/// ```
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct LevelsOfDetail {
    /// The levels of detail at which characters are stepped and posed, by distance. A character that no camera or light
    /// saw in the last frame is infinitely far.
    ///
    /// By default characters are posed in every frame, from 25 m on in every second one, and from 80 m on they share
    /// poses. That leaves the simulation the same wherever the camera is.
    pub bands: Bands,
    /// The distances from which each of three simpler meshes is drawn; by default 15, 40 and 80 m, where they are off
    /// by about a pixel in a picture 1,080 high.
    ///
    /// With fewer distances the simplest meshes are never drawn, and any past the third are ignored.
    pub mesh_distances: Vec<f32>,
}

impl LevelsOfDetail {
    /// Creates the resource with the given bands, and the default distances for meshes.
    pub fn new(bands: Bands) -> Self {
        Self { bands, mesh_distances: vec![15.0, 40.0, 80.0] }
    }

    pub(super) fn mesh_level(&self, distance: f32, current: usize) -> usize {
        let starts = self.mesh_distances.iter().take(LEVELS - 1);
        let at = |distance: f32| starts.clone().filter(|&&start| start <= distance).count();
        current.clamp(at(distance / (1.0 + HYSTERESIS)), at(distance / (1.0 - HYSTERESIS)))
    }
}

impl Default for LevelsOfDetail {
    fn default() -> Self {
        Self::new(
            Bands::new(Detail::FULL).beyond(25.0, Detail::FULL.pose_every(2)).beyond(80.0, Detail::SHARED),
        )
    }
}

/// A component that keeps a character at the nearest level of detail wherever it is, as for a hero.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct FullDetail;

/// By row, how far each character counts as being.
#[derive(Component, Default)]
pub(super) struct Distances {
    /// This holds out of view too, so that a character comes into view with the right mesh.
    pub for_meshes: Vec<f32>,
    for_poses: Vec<f32>,
}

pub(super) struct Eye {
    position: Vec3,
    /// How much larger it shows things than the standard lens.
    zoom: f32,
    is_orthographic: bool,
}

impl Eye {
    fn distance(&self, point: Vec3) -> f32 {
        (if self.is_orthographic { 1.0 } else { self.position.distance(point) }) / self.zoom
    }
}

type Placed<'a> = (&'a Transform, Option<&'a ChildOf>);
type Seen<'a> = (Option<&'a ViewVisibility>, Has<Part>, Has<FullDetail>);

pub(super) fn choose_details(
    levels: If<Res<LevelsOfDetail>>,
    cameras: Query<(&Camera, &Projection, Placed), With<Camera3d>>,
    characters: Query<(&CrowdMember, Placed, Seen)>,
    parents: Parents,
    mut crowds: Query<(&CrowdRig, &Drawing, &mut Distances, Option<&mut Simulation>)>,
    mut eyes: Local<Vec<Eye>>,
) {
    eyes.clear();
    for (_, projection, (transform, child_of)) in cameras.iter().filter(|(camera, ..)| camera.is_active) {
        let (position, matrix) =
            (parents.position_and_scale(child_of, transform).0, projection.get_clip_from_view());
        let zoom = matrix.y_axis.y.abs() / STANDARD_ZOOM;
        eyes.push(Eye { position, zoom, is_orthographic: matrix.w_axis.w == 1.0 });
    }
    for (member, (transform, child_of), (visibility, is_dressed, is_hero)) in &characters {
        let Ok((_, drawing, mut distances, _)) = crowds.get_mut(member.crowd) else { continue };
        let ((position, scale), row) =
            (parents.position_and_scale(child_of, transform), member.character().row());
        let nearest = eyes.iter().map(|eye| eye.distance(position)).fold(f32::INFINITY, f32::min);
        let size = size_of_box(drawing.model.rest) * scale;
        // `min` also takes the NaN out of a character with no size.
        let distance = if is_hero { 0.0 } else { (nearest * STANDARD_SIZE / size).min(f32::INFINITY) };
        let is_seen = is_hero || !is_dressed || visibility.is_some_and(|visibility| visibility.get());
        distances.grow(row + 1);
        distances.for_meshes[row] = distance;
        distances.for_poses[row] = if is_seen { distance } else { f32::INFINITY };
    }
    for (rig, _, mut distances, simulation) in &mut crowds {
        let Some(mut simulation) = simulation else { continue };
        let rows = simulation.rows();
        distances.grow(rows);
        if let Err(error) = simulation.set_details_by_distance(&levels.bands, &distances.for_poses[..rows]) {
            error_once!("{}: LevelsOfDetail cannot be used: {error}", rig.name);
        }
    }
}

pub(super) fn restore_full_detail(
    _: On<Remove, LevelsOfDetail>,
    crowds: Query<&mut Simulation, With<Drawing>>,
) -> Result {
    for mut simulation in crowds {
        let full = vec![Detail::FULL; simulation.rows()];
        simulation.set_details(&full)?;
    }
    Ok(())
}

impl Distances {
    /// A character with no entity is never seen.
    fn grow(&mut self, rows: usize) {
        if self.for_poses.len() < rows {
            self.for_meshes.resize(rows, f32::INFINITY);
            self.for_poses.resize(rows, f32::INFINITY);
        }
    }
}
