//! The blending phase: combines each recipe's sampled poses into its first.

use super::locals::LocalPoses;
use super::{PoseTables, consensus};
use crate::base::operation::Operation;
use crate::clip::Layout;
use crate::recipe::{RecipeList, Task};
use crate::simd::{F32x8, Kernel, Lanes, Quat};

pub(super) struct Blending<'a> {
    pub tables: &'a PoseTables,
    pub recipes: &'a RecipeList,
    pub locals: &'a mut LocalPoses,
    /// The hierarchy has no need of it.
    pub normalises: bool,
}

impl Kernel for Blending<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { tables, recipes, locals, normalises } = self;
        for index in 0..locals.disputes.len() {
            if locals.disputes[index].last_merged.is_none() {
                consensus::settle::<L>(tables, locals, locals.disputes[index]);
            }
        }
        let layout = &tables.layout;
        if !normalises && locals.runs.len() == locals.recipes.len() {
            return;
        }
        for (recipe, index) in locals.recipes.clone().enumerate() {
            let (first, end) = (locals.firsts[recipe], locals.firsts[recipe + 1]);
            let (mut top, mut next) = (first, first + 1);
            let tasks = if end == next { &[] } else { recipes.get(index) };
            for task in tasks {
                let (operation, weight, mask) = match *task {
                    Task::Sample { .. } => continue,
                    Task::Begin => {
                        (top, next) = (next, next + 1);
                        continue;
                    }
                    Task::Merge { weight } => (None, weight, None),
                    Task::Apply { operation, weight, mask } => (Some(operation), weight, mask),
                };
                let beneath = locals.runs[top].beneath as usize;
                let (lower, upper) = locals.poses.split_at_mut(top * layout.len);
                let (lower, upper) = (&mut lower[beneath * layout.len..][..layout.len], &upper[..layout.len]);
                match operation {
                    Some(operation) => {
                        let mask = mask.map(|mask| &tables.masks[mask.index()][..]);
                        apply::<L>(layout, operation, Weights { weight, mask }, lower, upper);
                    }
                    None if weight > 0.0 => {
                        merge::<L>(layout, weight / locals.runs[beneath].total, lower, upper);
                        if let Ok(found) =
                            locals.disputes.binary_search_by_key(&beneath, |dispute| dispute.pose)
                            && locals.disputes[found].last_merged == Some(top)
                        {
                            consensus::settle::<L>(tables, locals, locals.disputes[found]);
                        }
                    }
                    None => {}
                }
                top = beneath;
            }
            for group in locals.poses[first * layout.len..]
                [..if normalises { layout.numbers_start() } else { 0 }]
                .as_chunks_mut()
                .0
            {
                *group = Quat::<L>::load(group).normalize().store();
            }
        }
    }
}

#[inline(always)]
fn merge<L: Lanes>(layout: &Layout, weight: f32, lower: &mut [F32x8], upper: &[F32x8]) {
    let weight = L::splat(weight);
    let (rotations, numbers) = lower.split_at_mut(layout.numbers_start());
    for (sum, rotation) in rotations.as_chunks_mut().0.iter_mut().zip(upper.as_chunks().0) {
        *sum = Quat::load(sum).accumulate(Quat::load(rotation).normalize(), weight).store();
    }
    for (sum, value) in numbers.iter_mut().zip(&upper[layout.numbers_start()..]) {
        *sum = (L::load(sum) + L::load(value) * weight).store();
    }
}

#[derive(Clone, Copy)]
struct Weights<'a> {
    weight: f32,
    mask: Option<&'a [F32x8]>,
}

impl Weights<'_> {
    #[inline(always)]
    fn at<L: Lanes>(self, index: usize) -> L {
        match self.mask {
            Some(mask) => L::load(&mask[index]) * L::splat(self.weight),
            None => L::splat(self.weight),
        }
    }
}

#[inline(always)]
fn apply<L: Lanes>(
    layout: &Layout,
    operation: Operation,
    weights: Weights,
    lower: &mut [F32x8],
    upper: &[F32x8],
) {
    let rotations = lower[..layout.numbers_start()].as_chunks_mut().0;
    for (group, (result, upper)) in rotations.iter_mut().zip(upper.as_chunks().0).enumerate() {
        let (base, upper) = (Quat::<L>::load(result).normalize(), Quat::load(upper).normalize());
        let weight = weights.at(4 * group);
        *result = match operation {
            Operation::Blend => base.blend(upper, weight),
            Operation::Add => base * Quat::identity().blend(upper, weight),
            Operation::Subtract => base * Quat::identity().blend(upper, weight).conjugate(),
            Operation::Difference => Quat::identity().blend(upper.conjugate() * base, weight),
        }
        .store();
    }
    let one = L::splat(1.0);
    for index in layout.numbers_start()..layout.len {
        let (base, upper, weight) = (L::load(&lower[index]), L::load(&upper[index]), weights.at(index));
        lower[index] = match (operation, index >= layout.scales_start) {
            (Operation::Blend, _) => lerp(base, upper, weight),
            (Operation::Add, false) => base + upper * weight,
            (Operation::Add, true) => base * lerp(one, upper, weight),
            (Operation::Subtract, false) => base - upper * weight,
            (Operation::Subtract, true) => divide_or(base, lerp(one, upper, weight), base),
            (Operation::Difference, false) => (base - upper) * weight,
            (Operation::Difference, true) => lerp(one, divide_or(base, upper, one), weight),
        }
        .store();
    }
}

#[inline(always)]
fn lerp<L: Lanes>(from: L, to: L, weight: L) -> L {
    from * (L::splat(1.0) - weight) + to * weight
}

/// A scale of nothing cannot be undone.
#[inline(always)]
fn divide_or<L: Lanes>(scale: L, by: L, otherwise: L) -> L {
    (by * by).less_than(L::splat(1e-24)).select(otherwise, scale / by)
}
