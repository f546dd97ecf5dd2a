//! Recording a crowd, and writing it as a glTF file.

use std::ffi::{c_char, c_void};

use throng::Character;
use throng::export::Recorder;
use throng_flat::{Crowd, Recipes};

use crate::execution::execution;
use crate::pointers::{In, Out};
use crate::rig::Rig;
use crate::status::{Status, c_string, guard};

/// A callback that is told how many of a file's bytes are written. If it returns other than 0, the file is not written.
pub type Progress = Option<extern "C" fn(context: *mut c_void, done: u64, total: u64) -> i32>;

/// Creates an empty recorder, whose frames are played at `fps` frames a second. `threads` is as for `throng_crowd_new`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_new(
    rig: In<Rig>,
    fps: f64,
    threads: usize,
    out: Out<*mut Recorder>,
) -> Status {
    guard(|| {
        out.create(|| {
            let mut recorder = Recorder::new(&rig.get("rig")?.flat, fps)?;
            recorder.set_execution(execution(threads)?);
            Ok(recorder)
        })
    })
}

/// Frees a recorder. Null does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_free(recorder: Out<Recorder>) {
    recorder.free();
}

/// Writes a line of text for each of the rig's broken images, which will be left out. The text ends in a zero, which
/// `count` includes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_warnings(
    recorder: In<Recorder>,
    mut out: Out<c_char>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let text = c_string(&recorder.get("recorder")?.warnings().join("\n")).into_bytes_with_nul();
        out.fill(capacity, count, text.into_iter().map(|byte| byte as c_char))
    })
}

/// Records a frame of some characters, as they stand. They may come and go from frame to frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_record(
    mut recorder: Out<Recorder>,
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
) -> Status {
    guard(|| {
        let (crowd, characters) = crowd.get("crowd")?.choose(Some(characters.array(count, "characters")?))?;
        Ok(recorder.get("recorder")?.record(crowd, characters)?)
    })
}

/// Records a frame from a recipe for each character, as from a receiver. Any numbers that tell them apart do as
/// handles.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_record_recipes(
    mut recorder: Out<Recorder>,
    recipes: In<Recipes>,
    characters: In<u64>,
    count: usize,
) -> Status {
    guard(|| {
        let characters: Vec<_> =
            characters.array(count, "characters")?.iter().copied().map(Character::from_bits).collect();
        Ok(recorder.get("recorder")?.record_recipes(&recipes.get("recipes")?.inner, &characters)?)
    })
}

/// Keeps only the first `frames` frames of a recording, as after a rollback.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_truncate(mut recorder: Out<Recorder>, frames: usize) -> Status {
    guard(|| recorder.get("recorder").map(|recorder| recorder.truncate(frames)))
}

/// Estimates the size in bytes of a GLB file with the given numbers of characters and frames. It fails if no such file
/// could hold them.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_estimate_glb(
    recorder: In<Recorder>,
    characters: usize,
    frames: usize,
    mut out: Out<u64>,
) -> Status {
    guard(|| {
        out.place("out")?.write(recorder.get("recorder")?.estimate_glb(characters, frames)?);
        Ok(())
    })
}

/// Writes a recording as a binary glTF file, whole or not at all. `progress` may be null, and `context` is only passed
/// to it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_recorder_save_glb(
    recorder: In<Recorder>,
    path: In<c_char>,
    progress: Progress,
    context: *mut c_void,
) -> Status {
    guard(|| {
        let glb = recorder.get("recorder")?.glb()?;
        let total = glb.size();
        Ok(glb.save(path.text("path")?, |done| {
            match progress.map_or(0, |tell| tell(context, done, total)) {
                0 => Ok(()),
                _ => Err(std::io::Error::other("`progress` stopped it")),
            }
        })?)
    })
}
