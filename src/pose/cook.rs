//! Runs a batch of recipes through sampling, blending, the modifiers and the hierarchy.

use std::ops::Range;

use super::blend::Blending;
use super::consensus;
use super::format::{Format, Space};
use super::hierarchy::{Hierarchy, HierarchyScratch, ModifyingLocals};
use super::locals::{LocalPoses, Read, Run};
use super::modify::{BlockInputs, ModifierScratch, Modifying};
use super::output::Portion;
use super::plan::Plan;
use super::sample::{Factors, Sampling};
use super::spread::Centres;
use super::tables::PoseTables;
use crate::base::operation::Operation;
use crate::base::profile::{Phase, Stopwatch, phase};
use crate::base::transform::Transform;
use crate::recipe::{RecipeList, Task};
use crate::simd::{Backend, Line, MOST_LANES, fence};

/// The characters that go through the kernels together. Their poses stay in the nearest cache.
const BLOCK: usize = MOST_LANES;

impl LocalPoses {
    fn lay_out(&mut self, tables: &PoseTables, recipes: &RecipeList, block: Range<usize>) {
        self.firsts.clear();
        self.runs.clear();
        self.reads.clear();
        self.disputes.clear();
        block.for_each(|index| self.add_runs(tables, recipes.get(index)));
        self.firsts.push(self.runs.len());
    }

    #[inline(always)]
    fn add_runs(&mut self, tables: &PoseTables, recipe: &[Task]) {
        let (mut top, first_read, mut centres) = (self.runs.len(), self.reads.len(), Centres::MAX);
        self.firsts.push(top);
        self.runs.push(Run::default());
        for task in recipe {
            let run = &mut self.runs[top];
            match *task {
                Task::Sample { clip, time, weight } => {
                    let window = &tables.clips[clip.index()];
                    run.total += weight;
                    run.is_delta = window.is_delta;
                    if weight > 0.0 {
                        centres &= window.centres;
                        self.reads.push(Read::new(window, time, weight, top, run.enter(window)));
                    }
                }
                Task::Begin => {
                    self.runs.push(Run { beneath: top as u32, ..Run::default() });
                    top = self.runs.len() - 1;
                }
                Task::Merge { weight } => {
                    let is_delta = run.is_delta || run.ends_as_delta;
                    (top, run.merged, centres) = (run.beneath as usize, weight, 0);
                    self.runs[top].total += weight;
                    self.runs[top].is_delta = is_delta;
                }
                Task::Apply { operation, .. } => {
                    top = run.beneath as usize;
                    self.runs[top].ends_as_delta |= operation == Operation::Difference;
                }
                Task::Input { .. } => break,
            }
        }
        if recipe.len() > 2 && centres == 0 {
            consensus::find_disputes(tables, self, first_read);
        }
    }
}

/// How recipes are to be cooked.
#[derive(Clone, Copy)]
pub(crate) struct Cooking<'a> {
    pub tables: &'a PoseTables,
    pub simd: Backend,
    /// The plans of the joints and of the sockets, if only some joints move.
    pub reduced: Option<(&'a Plan, Option<&'a Plan>)>,
}

/// One thread's working memory for poses.
pub(crate) struct PoseScratch {
    locals: LocalPoses,
    factors: Box<Factors>,
    inputs: BlockInputs,
    modifiers: ModifierScratch,
    hierarchy: HierarchyScratch,
}

impl PoseScratch {
    /// For recipes that begin at most `most_poses` poses each.
    pub fn new(tables: &PoseTables, most_poses: usize, most_samples: usize) -> Self {
        let (poses, pose_len) = (BLOCK * most_poses, tables.layout.len.next_multiple_of(2));
        let locals = LocalPoses {
            pose_len,
            firsts: Vec::with_capacity(BLOCK + 1),
            runs: Vec::with_capacity(poses),
            poses: vec![Line::default(); poses * pose_len / 2],
            reads: Vec::with_capacity(BLOCK * most_samples),
            disputes: Vec::with_capacity(poses),
            terms: Vec::with_capacity(most_samples),
            shares: bytemuck::zeroed_vec(pose_len),
        };
        // A thread's first job may come in any frame, so it has the room for the usual outputs from the start.
        let mut hierarchy = HierarchyScratch::default();
        for format in [Space::Model, Space::Skinning].map(Format::from) {
            hierarchy.make_room(&tables.layout, tables.plan(format), format);
        }
        let (inputs, modifiers) =
            (BlockInputs::new(&tables.modifiers), ModifierScratch::new(&tables.modifiers));
        Self { locals, factors: bytemuck::zeroed_box(), inputs, modifiers, hierarchy }
    }

    /// Cooks `batch` of `recipes` into `out`. Returns how many clips it sampled.
    pub fn cook(
        &mut self,
        Cooking { tables, simd, reduced }: Cooking,
        (recipes, batch): (&RecipeList, Range<usize>),
        mut out: Portion,
        stopwatch: &mut Stopwatch,
    ) -> usize {
        let Self { locals, factors, inputs, modifiers: memory, hierarchy: scratch } = self;
        let (layout, format, streams, mut samples) = (&tables.layout, out.format, out.streams, 0);
        let (plan, socket_plan) = reduced.unwrap_or((tables.plan(format), out.set.map(|set| &set.plan)));
        let is_local = format.space == Space::Local;
        for first in batch.clone().step_by(BLOCK) {
            let block = first..batch.end.min(first + BLOCK);
            let [joints, curves, sockets] = out.take(block.len()).buffers;
            phase!(stopwatch, Sampling, {
                locals.lay_out(tables, recipes, block.clone());
                samples += locals.reads.len();
                simd.run(Sampling { tables, locals, factors });
            });
            let blending = Blending { tables, recipes: (recipes, first), locals, normalises: is_local };
            if blending.has_work() {
                phase!(stopwatch, Blending, simd.run(blending));
            }
            phase!(stopwatch, Hierarchy, {
                let modifiers = &tables.modifiers;
                let mut modifies = !modifiers.is_empty() && inputs.load(modifiers, recipes, block.clone());
                if is_local {
                    if std::mem::take(&mut modifies) {
                        let modifying = Modifying { modifiers, inputs, scratch: memory };
                        simd.run(ModifyingLocals { layout, locals, modifying, scratch });
                    }
                    write_locals(tables, locals, joints);
                }
                let placements = recipes.placements.get(block).unwrap_or_default();
                let mut descend = |plan, out| {
                    let modifying = modifies.then_some(Modifying { modifiers, inputs, scratch: memory });
                    simd.run(Hierarchy {
                        plan,
                        format,
                        layout,
                        locals,
                        modifying,
                        placements,
                        scratch,
                        out,
                        streams,
                    });
                };
                if !is_local && !joints.is_empty() {
                    descend(plan, joints);
                }
                if let Some(plan) = socket_plan {
                    descend(plan, sockets);
                }
                for (index, curves) in curves.chunks_mut(layout.curves.len().max(1)).enumerate() {
                    curves.copy_from_slice(layout.curves(locals.pose(index)));
                }
            });
        }
        if streams {
            fence();
        }
        samples
    }
}

fn write_locals(tables: &PoseTables, locals: &LocalPoses, out: &mut [f32]) {
    let layout = &tables.layout;
    let transforms: &mut [Transform] = bytemuck::cast_slice_mut(out);
    for (index, transforms) in transforms.chunks_mut(layout.base.len()).enumerate() {
        let pose = locals.pose(index);
        for (joint, transform) in transforms.iter_mut().enumerate() {
            *transform = layout.unpack(pose, joint, false);
        }
    }
}
