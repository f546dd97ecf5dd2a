//! What a definition keeps of the bodies that it was written for, when it is compiled on another.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use crate::def::import::ImportOptions;

/// The asset of a rig that is extended. It lends the clips that the new asset lacks, and the meaning of its joints'
/// names.
#[derive(Clone)]
pub(crate) struct Lender {
    pub path: PathBuf,
    pub import: ImportOptions,
    pub humanoid: BTreeMap<String, String>,
}

/// What is listed here is retargeted with no word from the user, if its bones are not the new asset's.
#[derive(Default)]
pub(crate) struct Inheritance {
    /// The nearest first.
    pub lenders: Vec<Lender>,
    /// The names of the clips that were written for a lender.
    pub clips: HashSet<String>,
    /// This many of the first `clip_sets` were too.
    pub clip_sets: usize,
}
