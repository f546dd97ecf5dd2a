//! The crowds behind the entities. Each is an entity of its own, with the components here.

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::{Crowd, Rig};

use crate::asset::RigAsset;
use crate::execution::on_calling_thread;
use crate::members::CrowdMember;

/// The rig of a crowd, whether that is simulated here or replicated.
#[derive(Component)]
pub(crate) struct CrowdRig {
    pub rig: Rig,
    #[cfg_attr(not(feature = "render"), expect(dead_code, reason = "only drawing goes back to the asset"))]
    pub asset: AssetId<RigAsset>,
    /// The asset's, when the crowd was made.
    pub serial: u64,
    /// What messages call it.
    pub name: String,
}

impl CrowdRig {
    pub fn new(id: AssetId<RigAsset>, asset: &RigAsset, server: &AssetServer) -> Self {
        let name = server
            .get_path(id)
            .map_or_else(|| "a rig that was built in code".into(), |path| path.to_string());
        Self { rig: asset.rig().clone(), asset: id, serial: asset.serial, name }
    }
}

#[derive(Component, Deref, DerefMut)]
#[require(HostAccess)]
pub(crate) struct Simulation(Crowd);

impl Simulation {
    pub fn new(rig: &Rig) -> Self {
        let mut crowd = Crowd::new(rig);
        crowd.keep_world_transforms();
        crowd.set_execution(on_calling_thread());
        Self(crowd)
    }
}

/// It counts as changed when the app has borrowed the crowd, and so may have done anything to it.
#[derive(Component, Default)]
pub(crate) struct HostAccess;

/// The entity of each rig's simulated crowd.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct CrowdIndex(HashMap<AssetId<RigAsset>, Entity>);

/// A system parameter that reaches the [`Crowd`] of each loaded rig: for queries, `play` and `seek`, the ground, saves,
/// rollback and replication.
///
/// The plugin steps each crowd, so do not step one yourself. An entity follows what is done to its character: its
/// `Transform` takes a new world transform, and it loses its [`Character`](crate::Character) if that is despawned. A
/// `Transform` that the app changes as well, before [`ThrongSystems::Input`](crate::ThrongSystems::Input), wins.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::{Crowds, throng::NodeId};
/// # #[derive(Component)] struct Player;
/// fn rewind(player: Single<Entity, With<Player>>, mut crowds: Crowds) -> Result {
///     if let Some((crowd, character)) = crowds.of_mut(*player) {
///         crowd.seek(character, NodeId::BASE, 0.0)?;
///     }
///     Ok(())
/// }
/// ```
#[derive(SystemParam)]
pub struct Crowds<'w, 's> {
    index: Res<'w, CrowdIndex>,
    members: Query<'w, 's, &'static CrowdMember>,
    crowds: Query<'w, 's, (&'static mut Simulation, &'static mut HostAccess)>,
}

impl Crowds<'_, '_> {
    /// Returns the crowd of a rig, or `None` until the rig is loaded.
    pub fn get(&self, rig: impl Into<AssetId<RigAsset>>) -> Option<&Crowd> {
        self.at(*self.index.get(&rig.into())?)
    }

    /// Returns the crowd of a rig to change, or `None` until the rig is loaded. The plugin then looks over all its
    /// characters once, a cost that [`Crowds::get`] avoids.
    pub fn get_mut(&mut self, rig: impl Into<AssetId<RigAsset>>) -> Option<&mut Crowd> {
        self.at_mut(*self.index.get(&rig.into())?)
    }

    /// Returns an entity's crowd and its handle there, or `None` until it has [joined](CrowdMember). For a replicated
    /// character it is always `None`.
    pub fn of(&self, entity: Entity) -> Option<(&Crowd, throng::Character)> {
        let member = self.members.get(entity).ok()?;
        Some((self.at(member.crowd)?, member.character()))
    }

    /// Returns an entity's crowd to change and its handle there, or `None` where [`Crowds::of`] would. It has the same
    /// cost as [`Crowds::get_mut`].
    pub fn of_mut(&mut self, entity: Entity) -> Option<(&mut Crowd, throng::Character)> {
        let (crowd, character) =
            self.members.get(entity).map(|member| (member.crowd, member.character())).ok()?;
        Some((self.at_mut(crowd)?, character))
    }

    fn at(&self, crowd: Entity) -> Option<&Crowd> {
        self.crowds.get(crowd).ok().map(|(simulation, _)| &simulation.0)
    }

    fn at_mut(&mut self, crowd: Entity) -> Option<&mut Crowd> {
        let (simulation, mut access) = self.crowds.get_mut(crowd).ok()?;
        access.set_changed();
        Some(&mut simulation.into_inner().0)
    }
}
