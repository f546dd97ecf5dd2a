//! Poses and parameters over a network.

use std::ffi::c_char;

use throng::Character;
use throng::replication::{ParameterReceiver, ParameterSender, Receiver, Sender};
use throng_flat::records::{Event, NO_CHARACTER};
use throng_flat::{Crowd, Recipes, Result, check_len, error};

use crate::execution::execution;
use crate::output::{Output, Outputs};
use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// The packets of one write. Written again and again, it reuses its memory.
#[derive(Default)]
pub struct Packets {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Packets {
    /// Replaces them with what `write` sends, and returns how many that is.
    fn collect<T>(
        &mut self,
        write: impl FnOnce(&mut dyn FnMut(&[u8])) -> throng::Result<T>,
    ) -> Result<usize> {
        self.bytes.clear();
        self.ends.clear();
        write(&mut |packet| {
            self.bytes.extend_from_slice(packet);
            self.ends.push(self.bytes.len());
        })?;
        Ok(self.ends.len())
    }
}

/// An empty list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_new(out: Out<*mut Packets>) -> Status {
    guard(|| out.create(|| Ok(Packets::default())))
}

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_free(packets: Out<Packets>) {
    packets.free();
}

/// One packet, whose bytes last until the list is written again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_packets_get(
    packets: In<Packets>,
    index: usize,
    mut bytes: Out<*const u8>,
    mut len: Out<usize>,
) -> Status {
    guard(|| {
        let (packets, bytes, len) = (packets.get("packets")?, bytes.place("bytes")?, len.place("len")?);
        let count = packets.ends.len();
        let end = packets
            .ends
            .get(index)
            .ok_or_else(|| error!(Invalid, "there is no packet {index}; there are {count}"))?;
        let packet = &packets.bytes[packets.ends[..index].last().copied().unwrap_or(0)..*end];
        bytes.write(packet.as_ptr());
        len.write(packet.len());
        Ok(())
    })
}

/// The server's end of one connection, with packets of at most `packet_limit` bytes, such as 1,200. Unless
/// `sends_worlds` is 0, they carry world transforms. From now on the crowd rounds its recipes to what the wire
/// carries, so that both ends pose the same bits.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_new(
    mut crowd: Out<Crowd>,
    packet_limit: usize,
    sends_worlds: u8,
    out: Out<*mut Sender>,
) -> Status {
    guard(|| out.create(|| crowd.get("crowd")?.sender(packet_limit, sends_worlds != 0)))
}

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_sender_free(sender: Out<Sender>) {
    sender.free();
}

/// Keeps the events of the crowd's last step for the next write, which sends each once.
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

/// The client's end, for rows below `capacity`. It keeps `depth` recipes of each, such as 4, and runs no graph.
/// `pose_hash` is that of the sender's rig, and `threads` is as for a crowd.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_new(
    rig: In<Rig>,
    pose_hash: u64,
    capacity: usize,
    depth: usize,
    threads: usize,
    out: Out<*mut Receiver>,
) -> Status {
    guard(|| {
        out.create(|| {
            let mut receiver = Receiver::with_depth(&rig.get("rig")?.flat, pose_hash, capacity, depth)?;
            receiver.set_execution(execution(threads)?);
            Ok(receiver)
        })
    })
}

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_free(receiver: Out<Receiver>) {
    receiver.free();
}

/// Takes in a packet, whole or not at all, in any order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_receive(mut receiver: Out<Receiver>, packet: In<u8>, len: usize) -> Status {
    guard(|| Ok(receiver.get("receiver")?.receive(packet.array(len, "packet")?)?))
}

/// Takes in a whole crowd as if by packets, for lag compensation on a server.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_record(mut receiver: Out<Receiver>, crowd: In<Crowd>, tick: u32) -> Status {
    guard(|| Ok(receiver.get("receiver")?.record(&crowd.get("crowd")?.inner, tick)?))
}

/// Forgets characters that nothing has been heard of since before `tick`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_forget_before(mut receiver: Out<Receiver>, tick: u32) -> Status {
    guard(|| {
        receiver.get("receiver")?.forget_before(tick);
        Ok(())
    })
}

