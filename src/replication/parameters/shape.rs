//! What both ends need to agree on of a schema.

use crate::base::error::{Result, ensure};
use crate::crowd::Crowd;
use crate::graph::schema::Schema;

/// Tells a schema again without hashing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub parameters: usize,
    pub words: usize,
    pub triggers: usize,
}

impl Shape {
    pub fn of(schema: &Schema) -> Self {
        let words = schema.entries.iter().map(|entry| entry.words).sum();
        Self { parameters: schema.entries.len(), words, triggers: schema.triggers.len() }
    }
}

pub(super) fn frozen_hash(crowd: &Crowd) -> Result<u64> {
    ensure!(
        crowd.schema().frozen,
        Invalid,
        "replicating parameters needs a frozen schema; call `freeze`, or give the rig `frozen: true`"
    );
    Ok(crowd.schema_hash())
}
