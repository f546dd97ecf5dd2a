//! A layer's slots in a save, and those of the machines beneath its mixers.

use super::clocks::{self, open_regions};
use crate::base::bytes::{Reader, Writer};
use crate::base::error::{Result, ensure, error};
use crate::base::operation::Operation;
use crate::base::time::{self, TICKS_A_SECOND};
use crate::base::{limits, names};
use crate::def::FadeCurve;
use crate::graph::{self, EventKey, State};
use crate::rig::Parts;
use crate::sim::{LEAVING_TICKS, MachineMut, MachineRef};
use crate::state::batch::Batch;
use crate::state::event::{Event, EventKind};
use crate::state::machines::{Head, Pending, Request, Slot};

const LONGEST_FADE: f64 = limits::SECONDS * TICKS_A_SECOND;
const FARTHEST_SEEK: f64 = limits::STEP_SECONDS * TICKS_A_SECOND;

/// A saved slot has these flags beside those of [`Head`]. With the second, it has a seek in place of a fade.
const LEAVING: u8 = 1;
const SEEKS_ENTRY: u8 = 8;
/// The machines beneath its mixers follow its clocks.
const HOLDS: u8 = 32;
/// The occasion of its machine's chance follows those.
const DRAWS: u8 = 64;
const SEEKS: u8 = Head::SOUGHT | SEEKS_ENTRY | Head::SEEKS_REQUEST;

