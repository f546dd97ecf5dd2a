//! Keeps a crowd for each loaded rig, and replaces it when the rig is loaded again.

use bevy::prelude::*;
use throng::Crowd;

use crate::asset::RigAsset;
use crate::crowds::{CrowdIndex, CrowdRig, Simulation};
use crate::events::EventNames;
use crate::members::Members;
use crate::parameters::ParameterWrites;
use crate::placement::Placement;
use crate::poses::Poses;

pub(crate) fn follow_assets(
    assets: Res<Assets<RigAsset>>,
    server: Res<AssetServer>,
    mut index: ResMut<CrowdIndex>,
    crowds: Query<(&CrowdRig, &Simulation, &Members)>,
    mut commands: Commands,
) {
    index.retain(|&id, &mut crowd| {
        if !assets.contains(id) {
            commands.entity(crowd).try_despawn();
        }
        assets.contains(id) && crowds.contains(crowd)
    });
    for (id, asset) in assets.iter() {
        let old = index.get(&id).and_then(|&crowd| crowds.get(crowd).ok());
        if old.is_some_and(|(rig, ..)| rig.serial == asset.serial) {
            continue;
        }
        let (rig, mut simulation) = (CrowdRig::new(id, asset, &server), Simulation::new(asset.rig()));
        let (crowd, mut members, mut carried) = (commands.spawn_empty().id(), Members::default(), Vec::new());
        if let Some((_, old, old_members)) = old.filter(|(_, old, _)| !old.is_empty()) {
            match carry_over(old, &mut simulation) {
                Ok(()) => carried.extend(old_members.iter().map(|(character, entity)| {
                    let member = members.admit(crowd, character, entity);
                    (entity, (member, Placement::new(true), ParameterWrites { snaps: false }))
                })),
                Err(cause) => info!("{}: its characters start again, as {cause}", rig.name),
            }
        }
        if let Some(replaced) = index.insert(id, crowd) {
            commands.entity(replaced).despawn();
        }
        let name = Name::new(rig.name.clone());
        commands.entity(crowd).insert((
            name,
            rig,
            simulation,
            members,
            Poses::default(),
            EventNames::default(),
        ));
        // They change crowds at once, so that the app never finds them in none.
        commands.try_insert_batch(carried);
    }
}

fn carry_over(old: &Crowd, new: &mut Crowd) -> Result<(), String> {
    // A saved value would hide an edit of its default or its random range.
    if !old.rig().parameters().eq(new.rig().parameters()) {
        return Err("the parameters have changed".into());
    }
    old.try_save().and_then(|saved| new.load(&saved)).map_err(|error| format!("they cannot go on: {error}"))
}
