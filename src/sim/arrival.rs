//! A new character. It waits in its layers' default states until its first step shows where it starts.

use super::slots::Actor;
use crate::base::time::Ticks;
use crate::graph::Start;
use crate::state::batch::Slot;
use crate::state::event::EventKind;

impl Actor<'_> {
    /// Puts a new character in the state that the layer starts in by default.
    pub fn start(&mut self) {
        let (state, _) = self.route(self.layer.entry, None, &[]);
        self.push(state, Start::Beginning, Slot::UNANNOUNCED);
    }

    /// Notes that the host has moved a node. If that was the whole layer, `position` is where to.
    pub fn remember_seek(&mut self, position: Option<Ticks>) {
        let is_requested = self.header().request_kind != 0;
        let slot = self.slot(0);
        if slot.flags & Slot::UNANNOUNCED == 0 {
            return;
        }
        slot.flags |= Slot::SOUGHT;
        if let Some(position) = position {
            slot.flags |= Slot::SEEKS_ENTRY | if is_requested { Slot::SEEKS_REQUEST } else { 0 };
            slot.remaining = position;
        }
    }

    /// Takes the entry that the character's parameters choose, and keeps any seek made since its spawn.
    #[cold]
    pub(crate) fn arrive(&mut self, passing: &[u64]) {
        let Slot { state: default, flags, remaining: position, .. } = *self.slot(0);
        let (state, via) = self.route(self.layer.entry, None, passing);
        let start = via.map_or(Start::Beginning, |edge| self.edge(edge).start);
        if state != default || (start != Start::Beginning && flags & Slot::SOUGHT == 0) {
            // A sweep may have opened regions.
            self.hush_newest();
            self.header().count = 0;
            self.push(state, start, Slot::UNANNOUNCED);
            if flags & Slot::SEEKS_ENTRY != 0 {
                self.seek_newest(position);
            }
        }
        (self.slot(0).flags, self.slot(0).remaining) = (0, 0);
        self.announce(0, EventKind::StateEnter, false);
        if flags & Slot::SEEKS_REQUEST != 0 && self.header().request_kind != 0 {
            self.admit_request();
            self.seek_newest(position);
        }
    }

    fn seek_newest(&mut self, position: Ticks) {
        let (newest, voice) = (self.count() - 1, self.voice());
        let timer = self.state(newest).timer.inner;
        self.player(newest, 1.0).seek(timer, position, voice);
    }
}
