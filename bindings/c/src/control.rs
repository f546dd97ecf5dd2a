//! Playing and seeking, and where a character stands in its graph.

use std::ffi::c_char;

use throng::Character;
use throng_flat::Crowd;
use throng_flat::records::{TimeInfo, fade_curve};

use crate::pointers::{In, Out};
use crate::status::{Status, c_string, guard};

/// Fades characters to a state at the start of the next step, over `fade` seconds on one of the `FADE_` curves.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_play(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    state: u32,
    fade: f64,
    curve: u32,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.play(
            Some(characters.array(count, "characters")?),
            state,
            fade,
            fade_curve(curve)?,
        )
    })
}

/// Fades characters to a bare clip on a layer at the start of the next step, over `fade` seconds on one of the `FADE_`
/// curves.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_play_clip(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    layer: u32,
    clip: u32,
    fade: f64,
    curve: u32,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.play_clip(
            Some(characters.array(count, "characters")?),
            layer,
            clip,
            fade,
            fade_curve(curve)?,
        )
    })
}

/// Puts a node at a position in seconds for each character, without raising the events that it skips. Node 0 gives a
/// new character its phase.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_seek(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    node: u32,
    positions: In<f64>,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.move_to(
            Some(characters.array(count, "characters")?),
            node,
            positions.array(count, "positions")?,
            throng::Crowd::seek,
        )
    })
}

/// Plays a node to a position in seconds for each character, and raises what it passes with the next step's events. A
/// position counts from the start of the node's current cycle: in a 1 s loop, 1.25 is in the next cycle. To follow a
/// phase, use `throng_crowd_sweep_phases`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_sweep(
    mut crowd: Out<Crowd>,
    characters: In<u64>,
    count: usize,
    node: u32,
    positions: In<f64>,
) -> Status {
    guard(|| {
        crowd.get("crowd")?.move_to(
            Some(characters.array(count, "characters")?),
            node,
            positions.array(count, "positions")?,
            throng::Crowd::sweep,
        )
    })
}

/// Writes each row's phase in a node: its position as a share of that node's length. It is NaN in a vacant row, and
/// where the node is not playing.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_phases(crowd: In<Crowd>, node: u32, mut out: Out<f32>, rows: usize) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        Ok(inner.phases(rig.node_id(node)?, out.array(rows, "out")?)?)
    })
}

/// Plays a node of each row to a phase from 0 to 1, and raises what it passes with the next step's events. It goes
/// round a loop by the nearer way. NaN leaves a row alone. For one crowd to drive another, give the driven node a speed
/// of 0.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_sweep_phases(
    mut crowd: Out<Crowd>,
    node: u32,
    phases: In<f32>,
    rows: usize,
) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        Ok(inner.sweep_phases(rig.node_id(node)?, phases.array(rows, "phases")?)?)
    })
}

/// Puts a node of each row at a phase from 0 to 1, without raising the events that it skips. NaN leaves a row alone.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_seek_phases(
    mut crowd: Out<Crowd>,
    node: u32,
    phases: In<f32>,
    rows: usize,
) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        Ok(inner.seek_phases(rig.node_id(node)?, phases.array(rows, "phases")?)?)
    })
}

/// Makes each edge that fires from now on raise a `THRONG_EVENT_EDGE`, whose key is the edge's name.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_watch_edges(mut crowd: Out<Crowd>) -> Status {
    guard(|| {
        crowd.get("crowd")?.inner.watch_edges();
        Ok(())
    })
}

/// Writes a line of text for each edge out of a character's current states, which says what keeps it from firing. The
/// text is for people, and has its closing zero. Ask between your writes and the step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_explain_edges(
    crowd: In<Crowd>,
    character: u64,
    mut out: Out<c_char>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let reasons = crowd.get("crowd")?.inner.explain_edges(Character::from_bits(character))?;
        let lines: String =
            reasons.iter().map(|(edge, reason)| format!("{}: {reason}\n", edge.name())).collect();
        out.fill(capacity, count, c_string(&lines).to_bytes_with_nul().iter().map(|&byte| byte as c_char))
    })
}

/// Lets these characters' clips go on past the next pause point or loop region.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_release(mut crowd: Out<Crowd>, characters: In<u64>, count: usize) -> Status {
    guard(|| crowd.get("crowd")?.each(Some(characters.array(count, "characters")?), throng::Crowd::release))
}

/// Gives where a character's node stands in its own time, in the newest slot that plays it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_time_info(
    crowd: In<Crowd>,
    character: u64,
    node: u32,
    mut out: Out<TimeInfo>,
) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        out.place("out")?.write(
            inner
                .time_info(Character::from_bits(character), rig.node_id(node)?)?
                .map(TimeInfo::try_from)
                .transpose()?
                .unwrap_or_default(),
        );
        Ok(())
    })
}

/// Gives a character's weight for a node within its mixer, for a layer, or for a state's slots.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_weight(
    crowd: In<Crowd>,
    character: u64,
    node: u32,
    mut out: Out<f32>,
) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        out.place("out")?.write(inner.weight(Character::from_bits(character), rig.node_id(node)?)?);
        Ok(())
    })
}

/// One slot of a character's layer: an entry into a state, which is playing or fading out.
#[repr(C)]
pub struct Slot {
    /// The time of the state's tree of nodes.
    pub time: TimeInfo,
    /// The number of the state, or `THRONG_NO_STATE` for a clip that is played directly.
    pub state: u32,
    /// The slot's weight, from 0 to 1. The weights of a layer's slots sum to 1.
    pub weight: f32,
    /// The slot's serial, which its events carry too.
    pub serial: u16,
}

/// Lists the slots of a character's layer, at most 8, from the oldest to the current state's.
#[unsafe(no_mangle)]
pub extern "C" fn throng_crowd_slots(
    crowd: In<Crowd>,
    character: u64,
    layer: u32,
    mut out: Out<Slot>,
    capacity: usize,
    count: Out<usize>,
) -> Status {
    guard(|| {
        let Crowd { inner, rig, .. } = crowd.get("crowd")?;
        let slots = inner.slots(Character::from_bits(character), rig.layer_id(layer)?)?.map(|slot| {
            Ok(Slot {
                time: slot.time.try_into()?,
                state: rig.state_number(slot.state),
                weight: slot.weight,
                serial: slot.id.serial(),
            })
        });
        out.try_fill(capacity, count, slots)
    })
}
