//! What a sender has seen of each row's values, and how much of that its client has.

use super::firings::Firings;
use super::shape::Shape;
use crate::base::bytes::Writer;
use crate::base::error::Result;
use crate::crowd::Crowd;
use crate::def::ParameterType;
use crate::graph::schema::Schema;
use crate::state::character::Character;

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    character: Option<Character>,
    /// The last write whose set it was in.
    chosen_in: u64,
    /// The tick at which it came into the set. The client may have kept nothing from before.
    entered: u32,
    /// The newest tick since then that was acknowledged.
    acknowledged: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Changes {
    pub shape: Shape,
    rows: Vec<Row>,
    /// By row and word: the values last seen.
    words: Vec<u32>,
    /// By row and parameter: when it last changed, if it is a value that is sent.
    changed: Vec<Option<u32>>,
    /// By row and trigger.
    firings: Vec<Firings>,
}

impl Changes {
    pub fn new(shape: Shape) -> Self {
        Self { shape, rows: Vec::new(), words: Vec::new(), changed: Vec::new(), firings: Vec::new() }
    }

    /// Starts again, for a receiver that has nothing.
    pub fn forget_acknowledgements(&mut self) {
        self.rows.iter_mut().for_each(|row| row.acknowledged = None);
    }

    pub fn make_room(&mut self, rows: usize) {
        let rows = rows.max(self.rows.len());
        self.rows.resize(rows, Row::default());
        self.words.resize(rows * self.shape.words, 0);
        self.changed.resize(rows * self.shape.parameters, None);
        self.firings.resize(rows * self.shape.triggers, Firings::default());
    }

    /// Returns whether the character has anything to send, and has not been listed before in this write.
    pub fn notice(
        &mut self,
        crowd: &Crowd,
        character: Character,
        (write, tick): (u64, u32),
        lifetime: u32,
    ) -> Result<bool> {
        let (row, values, schema) = (character.row(), crowd.values(character)?, crowd.schema());
        let (known, firings) =
            (self.rows[row], &mut self.firings[row * self.shape.triggers..][..self.shape.triggers]);
        if known.chosen_in == write {
            return Ok(false);
        }
        let is_new = known.character != Some(character);
        let has_entered = is_new || known.chosen_in + 1 != write;
        if has_entered {
            self.rows[row] = Row { character: Some(character), entered: tick, ..Row::default() };
        }
        self.rows[row].chosen_in = write;
        if is_new {
            firings.fill(Firings::default());
        }
        for (firings, &index) in firings.iter_mut().zip(&schema.triggers) {
            let is_set = values.is_newly_set(&schema.entries[index]);
            firings.notice(is_set.then(|| crowd.step_mark(character)).transpose()?, tick, lifetime);
        }
        let (mut seen, changed) = (
            self.words[row * self.shape.words..].iter_mut(),
            &mut self.changed[row * self.shape.parameters..],
        );
        for (entry, changed) in schema.entries.iter().zip(&mut *changed) {
            let differs = (0..entry.words).zip(&mut seen).fold(has_entered, |differs, (index, seen)| {
                differs | (std::mem::replace(seen, values.written(entry, index)) != *seen)
            });
            if differs && entry.def.value != ParameterType::Trigger {
                *changed = Some(tick);
            }
        }
        schema.unsent.iter().for_each(|&index| changed[index] = None);
        let has_changes =
            changed[..self.shape.parameters].iter().any(|&own| own > self.rows[row].acknowledged);
        Ok(has_changes || firings.iter().any(|firings| !firings.ticks().is_empty()))
    }

    /// Replaces `out` with a bit for each parameter, and the values of those that the client may lack.
    pub fn write(&self, schema: &Schema, row: usize, tick: u32, out: &mut Vec<u8>) {
        out.clear();
        out.resize(self.shape.parameters.div_ceil(8), 0);
        let (mut words, changed) =
            (&self.words[row * self.shape.words..], &self.changed[row * self.shape.parameters..]);
        let mut firings = self.firings[row * self.shape.triggers..].iter();
        for (index, (entry, &changed)) in schema.entries.iter().zip(changed).enumerate() {
            let (own, before);
            ((own, words), before) = (words.split_at(entry.words), out.len());
            match entry.def.value {
                ParameterType::Trigger => firings
                    .next()
                    .filter(|own| !own.ticks().is_empty())
                    .into_iter()
                    .for_each(|own| own.write(tick, out)),
                _ if changed <= self.rows[row].acknowledged => {}
                ParameterType::Int(_) | ParameterType::Bool(_) => out.signed(own[0].cast_signed().into()),
                _ => own.iter().for_each(|&word| out.word(word)),
            }
            out[index / 8] |= u8::from(out.len() > before) << (index % 8);
        }
    }

    pub fn acknowledge(&mut self, (row, tick): (usize, u32)) {
        let known = &mut self.rows[row];
        if tick >= known.entered {
            known.acknowledged = known.acknowledged.max(Some(tick));
        }
        let firings = &mut self.firings[row * self.shape.triggers..][..self.shape.triggers];
        firings.iter_mut().for_each(|firings| firings.acknowledge(tick));
    }
}
