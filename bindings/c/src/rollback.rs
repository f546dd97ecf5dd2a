//! Snapshots for rollback, and saved state.

use throng::Snapshot;
use throng_flat::Crowd;

use crate::pointers::{In, Out};
use crate::status::{Status, guard};

/// Creates an empty snapshot. Taken again and again, it reuses its memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_new(out: Out<*mut Snapshot>) -> Status {
    guard(|| out.create(|| Ok(Snapshot::default())))
}

/// Frees a snapshot. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_snapshot_free(snapshot: Out<Snapshot>) {
    snapshot.free();
}

/// Copies the whole crowd into a snapshot, which only this crowd can restore.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_snapshot(crowd: In<Crowd>, mut snapshot: Out<Snapshot>) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.try_snapshot(snapshot.get("snapshot")?)?))
}

/// Copies some characters into a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_snapshot_characters(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    mut snapshot: Out<Snapshot>,
) -> Status {
    guard(|| {
        let (crowd, characters) = crowd.get("crowd")?.choose(Some(characters.array(count, "characters")?))?;
        Ok(crowd.snapshot_characters(characters, snapshot.get("snapshot")?)?)
    })
}

/// Takes a crowd back to a snapshot; from there, the same calls give the same bits.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_restore(mut crowd: Out<Crowd>, snapshot: In<Snapshot>) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.restore(snapshot.get("snapshot")?)?))
}

/// Saves the whole crowd as bytes, which open in any later release.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_save(
    crowd: In<Crowd>,
    mut out: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| out.fill(capacity, count, crowd.get("crowd")?.inner.try_save()?.into_iter()))
}

/// Saves some characters as bytes, which open in any later release. `chosen` is the length of `characters`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_save_characters(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    chosen: usize,
    mut out: Out<u8>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let (crowd, characters) =
            crowd.get("crowd")?.choose(Some(characters.array(chosen, "characters")?))?;
        out.fill(capacity, count, crowd.save_characters(characters)?.into_iter())
    })
}

/// Replaces every character with those of a save. Handles from the saved crowd are valid again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_load(mut crowd: Out<Crowd>, bytes: In<u8>, len: usize) -> Status {
    guard(|| Ok(crowd.get("crowd")?.inner.load(bytes.array(len, "bytes")?)?))
}

/// Spawns the characters of a save beside those that are there, and writes their handles in their saved order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_load_characters(
    mut crowd: Out<Crowd>,
    bytes: In<u8>,
    len: usize,
    mut out: Out<u64>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let (crowd, bytes) = (&mut crowd.get("crowd")?.inner, bytes.array(len, "bytes")?);
        // A trial on an empty crowd finds a short or null `out` while nothing has changed.
        let trial = throng::Crowd::new(crowd.rig()).load_characters(bytes)?;
        out.fill(capacity, count, trial.iter().map(|_| throng_flat::records::NO_CHARACTER))?;
        out.array(capacity, "out")?
            .iter_mut()
            .zip(crowd.load_characters(bytes)?)
            .for_each(|(handle, new)| *handle = new.to_bits());
        Ok(())
    })
}
