//! A batch's parameters, as columns of words.

use bytemuck::{Pod, Zeroable};

use crate::base::{BATCH, limits};
use crate::def::ParameterType;
use crate::graph::schema::{Entry, Field, ParameterSet, Schema};
use crate::graph::{Graph, Input, LayerId};
use crate::simd::prefetch;

const PREFETCHED_COLUMNS: usize = 16;

/// One word of each character.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Column(pub [u32; BATCH]);

impl Column {
    #[inline(always)]
    pub fn floats(&self) -> &[f32; BATCH] {
        bytemuck::cast_ref(self)
    }

    #[inline(always)]
    pub fn floats_mut(&mut self) -> &mut [f32; BATCH] {
        bytemuck::cast_mut(self)
    }
}

/// One character's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    parameters: &'a Parameters,
    lane: usize,
}

impl Values<'_> {
    #[inline(always)]
    pub fn word(self, column: usize) -> u32 {
        self.parameters.columns[column].0[self.lane % BATCH]
    }

    #[inline(always)]
    pub fn float(self, column: usize) -> f32 {
        f32::from_bits(self.word(column))
    }

    #[inline(always)]
    pub fn input(self, input: Input) -> f32 {
        match input {
            Input::Constant(value) => value,
            Input::Column(column) => self.float(column),
        }
    }

    #[inline(always)]
    pub fn field(self, field: Field) -> u32 {
        self.word(field.column) >> field.shift & field.mask
    }

    /// The character's size against its asset's.
    #[inline(always)]
    pub fn scale(self, graph: &Graph) -> f32 {
        graph.scale.map_or(1.0, |scale| self.input(scale).clamp(1.0 / limits::SCALE, limits::SCALE))
    }

    /// Whether a trigger is set, and that layer has not spent it.
    #[inline(always)]
    pub fn has_trigger(self, trigger: Field, layer: LayerId) -> bool {
        self.field(trigger) >> layer.0 & 1 != 0
    }

    /// One word of what the host wrote. A trigger that is set has every bit but those of the layers that spent it.
    #[inline]
    pub fn written(self, entry: &Entry, index: usize) -> u32 {
        let word = self.field(Field { column: entry.written.column + index, ..entry.written });
        if entry.def.value == ParameterType::Trigger && word != 0 { word | !entry.written.mask } else { word }
    }

    /// Whether a trigger is set, and no step has yet run its buffer down.
    pub fn is_newly_set(self, trigger: &Entry) -> bool {
        let is_full =
            trigger.def.buffer.is_none_or(|seconds| self.float(trigger.extra.start) == seconds as f32);
        self.written(trigger, 0) == u32::MAX && is_full
    }
}

#[derive(Debug)]
pub(crate) struct Parameters {
    pub columns: Vec<Column>,
    /// For each lane, the parameters that may have changed since its last step.
    pub changed: [ParameterSet; BATCH],
    /// The smoothed parameters that may be moving in some lane, and the triggers that may be set.
    pub active: ParameterSet,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { columns: Vec::new(), changed: [0; BATCH], active: 0 }
    }
}

impl Parameters {
    /// Adds whichever of a schema's columns it lacks.
    pub fn add_columns(&mut self, schema: &Schema) {
        let missing = &schema.defaults[self.columns.len()..];
        self.columns.reserve_exact(missing.len());
        self.columns.extend(missing.iter().map(|&word| Column([word; BATCH])));
    }

