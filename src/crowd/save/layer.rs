//! A layer's slots and clocks in a save.

use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::base::operation::Operation;
use crate::base::time::{self, Looping, TICKS_A_SECOND};
use crate::base::{limits, names};
use crate::def::FadeCurve;
use crate::graph::{self, CLOCK_BITS, Course, EventKey, Graph, Role, Score, Start, State, Timer};
use crate::rig::Parts;
use crate::sim::{self, Actor, LEAVING_TICKS};
use crate::state::batch::{Batch, Clock, LayerState, Slot};
use crate::state::event::EventKind;

const LONGEST_FADE: f64 = limits::SECONDS * TICKS_A_SECOND;
const FARTHEST_SEEK: f64 = limits::STEP_SECONDS * TICKS_A_SECOND;
const SEEKS: u8 = Slot::SOUGHT | Slot::SEEKS_ENTRY | Slot::SEEKS_REQUEST;

/// Each layer's name and its states', then the clips', which a layer numbers after its states.
pub(super) fn write_names(rig: &Parts, out: &mut Vec<u8>) {
    let graph = &rig.graph;
    let names = |out: &mut Vec<u8>, states: &[State]| out.list(states, |out, state| out.text(&state.name));
    out.list(&graph.layers, |out, layer| {
        out.text(&layer.name);
        names(out, &graph.states[layer.states.clone()]);
    });
    names(out, &graph.states[graph.clip_states..]);
    out.count(graph.edges.len());
}

/// A save's names. A state is looked up only if a character is in it.
pub(super) struct Names<'a> {
    /// Each with its index in the rig.
    layers: Vec<(usize, Vec<&'a str>)>,
    clips: Vec<&'a str>,
    /// Edges have no names, so their indices are trusted only while there are as many.
    has_same_edges: bool,
}

impl Names<'_> {
    /// The rig's index of one of the save's layers.
    pub fn layer(&self, input: &mut Reader) -> Result<usize> {
        Ok(self.layers[input.index(self.layers.len(), "layer")?].0)
    }
}

pub(super) fn read_names<'a>(rig: &Parts, input: &mut Reader<'a>) -> Result<Names<'a>> {
    let known = || rig.graph.layers.iter().map(|layer| layer.name.as_str());
    let layers =
        input.list(|input| Ok((names::find("layer", input.text()?, known())?, input.list(Reader::text)?)))?;
    Ok(Names {
        layers,
        clips: input.list(Reader::text)?,
        has_same_edges: input.number::<usize>()? == rig.graph.edges.len(),
    })
}

/// One clock of a state, in the order of its tree.
struct Listed<'a> {
    index: usize,
    /// 0 a clip, 1 a synchronised node, 2 a speed, 3 a timeline, 4 more bits of the one before.
    kind: u8,
    course: Option<&'a Course>,
    score: Option<&'a Score>,
}

fn list_clocks<'a>(graph: &'a Graph, timer: usize, list: &mut Vec<Listed<'a>>) {
    match &graph.timers[timer] {
        Timer::Still => {}
        Timer::Clip { clip, clock, course } => list.push(Listed {
            index: *clock,
            kind: 0,
            course: Some(course),
            score: Some(&graph.scores[clip.index()]),
        }),
        Timer::Mixer { children, .. } => {
            children.iter().for_each(|child| list_clocks(graph, child.timer, list))
        }
        Timer::Speed { child, clock, .. } => {
            list.push(Listed { index: *clock, kind: 2, course: None, score: None });
            list_clocks(graph, *child, list);
        }
        Timer::Timeline { child, clock, course, .. } => {
            list.push(Listed { index: *clock, kind: 3, course: Some(course), score: None });
            list_clocks(graph, *child, list);
        }
        Timer::Sync(sync) => {
            let sync = &graph.syncs[*sync];
            list.push(Listed {
                index: sync.clock,
                kind: 1,
                course: Some(&sync.course),
                score: Some(&sync.score),
            });
            let more = 1..(sync.score.spanned.len() + sync.score.drifting.len()).div_ceil(CLOCK_BITS);
            list.extend(more.map(|more| Listed {
                index: sync.clock + more,
                kind: 4,
                course: None,
                score: None,
            }));
            for member in &sync.members {
                if let Role::Opaque(child) = member.role {
                    list_clocks(graph, child, list);
                }
            }
        }
    }
}

