//! The host's access to parameters.

use super::Crowd;
use crate::base::error::{Error, Result, ensure, error};
use crate::base::{limits, memory};
use crate::def::ParameterDef;
use crate::graph::EventKey;
use crate::graph::parameter::{Entry, Parameter, ParameterId, ParameterValue, Schema};
use crate::state::batch::{Batch, words_mut};
use crate::state::storage::Character;

impl Crowd {
    /// Resolves a key to an id. A key that no one has used comes into being, also for the characters that
    /// are alive, with the value zero. `@name` is the input of a named mixer that has no key.
    ///
    /// # Errors
    /// If the key has another type, or is unknown and the schema is frozen, or there is not the memory.
    pub fn parameter<T: ParameterValue>(&mut self, key: &str) -> Result<Parameter<T>> {
        let known = self.schema.entries.len();
        if self.schema.position(key).is_none() {
            memory::check(self.len().saturating_mul(4 * T::WORDS), format_args!("parameter {key:?}"))?;
        }
        let index = self.schema.resolve(key, T::TYPE)?;
        if index >= known {
            self.widen();
        }
        Ok(self.schema.typed(index))
    }

    /// The rig's parameters, and then those that the host has created.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = &ParameterDef> {
        self.schema.entries.iter().map(|entry| &entry.def)
    }

    /// From now on, refuses any key that does not exist. A rig can also be frozen from the start.
    pub fn freeze(&mut self) {
        self.schema.frozen = true;
    }

    /// A hash of the parameters' keys and types, in order.
    pub fn schema_hash(&self) -> u64 {
        let lines: String =
            self.parameters().map(|def| format!("{:?} {}\n", def.key.as_bytes(), def.value)).collect();
        xxhash_rust::xxh3::xxh3_64(lines.as_bytes())
    }

    /// Writes one character's parameter. The graph sees it in the next step.
    ///
    /// # Errors
    /// If a float is not finite, or is beyond [`limits::MAGNITUDE`].
    #[inline]
    pub fn set<T: ParameterValue>(
        &mut self,
        character: Character,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        self.set_words(character, parameter.id, |index| value.word(index))
    }

    #[inline]
    pub(crate) fn set_words(
        &mut self,
        character: Character,
        id: ParameterId,
        word: impl Fn(usize) -> u32,
    ) -> Result<()> {
        let (entry, place) = (self.schema.entry(id)?, self.state.storage.place(character)?);
        if !(0..entry.written.len()).all(|index| entry.def.value.accepts(word(index))) {
            return Err(out_of_range(entry, character.row()));
        }
        write(entry, self.state.storage.batch_mut(place), place.lane(), word);
        Ok(())
    }

    /// [`Crowd::set`], and a smoothed parameter is at the value at once.
    ///
    /// # Errors
    /// As [`Crowd::set`].
    pub fn snap<T: ParameterValue>(
        &mut self,
        character: Character,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        self.set(character, parameter, value)?;
        let place = self.state.storage.place(character)?;
        snap(self.schema.entry(parameter.id)?, self.state.storage.batch_mut(place), place.lane());
        Ok(())
    }

    /// [`Crowd::parameter`] and [`Crowd::set`] in one, at the cost of looking up the key.
    ///
    /// # Errors
    /// As those two.
    pub fn set_by_key<T: ParameterValue>(&mut self, character: Character, key: &str, value: T) -> Result<()> {
        self.find(character)?;
        let is_sound = (0..T::WORDS).all(|index| T::TYPE.accepts(value.word(index)));
        ensure!(
            is_sound,
            Invalid,
            "the value for {key:?} is not finite, or is beyond {:e}",
            limits::MAGNITUDE
        );
        let parameter = self.parameter(key)?;
        self.set(character, parameter, value)
    }

    /// Writes every character's parameter, from a slice by row. Values in vacant rows are ignored.
    ///
    /// # Errors
    /// If the slice's length is not [`Crowd::rows`], or [`Crowd::set`] would refuse a value.
    pub fn set_all<T: ParameterValue>(&mut self, parameter: Parameter<T>, values: &[T]) -> Result<()> {
        self.check_rows(values.len())?;
        let entry = self.schema.entry(parameter.id)?;
        let is_sound =
            |value: &T| (0..T::WORDS).fold(true, |sound, index| sound & T::TYPE.accepts(value.word(index)));
        if !values.iter().fold(true, |sound, value| sound & is_sound(value))
            && let Some(row) =
                (0..values.len()).find(|&row| !is_sound(&values[row]) && self.character(row).is_some())
        {
            return Err(out_of_range(entry, row));
        }
        for batch in self.state.storage.batches_mut() {
            if entry.def.buffer.is_some() {
                for lane in 0..batch.len {
                    let value = &values[batch.rows[lane] as usize];
                    write(entry, batch, lane, |index| value.word(index));
                }
                continue;
            }
            for (index, column) in entry.written.clone().enumerate() {
                let lanes = words_mut(&mut batch.columns[column]).iter_mut().zip(&batch.rows[..batch.len]);
                lanes.for_each(|(word, &row)| *word = values[row as usize].word(index));
            }
        }
        Ok(())
    }

    /// What was last written.
    pub fn get<T: ParameterValue>(&self, character: Character, parameter: Parameter<T>) -> Result<T> {
        self.read(character, self.schema.entry(parameter.id)?.written.start)
    }

    /// What the graph sees: for a smoothed parameter, how far it has got.
    pub fn get_smoothed<T: ParameterValue>(
        &self,
        character: Character,
        parameter: Parameter<T>,
    ) -> Result<T> {
        self.read(character, self.schema.entry(parameter.id)?.seen())
    }

    fn read<T: ParameterValue>(&self, character: Character, column: usize) -> Result<T> {
        let (batch, lane) = self.find(character)?;
        Ok(T::from_words(|index| batch.values(lane).word(column + index)))
    }

    /// [`Crowd::get`] for every row; vacant ones get the default.
    ///
    /// # Errors
    /// If the slice's length is not [`Crowd::rows`].
    pub fn get_all<T: ParameterValue>(&self, parameter: Parameter<T>, out: &mut [T]) -> Result<()> {
        let column = self.schema.entry(parameter.id)?.written.start;
        let read = |batch: &Batch, lane| T::from_words(|index| batch.values(lane).word(column + index));
        self.gather(out, read(&self.template, 0), |batch, place| read(batch, place.lane()))
    }

    /// From now on, a step that finds a character's value changed raises one
    /// [`Changed`](crate::EventKind::Changed) event. Returns the key of those events.
    pub fn watch<T: ParameterValue>(&mut self, parameter: Parameter<T>) -> Result<EventKey> {
        let entry = self.schema.entry(parameter.id)?.clone();
        if let Some((_, key)) = entry.watch {
            return Ok(key);
        }
        let key = self.names.intern(&entry.def.key);
        let defaults = self.schema.defaults[entry.written.clone()].to_vec();
        let reported = self.schema.add_columns(defaults).start;
        self.schema.entries[parameter.id.index as usize].watch = Some((reported, key));
        self.widen();
        self.state.storage.batches_mut().for_each(|batch| settle_watches(&self.schema, batch, reported));
        Ok(key)
    }
}

