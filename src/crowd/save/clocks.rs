//! A slot's clocks in a save, in the order of its tree.

use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure};
use crate::base::time::Looping;
use crate::graph::{Course, EventKey, EventTrack, Graph, State, Timer};
use crate::sim::SlotRef;
use crate::state::clock::Clock;

/// In the order of their numbers in a save.
#[derive(Clone, Copy)]
enum Kind {
    Clip,
    Sync,
    Speed,
    Timeline,
    /// It holds more bits of the clock before.
    MoreBits,
}

/// A clock that is saved. That of a mixer with sleepers is not, as the sleepers are saved awake.
struct Listed<'a> {
    index: usize,
    kind: Kind,
    course: Option<&'a Course>,
    track: Option<&'a EventTrack>,
    mixer_clock: Option<usize>,
}

fn list<'a>(graph: &'a Graph, state: &State) -> Vec<Listed<'a>> {
    let plain = |index, kind| Listed { index, kind, course: None, track: None, mixer_clock: None };
    let mut list = Vec::new();
    graph.visit_timers(state.timers.outer, &mut |timer| match *timer {
        Timer::Still | Timer::Mixer(_) | Timer::Machine { .. } => {}
        Timer::Clip { clip, clock, ref course, mixer_clock } => {
            list.push(Listed {
                course: Some(course),
                track: Some(&graph.tracks[clip.index()]),
                mixer_clock,
                ..plain(clock, Kind::Clip)
            });
        }
        Timer::Speed { clock, .. } => list.push(plain(clock, Kind::Speed)),
        Timer::Timeline { clock, ref course, .. } => {
            list.push(Listed { course: Some(course), ..plain(clock, Kind::Timeline) })
        }
        Timer::Sync(sync) => {
            let sync = &graph.syncs[sync];
            list.push(Listed {
                course: Some(&sync.course),
                track: Some(&sync.track),
                ..plain(sync.clock, Kind::Sync)
            });
            list.extend((1..sync.track.clocks()).map(|more| plain(sync.clock + more, Kind::MoreBits)));
        }
    });
    list
}

/// The keys of the regions that a slot has entered and not left.
pub(super) fn open_regions(state: &State, slot: SlotRef) -> Vec<EventKey> {
    let tracks =
        list(&slot.rig.graph, state).into_iter().filter_map(|listed| Some((listed.index, listed.track?)));
    let spans = tracks.flat_map(|(clock, track)| track.spans.iter().map(move |span| (clock, span)));
    let open = spans
        .filter(|&(clock, span)| slot.track_bit(clock, span.bit) && span.holds(slot.clocks[clock].position));
    open.map(|(_, span)| span.key).collect()
}

pub(super) fn write(state: &State, slot: SlotRef, out: &mut Vec<u8>) {
    out.list(&list(&slot.rig.graph, state), |out, listed| {
        let clock = listed.course.map_or(slot.clocks[listed.index], |course| {
            slot.clip_clock(listed.index, course, listed.mixer_clock)
        });
        [listed.kind as u32, clock.cycles, clock.flags].into_iter().for_each(|small| out.number(small));
        out.signed(clock.position);
        out.signed(listed.course.map_or(0, |course| course.length));
    });
}

/// Leaves the clocks as they are if the state's tree has changed shape.
pub(super) fn read(graph: &Graph, state: &State, clocks: &mut [Clock], input: &mut Reader) -> Result<()> {
    let saved = input.list(|input| {
        let (kind, cycles, flags) = (input.number::<u8>()?, input.number()?, input.number::<u32>()?);
        Ok((
            kind,
            Clock { position: input.signed()?, cycles, flags: flags & !Clock::ASLEEP },
            input.signed()?,
        ))
    })?;
    let listed = list(graph, state);
    if listed.iter().map(|listed| listed.kind as u8).eq(saved.iter().map(|saved| saved.0)) {
        for (listed, &(_, clock, length)) in listed.iter().zip(&saved) {
            clocks[listed.index] = fitted(clock, length, listed.course)?;
        }
    }
    Ok(())
}

/// Keeps a clock at the same share of a course whose length has changed.
fn fitted(mut clock: Clock, saved_length: i64, course: Option<&Course>) -> Result<Clock> {
    let range = if course.is_some() { 0..=saved_length } else { -(1 << 32)..=1 << 32 };
    ensure!(range.contains(&clock.position), Invalid, "a clock is outside its clip");
    if let Some(course) = course {
        clock.position =
            (i128::from(clock.position) * i128::from(course.length) / i128::from(saved_length.max(1))) as i64;
        clock.set(Clock::BACK, clock.has(Clock::BACK) && course.looping == Looping::PingPong);
    }
    Ok(clock)
}
