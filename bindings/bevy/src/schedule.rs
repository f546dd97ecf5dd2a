//! When the plugin's systems run.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

/// The system sets of the plugin's frame, in order. They run in `PostUpdate` before transforms are propagated, unless
/// the plugin is [given another schedule](crate::ThrongPlugin::in_schedule).
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// The set in which entities with a new [`Character`](crate::Character) join their crowds.
    Spawn,
    /// The set in which transforms, parameters and levels of detail go into the crowds.
    Input,
    /// The set for the app's own systems that need the crowds' inputs in place, such as one that follows the ground.
    Control,
    /// The set in which crowds are stepped and posed. Then characters and their riders are moved, and events are
    /// raised.
    Step,
}

/// The schedule that has the [`ThrongSystems`].
#[derive(Resource)]
pub(crate) struct ThrongSchedule(pub InternedScheduleLabel);
