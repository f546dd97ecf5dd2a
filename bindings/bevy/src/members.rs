//! Which entity is which character of a crowd.

use bevy::ecs::lifecycle::Discard;
use bevy::ecs::world::DeferredWorld;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

/// A component that the plugin adds to an entity once its character is in a crowd.
#[derive(Component, Debug)]
#[component(immutable)]
pub struct CrowdMember {
    pub(crate) crowd: Entity,
    character: throng::Character,
}

impl CrowdMember {
    /// Returns the character's handle in [its crowd](crate::Crowds::of), or for a replicated character in the sender's
    /// crowd.
    pub fn character(&self) -> throng::Character {
        self.character
    }
}

/// The entities of one crowd.
#[derive(Component, Default)]
pub(crate) struct Members {
    by_row: Vec<Option<(throng::Character, Entity)>>,
    /// Those that left since events were last raised, as their exits are among the next.
    pub departed: HashMap<throng::Character, Entity>,
}

impl Members {
    /// Returns the component that the entity is to have.
    pub fn admit(&mut self, crowd: Entity, character: throng::Character, entity: Entity) -> CrowdMember {
        if self.by_row.len() <= character.row() {
            self.by_row.resize(character.row() + 1, None);
        }
        self.by_row[character.row()] = Some((character, entity));
        CrowdMember { crowd, character }
    }

    pub fn rows(&self) -> usize {
        self.by_row.len()
    }

    pub fn in_row(&self, row: usize) -> Option<(throng::Character, Entity)> {
        *self.by_row.get(row)?
    }

    pub fn entity(&self, character: throng::Character) -> Option<Entity> {
        self.in_row(character.row()).filter(|(known, _)| *known == character).map(|(_, entity)| entity)
    }

    pub fn iter(&self) -> impl Iterator<Item = (throng::Character, Entity)> {
        self.by_row.iter().flatten().copied()
    }
}

/// It takes the world, as a query would pass over a disabled entity.
pub(crate) fn release_row(leaving: On<Discard, CrowdMember>, mut world: DeferredWorld) {
    if let Some(&CrowdMember { crowd, character }) = world.get(leaving.entity)
        && let Some(mut members) = world.get_mut::<Members>(crowd)
    {
        // A newer character may have the row already.
        members.by_row[character.row()].take_if(|(_, entity)| *entity == leaving.entity);
        members.departed.insert(character, leaving.entity);
    }
}

/// The entities of a crowd that ends are free to join another.
pub(crate) fn disband(ending: On<Discard, Members>, crowds: Query<&Members>, mut commands: Commands) {
    for (_, entity) in crowds.get(ending.entity).into_iter().flat_map(Members::iter) {
        commands.entity(entity).try_remove::<CrowdMember>();
    }
}
