//! Draws characters as Bevy's own mesh instances, with the standard material and a vertex shader that skins them.
//!
//! A crowd's poses are in one storage buffer. An entity's `MeshTag` is its row there, which never changes, so a new
//! pose or level of detail costs Bevy no work for the entity.

mod add_models;
mod detail;
mod drawing;
mod further_parts;
mod material;
mod parts;
mod records;
mod sections;
mod upkeep;
mod upload;

use bevy::asset::{AssetEventSystems, AssetTrackingSystems, embedded_asset};
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::pbr::PbrPlugin;
use bevy::prelude::*;
use bevy::render::{ExtractSchedule, RenderApp};

pub use detail::{FullDetail, LevelsOfDetail};
pub use records::Tint;

use crate::schedule::ThrongSystems;
use crate::{reload, replicated, step};

/// Returns whether the app renders. If it does not, nothing is added.
pub(crate) fn add_to(app: &mut App, schedule: InternedScheduleLabel) -> bool {
    if app.get_sub_app(RenderApp).is_none() || !app.is_plugin_added::<PbrPlugin>() {
        return false;
    }
    embedded_asset!(app, "skinning.wgsl");
    let start = (add_models::add_models, upkeep::start_drawing).chain();
    let inherit = (
        further_parts::inherit::<RenderLayers>,
        further_parts::inherit::<NotShadowCaster>,
        further_parts::inherit::<NotShadowReceiver>,
    );
    let dress = (parts::dress, further_parts::despawn_clones, further_parts::complete);
    let finish = (
        (step::pose_unstepped, drawing::measure_poses).chain(),
        (records::write_records, records::write_tints, records::write_choices).chain(),
        (upload::make_room, upkeep::refresh_materials, dress, parts::refresh_parts, inherit).chain(),
    );
    app.add_plugins(MaterialPlugin::<material::CharacterMaterial>::default())
        .init_resource::<LevelsOfDetail>()
        .add_observer(parts::undress)
        .add_observer(further_parts::despawn_when_leaving)
        .add_observer(further_parts::despawn_when_detached)
        .add_observer(detail::restore_full_detail)
        .add_observer(upkeep::stop_drawing)
        .add_systems(
            PreUpdate,
            start.after(AssetTrackingSystems).after(reload::follow_assets).after(replicated::start_showing),
        )
        .add_systems(
            schedule,
            detail::choose_details.in_set(ThrongSystems::Input).ambiguous_with(ThrongSystems::Input),
        )
        .add_systems(
            PostUpdate,
            finish
                .chain()
                .after(ThrongSystems::Step)
                .before(TransformSystems::Propagate)
                .before(AssetEventSystems),
        );
    app.sub_app_mut(RenderApp).add_systems(ExtractSchedule, upload::upload);
    true
}
