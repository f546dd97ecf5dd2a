//! Keeps what every thread logs, and the names of its spans. Tests share it, so each looks for words of its own.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Mutex, Once};

use bevy::log::tracing::field::Field;
use bevy::log::tracing::span::{Attributes, Id};
use bevy::log::tracing::{Event, Level, Subscriber, subscriber};
use bevy::log::tracing_subscriber::layer::{Context, SubscriberExt};
use bevy::log::tracing_subscriber::{Layer, Registry};

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());
static SPANS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event, _: Context<S>) {
        if *event.metadata().level() <= Level::INFO {
            event
                .record(&mut |_: &Field, value: &dyn Debug| LINES.lock().unwrap().push(format!("{value:?}")));
        }
    }

    fn on_new_span(&self, span: &Attributes, _: &Id, _: Context<S>) {
        SPANS.lock().unwrap().insert(span.metadata().name());
    }
}

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| subscriber::set_global_default(Registry::default().with(Keeper)).unwrap());
}

pub fn lines_with(words: &str) -> Vec<String> {
    LINES.lock().unwrap().iter().filter(|line| line.contains(words)).cloned().collect()
}

pub fn has_span(name: &str) -> bool {
    SPANS.lock().unwrap().contains(name)
}
