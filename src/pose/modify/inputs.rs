//! The modifiers' inputs for a block of recipes, with a recipe in each lane.

use std::ops::Range;

use crate::modifier::{Modifiers, Operand};
use crate::recipe::{RecipeList, each_input, split_inputs};
use crate::simd::{Lanes, Line, Quat, Vec3};

/// A line for each input.
pub(in crate::pose) struct BlockInputs(Vec<Line>);

impl BlockInputs {
    pub fn new(modifiers: &Modifiers) -> Self {
        Self(vec![Line::default(); modifiers.inputs()])
    }

    /// Takes those of some recipes. Returns whether any modifier has weight in any of them.
    pub fn load(&mut self, modifiers: &Modifiers, recipes: &RecipeList, block: Range<usize>) -> bool {
        let Some(first_lane) = recipes.first_lane else { return self.load_tasks(recipes, block) };
        let (lanes, mut has_weight) = (first_lane + block.start..first_lane + block.end, false);
        for modifier in &modifiers.list {
            let weights = &recipes.columns[modifier.inputs.start][lanes.clone()];
            if weights.iter().fold(false, |any, &weight| any | (weight > 0.0)) {
                has_weight = true;
                for index in modifier.inputs.clone() {
                    self.0[index] = line_of(&recipes.columns[index][lanes.clone()]);
                }
            } else {
                self.0[modifier.inputs.start] = Line::default();
            }
        }
        has_weight
    }

    fn load_tasks(&mut self, recipes: &RecipeList, block: Range<usize>) -> bool {
        self.0.fill(Line::default());
        let mut has_any = false;
        for (lane, recipe) in block.enumerate() {
            for (index, value) in each_input(split_inputs(recipes.get(recipe)).1) {
                (self.0[index].0[lane], has_any) = (value, true);
            }
        }
        has_any
    }
}

/// Lanes past the last are zero.
#[inline(always)]
fn line_of(numbers: &[f32]) -> Line {
    numbers
        .try_into()
        .map_or_else(|_| Line(std::array::from_fn(|lane| numbers.get(lane).copied().unwrap_or(0.0))), Line)
}

/// Those of one register's worth of recipes.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    lines: &'a [Line],
    first: usize,
}

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub fn new(block: &'a BlockInputs, first: usize) -> Self {
        Self { lines: &block.0, first }
    }

    #[inline(always)]
    pub fn number<L: Lanes>(self, index: usize) -> L {
        L::read(&self.lines[index].0[self.first..])
    }

    #[inline(always)]
    pub fn vector<L: Lanes>(self, operand: Operand) -> Vec3<L> {
        match operand {
            Operand::Fixed([x, y, z, _]) => Vec3::splat(&[x, y, z]),
            Operand::Input(first) => {
                Vec3([self.number(first), self.number(first + 1), self.number(first + 2)])
            }
        }
    }

    /// It has unit length, unless the recipe's is zero.
    #[inline(always)]
    pub fn rotation<L: Lanes>(self, operand: Operand) -> Quat<L> {
        match operand {
            Operand::Fixed(parts) => Quat::splat(&parts),
            Operand::Input(first) => Quat::new(self.vector(operand), self.number(first + 3)).normalize(),
        }
    }
}
