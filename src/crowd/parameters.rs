//! The host's access to parameters.

use super::Crowd;
use crate::base::error::{Error, Result, ensure, error};
use crate::base::{limits, memory};
use crate::def::{ParameterDef, ParameterType};
use crate::graph::EventKey;
use crate::graph::parameter::{Parameter, ParameterId, ParameterValue};
use crate::graph::schema::{Entry, Field};
use crate::schedule::writes::write_places;
use crate::state::batch::Batch;
use crate::state::character::Character;
use crate::state::storage::Place;

/// Packets carry the hash of these lines, so their wording can never change, as that of a message may.
fn hashed_line(def: &ParameterDef) -> String {
    let key: Vec<String> = def.key.bytes().map(|byte| byte.to_string()).collect();
    let kind = match def.value {
        ParameterType::Float(_) => "float",
        ParameterType::Vec2(..) => "2D vector",
        ParameterType::Vec3(..) => "3D vector",
        ParameterType::Int(_) => "int",
        ParameterType::Bool(_) => "bool",
        ParameterType::Trigger => "trigger",
        ParameterType::Custom(bytes) => &format!("custom type of {bytes} bytes"),
    };
    format!("[{}] {kind}\n", key.join(", "))
}

impl Crowd {
    /// Returns the typed id of the parameter with the given key. A key that no one has used is created with the value
    /// zero, also for the characters that are alive.
    ///
    /// `@name` is the input of a named mixer that has no key. In a rig that leaves anything to chance, the int `@seed`
    /// is a character's seed, and a new seed draws its random parameters again.
    ///
    /// # Errors
    /// Fails if the parameter has another type, if the key is unknown and either starts with `@` or the schema is
    /// [frozen](Crowd::freeze), or if there is not enough memory.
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

