//! Parameters: their types, their ids, and the table of where each lives in a batch's columns.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use crate::base::error::{At, Result, ensure, error};
use crate::base::{limits, names, time};
use crate::def::{ParameterDef, ParameterType};

/// A parameter's value as the words of its columns.
pub(crate) const MOST_WORDS: usize = limits::CUSTOM_BYTES / 4;

/// The value of a trigger parameter: `Trigger(true)` sets it, and `Trigger(false)` takes it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trigger(pub bool);

/// The value of a parameter of the host's own plain type, which the crowd stores, saves and replicates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Custom<T>(pub T);

/// The types that a parameter can have: `f32`, `[f32; 2]`, `i32`, `bool`, [`Trigger`] and [`Custom`].
pub trait ParameterValue: Words {}

mod sealed {
    pub trait Words: Copy {
        /// With the default of a parameter that no one declared.
        const TYPE: super::ParameterType;
        const WORDS: usize = 1;
        fn word(&self, index: usize) -> u32;
        fn from_words(word: impl Fn(usize) -> u32) -> Self;
    }
}
pub(crate) use sealed::Words;

macro_rules! one_word {
    ($($type:ty: $zero:expr, $to:expr, $from:expr;)+) => {$(
        impl ParameterValue for $type {}

        impl Words for $type {
            const TYPE: ParameterType = $zero;

            #[inline]
            fn word(&self, _: usize) -> u32 {
                $to(*self)
            }

            fn from_words(word: impl Fn(usize) -> u32) -> Self {
                $from(word(0))
            }
        }
    )+};
}

one_word! {
    f32: ParameterType::Float(0.0), f32::to_bits, f32::from_bits;
    i32: ParameterType::Int(0), i32::cast_unsigned, u32::cast_signed;
    bool: ParameterType::Bool(false), u32::from, |word| word != 0;
    // One bit for each layer that has yet to spend it.
    Trigger: ParameterType::Trigger, |Trigger(set)| if set { u32::MAX } else { 0 }, |word| Trigger(word != 0);
}

impl ParameterValue for [f32; 2] {}

impl Words for [f32; 2] {
    const TYPE: ParameterType = ParameterType::Vec2(0.0, 0.0);
    const WORDS: usize = 2;

    #[inline]
    fn word(&self, index: usize) -> u32 {
        self[index].to_bits()
    }

    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        [0, 1].map(|index| f32::from_bits(word(index)))
    }
}

impl<T: Pod> ParameterValue for Custom<T> {}

impl<T: Pod> Words for Custom<T> {
    const TYPE: ParameterType = ParameterType::Custom(size_of::<T>());
    const WORDS: usize = size_of::<T>().div_ceil(4);

    fn word(&self, index: usize) -> u32 {
        let bytes = bytemuck::bytes_of(&self.0).iter().skip(4 * index).take(4);
        bytes.rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
    }

    fn from_words(word: impl Fn(usize) -> u32) -> Self {
        let mut value = T::zeroed();
        for (index, bytes) in bytemuck::bytes_of_mut(&mut value).chunks_mut(4).enumerate() {
            bytes.copy_from_slice(&word(index).to_le_bytes()[..bytes.len()]);
        }
        Self(value)
    }
}

impl ParameterType {
    pub(crate) fn words(self) -> usize {
        match self {
            Self::Vec2(..) => 2,
            Self::Custom(bytes) => bytes.div_ceil(4),
            _ => 1,
        }
    }

    pub(crate) fn default_word(self, index: usize) -> u32 {
        match self {
            Self::Float(value) => value.word(index),
            Self::Vec2(x, y) => [x, y].word(index),
            Self::Int(value) => value.word(index),
            Self::Bool(value) => value.word(index),
            Self::Trigger | Self::Custom(_) => 0,
        }
    }

    /// Whether a column of this type may hold `word`.
    #[inline]
    pub(crate) fn accepts(self, word: u32) -> bool {
        match self {
            Self::Float(_) | Self::Vec2(..) => f32::from_bits(word).abs() <= limits::MAGNITUDE,
            Self::Bool(_) => word <= 1,
            _ => true,
        }
    }

    pub(crate) fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Custom(bytes), Self::Custom(other)) => bytes == other,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }
}

/// The type alone, such as `float` or `2D vector`.
impl fmt::Display for ParameterType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(_) => f.pad("float"),
            Self::Vec2(..) => f.pad("2D vector"),
            Self::Int(_) => f.pad("int"),
            Self::Bool(_) => f.pad("bool"),
            Self::Trigger => f.pad("trigger"),
            Self::Custom(bytes) => f.pad(&format!("custom type of {bytes} bytes")),
        }
    }
}

