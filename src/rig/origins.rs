//! Traces a place in a definition that was put together from several files back to its own file.

use std::collections::HashMap;
use std::sync::Arc;

use super::document::Document;
use super::locate::Locator;
use crate::base::error::Error;

/// A place as it was written: in a document, or else in the definition that was given.
#[derive(Clone)]
pub(super) struct Origin {
    pub document: Option<Arc<Document>>,
    pub place: String,
}

/// By the place in the whole definition. What is not here is where it was written.
#[derive(Default)]
pub(super) struct Origins(HashMap<String, Origin>);

impl Origins {
    pub fn insert(&mut self, place: String, origin: Origin) {
        self.0.insert(place, origin);
    }

    pub fn trace(&self, place: &str) -> Origin {
        let ends = place.match_indices(['.', '[']).map(|(end, _)| end).chain([place.len()]);
        let known = ends.filter_map(|end| Some((self.0.get(&place[..end])?, &place[end..]))).next_back();
        let moved =
            known.map(|(origin, rest)| Origin { place: format!("{}{rest}", origin.place), ..origin.clone() });
        moved.unwrap_or_else(|| Origin { document: None, place: place.to_owned() })
    }

    /// Points an error at the file that has the fault.
    pub fn claim(&self, error: Error) -> Error {
        let Origin { document, place } = self.trace(error.place());
        match document {
            _ if error.file().is_some() => error,
            Some(document) => document.claim(error.with_place(place)),
            None => error.with_place(place),
        }
    }

    /// Starts each warning with its file and line, where it has them. `given` is the definition's own file.
    pub fn locate(&self, warnings: &mut [String], places: &[String], given: Option<&Document>) {
        let origins: Vec<Origin> = places.iter().map(|place| self.trace(place)).collect();
        let mut locators = HashMap::new();
        for ((warning, place), origin) in warnings.iter_mut().zip(places).zip(&origins) {
            if let Some(cause) = warning.strip_prefix(&format!("{place}: ")) {
                *warning = format!("{}: {cause}", origin.place);
            }
            if let Some(document) = origin.document.as_deref().or(given) {
                let locator = locators.entry(&document.path).or_insert_with(|| Locator::new(&document.text));
                let (line, column) = locator.place(&origin.place);
                *warning = format!("{}:{line}:{column}: {warning}", document.path.display());
            }
        }
    }
}