    /// Returns the definitions of the crowd's parameters: the rig's, and then those that the host has created.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = &ParameterDef> {
        self.schema.entries.iter().map(|entry| &entry.def)
    }

    /// Freezes the crowd's schema, so that from now on it refuses any parameter or event key that does not exist. A rig
    /// can also be frozen from the start.
    pub fn freeze(&mut self) {
        self.schema.frozen = true;
    }

    /// Returns a hash of the crowd's schema: its parameters' keys and types, in order.
    pub fn schema_hash(&self) -> u64 {
        let lines: String = self.parameters().map(hashed_line).collect();
        xxhash_rust::xxh3::xxh3_64(lines.as_bytes())
    }

    /// Writes one character's parameter. The graph sees it in the next step.
    ///
    /// # Errors
    /// Fails if a float is not finite, or is beyond [`limits::MAGNITUDE`].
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
        if !(0..entry.words).all(|index| entry.def.value.accepts(word(index))) {
            return Err(out_of_range(entry, character.row()));
        }
        if self.is_seed(id) {
            self.set_seed(place, word(0));
        } else {
            self.state.storage.batch_mut(place).parameters.write(entry, place.lane(), word);
        }
        Ok(())
    }

    #[inline]
    fn is_seed(&self, id: ParameterId) -> bool {
        self.schema.seed == Some(id.index as usize)
    }

    /// Only a new seed draws the random parameters again, as replication may write the same one many times.
    #[cold]
    fn set_seed(&mut self, place: Place, seed: u32) {
        let (parameters, lane) = (&mut self.state.storage.batch_mut(place).parameters, place.lane());
        if self.rig.0.graph.seed.is_some_and(|column| parameters.values(lane).word(column) != seed) {
            parameters.set_seed(&self.schema, lane, seed);
        }
    }

    /// Writes one character's parameter as [`Crowd::set`] does, but skips any smoothing, so that it is at the value at
    /// once.
    ///
    /// # Errors
    /// Fails as [`Crowd::set`] does.
    pub fn snap<T: ParameterValue>(
        &mut self,
        character: Character,
        parameter: Parameter<T>,
        value: T,
    ) -> Result<()> {
        self.set(character, parameter, value)?;
        let place = self.state.storage.place(character)?;
        self.state.storage.batch_mut(place).parameters.snap(self.schema.entry(parameter.id)?, place.lane());
        Ok(())
    }

    /// Writes one character's parameter by its key. It is [`Crowd::parameter`] and [`Crowd::set`] in one, at the cost
    /// of looking up the key.
    ///
    /// # Errors
    /// Fails as [`Crowd::parameter`] or [`Crowd::set`] does.
    pub fn set_by_key<T: ParameterValue>(&mut self, character: Character, key: &str, value: T) -> Result<()> {
        self.find(character)?;
        ensure!(
            is_sound(&value),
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
    /// Fails if the slice's length is not [`Crowd::rows`], or [`Crowd::set`] would refuse a value.
    pub fn set_all<T: ParameterValue>(&mut self, parameter: Parameter<T>, values: &[T]) -> Result<()> {
        self.check_rows(values.len())?;
        let entry = self.schema.entry(parameter.id)?;
        if !values.iter().fold(true, |sound, value| sound & is_sound(value))
            && let Some(row) =
                (0..values.len()).find(|&row| !is_sound(&values[row]) && self.character(row).is_some())
        {
            return Err(out_of_range(entry, row));
        }
        if self.is_seed(parameter.id) {
            for (row, value) in values.iter().enumerate() {
                self.state.storage.rows[row]
                    .place()
                    .into_iter()
                    .for_each(|place| self.set_seed(place, value.word(0)));
            }
            return Ok(());
        }
        for batch in self.state.storage.batches_mut() {
            batch
                .parameters
                .write_rows(entry, &batch.rows[..batch.len], |row, index| values[row as usize].word(index));
        }
        Ok(())
    }

    /// Writes one parameter of some characters: `values[i]` for the one in `rows[i]`. It is [`Crowd::set`] for each in
    /// turn, but a long write is shared among the crowd's threads.
    ///
    /// ```
    /// # use throng::{Crowd, Trigger};
    /// # let mut crowd = Crowd::new(&throng::mannequin::rig()?);
    /// # crowd.spawn_many(100)?;
    /// let (speed, jump) = (crowd.parameter("speed")?, crowd.parameter("jump")?);
    /// crowd.set_rows(speed, &[3, 41], &[1.4, 4.0])?;
    /// crowd.set_rows(jump, &[41], &[Trigger(true)])?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the slices differ in length, a row has no character, or [`Crowd::set`] would refuse a value.
    pub fn set_rows<T: ParameterValue + Sync>(
        &mut self,
        parameter: Parameter<T>,
        rows: &[u32],
        values: &[T],
    ) -> Result<()> {
        ensure!(
            rows.len() == values.len(),
            BufferSize,
            "there are {} rows, but {} values",
            rows.len(),
            values.len()
        );
        let (entry, storage) = (self.schema.entry(parameter.id)?, &self.state.storage);
        self.places.clear();
        for (item, &row) in rows.iter().enumerate() {
            let place = storage.rows.get(row as usize).and_then(|row| row.place());
            self.places
                .push(place.ok_or_else(|| error!(Stale, "row {row}, at index {item}, has no character"))?);
            if !is_sound(&values[item]) {
                return Err(out_of_range(entry, row as usize));
            }
        }
        let word = |item: usize, index| values[item].word(index);
        if self.is_seed(parameter.id) {
            (0..rows.len()).for_each(|item| self.set_seed(self.places[item], word(item, 0)));
            return Ok(());
        }
        write_places(&mut self.state.storage, entry, &self.places, word, &self.workers.execution);
        Ok(())
    }

    /// Returns the value that was last written to a character's parameter, before any smoothing.
    pub fn get<T: ParameterValue>(&self, character: Character, parameter: Parameter<T>) -> Result<T> {
        self.read(character, self.schema.entry(parameter.id)?.written)
    }

    /// Returns the value of a character's parameter that the graph sees: for a smoothed parameter, how far it has got.
    pub fn get_smoothed<T: ParameterValue>(
        &self,
        character: Character,
        parameter: Parameter<T>,
    ) -> Result<T> {
        self.read(character, self.schema.entry(parameter.id)?.seen())
    }

    fn read<T: ParameterValue>(&self, character: Character, first: Field) -> Result<T> {
        self.find(character).map(|(batch, lane)| read(batch, lane, first))
    }

    /// Fills a slice by row with each character's value of a parameter, as [`Crowd::get`] gives it. A vacant row gets
    /// the default.
    ///
    /// # Errors
    /// Fails if the slice's length is not [`Crowd::rows`].
    pub fn get_all<T: ParameterValue>(&self, parameter: Parameter<T>, out: &mut [T]) -> Result<()> {
        let first = self.schema.entry(parameter.id)?.written;
        self.gather(out, read(&self.template, 0, first), |batch, place| read(batch, place.lane(), first))
    }

    /// Watches a parameter for changes, and returns the key of its events. From now on, a step that finds a character's
    /// value changed raises one [`Changed`](crate::EventKind::Changed) event.
    pub fn watch<T: ParameterValue>(&mut self, parameter: Parameter<T>) -> Result<EventKey> {
        let entry = self.schema.entry(parameter.id)?.clone();
        if let Some((_, key)) = entry.watch {
            return Ok(key);
        }
        let key = self.names.intern(&entry.def.key);
        let reported = self.schema.watch(parameter.id.index as usize, key);
        self.widen();
        self.state
            .storage
            .batches_mut()
            .for_each(|batch| batch.parameters.settle_watches(&self.schema, reported));
        Ok(key)
    }
}

#[inline]
fn read<T: ParameterValue>(batch: &Batch, lane: usize, first: Field) -> T {
    T::from_words(|index| batch.values(lane).field(Field { column: first.column + index, ..first }))
}

/// It has no branch, so that a long slice is checked with SIMD.
#[inline]
fn is_sound<T: ParameterValue>(value: &T) -> bool {
    (0..T::WORDS).fold(true, |sound, index| sound & T::TYPE.accepts(value.word(index)))
}

#[cold]
fn out_of_range(entry: &Entry, row: usize) -> Error {
    let key = &entry.def.key;
    error!(Invalid, "the value of {key:?} for row {row} is not finite, or is beyond {:e}", limits::MAGNITUDE)
}
