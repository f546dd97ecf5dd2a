//! A number that a parameter can stand for.

use serde::{Deserialize, Deserializer, Serialize, de};

/// A number, or the key of the parameter that gives it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A fixed number. As a weight in a named mixer, it is the default of that mixer's own input.
    Number(f64),
    /// The key of the float parameter that gives the number.
    Key(String),
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Value {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Written {
            Number(f64),
            Key(String),
        }
        match Written::deserialize(deserializer) {
            Ok(Written::Number(number)) => Ok(Self::Number(number)),
            Ok(Written::Key(key)) => Ok(Self::Key(key)),
            Err(_) => Err(de::Error::custom("expected a number, or a parameter's key in quotes")),
        }
    }
}
