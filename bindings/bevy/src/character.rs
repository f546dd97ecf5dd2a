//! How an entity becomes a character, and stops being one.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::Discard;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use crate::asset::RigAsset;
use crate::crowds::{CrowdIndex, CrowdRig, HostAccess, Simulation};
use crate::members::{CrowdMember, Members};
use crate::parameters::ParameterWrites;
use crate::placement::Placement;

/// A component that makes an entity a character of a rig, once the rig is loaded. Insert another to change the rig, or
/// to start again.
///
/// The entity's `Transform` is where it stands, facing as in the asset, and root motion moves that. In an app that
/// renders, the plugin gives the entity a `Mesh3d`, a material and an `Aabb`, and a child for each further material.
/// While the entity is `Disabled` it is in no crowd, and afterwards it starts again.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[component(immutable)]
#[reflect(Component, Default)]
#[require(Transform)]
#[cfg_attr(feature = "render", require(Visibility))]
pub struct Character(pub Handle<RigAsset>);

/// A component that gives an entity a character that is already in the rig's crowd, as after
/// [`Crowd::load_characters`](throng::Crowd::load_characters). Insert it beside a new [`Character`]. The entity moves
/// to where that character stands, and this component is removed.
#[derive(Component, Clone, Copy, Debug)]
pub struct Adopt(pub throng::Character);

pub(crate) fn join(
    waiting: Query<(Entity, &Character, Option<&Adopt>), Without<CrowdMember>>,
    index: Res<CrowdIndex>,
    mut crowds: Query<(&CrowdRig, &mut Simulation, &mut Members, &mut HostAccess)>,
    mut commands: Commands,
) {
    let mut joined = Vec::new();
    for (entity, Character(rig), adopt) in &waiting {
        let Some(&crowd) = index.get(&rig.id()) else { continue };
        let Ok((rig, mut simulation, mut members, mut access)) = crowds.get_mut(crowd) else { continue };
        let character = match adopt {
            None => simulation.spawn().map_err(|error| error.to_string()),
            Some(&Adopt(character)) => {
                commands.entity(entity).try_remove::<Adopt>();
                access.set_changed();
                adoptable(character, &simulation, &members)
            }
        };
        match character {
            Ok(character) => {
                let is_new = adopt.is_none();
                let member = members.admit(crowd, character, entity);
                joined.push((entity, (member, Placement::new(is_new), ParameterWrites { snaps: is_new })));
            }
            Err(cause) => {
                error!("{}: {entity} cannot be a character: {cause}", rig.name);
                commands.entity(entity).try_remove::<Character>();
            }
        }
    }
    if !joined.is_empty() {
        commands.try_insert_batch(joined);
    }
}

fn adoptable(
    character: throng::Character,
    simulation: &Simulation,
    members: &Members,
) -> Result<throng::Character, String> {
    match members.entity(character) {
        Some(owner) => Err(format!("the one that it adopts is already {owner}")),
        None if !simulation.contains(character) => {
            Err("the one that it adopts is not in the crowd, or was despawned with an earlier entity".into())
        }
        None => Ok(character),
    }
}

pub(crate) fn leave(leaving: On<Discard, Character>, world: DeferredWorld) {
    end_character(leaving.entity, world);
}

pub(crate) fn leave_when_disabled(disabled: On<Add, Disabled>, world: DeferredWorld) {
    if world.get::<Character>(disabled.entity).is_some() {
        end_character(disabled.entity, world);
    }
}

/// It takes the world, as a query would pass over a disabled entity.
fn end_character(entity: Entity, mut world: DeferredWorld) {
    let Some(member) = world.get::<CrowdMember>(entity) else { return };
    let (crowd, character) = (member.crowd, member.character());
    if let Some(mut simulation) = world.get_mut::<Simulation>(crowd) {
        // It fails only if the app has despawned the character itself.
        _ = simulation.despawn(character);
    }
    world.commands().entity(entity).try_remove::<(CrowdMember, Placement, ParameterWrites)>();
}

/// Frees the entities whose characters the app has despawned, or has undone with a rollback.
pub(crate) fn let_go(crowds: Query<(&Simulation, &Members), Changed<HostAccess>>, mut commands: Commands) {
    for (simulation, members) in &crowds {
        for (_, entity) in members.iter().filter(|&(character, _)| !simulation.contains(character)) {
            commands.entity(entity).try_remove::<Character>();
        }
    }
}
