//! Parameters without their keys, for a client that runs the graph.

mod changes;
mod firings;
mod flights;
mod receiver;
mod sender;
mod shape;

pub use receiver::ParameterReceiver;
pub use sender::ParameterSender;
