//! The server's end of replicated poses.

use std::ffi::c_char;

use throng::Character;
use throng::replication::{Capture, Sender};
use throng_flat::Crowd;

use crate::packets::Packets;
use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// Creates a sender, the server's end of one connection, with packets of at most `packet_limit` bytes, such as 1,200.
/// Unless `sends_worlds` is 0, they carry world transforms. From now on the crowd rounds its recipes to what the wire
/// carries, so that both ends pose the same bits.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_new(
    mut crowd: Out<Crowd>,
    packet_limit: usize,
    sends_worlds: u8,
    out: Out<*mut Sender>,
) -> Status {
    let configure = |sender: &mut Sender| {
        sender.send_world_transforms(sends_worlds != 0);
        sender.set_packet_limit(packet_limit)
    };
    guard(|| out.create(|| crowd.get("crowd")?.sender(configure)))
}

/// Frees a sender. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_free(sender: Out<Sender>) {
    sender.free();
}

/// Keeps the events of the crowd's last step for the next write, which sends those of the characters that it is
/// given. Unless its key is reliable, an event is sent once.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_queue_events(mut sender: Out<Sender>, crowd: In<Crowd>) -> Status {
    guard(|| {
        sender.get("sender")?.queue_events(crowd.get("crowd")?.inner.events());
        Ok(())
    })
}

/// Writes packets for these characters as they stand, for despawns and for queued events, and gives how many.
/// `tick` must not go down.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_write(
    mut sender: Out<Sender>,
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

/// Numbers a sender's session, above 0 and before the first write, so that the same calls give the same packets. By
/// default the number comes from the clock. Give each of a receiver's senders a higher one than the last.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_set_session(mut sender: Out<Sender>, session: u64) -> Status {
    guard(|| Ok(sender.get("sender")?.set_session(session)?))
}

/// Limits the bytes of all the packets of a tick. The limit must be at least 64, or 0 for none, which is the default.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_set_budget(mut sender: Out<Sender>, bytes: usize) -> Status {
    guard(|| Ok(sender.get("sender")?.set_budget((bytes > 0).then_some(bytes))?))
}

/// Sets each row's share of a sender's budget; rows past the array's end have 1. Twice the priority is sent about twice
/// as often, and after 64 writes without a turn any character goes first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_set_priorities(
    mut sender: Out<Sender>,
    priorities: In<f32>,
    rows: usize,
) -> Status {
    guard(|| Ok(sender.get("sender")?.set_priorities(priorities.array(rows, "priorities")?)?))
}

/// Takes in what `throng_receiver_acknowledgement` gave at the other end, whole or not at all, in any order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_receive_acknowledgement(
    mut sender: Out<Sender>,
    acknowledgement: In<u8>,
    len: usize,
) -> Status {
    guard(|| {
        Ok(sender.get("sender")?.receive_acknowledgement(acknowledgement.array(len, "acknowledgement")?)?)
    })
}

/// Sets whether a sender tells the client when a character leaves the client's set, as if that were a despawn. With 0,
/// which is the default, it does not.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_send_departures(mut sender: Out<Sender>, on: u8) -> Status {
    guard(|| {
        sender.get("sender")?.send_departures(on != 0);
        Ok(())
    })
}

/// Makes the events of a key reliable: from now on they are sent until they are acknowledged, and each arrives exactly
/// once. If the client falls 65,536 of them behind, every later write fails.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_send_reliably(mut sender: Out<Sender>, key: In<c_char>) -> Status {
    guard(|| Ok(sender.get("sender")?.send_reliably(key.text("key")?)?))
}

/// Creates an empty capture, which holds characters that are encoded once for any number of senders.
#[unsafe(no_mangle)]
pub extern "C" fn throng_capture_new(out: Out<*mut Capture>) -> Status {
    guard(|| out.create(|| Ok(Capture::default())))
}

/// Frees a capture. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_capture_free(capture: Out<Capture>) {
    capture.free();
}

/// Encodes these characters as they stand into a capture, once for any number of senders. List all that any client
/// sees.
#[unsafe(no_mangle)]
pub extern "C" fn throng_capture_take(
    mut capture: Out<Capture>,
    mut crowd: Out<Crowd>,
    tick: u32,
    characters: In<u64>,
    count: usize,
) -> Status {
    guard(|| {
        let (crowd, characters) = crowd.get("crowd")?.choose(Some(characters.array(count, "characters")?))?;
        Ok(capture.get("capture")?.take(crowd, tick, characters)?)
    })
}

/// Writes packets as `throng_sender_write` does, but from a capture and at its tick. Threads may share the capture
/// while none takes it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_write_captured(
    mut sender: Out<Sender>,
    capture: In<Capture>,
    characters: In<u64>,
    count: usize,
    mut packets: Out<Packets>,
    mut written: Out<usize>,
) -> Status {
    guard(|| {
        let (sender, capture, handles) =
            (sender.get("sender")?, capture.get("capture")?, characters.array(count, "characters")?);
        let (packets, written) = (packets.get("packets")?, written.place("written")?);
        let mut characters = std::mem::take(&mut packets.characters);
        characters.clear();
        characters.extend(handles.iter().copied().map(Character::from_bits));
        let count = packets.collect(|send| sender.write_captured(capture, &characters, send));
        packets.characters = characters;
        written.write(count?);
        Ok(())
    })
}
