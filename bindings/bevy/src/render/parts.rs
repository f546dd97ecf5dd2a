//! The entities that Bevy draws, each with one of a rig's materials. The first is the character's own.

use std::any::TypeId;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::{NoAutoAabb, VisibilityClass};
use bevy::ecs::lifecycle::Discard;
use bevy::ecs::world::DeferredWorld;
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use super::detail::{Distances, LevelsOfDetail};
use super::drawing::{Drawing, Part};
use super::material::CharacterMaterial;
use crate::members::CrowdMember;
use crate::poses::Poses;

/// Bevy extracts an entity again when its box changes, so a box has this share of its size to spare on each side.
const MARGIN: f32 = 0.1;
/// A box is fitted again when it is this many times the size that it needs.
const MOST_SLACK: f32 = 2.0;

pub(super) type Dress = (Part, Mesh3d, MeshMaterial3d<CharacterMaterial>, MeshTag, Aabb, NoAutoAabb);

pub(super) fn part_of(
    member: &CrowdMember,
    Drawing { model, materials, .. }: &Drawing,
    index: usize,
) -> Dress {
    (
        Part { crowd: member.crowd, index, mesh_level: 0 },
        Mesh3d(model.parts[index].meshes[0].clone()),
        MeshMaterial3d(materials[index].clone()),
        MeshTag(member.character().row() as u32),
        Aabb::from_min_max(model.rest[0], model.rest[1]),
        NoAutoAabb,
    )
}

pub(super) fn dress(
    joined: Query<(Entity, &CrowdMember), Added<CrowdMember>>,
    crowds: Query<&Drawing>,
    mut commands: Commands,
) {
    let first_part = |(entity, member): (_, &CrowdMember)| {
        Some((entity, part_of(member, crowds.get(member.crowd).ok()?, 0)))
    };
    let dressed: Vec<_> = joined.iter().filter_map(first_part).collect();
    if !dressed.is_empty() {
        commands.try_insert_batch(dressed);
    }
}

/// It takes the world, as a query would pass over a disabled entity.
pub(super) fn undress(leaving: On<Discard, CrowdMember>, mut world: DeferredWorld) {
    if world.get::<Part>(leaving.entity).is_none() {
        return;
    }
    // Bevy lists the class again with each mesh that is added, and would visit the entity as many times.
    if let Some(mut classes) = world.get_mut::<VisibilityClass>(leaving.entity) {
        classes.retain(|class| *class != TypeId::of::<Mesh3d>());
    }
    world.commands().entity(leaving.entity).try_remove::<Dress>();
}

/// Keeps each part's box round its pose, and its mesh at its level of detail.
pub(super) fn refresh_parts(
    mut parts: Query<(&mut Part, &MeshTag, &mut Aabb, &mut Mesh3d)>,
    crowds: Query<(&Poses, &Drawing, &Distances)>,
    levels: Option<Res<LevelsOfDetail>>,
) {
    parts.par_iter_mut().for_each(|(mut part, &MeshTag(row), mut aabb, mut mesh)| {
        let Ok((poses, drawing, distances)) = crowds.get(part.crowd) else { return };
        if let Some(&(pose, scale)) = poses.by_row.get(row as usize)
            && let Some(corners) = drawing.boxes.get(pose as usize)
            && let Some(fitted) = refitted(&aabb, corners.map(|corner| Vec3A::from(corner) * scale))
        {
            *aabb = fitted;
        }
        let distance = levels.as_ref().zip(distances.for_meshes.get(row as usize));
        let level = distance.map_or(0, |(levels, &distance)| levels.mesh_level(distance, part.mesh_level));
        if level != part.mesh_level {
            part.mesh_level = level;
            mesh.0 = drawing.model.parts[part.index].meshes[level].clone();
        }
    });
}

/// Another box, if this one no longer suits a pose with those corners.
fn refitted(aabb: &Aabb, [one, other]: [Vec3A; 2]) -> Option<Aabb> {
    let (low, high) = (one.min(other), one.max(other));
    let size = (high - low).max_element();
    let around = |low: Vec3A, high: Vec3A| Aabb::from_min_max(low.into(), high.into());
    let (roomy_low, roomy_high) = (low - MARGIN * size, high + MARGIN * size);
    if 2.0 * aabb.half_extents.max_element() > MOST_SLACK * size {
        Some(around(roomy_low, roomy_high))
    } else if low.cmplt(aabb.min()).any() || high.cmpgt(aabb.max()).any() {
        // It keeps what it had, so that it soon holds the whole of a loop.
        Some(around(roomy_low.min(aabb.min()), roomy_high.max(aabb.max())))
    } else {
        None
    }
}