    #[inline(always)]
    pub fn values(&self, lane: usize) -> Values<'_> {
        Values { parameters: self, lane }
    }

    /// Writes one character's value, from its words.
    #[inline(always)]
    pub fn write(&mut self, entry: &Entry, lane: usize, word: impl Fn(usize) -> u32) {
        let Field { column, shift, mask } = entry.written;
        let mut differs = false;
        for (index, Column(column)) in self.columns[column..][..entry.words].iter_mut().enumerate() {
            let new = column[lane] & !(mask << shift) | (word(index) & mask) << shift;
            differs |= std::mem::replace(&mut column[lane], new) != new;
        }
        if let Some(buffer) = entry.def.buffer {
            self.columns[entry.extra.start].floats_mut()[lane] = buffer as f32;
        }
        self.changed[lane] |= if differs { entry.bit } else { 0 };
        self.active |= entry.bit;
    }

    /// Writes the first lanes' values, one for each of `rows`. `word` takes a row and the index of a word.
    #[inline(always)]
    pub fn write_rows(&mut self, entry: &Entry, rows: &[u32], word: impl Fn(u32, usize) -> u32) {
        if entry.written.mask != u32::MAX || entry.def.buffer.is_some() {
            return (0..)
                .zip(rows)
                .for_each(|(lane, &row)| self.write(entry, lane, |index| word(row, index)));
        }
        for (index, Column(column)) in
            self.columns[entry.written.column..][..entry.words].iter_mut().enumerate()
        {
            // Gathered first, so that the rest is done with SIMD.
            let before = *column;
            column.iter_mut().zip(rows).for_each(|(own, &row)| *own = word(row, index));
            for ((changed, now), before) in self.changed.iter_mut().zip(&*column).zip(&before) {
                *changed |= if now != before { entry.bit } else { 0 };
            }
        }
        self.active |= entry.bit;
    }

    /// Puts a smoothed parameter at what was written, at rest.
    pub fn snap(&mut self, entry: &Entry, lane: usize) {
        if entry.def.smoothing.is_some() {
            for axis in 0..entry.words {
                self.columns[entry.extra.start + axis].0[lane] =
                    self.columns[entry.written.column + axis].0[lane];
                self.columns[entry.extra.start + entry.words + axis].0[lane] = 0;
            }
            self.changed[lane] |= entry.bit;
        }
    }

    /// Takes a trigger away from one layer, and leaves it to the others.
    pub fn spend(&mut self, trigger: Field, layer: LayerId, lane: usize) {
        self.columns[trigger.column].0[lane] &= !(1 << layer.0 << trigger.shift);
    }

    /// Gives a trigger back to a layer that has spent it.
    pub fn restore(&mut self, trigger: Field, layer: LayerId, lane: usize) {
        self.columns[trigger.column].0[lane] |= 1 << layer.0 << trigger.shift;
    }

    /// Gives a character a seed, if its rig has any use for one, and draws its random parameters from that.
    pub fn set_seed(&mut self, schema: &Schema, lane: usize, seed: u32) {
        let Some(entry) = schema.seed else { return };
        self.write(&schema.entries[entry], lane, |_| seed);
        for (entry, purpose) in schema.drawn.iter().map(|&(index, purpose)| (&schema.entries[index], purpose))
        {
            let ([low, high], share) = (entry.def.random.unwrap_or_default(), purpose.draw(seed, 0));
            let word = match entry.def.value {
                ParameterType::Int(_) => {
                    (libm::floor(low + (high + 1.0 - low) * share).min(high) as i32).cast_unsigned()
                }
                _ => ((low + (high - low) * share) as f32).to_bits(),
            };
            self.write(entry, lane, |_| word);
            self.snap(entry, lane);
        }
    }

    /// Makes the watches whose columns start at `first` or later take the present values as reported.
    pub fn settle_watches(&mut self, schema: &Schema, first: usize) {
        for entry in schema.watched.iter().map(|&index| &schema.entries[index]) {
            let Some((reported, _)) = entry.watch.filter(|watch| watch.0 >= first) else { continue };
            for index in 0..entry.words {
                self.columns[reported + index] = self.written_column(entry, index);
            }
        }
    }

    /// One word of every character's value. A trigger is 1 while it is set.
    pub fn written_column(&self, entry: &Entry, index: usize) -> Column {
        let Field { column, shift, mask } = entry.written;
        let most = if entry.def.value == ParameterType::Trigger { 1 } else { u32::MAX };
        Column(self.columns[column + index].0.map(|word| (word >> shift & mask).min(most)))
    }

    /// Overwrites one character's values with another's. Columns that `from` lacks stay as they are.
    pub fn copy_lane(&mut self, lane: usize, from: &Self, from_lane: usize) {
        self.columns.iter_mut().zip(&from.columns).for_each(|(to, from)| to.0[lane] = from.0[from_lane]);
        self.changed[lane] = from.changed[from_lane];
        self.active |= from.active;
    }

    /// Becomes the same as `from`, and keeps its memory.
    pub fn copy_from(&mut self, from: &Self) {
        self.columns.clear();
        self.columns.reserve_exact(from.columns.len());
        self.columns.extend_from_slice(&from.columns);
        (self.changed, self.active) = (from.changed, from.active);
    }

    /// A step reads few of a large rig's columns, so it is not worth asking for all of them. It reads at most the
    /// first `read`.
    pub fn prefetch(&self, read: usize) {
        prefetch(&self.columns[..read.min(PREFETCHED_COLUMNS)]);
        prefetch(&self.changed);
    }

    /// Asks for what a write reads first, without reading it.
    #[inline(always)]
    pub fn prefetch_lane(&self, lane: usize) {
        prefetch(std::slice::from_ref(&self.columns));
        prefetch(&self.changed[lane..=lane]);
    }

    #[inline(always)]
    pub fn prefetch_value(&self, entry: &Entry, lane: usize) {
        self.columns[entry.written.column..][..entry.words]
            .iter()
            .for_each(|column| prefetch(&column.0[lane..=lane]));
    }
}
