//! Crowds: their characters, their frame, and its events and root motion.

use std::ffi::c_char;

use throng::Phase;
use throng_flat::Crowd;
use throng_flat::records::Event;

use crate::execution::execution;
use crate::output::{Output, Outputs};
use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, guard};

/// Creates an empty crowd, which works on `threads` threads. With 1 that is the caller's, and no thread is started;
/// with 0, a pool of one for each core that the whole process shares.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_new(rig: In<Rig>, threads: usize, out: Out<*mut Crowd>) -> Status {
    guard(|| {
        out.create(|| {
            let mut crowd = Crowd::new(&rig.get("rig")?.flat);
            crowd.inner.set_execution(execution(threads)?);
            Ok(crowd)
        })
    })
}

/// Frees a crowd. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_free(crowd: Out<Crowd>) {
    crowd.free();
}

/// Adds `count` characters in the lowest free rows, and writes their handles.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_spawn(mut crowd: Out<Crowd>, mut out: Out<u64>, count: usize) -> Status {
    guard(|| {
        let handles = out.array(count, "out")?.iter_mut();
        handles
            .zip(crowd.get("crowd")?.inner.spawn_many(count)?)
            .for_each(|(handle, new)| *handle = new.to_bits());
        Ok(())
    })
}

/// Removes characters. Others may take over their pose indices.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_despawn(mut crowd: Out<Crowd>, characters: In<u64>, count: usize) -> Status {
    guard(|| crowd.get("crowd")?.despawn(Some(characters.array(count, "characters")?)))
}

/// A crowd's numbers of characters, rows and poses.
#[repr(C)]
pub struct Sizes {
    /// The number of characters that are alive.
    pub characters: usize,
    /// The length of every array by row: one more than the highest row ever used.
    pub rows: usize,
    /// The number of poses that the output must have room for.
    pub poses: usize,
}

/// Gives a crowd's numbers of characters, rows and poses as they are now.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_sizes(crowd: In<Crowd>, mut out: Out<Sizes>) -> Status {
    guard(|| {
        let crowd = &crowd.get("crowd")?.inner;
        out.place("out")?.write(Sizes {
            characters: crowd.len(),
            rows: crowd.rows(),
            poses: crowd.pose_count(),
        });
        Ok(())
    })
}

/// Writes the handle of the character in each row, or `THRONG_NO_CHARACTER` for a vacant row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_characters(crowd: In<Crowd>, mut out: Out<u64>, rows: usize) -> Status {
    guard(|| {
        let crowd = crowd.get("crowd")?;
        throng_flat::check_len("out", rows, crowd.inner.rows())?;
        out.array(rows, "out")?.iter_mut().enumerate().for_each(|(row, handle)| *handle = crowd.handle(row));
        Ok(())
    })
}

/// Steps a crowd by `dt` seconds and writes the poses, in one pass.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_update(mut crowd: Out<Crowd>, dt: f64, mut out: Output) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.update(dt, out.resolve()?)?))
}

/// Steps a crowd by `dt` seconds without posing it, as on a server: parameters, time, events and root motion alone.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_step(mut crowd: Out<Crowd>, dt: f64) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.step(dt)?))
}

/// Writes a crowd's poses as of the last step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_pose(mut crowd: Out<Crowd>, mut out: Output) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.pose(out.resolve()?)?))
}

/// Steps a crowd by `dt` seconds and writes the poses, as `throng_crowd_update` does, with sockets or instance records.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_update_into(mut crowd: Out<Crowd>, dt: f64, out: In<Outputs>) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.update(dt, out.sized("out")?.resolve()?)?))
}

/// Writes a crowd's poses as of the last step, as `throng_crowd_pose` does, with sockets or instance records.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_pose_into(mut crowd: Out<Crowd>, out: In<Outputs>) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.pose(out.sized("out")?.resolve()?)?))
}

/// The work that a crowd's last frame did.
#[repr(C)]
pub struct Stats {
    /// The number of characters that were stepped.
    pub stepped: usize,
    /// The number of poses that were written.
    pub posed: usize,
    /// The number of clips that were sampled.
    pub samples: usize,
    /// The seconds spent in parameters, time, sampling, blending and the hierarchy, in that order, added up over
    /// threads.
    pub seconds: [f64; 5],
}

