//! The table of where each parameter lives in a batch's columns.

use std::ops::Range;

use super::ids::EventKey;
use super::parameter::{MOST_WORDS, Parameter, ParameterId};
use crate::base::chance::Purpose;
use crate::base::error::{At, Result, ensure, error};
use crate::base::{limits, names, time};
use crate::def::{ParameterDef, ParameterType};

/// A set of parameters, some of which share a bit.
pub(crate) type ParameterSet = u32;

/// Smoothed parameters change in every step while they move, so they share the low bits with no others.
const SMOOTHED_BITS: u32 = 18;
pub(crate) const SMOOTHED_SET: ParameterSet = (1 << SMOOTHED_BITS) - 1;

/// The key of the int that a character's chance comes from.
const SEED: &str = "@seed";

/// Some bits of a column. Numbers take a whole word, and bools and triggers share one.
///
/// A trigger has a bit for each layer that has yet to spend it, and above those one that no layer spends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Field {
    pub column: usize,
    pub shift: u32,
    /// The field's bits, before they are shifted.
    pub mask: u32,
}

impl Field {
    fn whole(column: usize) -> Self {
        Self { column, shift: 0, mask: u32::MAX }
    }
}

/// One parameter, and its columns.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub def: ParameterDef,
    tag: u32,
    /// The set that holds this parameter.
    pub bit: ParameterSet,
    /// The first word of what the host wrote. Any more are in the next columns.
    pub written: Field,
    pub words: usize,
    /// If it is smoothed, the values that the graph sees and then their velocities. If it is buffered, the time left.
    pub extra: Range<usize>,
    /// If it is watched, the first column of its last reported value, and its events' key.
    pub watch: Option<(usize, EventKey)>,
}

impl Entry {
    /// The first word of what the graph sees.
    pub fn seen(&self) -> Field {
        if self.def.smoothing.is_some() { Field::whole(self.extra.start) } else { self.written }
    }
}

/// The parameters of a rig or a crowd, and every column's default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub entries: Vec<Entry>,
    pub defaults: Vec<u32>,
    pub frozen: bool,
    /// The indices of the entries that a step has work for.
    pub smoothed: Vec<usize>,
    pub triggers: Vec<usize>,
    pub watched: Vec<usize>,
    /// The entry of the seed, if anything is left to chance, and the entries that are drawn from it.
    pub seed: Option<usize>,
    pub drawn: Vec<(usize, Purpose)>,
    /// The entries that the graph itself writes. A client that runs the graph has its own, so they are not replicated.
    pub unsent: Vec<usize>,
    /// If edges are watched, the key of each one's events.
    pub edge_keys: Vec<EventKey>,

    trigger_bits: u32,
    /// The column that the last bool or trigger went in, and how many of its bits are taken.
    shared_column: Option<(usize, u32)>,
}

impl Schema {
    /// An empty schema, for a rig with that many layers.
    pub fn new(layers: usize) -> Self {
        Self { trigger_bits: (layers as u32 + 1).min(u32::BITS), ..Self::default() }
    }

    pub fn add_columns(&mut self, defaults: impl IntoIterator<Item = u32>) -> Range<usize> {
        let start = self.defaults.len();
        self.defaults.extend(defaults);
        start..self.defaults.len()
    }

    fn add_bits(&mut self, bits: u32, default: u32) -> Field {
        let with_room = self.shared_column.filter(|(_, taken)| taken + bits <= u32::BITS);
        let (column, shift) = with_room.unwrap_or_else(|| (self.add_columns([0]).start, 0));
        self.shared_column = Some((column, shift + bits));
        self.defaults[column] |= default << shift;
        Field { column, shift, mask: u32::MAX >> (u32::BITS - bits) }
    }