#[inline]
pub(super) fn write(entry: &Entry, batch: &mut Batch, lane: usize, word: impl Fn(usize) -> u32) {
    for (index, column) in entry.written.clone().enumerate() {
        words_mut(&mut batch.columns[column])[lane] = word(index);
    }
    if let Some(buffer) = entry.def.buffer {
        words_mut(&mut batch.columns[entry.extra.start])[lane] = (buffer as f32).to_bits();
    }
}

/// Puts a smoothed parameter at what was written, at rest.
pub(super) fn snap(entry: &Entry, batch: &mut Batch, lane: usize) {
    let (written, smoothed) =
        (entry.written.clone(), entry.extra.clone().filter(|_| entry.def.smoothing.is_some()));
    for (index, column) in smoothed.enumerate() {
        let word = written.clone().nth(index).map_or(0, |from| batch.values(lane).word(from));
        words_mut(&mut batch.columns[column])[lane] = word;
    }
}

/// Makes the watches whose columns start at `first` or later take the present values as reported.
pub(super) fn settle_watches(schema: &Schema, batch: &mut Batch, first: usize) {
    for entry in &schema.entries {
        if let Some((reported, _)) = entry.watch.filter(|watch| watch.0 >= first) {
            batch.columns.copy_within(entry.written.clone(), reported);
        }
    }
}

#[cold]
fn out_of_range(entry: &Entry, row: usize) -> Error {
    let key = &entry.def.key;
    error!(Invalid, "the value of {key:?} for row {row} is not finite, or is beyond {:e}", limits::MAGNITUDE)
}
