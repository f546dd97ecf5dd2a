//! Recipes, world transforms and events, for a client that runs no graph.

mod baselines;
mod capture;
mod cells;
mod contents;
mod difference;
mod event_queue;
mod history;
mod offers;
mod past;
mod receiver;
mod records;
mod sender;
mod view;

pub use capture::Capture;
pub use receiver::Receiver;
pub use sender::{Sender, Sent};
