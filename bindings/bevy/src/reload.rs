//! Keeps a crowd for each loaded rig, and replaces it when the rig is loaded again.

use bevy::prelude::*;
use throng::Crowd;

use crate::asset::RigAsset;
use crate::character::Adopt;
use crate::crowds::{CrowdIndex, CrowdRig, Simulation};
use crate::events::EventNames;
use crate::members::Members;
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
        if let Some((_, old, members)) = old.filter(|(_, old, _)| !old.is_empty()) {
            match carry_over(old, &mut simulation) {
                Ok(()) => members
                    .iter()
                    .for_each(|(one, entity)| _ = commands.entity(entity).try_insert(Adopt(one))),
                Err(cause) => info!("{}: its characters start again, as {cause}", rig.name),
            }
        }
        let crowd = (
            Name::new(rig.name.clone()),
            rig,
            simulation,
            Members::default(),
            Poses::default(),
            EventNames::default(),
        );
        if let Some(replaced) = index.insert(id, commands.spawn(crowd).id()) {
            commands.entity(replaced).despawn();
        }
    }
}

fn carry_over(old: &Crowd, new: &mut Crowd) -> Result<(), String> {
    // A saved value would hide an edit of its default or its random range.
    if !old.rig().parameters().eq(new.rig().parameters()) {
        return Err("the parameters have changed".into());
    }
    old.try_save().and_then(|saved| new.load(&saved)).map_err(|error| format!("they cannot go on: {error}"))
}