    pub fn default_of(&self, field: Field) -> u32 {
        self.defaults[field.column] >> field.shift & field.mask
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.def.key == key)
    }

    /// The seed comes into being when it is first needed, even in a frozen schema.
    pub fn need_seed(&mut self) -> Result<()> {
        if self.seed.is_none() {
            ensure!(
                self.position(SEED).is_none(),
                Invalid,
                "chance needs the key {SEED:?} for itself, so do not declare it"
            );
            self.seed = Some(self.declare(&ParameterDef::new(SEED, ParameterType::Int(0)))?);
        }
        Ok(())
    }

    /// Adds a parameter, and returns its index.
    pub fn declare(&mut self, def: &ParameterDef) -> Result<usize> {
        // The seed comes first, so that a packet or a save which has both ends up with its own value of this.
        if def.random.is_some() {
            ensure!(def.key != SEED, Invalid, at "random", "the seed cannot be drawn from itself");
            self.need_seed()?;
            self.drawn.push((self.entries.len(), Purpose::named(&def.key)));
        }
        let (ParameterDef { key, value, .. }, index) = (def, self.entries.len());
        ensure!(!key.is_empty(), Invalid, "a parameter needs a key");
        ensure!(self.position(key).is_none(), Invalid, "parameter {key:?} is declared twice");
        ensure!(index < limits::PARAMETERS, Limit, "the limit is {} parameters", limits::PARAMETERS);
        check(def)?;
        let defaults: Vec<u32> = (0..value.words()).map(|word| value.default_word(word)).collect();
        let written = match value {
            ParameterType::Bool(_) => self.add_bits(1, defaults[0]),
            ParameterType::Trigger => {
                self.triggers.push(index);

                self.add_bits(self.trigger_bits, 0)
            }
            _ => Field::whole(self.add_columns(defaults.clone()).start),
        };
        let smoothed = self.smoothed.len() as u32;
        let bit = if def.smoothing.is_some() {
            smoothed % SMOOTHED_BITS
        } else {
            SMOOTHED_BITS + (index as u32 - smoothed) % (ParameterSet::BITS - SMOOTHED_BITS)
        };
        let extra = if def.smoothing.is_some() {
            self.smoothed.push(index);

            self.add_columns([defaults, vec![0; value.words()]].concat())
        } else {
            self.add_columns(def.buffer.map(|_| 0))
        };
        self.entries.push(Entry {
            def: def.clone(),
            tag: xxhash_rust::xxh3::xxh3_64(format!("{key} {value}").as_bytes()) as u32,
            bit: 1 << bit,
            written,
            words: value.words(),
            extra,
            watch: None,
        });
        Ok(index)
    }

    /// Gives a parameter columns for its last reported value, and returns the first.
    pub fn watch(&mut self, index: usize, key: EventKey) -> usize {
        let value = self.entries[index].def.value;
        let reported = self.add_columns((0..value.words()).map(|word| value.default_word(word))).start;
        self.entries[index].watch = Some((reported, key));
        self.watched.push(index);
        self.watched.sort_unstable();
        reported
    }

    /// Finds the key as that type, or creates it unless the schema is frozen. Keys with `@` are mixers' own
    /// inputs, which only the graph creates.
    pub fn resolve(&mut self, key: &str, wanted: ParameterType) -> Result<usize> {
        if self.position(key).is_none() && !self.frozen && !key.starts_with('@') {
            return self.declare(&ParameterDef::new(key, wanted));
        }
        self.find(key, wanted)
    }

    pub fn has(&self, key: &str, wanted: ParameterType) -> bool {
        self.position(key).is_some_and(|index| self.entries[index].def.value.is_like(wanted))
    }

    fn find(&self, key: &str, wanted: ParameterType) -> Result<usize> {
        let index = names::find("parameter", key, self.entries.iter().map(|entry| entry.def.key.as_str()))?;
        let has = self.entries[index].def.value;
        ensure!(has.is_like(wanted), WrongType, "parameter {key:?} is of type {has}, not {wanted}");
        Ok(index)
    }

    pub fn typed<T>(&self, index: usize) -> Parameter<T> {
        Parameter::new(ParameterId { index: index as u32, tag: self.entries[index].tag })
    }

    #[inline]
    pub fn entry(&self, id: ParameterId) -> Result<&Entry> {
        let entry = self.entries.get(id.index as usize).filter(|entry| entry.tag == id.tag);
        entry.ok_or_else(|| {
            error!(Stale, "the parameter's id is from another crowd; ask this one for the key")
        })
    }
}

fn check(ParameterDef { key, value, smoothing, buffer, random }: &ParameterDef) -> Result<()> {
    let (fits, most) = ((1..=MOST_WORDS).contains(&value.words()), limits::CUSTOM_BYTES);
    ensure!(fits, Limit, "a custom parameter has from 1 to {most} bytes");
    let is_sound = (0..value.words()).all(|word| value.accepts(value.default_word(word)));
    ensure!(is_sound, Invalid, at "value", "the default of {key:?} is not finite, or is beyond {:e}", limits::MAGNITUDE);
    if let Some(seconds) = *smoothing {
        ensure!(value.is_floats(), WrongType, at "smoothing", "{key:?} is of type {value}, which cannot be smoothed");
        ensure!(time::duration(seconds).at("smoothing")? > 0, Invalid, at "smoothing", "it must be above 0");
    }
    if let Some(seconds) = *buffer {
        ensure!(*value == ParameterType::Trigger, WrongType, at "buffer", "only a trigger has a buffer time");
        time::duration(seconds).at("buffer")?;
    }
    if let Some([low, high]) = *random {
        let is_sound = match value {
            ParameterType::Float(_) => |end: f64| end.abs() <= f64::from(limits::MAGNITUDE),
            ParameterType::Int(_) => |end: f64| f64::from(end as i32) == end,
            _ => return Err(error!(WrongType, "only a float or an int can be drawn at random").at("random")),
        };
        ensure!(is_sound(low) && is_sound(high), Invalid, at "random", "{low} and {high} are not both values of {key:?}, which is of type {value}");
        ensure!(low <= high, Invalid, at "random", "{low} is above {high}; give the least value first");
    }
    Ok(())
}
