//! The blending phase: combines each recipe's sampled poses into its first.

use super::consensus;
use super::locals::LocalPoses;
use super::tables::PoseTables;
use crate::base::ids::MaskId;
use crate::base::operation::Operation;
use crate::clip::Layout;
use crate::recipe::{RecipeList, Task};
use crate::simd::{Eight, F32x8, GroupLanes, Kernel, LANES, Lanes, Mask, Quat};

type JointGroup = [F32x8; 4];

pub(super) struct Blending<'a> {
    pub tables: &'a PoseTables,
    /// A list, and the first of its recipes that `locals` was laid out for.
    pub recipes: (&'a RecipeList, usize),
    pub locals: &'a mut LocalPoses,
    /// The hierarchy has no need of it.
    pub normalises: bool,
}

impl Blending<'_> {
    /// Most recipes are one sum, which sampling has made.
    pub fn has_work(&self) -> bool {
        self.normalises || self.locals.runs.len() > self.locals.recipes() || !self.locals.disputes.is_empty()
    }
}

impl Kernel for Blending<'_> {
    #[inline(always)]
    fn run<L: GroupLanes>(self) {
        let Self { tables, recipes: (recipes, first_recipe), locals, normalises } = self;
        for index in 0..locals.disputes.len() {
            if locals.disputes[index].last_merged.is_none() {
                consensus::settle::<L>(tables, locals, locals.disputes[index]);
            }
        }
        let (layout, len) = (&tables.layout, locals.pose_len);
        for recipe in 0..locals.recipes() {
            let (first, end) = (locals.firsts[recipe], locals.firsts[recipe + 1]);
            let (mut top, mut next) = (first, first + 1);
            let tasks = if end == next { &[] } else { recipes.get(first_recipe + recipe) };
            for (index, task) in tasks.iter().enumerate() {
                let (operation, weight, mask) = match *task {
                    Task::Sample { .. } | Task::Input { .. } => continue,
                    Task::Begin => {
                        (top, next) = (next, next + 1);
                        continue;
                    }
                    Task::Merge { weight } => (None, weight, None),
                    Task::Apply { operation, weight, mask } => (Some(operation), weight, mask),
                };
                let beneath = locals.runs[top].beneath as usize;
                let (lower, upper) = bytemuck::cast_slice_mut(&mut locals.poses).split_at_mut(top * len);
                let (lower, upper) = (&mut lower[beneath * len..][..layout.len], &upper[..layout.len]);
                match operation {
                    Some(operation) => {
                        let mut weights = Weights::new(tables, weight, mask);
                        if operation == Operation::BlendWithNext {
                            shares_beneath_next(tables, weights, &tasks[index + 1..], &mut locals.shares);
                            weights = Weights { weight: 1.0, mask: Some(&locals.shares) };
                        }
                        apply_to_rotations::<L>(
                            operation,
                            weights,
                            &mut lower[..layout.numbers_start()],
                            upper,
                        );
                        apply_to_numbers::<L::Eight>(layout, operation, weights, lower, upper);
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
            if normalises {
                let pose =
                    &mut bytemuck::cast_slice_mut(&mut locals.poses)[first * len..][..layout.numbers_start()];
                for groups in pose.as_chunks_mut().0.chunks_mut(L::WIDTH / LANES) {
                    store(load::<L>(groups).normalize(), groups);
                }
            }
        }
    }
}

/// As many groups as fill the lanes. Where one is left over, it fills them twice.
#[inline(always)]
fn load<L: GroupLanes>(groups: &[JointGroup]) -> Quat<L> {
    Quat::join(&groups[0], &groups[groups.len() - 1])
}

#[inline(always)]
fn store<L: GroupLanes>(rotations: Quat<L>, groups: &mut [JointGroup]) {
    let last = groups.len() - 1;
    [groups[0], groups[last]] = rotations.split();
}

#[inline(always)]
fn merge<L: GroupLanes>(layout: &Layout, weight: f32, lower: &mut [F32x8], upper: &[F32x8]) {
    let (rotations, numbers) = lower.split_at_mut(layout.numbers_start());
    let (sums, each) = (rotations.as_chunks_mut().0, L::WIDTH / LANES);
    let terms = upper.as_chunks().0[..sums.len()].chunks(each);
    for (sums, terms) in sums.chunks_mut(each).zip(terms) {
        store(load::<L>(sums).accumulate(load::<L>(terms).normalize(), L::splat(weight)), sums);
    }
    for (sum, value) in numbers.iter_mut().zip(&upper[layout.numbers_start()..]) {
        *sum = (L::Eight::load(sum) + L::Eight::load(value) * L::Eight::splat(weight)).store();
    }
}

#[derive(Clone, Copy)]
struct Weights<'a> {
    weight: f32,
    mask: Option<&'a [F32x8]>,
}

impl<'a> Weights<'a> {
    #[inline(always)]
    fn new(tables: &'a PoseTables, weight: f32, mask: Option<MaskId>) -> Self {
        Self { weight, mask: mask.map(|mask| &tables.masks[mask.index()][..]) }
    }

    /// Each number's weight, in the order of a pose buffer.
    fn each(self) -> impl Iterator<Item = f32> + use<'a> {
        let masked: &[f32] = bytemuck::cast_slice(self.mask.unwrap_or_default());
        masked.iter().chain(std::iter::repeat(&1.0)).map(move |share| share * self.weight)
    }

    /// Those at two places of a pose buffer, as [`Lanes::join`] takes them.
    #[inline(always)]
    fn at<L: GroupLanes>(self, first: usize, last: usize) -> L {
        match self.mask {
            Some(mask) => L::join(&mask[first], &mask[last]) * L::splat(self.weight),
            None => L::splat(self.weight),
        }
    }
}

