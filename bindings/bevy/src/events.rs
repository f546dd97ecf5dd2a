//! Raises characters' events as Bevy's.

use std::ops::Deref;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use throng::{Event, EventKey};

use crate::crowds::Simulation;
use crate::members::Members;

/// An event that a character raises at a marker, a region's start or end, or a change of state. Observe it, on one
/// entity or on all, or read it with a `MessageReader`, which is quicker for many. It dereferences to
/// [`throng::Event`], for its kind, time and weight.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_throng::CharacterEvent;
/// use bevy_throng::throng::EventKind;
///
/// fn hear_steps(event: On<CharacterEvent>) {
///     if event.kind == EventKind::Marker && event.name() == "footstep" {
///         info!("{} stepped with a weight of {}", event.entity, event.weight);
///     }
/// }
/// # App::new().add_observer(hear_steps);
/// ```
#[derive(EntityEvent, Message, Clone, Debug)]
pub struct CharacterEvent {
    /// The character's entity. It is gone already if this is an exit that its despawning caused.
    pub entity: Entity,
    name: Arc<str>,
    event: Event,
}

impl CharacterEvent {
    /// Returns the key of the marker, region or state, as the rig spells it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Deref for CharacterEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.event
    }
}

/// The text of a crowd's event keys, by their index.
#[derive(Component, Default)]
pub(crate) struct EventNames(Vec<Arc<str>>);

impl EventNames {
    pub fn insert(&mut self, key: EventKey, name: &str) {
        self.0.resize(self.0.len().max(key.index() + 1), Arc::default());
        self.0[key.index()] = name.into();
    }
}

#[derive(SystemParam)]
pub(crate) struct Raiser<'w, 's> {
    messages: MessageWriter<'w, CharacterEvent>,
    commands: Commands<'w, 's>,
}

impl Raiser<'_, '_> {
    /// Raises all that a crowd has for this frame.
    pub fn raise(&mut self, events: impl Iterator<Item = Event>, members: &mut Members, names: &EventNames) {
        for event in events {
            let entity =
                members.entity(event.character).or_else(|| members.departed.get(&event.character).copied());
            let Some(entity) = entity else { continue };
            let name = names.0.get(event.key.index()).cloned().unwrap_or_default();
            let event = CharacterEvent { entity, name, event };
            self.commands.trigger(event.clone());
            self.messages.write(event);
        }
        members.departed.clear();
    }
}

pub(crate) fn raise(mut crowds: Query<(&Simulation, &mut Members, &mut EventNames)>, mut raiser: Raiser) {
    for (simulation, mut members, mut names) in &mut crowds {
        // The app can add keys, by watching a parameter or the edges.
        if names.0.len() < simulation.event_keys().len() {
            simulation.event_keys().for_each(|(key, name)| names.insert(key, name));
        }
        raiser.raise(simulation.events().iter().copied(), &mut members, &names);
    }
}
