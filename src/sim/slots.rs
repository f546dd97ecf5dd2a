//! A layer's slots: taking them, weighing them, and giving them up.

use super::Paces;
use super::group::Lead;
use super::group::Phases;
use super::group::Piece;
use super::player::Player;
use super::player::Voice;
use super::reader::Reader;
use crate::base::time::{TICKS_A_SECOND, Ticks};
use crate::base::{BATCH, limits};
use crate::def::FadeCurve;
use crate::graph::{EventKey, Layer, LayerId, Start, State};
use crate::rig::Parts;
use crate::state::batch::{Batch, Clock, LayerState, Slot, Values};
use crate::state::event::{Event, EventKind, SlotId};
use crate::state::storage::Character;

/// How long a slot takes to make room: 50 ms.
pub(crate) const LEAVING_TICKS: u32 = (TICKS_A_SECOND / 20.0) as u32;

/// Each slot's weight, from the oldest, `ahead` ticks from now. The newest has its progress, and the older
/// ones share the rest in the same way.
#[inline(always)]
pub(crate) fn weights(
    batch: &Batch,
    lane: usize,
    layer: &Layer,
    state: LayerState,
    ahead: Ticks,
) -> [f32; limits::SLOTS] {
    let mut weights = [0.0; limits::SLOTS];
    weights[0] = 1.0;
    if state.count > 1 {
        fading_weights(
            &batch.slots[layer.slots.clone()][..state.count.into()],
            lane,
            state.leaving,
            ahead,
            &mut weights,
        );
    }
    weights
}

fn fading_weights(slots: &[[Slot; BATCH]], lane: usize, leaving: u32, ahead: Ticks, weights: &mut [f32]) {
    let mut rest = 1.0;
    for (index, slot) in slots.iter().map(|column| &column[lane]).enumerate().skip(1).rev() {
        let left = if slot.remaining > ahead { (slot.remaining - ahead) as f32 / slot.length } else { 0.0 };
        let progress =
            slot.from + (1.0 - slot.from) * FadeCurve::ALL[usize::from(slot.curve)].at(1.0 - left.min(1.0));
        weights[index] = rest * progress;
        rest -= weights[index];
    }
    weights[0] = rest;
    if let Some(leaver) = slots.iter().position(|column| column[lane].flags & Slot::LEAVING != 0) {
        let kept = weights[leaver] * ((Ticks::from(leaving) - ahead).max(0) as f32 / LEAVING_TICKS as f32);
        let freed = std::mem::take(&mut weights[leaver]) - kept;
        let others: f32 = weights.iter().sum();
        if others > 1e-20 {
            weights.iter_mut().for_each(|weight| *weight += freed * (*weight / others));
        } else {
            weights[slots.len() - 1] += freed;
        }
        weights[leaver] = kept;
    }
}

/// How a state is entered.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub state: u16,
    pub fade: Ticks,
    pub curve: FadeCurve,
    pub start: Start,
    pub guard: u16,
    pub resume: bool,
    pub cut_in: bool,
}

impl Entry {
    pub fn at_once(state: u16) -> Self {
        Self {
            state,
            fade: 0,
            curve: FadeCurve::Linear,
            start: Start::Beginning,
            guard: u16::MAX,
            resume: false,
            cut_in: false,
        }
    }
}

/// One layer of one character.
pub(crate) struct Actor<'a> {
    pub rig: &'a Parts,
    pub batch: &'a mut Batch,
    pub lane: usize,
    pub index: usize,
    pub layer: &'a Layer,
    pub(crate) leads: &'a mut [Lead],
    pub paces: &'a [Paces],
    /// Ticks into the step.
    pub elapsed: Ticks,
    pub piece: Piece,
}

impl<'a> Actor<'a> {
    /// For work between steps.
    pub fn new(rig: &'a Parts, batch: &'a mut Batch, lane: usize, index: usize) -> Self {
        Self {
            rig,
            batch,
            lane,
            index,
            layer: &rig.graph.layers[index],
            leads: &mut [],
            paces: &[],
            elapsed: 0,
            piece: Piece::whole(index),
        }
    }

    #[inline(always)]
    pub fn header(&mut self) -> &mut LayerState {
        &mut self.batch.layers[self.index][self.lane % BATCH]
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.batch.layers[self.index][self.lane % BATCH].count.into()
    }

    #[inline(always)]
    pub fn slot(&mut self, slot: usize) -> &mut Slot {
        &mut self.batch.slots[self.layer.slots.start + slot][self.lane % BATCH]
    }

