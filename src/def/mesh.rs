//! Which of an asset's meshes show.

use serde::{Deserialize, Deserializer, Serialize, de};

/// A rule for which of a rig's meshes show.
///
/// A mesh's name may have `*` for any run of letters, and `?` for any one. Every mesh shows unless a rule names it, and
/// of several rules that do, the last counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum MeshRule {
    /// Leaves the meshes that match this name out of the rig.
    Hide(String),
    /// Shows the meshes that match this name, although an earlier rule named them.
    Show(String),
    /// Each character shows the meshes of one option, and not those of the others.
    #[non_exhaustive]
    Choice {
        /// The key of the int parameter that picks an option, counting from 0. Any other value picks none. If the
        /// parameter is declared as a bool, false is 0 and true is 1.
        parameter: String,
        /// The names of each option's meshes. In a file, one name needs no list round it.
        #[serde(deserialize_with = "names_or_lists")]
        options: Vec<Vec<String>>,
    },
}

impl MeshRule {
    /// Creates a [`MeshRule::Choice`] from its parameter's key and the names of each option's meshes.
    pub fn choice(parameter: &str, options: &[&[&str]]) -> Self {
        let options = options.iter().map(|names| names.iter().map(|&name| name.to_owned()).collect());
        Self::Choice { parameter: parameter.to_owned(), options: options.collect() }
    }
}

fn names_or_lists<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Written {
        Name(String),
        List(Vec<String>),
    }
    let options = Vec::<Written>::deserialize(deserializer).map_err(|_| {
        de::Error::custom("expected a list of options, each a mesh's name in quotes or a list of those")
    })?;
    let names = |option| match option {
        Written::Name(name) => vec![name],
        Written::List(names) => names,
    };
    Ok(options.into_iter().map(names).collect())
}
