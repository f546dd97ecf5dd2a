//! Puts the plugin's systems in order.

use bevy::asset::AssetTrackingSystems;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::asset::RigAsset;
use crate::crowds::CrowdIndex;
use crate::events::CharacterEvent;
use crate::loader::RigLoader;
use crate::schedule::{ThrongSchedule, ThrongSystems};
use crate::{character, events, members, placement, reload, replicated, sockets, step};

/// The plugin that loads rigs and animates every [`Character`](crate::Character). In an app that renders, it draws them
/// too.
///
/// Add it after `DefaultPlugins`; or on a server, after `MinimalPlugins`, `AssetPlugin` and `TransformPlugin`.
#[derive(Debug)]
pub struct ThrongPlugin {
    schedule: InternedScheduleLabel,
}

impl Default for ThrongPlugin {
    fn default() -> Self {
        Self::in_schedule(PostUpdate)
    }
}

impl ThrongPlugin {
    /// Creates a plugin that steps characters in the given schedule, by its `Time`, instead of the default
    /// `PostUpdate`. With `FixedPostUpdate`, a run does not depend on the frame rate. Poses, levels of detail and who
    /// has joined then change only at that schedule's steps.
    pub fn in_schedule(schedule: impl ScheduleLabel) -> Self {
        Self { schedule: schedule.intern() }
    }
}

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        use ThrongSystems::{Control, Input, Spawn, Step};

        assert!(
            app.is_plugin_added::<AssetPlugin>(),
            "add ThrongPlugin after DefaultPlugins, or after AssetPlugin in an app without those"
        );
        let spawn =
            (character::let_go, character::join, placement::refresh_parents, replicated::follow_receivers);
        let step = (
            (character::let_go, placement::follow_crowds, sockets::mount).chain(),
            (step::step_crowds, replicated::pose),
            (placement::apply_root_motion, sockets::ride, events::raise, replicated::raise_events).chain(),
        );
        app.init_asset::<RigAsset>()
            .init_resource::<CrowdIndex>()
            .insert_resource(ThrongSchedule(self.schedule))
            .add_message::<CharacterEvent>()
            .add_observer(character::leave)
            .add_observer(character::leave_when_disabled)
            .add_observer(members::release_row)
            .add_observer(members::disband)
            .add_observer(replicated::stop_showing)
            .configure_sets(
                self.schedule,
                (Spawn, Input, Control, Step).chain().before(TransformSystems::Propagate),
            )
            .add_systems(
                PreUpdate,
                (reload::follow_assets, replicated::start_showing).after(AssetTrackingSystems),
            )
            .add_systems(
                self.schedule,
                (
                    spawn.chain().in_set(Spawn),
                    placement::read_transforms.in_set(Input),
                    step.chain().in_set(Step),
                ),
            );
        #[cfg(feature = "render")]
        let makes_shapes = crate::render::add_to(app, self.schedule);
        let server = app.world().resource::<AssetServer>().clone();
        app.register_asset_loader(RigLoader {
            server,
            #[cfg(feature = "render")]
            makes_shapes,
        });
    }
}
