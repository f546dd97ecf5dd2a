//! The entities that Bevy draws: a character's own for its first material, and a child for each other.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::lifecycle::Discard;
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use super::detail::{Distances, LevelsOfDetail};
use super::drawing::Drawing;
use super::material::CharacterMaterial;
use crate::members::CrowdMember;
use crate::poses::Poses;

/// Bevy extracts an entity again when its box changes, so a box has this share of its size to spare on each side.
const MARGIN: f32 = 0.1;
/// A box is fitted again when it is this many times the size that it needs.
const MOST_SLACK: f32 = 2.0;

#[derive(Component)]
pub(super) struct Part {
    crowd: Entity,
    /// Among the model's parts.
    index: usize,
    mesh_level: usize,
}

/// It marks the parts that are children.
#[derive(Component)]
pub(super) struct FurtherPart;

type Dress = (Part, Mesh3d, MeshMaterial3d<CharacterMaterial>, MeshTag, Aabb, NoAutoAabb);

pub(super) fn dress(
    joined: Query<(Entity, &CrowdMember), Added<CrowdMember>>,
    crowds: Query<&Drawing>,
    mut commands: Commands,
) {
    let mut dressed = Vec::new();
    for (entity, member) in &joined {
        let Ok(Drawing { model, materials, .. }) = crowds.get(member.crowd) else { continue };
        let part = |index: usize| -> Dress {
            (
                Part { crowd: member.crowd, index, mesh_level: 0 },
                Mesh3d(model.parts[index].meshes[0].clone()),
                MeshMaterial3d(materials[index].clone()),
                MeshTag(member.character().row() as u32),
                Aabb::from_min_max(model.rest[0], model.rest[1]),
                NoAutoAabb,
            )
        };
        dressed.push((entity, part(0)));
        for index in 1..model.parts.len() {
            commands.spawn((part(index), FurtherPart, ChildOf(entity)));
        }
    }
    if !dressed.is_empty() {
        commands.try_insert_batch(dressed);
    }
}

pub(super) fn undress(
    leaving: On<Discard, CrowdMember>,
    dressed: Query<Option<&Children>, With<Part>>,
    further: Query<Entity, With<FurtherPart>>,
    mut commands: Commands,
) {
    let Ok(children) = dressed.get(leaving.entity) else { return };
    commands.entity(leaving.entity).try_remove::<Dress>();
    for part in further.iter_many(children.into_iter().flatten()) {
        commands.entity(part).try_despawn();
    }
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

type Bequeathing<C> = (With<Part>, With<Children>, Or<(Changed<C>, Added<CrowdMember>)>);

/// Gives a character's further parts the same `C` as it has, or none.
pub(super) fn inherit<C: Component + Clone>(
    changed: Query<Entity, Bequeathing<C>>,
    mut removed: RemovedComponents<C>,
    characters: Query<(&Children, Option<&C>), With<CrowdMember>>,
    further: Query<Entity, With<FurtherPart>>,
    mut commands: Commands,
) {
    for (children, own) in characters.iter_many(changed.iter().chain(removed.read())) {
        for part in further.iter_many(children) {
            match own {
                Some(own) => commands.entity(part).try_insert(own.clone()),
                None => commands.entity(part).try_remove::<C>(),
            };
        }
    }
}