/// The keys of the regions that a layer has entered and not left. Only its newest slot has any.
fn open_regions(rig: &Parts, batch: &Batch, lane: usize, index: usize) -> Vec<EventKey> {
    let (layer, newest) = (&rig.graph.layers[index], usize::from(batch.layers[index][lane].count) - 1);
    let state = &rig.graph.states[usize::from(batch.slots[layer.slots.start + newest][lane].state)];
    let (reader, mut clocks) = (sim::Reader::new(rig, batch, lane, layer, newest), Vec::new());
    list_clocks(&rig.graph, state.timer.outer, &mut clocks);
    let scores = clocks.iter().filter_map(|listed| Some((listed.index, listed.score?)));
    let spans = scores.flat_map(|(clock, score)| score.spans.iter().map(move |span| (clock, span)));
    let open = spans.filter(|&(clock, span)| {
        let is_heard =
            reader.clock(clock + span.bit / CLOCK_BITS).has(1 << (Clock::FIRST_BIT + span.bit % CLOCK_BITS));
        is_heard && span.holds(reader.clock(clock).position)
    });
    open.map(|(_, span)| span.key).collect()
}

pub(super) fn write(rig: &Parts, batch: &Batch, lane: usize, index: usize, out: &mut Vec<u8>) {
    let (graph, layer, header) = (&rig.graph, &rig.graph.layers[index], batch.layers[index][lane]);
    let number = |state: u16| match usize::from(state).checked_sub(graph.clip_states) {
        Some(clip) => layer.states.len() + clip,
        None => usize::from(state) - layer.states.start,
    };
    out.number(header.count);
    for place in 0..usize::from(header.count) {
        let (slot, reader) =
            (batch.slots[layer.slots.start + place][lane], sim::Reader::new(rig, batch, lane, layer, place));
        let (timer, mut clocks) = (graph.states[usize::from(slot.state)].timer, Vec::new());
        out.count(number(slot.state));
        out.number(slot.remaining.cast_unsigned());
        [slot.length, slot.from].into_iter().for_each(|float| out.float(float));
        [slot.serial, slot.guard, slot.curve.into(), slot.flags.into()]
            .into_iter()
            .for_each(|small| out.number(small));
        out.double(reader.info(timer.inner).position.min(limits::STEP_SECONDS));
        list_clocks(graph, timer.outer, &mut clocks);
        out.count(clocks.len());
        for Listed { index, kind, course, .. } in clocks {
            let Clock { position, cycles, flags } = reader.clock(index);
            [kind.into(), cycles, flags].into_iter().for_each(|small: u32| out.number(small));
            [position, course.map_or(0, |course| course.length)]
                .into_iter()
                .for_each(|ticks| out.signed(ticks));
        }
    }
    [header.next_serial.into(), header.latched.into(), header.leaving]
        .into_iter()
        .for_each(|small: u32| out.number(small));
    out.number(header.request_kind != 0);
    if header.request_kind != 0 {
        let edge =
            (header.request_kind == LayerState::BY_EDGE).then(|| &graph.edges[header.request as usize]);
        out.count(number(header.request_state));
        out.number(edge.map_or(0, |_| header.request + 1));
        out.float(
            edge.map_or(f32::from_bits(header.request), |edge| time::seconds(edge.fade.unwrap_or(0)) as f32),
        );
        out.number(edge.map_or_else(|| header.request_kind - LayerState::BY_HOST, |edge| edge.curve as u8));
    }
    out.list(&open_regions(rig, batch, lane, index), |out, key| out.text(&graph.names.list[key.index()]));
}

