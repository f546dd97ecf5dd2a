//! Parameters: their types and their ids.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use crate::base::limits;
use crate::def::ParameterType;

/// The most 32-bit words that a parameter's value has.
pub(crate) const MOST_WORDS: usize = limits::CUSTOM_BYTES / 4;

/// The value of a trigger parameter: `Trigger(true)` sets it, and `Trigger(false)` takes it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trigger(pub bool);

/// The value of a parameter of the host's own plain type, which the crowd stores, saves and replicates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Custom<T>(pub T);

/// The types that a parameter can have: `f32`, `[f32; 2]`, `[f32; 3]`, `i32`, `bool`, [`Trigger`] and [`Custom`].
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

macro_rules! vector {
    ($($len:literal: $zero:expr;)+) => {$(
        impl ParameterValue for [f32; $len] {}

        impl Words for [f32; $len] {
            const TYPE: ParameterType = $zero;
            const WORDS: usize = $len;

            #[inline]
            fn word(&self, index: usize) -> u32 {
                self[index].to_bits()
            }

            fn from_words(word: impl Fn(usize) -> u32) -> Self {
                std::array::from_fn(|index| f32::from_bits(word(index)))
            }
        }
    )+};
}

vector! {
    2: ParameterType::Vec2(0.0, 0.0);
    3: ParameterType::Vec3(0.0, 0.0, 0.0);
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
    /// Whether its words are floats.
    #[inline]
    pub(crate) fn is_floats(self) -> bool {
        matches!(self, Self::Float(_) | Self::Vec2(..) | Self::Vec3(..))
    }

    pub(crate) fn words(self) -> usize {
        match self {
            Self::Vec2(..) => 2,
            Self::Vec3(..) => 3,
            Self::Custom(bytes) => bytes.div_ceil(4),
            _ => 1,
        }
    }

    pub(crate) fn default_word(self, index: usize) -> u32 {
        match self {
            Self::Float(value) => value.word(index),
            Self::Vec2(x, y) => [x, y].word(index),
            Self::Vec3(x, y, z) => [x, y, z].word(index),
            Self::Int(value) => value.word(index),
            Self::Bool(value) => value.word(index),
            Self::Trigger | Self::Custom(_) => 0,
        }
    }

    /// Whether a column of this type may hold `word`.
    #[inline]
    pub(crate) fn accepts(self, word: u32) -> bool {
        match self {
            _ if self.is_floats() => f32::from_bits(word).abs() <= limits::MAGNITUDE,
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

/// Writes the type without its default, such as `float` or `2D vector`.
impl fmt::Display for ParameterType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(_) => f.pad("float"),
            Self::Vec2(..) => f.pad("2D vector"),
            Self::Vec3(..) => f.pad("3D vector"),
            Self::Int(_) => f.pad("int"),
            Self::Bool(_) => f.pad("bool"),
            Self::Trigger => f.pad("trigger"),
            Self::Custom(bytes) => f.pad(&format!("custom type of {bytes} bytes")),
        }
    }
}

/// The id of a parameter of type `T`, resolved once by [`Crowd::parameter`](crate::Crowd::parameter) so that a frame
/// looks up no key.
///
/// ```
/// let mut crowd = throng::Crowd::new(&throng::mannequin::rig()?);
/// let character = crowd.spawn()?;
/// let speed = crowd.parameter::<f32>("speed")?;
/// crowd.set(character, speed, 1.4)?;
/// assert_eq!(crowd.get(character, speed)?, 1.4);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Parameter<T> {
    pub(crate) id: ParameterId,
    of: PhantomData<fn() -> T>,
}

impl<T> Parameter<T> {
    pub(super) fn new(id: ParameterId) -> Self {
        Self { id, of: PhantomData }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ParameterId {
    pub index: u32,
    /// A hash of the key and type, which tells an id from another crowd.
    pub tag: u32,
}
