//! What poses, events and parameters share: packets, sessions, acknowledgements and a budget.

mod acknowledgement;
mod budget;
mod inbox;
mod outbox;
mod packer;
mod packet;
mod session;
mod window;

pub(super) use budget::{Allowance, Turns};
pub(super) use inbox::{Admission, Inbox};
pub(super) use outbox::{Delivery, Fate, Outbox};
pub(super) use packer::Packer;
pub(super) use packet::{Context, Header, PARAMETERS, POSES, Records, open};
pub(super) use session::packet_number;