/// A key, resolved once by [`Crowd::parameter`](crate::Crowd::parameter) so that a frame looks up no name.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<T> {
    pub(crate) id: ParameterId,
    of: PhantomData<fn() -> T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ParameterId {
    pub index: u32,
    /// A hash of the key and type, which tells an id from another crowd.
    tag: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub def: ParameterDef,
    tag: u32,
    /// What the host wrote.
    pub written: Range<usize>,
    /// If smoothed, the values that the graph sees and then their velocities; if buffered, the time left.
    pub extra: Range<usize>,
    /// If watched, the first column of its last reported value, and its events' key.
    pub watch: Option<(usize, crate::graph::EventKey)>,
}

impl Entry {
    /// The first column of what the graph sees.
    pub fn seen(&self) -> usize {
        if self.def.smoothing.is_some() { self.extra.start } else { self.written.start }
    }
}

/// The parameters of a rig or a crowd, and every column's default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub entries: Vec<Entry>,
    pub defaults: Vec<u32>,
    pub frozen: bool,
}

impl Schema {
    pub fn add_columns(&mut self, defaults: impl IntoIterator<Item = u32>) -> Range<usize> {
        let start = self.defaults.len();
        self.defaults.extend(defaults);
        start..self.defaults.len()
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.def.key == key)
    }

    pub fn declare(&mut self, def: &ParameterDef) -> Result<usize> {
        let ParameterDef { key, value, .. } = def;
        ensure!(!key.is_empty(), Invalid, "a parameter needs a key");
        ensure!(self.position(key).is_none(), Invalid, "parameter {key:?} is declared twice");
        ensure!(
            self.entries.len() < limits::PARAMETERS,
            Limit,
            "the limit is {} parameters",
            limits::PARAMETERS
        );
        let most = limits::CUSTOM_BYTES;
        ensure!(
            (1..=MOST_WORDS).contains(&value.words()),
            Limit,
            "a custom parameter has from 1 to {most} bytes"
        );
        let defaults = (0..value.words()).map(|index| value.default_word(index));
        let is_sound = defaults.clone().all(|word| value.accepts(word));
        ensure!(is_sound, Invalid, at "value", "the default of {key:?} is not finite, or is beyond {:e}", limits::MAGNITUDE);
        let mut extra = Vec::new();
        if let Some(seconds) = def.smoothing {
            let is_number = matches!(value, ParameterType::Float(_) | ParameterType::Vec2(..));
            ensure!(is_number, WrongType, at "smoothing", "{key:?} is of type {value}, which cannot be smoothed");
            ensure!(time::duration(seconds).at("smoothing")? > 0, Invalid, at "smoothing", "it must be above 0");
            extra.extend(defaults.clone().chain(defaults.clone().map(|_| 0)));
        }
        if let Some(seconds) = def.buffer {
            ensure!(*value == ParameterType::Trigger, WrongType, at "buffer", "only a trigger has a buffer time");
            time::duration(seconds).at("buffer")?;
            extra.push(0);
        }
        let (written, extra) = (self.add_columns(defaults), self.add_columns(extra));
        let tag = xxhash_rust::xxh3::xxh3_64(format!("{key} {value}").as_bytes()) as u32;
        self.entries.push(Entry { def: def.clone(), tag, written, extra, watch: None });
        Ok(self.entries.len() - 1)
    }

    /// Finds the key as that type, or creates it unless the schema is frozen. Keys with `@` are mixers' own
    /// inputs, which only the graph creates.
    pub fn resolve(&mut self, key: &str, wanted: ParameterType) -> Result<usize> {
        if self.position(key).is_none() && !self.frozen && !key.starts_with('@') {
            return self.declare(&ParameterDef::new(key, wanted));
        }
        self.find(key, wanted)
    }

    pub fn find(&self, key: &str, wanted: ParameterType) -> Result<usize> {
        let index = names::find("parameter", key, self.entries.iter().map(|entry| entry.def.key.as_str()))?;
        let has = self.entries[index].def.value;
        ensure!(has.is_like(wanted), WrongType, "parameter {key:?} is of type {has}, not {wanted}");
        Ok(index)
    }

    pub fn typed<T>(&self, index: usize) -> Parameter<T> {
        Parameter { id: ParameterId { index: index as u32, tag: self.entries[index].tag }, of: PhantomData }
    }

    #[inline]
    pub fn entry(&self, id: ParameterId) -> Result<&Entry> {
        let entry = self.entries.get(id.index as usize).filter(|entry| entry.tag == id.tag);
        entry.ok_or_else(|| {
            error!(Stale, "the parameter's id is from another crowd; ask this one for the key")
        })
    }
}