/// One more than the highest row heard of: the poses that it writes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_rows(receiver: In<Receiver>, mut out: Out<usize>) -> Status {
    guard(|| {
        out.place("out")?.write(receiver.get("receiver")?.rows());
        Ok(())
    })
}

/// The highest tick so far, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_newest_tick(receiver: In<Receiver>, mut out: Out<i64>) -> Status {
    guard(|| {
        out.place("out")?.write(receiver.get("receiver")?.newest_tick().map_or(-1, i64::from));
        Ok(())
    })
}

/// The sender's handle in each row, or `THRONG_NO_CHARACTER`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_characters(
    receiver: In<Receiver>,
    mut out: Out<u64>,
    rows: usize,
) -> Status {
    guard(|| {
        let receiver = receiver.get("receiver")?;
        check_len("out", rows, receiver.rows())?;
        for (row, handle) in out.array(rows, "out")?.iter_mut().enumerate() {
            *handle = receiver.character(row).map_or(NO_CHARACTER, Character::to_bits);
        }
        Ok(())
    })
}

/// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_pose(mut receiver: Out<Receiver>, tick: f64, mut out: Output) -> Status {
    guard(|| Ok(receiver.get("receiver")?.pose(tick, out.resolve()?)?))
}

/// The same, with sockets or instance records.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_pose_into(
    mut receiver: Out<Receiver>,
    tick: f64,
    out: In<Outputs>,
) -> Status {
    guard(|| Ok(receiver.get("receiver")?.pose(tick, out.sized("out")?.resolve()?)?))
}

/// Four floats a row: its position and heading at a time in ticks.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_worlds(
    receiver: In<Receiver>,
    tick: f64,
    mut out: Out<f32>,
    rows: usize,
) -> Status {
    guard(|| {
        Ok(receiver
            .get("receiver")?
            .worlds(tick, bytemuck::cast_slice_mut(out.array(rows.saturating_mul(4), "out")?))?)
    })
}

/// Appends the recipes of some characters at a time in ticks.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_write_recipes(
    receiver: In<Receiver>,
    characters: In<u64>,
    count: usize,
    tick: f64,
    mut recipes: Out<Recipes>,
) -> Status {
    guard(|| {
        recipes.get("recipes")?.receive(
            receiver.get("receiver")?,
            characters.array(count, "characters")?,
            tick,
        )
    })
}

/// Asks for the events of a key, and gives the number that they will carry here. Others are dropped.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_event_key(
    mut receiver: Out<Receiver>,
    key: In<c_char>,
    mut out: Out<u32>,
) -> Status {
    guard(|| {
        let out = out.place("out")?;
        out.write(receiver.get("receiver")?.event_key(key.text("key")?).index() as u32);
        Ok(())
    })
}

/// Takes the events that have arrived since the last call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_drain_events(
    mut receiver: Out<Receiver>,
    mut out: Out<Event>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let receiver = receiver.get("receiver")?;
        out.try_fill(capacity, count, receiver.events().iter().map(Event::try_from))?;
        receiver.drain_events().for_each(drop);
        Ok(())
    })
}

/// It sends a frozen crowd's parameters to one other crowd that runs the same graph.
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

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_sender_free(parameter_sender: Out<ParameterSender>) {
    parameter_sender.free();
}

/// Writes packets of the values that have changed since each character's last acknowledged packet. Call it
/// before each step, with a `tick` that goes up.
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

/// Takes a number that the other end gave on receiving a packet.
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

/// It writes a parameter sender's values into a frozen crowd, for the sender's rows below `capacity`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_new(
    crowd: In<Crowd>,
    schema_hash: u64,
    capacity: usize,
    out: Out<*mut ParameterReceiver>,
) -> Status {
    guard(|| out.create(|| Ok(ParameterReceiver::new(&crowd.get("crowd")?.inner, schema_hash, capacity)?)))
}

/// Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_parameter_receiver_free(parameter_receiver: Out<ParameterReceiver>) {
    parameter_receiver.free();
}

/// Applies a packet, whole or not at all. `local` has this crowd's handle for each of the sender's rows, or
/// `THRONG_NO_CHARACTER`. Gives the number to acknowledge, or -1 if a character was unknown and must come again.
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
