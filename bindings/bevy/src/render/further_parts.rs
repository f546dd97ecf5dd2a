//! The children that draw a character's other materials.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::lifecycle::Discard;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::drawing::{Drawing, Part};
use super::parts::part_of;
use crate::members::CrowdMember;

/// The clone of one has this and no [`Part`].
#[derive(Component, Clone)]
pub(super) struct FurtherPart;

type Regrouped = (With<CrowdMember>, Or<(Added<CrowdMember>, Changed<Children>)>);

/// Gives a character each part that it lacks. The app may have despawned, moved or cloned them with its own children.
pub(super) fn complete(
    regrouped: Query<Entity, Regrouped>,
    mut childless: RemovedComponents<Children>,
    characters: Query<(Entity, &CrowdMember, Option<&Children>)>,
    further: Query<&Part, With<FurtherPart>>,
    crowds: Query<&Drawing>,
    mut commands: Commands,
) {
    let each_once: EntityHashSet = regrouped.iter().chain(childless.read()).collect();
    for (entity, member, children) in characters.iter_many(each_once) {
        let Ok(drawing) = crowds.get(member.crowd) else { continue };
        let has = |index| further.iter_many(children.into_iter().flatten()).any(|part| part.index == index);
        for index in (1..drawing.model.parts.len()).filter(|&index| !has(index)) {
            commands.spawn((part_of(member, drawing, index), FurtherPart, ChildOf(entity)));
        }
    }
}

pub(super) fn despawn_clones(
    clones: Query<Entity, (With<FurtherPart>, Without<Part>)>,
    mut commands: Commands,
) {
    clones.iter().for_each(|clone| commands.entity(clone).try_despawn());
}

/// A part is of no use to any other parent.
pub(super) fn despawn_when_detached(detached: On<Discard, ChildOf>, mut world: DeferredWorld) {
    if world.get::<FurtherPart>(detached.entity).is_some() {
        world.commands().entity(detached.entity).try_despawn();
    }
}

/// It takes the world, as a query would pass over disabled entities.
pub(super) fn despawn_when_leaving(leaving: On<Discard, CrowdMember>, mut world: DeferredWorld) {
    let children = world.get::<Children>(leaving.entity).into_iter().flatten().copied();
    let parts: Vec<_> = children.filter(|&child| world.get::<FurtherPart>(child).is_some()).collect();
    parts.into_iter().for_each(|part| world.commands().entity(part).try_despawn());
}

type Bequeathing<C> = (With<CrowdMember>, With<Children>, Or<(Changed<C>, Changed<Children>)>);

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