/// Each layer's name and its states', then the clips', which a layer numbers after its states.
pub(super) fn write_names(rig: &Parts, out: &mut Vec<u8>) {
    let graph = &rig.graph;
    let names = |out: &mut Vec<u8>, states: &[State]| out.list(states, |out, state| out.text(&state.name));
    out.list(&graph.instances, |out, instance| {
        out.text(&graph.layers[instance.layer.index()].name);
        names(out, &graph.states[instance.states.clone()]);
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

/// Only a machine's newest slot has any open regions.
fn newest_regions(machine: MachineRef) -> Vec<EventKey> {
    open_regions(machine.state(machine.newest()), machine.slot_ref(machine.newest()))
}

pub(super) fn write(machine: MachineRef, out: &mut Vec<u8>) {
    let (graph, head, pending) = (&machine.rig.graph, machine.head(), machine.pending());
    let states = &graph.instances[machine.instance.layer.index()].states;
    let number = |state: u16| match usize::from(state).checked_sub(graph.clip_states) {
        Some(clip) => states.len() + clip,
        None => usize::from(state) - states.start,
    };
    out.count(machine.slot_count());
    for index in 0..machine.slot_count() {
        let (slot, state, data) = (machine.slot(index), machine.state(index), machine.slot_ref(index));
        let flags = head.arrival
            | if slot.is_leaving { LEAVING } else { 0 }
            | if state.nests.is_empty() { 0 } else { HOLDS }
            | if graph.seed.is_some() { DRAWS } else { 0 }
            | pending.seek.map_or(0, |_| SEEKS_ENTRY);
        out.count(number(slot.state));
        out.number(pending.seek.unwrap_or(slot.remaining).cast_unsigned());
        [slot.length, slot.from].into_iter().for_each(|float| out.float(float));
        [slot.serial, slot.guard, slot.curve as u16, flags.into()]
            .into_iter()
            .for_each(|small| out.number(small));
        out.double(data.info(state.timers.inner).position.min(limits::STEP_SECONDS));
        clocks::write(state, data, out);
        if !state.nests.is_empty() {
            out.list(&machine.nested(index).collect::<Vec<_>>(), |out, &(nest, nested)| {
                out.count(number(nested.slot(0).state));
                out.signed(data.clocks[nest.clock].position);
                write(nested, out);
            });
        }
        if graph.seed.is_some() {
            out.number(machine.machines.occasion(machine.lane));
        }
    }
    // A machine beneath a mixer counts with its layer's.
    out.number(if machine.state(0).nested_in.is_none() { head.next_serial } else { 0 });
    out.number(pending.latched.map_or(0, |edge| edge + 1));
    out.number(pending.leaving);
    out.number(pending.request.is_some());
    if let Some(request) = pending.request {
        let (state, edge, seconds, curve) = match request {
            Request::ByHost { state, seconds, curve } => (state, 0, seconds, curve),
            Request::ByEdge { state, edge: index } => {
                let edge = &graph.edges[usize::from(index)];
                (state, index + 1, time::seconds(edge.fade.unwrap_or(0)) as f32, edge.curve)
            }
        };
        out.count(number(state));
        out.number(edge);
        out.float(seconds);
        out.number(curve as u8);
    }
    out.list(&newest_regions(machine), |out, key| out.text(&graph.names.list[key.index()]));
}

/// Reads over a new character. `repairs` gets the events that make up for what the rig no longer has, or now has, and
/// `keys` gets their keys.
pub(super) fn read_all(
    rig: &Parts,
    names: &Names,
    keys: &mut graph::Names,
    (batch, lane): (&mut Batch, usize),
    repairs: &mut Vec<Event>,
    input: &mut Reader,
) -> Result<()> {
    for (index, states) in &names.layers {
        let machine = &mut MachineMut::between_steps(rig, batch, [*index, lane], repairs);
        Loading { machine, names, states, keys }.machine(input)?;
    }
    Ok(())
}

struct Loading<'a, 'm> {
    machine: &'a mut MachineMut<'m>,
    names: &'a Names<'a>,
    /// Those of its layer.
    states: &'a [&'a str],
    keys: &'a mut graph::Names,
}

impl Loading<'_, '_> {
    fn machine(&mut self, input: &mut Reader) -> Result<()> {
        self.slots(input)?;
        // Version 1 does not say which regions were open.
        if input.version > 1 {
            let were_open = input.list(|input| Ok(self.keys.intern(input.text()?)))?;
            self.pair_regions(were_open);
        }
        Ok(())
    }

    fn slots(&mut self, input: &mut Reader) -> Result<()> {
        let (count, room) =
            (input.index(limits::SLOTS + 1, "count")?, self.machine.as_ref().instance.most_slots);
        ensure!(count > 0, Invalid, "a layer has no slot");
        let (replaced, mut seek) = (self.machine.as_ref().slot_count(), None);
        for index in 0..count {
            seek = self.slot(input, index, count)?;
        }
        self.machine.drop_oldest(replaced);
        // With fewer slots than the save had, the oldest make way.
        for _ in room..count {
            self.machine.announce(0, EventKind::StateExit, true);
            self.machine.drop_oldest(1);
        }
        self.machine.slots_mut()[0].remaining = 0;

        self.machine.head_mut().next_serial = input.number()?;
        let (latched, leaving) =
            (self.edge(input.number()?), input.index(LEAVING_TICKS as usize + 1, "time")? as u32);
        let slots = self.machine.slots_mut();
        let leavers = slots.iter().filter(|slot| slot.is_leaving).count();
        let is_sound = leavers == 0 || (leavers == 1 && !slots[slots.len() - 1].is_leaving && leaving > 0);
        ensure!(is_sound, Invalid, "the wrong slots are leaving");
        let request = (input.index(2, "flag")? == 1).then(|| self.request(input)).transpose()?;
        let leaving = if leavers == 0 { 0 } else { leaving };
        self.machine.change_pending(|pending| *pending = Pending { request, latched, leaving, seek });
        self.machine.settle();
        Ok(())
    }

    /// The edge that has a number, which counts from 1, if that can be trusted.
    fn edge(&self, number: u32) -> Option<u16> {
        let is_known =
            |&index: &u32| self.names.has_same_edges && (index as usize) < self.machine.rig.graph.edges.len();
        number.checked_sub(1).filter(is_known).map(|index| index as u16)
    }

    fn request(&self, input: &mut Reader) -> Result<Request> {
        let (state, edge) = (self.state_of_layer(input)?, self.edge(input.number()?));
        let (seconds, curve) = (input.float(limits::SECONDS as f32)?.abs(), read_curve(input)?);
        // The host can also ask for a state that one of the machine's own holds.
        if edge.is_some() || !self.machine.as_ref().instance.states.contains(&state.into()) {
            self.check_own(state)?;
        }
        Ok(edge.map_or(Request::ByHost { state, seconds, curve }, |edge| Request::ByEdge { state, edge }))
    }

    /// Leaves the regions that were open and are not now, and enters those that are open now and were not.
    fn pair_regions(&mut self, were_open: Vec<EventKey>) {
        let (newest, mut newly_open) =
            (self.machine.as_ref().newest(), newest_regions(self.machine.as_ref()));
        for key in were_open {
            match newly_open.iter().position(|&open| open == key) {
                Some(same) => _ = newly_open.remove(same),
                None => self.machine.raise(newest, EventKind::RegionExit, key, true),
            }
        }
        newly_open.into_iter().for_each(|key| self.machine.raise(newest, EventKind::RegionEnter, key, false));
    }

    /// Refuses all but the machine's own states, and the clips that a layer plays directly.
    fn check_own(&self, state: u16) -> Result<u16> {
        let own = self.machine.state(0).nested_in;
        let State { name, nested_in, .. } = &self.machine.rig.graph.states[usize::from(state)];
        ensure!(
            *nested_in == own,
            UnknownName,
            "state {name:?} has moved into or out of a machine beneath a mixer"
        );
        Ok(state)
    }

    fn state_of_layer(&self, input: &mut Reader) -> Result<u16> {
        let rig = self.machine.rig;
        let instance = &rig.graph.instances[self.machine.as_ref().instance.layer.index()];
        let number = input.index(self.states.len() + self.names.clips.len(), "state")?;
        let Some(clip) = number.checked_sub(self.states.len()) else {
            let known = rig.graph.states[instance.states.clone()].iter().map(|state| state.name.as_str());
            return Ok((instance.states.start + names::find("state", self.states[number], known)?) as u16);
        };
        let clip = names::find("clip", self.names.clips[clip], rig.clips.iter().map(|clip| clip.name()))?;
        let layer = &rig.graph.layers[instance.layer.index()];
        let fits = rig.clips[clip].is_additive() == (layer.operation == Operation::Add);
        ensure!(fits, Invalid, "layer {:?} cannot play clip {:?}", layer.name, rig.clips[clip].name());
        Ok((rig.graph.clip_states + clip) as u16)
    }

    /// Reads one of `count` slots. Returns the seek that a new character has yet to make.
    fn slot(&mut self, input: &mut Reader, index: usize, count: usize) -> Result<Option<i64>> {
        let (state, remaining) =
            (self.check_own(self.state_of_layer(input)?)?, input.number::<u64>()?.cast_signed());
        let (length, from) = (input.float(2.0 * LONGEST_FADE as f32)?, input.float(1.0)?);
        let (serial, guard, curve, flags) =
            (input.number()?, input.number()?, read_curve(input)?, input.number::<u8>()?);
        let (holds, draws, flags) = (flags & HOLDS != 0, flags & DRAWS != 0, flags & !(HOLDS | DRAWS));
        let is_new = flags & !SEEKS == Head::NEW && count == 1;
        ensure!(is_new || flags <= LEAVING, Invalid, "a slot's flags are impossible");
        let seeks = flags & SEEKS_ENTRY != 0;
        let fades = (remaining as f64).abs() <= if seeks { FARTHEST_SEEK } else { LONGEST_FADE }
            && length >= 0.0
            && from >= 0.0
            && (index == 0 || (remaining > 0 && length > 0.0));
        ensure!(fades, Invalid, "a slot's fade is impossible");

        // As for a new character, the state is not announced.
        self.machine.head_mut().arrival = Head::NEW;
        self.machine.push_at(state, time::ticks(input.double(limits::STEP_SECONDS)?));
        self.machine.head_mut().arrival = flags & !(LEAVING | SEEKS_ENTRY);
        let (newest, guard) =
            (self.machine.as_ref().newest(), if self.names.has_same_edges { guard } else { u16::MAX });
        self.machine.slots_mut()[newest] =
            Slot { remaining, length, from, serial, state, guard, curve, is_leaving: flags == LEAVING };
        let (graph, state) = (&self.machine.rig.graph, self.machine.state(newest));
        clocks::read(graph, state, self.machine.slot_mut(newest, 0.0).clocks, input)?;
        for _ in 0..if holds { input.count(1)? } else { 0 } {
            self.nested(newest, input)?;
        }
        if draws {
            self.machine.batch.machines[self.machine.index].set_occasion(self.machine.lane, input.number()?);
        }
        Ok(seeks.then_some(remaining))
    }

    /// Reads over one of the new machines that a slot has begun with. A state of it says which.
    fn nested(&mut self, slot: usize, input: &mut Reader) -> Result<()> {
        let (graph, holder) = (&self.machine.rig.graph, self.machine.state(slot));
        let State { name, nested_in, .. } = &graph.states[usize::from(self.state_of_layer(input)?)];
        let nest = nested_in.filter(|nest| holder.nests.contains(nest)).map(|nest| &graph.nests[nest]);
        let nest = nest.ok_or_else(|| {
            error!(UnknownName, "state {name:?} is not beneath a mixer of state {:?}", holder.name)
        })?;
        let remainder = input.signed()?;
        ensure!(remainder.unsigned_abs() <= 1 << 32, Invalid, "a clock is outside its clip");
        self.machine.slot_mut(slot, 0.0).clocks[nest.clock].position = remainder;
        let Self { machine, names, states, keys } = self;
        machine.with_nested(slot, nest, |machine| Loading { machine, names, states, keys }.machine(input))
    }
}

fn read_curve(input: &mut Reader) -> Result<FadeCurve> {
    Ok(FadeCurve::ALL[input.index(FadeCurve::ALL.len(), "curve")?])
}
