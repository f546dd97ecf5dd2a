//! Poses and parameters over a network. The transport is the host's.
//!
//! A [`Sender`] writes characters' recipes into packets, a few bytes each. A [`Receiver`] runs no graph, yet
//! makes the same poses, bit for bit. Loss, reordering and duplicates do no harm. With acknowledgements, packets
//! shrink to differences, and events can be reliable.
//!
//! ```
//! use throng::replication::{Receiver, Sender};
//! use throng::{Crowd, Space, mannequin};
//!
//! let rig = mannequin::rig()?;
//! let mut crowd = Crowd::new(&rig);
//! let characters = crowd.spawn_many(100)?;
//! let mut sender = Sender::new(&mut crowd);
//! let mut receiver = Receiver::new(&rig, rig.pose_hash(), 100)?; // the hash comes in your handshake
//!
//! crowd.step(0.05)?;
//! let mut packets = Vec::new();
//! sender.write(&crowd, 1, &characters, |packet| packets.push(packet.to_vec()))?;
//!
//! packets.iter().try_for_each(|packet| receiver.receive(packet))?;
//! let mut poses = rig.pose_buffer(Space::Skinning, 100)?;
//! receiver.pose(1.0, &mut poses)?;
//! sender.receive_acknowledgement(receiver.acknowledgement())?;
//! # Ok::<(), throng::Error>(())
//! ```

mod link;
mod parameters;
mod poses;

pub use parameters::{ParameterReceiver, ParameterSender};
pub use poses::{Capture, Receiver, Sender, Sent};
