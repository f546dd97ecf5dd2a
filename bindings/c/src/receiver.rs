//! The client's end of replicated poses.

use std::ffi::c_char;

use throng::Character;
use throng::replication::Receiver;
use throng_flat::records::{Event, NO_CHARACTER};
use throng_flat::{Crowd, Recipes, check_len};

use crate::execution::execution;
use crate::output::{Output, Outputs};
use crate::packets::lend;
use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// Creates a receiver, the client's end of a connection, for rows below `capacity`. It keeps `depth` recipes of each
/// row, such as 4, and runs no graph. `pose_hash` is that of the sender's rig, and `threads` is as for
/// `throng_crowd_new`.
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

/// Frees a receiver. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_free(receiver: Out<Receiver>) {
    receiver.free();
}

/// Takes in a sender's packet, whole or not at all, in any order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_receive(mut receiver: Out<Receiver>, packet: In<u8>, len: usize) -> Status {
    guard(|| Ok(receiver.get("receiver")?.receive(packet.array(len, "packet")?)?))
}

/// Takes in a whole crowd as if by packets, for lag compensation on a server. Recording a tick again replaces it,
/// and forgets all that came after.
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

/// Gives a receiver's number of rows, which is how many poses it writes: one more than the highest row heard of.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_rows(receiver: In<Receiver>, mut out: Out<usize>) -> Status {
    guard(|| {
        out.place("out")?.write(receiver.get("receiver")?.rows());
        Ok(())
    })
}

/// Gives the highest tick that a receiver has taken in so far, or -1 before the first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_newest_tick(receiver: In<Receiver>, mut out: Out<i64>) -> Status {
    guard(|| {
        out.place("out")?.write(receiver.get("receiver")?.newest_tick().map_or(-1, i64::from));
        Ok(())
    })
}

/// Writes the sender's handle of the character that is now in each row, or `THRONG_NO_CHARACTER`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_characters(receiver: In<Receiver>, out: Out<u64>, rows: usize) -> Status {
    throng_receiver_characters_at(receiver, f64::INFINITY, out, rows)
}

/// Writes the sender's handle of the character in each row at a time in ticks, or `THRONG_NO_CHARACTER`. A character is
/// there from its first tick until it was despawned.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_characters_at(
    receiver: In<Receiver>,
    tick: f64,
    mut out: Out<u64>,
    rows: usize,
) -> Status {
    guard(|| {
        let receiver = receiver.get("receiver")?;
        check_len("out", rows, receiver.rows())?;
        for (row, handle) in out.array(rows, "out")?.iter_mut().enumerate() {
            *handle = receiver.character_at(row, tick).map_or(NO_CHARACTER, Character::to_bits);
        }
        Ok(())
    })
}

/// Writes a pose for each row at a time in ticks. Between two ticks it blends their poses.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_pose(mut receiver: Out<Receiver>, tick: f64, mut out: Output) -> Status {
    guard(|| Ok(receiver.get("receiver")?.pose(tick, out.resolve()?)?))
}

/// Writes a pose for each row at a time in ticks, as `throng_receiver_pose` does, with sockets or instance records.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_pose_into(
    mut receiver: Out<Receiver>,
    tick: f64,
    out: In<Outputs>,
) -> Status {
    guard(|| Ok(receiver.get("receiver")?.pose(tick, out.sized("out")?.resolve()?)?))
}

/// Writes each row's world transform at a time in ticks, as four floats: x, y, z and a heading about +Y in radians.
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

/// Appends to a list the recipes of some characters at a time in ticks.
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

/// Asks for the events of a key, and gives the number that they will carry here. Events of keys that were not asked for
/// are dropped.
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

/// Takes the events that are due at a time in ticks, in order, so that they play in step with the poses. `ticks` has
/// the same capacity, and gets the tick of each.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_drain_due_events(
    mut receiver: Out<Receiver>,
    tick: f64,
    mut ticks: Out<u32>,
    mut out: Out<Event>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let (receiver, ticks) = (receiver.get("receiver")?, ticks.array(capacity, "ticks")?);
        let len = receiver.event_ticks().iter().filter(|&&own| f64::from(own) <= tick).count();
        let places = out.list(capacity, count, len)?;
        for ((own, event), (place, tick)) in receiver.drain_due_events(tick).zip(places.iter_mut().zip(ticks))
        {
            place.write(Event::try_from(&event)?);
            *tick = own;
        }
        Ok(())
    })
}

/// Gives the acknowledgement to send back to the sender, about once a tick. The bytes last until the next call on the
/// receiver.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_acknowledgement(
    mut receiver: Out<Receiver>,
    bytes: Out<*const u8>,
    len: Out<usize>,
) -> Status {
    guard(|| {
        let receiver = receiver.get("receiver")?;
        lend(bytes, len, || Ok(receiver.acknowledgement()))
    })
}

/// Sets how far a character may move between two ticks and still be shown on the way. By default it is ten times the
/// skeleton's size, and at least 10.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_set_teleport_distance(
    mut receiver: Out<Receiver>,
    distance: f32,
) -> Status {
    guard(|| Ok(receiver.get("receiver")?.set_teleport_distance(distance)?))
}

/// Writes 1 for each row whose character showed a mesh at a time in ticks, and 0 for every other row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_receiver_rows_showing_mesh(
    receiver: In<Receiver>,
    mesh: u32,
    tick: f64,
    mut out: Out<u8>,
    rows: usize,
) -> Status {
    guard(|| {
        let (receiver, mesh, out) = (receiver.get("receiver")?, mesh as usize, out.array(rows, "out")?);
        // Bytes must be cleared to be bools, and a failed call must leave them alone.
        let trial = receiver.rows_showing_mesh(mesh, tick, &mut []);
        trial.or_else(
            |error| if error.kind() == throng::ErrorKind::BufferSize { Ok(()) } else { Err(error) },
        )?;
        check_len("out", rows, receiver.rows())?;
        out.fill(0);
        Ok(receiver.rows_showing_mesh(mesh, tick, bytemuck::checked::cast_slice_mut(out))?)
    })
}