/// Leaves in the batch the events that make up for what the rig no longer has, or now has. Their keys go in `keys`.
pub(super) fn read_all(
    rig: &Parts,
    names: &Names,
    keys: &mut graph::Names,
    (batch, lane): (&mut Batch, usize),
    input: &mut Reader,
) -> Result<()> {
    for (index, states) in &names.layers {
        let mut loading = Loading { actor: Actor::new(rig, batch, lane, *index), names, states };
        loading.layer(input)?;
        // Version 1 does not say which regions were open.
        if input.version > 1 {
            let were_open = input.list(|input| Ok(keys.intern(input.text()?)))?;
            loading.pair_regions(were_open);
        }
    }
    Ok(())
}

struct Loading<'a> {
    actor: Actor<'a>,
    names: &'a Names<'a>,
    states: &'a [&'a str],
}

impl Loading<'_> {
    fn layer(&mut self, input: &mut Reader) -> Result<()> {
        let (count, room) = (input.index(limits::SLOTS + 1, "count")?, self.actor.layer.slots.len());
        ensure!(count > 0, Invalid, "a layer has no slot");
        *self.actor.header() = LayerState::default();
        for place in 0..count {
            // With fewer slots than the save had, the oldest make way.
            if place + room <= count {
                if place > 0 {
                    self.actor.announce(0, EventKind::StateExit, true);
                }
                self.actor.header().count = 0;
            }
            self.slot(input, count)?;
        }
        let (next_serial, latched, leaving) =
            (input.number()?, input.number()?, input.index(LEAVING_TICKS as usize + 1, "time")? as u32);
        let count = self.actor.count();
        let leavers: Vec<usize> =
            (0..count).filter(|&place| self.actor.slot(place).flags & Slot::LEAVING != 0).collect();
        ensure!(
            leavers.is_empty() || (leavers.len() == 1 && leavers[0] + 1 < count && leaving > 0),
            Invalid,
            "the wrong slots are leaving"
        );
        let (latched, leaving) = (
            if self.names.has_same_edges { latched } else { 0 },
            if leavers.is_empty() { 0 } else { leaving },
        );
        *self.actor.header() =
            LayerState { next_serial, latched, leaving, count: count as u8, ..LayerState::default() };
        if input.index(2, "flag")? == 1 {
            let (state, edge) = (self.state(input)?, input.number::<u32>()?);
            let (fade, curve) =
                (input.float(limits::SECONDS as f32)?.abs(), input.index(FadeCurve::ALL.len(), "curve")?);
            // A request of its own would cancel a seek that was made for the saved one.
            let flags = self.actor.slot(0).flags;
            self.actor.request(self.actor.rig.graph.state_id(state.into()), fade, FadeCurve::ALL[curve]);
            self.actor.slot(0).flags = flags;
            if self.names.has_same_edges && (1..=self.actor.rig.graph.edges.len()).contains(&(edge as usize))
            {
                let header = self.actor.header();
                (header.request_kind, header.request) = (LayerState::BY_EDGE, edge - 1);
            }
        }
        Ok(())
    }

    /// Leaves the regions that were open and are not now, and enters those that are open now and were not.
    fn pair_regions(&mut self, were_open: Vec<EventKey>) {
        let (newest, actor) = (self.actor.count() - 1, &mut self.actor);
        let mut newly_open = open_regions(actor.rig, actor.batch, actor.lane, actor.index);
        for key in were_open {
            match newly_open.iter().position(|&open| open == key) {
                Some(same) => _ = newly_open.remove(same),
                None => actor.raise(newest, EventKind::RegionExit, key, true),
            }
        }
        newly_open.into_iter().for_each(|key| actor.raise(newest, EventKind::RegionEnter, key, false));
    }

    fn state(&self, input: &mut Reader) -> Result<u16> {
        let (rig, layer) = (self.actor.rig, self.actor.layer);
        let number = input.index(self.states.len() + self.names.clips.len(), "state")?;
        let Some(clip) = number.checked_sub(self.states.len()) else {
            let known = rig.graph.states[layer.states.clone()].iter().map(|state| state.name.as_str());
            return Ok((layer.states.start + names::find("state", self.states[number], known)?) as u16);
        };
        let clip = names::find("clip", self.names.clips[clip], rig.clips.iter().map(|clip| clip.name()))?;
        let fits = rig.clips[clip].is_additive() == (layer.operation == Operation::Add);
        ensure!(fits, Invalid, "layer {:?} cannot play clip {:?}", layer.name, rig.clips[clip].name());
        Ok((rig.graph.clip_states + clip) as u16)
    }

    fn slot(&mut self, input: &mut Reader, count: usize) -> Result<()> {
        let (state, remaining) = (self.state(input)?, input.number::<u64>()?.cast_signed());
        let (length, from) = (input.float(2.0 * LONGEST_FADE as f32)?, input.float(1.0)?);
        let (serial, guard) = (input.number()?, input.number()?);
        let (curve, flags) = (input.index(FadeCurve::ALL.len(), "curve")? as u8, input.number::<u8>()?);
        let place = self.actor.count();
        let is_new = flags & !SEEKS == Slot::UNANNOUNCED && count == 1;
        ensure!(is_new || flags <= Slot::LEAVING, Invalid, "a slot's flags are impossible");
        let seeks = flags & Slot::SEEKS_ENTRY != 0;
        let fades = (remaining as f64).abs() <= if seeks { FARTHEST_SEEK } else { LONGEST_FADE }
            && length >= 0.0
            && from >= 0.0
            && (place == 0 || (remaining > 0 && length > 0.0));
        ensure!(fades, Invalid, "a slot's fade is impossible");
        self.actor.push(
            state,
            Start::Time(time::ticks(input.double(limits::STEP_SECONDS)?)),
            Slot::UNANNOUNCED,
        );
        let (remaining, guard) = (
            if place == 0 && !seeks { 0 } else { remaining },
            if self.names.has_same_edges { guard } else { u16::MAX },
        );
        *self.actor.slot(place) = Slot { remaining, length, from, serial, state, guard, curve, flags };

        let saved = input.list(|input| {
            let (kind, cycles, flags) = (input.number::<u8>()?, input.number()?, input.number()?);
            Ok((kind, Clock { position: input.signed()?, cycles, flags }, input.signed()?))
        })?;
        let (layer, mut clocks) = (self.actor.layer, Vec::new());
        list_clocks(&self.actor.rig.graph, self.actor.state(place).timer.outer, &mut clocks);
        if clocks.iter().map(|listed| listed.kind).eq(saved.iter().map(|saved| saved.0)) {
            for (listed, &(_, clock, length)) in clocks.iter().zip(&saved) {
                self.actor.batch.clocks[layer.first_clock + place * layer.clocks + listed.index]
                    [self.actor.lane] = fitted(clock, length, listed.course)?;
            }
        }
        Ok(())
    }
}

/// Keeps a clock at the same share of a course whose length has changed.
fn fitted(mut clock: Clock, saved_length: i64, course: Option<&Course>) -> Result<Clock> {
    let range = if course.is_some() { 0..=saved_length } else { -(1 << 32)..=1 << 32 };
    range
        .contains(&clock.position)
        .then_some(())
        .ok_or_else(|| error!(Invalid, "a clock is outside its clip"))?;
    if let Some(course) = course {
        clock.position =
            (i128::from(clock.position) * i128::from(course.length) / i128::from(saved_length.max(1))) as i64;
        clock.set(Clock::BACK, clock.has(Clock::BACK) && course.looping == Looping::PingPong);
    }
    Ok(clock)
}