/// The weights of a blend that leave its pose with `own` once the blends that it is taken with have had theirs. `later`
/// are the tasks after it.
#[inline(never)]
fn shares_beneath_next(tables: &PoseTables, own: Weights, later: &[Task], shares: &mut [F32x8]) {
    let (left, mut depth): (&mut [f32], _) = (bytemuck::cast_slice_mut(shares), 0);
    left.fill(1.0);
    for task in later {
        match (*task, depth) {
            (Task::Begin, _) => depth += 1,
            (Task::Sample { .. }, _) => {}
            (_, 2..) => depth -= 1,
            (
                Task::Apply { operation: next @ (Operation::Blend | Operation::BlendWithNext), weight, mask },
                1,
            ) => {
                left.iter_mut()
                    .zip(Weights::new(tables, weight, mask).each())
                    .for_each(|(left, taken)| *left -= taken);
                if next == Operation::Blend {
                    break;
                }
                depth = 0;
            }
            _ => break,
        }
    }
    for (share, own) in left.iter_mut().zip(own.each()) {
        *share = if own > 0.0 { own / share.max(own) } else { 0.0 };
    }
}

#[inline(always)]
fn apply_to_rotations<L: GroupLanes>(
    operation: Operation,
    weights: Weights,
    lower: &mut [F32x8],
    upper: &[F32x8],
) {
    let (results, each) = (lower.as_chunks_mut().0, L::WIDTH / LANES);
    let uppers = upper.as_chunks().0[..results.len()].chunks(each);
    for (index, (results, uppers)) in results.chunks_mut(each).zip(uppers).enumerate() {
        let (base, upper) = (load::<L>(results).normalize(), load::<L>(uppers).normalize());
        let weight = weights.at(4 * index * each, 4 * (index * each + results.len() - 1));
        let result = match operation {
            Operation::Blend | Operation::BlendWithNext => base.blend(upper, weight),
            Operation::Add => base * Quat::identity().blend(upper, weight),
            Operation::Subtract => base * Quat::identity().blend(upper, weight).conjugate(),
            Operation::Difference => Quat::identity().blend(upper.conjugate() * base, weight),
        };
        store(result, results);
    }
}

#[inline(always)]
fn apply_to_numbers<E: Eight>(
    layout: &Layout,
    operation: Operation,
    weights: Weights,
    lower: &mut [F32x8],
    upper: &[F32x8],
) {
    let one = E::splat(1.0);
    for index in layout.numbers_start()..layout.len {
        let (base, upper, weight) =
            (E::load(&lower[index]), E::load(&upper[index]), weights.at(index, index));
        lower[index] = match (operation, index >= layout.scales_start) {
            (Operation::Blend | Operation::BlendWithNext, _) => lerp(base, upper, weight),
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
fn lerp<L: GroupLanes>(from: L, to: L, weight: L) -> L {
    from * (L::splat(1.0) - weight) + to * weight
}

/// A scale of nothing cannot be undone.
#[inline(always)]
fn divide_or<L: GroupLanes>(scale: L, by: L, otherwise: L) -> L {
    (by * by).less_than(L::splat(1e-24)).select(otherwise, scale / by)
}
