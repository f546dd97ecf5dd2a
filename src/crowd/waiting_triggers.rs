//! Triggers that a receiver was given faster than their characters step.

use super::Crowd;
use crate::base::error::Result;
use crate::state::character::Character;

/// Of one character's trigger, no more than this many wait, so that it never falls far behind.
const MOST_WAITING: u8 = 8;

/// A character, the index of a trigger, and how many times that has yet to be set.
pub(super) type WaitingTrigger = (Character, usize, u8);

impl Crowd {
    /// Sets a trigger; or if no step has seen it since it was last set, does so after the step that does.
    pub(crate) fn fire_in_turn(&mut self, character: Character, index: usize) -> Result<()> {
        if !self.fire_unless_set(character, index)? {
            let waiting = &mut self.state.waiting_triggers;
            if waiting.len() == waiting.capacity() {
                merge(waiting);
                waiting.reserve(waiting.len());
            }
            waiting.push((character, index, 1));
        }
        Ok(())
    }

    fn fire_unless_set(&mut self, character: Character, index: usize) -> Result<bool> {
        if self.values(character)?.is_newly_set(&self.schema.entries[index]) {
            return Ok(false);
        }
        self.set_words(character, self.schema.typed::<()>(index).id, |_| u32::MAX).map(|()| true)
    }

    /// Gives each waiting trigger its turn, after a step.
    pub(super) fn fire_waiting_triggers(&mut self) {
        let mut waiting = std::mem::take(&mut self.state.waiting_triggers);
        merge(&mut waiting);
        waiting.retain_mut(|(character, index, count)| {
            let has_fired = self.fire_unless_set(*character, *index);
            *count = has_fired.map_or(0, |has_fired| *count - u8::from(has_fired));
            *count > 0
        });
        self.state.waiting_triggers = waiting;
    }
}

fn merge(waiting: &mut Vec<WaitingTrigger>) {
    waiting.sort_unstable();
    waiting.dedup_by(|later, kept| {
        let is_same = (later.0, later.1) == (kept.0, kept.1);
        if is_same {
            kept.2 = MOST_WAITING.min(kept.2 + later.2);
        }
        is_same
    });
}
