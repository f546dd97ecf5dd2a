//! What a compiler found odd, and where.

/// One of [`Rig::warnings`](crate::Rig::warnings).
pub(crate) struct Warning {
    /// The path to the field that it is about, as in an error. A rig file turns it into a line.
    pub place: String,
    pub text: String,
}

impl Warning {
    /// One whose text needs no path to be understood.
    pub fn about(place: impl Into<String>, text: impl Into<String>) -> Self {
        Self { place: place.into(), text: text.into() }
    }

    /// One whose text starts with its path.
    pub fn at(place: &str, cause: &str) -> Self {
        Self::about(place, format!("{place}: {cause}"))
    }
}
