//! Plans the columns of weights that the parameter phase fills.

use std::collections::HashMap;

use super::{Compass, Triangles};
use crate::base::error::{Result, ensure};
use crate::base::limits;
use crate::def::{ParameterDef, ParameterType};
use crate::graph::parameter::Schema;

/// A float of each character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    Constant(f32),
    Column(usize),
}

impl Input {
    pub const ONE: Self = Self::Constant(1.0);

    fn bits(self) -> u64 {
        match self {
            Self::Constant(value) => value.to_bits().into(),
            Self::Column(column) => 1 << 32 | column as u64,
        }
    }
}

/// Fills columns, from `to` on, from columns that are parameters or that earlier steps filled.
#[derive(Debug)]
pub(crate) enum WeightStep {
    /// Limits to 0 and 1.
    Clamp {
        from: usize,
        to: usize,
    },
    Complement {
        from: usize,
        to: usize,
    },
    Product {
        factors: [Input; 2],
        to: usize,
    },
    /// A column for each input, and one more for the rest pose.
    Direct {
        inputs: Vec<Input>,
        to: usize,
    },
    /// Each point with its child's index, in order along the line.
    Line {
        from: usize,
        points: Vec<(f32, usize)>,
        to: usize,
    },
    Triangles {
        from: [usize; 2],
        shape: Triangles,
        to: usize,
    },
    Compass {
        from: [usize; 2],
        shape: Compass,
        to: usize,
    },
}

#[derive(Default)]
pub(super) struct Weights {
    pub schema: Schema,
    pub steps: Vec<WeightStep>,
    /// The columns of each step, by its description.
    shapes: HashMap<String, Vec<Input>>,
}

impl Weights {
    /// The first column of a parameter as the graph sees it.
    pub fn parameter(&mut self, key: &str, wanted: ParameterType) -> Result<usize> {
        let index = self.schema.resolve(key, wanted)?;
        Ok(self.schema.entries[index].seen())
    }

    /// A mixer's own input, which may be declared or else is created, even in a frozen schema.
    pub fn own_input(&mut self, key: &str, default: ParameterType) -> Result<usize> {
        if self.schema.position(key).is_none() {
            self.schema.declare(&ParameterDef::new(key, default))?;
        }
        self.parameter(key, default)
    }

    pub fn has(&self, key: &str, wanted: ParameterType) -> bool {
        self.schema.find(key, wanted).is_ok()
    }

    /// Adds a step that fills `count` new columns, unless an earlier one does the same.
    pub fn step(&mut self, count: usize, step: impl Fn(usize) -> WeightStep) -> Vec<Input> {
        let known = self.shapes.entry(format!("{:?}", step(0))).or_insert_with(|| {
            let columns = self.schema.add_columns(vec![0; count]);
            self.steps.push(step(columns.start));
            columns.map(Input::Column).collect()
        });
        known.clone()
    }

    pub fn clamped(&mut self, input: Input) -> Result<Input> {
        Ok(match input {
            Input::Column(from) => self.step(1, |to| WeightStep::Clamp { from, to })[0],
            Input::Constant(weight) => {
                ensure!(
                    (0.0..=1.0).contains(&weight),
                    Invalid,
                    "the weight is {weight}; it must be from 0 to 1"
                );
                input
            }
        })
    }

    pub fn complement(&mut self, input: Input) -> Input {
        match input {
            Input::Constant(weight) => Input::Constant(1.0 - weight),
            Input::Column(from) => self.step(1, |to| WeightStep::Complement { from, to })[0],
        }
    }

    pub fn product(&mut self, a: Input, b: Input) -> Input {
        match (a, b) {
            (Input::Constant(a), Input::Constant(b)) => Input::Constant((a * b).min(limits::MAGNITUDE)),
            (Input::ONE, other) | (other, Input::ONE) => other,
            (zero @ Input::Constant(0.0), _) | (_, zero @ Input::Constant(0.0)) => zero,
            _ => {
                let factors = if a.bits() < b.bits() { [a, b] } else { [b, a] };
                self.step(1, |to| WeightStep::Product { factors, to })[0]
            }
        }
    }
}
