//! Both ends of replicated parameters.

use throng::replication::{ParameterReceiver, ParameterSender};
use throng_flat::Crowd;

use crate::packets::{Packets, lend};
use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// Creates a parameter sender, which sends a frozen crowd's parameters to one other crowd that runs the same graph. Its
/// packets have at most `packet_limit` bytes, such as 1,200.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_new(
    crowd: In<Crowd>,
    packet_limit: usize,
    out: Out<*mut ParameterSender>,
) -> Status {
    guard(|| {
        out.create(|| {
            let mut sender = ParameterSender::new(&crowd.get("crowd")?.inner)?;
            sender.set_packet_limit(packet_limit)?;
            Ok(sender)
        })
    })
}

/// Frees a parameter sender. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_free(parameter_sender: Out<ParameterSender>) {
    parameter_sender.free();
}

/// Writes packets of the parameter values that have changed since each character's last acknowledged packet, and gives
/// how many. Call it before each step, with a `tick` that goes up.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_write(
    mut sender: Out<ParameterSender>,
    mut crowd: Out<Crowd>,
    tick: u32,
    characters: In<u64>,
    count: usize,
    mut packets: Out<Packets>,
    mut written: Out<usize>,
) -> Status {
    guard(|| {
        let (crowd, characters) = crowd.get("crowd")?.choose(Some(characters.array(count, "characters")?))?;
        let (sender, written) = (sender.get("sender")?, written.place("written")?);
        written.write(packets.get("packets")?.collect(|send| sender.write(crowd, tick, characters, send))?);
        Ok(())
    })
}

/// Acknowledges one packet, by the number that `throng_parameter_receiver_receive` gave at the other end.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_acknowledge(
    mut sender: Out<ParameterSender>,
    packet: u32,
) -> Status {
    guard(|| {
        sender.get("sender")?.acknowledge(packet);
        Ok(())
    })
}

/// Creates a parameter receiver, which writes a parameter sender's values into a frozen crowd, for the sender's rows
/// below `capacity`. `schema_hash` is what `throng_crowd_freeze` gave for the sender's crowd.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_new(
    crowd: In<Crowd>,
    schema_hash: u64,
    capacity: usize,
    out: Out<*mut ParameterReceiver>,
) -> Status {
    guard(|| out.create(|| Ok(ParameterReceiver::new(&crowd.get("crowd")?.inner, schema_hash, capacity)?)))
}

/// Frees a parameter receiver. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_free(parameter_receiver: Out<ParameterReceiver>) {
    parameter_receiver.free();
}

/// Applies a packet of parameters to a crowd, whole or not at all. `local` has this crowd's handle for each of the
/// sender's rows, or `THRONG_NO_CHARACTER`. Gives the number to acknowledge, or -1 if a character was unknown and must
/// come again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_receive(
    mut receiver: Out<ParameterReceiver>,
    mut crowd: Out<Crowd>,
    packet: In<u8>,
    len: usize,
    local: In<u64>,
    rows: usize,
    mut out: Out<i64>,
) -> Status {
    guard(|| {
        let (out, local) = (out.place("out")?, local.array(rows, "local")?);
        out.write(
            crowd
                .get("crowd")?
                .receive_parameters(receiver.get("receiver")?, packet.array(len, "packet")?, local)?
                .map_or(-1, i64::from),
        );
        Ok(())
    })
}

/// Numbers a parameter sender's session, above 0 and before the first write, so that the same calls give the same
/// packets. By default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_set_session(
    mut sender: Out<ParameterSender>,
    session: u64,
) -> Status {
    guard(|| Ok(sender.get("sender")?.set_session(session)?))
}

/// Limits the bytes of all the packets of a tick. The limit must be at least 64, or 0 for none, which is the default.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_set_budget(
    mut sender: Out<ParameterSender>,
    bytes: usize,
) -> Status {
    guard(|| Ok(sender.get("sender")?.set_budget((bytes > 0).then_some(bytes))?))
}

/// Sets each row's share of a parameter sender's budget; rows past the array's end have 1. Twice the priority is sent
/// about twice as often, and after 64 writes without a turn any character goes first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_set_priorities(
    mut sender: Out<ParameterSender>,
    priorities: In<f32>,
    rows: usize,
) -> Status {
    guard(|| Ok(sender.get("sender")?.set_priorities(priorities.array(rows, "priorities")?)?))
}

/// Takes in what `throng_parameter_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_receive_acknowledgement(
    mut sender: Out<ParameterSender>,
    acknowledgement: In<u8>,
    len: usize,
) -> Status {
    guard(|| {
        Ok(sender.get("sender")?.receive_acknowledgement(acknowledgement.array(len, "acknowledgement")?)?)
    })
}

/// Sets how many ticks late a trigger may still be played; by default 100.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_set_trigger_lifetime(
    mut sender: Out<ParameterSender>,
    ticks: u32,
) -> Status {
    guard(|| {
        sender.get("sender")?.set_trigger_lifetime(ticks);
        Ok(())
    })
}

/// Gives the acknowledgement to send back to the parameter sender, about once a tick. The bytes last until the next
/// call on the receiver.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_acknowledgement(
    mut receiver: Out<ParameterReceiver>,
    bytes: Out<*const u8>,
    len: Out<usize>,
) -> Status {
    guard(|| {
        let receiver = receiver.get("receiver")?;
        lend(bytes, len, || Ok(receiver.acknowledgement()))
    })
}
