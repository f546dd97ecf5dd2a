//! Shows a crowd that is simulated elsewhere.

use bevy::ecs::lifecycle::Discard;
use bevy::prelude::*;
use throng::replication::Receiver;
use throng::{Crowd, Motion};

use crate::asset::RigAsset;
use crate::crowds::CrowdRig;
use crate::events::{EventNames, Raiser};
use crate::execution::on_calling_thread;
use crate::members::Members;
use crate::poses::Poses;

/// A component that shows the poses that a server [replicates](throng::replication), with no graph running here.
///
/// Give the receiver its packets, and set the tick in each frame. The plugin spawns and despawns an entity for each
/// character, with a [`CrowdMember`](crate::CrowdMember) and a `Transform`. Those are drawn, raise their events in time
/// with their poses, and can have riders. They are despawned when this component goes.
#[derive(Component)]
pub struct ReplicatedCrowd {
    /// The receiver that takes the server's packets, and writes the acknowledgements.
    pub receiver: Receiver,
    /// The time to show, in the server's ticks; at first 0. To ride out loss, keep it a few behind
    /// [`Receiver::newest_tick`].
    pub tick: f64,
    rig: Handle<RigAsset>,
    names: EventNames,
}

impl ReplicatedCrowd {
    /// Creates a replicated crowd that shows a receiver's characters. `rig` is the loaded asset that the receiver was
    /// made from.
    pub fn new(rig: Handle<RigAsset>, mut receiver: Receiver) -> Self {
        let mut names = EventNames::default();
        for (_, name) in Crowd::new(receiver.rig()).event_keys() {
            names.insert(receiver.event_key(name), name);
        }
        receiver.set_execution(on_calling_thread());
        Self { receiver, tick: 0.0, rig, names }
    }
}

impl std::fmt::Debug for ReplicatedCrowd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ReplicatedCrowd")
            .field("rig", &self.rig)
            .field("tick", &self.tick)
            .finish_non_exhaustive()
    }
}

pub(crate) fn start_showing(
    waiting: Query<(Entity, &ReplicatedCrowd), Without<CrowdRig>>,
    assets: Res<Assets<RigAsset>>,
    server: Res<AssetServer>,
    mut commands: Commands,
) {
    for (entity, crowd) in &waiting {
        let Some(asset) = assets.get(&crowd.rig) else { continue };
        let rig = CrowdRig::new(crowd.rig.id(), asset, &server);
        let own = crowd.receiver.rig();
        if rig.rig.pose_hash() == own.pose_hash() && rig.rig.skins() == own.skins() {
            commands.entity(entity).insert((rig, Members::default(), Poses::default()));
        } else {
            error!("{}: the receiver of {entity} was made from another rig", rig.name);
            commands.entity(entity).remove::<ReplicatedCrowd>();
        }
    }
}

pub(crate) fn stop_showing(
    ending: On<Discard, ReplicatedCrowd>,
    crowds: Query<&Members>,
    mut commands: Commands,
) {
    for (_, entity) in crowds.get(ending.entity).into_iter().flat_map(Members::iter) {
        commands.entity(entity).try_despawn();
    }
    commands.entity(ending.entity).try_remove::<(CrowdRig, Members, Poses)>();
}

/// Keeps an entity at the place of each character that is there at the tick.
pub(crate) fn follow_receivers(
    mut crowds: Query<(Entity, &ReplicatedCrowd, &mut Members)>,
    mut transforms: Query<&mut Transform>,
    mut commands: Commands,
) {
    for (crowd, ReplicatedCrowd { receiver, tick, .. }, mut members) in &mut crowds {
        // Posing reports a bad tick. Meanwhile everyone stays.
        let rows = if tick.is_finite() { receiver.rows().max(members.rows()) } else { 0 };
        for row in 0..rows {
            let (present, known) = (receiver.character_at(row, *tick), members.in_row(row));
            if let Some((_, entity)) = known.filter(|&(character, _)| Some(character) != present) {
                commands.entity(entity).try_despawn();
            }
            let Some(character) = present else { continue };
            let Motion { translation, yaw } = receiver.world(character, *tick).unwrap_or_default();
            let placed =
                Transform::from_translation(translation.into()).with_rotation(Quat::from_rotation_y(yaw));
            match members.entity(character).map(|entity| transforms.get_mut(entity)) {
                // Its scale is not replicated, and is left to the app.
                Some(Ok(mut transform)) => _ = transform.set_if_neq(placed.with_scale(transform.scale)),
                Some(Err(_)) => {}
                None => {
                    let mut entity = commands.spawn(placed);
                    entity.insert(members.admit(crowd, character, entity.id()));
                }
            }
        }
    }
}

pub(crate) fn pose(mut crowds: Query<(&CrowdRig, &mut ReplicatedCrowd, &mut Poses)>) {
    for (rig, mut crowd, mut poses) in crowds.iter_mut().filter(|(.., poses)| poses.are_wanted()) {
        let (rows, tick) = (crowd.receiver.rows(), crowd.tick);
        match poses.output(&rig.rig, rows, rows).and_then(|output| crowd.receiver.pose(tick, output)) {
            Ok(()) => poses.note(rows, std::slice::from_ref(&(0..rows)), std::iter::once(0..rows)),
            Err(error) => error!("{}: {error}", rig.name),
        }
    }
}

pub(crate) fn raise_events(mut crowds: Query<(&mut ReplicatedCrowd, &mut Members)>, mut raiser: Raiser) {
    for (crowd, mut members) in &mut crowds {
        let ReplicatedCrowd { receiver, tick, names, .. } = crowd.into_inner();
        raiser.raise(receiver.drain_due_events(*tick).map(|(_, event)| event), &mut members, names);
    }
}