    #[inline(always)]
    pub fn state(&mut self, slot: usize) -> &'a State {
        &self.rig.graph.states[usize::from(self.slot(slot).state)]
    }

    #[inline(always)]
    pub(crate) fn weights(&self, ahead: Ticks) -> [f32; limits::SLOTS] {
        weights(self.batch, self.lane, self.layer, self.batch.layers[self.index][self.lane % BATCH], ahead)
    }

    #[inline(always)]
    pub(crate) fn reader(&self, slot: usize) -> Reader<'_> {
        Reader {
            paces: self.paces,
            leads: self.leads,
            piece: self.piece,
            ..Reader::new(self.rig, self.batch, self.lane, self.layer, slot)
        }
    }

    #[inline(always)]
    fn blank(&mut self, slot: usize, weight: f32) -> Event {
        Event {
            character: Character { row: self.batch.rows[self.lane], generation: 0 },
            kind: EventKind::Marker,
            key: EventKey(0),
            time: 0.0,
            weight,
            count: 1,
            slot: SlotId { layer: LayerId(self.index as u8), serial: self.slot(slot).serial },
            interrupted: false,
        }
    }

    #[inline(always)]
    pub fn player(&mut self, slot: usize, weight: f32) -> Player<'_> {
        let blank = self.blank(slot, weight);
        let Batch { columns, clocks, events, .. } = &mut *self.batch;
        let clocks = &mut clocks[self.layer.first_clock + slot * self.layer.clocks..];
        let values = Values { columns, lane: self.lane };
        Player {
            graph: &self.rig.graph,
            clips: &self.rig.clips,
            values,
            clocks,
            events,
            blank,
            leads: self.leads,
            paces: self.paces,
            piece: self.piece,
            released_by: None,
        }
    }

    pub fn voice(&self) -> Voice {
        Voice::new(self.batch.values(self.lane).get(self.layer.weight), self.elapsed)
    }

    pub fn raise(&mut self, slot: usize, kind: EventKind, key: EventKey, interrupted: bool) {
        let time = crate::base::time::seconds(self.elapsed) as f32;
        let event = Event { kind, key, time, interrupted, ..self.blank(slot, 1.0) };
        self.batch.events.push(event);
    }

    pub fn announce(&mut self, slot: usize, kind: EventKind, interrupted: bool) {
        if let Some(key) = self.state(slot).key.filter(|_| self.slot(slot).flags & Slot::UNANNOUNCED == 0) {
            self.raise(slot, kind, key, interrupted);
        }
    }

    /// Enters a state, unless it must wait for a slot.
    pub(crate) fn enter(&mut self, entry: Entry) -> bool {
        let newest = self.count() - 1;
        let is_resumable =
            |slot: Slot| entry.resume && slot.state == entry.state && slot.flags & Slot::LEAVING == 0;
        let resumed = (0..newest).rfind(|&slot| is_resumable(*self.slot(slot)));
        if resumed.is_none() && entry.fade > 0 && newest + 1 == self.layer.slots.len() {
            let weights = self.weights(0);
            let lightest = (0..newest).min_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
            if !entry.cut_in && weights[lightest] > 0.0 {
                if self.header().leaving == 0 {
                    self.header().leaving = LEAVING_TICKS;
                    self.slot(lightest).flags |= Slot::LEAVING;
                }
                return false;
            }
            self.remove(lightest);
        }
        self.hush_newest();
        self.header().latched = 0;
        if let Some(slot) = resumed {
            self.resume(slot);
        } else {
            let phases = self.phases_for(entry.state);
            if entry.fade == 0 {
                self.release_oldest(self.count(), false);
            }
            self.push_in_phase(entry.state, entry.start, 0, &phases);
        }
        let slot = self.slot(self.count() - 1);
        (slot.remaining, slot.length, slot.curve, slot.guard) =
            (entry.fade, entry.fade as f32, entry.curve as u8, entry.guard);
        self.release_covered();
        true
    }

    /// Takes a fresh slot on top, with no fade yet.
    pub fn push(&mut self, state: u16, start: Start, flags: u8) {
        self.push_in_phase(state, start, flags, &self.phases_for(state));
    }

    fn push_in_phase(&mut self, state: u16, start: Start, flags: u8, phases: &Phases) {
        let slot = self.count();
        let header = self.header();
        let serial = header.next_serial;
        (header.count, header.next_serial) = (header.count + 1, serial.wrapping_add(1));
        *self.slot(slot) = Slot { state, serial, flags, guard: u16::MAX, ..Slot::default() };
        let (lane, first) = (self.lane, self.layer.first_clock + slot * self.layer.clocks);
        self.batch.clocks[first..][..self.layer.clocks]
            .iter_mut()
            .for_each(|column| column[lane] = Clock::default());
        self.announce(slot, EventKind::StateEnter, false);

        let (state, voice) = (self.state(slot), self.voice());
        let elapsed = match start {
            Start::Beginning => None,
            Start::Time(ticks) => Some(ticks),
            Start::Marker(name) => self.reader(slot).locate(state.timer.inner, name),
        };
        let timer = if elapsed.is_some() { state.timer.inner } else { state.timer.outer };
        self.player(slot, 0.0).place(timer, elapsed.unwrap_or(0), true, voice);
        for sync in
            state.grouped.iter().map(|&sync| &self.rig.graph.syncs[sync]).filter(|_| elapsed.is_none())
        {
            if let Some(position) = sync.group.and_then(|group| phases[group]) {
                let clock = Clock { position, cycles: 0, flags: Clock::FRESH | Clock::MOVED };
                self.player(slot, 0.0).set_phase(sync, clock, voice);
            }
        }
    }

    pub(crate) fn hush_newest(&mut self) {
        let newest = self.count() - 1;
        let (timer, voice, weight) = (self.state(newest).timer.outer, self.voice(), self.weights(0)[newest]);
        self.player(newest, weight).hush(timer, voice);
    }

    /// Gives up every slot, for a character that is going.
    pub fn abandon(&mut self) {
        self.hush_newest();
        self.release_oldest(self.count(), true);
    }

    /// The weights that the fades alone give, as if no slot were leaving.
    fn chain_weights(&mut self) -> [f32; limits::SLOTS] {
        let state = LayerState { leaving: LEAVING_TICKS, ..*self.header() };
        weights(self.batch, self.lane, self.layer, state, 0)
    }

    /// Makes an older slot the newest, with all weights as they are.
    fn resume(&mut self, slot: usize) {
        let (mut weights, count) = (self.chain_weights(), self.count());
        self.move_to_top(slot);
        weights[slot..count].rotate_left(1);
        self.refit(&weights[..count], slot);
    }

    /// Takes out a slot that is not the newest; the others share its weight.
    pub(crate) fn remove(&mut self, slot: usize) {
        let (mut weights, count) = (self.chain_weights(), self.count());
        self.announce(slot, EventKind::StateExit, false);
        self.drop_slot(slot);
        weights[slot..count].rotate_left(1);
        self.refit(&weights[..count - 1], slot);
    }

    /// Restarts the fades from `first` up, over the time that each has left, so that they give these weights.
    fn refit(&mut self, weights: &[f32], first: usize) {
        let mut beneath = 0.0;
        for (index, &weight) in weights.iter().enumerate() {
            beneath += weight;
            if index >= first {
                let slot = self.slot(index);
                slot.from = if beneath > 1e-20 { (weight / beneath).min(1.0) } else { 1.0 };
                slot.length = slot.remaining as f32;
            }
        }
        self.slot(0).remaining = 0;
    }

    /// Gives up the slots beneath one whose fade is over.
    #[inline]
    pub(crate) fn release_covered(&mut self) {
        if let Some(covering) = (1..self.count()).rfind(|&slot| self.slot(slot).remaining == 0) {
            self.release_oldest(covering, false);
        }
    }

    fn release_oldest(&mut self, slots: usize, interrupted: bool) {
        for _ in 0..slots {
            self.announce(0, EventKind::StateExit, interrupted);
            self.drop_slot(0);
        }
    }

    fn drop_slot(&mut self, slot: usize) {
        if self.slot(slot).flags & Slot::LEAVING != 0 {
            self.header().leaving = 0;
        }
        self.move_to_top(slot);
        self.header().count -= 1;
    }

    fn move_to_top(&mut self, slot: usize) {
        fn swap<T: Copy>(columns: &mut [[T; BATCH]], lane: usize, a: usize, b: usize) {
            (columns[a][lane], columns[b][lane]) = (columns[b][lane], columns[a][lane]);
        }
        let (layer, lane) = (self.layer, self.lane);
        for lower in slot..self.count() - 1 {
            swap(&mut self.batch.slots, lane, layer.slots.start + lower, layer.slots.start + lower + 1);
            for clock in (0..layer.clocks).map(|clock| layer.first_clock + lower * layer.clocks + clock) {
                swap(&mut self.batch.clocks, lane, clock, clock + layer.clocks);
            }
        }
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn new(rig: &'a Parts, batch: &'a Batch, lane: usize, layer: &Layer, slot: usize) -> Self {
        let clocks = &batch.clocks[layer.first_clock + slot * layer.clocks..];
        Self {
            graph: &rig.graph,
            clips: &rig.clips,
            values: batch.values(lane),
            clocks,
            paces: &[],
            leads: &[],
            piece: Piece::whole(0),
        }
    }
}