/// Gives the counts and times of a crowd's last update, step or pose.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_stats(crowd: In<Crowd>, mut out: Out<Stats>) -> Status {
    guard(|| {
        let stats = crowd.get("crowd")?.inner.stats();
        let phases = [Phase::Parameters, Phase::Time, Phase::Sampling, Phase::Blending, Phase::Hierarchy];
        let seconds = phases.map(|phase| stats.time(phase).as_secs_f64());
        out.place("out")?.write(Stats {
            stepped: stats.stepped,
            posed: stats.posed,
            samples: stats.samples,
            seconds,
        });
        Ok(())
    })
}

/// Lists the events of a crowd's last step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_events(
    crowd: In<Crowd>,
    mut out: Out<Event>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| out.try_fill(capacity, count, crowd.get("crowd")?.inner.events().iter().map(Event::try_from)))
}

/// Gives the number that the events of a marker, region or state carry. A key that the rig lacks comes into being,
/// unless the schema is frozen.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_event_key(
    mut crowd: Out<Crowd>,
    key: In<c_char>,
    mut out: Out<u32>,
) -> Status {
    guard(|| {
        let out = out.place("out")?;
        out.write(crowd.get("crowd")?.inner.event_key(key.text("key")?)?.index() as u32);
        Ok(())
    })
}

/// Writes the text of an event key, with its closing zero.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_event_name(
    crowd: In<Crowd>,
    key: u32,
    mut out: Out<c_char>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let found = crowd.get("crowd")?.inner.event_keys().nth(key as usize);
        let (_, name) = found.ok_or_else(|| throng_flat::error!(Invalid, "there is no event key {key}"))?;
        out.fill(
            capacity,
            count,
            crate::status::c_string(name).to_bytes_with_nul().iter().map(|&byte| byte as c_char),
        )
    })
}

/// Writes each row's root motion in the last step, in its own frame, as four floats: x, y, z and a turn about +Y in
/// radians.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_root_motions(crowd: In<Crowd>, mut out: Out<f32>, rows: usize) -> Status {
    guard(|| {
        Ok(crowd
            .get("crowd")?
            .inner
            .root_motions(bytemuck::cast_slice_mut(out.array(rows.saturating_mul(4), "out")?))?)
    })
}

/// Makes a crowd add each character's root motion to a world transform of its own, from now on.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_keep_world_transforms(mut crowd: Out<Crowd>) -> Status {
    guard(|| {
        crowd.get("crowd")?.inner.keep_world_transforms();
        Ok(())
    })
}

/// Writes each row's world transform as four floats: x, y, z and a heading about +Y in radians. The crowd must keep
/// world transforms.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_worlds(crowd: In<Crowd>, mut out: Out<f32>, rows: usize) -> Status {
    guard(|| {
        Ok(crowd
            .get("crowd")?
            .inner
            .worlds(bytemuck::cast_slice_mut(out.array(rows.saturating_mul(4), "out")?))?)
    })
}

fn place(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    worlds: In<f32>,
    how: throng_flat::Placing,
) -> Status {
    guard(|| {
        how(
            crowd.get("crowd")?,
            Some(characters.array(count, "characters")?),
            bytemuck::cast_slice(worlds.array(count.saturating_mul(4), "worlds")?),
        )
    })
}

/// Sets characters' world transforms from four floats each: x, y, z and a heading about +Y in radians. The crowd must
/// keep world transforms.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_set_worlds(
    crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    worlds: In<f32>,
) -> Status {
    place(crowd, characters, count, worlds, Crowd::set_worlds)
}

/// Sets characters' world transforms as `throng_crowd_set_worlds` does, but as jumps: a receiver never shows the
/// characters on the way.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_teleport(
    crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    worlds: In<f32>,
) -> Status {
    place(crowd, characters, count, worlds, Crowd::teleport)
}

/// Rounds the world transforms that a crowd gives out from now on, so that a sender needs few bytes for them and both
/// ends still have the same bits. Positions go to the largest power of two that is at most `step`, in the asset's
/// units; 0 ends the rounding.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_round_world_transforms(mut crowd: Out<Crowd>, step: f32) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.round_world_transforms(step)?))
}
