//! The characters that a client sees or has seen, and those that it is being told have gone.

use super::offers::OfferedBaselines;
use crate::replication::link::{Delivery, Outbox};
use crate::state::character::Character;

const NO_SLOT: u32 = u32::MAX;
/// To a client that has never answered, a departure is sent this many times. A despawned character's last events are
/// sent for as many writes.
const FAREWELLS: u32 = 8;

/// Tells the client that a character has gone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    pub character: Character,
    pub tick: u32,
    pub delivery: Delivery,
    write: u64,
    /// It was despawned while the client saw it.
    was_in_sight: bool,
}

#[derive(Clone, Debug, Default)]
struct Tracked {
    /// `None` once it has gone.
    character: Option<Character>,
    row: u32,
    /// The last write whose set it was in.
    chosen_in: u64,
    has_departure: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct View {
    /// By row.
    slots: Vec<u32>,
    /// By slot, as are the departures.
    tracked: Vec<Tracked>,
    departures: Vec<Option<Departure>>,
    free_slots: Vec<u32>,
    pub offers: OfferedBaselines,
    /// This write's set, each with its slot.
    pub chosen: Vec<(Character, u32)>,
    /// The slots whose departures are to be sent in this write.
    pub leaving: Vec<u32>,
}

impl View {
    /// Makes these the characters that the client sees. Those that are not alive depart, and with `departs_unseen` so
    /// do any others that it saw.
    pub fn choose(
        &mut self,
        characters: &[Character],
        (outbox, tick): (&Outbox, u32),
        departs_unseen: bool,
        is_alive: impl Fn(Character) -> bool,
    ) {
        self.chosen.clear();
        self.leaving.clear();
        for &character in characters {
            let slot = self.slot_for(character.row);
            if self.tracked[slot].character != Some(character) {
                self.depart(slot, (outbox.write, tick), true);
                self.tracked[slot].character = Some(character);
            }
            if std::mem::replace(&mut self.tracked[slot].chosen_in, outbox.write) != outbox.write {
                self.chosen.push((character, slot as u32));
            }
        }
        self.leaving.reserve(self.tracked.len());
        for slot in 0..self.tracked.len() {
            let Tracked { character, chosen_in, .. } = self.tracked[slot];
            if let Some(unseen) = character.filter(|_| chosen_in != outbox.write) {
                let is_despawned = !is_alive(unseen);
                if is_despawned || departs_unseen {
                    self.depart(slot, (outbox.write, tick), is_despawned);
                }
            }
            if self.tracked[slot].has_departure {
                self.follow_departure(slot, outbox, tick);
            }
        }
    }

    #[inline(always)]
    fn slot_for(&mut self, row: u32) -> usize {
        match self.slots.get(row as usize) {
            Some(&slot) if slot != NO_SLOT => slot as usize,
            _ => self.new_slot(row),
        }
    }

    fn new_slot(&mut self, row: u32) -> usize {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.tracked.push(Tracked::default());
            self.departures.push(None);
            self.free_slots.reserve(self.tracked.len());
            self.tracked.len() as u32 - 1
        });
        self.slots.resize(self.slots.len().max(row as usize + 1), NO_SLOT);
        self.slots[row as usize] = slot;
        self.tracked[slot as usize] = Tracked { row, ..Tracked::default() };
        slot as usize
    }

    /// A departure covers all who were in the row before, so it can replace an earlier one.
    fn depart(&mut self, slot: usize, (write, tick): (u64, u32), is_despawned: bool) {
        let tracked = &mut self.tracked[slot];
        if let Some(character) = tracked.character.take() {
            let was_in_sight = is_despawned && tracked.chosen_in + 1 == write;
            self.departures[slot] =
                Some(Departure { character, tick, delivery: Delivery::default(), write, was_in_sight });
            tracked.has_departure = true;
            self.offers.forget(slot);
        }
    }

    fn follow_departure(&mut self, slot: usize, outbox: &Outbox, tick: u32) {
        let Some(departure) = &mut self.departures[slot] else { return };
        let (delivery, tracked) = (&mut departure.delivery, &mut self.tracked[slot]);
        delivery.update(outbox);
        let (is_done, is_due) = match outbox.is_answered() {
            true => (delivery.has_arrived, delivery.is_due(outbox.write)),
            false => (delivery.sends >= FAREWELLS, delivery.sends < FAREWELLS),
        };
        if is_due {
            self.leaving.push(slot as u32);
        }
        if is_done && tick > departure.tick && outbox.write >= departure.write + u64::from(FAREWELLS) {
            (self.departures[slot], tracked.has_departure) = (None, false);
            if tracked.character.is_none() {
                self.slots[tracked.row as usize] = NO_SLOT;
                self.free_slots.push(slot as u32);
            }
        }
    }

    /// Whether a character is in this write's set, or was until it was despawned just now.
    pub fn sees(&self, character: Character, write: u64) -> bool {
        let Some(&slot) = self.slots.get(character.row()).filter(|&&slot| slot != NO_SLOT) else {
            return false;
        };
        let (tracked, departure) = (&self.tracked[slot as usize], &self.departures[slot as usize]);
        let has_just_gone = |gone: &Departure| gone.was_in_sight && write < gone.write + u64::from(FAREWELLS);
        (tracked.character == Some(character) && tracked.chosen_in == write)
            || departure.is_some_and(|gone| gone.character == character && has_just_gone(&gone))
    }

    pub fn departure(&mut self, slot: u32) -> Option<&mut Departure> {
        self.departures[slot as usize].as_mut()
    }

    pub fn slot_count(&self) -> usize {
        self.tracked.len()
    }
}
