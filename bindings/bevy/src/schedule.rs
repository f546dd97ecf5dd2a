//! When the plugin's systems run.

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

/// The parts of the plugin's frame, in order. They run in `PostUpdate` before transforms are propagated, unless the
/// plugin is [given another schedule](crate::ThrongPlugin::in_schedule).
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// Entities with a new [`Character`](crate::Character) join their crowds.
    Spawn,
    /// Transforms, parameters and levels of detail go into the crowds.
    Input,
    /// This is for the app's own systems that need those in place, such as one that follows the ground.
    Control,
    /// Crowds are stepped and posed. Then characters and their riders are moved, and events are raised.
    Step,
}

/// The schedule that has the [`ThrongSystems`].
#[derive(Resource)]
pub(crate) struct ThrongSchedule(pub InternedScheduleLabel);
